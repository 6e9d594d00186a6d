//! All bodies, and the plan of which worker steps which island.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use parking_lot::Mutex;
use pliant_core::Error;
use pliant_core::backend::{BodySlot, Output, Step, StepReport};
use pliant_core::internal::{self, Stage, Timings};

use super::shared::SyncCell;
use super::worker::{Progress, Worker};
use crate::body::Body;
use crate::flock::{self, FlockKey, FlockScratch};
use crate::lanes::{InstructionSet, LaneWork, Lanes};
use crate::rigid::Coupled;
use crate::soft::SoftScratch;
use crate::solver::{self, Member, Scratch, WorkerScratch};

/// Less work than this is done before a helper has woken. A unit is one corner of a constraint in
/// one substep, which takes about half a nanosecond.
const WORTH_A_FORK: u64 = 500_000;

/// With fewer tiles, a body's threads would mostly wait for each other.
const TILES_WORTH_SPLITTING: usize = 4;

/// Whole islands are handed out in this many runs per thread, to even out their sizes.
const RUNS_PER_THREAD: usize = 32;

#[derive(Default)]
pub(crate) struct Job {
    pub instruction_set: InstructionSet,
    /// All bodies, by index.
    pub bodies: SyncCell<Vec<Option<Body>>>,
    coupled: SyncCell<Coupled>,
    /// How many threads may join in, counting the caller's. A helper that wakes late finds 1.
    worker_count: usize,
    /// The bodies of this step, island after island. Those that flock follow again, flock after flock.
    members: Vec<BodySlot>,
    /// How many bodies the step has.
    body_count: usize,
    /// The islands of one body that could flock.
    singletons: Vec<(FlockKey, IslandPlan)>,
    /// Islands whose tiles the threads share, one island after the other.
    split: Vec<IslandPlan>,
    /// Islands that one thread takes from start to end.
    whole: Vec<IslandPlan>,
    /// Scratch memory for the members of a split island.
    split_scratch: SyncCell<Vec<Scratch>>,
    split_soft_scratch: SyncCell<SoftScratch>,
    /// Each worker's memory.
    workspaces: Vec<Mutex<Workspace>>,
    progress: Progress,
    is_profiled: bool,
}

#[derive(Clone)]
struct IslandPlan {
    /// Whether the members are islands of their own, that take a lane each.
    is_flock: bool,
    /// The island's index in the step.
    index: usize,
    members: Range<usize>,
    work: u64,
    max_tiles: usize,
}

#[derive(Default)]
struct Workspace {
    scratch: Vec<Scratch>,
    worker_scratch: WorkerScratch,
    flock: FlockScratch,
    soft_scratch: SoftScratch,
}

impl Job {
    pub fn new(instruction_set: InstructionSet) -> Self {
        Self { instruction_set, worker_count: 1, ..Self::default() }
    }

    /// Fills `output` from a body, and returns its origin. Several of the user's threads may do so at once.
    pub fn read(&self, slot: BodySlot, output: Option<Output>) -> Result<[f64; 3], Error> {
        debug_assert_eq!(self.worker_count, 1, "a step is running");
        // SAFETY: a step borrows the backend exclusively, so none is running, and reading writes no cell.
        let bodies = unsafe { self.bodies.share() };
        let body =
            bodies.get(slot.index()).and_then(Option::as_ref).ok_or_else(|| no_body(slot))?;
        output.map_or(Ok(()), |output| body.read(output)).map(|()| body.origin)
    }

    pub fn body_mut(&mut self, slot: BodySlot) -> Result<&mut Body, Error> {
        let body = self.bodies.get_mut().get_mut(slot.index());
        body.and_then(Option::as_mut).ok_or_else(|| no_body(slot))
    }

    /// Prepares a step, and returns whether it is worth waking helpers for.
    pub fn plan(&mut self, step: &Step, threads: usize) -> Result<bool, Error> {
        self.is_profiled = internal::is_profiled(step);
        self.list_islands(step)?;
        self.group_flocks(threads);
        self.coupled.get_mut().set(internal::coupling(step), self.bodies.get_mut());
        debug_assert!(self.has_disjoint_islands());
        let total: u64 = self.whole.iter().map(|island| island.work).sum();
        let is_large = threads > 1 && total >= WORTH_A_FORK;
        let should_split = |island: &mut IslandPlan| {
            // While it is split, threads beyond its tiles have nothing to do.
            let shares = island.max_tiles.min(2 * threads) as u64;
            let would_hold_up_the_rest = island.work > total / shares;
            is_large && would_hold_up_the_rest && island.max_tiles >= TILES_WORTH_SPLITTING
        };
        self.split.clear();
        self.split.extend(self.whole.extract_if(.., should_split));
        let max_tiles = self.split.iter().map(|island| island.max_tiles).max().unwrap_or(0);
        let worker_count = if is_large { threads.min(max_tiles.max(self.whole.len())) } else { 1 };
        self.worker_count = worker_count;

        self.workspaces.resize_with(self.workspaces.len().max(worker_count), Mutex::default);
        for island in &self.split {
            fit(self.split_scratch.get_mut(), island.bodies(&self.members, self.bodies.get_mut()));
        }
        self.progress.reset(max_tiles.max(worker_count * RUNS_PER_THREAD));
        Ok(worker_count > 1)
    }

