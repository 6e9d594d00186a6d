//! The broad phase: lists the vertex-face and edge-edge pairs that may touch while every vertex
//! stays in its swept bound.

use std::ops::Range;

use pliant_core::internal::{BRANCHES, BodyPair, PairFilter, Topology, soft};

use super::PairList;
use super::shape::{Pair, Shape, has_any, margin};
use super::soft_island::{DIRTY_BLOCK, SoftIsland};
use crate::lanes::{Lanes, set_bits, vectorize};
use crate::scatter::gather_fours;

/// Consecutive pairs of one body pair and one kind.
pub(super) struct Run {
    pub body_pair: usize,
    pub are_edges: bool,
    /// Whether each pair's first side is on the body pair's second participant.
    pub is_reversed: bool,
    pub pairs: Range<usize>,
}

#[derive(Default)]
pub(super) struct Pairs {
    /// The pairs, padded at the end so that all lanes can load.
    pub list: Vec<Pair>,
    pub runs: Vec<Run>,
    /// For each dirty block, whether any pair of this step has had a vertex in it.
    used_blocks: Vec<bool>,
    pub has_overflowed: bool,
    /// Untested pairs whose boxes overlap. Those in the second list may be neighbours at rest.
    overlapping: [Vec<Pair>; 2],
    pub leaves: Vec<usize>,
}

/// A query of some of one participant's leaves against a BVH.
struct Query<'a> {
    body_pair: &'a BodyPair,
    pair_filters: &'a [PairFilter],
    is_reversed: bool,
    leaves: Range<usize>,
}

/// A body pair's queries: whether each is of edges, and whether it is reversed.
fn queries(body_pair: &BodyPair) -> &'static [(bool, bool)] {
    let all = &[(true, false), (false, false), (false, true)];
    &all[..if body_pair.participants[0] == body_pair.participants[1] { 2 } else { 3 }]
}

