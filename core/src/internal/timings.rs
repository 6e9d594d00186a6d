//! What the world and its backends measure for a profile.

use std::time::{Duration, Instant};

use crate::StepStage;

/// One party's part of a profile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timings {
    /// By stage, over all threads.
    pub stages: [Duration; StepStage::ALL.len()],
    /// How much of the caller's time they cover.
    pub elapsed: Duration,
    /// How much of them was work that several threads could share.
    pub shared: Duration,
    /// How many threads could join.
    pub threads: usize,
    /// The most tasks at once.
    pub widest_phase: usize,
    /// How many bodies had a lane each.
    pub flocking_bodies: usize,
}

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
