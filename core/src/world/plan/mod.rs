//! Plans a step and hands it to the backend. [`results`] takes in what comes back.

pub(super) mod attachment_tables;
mod balance;
mod ball_joints;
pub(super) mod body_pairs;
mod bounce;
mod breaking;
pub(super) mod broad_phase;
mod chains;
mod clamps;
mod clock;
pub(super) mod contacts;
mod edit;
mod gaps;
mod hysteresis;
pub(super) mod island_builder;
mod loads;
mod nearby;
mod offsets;
pub(super) mod profiler;
mod queries;
mod read;
mod resting_loads;
mod results;
pub(super) mod sleep;
mod substeps;
pub(super) mod untangle;

use crate::backend::{Step, StepReport};
use crate::convert::widen;
use crate::{Backend, Error, Event, SoftBodyId, StepStage, World};

pub(crate) type Start<B> = fn(&mut B, &Step<'_>, &mut StepReport) -> Result<(), Error>;

impl<B: Backend + ?Sized> World<B> {
    /// The caller's time ends after `steps` steps like this one. The last must have been collected.
    pub(crate) fn start_step(&mut self, dt: f32, steps: f64, start: Start<B>) -> Result<(), Error> {
        self.profiler.begin_step();
        self.attached_pairs.update(&mut self.bodies, &self.attachments);
        let mobile = self.colliders.values_mut().filter(|state| state.is_mobile);
        mobile.for_each(|state| state.plan_step(widen(self.gravity), dt.into(), steps));
        self.wake_for_step(dt.into());
        self.list_active_bodies(None);
        self.plan_and_start(dt, steps, start)?;
        self.colliders.values_mut().for_each(|state| state.start_step(steps));
        self.time += f64::from(dt);
        Ok(())
    }

    /// Lists the bodies of a step: `only` that one, or else all that are awake.
    pub(crate) fn list_active_bodies(&mut self, only: Option<SoftBodyId>) {
        self.bodies.each_of(&self.active_bodies, |_, body| body.is_stepping = false);
        self.active_bodies.clear();
        self.is_custom_update = only.is_some();
        match only {
            Some(body) => self.active_bodies.push(body.0.index),
            None => self.active_bodies.extend(self.sleepers.awake(&self.bodies)),
        }
    }

    /// Plans the step of the listed bodies, and hands it to the backend.
    pub(crate) fn plan_and_start(
        &mut self,
        dt: f32,
        steps: f64,
        start: Start<B>,
    ) -> Result<(), Error> {
        self.fetch_stale_embedded()?;
        loop {
            self.list_attachments();
            self.find_nearby(dt.into(), steps)?;
            if self.is_custom_update || !self.wake_in_reach(dt.into()) {
                break;
            }
            self.list_active_bodies(None);
        }
        self.pending_events.append(&mut self.sleepers.pending_events);
        self.find_offsets(dt.into())?;
        self.find_tangles()?;
        self.choose_substeps(dt);

        self.find_islands();
        self.couple_islands(dt);
        self.list_rod_condensed_joints();
        self.list_clamp_turns();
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
        self.bodies.each_of(&self.active_bodies, |key, body| {
            body.start_step(dt.into());
            if body.is_stepping && body.start_substeps(dt) {
                self.pending_events.push(Event::TooSoft { body: SoftBodyId(key) });
            }
        });
        self.attachments.each_of(&self.island_builder.listed, |_, state| {
            state.is_stepping = true;
            state.gap.start_step();
        });
        self.record_tangles(dt);
        (self.duration, self.is_stepping) = (dt, true);
        self.profiler.lap(StepStage::Planning);
        Ok(())
    }
}
