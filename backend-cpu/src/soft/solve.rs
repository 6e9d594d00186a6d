//! One round: solves the contacts in turn, moves the vertices, and finds which are hot.

use std::ops::Range;

use glam::Vec3;
use parking_lot::Mutex;
use pliant_core::internal::soft;

use super::contacts::Packet;
use super::hall::{Hall, Seat, point, vector};
use super::{Agenda, Share};
use crate::block;
use crate::lanes::{Lanes, Point, set_lanes};
use crate::solver::Member;

/// The iterations and their relaxation: in the first round, and in later ones, which have few contacts but hard ones.
const FIRST: (u32, f32) = (2, 1.0);
const LATER: (u32, f32) = (3, 1.0);
/// The order of contacts differs from step to step. Small moves make that matter too little to keep a body awake.
const SETTLING: (u32, f32) = (10, 0.2);

/// By vertex of the hall.
#[derive(Default)]
pub(super) struct Solver {
    /// How far it has gone in this substep, and its inverse mass.
    moves: Vec<Point>,
    is_touched: Vec<bool>,
    /// The least gap at any of its contacts, in thicknesses, up to `WIDE_GAP`.
    gaps: Vec<f32>,
    /// Those that are in a contact.
    touched: Vec<Touched>,
    /// Of the step, in kg m. Empty unless an attendee reports them.
    pub impulses: Vec<Point>,
    /// The same for each meeting that has touched.
    pub totals: Vec<Option<Vec3>>,
    /// How far a contact may push its sides apart in a substep and leave them the speed, in m.
    pub calm: f32,
}

struct Touched {
    vertex: usize,
    /// Of the collider that it must not be pushed into: the normal, and the least move along that.
    plane: Point,
    /// How far that has pushed it back.
    lift: f32,
    /// Its entry of `moves` before the round, and before the calming, which changes only velocities.
    before: Point,
    shoved: Point,
}

fn each_packet<L: Lanes>(shares: &[Mutex<Share>], mut visit: impl FnMut(&Packet)) {
    L::vectorize(
        #[inline(always)]
        || {
            for share in shares {
                for packet in share.lock().contacts.current() {
                    visit(packet);
                }
            }
        },
    );
}

impl Solver {
    pub fn open(&mut self, vertices: usize, meetings: usize, reports: bool) {
        fn reset<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
            list.clear();
            list.resize(length, value);
        }
        reset(&mut self.moves, vertices, Point::ZERO);
        reset(&mut self.impulses, if reports { vertices } else { 0 }, Point::ZERO);
        reset(&mut self.is_touched, vertices, false);
        reset(&mut self.gaps, vertices, soft::WIDE_GAP);
        reset(&mut self.totals, meetings, None);
    }

    fn lift_out_of_planes(&mut self) {
        for Touched { vertex, plane, lift, shoved, .. } in &mut self.touched {
            let (moved, normal) = (&mut self.moves[*vertex], vector(*plane));
            let depth = Lanes::max(plane.to_array()[3] - normal.dot(vector(*moved)), 0.0);
            *moved += point(normal * depth, 0.0);
            (*lift, *shoved) = (*lift + depth, *moved);
        }
    }

    fn add_totals(&mut self, packet: &Packet, agenda: Agenda) {
        let first = packet.meetings[packet.lanes.trailing_zeros() as usize];
        let [own, other] = agenda.meetings[first as usize / 2].attendees;
        // What a body does to itself sums to nothing.
        let is_known =
            own == other && self.totals[first as usize / 2].is_some() && self.impulses.is_empty();
        if is_known
            && (agenda.meetings.len() == 1
                || set_lanes(packet.lanes).all(|lane| packet.meetings[lane] == first))
        {
            return;
        }
        for lane in set_lanes(packet.lanes) {
            let impulse = Vec3::from(block::get(std::slice::from_ref(&packet.impulse), lane));
            if impulse == Vec3::ZERO {
                continue;
            }
            let meeting = packet.meetings[lane] as usize;
            *self.totals[meeting / 2].get_or_insert_default() +=
                if meeting % 2 == 1 { -impulse } else { impulse };
            for (&vertex, weight) in packet.pairs[lane].iter().zip(&packet.plane) {
                if let Some(sum) = self.impulses.get_mut(vertex as usize) {
                    *sum += point(impulse * weight.0[lane].get(), 0.0);
                }
            }
        }
    }
}

