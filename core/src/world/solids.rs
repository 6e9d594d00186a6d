//! Reading a solid's stress and the mesh that it carries.

use super::snapshot::BodyState;
use super::{SoftBodyId, World};
use crate::backend::Edit;
use crate::internal::Strain;
use crate::surface::vertex_normals;
use crate::vertex::{corners, narrow, widen};
use crate::{Backend, EmbeddedMesh, Error, SoftBodySharedSettings, Stress};

impl<B: Backend> World<B> {
    /// The stress in each [`Tetrahedron`](crate::Tetrahedron), in the order they were added.
    ///
    /// It comes from the forces of the last step, so it balances the load even in a body that has
    /// too few substeps. It leaves out the part that is due to damping.
    pub fn stresses(&self, body: SoftBodyId) -> Result<Vec<Stress>, Error> {
        let (shared, (_, positions)) = (&self.body(body)?.shared, self.centred_positions(body)?);
        let mut strains = vec![Strain::default(); shared.tetrahedra().len()];
        if !strains.is_empty() {
            self.backend.read_strains(body.slot(), &mut strains)?;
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

    /// Puts the collision vertices of the step's bodies back on carriers that were placed. Left behind,
    /// they would take the gap for speed, and hand that to the carriers at the first contact.
    pub(super) fn fetch_stray_riders(&mut self) -> Result<(), Error> {
        for index in 0..self.roster.len() {
            let found = self.bodies.at_mut(self.roster[index]);
            let Some((key, state)) = found.filter(|own| own.1.has_stray_riders) else { continue };
            let (body, shared) = (SoftBodyId(key), state.shared.clone());
            let positions = self.positions(body)?;
            for &(rider, _) in &shared.0.solid.collision.points {
                let position = positions[rider as usize];
                self.edit(body, Edit::Position(rider, position))?.extent.place(widen(position));
            }
            self.body_mut(body)?.has_stray_riders = false;
        }
        Ok(())
    }

    /// Call this once a vertex has a new mass, for the collision vertices that follow it.
    pub(super) fn reweigh_riders(&mut self, body: SoftBodyId, vertex: u32) -> Result<(), Error> {
        let shared = self.body(body)?.shared.clone();
        for rider in shared.riders_of(vertex) {
            let (point, state) = (shared.carried(rider.into()), self.body(body)?);
            let inv_mass =
                shared.0.solid.collision.inv_mass(point, |v| state.inv_mass(v)).min(f32::MAX);
            self.edit(body, Edit::InvMass(rider, inv_mass))?.set_inv_mass(rider, inv_mass);
        }
        Ok(())
    }
}

fn place(mesh: &EmbeddedMesh, body: &[[f32; 3]]) -> Result<Vec<[f32; 3]>, Error> {
    mesh.check_body(body.len())?;
    Ok(mesh.points().iter().map(|point| narrow(point.blend(|v| widen(body[v as usize])))).collect())
}

impl BodyState {
    /// Makes the state of a body that was `old` fit the tetrahedra and collision vertices of `new`.
    pub(super) fn fit_solid(&mut self, old: &SoftBodySharedSettings, new: &SoftBodySharedSettings) {
        let collision = &new.0.solid.collision;
        for &(vertex, point) in &collision.points {
            let inv_mass = collision.inv_mass(point, |v| self.vertices[v as usize].inv_mass());
            self.vertices[vertex as usize].set_inv_mass(inv_mass);
            if old.collision_point(vertex) != Some(point) {
                let position = narrow(point.blend(|v| self.vertices[v as usize].point()));
                self.vertices[vertex as usize].set_position(position);
            }
        }
        if (old.tetrahedra(), old.vertices()) != (new.tetrahedra(), new.vertices()) {
            // Without the strain that they have, damping would take it for a sudden one.
            let strain = |index: usize| {
                new.finite(index).strain(corners(&self.vertices, new.tetrahedra()[index].vertices))
            };
            self.strains = (0..new.tetrahedra().len()).map(strain).collect();
        }
    }
}
