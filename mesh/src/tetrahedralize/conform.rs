//! Conforming Delaunay refinement: keeps the cells that are inside the surface, and splits the
//! surface's edges until it agrees with their boundary.

use super::adjacency::Adjacency;
use super::delaunay::Delaunay;
use super::geometry::{at, centroid, edges, enclosed_volume, quality, rounded};
use super::interior::interior_points;
use super::target::Target;
use super::{Limits, VOLUME_TOLERANCE, failure};
use crate::tets::FACES;
use crate::{MeshError, SurfaceMesh, TetMesh};

const MAX_ROUNDS: usize = 48;
const FEW_BAD_EDGES: usize = 32;

/// The solid and its boundary. The surface's vertices keep their indices, and some vertices
/// belong to no tetrahedron.
pub(super) fn conform(
    surface: &Target,
    limits: Limits,
) -> Result<(TetMesh, Vec<[u32; 3]>), MeshError> {
    let SurfaceMesh { points, triangles } = &surface.mesh;
    let max_points = 4 * points.len() + 30_000;
    let too_intricate = || failure(&format!("would need over {max_points} vertices"));
    let seeds = points.iter().map(|&point| rounded(point)).chain(interior_points(surface));
    let delaunay = Delaunay::new(seeds.collect(), 16 * max_points).ok_or_else(too_intricate)?;
    let all_edges = triangles.iter().flat_map(|&triangle| edges(triangle));
    let all_edges: Vec<_> = all_edges.filter(|[a, b]| a < b).collect();
    let mut refined = Adjacency::new(triangles.clone(), points.len());
    let mut refiner = Refiner { surface, limits, delaunay, reach: limits.distance };
    let mean_edge =
        all_edges.iter().map(|&edge| refiner.length(edge)).sum::<f64>() / all_edges.len() as f64;
    refined.flip_flat(&refiner.delaunay.points, all_edges, refiner.flatness());

    let volume = enclosed_volume(points, triangles);
    for _ in 0..MAX_ROUNDS {
        let boundary = refiner.classify();
        let mut bad_edges = refiner.edges_to_split(&refined, &boundary);
        // Where the surface crosses itself no split helps, and the bad edges multiply.
        let fineness = if bad_edges.len() > FEW_BAD_EDGES { 4.0 } else { 64.0 };
        let shortest = (refiner.reach.min(0.5 * mean_edge) / fineness).max(8.0 * limits.rounding);
        bad_edges.retain(|&edge| refiner.length(edge) > shortest);
        if bad_edges.is_empty() {
            let extracted = enclosed_volume(&refiner.delaunay.points, &boundary.triangles);
            if (extracted / volume - 1.0).abs() < 0.3 * VOLUME_TOLERANCE
                || refiner.reach < limits.distance / 64.0
            {
                break;
            }
            refiner.reach /= 2.0;
        }
        for edge in bad_edges {
            refiner.split(&mut refined, edge);
            let Delaunay { points, cells, .. } = &refiner.delaunay;
            if points.len() > max_points || cells.len() > 16 * max_points {
                return Err(too_intricate());
            }
        }
    }
    let boundary = refiner.classify();
    let Delaunay { points, cells, .. } = refiner.delaunay;
    for (from, to, cause) in
        [(&boundary, &refined, "would join limbs"), (&refined, &boundary, "would tear")]
    {
        let is_wrong = |edge: &[u32; 2]| {
            edge.iter().all(|&vertex| !to.fan(vertex).is_empty())
                && !to.connects(&points, *edge, limits.tolerance)
        };
        if let Some([a, _]) =
            from.triangles.iter().flat_map(|&triangle| edges(triangle)).find(is_wrong)
        {
            return Err(failure(&format!("{cause} near {}", points[a as usize].as_vec3())));
        }
    }
    let solid = cells.iter().filter(|cell| cell.inside == Some(true));
    Ok((TetMesh { points, tets: solid.map(|cell| cell.corners).collect() }, boundary.triangles))
}

struct Refiner<'a> {
    surface: &'a Target,
    limits: Limits,
    delaunay: Delaunay,
    /// How far the boundary may be from the surface. It shrinks while the volume is wrong.
    reach: f64,
}

