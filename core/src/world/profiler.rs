//! Times the world's part of a step, and joins the backend's to it.

use super::World;
use crate::internal::{Stopwatch, Timings};
use crate::{Backend, ConstraintKind, StepProfile, StepStage};

#[derive(Default)]
pub(super) struct Profiler {
    is_on: bool,
    /// It runs only while the caller is inside a call that steps.
    stopwatch: Stopwatch,
    /// Of the step that has started and not been collected.
    running: Option<StepProfile>,
    last: Option<StepProfile>,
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

impl<B: Backend> World<B> {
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

    /// Call this once the islands are known.
    pub(super) fn count_for_profile(&mut self) {
        let Some(profile) = &mut self.profiler.running else { return };
        profile.islands = self.coupling.islands.len();
        for body in self.islands.iter().flatten().filter_map(|&index| self.bodies.at(index)) {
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
