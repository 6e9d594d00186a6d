//! Friction and restitution.

use crate::{Element, Error};

/// How a surface grips and bounces.
///
/// A contact takes the geometric mean of each friction of its two sides, and the larger restitution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfaceMaterial {
    pub(crate) friction: f32,
    pub(crate) static_friction: Option<f32>,
    pub(crate) restitution: f32,
}

impl Default for SurfaceMaterial {
    fn default() -> Self {
        Self { friction: 0.2, static_friction: None, restitution: 0.0 }
    }
}

impl SurfaceMaterial {
    /// Sets the friction coefficient while sliding (0 or more, default 0.2).
    #[doc(alias = "dynamic_friction")]
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// Sets the friction coefficient at rest (0 or more). It is never below the sliding one, which
    /// is also its default.
    #[must_use]
    pub fn with_static_friction(self, friction: f32) -> Self {
        Self { static_friction: Some(friction), ..self }
    }

    /// Sets the share of its speed that a contact bounces back with (0 to 1, default 0).
    #[must_use]
    pub fn with_restitution(self, restitution: f32) -> Self {
        Self { restitution, ..self }
    }

    /// The friction coefficient while sliding.
    #[inline]
    pub fn friction(&self) -> f32 {
        self.friction
    }

    /// The friction coefficient at rest.
    #[inline]
    pub fn static_friction(&self) -> f32 {
        self.static_friction.unwrap_or(0.0).max(self.friction)
    }

    /// The share of its speed that a contact bounces back with.
    #[inline]
    pub fn restitution(&self) -> f32 {
        self.restitution
    }

    pub(crate) fn validate(&self, element: Element) -> Result<(), Error> {
        element.non_negative("friction", self.friction)?;
        element.non_negative("static friction", self.static_friction.unwrap_or(0.0))?;
        element.fraction("restitution", self.restitution)
    }
}

/// The material of a contact, or of the body's side of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContactMaterial {
    /// The friction coefficient while sliding.
    pub friction: f32,
    /// The friction coefficient at rest.
    pub static_friction: f32,
    /// From 0 to 1. On the body's side, -1 turns it off.
    pub restitution: f32,
}

impl ContactMaterial {
    /// Multiplies both frictions by `scale`.
    #[inline]
    #[must_use]
    pub fn scaled(self, scale: f32) -> Self {
        Self {
            friction: self.friction * scale,
            static_friction: self.static_friction * scale,
            ..self
        }
    }

    /// Combines a body's material with that of a collider's surface.
    #[inline]
    pub fn on(self, surface: SurfaceMaterial) -> Self {
        let restitution = self.restitution.max(surface.restitution());
        Self {
            friction: self.friction.sqrt() * surface.friction().sqrt(),
            static_friction: self.static_friction.sqrt() * surface.static_friction().sqrt(),
            restitution: if self.restitution < 0.0 { 0.0 } else { restitution },
        }
    }
}
