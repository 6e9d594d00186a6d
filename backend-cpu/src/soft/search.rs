//! The broad phase: lists the vertex-face and edge-edge pairs that may touch while every vertex
//! stays in its swept bound.
//!
//! A *row* is one renewed primitive against all of a leaf, so that no lane needs a gather.

use std::ops::Range;

use pliant_core::internal::{BRANCHES, BodyPair, PairFilter, Topology, soft};

use super::boxes::Marks;
use super::refit::{CornerRows, Primitives};
use super::shape::{Pair, Shape};
use super::soft_island::{BodyRange, SoftIsland};
use super::{PairList, Part};
use crate::block::registers;
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::scatter::gather_fours;

/// Consecutive groups of one body pair and one kind.
pub(super) struct Run {
    pub body_pair: usize,
    pub are_edges: bool,
    /// Whether each pair's first side is on the body pair's second participant.
    pub is_reversed: bool,
    pub groups: Range<usize>,
}

/// Consecutive pairs between two leaves. A round skips them unless one of those is dirty.
pub(super) struct Group {
    pub nodes: [u32; 2],
    pub pairs: Range<u32>,
}

#[derive(Default)]
pub(super) struct Pairs {
    pub list: Vec<Pair>,
    pub groups: Vec<Group>,
    pub runs: Vec<Run>,
    pub has_overflowed: bool,
    pub parents: Vec<(usize, u32)>,
    /// The rows of one leaf. Those beyond the count only keep their memory.
    rows: Vec<SearchRow>,
    row_count: usize,
}

#[derive(Clone, Copy, Default)]
struct SearchRow {
    /// The other leaf.
    leaf: u32,
    /// The lane of the one primitive.
    lane: u8,
    /// Whether the two leaves have parts that are neighbours at rest.
    are_close: bool,
    /// A bit for each primitive of the other leaf that may touch it.
    bits: u16,
}

/// The renewed primitives of one participant's tree, against another tree.
#[derive(Clone, Copy)]
struct Query<'a> {
    body_pair: &'a BodyPair,
    /// The participants of the renewed primitives, and of the others.
    ranges: [&'a BodyRange; 2],
    is_second: bool,
    kind: usize,
}

impl Query<'_> {
    fn is_alone(&self) -> bool {
        std::ptr::eq(self.ranges[0], self.ranges[1])
    }

    /// Whether it finds the pairs whose sides are both renewed. The opposite query leaves those out.
    fn is_primary(&self) -> bool {
        self.kind == Topology::VERTICES || (self.kind == Topology::EDGES && !self.is_second)
    }

    fn renewed_count(&self, island: &SoftIsland) -> usize {
        let ([this, other], count) = (self.ranges, self.ranges[0].renewed[self.kind].len());
        let (tree, others) = (&this.trees[self.kind], &other.trees[Topology::FACES - self.kind]);
        let has_kept = || others.root().is_some_and(|root| island.marks[root].kept.get() != 0);
        let is_needed =
            count > 0 && (self.is_primary() || has_kept()) && island.roots_overlap(tree, others);
        if is_needed { count } else { 0 }
    }
}

impl Pairs {
    pub fn clear(&mut self) {
        self.list.clear();
        self.groups.clear();
        self.runs.clear();
    }

    /// Drops the pairs of escaped vertices.
    pub fn drop_escaped(&mut self, island: &SoftIsland) {
        let is_renewed = |node: u32| island.marks[node as usize].renewed.get() != 0;
        for group in self
            .groups
            .iter_mut()
            .filter(|group| is_renewed(group.nodes[0]) | is_renewed(group.nodes[1]))
        {
            let mut kept = group.pairs.start;
            for index in group.pairs.clone() {
                let pair = self.list[index as usize];
                self.list[kept as usize] = pair;
                kept += u32::from(!island.has_any(pair, |flags| &flags.escaped));
            }
            group.pairs.end = kept;
        }
    }

