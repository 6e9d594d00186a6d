//! Gathers a packet's trees, and what holds their vertices.

use glam::Vec3;
use pliant_core::internal::rods::{MAX_NODE_MASS, RIGID_RATIO};

use super::Trees;
use super::algebra::{turn_between, turned};
use super::rows::*;
use crate::block::{self, VectorRow};
use crate::lanes::{Lanes, Quaternion, Rows, Vector};

impl<L: Lanes> Trees<'_, L> {
    /// Turns each rod by its spin.
    #[inline(always)]
    pub(super) fn turn(&mut self) {
        let body = self.pass.member.body;
        let rotations = self.packet.rods.of(&body.rods.rotations);
        let spins = self.packet.rods.of(&body.rods.spins);
        for (index, kept) in self.kept.iter_mut().enumerate().skip(1) {
            let at = index * L::WIDTH;
            let spin = spins.gather::<L>(at).0 * L::splat(body.input.velocity_kept);
            let rotation = Quaternion::new(rotations.gather::<L>(at));
            let rotation = turned(rotation, spin * L::splat(body.input.h));
            kept.set_rotation(PREDICTED, rotation);
            rotations.scatter(at, rotation.axis, rotation.real);
            spins.scatter(at, spin, L::zero());
        }
    }

    #[inline(always)]
    pub(super) fn open(&mut self) {
        for index in 0..self.nodes.len() {
            self.open_vertex(index);
            self.open_rod(index);
        }
        let input = &self.pass.member.body.input;
        if !self.pass.condensed_joints.is_empty() {
            self.open_condensed_joints();
        }
        if self.pass.substep == 0 {
            // Nothing is kept between steps. Guessing too high a force is safe, and too low is not.
            let fall = Vec3::from(input.acceleration).length() * input.h * input.h;
            for index in 0..self.nodes.len() {
                self.kept[index][GUESSED_FORCE] = self.mass * L::splat(fall);
                self.kept[index][FRICTION_STIFFNESS] = self.first_friction_stiffness(index);
                self.kept[index].set_vector(LAST_STRETCH, Vector::zero());
            }
        }
        // A tree of pins still needs a scale for what is rigid in it.
        self.mass = L::select(L::zero().less_than(self.mass), self.mass, L::splat(1.0));
    }

    #[inline(always)]
    fn open_vertex(&mut self, index: usize) {
        let (member, zero) = (self.pass.member, L::zero());
        let (body, at) = (member.body, index * L::WIDTH);
        let (node, kept) = (&mut self.nodes[index], &mut self.kept[index]);
        let slots = &self.packet.slots[at..][..L::WIDTH];
        let (position, inv_mass) = self.packet.vertices.of(&body.points).gather::<L>(at);
        let predicted = gather::<L>(&member.scratch.predicted, slots);
        let prediction = gather::<L>(&body.velocities, slots) * L::splat(body.input.h);
        let is_free = zero.less_than(inv_mass);

        // A short move is under the last bit of a position. What was rounded off is kept, unless it
        // is so much that something else has moved the vertex.
        let mut remainder = Vector::zero();
        if self.pass.substep > 0 {
            let lost = prediction - (predicted - kept.vector(WRITTEN));
            let lost = Vector::new(
                rounding(lost.x, predicted.x),
                rounding(lost.y, predicted.y),
                rounding(lost.z, predicted.z),
            );
            remainder = Vector::select(is_free, kept.vector(REMAINDER) + lost, remainder);
        }
        kept.set_vector(REMAINDER, remainder);

        let moved = prediction + (position - predicted);
        node.set_vector(POSITION, position);
        node.set_vector(MOVED, moved);
        node[INV_MASS] = inv_mass;
        node[MASS] = (L::splat(1.0) / inv_mass).min(L::splat(MAX_NODE_MASS)).only_where(is_free);
        node[AT_TIP..FORCE_BY_SHIFT].fill(zero);
        self.mass = self.mass + node[MASS];

        let [mut x, mut y, mut z, mut level] = [zero, zero, zero, L::splat(-1.0)];
        node[FRICTION] = zero;
        for (lane, &slot) in slots.iter().enumerate().filter(|_| !body.input.obstacles.is_empty()) {
            if let Some(plane) = member.plane(body.layout.tile_of(slot as usize), slot as usize) {
                [x.values_mut()[lane], y.values_mut()[lane], z.values_mut()[lane]] =
                    plane.normal.to_array();
                level.values_mut()[lane] = plane.level;
                node[FRICTION].values_mut()[lane] = plane.material.friction;
            }
        }
        // A vertex that began below its plane goes no deeper, and is left to the contact.
        let normal = Vector::new(x, y, z);
        let depth = (level - normal.dot(position)) - normal.dot(remainder);
        node.set_vector(NORMAL, normal);
        node[RISE] = depth.min(-normal.dot(moved));
        if self.pass.substep == 0 {
            kept[IS_ACTIVE] = L::splat(1.0).only_where(zero.less_than(node[RISE]));
        }
    }

    #[inline(always)]
    fn open_rod(&mut self, index: usize) {
        if index == 0 {
            let root = &mut self.nodes[0];
            root[SPAN..NORMAL].fill(L::zero());
            root[ROTATION + 3] = L::splat(1.0);
            return root.set_vector(TURN, Vector::zero());
        }
        let (body, base) = (self.pass.member.body, self.packet.links[index].base);
        let span = (self.nodes[index].vector(POSITION) - self.nodes[base].vector(POSITION))
            + (self.kept[index].vector(REMAINDER) - self.kept[base].vector(REMAINDER));
        let (node, at) = (&mut self.nodes[index], index * L::WIDTH);
        let rotation = Quaternion::new(self.packet.rods.of(&body.rods.rotations).gather::<L>(at));
        let spin = self.packet.rods.of(&body.rods.spins).gather::<L>(at).0;
        let swept = turn_between(self.kept[index].rotation(PREDICTED), rotation);
        node.set_vector(SPAN, span);
        node.set_rotation(ROTATION, rotation);
        node.set_vector(ARM, rotation.z_axis() * self.packet.values::<L>(index).length);
        node.set_vector(TURNED, spin * L::splat(body.input.h) + swept);
        node.set_vector(CORRECTED, Vector::zero());
    }

    /// Makes each condensed joint a spring to its anchor. A load's mass counts as the tree's.
    #[inline(always)]
    fn open_condensed_joints(&mut self) {
        let (pass, count) = (self.pass, self.nodes.len() as u32);
        for node in self.nodes.iter_mut() {
            node[CONDENSED_JOINT..AT_TIP].fill(L::zero());
        }
        for (lane, &root) in self.packet.roots.iter().enumerate() {
            let first = pass.condensed_joints.partition_point(|joint| joint.node < root);
            let joints = &pass.condensed_joints[first..];
            let joints = joints.iter().take_while(|joint| joint.node < root + count);
            let mass = &mut self.mass.values_mut()[lane];
            joints
                .clone()
                .for_each(|joint| *mass += pass.links.load_mass(joint).min(MAX_NODE_MASS));
            for joint in joints {
                let index = (joint.node - root) as usize;
                let (stiffness, anchor) =
                    pass.links.spring(joint, *mass * RIGID_RATIO, [pass.substep, pass.iteration]);
                let [xx, xy, xz, _, yy, yz, _, _, zz] = stiffness.to_cols_array();
                let values = [xx, xy, xz, yy, yz, zz, anchor.x, anchor.y, anchor.z];
                let node = &mut self.nodes[index];
                for (row, value) in node[CONDENSED_JOINT..AT_TIP].iter_mut().zip(values) {
                    row.values_mut()[lane] = value;
                }
                // The joint may pull the vertex far through its plane and back, so drop the plane.
                for row in &mut node[NORMAL..CONDENSED_JOINT] {
                    row.values_mut()[lane] = 0.0;
                }
                self.kept[index][IS_ACTIVE].values_mut()[lane] = 0.0;
            }
        }
    }
}

/// `lost` where rounding `value` could have caused it, and else zero.
#[inline(always)]
fn rounding<L: Lanes>(lost: L, value: L) -> L {
    lost.only_where(lost.abs().less_than(value.abs() * L::splat(f32::EPSILON)))
}

/// The vector of one slot in each lane.
#[inline(always)]
pub(super) fn gather<L: Lanes>(rows: &[VectorRow], slots: &[u32]) -> Vector<L> {
    let [mut x, mut y, mut z] = [L::zero(); 3];
    for (lane, &slot) in slots[..L::WIDTH].iter().enumerate() {
        [x.values_mut()[lane], y.values_mut()[lane], z.values_mut()[lane]] =
            block::get(rows, slot as usize);
    }
    Vector::new(x, y, z)
}
