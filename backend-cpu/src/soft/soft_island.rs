//! The vertices of an island's participants in soft contact, in one list and one frame.

use std::ops::Range;

use glam::{DVec3, Vec3};
use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, Participant, Topology, soft};

use super::PairList;
use super::boxes::{Node, SweptBounds, Tree};
use crate::lanes::{Lanes, Point, vectorize};
use crate::solver::{Member, Members};

/// A vertex keeps its contacts from substep to substep until it has moved by so many thicknesses.
const DRIFT: f32 = 0.15;

/// So many consecutive vertices share one dirty flag, which lets a round skip tasks that are far from them.
pub(super) const DIRTY_BLOCK: usize = 64;

/// One participant's part of the lists.
pub(super) struct BodyRange {
    pub shared: SoftBodySharedSettings,
    /// Its vertices in the island's lists.
    pub vertices: Range<usize>,
    /// How many of the first of those make no contacts.
    hidden: usize,
    /// The offset from the body's origin to the island's.
    pub offset: Point,
    /// The BVHs over its vertices, edges and faces.
    pub trees: [Tree; 3],
    /// The least and the greatest thickness, in m.
    pub thickness: [f32; 2],
    /// Whether any of its vertices has escaped its swept bound.
    pub has_escaped: bool,
}

#[derive(Default)]
pub(super) struct SoftIsland {
    pub body_ranges: Vec<BodyRange>,
    pub nodes: Vec<Node>,
    /// Where each vertex began the substep, and what its friction is multiplied by.
    pub starts: Vec<Point>,
    /// Each vertex's current position, and its inverse mass.
    pub ends: Vec<Point>,
    /// Each vertex's current position, and its distance from its start.
    pub ends_and_travel: Vec<Point>,
    /// Where each vertex's swept bound starts, and its radius, which is negated if the bound moves.
    pub bound_starts: Vec<Point>,
    /// How far each swept bound moves in a substep.
    pub bound_steps: Vec<Point>,
    pub rest: Vec<Point>,
    /// How far each vertex moved in the substep before.
    displacements: Vec<Point>,
    pub solver: super::solve::Solver,

    /// Whether each vertex's pairs need CCD in the coming round.
    pub is_dirty: Vec<bool>,
    /// Where each vertex was when its pairs last had CCD.
    swept: Vec<Point>,
    /// How much further each vertex may be pushed before it is dirty, in m.
    pub budgets: Vec<f32>,
    /// Whether each vertex has a new swept bound, whose pairs have yet to be found.
    pub has_escaped: Vec<bool>,
    /// Whether each vertex is in an edge or a face that crossed when the step began, and whether any is.
    pub is_intersecting: Vec<bool>,
    pub has_intersections: bool,
    /// Whether intersections have been searched for in this step.
    pub knows_intersections: bool,

    pub dirty_count: usize,
    /// For each `DIRTY_BLOCK`, whether any of its vertices is dirty.
    pub dirty_blocks: Vec<bool>,
    pub has_overflowed: bool,
    /// Whether all participants are settling towards sleep.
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

impl BodyRange {
    pub fn topology(&self) -> &Topology {
        internal::topology(&self.shared)
    }

