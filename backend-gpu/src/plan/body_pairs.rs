//! Packs a step's body pairs for the files of `soft/`, lists their dispatches, and reads their results.

use glam::{DVec3, Vec3};
use pliant_core::Error;
use pliant_core::backend::BodySlot;
use pliant_core::internal::{self, BodyPair, Coupling, IslandCoupling, Results, Topology};

use super::data::{BodyPairs, Plan, SoftIsland, Work};
use crate::device::Device;
use crate::field::Field;
use crate::records::{DispatchRecord, ITEM_THREADS, LIST_IS_FULL, NONE, RELAXES, Span};
use crate::shader::{Kernel, Width};
use crate::soft::{BODY_PAIR_WORDS, BOX_VECTORS, CONTACT_VECTORS, MAX_CAPACITY, PAIR_WORDS, fixed};
use crate::soft::{ITERATIONS, RESTING_ITERATIONS};
use crate::soft::{PAIRS_PER_CONTACT, SOFT_ISLAND_WORDS, VERTEX_VECTORS, VERTEX_WORDS, levels};
use crate::store::Store;
use crate::tables::{BodyPairRecord, BodyRangeRecord, SoftIslandRecord};

/// The most pairs that one thread sweeps.
const PAIRS_PER_THREAD: u64 = 32;
/// An island's smallest capacity for pairs, however few its vertices.
const MIN_CAPACITY: u64 = 4_096;

impl BodyPairs {
    /// How many words are read back.
    pub fn reported_words(coupling: &Coupling) -> usize {
        let soft_islands =
            coupling.islands.iter().filter(|island| !island.body_pairs.is_empty()).count();
        SOFT_ISLAND_WORDS * soft_islands + BODY_PAIR_WORDS * coupling.body_pairs.len()
    }
}

impl Plan {
    /// Call this before any other words are handed out, since these must start at zero.
    pub(super) fn reserve_body_pairs(
        &mut self,
        coupling: &Coupling,
        store: &Store,
    ) -> Result<(), Error> {
        let count = |slot: BodySlot| Ok(store.body(slot.index())?.vertices().len() as u64);
        let counts = coupling.participants.iter().map(|participant| count(participant.body));
        let count: u64 = counts.sum::<Result<_, Error>>()?;
        self.body_pairs.vertices = [self.scratch, self.zeroed_words, 0];
        self.scratch += VERTEX_VECTORS * count;
        self.zeroed_words += VERTEX_WORDS * count;
        Ok(())
    }

    /// Call this after `add_coupling`, since the lists of pairs take the memory that is left.
    pub fn add_body_pairs(
        &mut self,
        coupling: &Coupling,
        store: &mut Store,
        device: &mut Device,
    ) -> Result<(), Error> {
        if coupling.body_pairs.is_empty() {
            return Ok(());
        }
        let (places, mut work) = (self.places(), Work::<Vec<[u32; 4]>>::default());
        let (mut counters, mut entries) = (self.results.body_pairs, Vec::new());
        for island in coupling.islands.iter().filter(|island| !island.body_pairs.is_empty()) {
            entries.push(self.next_entry());
            let (tables, memory) = ((coupling, island), (&mut *store, &mut *device));
            let soft = self.add_soft_island(tables, counters, &places, &mut work, memory)?;
            counters += SOFT_ISLAND_WORDS + BODY_PAIR_WORDS * soft.body_pairs.len();
            self.body_pairs.soft_islands.push(soft);
        }

        let wanted: u64 = self.body_pairs.soft_islands.iter().map(|soft| soft.pair_capacity).sum();
        let [words, vectors] = [4, 16].map(|size| device.largest_binding() / size);
        let room = (words.saturating_sub(self.words) / PAIR_WORDS)
            .min(vectors.saturating_sub(self.scratch) / CONTACT_VECTORS * PAIRS_PER_CONTACT);
        let [all_vectors, all_words, _] = self.body_pairs.vertices.map(|at| at as u32);
        for (soft, at) in self.body_pairs.soft_islands.iter_mut().zip(entries) {
            soft.pair_capacity = soft.pair_capacity * room.min(wanted) / wanted;
            let record = SoftIslandRecord {
                pairs: self.words as u32,
                pair_capacity: soft.pair_capacity as u32,
                counters: soft.counters as u32,
                rounds: soft.rounds,
                is_resting: soft.is_resting,
                contacts: self.scratch as u32,
                vectors: all_vectors,
                words: all_words,
                h: soft.inv_h.recip(),
            };
            record.write_at(&mut self.lists, at);
            self.words += PAIR_WORDS * soft.pair_capacity;
            self.scratch += CONTACT_VECTORS * (soft.pair_capacity / PAIRS_PER_CONTACT);
            let threads = (soft.pair_capacity.div_ceil(PAIRS_PER_THREAD) as u32)
                .next_multiple_of(ITEM_THREADS as u32);
            let firsts = (0..threads).step_by(ITEM_THREADS);
            work.pairs.extend(firsts.map(|first| [at, first, soft.substeps, threads]));
        }
        let mut list = |mut jobs: Vec<[u32; 4]>| {
            jobs.sort_by_key(|job| std::cmp::Reverse(job[2]));
            self.list(&jobs)
        };
        let Work { slots, boxes, queries, pairs } = work;
        let (slots, queries, pairs) = (list(slots), list(queries), list(pairs));
        self.body_pairs.jobs = Work { slots, queries, pairs, boxes: boxes.map(list) };
        Ok(())
    }