    /// Lists the pairs of escaped vertices.
    pub fn search<L: Lanes>(&mut self, island: &SoftIsland, pair_list: PairList, part: Part) {
        for ((index, is_second, kind), leaves) in part.ranges(island.queries.iter().copied()) {
            let query = Query::new(island, pair_list, (index, is_second, kind));
            let (first, renewed) =
                (self.groups.len(), &island.renewed[query.ranges[0].renewed[kind].clone()]);
            let filters = &pair_list.pair_filters[query.body_pair.pair_filters.clone()];
            let leaves = &renewed[leaves];
            match kind {
                Topology::VERTICES => self.query::<L, 1, false>(island, &query, leaves, filters),
                Topology::EDGES => self.query::<L, 2, true>(island, &query, leaves, filters),
                _ => self.query::<L, 3, false>(island, &query, leaves, filters),
            }
            if self.groups.len() > first {
                let is_reversed = !query.is_alone() && is_second != (kind == Topology::FACES);
                let (are_edges, groups) = (kind == Topology::EDGES, first..self.groups.len());
                self.runs.push(Run { body_pair: index, are_edges, is_reversed, groups });
            }
        }
    }

    /// For renewed primitives of `N` corners.
    fn query<L: Lanes, const N: usize, const EDGES: bool>(
        &mut self,
        island: &SoftIsland,
        query: &Query,
        leaves: &[u32],
        filters: &[PairFilter],
    ) {
        let [this, other] = query.ranges;
        let (own, others) = (this.trees[N - 1].leaves(), other.trees[3 - N].leaves());
        // A large primitive may be near many small ones, which are within the limits from their side.
        let scale = BRANCHES * if query.is_primary() { 1 } else { 1 + others.len() / own.len() };
        for &leaf in leaves {
            let at = own.start + leaf as usize;
            vectorize!(L, || self.find_rows::<L, N>(
                island,
                query,
                leaf as usize,
                scale * soft::MAX_NEIGHBOURS as usize
            ));
            let primitives = &island.primitives[at];
            vectorize!(L, || for row in &mut self.rows[..self.row_count] {
                let near = others.start + row.leaf as usize;
                let moves = !(island.nodes[at].is_still.get() & island.nodes[near].is_still.get());
                let both = (primitives, &island.primitives[near]);
                row.bits &= keep_near::<L, N, EDGES>(both, *row, query.body_pair, moves) as u16;
            });
            let limit = self.list.len() + scale * soft::MAX_PAIRS as usize;
            vectorize!(L, || self.list_rows::<L, N, EDGES>(
                island,
                query,
                leaf as usize,
                (filters, limit)
            ));
        }
    }

    /// Finds the rows of a leaf in which boxes overlap, with up to `limit` such overlaps.
    #[inline(always)]
    fn find_rows<L: Lanes, const N: usize>(
        &mut self,
        island: &SoftIsland,
        query: &Query,
        leaf: usize,
        limit: usize,
    ) {
        let ([this, other], is_alone, is_primary) =
            (query.ranges, query.is_alone(), query.is_primary());
        let (at, tree) = (this.trees[N - 1].leaves().start + leaf, &other.trees[3 - N]);
        let (node, own, renewed) =
            (&island.nodes[at], &island.primitives[at], island.marks[at].renewed.get());
        // Within one tree, a pair of renewed edges is found by its first.
        let first = if N == 2 && is_alone { leaf * BRANCHES } else { 0 };
        let wanted = |marks: &Marks, level: usize, index: usize| {
            let before = (first >> (4 * level)).saturating_sub(index * BRANCHES).min(BRANCHES);
            marks.kept.get() | if is_primary { marks.renewed.get() & !0 << before } else { 0 }
        };
        tree.find::<L>(
            (&island.nodes, &island.marks),
            &node.whole.get(),
            wanted,
            &mut self.parents,
        );
        let (boxes_at_rest, mut count, mut overlaps) = (&this.topology().leaves, 0, 0);
        for &(parent, children) in &self.parents {
            self.rows
                .resize(self.rows.len().max(count + BRANCHES * BRANCHES + 1), SearchRow::default());
            for found in set_bits(children).map(|lane| parent * BRANCHES + lane) {
                let at = tree.leaves().start + found;
                let (near, theirs, marks) =
                    (&island.nodes[at], &island.primitives[at], &island.marks[at]);
                let are_close = is_alone
                    && boxes_at_rest[N - 1][leaf].gap_squared(boxes_at_rest[3 - N][found])
                        <= query.body_pair.filter_distance.powi(2);
                let (wanted, is_still) =
                    (wanted(marks, 0, found), node.is_still.get() && near.is_still.get());
                let lanes = node.overlapping::<L>(&near.whole.get()) & renewed;

                for lane in set_bits(lanes).map(|lane| lane % BRANCHES) {
                    let mut bits = wanted
                        & match is_still {
                            true => near.overlapping_still::<L>(node, lane),
                            false => near.overlapping::<L>(&node.child(lane)),
                        };
                    if are_close {
                        for corner in &own.corners[..N] {
                            bits &= !theirs.having::<L>(corner.slot.0[lane].get(), 4 - N);
                        }
                        if N == 2 && found == leaf {
                            bits &= !(renewed & ((1 << lane) - 1));
                        }
                    }
                    // Without branches, since each would stall the tests that follow.
                    self.rows[count] = SearchRow {
                        leaf: found as u32,
                        lane: lane as u8,
                        are_close,
                        bits: bits as u16,
                    };
                    (count, overlaps) =
                        (count + usize::from(bits != 0), overlaps + bits.count_ones() as usize);
                }
            }
            if overlaps > limit {
                self.has_overflowed = true;
                break;
            }
        }
        self.row_count = count;
    }

