//! Fixed time steps: cutting the caller's time into them, and drawing between them.

use glam::{DVec3, Vec3};

use super::step::Start;
use super::vertex_map::VertexMap;
use super::{Body, SoftBodyId, World};
use crate::backend::{BodySlot, Output};
use crate::convert::widen;
use crate::{Backend, Element, Error};

/// Makes [`World::step`] advance in steps of one length, whatever time it is given.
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

    /// Keeps what [`World::interpolated_positions`] needs (default `false`). That reads every body
    /// before the last step of each call, for which a GPU is waited for.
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
    /// Given, and not yet simulated (s).
    pub owed: f64,
    /// The time over which the bodies' `Held` forces were gathered (s).
    pub gathered: f64,
    /// Working memory for a body's positions. It is empty between calls.
    pub positions: Vec<[f32; 3]>,
}

/// What a body carries from one call of `step` to the next.
#[derive(Clone, Default)]
pub(crate) struct Held {
    /// Each force, times the time that it was given for.
    pub impulse: DVec3,
    pub vertex_impulses: VertexMap,
    pub pin_targets: VertexMap,
    /// From before the last step. Empty until then.
    pub positions: Vec<[f32; 3]>,
    /// Whether a target of a pin, joint, parent or winch has changed since the last call.
    pub has_new_targets: bool,
}

impl Held {
    /// How much of the way to the targets a step goes, if the caller's time ends after `steps` of them.
    /// Targets from an earlier call were due within one step.
    pub fn share(&self, steps: f64) -> f64 {
        if self.has_new_targets { steps.recip() } else { 1.0 }
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self { settings: FixedTimeStep::new(0.0), owed: 0.0, gathered: 0.0, positions: Vec::new() }
    }
}

impl<B: Backend> World<B> {
    /// Sets how [`step`](Self::step) cuts up its time, and forgets the time that was left over.
    /// With `None`, the default, each call is one step of the time that it is given.
    ///
    /// Forces then act through all steps of a call, and those of calls that took no step are
    /// averaged in. The targets of pins, colliders, joints, parents and winches are for the end of the
    /// time that you have given. While some of that is left over, they are that much short of them, so
    /// steady motion stays steady.
    pub fn set_fixed_time_step(
        &mut self,
        settings: impl Into<Option<FixedTimeStep>>,
    ) -> Result<(), Error> {
        let settings = settings.into().unwrap_or(Clock::default().settings);
        settings.validate()?;
        self.clock = Clock { settings, ..Clock::default() };
        self.bodies.values_mut().for_each(|body| body.held = Held::default());
        Ok(())
    }

    /// What [`set_fixed_time_step`](Self::set_fixed_time_step) set.
    pub fn fixed_time_step(&self) -> Option<FixedTimeStep> {
        Some(self.clock.settings).filter(|own| own.length > 0.0)
    }

    /// How much of a fixed step is left over, from 0 to 1. It is 1 without fixed steps.
    pub fn interpolation_fraction(&self) -> f32 {
        let length = f64::from(self.clock.settings.length);
        if length > 0.0 { (self.clock.owed / length).clamp(0.0, 1.0) as f32 } else { 1.0 }
    }

    /// Positions between those before and after the last fixed step, by the time that is left over.
    /// They move smoothly at any frame rate, one step late.
    ///
    /// # Errors
    /// There are fixed steps without [interpolation](FixedTimeStep::with_interpolation).
    pub fn interpolated_positions(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        let FixedTimeStep { length, interpolates, .. } = self.clock.settings;
        if length > 0.0 && !interpolates {
            let cause = "interpolation is off: call `with_interpolation`";
            return Err(Element::named("fixed time step").not_allowed(cause));
        }
        let (mut positions, fraction) = (self.positions(body)?, self.interpolation_fraction());
        for (after, before) in positions.iter_mut().zip(&self.body(body)?.held.positions) {
            *after = Vec3::from(*before).lerp((*after).into(), fraction).into();
        }
        Ok(positions)
    }

