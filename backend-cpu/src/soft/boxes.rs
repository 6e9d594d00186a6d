//! A BVH of moving boxes: each goes in a straight line from the start of its swept bounds to their end.
//!
//! So primitives that move side by side do not overlap, however fast they are.

use pliant_core::internal::{BRANCHES, Corners, level_sizes};

use crate::block::{Row, VectorRow, registers};
use crate::lanes::{Lanes, Point, Vector, set_bits};

/// Enough levels for 2³² primitives.
const MAX_LEVELS: usize = 9;

/// The boxes of one node's children: the lowest corner at the start and the end, and then the highest.
#[derive(Clone, Default)]
pub(super) struct Node {
    pub corners: [VectorRow; 4],
    /// In a leaf, the first three slots of each child.
    pub slots: [Row; 3],
    /// A bit for each child.
    pub children: u32,
    /// A bit for each child that holds a new swept bound, if its body has any.
    pub changed: u32,
    /// Whether it is a leaf whose boxes all end where they start.
    pub is_still: bool,
}

/// The swept bounds of one body's vertices, by slot.
pub(super) struct SweptBounds<'a> {
    /// Where each bound starts, and its radius.
    pub bound_starts: &'a [Point],
    /// How far each bound moves in a substep.
    pub bound_steps: &'a [Point],
    pub are_new: &'a [bool],
    pub substeps: f32,
    /// The margin on every radius, in m.
    pub margin: f32,
}

/// One moving box, with its corners in the order of a `Node`'s.
pub(super) type Moving = [[f32; 3]; 4];

impl Node {
    #[inline(always)]
    pub fn child(&self, lane: usize) -> Moving {
        let mut moving = [[0.0; 3]; 4];
        for (corner, row) in moving.iter_mut().zip(&self.corners) {
            let Vector { x, y, z } = row.load::<f32>(lane);
            *corner = [x, y, z];
        }
        moving
    }

    /// The children that `other` may overlap at some time.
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
        bits & self.children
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
        bits & self.children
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

    /// The children of a leaf that have `slot` among their first `corners`.
    #[inline(always)]
    pub fn having<L: Lanes>(&self, slot: u32, corners: usize) -> u32 {
        let mut bits = 0;
        for row in &self.slots[..corners] {
            for lane in registers::<L>() {
                let difference = (row.load::<L>(lane) - L::splat(slot as f32)).abs();
                bits |= L::bits(difference.less_than(L::splat(0.5))) << lane;
            }
        }
        bits
    }

    /// The box round all children. A leaf's spare lanes repeat the last, and a higher node's the first.
    #[inline(always)]
    fn whole(&self) -> Moving {
        let mut moving = [[0.0; 3]; 4];
        for (index, (corner, rows)) in moving.iter_mut().zip(&self.corners).enumerate() {
            for (value, row) in corner.iter_mut().zip(&rows.0) {
                let [a, b, c, d] = [0, 4, 8, 12].map(|lane| row.load::<Point>(lane));
                let [a, b, c, d] = if index < 2 {
                    Lanes::min(Lanes::min(a, b), Lanes::min(c, d)).to_array()
                } else {
                    Lanes::max(Lanes::max(a, b), Lanes::max(c, d)).to_array()
                };
                *value = if index < 2 {
                    Lanes::min(Lanes::min(a, b), Lanes::min(c, d))
                } else {
                    Lanes::max(Lanes::max(a, b), Lanes::max(c, d))
                };
            }
        }
        moving
    }
}

/// Where the nodes of one BVH are. The highest level has one node, whose one child is the whole tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Tree {
    /// The first node of each level, from the leaves up.
    firsts: [usize; MAX_LEVELS],
    levels: usize,
    count: usize,
}

impl Tree {
    /// Its nodes start at `next`, which moves on past them.
    pub fn new(count: usize, next: &mut usize) -> Self {
        let mut tree = Self { count, ..Self::default() };
        for size in Self::sizes(count) {
            tree.firsts[tree.levels] = *next;
            tree.levels += 1;
            *next += size.div_ceil(BRANCHES);
        }
        tree
    }

    /// The size of each level. Even one primitive gets a level above its leaf.
    fn sizes(count: usize) -> impl Iterator<Item = usize> {
        level_sizes(count).chain((count == 1).then_some(1))
    }

    pub fn leaf_count(&self) -> usize {
        self.count.div_ceil(BRANCHES)
    }

