//! From cooked meshes to a soft body.

use pliant_core::internal::begin_cell;
use pliant_core::{BodyPoint, EmbeddedMesh, SoftBodyBuilder, SoftBodySharedSettings};
use pliant_core::{SolidMaterial, Tetrahedron, Vertex};

use super::{CookSettings, CookedSolid};
use crate::embed::Embedding;
use crate::voxel::CELL_TETS;
use crate::{MeshError, Model};

impl Model {
    /// The whole pipeline at its default settings: a solid of `material` in the model's shape, place
    /// and units, and the render mesh embedded in it. [`CookedSolid`] exposes the intermediate steps.
    ///
    /// # Errors
    /// The model has no volume, or the material is out of range.
    pub fn to_solid(
        &self,
        material: SolidMaterial,
    ) -> Result<(SoftBodySharedSettings, EmbeddedMesh), MeshError> {
        let cooked = CookedSolid::cook(self, &CookSettings::default())?;
        Ok((cooked.to_builder(material).optimize()?, cooked.embedded_render_mesh()?))
    }
}

impl CookedSolid {
    /// A body of `material`, to pin or change and then optimize.
    ///
    /// Its tetrahedra and its first vertices are the simulation mesh's, in that order. The vertices of
    /// the collision mesh's boundary follow as [collision
    /// vertices](SoftBodyBuilder::add_collision_vertex), and that boundary is its faces. A model's own
    /// tetrahedra need no such vertices.
    pub fn to_builder(&self, material: SolidMaterial) -> SoftBodyBuilder {
        let (mut builder, simulation) = (SoftBodyBuilder::default(), &self.simulation);
        for position in simulation.mesh().positions() {
            builder.add_vertex(Vertex::new(position));
        }
        let tets = simulation.mesh().tets().iter().zip(simulation.fills());
        for (index, (&vertices, &fill)) in tets.enumerate() {
            let tet = Tetrahedron::new(vertices, material).with_fill(fill);
            let is_middle = simulation.resolution().is_some() && index % CELL_TETS.len() == 0;
            builder.add_tetrahedron(if is_middle { begin_cell(tet) } else { tet });
        }
        if simulation.resolution().is_some() {
            let mut added = vec![None; self.collision_embeddings.len()];
            for triangle in self.collision.boundary().triangles() {
                let face = triangle.map(|vertex| {
                    let point = point_of(&self.collision_embeddings[vertex as usize]);
                    *added[vertex as usize]
                        .get_or_insert_with(|| builder.add_collision_vertex(point))
                });
                builder.add_face(face);
            }
        }
        builder
    }

    /// The [render mesh](Self::render_mesh), embedded in the body of [`to_builder`](Self::to_builder). Read it
    /// with [`World::mesh_positions`](pliant_core::World::mesh_positions).
    ///
    /// # Errors
    /// It has more vertices or triangles than a body may.
    pub fn embedded_render_mesh(&self) -> Result<EmbeddedMesh, MeshError> {
        let points = self.render_embeddings.iter().map(point_of);
        Ok(EmbeddedMesh::new(points, self.render.triangles().to_vec())?)
    }

    /// All vertices of the [collision mesh](Self::collision_mesh), with its boundary triangles,
    /// embedded in the body of [`to_builder`](Self::to_builder).
    ///
    /// # Errors
    /// As for [`embedded_render_mesh`](Self::embedded_render_mesh).
    pub fn embedded_collision_mesh(&self) -> Result<EmbeddedMesh, MeshError> {
        let points = self.collision_embeddings.iter().map(point_of);
        Ok(EmbeddedMesh::new(points, self.collision.boundary().triangles)?)
    }
}

fn point_of(embedding: &Embedding) -> BodyPoint {
    BodyPoint::in_tetrahedron(embedding.vertices, embedding.weights)
}
