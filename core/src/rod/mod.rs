//! Cosserat rods (Kugelstadt and Schömer, "Position and orientation based Cosserat rods").

mod rest;
mod schedule;

pub use schedule::{RodJoint, RodSchedule, RodSegment};

pub(crate) use rest::Rods;

/// A segment that has a rotation of its own, whose z axis it keeps along its two vertices. With
/// [`BendTwist`]s between them, rods make hair, cables and plants, which spring back and can twist.
///
/// The error is `b - a - length * z`, so it resists both stretch and shear.
#[doc(alias = "RodStretchShear")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rod {
    pub(crate) vertices: [u32; 2],
    pub(crate) rest_length: Option<f32>,
    pub(crate) inv_mass: Option<f32>,
    pub(crate) rotation: Option<[f32; 4]>,
    pub(crate) compliance: f32,
}

impl Rod {
    /// A rigid rod from vertex `a` to `b`.
    pub fn new(vertices: [u32; 2]) -> Self {
        Self { vertices, rest_length: None, inv_mass: None, rotation: None, compliance: 0.0 }
    }

    /// Sets the length to keep (m, above 0). The default is the length in the built pose.
    #[must_use]
    pub fn with_rest_length(self, length: f32) -> Self {
        Self { rest_length: Some(length), ..self }
    }

    /// Sets how easily it turns (1/(kg m²), 0 or more): its moment of inertia is a quarter of one
    /// over this. At 0 nothing turns it, which clamps the rods that it is joined to.
    ///
    /// The default is Jolt's: the lower of its vertices' inverse masses, as they were built. So a rod
    /// that ends in a pin is a clamp, and a short one swings more slowly than a real one would.
    #[must_use]
    pub fn with_inv_mass(self, inv_mass: f32) -> Self {
        Self { inv_mass: Some(inv_mass), ..self }
    }

    /// Sets the same by its moment of inertia (kg m², above 0). Its mass times its length squared gives
    /// natural motion.
    #[must_use]
    pub fn with_inertia(self, inertia: f32) -> Self {
        self.with_inv_mass(0.25 / inertia)
    }

    /// Sets its rotation in the built pose, as `[x, y, z, w]`. By default the rotations follow the
    /// joints from rod to rod without any twist.
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: Some(rotation.into()), ..self }
    }

    /// Sets the compliance of stretch and shear (m/N, 0 or more, default 0).
    #[must_use]
    pub fn with_compliance(self, compliance: f32) -> Self {
        Self { compliance, ..self }
    }

    /// Its two vertices.
    pub fn vertices(&self) -> [u32; 2] {
        self.vertices
    }

    /// In m. Like the next two, it is `Some` if it was set, and in every optimized body.
    pub fn rest_length(&self) -> Option<f32> {
        self.rest_length
    }

    /// How easily it turns, in 1/(kg m²).
    pub fn inv_mass(&self) -> Option<f32> {
        self.inv_mass
    }

    /// Its rotation in the built pose.
    pub fn rotation(&self) -> Option<[f32; 4]> {
        self.rotation
    }

    /// In m/N.
    pub fn compliance(&self) -> f32 {
        self.compliance
    }
}

/// Keeps the rotation of one [`Rod`] relative to another, against bending and twisting. A rod may be
/// in any number of them, so rods can branch.
///
/// The error is the change of the quaternion between the two, which is half the angle.
#[doc(alias = "RodBendTwist")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BendTwist {
    pub(crate) rods: [u32; 2],
    pub(crate) rest_rotation: Option<[f32; 4]>,
    pub(crate) compliance: f32,
}

impl BendTwist {
    /// A rigid joint between two rods, by their indices. They may point either way.
    pub fn new(rods: [u32; 2]) -> Self {
        Self { rods, rest_rotation: None, compliance: 0.0 }
    }

    /// Sets the rotation of the second rod to keep, in the frame of the first, as `[x, y, z, w]` of any
    /// length but 0. The default is that in the built pose.
    #[must_use]
    pub fn with_rest_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rest_rotation: Some(rotation.into()), ..self }
    }

    /// Sets the compliance (1/(N m), 0 or more, default 0). A moment `M` bends the joint by
    /// `4 M compliance` radians, so a beam of stiffness `E I` in rods of length `l` has `l / (4 E I)`.
    #[must_use]
    pub fn with_compliance(self, compliance: f32) -> Self {
        Self { compliance, ..self }
    }

    /// Its two rods.
    pub fn rods(&self) -> [u32; 2] {
        self.rods
    }

    /// `Some` if it was set, and in every optimized body.
    pub fn rest_rotation(&self) -> Option<[f32; 4]> {
        self.rest_rotation
    }

    /// In 1/(N m).
    pub fn compliance(&self) -> f32 {
        self.compliance
    }
}

/// How a [`Rod`] is turned and how it spins, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RodState {
    pub(crate) rotation: [f32; 4],
    pub(crate) angular_velocity: [f32; 3],
}

impl RodState {
    /// A rod at rest, with the rotation `[x, y, z, w]`.
    pub fn new(rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), angular_velocity: [0.0; 3] }
    }

    /// Sets the spin (rad/s about each axis, default zero).
    #[must_use]
    pub fn with_angular_velocity(self, velocity: impl Into<[f32; 3]>) -> Self {
        Self { angular_velocity: velocity.into(), ..self }
    }

    /// The quaternion `[x, y, z, w]` that turns the z axis along the rod.
    pub fn rotation(&self) -> [f32; 4] {
        self.rotation
    }

    /// The spin about each axis, in rad/s.
    pub fn angular_velocity(&self) -> [f32; 3] {
        self.angular_velocity
    }
}
