//! Attachments, as ball joints. An island's are solved by Jacobi, and those of one rigid body exactly.

use glam::{Mat3, Vec3};
use pliant_core::StepStage;
use pliant_core::internal::{BallJoint, BallJointEnd, stage};

use super::IslandContext;
use super::mobility::{AddedMass, Mobility};
use super::motion::{scaled, sum};
use crate::body::Body;
use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Members, RunStage, Substep};

/// A ball joint's solver state during a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct BallJointState {
    /// See [`BallJoint::offset`].
    pub offset: Vec3,
    /// The anchor's lever arm from the rigid body's centre of mass, as the solve sees it.
    lever: Vec3,
    /// This iteration's change of the Lagrange multiplier, in kg m.
    delta_lambda: Vec3,
    /// The Lagrange multiplier of this substep, in kg m.
    pub multiplier: Vec3,
    /// The impulse on the first end in this step, in N s.
    pub impulse: Vec3,
}

/// Which pass over the ball joints this is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JointPass {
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

impl RunStage for stage::Attachments {
    const PROFILED_AS: StepStage = StepStage::Attachments;

    fn on_island<'a, L: Lanes>(members: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        let Substep { links, substep, iteration, .. } = *at;
        if !links.island.ball_joints.is_empty() {
            worker.once(|| {
                links.solve_ball_joints(JointPass::Position { substep, iteration });
                members.clone().for_each(|member| links.read_load_cells(member, iteration));
            });
        }
    }
}

impl<'a> IslandContext<'a> {
    pub(super) fn corners(self, end: BallJointEnd) -> impl Iterator<Item = (&'a Body, usize, f32)> {
        let body = self.bodies[end.body.index()].as_ref();
        let corners = end.slots.into_iter().zip(end.weights).filter(|&(_, weight)| weight != 0.0);
        corners.filter_map(move |(slot, weight)| Some((body?, slot as usize, weight)))
    }

    fn all_corners(self, joint: &BallJoint) -> impl Iterator<Item = (&'a Body, usize, f32)> {
        joint.ends.into_iter().flatten().flat_map(move |end| self.corners(end))
    }

    /// Calls `visit` with each vertex that a ball joint holds as a pin would.
    pub fn for_held_vertices(self, body: &Body, mut visit: impl FnMut(usize)) {
        let pins = self.coupling.ball_joints[self.island.ball_joints.clone()]
            .iter()
            .filter(|joint| joint.is_pin);
        let corners = pins.flat_map(|joint| self.all_corners(joint));
        corners.filter(|corner| std::ptr::eq(corner.0, body)).for_each(|corner| visit(corner.1));
    }

    pub fn solve_ball_joints(self, pass: JointPass) {
        let range = self.island.ball_joints.clone();
        let ball_joints =
            range.map(|i| (&self.coupling.ball_joints[i], &self.joint_states[i])).filter(
                |(joint, _)| !matches!(pass, JointPass::Projection(n) if n >= joint.projections),
            );
        for (joint, cell) in ball_joints.clone() {
            cell.set(self.prepare(joint, cell.get(), pass));
        }
        self.solve_rigids(pass);
        for (joint, cell) in ball_joints {
            let mut state = cell.get();
            if let Some(rigid) = joint.rigid {
                let [shift, turn] = self.motions[rigid as usize].read().joint_response;
                state.delta_lambda -= (shift + turn.cross(state.lever)) * joint.mass;
            }
            for (body, slot, weight) in self.all_corners(joint) {
                body.displace(slot, state.delta_lambda * -(weight * body.inv_mass(slot)));
            }
            if let JointPass::Position { .. } = pass {
                state.multiplier += state.delta_lambda;
                state.impulse -= state.delta_lambda / self.h;
            }
            cell.set(state);
        }
    }

    /// The gap from a joint's anchor to its point, less what `substep` allows, and the anchor's lever arm.
    pub(super) fn gap(self, joint: &BallJoint, offset: Vec3, substep: u32) -> (Vec3, Vec3) {
        let offset = offset + joint.closing * (substep + 1) as f32;
        let pose =
            joint.rigid.map(|rigid| self.motions[rigid as usize].read().now).unwrap_or_default();
        let point: Vec3 =
            self.all_corners(joint).map(|(body, slot, weight)| body.point(slot) * weight).sum();
        let lever = pose.turn * joint.lever;
        ((point + offset) - (pose.moved + lever), lever)
    }

    /// Finds a joint's `delta_lambda` as if its rigid body stood still, and adds it to that body's load.
    fn prepare(
        self,
        joint: &BallJoint,
        mut state: BallJointState,
        pass: JointPass,
    ) -> BallJointState {
        let rigid = joint
            .rigid
            .map(|index| (&self.coupling.rigids[index as usize], &self.motions[index as usize]));
        let substep = match pass {
            JointPass::Position { substep, .. } => substep,
            JointPass::Projection(_) => joint.substeps - 1,
        };
        let (gap, lever) = self.gap(joint, state.offset, substep);
        if matches!(pass, JointPass::Position { iteration: 0, .. }) {
            state.multiplier = Vec3::ZERO;
        }
        let error =
            gap - gap.normalize_or_zero() * joint.length - state.multiplier * joint.alpha_tilde;
        (state.delta_lambda, state.lever) = (error * joint.mass, lever);
        if let Some((rigid, motion)) = rigid.filter(|(rigid, _)| rigid.mass > 0.0) {
            let is_frozen = rigid.is_linear && !matches!(pass, JointPass::Projection(_));
            state.lever = if is_frozen { joint.lever } else { lever };
            let motion = &mut *motion.write();
            let wrench = [state.delta_lambda, state.lever.cross(state.delta_lambda)];
            motion.push.wrenches[0] = sum(motion.push.wrenches[0], wrench);
            let added_mass = motion.added_mass.get_or_insert(AddedMass::NONE);
            if !is_frozen || pass == FIRST {
                added_mass.add(joint.mass, state.lever);
            }
        }
        state
    }

    /// Moves each rigid body together with the masses that are attached to it.
    fn solve_rigids(self, pass: JointPass) {
        for (rigid, motion) in self.rigids() {
            let motion = &mut *motion.write();
            let Some(added_mass) = motion.added_mass.take() else { continue };
            let is_projection = matches!(pass, JointPass::Projection(_));
            if !rigid.is_linear || is_projection {
                motion.mobility = Mobility::new(rigid, motion.now.turn, added_mass);
            } else if pass == FIRST {
                motion.mobility = Mobility::new(rigid, Mat3::IDENTITY, added_mass);
            }
            let wrench = std::mem::take(&mut motion.push).wrenches[0];
            motion.joint_response =
                motion.mobility.respond(wrench, self.support_points(rigid), rigid.h * rigid.h);
            let kick =
                scaled(motion.joint_response, if is_projection { 0.0 } else { rigid.h.recip() });
            motion.disturb(motion.joint_response, kick);
        }
    }
}

const FIRST: JointPass = JointPass::Position { substep: 0, iteration: 0 };
