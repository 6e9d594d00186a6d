//! Advancing time.

use super::{Body, BroadPhase, SoftBodyId, World};
use crate::backend::Step;
use crate::vertex::widen;
use crate::{Backend, Element, Error};

impl<B: Backend> World<B> {
    /// Advances every enabled body by `dt` seconds. A step of 0 does nothing.
    ///
    /// Keep `dt` the same from step to step. A much shorter step turns the stretch that the last
    /// one left into speed.
    ///
    /// # Errors
    /// `dt` is negative or not finite, and nothing has moved. Or [`Error::Diverged`]: some bodies
    /// turned non-finite and were stopped, and the others took the step.
    pub fn step(&mut self, dt: f32) -> Result<(), Error> {
        Element::named("step").non_negative("dt", dt)?;
        if dt == 0.0 {
            return Ok(());
        }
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
        self.backend.step(&step, &mut self.report)?;
        self.bodies.values_mut().for_each(Body::clear_requests);
        self.apply_report()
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

    fn apply_report(&mut self) -> Result<(), Error> {
        for &(slot, bounds, top_speed) in &self.report.moved {
            if let Some((_, body)) = self.bodies.at_mut(slot.0) {
                (body.bounds, body.bounds_are_loose) = (bounds, false);
                body.top_speed = top_speed.into();
            }
        }
        let mut bodies = Vec::new();
        for slot in &self.report.diverged {
            if let Some((key, body)) = self.bodies.at_mut(slot.0) {
                body.is_enabled = false;
                bodies.push(SoftBodyId(key));
            }
        }
        bodies.sort_unstable();
        if bodies.is_empty() { Ok(()) } else { Err(Error::Diverged { bodies }) }
    }
}
