//! Packs a step's meetings for the files of `soft/`, lists their dispatches, and reads what they found.

use glam::{DVec3, Vec3};
use pliant_core::Error;
use pliant_core::backend::BodySlot;
use pliant_core::internal::{self, Coupling, Findings, IslandCoupling, Meeting, Outline, absolute};

use super::data::{Hall, Meetings, Plan, Work};
use crate::device::Device;
use crate::records::{CALMS, DispatchRecord, ITEM_THREADS, LIST_IS_FULL, NONE, entry};
use crate::shader::{Kernel, Width};
use crate::soft::{BOX_VECTORS, CONTACT_VECTORS, HALL_WORDS, MEETING_WORDS, MOST_ROOM, PAIR_WORDS};
use crate::soft::{PAIRS_PER_CONTACT, VERTEX_VECTORS, VERTEX_WORDS, fixed, levels};
use crate::store::Store;

/// A thread sweeps up to so many pairs.
const PAIRS_PER_THREAD: u64 = 32;
/// Of a hall, however few its vertices.
const LEAST_PAIR_ROOM: u64 = 4_096;
/// In a round. With fewer, a cloth that is pressed into a fold trembles.
const ITERATIONS: u32 = 4;

impl Meetings {
    /// The words that come back.
    pub fn reported_words(coupling: &Coupling) -> usize {
        let halls = coupling.islands.iter().filter(|island| !island.meetings.is_empty()).count();
        HALL_WORDS * halls + MEETING_WORDS * coupling.meetings.len()
    }
}

impl Plan {
    /// Call this before any other words are handed out, since these must start at zero.
    pub(super) fn reserve_meetings(
        &mut self,
        coupling: &Coupling,
        store: &Store,
    ) -> Result<(), Error> {
        let count = |slot: BodySlot| Ok(store.body(slot.index())?.vertices().len() as u64);
        let count: u64 =
            coupling.attendees.iter().map(|own| count(own.body)).sum::<Result<_, Error>>()?;
        self.meetings.vertices = [self.scratch, self.zeroed_words, 0];
        self.scratch += VERTEX_VECTORS * count;
        self.zeroed_words += VERTEX_WORDS * count;
        Ok(())
    }

    /// Call this after `add_coupling`, since the lists of pairs take what room is left.
    pub fn add_meetings(
        &mut self,
        coupling: &Coupling,
        store: &mut Store,
        device: &mut Device,
    ) -> Result<(), Error> {
        if coupling.meetings.is_empty() {
            return Ok(());
        }
        let (places, mut work) = (self.places(), Work::<Vec<[u32; 4]>>::default());
        let (mut counters, mut entries) = (self.findings.meetings, Vec::new());
        for island in coupling.islands.iter().filter(|island| !island.meetings.is_empty()) {
            entries.push(self.next_entry());
            self.lists.extend([[0; 4]; 2]);
            let hall =
                self.add_hall((coupling, island), counters, &places, &mut work, (store, device))?;
            counters += HALL_WORDS + MEETING_WORDS * hall.meetings.len();
            self.meetings.halls.push(hall);
        }

        let wanted: u64 = self.meetings.halls.iter().map(|hall| hall.pair_room).sum();
        let [words, vectors] = [4, 16].map(|size| device.largest_binding() / size);
        let room = (words.saturating_sub(self.words) / PAIR_WORDS)
            .min(vectors.saturating_sub(self.scratch) / CONTACT_VECTORS * PAIRS_PER_CONTACT);
        let [all_vectors, all_words, _] = self.meetings.vertices.map(|own| own as u32);
        for (hall, at) in self.meetings.halls.iter_mut().zip(entries) {
            hall.pair_room = hall.pair_room * room.min(wanted) / wanted;
            self.lists[at as usize..][..2].copy_from_slice(&[
                [self.words as u32, hall.pair_room as u32, hall.counters as u32, hall.rounds],
                [self.scratch as u32, all_vectors, all_words, hall.frequency.recip().to_bits()],
            ]);
            self.words += PAIR_WORDS * hall.pair_room;
            self.scratch += CONTACT_VECTORS * (hall.pair_room / PAIRS_PER_CONTACT);
            let threads = (hall.pair_room.div_ceil(PAIRS_PER_THREAD) as u32)
                .next_multiple_of(ITEM_THREADS as u32);
            work.pairs.extend(
                (0..threads).step_by(ITEM_THREADS).map(|first| [at, first, hall.substeps, threads]),
            );
        }
        let mut list = |mut jobs: Vec<[u32; 4]>| {
            jobs.sort_by_key(|job| std::cmp::Reverse(job[2]));
            self.list(&jobs)
        };
        let Work { slots, boxes, queries, pairs } = work;
        let (slots, queries, pairs) = (list(slots), list(queries), list(pairs));
        self.meetings.jobs = Work { slots, queries, pairs, boxes: boxes.map(list) };
        Ok(())
    }

