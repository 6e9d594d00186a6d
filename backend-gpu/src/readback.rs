//! Reads bodies' vertices back into their host copies.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::cast_slice_mut;
use pliant_core::Error;
use wgpu::BufferUsages;

use crate::buffer::roomy;
use crate::device::{Device, Mapping};
use crate::store::Store;

const VECTOR_BYTES: u64 = 16;

#[derive(Default)]
pub(crate) struct Readback {
    /// Oldest first.
    transfers: VecDeque<Transfer>,
    /// Unmapped, and kept for the next transfers.
    spares: Vec<wgpu::Buffer>,
}

/// The points of some bodies, and then their velocities.
struct Transfer {
    parts: Vec<Part>,
    buffer: wgpu::Buffer,
    size: u64,
    mapping: Mapping,
}

#[derive(PartialEq)]
struct Part {
    slot: usize,
    version: u64,
    vertices: Range<u32>,
}

impl Readback {
    pub fn is_idle(&self) -> bool {
        self.transfers.is_empty()
    }

    /// Starts one transfer of the bodies whose current state has not been fetched or requested.
    pub fn request(
        &mut self,
        device: &mut Device,
        store: &mut Store,
        slots: impl Iterator<Item = usize>,
    ) -> Result<(), Error> {
        let mut parts = Vec::new();
        for slot in slots {
            let body = store.body(slot)?;
            if body.requested != body.version {
                parts.push(Part { slot, version: body.version, vertices: body.places.clone() });
            }
        }
        if parts.is_empty() {
            return Ok(());
        }
        parts.sort_unstable_by_key(|part| part.vertices.start);
        parts.dedup();
        let size = 2 * VECTOR_BYTES * parts.iter().map(|p| p.vertices.len() as u64).sum::<u64>();
        let (sources, buffer) = (store.vertices.buffers(device)?, self.spare(device, size)?);
        let submission = device.submit("fetch vertices", |_, encoder| {
            let mut offset = 0;
            for source in &sources {
                for run in parts.chunk_by(|a, b| a.vertices.end == b.vertices.start) {
                    let ends = [run[0].vertices.start, run[run.len() - 1].vertices.end];
                    let [start, end] = ends.map(|vertex| u64::from(vertex) * VECTOR_BYTES);
                    encoder.copy_buffer_to_buffer(source, start, &buffer, offset, end - start);
                    offset += end - start;
                }
            }
        })?;
        let mapping = device.map(&buffer, size, &submission)?;
        for part in &parts {
            store.body_mut(part.slot)?.requested = part.version;
        }
        self.transfers.push_back(Transfer { parts, buffer, size, mapping });
        Ok(())
    }

    /// Takes in the transfers that have arrived. The bodies' origins must be settled.
    pub fn receive(
        &mut self,
        device: &mut Device,
        store: &mut Store,
        wait: bool,
    ) -> Result<(), Error> {
        while let Some(transfer) = self.transfers.front() {
            if !device.has_mapped(&transfer.mapping, wait)? {
                break;
            }
            device.read_mapped(&transfer.buffer, transfer.size, |bytes| {
                unpack(bytes, &transfer.parts, store);
            })?;
            self.spares.extend(self.transfers.pop_front().map(|transfer| transfer.buffer));
        }
        Ok(())
    }

    fn spare(&mut self, device: &mut Device, size: u64) -> Result<wgpu::Buffer, Error> {
        self.spares.sort_unstable_by_key(wgpu::Buffer::size);
        if let Some(index) = self.spares.iter().position(|spare| spare.size() >= size) {
            return Ok(self.spares.remove(index));
        }
        // The new one takes the place of one that is too small.
        self.spares.pop();
        let size = roomy(size, 2 * device.largest_binding());
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        device.create_buffer("fetching vertices", size, usage)
    }
}

/// A body that has moved on or gone since the request is skipped.
fn unpack(bytes: &[u8], parts: &[Part], store: &mut Store) {
    let (points, velocities) = bytes.split_at(bytes.len() / 2);
    let mut start = 0;
    for part in parts {
        let place = start..start + part.vertices.len() * VECTOR_BYTES as usize;
        start = place.end;
        if let Some(body) = store.body_mut(part.slot).ok().filter(|b| b.version == part.version) {
            let host_copy = &mut body.host_copy;
            cast_slice_mut(&mut host_copy.points).copy_from_slice(&points[place.clone()]);
            cast_slice_mut(&mut host_copy.velocities).copy_from_slice(&velocities[place]);
            (host_copy.version, host_copy.origin) = (body.version, body.origin);
        }
    }
}
