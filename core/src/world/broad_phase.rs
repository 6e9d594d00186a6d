//! Finds the colliders near a body, through a tree of bounding boxes.

use glam::DVec3;

use super::Arena;
use crate::collider::Extent;
use crate::{Bounds, Collider};

#[derive(Default)]
pub(super) struct BroadPhase {
    /// Depth first, so a node's first child follows it.
    nodes: Vec<Node>,
    /// Planes have no bounds: each is its index, a point on it and its normal.
    half_spaces: Vec<(u32, DVec3, DVec3)>,
}

struct Node {
    bounds: Bounds,
    /// The first node after this one's subtree.
    end: usize,
    /// `Some` in a leaf.
    collider: Option<u32>,
}

impl BroadPhase {
    pub fn new(colliders: &Arena<Collider>) -> Self {
        let mut broad_phase = Self::default();
        let mut leaves = Vec::new();
        for (key, collider) in colliders.iter() {
            match collider.extent() {
                Extent::Bounded(bounds) => leaves.push((key.index, bounds)),
                Extent::HalfSpace { point, normal } => {
                    broad_phase.half_spaces.push((key.index, point, normal));
                }
            }
        }
        if !leaves.is_empty() {
            broad_phase.add_subtree(&mut leaves);
        }
        broad_phase
    }

    fn add_subtree(&mut self, leaves: &mut [(u32, Bounds)]) {
        let root = self.nodes.len();
        let bounds = leaves.iter().fold(Bounds::EMPTY, |all, leaf| all.union(leaf.1));
        let collider = (leaves.len() == 1).then(|| leaves[0].0);
        self.nodes.push(Node { bounds, end: 0, collider });
        if collider.is_none() {
            let spread = Bounds::of(leaves.iter().map(|leaf| leaf.1.middle()));
            let axis = (spread.max - spread.min).max_position();
            let half = leaves.len() / 2;
            leaves.select_nth_unstable_by(half, |a, b| {
                a.1.middle()[axis].total_cmp(&b.1.middle()[axis])
            });
            self.add_subtree(&mut leaves[..half]);
            self.add_subtree(&mut leaves[half..]);
        }
        self.nodes[root].end = self.nodes.len();
    }

    /// Replaces `found` by the colliders that may overlap `region`. They come in index order, so
    /// that the shape of the tree affects no result.
    pub fn query(&self, region: &Bounds, found: &mut Vec<u32>) {
        found.clear();
        for &(index, point, normal) in &self.half_spaces {
            let deepest = DVec3::select(normal.cmpgt(DVec3::ZERO), region.min, region.max);
            if (deepest - point).dot(normal) <= 0.0 {
                found.push(index);
            }
        }
        let mut next = 0;
        while let Some(node) = self.nodes.get(next) {
            if node.bounds.overlaps(region) {
                found.extend(node.collider);
                next += 1;
            } else {
                next = node.end;
            }
        }
        found.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn finds_what_a_search_of_all_colliders_finds() {
        let scattered = |i: u32| [7, 11, 13].map(|step| (i * i * step % 101) as f32 * 0.2);
        let mut colliders = Arena::new();
        for i in 0..300 {
            let shape = Shape::sphere(0.1 + (i % 9) as f32 * 0.3);
            colliders.insert(Collider::new(shape).with_position(scattered(i)));
        }
        let broad_phase = BroadPhase::new(&colliders);
        let mut found = Vec::new();
        let mut hits = 0;
        for i in 0..100 {
            let centre = crate::vertex::widen(scattered(3 * i + 1)) + 0.7;
            let region = Bounds::of([centre]).grown(DVec3::ONE);
            let overlaps = |collider: &Collider| matches!(collider.extent(), Extent::Bounded(bounds) if bounds.overlaps(&region));
            let expected = colliders.iter().filter(|(_, collider)| overlaps(collider));
            broad_phase.query(&region, &mut found);
            assert_eq!(found, expected.map(|(key, _)| key.index).collect::<Vec<_>>());
            hits += found.len();
        }
        assert!((100..10_000).contains(&hits), "the regions should hit some colliders, not all");
    }
}
