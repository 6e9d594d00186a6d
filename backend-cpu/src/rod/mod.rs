//! Cosserat rods: their state, their packets, and their stages. `kernels` has the maths of a
//! Gauss-Seidel iteration, and `tree` the direct solve. A *spin* is an angular velocity.

mod kernels;
mod packets;
mod pass;
mod tree;

pub(crate) use kernels::{Prediction, solve_joint, solve_segment};
pub(crate) use packets::{RodLayout, joint_values, segment_values};

use std::cell::Cell;

use glam::{DQuat, Mat3, Vec3};
use parking_lot::Mutex;
use pliant_core::RodState;
use pliant_core::StepStage;
use pliant_core::internal::turned_rotation;

use pliant_core::internal::stage;

use crate::lanes::{Lanes, Point, Registers};
use crate::scheduler::Worker;
use crate::solver::{Member, RunStage, Substep, copy};
use pass::Pass;
use tree::TreePass;

/// The state of a body's rods, in the user's order.
pub(crate) struct Rods {
    pub rotations: Vec<Cell<Point>>,
    /// The spins. Those of iterated rods are from before the step, until it ends with finite values.
    pub spins: Vec<Cell<Point>>,
}

/// What rods need only during a step.
#[derive(Default)]
pub(crate) struct RodScratch {
    saved_rotations: Vec<Cell<Point>>,
    saved_spins: Vec<Cell<Point>>,
    /// The rows of each packet of segments, and then of joints.
    rows: Vec<Cell<f32>>,
    /// Memory for each part of the trees. Only the worker that has the part locks it.
    trees: Vec<Mutex<Registers>>,
}

impl Rods {
    pub fn new(states: &[RodState]) -> Self {
        let blank = vec![Cell::new(Point::ZERO); states.len()];
        let rods = Self { rotations: blank.clone(), spins: blank };
        states.iter().enumerate().for_each(|(rod, &state)| rods.set(rod, state));
        rods
    }

    pub fn get(&self, rod: usize) -> RodState {
        let [x, y, z, _] = self.spins[rod].get().to_array();
        RodState::new(self.rotations[rod].get().to_array()).with_angular_velocity([x, y, z])
    }

    pub fn set(&self, rod: usize, state: RodState) {
        let [x, y, z] = state.angular_velocity();
        self.rotations[rod].set(state.rotation().into());
        self.spins[rod].set([x, y, z, 0.0].into());
    }

    /// Turns every rod, and takes each spin through `spin`.
    pub fn turn(&self, turn: DQuat, spin: Mat3) {
        for rod in 0..self.rotations.len() {
            let old = self.get(rod);
            let new = RodState::new(turned_rotation(turn, old.rotation()));
            self.set(rod, new.with_angular_velocity(spin * Vec3::from(old.angular_velocity())));
        }
    }
}

impl RodScratch {
    pub fn fit(&mut self, rods: &Rods, layout: &RodLayout) {
        for saved in [&mut self.saved_rotations, &mut self.saved_spins] {
            saved.resize(saved.len().max(rods.rotations.len()), Cell::default());
        }
        self.rows.resize(self.rows.len().max(layout.scratch_len), Cell::default());
        let parts = &layout.trees.parts;
        self.trees.resize_with(self.trees.len().max(parts.len()), Mutex::default);
        for (part, memory) in parts.iter().zip(&mut self.trees) {
            memory.get_mut().take::<f32>(part.scratch_len());
        }
    }
}

impl RunStage for stage::Rods {
    const PROFILED_AS: StepStage = StepStage::Rods;

    /// One iteration over the rods. A substep's first integrates their rotations, and its last
    /// solves the trees.
    fn on_body<L: Lanes>(member: Member, at: &Substep, worker: &mut Worker) {
        let Some(layout) = &member.body.layout.rods else { return };
        let Substep { links, substep, iteration, .. } = *at;
        let (pass, parts) = (member.rod_pass(substep, iteration), member.body.layout.tiles.len());
        if substep == 0 && iteration == 0 {
            worker.once(|| {
                copy(&member.body.rods.rotations, &member.scratch.rods.saved_rotations);
                copy(&member.body.rods.spins, &member.scratch.rods.saved_spins);
            });
        }
        let (condensed_joints, turns) = links.on_rods(member.body.slot);
        let trees = TreePass { member, links, condensed_joints, turns, substep, iteration };
        // Trees share no vertex and no rod. They read rigid bodies, which no item here writes.
        let run_trees = |worker: &mut Worker, stages| {
            worker.stage(layout.trees.parts.len(), |part| {
                let memory = &mut member.scratch.rods.trees[part].lock();
                trees.run::<L>(&layout.trees.parts[part], memory, stages);
            });
        };
        let (has_trees, turns_early) = (layout.has_trees(), !layout.joints.is_empty());
        if has_trees && turns_early && iteration == 0 {
            run_trees(worker, [true, false]);
        }
        // The packets of a colour share no vertex and no rod, and each has its own rows.
        for colour in &layout.segments {
            worker.stage(parts, |part| pass.solve_segments::<L>(colour, colour.part(part, parts)));
        }
        for colour in &layout.joints {
            worker.stage(parts, |part| pass.solve_joints::<L>(colour, colour.part(part, parts)));
        }
        if has_trees && iteration + 1 == member.body.input.iterations {
            run_trees(worker, [!turns_early, true]);
        }
    }
}

impl Member<'_> {
    /// Keeps the spins that the step ended with, or undoes the step.
    pub fn close_rods<L: Lanes>(self, is_good: bool) {
        let Some(layout) = &self.body.layout.rods else { return };
        let (rods, scratch) = (&self.body.rods, &self.scratch.rods);
        layout.segments.iter().for_each(|colour| self.rod_pass(0, 0).keep_spins::<L>(colour));
        // Every rod now has its state from after the step, and the scratch has that from before it.
        if !is_good {
            copy(&scratch.saved_rotations, &rods.rotations);
            copy(&scratch.saved_spins, &rods.spins);
        } else if self.body.input.fraction < 1.0 {
            let fraction = self.body.input.fraction;
            for (rotation, saved) in rods.rotations.iter().zip(&scratch.saved_rotations) {
                let [from, to] = [saved, rotation]
                    .map(|cell| DQuat::from_array(cell.get().to_array().map(f64::from)));
                rotation
                    .set(from.lerp(to, fraction.into()).to_array().map(|part| part as f32).into());
            }
            for (spin, saved) in rods.spins.iter().zip(&scratch.saved_spins) {
                spin.set(saved.get() + (spin.get() - saved.get()) * fraction);
            }
        }
    }

    fn rod_pass(&self, substep: u32, iteration: u32) -> Pass<'_> {
        Pass {
            points: &self.body.points,
            rotations: &self.body.rods.rotations,
            spins: &self.body.rods.spins,
            rows: &self.scratch.rods.rows,
            input: &self.body.input,
            substep,
            iteration,
        }
    }
}
