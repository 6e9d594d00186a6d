//! A ball joint that is condensed into a rod tree's solve, so that the tree feels the mass it carries.

use glam::{Mat3, Vec3};
use pliant_core::internal::rods::{ClampTurn, RodCondensedJoint};

use super::IslandContext;

impl<'a> IslandContext<'a> {
    /// The condensed joints and the clamps' rotations of one body's trees.
    pub fn on_rods(self, body: usize) -> (&'a [RodCondensedJoint], &'a [ClampTurn]) {
        self.coupling.rods.of(body)
    }

    /// The mass of the joint's dynamic rigid body in kg, or 0 if it has none.
    pub fn load_mass(self, joint: &RodCondensedJoint) -> f32 {
        let rigid = self.coupling.ball_joints[joint.ball_joint as usize].rigid;
        rigid.map_or(0.0, |rigid| self.coupling.rigids[rigid as usize].mass)
    }

    /// The joint as a spring: its stiffness, at most `rigid` kg, and the vertex's shift at its rest.
    pub fn spring(
        self,
        joint: &RodCondensedJoint,
        rigid: f32,
        [substep, iteration]: [u32; 2],
    ) -> (Mat3, Vec3) {
        let index = joint.ball_joint as usize;
        let (ball_joint, state) =
            (&self.coupling.ball_joints[index], self.joint_states[index].get());
        let mut compliance = Mat3::IDENTITY * (ball_joint.alpha_tilde.min(1e30) + rigid.recip());
        if let Some((_, mobility, lever)) = self.load(ball_joint) {
            compliance += mobility.at_point(lever) * joint.split_count;
        }
        let scale = (compliance.x_axis.x + compliance.y_axis.y + compliance.z_axis.z).recip();
        let stretch =
            if iteration > 0 { state.multiplier * ball_joint.alpha_tilde } else { Vec3::ZERO };
        let stiffness = (compliance * scale).inverse_or_zero() * scale;
        (stiffness, stretch - self.gap(ball_joint, state.offset, substep).0)
    }
}
