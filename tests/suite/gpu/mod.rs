//! The device that the tests run on, and what only the GPU backend must do.

use std::sync::LazyLock;

use pliant::GpuBackend;

/// With exactly WebGPU's default limits and no features, on the adapter that the backend prefers.
pub fn open_device() -> Result<(wgpu::Device, wgpu::Queue), String> {
    let preferred = GpuBackend::new().map_err(|error| error.to_string())?.adapter().clone();
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let adapters = wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all());
    let mut adapters = pollster::block_on(adapters).into_iter();
    let adapter = adapters.find(|adapter| adapter.get_info().name == preferred.name());
    let request = adapter.ok_or("the adapter is gone")?.request_device(&Default::default());
    pollster::block_on(request).map_err(|error| error.to_string())
}

static DEVICE: LazyLock<Result<(wgpu::Device, wgpu::Queue), String>> = LazyLock::new(open_device);

/// Whether GPU tests run. If `PLIANT_REQUIRE_GPU` is set they do, and fail without an adapter.
pub fn is_expected() -> bool {
    std::env::var_os("PLIANT_REQUIRE_GPU").is_some() || DEVICE.is_ok()
}

pub fn device() -> &'static (wgpu::Device, wgpu::Queue) {
    DEVICE.as_ref().expect("PLIANT_REQUIRE_GPU asks for a GPU")
}

pub fn backend() -> GpuBackend {
    static FIRST: LazyLock<GpuBackend> =
        LazyLock::new(|| GpuBackend::from_wgpu_30(&device().0, &device().1).unwrap());
    FIRST.sibling()
}