    /// Appends an island's tables. Its own record comes first, and is left for the caller to fill.
    fn add_soft_island(
        &mut self,
        (coupling, island): (&Coupling, &IslandCoupling),
        counters: usize,
        places: &[usize],
        work: &mut Work<Vec<[u32; 4]>>,
        (store, device): (&mut Store, &mut Device),
    ) -> Result<SoftIsland, Error> {
        let island_entry = SoftIslandRecord::reserve(&mut self.lists, 1);
        let participants = &coupling.participants[island.participants.clone()];
        let first_range = BodyRangeRecord::reserve(&mut self.lists, participants.len());
        let body_range_entry =
            |participant: u32| first_range + BodyRangeRecord::ENTRIES * participant;
        let mut links = vec![Vec::new(); participants.len()];
        for (index, pair) in coupling.body_pairs[island.body_pairs.clone()].iter().enumerate() {
            let totals = counters + SOFT_ISLAND_WORDS + BODY_PAIR_WORDS * index;
            let at = self.add_body_pair(pair, coupling, totals);
            let [first, second] = pair.participants;
            links[first as usize].push([at, body_range_entry(second), 0, 0]);
            if first != second {
                links[second as usize].push([at, body_range_entry(first), 1, 0]);
            }
        }

        let first = self.records[places[participants[0].body.index()]];
        let mut soft = SoftIsland {
            participants: Vec::new(),
            body_pairs: island.body_pairs.clone(),
            counters,
            pair_capacity: MIN_CAPACITY,
            substeps: first.substeps,
            rounds: if island.is_resting { 1 } else { island.soft_rounds },
            is_resting: island.is_resting,
            inv_h: first.inv_h,
        };
        let mut frame = None;
        for (index, (participant, links)) in (0..).zip(participants.iter().zip(links)) {
            let at = body_range_entry(index);
            let (slot, place) = (participant.body.index(), places[participant.body.index()]);
            let (topology, record) = (store.topology(device, slot)?, self.records[place]);
            let (body, links) = (store.body(slot)?, self.list(&links));
            let origin = DVec3::from(internal::absolute(record.shift, body.edited_origin()));
            let mut reports = 0..0;
            if self.bodies[place].reports {
                let first = self.results.records.end;
                reports = first..first + record.vertex_count as usize;
                self.results.records.end = reports.end;
            }
            let lists = internal::topology(&store.layout(body).shared);
            let trees = self.add_trees(lists, [at, soft.substeps], work);
            let offset = (origin - *frame.get_or_insert(origin)).as_vec3();
            let impulses = if reports.is_empty() { NONE } else { reports.start as u32 };
            let range = BodyRangeRecord {
                body: place as u32,
                island: island_entry,
                first_vertex: self.body_pairs.vertices[2] as u32,
                topology,
                offset,
                thickness: participant.thickness,
                links: Span::of::<u32>(0, &links),
                trees,
                impulses,
            };
            range.write_at(&mut self.lists, at);
            self.body_pairs.vertices[2] += u64::from(record.vertex_count);
            let runs = (record.hidden..record.vertex_count).step_by(ITEM_THREADS);
            work.slots.extend(runs.map(|first| [at, first, soft.substeps, record.vertex_count]));
            soft.pair_capacity +=
                u64::from(body.pair_capacity) * u64::from(record.vertex_count - record.hidden);
            soft.participants.push((participant.body, reports, record.hidden));
        }
        Ok(soft)
    }

    fn add_body_pair(&mut self, body_pair: &BodyPair, coupling: &Coupling, totals: usize) -> u32 {
        let (pair_filters, first) =
            (&coupling.pair_filters[body_pair.pair_filters.clone()], self.next_entry());
        self.lists.extend(pair_filters.iter().map(|filter| [filter.key, filter.group, 0, 0]));
        let BodyPair { thickness, filter_distance, friction, participants, .. } = *body_pair;
        let record = BodyPairRecord {
            thickness,
            filter_distance,
            recovery_speed: body_pair.recovery_speed,
            friction,
            pair_filters: Span { first, count: pair_filters.len() as u32 },
            totals: totals as u32,
            has_ropes: body_pair.has_ropes,
            are_closed: body_pair.are_closed,
            is_alone: participants[0] == participants[1],
        };
        record.append_to(&mut self.lists)
    }

