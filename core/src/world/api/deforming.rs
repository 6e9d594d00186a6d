//! Mesh colliders that change their shape.

use glam::Vec3;

use crate::backend::Feature;
use crate::world::state::{ColliderState, Deformation};
use crate::{Backend, ColliderId, Element, Error, World};

impl<B: Backend> World<B> {
    /// Moves the vertices of a [`TriangleMesh`](crate::TriangleMesh) collider smoothly to new positions during
    /// the next step. The surface pushes soft bodies on its way, and carries them by friction.
    ///
    /// The positions replace those of the mesh (m), so the collider's pose and scale apply to them. The first
    /// call only says where the vertices are. From then on the mesh meets soft vertices and not faces, and brings
    /// back those that are up to 3 cm behind it. A new shape or scale, or a mass, ends that.
    ///
    /// # Errors
    /// The collider is dynamic or no mesh, or the number of positions is wrong, or one is not finite.
    #[doc(alias = "set_collider_vertices", alias = "refit")]
    pub fn deform_collider(
        &mut self,
        collider: ColliderId,
        vertices: impl IntoIterator<Item = impl Into<[f32; 3]>>,
    ) -> Result<(), Error> {
        let wanted = Vec::from_iter(vertices.into_iter().map(|vertex| Vec3::from(vertex.into())));
        self.collider_state(collider)?.collider.check_deformed(&wanted)?;
        self.require(Feature::DeformingColliders)?;
        let state = self.colliders.get_mut(collider.0).ok_or(Error::StaleCollider(collider))?;
        if let Some(deformation) = &mut state.deformation {
            state.is_target_new |= deformation.wanted != wanted;
            deformation.wanted = wanted;
            return Ok(());
        }
        let deformation = Deformation::new(&state.collider, &state.parts[0], wanted)?;
        self.broad_phase.note(state);
        (state.deformation, state.is_mobile) = (Some(deformation), true);
        self.snap_collider(collider)
    }

    /// [Deforms](Self::deform_collider) a mesh that has a [skin](crate::TriangleMesh::with_skin). It takes one
    /// matrix from each joint to the collider's frame, by columns. For a collider at the origin, those are the
    /// matrices of [`set_joints`](Self::set_joints).
    ///
    /// # Errors
    /// The collider has no skin, or the number of matrices is wrong, or one is not finite or is given by rows.
    pub fn set_collider_joints(
        &mut self,
        collider: ColliderId,
        joints: &[[[f32; 4]; 4]],
    ) -> Result<(), Error> {
        let mesh = self.collider(collider)?.deformable_mesh()?;
        let missing =
            || Element::named("collider").not_allowed("its mesh has no joints: call `with_skin`");
        let vertices = mesh.skin().ok_or_else(missing)?.pose(mesh.vertices(), joints)?;
        self.deform_collider(collider, vertices)
    }

    /// Puts a deforming mesh's vertices on their targets at once, so that nothing is swept or carried. Use it
    /// after a cut in an animation. Any other collider stays as it is.
    pub fn snap_collider(&mut self, collider: ColliderId) -> Result<(), Error> {
        let mut state = self.collider_state(collider)?.clone();
        let Some(deformation) = &mut state.deformation else { return Ok(()) };
        deformation.advance(1.0);
        self.record_wake_region(&state);
        state.refit(0.0, 1.0);
        state.is_placed = true;
        self.record_wake_region(&state);
        *self.colliders.get_mut(collider.0).ok_or(Error::StaleCollider(collider))? = state;
        Ok(())
    }

    /// Where a mesh collider's vertices are now, before its pose and scale (m). [`collider`](Self::collider) has
    /// the mesh as it was made.
    ///
    /// # Errors
    /// The collider is dynamic or no mesh.
    pub fn collider_vertices(&self, collider: ColliderId) -> Result<Vec<[f32; 3]>, Error> {
        let ColliderState { collider, deformation, .. } = self.collider_state(collider)?;
        Ok(match deformation {
            Some(deformation) => deformation.reached.iter().map(Vec3::to_array).collect(),
            None => collider.deformable_mesh()?.vertices().to_vec(),
        })
    }
}
