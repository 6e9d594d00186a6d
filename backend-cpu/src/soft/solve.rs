//! Solves all contacts at once, with friction.
//!
//! Each takes a share of its vertices' masses (Tonge and others, "Mass splitting for jitter-free parallel
//! rigid body simulation"). Any shares keep momentum and never overshoot. These go by how far each
//! contact wants to move, so that one deep contact is not slowed by many shallow ones.

use glam::Vec3;
use parking_lot::Mutex;
use pliant_core::internal::{BLOCK_VERTICES, Meeting, SOFT_ITERATIONS};

use super::hall::{Hall, point, vector};
use super::search::Run;
use super::shape::{Pair, gather};
use super::{Agenda, Share};
use crate::block::{self, Row, VectorRow, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Point, Vector, set_lanes};
use crate::solver::Member;

/// A vertex counts for at least this weight in sharing, or one beside pins would be thrown by its lever.
const LEAST_SHARE: f32 = 0.2;

/// Up to a block of contacts. Impulses are in kg m: those in N s, times the substep.
#[derive(Default)]
struct Packet {
    pairs: [Pair; BLOCK_VERTICES],
    /// Twice the meeting, plus 1 if it is reversed.
    meetings: [u32; BLOCK_VERTICES],
    /// The weights, and the normal.
    plane: [Row; 7],
    thickness: Row,
    friction: [Row; 2],
    /// Between the closest points, when the substep began.
    start: VectorRow,
    /// On the first side.
    impulse: VectorRow,
    /// How it wants the points to move in this iteration, and how much mass it claims for that.
    wish: VectorRow,
    claim: Row,
    /// The lanes that claim any.
    claiming: u32,
}

#[derive(Default)]
pub(super) struct Contacts {
    packets: Vec<Packet>,
    count: usize,
    /// No pair is nearer than this, in m.
    pub clearance: f32,
}

/// By vertex of the hall.
#[derive(Default)]
pub(super) struct Solver {
    /// Where it has been moved to, and its inverse mass.
    now: Vec<Point>,
    /// The impulse of this round, and in the fourth field all claims on its mass.
    loads: Vec<Point>,
    is_touched: Vec<bool>,
    /// Those that are in a contact.
    touched: Vec<Touched>,
    /// Of the step.
    pub impulses: Vec<Point>,
    /// The same for each meeting that has touched.
    pub totals: Vec<Option<Vec3>>,
}

struct Touched {
    vertex: usize,
    /// The normal and the level of the collider that it must not be pushed into.
    plane: Point,
    /// What moves it. The rest of its impulse only changes its velocity.
    shove: Point,
}

impl Contacts {
    pub fn clear(&mut self) {
        (self.count, self.clearance) = (0, f32::MAX);
    }

    /// Takes its weights and its normal from one lane of `rows`.
    #[inline(always)]
    pub fn push(&mut self, pair: Pair, (rows, from): (&[Row; 7], usize), run: &Run, meeting: &Meeting) {
        let (index, lane) = (self.count / BLOCK_VERTICES, self.count % BLOCK_VERTICES);
        if index == self.packets.len() {
            self.grow();
        }
        let packet = &mut self.packets[index];
        if lane == 0 {
            // Lanes without a contact have no weights, and so no mass to claim.
            packet.pairs = [pair; BLOCK_VERTICES];
            packet.plane = Default::default();
        }
        packet.pairs[lane] = pair;
        packet.meetings[lane] = 2 * run.meeting as u32 + u32::from(run.is_reversed);
        for (own, row) in packet.plane.iter().zip(rows) {
            own.0[lane].set(row.0[from].get());
        }
        packet.thickness.0[lane].set(meeting.thickness);
        packet.friction[0].0[lane].set(meeting.friction[0]);
        packet.friction[1].0[lane].set(meeting.friction[1]);
        self.count += 1;
    }

    #[cold]
    fn grow(&mut self) {
        self.packets.push(Packet::default());
    }
}

/// What an iteration is for.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    First,
    Again,
    /// Takes back the speed at which contacts were pushed apart, so that an overlap gives none.
    Calm,
}

impl Packet {
    #[inline(always)]
    fn plane<L: Lanes>(&self, lane: usize) -> ([L; 4], Vector<L>) {
        let [a, b, c, d, x, y, z] = &self.plane;
        let weights = [a.load(lane), b.load(lane), c.load(lane), d.load(lane)];
        (weights, Vector::new(x.load(lane), y.load(lane), z.load(lane)))
    }

    /// Finds what the sweep did not need.
    #[inline(always)]
    fn open<L: Lanes>(&self, starts: &[Point]) {
        for lane in registers::<L>() {
            let (corners, (weights, _)) = (gather::<L>(&self.pairs[lane..], starts), self.plane::<L>(lane));
            let (mut first, mut second) = (L::zero(), L::zero());
            for ((_, grip), weight) in corners.into_iter().zip(weights) {
                first = first + grip * weight.max(L::zero());
                second = second - grip * weight.min(L::zero());
            }
            for row in &self.friction {
                row.store(lane, row.load::<L>(lane) * first * second);
            }
            self.start.store(lane, between(corners, weights));
            self.impulse.store::<L>(lane, Vector::zero());
        }
    }

