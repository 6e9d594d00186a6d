//! A chain, solved exactly: Newton's method on the forces in its links.
//!
//! A link's compliance along itself is its softness. Sideways it is its length over its tension:
//! the geometric stiffness (Tournier and others, "Stable constrained dynamics", 2015). Each link's
//! force depends only on its neighbours', so the matrix is tridiagonal, in blocks of 3 x 3.

use std::cell::Cell;

use glam::{Mat3, Vec3};
use pliant_core::internal::{BUCKLING, ChainNode, ChainOutcome, MAX_CHAIN_ROUNDS, SOFTNESS_FLOOR};

use super::Links;
use super::active_plane::ActivePlane;
use crate::solver::Member;

/// A node of a chain, and its link, during a step. Forces are in kg m: times the squared substep.
#[derive(Default)]
pub(crate) struct ChainState {
    /// The vertex moves by `drift`, plus `mobility` times the force of its links.
    pub(super) mobility: Cell<Mat3>,
    pub(super) drift: Cell<Vec3>,
    active_plane: Cell<Option<ActivePlane>>,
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
    softness: f32,
    /// The sum of its ends' inverse masses.
    weight: f32,
    /// The best guess of its force is this direction times the multiplier.
    direction: Vec3,
    multiplier: f32,
    /// Extra compliance while the link is slack: its weight, so that it pushes as a plain edge would.
    slack: f32,
}

impl ChainState {
    fn set_free_axes(&self, (mobility, drift): (Mat3, Vec3)) {
        self.mobility.set(mobility);
        self.drift.set(drift);
    }
}

impl Link {
    fn give(&self) -> f32 {
        self.softness + self.slack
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
        let give = Mat3::from_diagonal(Vec3::new(sideways, sideways, self.give()));
        let scale = (self.weight + self.give()).recip();
        let block = (frame.transpose() * mobility * frame + give) * scale;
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
            [self.multiplier, multiplier].map(|own| self.length + own.abs() * self.weight);
        // With too little tension assumed, the link has swung too far by about this ratio.
        let aim = self.direction * self.length + sideways * (old / new).min(1.0);
        let has_jumped = (multiplier - self.multiplier).abs() * self.weight > 0.25 * old;
        (self.direction, self.multiplier) = (aim.normalize_or(self.direction), multiplier);
        !(has_jumped || has_tightened)
            && sideways.length_squared() < 2e-4 * self.length * self.length
    }
}

impl Links<'_> {
    /// Solves a member's chains, one after the other.
    pub fn solve_chains(self, member: Member, substep: u32) {
        let all = &self.coupling.chains[self.island.chains.clone()];
        let first = all.partition_point(|run| run.body.index() < member.body.slot);
        for run in all[first..].iter().take_while(|run| run.body.index() == member.body.slot) {
            let (nodes, chain_states) = (
                &self.coupling.chain_nodes[run.nodes.clone()],
                &self.chain_states[run.nodes.clone()],
            );
            self.open_chain(member, nodes, chain_states, substep);
            for _ in 0..MAX_CHAIN_ROUNDS {
                eliminate(chain_states);
                if substitute(chain_states) {
                    break;
                }
            }
            self.close_chain(member, nodes, chain_states, substep);
        }
    }

    fn open_chain(
        self,
        member: Member,
        nodes: &[ChainNode],
        chain_states: &[ChainState],
        substep: u32,
    ) {
        let body = member.body;
        let left = (body.input.substeps - 1 - substep) as f32 / body.input.substeps as f32;
        let inv_mass =
            |node: &ChainNode| if node.is_free { body.inv_mass(node.slot as usize) } else { 0.0 };
        for (index, (node, chain_state)) in nodes.iter().zip(chain_states).enumerate() {
            let slot = node.slot as usize;
            chain_state
                .active_plane
                .set(ActivePlane::under(member, slot).filter(|_| node.condensed_joint.is_none()));
            chain_state.set_free_axes(
                match (node.condensed_joint, chain_state.active_plane.get()) {
                    (Some(condensed_joint), _) => {
                        self.condensed(condensed_joint, inv_mass(node), substep).free_axes()
                    }
                    (None, Some(active_plane)) => active_plane.free_axes(),
                    (None, None) => (Mat3::IDENTITY * inv_mass(node), Vec3::ZERO),
                },
            );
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
                    * f32::from(node.softness > 0.0);
            }
            let multiplier =
                if substep == 0 { node.multiplier } else { chain_state.link.get().multiplier };
            chain_state.link.set(Link {
                span,
                length,
                softness: (node.softness / (1.0 + node.damping)).max(SOFTNESS_FLOOR * weight),
                weight,
                direction: span.normalize_or(Vec3::Y),
                multiplier: if weight > 0.0 { multiplier.max(0.0) } else { 0.0 },
                slack: 0.0,
            });
        }
    }

    fn close_chain(
        self,
        member: Member,
        nodes: &[ChainNode],
        chain_states: &[ChainState],
        substep: u32,
    ) {
        let (body, mut before) = (member.body, Vec3::ZERO);
        // Evaluate all condensed joints before any moves its target, as they were for the solve.
        for (node, chain_state) in nodes.iter().zip(chain_states) {
            let mut outcome = chain_state.outcome.get();
            outcome.tension +=
                chain_state.force.get().dot(chain_state.link.get().direction) / self.h;
            let mut pull = chain_state.force.get() - before;
            if let Some(condensed_joint) = node.condensed_joint {
                pull = self
                    .condensed(condensed_joint, body.inv_mass(node.slot as usize), substep)
                    .pull(pull);
                chain_state.drift.set(pull);
            }
            outcome.impulse -= pull / self.h;
            chain_state.outcome.set(outcome);
            before = chain_state.force.get();
        }
        for (node, chain_state) in nodes.iter().zip(chain_states) {
            body.displace(node.slot as usize, chain_state.shift.get());
            node.condensed_joint.into_iter().for_each(|condensed_joint| {
                self.pull_target(condensed_joint, chain_state.drift.get())
            });
        }
    }
}

