//! A buffer whose contents last for one step.

use pliant_core::Error;
use wgpu::BufferUsages;

use super::{roomy, too_large};
use crate::device::Device;

pub(crate) struct WorkingBuffer {
    /// What it holds, for messages.
    name: &'static str,
    usage: BufferUsages,
    buffer: Option<wgpu::Buffer>,
}

impl WorkingBuffer {
    pub fn new(name: &'static str, usage: BufferUsages) -> Self {
        Self { name, usage, buffer: None }
    }

    /// The buffer, with at least `size` bytes. If it has to grow, its contents are lost.
    pub fn fit(&mut self, device: &mut Device, size: u64) -> Result<wgpu::Buffer, Error> {
        if let Some(buffer) = self.buffer.as_ref().filter(|buffer| buffer.size() >= size) {
            return Ok(buffer.clone());
        }
        let limit = device.largest_binding();
        if size > limit {
            return Err(too_large(self.name, size, limit));
        }
        let buffer = device.create_buffer(self.name, roomy(size, limit), self.usage)?;
        Ok(self.buffer.insert(buffer).clone())
    }
}
