//! Advancing time, at once or while the caller does something else.

use super::{Body, BroadPhase, SoftBodyId, World};
use crate::backend::{Step, StepReport};
use crate::vertex::widen;
use crate::{Backend, Element, Error};

type Start<B> = fn(&mut B, &Step<'_>, &mut StepReport) -> Result<(), Error>;

impl<B: Backend> World<B> {
    /// Advances every enabled body by `dt` seconds. A step of 0 does nothing, so forces that are
    /// added during such a pause sum up for the next real step.
    ///
    /// Keep `dt` the same from step to step. A much shorter step turns the stretch that the last
    /// one left into speed.
    ///
    /// # Errors
    /// `dt` is negative or not finite, or the device cannot take the step, and nothing has moved.
    /// Or [`Error::Diverged`]: some bodies turned non-finite and were stopped, and the others took
    /// the step.
    pub fn step(&mut self, dt: f32) -> Result<(), Error> {
        if self.start_step(dt, B::step)? {
            self.apply_report();
        }
        self.tell_of_diverged()
    }

    /// Starts a [`step`](Self::step) and returns, so that a GPU can work while you do. Collect it
    /// with [`poll_step`](Self::poll_step) or [`finish_step`](Self::finish_step). The CPU backend
    /// does the whole step in this call.
    ///
    /// Meanwhile the world can be used as if the step had ended, except that
    /// [`bounds`](Self::bounds) may be from before it, and that reading vertices waits for it.
    ///
    /// # Errors
    /// Those of `step`. A step that has not been collected is finished first, and
    /// [`Error::Diverged`] is about that one: the new step has still started.
    pub fn submit_step(&mut self, dt: f32) -> Result<(), Error> {
        self.start_step(dt, B::submit_step)?;
        self.tell_of_diverged()
    }

    /// Collects the submitted step if it has ended, and says whether it has. It never waits, and is
    /// `true` when no step was submitted.
    ///
    /// # Errors
    /// [`Error::Diverged`], and the step is collected. Or the device was lost.
    pub fn poll_step(&mut self) -> Result<bool, Error> {
        if self.is_stepping && self.backend.poll_step(&mut self.report)? {
            self.apply_report();
        }
        self.tell_of_diverged().map(|()| !self.is_stepping)
    }

    /// Waits for the submitted step, if there is one, and collects it.
    ///
    /// # Errors
    /// Those of [`poll_step`](Self::poll_step), or [`Error::WouldBlock`] in a browser.
    pub fn finish_step(&mut self) -> Result<(), Error> {
        self.collect_step()?;
        self.tell_of_diverged()
    }

    pub(super) fn collect_step(&mut self) -> Result<(), Error> {
        if self.is_stepping {
            self.backend.finish_step(&mut self.report)?;
            self.apply_report();
        }
        Ok(())
    }

    /// Returns whether there was a step to start.
    fn start_step(&mut self, dt: f32, start: Start<B>) -> Result<bool, Error> {
        Element::named("step").non_negative("dt", dt)?;
        if dt == 0.0 {
            return Ok(false);
        }
        self.collect_step()?;
        self.find_colliders(dt);
        self.find_islands();
        self.report.moved.clear();
        self.report.diverged.clear();
        let step = Step {
            duration: dt,
            islands: &self.islands,
            bodies: &self.bodies,
            colliders: &self.colliders,
        };
        start(&mut self.backend, &step, &mut self.report)?;
        self.bodies.values_mut().for_each(Body::start_step);
        self.is_stepping = true;
        Ok(true)
    }

    fn find_colliders(&mut self, dt: f32) {
        let broad_phase = self.broad_phase.get_or_insert_with(|| BroadPhase::new(&self.colliders));
        for body in self.bodies.values_mut().filter(|body| body.is_enabled) {
            let region = body.plan_step(widen(self.gravity), dt.into());
            broad_phase.query(&region, &mut body.nearby_colliders);
        }
    }

    fn find_islands(&mut self) {
        let is_enabled =
            |id: &SoftBodyId| self.bodies.get(id.0).is_some_and(|body| body.is_enabled);
        let enabled = self.bodies.iter().filter(|(_, body)| body.is_enabled);
        let links = self.links.iter().filter(|link| link.iter().all(is_enabled));
        self.islands.regroup(
            self.bodies.index_count(),
            enabled.map(|(key, _)| key.index),
            links.map(|link| link.map(|id| id.0.index)),
        );
    }

    /// A body that was added since the step started may have the slot of one that took it.
    fn apply_report(&mut self) {
        self.is_stepping = false;
        for &(slot, bounds, top_speed) in &self.report.moved {
            if let Some((_, body)) = self.bodies.at_mut(slot.0).filter(|(_, body)| body.is_stepping)
            {
                body.extent.measure(bounds, top_speed.into());
            }
        }
        for slot in &self.report.diverged {
            if let Some((key, body)) = self.bodies.at_mut(slot.0).filter(|(_, b)| b.is_stepping) {
                body.is_enabled = false;
                self.diverged.push(SoftBodyId(key));
            }
        }
    }

    fn tell_of_diverged(&mut self) -> Result<(), Error> {
        if self.diverged.is_empty() {
            return Ok(());
        }
        self.diverged.sort_unstable();
        Err(Error::Diverged { bodies: std::mem::take(&mut self.diverged) })
    }
}
