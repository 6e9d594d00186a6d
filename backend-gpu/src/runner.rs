//! Turns a plan into one submit.

use std::num::NonZero;

use bytemuck::cast_slice;
use pliant_core::Error;
use wgpu::{Buffer, BufferBinding, BufferUsages};

use crate::buffer::{Staging, WorkingBuffer};
use crate::device::{Device, Mapping};
use crate::output::Window;
use crate::plan::Plan;
use crate::records::DispatchRecord;
use crate::store::Store;

const TIMESTAMP_BYTES: u64 = 16;

/// The largest alignment that a device may ask of a uniform binding.
const RECORD_SPACING: usize = 256;

pub(crate) struct Runner {
    scratch: WorkingBuffer,
    words: WorkingBuffer,
    bodies: WorkingBuffer,
    lists: WorkingBuffer,
    dispatches: WorkingBuffer,
    staging: Staging,
    download: WorkingBuffer,
    timestamps: WorkingBuffer,
}

/// What a step found, on its way to the host: two timestamps, vectors, and words.
pub(crate) struct PendingReports {
    pub buffer: Buffer,
    pub size: u64,
    pub mapping: Mapping,
    pub is_timed: bool,
}

impl Runner {
    pub fn new() -> Self {
        let input = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let source = BufferUsages::COPY_SRC;
        let destination = BufferUsages::COPY_DST;
        Self {
            scratch: WorkingBuffer::new("a step's working data", BufferUsages::STORAGE | source),
            words: WorkingBuffer::new("position iterations and contacts", input | source),
            bodies: WorkingBuffer::new("the bodies' settings", input),
            lists: WorkingBuffer::new("a step's colliders, forces and edits", input),
            dispatches: WorkingBuffer::new("the dispatches", BufferUsages::UNIFORM | destination),
            staging: Staging::default(),
            download: WorkingBuffer::new("the reports", BufferUsages::MAP_READ | destination),
            timestamps: WorkingBuffer::new("timestamps", BufferUsages::QUERY_RESOLVE | source),
        }
    }

    /// Submits the plan. It has reports if it steps any body, and then no others may be pending.
    pub fn run(
        &mut self,
        device: &mut Device,
        store: &mut Store,
        plan: &Plan,
        serial: f32,
    ) -> Result<Option<PendingReports>, Error> {
        if plan.dispatches.is_empty() {
            return Ok(None);
        }
        let mut records = vec![0; plan.dispatches.len() * RECORD_SPACING];
        for (bytes, dispatch) in records.chunks_mut(RECORD_SPACING).zip(&plan.dispatches) {
            let record = DispatchRecord { serial, two: 2, tables: plan.tables, ..dispatch.record };
            bytes[..size_of_val(&record)].copy_from_slice(bytemuck::bytes_of(&record));
        }
        let inputs: [&[u8]; 3] = [cast_slice(&plan.records), cast_slice(&plan.lists), &records];

        let scratch = self.scratch.fit(device, 16 * plan.scratch)?;
        let words = self.words.fit(device, 4 * plan.words)?;
        let bodies = self.bodies.fit(device, inputs[0].len() as u64)?;
        let lists = self.lists.fit(device, inputs[1].len() as u64)?;
        let dispatches = self.dispatches.fit(device, inputs[2].len() as u64)?;
        let [points, velocities] = store.vertices.buffers(device)?;
        let ([shapes], [surfaces]) =
            (store.shapes.buffers(device)?, store.surfaces.buffers(device)?);
        let bindings =
            [points, velocities, scratch, words, shapes, surfaces, bodies, lists, dispatches];

        let (reports, touches) = (16 * plan.results.vectors as u64, 4 * plan.results.words as u64);
        let size = TIMESTAMP_BYTES + reports + touches;
        let download = (reports > 0).then(|| self.download.fit(device, size)).transpose()?;
        let timer = if reports > 0 { self.timer(device)? } else { None };
        let staging = self.staging.fill(device, &inputs)?;
        let task = if reports > 0 { "take a step" } else { "write edits or vertex buffers" };
        let submission = device.submit(task, |device, encoder| {
            let [_, _, scratch, words, _, _, destinations @ ..] = &bindings;
            let mut offset = 0;
            for (input, buffer) in inputs.iter().zip(destinations).filter(|(i, _)| !i.is_empty()) {
                encoder.copy_buffer_to_buffer(&staging, offset, buffer, 0, input.len() as u64);
                offset += input.len() as u64;
            }
            if plan.zeroed_words > 0 {
                encoder.clear_buffer(words, 0, Some(4 * plan.zeroed_words));
            }
            encode_pass(device, encoder, plan, &bindings, timer.as_ref().map(|timer| &timer.0));
            let Some(download) = &download else { return };
            encoder.copy_buffer_to_buffer(scratch, 0, download, TIMESTAMP_BYTES, reports);
            if touches > 0 {
                encoder.copy_buffer_to_buffer(
                    words,
                    0,
                    download,
                    TIMESTAMP_BYTES + reports,
                    touches,
                );
            }
            if let Some((queries, timestamps)) = &timer {
                encoder.resolve_query_set(queries, 0..2, timestamps, 0);
                encoder.copy_buffer_to_buffer(timestamps, 0, download, 0, TIMESTAMP_BYTES);
            }
        })?;
        // The staging buffer is mapped first, so that it is ready by the time the reports are.
        self.staging.recall(device, staging, &submission)?;
        let Some(buffer) = download else { return Ok(None) };
        let mapping = device.map(&buffer, size, &submission)?;
        Ok(Some(PendingReports { buffer, size, mapping, is_timed: timer.is_some() }))
    }

