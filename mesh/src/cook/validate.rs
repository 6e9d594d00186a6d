//! Checks the invariants of a cooked solid, whether it was just made or comes from a file.

use glam::DVec3;

use super::CookedSolid;
use crate::TetMesh;
use crate::embed::Embedding;
use crate::surface::check;
use crate::voxel::{MAX_VERTICES, check_resolution};

/// The relative tolerance of barycentric weights: many times the rounding error of `f32`.
const TOLERANCE: f64 = 1e-5;

impl CookedSolid {
    /// Returns a description of the first broken invariant as the error.
    pub(super) fn validate(&self) -> Result<(), String> {
        let (render, collision, simulation) = (&self.render, &self.collision, &self.simulation);
        check_mesh("render", &render.points, &render.triangles, "triangle")?;
        check_mesh("collision", &collision.points, &collision.tets, "tetrahedron")?;
        let mesh = &simulation.mesh;
        check_mesh("simulation", &mesh.points, &mesh.tets, "tetrahedron")?;
        simulation.resolution.map_or(Ok(()), check_resolution).map_err(|e| e.to_string())?;
        if mesh.tets.is_empty() || collision.tets.is_empty() {
            return Err("a mesh has no tetrahedra".into());
        }

        let mut used = vec![false; mesh.points.len()];
        for (index, (&tet, &fill)) in mesh.tets.iter().zip(&simulation.fills).enumerate() {
            if mesh.signed_volume(tet) <= 0.0 {
                return Err(format!("simulation tetrahedron {index} is flat or inverted"));
            }
            if !(fill > 0.0 && fill <= 1.0) {
                return Err(format!("simulation tetrahedron {index}: fill {fill} is out of range"));
            }
            tet.iter().for_each(|&vertex| used[vertex as usize] = true);
        }
        if let Some(vertex) = used.iter().position(|used| !used) {
            return Err(format!("simulation vertex {vertex} belongs to no tetrahedron"));
        }

        for (name, points, embeddings) in [
            ("collision", &collision.points, &self.collision_embeddings),
            ("render", &render.points, &self.render_embeddings),
        ] {
            for (vertex, (&point, embedding)) in points.iter().zip(embeddings).enumerate() {
                check_embedding(mesh, embedding, point)
                    .map_err(|cause| format!("{name} vertex {vertex}: {cause}"))?;
            }
        }
        Ok(())
    }
}

fn check_mesh<const N: usize>(
    name: &str,
    points: &[DVec3],
    elements: &[[u32; N]],
    element: &str,
) -> Result<(), String> {
    if points.len() > MAX_VERTICES {
        return Err(format!(
            "the {name} mesh has {} vertices, and the limit is 2^24",
            points.len()
        ));
    }
    check(points, elements, element).map_err(|error| format!("{name} {error}"))
}

fn check_embedding(
    mesh: &TetMesh,
    embedding: &Embedding,
    point: DVec3,
) -> Result<(), &'static str> {
    let Embedding { vertices, weights } = *embedding;
    if vertices.iter().any(|&vertex| vertex as usize >= mesh.points.len()) {
        return Err("it follows a simulation vertex that is out of range");
    }
    if mesh.signed_volume(vertices) <= 0.0 {
        return Err("it follows a tetrahedron that is flat or inverted");
    }
    if !weights.iter().all(|weight| weight.is_finite()) {
        return Err("it is too far from the solid for its weights to be finite");
    }
    let weights = weights.map(f64::from);
    let corners = vertices.map(|vertex| mesh.points[vertex as usize]);
    let edges = corners.map(|corner| corner - corners[0]);
    let offset: DVec3 = edges.iter().zip(weights).map(|(&edge, weight)| edge * weight).sum();
    let tolerance = TOLERANCE * weights.iter().map(|weight| weight.abs()).sum::<f64>();
    let size: f64 = edges.iter().map(|edge| edge.length()).sum();
    if (weights.iter().sum::<f64>() - 1.0).abs() > tolerance
        || offset.distance(point - corners[0]) > tolerance * size
    {
        return Err("its weights do not give its position");
    }
    Ok(())
}
