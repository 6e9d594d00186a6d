//! One thread's time in each stage of a step.

use std::cell::Cell;
use std::time::Duration;

use pliant_core::StepStage;
use pliant_core::internal::{Stopwatch, Timings};

/// A worker's profiling clock. It does nothing unless the step is profiled.
pub(crate) struct Clock {
    stopwatch: Cell<Stopwatch>,
    stage: Cell<StepStage>,
    /// Whether other threads could have work meanwhile.
    is_shared: Cell<bool>,
    times: [Cell<Duration>; StepStage::ALL.len()],
    shared: Cell<Duration>,
}

impl Default for Clock {
    fn default() -> Self {
        let (stopwatch, is_shared, times, shared) = Default::default();
        Self { stopwatch, stage: Cell::new(StepStage::Backend), is_shared, times, shared }
    }
}

impl Clock {
    pub(super) fn start(&self, is_on: bool) {
        self.stopwatch.set(Stopwatch::start(is_on));
        self.stage.set(StepStage::Backend);
        self.is_shared.set(false);
    }

    /// Counts the time from now on as that of `stage`. Returns the one that it leaves.
    #[inline]
    pub fn enter(&self, stage: StepStage) -> StepStage {
        if self.stopwatch.get().is_on() && stage != self.stage.get() {
            self.lap();
        }
        self.stage.replace(stage)
    }

    /// Counts `work` as shared if it is one of several `tasks`, or part of shared work.
    #[inline]
    pub(super) fn sharing(&self, tasks: usize, work: impl FnOnce()) {
        let was_shared = self.is_shared.get();
        self.set_shared(was_shared || tasks > 1);
        work();
        self.set_shared(was_shared);
    }

    #[inline]
    fn set_shared(&self, is_shared: bool) {
        if self.stopwatch.get().is_on() && is_shared != self.is_shared.get() {
            self.lap();
        }
        self.is_shared.set(is_shared);
    }

    #[cold]
    pub(super) fn lap(&self) {
        let mut stopwatch = self.stopwatch.get();
        let time = stopwatch.lap();
        self.stopwatch.set(stopwatch);
        self.times[self.stage.get() as usize].update(|sum| sum + time);
        if self.is_shared.get() && self.stage.get() != StepStage::Waiting {
            self.shared.update(|sum| sum + time);
        }
    }

    /// Moves the clock's times into `timings`, and returns their sum.
    pub(super) fn hand_in(&self, timings: &mut Timings) -> Duration {
        let times = self.times.each_ref().map(Cell::take);
        timings.stages.iter_mut().zip(times).for_each(|(sum, time)| *sum += time);
        timings.shared += self.shared.take();
        times.into_iter().sum()
    }
}