    /// Its own two entries must be the last in the lists.
    fn add_hall(
        &mut self,
        (coupling, island): (&Coupling, &IslandCoupling),
        counters: usize,
        places: &[usize],
        work: &mut Work<Vec<[u32; 4]>>,
        (store, device): (&mut Store, &mut Device),
    ) -> Result<Hall, Error> {
        let (attendees, first_seat) =
            (&coupling.attendees[island.attendees.clone()], self.next_entry());
        let seat_entry = |attendee: u32| first_seat + 4 * attendee;
        self.lists.resize(seat_entry(attendees.len() as u32) as usize, [0; 4]);
        let mut links = vec![Vec::new(); attendees.len()];
        for (index, meeting) in coupling.meetings[island.meetings.clone()].iter().enumerate() {
            let at =
                self.add_meeting(meeting, coupling, counters + HALL_WORDS + MEETING_WORDS * index);
            let [first, second] = meeting.attendees;
            links[first as usize].push([at, seat_entry(second), 0, 0]);
            links[second as usize].extend((first != second).then_some([
                at,
                seat_entry(first),
                1,
                0,
            ]));
        }

        let first = self.records[places[attendees[0].body.index()]];
        let mut hall = Hall {
            attendees: Vec::new(),
            meetings: island.meetings.clone(),
            counters,
            pair_room: LEAST_PAIR_ROOM,
            substeps: first.substeps,
            rounds: island.soft_rounds,
            frequency: first.frequency,
        };
        let mut frame = None;
        for ((attendee, links), at) in attendees.iter().zip(links).zip((0..).map(seat_entry)) {
            let (slot, place) = (attendee.body.index(), places[attendee.body.index()]);
            let (outline, record) = (store.outline(device, slot)?, self.records[place]);
            let (body, links) = (store.body(slot)?, self.list(&links));
            let origin = DVec3::from(absolute(record.shift, body.edited_origin()));
            let mut reports = 0..0;
            if self.bodies[place].reports {
                reports = self.findings.records.end
                    ..self.findings.records.end + record.vertex_count as usize;
                self.findings.records.end = reports.end;
            }
            let [vertices, edges, faces] = self.add_trees(
                internal::outline(&store.layout(body).shared),
                [at, hall.substeps],
                work,
            );
            self.lists[at as usize..][..4].copy_from_slice(&[
                [place as u32, first_seat - 2, self.meetings.vertices[2] as u32, outline],
                entry(
                    (origin - *frame.get_or_insert(origin)).as_vec3(),
                    attendee.thickness[0].to_bits(),
                ),
                [attendee.thickness[1].to_bits(), links.start as u32, links.len() as u32, 0],
                [
                    vertices,
                    edges,
                    faces,
                    if reports.is_empty() { NONE } else { reports.start as u32 },
                ],
            ]);
            self.meetings.vertices[2] += u64::from(record.vertex_count);
            let runs = (record.hidden..record.vertex_count).step_by(ITEM_THREADS);
            work.slots.extend(runs.map(|first| [at, first, hall.substeps, record.vertex_count]));
            hall.pair_room +=
                u64::from(body.pair_room) * u64::from(record.vertex_count - record.hidden);
            hall.attendees.push((attendee.body, reports, record.hidden));
        }
        Ok(hall)
    }

    fn add_meeting(&mut self, meeting: &Meeting, coupling: &Coupling, totals: usize) -> u32 {
        let (exemptions, first) =
            (&coupling.exemptions[meeting.exemptions.clone()], self.next_entry());
        self.lists.extend(exemptions.iter().map(|own| [own.key, own.group, 0, 0]));
        let Meeting { thickness, filter_distance, friction, attendees: [own, other], .. } =
            *meeting;
        let flags = u32::from(meeting.has_ropes)
            | u32::from(meeting.are_closed) << 1
            | u32::from(own == other) << 2;
        self.lists.extend([
            [thickness, filter_distance, friction[0], friction[1]].map(f32::to_bits),
            [flags, first, exemptions.len() as u32, totals as u32],
        ]);
        self.next_entry() - 2
    }

