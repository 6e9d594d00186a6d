//! Packs trees that branch alike into lanes.

use std::collections::BTreeMap;

use pliant_core::internal::{RodForest, RodNode, RodTree};

use super::rows;
use crate::lanes::{Lanes, Quaternion, Vector};
use crate::scatter::Indices;

const PART_PACKETS: usize = 4;
const VALUES: usize = 11;

pub(crate) struct TreeLayout {
    pub parts: Vec<Part>,
}

/// The packets that one thread solves in turn.
pub(crate) struct Part {
    pub(super) packets: Vec<Packet>,
    /// The lane count. It is 1 for trees of a unique topology, which are faster without empty lanes.
    pub(super) width: usize,
}

/// One tree per lane. A packet with lanes to spare repeats its last tree.
pub(super) struct Packet {
    /// Each node's place in the tree.
    pub(super) links: Vec<Link>,
    /// For each node and lane: its slot, its vertex, its rod and its values.
    pub(super) slots: Vec<u32>,
    pub(super) vertices: Indices<u32>,
    pub(super) rods: Indices<u32>,
    values: Vec<f32>,
    /// For each lane: where its nodes begin among the body's, and its length.
    pub(super) roots: Vec<u32>,
    pub(super) lengths: Vec<f32>,
    /// Each clamp's node among the body's.
    pub(super) clamps: Vec<u32>,
}

/// What the trees of a packet have in common at one node.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub base: usize,
    pub parent: usize,
    /// Whether any rod is joined to this one at its base, and has it as parent.
    pub is_forked: bool,
}

/// A [`RodNode`]'s numbers in each lane.
pub(super) struct Values<L> {
    pub length: L,
    pub inertia: L,
    pub compliance: L,
    pub damping: L,
    pub rest: Quaternion<L>,
    pub stiffness: [L; 2],
    pub joint_damping: L,
}

impl TreeLayout {
    pub fn pack(forest: &RodForest, width: usize) -> Self {
        let mut alike = BTreeMap::<Vec<_>, Vec<_>>::new();
        for tree in &forest.trees {
            let links =
                forest.nodes[tree.nodes.clone()].iter().map(|node| (node.base, node.parent));
            alike.entry(links.collect()).or_default().push(tree);
        }
        let (mut wide, mut lone) = (Vec::new(), Vec::new());
        for trees in alike.values().flat_map(|trees| trees.chunks(width)) {
            match trees {
                [_] => lone.push(Packet::new(forest, trees, 1)),
                _ => wide.push(Packet::new(forest, trees, width)),
            }
        }
        let mut parts = Vec::new();
        for (packets, width) in [(wide, width), (lone, 1)] {
            let mut packets = packets.into_iter().peekable();
            while packets.peek().is_some() {
                parts.push(Part { packets: packets.by_ref().take(PART_PACKETS).collect(), width });
            }
        }
        Self { parts }
    }
}

impl Part {
    /// How many numbers of scratch memory it needs.
    pub fn scratch_len(&self) -> usize {
        rows::count(&self.packets).iter().sum::<usize>() * self.width
    }
}

impl Packet {
    fn new(forest: &RodForest, trees: &[&RodTree], width: usize) -> Self {
        let lanes = || (0..width).map(|lane| trees[lane.min(trees.len() - 1)]);
        let row = |index: usize| lanes().map(move |tree| &forest.nodes[tree.nodes.start + index]);
        let (first, mut links) = (&forest.nodes[trees[0].nodes.clone()], Vec::<Link>::new());
        let (mut slots, mut rods, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (index, node) in first.iter().enumerate() {
            let (base, parent) = (node.base as usize, node.parent as usize);
            links.push(Link { base, parent, is_forked: false });
            links[parent].is_forked |= parent != base;
            slots.extend(row(index).map(|node| node.slot));
            rods.extend(row(index).map(|node| node.rod));
            values.extend(
                (0..VALUES).flat_map(|field| row(index).map(move |node| fields(node)[field])),
            );
        }
        let clamps = trees.iter().flat_map(|tree| tree.nodes.clone().skip(1));
        let clamps = clamps.filter(|&node| forest.nodes[node].inertia == 0.0);
        Self {
            links,
            vertices: Indices::new(&slots),
            slots,
            rods: Indices::new(&rods),
            values,
            roots: lanes().map(|tree| tree.nodes.start as u32).collect(),
            lengths: lanes().map(|tree| tree.length).collect(),
            clamps: clamps.map(|node| node as u32).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn values<L: Lanes>(&self, node: usize) -> Values<L> {
        let all = &self.values[node * VALUES * L::WIDTH..][..VALUES * L::WIDTH];
        let mut rows = [L::zero(); VALUES];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = L::from_slice(&all[index * L::WIDTH..]);
        }
        let [length, inertia, compliance, damping, x, y, z, w, bend, twist, joint_damping] = rows;
        let (rest, stiffness) = (Quaternion::new((Vector::new(x, y, z), w)), [bend, twist]);
        Values { length, inertia, compliance, damping, rest, stiffness, joint_damping }
    }
}

fn fields(node: &RodNode) -> [f32; VALUES] {
    let RodNode { length, inertia, compliance, damping, joint_damping, .. } = *node;
    let ([x, y, z, w], [bend, twist]) = (node.rest, node.stiffness);
    [length, inertia, compliance, damping, x, y, z, w, bend, twist, joint_damping]
}

impl<L: Lanes> Values<L> {
    #[inline(always)]
    pub fn can_turn(&self) -> L::Mask {
        L::zero().less_than(self.inertia)
    }
}
