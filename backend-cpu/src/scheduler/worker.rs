//! Stages that wait for finished work, and never for threads to arrive.
//!
//! Every thread walks through the same list of stages, and takes whichever items are unclaimed. One
//! that comes late skips what is done, and one that never comes is not missed.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::RwLock;
use pliant_core::StepStage;

use super::Clock;

/// How far the threads of a step have come.
#[derive(Default)]
pub(super) struct Progress {
    /// For each item, the `due` of the last stage in which it was claimed.
    claims: Vec<AtomicU64>,
    /// The items finished, over all stages.
    finished: AtomicU64,
    /// What was decided so far, for the workers that come late.
    answers: RwLock<Vec<bool>>,
    /// Set when a thread panics, since its items will never finish.
    is_aborted: AtomicBool,
}

impl Progress {
    pub fn reset(&mut self, max_items: usize) {
        self.answers.get_mut().clear();
        self.claims.clear();
        self.claims.resize_with(max_items, AtomicU64::default);
        self.finished = AtomicU64::new(0);
        self.is_aborted = AtomicBool::new(false);
    }

    pub fn abort(&self) {
        self.is_aborted.store(true, Ordering::Relaxed);
    }

    pub fn is_aborted(&self) -> bool {
        self.is_aborted.load(Ordering::Relaxed)
    }

    fn claim(&self, item: usize, due: u64) -> bool {
        let claim = &self.claims[item];
        claim.load(Ordering::Relaxed) < due && claim.fetch_max(due, Ordering::Relaxed) < due
    }

    fn is_pending(&self, due: u64) -> bool {
        self.finished.load(Ordering::Acquire) < due && !self.is_aborted()
    }
}

/// One thread's context among those that share some work.
pub(crate) struct Worker<'a> {
    /// `None` for a thread that works alone.
    progress: Option<&'a Progress>,
    pub clock: &'a Clock,
    index: usize,
    count: usize,
    /// The number of items in all stages up to the current one.
    due: u64,
    /// How many of those stages were decisions.
    decisions: usize,
}

impl<'a> Worker<'a> {
    pub(super) fn alone(clock: &'a Clock) -> Self {
        Self { progress: None, clock, index: 0, count: 1, due: 0, decisions: 0 }
    }

    pub(super) fn join(
        progress: &'a Progress,
        index: usize,
        count: usize,
        clock: &'a Clock,
    ) -> Self {
        Self { progress: Some(progress), clock, index, count, due: 0, decisions: 0 }
    }

    /// Returns when some worker has called `run` once for each item.
    pub fn stage(&mut self, items: usize, mut run: impl FnMut(usize)) {
        let Some(progress) = self.progress else {
            return self.clock.sharing(items, || (0..items).for_each(run));
        };
        self.due += items as u64;
        if !progress.is_pending(self.due) {
            return;
        }
        // A thread starts with the same share in every stage, which keeps those tiles in its
        // cache. Then it takes from the far end of the others' shares.
        let [start, end] =
            [self.index, self.index + 1].map(|index| (items * index).div_ceil(self.count));
        let order = (start..end).chain((0..start).rev()).chain((end..items).rev());
        let mut finished = 0;
        self.clock.sharing(items, || {
            for item in order.filter(|&item| progress.claim(item, self.due)) {
                let begun = self.due - items as u64;
                debug_assert!(
                    progress.finished.load(Ordering::Acquire) >= begun || progress.is_aborted()
                );
                run(item);
                finished += 1;
            }
        });
        progress.finished.fetch_add(finished, Ordering::Release);
        let stage = self.clock.enter(StepStage::Waiting);

        // What is left is running, so the wait is short, unless its thread has lost its core.
        const SPINS_BEFORE_YIELDING: u32 = 500;
        let mut spins = 0;
        while progress.is_pending(self.due) {
            if spins < SPINS_BEFORE_YIELDING {
                spins += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
        self.clock.enter(stage);
    }

    /// A stage of one item, whose answer every worker gets. So the stages that follow may depend on it.
    pub fn decide(&mut self, run: impl Fn() -> bool) -> bool {
        let Some(progress) = self.progress else { return run() };
        self.once(|| {
            let answer = run();
            progress.answers.write().push(answer);
        });
        self.decisions += 1;
        // An answer is missing only after a panic.
        progress.answers.read().get(self.decisions - 1).copied().unwrap_or(false)
    }

    /// A stage of one item, which may write anything.
    pub fn once(&mut self, run: impl Fn()) {
        self.stage(1, |_| run());
    }
}
