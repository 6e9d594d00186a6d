//! Lists the chains of a step for their direct solver, and takes in their tensions.

use crate::backend::BodySlot;
use crate::internal::{BallJoint, ChainNode, ChainRun, CondensedJoint, Coupling, TreeNode};
use crate::world::state::Body;
use crate::{Backend, ConstraintKind, World};

impl<B: Backend + ?Sized> World<B> {
    /// Stores the tensions, and gives the impulse at each condensed joint and load cell to its ball joint.
    pub(super) fn record_tensions(&mut self) {
        let results = &mut self.report.results;
        for run in &self.coupling.chains {
            let Some(outcomes) = results.chain_nodes.get(run.nodes.clone()) else { continue };
            let Some((_, body)) = self.bodies.stepped(run.body) else { continue };
            let nodes = &self.coupling.chain_nodes[run.nodes.clone()];
            for (node, outcome) in nodes.iter().zip(&outcomes[..outcomes.len() - 1]) {
                let tension = outcome.tension / self.duration;
                body.links[node.link as usize].tension =
                    if tension.is_finite() { tension } else { 0.0 };
            }
            for (node, outcome) in nodes.iter().zip(outcomes) {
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

/// The joints that a chain could solve itself: a body, a slot, a ball joint and which of its ends.
pub(super) type JointEnds = Vec<[u32; 4]>;

impl Coupling {
    /// Lists, in ascending order, the ball joints from `first` on that hold one vertex to another thing.
    pub(super) fn list_joint_ends(&self, first: usize, ends: &mut JointEnds) {
        ends.clear();
        for (index, joint) in self.ball_joints.iter().enumerate().skip(first) {
            let [a, b] = joint.ends.map(|end| end.map(|end| end.body));
            for (side, end) in (0..).zip(joint.ends).filter(|_| joint.length == 0.0 && a != b) {
                let Some(end) = end else { continue };
                if let Some(corner) = end.weights.iter().position(|weight| weight.abs() == 1.0) {
                    ends.push([end.body.0, end.slots[corner], index as u32, side]);
                }
            }
        }
        ends.sort_unstable();
    }

    /// Lists a body's chains, for substeps of `h` seconds.
    pub(super) fn add_chains(&mut self, index: u32, body: &Body, ends: &JointEnds, h: f32) {
        let (chains, mut trees) = (body.shared.chains(), std::mem::take(&mut self.chain_trees));
        trees.open(chains, body.vertex_count(), |vertex| body.inv_mass(vertex) > 0.0);
        for root in 0..chains.len() {
            let first = self.chain_nodes.len();
            for &node in trees.grow(chains, root) {
                self.add_chain_node((index, body), node, ends, h);
            }
            if first < self.chain_nodes.len() {
                self.share_rigids(first);
                self.chains
                    .push(ChainRun { body: BodySlot(index), nodes: first..self.chain_nodes.len() });
            }
        }
        self.chain_trees = trees;
    }

    fn add_chain_node(
        &mut self,
        (index, body): (u32, &Body),
        at: TreeNode,
        ends: &JointEnds,
        h: f32,
    ) {
        let TreeNode { vertex, link, parent, is_first_child } = at;
        let (slot, is_free) = (body.slot(vertex), body.inv_mass(vertex) > 0.0);
        let condensed_joint = is_free.then(|| self.condense([index, slot], ends)).flatten();
        let is_load_cell = |joint: &BallJoint| joint.load_cell.is_some();
        let load_cell = (!is_free).then(|| self.joint_at([index, slot], ends, is_load_cell));
        let load_cell = load_cell.flatten().map(|[joint, _]| joint);
        let mut node = ChainNode {
            slot,
            parent,
            is_first_child,
            condensed_joint,
            is_free,
            load_cell,
            ..ChainNode::default()
        };
        if let Some([chain, place]) = link {
            let chain = &body.shared.chains()[chain];
            let edge = body.shared.constraints(ConstraintKind::Edge).get(chain.edges()[place]);
            let link = chain.links().start + place;
            let ([before, after], state) = (body.chain_gap.errors(link), &body.links[link]);
            node.link = link as u32;
            node.lengths = [state.length + before, state.next_length(body.share as f32) + after];
            node.alpha_tilde = (chain.compliance() / h / h).min(1e30);
            node.damping = edge.map_or(0.0, |edge| (edge.damping() / h).min(1e30));
            node.multiplier = state.tension * h * h;
        }
        self.chain_nodes.push(node);
    }

    /// The first ball joint at a vertex that `fits`, and which of its ends that is.
    fn joint_at(
        &self,
        vertex: [u32; 2],
        ends: &JointEnds,
        fits: impl Fn(&BallJoint) -> bool,
    ) -> Option<[u32; 2]> {
        let rest = ends[ends.partition_point(|end| end[..2] < vertex[..])..].iter();
        let mut here = rest.take_while(|end| end[..2] == vertex);
        here.find(|end| fits(&self.ball_joints[end[2] as usize])).map(|end| [end[2], end[3]])
    }

    /// Moves a ball joint at a vertex into the chain's direct solve.
    fn condense(&mut self, vertex: [u32; 2], ends: &JointEnds) -> Option<CondensedJoint> {
        let [index, end] = self.joint_at(vertex, ends, |joint| joint.mass > 0.0)?;
        let joint = &mut self.ball_joints[index as usize];
        (joint.mass, joint.projections) = (0.0, 0);
        Some(CondensedJoint { ball_joint: index, end: end as usize, split_count: 1.0 })
    }

    /// Counts the condensed joints on each solver body, for mass splitting, among the nodes from `first` on.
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
