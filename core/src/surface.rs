//! What a list of faces says about a body: its edges and volume.

use glam::DVec3;

use crate::SurfaceFault;
use crate::adjacency::Adjacency;
use crate::bounds::Bounds;
use crate::vertex::{Vertex, corners};

/// One side of one face.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Side {
    /// The lower index first.
    pub ends: [u32; 2],
    pub face: u32,
    /// The face's third vertex.
    pub opposite: u32,
    /// Whether the face runs from the lower index to the higher.
    forward: bool,
}

impl Side {
    /// The hinge to another face at the same edge. Its first three vertices run the way the faces do,
    /// so that all hinges of a surface turn alike, and can be bundled.
    pub fn hinge(&self, other: &Self) -> [u32; 4] {
        let [a, b] = self.ends;
        let [c, d] = [self.opposite, other.opposite];
        if self.forward { [a, b, c, d] } else { [a, b, d, c] }
    }
}

/// All sides, with those on one edge next to each other in the order of their faces.
pub(crate) fn sorted_sides(faces: &[[u32; 3]]) -> Vec<Side> {
    let sides = (0..).zip(faces).flat_map(|(face, &[a, b, c])| {
        [[a, b, c], [b, c, a], [c, a, b]].map(|[from, to, opposite]| {
            (from.min(to), Side { ends: ordered([from, to]), face, opposite, forward: from < to })
        })
    });
    let vertices = faces.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
    let mut sides = Adjacency::new(vertices, sides).into_items();
    for fan in sides.chunk_by_mut(|a, b| a.ends[0] == b.ends[0]) {
        fan.sort_unstable_by_key(|side| u64::from(side.ends[1]) << 32 | u64::from(side.face));
    }
    sides
}

pub(crate) fn ordered<T: Copy + Ord>([a, b]: [T; 2]) -> [T; 2] {
    [a.min(b), a.max(b)]
}

/// The volume inside `faces` (m³), if they are closed and wound outwards.
pub(crate) fn enclosed_volume(
    faces: &[[u32; 3]],
    point: impl Fn(u32) -> DVec3,
) -> Result<f64, SurfaceFault> {
    if faces.is_empty() {
        return Err(SurfaceFault::NoFaces);
    }
    let mut mixed = None;
    for edge in sorted_sides(faces).chunk_by(|a, b| a.ends == b.ends) {
        if edge.len() % 2 == 1 {
            return Err(SurfaceFault::Open(edge[0].ends));
        }
        if edge.iter().filter(|side| side.forward).count() * 2 != edge.len() {
            mixed.get_or_insert(edge[0].ends);
        }
    }
    if let Some(ends) = mixed {
        return Err(SurfaceFault::MixedWinding(ends));
    }
    let bounds = Bounds::of(faces.as_flattened().iter().map(|&vertex| point(vertex)));
    let size = bounds.longest_side();
    let rounding = size * size * size * 1e-12;
    match signed_volume(faces, point) {
        volume if volume > rounding => Ok(volume),
        volume if volume < -rounding => Err(SurfaceFault::InsideOut),
        _ => Err(SurfaceFault::Flat),
    }
}

/// The volume inside closed `faces` (m³), negative if they are inside-out.
pub(crate) fn signed_volume(faces: &[[u32; 3]], point: impl Fn(u32) -> DVec3) -> f64 {
    let Some(first) = faces.first() else { return 0.0 };
    let apex = point(first[0]);
    let cone = |&[a, b, c]: &[u32; 3]| tetrahedron_volume([apex, point(a), point(b), point(c)]);
    faces.iter().map(cone).sum()
}

/// Positive if `a`, `b`, `c` run counter-clockwise seen from `d`.
pub(crate) fn tetrahedron_volume([a, b, c, d]: [DVec3; 4]) -> f64 {
    (b - a).cross(c - a).dot(d - a) / 6.0
}

/// The sides that do not lie between two tetrahedra, wound outwards.
pub(crate) fn outer_sides(
    vertices: &[Vertex],
    tetrahedra: impl Iterator<Item = [u32; 4]>,
) -> Vec<[u32; 3]> {
    let sides = tetrahedra.flat_map(|[a, b, c, d]| {
        let is_positive = tetrahedron_volume(corners(vertices, [a, b, c, d])) > 0.0;
        let [b, c] = if is_positive { [b, c] } else { [c, b] };
        [[a, c, b], [a, b, d], [b, c, d], [c, a, d]]
    });
    let keyed = |mut side: [u32; 3]| {
        let lowest = (0..3).min_by_key(|&corner| side[corner]).unwrap_or(0);
        side.rotate_left(lowest);
        ([side[0], side[1].min(side[2]), side[1].max(side[2])], side)
    };
    let mut sides: Vec<_> = sides.map(keyed).collect();
    sides.sort_unstable();
    // A tetrahedron that is listed twice repeats its sides, where a neighbour reverses them.
    sides.dedup();
    sides.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0].1).collect()
}

/// The normal, as long as the triangle's area.
pub(crate) fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) * 0.5
}
