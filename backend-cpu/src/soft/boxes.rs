//! A BVH of moving boxes: each goes in a straight line from the start of its swept bounds to their end.
//!
//! So primitives that move side by side do not overlap, however fast they are.

use std::cell::Cell;
use std::ops::Range;

use pliant_core::internal::{BRANCHES, level_sizes};

use crate::block::{VectorRow, registers};
use crate::lanes::{Lanes, Point, Vector, set_bits};

/// Enough levels for 2³² primitives.
const MAX_LEVELS: usize = 9;

/// One moving box: its lowest corner at the start and the end, and then its highest.
pub(super) type Moving = [[f32; 4]; 4];

/// The boxes of one node's children.
#[derive(Clone, Default)]
pub(super) struct Node {
    /// In the order of a `Moving`'s.
    pub corners: [VectorRow; 4],
    /// The box round them all.
    pub whole: Cell<Moving>,
    /// Whether it is a leaf whose boxes all end where they start.
    pub is_still: Cell<bool>,
}

/// What a round knows of a node. The sets have a bit for each child.
#[derive(Clone, Default)]
pub(super) struct Marks {
    /// The children that have a box.
    pub boxed: Cell<u32>,
    /// The active children whose pairs have yet to be found, and those whose pairs are known.
    pub renewed: Cell<u32>,
    pub kept: Cell<u32>,
    /// Whether its `whole` box has changed since its parent was refitted.
    pub is_refitted: Cell<bool>,
    /// Whether it is a leaf with a dirty vertex.
    pub is_dirty: Cell<bool>,
    /// Whether it is a leaf of faces that may touch something in this window.
    pub is_near: Cell<bool>,
    /// Whether its vertices have been made active for that.
    pub is_active: Cell<bool>,
    /// The normal cone of a leaf of faces.
    pub cone: Cell<u32>,
}

impl Node {
    #[inline(always)]
    pub fn child(&self, lane: usize) -> Moving {
        let mut moving = [[0.0; 4]; 4];
        for (corner, row) in moving.iter_mut().zip(&self.corners) {
            let Vector { x, y, z } = row.load::<f32>(lane);
            *corner = [x, y, z, 0.0];
        }
        moving
    }

    /// The lanes that `other` may overlap at some time.
    #[inline(always)]
    pub fn overlapping<L: Lanes>(&self, other: &Moving) -> u32 {
        let mut bits = 0;
        for lane in registers::<L>() {
            let (x, y, z) = (
                self.along::<L>(0, lane, other),
                self.along::<L>(1, lane, other),
                self.along::<L>(2, lane, other),
            );
            bits |= L::bits(x & y & z) << lane;
        }
        bits
    }

    /// `overlapping` in half the time, for a child of `other`, if both nodes are still.
    #[inline(always)]
    pub fn overlapping_still<L: Lanes>(&self, other: &Self, child: usize) -> u32 {
        let mut bits = 0;
        for lane in registers::<L>() {
            let (low, high) = (self.corners[0].load::<L>(lane), self.corners[2].load::<L>(lane));
            let [from, to] = [other.corners[0].load::<f32>(child), other.corners[2].load(child)];
            let is_below = low.x.less_than(L::splat(to.x))
                & low.y.less_than(L::splat(to.y))
                & low.z.less_than(L::splat(to.z));
            let is_above = L::splat(from.x).less_than(high.x)
                & L::splat(from.y).less_than(high.y)
                & L::splat(from.z).less_than(high.z);
            bits |= L::bits(is_below & is_above) << lane;
        }
        bits
    }

    #[inline(always)]
    fn along<L: Lanes>(&self, axis: usize, lane: usize, other: &Moving) -> L::Mask {
        let [low, later_low, high, later_high] = &self.corners;
        let is_below = low.0[axis].load::<L>(lane).less_than(L::splat(other[2][axis]))
            | later_low.0[axis].load::<L>(lane).less_than(L::splat(other[3][axis]));
        let is_above = L::splat(other[0][axis]).less_than(high.0[axis].load(lane))
            | L::splat(other[1][axis]).less_than(later_high.0[axis].load(lane));
        is_below & is_above
    }

    /// Finds the box round all lanes.
    #[inline(always)]
    pub fn enclose(&self) {
        let mut whole = [[0.0; 4]; 4];
        for (index, (corner, rows)) in whole.iter_mut().zip(&self.corners).enumerate() {
            let outermost = |[a, b, c, d]: [Point; 4]| match index < 2 {
                true => Lanes::min(Lanes::min(a, b), Lanes::min(c, d)),
                false => Lanes::max(Lanes::max(a, b), Lanes::max(c, d)),
            };
            let mut axes = [Point::ZERO; 4];
            for (axis, row) in axes.iter_mut().zip(&rows.0) {
                *axis = outermost([row.load(0), row.load(4), row.load(8), row.load(12)]);
            }
            *corner = outermost(Point::transpose(axes)).to_array();
        }
        self.whole.set(whole);
    }
}

