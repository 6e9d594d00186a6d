//! The rounds of a substep.

use pliant_core::StepStage;
use pliant_core::internal::stage;

use super::{MAX_TASKS, PairList, SoftScratch};
use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Members, RunStage, Substep};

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