    fn timer(&mut self, device: &mut Device) -> Result<Option<(wgpu::QuerySet, Buffer)>, Error> {
        let Some(queries) = device.timestamp_queries()? else { return Ok(None) };
        Ok(Some((queries, self.timestamps.fit(device, TIMESTAMP_BYTES)?)))
    }
}

/// WebGPU lets each dispatch of a pass see what those before it wrote.
fn encode_pass(
    device: &mut Device,
    encoder: &mut wgpu::CommandEncoder,
    plan: &Plan,
    bindings: &[Buffer; 9],
    queries: Option<&wgpu::QuerySet>,
) {
    let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(0),
        end_of_pass_write_index: Some(1),
    });
    let descriptor = wgpu::ComputePassDescriptor { label: Some("pliant"), timestamp_writes };
    let mut pass = encoder.begin_compute_pass(&descriptor);
    let (usual, mut kernel) = (bind(device, bindings, None), None);
    let widest = wgpu::Limits::defaults().max_compute_workgroups_per_dimension;
    for (offset, dispatch) in (0..).step_by(RECORD_SPACING).zip(&plan.dispatches) {
        if kernel.replace(dispatch.kernel) != Some(dispatch.kernel) {
            pass.set_pipeline(&device.pipelines.lock().kernel(&device.raw, dispatch.kernel));
        }
        let output = dispatch.window.as_ref().map(|window| bind(device, bindings, Some(window)));
        pass.set_bind_group(0, output.as_ref().unwrap_or(&usual), &[offset]);
        let rows = dispatch.record.job_count.div_ceil(widest);
        let columns = dispatch.record.job_count.div_ceil(rows);
        pass.dispatch_workgroups(columns, rows, dispatch.kernel.layers());
        device.counters.dispatches += 1;
    }
}

fn bind(device: &Device, buffers: &[Buffer; 9], window: Option<&Window>) -> wgpu::BindGroup {
    let mut bindings = buffers.each_ref().map(Buffer::as_entire_buffer_binding);
    bindings[8].size = DispatchRecord::SIZE;
    if let Some(Window { buffer, start, size }) = window {
        bindings[3] = BufferBinding { buffer, offset: *start, size: NonZero::new(*size) };
    }
    let entry = |(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(buffer),
    };
    let entries = &Vec::from_iter((0..).zip(bindings).map(entry));
    let layout = &device.pipelines.lock().bindings(&device.raw);
    device.raw.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}

impl PendingReports {
    /// The two timestamps, the first `vectors` of scratch memory, and the touched obstacles.
    pub fn split(words: &[u32], vectors: usize) -> ([u64; 2], &[[f32; 4]], &[u32]) {
        let (timestamps, rest) = words.split_at(TIMESTAMP_BYTES as usize / 4);
        let (vectors, touches) = rest.split_at(4 * vectors);
        (bytemuck::pod_read_unaligned(cast_slice(timestamps)), cast_slice(vectors), touches)
    }
}