    /// Returns where they are in `scratch`.
    fn add_trees(
        &mut self,
        outline: &Outline,
        [seat, substeps]: [u32; 2],
        work: &mut Work<Vec<[u32; 4]>>,
    ) -> [u32; 3] {
        [Outline::VERTICES, Outline::EDGES, Outline::FACES].map(|kind| {
            let (sizes, address) = (levels(outline.lists[kind].len()), self.scratch as u32);
            self.scratch += BOX_VECTORS * sizes.iter().sum::<usize>() as u64;
            let runs = |size: usize, threads| {
                (0..size as u32)
                    .step_by(threads)
                    .map(move |first| [seat, first, substeps, kind as u32])
            };
            for (jobs, &[size, _]) in work.boxes.iter_mut().zip(sizes.as_chunks().0) {
                jobs.extend(runs(size, Width::Wide.threads()));
            }
            if kind != Outline::FACES {
                work.queries.extend(runs(outline.lists[kind].len(), ITEM_THREADS));
            }
            address
        })
    }

    /// Call this once the bodies are at their new origins.
    pub(super) fn open_halls(&mut self) {
        self.dispatch(Kernel::OPEN_HALL, self.still_going(&self.meetings.jobs.slots, 0));
    }

    /// The kernels of a round that is not needed end at once.
    pub(super) fn add_meeting_rounds(&mut self, substep: u32) {
        let going = self.meetings.halls.iter().filter(|hall| hall.substeps > substep);
        for round in 1..=going.map(|hall| hall.rounds).max().unwrap_or(0) {
            let Work { slots, boxes, queries, pairs } = &self.meetings.jobs;
            let record =
                |jobs| DispatchRecord { iteration: round, ..self.still_going(jobs, substep) };
            let (slots, boxes, queries, pairs) =
                (record(slots), boxes.each_ref().map(record), record(queries), record(pairs));
            if round == 1 {
                self.dispatch(Kernel::BEGIN_MEETINGS, slots);
            }
            for (phase, boxes) in [0, 2, 4].into_iter().zip(boxes) {
                self.dispatch(Kernel::REFIT, DispatchRecord { phase, ..boxes });
            }
            self.dispatch(Kernel::SEARCH, queries);
            if (substep, round) == (0, 1) {
                self.dispatch(Kernel::FIND_TANGLES, queries);
            }
            for phase in (0..ITERATIONS).chain([ITERATIONS | CALMS]) {
                self.dispatch(
                    if phase == 0 { Kernel::SWEEP } else { Kernel::CLAIM },
                    DispatchRecord { phase, ..pairs },
                );
                self.dispatch(Kernel::PUSH_APART, DispatchRecord { phase, ..pairs });
            }
            self.dispatch(Kernel::MOVE_TOUCHED, slots);
        }
    }

    /// Also gives more room to the bodies of a hall that was crowded. Call it while they have their turn.
    pub fn read_meetings(
        &self,
        (vectors, words): (&[[f32; 4]], &[u32]),
        store: &mut Store,
        findings: &mut Findings,
    ) {
        for hall in &self.meetings.halls {
            let (counters, totals) = words[hall.counters..].split_at(HALL_WORDS);
            for (index, own) in hall.meetings.clone().zip(totals.as_chunks::<MEETING_WORDS>().0) {
                let impulse = Vec3::from([0, 2, 4].map(|at| fixed([own[at], own[at + 1]])));
                findings
                    .meetings
                    .extend((own[6] != 0).then_some((index as u32, impulse * hall.frequency)));
            }
            let [pairs, contacts, overflow] = [5, 6, 7].map(|counter| u64::from(counters[counter]));
            findings.overflows.extend((overflow != 0).then_some(hall.attendees[0].0));
            let need = (2 * pairs)
                .max(3 * contacts * PAIRS_PER_CONTACT / 2)
                .div_ceil(hall.pair_room.max(1));
            let growth = need.max(1 + (overflow & LIST_IS_FULL)).min(MOST_ROOM.into()) as u32;
            for (slot, reports, hidden) in &hall.attendees {
                let Some(body) =
                    store.body_mut(slot.index()).ok().filter(|body| body.turn.is_some())
                else {
                    continue;
                };
                body.pair_room = (body.pair_room * growth).min(MOST_ROOM);
                let all = (0..).zip(&vectors[reports.clone()]).skip(*hidden as usize);
                let all = all.map(|(vertex, impulse)| (*slot, vertex, Vec3::from_slice(impulse)));
                findings.soft_impulses.extend(all.filter(|own| own.2 != Vec3::ZERO));
            }
        }
    }
}
