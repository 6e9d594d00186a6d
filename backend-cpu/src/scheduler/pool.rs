//! The private thread pool, which is forked once per step.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A helper waits this long for the next step before it leaves. While it stays, forking is a
/// wake-up and allocates nothing.
const IDLE_TIMEOUT: Duration = Duration::from_millis(500);

/// Calls `work` on helper threads, and never waits for them.
pub(crate) struct Pool {
    threads: ThreadPool,
    parking: Arc<Parking>,
}

struct Parking {
    /// Takes the helper's worker index, from 1 up. Index 0 is the caller's.
    work: Box<dyn Fn(usize) + Send + Sync>,
    state: Mutex<State>,
    condvar: Condvar,
}

struct State {
    forks: u64,
    /// Whether each helper's task is queued or running.
    is_present: Vec<bool>,
    is_closed: bool,
}

impl Pool {
    /// `None` where threads cannot be started.
    pub fn new(helpers: usize, work: impl Fn(usize) + Send + Sync + 'static) -> Option<Self> {
        let builder = ThreadPoolBuilder::new().num_threads(helpers);
        let threads = builder.thread_name(|index| format!("pliant-{index}")).build().ok()?;
        let state = State { forks: 0, is_present: vec![false; helpers], is_closed: false };
        let parking =
            Parking { work: Box::new(work), state: Mutex::new(state), condvar: Condvar::new() };
        Some(Self { threads, parking: Arc::new(parking) })
    }

    /// Has each helper call `work` once more, whenever it can.
    pub fn fork(&self) {
        let mut state = self.parking.state.lock();
        state.forks += 1;
        for (helper, is_present) in state.is_present.iter_mut().enumerate() {
            if !std::mem::replace(is_present, true) {
                let parking = Arc::clone(&self.parking);
                self.threads.spawn(move || parking.serve(helper));
            }
        }
        drop(state);
        self.parking.condvar.notify_all();
    }

    #[cfg(test)]
    pub fn threads(&self) -> &ThreadPool {
        &self.threads
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.parking.state.lock().is_closed = true;
        self.parking.condvar.notify_all();
    }
}

impl Parking {
    fn serve(&self, helper: usize) {
        let mut state = self.state.lock();
        loop {
            let served = state.forks;
            drop(state);
            (self.work)(helper + 1);
            state = self.state.lock();
            let is_idle = |now: &mut State| now.forks == served && !now.is_closed;
            self.condvar.wait_while_for(&mut state, is_idle, IDLE_TIMEOUT);
            if state.forks == served || state.is_closed {
                state.is_present[helper] = false;
                return;
            }
        }
    }
}