    /// The vertices that make contacts.
    pub fn exposed(&self) -> Range<usize> {
        self.vertices.start + self.hidden..self.vertices.end
    }
}

impl SoftIsland {
    pub fn open<'a>(&mut self, participants: impl Members<'a>, pair_list: PairList) {
        self.body_ranges.clear();
        self.ends.clear();
        self.starts.clear();
        self.rest.clear();
        self.displacements.clear();
        (self.has_overflowed, self.has_searched, self.substep) = (false, false, 0);
        let (mut frame, mut nodes, mut reports) = (None, 0, false);
        for (Member { body, .. }, &Participant { thickness, .. }) in
            participants.zip(pair_list.participants)
        {
            let origin = DVec3::from(internal::absolute(body.input.shift, body.origin));
            let offset = point((origin - *frame.get_or_insert(origin)).as_vec3(), 0.0);
            let (shared, first) = (body.layout.shared.clone(), self.ends.len());
            let (topology, friction_scales) =
                (internal::topology(&shared), internal::friction_scales(&shared));
            for (slot, (&rest, now)) in topology.rest.iter().zip(&body.points).enumerate() {
                self.ends.push(now.get() + offset);
                let before = vector(now.get() + offset) - body.velocity(slot) * body.input.h;
                self.starts.push(point(before, friction_scales.get(slot).copied().unwrap_or(1.0)));
                self.rest.push(point(rest, 0.0));
            }
            let trees = topology.lists.each_ref().map(|list| Tree::new(list.len(), &mut nodes));
            reports |= body.input.reports;
            self.is_settling = body.input.is_settling && (self.is_settling || first == 0);
            let hidden = body.layout.embedding().map_or(0, |solid| solid.hidden as usize);
            self.body_ranges.push(BodyRange {
                shared,
                vertices: first..self.ends.len(),
                hidden,
                offset,
                trees,
                thickness,
                has_escaped: false,
            });
            (self.substeps, self.solver.max_separation) =
                (body.input.substeps, soft::RELAX_SPEED * body.input.h);
        }
        // The spare vertex, which empty lanes refer to.
        [&mut self.starts, &mut self.ends].into_iter().for_each(|list| list.push(Point::ZERO));
        self.swept.resize(self.ends.len(), Point::ZERO);
        self.dirty_count = 0;
        self.nodes.resize_with(self.nodes.len().max(nodes), Node::default);
        self.bound_starts.resize(self.ends.len(), Point::ZERO);
        self.displacements.resize(self.ends.len(), Point::ZERO);
        self.ends_and_travel.resize(self.ends.len(), Point::ZERO);
        self.bound_steps.resize(self.ends.len(), Point::ZERO);
        self.is_dirty.clear();
        self.dirty_blocks.clear();
        self.dirty_blocks.resize(self.ends.len().div_ceil(DIRTY_BLOCK), false);
        self.has_escaped.clear();
        self.is_dirty.resize(self.ends.len().next_power_of_two(), false);
        self.budgets.resize(self.ends.len(), 0.0);
        self.has_escaped.resize(self.is_dirty.len(), false);
        self.is_intersecting.clone_from(&self.is_dirty);
        (self.has_intersections, self.knows_intersections) = (false, false);
        self.solver.open(self.ends.len(), pair_list.body_pairs.len(), reports);
    }

