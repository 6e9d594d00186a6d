//! Cosserat rods (Kugelstadt and Schömer, "Position and orientation based Cosserat rods", 2016).

mod inertia;
mod material;
mod rate;
mod rest;
mod schedule;
mod trees;

pub use material::RodMaterial;
pub use schedule::{RodJoint, RodSchedule, RodSegment};
pub use trees::{MAX_TREE_NODES, RodForest, RodNode, RodTree};

pub(crate) use rate::{is_direct, substep_rate};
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
    pub(crate) damping: f32,
    /// Whether it has Jolt's inertia, and is solved by Gauss-Seidel.
    pub(crate) is_jolts: bool,
    /// Only in a builder. Optimizing turns it into the other values.
    pub(crate) material: Option<RodMaterial>,
}

impl Rod {
    /// A rigid rod from vertex `a` to `b`.
    pub fn new(vertices: [u32; 2]) -> Self {
        Self {
            vertices,
            rest_length: None,
            inv_mass: None,
            rotation: None,
            compliance: 0.0,
            damping: 0.0,
            is_jolts: false,
            material: None,
        }
    }

    /// Sets the length to keep (m, above 0). The default is the length in the built pose.
    #[must_use]
    pub fn with_rest_length(self, length: f32) -> Self {
        Self { rest_length: Some(length), ..self }
    }

    /// Sets how easily it turns (1/(kg m²), 0 or more): its moment of inertia is a quarter of one
    /// over this. At 0 nothing turns it, which clamps the rods that it is joined to.
    ///
    /// By default a rod that ends in a pin, as it was built, is a clamp. Any other has the inertia of a
    /// thin stick about its middle, `m l² / 12`, or `m r² / 2` if its [material](RodMaterial) has a
    /// radius. [`use_jolt_rods`](crate::SoftBodyBuilder::use_jolt_rods) gives Jolt's default.
    #[must_use]
    pub fn with_inv_mass(self, inv_mass: f32) -> Self {
        Self { inv_mass: Some(inv_mass), ..self }
    }

    /// Sets how easily it turns by its moment of inertia (kg m², above 0). A rod that ends in a pin
    /// then swivels about that pin.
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

    /// Sets the damping of stretch and shear, as the ratio of viscosity to stiffness (s, 0 or more,
    /// default 0).
    #[must_use]
    pub fn with_damping(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    getters! {
        /// Its two vertices.
        vertices: [u32; 2];
        /// In m. Like the next two, it is `Some` if it was set, and in every optimized body.
        rest_length: Option<f32>;
        /// How easily it turns, in 1/(kg m²).
        inv_mass: Option<f32>;
        /// Its rotation in the built pose.
        rotation: Option<[f32; 4]>;
        /// In m/N.
        compliance: f32;
        /// In s.
        damping: f32;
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
    pub(crate) twist_compliance: Option<f32>,
    pub(crate) damping: f32,
    /// Only in a builder: whether its compliances follow from the materials of its rods.
    pub(crate) has_material: bool,
}

impl BendTwist {
    /// A rigid joint between two rods, by their indices. They may point either way.
    pub fn new(rods: [u32; 2]) -> Self {
        Self {
            rods,
            rest_rotation: None,
            compliance: 0.0,
            twist_compliance: None,
            damping: 0.0,
            has_material: false,
        }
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
        Self { compliance, has_material: false, ..self }
    }

    /// Sets a compliance of its own for twist (1/(N m), 0 or more), which is `l / (4 G J)` in a beam.
    /// By default it is that of bending. The lower of the two counts as at least 10⁻⁴ of the higher.
    #[must_use]
    pub fn with_twist_compliance(self, compliance: f32) -> Self {
        Self { twist_compliance: Some(compliance), has_material: false, ..self }
    }

    /// Sets the damping, as the ratio of viscosity to stiffness (s, 0 or more, default 0).
    #[must_use]
    pub fn with_damping(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    getters! {
        /// Its two rods.
        rods: [u32; 2];
        /// `Some` if it was set, and in every optimized body.
        rest_rotation: Option<[f32; 4]>;
        /// In 1/(N m).
        compliance: f32;
    }

    /// In 1/(N m).
    pub fn twist_compliance(&self) -> f32 {
        self.twist_compliance.unwrap_or(self.compliance)
    }

    /// In s.
    pub fn damping(&self) -> f32 {
        self.damping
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