    /// Lists the pairs of the rows, until the list has `limit`.
    #[inline(always)]
    fn list_rows<L: Lanes, const N: usize, const EDGES: bool>(
        &mut self,
        island: &SoftIsland,
        query: &Query,
        leaf: usize,
        (filters, limit): (&[PairFilter], usize),
    ) {
        let [this, other] = query.ranges;
        let (own, others) = (this.primitives_of(N - 1, leaf), &other.topology().lists[3 - N]);
        let bases = query.ranges.map(|range| range.first_vertex() as u32);
        let (first_group, start) = (self.groups.len(), self.list.len());
        // The pairs of close leaves come first, to be tested together.
        for are_close in [true, false] {
            let all = self.rows[..self.row_count].chunk_by(|a, b| a.leaf == b.leaf);
            for rows in all.filter(|rows| rows[0].are_close == are_close) {
                let (first, found) = (self.list.len(), rows[0].leaf as usize);
                for row in rows {
                    let slots = own[row.lane as usize];
                    let [a, b, c] = slots.map(|slot| slot + bases[0]);
                    for theirs in set_bits(row.bits).map(|lane| others[found * BRANCHES + lane]) {
                        let sides = [&slots[..N], &theirs[..4 - N]];
                        if filters.is_empty()
                            || !PairFilter::covers(
                                filters,
                                if query.is_second { [sides[1], sides[0]] } else { sides },
                            )
                        {
                            let [d, e, f] = theirs.map(|slot| slot + bases[1]);
                            self.list.push([[a, d, e, f], [a, b, d, e], [d, a, b, c]][N - 1]);
                        }
                    }
                }
                self.has_overflowed |= !are_close && self.list.len() > limit;
                self.list.truncate(if are_close { usize::MAX } else { limit.max(first) });
                if self.list.len() > first {
                    let nodes = [
                        this.trees[N - 1].leaves().start + leaf,
                        other.trees[3 - N].leaves().start + found,
                    ];
                    self.groups.push(Group {
                        nodes: nodes.map(|node| node as u32),
                        pairs: first as u32..self.list.len() as u32,
                    });
                }
            }
            if are_close && self.list.len() > start {
                self.drop_near_at_rest::<L, EDGES>(first_group, island, query.body_pair);
            }
        }
    }

    /// Drops the pairs that are near each other at rest, from the groups from `first` on.
    #[inline(always)]
    fn drop_near_at_rest<L: Lanes, const EDGES: bool>(
        &mut self,
        first: usize,
        island: &SoftIsland,
        body_pair: &BodyPair,
    ) {
        let Self { list, groups, .. } = self;
        let start = groups[first].pairs.start as usize;
        list.extend([list[start]; BRANCHES]);
        let (mut kept, mut dropped) = (start, 0);
        for group in &mut groups[first..] {
            let from = kept;
            for index in group.pairs.start as usize..group.pairs.end as usize {
                let lane = (index - start) % L::WIDTH;
                if lane == 0 {
                    let at_rest =
                        Shape::<L, EDGES>::new(gather_fours(&list[index..], &island.rest))
                            .closest();
                    dropped =
                        L::bits(at_rest.distance.less_than(L::splat(body_pair.filter_distance)));
                }
                list[kept] = list[index];
                kept += (!dropped >> lane & 1) as usize;
            }
            group.pairs = from as u32..kept as u32;
        }
        list.truncate(kept);
    }
}

