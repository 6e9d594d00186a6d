//! The settings of a body that can change while it runs.

use crate::collider::{ContactMaterial, Layers};
use crate::{Element, Error, SoftBodySharedSettings, check};

/// The settings of a body that can change while it runs.
///
/// [`SoftBodyCreationSettings`](crate::SoftBodyCreationSettings) gives the range and default of each, and [`World`](crate::World)
/// has a setter for each.
#[derive(Clone, Debug, PartialEq)]
pub struct SoftBodyParameters {
    pub(crate) substeps: u32,
    pub(crate) auto_substeps: bool,
    pub(crate) substep_tolerance: f32,
    pub(crate) position_iterations: u32,
    pub(crate) linear_damping: f32,
    pub(crate) speed_limit: f32,
    pub(crate) friction: f32,
    pub(crate) restitution: f32,
    pub(crate) pressure: f32,
    pub(crate) gravity_factor: f32,
    pub(crate) vertex_radius: f32,
    pub(crate) user_data: u64,
    pub(crate) static_friction: f32,
    pub(crate) face_contacts: bool,
    pub(crate) contact_reports: bool,
    pub(crate) layers: u32,
    pub(crate) layer_mask: u32,
    pub(crate) velocity_iterations: u32,
    pub(crate) projection_iterations: u32,
    pub(crate) cull_distance: f32,
    pub(crate) max_depenetration_velocity: Option<f32>,
    pub(crate) linear_attachments: bool,
    pub(crate) manifolds: bool,
    pub(crate) allow_sleeping: bool,
    pub(crate) sleep_threshold: f32,
    pub(crate) sleep_delay: f32,
    pub(crate) settling_threshold: f32,
    pub(crate) settling_damping: f32,
    pub(crate) drag_coefficient: f32,
    pub(crate) lift_coefficient: f32,
    pub(crate) rope_diameter: f32,
    pub(crate) skinning: bool,
    pub(crate) skin_distance_multiplier: f32,
    pub(crate) parent_motion_scale: f32,
    pub(crate) self_collision: Option<f32>,
    pub(crate) self_collision_filter: Option<f32>,
    pub(crate) soft_collision: Option<f32>,
}

impl SoftBodyParameters {
    /// How many substeps a step is cut into, unless that is automatic.
    #[doc(alias = "num_iterations")]
    pub fn substeps(&self) -> Option<u32> {
        (!self.auto_substeps).then_some(self.substeps)
    }

    /// The most substeps that it takes in 1/60 s, if their number is automatic.
    pub fn auto_substep_limit(&self) -> Option<u32> {
        self.auto_substeps.then_some(self.substeps)
    }

    getters! {
        /// The mean strain that its rigid edges may have.
        substep_tolerance: f32;
        /// How often the constraints are solved in each substep.
        position_iterations: u32;
        /// The rate at which free vertices lose velocity, in 1/s.
        linear_damping: f32;
        /// The highest speed of a free vertex, in m/s.
        speed_limit: f32;
        /// The friction coefficient while sliding.
        friction: f32;
        /// The share of its speed that a vertex bounces back with.
        restitution: f32;
        /// The gas inside, as n R T in J.
        pressure: f32;
        /// The scale on the world's gravity.
        gravity_factor: f32;
        /// How far vertices stay from colliders, in m.
        vertex_radius: f32;
    }

    /// The friction coefficient at rest.
    pub fn static_friction(&self) -> f32 {
        self.static_friction.max(self.friction)
    }

    getters! {
        /// Whether faces and edges make contacts too.
        has_face_contacts: bool = face_contacts;
        /// Whether each step's contacts are kept.
        has_contact_reports: bool = contact_reports;
        /// The layers that the body is on.
        layers: u32;
        /// The layers that the body meets.
        layer_mask: u32;
        /// How often friction and restitution are solved in each substep.
        velocity_iterations: u32;
        /// How often the last pass of a step closes the gaps of attachments.
        projection_iterations: u32;
        /// How far beyond its travel the body looks for colliders, in m.
        cull_distance: f32;
        /// The highest speed at which the body comes out of a collider, in m/s. `None` if there is no limit.
        max_depenetration_velocity: Option<f32>;
        /// Whether attachments keep their lever arms and effective masses for a step.
        has_linear_attachments: bool = linear_attachments;
        /// Whether contacts last a step, and may have several points.
        has_manifolds: bool = manifolds;
        /// Whether it may fall asleep.
        allows_sleeping: bool = allow_sleeping;
        /// The speed below which it is at rest, in m/s.
        sleep_threshold: f32;
        /// How long it must be at rest before it sleeps, in s.
        sleep_delay: f32;
        /// The speed below which it is helped to rest, in m/s.
        settling_threshold: f32;
        /// The damping that then adds to its own, in 1/s.
        settling_damping: f32;
        /// The drag coefficient of its faces and ropes.
        drag_coefficient: f32;
        /// The lift coefficient of its faces.
        lift_coefficient: f32;
        /// How thick its ropes and rods are to the wind, in m.
        rope_diameter: f32;
        /// Whether maximum distances and backstops hold.
        has_skinning: bool = skinning;
        /// The scale on the maximum distances of its skinned vertices.
        skin_distance_multiplier: f32;
        /// How much of its parent's motion it feels.
        parent_motion_scale: f32;
        /// How far it stays from itself, in m. `None` if that is off.
        self_collision: Option<f32>;
    }