    #[inline(always)]
    pub fn leaf<'a>(&self, nodes: &'a [Node], leaf: usize) -> (&'a Node, Moving) {
        let parent = &nodes[self.firsts[1] + leaf / BRANCHES];
        (&nodes[self.firsts[0] + leaf], parent.child(leaf % BRANCHES))
    }

    #[inline(always)]
    pub fn refit<L: Lanes>(
        &self,
        nodes: &mut [Node],
        (list, corners): (&[Corners], usize),
        swept: &SweptBounds,
    ) {
        for (primitives, node) in list.chunks(BRANCHES).zip(&mut nodes[self.firsts[0]..]) {
            node.changed = 0;
            for (lane, slots) in primitives.iter().enumerate() {
                let [a, b, c] = slots.map(|slot| slot as usize);
                node.changed |=
                    u32::from(swept.are_new[a] | swept.are_new[b] | swept.are_new[c]) << lane;
            }
            if node.changed == 0 {
                continue;
            }
            let mut all = [primitives[primitives.len() - 1]; BRANCHES];
            all[..primitives.len()].copy_from_slice(primitives);
            (node.children, node.is_still) = ((1 << primitives.len()) - 1, true);
            for (corner, row) in node.slots.iter().enumerate().take(corners) {
                row.0.iter().zip(&all).for_each(|(cell, slots)| cell.set(slots[corner] as f32));
            }
            for lane in registers::<L>() {
                let (low, high) = (Vector::splat([f32::MAX; 3]), Vector::splat([f32::MIN; 3]));
                let mut bounds = [low, low, high, high];
                for corner in [0, 1, 2].into_iter().take(corners) {
                    let slot = |i: usize| all[lane + i][corner] as usize;
                    let (start, radius) = Vector::split(L::gather(|i| swept.bound_starts[slot(i)]));
                    let (way, _) = Vector::split(L::gather(|i| swept.bound_steps[slot(i)]));
                    node.is_still &= !L::any(radius.less_than(L::zero()));
                    let (radius, way) =
                        (radius.abs() + L::splat(swept.margin), way * L::splat(swept.substeps));
                    let radius = Vector::new(radius, radius, radius);
                    let (low, high) = (start - radius, start + radius);
                    bounds = [
                        low.min(bounds[0]),
                        (low + way).min(bounds[1]),
                        high.max(bounds[2]),
                        (high + way).max(bounds[3]),
                    ];
                }
                for (row, corner) in node.corners.iter().zip(bounds) {
                    row.store(lane, corner);
                }
            }
        }
        for (level, size) in Self::sizes(self.count).enumerate().skip(1) {
            for parent in 0..size.div_ceil(BRANCHES) {
                let (at, count) =
                    (self.firsts[level] + parent, (size - parent * BRANCHES).min(BRANCHES));
                (nodes[at].children, nodes[at].changed) = ((1 << count) - 1, 0);
                for lane in 0..BRANCHES {
                    let child = &nodes[self.firsts[level - 1]
                        + parent * BRANCHES
                        + if lane < count { lane } else { 0 }];
                    if child.changed != 0 {
                        for (row, corner) in nodes[at].corners.iter().zip(child.whole()) {
                            row.store(lane, Vector::<f32>::splat(corner));
                        }
                        nodes[at].changed |= 1 << lane;
                    }
                }
            }
        }
    }

    /// Replaces `found` by the leaves from `least` on that `region` may overlap, in ascending
    /// order. If `region` has not changed, only leaves that have are found.
    #[inline(always)]
    pub fn find<L: Lanes>(
        &self,
        nodes: &[Node],
        (region, has_changed): (&Moving, bool),
        least: usize,
        found: &mut Vec<usize>,
    ) {
        found.clear();
        found.extend((self.count > 0).then_some(0));
        for level in (1..self.levels).rev() {
            let (parents, least) = (found.len(), least >> (4 * (level - 1)));
            for index in 0..parents {
                let parent = found[index];
                let node = &nodes[self.firsts[level] + parent];
                for lane in set_bits(
                    node.overlapping::<L>(region) & if has_changed { !0 } else { node.changed },
                ) {
                    if parent * BRANCHES + lane >= least {
                        found.push(parent * BRANCHES + lane);
                    }
                }
            }
            found.drain(..parents);
            if found.is_empty() {
                return;
            }
        }
    }
}

const _: () = assert!(BRANCHES == 1 << 4 && BRANCHES == pliant_core::internal::BLOCK_VERTICES);
