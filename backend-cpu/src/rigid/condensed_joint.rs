//! A ball joint that is condensed into a chain's solve, so that the chain feels the mass it carries.

use glam::{Mat3, Vec3};
use pliant_core::internal::{BallJoint, CondensedJoint};

use super::IslandContext;
use super::chain::Chain;
use super::mobility::{AddedMass, Mobility};
use super::motion::scaled;

/// A chain's vertex and its ball joint.
pub(super) struct Condensed {
    inv_mass: f32,
    /// From the anchor to the vertex.
    gap: Vec3,
    /// The compliance of the joint and its target.
    compliance: Mat3,
    /// The inverse of the compliance plus the inverse mass.
    stiffness: Mat3,
}

impl Condensed {
    /// The vertex's inverse mass matrix, and its move under no force.
    pub fn free_response(&self) -> (Mat3, Vec3) {
        let share = self.stiffness * self.inv_mass;
        (share * self.compliance, -(share * self.gap))
    }

    /// The force on the target, when the chain puts `force` on the vertex.
    pub fn pull(&self, force: Vec3) -> Vec3 {
        self.stiffness * (self.gap + force * self.inv_mass)
    }
}

impl IslandContext<'_> {
    /// The joint's dynamic rigid body, if any: its index, its mobility, and the anchor's lever arm.
    pub(super) fn load(self, ball_joint: &BallJoint) -> Option<(usize, Mobility, Vec3)> {
        let index = ball_joint.rigid? as usize;
        let (rigid, turn) = (&self.coupling.rigids[index], self.motions[index].read().now.turn);
        (rigid.mass > 0.0)
            .then(|| (index, Mobility::new(rigid, turn, AddedMass::NONE), turn * ball_joint.lever))
    }
}

impl Chain<'_> {
    /// In a projection a dynamic target has unit mass, like the vertices, and any other stays put.
    pub(super) fn condensed(self, joint: CondensedJoint, inv_mass: f32) -> Condensed {
        let island = self.island;
        let ball_joint = &island.coupling.ball_joints[joint.ball_joint as usize];
        let (mut gap, mut compliance) = (Vec3::ZERO, Mat3::ZERO);
        if !self.is_projection {
            let offset = island.joint_states[joint.ball_joint as usize].get().offset;
            let other = ball_joint.ends[1 - joint.end].map_or(0.0, |end| end.inv_mass);
            gap = island.gap(ball_joint, offset, self.substep).0;
            compliance = Mat3::IDENTITY * (ball_joint.alpha_tilde + other).min(1e30);
        }
        if let Some((index, mobility, lever)) = island.load(ball_joint) {
            let mass = if self.is_projection { island.coupling.rigids[index].mass } else { 1.0 };
            compliance += mobility.at_point(lever) * (joint.split_count * mass);
        }
        let scale =
            (inv_mass + compliance.x_axis.x + compliance.y_axis.y + compliance.z_axis.z).recip();
        let stiffness =
            ((compliance + Mat3::IDENTITY * inv_mass) * scale).inverse_or_zero() * scale;
        Condensed { inv_mass, gap: gap * [1.0, -1.0][joint.end], compliance, stiffness }
    }

    pub(super) fn pull_target(self, joint: CondensedJoint, pull: Vec3) {
        let island = self.island;
        let ball_joint = &island.coupling.ball_joints[joint.ball_joint as usize];
        let other = ball_joint.ends[1 - joint.end].filter(|_| !self.is_projection);
        for (body, slot, weight) in other.into_iter().flat_map(|end| island.corners(end)) {
            body.displace(slot, pull * (weight.abs() * body.inv_mass(slot)));
        }
        // A huge force comes from a chain that is blowing up, and must not reach the rigid body.
        if let Some((index, mobility, lever)) =
            island.load(ball_joint).filter(|_| pull.length_squared() < 1e27)
        {
            let mass = if self.is_projection { island.coupling.rigids[index].mass } else { 1.0 };
            self.push_rigid(index, &mobility, scaled([pull, lever.cross(pull)], mass));
        }
    }
}
