//! Attachments, as ball joints. An island's are solved by Jacobi, and those of one rigid body exactly.

use glam::{Mat3, Vec3};
use pliant_core::internal::{BallJoint, BallJointEnd};

use super::Links;
use super::mobility::{AddedMass, Mobility};
use super::motion::{scaled, sum};
use crate::body::Body;

/// A ball joint's solver state during a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct BallJointState {
    /// See [`BallJoint::offset`].
    pub offset: Vec3,
    /// The anchor's lever arm from the rigid body's centre of mass, as the solve sees it.
    lever: Vec3,
    /// This iteration's change of the Lagrange multiplier, in kg m.
    step: Vec3,
    /// The Lagrange multiplier of this substep, in kg m.
    pub multiplier: Vec3,
    /// The impulse on the first end in this step, in N s.
    pub impulse: Vec3,
}

/// Which pass over the ball joints this is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Round {
    Position {
        substep: u32,
        iteration: u32,
    },
    /// A pass at the end of the step that corrects positions, and adds no velocity.
    Projection(u32),
}

impl BallJointState {
    pub fn new(offset: Vec3) -> Self {
        Self { offset, ..Self::default() }
    }
}

impl<'a> Links<'a> {
    pub(super) fn corners(self, end: BallJointEnd) -> impl Iterator<Item = (&'a Body, usize, f32)> {
        let body = self.bodies[end.body.index()].as_ref();
        let corners = end.slots.into_iter().zip(end.weights).filter(|&(_, weight)| weight != 0.0);
        corners.filter_map(move |(slot, weight)| Some((body?, slot as usize, weight)))
    }

    fn all_corners(self, ball_joint: &BallJoint) -> impl Iterator<Item = (&'a Body, usize, f32)> {
        ball_joint.ends.into_iter().flatten().flat_map(move |end| self.corners(end))
    }

    /// Calls `visit` with each vertex that a ball joint holds as a pin would.
    pub fn for_held_vertices(self, body: &Body, mut visit: impl FnMut(usize)) {
        let pins = self.coupling.ball_joints[self.island.ball_joints.clone()]
            .iter()
            .filter(|ball_joint| ball_joint.is_pin);
        let corners = pins.flat_map(|ball_joint| self.all_corners(ball_joint));
        corners.filter(|corner| std::ptr::eq(corner.0, body)).for_each(|corner| visit(corner.1));
    }

    pub fn solve_ball_joints(self, round: Round) {
        let ball_joints = self
            .island
            .ball_joints
            .clone()
            .map(|index| (&self.coupling.ball_joints[index], &self.joint_states[index]));
        let ball_joints = ball_joints.filter(
            |(ball_joint, _)| !matches!(round, Round::Projection(n) if n >= ball_joint.projections),
        );
        for (ball_joint, pull) in ball_joints.clone() {
            pull.set(self.weigh(ball_joint, pull.get(), round));
        }
        self.solve_rigids(round);
        for (ball_joint, pull) in ball_joints {
            let mut own = pull.get();
            if let Some(rigid) = ball_joint.rigid {
                let [shift, turn] = self.motions[rigid as usize].read().swing;
                own.step -= (shift + turn.cross(own.lever)) * ball_joint.mass;
            }
            for (body, slot, weight) in self.all_corners(ball_joint) {
                body.displace(slot, own.step * -(weight * body.inv_mass(slot)));
            }
            if let Round::Position { .. } = round {
                own.multiplier += own.step;
                own.impulse -= own.step / self.h;
            }
            pull.set(own);
        }
    }

    /// The gap from a joint's anchor to its point, less what `substep` allows, and the anchor's lever arm.
    pub(super) fn gap(self, ball_joint: &BallJoint, offset: Vec3, substep: u32) -> (Vec3, Vec3) {
        let offset = offset + ball_joint.closing * (substep + 1) as f32;
        let pose = ball_joint
            .rigid
            .map(|rigid| self.motions[rigid as usize].read().now)
            .unwrap_or_default();
        let point: Vec3 = self
            .all_corners(ball_joint)
            .map(|(body, slot, weight)| body.point(slot) * weight)
            .sum();
        let lever = pose.turn * ball_joint.lever;
        ((point + offset) - (pose.moved + lever), lever)
    }

    /// Finds a joint's `delta_lambda` as if its rigid body stood still, and adds it to that body's load.
    fn weigh(
        self,
        ball_joint: &BallJoint,
        mut pull: BallJointState,
        round: Round,
    ) -> BallJointState {
        let rigid = ball_joint
            .rigid
            .map(|index| (&self.coupling.rigids[index as usize], &self.motions[index as usize]));
        let substep = match round {
            Round::Position { substep, .. } => substep,
            Round::Projection(_) => ball_joint.substeps - 1,
        };
        let (gap, lever) = self.gap(ball_joint, pull.offset, substep);
        if matches!(round, Round::Position { iteration: 0, .. }) {
            pull.multiplier = Vec3::ZERO;
        }
        let error = gap
            - gap.normalize_or_zero() * ball_joint.length
            - pull.multiplier * ball_joint.softness;
        (pull.step, pull.lever) = (error * ball_joint.mass, lever);
        if let Some((rigid, motion)) = rigid.filter(|(rigid, _)| rigid.mass > 0.0) {
            let is_frozen = rigid.is_linear && !matches!(round, Round::Projection(_));
            pull.lever = if is_frozen { ball_joint.lever } else { lever };
            let motion = &mut *motion.write();
            motion.push.wrenches[0] =
                sum(motion.push.wrenches[0], [pull.step, pull.lever.cross(pull.step)]);
            let added_mass = motion.added_mass.get_or_insert(AddedMass::NONE);
            if !is_frozen || round == FIRST {
                added_mass.add(ball_joint.mass, pull.lever);
            }
        }
        pull
    }

    /// Moves each rigid body together with the masses that are attached to it.
    fn solve_rigids(self, round: Round) {
        for (rigid, motion) in self.rigids() {
            let motion = &mut *motion.write();
            let Some(added_mass) = motion.added_mass.take() else { continue };
            let is_projection = matches!(round, Round::Projection(_));
            if !rigid.is_linear || is_projection {
                motion.attached_pairs = Mobility::new(rigid, motion.now.turn, added_mass);
            } else if round == FIRST {
                motion.attached_pairs = Mobility::new(rigid, Mat3::IDENTITY, added_mass);
            }
            let wrench = std::mem::take(&mut motion.push).wrenches[0];
            motion.swing =
                motion.attached_pairs.answer(wrench, self.support_points(rigid), rigid.h * rigid.h);
            let kick = scaled(motion.swing, if is_projection { 0.0 } else { rigid.h.recip() });
            motion.disturb(motion.swing, kick);
        }
    }
}

const FIRST: Round = Round::Position { substep: 0, iteration: 0 };
