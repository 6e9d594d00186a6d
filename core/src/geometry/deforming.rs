//! A triangle mesh whose vertices move in straight lines through one step.
//!
//! Its BVH is built once and refitted in each step. The boxes are swept in a frame that moves with the mesh's mean
//! velocity, so they stay tight on a character that runs.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::{Aabb, Bvh, TriangleBvh};

/// The triangles in a leaf of the BVH.
pub const LEAF_TRIANGLES: usize = 16;

/// A vertex this far behind a one-sided mesh that deforms is still brought to its front, in m.
pub const DEFORMING_RECOVERY_DEPTH: f32 = 0.03;

/// A vertex has a second contact with a mesh that deforms, if the cosine between their normals is under this.
pub const UNLIKE_COSINE: f32 = 0.5;

/// A leaf of the BVH. One that has too few triangles repeats its last.
pub struct TriangleLeaf {
    /// For each corner, its vertex in each triangle.
    pub corners: [[u32; LEAF_TRIANGLES]; 3],
    /// Each triangle's index in the mesh at rest, which has its material and its lifts.
    pub facets: [u32; LEAF_TRIANGLES],
    vertices: Range<usize>,
}

/// What stays the same from step to step.
pub struct MeshTopology {
    tree: Bvh,
    /// Indexed by the BVH's items.
    pub leaves: Vec<TriangleLeaf>,
    /// The vertices of each leaf, each once.
    vertices: Vec<u32>,
}

impl MeshTopology {
    /// `corners` gives the vertices of a triangle that `rest` was made from.
    pub(crate) fn new(rest: &TriangleBvh, corners: impl Fn(usize) -> [u32; 3]) -> Self {
        let mut items =
            Vec::from_iter((0..).zip(rest.facets.iter().map(|facet| Aabb::of(facet.corners))));
        let (mut tree, mut leaves, mut vertices) = (Bvh::default(), Vec::new(), Vec::new());
        tree.add_subtree(&mut items, &mut |items| {
            if items.len() > LEAF_TRIANGLES {
                return false;
            }
            let mut facets = std::array::from_fn(|lane| items[lane.min(items.len() - 1)].0);
            facets[..items.len()].sort_unstable();
            let triangles =
                facets.map(|facet| corners(rest.facets[facet as usize].triangle as usize));
            let mut used = triangles.concat();
            used.sort_unstable();
            used.dedup();
            let corners = [0, 1, 2].map(|corner| triangles.map(|triangle| triangle[corner]));
            leaves.push(TriangleLeaf {
                corners,
                facets,
                vertices: vertices.len()..vertices.len() + used.len(),
            });
            vertices.extend(used);
            true
        });
        let nodes = tree.nodes.iter_mut().filter(|node| node.item != u32::MAX);
        nodes.zip(0..).for_each(|(node, leaf)| node.item = leaf);
        Self { tree, leaves, vertices }
    }
}

/// The mesh in one step, in its collider's frame.
pub struct DeformingMesh {
    /// Its triangles.
    pub topology: Arc<MeshTopology>,
    /// Each vertex's position as the step begins, and its velocity relative to `drift`. `w` is 0.
    pub vertices: Vec<[Vec4; 2]>,
    /// The mean velocity, in m/s.
    pub drift: Vec3,
    /// The boxes hold all that the leaves sweep, in the frame that moves with `drift`.
    pub tree: Bvh,
    /// How far any vertex goes, in m.
    pub(crate) travel: f32,
}

impl DeformingMesh {
    /// The vertices go `share` of the way from `from` to `to` in `duration` seconds. Both are yet to be scaled.
    pub(crate) fn new(
        topology: Arc<MeshTopology>,
        [from, to]: [&[Vec3]; 2],
        scale: Vec3,
        [share, duration]: [f32; 2],
    ) -> Self {
        let (scale, mut sum, mut travel) = (scale.extend(0.0), Vec4::ZERO, 0.0f32);
        let rate = scale * (share / duration);
        let mut vertices = Vec::from_iter(from.iter().zip(to).map(|(from, to)| {
            let (from, to) = (from.extend(0.0), to.extend(0.0));
            let velocity = (to - from) * rate;
            sum += velocity;
            travel = velocity.truncate().length_squared().max(travel);
            [from * scale, velocity]
        }));
        let drift = sum / vertices.len() as f32;
        vertices.iter_mut().for_each(|[_, velocity]| *velocity -= drift);
        let mut tree = Bvh::default();
        tree.refit_from(&topology.tree, |leaf| {
            let (mut min, mut max) = (Vec4::INFINITY, Vec4::NEG_INFINITY);
            for &vertex in &topology.vertices[topology.leaves[leaf].vertices.clone()] {
                let [start, velocity] = vertices[vertex as usize];
                let end = start + velocity * duration;
                (min, max) = (min.min(start.min(end)), max.max(start.max(end)));
            }
            Aabb { min: min.truncate(), max: max.truncate() }
        });
        Self { topology, vertices, drift: drift.truncate(), tree, travel: travel.sqrt() * duration }
    }
}
