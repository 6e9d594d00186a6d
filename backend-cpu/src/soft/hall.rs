//! The vertices of an island's attendees, in one list and one frame.

use std::ops::Range;

use glam::{DVec3, Vec3};
use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, Attendee, Outline, soft};

use super::Agenda;
use super::boxes::{Node, Tree, Tubes};
use crate::lanes::{Lanes, Point};
use crate::solver::Member;

/// A vertex keeps its contacts from substep to substep until it has moved by so many thicknesses.
const DRIFT: f32 = 0.15;

/// So many vertices in a row are a zone. They let a round skip the shares that are far from what is hot.
pub(super) const ZONE: usize = 64;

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
    /// The least and the most, in m.
    pub thickness: [f32; 2],
    /// Whether any of its vertices has.
    pub has_strayed: bool,
}

#[derive(Default)]
pub(super) struct Hall {
    pub seats: Vec<Seat>,
    pub nodes: Vec<Node>,
    /// Where each vertex began the substep, and what its friction is multiplied by.
    pub starts: Vec<Point>,
    /// Where it has got to, and its inverse mass.
    pub ends: Vec<Point>,
    /// The same place, and how far that is from its start.
    pub tips: Vec<Point>,
    /// Where its tube starts, and its pad. That is negative if the tube has a length.
    pub anchors: Vec<Point>,
    /// How far that goes in a substep.
    pub ways: Vec<Point>,
    pub rest: Vec<Point>,
    /// How far it went in the substep before.
    paces: Vec<Point>,
    pub solver: super::solve::Solver,

    /// Whether its pairs are swept in the coming round.
    pub is_hot: Vec<bool>,
    /// Where it was when they last were.
    swept: Vec<Point>,
    /// How much further it may be pushed before they are again, in m.
    pub budgets: Vec<f32>,
    /// Whether it has a new tube, whose pairs have yet to be found.
    pub has_strayed: Vec<bool>,
    /// Whether it is in an edge or a face that crossed when the step began, and whether any is.
    pub is_tangled: Vec<bool>,
    pub has_tangles: bool,
    /// Whether that has been looked into.
    pub knows_tangles: bool,

