//! The part of chains in a step.

use crate::backend::BodySlot;
use crate::internal::{BallJoint, ChainNode, ChainRun, CondensedJoint, Coupling};
use crate::world::state::Body;
use crate::{Backend, ConstraintKind, World};

impl<B: Backend> World<B> {
    /// Takes over the tensions, and gives the impulse at each hitch and gauge to its tie.
    pub(super) fn note_tensions(&mut self) {
        let results = &mut self.report.results;
        for run in &self.coupling.chains {
            let Some(outcomes) = results.chain_nodes.get(run.nodes.clone()) else { continue };
            let Some((_, body)) = self.bodies.stepped(run.body) else { continue };
            for (link, outcome) in
                body.links[run.first_link..].iter_mut().zip(&outcomes[..outcomes.len() - 1])
            {
                let tension = outcome.tension / self.duration;
                link.tension = if tension.is_finite() { tension } else { 0.0 };
            }
            for (node, outcome) in self.coupling.chain_nodes[run.nodes.clone()].iter().zip(outcomes)
            {
                if let Some(CondensedJoint { ball_joint, end, .. }) = node.condensed_joint {
                    results.ball_joint_impulses[ball_joint as usize] =
                        outcome.impulse * [1.0, -1.0][end];
                }
                if let Some(ball_joint) = node.load_cell {
                    results.ball_joint_impulses[ball_joint as usize] += outcome.impulse;
                }
            }
        }
    }
}

/// The ties that a chain could take over: a body and a slot, and then a tie and which of its ends.
pub(super) type CondensedJoints = Vec<[u32; 4]>;

impl Coupling {
    /// Lists, in ascending order, the ties from `first` on that hold one vertex to another thing.
    pub(super) fn find_condensed_joints(
        &self,
        first: usize,
        condensed_joints: &mut CondensedJoints,
    ) {
        condensed_joints.clear();
        for (index, ball_joint) in self.ball_joints.iter().enumerate().skip(first) {
            let [own, other] = ball_joint.ends.map(|end| end.map(|end| end.body));
            for (side, end) in
                (0..).zip(ball_joint.ends).filter(|_| ball_joint.length == 0.0 && own != other)
            {
                let Some(end) = end else { continue };
                if let Some(corner) = end.weights.iter().position(|weight| weight.abs() == 1.0) {
                    condensed_joints.push([end.body.0, end.slots[corner], index as u32, side]);
                }
            }
        }
        condensed_joints.sort_unstable();
    }

    /// Lists a body's chains, for substeps of `h` seconds.
    pub(super) fn add_chains(
        &mut self,
        index: u32,
        body: &Body,
        condensed_joints: &CondensedJoints,
        h: f32,
    ) {
        let edges = body.shared.constraints(ConstraintKind::Edge);
        for chain in body.shared.chains() {
            let (first, links) = (self.chain_nodes.len(), &body.links[chain.links()]);
            for (place, &vertex) in chain.vertices().iter().enumerate() {
                let slot = body.slot(vertex);
                let is_free = body.inv_mass(vertex) > 0.0;
                let condensed_joint = is_free
                    .then(|| self.take_condensed_joint([index, slot], condensed_joints))
                    .flatten();
                let is_load_cell = |ball_joint: &BallJoint| ball_joint.load_cell.is_some();
                let load_cell = (!is_free).then(|| {
                    self.find_condensed_joint([index, slot], condensed_joints, is_load_cell)
                });
                let load_cell = load_cell.flatten().map(|[ball_joint, _]| ball_joint);
                let mut node =
                    ChainNode { slot, condensed_joint, is_free, load_cell, ..ChainNode::default() };
                let edge = chain.edges().get(place).and_then(|&edge| edges.get(edge));
                if let Some((link, edge)) = links.get(place).zip(edge) {
                    let [before, after] = body.chain_gap.errors(chain.links().start + place);
                    node.lengths =
                        [link.length + before, link.next_length(body.share as f32) + after];
                    node.softness = (chain.compliance() / h / h).min(1e30);
                    node.damping = (edge.damping() / h).min(1e30);
                    node.multiplier = link.tension * h * h;
                }
                self.chain_nodes.push(node);
            }
            self.share_rigids(first);
            let nodes = first..self.chain_nodes.len();
            self.chains.push(ChainRun {
                body: BodySlot(index),
                nodes,
                first_link: chain.links().start,
            });
        }
    }

    /// The first tie at a vertex that `fits`, and which of its ends that is.
    fn find_condensed_joint(
        &self,
        vertex: [u32; 2],
        condensed_joints: &CondensedJoints,
        fits: impl Fn(&BallJoint) -> bool,
    ) -> Option<[u32; 2]> {
        let own = condensed_joints[condensed_joints
            .partition_point(|condensed_joint| condensed_joint[..2] < vertex[..])..]
            .iter();
        let mut own = own.take_while(|condensed_joint| condensed_joint[..2] == vertex);
        own.find(|condensed_joint| fits(&self.ball_joints[condensed_joint[2] as usize]))
            .map(|&[_, _, ball_joint, end]| [ball_joint, end])
    }

    fn take_condensed_joint(
        &mut self,
        vertex: [u32; 2],
        condensed_joints: &CondensedJoints,
    ) -> Option<CondensedJoint> {
        let [index, end] = self
            .find_condensed_joint(vertex, condensed_joints, |ball_joint| ball_joint.mass > 0.0)?;
        let ball_joint = &mut self.ball_joints[index as usize];
        (ball_joint.mass, ball_joint.projections) = (0.0, 0);
        Some(CondensedJoint { ball_joint: index, end: end as usize, split_count: 1.0 })
    }

    /// Counts the hitches at each rigid, among the nodes from `first` on.
    fn share_rigids(&mut self, first: usize) {
        let Self { chain_nodes, ball_joints, rigids, .. } = self;
        let rigid = |node: &ChainNode| {
            Some(ball_joints[node.condensed_joint?.ball_joint as usize].rigid? as usize)
        };
        let nodes = &mut chain_nodes[first..];
        nodes.iter().filter_map(rigid).for_each(|rigid| rigids[rigid].condensed_joints = 0);
        nodes.iter().filter_map(rigid).for_each(|rigid| rigids[rigid].condensed_joints += 1);
        for node in nodes {
            if let Some((rigid, condensed_joint)) = rigid(node).zip(node.condensed_joint.as_mut()) {
                condensed_joint.split_count = rigids[rigid].condensed_joints as f32;
            }
        }
    }
}
