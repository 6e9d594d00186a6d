//! Keeps a free tree's momentum, and writes a packet's solution back.

use pliant_core::internal::rods::MAX_PLANE_PUSH;

use super::Trees;
use super::algebra::{Factors, turned};
use super::newton::along_plane;
use super::open::gather;
use super::rows::*;
use crate::block::{self, VectorRow};
use crate::lanes::{Lanes, Matrix, Rows, Vector};

/// A rigid move: a shift, and a small turn about a point that is relative to the root.
struct RigidMove<L> {
    shift: Vector<L>,
    turn: Vector<L>,
    centre: Vector<L>,
}

impl<L: Lanes> Trees<'_, L> {
    /// `scale` is the share of the last turns that is taken.
    #[inline(always)]
    pub(super) fn close(&mut self, scale: L) {
        let (body, drift) = (self.pass.member.body, self.drift(scale));
        let (h, inv_h) = (L::splat(body.input.h), L::splat(body.input.inv_h));
        for index in 0..self.nodes.len() {
            let swing = drift.turn.cross(self.start(index) - drift.centre);
            self.move_vertex(index, self.nodes[index].vector(SHIFT) - (drift.shift + swing));
            if index == 0 {
                continue;
            }
            let (node, at) = (&self.nodes[index], index * L::WIDTH);
            let turn = node.vector(TURN) * scale - drift.turn;
            let rotation = turned(node.rotation(ROTATION), turn);
            self.packet.rods.of(&body.rods.rotations).scatter(at, rotation.axis, rotation.real);
            let spins = self.packet.rods.of(&body.rods.spins);
            let spin = spins.gather::<L>(at).0;
            let gained = ((node.vector(TURNED) - spin * h) + turn) * inv_h;
            let can_turn = self.packet.values::<L>(index).can_turn();
            spins.scatter(at, Vector::select(can_turn, spin + gained, spin), L::zero());
            self.kept[index][GUESSED_FORCE] = node[FORCE];
            self.kept[index].set_vector(LAST_STRETCH, node.vector(STRETCH));
        }
    }

    /// Writes a vertex, leaving out what its plane and condensed joint do. The contact and the ball joint are
    /// solved later, and bring it back with just that force, so friction, loads and reports all get it.
    #[inline(always)]
    fn move_vertex(&mut self, index: usize, solved: Vector<L>) {
        let (body, at) = (self.pass.member.body, index * L::WIDTH);
        let push = self
            .plane_push(index)
            .max(L::zero())
            .min(self.mean_length() * L::splat(MAX_PLANE_PUSH));
        if body.input.reports && !body.input.obstacles.is_empty() {
            self.report_plane(index, self.plane_push(index).max(L::zero()) - push);
        }
        self.kept[index][FRICTION_STIFFNESS] = self.friction_stiffness(index);
        let (node, kept) = (&self.nodes[index], &mut self.kept[index]);
        let mut shift = solved - node.vector(NORMAL) * push;
        if !self.pass.condensed_joints.is_empty() {
            shift = shift
                - symmetric(node, CONDENSED_JOINT).times(node.vector(ANCHOR) - solved)
                    * node[INV_MASS];
        }
        let (position, wanted) = (node.vector(POSITION), kept.vector(REMAINDER) + shift);
        let written = position + wanted;
        let went = written - position;
        let (mut remainder, mut lost) = (wanted - went, shift - went);
        if !self.pass.condensed_joints.is_empty() {
            // What is rounded off the way out to a heavy load is rounded off the way back too.
            let is_condensed = L::zero().less_than(node[CONDENSED_JOINT]);
            remainder = Vector::select(is_condensed, Vector::zero(), remainder);
            lost = Vector::select(is_condensed, Vector::zero(), lost);
        }
        kept.set_vector(WRITTEN, written);
        kept.set_vector(REMAINDER, remainder);
        self.packet.vertices.of(&body.points).scatter(at, written, node[INV_MASS]);

        // The vertex pass will add to the velocity only what f32 has kept of the shift.
        self.add_to(&body.velocities, index, lost * L::splat(body.input.inv_h));
    }

    /// Adds to a vertex's contact report what the plane has done within the tree: its friction, and the `push` that the contact does not get.
    #[inline(always)]
    fn report_plane(&self, index: usize, push: L) {
        let (member, node, kept) = (self.pass.member, &self.nodes[index], &self.kept[index]);
        let slip = along_plane(node, node.vector(MOVED) + node.vector(SHIFT));
        let friction = slip * (kept[FRICTION_STIFFNESS] * kept[IS_ACTIVE] * node[INV_MASS]);
        let gain = (node.vector(NORMAL) * push - friction) * L::splat(member.body.input.inv_h);
        self.add_to(&member.scratch.gained, index, gain);
    }

    /// Lanes to spare repeat a tree, so all are read before any is written.
    #[inline(always)]
    fn add_to(&self, rows: &[VectorRow], index: usize, gain: Vector<L>) {
        let slots = &self.packet.slots[index * L::WIDTH..][..L::WIDTH];
        let Vector { mut x, mut y, mut z } = gather::<L>(rows, slots) + gain;
        for (lane, &slot) in slots.iter().enumerate() {
            block::set(
                rows,
                slot as usize,
                [x.values_mut()[lane], y.values_mut()[lane], z.values_mut()[lane]],
            );
        }
    }

    /// Where a vertex began the substep, relative to the root's position.
    #[inline(always)]
    fn start(&self, index: usize) -> Vector<L> {
        let node = &self.nodes[index];
        (node.vector(POSITION) - self.nodes[0].vector(POSITION)) - node.vector(MOVED)
    }

    /// The rigid part of the solution, in the trees that nothing holds, and else zero. Inner forces
    /// cannot cause any, but implicit Euler applies them at the wrong places, and so brakes a spin.
    #[inline(always)]
    fn drift(&self, scale: L) -> RigidMove<L> {
        let (zero, one) = (L::zero(), L::splat(1.0));
        let (mut holds, mut moment, mut momentum) = (zero, Vector::zero(), Vector::zero());
        for (index, node) in self.nodes.iter().enumerate() {
            let mut held = L::select(zero.less_than(node[MASS]), self.kept[index][IS_ACTIVE], one);
            if index > 0 {
                held = L::select(self.packet.values::<L>(index).can_turn(), held, one);
            }
            if !self.pass.condensed_joints.is_empty() {
                held = held + node[CONDENSED_JOINT];
            }
            holds = holds + held;
            moment = moment + self.start(index) * node[MASS];
            momentum = momentum + node.vector(SHIFT) * node[MASS];
        }
        let (is_held, is_free) =
            (zero.less_than(holds), holds.less_than(L::splat(f32::MIN_POSITIVE)));
        let (centre, shift) = (moment * (one / self.mass), momentum * (one / self.mass));
        let (mut spread, mut rod_inertia, mut spin) = (Matrix::scalar(zero), zero, Vector::zero());
        for (index, node) in self.nodes.iter().enumerate().filter(|_| L::any(is_free)) {
            let (lever, inertia) =
                (self.start(index) - centre, self.packet.values::<L>(index).inertia);
            spread = spread + Matrix::along(lever, node[MASS]);
            rod_inertia = rod_inertia + inertia;
            spin = spin
                + lever.cross(node.vector(SHIFT)) * node[MASS]
                + (node.vector(CORRECTED) + node.vector(TURN) * scale) * inertia;
        }
        // About the axis of a straight rod there is too little inertia to divide rounding by.
        let floor = rod_inertia + spread.diagonal_sum() * L::splat(1e-4);
        let inertia = Matrix::scalar(spread.diagonal_sum() + floor) - spread;
        let turn = Factors::new(inertia.symmetric(), floor).solve(spin);
        RigidMove {
            shift: Vector::select(is_held, Vector::zero(), shift),
            turn: Vector::select(is_held, Vector::zero(), turn),
            centre,
        }
    }
}
