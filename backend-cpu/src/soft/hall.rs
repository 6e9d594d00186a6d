//! The vertices of an island's attendees, in one list and one frame.

use std::ops::Range;

use glam::{DVec3, Vec3};
use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, Outline, PAD_SHARES};

use super::Agenda;
use super::boxes::{Node, Tree};
use crate::lanes::{Lanes, Point};
use crate::solver::Member;

/// One attendee.
pub(super) struct Seat {
    pub shared: SoftBodySharedSettings,
    /// In the hall's lists.
    pub vertices: Range<usize>,
    /// How many of the first of those make no contacts.
    hidden: usize,
    /// From its own origin to the hall's.
    pub offset: Point,
    /// Over its vertices, edges and faces.
    pub trees: [Tree; 3],
}

#[derive(Default)]
pub(super) struct Hall {
    pub seats: Vec<Seat>,
    pub nodes: Vec<Node>,
    /// Where each vertex began the substep, and what its friction is multiplied by.
    pub starts: Vec<Point>,
    /// Where it has got to, and its inverse mass.
    pub ends: Vec<Point>,
    /// Where its tube starts, and its pad.
    pub anchors: Vec<Point>,
    /// From there to the tube's end.
    pub ways: Vec<Point>,
    pub rest: Vec<Point>,
    pub solver: super::solve::Solver,

    /// Whether the substep needs another round.
    pub is_unsettled: bool,
    /// Whether that has new tubes.
    pub must_search: bool,
    pub has_overflowed: bool,
    /// In substeps: the length of the tubes, how far along them this one ends, and the rest of the step.
    horizon: u32,
    age: u32,
    remaining: u32,
    /// How far gravity and forces bend a path in one substep, in m.
    sag: f32,
}

pub(super) fn point(vector: impl Into<[f32; 3]>, fourth: f32) -> Point {
    let [x, y, z] = vector.into();
    Point::from_array([x, y, z, fourth])
}

#[inline(always)]
pub(super) fn vector(point: Point) -> Vec3 {
    Vec3::from_slice(point.as_array())
}

impl Seat {
    pub fn outline(&self) -> &Outline {
        internal::outline(&self.shared)
    }

    /// The vertices that make contacts.
    pub fn exposed(&self) -> Range<usize> {
        self.vertices.start + self.hidden..self.vertices.end
    }
}

impl Hall {
    pub fn open<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>, agenda: Agenda) {
        self.seats.clear();
        self.ends.clear();
        self.starts.clear();
        self.rest.clear();
        (self.sag, self.has_overflowed, self.age) = (0.0, false, 0);
        let (mut frame, mut nodes) = (None, 0);
        for Member { body, .. } in attendees {
            let origin = DVec3::from(internal::absolute(body.input.shift, body.origin));
            let offset = point((origin - *frame.get_or_insert(origin)).as_vec3(), 0.0);
            let (shared, first) = (body.layout.shared.clone(), self.ends.len());
            let (outline, grips) = (internal::outline(&shared), internal::grips(&shared));
            for (slot, (&rest, own)) in outline.rest.iter().zip(&body.points).enumerate() {
                self.ends.push(own.get() + offset);
                self.starts.push(point([0.0; 3], grips.get(slot).copied().unwrap_or(1.0)));
                self.rest.push(point(rest, 0.0));
            }
            let trees = outline.lists.each_ref().map(|list| Tree::new(list.len(), &mut nodes));
            let hidden = body.layout.carriage().map_or(0, |own| own.hidden as usize);
            self.seats.push(Seat { shared, vertices: first..self.ends.len(), hidden, offset, trees });
            let fall = Vec3::from(body.input.acceleration).length() * body.input.h * body.input.h;
            self.sag = self.sag.max(fall / 2.0);
            (self.horizon, self.remaining) = (0, body.input.substeps + 1);
        }
        self.nodes.resize_with(self.nodes.len().max(nodes), Node::default);
        self.anchors.resize(self.ends.len(), Point::ZERO);
        self.ways.resize(self.ends.len(), Point::ZERO);
        self.solver.open(self.ends.len(), agenda.meetings.len());
    }

    pub fn begin_substep<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>) {
        for (seat, member) in self.seats.iter().zip(attendees) {
            let own = self.starts[seat.exposed()].iter_mut().zip(&mut self.ends[seat.exposed()]);
            for ((start, end), now) in own.zip(&member.body.points[seat.hidden..]) {
                *start = point(vector(*end), start.to_array()[3]);
                *end = now.get() + seat.offset;
            }
        }
        (self.age, self.remaining, self.is_unsettled) = (self.age + 1, self.remaining - 1, true);
    }

    /// Lays new tubes, if the old ones have ended or a vertex has left its own.
    pub fn renew_tubes<L: Lanes>(&mut self, agenda: Agenda) {
        let has_ended = self.age > self.horizon;
        self.must_search = has_ended || self.seats.iter().any(|seat| self.has_strayed(seat));
        if !self.must_search {
            return;
        }
        // Long tubes are thick, and that is wasted on vertices that will not stay in them.
        let horizon = match (self.horizon, has_ended) {
            (0, _) => self.remaining,
            (horizon, true) => 2 * horizon,
            (_, false) => self.age.max(2) - 1,
        };
        (self.horizon, self.age) = (horizon.min(self.remaining), 1);
        let length = self.horizon as f32;
        for (seat, attendee) in self.seats.iter().zip(agenda.attendees) {
            let pad = PAD_SHARES[0] * attendee.thickness[0] + self.sag * length * length;
            for vertex in seat.exposed() {
                let start = vector(self.starts[vertex]);
                let way = (vector(self.ends[vertex]) - start) * length;
                self.anchors[vertex] = point(start, pad + PAD_SHARES[1] * way.length());
                self.ways[vertex] = point(way, 0.0);
            }
            let tubes = [&self.anchors, &self.ways].map(|all| &all[seat.vertices.clone()]);
            for (index, (tree, list)) in seat.trees.iter().zip(&seat.outline().lists).enumerate() {
                L::vectorize(
                    #[inline(always)]
                    || tree.refit::<L>(&mut self.nodes, (list, index + 1), tubes, attendee.thickness[1] / 2.0),
                );
            }
        }
    }

    fn has_strayed(&self, seat: &Seat) -> bool {
        let share = Point::splat(self.age as f32 / self.horizon as f32);
        let tubes = self.anchors[seat.exposed()].iter().zip(&self.ways[seat.exposed()]);
        tubes.zip(&self.ends[seat.exposed()]).any(|((&anchor, &way), &end)| {
            let (off, pad) = (end - (anchor + way * share), anchor.to_array()[3]);
            vector(off).length_squared() > pad * pad
        })
    }

    pub fn close<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>, first_meeting: usize) {
        for (index, (seat, Member { body, .. })) in self.seats.drain(..).zip(attendees).enumerate() {
            let (found, frequency) = (&mut *body.found.lock(), body.input.frequency);
            if index == 0 {
                let all = (first_meeting as u32..).zip(&self.solver.totals);
                found.meetings.extend(all.filter_map(|(i, own)| Some((i, (*own)? * frequency))));
                found.has_overflowed = self.has_overflowed;
            }
            if body.input.reports {
                let all = (0..).zip(&self.solver.impulses[seat.vertices]);
                let all = all.map(|(slot, &own)| (slot, vector(own) * frequency));
                found.soft_impulses.extend(all.filter(|own| own.1 != Vec3::ZERO));
            }
        }
    }
}
