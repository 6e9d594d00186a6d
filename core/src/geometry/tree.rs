//! A tree of bounding boxes that is walked without a stack, so that a shader can walk it too.

use glam::{Mat3, Vec3};

use crate::Bounds;

/// A box along the axes of some frame.
#[derive(Clone, Copy, Debug)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Aabb {
    /// Holds nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The smallest box round `points`.
    #[inline]
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    /// Rounded outwards.
    pub(crate) fn around(bounds: Bounds) -> Self {
        let (min, max) = (bounds.min.as_vec3(), bounds.max.as_vec3());
        Self { min: min.map(f32::next_down), max: max.map(f32::next_up) }
    }

    /// The smallest box round both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Larger by `margin` on every side.
    #[inline]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Whether they have a point in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Zero inside.
    #[inline]
    pub fn distance_squared(self, point: Vec3) -> f32 {
        self.gap_squared(Self { min: point, max: point })
    }

    /// Zero if they overlap.
    #[inline]
    pub fn gap_squared(self, other: Self) -> f32 {
        (self.min - other.max).max(other.min - self.max).max(Vec3::ZERO).length_squared()
    }

    /// A box round this one, in the frame that has `centre` and `axes`.
    #[inline]
    pub fn seen_from(self, centre: Vec3, axes: Mat3) -> Self {
        let middle = axes.transpose() * (self.middle() - centre);
        let half_size = axes.transpose().abs() * (self.max - self.middle());
        Self { min: middle - half_size, max: middle + half_size }
    }

    /// The centre.
    #[inline]
    pub fn middle(self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    pub(crate) fn widened(self) -> Bounds {
        Bounds { min: self.min.as_dvec3(), max: self.max.as_dvec3() }
    }
}

/// Of a [`Tree`].
pub struct Node {
    /// Round all the items below it.
    pub bounds: Aabb,
    /// The first node after this one's subtree.
    pub end: u32,
    /// `u32::MAX`, except in a leaf.
    pub item: u32,
}

/// Finds numbered items by their boxes.
#[derive(Default)]
pub struct Tree {
    /// Depth first, so a node's first child follows it.
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The items are numbered in the order they come.
    pub(crate) fn new(boxes: impl Iterator<Item = Aabb>) -> Self {
        let mut tree = Self::default();
        tree.rebuild(&mut (0..).zip(boxes).collect::<Vec<_>>());
        tree
    }

    /// Replaces the items, and keeps the memory.
    pub(crate) fn rebuild(&mut self, leaves: &mut [(u32, Aabb)]) {
        self.nodes.clear();
        self.nodes.reserve_exact((2 * leaves.len()).saturating_sub(1));
        if !leaves.is_empty() {
            self.add_subtree(leaves);
        }
    }

    fn add_subtree(&mut self, leaves: &mut [(u32, Aabb)]) {
        let root = self.nodes.len();
        self.nodes.push(Node { bounds: leaves[0].1, end: 0, item: leaves[0].0 });
        if leaves.len() > 1 {
            let spread = Aabb::of(leaves.iter().map(|leaf| leaf.1.middle()));
            let (axis, half) = ((spread.max - spread.min).max_position(), leaves.len() / 2);
            // With ties broken, the halves do not depend on the library's way of selecting.
            leaves.select_nth_unstable_by(half, |a, b| {
                a.1.middle()[axis].total_cmp(&b.1.middle()[axis]).then(a.0.cmp(&b.0))
            });
            self.add_subtree(&mut leaves[..half]);
            let second = self.nodes.len();
            self.add_subtree(&mut leaves[half..]);
            self.nodes[root].bounds = self.nodes[root + 1].bounds.union(self.nodes[second].bounds);
            self.nodes[root].item = u32::MAX;
        }
        self.nodes[root].end = self.nodes.len() as u32;
    }

    /// Round all items.
    pub fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::EMPTY, |root| root.bounds)
    }

    /// The items whose boxes, and all boxes above them, pass `test`.
    #[inline]
    pub fn search(&self, mut test: impl FnMut(Aabb) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let node = self.nodes.get(next)?;
                let passes = test(node.bounds);
                next = if passes { next + 1 } else { node.end as usize };
                if passes && node.item != u32::MAX {
                    return Some(node.item as usize);
                }
            }
        })
    }

    /// How far the nearest item's box is from `region`. `None` beyond `limit`.
    #[inline]
    pub fn gap(&self, region: Aabb, limit: f32) -> Option<f32> {
        let (mut next, mut least) = (0, limit * limit);
        while let Some(node) = self.nodes.get(next).filter(|_| least > 0.0) {
            let squared = node.bounds.gap_squared(region);
            next = if squared < least { next + 1 } else { node.end as usize };
            least = if node.item == u32::MAX { least } else { least.min(squared) };
        }
        (least < limit * limit).then(|| least.sqrt())
    }

    /// The items whose boxes overlap `region`.
    #[inline]
    pub fn overlapping(&self, region: Aabb) -> impl Iterator<Item = usize> {
        self.search(move |bounds| bounds.overlaps(region))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_search_of_all_items_finds() {
        let scattered = |i: u32| [7, 11, 13].map(|step| (i * i * step % 101) as f32 * 0.2);
        let cube = |i: u32, size| Aabb::of([scattered(i).into()]).grown(size);
        let boxes: Vec<_> = (0..300).map(|i| cube(i, 0.1 + (i % 9) as f32 * 0.3)).collect();
        let tree = Tree::new(boxes.iter().copied());
        let mut hits = 0;
        for region in (0..100).map(|i| cube(3 * i + 1, 1.0)) {
            let mut found: Vec<_> = tree.overlapping(region).collect();
            found.sort_unstable();
            let expected = (0..boxes.len()).filter(|&i| boxes[i].overlaps(region));
            assert_eq!(found, expected.collect::<Vec<_>>());
            hits += found.len();
        }
        assert!((100..10_000).contains(&hits), "the regions should hit some boxes, not all");
    }
}
