//! The dispatches of a step, in order. Each takes all the bodies that need it.

use std::ops::Range;

use pliant_core::Error;
use pliant_core::internal::{self, Coupling};

use super::bodies::{Route, past_limit};
use super::records::{ENDS_EARLY, ENDS_IN_PASS, MARKS_VELOCITIES, OPENS_IN_SOLVE};
use super::rods::RodJobs;
use super::{DispatchRecord, NONE, Plan};
use crate::shader::{ITEM_THREADS, Kernel, Solver, Width};
use crate::store::Store;

/// wgpu and the driver hold a few KiB for each until the step has ended.
const MOST_DISPATCHES: usize = 100_000;

/// A range of the lists. Each entry is a body, a part of it, and its substeps, which descend.
pub(super) type Jobs = Range<usize>;

/// The jobs of the tiled bodies.
#[derive(Default)]
struct Tiled<T> {
    /// The tiles of each phase, for each solver.
    phases: Vec<[T; Solver::ALL.len()]>,
    /// First-phase tiles.
    tiles: T,
    opening: T,
    /// Of bodies that have several.
    reporting: T,
    with_gas: T,
    with_pivot: T,
    blown: T,
    ending_early: T,
    /// Runs of slots with contacts beyond their planes, and those that meet dynamic rigids.
    touching: T,
    pushing: T,
    /// Runs of collision vertices, and of their carriers.
    following: T,
    carrying: T,
}

impl Plan {
    /// Call this after `add_coupling`.
    pub fn add_stages(&mut self, coupling: &Coupling, store: &Store) -> Result<(), Error> {
        let mut first = 0;
        for width in [Width::Narrow, Width::Wide] {
            for solver in Solver::ALL {
                let route = Route::Whole(width, solver);
                let end = self.bodies.partition_point(|body| body.route <= route);
                let record = DispatchRecord::of_jobs(first as u32, end - first);
                self.dispatch(Kernel::whole(width, solver, self.patterns[solver as usize]), record);
                first = end;
            }
        }
        let jobs = self.list_tiled(first..self.bodies.len(), store)?;
        let rods = self.list_rods(&coupling.rods, store)?;
        self.dispatch(Kernel::OPEN, self.still_going(&jobs.opening, 0));
        self.open_halls();
        for substep in 0.. {
            let going =
                self.bodies[first..].iter().take_while(|body| body.record.substeps > substep);
            let passes = going.clone().map(|body| body.record.passes).max().unwrap_or(0);
            let Some(slowest) = going.max_by_key(|body| body.record.iterations) else { break };
            let (slot, iterations) = (slowest.slot, slowest.record.iterations);
            self.add_substep((&jobs, &rods), coupling, substep, [iterations, passes]);
            if self.dispatches.len() > MOST_DISPATCHES {
                let advice = "use fewer substeps or iterations";
                return Err(past_limit(
                    slot,
                    &format!("its step needs over {MOST_DISPATCHES} dispatches: {advice}"),
                ));
            }
        }
        for projection in
            0..coupling.islands.iter().map(|island| island.projections).max().unwrap_or(0)
        {
            self.add_ties_round(coupling, NONE, projection);
        }
        self.dispatch(Kernel::CLOSE, self.still_going(&jobs.tiles, 0));
        self.dispatch(Kernel::REPORT, self.still_going(&jobs.reporting, 0));
        self.close_rods(&rods);
        self.dispatch(
            Kernel::MEASURE_STRAIN,
            DispatchRecord::of_items(self.next_entry(), self.sampled.len()),
        );
        self.lists.extend(self.sampled.iter().map(|&(_, item)| item));
        Ok(())
    }