impl Pairs {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.used_blocks.clear();
        self.has_overflowed = false;
    }

    /// False if no pair has a vertex that is dirty, or has escaped its swept bound.
    pub fn may_be_dirty(&self, island: &SoftIsland) -> bool {
        let blocks = self.used_blocks.iter().zip(&island.dirty_blocks);
        blocks.fold(false, |any, (&used, &dirty)| any | used & dirty)
    }

    fn drop_escaped(&mut self, island: &SoftIsland) {
        if !self.may_be_dirty(island) {
            return self.list.truncate(self.runs.last().map_or(0, |run| run.pairs.end));
        }
        let (Self { list, runs, .. }, mut kept) = (self, 0);
        runs.retain_mut(|run| {
            let mut index = run.pairs.start;
            while let Some(skipped) = list[index..run.pairs.end]
                .iter()
                .position(|&pair| has_any(pair, &island.has_escaped))
            {
                (index, run.pairs.end) = (index + skipped, run.pairs.end - 1);
                list[index] = list[run.pairs.end];
            }
            if run.pairs.start > kept {
                list.copy_within(run.pairs.clone(), kept);
            }
            run.pairs = kept..kept + run.pairs.len();
            kept = run.pairs.end;
            !run.pairs.is_empty()
        });
        list.truncate(kept);
    }

    /// Renews the pairs of escaped vertices. It does one of `tasks` even parts of the search.
    pub fn search<L: Lanes>(
        &mut self,
        island: &SoftIsland,
        pair_list: PairList,
        [task, tasks]: [usize; 2],
    ) {
        self.drop_escaped(island);
        self.has_overflowed = false;
        let has_changed = |body_pair: &BodyPair| {
            body_pair.participants.iter().any(|&i| island.body_ranges[i as usize].has_escaped)
        };
        let all =
            pair_list.body_pairs.iter().enumerate().filter(|(_, pair)| has_changed(pair)).flat_map(
                |(index, body_pair)| {
                    queries(body_pair).iter().map(move |&(are_edges, is_reversed)| {
                        let range = &island.body_ranges
                            [body_pair.participants[usize::from(is_reversed)] as usize];
                        let leaves = range.trees[usize::from(are_edges)].leaf_count();
                        (index, are_edges, is_reversed, leaves)
                    })
                },
            );
        let total: usize = all.clone().map(|query| query.3).sum();
        let (mut passed, [start, end]) = (0, [task, task + 1].map(|task| total * task / tasks));
        for (index, are_edges, is_reversed, count) in all {
            let [from, to] = [start, end].map(|leaf| leaf.saturating_sub(passed).min(count));
            passed += count;
            let (body_pair, first) = (&pair_list.body_pairs[index], self.list.len());
            let pair_filters = &pair_list.pair_filters[body_pair.pair_filters.clone()];
            let query = Query { body_pair, pair_filters, is_reversed, leaves: from..to };
            match (from < to, are_edges) {
                (false, _) => continue,
                (true, true) => vectorize!(L, || self.query::<L, true>(island, &query)),
                (true, false) => vectorize!(L, || self.query::<L, false>(island, &query)),
            }
            if self.list.len() > first {
                let pairs = first..self.list.len();
                self.used_blocks.resize(island.dirty_blocks.len(), false);
                for &vertex in self.list[first..].as_flattened() {
                    self.used_blocks[vertex as usize / DIRTY_BLOCK] = true;
                }
                self.runs.push(Run { body_pair: index, are_edges, is_reversed, pairs });
            }
        }
        self.list.extend([Pair::default(); BRANCHES]);
    }

    #[inline(always)]
    fn query<L: Lanes, const EDGES: bool>(&mut self, island: &SoftIsland, query: &Query) {
        let [this, other] = [query.is_reversed, !query.is_reversed].map(|side| {
            &island.body_ranges[query.body_pair.participants[usize::from(side)] as usize]
        });
        let is_alone = std::ptr::eq(this, other);
        let (kind, other_kind) = if EDGES {
            (Topology::EDGES, Topology::EDGES)
        } else {
            (Topology::VERTICES, Topology::FACES)
        };
        let (list, others) = (&this.topology().lists[kind], &other.topology().lists[other_kind]);
        let leaves = &this.topology().leaves;
        let (base, other_base) = (this.vertices.start as u32, other.vertices.start as u32);
        for leaf in query.leaves.clone() {
            let (node, region) = this.trees[kind].leaf(&island.nodes, leaf);
            let changed = if this.has_escaped { node.changed } else { 0 };
            if changed == 0 && !other.has_escaped {
                continue;
            }
            let least = if EDGES && is_alone { leaf } else { 0 };
            let tree = &other.trees[other_kind];
            tree.find::<L>(&island.nodes, (&region, changed != 0), least, &mut self.leaves);
            self.overlapping.iter_mut().for_each(Vec::clear);
            for &found in &self.leaves {
                if self.overlapping[0].len() + self.overlapping[1].len()
                    > BRANCHES * soft::MAX_NEIGHBOURS as usize
                {
                    self.has_overflowed = true;
                    break;
                }
                let (near, near_region) = tree.leaf(&island.nodes, found);
                let are_close = is_alone
                    && leaves[kind][leaf].gap_squared(leaves[other_kind][found])
                        <= query.body_pair.filter_distance.powi(2);
                let overlapping = &mut self.overlapping[usize::from(are_close)];
                let near_changed = if other.has_escaped { near.changed } else { 0 };
                let lanes = node.overlapping::<L>(&near_region)
                    & if near_changed == 0 { changed } else { !0 };
                // The hits of all lanes are found first, since branching on each would stall the tests.
                let (mut hits, mut count) = ([(0, 0); BRANCHES], 0);
                for lane in set_bits(lanes).map(|lane| lane % BRANCHES) {
                    let mut bits = if node.is_still && near.is_still {
                        near.overlapping_still::<L>(node, lane)
                    } else {
                        near.overlapping::<L>(&node.child(lane))
                    };
                    bits &= if changed >> lane & 1 == 1 { !0 } else { near_changed };
                    if are_close {
                        let [a, b, _] = list[leaf * BRANCHES + lane];
                        bits &= !near.having::<L>(a, other_kind + 1);
                        if EDGES {
                            bits &= !near.having::<L>(b, 2);
                            bits &= if found == leaf { !0 << lane } else { !0 };
                        }
                    }
                    hits[count % BRANCHES] = (lane, bits);
                    count += usize::from(bits != 0);
                }
                for &(lane, bits) in &hits[..count] {
                    let [a, b, _] = list[leaf * BRANCHES + lane].map(|slot| slot + base);
                    for near_lane in set_bits(bits) {
                        let [c, d, e] = others[found * BRANCHES + near_lane];
                        let (c, d, e) = (c + other_base, d + other_base, e + other_base);
                        overlapping.push(if EDGES { [a, b, c, d] } else { [a, c, d, e] });
                    }
                }
            }
            let first = self.list.len();
            for are_close in [false, true] {
                self.keep_near::<L, EDGES>(island, query.body_pair, are_close);
            }
            if !query.pair_filters.is_empty() {
                self.drop_filtered(first, query, [base, other_base], 1 + usize::from(EDGES));
            }
            self.has_overflowed |= self.list.len() - first > BRANCHES * soft::MAX_PAIRS as usize;
            self.list.truncate(first + BRANCHES * soft::MAX_PAIRS as usize);
        }
    }

    /// Drops the pairs that one plane separates all along their swept bounds, and those that are
    /// near at rest.
    #[inline(always)]
    fn keep_near<L: Lanes, const EDGES: bool>(
        &mut self,
        island: &SoftIsland,
        body_pair: &BodyPair,
        are_close: bool,
    ) {
        let overlapping = &mut self.overlapping[usize::from(are_close)];
        let (count, Some(&last)) = (overlapping.len(), overlapping.last()) else { return };
        overlapping.extend([last; BRANCHES]);
        let mut kept = self.list.len();
        self.list.resize(kept + count + 1, last);
        for first in (0..count).step_by(L::WIDTH) {
            let pairs = &overlapping[first..];
            let bound_starts @ [(_, a), (_, b), (_, c), (_, d)] =
                gather_fours::<L>(pairs, &island.bound_starts);
            let (start, mut pads) =
                (Shape::<L, EDGES>::new(bound_starts), margin::<L, EDGES>(bound_starts));
            let (between, reach) =
                (start.blend(start.weights()), pads + L::splat(body_pair.thickness));
            let mut is_near = between.length_squared().less_than(reach * reach);
            let moves = a.min(b).min(c.min(d)).less_than(L::zero());
            if L::any(moves) {
                let bound_steps @ Shape([b, c, d]) =
                    Shape::new(gather_fours(pairs, &island.bound_steps));
                let later = start.moved(bound_steps, L::splat(island.substeps as f32)).gap(between);
                is_near =
                    is_near | moves & later.less_than(reach * between.length_squared().sqrt());
                let farthest = b.length_squared().max(c.length_squared()).max(d.length_squared());
                pads = pads + L::splat(2.0 * island.substeps as f32) * farthest.sqrt();
            }
            if EDGES && !body_pair.has_ropes {
                // Edges matter only where their middles are closest, and so square to the line between them.
                let (Shape([first, from, to]), room) =
                    (start, pads + L::splat(soft::EDGE_ROOM * body_pair.thickness));
                for edge in [first, to - from] {
                    let along = between.dot(edge);
                    is_near =
                        is_near & (along * along).less_than(room * room * edge.length_squared());
                }
            }
            let mut bits = L::bits(is_near);
            bits &= (1 << (count - first).min(L::WIDTH)) - 1;
            if bits != 0 && are_close {
                let at_rest = Shape::<L, EDGES>::new(gather_fours(pairs, &island.rest)).closest();
                bits &= !L::bits(at_rest.distance.less_than(L::splat(body_pair.filter_distance)));
            }
            // Without branches, so that the next batch can start before this one's divisions end.
            for (lane, &pair) in pairs[..L::WIDTH].iter().enumerate() {
                self.list[kept] = pair;
                kept += (bits >> lane & 1) as usize;
            }
        }
        self.list.truncate(kept);
    }

    /// Drops the filtered pairs from `first` on. The first side of each has `split` vertices.
    fn drop_filtered(&mut self, first: usize, query: &Query, bases: [u32; 2], split: usize) {
        let is_filtered = |pair: &mut Pair| {
            let slots: Pair = std::array::from_fn(|i| pair[i] - bases[usize::from(i >= split)]);
            let (this, other) = slots.split_at(split);
            let sides = if query.is_reversed { [other, this] } else { [this, other] };
            PairFilter::covers(query.pair_filters, sides)
        };
        self.list.extract_if(first.., is_filtered).for_each(drop);
    }
}
