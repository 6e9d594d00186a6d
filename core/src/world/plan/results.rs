//! Takes in the results of a step.

use glam::{DVec3, Vec3};

use crate::backend::StepReport;
use crate::convert::{from_scaled_axis, narrow_rotation, to_scaled_axis, widen_rotation};
use crate::{Backend, Error, StepStage, World};

impl<B: Backend + ?Sized> World<B> {
    pub(crate) fn collect_step(&mut self) -> Result<(), Error> {
        if self.is_stepping {
            self.profiler.resume();
            self.backend.finish_step(&mut self.report)?;
            self.apply_report();
        }
        Ok(())
    }

    pub(crate) fn apply_report(&mut self) {
        self.profiler.lap(StepStage::Backend);
        self.is_stepping = false;
        self.body_tree.invalidate();
        for &(slot, bounds, top_speed) in &self.report.moved {
            if let Some((_, body)) = self.bodies.stepped(slot) {
                body.extent.measure(bounds, top_speed.into());
                body.record_speed(top_speed, self.duration);
            }
        }
        for slot in &self.report.diverged {
            if let Some((id, body)) = self.bodies.stepped(*slot) {
                (body.is_enabled, body.is_stepping) = (false, false);
                // The load that did this is no guide to the next step.
                body.control = Default::default();
                self.diverged.push(id);
            }
        }
        self.interpolate_results();
        self.record_strains();
        self.apply_hysteresis();
        self.finish_bounces();
        self.apply_results();
        self.sleep_islands();
        if !self.is_custom_update {
            self.colliders.values_mut().for_each(|state| state.advance_supports());
        }
        self.profiler.end_step(&self.report.timings);
    }

    /// What an undone step did to colliders and attachments is undone too.
    fn drop_results_of_diverged(&mut self) {
        let StepReport { diverged, results, .. } = &mut self.report;
        diverged.sort_unstable_by_key(|slot| slot.0);
        for (members, island) in self.islands.iter().zip(&self.coupling.islands) {
            let has_diverged = |index| diverged.binary_search_by_key(index, |slot| slot.0).is_ok();
            if members.iter().any(has_diverged) {
                for run in &self.coupling.chains[island.chains.clone()] {
                    let nodes = results.chain_nodes.get_mut(run.nodes.clone());
                    nodes.unwrap_or_default().fill(Default::default());
                }
                results.rigids.retain(|(rigid, _)| !island.rigids.contains(&(*rigid as usize)));
                let ball_joints = results.ball_joint_impulses.get_mut(island.ball_joints.clone());
                ball_joints.unwrap_or_default().fill(Vec3::ZERO);
            }
        }
    }

    /// The bodies that diverged must have been disabled.
    fn apply_results(&mut self) {
        self.has_pending_events = true;
        if !self.report.diverged.is_empty() {
            self.drop_results_of_diverged();
        }
        self.record_touches();
        self.record_contacts();
        self.record_soft_contacts();
        for (rigid, outcome) in &self.report.results.rigids {
            let collider = self.coupling.rigids[*rigid as usize].collider;
            if let Some((_, state)) = self.colliders.at_mut(collider) {
                state.finalize_step(outcome);
            }
        }
        self.record_tensions();
        self.record_forces();
    }

    /// Scales the impulses and moves of the islands that ran past the end of the step.
    fn interpolate_results(&mut self) {
        if !self.has_overrun {
            return;
        }
        let fraction = |index: u32| self.bodies.at(index).map_or(1.0, |body| body.plan.fraction);
        let results = &mut self.report.results;
        results.contacts.iter_mut().for_each(|(slot, touch)| touch.impulse *= fraction(slot.0));
        for (slot, _, impulse) in &mut results.soft_impulses {
            *impulse *= fraction(slot.0);
        }
        let islands = &self.coupling.islands;
        for (body_pair, impulse) in &mut results.body_pairs {
            let island =
                islands.partition_point(|island| island.body_pairs.end <= *body_pair as usize);
            *impulse *= islands[island].fraction;
        }
        for (rigid, outcome) in &mut results.rigids {
            let island = islands.partition_point(|island| island.rigids.end <= *rigid as usize);
            let fraction = islands[island].fraction;
            if fraction < 1.0 {
                let turn: DVec3 = to_scaled_axis(widen_rotation(outcome.turn));
                outcome.turn = narrow_rotation(from_scaled_axis(turn * f64::from(fraction)));
                outcome.moved *= fraction;
                outcome.gained = outcome.gained.map(|gained| gained * fraction);
            }
        }
        for island in islands {
            let impulses = results.ball_joint_impulses.get_mut(island.ball_joints.clone());
            impulses.into_iter().flatten().for_each(|impulse| *impulse *= island.fraction);
            for run in &self.coupling.chains[island.chains.clone()] {
                for node in results.chain_nodes.get_mut(run.nodes.clone()).unwrap_or_default() {
                    node.tension *= island.fraction;
                    node.impulse *= island.fraction;
                }
            }
        }
    }
}
