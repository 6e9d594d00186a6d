//! Advancing time, at once or while the caller does something else.

use glam::DVec3;

use crate::convert::widen;
use crate::world::DynWorld;
use crate::world::plan::Start;
use crate::world::state::{Body, Clock, ColliderState, Latched};
use crate::{Backend, Bounds, Element, Error, FixedTimeStep, SoftBodyId, StepProfile, StepStage};
use crate::{SubstepReport, World};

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
        self.erased_mut().take_steps(dt)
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
        self.erased_mut().step_alone(body, dt)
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
        self.erased_mut().submit_steps(dt)
    }

    /// Collects the submitted step if it has ended, and says whether it has. It never waits, and is
    /// `true` when no step was submitted.
    ///
    /// # Errors
    /// [`Error::Diverged`], and the step is collected. Or the device was lost.
    pub fn poll_step(&mut self) -> Result<bool, Error> {
        self.erased_mut().collect_if_ended()
    }

    /// Waits for the submitted step, if there is one, and collects it.
    ///
    /// # Errors
    /// Those of [`poll_step`](Self::poll_step), or [`Error::WouldBlock`] in a browser.
    pub fn finish_step(&mut self) -> Result<(), Error> {
        self.erased_mut().wait_and_collect()
    }

    /// A box round all that a body can reach in a step of `dt` seconds, by its speed, forces and
    /// settings. Colliders outside it need not be in the world.
    pub fn step_bounds(&self, body: SoftBodyId, dt: f32) -> Result<Bounds, Error> {
        Element::named("step").non_negative("dt", dt)?;
        let body = self.body(body)?;
        let reach = body.reach_in(body.acceleration_under(widen(self.gravity)), dt.into());
        Ok(body.extent.bounds().grown(DVec3::splat(reach + body.throw_in(dt.into()))))
    }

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
        self.bodies.values_mut().for_each(|body| body.latched = Latched::default());
        Ok(())
    }

    /// What [`set_fixed_time_step`](Self::set_fixed_time_step) set.
    pub fn fixed_time_step(&self) -> Option<FixedTimeStep> {
        Some(self.clock.settings).filter(|step| step.length > 0.0)
    }

    /// How much of a fixed step is left over, from 0 to 1. It is 1 without fixed steps.
    pub fn interpolation_fraction(&self) -> f32 {
        self.clock.fraction()
    }

    /// Sets whether steps are measured, for [`profile`](Self::profile). The default is off, since it
    /// reads the clock several times for each tile and substep. It changes no result.
    ///
    /// ```
    /// # fn show(world: &mut pliant_core::World<impl pliant_core::Backend>) -> Result<(), pliant_core::Error> {
    /// world.set_profiling(true);
    /// world.step(1.0 / 60.0)?;
    /// if let Some(profile) = world.profile() {
    ///     println!("{profile}");
    /// }
    /// # Ok(()) }
    /// ```
    #[doc(alias = "stats", alias = "timings")]
    pub fn set_profiling(&mut self, is_on: bool) {
        self.profiler.is_on = is_on;
    }

    /// Whether the coming steps are measured.
    pub fn is_profiling(&self) -> bool {
        self.profiler.is_on
    }

    /// The times and counts of the last step that began with [profiling](Self::set_profiling) on, and
    /// has been collected. One call may take several [fixed steps](Self::set_fixed_time_step).
    ///
    /// In a browser, only a GPU's own time is measured.
    pub fn profile(&self) -> Option<&StepProfile> {
        self.profiler.last.as_ref()
    }

    /// How many substeps a body's last step had, and whether its materials and loads needed more.
    pub fn substep_report(&self, body: SoftBodyId) -> Result<SubstepReport, Error> {
        let Body { last_step: (used, duration), control, parameters, .. } = self.body(body)?;
        let needed = (control.needed_rate * f64::from(*duration) * 0.999).ceil() as u32;
        // An impact may strain twice as far for a moment, and more substeps will follow.
        let is_passing = parameters.auto_substeps
            && !control.was_short
            && u64::from(needed) * 5 <= u64::from(*used) * 7;
        let needed = if is_passing { needed.min(*used) } else { needed };
        Ok(SubstepReport { used: *used, needed })
    }
}

impl<'a> DynWorld<'a> {
    fn take_steps(&mut self, dt: f32) -> Result<(), Error> {
        if self.start_steps(dt, Backend::step)? {
            self.collect_step()?;
        }
        self.flush_events(true)
    }

    fn step_alone(&mut self, body: SoftBodyId, dt: f32) -> Result<(), Error> {
        self.body(body)?;
        Element::named("step").non_negative("dt", dt)?;
        self.collect_step()?;
        if dt > 0.0 {
            self.profiler.begin_step();
            let state = self.wake_mut(body)?;
            state.latched.positions.clear();
            let was_enabled = std::mem::replace(&mut state.is_enabled, true);
            self.attached_pairs.update(&mut self.bodies, &self.attachments);
            self.colliders.values_mut().for_each(ColliderState::hold);
            self.list_active_bodies(Some(body));
            let stepped =
                self.plan_and_start(dt, 1.0, Backend::step).and_then(|()| self.collect_step());
            self.body_mut(body)?.is_enabled &= was_enabled;
            stepped?;
        }
        self.flush_events(true)
    }

    fn submit_steps(&mut self, dt: f32) -> Result<(), Error> {
        self.start_steps(dt, Backend::submit_step)?;
        self.flush_events(true)
    }

    fn collect_if_ended(&mut self) -> Result<bool, Error> {
        self.profiler.resume();
        if self.is_stepping && self.backend.poll_step(&mut self.report)? {
            self.apply_report();
        }
        self.profiler.lap(StepStage::Backend);
        self.flush_events(self.has_pending_events).map(|()| !self.is_stepping)
    }

    fn wait_and_collect(&mut self) -> Result<(), Error> {
        self.collect_step()?;
        self.flush_events(self.has_pending_events)
    }

    /// Returns whether there was a step to start.
    fn start_steps(&mut self, dt: f32, start: Start<dyn Backend + 'a>) -> Result<bool, Error> {
        Element::named("step").non_negative("dt", dt)?;
        if dt == 0.0 {
            return Ok(false);
        }
        self.collect_step()?;
        if self.clock.settings.length > 0.0 {
            return self.start_fixed_steps(dt, start);
        }
        self.start_step(dt, 1.0, start).map(|()| true)
    }

    /// If `is_due`, publishes the pending events and reactions. Then reports the diverged bodies.
    fn flush_events(&mut self, is_due: bool) -> Result<(), Error> {
        if is_due {
            self.has_pending_events = false;
            self.events.clear();
            self.events.append(&mut self.pending_events);
            for state in self.colliders.values_mut() {
                state.reaction = state.unreported.take().map(|(reaction, _)| reaction);
            }
        }
        if self.diverged.is_empty() {
            return Ok(());
        }
        self.diverged.sort_unstable();
        Err(Error::Diverged { bodies: std::mem::take(&mut self.diverged) })
    }
}
