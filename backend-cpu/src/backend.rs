//! The public face of the backend.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use pliant_core::backend::{BodySlot, Edit, Feature, NewBody, Output, Step, StepReport};
use pliant_core::internal::identity;
use pliant_core::{Backend, Error};

use crate::body::Body;
use crate::constraint;
use crate::lanes::InstructionSet;
use crate::layout::Layout;
use crate::scheduler::{Job, Pool};

const MAX_THREADS: usize = 256;

/// Simulates on the processor, with the widest SIMD instructions that it has.
///
/// Results have the same bits at every thread count and lane width. Threads are private to the
/// backend, and start only when a scene is large enough to gain from them. `step` may be called
/// from any thread, including one of your own rayon pool.
pub struct CpuBackend {
    threads: usize,
    /// Workers share the job during a step. Otherwise the backend has it alone.
    job: Arc<RwLock<Job>>,
    /// Holds `None` if the threads could not be started. The caller then works alone.
    pool: OnceLock<Option<Pool>>,
    /// Keyed by the identity of the shared settings, which the layout keeps alive.
    layouts: HashMap<usize, Arc<Layout>>,
}

impl CpuBackend {
    /// A backend that uses up to one thread per core.
    pub fn new() -> Self {
        Self::with_threads(0)
    }

    /// A backend that uses up to `threads` threads, counting the caller's. 0 means one per core,
    /// and more than 256 means 256.
    pub fn with_threads(threads: usize) -> Self {
        let threads = NonZero::new(threads).or_else(|| std::thread::available_parallelism().ok());
        Self {
            threads: threads.map_or(1, NonZero::get).min(MAX_THREADS),
            job: Arc::new(RwLock::new(Job::new(InstructionSet::widest(usize::MAX)))),
            pool: OnceLock::new(),
            layouts: HashMap::new(),
        }
    }

    /// A fresh backend with as many threads, and at most `lanes` SIMD lanes: 16 is AVX-512, 8 is
    /// AVX2, 4 is SSE2, NEON or WebAssembly SIMD, and 1 is scalar code. By default it is the widest that
    /// the processor has. It changes only the speed.
    #[must_use]
    pub fn with_max_lanes(self, lanes: usize) -> Self {
        let fresh = Self::with_threads(self.threads);
        fresh.job.write().instruction_set = InstructionSet::widest(lanes);
        fresh
    }

    /// The most threads that a step uses, counting the caller's.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// How many constraints or vertices are computed at once.
    pub fn lanes(&self) -> usize {
        self.job.read().instruction_set.width()
    }

    fn pool(&self) -> Option<&Pool> {
        let start = || {
            let job = Arc::clone(&self.job);
            Pool::new(self.threads - 1, move |worker_index| job.read().work(worker_index))
        };
        self.pool.get_or_init(start).as_ref()
    }
}

impl Default for CpuBackend {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for CpuBackend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CpuBackend")
            .field("threads", &self.threads)
            .field("lanes", &self.lanes())
            .finish()
    }
}

impl Backend for CpuBackend {
    fn name(&self) -> &str {
        "CPU"
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }

    fn supports(&self, feature: Feature) -> bool {
        match feature {
            Feature::Constraints(kind) => constraint::is_supported(kind),
            _ => true,
        }
    }

    fn add_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        let width = self.lanes();
        let pack = || Arc::new(Layout::new(body.shared_settings(), width));
        let layout = self.layouts.entry(identity(body.shared_settings())).or_insert_with(pack);
        let mut job = self.job.write();
        let bodies = job.bodies.get_mut();
        if bodies.len() <= slot.index() {
            bodies.resize_with(slot.index() + 1, || None);
        }
        bodies[slot.index()] = Some(Body::new(slot, body, Arc::clone(layout)));
        Ok(())
    }

    fn remove_body(&mut self, slot: BodySlot) -> Result<(), Error> {
        let mut job = self.job.write();
        let layout = &job.body_mut(slot)?.layout;
        // One reference is this body's, and one is the map's.
        if Arc::strong_count(layout) == 2 {
            self.layouts.remove(&identity(&layout.shared));
        }
        job.bodies.get_mut()[slot.index()] = None;
        Ok(())
    }

    fn edit_body(&mut self, slot: BodySlot, edit: Edit) -> Result<(), Error> {
        self.job.write().body_mut(slot)?.edit(edit)
    }

    fn step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error> {
        let wants_help = self.job.write().plan(step, self.threads)?;
        if wants_help && let Some(pool) = self.pool() {
            pool.fork();
        }
        self.job.read().work(0);
        self.job.write().finalize(report)
    }

    fn read(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        self.job.read().read(slot, Some(output)).map(drop)
    }

    fn origin(&self, slot: BodySlot) -> Option<[f64; 3]> {
        self.job.read().read(slot, None).ok()
    }

    fn replace_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        // The layout is kept, which saves packing it again.
        let layout = Arc::clone(&self.job.write().body_mut(slot)?.layout);
        if identity(&layout.shared) == identity(body.shared_settings()) {
            *self.job.write().body_mut(slot)? = Body::new(slot, body, layout);
            return Ok(());
        }
        drop(layout);
        self.remove_body(slot)?;
        self.add_body(slot, body)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};
    use std::time::Duration;

    use pliant_core::{SoftBodyCreationSettings, SoftBodySharedSettings, World};

    use super::*;

    fn positions_after_ten_steps(backend: CpuBackend) -> Result<Vec<[f32; 3]>, Error> {
        let mut foam = SoftBodySharedSettings::builder();
        foam.append_foam_cube(20, 0.1, 0.0, 0.0)?;
        foam.vertices_mut()[0].set_inv_mass(0.0);
        let mut world = World::new(backend);
        let body = world.add_soft_body(SoftBodyCreationSettings::new(&foam.optimize()?))?;
        (0..10).try_for_each(|_| world.step(1.0 / 60.0))?;
        let was_forked = world.backend().pool.get().is_some();
        assert_eq!(was_forked, world.backend().threads > 1, "the body should be worth a fork");
        world.positions(body)
    }

    #[test]
    fn the_caller_finishes_alone_while_the_pool_is_busy() -> Result<(), Error> {
        let backend = CpuBackend::with_threads(4);
        let gate = Arc::new(Barrier::new(4));
        let theirs = Arc::clone(&gate);
        let pool = backend.pool().expect("threads can start").threads();
        pool.spawn_broadcast(move |_| (0..2).for_each(|_| _ = theirs.wait()));
        gate.wait();

        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(positions_after_ten_steps(backend)));
        let busy = receiver.recv_timeout(Duration::from_secs(300)).expect("it hung or panicked")?;
        gate.wait();
        assert!(busy == positions_after_ten_steps(CpuBackend::with_threads(1))?);
        assert!(busy == positions_after_ten_steps(CpuBackend::with_threads(4))?);
        Ok(())
    }
}
