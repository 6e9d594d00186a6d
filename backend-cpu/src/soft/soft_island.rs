//! The vertices of an island's participants in soft contact, in one list and one frame.

use std::cell::Cell;
use std::ops::Range;

use glam::{DVec3, Vec3};
use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, BLOCK_VERTICES, Leaves, Participant, Topology, soft};

use super::boxes::{Marks, Node, Tree};
use super::refit::Primitives;
use super::regions::{MAX_REGIONS, Regions};
use super::search::QueryKey;
use super::shape::Pair;
use super::{PairList, Part};
use crate::block::{Row, VectorRow};
use crate::lanes::Point;
use crate::solver::{Member, Members};

/// One participant's part of the lists.
pub(super) struct BodyRange {
    pub shared: SoftBodySharedSettings,
    /// Its blocks in the island's lists.
    pub blocks: Range<usize>,
    /// The offset from the body's origin to the island's.
    pub offset: Vec3,
    /// The BVHs over its vertices, edges and faces.
    pub trees: [Tree; 3],
    /// The least and the greatest thickness, in m.
    pub thickness: [f32; 2],
    /// Its entries in the island's `partners`.
    pub partners: Range<usize>,
    /// Whether it and all that it may touch are nothing but faces. If not, all its vertices are active.
    pub is_culled: bool,
    /// Whether any of its vertices has a new swept bound.
    pub has_escaped: bool,
    /// Whether any was still dirty after the last round of a substep.
    pub is_unresolved: bool,
    /// For each tree, the entries in the island's `renewed` that are its leaves.
    pub renewed: [Range<usize>; 3],
}

/// A bit for each vertex of a block.
#[derive(Clone, Default)]
pub(super) struct BlockFlags {
    pub active: Cell<u32>,
    /// Those with a new swept bound, whose pairs have yet to be found.
    pub escaped: Cell<u32>,
    /// The active ones whose pairs need CCD in the coming round.
    pub dirty: Cell<u32>,
    /// Those that were dirty after the substep's first round. Their contacts do not outlast the substep.
    pub stale: Cell<u32>,
}

/// What is known of the vertices of a block, and is never gathered.
#[derive(Clone, Default)]
pub(super) struct Block {
    /// How far each moved in the substep before.
    pub displacement: VectorRow,
    /// Where each was when its pairs last had CCD.
    pub swept: VectorRow,
    /// How much further each may be pushed before it is dirty, in m.
    pub budget: Row,
    /// The least gap at each one's contacts, in thicknesses, up to `WIDE_GAP`.
    pub gap: Row,
    /// The move before the relax pass, which changes only velocities.
    pub corrected: VectorRow,
    /// The cached plane of each, and its further planes.
    pub planes: [Planes; 3],
}

/// The planes of colliders that the vertices of a block must stay out of.
#[derive(Clone, Default)]
pub(super) struct Planes {
    pub is_used: Cell<bool>,
    pub normal: VectorRow,
    /// The least move along the normal.
    pub level: Row,
    /// How far the plane has pushed each back.
    pub lift: Row,
}

#[derive(Default)]
pub(super) struct SoftIsland {
    pub body_ranges: Vec<BodyRange>,
    /// Each participant with one that it may touch, in ascending order.
    pub partners: Vec<[u32; 2]>,
    /// The nodes of all trees. Of `primitives`, only those of leaves are used.
    pub nodes: Vec<Node>,
    pub marks: Vec<Marks>,
    pub primitives: Vec<Primitives>,
    /// The leaves whose pairs have yet to be found, tree after tree.
    pub renewed: Vec<u32>,
    /// The round's queries, each with its count of leaves.
    pub queries: Vec<(QueryKey, usize)>,

