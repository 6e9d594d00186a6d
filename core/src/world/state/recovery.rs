//! Keeps a sheet or a rope from being thrown by a collider that it is put into.
//!
//! Contacts push vertices out without speed. But that strains the body, and its constraints turn the strain into
//! motion. So a body that has just been placed comes out gradually. If it is still far faster than its forces explain,
//! it is slowed again.

use glam::Vec3;

use super::Body;
use crate::Bounds;

/// For how long a body that has touched ever since it was placed comes out gradually, in s.
const GRADUAL_TIME: f32 = 1.0;

/// For how long a body is held to the speed that its forces explain, in s.
const HOLD_TIME: f32 = 0.3;

/// A lever or a blow can give a vertex twice the speed of what drives it.
const LEVERAGE: f32 = 2.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Recovery {
    /// Whether the user has placed it since its last step began.
    pub is_placed: bool,
    /// For how much longer it comes out gradually, in s.
    pub gradual_time: f32,
    /// For how much longer it is held to `speed`, in s.
    pub hold_time: f32,
    /// The top speed that its past and its forces explain, in m/s.
    pub speed: f32,
    /// The same for the end of the planned step, if that is watched or held.
    pub planned: Option<f32>,
    /// How far it has yet to be moved as a whole to be out of colliders, in m.
    pub exit: Vec3,
}

impl Recovery {
    pub fn placed() -> Self {
        Self { is_placed: true, gradual_time: GRADUAL_TIME, ..Self::default() }
    }

    /// The speed limit of the planned step, in m/s.
    pub fn speed_limit(&self) -> f32 {
        self.planned.filter(|_| self.hold_time > 0.0).unwrap_or(f32::MAX)
    }

    /// Counts a step that has ended at `top_speed`.
    pub fn record_step(&mut self, top_speed: f32, touches: bool, duration: f32) {
        if !self.is_placed {
            self.gradual_time = if touches { (self.gradual_time - duration).max(0.0) } else { 0.0 };
        }
        match self.planned.take().filter(|speed| speed.is_finite()) {
            Some(speed) if self.hold_time > 0.0 => {
                (self.speed, self.hold_time) = (speed, (self.hold_time - duration).max(0.0));
            }
            Some(speed) if touches && top_speed > LEVERAGE * speed => {
                (self.speed, self.hold_time) = (speed, HOLD_TIME);
            }
            _ => self.hold_time = 0.0,
        }
    }
}

impl Body {
    /// Call this once its reach is known. `is_collider_placed` tells whether one has just been put near it.
    pub fn plan_recovery(&mut self, is_collider_placed: bool, duration: f64) {
        /// Rounding can leave so much speed, in m/s.
        const NOISE: f32 = 1e-3;
        /// An edit that adds more speed than this ends the hold, which would brake it, in m/s.
        const THROW: f32 = 0.1;

        let Self { recovery, extent, .. } = self;
        if is_collider_placed && !recovery.is_placed {
            // Some users move a collider by placing it in every step, which it must keep up with.
            recovery.gradual_time = 0.0;
        }
        let edited = (recovery.speed + extent.gain as f32).max(extent.set_speed as f32);
        if edited > recovery.speed + THROW {
            recovery.hold_time = 0.0;
        }
        let (top_speed, is_held) = (extent.top_speed() as f32, recovery.hold_time > 0.0);
        if !(is_held || recovery.is_placed || is_collider_placed) {
            return recovery.planned = None;
        }
        let start = if is_held { edited } else { top_speed + self.recoil_speed };
        let gain = (self.reach - self.parameters.margin()) / duration as f32 - top_speed;
        // A body with an inside, or with strained constraints, has speed of its own to give.
        let is_slack =
            self.release_time == 0.0 && self.extent.placed == Bounds::EMPTY && !self.is_bulky();
        self.recovery.planned = is_slack.then_some((start + gain.max(0.0)).max(NOISE));
    }
}
