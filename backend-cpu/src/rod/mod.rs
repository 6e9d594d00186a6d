//! Cosserat rods: their state, their packets, and their stages. `kernels` has the maths.

mod kernels;
mod packets;
mod pass;

pub(crate) use kernels::{Flight, solve_joint, solve_segment};
pub(crate) use packets::{RodLayout, joint_values, segment_values};

use std::cell::Cell;

use glam::{DQuat, Mat3, Vec3};
use pliant_core::internal::turned_rotation;
use pliant_core::{RodState, StepStage};

use crate::lanes::{Lanes, Point};
use crate::scheduler::Crew;
use crate::solver::{Member, copy};
use pass::Pass;

/// The state of a body's rods, in the user's order.
pub(crate) struct Rods {
    pub rotations: Vec<Cell<Point>>,
    /// From before the step, until that has ended well.
    pub spins: Vec<Cell<Point>>,
}

/// What rods need only during a step.
#[derive(Default)]
pub(crate) struct RodScratch {
    saved_rotations: Vec<Cell<Point>>,
    /// For each packet of segments and then of joints: its rows.
    rows: Vec<Cell<f32>>,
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
        let (saved, rows) = (&mut self.saved_rotations, &mut self.rows);
        saved.resize(saved.len().max(rods.rotations.len()), Cell::default());
        rows.resize(rows.len().max(layout.scratch_len), Cell::default());
    }
}

impl Member<'_> {
    /// Solves all rods once. The first iteration of a substep turns them first.
    pub fn solve_rods<L: Lanes>(self, substep: u32, iteration: u32, crew: &mut Crew) {
        let Some(layout) = &self.body.layout.rods else { return };
        crew.clock.enter(StepStage::Rods);
        let (pass, parts) = (self.rod_pass(substep, iteration), self.body.layout.tiles.len());
        if substep == 0 && iteration == 0 {
            crew.once(|| copy(&self.body.rods.rotations, &self.scratch.rods.saved_rotations));
        }
        // The packets of a colour share no vertex and no rod, and each has its own rows.
        for colour in &layout.segments {
            crew.stage(parts, |part| pass.solve_segments::<L>(colour, colour.part(part, parts)));
        }
        for colour in &layout.joints {
            crew.stage(parts, |part| pass.solve_joints::<L>(colour, colour.part(part, parts)));
        }
    }

    /// Keeps the spins that the step ended with, or undoes the step.
    pub fn close_rods<L: Lanes>(self, is_good: bool) {
        let Some(layout) = &self.body.layout.rods else { return };
        if !is_good {
            return copy(&self.scratch.rods.saved_rotations, &self.body.rods.rotations);
        }
        layout.segments.iter().for_each(|colour| self.rod_pass(0, 0).keep_spins::<L>(colour));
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
