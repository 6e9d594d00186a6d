//! Advancing time, at once or while the caller does something else.

use glam::DVec3;

use super::{SoftBodyId, World};
use crate::backend::{Step, StepReport};
use crate::convert::widen;
use crate::{Backend, Bounds, Element, Error, Event, StepStage};

pub(super) type Start<B> = fn(&mut B, &Step<'_>, &mut StepReport) -> Result<(), Error>;

impl<B: Backend> World<B> {
    /// Advances every body that is enabled and awake, and every collider, by `dt` seconds. A step of 0 does nothing,
    /// so forces that are added during such a pause sum up for the next real step.
    ///
    /// `dt` may change from step to step. Substeps keep their length, so a long step takes more of them.
    ///
    /// # Errors
    /// `dt` is negative or not finite, or the device cannot take the step, and nothing has moved.
    /// Or [`Error::Diverged`]: some bodies turned non-finite and were stopped, and the others took
    /// the step. Of several fixed steps, those before the one that failed have been taken.
    pub fn step(&mut self, dt: f32) -> Result<(), Error> {
        if self.start_steps(dt, B::step)? {
            self.collect_step()?;
        }
        self.tell_news();
        self.tell_of_diverged()
    }

    /// Advances one body by `dt` seconds while all else stands still, to let it settle after it has
    /// been added or teleported. Colliders and attachments to them hold it and feel nothing.
    /// Other soft bodies are ignored, with the attachments to them, and its soft contacts stay as they
    /// were reported. A fixed time step does not apply, and
    /// the body need not be enabled. The events are then those of this call.
    ///
    /// # Errors
    /// Those of [`step`](Self::step).
    #[doc(alias = "custom_update")]
    #[doc(alias = "settle")]
    pub fn step_body(&mut self, body: SoftBodyId, dt: f32) -> Result<(), Error> {
        self.body(body)?;
        Element::named("step").non_negative("dt", dt)?;
        self.collect_step()?;
        if dt > 0.0 {
            self.profiler.begin_step();
            let state = self.disturb(body)?;
            state.held.positions.clear();
            let was_enabled = std::mem::replace(&mut state.is_enabled, true);
            self.update_tie_tables();
            self.colliders.values_mut().for_each(|state| state.flight = Default::default());
            self.call_roll(Some(body));
            let stepped = self.launch(dt, 1.0, B::step).and_then(|()| self.collect_step());
            self.body_mut(body)?.is_enabled &= was_enabled;
            stepped?;
        }
        self.tell_news();
        self.tell_of_diverged()
    }

    /// Starts a [`step`](Self::step) and returns, so that a GPU can work while you do. Collect it
    /// with [`poll_step`](Self::poll_step) or [`finish_step`](Self::finish_step). The CPU backend
    /// does the whole step in this call.
    ///
    /// Meanwhile the world can be used as if the step had ended, except that
    /// [`bounds`](Self::bounds), events, contacts and forces may be from before it, that dynamic
    /// colliders have not yet felt it, and that reading vertices waits for it.
    ///
    /// # Errors
    /// Those of `step`. A step that has not been collected is finished first, and
    /// [`Error::Diverged`] is about that one: the new step has still started.
    pub fn submit_step(&mut self, dt: f32) -> Result<(), Error> {
        self.start_steps(dt, B::submit_step)?;
        self.tell_news();
        self.tell_of_diverged()
    }

    /// Collects the submitted step if it has ended, and says whether it has. It never waits, and is
    /// `true` when no step was submitted.
    ///
    /// # Errors
    /// [`Error::Diverged`], and the step is collected. Or the device was lost.
    pub fn poll_step(&mut self) -> Result<bool, Error> {
        self.profiler.resume();
        if self.is_stepping && self.backend.poll_step(&mut self.report)? {
            self.apply_report();
        }
        self.profiler.lap(StepStage::Backend);
        self.tell_any_news();
        self.tell_of_diverged().map(|()| !self.is_stepping)
    }

    /// Waits for the submitted step, if there is one, and collects it.
    ///
    /// # Errors
    /// Those of [`poll_step`](Self::poll_step), or [`Error::WouldBlock`] in a browser.
    pub fn finish_step(&mut self) -> Result<(), Error> {
        self.collect_step()?;
        self.tell_any_news();
        self.tell_of_diverged()
    }

    /// A box round all that a body can reach in a step of `dt` seconds, by its speed, forces and
    /// settings. Colliders outside it need not be in the world.
    pub fn step_bounds(&self, body: SoftBodyId, dt: f32) -> Result<Bounds, Error> {
        Element::named("step").non_negative("dt", dt)?;
        let gravity = widen(self.gravity);
        let body = self.body(body)?;
        Ok(body
            .extent
            .bounds()
            .grown(DVec3::splat(body.reach_in(body.acceleration_under(gravity), dt.into()))))
    }

    pub(super) fn collect_step(&mut self) -> Result<(), Error> {
        if self.is_stepping {
            self.profiler.resume();
            self.backend.finish_step(&mut self.report)?;
            self.apply_report();
        }
        Ok(())
    }

    /// Returns whether there was a step to start.
    fn start_steps(&mut self, dt: f32, start: Start<B>) -> Result<bool, Error> {
        Element::named("step").non_negative("dt", dt)?;
        if dt == 0.0 {
            return Ok(false);
        }
        self.collect_step()?;
        if self.fixed_time_step().is_some() {
            return self.start_fixed_steps(dt, start);
        }
        self.start_step(dt, 1.0, start).map(|()| true)
    }

    /// The caller's time ends after `steps` steps like this one. The last must have been collected.
    pub(super) fn start_step(&mut self, dt: f32, steps: f64, start: Start<B>) -> Result<(), Error> {
        self.profiler.begin_step();
        self.update_tie_tables();
        let (gravity, mobile) = (widen(self.gravity), self.colliders.values_mut());
        mobile
            .filter(|state| state.is_mobile)
            .for_each(|state| state.plan_step(gravity, dt.into(), steps));
        self.wake_for_step(dt.into());
        self.call_roll(None);
        self.launch(dt, steps, start)?;
        self.colliders.values_mut().for_each(|state| state.start_step(steps));
        self.time += f64::from(dt);
        Ok(())
    }

    /// Lists the bodies of a step: one, or else all that are awake.
    fn call_roll(&mut self, only: Option<SoftBodyId>) {
        self.bodies.each_of(&self.roster, |_, body| body.is_stepping = false);
        self.roster.clear();
        self.is_solo = only.is_some();
        match only {
            Some(body) => self.roster.push(body.0.index),
            None => self.roster.extend(self.sleepers.awake(&self.bodies)),
        }
    }

    /// Plans the step of the listed bodies, and hands it to the backend.
    fn launch(&mut self, dt: f32, steps: f64, start: Start<B>) -> Result<(), Error> {
        self.fetch_stray_riders()?;
        loop {
            self.list_attachments();
            self.find_nearby(dt.into(), steps)?;
            if self.is_solo || !self.wake_in_reach(dt.into()) {
                break;
            }
            self.call_roll(None);
        }
        self.news.append(&mut self.sleepers.news);
        self.choose_substeps(dt);

        self.find_islands();
        self.couple_islands(dt);
        self.couple_rods();
        self.report.clear();
        self.count_for_profile();
        self.profiler.lap(StepStage::Planning);
        let step = Step {
            duration: dt,
            islands: &self.islands,
            bodies: &self.bodies,
            colliders: &self.colliders,
            coupling: &self.coupling,
            is_profiled: self.profiler.is_running(),
        };
        start(&mut self.backend, &step, &mut self.report)?;
        self.profiler.lap(StepStage::Backend);
        self.bodies.each_of(&self.roster, |key, body| {
            body.start_step(dt.into());
            if body.is_stepping && body.start_substeps(dt) {
                self.news.push(Event::TooSoft { body: SoftBodyId(key) });
            }
        });
        self.attachments.each_of(&self.linker.listed, |_, state| state.is_stepping = true);
        self.close_gaps();
        (self.duration, self.is_stepping) = (dt, true);
        self.profiler.lap(StepStage::Planning);
        Ok(())
    }

    /// A body that was added since the step started may have the slot of one that took it.
    fn apply_report(&mut self) {
        self.profiler.lap(StepStage::Backend);
        self.is_stepping = false;
        for &(slot, bounds, top_speed) in &self.report.moved {
            if let Some((_, body)) = self.bodies.at_mut(slot.0).filter(|(_, body)| body.is_stepping)
            {
                body.extent.measure(bounds, top_speed.into());
                body.note_speed(top_speed, self.duration);
            }
        }
        for slot in &self.report.diverged {
            if let Some((key, body)) = self.bodies.at_mut(slot.0).filter(|(_, b)| b.is_stepping) {
                (body.is_enabled, body.is_stepping) = (false, false);
                // The load that did this is no guide to the next step.
                body.control = Default::default();
                self.diverged.push(SoftBodyId(key));
            }
        }
        self.interpolate_findings();
        self.note_strains();
        self.apply_hysteresis();
        self.finish_bounces();
        self.apply_findings();
        self.lull_islands();
        self.profiler.end_step(&self.report.timings);
    }

    fn tell_of_diverged(&mut self) -> Result<(), Error> {
        if self.diverged.is_empty() {
            return Ok(());
        }
        self.diverged.sort_unstable();
        Err(Error::Diverged { bodies: std::mem::take(&mut self.diverged) })
    }
}
