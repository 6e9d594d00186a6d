//! The stage that solves chains directly, with their attachments and their contacts with colliders.

use glam::{Mat3A, Vec3, Vec3A};
use pliant_core::StepStage;
use pliant_core::internal::{
    ChainNode, MAX_OVERLAP_PASSES, MIN_OVERLAP_ROUNDS, SOFTNESS_FLOOR, stage,
};

use super::IslandContext;
use super::chain_system::{self, ChainState, Link};
use crate::block;
use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Member, Members, RunStage, Substep};

/// One chain, or a tree of them, in one solve.
#[derive(Clone, Copy)]
pub(super) struct Chain<'a> {
    pub island: IslandContext<'a>,
    pub member: Member<'a>,
    pub nodes: &'a [ChainNode],
    pub states: &'a [ChainState],
    pub substep: u32,
    /// Whether this solve only takes the chain out of the colliders that it began the step in. Every
    /// vertex then has unit mass and every link keeps its length, so the move adds no stretch and no speed.
    pub is_projection: bool,
    /// How many projections have gone before this one. It is 0 for any other solve.
    pub pass: u32,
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
            let chain = Chain {
                island: self,
                member,
                nodes,
                states,
                substep,
                is_projection: false,
                pass: 0,
            };
            for pass in 0..if substep == 0 { MAX_OVERLAP_PASSES } else { 0 } {
                let projection = Chain { is_projection: true, pass, ..chain };
                if !projection.find_contacts() {
                    break;
                }
                projection.solve(MIN_OVERLAP_ROUNDS);
            }
            chain.find_contacts();
            chain.solve(1);
        }
    }
}

impl<'a> Chain<'a> {
    /// `None` for the root.
    pub fn parent(self, index: usize) -> Option<&'a ChainNode> {
        (index + 1 < self.nodes.len()).then(|| &self.nodes[self.nodes[index].parent as usize])
    }

    pub fn inv_mass(self, node: &ChainNode) -> f32 {
        match (node.is_free, self.is_projection) {
            (false, _) => 0.0,
            (true, true) => 1.0,
            (true, false) => self.member.body.inv_mass(node.slot as usize),
        }
    }

    /// How far a vertex has come in this substep. Its velocity keeps what f32 rounds off its position.
    pub fn travel(self, node: &ChainNode) -> Vec3A {
        let (Member { body, scratch, .. }, slot) = (self.member, node.slot as usize);
        let correction = body.point(slot) - Vec3::from(block::get(&scratch.predicted, slot));
        (body.velocity(slot) * body.input.h + correction).into()
    }

    /// Where a vertex is before the solve. A projection works on where the step began.
    pub fn point(self, node: &ChainNode) -> Vec3A {
        let point =
            Vec3A::from_vec4(self.member.body.points[node.slot as usize].get().to_array().into());
        if self.is_projection { point - self.travel(node) } else { point }
    }

    fn solve(self, min_rounds: u32) {
        self.open();
        chain_system::solve(self.states, min_rounds);
        self.close();
    }

    fn open(self) {
        for (index, (node, state)) in self.nodes.iter().zip(self.states).enumerate() {
            let (mobility, drift) = match node.condensed_joint {
                Some(joint) => {
                    let (mobility, drift) =
                        self.condensed(joint, self.inv_mass(node)).free_response();
                    (mobility.into(), drift.into())
                }
                None => (Mat3A::IDENTITY * self.inv_mass(node), Vec3A::ZERO),
            };
            state.mobility.set(mobility);
            state.drift.set(drift);
            let Some(next) = self.parent(index) else { break };

            let weight = self.inv_mass(node) + self.inv_mass(next);
            let span = self.point(next) - self.point(node);
            let direction = span.normalize_or(Vec3A::Y);
            let (parent, is_first_child) = (node.parent as usize, node.is_first_child);
            let mut link =
                Link { parent, is_first_child, span, weight, direction, ..Link::default() };
            if self.is_projection {
                link.length =
                    if self.pass == 0 { span.length().max(1e-9) } else { state.link.get().length };
            } else {
                link.length = self.rest_length(node, next);
                link.alpha_tilde =
                    (node.alpha_tilde / (1.0 + node.damping)).max(SOFTNESS_FLOOR * weight);
                link.multiplier = if weight > 0.0 { self.last_multiplier(index) } else { 0.0 };
            }
            state.link.set(link);
        }
    }

    /// A link's tension in the last substep, in kg m.
    pub fn last_multiplier(self, index: usize) -> f32 {
        let solved = self.states[index].link.get().multiplier;
        if self.substep == 0 { self.nodes[index].multiplier } else { solved }.max(0.0)
    }

    fn rest_length(self, node: &ChainNode, next: &ChainNode) -> f32 {
        let ([before, after], substeps) = (node.lengths, self.member.body.input.substeps);
        let left = (substeps - 1 - self.substep) as f32 / substeps as f32;
        let length = after + (before - after) * left;
        if node.damping == 0.0 || node.alpha_tilde == 0.0 {
            return length;
        }
        // A damped spring equals a stiffer one whose rest length is nearer the old length.
        let [a, b] = [node, next].map(|end| self.member.start(end.slot as usize));
        let stretch = a.distance(b) - (length - (after - before) / substeps as f32);
        length + stretch * (node.damping / (1.0 + node.damping))
    }

    fn close(self) {
        let (Member { body, scratch, .. }, h) = (self.member, self.island.h);
        // Evaluate all condensed joints before any moves its target, as they were for the solve.
        for (node, state) in self.nodes.iter().zip(self.states) {
            let mut pull = state.solved_pull();
            if let Some(joint) = node.condensed_joint {
                pull = self.condensed(joint, self.inv_mass(node)).pull(pull.into()).into();
                state.drift.set(pull);
            }
            if !self.is_projection {
                let mut outcome = state.outcome.get();
                outcome.tension += state.force.get().dot(state.link.get().direction) / h;
                outcome.impulse -= Vec3::from(pull / h);
                state.outcome.set(outcome);
            }
        }
        self.close_contacts();
        for (node, state) in self.nodes.iter().zip(self.states) {
            let (slot, shift) = (node.slot as usize, Vec3::from(state.shift.get()));
            if self.is_projection {
                body.set_position(slot, (body.point(slot) + shift).into());
                block::add(&scratch.predicted, slot, shift.into());
            } else {
                body.displace(slot, shift);
            }
            if let Some(joint) = node.condensed_joint {
                self.pull_target(joint, state.drift.get().into());
            }
        }
    }
}
