//! The rounds of a substep.

use glam::Vec3;
use pliant_core::StepStage;
use pliant_core::internal::{Obstacle, soft, stage};

use super::contacts::{Contacts, Packet};
use super::regions::Regions;
use super::soft_island::SoftIsland;
use super::{MAX_TASKS, PairList, Part, SoftScratch};
use crate::lanes::{Lanes, vectorize};
use crate::scheduler::Worker;
use crate::solver::{Members, RunStage, Substep};

/// The iterations and their relaxation: in the first round, and in later ones, which have few contacts but hard ones.
const FIRST: (u32, f32) = (2, 1.0);
const LATER: (u32, f32) = (4, 1.0);
/// The order of contacts differs from step to step. Small moves make that matter too little to keep a body awake.
const SETTLING: (u32, f32) = (10, 0.2);

/// A task has about so many vertices.
const TASK_VERTICES: usize = 512;

/// What the stages of a substep have in common.
#[derive(Clone)]
struct Rounds<'a, M> {
    soft: &'a SoftScratch,
    members: M,
    pair_list: PairList<'a>,
    tasks: usize,
}

impl RunStage for stage::SoftContacts {
    const PROFILED_AS: StepStage = StepStage::SoftContacts;

    fn on_island<'a, L: Lanes>(members: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        let Some(pair_list) = at.links.pair_list() else { return };
        let (rounds, island) =
            (Rounds::new(at.soft_scratch, members, pair_list), &at.soft_scratch.island);
        let is_new = worker.decide(|| island.write().begin_substep(at.substep));
        rounds.on_blocks(worker, SoftIsland::load_ends::<L>);
        let mut is_resolved = false;
        for round in 0..pair_list.rounds {
            let is_new = is_new && round == 0;
            if worker.decide(|| island.write().note_escapes()) {
                rounds.find_active::<L>(worker, is_new);
            }
            if is_new && at.substep == 0 && worker.decide(|| island.write().shorten_window()) {
                rounds.on_blocks(worker, SoftIsland::renew_bounds::<L>);
                rounds.find_active::<L>(worker, true);
            }
            if !worker.decide(|| rounds.is_needed(round == 0, is_new)) {
                is_resolved = true;
                break;
            }
            let has_contacts = rounds.find_contacts::<L>(worker, round == 0, is_new);
            rounds.on_blocks(worker, |island, share| {
                island.open_round::<L>(share, [round == 0, has_contacts])
            });
            if has_contacts {
                rounds.solve::<L>(worker, round == 0, at.substep == 0);
            }
        }
        if !is_resolved {
            worker.once(|| island.write().note_unresolved());
        }
        let is_firm_load = |it: &Obstacle| it.is_firm && it.responds();
        if rounds.members.clone().any(|member| member.body.input.obstacles.iter().any(is_firm_load))
        {
            worker.once(|| {
                rounds.members.clone().for_each(|member| member.pass_on_loads(at.links));
                at.links.apply_impulses();
            });
        }
    }
}

impl<'a, 'b, M: Members<'b>> Rounds<'a, M> {
    fn new(soft: &'a SoftScratch, members: M, pair_list: PairList<'a>) -> Self {
        let vertices = members.clone().map(|member| member.body.layout.vertex_count()).sum();
        Self { soft, members, pair_list, tasks: SoftScratch::tasks(vertices) }
    }

    fn on_parts(&self, worker: &mut Worker, run: impl Fn(&SoftIsland, Part)) {
        worker.stage(self.tasks, |index| {
            run(&self.soft.island.read(), Part { index, count: self.tasks })
        });
    }

    fn on_blocks(&self, worker: &mut Worker, run: impl Fn(&SoftIsland, (M, Part))) {
        self.on_parts(worker, |island, part| run(island, (self.members.clone(), part)));
    }

