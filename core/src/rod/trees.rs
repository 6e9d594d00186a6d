//! Cuts a body's rods into trees, which backends solve directly. A strand is a tree with no branch.

use std::collections::VecDeque;
use std::ops::Range;

use super::Rods;
use crate::Vertex;
use crate::adjacency::Adjacency;
use crate::convert::{narrow_rotation, widen_rotation};

/// A larger tree is cut, since one GPU thread solves it.
pub const MAX_TREE_NODES: usize = 2_000;

/// A joint's stiffnesses against bend and twist differ by at most this factor, or f32 would lose the lower.
const MAX_ANISOTROPY: f32 = 1e4;

/// Rods that hang together by their vertices, with no loop.
#[derive(Clone, Debug)]
pub struct RodTree {
    /// A range of the body's nodes. The first is the root, and parents come before their children.
    pub nodes: Range<usize>,
    /// The sum of its rods' lengths, in m.
    pub length: f32,
}

/// A vertex of a tree, with the rod that leads there from its *base*, and the joint between that rod
/// and its parent's. A root has only its vertex.
#[derive(Clone, Copy, Debug, Default)]
pub struct RodNode {
    /// The slot of the vertex.
    pub slot: u32,
    /// The user's index. A root repeats that of its first child.
    pub rod: u32,
    /// Within the tree: the node at the rod's other end.
    pub base: u32,
    /// Within the tree: the node whose rod it is joined to. That is `base`, or a node with the same base.
    pub parent: u32,
    /// The rest length in m, negative if the rod's z axis points at the base.
    pub length: f32,
    /// The moment of inertia in kg m², or 0 for a clamp.
    pub inertia: f32,
    /// The compliance of stretch and shear, in m/N.
    pub compliance: f32,
    /// The damping of stretch and shear, in s.
    pub damping: f32,
    /// The quaternion from the parent's rod to its own.
    pub rest: [f32; 4],
    /// The joint's stiffness against bend and twist, in N m/rad. Both are 0 if there is no joint.
    pub stiffness: [f32; 2],
    /// The joint's damping, in s.
    pub joint_damping: f32,
    /// The slots whose line a clamp turns with, while both are pins.
    pub guides: [u32; 2],
}

/// One end of a clamp that is in a tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClampEnd {
    pub vertex: u32,
    /// An index into the body's nodes.
    pub node: u32,
}

/// All trees of a body.
#[derive(Debug, Default)]
pub struct RodForest {
    /// In the order of their nodes.
    pub trees: Vec<RodTree>,
    /// The nodes of all trees.
    pub nodes: Vec<RodNode>,
    /// By vertex, or empty if there are no trees.
    pub(crate) node_of_vertex: Vec<Option<u32>>,
    /// By ascending vertex.
    pub(crate) clamp_ends: Vec<ClampEnd>,
    /// Whether each rod is in a tree, and each joint.
    pub(crate) has_rod: Vec<bool>,
    pub(crate) has_joint: Vec<bool>,
}

impl RodForest {
    /// Trees grow from the pins if they can. `inv_masses` are those of the rods.
    pub(super) fn new(all: &Rods, inv_masses: &[f32], vertices: &[Vertex], slots: &[u32]) -> Self {
        let mut forest = Self {
            has_rod: vec![false; all.rods.len()],
            has_joint: vec![false; all.bend_twists.len()],
            ..Self::default()
        };
        let direct = (0..).zip(&all.rods).filter(|(_, rod)| !rod.is_jolts);
        let ends = direct.flat_map(|(index, rod)| rod.vertices.map(|end| (end, index)));
        if ends.clone().next().is_none() {
            return forest;
        }
        forest.node_of_vertex = vec![None; vertices.len()];
        let sides =
            (0..).zip(&all.bend_twists).flat_map(|(i, joint)| joint.rods.map(|rod| (rod, i)));
        let mut grower = Grower {
            all,
            built: vertices,
            inv_masses,
            slots,
            rods_at: Adjacency::new(vertices.len(), ends.clone()),
            joints_at: Adjacency::new(all.rods.len(), sides),
            vertices: Vec::new(),
            forest,
        };
        let seeds = ends.map(|(end, _)| end);
        let pins = seeds.clone().filter(|&end| vertices[end as usize].is_pinned());
        pins.chain(seeds).for_each(|root| grower.grow(root));
        grower.forest.clamp_ends.sort_by_key(|end| end.vertex);
        grower.forest
    }

    /// The clamps that end at `vertex`.
    pub(crate) fn clamps_at(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let ends = &self.clamp_ends[self.clamp_ends.partition_point(|end| end.vertex < vertex)..];
        ends.iter().take_while(move |end| end.vertex == vertex).map(|end| end.node)
    }
}

struct Grower<'a> {
    all: &'a Rods,
    built: &'a [Vertex],
    inv_masses: &'a [f32],
    slots: &'a [u32],
    rods_at: Adjacency<u32>,
    joints_at: Adjacency<u32>,
    /// The vertices of the nodes of the tree that is growing.
    vertices: Vec<u32>,
    forest: RodForest,
}

