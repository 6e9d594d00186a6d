//! Bodies that go with a character: its motion, its jumps and its skeleton.

use glam::{DQuat, DVec3, Vec3};

use crate::backend::{Edit, Feature};
use crate::convert::{narrow, widen};
use crate::normals::Scratch;
use crate::skin::affine;
use crate::world::DynWorld;
use crate::world::state::{Parent, SkinPose};
use crate::{Backend, Bounds, Element, Error, SoftBodyId, Teleport, World};

impl<B: Backend> World<B> {
    /// Moves and turns a body at once, without sweeping it. Its rods, its skin's targets, its pins'
    /// targets and its parent's pose go with it, so it feels nothing. Colliders, and what it is attached
    /// to, stay: move those too. Call this before you set the frame's joints, pins and parent. A
    /// submitted step is finished first.
    #[doc(alias = "set_position")]
    pub fn teleport(&mut self, body: SoftBodyId, teleport: Teleport) -> Result<(), Error> {
        self.body(body)?;
        teleport.validate()?;
        self.require(Feature::Teleports)?;
        self.collect_step()?;
        // The AABB of a rotated AABB would grow with every call, so loose bounds are measured first.
        let is_turned = teleport.turn() != DQuat::IDENTITY;
        let bounds = if is_turned { self.bounds(body)? } else { self.body(body)?.extent.bounds() };
        let bounds = Bounds::of(bounds.corners().map(|c| teleport.carry(c)));
        for corner in [bounds.min(), bounds.max()] {
            Element::named("teleport").finite("a corner of the body's bounds after it", corner)?;
        }
        Element::named("teleport").turnable(self.body(body)?.extent.top_speed())?;
        let state = self.edit(body, Edit::Teleport(teleport))?;
        state.extent.teleport(bounds);
        state.teleport(&teleport);
        self.record_jump(body.into());
        Ok(())
    }

    /// Says where the thing that carries a body will be after the next step: its position (m) and
    /// rotation (`[x, y, z, w]`). The first call only says where it is.
    ///
    /// This matters only with a [parent motion scale](crate::SoftBodyCreationSettings::with_parent_motion_scale)
    /// below 1. Pins, joints and attachments are what hold the body.
    #[doc(alias = "reference_frame")]
    pub fn move_parent(
        &mut self,
        body: SoftBodyId,
        position: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
    ) -> Result<(), Error> {
        let (element, position) = (Element::named("parent"), position.into());
        element.finite("position", position)?;
        let wanted = (widen(position), element.rotation(rotation.into())?);
        let still = Parent { pose: wanted, wanted, carried: [DVec3::ZERO; 2] };
        let parent = self.body_mut(body)?.parent.get_or_insert(still);
        if std::mem::replace(&mut parent.wanted, wanted) != wanted {
            self.wake_mut(body)?.latched.has_new_targets = true;
        }
        Ok(())
    }

    /// Poses a body's skeleton: one matrix from joint to world space for each of its
    /// [joints](crate::SoftBodyBuilder::add_joint), by columns, as glam's `to_cols_array_2d` gives.
    ///
    /// The targets of the skinned vertices move there smoothly during the next step. After the first
    /// pose, call [`snap_to_skin`](Self::snap_to_skin) unless the body is in that pose already.
    ///
    /// # Errors
    /// The number of matrices is wrong, or one is not finite, is over 1e18, or is given by rows.
    #[doc(alias = "skin_vertices", alias = "bones")]
    pub fn set_joints(&mut self, body: SoftBodyId, joints: &[[[f32; 4]; 4]]) -> Result<(), Error> {
        self.erased_mut().pose_skin(body, joints)
    }

    /// Puts every skinned vertex on its target, at rest. Use it for the first pose, and after a cut.
    ///
    /// # Errors
    /// The joints have not been set.
    #[doc(alias = "hard_skin")]
    pub fn snap_to_skin(&mut self, body: SoftBodyId) -> Result<(), Error> {
        let (shared, targets) = (self.body(body)?.shared.clone(), self.skin_targets(body)?);
        for (index, &target) in targets.iter().enumerate() {
            Element::at("skinned vertex", index).finite("target", target)?;
        }
        for (skinned, target) in shared.skinned_vertices().iter().zip(targets) {
            self.edit(body, Edit::Velocity(skinned.vertex(), [0.0; 3]))?;
            let state = self.edit(body, Edit::Position(skinned.vertex(), target))?;
            state.extent.place(widen(target));
        }
        self.snap_clamps(body)?;
        let state = self.body_mut(body)?;
        state.skin.start_step(1.0);
        state.latched.positions.clear();
        state.stop_parent();
        Ok(())
    }

    /// The target of each [skinned vertex](crate::SoftBodySharedSettings::skinned_vertices), for the
    /// joints that were set last, in m.
    ///
    /// # Errors
    /// The joints have not been set.
    pub fn skin_targets(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        let targets = &self.body(body)?.skin.wanted;
        if targets.is_empty() {
            let cause = "it has no pose: add skinned vertices, and call `set_joints`";
            return Err(Element::named("soft body").not_allowed(cause));
        }
        Ok(targets.iter().copied().map(narrow).collect())
    }
}

impl DynWorld<'_> {
    fn pose_skin(&mut self, body: SoftBodyId, joints: &[[[f32; 4]; 4]]) -> Result<(), Error> {
        let Self { bodies, joint_matrices: (matrices, local), .. } = self;
        let state = bodies.get_mut(body.0).ok_or(Error::StaleSoftBody(body))?;
        let (skin, count) = (&state.shared.0.skin, joints.len());
        let (element, fits) = (Element::named("soft body"), count == skin.inverse_binds.len());
        element.require(fits, "the number of matrices", count, "that of its joints")?;
        matrices.clear();
        for (index, (joint, inverse_bind)) in joints.iter().zip(&skin.inverse_binds).enumerate() {
            Element::at("joint", index).affine("the matrix", joint)?;
            matrices.push(affine(joint) * affine(inverse_bind));
        }

        let origin = skin.localize(matrices, local)?;

        let has_turned = state.skin.pose_clamps(&state.shared, matrices);
        let size = state.demand().size as f32;
        let SkinPose { reached, wanted, normals, .. } = &mut state.skin;
        wanted.resize(skin.blends.len(), DVec3::ZERO);
        normals.resize(skin.blends.len(), Vec3::ZERO);
        state.latched.has_new_targets |= Scratch::with(0, |scratch| {
            let points = scratch.place(skin.blends.iter().map(|blend| blend.target(local)));
            let mut has_changed = false;
            for (wanted, point) in wanted.iter_mut().zip(points) {
                let target = origin + point.as_dvec3();
                has_changed = has_changed || *wanted != target;
                *wanted = target;
            }
            if !skin.faces.is_empty() {
                scratch.write_normals(&skin.faces, size, normals);
            }
            has_changed
        });
        if reached != wanted || has_turned {
            if reached.is_empty() {
                reached.clone_from(wanted);
            }
            self.wake_mut(body)?;
        }
        Ok(())
    }
}
