//! The device that the tests run on, and what only the GPU backend must do.

mod agreement;
mod environment;
mod failures;
mod scale;
mod traffic;
mod vertex_buffer;

use libtest_mimic::Trial;
use pliant::GpuBackend;
use pliant_samples::benchmarks;

use crate::rig::Outcome;

pub type Case = (&'static str, fn() -> Outcome);

const FILES: &[(&str, &[Case])] = &[
    ("agreement", agreement::CASES),
    ("environment", environment::CASES),
    ("failures", failures::CASES),
    ("scale", scale::CASES),
    ("traffic", traffic::CASES),
    ("vertex_buffer", vertex_buffer::CASES),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &(file, cases) in FILES {
        let can_run = is_expected() && (file != "environment" || environment::can_run());
        for &(name, case) in cases {
            let trial = Trial::test(format!("gpu::{file}::{name}"), move || Ok(case()?));
            trials.push(trial.with_ignored_flag(!can_run));
        }
    }
    for scene in benchmarks::ALL {
        let run = move || Ok(agreement::benchmark(&scene.build()?)?);
        let trial = Trial::test(format!("gpu::agreement::{}", scene.name), run);
        trials.push(trial.with_ignored_flag(!is_expected() || !scene.is_available()));
    }
    trials
}

type Opened = Result<(wgpu::Device, wgpu::Queue), String>;

fn find_adapter(name: &str) -> Option<wgpu::Adapter> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let adapters = wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all());
    pollster::block_on(adapters).into_iter().find(|adapter| adapter.get_info().name.contains(name))
}

/// With exactly these limits and no features, on the adapter that the backend prefers.
fn open_device(limits: wgpu::Limits) -> Opened {
    open_with(limits, wgpu::Features::empty())
}

/// With those of `features` that the adapter has.
fn open_with(required_limits: wgpu::Limits, features: wgpu::Features) -> Opened {
    let preferred = GpuBackend::new().map_err(|error| error.to_string())?.adapter().clone();
    let adapter = find_adapter(preferred.name()).ok_or("the adapter is gone")?;
    let required_features = features & adapter.features();
    let descriptor =
        wgpu::DeviceDescriptor { required_limits, required_features, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| error.to_string())
}

thread_local! {
    /// Each test thread has its own, since a software driver runs a device's work on one thread.
    static DEVICE: &'static Opened = Box::leak(Box::new(open_device(wgpu::Limits::defaults())));
    static FIRST: &'static GpuBackend =
        Box::leak(Box::new(GpuBackend::from_wgpu_30(&device().0, &device().1).unwrap()));
}

/// Whether GPU tests run. If `PLIANT_REQUIRE_GPU` is set they do, and fail without an adapter.
pub fn is_expected() -> bool {
    std::env::var_os("PLIANT_REQUIRE_GPU").is_some() || DEVICE.with(|opened| opened.is_ok())
}

fn device() -> &'static (wgpu::Device, wgpu::Queue) {
    DEVICE.with(|&opened| opened).as_ref().expect("PLIANT_REQUIRE_GPU asks for a GPU")
}

pub fn backend() -> GpuBackend {
    FIRST.with(|first| first.sibling())
}
