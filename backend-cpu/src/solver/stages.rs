//! Runs the core's list of stages on the tiles of an island.
//!
//! Every worker runs this same code, and the workers share out each stage's items. So what lies
//! between stages may look only at a body's layout and input, and an item may write only what no
//! other item of its stage touches. `SyncCell` relies on both.

use pliant_core::StepStage;
use pliant_core::internal::{Fused, Stage, Stages};

use super::{Member, Members};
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
        worker.once(|| soft_scratch.open(having(Stage::SoftContacts), pair_list));
    }
    for substep in 0..substeps {
        (stages - Stages::LOCAL).for_substep(island.iterations, |stage, iteration| {
            run_stage::<L>(stage, having(stage), [substep, iteration], links, worker, soft_scratch);
        });
    }
    if !island.body_pairs.is_empty() {
        worker.clock.enter(StepStage::SoftContacts);
        worker.once(|| soft_scratch.close(having(Stage::SoftContacts), island.body_pairs.start));
    }
    // What the last substep has deferred runs as the step is closed, unless projections need it first.
    let rest = |member: Member| Fused { deferred: member.stages().trailing(), ..Fused::default() };
    if island.projections > 0 {
        for member in members.clone() {
            member.each_tile(worker, |tile| {
                member.run_fused::<L>(rest(member), tile, substeps, links)
            });
        }
        worker.clock.enter(StepStage::Attachments);
        worker.once(|| {
            (0..island.projections).for_each(|n| links.solve_ball_joints(JointPass::Projection(n)))
        });
    }
    for member in members {
        let pass = if island.projections > 0 { Fused::default() } else { rest(member) };
        member.close::<L>(worker, |tile| member.run_fused::<L>(pass, tile, substeps, links));
    }
}

/// Runs a stage that is not local on the `members` that have it, after the local stages before it.
fn run_stage<'a, L: Lanes>(
    stage: Stage,
    members: impl Members<'a>,
    counters @ [substep, iteration]: [u32; 2],
    links: IslandContext,
    worker: &mut Worker,
    soft_scratch: &SoftScratch,
) {
    for member in members.clone().filter(|member| iteration < member.body.input.iterations) {
        let pass = member.stages().fused_before(stage, substep);
        let has_pass = iteration == 0 && pass != Fused::default();
        let catch_up = |tile| {
            if has_pass {
                member.run_fused::<L>(pass, tile, substep, links);
            }
        };
        if has_pass && stage != Stage::Constraints {
            member.each_tile(worker, catch_up);
        }
        worker.clock.enter(profiled_as(stage));
        match stage {
            Stage::Pressure => member.find_pressure::<L>(worker),
            Stage::Air => member.each_tile(worker, |tile| member.apply_air::<L>(tile, substep)),
            Stage::Constraints => member.solve_constraints::<L>(counters, worker, catch_up),
            Stage::Rods => member.solve_rods::<L>(substep, iteration, links, worker),
            Stage::CounterRotation => member.find_counter_rotation::<L>(iteration, worker),
            Stage::CopyAnchors => member.copy_anchors(links, worker),
            Stage::PlaceEmbedded => {
                member.each_tile(worker, |tile| member.place_embedded::<L>(tile))
            }
            Stage::PushTetrahedra => worker.once(|| member.push_tetrahedra::<L>()),
            Stage::MoveColliders | Stage::Chains | Stage::Attachments => {}
            Stage::Contacts | Stage::SoftContacts => {}
            _ => unreachable!("the CPU backend lacks {stage:?}"),
        }
    }
    // The stages that did nothing above act on the whole island at once.
    match stage {
        Stage::MoveColliders => worker.once(|| links.begin_substep()),
        Stage::Chains if iteration + 1 == links.island.iterations => {
            worker.once(|| members.clone().for_each(|member| links.solve_chains(member, substep)));
        }
        Stage::Attachments if !links.island.ball_joints.is_empty() => worker.once(|| {
            links.solve_ball_joints(JointPass::Position { substep, iteration });
            members.clone().for_each(|member| links.read_load_cells(member, iteration));
        }),
        Stage::Contacts => crate::contact::solve::<L>(members, links, worker),
        Stage::SoftContacts => {
            if let Some(pair_list) = links.pair_list() {
                soft_scratch.solve::<L>(members, pair_list, worker);
            }
        }
        _ => {}
    }
}

pub(crate) fn profiled_as(stage: Stage) -> StepStage {
    match stage {
        Stage::Constraints | Stage::CounterRotation => StepStage::Constraints,
        Stage::Rods => StepStage::Rods,
        Stage::Chains | Stage::Attachments => StepStage::Attachments,
        Stage::MoveColliders | Stage::StaticContacts | Stage::Contacts => StepStage::Contacts,
        Stage::SoftContacts => StepStage::SoftContacts,
        _ => StepStage::Vertices,
    }
}

impl Member<'_> {
    /// Runs local stages on one tile.
    fn run_fused<L: Lanes>(self, pass: Fused, tile: usize, substep: u32, links: IslandContext) {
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
        for (stages, substep) in [(deferred, substep.saturating_sub(1)), (current, substep)] {
            for stage in stages.iter() {
                self.worker_scratch.clock.enter(profiled_as(stage));
                match stage {
                    Stage::Forces => self.apply_forces(tile),
                    Stage::Integrate => self.vertex_pass::<L, false, true>(tile),
                    Stage::Skin => self.hold_to_skin::<L>(tile, substep),
                    Stage::OpenLoadCells => {
                        self.open_load_cells(links.load_cell_pins(), tile, substep)
                    }
                    Stage::Tethers => self.pull_tethers::<L>(tile),
                    Stage::Velocities if is_merged => self.vertex_pass::<L, true, true>(tile),
                    Stage::Velocities => self.vertex_pass::<L, true, false>(tile),
                    Stage::RecordPositions => self.note_travel::<L>(tile, substep == 0),
                    Stage::StaticContacts => self.solve_static_contacts::<L>(tile),
                    _ => unreachable!("{stage:?} is local, and the CPU backend lacks it"),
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
        if self.stages().has(Stage::RecordPositions) {
            // These items read the points of other tiles, and write none.
            self.each_tile(worker, |tile| self.find_patches(tile));
        }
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
