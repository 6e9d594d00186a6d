//! Brings the BVHs up to date with the swept bounds.

use std::cell::Cell;

use pliant_core::internal::{BLOCK_VERTICES, BRANCHES, Corners, Topology, soft};

use super::Part;
use super::boxes::{Moving, Tree};
use super::cones::{ANY_NORMAL, cone_of};
use super::soft_island::{BlockFlags, BodyRange, SoftIsland};
use crate::block::{Row, VectorRow, registers};
use crate::lanes::{Lanes, Vector, vectorize};

/// The swept bounds of a leaf's primitives, by corner. Spare lanes repeat the last.
#[derive(Clone, Default)]
pub(super) struct Primitives {
    /// The largest radius of each one's bounds.
    pub pad: Row,
    pub corners: [CornerRows; 3],
}

#[derive(Clone, Default)]
pub(super) struct CornerRows {
    pub slot: Row,
    pub start: VectorRow,
    pub way: VectorRow,
}

impl Primitives {
    /// The lanes that have `slot` among their first `corners`.
    #[inline(always)]
    pub fn having<L: Lanes>(&self, slot: f32, corners: usize) -> u32 {
        let mut bits = 0;
        for lane in registers::<L>() {
            let mut least = L::splat(1.0);
            for corner in &self.corners[..corners] {
                least = least.min((corner.slot.load::<L>(lane) - L::splat(slot)).abs());
            }
            bits |= L::bits(least.less_than(L::splat(0.5))) << lane;
        }
        bits
    }
}

impl BodyRange {
    pub fn primitives_of(&self, kind: usize, leaf: usize) -> &[Corners] {
        let rest = &self.topology().lists[kind][leaf * BRANCHES..];
        &rest[..rest.len().min(BRANCHES)]
    }
}

impl SoftIsland {
    /// Whether any vertex of a leaf has a flag, and whether all have.
    #[inline(always)]
    fn leaf_has(
        &self,
        range: &BodyRange,
        blocks: &[(u32, u32)],
        flag: impl Fn(&BlockFlags) -> &Cell<u32>,
    ) -> [bool; 2] {
        let (mut some, mut missing) = (0, 0);
        for &(block, bits) in blocks {
            let set = flag(&self.flags[range.blocks.start + block as usize]).get();
            (some, missing) = (some | set & bits, missing | !set & bits);
        }
        [some != 0, missing == 0]
    }

    /// The primitives of a leaf that have a flag at any of their vertices, and at all.
    #[inline(always)]
    fn lanes_having(
        &self,
        range: &BodyRange,
        [kind, leaf]: [usize; 2],
        flag: impl Fn(&BlockFlags) -> &Cell<u32>,
    ) -> [u32; 2] {
        let primitives = range.primitives_of(kind, leaf);
        match self.leaf_has(range, range.leaves().blocks[kind].of(leaf as u32), &flag) {
            [false, _] => [0; 2],
            [_, true] => [(1 << primitives.len()) - 1; 2],
            _ => {
                let flags = &self.flags[range.blocks.clone()];
                let bit = |slot: u32| {
                    flag(&flags[slot as usize / BLOCK_VERTICES]).get()
                        >> (slot as usize % BLOCK_VERTICES)
                        & 1
                };
                let lanes =
                    primitives.iter().map(|&[a, b, c]| [bit(a), bit(b), bit(c)]).enumerate();
                lanes.fold([0; 2], |[any, all], (lane, [a, b, c])| {
                    [any | (a | b | c) << lane, all | (a & b & c) << lane]
                })
            }
        }
    }

    /// Whether two trees are near each other at all.
    #[inline(always)]
    pub fn roots_overlap(&self, tree: &Tree, other: &Tree) -> bool {
        let whole =
            |root: usize| (self.marks[root].boxed.get() != 0).then(|| self.nodes[root].whole.get());
        let both = tree.root().and_then(whole).zip(other.root().and_then(whole));
        let is_below =
            |a: &Moving, b: &Moving| (0..3).all(|i| a[0][i] < b[2][i] || a[1][i] < b[3][i]);
        both.is_some_and(|(a, b)| is_below(&a, &b) && is_below(&b, &a))
    }

    /// Notes the bodies that have new swept bounds, and returns whether there are any.
    pub fn note_escapes(&mut self) -> bool {
        for range in &mut self.body_ranges {
            range.has_escaped =
                self.flags[range.blocks.clone()].iter().any(|flags| flags.escaped.get() != 0);
        }
        self.body_ranges.iter().any(|range| range.has_escaped)
    }

    /// Refits the leaves of faces that have a new swept bound, active or not.
    pub fn refit_faces<L: Lanes>(&self, part: Part) {
        let bodies = self.body_ranges.iter().filter(|range| range.has_escaped);
        let all = bodies.map(|range| (range, range.trees[Topology::FACES].leaves().len()));
        for (range, leaves) in part.ranges(all) {
            let blocks = &range.leaves().blocks[Topology::FACES];
            vectorize!(L, || for leaf in leaves {
                if self.leaf_has(range, blocks.of(leaf as u32), |flags| &flags.escaped)[0] {
                    self.refit_leaf::<L, 3>(range, leaf);
                }
            });
        }
    }