/// The forward half of Thomas's algorithm. It solves for a change of the guess, since at high tension
/// the rounding of a whole force would move a light vertex visibly.
fn eliminate(chain_states: &[ChainState]) {
    let guess = |chain_state: &ChainState, before: Vec3| {
        let shift = chain_state.drift.get()
            + chain_state.mobility.get() * (chain_state.link.get().force() - before);
        chain_state.shift.set(shift);
        shift
    };
    let (mut shift, mut stiffness, mut change) =
        (guess(&chain_states[0], Vec3::ZERO), Mat3::ZERO, Vec3::ZERO);
    for (chain_state, next) in chain_states.iter().zip(&chain_states[1..]) {
        let (link, mobility) = (chain_state.link.get(), chain_state.mobility.get());
        let next_shift = guess(next, link.force());
        let error = (link.span - link.direction * (link.length + link.give() * link.multiplier))
            + (next_shift - shift);
        stiffness =
            link.stiffness((mobility - mobility * stiffness * mobility) + next.mobility.get());
        (change, shift) = (stiffness * (error + mobility * change), next_shift);
        chain_state.stiffness.set(stiffness);
        chain_state.change.set(change);
    }
}

/// The back substitution. Returns whether the solution is as good as exact.
fn substitute(chain_states: &[ChainState]) -> bool {
    let (mut later, mut is_exact) = (Vec3::ZERO, true);
    for (chain_state, next) in chain_states.iter().zip(&chain_states[1..]).rev() {
        let change =
            chain_state.change.get() + chain_state.stiffness.get() * (next.mobility.get() * later);
        next.shift.update(|shift| shift + next.mobility.get() * (later - change));
        chain_state.change.set(change);
        later = change;
    }
    chain_states[0].shift.update(|shift| shift + chain_states[0].mobility.get() * later);
    for (chain_state, next) in chain_states.iter().zip(&chain_states[1..]) {
        let (mut link, change) = (chain_state.link.get(), chain_state.change.get());
        chain_state.force.set(link.force() + change);
        is_exact &= link.improve(link.span + (next.shift.get() - chain_state.shift.get()), change);
        chain_state.link.set(link);
    }
    let mut before = Vec3::ZERO;
    for chain_state in chain_states {
        let force =
            chain_state.force.get() - std::mem::replace(&mut before, chain_state.force.get());
        if let Some(active_plane) =
            chain_state.active_plane.get().and_then(|active_plane| active_plane.corrected(force))
        {
            chain_state.active_plane.set(Some(active_plane));
            chain_state.set_free_axes(active_plane.free_axes());
            is_exact = false;
        }
    }
    is_exact
}
