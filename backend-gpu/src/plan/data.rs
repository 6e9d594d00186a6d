//! A plan, which the other files of this folder fill in.

use std::collections::BTreeSet;
use std::ops::Range;

use pliant_core::Error;
use pliant_core::backend::BodySlot;
use pliant_core::internal::{Input, Stages};

use crate::constraint::PatternSet;
use crate::counters::SolverWork;
use crate::output::Window;
use crate::records::{BodyRecord, DispatchRecord, Tables};
use crate::shader::{Kernel, Solver, Width};

/// The inputs and dispatches of one submit. Its memory is kept between steps.
#[derive(Default)]
pub(crate) struct Plan {
    /// The bodies that take the step, in the order of their records and reports.
    pub bodies: Vec<Planned>,
    pub records: Vec<BodyRecord>,
    /// Jobs, obstacles, forces and all else that comes in lists.
    pub lists: Vec<[u32; 4]>,
    pub dispatches: Vec<Dispatch>,
    pub work: SolverWork,
    /// The sum of each body's widest phase.
    pub workgroups: usize,
    /// How many vectors of scratch memory are needed.
    pub scratch: u64,
    /// How many atomic words are needed, and how many of the first must start at zero.
    pub words: u64,
    pub zeroed_words: u64,
    pub tables: Tables,
    pub results: ResultsLayout,
    /// How many steps have been planned, and the most words that any had.
    pub(super) number: u64,
    pub(super) max_words: u64,
    /// The patterns that each solver is compiled for. They only grow, so that bodies that come, go or
    /// sleep cause no further compiling.
    pub(super) patterns: [PatternSet; Solver::ALL.len()],
    /// The groups of edge samples that are measured, each with its item for `strain.wgsl`.
    pub(super) sampled: Vec<(BodySlot, [u32; 4])>,
    /// The indices of the dynamic rigid bodies.
    pub(super) dynamic: Vec<u32>,
    /// The attached vertices.
    pub(super) attached: Jobs,
    pub(super) chains: Chains,
    pub(super) body_pairs: BodyPairs,
    pub(super) input: Input,
}

pub(crate) struct Dispatch {
    pub kernel: Kernel,
    pub record: DispatchRecord,
    /// The user's vertex buffer, which is bound in place of the words.
    pub window: Option<Window>,
}

impl Plan {
    pub fn clear(&mut self) {
        self.bodies.clear();
        self.records.clear();
        self.lists.clear();
        self.dispatches.clear();
        (self.work, self.workgroups, self.tables) = Default::default();
        self.dynamic.clear();
        self.sampled.clear();
        self.attached = 0..0;
        self.chains = Default::default();
        self.body_pairs = Default::default();
    }

    pub(super) fn dispatch(&mut self, kernel: Kernel, record: DispatchRecord) {
        if record.job_count > 0 {
            self.dispatches.push(Dispatch { kernel, record, window: None });
        }
    }

    /// Each body's index among the step's records, by slot.
    pub(super) fn places(&self) -> Vec<usize> {
        let mut places =
            vec![0; self.bodies.iter().map(|body| body.slot.index() + 1).max().unwrap_or(0)];
        self.bodies.iter().enumerate().for_each(|(place, body)| places[body.slot.index()] = place);
        places
    }

    /// Where the next entry of the lists goes.
    pub(super) fn next_entry(&self) -> u32 {
        self.lists.len() as u32
    }

    pub(super) fn list(&mut self, jobs: &[[u32; 4]]) -> Jobs {
        self.lists.extend(jobs);
        self.lists.len() - jobs.len()..self.lists.len()
    }

    /// Those of `jobs` whose bodies take this substep.
    pub(super) fn still_going(&self, jobs: &Jobs, substep: u32) -> DispatchRecord {
        let count = self.lists[jobs.clone()].partition_point(|job| job[2] > substep);
        DispatchRecord { substep, ..DispatchRecord::of_jobs(jobs.start as u32, count) }
    }
}

/// A range of the lists. Each entry is a body, a part of it, and its substeps, which descend.
pub(super) type Jobs = Range<usize>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    /// One workgroup takes it through all substeps.
    Whole(Width, Solver),
    /// A dispatch for each stage.
    Tiled,
}

#[derive(Clone, Copy)]
pub(crate) struct Planned {
    pub slot: BodySlot,
    pub record: BodyRecord,
    pub(super) route: Route,
    pub(super) solver: Solver,
    pub(super) stages: Stages,
    /// Whether its contacts can move a rigid body.
    pub(super) pushes: bool,
    /// Whether the user wants its contacts.
    pub(super) reports: bool,
}

/// The start of `scratch`, in vectors: two for each body's report, and then these.
#[derive(Default)]
pub(crate) struct ResultsLayout {
    pub(super) outcomes: usize,
    pub(super) ball_joint_impulses: Range<usize>,
    pub(super) chain_nodes: Range<usize>,
    /// Where the strains are: one vector for each group of edge samples.
    pub(super) strains: usize,
    /// The contact records that have been handed out.
    pub(super) records: Range<usize>,
    /// How many vectors are read back.
    pub vectors: usize,
    /// How many words are read back: one for each obstacle of each body, and from `body_pairs` on those of
    /// soft contacts.
    pub words: usize,
    pub(super) body_pairs: usize,
}

/// The chains of a step.
#[derive(Default)]
pub(super) struct Chains {
    /// A group's chains share no vertex and no dynamic rigid body. Chains that do keep the CPU's order.
    pub(super) groups: Vec<super::chains::ChainGroup>,
    /// The position iterations that are the last of some chain's island.
    pub(super) iterations: BTreeSet<u32>,
}

#[derive(Default)]
pub(super) struct BodyPairs {
    pub(super) soft_islands: Vec<SoftIsland>,
    pub(super) jobs: Work<Jobs>,
    /// Where all islands' vertices are, in `scratch` and in `words`, and how many have been placed.
    pub(super) vertices: [u64; 3],
}

#[derive(Default)]
pub(super) struct Work<T> {
    pub(super) slots: T,
    /// The BVH refits that start from levels 0, 2 and 4.
    pub(super) boxes: [T; 3],
    pub(super) queries: T,
    pub(super) pairs: T,
}

/// What the host keeps of an island with soft contacts.
pub(super) struct SoftIsland {
    /// Each body, the vectors of its reported impulses, and how many of those are never written because their
    /// slots make no contacts.
    pub(super) participants: Vec<(BodySlot, Range<usize>, u32)>,
    /// Its range of the step's body pairs.
    pub(super) body_pairs: Range<usize>,
    /// Where its counters are in `words`. The sums of its body pairs follow.
    pub(super) counters: usize,
    pub(super) pair_capacity: u64,
    pub(super) substeps: u32,
    pub(super) rounds: u32,
    pub is_resting: bool,
    pub(super) inv_h: f32,
}

/// A slot's number is the one that the body's id prints.
pub(super) fn past_limit(slot: BodySlot, cause: &str) -> Error {
    Error::DeviceLimit(format!("soft body {}: {cause}", slot.index()))
}