    /// Marks the leaves for a round, and refits those of vertices and edges that have a renewed primitive.
    pub fn mark_leaves<L: Lanes>(&self, part: Part) {
        let trees = self.body_ranges.iter().flat_map(|range| [0, 1, 2].map(|kind| (range, kind)));
        for ((range, kind), leaves) in
            part.ranges(trees.map(|tree| (tree, tree.0.trees[tree.1].leaves().len())))
        {
            let (blocks, first) = (&range.leaves().blocks[kind], range.trees[kind].leaves().start);
            vectorize!(L, || for leaf in leaves {
                let marks = &self.marks[first + leaf];
                marks.kept.update(|kept| kept | marks.renewed.take());
                marks
                    .is_dirty
                    .set(self.leaf_has(range, blocks.of(leaf as u32), |flags| &flags.dirty)[0]);
                if !(marks.is_dirty.get() && range.has_escaped) {
                    continue;
                }
                let [escaped, _] = self.lanes_having(range, [kind, leaf], |flags| &flags.escaped);
                if escaped == 0 {
                    continue;
                }
                let [_, active] = self.lanes_having(range, [kind, leaf], |flags| &flags.active);
                marks.renewed.set(active & escaped);
                marks.kept.set(active & !escaped);
                match kind {
                    Topology::VERTICES => self.refit_leaf::<L, 1>(range, leaf),
                    Topology::EDGES if active != 0 => self.refit_leaf::<L, 2>(range, leaf),
                    _ => {}
                }
            });
        }
    }

    /// Passes the marks up, and lists the leaves that have a renewed primitive.
    pub fn list_renewed<L: Lanes>(&mut self) {
        let Self { body_ranges, nodes, marks, renewed, .. } = self;
        renewed.clear();
        for range in body_ranges {
            for (tree, listed) in range.trees.iter().zip(&mut range.renewed) {
                // Unless it has escaped, only the marks of the round before need to go.
                if range.has_escaped
                    || tree.root().is_some_and(|root| marks[root].renewed.get() != 0)
                {
                    vectorize!(L, || tree.refit::<L>(nodes, marks));
                }
                let (first, leaves) = (renewed.len(), (0..).zip(&marks[tree.leaves()]));
                if range.has_escaped {
                    renewed
                        .extend(leaves.filter(|leaf| leaf.1.renewed.get() != 0).map(|leaf| leaf.0));
                }
                *listed = first..renewed.len();
            }
        }
    }

    /// For primitives of `N` corners.
    #[inline(always)]
    fn refit_leaf<L: Lanes, const N: usize>(&self, range: &BodyRange, leaf: usize) {
        let (at, primitives) =
            (range.trees[N - 1].leaves().start + leaf, range.primitives_of(N - 1, leaf));
        let (node, rows, marks) = (&self.nodes[at], &self.primitives[at], &self.marks[at]);
        let [starts, ways] =
            [&self.bound_starts, &self.bound_ways].map(|all| &all[range.first_vertex()..]);
        let mut all = [primitives[primitives.len() - 1]; BRANCHES];
        all[..primitives.len()].copy_from_slice(primitives);
        let (mut moves, mut cone) = (false, ANY_NORMAL);
        for lane in registers::<L>() {
            let (low, high) = (Vector::splat([f32::MAX; 3]), Vector::splat([f32::MIN; 3]));
            let (mut bounds, mut pad, mut paths) =
                ([low, low, high, high], L::zero(), [[low; 2]; 3]);
            for (corner, own) in rows.corners.iter().enumerate().take(N) {
                let slot = |i: usize| all[lane + i][corner] as usize;
                let (start, radius) = Vector::split(L::gather(|i| starts[slot(i)].get()));
                let way = match L::any(radius.less_than(L::zero())) {
                    true => {
                        moves = true;
                        Vector::split(L::gather(|i| ways[slot(i)].get())).0
                    }
                    false => Vector::zero(),
                };
                own.slot.store(lane, L::from_fn(|i| slot(i) as i32 as f32));
                own.start.store(lane, start);
                own.way.store(lane, way);
                (pad, paths[corner]) = (pad.max(radius.abs()), [start, start + way]);
                let radius = radius.abs() + L::splat(range.thickness[1] / 2.0);
                let radius = Vector::new(radius, radius, radius);
                let (low, high) = (start - radius, start + radius);
                bounds = [
                    low.min(bounds[0]),
                    (low + way).min(bounds[1]),
                    high.max(bounds[2]),
                    (high + way).max(bounds[3]),
                ];
            }
            rows.pad.store(lane, pad);
            for (row, corner) in node.corners.iter().zip(bounds) {
                row.store(lane, corner);
            }
            if N == 3 && !marks.is_near.get() {
                cone &= cone_of(paths, pad + L::splat(soft::ESCAPE_MARGIN * range.thickness[0]));
            } else {
                cone = 0;
            }
        }
        node.is_still.set(!moves);
        node.enclose();
        marks.cone.set(cone);
        marks.boxed.set((1 << primitives.len()) - 1);
        marks.is_refitted.set(true);
    }
}