    /// Its parts ignore each other if they are nearer than this at rest, in m.
    pub fn self_collision_filter(&self) -> f32 {
        self.self_collision_filter.unwrap_or(1.5 * self.self_collision.unwrap_or(0.0))
    }

    /// How thick it is to other soft bodies, in m. `None` if it does not meet them.
    pub fn soft_collision(&self) -> Option<f32> {
        self.soft_collision
    }

    /// Your own number.
    pub fn user_data(&self) -> u64 {
        self.user_data
    }

    /// How far beyond its travel it may touch something, in m.
    pub(crate) fn margin(&self) -> f32 {
        self.vertex_radius.max(self.soft_collision.unwrap_or(0.0)) + self.cull_distance
    }

    pub(crate) fn layer_set(&self) -> Layers {
        Layers { membership: self.layers, mask: self.layer_mask }
    }

    pub(crate) fn contact_material(&self) -> ContactMaterial {
        if self.velocity_iterations == 0 {
            return ContactMaterial { restitution: -1.0, ..ContactMaterial::default() };
        }
        let Self { friction, restitution, .. } = *self;
        ContactMaterial { friction, static_friction: self.static_friction(), restitution }
    }

    /// Without velocity iterations, one pass still keeps vertices out of colliders.
    pub(crate) fn contact_passes(&self) -> u32 {
        self.velocity_iterations.max(1)
    }

    pub(crate) fn validate(&self, shared: &SoftBodySharedSettings) -> Result<(), Error> {
        let body = Element::named("soft body");
        body.at_least_one("substeps", self.substeps)?;
        check::SUBSTEPS.check(self.substeps.into())?;
        let tolerance = self.substep_tolerance;
        let is_in_range = (1e-4..=1.0).contains(&tolerance);
        body.require(is_in_range, "substep tolerance", tolerance, "from 0.0001 to 1")?;
        body.at_least_one("position iterations", self.position_iterations)?;
        check::POSITION_ITERATIONS.check(self.position_iterations.into())?;
        body.non_negative("linear damping", self.linear_damping)?;
        body.positive("speed limit", self.speed_limit)?;
        body.non_negative("friction", self.friction)?;
        body.fraction("restitution", self.restitution)?;
        body.non_negative("pressure", self.pressure)?;
        let factor = self.gravity_factor;
        body.require(factor.is_finite(), "gravity factor", factor, "finite")?;
        body.non_negative("vertex radius", self.vertex_radius)?;
        body.non_negative("static friction", self.static_friction)?;
        check::PASSES.check(self.velocity_iterations.max(self.projection_iterations).into())?;
        body.non_negative("cull distance", self.cull_distance)?;
        let depenetration = self.max_depenetration_velocity.unwrap_or(1.0);
        body.positive("max depenetration velocity", depenetration)?;
        body.non_negative("sleep threshold", self.sleep_threshold)?;
        body.positive("sleep delay", self.sleep_delay)?;
        body.non_negative("settling threshold", self.settling_threshold)?;
        body.non_negative("settling damping", self.settling_damping)?;
        body.non_negative("drag coefficient", self.drag_coefficient)?;
        body.non_negative("lift coefficient", self.lift_coefficient)?;
        body.non_negative("rope diameter", self.rope_diameter)?;
        body.non_negative("skin distance multiplier", self.skin_distance_multiplier)?;
        body.fraction("parent motion scale", self.parent_motion_scale)?;
        body.positive("self-collision thickness", self.self_collision.unwrap_or(1.0))?;
        body.non_negative("self-collision filter", self.self_collision_filter.unwrap_or(0.0))?;
        body.positive("soft collision thickness", self.soft_collision.unwrap_or(1.0))?;
        if self.pressure > 0.0 {
            let needed_by = "pressure";
            shared.0.volume_or_fault().map_err(|fault| Error::NoVolume { needed_by, fault })?;
        }
        Ok(())
    }
}
