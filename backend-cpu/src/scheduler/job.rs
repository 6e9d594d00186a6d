//! All bodies, and the plan of who steps which.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use parking_lot::Mutex;
use pliant_core::Error;
use pliant_core::backend::{BodySlot, Step, StepReport};
use pliant_core::internal::{self, Timings};

use super::crew::{Crew, Progress};
use crate::body::Body;
use crate::flock::{self, Breed, FlockScratch};
use crate::lanes::{InstructionSet, LaneWork, Lanes};
use crate::rigid::Coupled;
use crate::scatter::Staged;
use crate::soft::Gathering;
use crate::solver::{self, Desk, Member, Scratch};

/// Less work than this is done before a helper has woken. A unit is one corner of a constraint in
/// one substep, which takes about half a nanosecond.
const WORTH_A_FORK: u64 = 500_000;

/// With fewer tiles, a body's threads would mostly wait for each other.
const TILES_WORTH_SPLITTING: usize = 4;

/// Whole islands are handed out in this many runs per thread, to even out their sizes.
const RUNS_PER_THREAD: usize = 32;

pub(crate) struct Job {
    pub instruction_set: InstructionSet,
    /// By slot.
    pub bodies: Staged<Vec<Option<Body>>>,
    coupled: Staged<Coupled>,
    /// How many threads may join in, counting the caller's. A helper that wakes late finds 1.
    seats: usize,
    /// The bodies of this step, island after island. Those that flock follow again, flock after flock.
    members: Vec<BodySlot>,
    /// How many bodies that is.
    body_count: usize,
    /// The islands of one body that could flock.
    loners: Vec<(Breed, IslandPlan)>,
    /// Islands whose tiles the threads share, one island after the other.
    split: Vec<IslandPlan>,
    /// Islands that one thread takes from start to end.
    whole: Vec<IslandPlan>,
    /// For the members of a split island.
    split_scratch: Staged<Vec<Scratch>>,
    split_gathering: Staged<Gathering>,
    /// By seat.
    workspaces: Vec<Mutex<Workspace>>,
    progress: Progress,
    is_profiled: bool,
}

#[derive(Clone)]
struct IslandPlan {
    /// Whether the members are islands of their own, that take a lane each.
    is_flock: bool,
    /// Among the step's.
    index: usize,
    members: Range<usize>,
    work: u64,
    most_tiles: usize,
}

#[derive(Default)]
struct Workspace {
    scratch: Vec<Scratch>,
    desk: Desk,
    flock: FlockScratch,
    gathering: Gathering,
}

impl Job {
    pub fn new(instruction_set: InstructionSet) -> Self {
        Self {
            instruction_set,
            bodies: Staged::default(),
            coupled: Staged::default(),
            seats: 1,
            members: Vec::new(),
            body_count: 0,
            loners: Vec::new(),
            split: Vec::new(),
            whole: Vec::new(),
            split_scratch: Staged::default(),
            split_gathering: Staged::default(),
            workspaces: Vec::new(),
            progress: Progress::default(),
            is_profiled: false,
        }
    }

    pub fn body(&self, slot: BodySlot) -> Result<&Body, Error> {
        self.bodies.get(slot.index()).and_then(Option::as_ref).ok_or_else(|| no_body(slot))
    }

    pub fn body_mut(&mut self, slot: BodySlot) -> Result<&mut Body, Error> {
        self.bodies.get_mut(slot.index()).and_then(Option::as_mut).ok_or_else(|| no_body(slot))
    }

