//! The dispatches of a step, in order. Each takes all the bodies that need it.

use std::ops::Range;

use pliant_core::Error;

use super::bodies::{Route, past_limit};
use super::{DispatchRecord, Plan};
use crate::shader::{Kernel, Width};
use crate::store::Store;

/// wgpu and the driver hold a few KiB for each until the step has ended.
const MOST_DISPATCHES: usize = 100_000;

/// A range of the lists. Each entry is a body, one of its tiles, and its substeps, which descend.
type Jobs = Range<usize>;

impl Plan {
    /// Call this after `add_bodies`.
    pub fn add_stages(&mut self, store: &Store) -> Result<(), Error> {
        let mut first = 0;
        for width in [Width::Narrow, Width::Wide] {
            let end = self.bodies.partition_point(|body| body.route <= Route::Whole(width));
            self.dispatch(Kernel::whole(width), DispatchRecord::of_jobs(first as u32, end - first));
            first = end;
        }
        self.add_tiled_stages(first..self.bodies.len(), store)
    }

    fn add_tiled_stages(&mut self, bodies: Range<usize>, store: &Store) -> Result<(), Error> {
        let (mut phases, mut with_gas) = (vec![Vec::new()], Vec::new());
        for index in bodies.clone() {
            let (slot, record) = (self.bodies[index].slot, &self.records[index]);
            let schedule = store.layout(store.body(slot.index())?).schedule();
            let job = |tile: usize| [index as u32, tile as u32, record.substeps, 0];
            let mut first_tile = 0;
            phases.resize(phases.len().max(schedule.phases.len()), Vec::new());
            for (jobs, tiles) in phases.iter_mut().zip(&schedule.phases) {
                jobs.extend((first_tile..first_tile + tiles.len()).map(job));
                first_tile += tiles.len();
            }
            if record.pressure > 0.0 {
                with_gas.extend((0..schedule.phases[0].len()).map(job));
            }
        }
        let with_gas = self.list(&with_gas);
        let phases: Vec<_> = phases.iter().map(|jobs| self.list(jobs)).collect();

        self.dispatch(Kernel::OPEN, self.still_going(&phases[0], 0));
        for substep in 0.. {
            let going =
                self.bodies[bodies.clone()].iter().take_while(|b| b.record.substeps > substep);
            let Some(slowest) = going.max_by_key(|body| body.record.iterations) else { break };
            let (slot, iterations) = (slowest.slot, slowest.record.iterations);
            if substep > 0 {
                self.dispatch(Kernel::END, self.still_going(&with_gas, substep));
            }
            self.dispatch(Kernel::MEASURE, self.still_going(&with_gas, substep));
            for iteration in 0..iterations {
                for (phase, jobs) in (0..).zip(&phases) {
                    let record = self.still_going(jobs, substep);
                    self.dispatch(Kernel::SOLVE, DispatchRecord { iteration, phase, ..record });
                }
                if self.dispatches.len() > MOST_DISPATCHES {
                    let advice = "use fewer substeps or position iterations";
                    let cause =
                        format!("its step needs over {MOST_DISPATCHES} dispatches: {advice}");
                    return Err(past_limit(slot, &cause));
                }
            }
        }
        self.dispatch(Kernel::CLOSE, self.still_going(&phases[0], 0));
        self.dispatch(Kernel::REPORT, self.still_going(&phases[0], 0));
        Ok(())
    }

    fn list(&mut self, jobs: &[[u32; 4]]) -> Jobs {
        self.lists.extend(jobs);
        self.lists.len() - jobs.len()..self.lists.len()
    }

    /// Those of `jobs` whose bodies take this substep.
    fn still_going(&self, jobs: &Jobs, substep: u32) -> DispatchRecord {
        let count = self.lists[jobs.clone()].partition_point(|job| job[2] > substep);
        DispatchRecord { substep, ..DispatchRecord::of_jobs(jobs.start as u32, count) }
    }
}
