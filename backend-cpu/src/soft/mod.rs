//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method.
//!
//! A *round* is one pass of CCD and solving. Search and CCD are parallel, and solving is serial. All
//! workers must make the same sequence of scheduler calls, so a round that has nothing to do still runs.

mod boxes;
mod contacts;
mod intersection;
mod kernel;
mod search;
mod shape;
mod soft_island;
mod solve;
mod sweep;

use parking_lot::{Mutex, RwLock};
use pliant_core::StepStage;
use pliant_core::internal::{BodyPair, PairFilter, Participant, stage};

use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Members, RunStage, Substep};
use contacts::Contacts;
use search::Pairs;
use soft_island::SoftIsland;
use sweep::Sweeper;

/// The most tasks that the pairs are split into. It decides the order of sums, so it ignores the
/// thread count.
const MAX_TASKS: usize = 128;

/// Working memory for one island's soft contacts.
pub(crate) struct SoftScratch {
    /// The participants' vertices. Only a stage of one item writes them.
    island: RwLock<SoftIsland>,
    tasks: Vec<Mutex<TaskOutput>>,
}

impl Default for SoftScratch {
    fn default() -> Self {
        let tasks = (0..MAX_TASKS).map(|_| Mutex::default()).collect();
        Self { island: RwLock::default(), tasks }
    }
}

/// What one task finds.
#[derive(Default)]
struct TaskOutput {
    pairs: Pairs,
    sweeper: Sweeper,
    contacts: Contacts,
}

/// An island's pairs of bodies that may touch.
#[derive(Clone, Copy)]
pub(crate) struct PairList<'a> {
    pub body_pairs: &'a [BodyPair],
    /// The filters of all islands.
    pub pair_filters: &'a [PairFilter],
    pub participants: &'a [Participant],
    /// The most rounds in a substep.
    pub rounds: u32,
}

impl SoftScratch {
    /// How many tasks the widest stage has, for participants of so many vertices.
    pub fn tasks(vertices: usize) -> usize {
        vertices.div_ceil(512).min(MAX_TASKS)
    }

    /// Call this once the participants are at their new origins.
    pub fn open<'a>(&self, participants: impl Members<'a>, pair_list: PairList) {
        self.island.write().open(participants, pair_list);
        self.tasks.iter().for_each(|task| task.lock().pairs.clear());
    }

    /// Leaves the results with the participants.
    pub fn close<'a>(&self, participants: impl Members<'a>, first_body_pair: usize) {
        self.island.write().close(participants, first_body_pair);
    }
}

impl RunStage for stage::SoftContacts {
    const PROFILED_AS: StepStage = StepStage::SoftContacts;

    fn on_island<'a, L: Lanes>(members: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        let Some(pair_list) = at.links.pair_list() else { return };
        let soft = at.soft_scratch;
        let vertices: usize = members.clone().map(|member| member.body.layout.vertex_count()).sum();
        let tasks = &soft.tasks[..SoftScratch::tasks(vertices)];
        worker.once(|| {
            let island = &mut *soft.island.write();
            island.begin_substep(members.clone());
            island.refit::<L>();
        });
        for round in 1..=pair_list.rounds {
            let is_first = round == 1;
            worker.stage(tasks.len(), |index| {
                let (island, mut task) = (soft.island.read(), tasks[index].lock());
                if island.body_ranges.iter().any(|range| range.has_escaped) {
                    task.pairs.search::<L>(&island, pair_list, [index, tasks.len()]);
                }
                if is_first || island.dirty_count > 0 {
                    task.sweep::<L>(&island, pair_list, is_first);
                }
            });
            worker.once(|| {
                let island = &mut *soft.island.write();
                if is_first || island.dirty_count > 0 {
                    island.solve::<L>(tasks, members.clone(), pair_list, is_first);
                }
                if round < pair_list.rounds {
                    island.refit::<L>();
                }
            });
        }
    }
}
