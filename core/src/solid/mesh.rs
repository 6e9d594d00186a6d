//! A mesh that is drawn in place of a body's own vertices.

use crate::{BodyPoint, Element, Error, check};

/// Triangles whose vertices follow points of a body, such as the render mesh of a voxel solid. It
/// takes no part in the simulation, and any number of bodies can use it.
///
/// Read it with [`World::mesh_positions`](crate::World::mesh_positions).
#[derive(Clone, Debug, PartialEq)]
pub struct EmbeddedMesh {
    points: Vec<BodyPoint>,
    triangles: Vec<[u32; 3]>,
    /// The highest of the body's vertices that it follows.
    last_vertex: u32,
}

impl EmbeddedMesh {
    /// A mesh with a vertex at each of `points`. Their weights sum to 1, and may be negative, for
    /// a point outside its tetrahedron. The triangles give the normals.
    ///
    /// # Errors
    /// Bad weights, or an index that is past the last point.
    pub fn new(
        points: impl IntoIterator<Item = BodyPoint>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Result<Self, Error> {
        let (points, triangles) = (Vec::from_iter(points), Vec::from_iter(triangles));
        check::VERTICES.check(points.len() as u64)?;
        check::FACES.check(triangles.len() as u64)?;
        for (index, point) in points.iter().enumerate() {
            point.check_reaching(Element::at("mesh vertex", index), usize::MAX)?;
        }
        for (index, triangle) in triangles.iter().enumerate() {
            let element = Element::at("mesh triangle", index);
            triangle.iter().try_for_each(|&vertex| element.in_range(vertex, points.len()))?;
        }
        let last_vertex = points.iter().flat_map(|point| point.vertices).max().unwrap_or(0);
        Ok(Self { points, triangles, last_vertex })
    }

    /// What each vertex follows.
    pub fn points(&self) -> &[BodyPoint] {
        &self.points
    }

    /// The vertices of each triangle.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    pub(crate) fn check_body(&self, vertex_count: usize) -> Result<(), Error> {
        Element::named("embedded mesh").in_range(self.last_vertex, vertex_count)
    }
}