    fn list_tiled(&mut self, bodies: Range<usize>, store: &Store) -> Result<Tiled<Jobs>, Error> {
        let mut all = Tiled::<Vec<_>>::default();
        for index in bodies {
            let (planned, record) = (&self.bodies[index], &self.records[index]);
            let layout = store.layout(store.body(planned.slot.index())?);
            let (phases, vertices) = (&layout.schedule().phases, layout.vertex_count());
            let job = |part: usize| [index as u32, part as u32, record.substeps, vertices as u32];
            let mut first_tile = 0;
            all.phases.resize(all.phases.len().max(phases.len()), Default::default());
            for (jobs, tiles) in all.phases.iter_mut().zip(phases) {
                jobs[planned.solver as usize]
                    .extend((first_tile..first_tile + tiles.len()).map(job));
                first_tile += tiles.len();
            }
            let tiles = |is_needed| (0..if is_needed { phases[0].len() } else { 0 }).map(job);
            all.tiles.extend(tiles(true));
            all.opening.extend(tiles(record.flags & OPENS_IN_SOLVE == 0));
            all.reporting.extend(tiles(phases[0].len() > 1));
            all.with_pivot.extend(tiles(record.pivot != NONE));
            all.with_gas.extend(tiles(record.pressure > 0.0));
            all.blown.extend(tiles(
                record.air != NONE || record.drift != NONE || record.flags & MARKS_VELOCITIES != 0,
            ));
            all.ending_early
                .extend(tiles(record.flags & (ENDS_EARLY | ENDS_IN_PASS) == ENDS_EARLY));
            let runs = |is_needed| {
                (0..if is_needed { vertices } else { 0 }).step_by(ITEM_THREADS).map(job)
            };
            all.touching.extend(runs(record.passes > 0));
            all.pushing.extend(runs(planned.pushes));
            if let Some(carriage) = internal::carriage(&layout.shared) {
                let runs = |slots: Range<u32>| {
                    let job = move |first| [index as u32, first, record.substeps, slots.end];
                    slots.step_by(ITEM_THREADS).map(job)
                };
                all.following.extend(runs(carriage.first_slot..vertices as u32));
                all.carrying.extend(runs(0..carriage.hidden));
            }
        }
        Ok(Tiled {
            phases: all
                .phases
                .iter()
                .map(|lists| lists.each_ref().map(|jobs| self.list(jobs)))
                .collect(),
            tiles: self.list(&all.tiles),
            opening: self.list(&all.opening),
            reporting: self.list(&all.reporting),
            following: self.list(&all.following),
            carrying: self.list(&all.carrying),
            with_gas: self.list(&all.with_gas),
            with_pivot: self.list(&all.with_pivot),
            blown: self.list(&all.blown),
            ending_early: self.list(&all.ending_early),
            touching: self.list(&all.touching),
            pushing: self.list(&all.pushing),
        })
    }

    fn add_substep(
        &mut self,
        (jobs, rods): (&Tiled<Jobs>, &RodJobs),
        coupling: &Coupling,
        substep: u32,
        [iterations, passes]: [u32; 2],
    ) {
        let rigids =
            DispatchRecord { substep, ..DispatchRecord::of_items(0, coupling.rigids.len()) };
        self.dispatch(Kernel::BEGIN_RIGIDS, rigids);
        self.dispatch(Kernel::MEASURE, self.still_going(&jobs.with_gas, substep));
        self.dispatch(Kernel::BLOW, self.still_going(&jobs.blown, substep));
        for iteration in 0..iterations {
            for (phase, lists) in (0..).zip(&jobs.phases) {
                for (solver, tiles) in Solver::ALL.into_iter().zip(lists) {
                    let kernel = Kernel::solve(solver, self.patterns[solver as usize]);
                    let record = self.still_going(tiles, substep);
                    self.dispatch(kernel, DispatchRecord { iteration, phase, ..record });
                }
            }
            self.add_rods_round(rods, substep, iteration);
            for kernel in [Kernel::MEASURE_TORQUE, Kernel::REMOVE_TORQUE] {
                self.dispatch(
                    kernel,
                    DispatchRecord { iteration, ..self.still_going(&jobs.with_pivot, substep) },
                );
            }
            self.add_chains_round(substep, iteration);
            self.add_ties_round(coupling, substep, iteration);
        }
        self.dispatch(Kernel::FOLLOW, self.still_going(&jobs.following, substep));
        self.dispatch(Kernel::END, self.still_going(&jobs.ending_early, substep));
        for iteration in 0..passes {
            let [asking, moving] =
                [&jobs.pushing, &jobs.touching].map(|runs| self.still_going(runs, substep));
            self.dispatch(Kernel::TOUCH, DispatchRecord { iteration, ..asking });
            if asking.job_count > 0 {
                self.dispatch(Kernel::GIVE_WAY, rigids);
            }
            self.dispatch(Kernel::TOUCH, DispatchRecord { iteration, phase: 1, ..moving });
        }
        self.add_meeting_rounds(substep);
        self.dispatch(Kernel::LOAD, self.still_going(&jobs.carrying, substep));
    }

    fn add_ties_round(&mut self, coupling: &Coupling, substep: u32, iteration: u32) {
        let record = |first, count| DispatchRecord {
            substep,
            iteration,
            ..DispatchRecord::of_items(first, count)
        };
        self.dispatch(Kernel::WEIGH_TIES, record(0, coupling.ties.len()));
        if !coupling.ties.is_empty() && !self.dynamic.is_empty() {
            self.dispatch(Kernel::SWING_RIGIDS, record(0, coupling.rigids.len()));
        }
        self.dispatch(Kernel::PULL, record(self.pulled.start as u32, self.pulled.len()));
    }

    pub(super) fn list(&mut self, jobs: &[[u32; 4]]) -> Jobs {
        self.lists.extend(jobs);
        self.lists.len() - jobs.len()..self.lists.len()
    }

    /// Those of `jobs` whose bodies take this substep.
    pub(super) fn still_going(&self, jobs: &Jobs, substep: u32) -> DispatchRecord {
        let count = self.lists[jobs.clone()].partition_point(|job| job[2] > substep);
        DispatchRecord { substep, ..DispatchRecord::of_jobs(jobs.start as u32, count) }
    }
}
