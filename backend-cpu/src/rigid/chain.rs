//! A chain, solved exactly: Newton's method on the forces in its links.
//!
//! A link's compliance along itself is its softness. Sideways it is its length over its tension:
//! the geometric stiffness (Tournier and others, "Stable constrained dynamics", 2015). Each link's
//! force depends only on its neighbours', so the matrix is tridiagonal, in blocks of 3 x 3.

use std::cell::Cell;

use glam::{Mat3, Vec3};
use pliant_core::StepStage;
use pliant_core::internal::{
    BUCKLING, ChainNode, ChainOutcome, MAX_CHAIN_ROUNDS, SOFTNESS_FLOOR, stage,
};

use super::IslandContext;
use super::active_plane::ActivePlane;
use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Member, Members, RunStage, Substep};

/// A node of a chain, and its link, during a step. Forces are in kg m: times the squared substep.
#[derive(Default)]
pub(crate) struct ChainState {
    /// The vertex moves by `drift`, plus `mobility` times the force of its links.
    pub(super) mobility: Cell<Mat3>,
    pub(super) drift: Cell<Vec3>,
    plane: Cell<Option<ActivePlane>>,
    /// How far the vertex moves in the current solution.
    shift: Cell<Vec3>,
    link: Cell<Link>,
    /// The inverse of the link's block, once those before it have been eliminated.
    stiffness: Cell<Mat3>,
    /// What the current solution adds to the link's force.
    change: Cell<Vec3>,
    /// The whole force of the link on this vertex.
    force: Cell<Vec3>,
    pub(super) outcome: Cell<ChainOutcome>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    /// From this vertex to the next, before the solve.
    span: Vec3,
    length: f32,
    alpha_tilde: f32,
    /// The sum of its ends' inverse masses.
    weight: f32,
    /// The best guess of its force is this direction times the multiplier.
    direction: Vec3,
    multiplier: f32,
    /// Extra compliance while the link is slack: its weight, so that it pushes as a plain edge would.
    slack: f32,
}

impl ChainState {
    fn set_free_response(&self, (mobility, drift): (Mat3, Vec3)) {
        self.mobility.set(mobility);
        self.drift.set(drift);
    }
}

impl Link {
    fn compliance(&self) -> f32 {
        self.alpha_tilde + self.slack
    }

    fn force(&self) -> Vec3 {
        self.direction * self.multiplier
    }

    /// The inverse of `mobility` plus the link's compliance. In the link's frame, their very
    /// different sizes stay apart.
    fn stiffness(&self, mobility: Mat3) -> Mat3 {
        if self.weight == 0.0 {
            return Mat3::ZERO;
        }
        let (first, second) = self.direction.any_orthonormal_pair();
        let frame = Mat3::from_cols(first, second, self.direction);
        let sideways = (self.length / self.multiplier.abs()).min(1e6 * self.weight);
        let compliance = Mat3::from_diagonal(Vec3::new(sideways, sideways, self.compliance()));
        let scale = (self.weight + self.compliance()).recip();
        let block = (frame.transpose() * mobility * frame + compliance) * scale;
        frame * (block.inverse_or_zero() * scale) * frame.transpose()
    }

    /// Takes a solution as the next guess, and says whether it was as good as exact.
    fn improve(&mut self, span: Vec3, change: Vec3) -> bool {
        let sideways = span.reject_from_normalized(self.direction);
        let multiplier = self.multiplier + change.dot(self.direction);
        if self.slack == 0.0 && multiplier * self.weight < -BUCKLING * self.length {
            (self.slack, self.multiplier) = (self.weight, 0.0);
            return false;
        }
        let has_tightened = self.slack > 0.0 && multiplier * self.weight > 1e-3 * self.length;
        self.slack = if has_tightened { 0.0 } else { self.slack };
        let [old, new] =
            [self.multiplier, multiplier].map(|lambda| self.length + lambda.abs() * self.weight);
        // With too little tension assumed, the link has swung too far by about this ratio.
        let aim = self.direction * self.length + sideways * (old / new).min(1.0);
        let has_jumped = (multiplier - self.multiplier).abs() * self.weight > 0.25 * old;
        (self.direction, self.multiplier) = (aim.normalize_or(self.direction), multiplier);
        !(has_jumped || has_tightened)
            && sideways.length_squared() < 2e-4 * self.length * self.length
    }
}

impl RunStage for stage::Chains {
    const PROFILED_AS: StepStage = StepStage::Attachments;

    fn on_island<'a, L: Lanes>(members: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        if at.iteration + 1 == at.links.island.iterations {
            worker.once(|| {
                members.clone().for_each(|member| at.links.solve_chains(member, at.substep))
            });
        }
    }
}

