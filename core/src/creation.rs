//! The settings of one body.

use glam::DVec3;

use crate::convert::{narrow, widen};
use crate::substeps::{DEFAULT_LIMIT, DEFAULT_TOLERANCE};
use crate::{SoftBodyParameters, SoftBodySharedSettings};

/// Where a new soft body goes, and how it behaves. The defaults are Jolt's, but for
/// automatic substeps and face contacts.
#[derive(Clone, Debug)]
pub struct SoftBodyCreationSettings {
    shared: SoftBodySharedSettings,
    pub(crate) position: DVec3,
    rotation: [f32; 4],
    parameters: SoftBodyParameters,
}

/// Methods that store their argument in one field of the parameters.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($value:ident: $type:ty) => $field:ident;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $value: $type) -> Self {
            self.parameters.$field = $value;
            self
        }
    )*};
}

impl SoftBodyCreationSettings {
    /// A body of the given shape, where it was built.
    pub fn new(shared: &SoftBodySharedSettings) -> Self {
        Self {
            shared: shared.clone(),
            position: DVec3::ZERO,
            rotation: [0.0, 0.0, 0.0, 1.0],
            parameters: SoftBodyParameters {
                substeps: DEFAULT_LIMIT,
                auto_substeps: true,
                substep_tolerance: DEFAULT_TOLERANCE,
                position_iterations: 1,
                linear_damping: 0.1,
                speed_limit: 500.0,
                friction: shared.0.friction,
                restitution: 0.0,
                pressure: 0.0,
                gravity_factor: 1.0,
                vertex_radius: 0.0,
                user_data: 0,
                static_friction: 0.0,
                face_contacts: true,
                contact_reports: false,
                layers: u32::MAX,
                layer_mask: u32::MAX,
                velocity_iterations: 1,
                projection_iterations: 1,
                cull_distance: 0.05,
                max_depenetration_velocity: None,
                linear_attachments: false,
                manifolds: true,
                allow_sleeping: true,
                sleep_threshold: 0.03,
                sleep_delay: 0.5,
                settling_threshold: 0.1,
                settling_damping: 10.0,
                drag_coefficient: 1.2,
                lift_coefficient: 0.6,
                rope_diameter: 0.01,
                skinning: true,
                skin_distance_multiplier: 1.0,
                parent_motion_scale: 1.0,
                self_collision: None,
                self_collision_filter: None,
                soft_collision: None,
            },
        }
    }