    pub flags: Vec<BlockFlags>,
    pub blocks: Vec<Block>,
    /// Where each vertex began the substep, and what its friction is multiplied by.
    pub starts: Vec<Cell<Point>>,
    /// Where each vertex began the step, and its static friction on a collider that it rests on.
    pub firsts: Vec<Cell<Point>>,
    /// How far each vertex that rests on a collider moved in the substep before.
    pub carried: Vec<Cell<Point>>,
    /// Each vertex's current position, and its distance from its start.
    pub ends: Vec<Cell<Point>>,
    /// Each vertex's displacement in this substep, and its inverse mass. Spare ones follow, for empty lanes.
    pub moves: Vec<Cell<Point>>,
    /// Where each vertex's swept bound starts, and its radius, which is negated if the bound moves.
    pub bound_starts: Vec<Cell<Point>>,
    /// How far each swept bound moves in the window.
    pub bound_ways: Vec<Cell<Point>>,
    pub rest: Vec<Cell<Point>>,
    /// Each vertex's impulse in this step, in kg m. Empty unless a participant reports them.
    pub impulses: Vec<Cell<Point>>,
    pub regions: Regions,

    /// How many vertices are dirty in this round.
    pub dirty_count: usize,
    /// Whether all participants are settling towards sleep.
    pub is_settling: bool,
    /// Whether any body pair recovers from its overlap gradually.
    pub may_overlap: bool,
    /// The length of a substep, in s.
    pub h: f32,
    pub substeps: u32,
    /// The substep that is being solved.
    pub substep: u32,
    pub window: Window,
}

/// The substeps that the swept bounds last for.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    pub length: u32,
    /// How many of them have begun.
    pub begun: u32,
}

pub(super) fn point(vector: impl Into<[f32; 3]>, fourth: f32) -> Point {
    let [x, y, z] = vector.into();
    Point::from_array([x, y, z, fourth])
}

#[inline(always)]
pub(super) fn vector(point: Point) -> Vec3 {
    Vec3::from_slice(point.as_array())
}

/// Makes room for `length` values, and leaves the old ones.
fn fit<T: Clone + Default>(list: &mut Vec<T>, length: usize) {
    list.resize(list.len().max(length), T::default());
}

fn reset<T: Clone + Default>(list: &mut Vec<T>, length: usize) {
    list.clear();
    list.resize(length, T::default());
}

impl BodyRange {
    pub fn topology(&self) -> &Topology {
        internal::topology(&self.shared)
    }

    pub fn leaves(&self) -> &Leaves {
        internal::leaves(&self.shared)
    }

    pub fn first_vertex(&self) -> usize {
        self.blocks.start * BLOCK_VERTICES
    }
}