    #[inline(always)]
    fn claim<L: Lanes>(&mut self, aim: Aim, Solver { now, loads, .. }: &mut Solver) {
        self.claiming = 0;
        for lane in registers::<L>() {
            let (corners, (weights, normal)) = (gather::<L>(&self.pairs[lane..], now), self.plane::<L>(lane));
            let (zero, mut mobility) = (L::zero(), L::zero());
            for ((_, inv_mass), weight) in corners.into_iter().zip(weights) {
                mobility = mobility + inv_mass * weight * weight;
            }
            let apart = between(corners, weights);
            let (moved, pushed) = (apart - self.start.load(lane), normal.dot(self.impulse.load(lane)) * mobility);
            let (rise, depth) = (normal.dot(moved), self.thickness.load::<L>(lane) - normal.dot(apart));
            let (wish, claim) = if aim == Aim::Calm {
                (normal * -rise, rise.min(pushed))
            } else {
                let slip = moved - normal * rise;
                let grip = self.friction[1].load::<L>(lane) * depth.max(pushed);
                (normal * depth - slip, depth.max((-depth).min(pushed)) + slip.length_squared().sqrt().min(grip))
            };
            let is_claiming = L::splat(1e-12).less_than(claim) & zero.less_than(mobility);
            self.wish.store(lane, wish);
            self.claim.store(lane, L::select(is_claiming, claim, zero));
            self.claiming |= L::bits(is_claiming) << lane;
        }
        for lane in set_lanes(self.claiming) {
            let claim = self.claim.0[lane].get();
            for (&vertex, weight) in self.pairs[lane].iter().zip(&self.plane) {
                let weight = weight.0[lane].get().abs();
                let share = if weight > 0.0 { Lanes::max(weight, LEAST_SHARE) } else { 0.0 };
                let vertex = vertex as usize;
                loads[vertex] += point([0.0; 3], claim * share * now[vertex].to_array()[3]);
            }
        }
    }

    #[inline(always)]
    fn push<L: Lanes>(&self, aim: Aim, loads: &mut [Point]) {
        for lane in registers::<L>() {
            let claiming = self.claiming >> lane & ((1 << L::WIDTH) - 1);
            if claiming == 0 {
                continue;
            }
            let (pairs, (weights, normal)) = (&self.pairs[lane..], self.plane::<L>(lane));
            let (zero, tiny, mut mobility) = (L::zero(), L::splat(TINY), L::zero());
            for ((_, claims), weight) in gather::<L>(pairs, loads).into_iter().zip(weights) {
                mobility = mobility + claims * weight.abs();
            }
            let (old, claim) = (self.impulse.load::<L>(lane), self.claim.load::<L>(lane));
            let wanted = old + self.wish.load(lane) * (claim / mobility.max(tiny));
            let along = normal.dot(wanted);
            let (push, mut across) = (along.max(zero), wanted - normal * along);
            if aim != Aim::Calm {
                let size = across.length_squared().sqrt().max(tiny);
                let sticks = size.less_than(self.friction[1].load::<L>(lane) * push);
                across = across * L::select(sticks, L::splat(1.0), self.friction[0].load::<L>(lane) * push / size);
            }
            let new = Vector::select(zero.less_than(claim), normal * push + across, old);
            self.impulse.store(lane, new);
            let changes = [const { std::cell::Cell::new(Point::ZERO) }; BLOCK_VERTICES];
            L::store_points((new - old).join(zero), &changes);
            for own in set_lanes(claiming) {
                for (&vertex, weight) in pairs[own].iter().zip(&self.plane) {
                    loads[vertex as usize] += changes[own].get() * Point::splat(weight.0[lane + own].get());
                }
            }
        }
    }
}

#[inline(always)]
fn between<L: Lanes>([(a, _), (b, _), (c, _), (d, _)]: [(Vector<L>, L); 4], weights: [L; 4]) -> Vector<L> {
    (b - a) * weights[1] + (c - a) * weights[2] + (d - a) * weights[3]
}

fn each_packet(shares: &[Mutex<Share>], mut visit: impl FnMut(&mut [Packet], usize)) {
    for share in shares {
        let Contacts { packets, count, .. } = &mut share.lock().contacts;
        visit(&mut packets[..count.div_ceil(BLOCK_VERTICES)], *count);
    }
}

impl Solver {
    pub fn open(&mut self, vertices: usize, meetings: usize) {
        for list in [&mut self.now, &mut self.loads, &mut self.impulses] {
            list.clear();
            list.resize(vertices, Point::ZERO);
        }
        self.is_touched.clear();
        self.is_touched.resize(vertices, false);
        self.totals.clear();
        self.totals.resize(meetings, None);
    }

