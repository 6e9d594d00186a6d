//! A jump of a whole body.

use glam::{DQuat, DVec3};

use crate::convert::{widen, widen_rotation};
use crate::{Element, Error};

/// Moves and turns a body at once, as if it were rigid. See [`World::teleport`](crate::World::teleport).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Teleport {
    from: [f32; 3],
    to: [f32; 3],
    rotation: [f32; 4],
    keeps_velocity: bool,
}

impl Teleport {
    /// Takes the point `from` to `to` (m), and the body with it. Give a character's old and new places.
    pub fn new(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            rotation: [0.0, 0.0, 0.0, 1.0],
            keeps_velocity: true,
        }
    }

    /// Also turns the body about that point, by the quaternion `[x, y, z, w]` (default none).
    #[must_use]
    pub fn with_rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Sets whether velocities are kept, and turned with the body (default `true`). Otherwise the body
    /// arrives at rest.
    #[must_use]
    pub fn with_velocity_kept(self, keeps_velocity: bool) -> Self {
        Self { keeps_velocity, ..self }
    }

    /// Whether velocities are kept.
    pub fn keeps_velocity(&self) -> bool {
        self.keeps_velocity
    }

    /// The quaternion `[x, y, z, w]`, as it was given.
    pub fn rotation(&self) -> [f32; 4] {
        self.rotation
    }

    /// Where it takes a point of world space, in m.
    pub fn transform_point(&self, point: impl Into<[f64; 3]>) -> [f64; 3] {
        self.carry(point.into().into()).into()
    }

    pub(crate) fn carry(&self, point: DVec3) -> DVec3 {
        widen(self.to) + self.turn() * (point - widen(self.from))
    }

    pub(crate) fn turn(&self) -> DQuat {
        widen_rotation(self.rotation).normalize()
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let teleport = Element::named("teleport");
        teleport.finite("start", self.from)?;
        teleport.finite("end", self.to)?;
        teleport.rotation(self.rotation).map(drop)
    }
}