    /// Brings the BVHs of faces and the active vertices up to date with the swept bounds.
    fn find_active<L: Lanes>(&self, worker: &mut Worker, is_new: bool) {
        let SoftScratch { island, tasks, .. } = self.soft;
        if is_new {
            worker.once(|| island.write().deactivate());
        }
        self.on_parts(worker, SoftIsland::refit_faces::<L>);
        worker.once(|| island.read().refit_face_trees::<L>());
        self.on_parts(worker, |island, part| {
            island.find_near_leaves::<L>(part, &mut tasks[part.index].write().pairs.parents)
        });
        worker.once(|| island.write().activate());
    }

    /// Whether a round has anything to do.
    fn is_needed(&self, is_first: bool, is_new: bool) -> bool {
        let island = &mut *self.soft.island.write();
        island.dirty_count =
            island.flags.iter().map(|flags| flags.dirty.get().count_ones() as usize).sum();
        if is_new {
            self.regions(island).for_each(|mut contacts| contacts.clear());
            self.soft.tasks[..self.tasks].iter().for_each(|task| task.write().pairs.clear());
            island.split_regions();
        }
        island.dirty_count > 0
            || (is_first && island.flags.iter().any(|flags| flags.active.get() != 0))
    }

    fn regions(
        &self,
        island: &SoftIsland,
    ) -> impl Iterator<Item = parking_lot::MutexGuard<'a, Contacts>> + use<'a, M> {
        self.soft.regions[1..2 << island.regions.depth].iter().map(|contacts| contacts.lock())
    }

    /// Renews the pairs of escaped vertices and the contacts of dirty ones. Returns whether any are to be solved.
    fn find_contacts<L: Lanes>(&self, worker: &mut Worker, is_first: bool, is_new: bool) -> bool {
        let SoftScratch { island, tasks, .. } = self.soft;
        let is_dirty = worker.decide(|| island.read().dirty_count > 0);
        let takes_all = is_first
            && is_dirty
            && worker.decide(|| {
                let island = island.read();
                let active: u32 =
                    island.flags.iter().map(|flags| flags.active.get().count_ones()).sum();
                4 * island.dirty_count > active as usize
                    || self.regions(&island).any(|contacts| contacts.is_untidy())
            });
        if is_dirty {
            self.on_blocks(worker, |island, share| {
                island.mark_leaves::<L>(share.1);
                if is_new && island.regions.depth > 0 {
                    island.each_block(share, |_, range, own, _| {
                        island.assign_regions(range.blocks.start + own)
                    });
                }
            });
            worker.once(|| {
                let island = &mut *island.write();
                island.list_renewed::<L>();
                island.list_queries(self.pair_list);
            });
            self.on_parts(worker, |island, part| {
                let super::Task { pairs, sweeper } = &mut *tasks[part.index].write();
                if !island.renewed.is_empty() {
                    pairs.drop_escaped(island);
                    pairs.search::<L>(island, self.pair_list, part);
                }
                sweeper.sweep::<L>(pairs, island, self.pair_list, takes_all);
            });
        }
        self.on_regions(worker, |island, region, contacts| {
            contacts.renew((island, region), [is_first, takes_all], |contacts| {
                for task in tasks[..self.tasks].iter().filter(|_| is_dirty) {
                    task.read().sweeper.found[region]
                        .iter()
                        .for_each(|found| contacts.push(found, self.pair_list.body_pairs));
                }
            });
        });
        worker
            .decide(|| self.regions(&island.read()).any(|contacts| !contacts.current().is_empty()))
    }

    /// Runs on each region, level after level from the smallest.
    fn on_regions(&self, worker: &mut Worker, run: impl Fn(&SoftIsland, usize, &mut Contacts)) {
        // Whatever the depth, each level is a stage, since late workers cannot look it up.
        for level in (0..=Regions::max_depth(self.tasks * TASK_VERTICES)).rev() {
            worker.stage(1 << level, |index| {
                let (island, region) = (self.soft.island.read(), (1 << level) + index);
                if level <= island.regions.depth {
                    run(&island, region, &mut self.soft.regions[region].lock());
                }
            });
        }
    }

