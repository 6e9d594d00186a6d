//! Changing a body's settings while it runs.

use crate::backend::Feature;
use crate::world::state::Suspicion;
use crate::{Backend, Error, SoftBodyId, SoftBodyParameters, SoftBodySharedSettings, World};

macro_rules! setters {
    ($($(#[$alias:meta])* $setter:ident sets $field:ident: $type:ty;)*) => {$(
        #[doc = concat!(
            "Changes what [`with_", stringify!($field), "`](crate::SoftBodyCreationSettings::with_",
            stringify!($field), ") set, from the next step on. The unit and the range are the same."
        )]
        $(#[$alias])*
        #[allow(clippy::useless_conversion, reason = "only optional values need it")]
        pub fn $setter(&mut self, body: SoftBodyId, $field: $type) -> Result<(), Error> {
            self.set_parameters(body, SoftBodyParameters { $field: $field.into(), ..*self.parameters(body)? })
        }
    )*};
}

impl<B: Backend> World<B> {
    /// A body's current settings.
    pub fn parameters(&self, body: SoftBodyId) -> Result<&SoftBodyParameters, Error> {
        Ok(&self.body(body)?.parameters)
    }

    /// Changes what [`with_substeps`](crate::SoftBodyCreationSettings::with_substeps) set, from the
    /// next step on. A body that is under load takes a moment to reach a higher count, since it would
    /// jump if it stiffened at once.
    pub fn set_substeps(&mut self, body: SoftBodyId, substeps: u32) -> Result<(), Error> {
        let old = self.parameters(body)?;
        self.set_parameters(body, SoftBodyParameters { substeps, auto_substeps: false, ..*old })?;
        let state = self.body_mut(body)?;
        state.control.substep =
            state.control.substep.max(f64::from(state.last_step.1 / substeps as f32));
        Ok(())
    }

    /// Changes what [`with_auto_substeps`](crate::SoftBodyCreationSettings::with_auto_substeps) set.
    pub fn set_auto_substeps(&mut self, body: SoftBodyId, limit: u32) -> Result<(), Error> {
        let old = self.parameters(body)?;
        let new = SoftBodyParameters { substeps: limit, auto_substeps: true, ..*old };
        self.set_parameters(body, new)
    }

    setters! {
        set_substep_tolerance sets substep_tolerance: f32;
        set_position_iterations sets position_iterations: u32;
        set_linear_damping sets linear_damping: f32;
        #[doc(alias = "max_linear_velocity")]
        set_speed_limit sets speed_limit: f32;
        set_friction sets friction: f32;
        set_restitution sets restitution: f32;
        set_pressure sets pressure: f32;
        set_gravity_factor sets gravity_factor: f32;
        set_vertex_radius sets vertex_radius: f32;
        set_static_friction sets static_friction: f32;
        set_face_contacts sets face_contacts: bool;
        set_contact_reports sets contact_reports: bool;
        set_layers sets layers: u32;
        set_layer_mask sets layer_mask: u32;
        set_velocity_iterations sets velocity_iterations: u32;
        set_projection_iterations sets projection_iterations: u32;
        set_cull_distance sets cull_distance: f32;
        set_max_depenetration_velocity sets max_depenetration_velocity: impl Into<Option<f32>>;
        set_linear_attachments sets linear_attachments: bool;
        set_manifolds sets manifolds: bool;
        set_allow_sleeping sets allow_sleeping: bool;
        set_sleep_threshold sets sleep_threshold: f32;
        set_sleep_delay sets sleep_delay: f32;
        set_settling_threshold sets settling_threshold: f32;
        set_settling_damping sets settling_damping: f32;
        set_drag_coefficient sets drag_coefficient: f32;
        set_lift_coefficient sets lift_coefficient: f32;
        set_rope_diameter sets rope_diameter: f32;
        set_skinning sets skinning: bool;
        set_skin_distance_multiplier sets skin_distance_multiplier: f32;
        #[doc(alias = "inertia_scale")]
        set_parent_motion_scale sets parent_motion_scale: f32;
        set_self_collision sets self_collision: impl Into<Option<f32>>;
        set_self_collision_filter sets self_collision_filter: impl Into<Option<f32>>;
        set_soft_collision sets soft_collision: impl Into<Option<f32>>;
        set_user_data sets user_data: u64;
    }

    fn set_parameters(&mut self, body: SoftBodyId, new: SoftBodyParameters) -> Result<(), Error> {
        self.check_parameters(&new, &self.body(body)?.shared)?;
        let user_data = new.user_data;
        if new != (SoftBodyParameters { user_data, ..*self.parameters(body)? }) {
            self.wake_mut(body)?;
        }
        let state = self.body_mut(body)?;
        let meets = |it: &SoftBodyParameters| {
            (
                it.self_collision,
                it.soft_collision,
                it.self_collision_filter,
                it.layers,
                it.layer_mask,
            )
        };
        if meets(&new) != meets(&state.parameters) {
            state.tangles.record_edit(Suspicion::ItselfAndOthers);
        }
        if std::mem::replace(&mut state.parameters, new).pressure != state.parameters.pressure {
            state.release();
        }
        Ok(())
    }

    pub(super) fn check_parameters(
        &self,
        parameters: &SoftBodyParameters,
        shared: &SoftBodySharedSettings,
    ) -> Result<(), Error> {
        parameters.validate(shared)?;
        let thickness = parameters.self_collision.or(parameters.soft_collision);
        self.require_if(thickness.is_some(), Feature::SoftContacts)?;
        self.require_if(parameters.pressure > 0.0, Feature::Pressure)?;
        self.require_if(parameters.parent_motion_scale < 1.0, Feature::ParentMotion)?;
        self.require_if(parameters.contact_reports, Feature::ContactReports)?;
        self.require_if(parameters.position_iterations > 1, Feature::PositionIterations)
    }
}
