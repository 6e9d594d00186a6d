//! The dispatches of `rod.wgsl`: one for each colour, with that colour of every body.

use pliant_core::Error;
use pliant_core::internal::rod_schedule;

use super::stages::Jobs;
use super::{DispatchRecord, NONE, Plan};
use crate::shader::{ITEM_THREADS, Kernel};
use crate::store::Store;

/// By colour.
pub(super) struct RodJobs {
    segments: Vec<Jobs>,
    joints: Vec<Jobs>,
}

impl Plan {
    pub(super) fn list_rods(&mut self, store: &Store) -> Result<RodJobs, Error> {
        let (mut segments, mut joints) = (Vec::new(), Vec::new());
        for (index, body) in (0..).zip(&self.bodies).filter(|(_, body)| body.record.rods != NONE) {
            let schedule = rod_schedule(&store.layout(store.body(body.slot.index())?).shared);
            add_jobs(&mut segments, &schedule.segments, [index, body.record.substeps]);
            add_jobs(&mut joints, &schedule.joints, [index, body.record.substeps]);
        }
        let [segments, joints] =
            [segments, joints].map(|all| all.iter().map(|jobs| self.list(jobs)).collect());
        Ok(RodJobs { segments, joints })
    }

    pub(super) fn add_rods_round(&mut self, jobs: &RodJobs, substep: u32, iteration: u32) {
        for (kernel, colours) in
            [(Kernel::SOLVE_SEGMENTS, &jobs.segments), (Kernel::SOLVE_JOINTS, &jobs.joints)]
        {
            for colour in colours {
                self.dispatch(
                    kernel,
                    DispatchRecord { iteration, ..self.still_going(colour, substep) },
                );
            }
        }
    }

    /// Call this after the reports. The colours lie side by side, so one dispatch takes them all.
    pub(super) fn close_rods(&mut self, jobs: &RodJobs) {
        if let Some((first, last)) = jobs.segments.first().zip(jobs.segments.last()) {
            self.dispatch(
                Kernel::CLOSE_RODS,
                DispatchRecord::of_jobs(first.start as u32, last.end - first.start),
            );
        }
    }
}

fn add_jobs<T>(all: &mut Vec<Vec<[u32; 4]>>, colours: &[Vec<T>], [body, substeps]: [u32; 2]) {
    all.resize_with(all.len().max(colours.len()), Vec::new);
    let mut first = 0;
    for (jobs, colour) in all.iter_mut().zip(colours) {
        for run in colour.chunks(ITEM_THREADS) {
            jobs.push([body, first, substeps, run.len() as u32]);
            first += run.len() as u32;
        }
    }
}