    fn on_packets<L: Lanes>(
        &self,
        worker: &mut Worker,
        run: impl Fn(&SoftIsland, &Contacts, &Packet),
    ) {
        self.on_regions(worker, |island, _, contacts| {
            vectorize!(L, || for packet in contacts.current() {
                run(island, contacts, packet);
            });
        });
    }

    fn solve<L: Lanes>(&self, worker: &mut Worker, is_first: bool, begins_step: bool) {
        let is_settling = self.members.clone().all(|member| member.body.input.is_settling);
        let (iterations, relaxation) = if is_settling {
            SETTLING
        } else if is_first {
            FIRST
        } else {
            LATER
        };
        for iteration in 0..iterations {
            self.on_packets::<L>(
                worker,
                #[inline(always)]
                |island, _, packet| {
                    if iteration == 0 {
                        packet.open::<L>(island);
                    }
                    packet.is_deep.set(packet.solve::<L>(relaxation, &island.moves));
                },
            );
            self.on_blocks(worker, |island, share| {
                island.lift_out_of_planes::<L>(share, iteration + 1 == iterations)
            });
        }
        self.on_packets::<L>(
            worker,
            #[inline(always)]
            |island, contacts, packet| {
                // Relax only where overlap could become speed.
                if begins_step || island.may_overlap || !is_first || packet.is_deep.get() {
                    packet.relax::<L>(soft::RELAX_SPEED * island.h, &island.moves, &island.blocks);
                }
                island.add_totals(contacts, packet, self.pair_list);
            },
        );
        self.on_blocks(worker, SoftIsland::move_vertices::<L>);
    }
}

impl SoftScratch {
    /// How many tasks the widest stage has, for participants of so many vertices.
    pub fn tasks(vertices: usize) -> usize {
        vertices.div_ceil(TASK_VERTICES).min(MAX_TASKS)
    }

    /// Call this once the participants are at their new origins.
    pub fn open<'a, L: Lanes>(
        &self,
        participants: impl Members<'a>,
        pair_list: PairList,
        worker: &mut Worker,
    ) {
        let rounds = Rounds::new(self, participants.clone(), pair_list);
        worker.once(|| {
            self.island.write().open(participants.clone(), pair_list);
            for contacts in &self.regions[1..2 << Regions::max_depth(rounds.tasks * TASK_VERTICES)]
            {
                let contacts = &mut *contacts.lock();
                contacts.clear();
                contacts.totals.clear();
                contacts.totals.resize(pair_list.body_pairs.len(), Default::default());
            }
        });
        rounds.on_blocks(worker, SoftIsland::load_starts::<L>);
    }

    /// Leaves the results with the participants.
    pub fn close<'a>(
        &self,
        participants: impl Members<'a>,
        pair_list: PairList,
        first_body_pair: usize,
    ) {
        let Some(first) = participants.clone().next() else { return };
        let rounds = Rounds::new(self, participants.clone(), pair_list);
        let tasks = self.tasks[..rounds.tasks].iter();
        let has_overflowed = tasks
            .fold(false, |any, task| any | std::mem::take(&mut task.write().pairs.has_overflowed));
        self.island.write().close(participants, has_overflowed);
        let (found, root) = (&mut *first.body.found.lock(), self.regions[1].lock());
        for contacts in &self.regions[2..2 << Regions::max_depth(rounds.tasks * TASK_VERTICES)] {
            for (sum, own) in root.totals.iter().zip(&contacts.lock().totals) {
                sum.update(|sum| own.get().map(|own| own + sum.unwrap_or(Vec3::ZERO)).or(sum));
            }
        }
        let all = (first_body_pair as u32..).zip(&root.totals);
        found
            .body_pairs
            .extend(all.filter_map(|(i, sum)| Some((i, sum.get()? * first.body.input.inv_h))));
        found.has_overflowed = has_overflowed;
    }
}
