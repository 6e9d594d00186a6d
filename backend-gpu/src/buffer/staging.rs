//! The staging buffer for a step's input. `Queue::write_buffer` would create a buffer each time.

use pliant_core::Error;
use wgpu::BufferUsages;

use super::roomy;
use crate::device::{Device, Mapping};

#[derive(Default)]
pub(crate) struct Staging(Option<(wgpu::Buffer, Mapping)>);

impl Staging {
    /// A buffer to copy `parts` from, which holds one after the other.
    pub fn fill(&mut self, device: &mut Device, parts: &[&[u8]]) -> Result<wgpu::Buffer, Error> {
        let size = parts.iter().map(|part| part.len() as u64).sum();
        let buffer = match self.0.take() {
            Some((buffer, mapping)) if mapping.is_ready() && buffer.size() >= size => buffer,
            _ => {
                let size = roomy(size, device.raw.limits().max_buffer_size & !255);
                let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
                device.create_buffer("a step's input", size, usage)?
            }
        };
        device.fill_mapped(&buffer, parts)?;
        device.counters.bytes_uploaded += size;
        Ok(buffer)
    }

    /// Takes the buffer back for the next step.
    pub fn recall(
        &mut self,
        device: &mut Device,
        buffer: wgpu::Buffer,
        submission: &wgpu::SubmissionIndex,
    ) -> Result<(), Error> {
        let mapping = device.map(&buffer, buffer.size(), submission)?;
        self.0 = Some((buffer, mapping));
        Ok(())
    }
}