    /// Prepares a step, and returns whether it is worth waking helpers for.
    pub fn plan(&mut self, step: &Step, threads: usize) -> Result<bool, Error> {
        self.is_profiled = internal::is_profiled(step);
        self.list_islands(step)?;
        self.form_flocks();
        self.coupled.set(internal::coupling(step), &self.bodies);
        let total: u64 = self.whole.iter().map(|island| island.work).sum();
        let is_large = threads > 1 && total >= WORTH_A_FORK;
        let should_split = |island: &mut IslandPlan| {
            // While it is split, threads beyond its tiles have nothing to do.
            let shares = island.most_tiles.min(2 * threads) as u64;
            let would_hold_up_the_rest = island.work > total / shares;
            is_large && would_hold_up_the_rest && island.most_tiles >= TILES_WORTH_SPLITTING
        };
        self.split.clear();
        self.split.extend(self.whole.extract_if(.., should_split));
        let most_tiles = self.split.iter().map(|island| island.most_tiles).max().unwrap_or(0);
        let seats = if is_large { threads.min(most_tiles.max(self.whole.len())) } else { 1 };
        self.seats = seats;

        self.workspaces.resize_with(self.workspaces.len().max(seats), Mutex::default);
        let mut scratch = std::mem::take(&mut self.split_scratch.0);
        self.split.iter().for_each(|island| self.fit(&mut scratch, island));
        self.split_scratch.0 = scratch;
        self.progress.reset(most_tiles.max(seats * RUNS_PER_THREAD));
        Ok(seats > 1)
    }

    fn list_islands(&mut self, step: &Step) -> Result<(), Error> {
        /// The vertex passes cost about as much as this many corners.
        const WORK_PER_VERTEX: u64 = 3;
        /// The same for soft contacts.
        const WORK_PER_ATTENDING_VERTEX: u64 = 200;

        self.members.clear();
        self.whole.clear();
        self.loners.clear();
        for (index, island) in step.islands().enumerate() {
            let (first, substeps) = (self.members.len(), island.substeps());
            let (mut work, mut most_tiles, mut attending, mut kind) = (0, 0, 0, None);
            for member in island.bodies() {
                let body = self.body_mut(member.slot())?;
                body.set_input(member);
                let layout = &body.layout;
                work += layout.corner_count as u64 * u64::from(body.input.iterations);
                work += layout.vertex_count() as u64 * WORK_PER_VERTEX;
                attending += if body.input.is_attendee { layout.vertex_count() } else { 0 };
                most_tiles = layout.schedule().widest_phase().max(most_tiles);
                kind = body.breed();
                self.members.push(member.slot());
            }
            let members = first..self.members.len();
            let links = &internal::coupling(step).islands[index];
            let is_alone = members.len() == 1
                && links.ties.is_empty()
                && links.chains.is_empty()
                && links.meetings.is_empty();
            if attending > 0 {
                work += attending as u64 * WORK_PER_ATTENDING_VERTEX;
                most_tiles = most_tiles.max(Gathering::shares(attending));
            }
            let plan = IslandPlan {
                is_flock: false,
                index,
                members,
                work: work * u64::from(substeps),
                most_tiles,
            };
            match kind.filter(|_| is_alone) {
                Some(kind) => self.loners.push((kind, plan)),
                None => self.whole.push(plan),
            }
        }
        self.body_count = self.members.len();
        Ok(())
    }