impl IslandContext<'_> {
    /// Solves a member's chains, one after the other.
    fn solve_chains(self, member: Member, substep: u32) {
        let all = &self.coupling.chains[self.island.chains.clone()];
        let first = all.partition_point(|run| run.body.index() < member.body.slot);
        for run in all[first..].iter().take_while(|run| run.body.index() == member.body.slot) {
            let nodes = &self.coupling.chain_nodes[run.nodes.clone()];
            let states = &self.chain_states[run.nodes.clone()];
            self.open_chain(member, nodes, states, substep);
            for _ in 0..MAX_CHAIN_ROUNDS {
                eliminate(states);
                if substitute(states) {
                    break;
                }
            }
            self.close_chain(member, nodes, states, substep);
        }
    }

    fn open_chain(self, member: Member, nodes: &[ChainNode], states: &[ChainState], substep: u32) {
        let body = member.body;
        let left = (body.input.substeps - 1 - substep) as f32 / body.input.substeps as f32;
        let inv_mass =
            |node: &ChainNode| if node.is_free { body.inv_mass(node.slot as usize) } else { 0.0 };
        for (index, (node, state)) in nodes.iter().zip(states).enumerate() {
            let slot = node.slot as usize;
            let plane = ActivePlane::under(member, slot).filter(|_| node.condensed_joint.is_none());
            state.plane.set(plane);
            state.set_free_response(match (node.condensed_joint, plane) {
                (Some(joint), _) => self.condensed(joint, inv_mass(node), substep).free_response(),
                (None, Some(plane)) => plane.free_response(),
                (None, None) => (Mat3::IDENTITY * inv_mass(node), Vec3::ZERO),
            });
            let Some(next) = nodes.get(index + 1) else { break };

            let (weight, next) = (inv_mass(node) + inv_mass(next), next.slot as usize);
            let span = body.point(next) - body.point(slot);
            let [before, after] = node.lengths;
            let mut length = after + (before - after) * left;
            if node.damping > 0.0 {
                // A damped spring equals a stiffer one whose rest length is nearer the old length.
                let [a, b] = [slot, next]
                    .map(|end| Vec3::from_slice(member.scratch.starts[end].get().as_array()));
                let stretch =
                    a.distance(b) - (length - (after - before) / body.input.substeps as f32);
                length += stretch
                    * (node.damping / (1.0 + node.damping))
                    * f32::from(node.alpha_tilde > 0.0);
            }
            let multiplier =
                if substep == 0 { node.multiplier } else { state.link.get().multiplier };
            state.link.set(Link {
                span,
                length,
                alpha_tilde: (node.alpha_tilde / (1.0 + node.damping)).max(SOFTNESS_FLOOR * weight),
                weight,
                direction: span.normalize_or(Vec3::Y),
                multiplier: if weight > 0.0 { multiplier.max(0.0) } else { 0.0 },
                slack: 0.0,
            });
        }
    }

    fn close_chain(self, member: Member, nodes: &[ChainNode], states: &[ChainState], substep: u32) {
        let (body, mut before) = (member.body, Vec3::ZERO);
        // Evaluate all condensed joints before any moves its target, as they were for the solve.
        for (node, state) in nodes.iter().zip(states) {
            let mut outcome = state.outcome.get();
            outcome.tension += state.force.get().dot(state.link.get().direction) / self.h;
            let mut pull = state.force.get() - before;
            if let Some(joint) = node.condensed_joint {
                pull = self.condensed(joint, body.inv_mass(node.slot as usize), substep).pull(pull);
                state.drift.set(pull);
            }
            outcome.impulse -= pull / self.h;
            state.outcome.set(outcome);
            before = state.force.get();
        }
        for (node, state) in nodes.iter().zip(states) {
            body.displace(node.slot as usize, state.shift.get());
            node.condensed_joint
                .into_iter()
                .for_each(|joint| self.pull_target(joint, state.drift.get()));
        }
    }
}

/// The forward half of Thomas's algorithm. It solves for a change of the guess, since at high tension
/// the rounding of a whole force would move a light vertex visibly.
fn eliminate(states: &[ChainState]) {
    let guess = |state: &ChainState, before: Vec3| {
        let shift = state.drift.get() + state.mobility.get() * (state.link.get().force() - before);
        state.shift.set(shift);
        shift
    };
    let (mut shift, mut stiffness, mut change) =
        (guess(&states[0], Vec3::ZERO), Mat3::ZERO, Vec3::ZERO);
    for (state, next) in states.iter().zip(&states[1..]) {
        let (link, mobility) = (state.link.get(), state.mobility.get());
        let next_shift = guess(next, link.force());
        let error = (link.span
            - link.direction * (link.length + link.compliance() * link.multiplier))
            + (next_shift - shift);
        stiffness =
            link.stiffness((mobility - mobility * stiffness * mobility) + next.mobility.get());
        (change, shift) = (stiffness * (error + mobility * change), next_shift);
        state.stiffness.set(stiffness);
        state.change.set(change);
    }
}

/// The back substitution. Returns whether the solution is as good as exact.
fn substitute(states: &[ChainState]) -> bool {
    let (mut later, mut is_exact) = (Vec3::ZERO, true);
    for (state, next) in states.iter().zip(&states[1..]).rev() {
        let change = state.change.get() + state.stiffness.get() * (next.mobility.get() * later);
        next.shift.update(|shift| shift + next.mobility.get() * (later - change));
        state.change.set(change);
        later = change;
    }
    states[0].shift.update(|shift| shift + states[0].mobility.get() * later);
    for (state, next) in states.iter().zip(&states[1..]) {
        let (mut link, change) = (state.link.get(), state.change.get());
        state.force.set(link.force() + change);
        is_exact &= link.improve(link.span + (next.shift.get() - state.shift.get()), change);
        state.link.set(link);
    }
    let mut before = Vec3::ZERO;
    for state in states {
        let force = state.force.get() - std::mem::replace(&mut before, state.force.get());
        if let Some(plane) = state.plane.get().and_then(|plane| plane.corrected(force)) {
            state.plane.set(Some(plane));
            state.set_free_response(plane.free_response());
            is_exact = false;
        }
    }
    is_exact
}
