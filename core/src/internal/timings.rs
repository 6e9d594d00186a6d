//! What the world and its backends measure for a profile.

use std::time::{Duration, Instant};

/// The default one is off, and never reads the clock.
#[derive(Clone, Copy, Default)]
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    /// It stays off in a browser, where reading the clock panics.
    pub fn start(is_on: bool) -> Self {
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        Self((is_on && has_clock).then(Instant::now))
    }

    /// Whether it runs.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// The time since the start, or the last lap.
    pub fn lap(&mut self) -> Duration {
        let Some(last) = &mut self.0 else { return Duration::ZERO };
        let now = Instant::now();
        now - std::mem::replace(last, now)
    }
}
