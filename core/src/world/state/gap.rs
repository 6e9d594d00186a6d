//! The error that an attachment or a chain is allowed while it closes.

/// How fast a gap closes at most, in m/s.
const MAX_SPEED: f64 = 1.0;

/// How fast that speed changes, in m/s². It is well below gravity, so a rope that lifts a load stays taut.
const ACCELERATION: f64 = 4.0;

/// A narrower gap is rounding, in m.
const MIN_WIDTH: f64 = 1e-5;

/// A jump stands alone if none came this shortly before it, in s.
const JUMP_PAUSE: f64 = 0.25;

/// The errors that the joints of an attachment, or the links of a body's chains, are allowed for now.
/// They shrink in proportion, and so end together.
#[derive(Clone, Default)]
pub(crate) struct Gap<T> {
    /// `Some` if the next step that it acts in must measure it. Its load explains this much of it, in m.
    pub unmeasured: Option<f32>,
    /// Each error, over `width`. Empty once the gap has closed.
    pub shares: Vec<T>,
    /// The width after the step that was started last, in m.
    pub width: f64,
    /// The closing speed during that step, in m/s.
    pub speed: f64,
    /// The width after the step that was planned last, and the speed in it.
    pub planned: [f64; 2],
    /// The world's time when one side was last put somewhere else (s), and whether that opened the gap.
    pub last_jump: Option<(f64, bool)>,
}

impl<T: Copy + Default + std::ops::Mul<f32, Output = T>> Gap<T> {
    pub fn new(errors: Vec<T>, width: f64) -> Self {
        if !(MIN_WIDTH..f64::from(f32::MAX)).contains(&width) {
            return Self::default();
        }
        let shares = errors.into_iter().map(|error| error * width.recip() as f32).collect();
        Self { shares, width, ..Self::default() }
    }

    /// The error that one joint or link is allowed before the planned step, and after it.
    pub fn errors(&self, index: usize) -> [T; 2] {
        let share = self.shares.get(index).copied().unwrap_or_default();
        [self.width, self.planned[0]].map(|width| share * width as f32)
    }

    /// How fast that error shrinks, per second.
    pub fn rate(&self, index: usize) -> T {
        self.shares.get(index).copied().unwrap_or_default() * self.planned[1] as f32
    }

    /// Returns how far it closes in a step of `duration` seconds.
    pub fn plan_step(&mut self, duration: f64) -> f64 {
        let gain = ACCELERATION * duration;
        // From this speed, steps that each lose `gain` just cover the width.
        let braking = (gain * gain / 4.0 + 2.0 * ACCELERATION * self.width).sqrt() - gain / 2.0;
        let speed = (self.speed + gain).min(braking).min(MAX_SPEED);
        let left = self.width - speed * duration;
        let left = if left < MIN_WIDTH { 0.0 } else { left };
        self.planned = [left, (self.width - left) / duration];
        self.width - left
    }

    pub fn start_step(&mut self) {
        if self.is_open() {
            [self.width, self.speed] = self.planned;
            if self.width == 0.0 {
                self.replace(Self::default());
            }
        }
    }

    pub fn replace(&mut self, new: Self) {
        *self = Self { last_jump: self.last_jump, ..new };
    }

    pub fn record_jump(&mut self, time: f64) {
        let has_opened = match self.last_jump {
            Some((last, _)) if last == time => return,
            // Jumps in quick succession are an animation, or put the first one right. Neither may lag.
            Some((last, has_opened)) if time - last < JUMP_PAUSE => {
                if has_opened {
                    *self = Self::default();
                }
                false
            }
            _ => self.unmeasured.replace(0.0).is_none() && self.width == 0.0,
        };
        self.last_jump = Some((time, has_opened));
    }

    pub fn is_open(&self) -> bool {
        self.width > 0.0 && self.unmeasured.is_none()
    }
}
