//! Turns the core's list of stages into dispatches. Each takes all the bodies that have its stage.

use std::ops::Range;

use pliant_core::internal::{Coupling, Stage, Stages};
use pliant_core::{Error, with_stage};

use super::data::{Jobs, Plan, Route, past_limit};
use super::rods::RodJobs;
use crate::layout::Layout;
use crate::records::{BodyRecord, DEFERS_TO_CONTACTS, DEFERS_TO_SOLVE, DispatchRecord};
use crate::records::{ITEM_THREADS, NONE, OPENS_IN_SOLVE, PUSHES_RIGIDS};
use crate::shader::{Kernel, Solver, Width};
use crate::stages::{GpuStage, Launch};
use crate::store::Store;

/// The most dispatches in a step. wgpu and the driver hold a few KiB for each until the step has ended.
const MAX_DISPATCHES: usize = 100_000;

/// The jobs of the tiled bodies.
#[derive(Default)]
struct Tiled<T> {
    /// The tiles of each phase, for each solver.
    phases: Vec<[T; Solver::ALL.len()]>,
    /// First-phase tiles.
    tiles: T,
    opening: T,
    /// The first-phase tiles of bodies that have several.
    reporting: T,
    /// The jobs of each stage that `jobs_of` splits.
    by_stage: [T; Stage::ALL.len()],
    /// Runs of slots that may push dynamic rigid bodies.
    pushing: T,
    /// Whether one of those has a second obstacle.
    may_pinch: bool,
}