/// Where the nodes of one BVH are. The highest level has one node, whose one child is the whole tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Tree {
    /// The first node of each level, from the leaves up, and then the end of the last.
    firsts: [usize; MAX_LEVELS + 1],
    levels: usize,
}

impl Tree {
    /// Its nodes start at `next`, which moves on past them.
    pub fn new(count: usize, next: &mut usize) -> Self {
        let mut tree = Self { firsts: [*next; MAX_LEVELS + 1], levels: 0 };
        // Even one primitive gets a level above its leaf.
        for size in level_sizes(count).chain((count == 1).then_some(1)) {
            *next += size.div_ceil(BRANCHES);
            tree.levels += 1;
            tree.firsts[tree.levels] = *next;
        }
        tree
    }

    /// The nodes of a level.
    pub fn level(&self, level: usize) -> Range<usize> {
        self.firsts[level]..self.firsts[level + 1]
    }

    pub fn leaves(&self) -> Range<usize> {
        self.level(0)
    }

    /// `None` if it is empty.
    pub fn root(&self) -> Option<usize> {
        self.levels.checked_sub(1).map(|top| self.firsts[top])
    }

    /// Passes the boxes and marks of the leaves up.
    #[inline(always)]
    pub fn refit<L: Lanes>(&self, nodes: &[Node], marks: &[Marks]) {
        const EMPTY: Moving = [[f32::MAX; 4], [f32::MAX; 4], [f32::MIN; 4], [f32::MIN; 4]];

        for level in 1..self.levels {
            let below = self.level(level - 1);
            let families = nodes[below.clone()].chunks(BRANCHES).zip(marks[below].chunks(BRANCHES));
            for (parent, (children, all)) in self.level(level).zip(families) {
                let (mut sets, mut is_refitted) = ([0; 3], false);
                for (lane, child) in all.iter().enumerate() {
                    for (set, own) in
                        sets.iter_mut().zip([&child.boxed, &child.renewed, &child.kept])
                    {
                        *set |= u32::from(own.get() != 0) << lane;
                    }
                    is_refitted |= child.is_refitted.take();
                }
                let own = &marks[parent];
                [&own.boxed, &own.renewed, &own.kept]
                    .into_iter()
                    .zip(sets)
                    .for_each(|(to, set)| to.set(set));
                if !is_refitted {
                    continue;
                }
                let mut boxes = [EMPTY; BRANCHES];
                set_bits(sets[0]).for_each(|lane| boxes[lane] = children[lane].whole.get());
                for (corner, rows) in nodes[parent].corners.iter().enumerate() {
                    for lane in registers::<L>() {
                        rows.store(
                            lane,
                            Vector::split(L::gather(|i| boxes[lane + i][corner].into())).0,
                        );
                    }
                }
                nodes[parent].enclose();
                own.is_refitted.set(true);
            }
        }
    }

    /// Replaces `found` by the parents of the leaves that `region` may overlap, in ascending order: each one's
    /// index in its level, and a bit for those leaves. `wanted` gives the children of a node to look at, from its
    /// marks, its level and its index there.
    #[inline(always)]
    pub fn find<L: Lanes>(
        &self,
        (nodes, marks): (&[Node], &[Marks]),
        region: &Moving,
        wanted: impl Fn(&Marks, usize, usize) -> u32,
        found: &mut Vec<(usize, u32)>,
    ) {
        found.clear();
        found.push((0, 1));
        // The highest node only repeats the one below it, unless that is a leaf.
        for level in (1..self.levels.saturating_sub(1).max(2)).rev().filter(|_| self.levels > 0) {
            let parents = found.len();
            for index in 0..parents {
                let (parent, children) = found[index];
                for child in set_bits(children).map(|lane| parent * BRANCHES + lane) {
                    let at = self.firsts[level] + child;
                    let bits =
                        nodes[at].overlapping::<L>(region) & wanted(&marks[at], level, child);
                    if bits != 0 {
                        found.push((child, bits));
                    }
                }
            }
            found.drain(..parents);
        }
        found.truncate(if self.levels > 0 { usize::MAX } else { 0 });
    }
}

const _: () = assert!(BRANCHES == 1 << 4 && BRANCHES == pliant_core::internal::BLOCK_VERTICES);