impl Grower<'_> {
    /// Follows joints as far as they lead before it takes a rod that only shares a vertex, so that
    /// few joints are left over.
    fn grow(&mut self, root: u32) {
        let first = self.forest.nodes.len();
        let has_room = self.rods_at.of(root).iter().any(|&rod| self.free_end(rod, root).is_some());
        if self.forest.node_of_vertex[root as usize].is_some() || !has_room {
            return;
        }
        self.vertices.clear();
        self.push(root, RodNode { rest: [0.0, 0.0, 0.0, 1.0], ..RodNode::default() });
        let (mut base, mut queue) = (0, VecDeque::new());
        while let Some(&vertex) = self.vertices.get(base as usize) {
            for index in 0..self.rods_at.of(vertex).len() {
                queue.extend(self.add_rod(self.rods_at.of(vertex)[index], base));
                while let Some(parent) = queue.pop_front() {
                    self.add_joined(parent, first, &mut queue);
                }
            }
            base += 1;
        }
        let nodes = &mut self.forest.nodes;
        nodes[first].rod = nodes[first + 1].rod;
        let length = nodes[first..].iter().map(|node| node.length.abs()).sum();
        self.forest.trees.push(RodTree { nodes: first..nodes.len(), length });
    }

    /// Adds the rods that are joined to a node's at either of its ends. The tree begins at `first`.
    fn add_joined(&mut self, parent: u32, first: usize, queue: &mut VecDeque<u32>) {
        let RodNode { rod, base, .. } = self.forest.nodes[first + parent as usize];
        for place in 0..self.joints_at.of(rod).len() {
            let index = self.joints_at.of(rod)[place] as usize;
            let joint = self.all.bend_twists[index];
            let other = joint.rods[usize::from(joint.rods[0] == rod)];
            let Some(child) = self.add_rod(other, parent).or_else(|| self.add_rod(other, base))
            else {
                continue;
            };
            let rest = widen_rotation(joint.rest_rotation.unwrap_or_default());
            let [bend, twist] = [joint.compliance, joint.twist_compliance()];
            let floor = bend.max(twist) / MAX_ANISOTROPY;
            let node = &mut self.forest.nodes[first + child as usize];
            node.parent = parent;
            node.rest = narrow_rotation(if joint.rods[0] == rod { rest } else { rest.conjugate() });
            node.stiffness = [bend, twist].map(|c| (0.25 / c.max(floor).abs()).min(1e30));
            node.joint_damping = joint.damping;
            self.forest.has_joint[index] = true;
            queue.push_back(child);
        }
    }

    /// Adds a node for `rod`, if that leads from the node `base` to a vertex that is in no tree.
    fn add_rod(&mut self, rod: u32, base: u32) -> Option<u32> {
        let from = self.vertices[base as usize];
        let vertex = self.free_end(rod, from).filter(|_| self.vertices.len() < MAX_TREE_NODES)?;
        let (segment, inv_mass) = (self.all.rods[rod as usize], self.inv_masses[rod as usize]);
        let length = segment.rest_length.unwrap_or_default();
        if inv_mass == 0.0 {
            let node = self.forest.nodes.len() as u32;
            self.forest.clamp_ends.extend([from, vertex].map(|vertex| ClampEnd { vertex, node }));
        }
        self.forest.has_rod[rod as usize] = true;
        let node = RodNode {
            rod,
            base,
            parent: base,
            length: if segment.vertices[0] == from { length } else { -length },
            inertia: if inv_mass > 0.0 { (0.25 / inv_mass).clamp(1e-30, 1e20) } else { 0.0 },
            compliance: segment.compliance,
            damping: segment.damping,
            guides: if inv_mass == 0.0 { self.guides(segment.vertices) } else { [0; 2] },
            rest: [0.0, 0.0, 0.0, 1.0],
            ..RodNode::default()
        };
        self.push(vertex, node);
        Some(self.vertices.len() as u32 - 1)
    }

    /// A clamp's own ends, or those of a rod between two pins if the clamp has just one of them.
    fn guides(&self, ends: [u32; 2]) -> [u32; 2] {
        /// Keeps the time linear at a hub.
        const MAX_NEIGHBOURS: usize = 8;
        let neighbours =
            ends.iter().flat_map(|&end| self.rods_at.of(end).iter().take(MAX_NEIGHBOURS));
        let mut pairs =
            [ends].into_iter().chain(neighbours.map(|&rod| self.all.rods[rod as usize].vertices));
        let pins = pairs.find(|pair| pair.iter().all(|&end| self.built[end as usize].is_pinned()));
        pins.unwrap_or(ends).map(|end| self.slots[end as usize])
    }

    fn free_end(&self, rod: u32, from: u32) -> Option<u32> {
        let rod = &self.all.rods[rod as usize];
        let other = rod.vertices[1 - rod.vertices.iter().position(|&end| end == from)?];
        (!rod.is_jolts && self.forest.node_of_vertex[other as usize].is_none()).then_some(other)
    }

    fn push(&mut self, vertex: u32, node: RodNode) {
        self.forest.node_of_vertex[vertex as usize] = Some(self.forest.nodes.len() as u32);
        self.forest.nodes.push(RodNode { slot: self.slots[vertex as usize], ..node });
        self.vertices.push(vertex);
    }
}
