//! Storage that many bodies share, each with a range of its own.

use std::ops::Range;

use bytemuck::Pod;
use pliant_core::Error;
use range_alloc::RangeAllocator;
use wgpu::BufferUsages;

use super::roomy;
use crate::device::Device;

/// Uploads of fewer bytes than this wait for more, since each write has a fixed cost.
const WORTH_A_WRITE: usize = 1 << 20;

/// `N` buffers of `T` that are cut into the same ranges.
pub(crate) struct Pool<T, const N: usize> {
    /// What it holds, for messages.
    name: &'static str,
    /// Spans all that the device allows. The buffers reach only as far as has been handed out.
    ranges: RangeAllocator<u32>,
    /// Either empty, or all `N` buffers.
    buffers: Vec<wgpu::Buffer>,
    /// Where in the buffers `unwritten` belongs.
    unwritten_start: u32,
    unwritten: [Vec<T>; N],
}

impl<T: Pod, const N: usize> Pool<T, N> {
    const ITEM: u64 = size_of::<T>() as u64;

    pub fn new(name: &'static str, device: &Device) -> Self {
        Self {
            name,
            ranges: RangeAllocator::new(0..(device.largest_binding() / Self::ITEM) as u32),
            buffers: Vec::new(),
            unwritten_start: 0,
            unwritten: [const { Vec::new() }; N],
        }
    }

    /// Finds a range for `contents`, which are equally long and not empty.
    pub fn store(&mut self, device: &mut Device, contents: [&[T]; N]) -> Result<Range<u32>, Error> {
        let length = contents[0].len();
        let found = self.ranges.allocate_range(length.try_into().unwrap_or(u32::MAX));
        let range = found.map_err(|_| {
            Error::DeviceLimit(format!(
                "{} need {} bytes more, but one buffer holds {} and {} of those are free",
                self.name,
                length as u64 * Self::ITEM,
                device.largest_binding(),
                u64::from(self.ranges.total_available()) * Self::ITEM,
            ))
        })?;
        self.overwrite(device, range.start, contents).inspect_err(|_| self.free(range.clone()))?;
        Ok(range)
    }

    /// Replaces what was stored from `start` on.
    pub fn overwrite(
        &mut self,
        device: &mut Device,
        start: u32,
        contents: [&[T]; N],
    ) -> Result<(), Error> {
        self.grow(device, start + contents[0].len() as u32)?;
        let waiting = self.unwritten[0].len();
        let follows = start == self.unwritten_start + waiting as u32;
        if !follows || waiting * size_of::<T>() >= WORTH_A_WRITE {
            self.write(device)?;
            self.unwritten_start = start;
        }
        self.unwritten.iter_mut().zip(contents).for_each(|(all, new)| all.extend(new));
        Ok(())
    }

    pub fn free(&mut self, range: Range<u32>) {
        self.ranges.free_range(range);
    }

    /// The buffers, with all that was stored on its way to them.
    pub fn buffers(&mut self, device: &mut Device) -> Result<[wgpu::Buffer; N], Error> {
        self.grow(device, 1)?;
        self.write(device)?;
        Ok(std::array::from_fn(|index| self.buffers[index].clone()))
    }

    fn write(&mut self, device: &mut Device) -> Result<(), Error> {
        if self.unwritten[0].is_empty() {
            return Ok(());
        }
        let offset = u64::from(self.unwritten_start) * Self::ITEM;
        for (buffer, items) in self.buffers.iter().zip(&self.unwritten) {
            device.write(self.name, buffer, offset, bytemuck::cast_slice(items))?;
        }
        self.unwritten = [const { Vec::new() }; N];
        Ok(())
    }

    /// What the buffers hold moves on the device, and never crosses the bus again.
    fn grow(&mut self, device: &mut Device, items: u32) -> Result<(), Error> {
        let needed = u64::from(items) * Self::ITEM;
        if self.buffers.first().is_some_and(|buffer| buffer.size() >= needed) {
            return Ok(());
        }
        let size = roomy(needed, device.largest_binding());
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let larger = (0..N).map(|_| device.create_buffer(self.name, size, usage));
        let larger = larger.collect::<Result<Vec<_>, _>>()?;
        if !self.buffers.is_empty() {
            device.submit(&format!("move {}", self.name), |_, encoder| {
                for (old, new) in self.buffers.iter().zip(&larger) {
                    encoder.copy_buffer_to_buffer(old, 0, new, 0, old.size());
                }
            })?;
        }
        self.buffers = larger;
        Ok(())
    }
}