    fn iterate<L: Lanes>(&mut self, aim: Aim, shares: &[Mutex<Share>], [starts, ends]: [&[Point]; 2]) {
        for Touched { vertex, plane, shove } in &mut self.touched {
            let (end, load) = (ends[*vertex], &mut self.loads[*vertex]);
            *load = point(vector(*load), 0.0);
            let (moved, level) = (end + *load * Point::splat(end.to_array()[3]), plane.to_array()[3]);
            let depth = Lanes::max(level - vector(*plane).dot(vector(moved)), 0.0);
            (self.now[*vertex], *shove) = (moved + point(vector(*plane) * depth, 0.0), *load);
        }
        each_packet(shares, |packets, _| {
            L::vectorize(
                #[inline(always)]
                || {
                    for packet in packets {
                        if aim == Aim::First {
                            packet.open::<L>(starts);
                        }
                        packet.claim::<L>(aim, self);
                    }
                },
            )
        });
        each_packet(shares, |packets, _| {
            L::vectorize(
                #[inline(always)]
                || {
                    for packet in packets {
                        packet.push::<L>(aim, &mut self.loads);
                    }
                },
            )
        });
    }

    fn add_totals(&mut self, packets: &[Packet], count: usize) {
        for (index, packet) in packets.iter().enumerate() {
            for lane in 0..(count - index * BLOCK_VERTICES).min(BLOCK_VERTICES) {
                let impulse = Vec3::from(block::get(std::slice::from_ref(&packet.impulse), lane));
                if impulse != Vec3::ZERO {
                    let (meeting, is_reversed) = (packet.meetings[lane] / 2, packet.meetings[lane] % 2 == 1);
                    *self.totals[meeting as usize].get_or_insert_default() += if is_reversed { -impulse } else { impulse };
                }
            }
        }
    }
}

impl Hall {
    /// One round, on the contacts that have been swept.
    pub fn solve<'a, L: Lanes>(
        &mut self,
        shares: &[Mutex<Share>],
        attendees: impl Iterator<Item = Member<'a>> + Clone,
        agenda: Agenda,
    ) {
        let thinnest = agenda.attendees.iter().map(|own| own.thickness[0]).fold(f32::MAX, f32::min);
        let (mut clearance, mut count) = (thinnest, 0);
        for share in shares {
            let Share { pairs, contacts } = &*share.lock();
            self.has_overflowed |= pairs.has_overflowed;
            (clearance, count) = (clearance.min(contacts.clearance), count + contacts.count);
        }
        self.is_unsettled = false;
        if count == 0 {
            return;
        }
        self.list_touched(shares, attendees.clone());
        let again = std::iter::repeat_n(Aim::Again, SOFT_ITERATIONS as usize - 1);
        for aim in [Aim::First].into_iter().chain(again).chain([Aim::Calm]) {
            self.solver.iterate::<L>(aim, shares, [&self.starts, &self.ends]);
        }
        each_packet(shares, |packets, count| self.solver.add_totals(packets, count));
        self.is_unsettled = 2.0 * self.move_touched(attendees) > clearance;
    }

    fn list_touched<'a>(&mut self, shares: &[Mutex<Share>], attendees: impl Iterator<Item = Member<'a>>) {
        let Solver { is_touched, touched, .. } = &mut self.solver;
        each_packet(shares, |packets, _| {
            let all = packets.iter().flat_map(|packet| packet.pairs.as_flattened());
            all.for_each(|&vertex| is_touched[vertex as usize] = true);
        });
        touched.clear();
        for (seat, member) in self.seats.iter().zip(attendees) {
            for vertex in seat.exposed().filter(|&vertex| std::mem::take(&mut is_touched[vertex])) {
                let slot = vertex - seat.vertices.start;
                let plane = member.plane(member.body.layout.tile_of(slot), slot).map(|own| {
                    point(own.normal, own.level - own.owed + own.normal.dot(vector(seat.offset)))
                });
                touched.push(Touched { vertex, plane: plane.unwrap_or_default(), shove: Point::ZERO });
            }
        }
    }

    /// Returns the farthest that any moved.
    fn move_touched<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>) -> f32 {
        let Solver { loads, touched, impulses, .. } = &mut self.solver;
        let (mut all, mut farthest) = (touched.iter().peekable(), 0.0f32);
        for (seat, member @ Member { body, .. }) in self.seats.iter().zip(attendees) {
            while let Some(&Touched { vertex, shove, .. }) = all.next_if(|own| own.vertex < seat.vertices.end) {
                let (slot, load) = (vertex - seat.vertices.start, std::mem::take(&mut loads[vertex]));
                impulses[vertex] += load;
                let (before, inv_mass) = (body.point(slot), body.inv_mass(slot));
                if vector(shove) * inv_mass == Vec3::ZERO {
                    continue;
                }
                body.set_position(slot, (before + vector(shove) * inv_mass).into());
                block::add(&body.velocities, slot, (vector(load) * (inv_mass * body.input.frequency)).into());
                member.rest_on_plane(slot);
                self.ends[vertex] = body.points[slot].get() + seat.offset;
                farthest = farthest.max(body.point(slot).distance_squared(before));
            }
        }
        farthest.sqrt()
    }
}