    /// Takes the steps that are due, and leaves the last one uncollected. Returns whether any was.
    pub(super) fn start_fixed_steps(&mut self, dt: f32, start: Start<B>) -> Result<bool, Error> {
        /// So that a caller whose `dt` is the step, but for rounding, gets one step a call.
        const EARLY: f64 = 1e-4;

        let FixedTimeStep { length, max_steps, .. } = self.clock.settings;
        self.each_awake(|body| body.gather_forces(dt));
        self.clock.gathered += f64::from(dt);
        let owed = self.clock.owed;
        self.clock.owed += f64::from(dt);
        let due = (self.clock.owed / f64::from(length) + EARLY).floor();
        let steps = due.min(max_steps.into()) as u32;
        self.clock.owed -= (due - f64::from(steps)) * f64::from(length);

        for left in (1..=steps).rev() {
            let ahead = self.clock.owed / f64::from(length);
            let ahead = if ahead < 1.0 + EARLY { 1.0 } else { ahead };
            let started = self.start_fixed_step(left, ahead, start);
            self.each_awake(|body| body.end_fixed_step(left, started.is_ok()));
            if started.is_err() && left == steps {
                // The caller may give the same time again.
                self.clock.owed = owed;
            }
            started?;
            self.clock.owed -= f64::from(length);
        }
        if steps > 0 {
            self.clock.gathered = 0.0;
        }
        self.each_awake(|body| body.held.has_new_targets = false);
        self.colliders.values_mut().for_each(|state| state.is_target_new = false);
        Ok(steps > 0)
    }

    /// The call has `left` steps to take, and the caller's time is `ahead` steps on.
    fn start_fixed_step(&mut self, left: u32, ahead: f64, start: Start<B>) -> Result<(), Error> {
        self.collect_step()?;
        if self.clock.settings.interpolates && left == 1 {
            self.keep_positions()?;
        }
        self.aim_pins(ahead)?;
        let per_second = self.clock.gathered.recip() as f32;
        self.each_awake(|body| body.spread_forces(per_second));
        self.start_step(self.clock.settings.length, ahead, start)
    }

    fn each_awake(&mut self, mut visit: impl FnMut(&mut Body)) {
        let awake = self.sleepers.awake(&self.bodies);
        self.bodies.each_of(awake, |_, body| visit(body));
    }

    fn keep_positions(&mut self) -> Result<(), Error> {
        let awake = self.sleepers.awake(&self.bodies);
        self.backend.request_vertices(&awake.iter().copied().map(BodySlot).collect::<Vec<_>>())?;
        for &index in awake {
            let Some((key, body)) = self.bodies.at_mut(index) else { continue };
            body.held.positions.resize(body.vertex_count(), [0.0; 3]);
            self.backend.read(
                SoftBodyId(key).slot(),
                Output::Positions([0.0; 3], &mut body.held.positions),
            )?;
        }
        Ok(())
    }

    /// Sends each moving pin its share of the way, if the caller's time ends after `steps` steps.
    fn aim_pins(&mut self, steps: f64) -> Result<(), Error> {
        let positions = &mut self.clock.positions;
        for &index in self.sleepers.awake(&self.bodies) {
            let Some((_, body)) = self.bodies.at_mut(index) else { continue };
            let share = body.held.share(steps) as f32;
            if share == 1.0 || body.pin_targets.is_empty() || !body.is_enabled {
                continue;
            }
            positions.resize(body.vertex_count(), [0.0; 3]);
            match self.backend.read(BodySlot(index), Output::Positions([0.0; 3], positions)) {
                // Where a device may not be waited for, pins go the whole way.
                Err(Error::WouldBlock(_)) => continue,
                read => read?,
            }
            body.held.pin_targets.clone_from(&body.pin_targets);
            for (pin, target) in body.held.pin_targets.iter() {
                let place = Vec3::from(positions[pin as usize]);
                body.pin_targets.set(pin, (place + (Vec3::from(target) - place) * share).into());
            }
        }
        positions.clear();
        Ok(())
    }
}

impl Body {
    fn gather_forces(&mut self, dt: f32) {
        self.held.impulse += std::mem::take(&mut self.force) * f64::from(dt);
        for (vertex, force) in self.vertex_forces.iter() {
            self.held.vertex_impulses.add(vertex, widen(force) * f64::from(dt));
        }
        self.vertex_forces.clear();
    }

    fn spread_forces(&mut self, per_second: f32) {
        self.force = self.held.impulse * f64::from(per_second);
        for (vertex, impulse) in self.held.vertex_impulses.iter() {
            self.vertex_forces.set(vertex, impulse.map(|x| x * per_second));
        }
    }

    fn end_fixed_step(&mut self, left: u32, has_started: bool) {
        self.force = DVec3::ZERO;
        self.vertex_forces.clear();
        self.held.pin_targets.iter().for_each(|(pin, target)| self.pin_targets.set(pin, target));
        self.held.pin_targets.clear();
        if left == 1 && has_started {
            self.held.impulse = DVec3::ZERO;
            self.held.vertex_impulses.clear();
        }
    }
}