    /// Loads the new positions. Vertices that escaped in the last substep's last round are searched for now.
    pub fn begin_substep<'a>(&mut self, participants: impl Members<'a>) {
        self.substep += 1;
        for (index, member) in participants.enumerate() {
            let range @ &BodyRange { offset, thickness: [thickness, _], .. } =
                &self.body_ranges[index];
            for (vertex, now) in range.exposed().zip(&member.body.points[range.hidden..]) {
                let (before, start) = (self.starts[vertex], self.ends[vertex]);
                self.displacements[vertex] = start - before;
                self.starts[vertex] = point(vector(start), before.to_array()[3]);
                self.place(index, vertex, now.get() + offset);
                let drift = vector(self.ends[vertex] - self.swept[vertex]).length();
                self.budgets[vertex] = soft::BUDGET * thickness - drift;
                if self.is_dirty[vertex]
                    || self.has_escaped[vertex]
                    || self.is_settling
                    || drift > DRIFT * thickness
                {
                    self.mark_dirty(vertex, thickness);
                }
            }
        }
    }

    /// Queues a vertex's pairs for CCD in the coming round.
    #[inline(always)]
    pub fn mark_dirty(&mut self, vertex: usize, thickness: f32) {
        (self.swept[vertex], self.budgets[vertex]) = (self.ends[vertex], soft::BUDGET * thickness);
        self.dirty_blocks[vertex / DIRTY_BLOCK] = true;
        self.dirty_count += usize::from(!std::mem::replace(&mut self.is_dirty[vertex], true));
    }

    /// Clears the marks. Call this once a round has run CCD on the dirty vertices.
    pub fn clear_dirty(&mut self) {
        self.is_dirty.fill(false);
        self.dirty_blocks.fill(false);
        self.dirty_count = 0;
        for range in self.body_ranges.iter_mut().filter(|range| range.has_escaped) {
            self.has_escaped[range.vertices.clone()].fill(false);
            range.has_escaped = false;
        }
    }

    /// Records a vertex's position. It gets a new swept bound if an unlisted pair could soon cross.
    #[inline(always)]
    pub fn place(&mut self, range: usize, vertex: usize, end: Point) {
        let (thickness, anchor) = (self.body_ranges[range].thickness[0], self.bound_starts[vertex]);
        self.ends[vertex] = end;
        self.ends_and_travel[vertex] =
            point(vector(end), vector(end - self.starts[vertex]).length());
        let off = end - (anchor + self.bound_steps[vertex] * Point::splat(self.substep as f32));
        let most = anchor.to_array()[3].abs() + soft::ESCAPE_MARGIN * thickness;
        if vector(off).length_squared() > most * most || !self.has_searched {
            self.lay_swept_bound(range, vertex);
        }
    }

    /// Gives a vertex a new swept bound, which reaches back to the start of the step, as all others do.
    #[inline(never)]
    fn lay_swept_bound(&mut self, range: usize, vertex: usize) {
        let (start, displacement) =
            (vector(self.starts[vertex]), vector(self.displacements[vertex]));
        let (passed, thickness) = ((self.substep - 1) as f32, self.body_ranges[range].thickness[0]);
        let radius = soft::PADS[usize::from(self.has_searched)] * thickness
            + vector(self.ends[vertex]).distance(start + displacement);
        let way = displacement * (self.substeps as f32 - passed);
        // A short bound becomes a sphere, which is quicker to test.
        (self.bound_starts[vertex], self.bound_steps[vertex]) =
            if way.length() < soft::SHORT_SWEPT_BOUND * thickness {
                (point(start + way / 2.0, radius + way.length() / 2.0), Point::ZERO)
            } else {
                (
                    point(
                        start - displacement * passed,
                        -(radius + soft::PAD_PER_LENGTH * way.length()),
                    ),
                    point(displacement, 0.0),
                )
            };
        (self.has_escaped[vertex], self.body_ranges[range].has_escaped) = (true, true);
    }

    pub fn refit<L: Lanes>(&mut self) {
        self.has_searched = true;
        for range in self.body_ranges.iter().filter(|range| range.has_escaped) {
            let vertices = range.vertices.clone();
            let swept = SweptBounds {
                bound_starts: &self.bound_starts[vertices.clone()],
                bound_steps: &self.bound_steps[vertices.clone()],
                are_new: &self.has_escaped[vertices],
                substeps: self.substeps as f32,
                margin: range.thickness[1] / 2.0,
            };
            for (index, (tree, list)) in range.trees.iter().zip(&range.topology().lists).enumerate()
            {
                vectorize!(L, || tree.refit::<L>(&mut self.nodes, (list, index + 1), &swept));
            }
        }
    }

    pub fn close<'a>(&mut self, participants: impl Members<'a>, first_body_pair: usize) {
        for (index, (range, Member { body, .. })) in
            self.body_ranges.drain(..).zip(participants).enumerate()
        {
            let (found, inv_h) = (&mut *body.found.lock(), body.input.inv_h);
            if index == 0 {
                let all = (first_body_pair as u32..).zip(&self.solver.totals);
                found.body_pairs.extend(all.filter_map(|(i, sum)| Some((i, (*sum)? * inv_h))));
                found.has_overflowed = self.has_overflowed;
            }
            if body.input.reports {
                let all = (0..).zip(&self.solver.impulses[range.vertices]);
                let all = all.map(|(slot, &sum)| (slot, vector(sum) * inv_h));
                found.soft_impulses.extend(all.filter(|&(_, sum)| sum != Vec3::ZERO));
            }
        }
    }
}
