//! The settings of one body.

use crate::{Element, Error, SoftBodySharedSettings, check};

/// Where a new soft body goes, and how it behaves. The defaults are Jolt's.
#[derive(Clone, Debug)]
pub struct SoftBodyCreationSettings {
    shared: SoftBodySharedSettings,
    position: [f32; 3],
    rotation: [f32; 4],
    parameters: SoftBodyParameters,
}

impl SoftBodyCreationSettings {
    /// A body of the given shape, where it was built.
    pub fn new(shared: &SoftBodySharedSettings) -> Self {
        Self {
            shared: shared.clone(),
            position: [0.0; 3],
            rotation: [0.0, 0.0, 0.0, 1.0],
            parameters: SoftBodyParameters {
                substeps: 5,
                position_iterations: 1,
                linear_damping: 0.1,
                speed_limit: 500.0,
                friction: 0.2,
                restitution: 0.0,
                pressure: 0.0,
                gravity_factor: 1.0,
                vertex_radius: 0.0,
                user_data: 0,
            },
        }
    }

    /// Sets where the origin of the built pose goes (m, default zero).
    #[must_use]
    pub fn with_position(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Turns the built positions and velocities about their origin, by the quaternion
    /// `[x, y, z, w]` (default none). It need not have unit length.
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Sets how many substeps a step is cut into (1 to 10,000, default 5).
    ///
    /// This is the way to make a body stiffer: unwanted stretch falls with its square.
    #[doc(alias = "num_iterations")]
    #[must_use]
    pub fn with_substeps(mut self, substeps: u32) -> Self {
        self.parameters.substeps = substeps;
        self
    }

    /// Sets how often the constraints are solved in each substep (1 to 1,000, default 1). More
    /// substeps usually buy more stiffness for the same time.
    #[must_use]
    pub fn with_position_iterations(mut self, iterations: u32) -> Self {
        self.parameters.position_iterations = iterations;
        self
    }

    /// Sets the rate at which free vertices lose velocity (1/s, 0 or more, default 0.1).
    #[must_use]
    pub fn with_linear_damping(mut self, damping: f32) -> Self {
        self.parameters.linear_damping = damping;
        self
    }

    /// Sets the highest speed that a free vertex starts or ends a step with (m/s, above 0,
    /// default 500).
    #[doc(alias = "max_linear_velocity")]
    #[must_use]
    pub fn with_speed_limit(mut self, limit: f32) -> Self {
        self.parameters.speed_limit = limit;
        self
    }

    /// Sets the friction coefficient (0 or more, default 0.2). A contact uses the geometric mean
    /// of this and the collider's.
    #[must_use]
    pub fn with_friction(mut self, friction: f32) -> Self {
        self.parameters.friction = friction;
        self
    }

    /// Sets the share of its speed that a vertex bounces back with (0 to 1, default 0). A contact
    /// uses the larger of this and the collider's.
    #[must_use]
    pub fn with_restitution(mut self, restitution: f32) -> Self {
        self.parameters.restitution = restitution;
        self
    }

    /// Fills the body with an ideal gas. The value is n R T (J, 0 or more, default 0), so the
    /// pressure in Pa is this divided by the current volume. Below 1% of the built volume, the
    /// pressure rises no further.
    ///
    /// There is no air outside, so give only the excess: a party balloon has about 2,000 Pa. A
    /// light skin needs more substeps to hold a high pressure, and swells if it has too few.
    ///
    /// The faces must be closed, and counter-clockwise seen from outside.
    #[must_use]
    pub fn with_pressure(mut self, pressure: f32) -> Self {
        self.parameters.pressure = pressure;
        self
    }

    /// Scales the world's gravity for this body (any finite value, default 1).
    #[must_use]
    pub fn with_gravity_factor(mut self, factor: f32) -> Self {
        self.parameters.gravity_factor = factor;
        self
    }

    /// Sets how far vertices stay from colliders (m, 0 or more, default 0). A little keeps
    /// colliders from showing through the faces.
    #[must_use]
    pub fn with_vertex_radius(mut self, radius: f32) -> Self {
        self.parameters.vertex_radius = radius;
        self
    }

    /// Stores a number of your own with the body (default 0).
    #[must_use]
    pub fn with_user_data(mut self, user_data: u64) -> Self {
        self.parameters.user_data = user_data;
        self
    }

    /// The body's shape and constraints.
    pub fn shared(&self) -> &SoftBodySharedSettings {
        &self.shared
    }

    /// Where the origin of the built pose goes, in m.
    pub fn position(&self) -> [f32; 3] {
        self.position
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

/// The settings of a body that can change while it runs.
///
/// [`SoftBodyCreationSettings`] gives the range and default of each, and [`World`](crate::World)
/// has a setter for each.
#[derive(Clone, Debug, PartialEq)]
pub struct SoftBodyParameters {
    pub(crate) substeps: u32,
    pub(crate) position_iterations: u32,
    pub(crate) linear_damping: f32,
    pub(crate) speed_limit: f32,
    pub(crate) friction: f32,
    pub(crate) restitution: f32,
    pub(crate) pressure: f32,
    pub(crate) gravity_factor: f32,
    pub(crate) vertex_radius: f32,
    pub(crate) user_data: u64,
}

impl SoftBodyParameters {
    /// How many substeps a step is cut into.
    #[doc(alias = "num_iterations")]
    pub fn substeps(&self) -> u32 {
        self.substeps
    }

    /// How often the constraints are solved in each substep.
    pub fn position_iterations(&self) -> u32 {
        self.position_iterations
    }

    /// The rate at which free vertices lose velocity, in 1/s.
    pub fn linear_damping(&self) -> f32 {
        self.linear_damping
    }

    /// The highest speed of a free vertex, in m/s.
    pub fn speed_limit(&self) -> f32 {
        self.speed_limit
    }

    /// The friction coefficient.
    pub fn friction(&self) -> f32 {
        self.friction
    }

    /// The share of its speed that a vertex bounces back with.
    pub fn restitution(&self) -> f32 {
        self.restitution
    }

    /// The gas inside, as n R T in J.
    pub fn pressure(&self) -> f32 {
        self.pressure
    }

    /// The scale on the world's gravity.
    pub fn gravity_factor(&self) -> f32 {
        self.gravity_factor
    }

    /// How far vertices stay from colliders, in m.
    pub fn vertex_radius(&self) -> f32 {
        self.vertex_radius
    }

    /// Your own number.
    pub fn user_data(&self) -> u64 {
        self.user_data
    }

    pub(crate) fn validate(&self, shared: &SoftBodySharedSettings) -> Result<(), Error> {
        let body = Element::named("soft body");
        body.at_least_one("substeps", self.substeps)?;
        check::SUBSTEPS.check(self.substeps.into())?;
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
        if self.pressure > 0.0 {
            let needed_by = "pressure";
            shared.enclosed_volume().map_err(|fault| Error::NoVolume { needed_by, fault })?;
        }
        Ok(())
    }
}
