//! Runs the core's list of stages on the tiles of an island.
//!
//! Every worker runs this same code, and the workers share out each stage's items. So what lies
//! between stages may look only at a body's layout and input and at what was decided, and an item may write only what no
//! other item of its stage touches. `SyncCell` relies on both.

use pliant_core::internal::{Fused, Stage, Stages};
use pliant_core::{StepStage, with_stage};

use super::{Member, Members, RunStage, Substep};
use crate::lanes::Lanes;
use crate::rigid::{IslandContext, JointPass};
use crate::scheduler::Worker;
use crate::soft::SoftScratch;

/// Takes the members of an island through one step, in lockstep.
pub(crate) fn advance<'a, L: Lanes>(
    members: impl Members<'a>,
    links: IslandContext,
    worker: &mut Worker,
    soft_scratch: &SoftScratch,
) {
    let (island, mut stages, mut substeps) = (links.island, Stages::default(), 0);
    for member in members.clone() {
        (stages, substeps) = (stages | member.stages(), member.body.input.substeps);
        member.open::<L>(worker);
    }
    let having = |stage| members.clone().filter(move |member| member.stages().has(stage));
    if let Some(pair_list) = links.pair_list() {
        worker.clock.enter(StepStage::SoftContacts);
        soft_scratch.open::<L>(having(Stage::SoftContacts), pair_list, worker);
    }
    let at = |substep, iteration| Substep { substep, iteration, links, soft_scratch };
    for substep in 0..substeps {
        (stages - Stages::LOCAL).for_substep(island.iterations, |stage, iteration| {
            run_stage::<L>(stage, having(stage), &at(substep, iteration), worker);
        });
    }
    if let Some(pair_list) = links.pair_list() {
        worker.clock.enter(StepStage::SoftContacts);
        worker.once(|| {
            soft_scratch.close(having(Stage::SoftContacts), pair_list, island.body_pairs.start)
        });
    }
    // What the last substep has deferred runs as the step is closed, unless projections need it first.
    let rest = |member: Member| Fused { deferred: member.stages().trailing(), ..Fused::default() };
    if island.projections > 0 {
        for member in members.clone() {
            member.each_tile(worker, |tile| {
                member.run_fused::<L>(rest(member), tile, &at(substeps, 0))
            });
        }
        worker.clock.enter(StepStage::Attachments);
        worker.once(|| {
            (0..island.projections).for_each(|n| links.solve_ball_joints(JointPass::Projection(n)))
        });
    }
    for member in members {
        let pass = if island.projections > 0 { Fused::default() } else { rest(member) };
        member.close::<L>(worker, |tile| member.run_fused::<L>(pass, tile, &at(substeps, 0)));
    }
}

/// Runs a stage that is not local on the `members` that have it, after the local stages before it.
fn run_stage<'a, L: Lanes>(
    stage: Stage,
    members: impl Members<'a>,
    at: &Substep,
    worker: &mut Worker,
) {
    // The constraints run that pass themselves.
    for member in members.clone().filter(|_| stage != Stage::Constraints) {
        let pass = member.pass_before(stage, at);
        if pass != Fused::default() {
            member.each_tile(worker, |tile| member.run_fused::<L>(pass, tile, at));
        }
    }
    worker.clock.enter(profiled_as(stage));
    with_stage!(stage, S => S::on_island::<L>(members, at, worker));
}

pub(crate) fn profiled_as(stage: Stage) -> StepStage {
    with_stage!(stage, S => S::PROFILED_AS)
}

impl Member<'_> {
    /// The local stages that are due before `stage`.
    pub(super) fn pass_before(self, stage: Stage, at: &Substep) -> Fused {
        if at.iteration == 0 {
            self.stages().fused_before(stage, at.substep)
        } else {
            Fused::default()
        }
    }

    /// Runs local stages on one tile.
    pub(super) fn run_fused<L: Lanes>(self, pass: Fused, tile: usize, at: &Substep) {
        let Fused { mut deferred, mut current } = pass;
        if deferred.has(Stage::StaticContacts)
            && !self.scratch.contacts[tile].lock().has_candidates()
        {
            deferred = deferred.without(Stage::StaticContacts);
        }
        // With nothing between them, these two share one load and store of each vertex.
        let between = deferred.after(Stage::Velocities) | current.before(Stage::Integrate);
        let is_merged =
            deferred.has(Stage::Velocities) && current.has(Stage::Integrate) && between.is_empty();
        if is_merged {
            current = current.without(Stage::Integrate);
        }
        let before = Substep { substep: at.substep.saturating_sub(1), ..*at };
        for (stages, at) in [(deferred, &before), (current, at)] {
            for stage in stages.iter() {
                self.worker_scratch.clock.enter(profiled_as(stage));
                match stage {
                    Stage::Velocities if is_merged => self.vertex_pass::<L, true, true>(tile),
                    _ => with_stage!(stage, S => S::on_tile::<L>(self, tile, at)),
                }
            }
        }
    }

    fn open<L: Lanes>(self, worker: &mut Worker) {
        self.each_tile(worker, |tile| {
            self.worker_scratch.clock.enter(StepStage::Vertices);
            self.open_step::<L>(tile);
            self.worker_scratch.clock.enter(StepStage::Contacts);
            self.open_contacts::<L>(tile);
        });
        if !self.body.input.pin_targets.is_empty() {
            worker.clock.enter(StepStage::Vertices);
            worker.once(|| self.set_pin_velocities());
        }
    }

    /// Ends the step. `prepare` runs on each tile first.
    fn close<L: Lanes>(self, worker: &mut Worker, prepare: impl Fn(usize)) {
        self.each_tile(worker, |tile| {
            prepare(tile);
            self.worker_scratch.clock.enter(StepStage::Vertices);
            // The other constraints may have pulled vertices past their limits. This adds no speed.
            self.hold_to_skin::<L>(tile, self.body.input.substeps - 1);
            self.close_contacts::<L>(tile);
            if self.body.input.fraction < 1.0 {
                self.interpolate::<L>(tile);
            }
            self.close_step::<L>(tile);
        });
        worker.once(|| {
            let is_good = self.body.summary().is_finite;
            self.close_rods::<L>(is_good);
            if !is_good {
                return self.restore();
            }
            self.body.snap_pins();
            self.body.measure_strain();
            self.keep_results();
        });
    }
}
