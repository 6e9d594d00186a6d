//! Embeds the collision and render vertices in the simulation mesh, by barycentric coordinates.

mod split;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use glam::DVec3;

use crate::spatial::TriangleBvh;
use crate::voxel::{Neighbours, Voxels};
use crate::{SimulationMesh, TetMesh};

/// The longest edge of the collision mesh's boundary, in cells.
pub(crate) const LONGEST_EDGE: f64 = 1.5;
/// The step limit of a walk through tetrahedra towards a point, since such a walk can cycle.
const MAX_WALK: usize = 256;

/// A point as a weighted sum of the vertices of one simulation tetrahedron.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Embedding {
    /// The corners, in the same order as in the simulation mesh's tetrahedron.
    pub(crate) vertices: [u32; 4],
    /// Barycentric weights, which sum to 1. Some are negative for a point outside.
    pub(crate) weights: [f32; 4],
}

impl Embedding {
    fn new(mesh: &TetMesh, vertices: [u32; 4], point: DVec3) -> Self {
        let [a, b, c, d] = vertices.map(|vertex| mesh.points[vertex as usize]);
        let (b, c, d, point) = (b - a, c - a, d - a, point - a);
        let normals = [c.cross(d), d.cross(b), b.cross(c)];
        let [u, v, w] = normals.map(|normal| normal.dot(point) / normals[0].dot(b));
        Self { vertices, weights: [1.0 - u - v - w, u, v, w].map(|weight| weight as f32) }
    }

    /// Embeds the point in whichever of `tets` it is deepest inside, or least outside.
    fn best(mesh: &TetMesh, tets: impl Iterator<Item = [u32; 4]>, point: DVec3) -> Self {
        let all = tets.map(|tet| Self::new(mesh, tet, point));
        all.max_by(|a, b| a.min_weight().1.total_cmp(&b.min_weight().1))
            .expect("there is a candidate")
    }

    /// The corner of least weight, and that weight.
    fn min_weight(&self) -> (usize, f32) {
        let corners = self.weights.into_iter().enumerate();
        corners.fold((0, f32::INFINITY), |min, next| if next.1 < min.1 { next } else { min })
    }
}

/// The meshes of a solid, and the embeddings of its collision and render vertices.
pub(crate) struct Embedded {
    pub(crate) collision: TetMesh,
    pub(crate) simulation: SimulationMesh,
    pub(crate) collision_embeddings: Vec<Embedding>,
    pub(crate) render_embeddings: Vec<Embedding>,
}

/// Embeds in the voxels of `collision`, which has positive tetrahedra and no unused vertex.
pub(crate) fn in_voxels(
    mut collision: TetMesh,
    neighbours: &Neighbours,
    voxels: Voxels,
    render: &[DVec3],
) -> Embedded {
    let embed = |tet: usize, anchor: DVec3, point: DVec3| {
        let cell = voxels.cell_for(tet, anchor, point);
        Embedding::best(&voxels.simulation.mesh, cell.iter().copied(), point)
    };
    let render_embeddings = embed_render(&collision, neighbours, render, embed);
    let limit = LONGEST_EDGE * voxels.grid.cell_size.element_sum() / 3.0;
    let parents = split::split_boundary(&mut collision, neighbours, limit);
    let owned = owners(&collision).into_iter().zip(&collision.points);
    let collision_embeddings =
        owned.map(|(tet, &point)| embed(parents[tet] as usize, point, point)).collect();
    Embedded { collision, simulation: voxels.simulation, collision_embeddings, render_embeddings }
}

/// Embeds in `collision` itself, which has positive tetrahedra and no unused vertex.
pub(crate) fn in_itself(collision: TetMesh, render: &[DVec3]) -> Embedded {
    let neighbours = &Neighbours::of(&collision);
    let at_corner = |tet: usize, point: DVec3| {
        let vertices = collision.tets[tet];
        let weights = vertices.map(|vertex| f32::from(collision.points[vertex as usize] == point));
        weights.contains(&1.0).then_some(Embedding { vertices, weights })
    };
    let embed = |tet: usize, _, point: DVec3| {
        at_corner(tet, point).unwrap_or_else(|| {
            let walk = std::iter::successors(Some(tet), |&tet| {
                let (side, weight) =
                    Embedding::new(&collision, collision.tets[tet], point).min_weight();
                neighbours.across(tet, side).filter(|_| weight < 0.0)
            });
            Embedding::best(&collision, walk.take(MAX_WALK).map(|tet| collision.tets[tet]), point)
        })
    };
    let render_embeddings = embed_render(&collision, neighbours, render, embed);
    let owned = owners(&collision).into_iter().zip(&collision.points);
    let collision_embeddings = owned.map(|(tet, &point)| embed(tet, point, point)).collect();
    let fills = vec![1.0; collision.tets.len()];
    let simulation = SimulationMesh { mesh: collision.clone(), fills, resolution: None };
    Embedded { collision, simulation, collision_embeddings, render_embeddings }
}

/// Calls `embed` with the nearest collision tetrahedron, the nearest point in it and the render
/// vertex. The result depends on the position alone, so seams never open.
fn embed_render(
    collision: &TetMesh,
    neighbours: &Neighbours,
    render: &[DVec3],
    embed: impl Fn(usize, DVec3, DVec3) -> Embedding,
) -> Vec<Embedding> {
    let shared: HashMap<_, _> =
        collision.points.iter().map(|&point| position_key(point)).zip(owners(collision)).collect();
    let mut boundary = None;
    let embed_one = |&point: &DVec3| {
        if let Some(&tet) = shared.get(&position_key(point)) {
            return embed(tet, point, point);
        }
        let (bvh, tets) = boundary.get_or_insert_with(|| boundary_bvh(collision, neighbours));
        let (triangle, anchor, _) = bvh.nearest(point);
        embed(tets.get(triangle as usize).copied().unwrap_or(0), anchor, point)
    };
    render.iter().map(embed_one).collect()
}

/// The boundary's triangles, and the tetrahedron of each.
fn boundary_bvh(mesh: &TetMesh, neighbours: &Neighbours) -> (TriangleBvh, Vec<usize>) {
    let tets = neighbours.boundary().map(|(tet, _)| tet).collect();
    (TriangleBvh::new(&neighbours.surface(mesh)), tets)
}

/// A tetrahedron at each vertex.
fn owners(mesh: &TetMesh) -> Vec<usize> {
    let mut owners = vec![0; mesh.points.len()];
    for (index, tet) in mesh.tets.iter().enumerate() {
        tet.iter().for_each(|&vertex| owners[vertex as usize] = index);
    }
    owners
}

/// A hash key that is equal for equal positions: adding zero turns -0 into 0.
pub(crate) fn position_key(point: DVec3) -> [u64; 3] {
    (point + 0.0).to_array().map(f64::to_bits)
}
