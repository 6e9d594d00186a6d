//! Triangle meshes.

use glam::{DVec3, Vec3};

use crate::MeshError;

/// Triangles over finite points. It may be open, split at seams or wound either way.
#[derive(Clone, Debug, PartialEq)]
pub struct SurfaceMesh {
    pub(crate) points: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl SurfaceMesh {
    /// A mesh of your own vertices.
    ///
    /// # Errors
    /// A position is not finite, or an index is out of range.
    pub fn new(
        positions: &[impl Into<[f32; 3]> + Copy],
        triangles: &[[u32; 3]],
    ) -> Result<Self, MeshError> {
        let points = widen(positions);
        check(&points, triangles, "triangle")?;
        Ok(Self { points, triangles: triangles.to_vec() })
    }

    /// The position of each vertex, in the mesh's own units.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        narrow(&self.points)
    }

    /// The vertices of each triangle.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }
}

pub(crate) fn widen(positions: &[impl Into<[f32; 3]> + Copy]) -> Vec<DVec3> {
    positions.iter().map(|&position| Vec3::from(position.into()).as_dvec3()).collect()
}

pub(crate) fn narrow(points: &[DVec3]) -> Vec<[f32; 3]> {
    points.iter().map(|point| point.as_vec3().into()).collect()
}

pub(crate) fn check<const N: usize>(
    points: &[DVec3],
    elements: &[[u32; N]],
    name: &str,
) -> Result<(), MeshError> {
    if let Some(vertex) = points.iter().position(|point| !point.as_vec3().is_finite()) {
        let cause = format!("vertex {vertex}: position {} is not finite", points[vertex]);
        return Err(MeshError::InvalidMesh(cause));
    }
    for (index, element) in elements.iter().enumerate() {
        if let Some(vertex) = element.iter().find(|&&vertex| vertex as usize >= points.len()) {
            return Err(MeshError::InvalidMesh(format!(
                "{name} {index}: vertex {vertex} is out of range, the mesh has {}",
                points.len()
            )));
        }
    }
    Ok(())
}
