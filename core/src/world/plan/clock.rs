//! Cuts the caller's time into fixed steps.

use glam::{DVec3, Vec3};

use super::Start;
use crate::backend::{BodySlot, Output};
use crate::convert::widen;
use crate::world::state::Body;
use crate::{Backend, Error, FixedTimeStep, World};

impl<B: Backend + ?Sized> World<B> {
    /// Takes the steps that are due, and leaves the last one uncollected. Returns whether any was.
    pub(crate) fn start_fixed_steps(&mut self, dt: f32, start: Start<B>) -> Result<bool, Error> {
        /// Lets a caller whose `dt` equals the step but for rounding get one step in each call.
        const EARLY: f64 = 1e-4;

        let FixedTimeStep { length, max_steps, .. } = self.clock.settings;
        self.each_awake(|body| body.gather_forces(dt));
        self.clock.gathered += f64::from(dt);
        let accumulator = self.clock.accumulator;
        self.clock.accumulator += f64::from(dt);
        let due = (self.clock.accumulator / f64::from(length) + EARLY).floor();
        let steps = due.min(max_steps.into()) as u32;
        self.clock.accumulator -= (due - f64::from(steps)) * f64::from(length);

        for left in (1..=steps).rev() {
            let ahead = self.clock.accumulator / f64::from(length);
            let ahead = if ahead < 1.0 + EARLY { 1.0 } else { ahead };
            let started = self.start_fixed_step(left, ahead, start);
            self.each_awake(|body| body.end_fixed_step(left, started.is_ok()));
            if started.is_err() && left == steps {
                // The caller may give the same time again.
                self.clock.accumulator = accumulator;
            }
            started?;
            self.clock.accumulator -= f64::from(length);
        }
        if steps > 0 {
            self.clock.gathered = 0.0;
        }
        self.each_awake(|body| body.latched.has_new_targets = false);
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
            let Some((_, body)) = self.bodies.at_mut(index) else { continue };
            body.latched.positions.resize(body.vertex_count(), [0.0; 3]);
            let output = Output::Positions([0.0; 3], &mut body.latched.positions);
            self.backend.read(BodySlot(index), output)?;
        }
        Ok(())
    }

    /// Sends each moving pin its share of the way, if the caller's time ends after `steps` steps.
    fn aim_pins(&mut self, steps: f64) -> Result<(), Error> {
        let positions = &mut self.clock.positions;
        for &index in self.sleepers.awake(&self.bodies) {
            let Some((_, body)) = self.bodies.at_mut(index) else { continue };
            let share = body.latched.share(steps) as f32;
            if share == 1.0 || body.pin_targets.is_empty() || !body.is_enabled {
                continue;
            }
            positions.resize(body.vertex_count(), [0.0; 3]);
            match self.backend.read(BodySlot(index), Output::Positions([0.0; 3], positions)) {
                // Where a device may not be waited for, pins go the whole way.
                Err(Error::WouldBlock(_)) => continue,
                read => read?,
            }
            body.latched.pin_targets.clone_from(&body.pin_targets);
            for (pin, target) in body.latched.pin_targets.iter() {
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
        self.latched.impulse += std::mem::take(&mut self.force) * f64::from(dt);
        for (vertex, force) in self.vertex_forces.iter() {
            self.latched.vertex_impulses.add(vertex, widen(force) * f64::from(dt));
        }
        self.vertex_forces.clear();
    }

    fn spread_forces(&mut self, per_second: f32) {
        self.force = self.latched.impulse * f64::from(per_second);
        for (vertex, impulse) in self.latched.vertex_impulses.iter() {
            self.vertex_forces.set(vertex, impulse.map(|x| x * per_second));
        }
    }

    fn end_fixed_step(&mut self, left: u32, has_started: bool) {
        self.force = DVec3::ZERO;
        self.vertex_forces.clear();
        self.latched.pin_targets.iter().for_each(|(pin, target)| self.pin_targets.set(pin, target));
        self.latched.pin_targets.clear();
        if left == 1 && has_started {
            self.latched.impulse = DVec3::ZERO;
            self.latched.vertex_impulses.clear();
        }
    }
}