/// The jobs into which a stage splits a body, each with the part that it starts at and where that ends.
fn jobs_of(
    stage: Stage,
    record: &BodyRecord,
    layout: &Layout,
) -> impl Iterator<Item = [u32; 2]> + use<> {
    let is_deferred =
        stage == Stage::Velocities && record.flags & (DEFERS_TO_SOLVE | DEFERS_TO_CONTACTS) != 0;
    let (parts, stride) = with_stage!(stage, S => match S::LAUNCH.filter(|_| !is_deferred) {
        Some(Launch::Run) => (S::slots(&layout.shared, record.vertex_count), ITEM_THREADS),
        Some(_) => (0..layout.tile_count() as u32, 1),
        None => (0..0, 1),
    });
    let end = parts.end;
    parts.step_by(stride).map(move |part| [part, end])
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
        self.open_soft_islands();
        for substep in 0.. {
            let going =
                self.bodies[first..].iter().take_while(|body| body.record.substeps > substep);
            let passes = going.clone().map(|body| body.record.passes).max().unwrap_or(0);
            let stages = going.clone().fold(Stages::default(), |all, body| all | body.stages);
            let Some(slowest) = going.max_by_key(|body| body.record.iterations) else { break };
            let (slot, iterations) = (slowest.slot, slowest.record.iterations);
            stages.for_substep(iterations, |stage, iteration| {
                self.add_stage(stage, (&jobs, &rods), coupling, [substep, iteration, passes]);
            });
            if self.dispatches.len() > MAX_DISPATCHES {
                let advice = "use fewer substeps or iterations";
                let cause = format!("its step needs over {MAX_DISPATCHES} dispatches: {advice}");
                return Err(past_limit(slot, &cause));
            }
        }
        let projections = coupling.islands.iter().map(|island| island.projections).max();
        for projection in 0..projections.unwrap_or(0) {
            self.add_ball_joints_round(coupling, NONE, projection);
        }
        self.dispatch(Kernel::CLOSE, self.still_going(&jobs.tiles, 0));
        self.dispatch(Kernel::REPORT, self.still_going(&jobs.reporting, 0));
        self.close_rods(&rods);
        let samples = DispatchRecord::of_items(self.next_entry(), self.sampled.len());
        self.dispatch(Kernel::MEASURE_STRAIN, samples);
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
            for stage in planned.stages.iter() {
                let jobs = jobs_of(stage, record, layout);
                let jobs = jobs.map(|[part, end]| [index as u32, part, record.substeps, end]);
                all.by_stage[stage as usize].extend(jobs);
            }
            if planned.pushes {
                all.may_pinch |= record.obstacles.count > 1;
                all.pushing.extend((0..vertices).step_by(ITEM_THREADS).map(job));
            }
        }
        let phases = all.phases.iter().map(|lists| lists.each_ref().map(|jobs| self.list(jobs)));
        Ok(Tiled {
            phases: phases.collect(),
            tiles: self.list(&all.tiles),
            opening: self.list(&all.opening),
            reporting: self.list(&all.reporting),
            by_stage: all.by_stage.each_ref().map(|jobs| self.list(jobs)),
            pushing: self.list(&all.pushing),
            may_pinch: all.may_pinch,
        })
    }

    fn add_stage(
        &mut self,
        stage: Stage,
        (jobs, rods): (&Tiled<Jobs>, &RodJobs),
        coupling: &Coupling,
        [substep, iteration, passes]: [u32; 3],
    ) {
        let record = self.still_going(&jobs.by_stage[stage as usize], substep);
        let record = DispatchRecord { iteration, ..record };
        let rigids =
            DispatchRecord { substep, ..DispatchRecord::of_items(0, coupling.rigids.len()) };
        match stage {
            Stage::MoveColliders => self.dispatch(Kernel::BEGIN_RIGIDS, rigids),
            Stage::Constraints => {
                for (phase, lists) in (0..).zip(&jobs.phases) {
                    for (solver, tiles) in Solver::ALL.into_iter().zip(lists) {
                        let kernel = Kernel::solve(solver, self.patterns[solver as usize]);
                        let record = self.still_going(tiles, substep);
                        self.dispatch(kernel, DispatchRecord { iteration, phase, ..record });
                    }
                }
            }
            Stage::Rods => self.add_rods_round(rods, substep, iteration),
            Stage::Chains => self.add_chains_round(substep, iteration),
            Stage::Attachments => self.add_ball_joints_round(coupling, substep, iteration),
            Stage::StaticContacts | Stage::Contacts => {
                let pushing = self.still_going(&jobs.pushing, substep);
                let pushing = DispatchRecord { flags: PUSHES_RIGIDS, ..pushing };
                for iteration in 0..passes {
                    if stage == Stage::Contacts && pushing.job_count > 0 {
                        self.dispatch(Kernel::TOUCH, DispatchRecord { iteration, ..pushing });
                        self.dispatch(Kernel::APPLY_IMPULSES, rigids);
                        if jobs.may_pinch {
                            self.dispatch(
                                Kernel::SOLVE_PINCHES,
                                DispatchRecord { iteration, ..rigids },
                            );
                        }
                    }
                    self.dispatch(Kernel::TOUCH, DispatchRecord { iteration, ..record });
                }
            }
            Stage::SoftContacts => {
                self.add_body_pair_rounds(substep);
                if self.still_going(&jobs.pushing, substep).job_count > 0 {
                    self.dispatch(Kernel::APPLY_IMPULSES, rigids);
                }
            }
            _ => Kernel::of_stage(stage).for_each(|kernel| self.dispatch(kernel, record)),
        }
    }

    fn add_ball_joints_round(&mut self, coupling: &Coupling, substep: u32, iteration: u32) {
        let record = |first, count| DispatchRecord {
            substep,
            iteration,
            ..DispatchRecord::of_items(first, count)
        };
        self.dispatch(Kernel::PREPARE_BALL_JOINTS, record(0, coupling.ball_joints.len()));
        if !coupling.ball_joints.is_empty() && !self.dynamic.is_empty() {
            self.dispatch(Kernel::SOLVE_RIGIDS, record(0, coupling.rigids.len()));
        }
        let vertices = record(self.attached.start as u32, self.attached.len());
        self.dispatch(Kernel::CORRECT_ATTACHED, vertices);
    }
}