    fn form_flocks(&mut self) {
        let width = self.instruction_set.width();
        self.loners.sort_unstable_by_key(|(kind, plan)| (*kind, plan.index));
        for flock in self.loners.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.chunks(width)) {
            if self.bodies_of(&flock[0].1).all(|body| flock.len() < body.smallest_flock(width)) {
                self.whole.extend(flock.iter().map(|(_, plan)| plan.clone()));
                continue;
            }
            let (first, plan) = (self.members.len(), flock[0].1.clone());
            flock
                .iter()
                .for_each(|(_, plan)| self.members.extend_from_within(plan.members.clone()));
            let (members, work) = (first..self.members.len(), plan.work * width as u64 / 2);
            self.whole.push(IslandPlan { is_flock: true, members, work, ..plan });
        }
    }

    /// Does as much of the step as no other thread has taken, and returns when all of it is done.
    pub fn work(&self, seat: usize) {
        if seat < self.seats {
            let shift = AssertUnwindSafe(|| self.instruction_set.run(Shift { job: self, seat }));
            if catch_unwind(shift).is_err() {
                self.progress.abort();
            }
        }
    }

    pub fn conclude(&mut self, report: &mut StepReport) -> Result<(), Error> {
        if self.is_profiled {
            self.report_timings(internal::timings(report));
        }
        self.seats = 1;
        if self.progress.is_aborted() {
            return Err(Error::Backend("the solver panicked, and left the step half done".into()));
        }
        for index in 0..self.body_count {
            let slot = self.members[index];
            self.body_mut(slot)?.conclude_step(slot, report);
        }
        self.coupled.report(internal::findings(report));
        Ok(())
    }

    fn report_timings(&mut self, timings: &mut Timings) {
        for (seat, workspace) in self.workspaces.iter_mut().enumerate() {
            let time = workspace.get_mut().desk.clock.hand_in(timings);
            timings.elapsed += if seat == 0 { time } else { Duration::ZERO };
        }
        let tiles = self.split.iter().chain(&self.whole).map(|island| island.most_tiles);
        timings.widest_phase = tiles.fold(self.whole.len(), usize::max);
        timings.threads = self.seats;
        timings.flocking_bodies = self.members.len() - self.body_count;
    }

    fn bodies_of(&self, island: &IslandPlan) -> impl Iterator<Item = &Body> + Clone {
        let slots = self.members[island.members.clone()].iter();
        slots.filter_map(|slot| self.bodies[slot.index()].as_ref())
    }

    fn fit(&self, scratch: &mut Vec<Scratch>, island: &IslandPlan) {
        scratch.resize_with(scratch.len().max(island.members.len()), Scratch::default);
        scratch
            .iter_mut()
            .zip(self.bodies_of(island))
            .for_each(|(scratch, body)| scratch.fit(body));
    }

    fn advance<L: Lanes>(
        &self,
        island: &IslandPlan,
        scratch: &[Scratch],
        crew: &mut Crew,
        (desk, gathering): (&Desk, &Gathering),
    ) {
        let h = self.bodies_of(island).next().map_or(0.0, |body| body.input.h);
        let links = self.coupled.island(island.index, &self.bodies, h);
        let members = self.bodies_of(island).zip(scratch);
        solver::advance::<L>(
            members.map(|(body, scratch)| Member { body, scratch, desk, motions: links.motions }),
            links,
            crew,
            gathering,
        );
    }
}

fn no_body(slot: BodySlot) -> Error {
    Error::Backend(format!("there is no body in slot {}", slot.index()))
}

/// One thread's part in a step.
struct Shift<'a> {
    job: &'a Job,
    seat: usize,
}

impl LaneWork for Shift<'_> {
    fn run<L: Lanes>(self) {
        let Self { job, seat } = self;
        let Workspace { scratch, desk, flock, gathering } = &mut *job.workspaces[seat].lock();
        let (desk, clock) = (&*desk, &desk.clock);
        clock.start(job.is_profiled);
        let (mut crew, runs) = if let seats @ 2.. = job.seats {
            (
                Crew::join(&job.progress, seat, seats, clock),
                job.whole.len().min(seats * RUNS_PER_THREAD),
            )
        } else {
            (Crew::alone(clock), 1)
        };
        for island in &job.split {
            job.advance::<L>(island, &job.split_scratch, &mut crew, (desk, &job.split_gathering));
        }
        let take_run = |run: usize| {
            let [start, end] = [run, run + 1].map(|run| job.whole.len() * run / runs);
            for (index, island) in (start..).zip(&job.whole[start..end]) {
                if island.is_flock {
                    let next = job.whole[index + 1..end]
                        .iter()
                        .take(1)
                        .flat_map(|next| job.bodies_of(next));
                    flock::advance::<L>(job.bodies_of(island), next, flock, clock);
                    continue;
                }
                job.fit(scratch, island);
                job.advance::<L>(island, scratch, &mut Crew::alone(clock), (desk, gathering));
            }
        };
        clock.sharing(job.whole.len(), || crew.stage(runs, take_run));
        clock.lap();
    }
}
