//! A bounding volume hierarchy (BVH) with stackless traversal, so that a shader can walk it too.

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

    /// Converts `bounds` to `f32`, rounding outwards.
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

    /// The squared distance to `point`, or 0 inside.
    #[inline]
    pub fn distance_squared(self, point: Vec3) -> f32 {
        self.gap_squared(Self { min: point, max: point })
    }

    /// The squared distance between the boxes, or 0 if they overlap.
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

    /// A box round this one, which is given in the frame that has `centre` and `axes`.
    #[inline]
    pub fn placed_at(self, centre: Vec3, axes: Mat3) -> Self {
        let (middle, half_size) =
            (centre + axes * self.middle(), axes.abs() * (self.max - self.middle()));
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

/// A kind of box that a [`Bvh`] can hold. Cooking has one in f64.
pub trait BvhBounds: Copy {
    /// The smallest box round both.
    fn union(self, other: Self) -> Self;
    /// The centre along one axis.
    fn centre_on(&self, axis: usize) -> f64;
    /// The axis along which the centres of the boxes spread furthest.
    fn widest_axis(leaves: &[(u32, Self)]) -> usize;
}

impl BvhBounds for Aabb {
    fn union(self, other: Self) -> Self {
        self.union(other)
    }

    fn centre_on(&self, axis: usize) -> f64 {
        self.middle()[axis].into()
    }

    fn widest_axis(leaves: &[(u32, Self)]) -> usize {
        let spread = Self::of(leaves.iter().map(|leaf| leaf.1.middle()));
        (spread.max - spread.min).max_position()
    }
}

/// A node of a [`Bvh`].
pub struct Node<B = Aabb> {
    /// The box round all the items below it.
    pub bounds: B,
    /// The first node after this one's subtree.
    pub end: u32,
    /// The item of a leaf, and else `u32::MAX`.
    pub item: u32,
}

/// A binary bounding volume hierarchy, which finds numbered items by their boxes.
pub struct Bvh<B = Aabb> {
    /// Depth first, so a node's first child follows it.
    pub nodes: Vec<Node<B>>,
}

impl<B> Default for Bvh<B> {
    fn default() -> Self {
        Self { nodes: Vec::new() }
    }
}

impl<B: BvhBounds> Bvh<B> {
    /// Replaces the items, and keeps the memory.
    pub fn rebuild(&mut self, leaves: &mut [(u32, B)]) {
        self.nodes.clear();
        self.nodes.reserve_exact((2 * leaves.len()).saturating_sub(1));
        self.add_subtree(leaves, &mut |leaves| leaves.len() == 1);
    }

    /// Halves `leaves` until `is_leaf`, which sees the items of each node in the nodes' order, and must
    /// accept a single one. A leaf gets the number of its first item.
    pub fn add_subtree(
        &mut self,
        leaves: &mut [(u32, B)],
        is_leaf: &mut impl FnMut(&[(u32, B)]) -> bool,
    ) {
        let (root, Some(&(item, bounds))) = (self.nodes.len(), leaves.first()) else { return };
        self.nodes.push(Node { bounds, end: 0, item });
        if is_leaf(leaves) {
            self.nodes[root].bounds = leaves[1..].iter().fold(bounds, |all, b| all.union(b.1));
        } else {
            let (axis, half) = (B::widest_axis(leaves), leaves.len() / 2);
            // With ties broken, the halves do not depend on the library's way of selecting.
            leaves.select_nth_unstable_by(half, |a, b| {
                a.1.centre_on(axis).total_cmp(&b.1.centre_on(axis)).then(a.0.cmp(&b.0))
            });
            self.add_subtree(&mut leaves[..half], is_leaf);
            self.add_subtree(&mut leaves[half..], is_leaf);
            (self.nodes[root].bounds, self.nodes[root].item) =
                (self.round_children(root), u32::MAX);
        }
        self.nodes[root].end = self.nodes.len() as u32;
    }

    /// The children of an inner node.
    pub fn children(&self, node: usize) -> [usize; 2] {
        [node + 1, self.nodes[node + 1].end as usize]
    }

    /// The box round both children of a node that is no leaf.
    pub fn round_children(&self, node: usize) -> B {
        let [a, b] = self.children(node);
        self.nodes[a].bounds.union(self.nodes[b].bounds)
    }

    /// The items whose boxes, and all boxes above them, pass `test`.
    #[inline]
    pub fn search(&self, mut test: impl FnMut(B) -> bool) -> impl Iterator<Item = usize> {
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
}

impl Bvh {
    /// The items are numbered in the order they come.
    pub(crate) fn new(boxes: impl Iterator<Item = Aabb>) -> Self {
        let mut tree = Self::default();
        tree.rebuild(&mut (0..).zip(boxes).collect::<Vec<_>>());
        tree
    }

    /// The box round all items.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::EMPTY, |root| root.bounds)
    }

    /// The items whose boxes overlap `region`.
    #[inline]
    pub fn overlapping(&self, region: Aabb) -> impl Iterator<Item = usize> {
        self.search(move |bounds| bounds.overlaps(region))
    }

    /// Takes the structure of `built`, and fits it to the items' new boxes. The memory is kept.
    pub(crate) fn refit_from(&mut self, built: &Self, bounds_of: impl Fn(usize) -> Aabb) {
        self.nodes.clear();
        self.nodes.extend(built.nodes.iter().map(|node| Node { ..*node }));
        // Children come after their parent.
        for index in (0..self.nodes.len()).rev() {
            self.nodes[index].bounds = match self.nodes[index].item {
                u32::MAX => self.round_children(index),
                item => bounds_of(item as usize),
            };
        }
    }

    /// Visits the items whose boxes have a `distance` of `limit` or less, the nearer branch first.
    /// What `visit` returns lowers the limit.
    #[inline]
    pub fn visit_nearest(
        &self,
        distance: impl Fn(Aabb) -> Option<f64>,
        mut limit: f64,
        mut visit: impl FnMut(usize) -> Option<f64>,
    ) {
        let entry = |index: usize| Some((distance(self.nodes.get(index)?.bounds)?, index));
        // One node waits at each level, and halving 2^32 items gives 33 levels.
        let (mut waiting, mut count) = ([None; 34], 1);
        waiting[0] = entry(0);
        while count > 0 {
            count -= 1;
            let Some((_, index)) = waiting[count].filter(|next| next.0 <= limit) else { continue };
            if self.nodes[index].item != u32::MAX {
                limit = visit(self.nodes[index].item as usize).map_or(limit, |new| new.min(limit));
                continue;
            }
            let [a, b] = self.children(index).map(entry);
            [waiting[count], waiting[count + 1]] = if a < b { [b, a] } else { [a, b] };
            count += 2;
        }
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
        let tree = Bvh::new(boxes.iter().copied());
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
