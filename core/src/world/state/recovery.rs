//! Takes away the speed that a body gets from being put into a collider.
//!
//! Contacts push vertices out without speed. But that strains the body, and its constraints turn the strain into
//! motion. So a body that has just been placed, touches, and is far faster than its forces explain, is slowed again.

/// For how long a body is held to the speed that its forces explain, in s.
const HOLD_TIME: f32 = 0.3;

/// A lever or a blow can give a vertex twice the speed of what drives it.
const LEVERAGE: f32 = 2.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Recovery {
    /// Whether the user has placed it since its last step began.
    pub is_placed: bool,
    /// For how much longer it is held to `speed`, in s.
    pub time: f32,
    /// The top speed that its past and its forces explain, in m/s.
    pub speed: f32,
    /// The same for the end of the planned step, if that is watched or held.
    planned: Option<f32>,
}

impl Recovery {
    pub fn new(is_placed: bool) -> Self {
        Self { is_placed, ..Self::default() }
    }

    /// Plans a step that begins at `top_speed`, and to which forces and colliders may add `gain` (m/s).
    pub fn plan_step(&mut self, may_overlap: bool, top_speed: f32, gain: f32) {
        /// Rounding can leave so much speed, in m/s.
        const NOISE: f32 = 1e-3;

        let speed =
            if self.time > 0.0 { Some(self.speed) } else { may_overlap.then_some(top_speed) };
        self.planned = speed.map(|speed| (speed + gain).max(NOISE));
    }

    /// The speed limit of the planned step, in m/s.
    pub fn speed_limit(&self) -> f32 {
        self.planned.filter(|_| self.time > 0.0).unwrap_or(f32::MAX)
    }

    /// Counts a step that has ended at `top_speed`.
    pub fn record_step(&mut self, top_speed: f32, touches: bool, duration: f32) {
        match self.planned.take().filter(|speed| speed.is_finite()) {
            Some(speed) if self.time > 0.0 => {
                (self.speed, self.time) = (speed, (self.time - duration).max(0.0));
            }
            Some(speed) if touches && top_speed > LEVERAGE * speed => {
                (self.speed, self.time) = (speed, HOLD_TIME);
            }
            _ => self.time = 0.0,
        }
    }
}
