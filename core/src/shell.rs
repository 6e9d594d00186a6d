//! The faces and edges of a soft body that make contacts.

use glam::DVec3;

use crate::contents::Contents;
use crate::surface::{ordered, sorted_sides};
use crate::vertex::corners;
use crate::{ConstraintKind, Rod};

/// A face, or an edge of a rope with its second end twice.
#[derive(Clone, Copy)]
pub struct Patch {
    /// The slots of its corners.
    pub slots: [u32; 3],
    /// Bit `i` is set if it owns the edge from corner `i` to the next. Each edge has one owner.
    pub sides: u32,
}

/// A body's collision surface, on which face contacts act.
pub struct Shell {
    /// By their lowest slot, so that neighbours in the list are near each other.
    pub patches: Vec<Patch>,
    /// As built, every patch fits in a ball of this radius, in m.
    pub radius: f32,
    /// Whether any patch is a rope's.
    pub has_ropes: bool,
}

impl Shell {
    pub(crate) fn new(contents: &Contents) -> Self {
        let (mut triangles, slot_of_vertex) =
            (surface(contents), &contents.schedule.slot_of_vertex);
        let slots = |triangle: &[u32; 3]| triangle.map(|vertex| slot_of_vertex[vertex as usize]);
        triangles.sort_by_key(|triangle| slots(triangle).into_iter().min());
        let mut patches: Vec<_> =
            triangles.iter().map(|t| Patch { slots: slots(t), sides: 0 }).collect();
        for edge in sorted_sides(&triangles).chunk_by(|a, b| a.ends == b.ends) {
            let (face, ends) = (edge[0].face as usize, edge[0].ends);
            let is_it =
                |&i: &usize| ordered([triangles[face][i], triangles[face][(i + 1) % 3]]) == ends;
            if let Some(side) = (0..3).find(is_it).filter(|_| ends[0] != ends[1]) {
                patches[face].sides |= 1 << side;
            }
        }
        let radii = triangles.iter().map(|&t| enclosing_radius(corners(&contents.vertices, t)));
        Self {
            has_ropes: triangles.len() > contents.faces.len(),
            patches,
            radius: radii.fold(0.0, f64::max) as f32,
        }
    }
}

/// A body's faces, and its ropes: the edges and rods with an end that is in no face and no tetrahedron.
pub(crate) fn surface(contents: &Contents) -> Vec<[u32; 3]> {
    let in_volumes = contents.cells().flatten();
    let is_covered = covered_vertices(contents.vertices.len(), &contents.faces, in_volumes);
    let edges = contents.constraints(ConstraintKind::Edge).iter();
    let edges = edges.map(|edge| [edge.vertices()[0], edge.vertices()[1]]);
    let ropes = edges
        .chain(contents.rods.rods.iter().map(Rod::vertices))
        .filter(|ends| ends.iter().any(|&end| !is_covered[end as usize]));
    contents.faces.iter().copied().chain(ropes.map(|ends| [ends[0], ends[1], ends[1]])).collect()
}

/// For each vertex, whether it is in a face or a tetrahedron. The others are a rope's.
pub(crate) fn covered_vertices(
    count: usize,
    faces: &[[u32; 3]],
    in_volumes: impl Iterator<Item = u32>,
) -> Vec<bool> {
    let mut is_covered = vec![false; count];
    let covered = faces.as_flattened().iter().copied().chain(in_volumes);
    covered.for_each(|vertex| is_covered[vertex as usize] = true);
    is_covered
}

fn enclosing_radius([a, b, c]: [DVec3; 3]) -> f64 {
    let squares = [b - a, c - b, a - c].map(DVec3::length_squared);
    let longest = squares.into_iter().fold(0.0, f64::max);
    if 2.0 * longest >= squares.iter().sum() {
        return longest.sqrt() / 2.0;
    }
    squares.iter().product::<f64>().sqrt() / (2.0 * (b - a).cross(c - a).length())
}
