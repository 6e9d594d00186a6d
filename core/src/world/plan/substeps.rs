//! Chooses each island's substeps, and takes in the strains that were measured.
//!
//! Where a step is no whole number of substeps, the island runs on to the end of the last one, and
//! is then interpolated back towards its state from before the step. What is at rest stays so, however
//! the step changes, since its substeps do not.

use crate::substeps::{Control, Plan, SAMPLE_GROUP, Situation, Strains, span_sag};
use crate::world::state::{Arena, Body};
use crate::{Backend, World};

impl Body {
    /// The longest side of its bounds, in m.
    fn size(&self) -> f64 {
        self.extent.bounds().longest_side().max(1e-6)
    }

    /// Call this once the backend has taken the step. Returns whether the user must be told that the body
    /// lacks substeps.
    pub(super) fn start_substeps(&mut self, duration: f32) -> bool {
        let Plan { substep, substeps, is_reviewed, .. } = self.plan;
        self.last_step = (substeps, duration);
        let Some(next) = self.next.as_mut().filter(|_| is_reviewed) else {
            self.control.substep = substep.into();
            self.control.countdown -= 1;
            self.control.unreviewed += f64::from(duration);
            return false;
        };
        std::mem::swap(&mut self.track, &mut next.track);
        self.control = Control { substep: substep.into(), ..next.control };
        let control = &mut self.control;
        let last = control.period(&self.parameters, duration) - 1;
        control.countdown = control.countdown.checked_sub(1).map_or(last, |left| left.min(last));
        self.rest.is_disturbed |= control.is_stiffening(&self.parameters);
        control.has_become_too_soft(&self.parameters, duration.into())
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Lets each body of the step choose the length of its substeps.
    pub(super) fn choose_substeps(&mut self, duration: f32) {
        let range = self.search_range();
        self.may_bounce = false;
        for place in 0..self.active_bodies.len() {
            let index = self.active_bodies[place];
            let enabled = self.bodies.at_mut(index).filter(|(_, body)| body.is_enabled);
            let Some((_, body)) = enabled else { continue };
            let (parameters, control) = (&body.parameters, &body.control);
            // A fixed count has nothing to choose, so its loads are looked at only now and then.
            let substep = duration / parameters.substeps as f32;
            let is_settled = control.is_at_fixed_count(parameters, duration);
            let is_due = control.countdown == 0;
            let is_reviewed = is_due || !is_settled || body.rest.is_disturbed || control.is_fresh;
            let measures = is_due && !body.shared.samples().edges.is_empty();
            body.plan = Plan { substep, measures, is_reviewed, ..Plan::default() };
            let is_solid = !body.shared.tetrahedra().is_empty();
            if is_reviewed {
                self.review(index, duration, range);
            }
            self.may_bounce |= is_solid && self.watch_bounce(index);
        }
    }

    fn review(&mut self, index: u32, duration: f32, range: Option<f64>) {
        let Some((_, body)) = self.bodies.at_mut(index) else { return };
        let mut next = body.next.take().unwrap_or_default();
        let Some(body) = self.bodies.at(index) else { return };
        let search = range.map(|range| (range, &mut next.colliders));
        let loads = self.loads_on((index, body), duration.into(), search, &mut next.track);

        let situation = Situation {
            parameters: &body.parameters,
            demand: body.demand(),
            durations: [duration, body.last_step.1].map(f64::from),
            size: body.size(),
            top_speed: body.extent.top_speed(),
            acceleration: body.held_acceleration(),
        };
        next.control = body.control;
        next.control.choose(&loads, &situation);
        if let Some((_, body)) = self.bodies.at_mut(index) {
            (body.plan.substep, body.next) = (next.control.substep as f32, Some(next));
        }
    }

    /// Takes in the measured strains.
    pub(super) fn record_strains(&mut self) {
        for groups in self.report.results.strains.chunk_by(|a, b| a.0 == b.0) {
            let Some((_, body)) = self.bodies.stepped(groups[0].0) else { continue };
            let samples = body.shared.samples();
            let (springs, groups) = groups.split_at(samples.springs.len().min(groups.len()));
            let has_gas = body.parameters.pressure > 0.0;
            let speeds =
                samples.springs.iter().zip(springs).map(|(spring, &(_, [sum, largest]))| {
                    // Gas holds the mean strain of its skin, and does not let go.
                    let held = if has_gas { sum / SAMPLE_GROUP as f32 } else { 0.0 };
                    spring.recoil_speed(largest - held, body.plan.substep)
                });
            body.recoil_speed = speeds.fold(0.0, f32::max).min(f32::MAX);
            if groups.is_empty() {
                continue;
            }
            let mut strains = Strains::default();
            groups.iter().for_each(|&(_, group)| strains.add(group));
            let strain = strains.overall(samples.rigid_count());
            let (tolerance, size) = (body.parameters.substep_tolerance, body.size());
            let old = body.control.strain(tolerance).filter(|_| body.parameters.auto_substeps);
            if let Some(old) = old {
                body.plan.sag_change = (span_sag(size, strain) - span_sag(size, old)).abs() as f32;
            }
            body.control.record_strain(strain, tolerance);
        }
    }
}

/// Gives all members of an island the shortest substep that any asks for. Returns their count, their
/// length and the step's fraction of them.
pub(super) fn share_substeps(
    members: &[u32],
    bodies: &mut Arena<Body>,
    duration: f32,
) -> (u32, f32, f32) {
    let wanted = bodies.at_each(members).map(|body| body.plan.substep);
    let (substeps, h, fraction) = Plan::covering(duration, wanted.fold(f32::MAX, f32::min).into());
    bodies.each_of(members, |_, body| {
        (body.plan.substeps, body.plan.fraction) = (substeps, fraction);
        body.plan.substep = h;
    });
    (substeps, h, fraction)
}