impl Hall {
    pub fn solve<'a, L: Lanes>(
        &mut self,
        shares: &[Mutex<Share>],
        attendees: impl Iterator<Item = Member<'a>> + Clone,
        agenda: Agenda,
        is_first: bool,
    ) {
        if !std::mem::replace(&mut self.knows_tangles, true) {
            self.look_into_suspects::<L>(shares, agenda);
        }
        self.has_overflowed |= shares.iter().any(|share| share.lock().pairs.has_overflowed);
        self.cool();
        let packets = shares.iter().map(|share| share.lock().contacts.current().len()).sum();
        if packets == 0 {
            return;
        }
        self.list_touched((shares, packets), attendees.clone());
        let (solver, tangles) =
            (&mut self.solver, self.has_tangles.then_some(&self.is_tangled[..]));
        let (iterations, relaxation) = if self.is_settling {
            SETTLING
        } else if is_first {
            FIRST
        } else {
            LATER
        };
        for iteration in 0..iterations {
            each_packet::<L>(
                shares,
                #[inline(always)]
                |packet| {
                    if iteration == 0 {
                        packet.open::<L>(&self.starts, tangles);
                    }
                    packet.is_deep.set(packet.solve::<L>(relaxation, &mut solver.moves));
                },
            );
            solver.lift_out_of_planes();
        }
        each_packet::<L>(
            shares,
            #[inline(always)]
            |packet| {
                // Overlaps come from between steps, or are deep.
                if self.substep == 1 || !is_first || packet.is_deep.get() {
                    packet.calm::<L>(solver.calm, &mut solver.moves, &mut solver.gaps);
                }
                solver.add_totals(packet, agenda);
            },
        );
        self.move_touched(attendees);
    }

    fn look_into_suspects<L: Lanes>(&mut self, shares: &[Mutex<Share>], agenda: Agenda) {
        let mut last = None;
        for share in shares {
            let Share { pairs, sweeper, .. } = &mut *share.lock();
            for &meeting in sweeper.suspects.iter().filter(|&&own| last.replace(own) != Some(own)) {
                L::vectorize(
                    #[inline(always)]
                    || self.find_tangles::<L>(&agenda.meetings[meeting], &mut pairs.leaves),
                );
            }
        }
    }

    fn list_touched<'a>(
        &mut self,
        (shares, packets): (&[Mutex<Share>], usize),
        attendees: impl Iterator<Item = Member<'a>>,
    ) {
        let Solver { is_touched, touched, moves, .. } = &mut self.solver;
        // Among many contacts, it is quicker to take all vertices than to find which are in none.
        if 8 * packets > is_touched.len() {
            is_touched.fill(true);
        } else {
            each_packet::<f32>(shares, |packet| {
                packet
                    .pairs
                    .as_flattened()
                    .iter()
                    .for_each(|&vertex| is_touched[vertex as usize] = true);
            });
        }
        touched.clear();
        for (seat, member) in self.seats.iter().zip(attendees) {
            for vertex in seat.exposed().filter(|&vertex| std::mem::take(&mut is_touched[vertex])) {
                let (slot, start, end) =
                    (vertex - seat.vertices.start, self.starts[vertex], self.ends[vertex]);
                let plane = member.plane(member.body.layout.tile_of(slot), slot).map(|own| {
                    point(
                        own.normal,
                        own.level - own.owed - own.normal.dot(vector(start - seat.offset)),
                    )
                });
                let before = point(vector(end - start), end.to_array()[3]);
                moves[vertex] = before;
                touched.push(Touched {
                    vertex,
                    plane: plane.unwrap_or_default(),
                    lift: 0.0,
                    before,
                    shoved: before,
                });
            }
        }
    }

    fn move_touched<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>) {
        let touched = std::mem::take(&mut self.solver.touched);
        let mut all = touched.iter().peekable();
        for (index, member @ Member { body, .. }) in attendees.enumerate() {
            let &Seat { vertices: Range { start, end }, offset, thickness: [thickness, _], .. } =
                &self.seats[index];
            while let Some(&Touched { vertex, plane, lift, before, shoved }) =
                all.next_if(|own| own.vertex < end)
            {
                // The plane pushes it back itself, so that its friction and its report have that load.
                let [shove, kick] = [shoved, self.solver.moves[vertex]]
                    .map(|own| vector(own - before) - vector(plane) * lift);
                let (slot, before) = (vertex - start, body.point(vertex - start));
                if shove != Vec3::ZERO {
                    body.set_position(slot, (before + shove).into());
                    block::add(&body.velocities, slot, (kick * body.input.frequency).into());
                    if plane != Point::ZERO {
                        member.rest_on_plane(slot);
                    }
                    self.place(index, vertex, body.points[slot].get() + offset);
                }
                let left = self.budgets[vertex] - body.point(slot).distance(before);
                let gap = std::mem::replace(&mut self.solver.gaps[vertex], soft::WIDE_GAP);
                self.budgets[vertex] = left.min(soft::BUDGET_PER_GAP * gap * thickness);
                if left < 0.0 || gap < soft::DOUBTFUL_GAP || self.has_strayed[vertex] {
                    self.heat(vertex, thickness);
                }
            }
        }
        self.solver.touched = touched;
    }
}
