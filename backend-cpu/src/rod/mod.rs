//! Cosserat rods: their state, their packets, and their stages. `kernels` has the maths of a
//! Gauss-Seidel iteration, and `tree` the direct solve. A *spin* is an angular velocity.

pub(crate) mod kernels;
mod packets;
pub(crate) mod pass;
mod stage;
mod tile_rods;
mod tree;

pub(crate) use kernels::Prediction;
pub(crate) use packets::{RodLayout, joint_values, segment_values};

use std::cell::Cell;

use glam::{DQuat, Mat3, Vec3};
use parking_lot::Mutex;
use pliant_core::RodState;
use pliant_core::internal::turned_rotation;

use crate::lanes::{Point, Registers};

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
