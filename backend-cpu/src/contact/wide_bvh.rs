//! Walks a wide BVH, with a node's children in lanes.

use glam::Vec3;
use pliant_core::internal::{Aabb, WideBvh, WideNode};

use super::bounds::{load, overlap};
use crate::block::registers;
use crate::lanes::{Lanes, Vector};

/// A depth-first traversal. For each level, it has a node and a bit for each child that is still to visit.
pub(super) struct Walk<'a> {
    nodes: &'a [WideNode],
    levels: [(u32, u32); 9],
    depth: usize,
    is_at_root: bool,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn new(tree: &'a WideBvh) -> Self {
        Self { nodes: &tree.0, levels: [(0, 0); 9], depth: 0, is_at_root: !tree.0.is_empty() }
    }

    /// The next node to test, and its index.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(usize, &'a WideNode)> {
        if std::mem::take(&mut self.is_at_root) {
            return Some((0, &self.nodes[0]));
        }
        let (parent, bits) = &mut self.levels[self.depth.checked_sub(1)?];
        let index =
            self.nodes[*parent as usize].children[bits.trailing_zeros() as usize % 16] as usize;
        *bits &= *bits - 1;
        self.depth -= usize::from(*bits == 0);
        Some((index, &self.nodes[index]))
    }

    /// Visits these children of an inner node next.
    #[inline(always)]
    pub fn descend(&mut self, node: usize, children: u32) {
        self.levels[self.depth] = (node as u32, children);
        self.depth += usize::from(children != 0);
    }

    /// The next leaf that has items whose boxes overlap `region`, and a bit for each of those. It leaves out
    /// features that are blunt to faces of this `radius`.
    #[inline(always)]
    pub fn next_overlap<L: Lanes>(
        &mut self,
        region: Aabb,
        radius: f32,
    ) -> Option<(&'a WideNode, u32)> {
        let radius = L::splat(radius);
        while let Some((index, node)) = self.next() {
            let mut bits = 0;
            for lane in registers::<L>() {
                let is_sharp = radius.less_than(L::from_slice(&node.blunt[0][lane..]))
                    | L::from_slice(&node.blunt[1][lane..]).less_than(radius);
                bits |= L::bits(
                    overlap::<L>([load(&node.min, lane), load(&node.max, lane)], region) & is_sharp,
                ) << lane;
            }
            if !node.is_leaf {
                self.descend(index, bits);
            } else if bits != 0 {
                return Some((node, bits));
            }
        }
        None
    }
}

/// A bit for each child whose box is nearer to `point` than `radius`.
#[inline(always)]
pub(super) fn within<L: Lanes>(node: &WideNode, point: Vec3, radius: f32) -> u32 {
    let (point, mut bits) = (Vector::<L>::splat(point.into()), 0);
    for lane in registers::<L>() {
        let gap =
            (load(&node.min, lane) - point).max(point - load(&node.max, lane)).max(Vector::zero());
        bits |= L::bits(gap.length_squared().less_than(L::splat(radius * radius))) << lane;
    }
    bits
}
