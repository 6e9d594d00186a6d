//! Times the world's part of a step, and joins the backend's to it.

use crate::internal::{Stopwatch, Timings};
use crate::{Backend, ConstraintKind, StepProfile, StepStage, World};

#[derive(Default)]
pub(crate) struct Profiler {
    pub is_on: bool,
    /// The stopwatch runs only while the caller is inside a call that steps.
    stopwatch: Stopwatch,
    /// The profile of the step that has started and not been collected.
    running: Option<StepProfile>,
    pub last: Option<StepProfile>,
}

impl Profiler {
    pub fn begin_step(&mut self) {
        self.running = self.is_on.then(StepProfile::new);
        self.resume();
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Leaves out the time since the last lap.
    pub fn resume(&mut self) {
        self.stopwatch = Stopwatch::start(self.is_running());
    }

    /// Gives `stage` the time since the last lap.
    pub fn lap(&mut self, stage: StepStage) {
        if let Some(StepProfile { timings, .. }) = &mut self.running {
            let time = self.stopwatch.lap();
            timings.stages[stage as usize] += time;
            timings.elapsed += time;
        }
    }

    pub fn end_step(&mut self, backend: &Timings) {
        self.lap(StepStage::Reporting);
        let Some(mut profile) = self.running.take() else { return };
        let Timings { mut stages, elapsed, .. } = profile.timings;
        let calls = &mut stages[StepStage::Backend as usize];
        *calls = calls.saturating_sub(backend.elapsed);
        stages.iter_mut().zip(backend.stages).for_each(|(sum, time)| *sum += time);
        profile.timings = Timings { stages, elapsed, ..*backend };
        self.last = Some(profile);
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Call this once the islands are known.
    pub(super) fn count_for_profile(&mut self) {
        let Some(profile) = &mut self.profiler.running else { return };
        profile.islands = self.coupling.islands.len();
        for body in self.islands.iter().flat_map(|members| self.bodies.at_each(members)) {
            let shared = &body.shared;
            let lists = ConstraintKind::ALL.iter().map(|&kind| shared.constraints(kind).len());
            profile.bodies += 1;
            profile.vertices += body.vertex_count();
            profile.constraints +=
                lists.sum::<usize>() + shared.rods().len() + shared.bend_twists().len();
            profile.collider_pairs += body.nearby.len();
            profile.substeps = profile.substeps.max(body.plan.substeps);
        }
    }
}