    /// Sets where the origin of the built pose goes (m, default zero).
    #[must_use]
    pub fn with_position(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: widen(position.into()), ..self }
    }

    /// Sets a position that is too far out for `f32` (m). Read the body with
    /// [`positions_from`](crate::World::positions_from).
    #[must_use]
    pub fn with_position_f64(self, position: impl Into<[f64; 3]>) -> Self {
        Self { position: position.into().into(), ..self }
    }

    /// As [`new`](Self::new), with the settings of [another body](crate::World::parameters) in place of
    /// the defaults.
    pub fn from_parameters(
        shared: &SoftBodySharedSettings,
        parameters: &SoftBodyParameters,
    ) -> Self {
        Self { parameters: parameters.clone(), ..Self::new(shared) }
    }

    /// Turns the built positions and velocities about their origin, by the quaternion
    /// `[x, y, z, w]` (default none). It need not have unit length.
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Fixes how many substeps a steady step is cut into (1 to 10,000), in place of the
    /// [automatic](Self::with_auto_substeps) default. Jolt's default is 5.
    ///
    /// Unwanted stretch falls with the square of the count. When the step changes, substeps keep their
    /// length for a moment, so one long step takes more of them.
    #[doc(alias = "num_iterations")]
    #[must_use]
    pub fn with_substeps(mut self, substeps: u32) -> Self {
        (self.parameters.substeps, self.parameters.auto_substeps) = (substeps, false);
        self
    }

    /// Takes as many substeps as the body's materials and loads need, from 5 up to `limit` (1 to 10,000)
    /// in each 1/60 s. That is the default, with a limit of 1,000.
    ///
    /// [`World::substep_report`](crate::World::substep_report) tells whether they were enough.
    #[must_use]
    pub fn with_auto_substeps(mut self, limit: u32) -> Self {
        (self.parameters.substeps, self.parameters.auto_substeps) = (limit, true);
        self
    }

    setters! {
        /// Sets the mean strain that rigid edges may have (0.0001 to 1, default 0.02). 99 in 100 of them
        /// stay within 2.5 times that, and so does the error in a material's stiffness. Four times the
        /// tolerance takes half the substeps.
        with_substep_tolerance(tolerance: f32) => substep_tolerance;

        /// Sets how often the constraints are solved in each substep (1 to 1,000, default 1). More
        /// substeps usually buy more stiffness for the same time.
        with_position_iterations(iterations: u32) => position_iterations;

        /// Sets the rate at which free vertices lose velocity (1/s, 0 or more, default 0.1).
        with_linear_damping(damping: f32) => linear_damping;

        /// Sets the highest speed that a free vertex starts or ends a step with (m/s, above 0,
        /// default 500).
        #[doc(alias = "max_linear_velocity")]
        with_speed_limit(limit: f32) => speed_limit;

        /// Sets the friction coefficient while sliding (0 or more). The default is 0.2, or that of a
        /// solid's material. A contact uses the geometric mean of this and the collider's.
        with_friction(friction: f32) => friction;

        /// Sets the share of its speed that a vertex bounces back with (0 to 1, default 0). A contact
        /// uses the larger of this and the collider's. A solid that nothing holds bounces as a whole, with
        /// at least this share. On a GPU its vertices are then read in each step near a collider.
        with_restitution(restitution: f32) => restitution;

        /// Fills the body with an ideal gas. The value is n R T (J, 0 or more, default 0), so the
        /// pressure in Pa is this divided by the current volume. Below 1% of the built volume, the
        /// pressure rises no further.
        ///
        /// There is no air outside, so give only the excess: a party balloon has about 2,000 Pa.
        ///
        /// The faces must be closed, and counter-clockwise seen from outside.
        with_pressure(pressure: f32) => pressure;

        /// Scales the world's gravity for this body (any finite value, default 1).
        with_gravity_factor(factor: f32) => gravity_factor;

        /// Sets how far vertices stay from colliders (m, 0 or more, default 0). A little keeps
        /// colliders from showing through the faces.
        with_vertex_radius(radius: f32) => vertex_radius;

        /// Sets the friction coefficient at rest (0 or more). It is never below the sliding one, which
        /// is also its default.
        with_static_friction(friction: f32) => static_friction;

        /// Sets whether faces and the edges of ropes make contacts too (default `true`), so that small
        /// and thin colliders cannot slip between vertices. Without them contact is cheaper, and Jolt's.
        with_face_contacts(is_on: bool) => face_contacts;

        /// Keeps each step's [`contacts`](crate::World::contacts) (default `false`). That costs time,
        /// and on a GPU a transfer. Events need no such setting.
        with_contact_reports(is_on: bool) => contact_reports;

        /// Sets the layers that the body is on, one for each bit (default all). It meets a collider only
        /// if each is on a layer of the other's mask.
        with_layers(layers: u32) => layers;

        /// Sets the [layers](Self::with_layers) that the body meets (default all).
        with_layer_mask(layer_mask: u32) => layer_mask;

        /// Sets how often friction and restitution are solved in each substep (0 to 1,000, default 1).
        /// 0 turns both off. More help where a light dynamic collider rests on heavy vertices.
        with_velocity_iterations(count: u32) => velocity_iterations;

        /// Sets how often a last pass of each step closes the gaps of the body's rigid attachments (0 to
        /// 1,000, default 1). It moves things without giving them speed.
        with_projection_iterations(count: u32) => projection_iterations;

        /// Sets how far away a collider may be, beyond what both can travel in the step, and still be
        /// met (m, 0 or more, default 0.05). It covers what constraints and gas add to a vertex's travel.
        with_cull_distance(distance: f32) => cull_distance;
    }

    /// Sets the highest speed at which a body that starts inside a collider comes out (m/s, above 0).
    /// Contacts push at half of it, since an elastic body springs ahead of them. By default that is 1 for solids,
    /// closed surfaces and bodies that were just placed, and any other body is out in one substep.
    #[must_use]
    pub fn with_max_depenetration_velocity(mut self, speed: impl Into<Option<f32>>) -> Self {
        self.parameters.max_depenetration_velocity = speed.into();
        self
    }

    setters! {
        /// Keeps the lever arms and effective masses of attachments to dynamic colliders for a whole
        /// step (default `false`). That is cheaper than finding them in each iteration, and less right
        /// for a collider that spins fast.
        #[doc(alias = "linear_joint_solver")]
        with_linear_attachments(is_on: bool) => linear_attachments;

        /// Sets whether a vertex keeps its plane on a static collider for the step, and may touch one
        /// collider at several points (default `true`). Otherwise it has one point on each, found afresh
        /// in every velocity iteration: that follows curves exactly, and is several times as dear.
        #[doc(alias = "plane_caching", alias = "multi_point_contact")]
        with_manifolds(is_on: bool) => manifolds;

        /// Sets whether the body falls asleep once it has been at rest for a while (default `true`).
        /// It then costs no time, until a collider moves near it, or anything else acts on it.
        with_allow_sleeping(is_on: bool) => allow_sleeping;

        /// Sets the speed that every vertex must be below for the body to be at rest (m/s, 0 or more,
        /// default 0.03). It must also stay in place, and a higher speed allows it to creep further.
        with_sleep_threshold(threshold: f32) => sleep_threshold;

        /// Sets how long the body must be at rest before it falls asleep (s, above 0, default 0.5).
        with_sleep_delay(delay: f32) => sleep_delay;

        /// Sets the speed that every vertex must be below, for half a second, before the body gets its
        /// [settling damping](Self::with_settling_damping) (m/s, 0 or more, default 0.1). It is scaled
        /// down for a body under 25 cm and in low gravity, to a tenth at least.
        with_settling_threshold(threshold: f32) => settling_threshold;

        /// Sets the linear damping that is added to bring a slow body to rest (1/s, 0 or more, default
        /// 10). A body that may not sleep gets none, and nor does one that falls, slides or spins freely.
        with_settling_damping(damping: f32) => settling_damping;

        /// Sets the drag coefficient in a [wind](crate::World::set_wind) (0 or more). The default, 1.2,
        /// fits flat sheets and ropes. A ball has about 0.5.
        with_drag_coefficient(coefficient: f32) => drag_coefficient;

        /// Sets the lift coefficient (0 or more, default 0.6). A face at an angle `a` to the wind gets this
        /// times `sin a cos a`. Its drag gets `sin a`.
        with_lift_coefficient(coefficient: f32) => lift_coefficient;

        /// Sets how thick ropes and rods are to the wind (m, 0 or more, default 0.01).
        with_rope_diameter(diameter: f32) => rope_diameter;

        /// Sets whether the limits of [skinned vertices](crate::SkinnedVertex) hold (default `true`).
        /// Those with a maximum distance of 0 follow the skin either way.
        with_skinning(is_on: bool) => skinning;

        /// Scales the maximum distances of skinned vertices (0 or more, default 1). Fade it to 0 to hand
        /// the cloth over to the animation.
        with_skin_distance_multiplier(multiplier: f32) => skin_distance_multiplier;

        /// Sets how much of its [parent's](crate::World::move_parent) motion the body feels (0 to 1,
        /// default 1). At 0, a cape hangs as if its wearer stood still, however they dash and spin.
        #[doc(alias = "inertia_scale", alias = "reference_frame")]
        with_parent_motion_scale(scale: f32) => parent_motion_scale;
    }

    /// Makes its faces and ropes stay this far from each other (m, above 0; by default they pass
    /// through each other). For a rope that is its diameter.
    #[must_use]
    pub fn with_self_collision(mut self, thickness: impl Into<Option<f32>>) -> Self {
        self.parameters.self_collision = thickness.into();
        self
    }

    /// Makes self-collision ignore the parts that are nearer than this in the built pose (m, 0 or
    /// more, default 1.5 thicknesses). Below the thickness, neighbours push each other apart.
    #[must_use]
    pub fn with_self_collision_filter(mut self, distance: impl Into<Option<f32>>) -> Self {
        self.parameters.self_collision_filter = distance.into();
        self
    }

    /// Makes it collide with the other soft bodies that have this on and share a
    /// [layer](Self::with_layers) (m, above 0; off by default). Two stay the mean of their thicknesses apart.
    #[must_use]
    pub fn with_soft_collision(mut self, thickness: impl Into<Option<f32>>) -> Self {
        self.parameters.soft_collision = thickness.into();
        self
    }

    /// Stores a number of your own with the body (default 0).
    #[must_use]
    pub fn with_user_data(mut self, user_data: u64) -> Self {
        self.parameters.user_data = user_data;
        self
    }

    /// The body's shape and constraints.
    pub fn shared_settings(&self) -> &SoftBodySharedSettings {
        &self.shared
    }

    /// Where the origin of the built pose goes, in m.
    pub fn position(&self) -> [f32; 3] {
        narrow(self.position)
    }

    /// The quaternion `[x, y, z, w]` that turns the built pose.
    pub fn rotation(&self) -> [f32; 4] {
        self.rotation
    }

    /// The other settings.
    pub fn parameters(&self) -> &SoftBodyParameters {
        &self.parameters
    }
}