    /// Reserves a body's three BVHs and lists their jobs. Returns where they are in `scratch`.
    fn add_trees(
        &mut self,
        topology: &Topology,
        [body_range, substeps]: [u32; 2],
        work: &mut Work<Vec<[u32; 4]>>,
    ) -> [u32; 3] {
        [Topology::VERTICES, Topology::EDGES, Topology::FACES].map(|kind| {
            let (sizes, address) = (levels(topology.lists[kind].len()), self.scratch as u32);
            self.scratch += BOX_VECTORS * sizes.iter().sum::<usize>() as u64;
            let job = |first| [body_range, first, substeps, kind as u32];
            let runs = |size: usize, threads| (0..size as u32).step_by(threads).map(job);
            for (jobs, &[size, _]) in work.boxes.iter_mut().zip(sizes.as_chunks().0) {
                jobs.extend(runs(size, Width::Wide.threads()));
            }
            if kind != Topology::FACES {
                work.queries.extend(runs(topology.lists[kind].len(), ITEM_THREADS));
            }
            address
        })
    }

    /// Call this once the bodies are at their new origins.
    pub(super) fn open_soft_islands(&mut self) {
        self.dispatch(Kernel::OPEN_SOFT_ISLAND, self.still_going(&self.body_pairs.jobs.slots, 0));
    }

    /// Adds a substep's CCD rounds. The kernels of a round that is not needed return at once.
    pub(super) fn add_body_pair_rounds(&mut self, substep: u32) {
        let going = self.body_pairs.soft_islands.iter().filter(|soft| soft.substeps > substep);
        let are_resting = going.clone().all(|soft| soft.is_resting);
        for round in 1..=going.map(|soft| soft.rounds).max().unwrap_or(0) {
            let Work { slots, boxes, queries, pairs } = &self.body_pairs.jobs;
            let record =
                |jobs| DispatchRecord { iteration: round, ..self.still_going(jobs, substep) };
            let (slots, boxes, queries, pairs) =
                (record(slots), boxes.each_ref().map(record), record(queries), record(pairs));
            if round == 1 {
                self.dispatch(Kernel::BEGIN_BODY_PAIRS, slots);
            }
            if !are_resting || substep == 0 {
                for (level, boxes) in [0, 2, 4].into_iter().zip(boxes) {
                    self.dispatch(Kernel::REFIT, DispatchRecord { level, ..boxes });
                }
                self.dispatch(Kernel::SEARCH, queries);
            }
            let iterations = if are_resting { RESTING_ITERATIONS } else { ITERATIONS };
            for jacobi_iteration in 0..iterations + u32::from(!are_resting || substep == 0) {
                let flags = if jacobi_iteration == iterations { RELAXES } else { 0 };
                let record = DispatchRecord { jacobi_iteration, flags, ..pairs };
                let claim = if jacobi_iteration == 0 { Kernel::SWEEP } else { Kernel::CLAIM };
                self.dispatch(claim, record);
                self.dispatch(Kernel::PUSH_APART, record);
            }
            self.dispatch(Kernel::MOVE_TOUCHED, slots);
        }
    }

    /// Also raises the pair capacity of the bodies in a crowded island. Call it while their step is pending.
    pub fn read_body_pairs(
        &self,
        (vectors, words): (&[[f32; 4]], &[u32]),
        store: &mut Store,
        results: &mut Results,
    ) {
        for soft in &self.body_pairs.soft_islands {
            let (counters, totals) = words[soft.counters..].split_at(SOFT_ISLAND_WORDS);
            let totals = totals.as_chunks::<BODY_PAIR_WORDS>().0;
            for (index, sum) in soft.body_pairs.clone().zip(totals).filter(|(_, sum)| sum[6] != 0) {
                let impulse = Vec3::from([0, 2, 4].map(|at| fixed([sum[at], sum[at + 1]])));
                results.body_pairs.push((index as u32, impulse * soft.inv_h));
            }
            let [pairs, contacts, overflow, unresolved, restless] =
                [5, 6, 7, 8, 9].map(|counter| u64::from(counters[counter]));
            results.unresolved.extend(
                soft.participants.iter().map(|it| it.0).filter(|_| overflow + unresolved != 0),
            );
            results.resting.extend(
                soft.participants.iter().map(|it| it.0).filter(|_| overflow + restless == 0),
            );
            results.overflows.extend((overflow != 0).then_some(soft.participants[0].0));
            let needed = (2 * pairs).max(3 * contacts * PAIRS_PER_CONTACT / 2);
            let need = needed.div_ceil(soft.pair_capacity.max(1));
            let growth = need.max(1 + (overflow & LIST_IS_FULL)).min(MAX_CAPACITY.into()) as u32;
            for (slot, reports, hidden) in &soft.participants {
                let body = store.body_mut(slot.index()).ok();
                let Some(body) = body.filter(|body| body.pending.is_some()) else { continue };
                body.pair_capacity = (body.pair_capacity * growth).min(MAX_CAPACITY);
                let all = (0..).zip(&vectors[reports.clone()]).skip(*hidden as usize);
                let all = all.map(|(vertex, impulse)| (*slot, vertex, Vec3::from_slice(impulse)));
                results.soft_impulses.extend(all.filter(|&(.., impulse)| impulse != Vec3::ZERO));
            }
        }
    }
}
