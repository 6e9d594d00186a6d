//! Finds where edges already pass through faces.

use glam::Vec3;
use pliant_core::internal::{BRANCHES, BodyPair, Topology, soft};

use super::soft_island::{SoftIsland, vector};
use crate::lanes::{Lanes, set_bits};

impl SoftIsland {
    /// Marks the vertices of edges and faces that intersect. Call it in the first round of a step.
    #[inline(always)]
    pub fn find_intersections<L: Lanes>(&mut self, body_pair: &BodyPair, found: &mut Vec<usize>) {
        let [first, second] = body_pair.participants.map(|index| &self.body_ranges[index as usize]);
        let is_alone = std::ptr::eq(first, second);
        for (range, other) in
            [(first, second), (second, first)].into_iter().skip(usize::from(is_alone))
        {
            let (edges, faces) = (&range.trees[Topology::EDGES], &other.trees[Topology::FACES]);
            for leaf in 0..edges.leaf_count() {
                let (node, region) = edges.leaf(&self.nodes, leaf);
                faces.find::<L>(&self.nodes, (&region, true), 0, found);
                for &near_leaf in found.iter().take(soft::MAX_NEIGHBOURS as usize / BRANCHES) {
                    let (near, near_region) = faces.leaf(&self.nodes, near_leaf);
                    for lane in set_bits(node.overlapping::<L>(&near_region)) {
                        let [a, b, _] =
                            range.topology().lists[Topology::EDGES][leaf * BRANCHES + lane];
                        let mut bits = near.overlapping::<L>(&node.child(lane));
                        if is_alone {
                            bits &= !(near.having::<L>(a, 3) | near.having::<L>(b, 3));
                        }
                        let edge = [a, b].map(|slot| range.vertices.start + slot as usize);
                        for near_lane in set_bits(bits) {
                            let face = other.topology().lists[Topology::FACES]
                                [near_leaf * BRANCHES + near_lane];
                            let face = face.map(|slot| other.vertices.start + slot as usize);
                            let place = |vertex: usize| vector(self.starts[vertex]);
                            if pierces(edge.map(place), face.map(place)) {
                                edge.iter()
                                    .chain(&face)
                                    .for_each(|&vertex| self.is_intersecting[vertex] = true);
                                self.has_intersections = true;
                            }
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn pierces([from, to]: [Vec3; 2], face: [Vec3; 3]) -> bool {
    let ([a, b, c], along) = (face.map(|corner| corner - from), to - from);
    let normal = (b - a).cross(c - a);
    // Within a thousandth of a radian of the face's plane, a crossing may be mere rounding.
    let (rise, height) = (normal.dot(along), normal.dot(a));
    if height * (rise - height) <= 0.0
        || rise * rise < 1e-6 * normal.length_squared() * along.length_squared()
    {
        return false;
    }
    [a.cross(b), b.cross(c), c.cross(a)].iter().all(|side| side.dot(along) * rise >= 0.0)
}
