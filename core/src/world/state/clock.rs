//! Fixed time steps, and what is carried from one to the next.

use glam::DVec3;

use super::vertex_map::VertexMap;
use crate::{Element, Error};

/// Makes [`World::step`](crate::World::step) advance in steps of one length, whatever time it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FixedTimeStep {
    pub(crate) length: f32,
    pub(crate) max_steps: u32,
    pub(crate) interpolates: bool,
}

impl FixedTimeStep {
    /// Steps of `length` (s, 0 or more). 0 means the same as having no fixed time step.
    pub fn new(length: f32) -> Self {
        Self { length, max_steps: 4, interpolates: false }
    }

    /// Sets the most steps in one call (1 to 1,000, default 4). Time beyond those is dropped, so that
    /// a slow frame does not make the next one slower.
    #[must_use]
    pub fn with_max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// Keeps what [`World::interpolated_positions`](crate::World::interpolated_positions) needs
    /// (default `false`). That reads every body before the last step of each call, for which a GPU is
    /// waited for.
    #[must_use]
    pub fn with_interpolation(self, interpolates: bool) -> Self {
        Self { interpolates, ..self }
    }

    /// The length of a step, in s.
    pub fn length(&self) -> f32 {
        self.length
    }

    /// The most steps in one call.
    pub fn max_steps(&self) -> u32 {
        self.max_steps
    }

    /// Whether positions can be interpolated.
    pub fn has_interpolation(&self) -> bool {
        self.interpolates
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (element, steps) = (Element::named("fixed time step"), self.max_steps);
        element.non_negative("length", self.length)?;
        element.require((1..=1_000).contains(&steps), "max steps", steps, "from 1 to 1,000")
    }
}

#[derive(Clone)]
pub(crate) struct Clock {
    pub settings: FixedTimeStep,
    /// The time that has been given and not yet simulated, in s.
    pub accumulator: f64,
    /// The time over which the bodies' latched forces were gathered, in s.
    pub gathered: f64,
    /// Working memory for a body's positions. It is empty between calls.
    pub positions: Vec<[f32; 3]>,
}

/// A body's input that is kept across fixed steps, and from one call of `step` to the next.
#[derive(Clone, Default)]
pub(crate) struct Latched {
    /// Each force, times the time that it was given for.
    pub impulse: DVec3,
    pub vertex_impulses: VertexMap,
    pub pin_targets: VertexMap,
    /// The positions before the last step, for interpolation. Empty until then.
    pub positions: Vec<[f32; 3]>,
    /// Whether a target of a pin, joint, parent or winch has changed since the last call.
    pub has_new_targets: bool,
}

impl Latched {
    /// How much of the way to the targets a step goes, if the caller's time ends after `steps` of them.
    /// Targets from an earlier call were due within one step.
    pub fn share(&self, steps: f64) -> f64 {
        if self.has_new_targets { steps.recip() } else { 1.0 }
    }
}

impl Clock {
    /// How much of a fixed step is left over. It is 1 without fixed steps.
    pub fn fraction(&self) -> f32 {
        let length = f64::from(self.settings.length);
        if length > 0.0 { (self.accumulator / length).clamp(0.0, 1.0) as f32 } else { 1.0 }
    }
}

impl Default for Clock {
    fn default() -> Self {
        let settings = FixedTimeStep::new(0.0);
        Self { settings, accumulator: 0.0, gathered: 0.0, positions: Vec::new() }
    }
}