impl Refiner<'_> {
    /// Decides which of the new cells are inside, and returns the boundary.
    fn classify(&mut self) -> Adjacency {
        let Delaunay { points, cells, .. } = &mut self.delaunay;
        let bvh = &self.surface.bvh;
        for cell in cells.iter_mut().filter(|cell| cell.inside.is_none()) {
            let corners = at(points, cell.corners);
            let centre = centroid(&corners);
            // Flat cells on a flat face would fall to either side by rounding alone.
            let on_surface = || bvh.is_within(centre, self.limits.rounding);
            let inside = bvh.winding_number(centre) > 0.5;
            cell.inside = Some(inside && !(quality(corners) < 0.05 && on_surface()));
        }
        let is_inside =
            |cell: u32| cells.get(cell as usize).is_some_and(|c| c.inside == Some(true));
        let mut faces = Vec::new();
        for cell in cells.iter().filter(|cell| cell.inside == Some(true)) {
            let open = (0..4).filter(|&face| !is_inside(cell.neighbours[face]));
            faces.extend(open.map(|face| FACES[face].map(|corner| cell.corners[corner])));
        }
        Adjacency::new(faces, points.len())
    }

    /// Edges of `refined`, the surface as split so far, where the boundary strays from it, is
    /// connected differently or is not a manifold. Elsewhere the two may differ.
    fn edges_to_split(&self, refined: &Adjacency, boundary: &Adjacency) -> Vec<[u32; 2]> {
        let points = &self.delaunay.points;
        let reach = |edge| self.reach.min(0.5 * self.length(edge));
        let follows = |triangle: [u32; 3], other: &Adjacency, target: &Target| {
            other.has_triangle(triangle)
                || edges(triangle).iter().all(|&edge| other.connects(points, edge, reach(edge)))
                    && target.far_point(at(points, triangle), self.reach).is_none()
        };
        // An edge that the boundary lacks is the likely cause, and the longest most of all.
        let worst_edge = |triangles: &[u32]| {
            let triangles = triangles.iter().map(|&index| refined.triangles[index as usize]);
            let key =
                |&[a, b]: &[u32; 2]| (!boundary.has_edge(a, b), self.length([a, b]).to_bits());
            triangles.filter(|&t| !boundary.has_triangle(t)).flat_map(edges).max_by_key(key)
        };

        let pinched: Vec<_> =
            (0..points.len() as u32).map(|vertex| !boundary.is_manifold_at(vertex)).collect();
        let mut is_bad = pinched.clone();
        // A vertex that has all its own triangles is pinched by those of another place.
        let is_intruder = |v: u32| pinched[v as usize] && worst_edge(refined.fan(v)).is_none();
        for &face in &boundary.triangles {
            if !follows(face, refined, self.surface)
                || !refined.has_triangle(face) && face.into_iter().any(is_intruder)
            {
                face.iter().for_each(|&vertex| is_bad[vertex as usize] = true);
            }
        }
        let at_vertices = (0..points.len() as u32).filter(|&vertex| is_bad[vertex as usize]);
        let mut bad_edges: Vec<_> =
            at_vertices.filter_map(|v| worst_edge(refined.fan(v))).collect();

        let triangles = boundary.triangles.clone();
        let extracted = Target::new(SurfaceMesh { points: points.clone(), triangles });
        for (index, &triangle) in refined.triangles.iter().enumerate() {
            if !follows(triangle, boundary, &extracted) {
                bad_edges.extend(worst_edge(&[index as u32]));
            }
        }
        bad_edges.iter_mut().for_each(|edge| edge.sort_unstable());
        bad_edges.sort_unstable();
        bad_edges.dedup();
        bad_edges
    }

    fn split(&mut self, refined: &mut Adjacency, [a, b]: [u32; 2]) {
        if !refined.has_edge(a, b) {
            return;
        }
        let given = self.surface.mesh.points.len() as u32;
        let length = self.length([a, b]);
        // Edges that meet at a sharp angle stop displacing each other once they are cut at the
        // same distance from their corner, so cut at a power of two (Ruppert 1995).
        let power_of_two = f64::from_bits((length / 1.5).to_bits() & (0x7ff << 52));
        let along = if a < given && b >= given { power_of_two / length } else { 0.5 };
        let [from, to] = at(&self.delaunay.points, [a, b]);
        let middle = self.delaunay.add(rounded(from.lerp(to, along)), a);
        let opposite = refined.split([a, b], middle);
        refined.flip_flat(&self.delaunay.points, opposite, self.flatness());
    }

    fn flatness(&self) -> f64 {
        (self.reach / 256.0).max(self.limits.rounding)
    }

    fn length(&self, edge: [u32; 2]) -> f64 {
        let [from, to] = at(&self.delaunay.points, edge);
        from.distance(to)
    }
}