impl SoftIsland {
    pub fn open<'a>(&mut self, participants: impl Members<'a>, pair_list: PairList) {
        self.partners.clear();
        for [a, b] in pair_list.body_pairs.iter().map(|pair| pair.participants) {
            self.partners.extend([[a, b], [b, a]].into_iter().take(1 + usize::from(a != b)));
        }
        self.partners.sort_unstable();
        let (mut frame, mut nodes, mut blocks, mut reports) = (None, 0, 0, false);
        self.body_ranges.clear();
        self.is_settling = true;
        self.may_overlap =
            pair_list.body_pairs.iter().any(|pair| pair.recovery_speed < soft::FULL_RECOVERY);
        for (Member { body, .. }, &Participant { thickness, .. }) in
            participants.zip(pair_list.participants)
        {
            let origin = DVec3::from(internal::absolute(body.input.shift, body.origin));
            let (shared, first, index) = (&body.layout.shared, blocks, self.body_ranges.len());
            let [from, to] = [index, index + 1]
                .map(|index| self.partners.partition_point(|pair| (pair[0] as usize) < index));
            blocks += body.layout.block_count();
            self.body_ranges.push(BodyRange {
                shared: shared.clone(),
                blocks: first..blocks,
                offset: (origin - *frame.get_or_insert(origin)).as_vec3(),
                trees: internal::topology(shared)
                    .lists
                    .each_ref()
                    .map(|list| Tree::new(list.len(), &mut nodes)),
                thickness,
                partners: from..to,
                is_culled: internal::leaves(shared).is_all_faces,
                has_escaped: false,
                is_unresolved: false,
                renewed: Default::default(),
            });
            reports |= body.input.reports;
            self.is_settling &= body.input.is_settling;
            (self.substeps, self.h) = (body.input.substeps, body.input.h);
        }
        for &[body, other] in &self.partners {
            let is_all_faces = self.body_ranges[other as usize].leaves().is_all_faces;
            self.body_ranges[body as usize].is_culled &= is_all_faces;
        }
        let vertices = blocks * BLOCK_VERTICES;
        let spares = vertices..vertices + BLOCK_VERTICES * MAX_REGIONS;
        for list in [&mut self.starts, &mut self.firsts, &mut self.carried, &mut self.moves] {
            fit(list, spares.end);
            spares.clone().step_by(BLOCK_VERTICES).for_each(|spare| list[spare].set(Point::ZERO));
        }
        for list in [&mut self.ends, &mut self.bound_starts, &mut self.bound_ways, &mut self.rest] {
            fit(list, vertices);
        }
        reset(&mut self.impulses, if reports { vertices } else { 0 });
        reset(&mut self.flags, blocks + MAX_REGIONS);
        reset(&mut self.marks, nodes);
        fit(&mut self.blocks, blocks);
        fit(&mut self.nodes, nodes);
        fit(&mut self.primitives, nodes);
        fit(&mut self.regions.of_vertex, vertices);
        self.window = Window { length: self.substeps, begun: self.substeps };
    }

    /// A vertex that cannot move, for the empty lanes of a region's contacts.
    pub fn spare(&self, region: usize) -> u32 {
        ((self.flags.len() - MAX_REGIONS + region) * BLOCK_VERTICES) as u32
    }

    /// Calls `visit` with each block of a part that has vertices that make contacts: its participant, its
    /// index there, and a bit for those vertices.
    #[inline(always)]
    pub fn each_block<'a>(
        &self,
        (participants, part): (impl Members<'a>, Part),
        mut visit: impl FnMut(Member<'a>, &BodyRange, usize, u32),
    ) {
        let all = participants.zip(&self.body_ranges).map(|both| (both, both.1.blocks.len()));
        for ((member, range), blocks) in part.ranges(all) {
            let exposed = &range.leaves().exposed;
            for block in blocks.filter(|&block| exposed[block] != 0) {
                visit(member, range, block, exposed[block]);
            }
        }
    }

    /// Whether any vertex of a pair has a flag.
    #[inline(always)]
    pub fn has_any(&self, pair: Pair, flag: impl Fn(&BlockFlags) -> &Cell<u32>) -> bool {
        let bit = |vertex: usize| {
            flag(&self.flags[vertex / BLOCK_VERTICES]).get() >> (vertex % BLOCK_VERTICES)
        };
        pair.iter().fold(0, |any, &vertex| any | bit(vertex as usize)) & 1 == 1
    }

    /// Call this when a substep has run out of rounds.
    pub fn note_unresolved(&mut self) {
        for range in &mut self.body_ranges {
            range.is_unresolved |=
                self.flags[range.blocks.clone()].iter().any(|flags| flags.dirty.get() != 0);
        }
    }

    /// Leaves each participant's results with it.
    pub fn close<'a>(&mut self, participants: impl Members<'a>, has_overflowed: bool) {
        for (range, Member { body, .. }) in self.body_ranges.drain(..).zip(participants) {
            body.found.lock().is_unresolved = range.is_unresolved || has_overflowed;
            if body.input.reports {
                let all = (0..body.layout.vertex_count() as u32)
                    .zip(&self.impulses[range.first_vertex()..]);
                let all = all.map(|(slot, sum)| (slot, vector(sum.get()) * body.input.inv_h));
                body.found.lock().soft_impulses.extend(all.filter(|&(_, sum)| sum != Vec3::ZERO));
            }
        }
    }
}
