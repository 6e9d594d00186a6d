//! Marching cubes that follows the surface from cell to cell (Lorensen and Cline, "Marching cubes:
//! a high resolution 3D surface construction algorithm", 1987).
//!
//! A cell's polygons come from walking round its faces. Neighbours cut a shared face alike and
//! every triangle stays in its cell, so the result is closed, manifold and does not cross itself.

use glam::{DVec3, IVec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::field::{Field, corner};
use crate::SurfaceMesh;

/// The corners of each face of a cell, anticlockwise from outside: -x, +x, -y, +y, -z, +z.
const FACES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
/// Unit normals with a smaller dot product (26 degrees apart) have a sharp edge between them.
pub(super) const SHARP: f64 = 0.9;

pub(super) struct Contour {
    pub(super) mesh: SurfaceMesh,
    /// The model's normal at each vertex that lies on it.
    pub(super) normals: Vec<Option<DVec3>>,
    /// The vertices in the middle of polygons that a sharp edge runs through.
    pub(super) hubs: Vec<u32>,
}

/// A closed path over the faces of a cell.
struct Polygon {
    /// The inner and the outer corner of each edge that it crosses.
    edges: Vec<[usize; 2]>,
    /// Whether the path crosses one face twice, so that a diagonal could lie in that face.
    revisits: bool,
}

/// Follows every sheet of the solid's boundary that passes through one of `cells`.
pub(super) fn trace(field: &mut Field, mut cells: Vec<IVec3>) -> Contour {
    let cases: Vec<_> = (0..=u8::MAX).map(polygons).collect();
    let mesh = SurfaceMesh { points: Vec::new(), triangles: Vec::new() };
    let mut contour = Contour { mesh, normals: Vec::new(), hubs: Vec::new() };
    let mut seen = FxHashSet::default();
    cells.retain(|&cell| seen.insert(cell));
    let mut vertices = FxHashMap::default();
    let mut ring = Vec::new();
    while let Some(cell) = cells.pop() {
        let signs = field.signs(cell);
        for polygon in &cases[usize::from(signs)] {
            ring.clear();
            ring.extend(polygon.edges.iter().map(|edge| {
                let [inside, outside] = edge.map(|i| cell + corner(i));
                *vertices.entry(inside + outside).or_insert_with(|| {
                    let crossing = field.crossing(inside, outside);
                    contour.add_vertex(crossing.point, crossing.normal)
                })
            }));
            contour.fill(&ring, polygon.revisits);
        }
        for (side, face) in FACES.iter().enumerate() {
            let next = cell + IVec3::AXES[side / 2] * if side % 2 == 0 { -1 } else { 1 };
            if face.iter().any(|&i| signs >> i & 1 != signs >> face[0] & 1) && seen.insert(next) {
                cells.push(next);
            }
        }
    }
    contour
}

/// The polygons of a cell whose inner corners are the bits of `signs`, anticlockwise from outside
/// the solid. Inner corners that are diagonal on a face are joined, which keeps thin parts whole.
fn polygons(signs: u8) -> Vec<Polygon> {
    let is_inside = |corner: usize| signs >> corner & 1 == 1;
    let mut steps = Vec::new();
    for (side, face) in FACES.iter().enumerate() {
        let at = |i: usize| face[i % 4];
        for i in (0..4).filter(|&i| is_inside(at(i)) && !is_inside(at(i + 1))) {
            // One step cuts off the run of outer corners that starts after corner `i`.
            let end = (i + 2..i + 4).find(|&j| is_inside(at(j))).unwrap_or(i + 4);
            steps.push(([at(end), at(end - 1)], [at(i), at(i + 1)], side));
        }
    }
    let mut polygons = Vec::new();
    while let Some((first, mut next, side)) = steps.pop() {
        let (mut edges, mut sides) = (vec![first], 1_u8 << side);
        while let Some(found) = steps.iter().position(|step| step.0 == next) {
            let (from, to, side) = steps.swap_remove(found);
            edges.push(from);
            (next, sides) = (to, sides | 1 << side);
        }
        polygons.push(Polygon { revisits: (sides.count_ones() as usize) < edges.len(), edges });
    }
    polygons
}

impl Contour {
    fn add_vertex(&mut self, point: DVec3, normal: Option<DVec3>) -> u32 {
        self.mesh.points.push(point);
        self.normals.push(normal);
        self.normals.len() as u32 - 1
    }

    fn fill(&mut self, ring: &[u32], needs_hub: bool) {
        let normals = || ring.iter().filter_map(|&vertex| self.normals[vertex as usize]);
        let is_sharp = normals().any(|a| normals().any(|b| a.dot(b) < SHARP));
        let at = |i: usize| ring[i % ring.len()];
        let point = |i: usize| self.mesh.points[at(i) as usize];
        if is_sharp || needs_hub {
            let middle = (0..ring.len()).map(point).sum::<DVec3>() / ring.len() as f64;
            let hub = self.add_vertex(middle, None);
            self.mesh.triangles.extend((0..ring.len()).map(|i| [hub, at(i), at(i + 1)]));
            self.hubs.extend(is_sharp.then_some(hub));
        } else {
            let diagonals = |i: usize| -> f64 {
                (2..ring.len() - 1).map(|k| point(i).distance_squared(point(i + k))).sum()
            };
            let shortest = (0..ring.len()).min_by(|&a, &b| diagonals(a).total_cmp(&diagonals(b)));
            let i = shortest.unwrap_or_default();
            let fan = (1..ring.len() - 1).map(|k| [at(i), at(i + k), at(i + k + 1)]);
            self.mesh.triangles.extend(fan);
        }
    }
}
