//! Bridges connect loose components that would otherwise fall off: a fingertip that remeshing has cut loose,
//! which would stretch the render mesh into a spike, or an eyebrow that floats just above its face.

use glam::DVec3;
use pliant_core::internal::UnionFind;

use crate::spatial::{Bounds, TriangleBvh};
use crate::voxel::Neighbours;
use crate::{SurfaceMesh, TetMesh};

/// A part is small if it has less than this fraction of the largest part's volume.
const SMALL_PART: f64 = 0.01;
/// The widest gap across which a small part is bridged, as a fraction of the model's size.
const MAX_GAP: f64 = 0.03;

/// Pairs of collision vertices, in separate parts, that the simulation mesh must join.
pub(super) fn find(collision: &TetMesh, render: &SurfaceMesh) -> Vec<[u32; 2]> {
    let mut sets = UnionFind::new(collision.points.len());
    for tet in &collision.tets {
        tet.iter().for_each(|&vertex| sets.join(tet[0] as usize, vertex as usize));
    }
    let parts = sets.into_labels();
    let part = |vertex: u32| parts[vertex as usize] as usize;
    let mut volumes = vec![0.0; parts.iter().max().map_or(0, |&last| last as usize + 1)];
    if volumes.len() < 2 {
        return Vec::new();
    }
    collision.tets.iter().for_each(|&tet| volumes[part(tet[0])] += collision.signed_volume(tet));
    let largest = volumes.iter().copied().fold(0.0, f64::max);
    let is_small = |vertex: u32| volumes[part(vertex)] < SMALL_PART * largest;

    let mut boundary = Neighbours::of(collision).surface(collision);
    let mut pairs = Vec::new();
    let under: Vec<_> = render.points.iter().map(nearest(&boundary, f64::INFINITY)).collect();
    for &[a, b, c] in &render.triangles {
        for ends in [[a, b], [b, c], [c, a]] {
            if let [Some(a), Some(b)] = ends.map(|vertex| under[vertex as usize])
                && part(a) != part(b)
            {
                pairs.push([a, b]);
            }
        }
    }
    let gap = MAX_GAP * Bounds::of_triangles(&boundary).size();
    boundary.triangles.retain(|triangle| !is_small(triangle[0]));
    let near = nearest(&boundary, gap);
    let small = (0..).zip(&collision.points).filter(|&(vertex, _)| is_small(vertex));
    pairs.extend(small.filter_map(|(vertex, point)| Some([vertex, near(point)?])));

    // Keep a minimum spanning forest of the pairs (Kruskal's algorithm).
    let point = |vertex: u32| collision.points[vertex as usize];
    let length = |&[a, b]: &[u32; 2]| point(a).distance_squared(point(b));
    pairs.sort_by(|a, b| length(a).total_cmp(&length(b)));
    let mut joined = UnionFind::new(volumes.len());
    pairs.retain(|&[a, b]| {
        let apart = joined.find(part(a)) != joined.find(part(b));
        joined.join(part(a), part(b));
        apart
    });
    pairs
}

/// Gives the nearest corner of the triangle nearest to a point, if that is within `radius`.
fn nearest(surface: &SurfaceMesh, radius: f64) -> impl Fn(&DVec3) -> Option<u32> {
    let bvh = TriangleBvh::new(surface);
    move |&point| {
        let (triangle, ..) = bvh.nearest_within(point, radius)?;
        let distance = |&vertex: &u32| surface.points[vertex as usize].distance_squared(point);
        let corners = surface.triangles[triangle as usize].into_iter();
        corners.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