/// The pairs of a row that no one plane separates all along their swept bounds.
#[inline(always)]
fn keep_near<L: Lanes, const N: usize, const EDGES: bool>(
    (own, others): (&Primitives, &Primitives),
    row: SearchRow,
    body_pair: &BodyPair,
    moves: bool,
) -> u32 {
    let (one, mut bits) = (row.lane as usize % BRANCHES, 0);
    for lane in registers::<L>().filter(|lane| {
        L::WIDTH == BRANCHES || u32::from(row.bits) >> lane & ((1 << L::WIDTH) - 1) != 0
    }) {
        let start = shape::<L, N, EDGES>((own, one), (others, lane), |corner| &corner.start);
        let mut pads = L::splat(own.pad.0[one].get()) + others.pad.load(lane);
        let (between, reach) = (start.blend(start.weights()), pads + L::splat(body_pair.thickness));
        let mut is_near = between.length_squared().less_than(reach * reach);
        if moves {
            let ways @ Shape([b, c, d]) =
                shape::<L, N, EDGES>((own, one), (others, lane), |corner| &corner.way);
            let farthest = b.length_squared().max(c.length_squared()).max(d.length_squared());
            let moving = L::zero().less_than(farthest);
            let later = start.moved(ways, L::splat(1.0)).gap(between);
            is_near = is_near | moving & later.less_than(reach * between.length_squared().sqrt());
            pads = pads + L::splat(2.0) * farthest.sqrt();
        }
        if EDGES && !body_pair.has_ropes {
            // Edges matter only where their middles are closest, and so square to the line between them.
            let (Shape([first, from, to]), room) =
                (start, pads + L::splat(soft::EDGE_ROOM * body_pair.thickness));
            for edge in [first, to - from] {
                let along = between.dot(edge);
                is_near = is_near & (along * along).less_than(room * room * edge.length_squared());
            }
        }
        bits |= L::bits(is_near) << lane;
    }
    bits
}

/// One primitive of `N` corners with a register of others, in the order of a [`Pair`].
#[inline(always)]
fn shape<L: Lanes, const N: usize, const EDGES: bool>(
    (own, one): (&Primitives, usize),
    (others, lane): (&Primitives, usize),
    field: impl Fn(&CornerRows) -> &crate::block::VectorRow,
) -> Shape<L, EDGES> {
    let mut corners = [(Vector::<L>::zero(), L::zero()); 4];
    let (mine, theirs) = if N == 3 { (1, 0) } else { (0, N) };
    for corner in 0..N {
        corners[mine + corner].0 = field(&own.corners[corner]).load::<f32>(one).spread();
    }
    for corner in 0..4 - N {
        corners[theirs + corner].0 = field(&others.corners[corner]).load(lane);
    }
    Shape::new(corners)
}

/// A query, as its body pair, whether the renewed primitives are the second body's, and their kind.
pub(super) type QueryKey = (usize, bool, usize);

impl<'a> Query<'a> {
    fn new(
        island: &'a SoftIsland,
        pair_list: PairList<'a>,
        (index, is_second, kind): QueryKey,
    ) -> Self {
        let body_pair = &pair_list.body_pairs[index];
        let ranges = [is_second, !is_second]
            .map(|side| &island.body_ranges[body_pair.participants[usize::from(side)] as usize]);
        Self { body_pair, ranges, is_second, kind }
    }
}

impl SoftIsland {
    /// Lists the queries of a round, each with its count of leaves.
    pub fn list_queries(&mut self, pair_list: PairList) {
        let mut queries = std::mem::take(&mut self.queries);
        queries.clear();
        for (index, body_pair) in
            pair_list.body_pairs.iter().enumerate().filter(|_| !self.renewed.is_empty())
        {
            let sides = 1 + usize::from(body_pair.participants[0] != body_pair.participants[1]);
            for key in [false, true]
                .into_iter()
                .take(sides)
                .flat_map(|side| [1, 0, 2].map(|kind| (index, side, kind)))
            {
                let count = Query::new(self, pair_list, key).renewed_count(self);
                queries.extend((count > 0).then_some((key, count)));
            }
        }
        self.queries = queries;
    }
}
