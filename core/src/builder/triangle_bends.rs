//! Triangle bends through each vertex, between those of its neighbours that lie opposite each other.

use std::collections::HashSet;

use super::attributes::PerVertex;
use crate::adjacency::Adjacency;
use crate::constraint::{Definition, Definitions};
use crate::shell::covered_vertices;
use crate::surface::{ordered, sorted_sides};
use crate::{TriangleBend, Vertex};

/// The cosine of 120°. Three vertices of a face mesh that make a sharper angle are no line of it.
const SHARPEST: f64 = -0.499;
/// A hub with more neighbours than this looks among only so many, which keeps the search linear.
const MAX_CANDIDATES: usize = 32;

pub(super) fn create(
    vertices: &[Vertex],
    faces: &[[u32; 3]],
    attributes: PerVertex,
    constraints: &mut Definitions,
) {
    let in_volumes = constraints.kinds.volumes.iter().flat_map(Definition::vertices);
    let in_volumes =
        in_volumes.chain(constraints.kinds.tetrahedra.iter().flat_map(|tet| tet.vertices));
    let is_covered = covered_vertices(vertices.len(), faces, in_volumes);
    let edges = constraints.all_edges();
    let ropes = edges.iter().map(|edge| ordered(edge.vertices()));
    let ropes = ropes.filter(|ends| ends.iter().any(|&end| !is_covered[end as usize]));
    let mut sides: Vec<_> = sorted_sides(faces).iter().map(|side| side.ends).chain(ropes).collect();
    sides.sort_unstable();
    sides.dedup();
    let neighbours =
        Adjacency::new(vertices.len(), sides.iter().flat_map(|&[a, b]| [(a, b), (b, a)]));

    let key = |[p, v, q]: [u32; 3]| (v, ordered([p, q]));
    let mut bent: HashSet<_> =
        constraints.kinds.triangle_bends.iter().map(|bend| key(bend.vertices())).collect();
    for v in 0..vertices.len() as u32 {
        let (settings, around) = (attributes.of(v), neighbours.of(v));
        let Some(compliance) = settings.bend_compliance else { continue };
        let is_rope = around.len() == 2 && !is_covered[v as usize];
        let towards = |other: u32| {
            (vertices[other as usize].point() - vertices[v as usize].point()).normalize_or_zero()
        };
        for &p in around {
            let others = around.iter().filter(|&&q| q != p).take(MAX_CANDIDATES);
            let cosines = others.map(|&q| (towards(p).dot(towards(q)), q));
            let Some((cosine, q)) = cosines.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            if (is_rope || cosine < SHARPEST) && bent.insert(key([p, v, q])) {
                let bend = TriangleBend::new([p, v, q]).with_compliance(compliance);
                constraints.kinds.triangle_bends.push(bend.with_damping(settings.damping));
            }
        }
    }
}
