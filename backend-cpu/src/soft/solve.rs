//! Solves all contacts at once, with friction.
//!
//! Each takes a share of its vertices' masses (Tonge and others, "Mass splitting for jitter-free parallel
//! rigid body simulation"). Any shares keep momentum and never overshoot. These go by how far each
//! contact wants to move, so that one deep contact is not slowed by many shallow ones.

use std::ops::Range;

use glam::Vec3;
use parking_lot::Mutex;
use pliant_core::internal::{BLOCK_VERTICES, Meeting, soft};

use super::hall::{Hall, Seat, point, vector};
use super::search::Run;
use super::shape::{Pair, Shape, has_any};
use super::{Agenda, Share};
use crate::block::{self, Row, VectorRow, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Point, Vector, set_lanes};
use crate::scatter::gather_fours;
use crate::solver::Member;

/// Up to a block of contacts. Impulses are in kg m: those in N s, times the substep.
#[derive(Default)]
struct Packet {
    pairs: [Pair; BLOCK_VERTICES],
    /// Twice the meeting, plus 1 if it is reversed.
    meetings: [u32; BLOCK_VERTICES],
    /// The weights, and the normal.
    plane: [Row; 7],
    /// 1 for two edges, and else 0.
    are_edges: Row,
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
    /// Working memory: the pairs that moved too far to be judged by their end alone.
    pub swift: Vec<Pair>,
    pub hot: Vec<Pair>,
    /// The meetings with a pair so close that they may be tangled.
    pub suspects: Vec<usize>,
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
    /// The least gap that the plane of any of its contacts leaves, in thicknesses, up to `WIDE_GAP`.
    gaps: Vec<f32>,
    /// How far a contact may push its sides apart in a substep and leave them the speed, in m.
    pub calm: f32,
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
        self.count = 0;
        self.suspects.clear();
    }

    /// Takes its weights and its normal from one lane of `values`.
    #[inline(always)]
    pub fn push<L: Lanes>(
        &mut self,
        pair: Pair,
        (values, from): (&[L; 7], usize),
        run: &Run,
        meeting: &Meeting,
    ) {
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
        for (own, value) in packet.plane.iter().zip(values) {
            own.0[lane].set(bytemuck::cast_slice::<L, f32>(std::slice::from_ref(value))[from]);
        }
        packet.are_edges.0[lane].set(f32::from(run.are_edges));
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
    fn open<L: Lanes>(&self, starts: &[Point], tangles: Option<&[bool]>) {
        for lane in registers::<L>() {
            let (corners, (weights, _)) =
                (gather_fours::<L>(&self.pairs[lane..], starts), self.plane::<L>(lane));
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
        // In a tangle, contacts contradict each other. Pushing apart would feed it energy for ever.
        let Some(tangles) = tangles else { return };
        for lane in (0..BLOCK_VERTICES).filter(|&lane| has_any(self.pairs[lane], tangles)) {
            let gap = self.plane::<f32>(lane).1.dot(self.start.load(lane));
            self.thickness.store(lane, Lanes::min(gap, self.thickness.load(lane)));
        }
    }

    #[inline(always)]
    fn claim<L: Lanes>(&mut self, aim: Aim, Solver { now, loads, gaps, calm, .. }: &mut Solver) {
        self.claiming = 0;
        let shares: [Row; 4] = Default::default();
        for lane in registers::<L>() {
            let (corners, (weights, normal)) =
                (gather_fours::<L>(&self.pairs[lane..], now), self.plane::<L>(lane));
            let (zero, mut mobility) = (L::zero(), L::zero());
            for ((_, inv_mass), weight) in corners.into_iter().zip(weights) {
                mobility = mobility + inv_mass * weight * weight;
            }
            let apart = between(corners, weights);
            let (moved, pushed) =
                (apart - self.start.load(lane), normal.dot(self.impulse.load(lane)) * mobility);
            let (rise, depth) =
                (normal.dot(moved), self.thickness.load::<L>(lane) - normal.dot(apart));
            let (wish, claim) = if aim == Aim::Calm {
                let Shape([b, c, d]) = Shape::<L, true>::new(corners);
                let are_edges = zero.less_than(self.are_edges.load(lane));
                let gap = L::select(
                    are_edges,
                    Shape::<L, true>([b, c, d]).gap(normal),
                    Shape::<L, false>([b, c, d]).gap(normal),
                );
                shares[0].store(lane, gap / self.thickness.load::<L>(lane).max(L::splat(TINY)));
                let is_close = shares[0].load::<L>(lane).less_than(L::splat(soft::WIDE_GAP))
                    & zero.less_than(mobility);
                for own in set_lanes(L::bits(is_close)).map(|own| lane + own) {
                    for vertex in self.pairs[own].map(|vertex| vertex as usize) {
                        gaps[vertex] = Lanes::min(gaps[vertex], shares[0].0[own].get());
                    }
                }
                let excess = rise - L::splat(*calm);
                (normal * -excess, excess.min(pushed))
            } else {
                let slip = moved - normal * rise;
                let grip = self.friction[1].load::<L>(lane) * depth.max(pushed);
                (
                    normal * depth - slip,
                    depth.max((-depth).min(pushed)) + slip.length_squared().sqrt().min(grip),
                )
            };
            for (corner, ((_, inv_mass), weight)) in corners.into_iter().zip(weights).enumerate() {
                let share = L::select(
                    zero.less_than(weight.abs()),
                    weight.abs().max(L::splat(soft::LEAST_SHARE)),
                    zero,
                );
                shares[corner].store(lane, claim * share * inv_mass);
            }
            let is_claiming = L::splat(1e-12).less_than(claim) & zero.less_than(mobility);
            self.wish.store(lane, wish);
            self.claim.store(lane, L::select(is_claiming, claim, zero));
            self.claiming |= L::bits(is_claiming) << lane;
        }
        for lane in set_lanes(self.claiming).map(|lane| lane % BLOCK_VERTICES) {
            for (&vertex, share) in self.pairs[lane].iter().zip(&shares) {
                loads[vertex as usize] += point([0.0; 3], share.0[lane].get());
            }
        }
    }

    #[inline(always)]
    fn push<L: Lanes>(&self, aim: Aim, loads: &mut [Point]) {
        if self.claiming == 0 {
            return;
        }
        let changes = [const { std::cell::Cell::new(Point::ZERO) }; BLOCK_VERTICES];
        for lane in registers::<L>() {
            let (pairs, (weights, normal)) = (&self.pairs[lane..], self.plane::<L>(lane));
            let (zero, tiny, mut mobility) = (L::zero(), L::splat(TINY), L::zero());
            for ((_, claims), weight) in gather_fours::<L>(pairs, loads).into_iter().zip(weights) {
                mobility = mobility + claims * weight.abs();
            }
            let (old, claim) = (self.impulse.load::<L>(lane), self.claim.load::<L>(lane));
            let wanted = old + self.wish.load(lane) * (claim / mobility.max(tiny));
            let along = normal.dot(wanted);
            let (push, mut across) = (along.max(zero), wanted - normal * along);
            if aim != Aim::Calm {
                let size = across.length_squared().sqrt().max(tiny);
                let sticks = size.less_than(self.friction[1].load::<L>(lane) * push);
                across = across
                    * L::select(
                        sticks,
                        L::splat(1.0),
                        self.friction[0].load::<L>(lane) * push / size,
                    );
            }
            let new = Vector::select(zero.less_than(claim), normal * push + across, old);
            self.impulse.store(lane, new);
            L::store_points((new - old).join(zero), &changes[lane..]);
        }
        for lane in set_lanes(self.claiming).map(|lane| lane % BLOCK_VERTICES) {
            for (&vertex, weight) in self.pairs[lane].iter().zip(&self.plane) {
                loads[vertex as usize] += changes[lane].get() * Point::splat(weight.0[lane].get());
            }
        }
    }
}

#[inline(always)]
fn between<L: Lanes>(
    [(a, _), (b, _), (c, _), (d, _)]: [(Vector<L>, L); 4],
    weights: [L; 4],
) -> Vector<L> {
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
        self.gaps.clear();
        self.gaps.resize(vertices, soft::WIDE_GAP);
        self.totals.clear();
        self.totals.resize(meetings, None);
    }

    fn iterate<L: Lanes>(
        &mut self,
        aim: Aim,
        shares: &[Mutex<Share>],
        [starts, ends]: [&[Point]; 2],
        tangles: Option<&[bool]>,
    ) {
        for Touched { vertex, plane, shove } in &mut self.touched {
            let (end, load) = (ends[*vertex], &mut self.loads[*vertex]);
            *load = point(vector(*load), 0.0);
            let (moved, level) =
                (end + *load * Point::splat(end.to_array()[3]), plane.to_array()[3]);
            let depth = Lanes::max(level - vector(*plane).dot(vector(moved)), 0.0);
            (self.now[*vertex], *shove) = (moved + point(vector(*plane) * depth, 0.0), *load);
        }
        each_packet(shares, |packets, _| {
            L::vectorize(
                #[inline(always)]
                || {
                    for packet in packets {
                        if aim == Aim::First {
                            packet.open::<L>(starts, tangles);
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

    fn add_totals(&mut self, packets: &[Packet], count: usize, agenda: Agenda) {
        for (index, packet) in packets.iter().enumerate() {
            let meetings = &packet.meetings[..(count - index * BLOCK_VERTICES).min(BLOCK_VERTICES)];
            let first = meetings[0] as usize / 2;
            // What a body does to itself sums to nothing.
            let [own, other] = agenda.meetings[first].attendees;
            if own == other
                && self.totals[first].is_some()
                && meetings.iter().all(|&own| own == meetings[0])
            {
                continue;
            }
            for (lane, &meeting) in meetings.iter().enumerate() {
                let impulse = Vec3::from(block::get(std::slice::from_ref(&packet.impulse), lane));
                if impulse != Vec3::ZERO {
                    *self.totals[meeting as usize / 2].get_or_insert_default() +=
                        if meeting % 2 == 1 { -impulse } else { impulse };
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
        round: u32,
    ) {
        if !std::mem::replace(&mut self.knows_tangles, true) {
            self.look_into_suspects::<L>(shares, agenda);
        }
        let mut count = 0;
        for share in shares {
            let Share { pairs, contacts } = &*share.lock();
            self.has_overflowed |= pairs.has_overflowed;
            count += contacts.count;
        }
        self.is_unsettled = false;
        self.is_hot.fill(false);
        self.forget_strays();
        if count == 0 {
            return;
        }
        self.list_touched(shares, attendees.clone());
        let again =
            std::iter::repeat_n(Aim::Again, soft::ITERATIONS[usize::from(round > 1)] as usize - 1);
        for aim in [Aim::First].into_iter().chain(again).chain([Aim::Calm]) {
            self.solver.iterate::<L>(
                aim,
                shares,
                [&self.starts, &self.ends],
                self.has_tangles.then_some(&self.is_tangled),
            );
        }
        each_packet(shares, |packets, count| self.solver.add_totals(packets, count, agenda));
        self.move_touched(attendees);
    }

    fn look_into_suspects<L: Lanes>(&mut self, shares: &[Mutex<Share>], agenda: Agenda) {
        let mut last = None;
        for share in shares {
            let Share { pairs, contacts } = &mut *share.lock();
            for &meeting in contacts.suspects.iter().filter(|&&own| last.replace(own) != Some(own))
            {
                L::vectorize(
                    #[inline(always)]
                    || self.find_tangles::<L>(&agenda.meetings[meeting], &mut pairs.leaves),
                );
            }
        }
    }

    fn list_touched<'a>(
        &mut self,
        shares: &[Mutex<Share>],
        attendees: impl Iterator<Item = Member<'a>>,
    ) {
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
                touched.push(Touched {
                    vertex,
                    plane: plane.unwrap_or_default(),
                    shove: Point::ZERO,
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
            while let Some(&Touched { vertex, shove, .. }) = all.next_if(|own| own.vertex < end) {
                let (slot, load) = (vertex - start, std::mem::take(&mut self.solver.loads[vertex]));
                self.solver.impulses[vertex] += load;
                let (before, inv_mass) = (body.point(slot), body.inv_mass(slot));
                if vector(shove) * inv_mass != Vec3::ZERO {
                    body.set_position(slot, (before + vector(shove) * inv_mass).into());
                    block::add(
                        &body.velocities,
                        slot,
                        (vector(load) * (inv_mass * body.input.frequency)).into(),
                    );
                    member.rest_on_plane(slot);
                    self.place(index, vertex, body.points[slot].get() + offset);
                }
                let left = self.budgets[vertex] - body.point(slot).distance(before);
                let gap = std::mem::replace(&mut self.solver.gaps[vertex], soft::WIDE_GAP);
                let is_hot = left < 0.0 || gap < soft::DOUBTFUL_GAP || self.has_strayed[vertex];
                self.budgets[vertex] = if is_hot {
                    soft::BUDGET * thickness
                } else {
                    left.min(soft::BUDGET_PER_GAP * gap * thickness)
                };
                (self.is_hot[vertex], self.is_unsettled) = (is_hot, self.is_unsettled | is_hot);
            }
        }
        self.solver.touched = touched;
    }
}
