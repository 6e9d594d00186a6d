//! Keeps a sheet or a rope from being thrown by a collider that it is put into.
//!
//! Contacts push vertices out without speed. But that strains the body, and its constraints turn the strain into
//! motion. So a body that has just been placed comes out gradually. If it is still far faster than its forces explain,
//! it is slowed again.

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
