//! Rigid shapes that soft bodies rest on.

use glam::{DMat3, DQuat, DVec3};

use crate::backend::Feature;
use crate::vertex::{narrow, widen};
use crate::{Bounds, Element, Error};

/// The solid shape of a [`Collider`], about the collider's position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// See [`Shape::plane`].
    #[non_exhaustive]
    Plane {
        /// Points out of the solid side.
        normal: [f32; 3],
    },
    /// See [`Shape::sphere`].
    #[non_exhaustive]
    Sphere {
        /// In m.
        radius: f32,
    },
    /// See [`Shape::cuboid`].
    #[non_exhaustive]
    Cuboid {
        /// Half the length of each side, in m.
        half_extents: [f32; 3],
    },
    /// See [`Shape::capsule`].
    #[non_exhaustive]
    Capsule {
        /// Half the length of the straight part, in m.
        half_height: f32,
        /// In m.
        radius: f32,
    },
}

impl Shape {
    /// Everything behind an endless plane. `normal` points out of it, and need not have unit
    /// length: `[0.0, 1.0, 0.0]` is a floor.
    pub fn plane(normal: impl Into<[f32; 3]>) -> Self {
        Self::Plane { normal: normal.into() }
    }

    /// A ball of `radius` (m, above 0).
    pub fn sphere(radius: f32) -> Self {
        Self::Sphere { radius }
    }

    /// A box that reaches `half_extents` (m, above 0) along each axis, both ways.
    #[doc(alias = "box")]
    pub fn cuboid(half_extents: impl Into<[f32; 3]>) -> Self {
        Self::Cuboid { half_extents: half_extents.into() }
    }

    /// Everything within `radius` (m, above 0) of the y axis between `-half_height` and
    /// `half_height` (m, 0 or more).
    pub fn capsule(half_height: f32, radius: f32) -> Self {
        Self::Capsule { half_height, radius }
    }

    pub(crate) fn feature(&self) -> Feature {
        match self {
            Self::Plane { .. } => Feature::PlaneColliders,
            Self::Sphere { .. } => Feature::SphereColliders,
            Self::Cuboid { .. } => Feature::CuboidColliders,
            Self::Capsule { .. } => Feature::CapsuleColliders,
        }
    }

    fn validated(self) -> Result<Self, Error> {
        match self {
            Self::Plane { normal } => {
                let unit = widen(normal).try_normalize();
                let expected = "finite and not zero";
                Element::named("plane").require(unit.is_some(), "normal", normal, expected)?;
                return Ok(Self::plane(narrow(unit.unwrap_or_default())));
            }
            Self::Sphere { radius } => Element::named("sphere").positive("radius", radius)?,
            Self::Cuboid { half_extents } => {
                for half_extent in half_extents {
                    Element::named("cuboid").positive("a half extent", half_extent)?;
                }
            }
            Self::Capsule { half_height, radius } => {
                Element::named("capsule").non_negative("half height", half_height)?;
                Element::named("capsule").positive("radius", radius)?;
            }
        }
        Ok(self)
    }
}

/// A rigid shape that stays where it is put, and that vertices cannot enter.
#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    shape: Shape,
    position: [f32; 3],
    rotation: [f32; 4],
    friction: f32,
    restitution: f32,
}

/// The space that a collider takes up, for the broad phase.
pub(crate) enum Extent {
    Bounded(Bounds),
    HalfSpace { point: DVec3, normal: DVec3 },
}

impl Collider {
    /// A collider at the origin.
    pub fn new(shape: Shape) -> Self {
        let rotation = [0.0, 0.0, 0.0, 1.0];
        Self { shape, position: [0.0; 3], rotation, friction: 0.2, restitution: 0.0 }
    }

    /// Sets the position (m, default zero).
    #[must_use]
    pub fn with_position(self, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Turns the shape by the quaternion `[x, y, z, w]` (default none). It need not have unit
    /// length.
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Sets the friction coefficient (0 or more, default 0.2). A contact uses the geometric mean
    /// of this and the body's.
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// Sets the share of its speed that a vertex bounces back with (0 to 1, default 0). A contact
    /// uses the larger of this and the body's.
    #[must_use]
    pub fn with_restitution(self, restitution: f32) -> Self {
        Self { restitution, ..self }
    }

    /// The shape. In a world, a plane's normal has unit length.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The position, in m.
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// The quaternion `[x, y, z, w]`. In a world, it has unit length.
    pub fn rotation(&self) -> [f32; 4] {
        self.rotation
    }

    /// The friction coefficient.
    pub fn friction(&self) -> f32 {
        self.friction
    }

    /// The share of its speed that a vertex bounces back with.
    pub fn restitution(&self) -> f32 {
        self.restitution
    }

    pub(crate) fn validated(self) -> Result<Self, Error> {
        let collider = Element::named("collider");
        collider.finite("position", self.position)?;
        collider.non_negative("friction", self.friction)?;
        collider.fraction("restitution", self.restitution)?;
        let rotation = collider.rotation(self.rotation)?.to_array().map(|x| x as f32);
        Ok(Self { shape: self.shape.validated()?, rotation, ..self })
    }

    pub(crate) fn axes(&self) -> DMat3 {
        DMat3::from_quat(DQuat::from_array(self.rotation.map(f64::from)))
    }

    pub(crate) fn extent(&self) -> Extent {
        let (point, axes) = (widen(self.position), self.axes());
        let reach = match self.shape {
            Shape::Plane { normal } => {
                return Extent::HalfSpace { point, normal: axes * widen(normal) };
            }
            Shape::Sphere { radius } => DVec3::splat(radius.into()),
            Shape::Cuboid { half_extents } => axes.abs() * widen(half_extents),
            Shape::Capsule { half_height, radius } => {
                axes.y_axis.abs() * f64::from(half_height) + f64::from(radius)
            }
        };
        Extent::Bounded(Bounds::of([point]).grown(reach))
    }
}
