//! Opens something to draw on. kiss3d panics where it cannot, so this looks first.

use std::panic;

use anyhow::{Result, anyhow, ensure};
use kiss3d::window::{CanvasSetup, Window};

/// Of the window and of pictures, in pixels.
const WIDTH: u32 = 960;
const HEIGHT: u32 = 720;

const NO_DRIVER: &str = "there is no graphics driver (Vulkan, Metal, DirectX 12 or OpenGL)";

/// Whether anything can be drawn, with or without a display.
pub fn has_driver() -> bool {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    pollster::block_on(instance.request_adapter(&Default::default())).is_ok()
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub fn open_window(title: &str) -> Result<Window> {
    ensure!(has_display(), "there is no display (DISPLAY and WAYLAND_DISPLAY are not set)");
    ensure!(has_driver(), NO_DRIVER);
    attempt("the display cannot be opened", Window::new_with_size(title, WIDTH, HEIGHT))
}

pub fn open_offscreen() -> Result<Window> {
    ensure!(has_driver(), NO_DRIVER);
    let open = Window::new_headless_with_setup(WIDTH, HEIGHT, CanvasSetup::default());
    attempt("the graphics driver cannot be used", open)
}

/// A display that is named but gone, or a missing system library, shows only as a panic.
fn attempt(failure: &str, open: impl Future<Output = Window>) -> Result<Window> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let opened = panic::catch_unwind(panic::AssertUnwindSafe(|| pollster::block_on(open)));
    panic::set_hook(hook);
    opened.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        match text.or(payload.downcast_ref::<&str>().copied()) {
            Some(cause) => anyhow!("{failure} ({cause})"),
            None => anyhow!("{failure}"),
        }
    })
}