    /// Whether no body is in two of the plans that threads may take at the same time.
    fn has_disjoint_islands(&mut self) -> bool {
        let members = self.whole.iter().flat_map(|island| &self.members[island.members.clone()]);
        let bodies = self.bodies.get_mut();
        let mut planned = members.clone().filter_map(|slot| bodies[slot.index()].as_ref());
        let is_disjoint = planned.clone().all(|body| !body.is_claimed.replace(true));
        planned.all(|body| body.is_claimed.replace(false)) && is_disjoint
    }

    fn list_islands(&mut self, step: &Step) -> Result<(), Error> {
        /// The vertex passes cost about as much as this many corners.
        const WORK_PER_VERTEX: u64 = 3;
        /// The cost of a vertex that takes part in soft contacts.
        const WORK_PER_COLLIDING_VERTEX: u64 = 200;

        self.members.clear();
        self.whole.clear();
        self.singletons.clear();
        for (index, island) in step.islands().enumerate() {
            let (first, substeps) = (self.members.len(), island.substeps());
            let (mut work, mut max_tiles, mut colliding, mut key) = (0, 0, 0, None);
            for member in island.bodies() {
                let body = self.body_mut(member.slot())?;
                body.set_input(member);
                let layout = &body.layout;
                work += layout.corner_count as u64 * u64::from(body.input.iterations);
                work += layout.vertex_count() as u64 * WORK_PER_VERTEX;
                if body.input.stages.has(Stage::SoftContacts) {
                    colliding += layout.vertex_count();
                }
                max_tiles = layout.schedule().widest_phase().max(max_tiles);
                key = body.flock_key();
                self.members.push(member.slot());
            }
            let members = first..self.members.len();
            let is_alone = members.len() == 1;
            if colliding > 0 {
                work += colliding as u64 * WORK_PER_COLLIDING_VERTEX;
                max_tiles = max_tiles.max(SoftScratch::tasks(colliding));
            }
            work *= u64::from(substeps);
            let plan = IslandPlan { is_flock: false, index, members, work, max_tiles };
            match key.filter(|_| is_alone) {
                Some(key) => self.singletons.push((key, plan)),
                None => self.whole.push(plan),
            }
        }
        self.body_count = self.members.len();
        Ok(())
    }

    fn group_flocks(&mut self, threads: usize) {
        let width = self.instruction_set.width();
        let plans = self.whole.iter().chain(self.singletons.iter().map(|(_, plan)| plan));
        // A flock that is more work than this would keep the other threads waiting.
        let share = (plans.map(|plan| plan.work).sum::<u64>() / threads as u64).max(WORTH_A_FORK);
        self.singletons.sort_unstable_by_key(|(key, plan)| (*key, plan.index));
        for flock in
            self.singletons.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.chunks(width))
        {
            let is_slower = |body: &Body| {
                let fewest = body.smallest_flock(width);
                flock.len() < fewest || flock[0].1.work * fewest as u64 > share
            };
            if flock[0].1.bodies(&self.members, self.bodies.get_mut()).all(is_slower) {
                self.whole.extend(flock.iter().map(|(_, plan)| plan.clone()));
                continue;
            }
            let (first, plan) = (self.members.len(), flock[0].1.clone());
            flock
                .iter()
                .for_each(|(_, plan)| self.members.extend_from_within(plan.members.clone()));
            let (members, work) = (first..self.members.len(), plan.work * width as u64 / 2);
            self.whole.push(IslandPlan { is_flock: true, members, work, max_tiles: 1, ..plan });
        }
    }

    /// Does as much of the step as no other thread has taken, and returns when all of it is done.
    pub fn work(&self, worker_index: usize) {
        if worker_index < self.worker_count {
            let task = AssertUnwindSafe(|| {
                self.instruction_set.run(WorkerTask { job: self, worker_index })
            });
            if catch_unwind(task).is_err() {
                self.progress.abort();
            }
        }
    }

    pub fn finalize(&mut self, report: &mut StepReport) -> Result<(), Error> {
        if self.is_profiled {
            self.report_timings(internal::timings(report));
        }
        self.worker_count = 1;
        if self.progress.is_aborted() {
            return Err(Error::Backend("the solver panicked, and left the step half done".into()));
        }
        for index in 0..self.body_count {
            let slot = self.members[index];
            self.body_mut(slot)?.finalize_step(slot, report);
        }
        self.coupled.get_mut().report(internal::results(report));
        Ok(())
    }

    fn report_timings(&mut self, timings: &mut Timings) {
        for (worker_index, workspace) in self.workspaces.iter_mut().enumerate() {
            let time = workspace.get_mut().worker_scratch.clock.hand_in(timings);
            timings.elapsed += if worker_index == 0 { time } else { Duration::ZERO };
        }
        let tiles = self.split.iter().chain(&self.whole).map(|island| island.max_tiles);
        timings.widest_phase = tiles.fold(self.whole.len(), usize::max);
        timings.threads = self.worker_count;
        timings.flocking_bodies = self.members.len() - self.body_count;
    }
}