    pub hot_count: usize,
    /// For each zone, whether any of its vertices is hot.
    pub hot_zones: Vec<bool>,
    pub has_overflowed: bool,
    /// Whether all attendees are being helped to rest.
    pub is_settling: bool,
    /// How many substeps have begun, and how many the step has.
    pub substep: u32,
    pub substeps: u32,
    has_searched: bool,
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
        self.paces.clear();
        (self.has_overflowed, self.has_searched, self.substep) = (false, false, 0);
        let (mut frame, mut nodes, mut reports) = (None, 0, false);
        for (Member { body, .. }, &Attendee { thickness, .. }) in attendees.zip(agenda.attendees) {
            let origin = DVec3::from(internal::absolute(body.input.shift, body.origin));
            let offset = point((origin - *frame.get_or_insert(origin)).as_vec3(), 0.0);
            let (shared, first) = (body.layout.shared.clone(), self.ends.len());
            let (outline, grips) = (internal::outline(&shared), internal::grips(&shared));
            for (slot, (&rest, own)) in outline.rest.iter().zip(&body.points).enumerate() {
                self.ends.push(own.get() + offset);
                let before = vector(own.get() + offset) - body.velocity(slot) * body.input.h;
                self.starts.push(point(before, grips.get(slot).copied().unwrap_or(1.0)));
                self.rest.push(point(rest, 0.0));
            }
            let trees = outline.lists.each_ref().map(|list| Tree::new(list.len(), &mut nodes));
            reports |= body.input.reports;
            self.is_settling = body.input.is_settling && (self.is_settling || first == 0);
            let hidden = body.layout.carriage().map_or(0, |own| own.hidden as usize);
            self.seats.push(Seat {
                shared,
                vertices: first..self.ends.len(),
                hidden,
                offset,
                trees,
                thickness,
                has_strayed: false,
            });
            (self.substeps, self.solver.calm) =
                (body.input.substeps, soft::CALM_SPEED * body.input.h);
        }
        // The spare vertex.
        [&mut self.starts, &mut self.ends].into_iter().for_each(|list| list.push(Point::ZERO));
        self.swept.resize(self.ends.len(), Point::ZERO);
        self.hot_count = 0;
        self.nodes.resize_with(self.nodes.len().max(nodes), Node::default);
        self.anchors.resize(self.ends.len(), Point::ZERO);
        self.paces.resize(self.ends.len(), Point::ZERO);
        self.tips.resize(self.ends.len(), Point::ZERO);
        self.ways.resize(self.ends.len(), Point::ZERO);
        self.is_hot.clear();
        self.hot_zones.clear();
        self.hot_zones.resize(self.ends.len().div_ceil(ZONE), false);
        self.has_strayed.clear();
        self.is_hot.resize(self.ends.len().next_power_of_two(), false);
        self.budgets.resize(self.ends.len(), 0.0);
        self.has_strayed.resize(self.is_hot.len(), false);
        self.is_tangled.clone_from(&self.is_hot);
        (self.has_tangles, self.knows_tangles) = (false, false);
        self.solver.open(self.ends.len(), agenda.meetings.len(), reports);
    }

    /// Vertices that strayed in the last round of the one before are searched for now.
    pub fn begin_substep<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>) {
        self.substep += 1;
        for (index, member) in attendees.enumerate() {
            let seat @ &Seat { offset, thickness: [thickness, _], .. } = &self.seats[index];
            for (vertex, now) in seat.exposed().zip(&member.body.points[seat.hidden..]) {
                let (before, start) = (self.starts[vertex], self.ends[vertex]);
                self.paces[vertex] = start - before;
                self.starts[vertex] = point(vector(start), before.to_array()[3]);
                self.place(index, vertex, now.get() + offset);
                let drift = vector(self.ends[vertex] - self.swept[vertex]).length();
                self.budgets[vertex] = soft::BUDGET * thickness - drift;
                if self.is_hot[vertex]
                    || self.has_strayed[vertex]
                    || self.is_settling
                    || drift > DRIFT * thickness
                {
                    self.heat(vertex, thickness);
                }
            }
        }
    }

    /// Has a vertex's pairs swept in the coming round.
    #[inline(always)]
    pub fn heat(&mut self, vertex: usize, thickness: f32) {
        (self.swept[vertex], self.budgets[vertex]) = (self.ends[vertex], soft::BUDGET * thickness);
        self.hot_zones[vertex / ZONE] = true;
        self.hot_count += usize::from(!std::mem::replace(&mut self.is_hot[vertex], true));
    }

    /// Call this once that round has swept them.
    pub fn cool(&mut self) {
        self.is_hot.fill(false);
        self.hot_zones.fill(false);
        self.hot_count = 0;
        for seat in self.seats.iter_mut().filter(|seat| seat.has_strayed) {
            self.has_strayed[seat.vertices.clone()].fill(false);
            seat.has_strayed = false;
        }
    }

    /// Notes where a vertex has got to. It gets a new tube if a pair that is not listed could soon cross.
    #[inline(always)]
    pub fn place(&mut self, seat: usize, vertex: usize, end: Point) {
        let (thickness, anchor) = (self.seats[seat].thickness[0], self.anchors[vertex]);
        self.ends[vertex] = end;
        self.tips[vertex] = point(vector(end), vector(end - self.starts[vertex]).length());
        let off = end - (anchor + self.ways[vertex] * Point::splat(self.substep as f32));
        let most = anchor.to_array()[3].abs() + soft::LEEWAY * thickness;
        if vector(off).length_squared() > most * most || !self.has_searched {
            self.lay_tube(seat, vertex);
        }
    }

    /// It reaches back to the start of the step, as all others do.
    #[inline(never)]
    fn lay_tube(&mut self, seat: usize, vertex: usize) {
        let (start, pace) = (vector(self.starts[vertex]), vector(self.paces[vertex]));
        let (passed, thickness) = ((self.substep - 1) as f32, self.seats[seat].thickness[0]);
        let pad = soft::PADS[usize::from(self.has_searched)] * thickness
            + vector(self.ends[vertex]).distance(start + pace);
        let way = pace * (self.substeps as f32 - passed);
        // A short tube is a ball, which is quicker to test.
        (self.anchors[vertex], self.ways[vertex]) = if way.length() < soft::SHORT_TUBE * thickness {
            (point(start + way / 2.0, pad + way.length() / 2.0), Point::ZERO)
        } else {
            (
                point(start - pace * passed, -(pad + soft::PAD_PER_LENGTH * way.length())),
                point(pace, 0.0),
            )
        };
        (self.has_strayed[vertex], self.seats[seat].has_strayed) = (true, true);
    }

    pub fn refit<L: Lanes>(&mut self) {
        self.has_searched = true;
        for seat in self.seats.iter().filter(|seat| seat.has_strayed) {
            let own = seat.vertices.clone();
            let tubes = Tubes {
                anchors: &self.anchors[own.clone()],
                ways: &self.ways[own.clone()],
                are_new: &self.has_strayed[own],
                substeps: self.substeps as f32,
                margin: seat.thickness[1] / 2.0,
            };
            for (index, (tree, list)) in seat.trees.iter().zip(&seat.outline().lists).enumerate() {
                L::vectorize(
                    #[inline(always)]
                    || tree.refit::<L>(&mut self.nodes, (list, index + 1), &tubes),
                );
            }
        }
    }

    pub fn close<'a>(&mut self, attendees: impl Iterator<Item = Member<'a>>, first_meeting: usize) {
        for (index, (seat, Member { body, .. })) in self.seats.drain(..).zip(attendees).enumerate()
        {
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
