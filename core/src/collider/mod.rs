//! Rigid shapes that soft bodies touch, as the user describes them.

mod mass;
mod material;
mod mesh;
mod motion;
mod parts;
mod shape;
mod skin;

pub(crate) use mass::even_mass;
pub use material::{ContactMaterial, SurfaceMaterial};
pub use mesh::{ConvexHull, TriangleMesh};
pub use motion::Support;
pub(crate) use motion::{Motion, tensor};
pub(crate) use parts::Part;
pub use shape::{Compound, Shape};
pub(crate) use skin::MeshSkin;

use glam::{DAffine3, DQuat, DVec3};

use crate::backend::Feature;
use crate::convert::{narrow, narrow_rotation, widen, widen_rotation};
use crate::{Element, Error};

/// A rigid shape that soft bodies cannot enter.
///
/// It is *static* as it is made, *kinematic* with a [velocity](Self::with_linear_velocity), and
/// *dynamic* with a [mass](Self::with_mass). Colliders never touch each other: that is a rigid-body
/// engine's job.
#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    pub(crate) shape: Shape,
    // f64, so that a slow collider far from the origin still moves.
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
    pub(crate) scale: [f32; 3],
    /// `None` until the user sets any of it.
    pub(crate) material: Option<SurfaceMaterial>,
    pub(crate) layers: Layers,
    pub(crate) is_sensor: bool,
    pub(crate) user_data: u64,
    pub(crate) motion: Motion,
}

/// The layers that something is on, and those that it touches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layers {
    pub membership: u32,
    pub mask: u32,
}

impl Layers {
    pub const ALL: Self = Self { membership: u32::MAX, mask: u32::MAX };

    pub fn meets(self, other: Self) -> bool {
        self.membership & other.mask != 0 && other.membership & self.mask != 0
    }
}

impl Collider {
    /// A static collider at the origin.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            position: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: [1.0; 3],
            material: None,
            layers: Layers::ALL,
            is_sensor: false,
            user_data: 0,
            motion: Motion::default(),
        }
    }

    /// Sets the position (m, default zero).
    #[must_use]
    pub fn with_position(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: widen(position.into()), ..self }
    }

    /// Sets a position that is too far out for `f32` (m).
    #[must_use]
    pub fn with_position_f64(self, position: impl Into<[f64; 3]>) -> Self {
        Self { position: position.into().into(), ..self }
    }

    /// Turns the shape by the quaternion `[x, y, z, w]` (default none). It need not have unit
    /// length.
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: widen_rotation(rotation.into()), ..self }
    }

    /// Stretches the shape along its own axes (not 0, default 1). A negative factor mirrors it.
    ///
    /// A round shape that is stretched out of round becomes a hull, within 1% of it. A scaled hull
    /// or mesh takes memory of its own.
    #[must_use]
    pub fn with_scale(self, scale: impl Into<[f32; 3]>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Sets [`SurfaceMaterial::with_friction`] (0 or more, default 0.2).
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { material: Some(self.material().with_friction(friction)), ..self }
    }

    /// Sets [`SurfaceMaterial::with_static_friction`] (0 or more, default: the sliding friction).
    #[must_use]
    pub fn with_static_friction(self, friction: f32) -> Self {
        Self { material: Some(self.material().with_static_friction(friction)), ..self }
    }

    /// Sets [`SurfaceMaterial::with_restitution`] (0 to 1, default 0).
    #[must_use]
    pub fn with_restitution(self, restitution: f32) -> Self {
        Self { material: Some(self.material().with_restitution(restitution)), ..self }
    }

    /// Sets the layers that it is on, one for each bit (default all). It meets a soft body only if
    /// each is on a layer of the other's mask.
    #[doc(alias = "collision_groups")]
    #[must_use]
    pub fn with_layers(mut self, layers: u32) -> Self {
        self.layers.membership = layers;
        self
    }

    /// Sets the [layers](Self::with_layers) that it meets (default all).
    #[must_use]
    pub fn with_layer_mask(mut self, mask: u32) -> Self {
        self.layers.mask = mask;
        self
    }

    /// Makes it a sensor (default `false`), which gives events and contacts and pushes nothing.
    #[doc(alias = "trigger")]
    #[must_use]
    pub fn with_sensor(self, is_sensor: bool) -> Self {
        Self { is_sensor, ..self }
    }

    /// Stores a number of your own with the collider (default 0).
    #[must_use]
    pub fn with_user_data(self, user_data: u64) -> Self {
        Self { user_data, ..self }
    }

    /// The shape, before it is scaled.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The position, in m.
    pub fn position(&self) -> [f32; 3] {
        narrow(self.position)
    }

    /// The quaternion `[x, y, z, w]`. In a world, it has unit length.
    pub fn rotation(&self) -> [f32; 4] {
        narrow_rotation(self.rotation)
    }

    /// The stretch along each of its axes.
    pub fn scale(&self) -> [f32; 3] {
        self.scale
    }

    /// Its friction and restitution.
    pub fn material(&self) -> SurfaceMaterial {
        self.material.unwrap_or_default()
    }

    getters! {
        /// The layers that it is on.
        layers: u32 = layers.membership;
        /// The layers that it meets.
        layer_mask: u32 = layers.mask;
        /// Whether it only reports.
        is_sensor: bool;
        /// Your own number.
        user_data: u64;
    }

    /// The scaled shape as triangles (m), before it is turned and placed: for drawing it. A plane
    /// gives a square of 100 m.
    ///
    /// # Errors
    /// A size or setting is out of range.
    pub fn triangles(&self) -> Result<Vec<[[f32; 3]; 3]>, Error> {
        let parts = self.clone().validated(Element::named("collider"))?.parts()?;
        let triangles =
            parts.iter().flat_map(|part| part.leaf_shape.triangles(50.0).mapped(part.pose).0);
        Ok(triangles.map(|corners| corners.map(narrow)).collect())
    }

    /// Checks all but the shape.
    pub(crate) fn validated(mut self, collider: Element) -> Result<Self, Error> {
        collider.finite("position", self.position())?;
        collider.rotation(self.rotation())?;
        // One that comes back from the world keeps its bits.
        if (self.rotation.length_squared() - 1.0).abs() > 1e-12 {
            self.rotation = self.rotation.normalize();
        }
        let is_usable = self.scale.iter().all(|factor| factor.is_normal());
        collider.require(is_usable, "scale", self.scale, "finite and not zero")?;
        self.material().validate(collider)?;
        self.motion.validate(collider)?;
        Ok(self)
    }

    pub(crate) fn pose(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.position)
    }

    /// Calls `require` with each thing that a backend needs for it. Its parts must have been checked.
    pub(crate) fn check_features(
        &self,
        require: &impl Fn(Feature) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let needs = [
            (true, self.shape.feature()),
            (self.scale != [1.0; 3], Feature::ScaledColliders),
            (self.is_sensor, Feature::Sensors),
            (self.is_moving(), Feature::MovingColliders),
        ];
        needs.into_iter().filter(|need| need.0).try_for_each(|need| require(need.1))?;
        let Shape::Compound(crate::Compound { children, .. }) = &self.shape else { return Ok(()) };
        children.iter().try_for_each(|child| child.check_features(require))
    }
}