impl IslandPlan {
    fn bodies<'a>(
        &self,
        members: &'a [BodySlot],
        bodies: &'a [Option<Body>],
    ) -> impl Iterator<Item = &'a Body> + Clone + use<'a> {
        members[self.members.clone()].iter().filter_map(|slot| bodies[slot.index()].as_ref())
    }
}

fn fit<'a>(scratch: &mut Vec<Scratch>, bodies: impl Iterator<Item = &'a Body> + Clone) {
    scratch.resize_with(scratch.len().max(bodies.clone().count()), Scratch::default);
    scratch.iter_mut().zip(bodies).for_each(|(scratch, body)| scratch.fit(body));
}

fn no_body(slot: BodySlot) -> Error {
    Error::Backend(format!("there is no body in slot {}", slot.index()))
}

/// One thread's part in a step.
struct WorkerTask<'a> {
    job: &'a Job,
    worker_index: usize,
}

impl LaneWork for WorkerTask<'_> {
    fn run<L: Lanes>(self) {
        let Self { job, worker_index } = self;
        let Workspace { scratch, worker_scratch, flock, soft_scratch } =
            &mut *job.workspaces[worker_index].lock();
        let (worker_scratch, clock) = (&*worker_scratch, &worker_scratch.clock);
        clock.start(job.is_profiled);
        let (mut worker, runs) = if let worker_count @ 2.. = job.worker_count {
            (
                Worker::join(&job.progress, worker_index, worker_count, clock),
                job.whole.len().min(worker_count * RUNS_PER_THREAD),
            )
        } else {
            (Worker::alone(clock), 1)
        };
        // SAFETY: during a step, cells are written only by the items of a `Worker::stage`. Each item runs on one
        // thread, and a stage begins only after all items of the one before have finished. Within a stage, no
        // item writes a cell that another reads or writes: items are whole islands, which share no body, or tiles
        // of one phase, which share no vertex. Debug builds check that order and both partitions. That an item keeps
        // to its own cells rests on `solver::stages`, and on the tests that compare bits across thread counts.
        let (bodies, coupled, split_scratch, split_soft_scratch) = unsafe {
            let Job { bodies, coupled, split_scratch, split_soft_scratch, .. } = job;
            (bodies.share(), coupled.share(), split_scratch.share(), split_soft_scratch.share())
        };
        let bodies_of = |island: &IslandPlan| island.bodies(&job.members, bodies);
        let advance = |island: &IslandPlan,
                       scratch: &[Scratch],
                       worker: &mut Worker,
                       soft_scratch| {
            let h = bodies_of(island).next().map_or(0.0, |body| body.input.h);
            let links = coupled.island(island.index, bodies, h);
            let (members, motions) = (bodies_of(island).zip(scratch), links.motions);
            let members =
                members.map(|(body, scratch)| Member { body, scratch, worker_scratch, motions });
            solver::advance::<L>(members, links, worker, soft_scratch);
        };
        job.split
            .iter()
            .for_each(|island| advance(island, split_scratch, &mut worker, split_soft_scratch));
        let take_run = |run: usize| {
            let [start, end] = [run, run + 1].map(|run| job.whole.len() * run / runs);
            for (index, island) in (start..).zip(&job.whole[start..end]) {
                if island.is_flock {
                    let next = job.whole[index + 1..end].iter().take(1).flat_map(bodies_of);
                    flock::advance::<L>(bodies_of(island), next, flock, clock);
                    continue;
                }
                fit(scratch, bodies_of(island));
                advance(island, scratch, &mut Worker::alone(clock), soft_scratch);
            }
        };
        clock.sharing(job.whole.len(), || worker.stage(runs, take_run));
        clock.lap();
    }
}
