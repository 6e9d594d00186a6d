//! What joins an island's bodies: moving colliders, attachments, and the chains that hang from those.

mod active_plane;
mod ball_joints;
mod chain;
mod chain_contact;
mod chain_forces;
mod chain_system;
mod condensed_joint;
mod link_distance;
mod load_cell;
mod mobility;
mod motion;
mod pinch;
mod rod_condensed_joint;
mod stage;

pub(crate) use ball_joints::JointPass;
pub(crate) use motion::{Frame, Motion, Placed, Push};
pub(crate) use pinch::PinchSums;

use std::cell::Cell;

use parking_lot::RwLock;
use pliant_core::backend::BodySlot;
use pliant_core::internal::{self, Coupling, IslandCoupling, Results, Rigid, SupportPoint};

use crate::body::Body;
use crate::soft::PairList;

use ball_joints::BallJointState;
use chain_system::ChainState;

/// A step's coupling, with the state of each rigid body, ball joint and chain node.
#[derive(Default)]
pub(crate) struct Coupled {
    coupling: Coupling,
    motions: Vec<RwLock<Motion>>,
    joint_states: Vec<Cell<BallJointState>>,
    chain_states: Vec<ChainState>,
}

/// One island's view of [`Coupled`].
#[derive(Clone, Copy)]
pub(crate) struct IslandContext<'a> {
    pub island: &'a IslandCoupling,
    pub motions: &'a [RwLock<Motion>],
    coupling: &'a Coupling,
    joint_states: &'a [Cell<BallJointState>],
    chain_states: &'a [ChainState],
    /// All bodies, by index.
    bodies: &'a [Option<Body>],
    /// The length of a substep.
    h: f32,
}

impl Coupled {
    /// Loads a step's coupling, and reuses its memory. The bodies must have their input already.
    pub fn set(&mut self, coupling: &Coupling, bodies: &[Option<Body>]) {
        self.coupling.islands.clone_from(&coupling.islands);
        self.coupling.rigids.clone_from(&coupling.rigids);
        self.coupling.support_points.clone_from(&coupling.support_points);
        self.coupling.ball_joints.clone_from(&coupling.ball_joints);
        self.coupling.pins.clone_from(&coupling.pins);
        self.coupling.tethers.clone_from(&coupling.tethers);
        self.coupling.chains.clone_from(&coupling.chains);
        self.coupling.chain_nodes.clone_from(&coupling.chain_nodes);
        self.coupling.participants.clone_from(&coupling.participants);
        self.coupling.body_pairs.clone_from(&coupling.body_pairs);
        self.coupling.pair_filters.clone_from(&coupling.pair_filters);
        self.coupling.rods.set(&coupling.rods);
        self.chain_states.resize_with(coupling.chain_nodes.len(), ChainState::default);
        self.chain_states.iter().for_each(ChainState::reset);
        self.motions.clear();
        self.motions.extend(coupling.rigids.iter().map(|rigid| RwLock::new(Motion::new(rigid))));
        let origin = |slot: BodySlot| {
            let body = bodies[slot.index()].as_ref();
            body.map_or([0.0; 3], |body| internal::absolute(body.input.shift, body.origin))
        };
        self.joint_states.clear();
        let offsets = coupling.ball_joints.iter().map(|joint| joint.offset(origin));
        self.joint_states.extend(offsets.map(BallJointState::new).map(Cell::new));
    }

    pub fn island<'a>(
        &'a self,
        index: usize,
        bodies: &'a [Option<Body>],
        h: f32,
    ) -> IslandContext<'a> {
        let Self { coupling, motions, joint_states, chain_states } = self;
        let island = &coupling.islands[index];
        IslandContext { island, motions, coupling, joint_states, chain_states, bodies, h }
    }

    pub fn report(&self, results: &mut Results) {
        let outcomes =
            (0..).zip(&self.motions).filter_map(|(i, motion)| Some((i, motion.read().outcome()?)));
        results.rigids.extend(outcomes);
        results
            .ball_joint_impulses
            .extend(self.joint_states.iter().map(|state| state.get().impulse));
        results.chain_nodes.extend(self.chain_states.iter().map(|state| state.outcome.get()));
    }
}

impl<'a> IslandContext<'a> {
    fn rigids(self) -> impl Iterator<Item = (&'a Rigid, &'a RwLock<Motion>)> {
        self.island.rigids.clone().map(move |i| (&self.coupling.rigids[i], &self.motions[i]))
    }

    fn support_points(self, rigid: &Rigid) -> &'a [SupportPoint] {
        &self.coupling.support_points[rigid.support_points.clone()]
    }

    /// `None` if no soft bodies may touch.
    pub fn pair_list(self) -> Option<PairList<'a>> {
        let Coupling { participants, body_pairs, pair_filters, .. } = self.coupling;
        (!self.island.body_pairs.is_empty()).then(|| PairList {
            participants: &participants[self.island.participants.clone()],
            body_pairs: &body_pairs[self.island.body_pairs.clone()],
            pair_filters,
            // Here a round costs nothing unless it is needed, so fast folds get up to twice as many.
            rounds: self.island.soft_rounds + 2 * self.island.soft_rounds.saturating_sub(8),
        })
    }

    pub fn has_dynamic_rigids(self) -> bool {
        self.rigids().any(|(rigid, _)| rigid.mass > 0.0)
    }

    pub fn add_pushes(self, pushes: &[(u32, Push)], pinches: &[(u32, PinchSums)]) {
        for (rigid, sums) in pinches {
            let motion = &mut *self.motions[*rigid as usize].write();
            let place = motion.pinches.iter_mut().find(|it| it.key == sums.key || it.key == 0);
            place.into_iter().for_each(|pinch| pinch.add(sums));
            motion.is_pinching = true;
        }
        for (rigid, push) in pushes {
            self.motions[*rigid as usize].write().push.add(push);
        }
    }

    /// Applies the impulses that `add_pushes` has summed.
    pub fn apply_impulses(self) {
        for (rigid, motion) in self.rigids() {
            motion.write().apply_impulses(rigid, self.support_points(rigid));
        }
    }
}
