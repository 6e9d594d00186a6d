//! Packs the writing of the user's vertex buffers for `output.wgsl`.

use std::collections::BTreeMap;

use pliant_core::Error;
use pliant_core::internal::absolute;

use super::data::{Dispatch, Plan};
use crate::body::PendingStep;
use crate::field::Field;
use crate::records::{DispatchRecord, NONE, THREAD_VERTICES};
use crate::shader::{Kernel, Width};
use crate::store::Store;
use crate::tables::OutputRecord;

/// The vertices of one job.
const RUN: u32 = (THREAD_VERTICES * Width::Wide.threads()) as u32;

impl Plan {
    /// Writes the output of each body that this plan steps or edits.
    pub fn add_changed_outputs(&mut self, store: &Store) -> Result<(), Error> {
        let has_output = |slot: &usize| store.outputs.contains_key(slot);
        let edited = store.edited.iter().map(|&slot| (slot, None));
        let stepped = self.pending_steps().map(|(slot, pending)| (slot, Some(pending)));
        let changed = edited.chain(stepped).filter(|(slot, _)| has_output(slot)).collect();
        self.add_outputs(store, &changed)
    }

    /// The slot of each body that takes the step, and its part in it.
    pub fn pending_steps(&self) -> impl Iterator<Item = (usize, PendingStep)> {
        let bodies = (0..).zip(&self.bodies);
        bodies.map(|(report, body)| {
            let history = Some((body.record.first_lambda, self.number));
            (body.slot.index(), PendingStep { report, shift: body.record.shift, history })
        })
    }

    /// Writes the outputs of these slots. A pending step's report tells the kernel which origin holds.
    pub fn add_outputs(
        &mut self,
        store: &Store,
        slots: &BTreeMap<usize, Option<PendingStep>>,
    ) -> Result<(), Error> {
        #[expect(clippy::mutable_key_type, reason = "buffers are ordered by their ids")]
        let mut jobs_by_window = BTreeMap::<_, Vec<_>>::new();
        for (slot, pending) in slots {
            let Some(output) = store.outputs.get(slot) else { continue };
            let body = store.body(*slot)?;
            let (first_normal, surface) = output.first_normal.unwrap_or((NONE, NONE));
            let (report, shift) =
                pending.map_or((NONE, [0.0; 3]), |pending| (pending.report, pending.shift));
            let origins = [body.edited_origin(), absolute(shift, body.edited_origin())];
            let record = OutputRecord {
                first_vertex: body.vertices().start,
                surface,
                slots: output.slots.start,
                mesh: output.mesh.unwrap_or(NONE),
                stride: output.stride,
                first_position: output.first_position,
                first_normal,
                report,
                origins: origins.map(|origin| glam::DVec3::from(origin).as_vec3()),
            };
            let description = record.append_to(&mut self.lists);
            let count = output.vertex_count;
            let job = |start: u32| [description, start, count.min(start + RUN), 0];
            let jobs = jobs_by_window.entry(&output.window).or_default();
            jobs.extend((0..count).step_by(RUN as usize).map(job));
        }
        for (window, jobs) in jobs_by_window {
            let record = DispatchRecord::of_jobs(self.next_entry(), jobs.len());
            let window = Some(window.clone());
            self.dispatches.push(Dispatch { kernel: Kernel::OUTPUT, record, window });
            self.lists.extend(jobs);
        }
        Ok(())
    }
}
