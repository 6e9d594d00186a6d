//! Posing a body's skeleton.

use glam::{DVec3, Vec3};

use super::{Body, SoftBodyId, World};
use crate::backend::Edit;
use crate::convert::{narrow, turned_rotation};
use crate::internal::{ANY_DISTANCE, BLOCK_VERTICES, NO_LIMITS, SkinLimits};
use crate::skin::affine;
use crate::surface::area_vector;
use crate::{Backend, Element, Error, Teleport};

/// For each skinned vertex, in world space. All are empty until the joints have been set.
#[derive(Clone, Default)]
pub(crate) struct SkinPose {
    /// Its target after the step that was started last.
    pub reached: Vec<DVec3>,
    /// Its target for the joints that were set last.
    pub wanted: Vec<DVec3>,
    /// The same.
    pub normals: Vec<Vec3>,
    /// The node of each clamp that has a skinned pin, and its rotation for those joints.
    pub clamps: Vec<(u32, [f32; 4])>,
}

impl SkinPose {
    /// The targets before and after a step that goes `share` of the way.
    fn paths(&self, share: f64) -> impl Iterator<Item = [DVec3; 2]> {
        self.reached
            .iter()
            .zip(&self.wanted)
            .map(move |(&from, &to)| [from, between(from, to, share)])
    }

    /// How far any target has yet to go, in m.
    pub fn travel(&self) -> f64 {
        self.paths(1.0).map(|[from, to]| from.distance_squared(to)).fold(0.0, f64::max).sqrt()
    }

    pub fn start_step(&mut self, share: f64) {
        self.reached
            .iter_mut()
            .zip(&self.wanted)
            .for_each(|(from, &to)| *from = between(*from, to, share));
    }

    pub fn teleport(&mut self, teleport: &Teleport) {
        for target in self.reached.iter_mut().chain(&mut self.wanted) {
            *target = teleport.carry(*target);
        }
        let turn = teleport.turn();
        self.clamps.iter_mut().for_each(|(_, own)| *own = turned_rotation(turn, *own));
        self.normals.iter_mut().for_each(|normal| *normal = (turn * normal.as_dvec3()).as_vec3());
    }
}

/// Exact at a share of 1.
fn between(from: DVec3, to: DVec3, share: f64) -> DVec3 {
    to + (from - to) * (1.0 - share)
}

impl Body {
    /// By slot, in whole blocks, and relative to `origin`. It is left empty if the skin does nothing.
    pub fn skin_limits(&self, origin: DVec3, limits: &mut Vec<SkinLimits>) {
        limits.clear();
        if self.skin.wanted.is_empty() {
            return;
        }
        limits.resize(self.vertex_count().next_multiple_of(BLOCK_VERTICES), NO_LIMITS);
        let poses = self.skin.paths(self.share).zip(&self.skin.normals);
        for (skinned, (path, normal)) in self.shared.skinned_vertices().iter().zip(poses) {
            let (vertex, limit) = (skinned.vertex(), skinned.max_distance());
            if limit != Some(0.0) && !(self.parameters.skinning && self.inv_mass(vertex) > 0.0) {
                continue;
            }
            let multiplier = self.parameters.skin_distance_multiplier;
            let limit = (limit.unwrap_or(f32::MAX) * multiplier).min(ANY_DISTANCE);
            let backstop = skinned.backstop().filter(|&[distance, _]| distance < limit);
            // Rounding would hide a larger ball's surface.
            let [distance, radius] = backstop.unwrap_or_default().map(|size| size.clamp(-1e9, 1e9));
            let [from, to] = path.map(|target| (target - origin).as_vec3());
            limits[self.slot(vertex) as usize] =
                [from.extend(limit), to.extend(distance), normal.extend(radius)].map(Into::into);
        }
    }
}

impl<B: Backend> World<B> {
    /// Poses a body's skeleton: one matrix from joint to world space for each of its
    /// [joints](crate::SoftBodyBuilder::add_joint), by columns, as glam's `to_cols_array_2d` gives.
    ///
    /// The targets of the skinned vertices move there smoothly during the next step. After the first
    /// pose, call [`snap_to_skin`](Self::snap_to_skin) unless the body is in that pose already.
    ///
    /// # Errors
    /// The number of matrices is wrong, or one is not finite or is given by rows.
    #[doc(alias = "skin_vertices")]
    pub fn set_joints(&mut self, body: SoftBodyId, joints: &[[[f32; 4]; 4]]) -> Result<(), Error> {
        let Self { bodies, joint_matrices: matrices, .. } = self;
        let state = bodies.get_mut(body.0).ok_or(Error::StaleSoftBody(body))?;
        let (skin, count) = (&state.shared.0.skin, joints.len());
        let fits = count == skin.inverse_binds.len();
        Element::named("soft body").require(
            fits,
            "the number of matrices",
            count,
            "that of its joints",
        )?;
        matrices.clear();
        for (index, (joint, inverse_bind)) in joints.iter().zip(&skin.inverse_binds).enumerate() {
            Element::at("joint", index).affine("the matrix", joint)?;
            matrices.push(affine(joint) * affine(inverse_bind));
        }

        let has_turned = state.skin.pose_clamps(&state.shared, matrices);
        let SkinPose { reached, wanted, normals, .. } = &mut state.skin;
        wanted.resize(skin.vertices.len(), DVec3::ZERO);
        for (wanted, own) in wanted.iter_mut().zip(&skin.vertices) {
            let target = own.target(state.shared.vertices(), matrices);
            state.held.has_new_targets |= std::mem::replace(wanted, target) != target;
        }
        normals.clear();
        normals.resize(wanted.len(), Vec3::ZERO);
        for face in &skin.faces {
            let normal = area_vector(face.map(|index| wanted[index as usize])).normalize_or_zero();
            face.iter().for_each(|&index| normals[index as usize] += normal.as_vec3());
        }
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        if reached != wanted || has_turned {
            if reached.is_empty() {
                reached.clone_from(wanted);
            }
            self.disturb(body)?;
        }
        Ok(())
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
            state.extent.place(crate::convert::widen(target));
        }
        self.snap_clamps(body)?;
        let state = self.body_mut(body)?;
        state.skin.start_step(1.0);
        state.held.positions.clear();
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
