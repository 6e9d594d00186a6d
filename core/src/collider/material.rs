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
