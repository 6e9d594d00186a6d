//! Reading a solid's stress and the mesh that it carries.

use super::{SoftBodyId, World};
use crate::backend::Output;
use crate::convert::{narrow, widen};
use crate::internal::Strain;
use crate::surface::vertex_normals;
use crate::{Backend, EmbeddedMesh, Error, Stress};

impl<B: Backend> World<B> {
    /// The stress in each [`Tetrahedron`](crate::Tetrahedron), in the order they were added.
    ///
    /// It comes from the forces of the last step, so it balances the load even in a body that has
    /// too few substeps. It leaves out the part that is due to damping.
    pub fn stresses(&self, body: SoftBodyId) -> Result<Vec<Stress>, Error> {
        let (shared, (_, positions)) = (&self.body(body)?.shared, self.centred_positions(body)?);
        let mut strains = vec![Strain::default(); shared.tetrahedra().len()];
        if !strains.is_empty() {
            self.backend.read(body.slot(), Output::Strains(&mut strains))?;
        }
        let stress = |(index, strain): (usize, Strain)| {
            let own = shared.tetrahedra()[index];
            let pose = own.vertices.map(|vertex| widen(positions[vertex as usize]));
            Stress::new(own.material, &shared.finite(index), pose, strain)
        };
        Ok(strains.into_iter().enumerate().map(stress).collect())
    }

    /// The position of each vertex of a mesh that the body carries, in m, in the mesh's order.
    ///
    /// # Errors
    /// The mesh follows a vertex that the body lacks.
    pub fn mesh_positions(
        &self,
        body: SoftBodyId,
        mesh: &EmbeddedMesh,
    ) -> Result<Vec<[f32; 3]>, Error> {
        place(mesh, &self.positions(body)?)
    }

    /// The unit normal at each of those vertices: the mean of its triangles' normals, weighted by
    /// area. It is zero at a vertex that is in no triangle.
    pub fn mesh_normals(
        &self,
        body: SoftBodyId,
        mesh: &EmbeddedMesh,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let positions = place(mesh, &self.centred_positions(body)?.1)?;
        let mut normals = vec![[0.0; 3]; positions.len()];
        vertex_normals(mesh.triangles(), &positions, &mut normals);
        Ok(normals)
    }
}

fn place(mesh: &EmbeddedMesh, body: &[[f32; 3]]) -> Result<Vec<[f32; 3]>, Error> {
    mesh.check_body(body.len())?;
    Ok(mesh.points().iter().map(|point| narrow(point.blend(|v| widen(body[v as usize])))).collect())
}
