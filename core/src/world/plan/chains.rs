//! The part of chains in a step.

use crate::backend::BodySlot;
use crate::internal::{ChainNode, ChainRun, Coupling, Hitch, Tie};
use crate::world::state::Body;
use crate::{Backend, ConstraintKind, World};

impl<B: Backend> World<B> {
    /// Takes over the tensions, and gives the impulse at each hitch and gauge to its tie.
    pub(super) fn note_tensions(&mut self) {
        let findings = &mut self.report.findings;
        for run in &self.coupling.chains {
            let Some(outcomes) = findings.chain_nodes.get(run.nodes.clone()) else { continue };
            let Some((_, body)) = self.bodies.stepped(run.body) else { continue };
            for (link, outcome) in
                body.links[run.first_link..].iter_mut().zip(&outcomes[..outcomes.len() - 1])
            {
                let tension = outcome.tension / self.duration;
                link.tension = if tension.is_finite() { tension } else { 0.0 };
            }
            for (node, outcome) in self.coupling.chain_nodes[run.nodes.clone()].iter().zip(outcomes)
            {
                if let Some(Hitch { tie, end, .. }) = node.hitch {
                    findings.tie_impulses[tie as usize] = outcome.impulse * [1.0, -1.0][end];
                }
                if let Some(tie) = node.gauge {
                    findings.tie_impulses[tie as usize] += outcome.impulse;
                }
            }
        }
    }
}

/// The ties that a chain could take over: a body and a slot, and then a tie and which of its ends.
pub(super) type Hitches = Vec<[u32; 4]>;

impl Coupling {
    /// Lists, in ascending order, the ties from `first` on that hold one vertex to another thing.
    pub(super) fn find_hitches(&self, first: usize, hitches: &mut Hitches) {
        hitches.clear();
        for (index, tie) in self.ties.iter().enumerate().skip(first) {
            let [own, other] = tie.ends.map(|end| end.map(|end| end.body));
            for (side, end) in (0..).zip(tie.ends).filter(|_| tie.length == 0.0 && own != other) {
                let Some(end) = end else { continue };
                if let Some(corner) = end.weights.iter().position(|weight| weight.abs() == 1.0) {
                    hitches.push([end.body.0, end.slots[corner], index as u32, side]);
                }
            }
        }
        hitches.sort_unstable();
    }

    /// Lists a body's chains, for substeps of `h` seconds.
    pub(super) fn add_chains(&mut self, index: u32, body: &Body, hitches: &Hitches, h: f32) {
        let edges = body.shared.constraints(ConstraintKind::Edge);
        for chain in body.shared.chains() {
            let (first, links) = (self.chain_nodes.len(), &body.links[chain.links()]);
            for (place, &vertex) in chain.vertices().iter().enumerate() {
                let slot = body.slot(vertex);
                let is_free = body.inv_mass(vertex) > 0.0;
                let hitch = is_free.then(|| self.take_hitch([index, slot], hitches)).flatten();
                let is_gauge = |tie: &Tie| tie.gauge.is_some();
                let gauge = (!is_free).then(|| self.find_hitch([index, slot], hitches, is_gauge));
                let gauge = gauge.flatten().map(|[tie, _]| tie);
                let mut node = ChainNode { slot, hitch, is_free, gauge, ..ChainNode::default() };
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
    fn find_hitch(
        &self,
        vertex: [u32; 2],
        hitches: &Hitches,
        fits: impl Fn(&Tie) -> bool,
    ) -> Option<[u32; 2]> {
        let own = hitches[hitches.partition_point(|hitch| hitch[..2] < vertex[..])..].iter();
        let mut own = own.take_while(|hitch| hitch[..2] == vertex);
        own.find(|hitch| fits(&self.ties[hitch[2] as usize])).map(|&[_, _, tie, end]| [tie, end])
    }

    fn take_hitch(&mut self, vertex: [u32; 2], hitches: &Hitches) -> Option<Hitch> {
        let [index, end] = self.find_hitch(vertex, hitches, |tie| tie.mass > 0.0)?;
        let tie = &mut self.ties[index as usize];
        (tie.mass, tie.projections) = (0.0, 0);
        Some(Hitch { tie: index, end: end as usize, crowd: 1.0 })
    }

    /// Counts the hitches at each rigid, among the nodes from `first` on.
    fn share_rigids(&mut self, first: usize) {
        let Self { chain_nodes, ties, rigids, .. } = self;
        let rigid = |node: &ChainNode| Some(ties[node.hitch?.tie as usize].rigid? as usize);
        let nodes = &mut chain_nodes[first..];
        nodes.iter().filter_map(rigid).for_each(|rigid| rigids[rigid].hitches = 0);
        nodes.iter().filter_map(rigid).for_each(|rigid| rigids[rigid].hitches += 1);
        for node in nodes {
            if let Some((rigid, hitch)) = rigid(node).zip(node.hitch.as_mut()) {
                hitch.crowd = rigids[rigid].hitches as f32;
            }
        }
    }
}
