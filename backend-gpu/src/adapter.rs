//! Choosing a GPU, and opening a device on it.

use std::fmt;

use pliant_core::Error;
use wgpu::{DeviceType, PowerPreference};

/// The GPU that a [`GpuBackend`](crate::GpuBackend) runs on, or the program that imitates one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuAdapter {
    name: String,
    api: wgpu::Backend,
    is_software: bool,
}

impl GpuAdapter {
    pub(crate) fn new(info: wgpu::AdapterInfo) -> Self {
        let is_software = info.device_type == DeviceType::Cpu;
        Self { name: info.name, api: info.backend, is_software }
    }

    /// The driver's name for it. A browser may leave it empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the processor imitates it. The CPU backend is then much faster.
    pub fn is_software(&self) -> bool {
        self.is_software
    }
}

impl fmt::Display for GpuAdapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_software { "software" } else { "hardware" };
        write!(f, "{} ({}, {kind})", self.name, self.api)
    }
}

/// Opens the best adapter that the environment allows, with its own limits.
pub(crate) async fn open_device() -> Result<(wgpu::Device, wgpu::Queue), Error> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let apis = descriptor.backends;
    let instance = wgpu::Instance::new(descriptor);
    let power = PowerPreference::from_env().unwrap_or(PowerPreference::HighPerformance);
    // A browser offers one adapter, and has to be told which.
    let mut adapters = if cfg!(target_family = "wasm") {
        let options = wgpu::RequestAdapterOptions { power_preference: power, ..Default::default() };
        instance.request_adapter(&options).await.into_iter().collect()
    } else {
        instance.enumerate_adapters(apis).await
    };
    if adapters.is_empty() {
        return Err(Error::NoAdapter(match std::env::var("WGPU_BACKEND") {
            Ok(asked) => format!("found no driver for WGPU_BACKEND={asked}"),
            Err(_) => "found no driver for Vulkan, Metal, DirectX 12, OpenGL or WebGPU".into(),
        }));
    }
    let describe = |adapter: &wgpu::Adapter| GpuAdapter::new(adapter.get_info()).to_string();
    if let Ok(name) = std::env::var("WGPU_ADAPTER_NAME") {
        let all = adapters.iter().map(describe).collect::<Vec<_>>().join(", ");
        adapters.retain(|one| one.get_info().name.to_lowercase().contains(&name.to_lowercase()));
        if adapters.is_empty() {
            let cause = format!("WGPU_ADAPTER_NAME={name} matches none of {all}");
            return Err(Error::NoAdapter(cause));
        }
    }
    adapters.sort_by_cached_key(|adapter| {
        let info = adapter.get_info();
        rank(info.device_type, info.backend, power)
    });
    let mut refusals = Vec::new();
    for adapter in adapters {
        match open(&adapter).await {
            Ok(opened) => return Ok(opened),
            Err(why) => refusals.push(format!("{}: {why}", describe(&adapter))),
        }
    }
    Err(Error::NoAdapter(refusals.join("; ")))
}

/// Lower is better. OpenGL may not say what kind a device is, and is wgpu's weakest API.
fn rank(kind: DeviceType, api: wgpu::Backend, power: PowerPreference) -> impl Ord {
    let place = match (kind, power) {
        (DeviceType::DiscreteGpu, PowerPreference::LowPower)
        | (DeviceType::IntegratedGpu, PowerPreference::HighPerformance) => 1,
        (DeviceType::DiscreteGpu | DeviceType::IntegratedGpu, _) => 0,
        _ => 2,
    };
    (kind == DeviceType::Cpu, api == wgpu::Backend::Gl, place)
}

async fn open(adapter: &wgpu::Adapter) -> Result<(wgpu::Device, wgpu::Queue), String> {
    check_limits(&adapter.limits())?;
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("pliant"),
        required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    adapter.request_device(&descriptor).await.map_err(|error| error.to_string())
}

/// The kernels need WebGPU's defaults for these. Smaller buffers only make worlds smaller.
pub(crate) fn check_limits(limits: &wgpu::Limits) -> Result<(), String> {
    macro_rules! at_least_default {
        ($($limit:ident),*) => {$(
            let (has, needs) = (limits.$limit, wgpu::Limits::defaults().$limit);
            if has < needs {
                return Err(format!("{} is {has}, and Pliant needs {needs}", stringify!($limit)));
            }
        )*};
    }
    at_least_default!(
        max_storage_buffers_per_shader_stage,
        max_compute_workgroup_storage_size,
        max_compute_invocations_per_workgroup,
        max_compute_workgroup_size_x,
        max_compute_workgroups_per_dimension
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use wgpu::Backend::{Gl, Vulkan};
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other};

    use super::*;

    #[test]
    fn hardware_comes_first_in_the_order_of_the_power_preference() {
        let sorted = |power| {
            let mut all =
                [(Cpu, Vulkan), (Other, Gl), (IntegratedGpu, Vulkan), (DiscreteGpu, Vulkan)];
            all.sort_by_key(|&(kind, api)| rank(kind, api, power));
            all.map(|(kind, _)| kind)
        };
        assert_eq!(
            sorted(PowerPreference::HighPerformance),
            [DiscreteGpu, IntegratedGpu, Other, Cpu]
        );
        assert_eq!(sorted(PowerPreference::LowPower), [IntegratedGpu, DiscreteGpu, Other, Cpu]);
    }
}
