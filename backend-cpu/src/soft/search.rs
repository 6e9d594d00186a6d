//! Lists the pairs that may touch while every vertex stays in its tube.

use std::ops::Range;

use pliant_core::internal::{BRANCHES, Exemption, MOST_NEIGHBOURS, MOST_PAIRS, Meeting, Outline};

use super::Agenda;
use super::hall::Hall;
use super::shape::{Pair, Shape, gather};
use crate::lanes::{Lanes, set_lanes};

/// Pairs of one meeting and one kind. The list is filled up behind them, so that all lanes can load.
pub(super) struct Run {
    pub meeting: usize,
    pub are_edges: bool,
    /// Whether the first side of each is the meeting's second attendee.
    pub is_reversed: bool,
    pub pairs: Range<usize>,
}

#[derive(Default)]
pub(super) struct Pairs {
    pub list: Vec<Pair>,
    pub runs: Vec<Run>,
    pub has_overflowed: bool,
    /// Those whose boxes overlap, and that have yet to be looked at.
    overlapping: Vec<Pair>,
    leaves: Vec<usize>,
}

/// The leaves of one list of one attendee, against a tree.
struct Query<'a> {
    meeting: &'a Meeting,
    exemptions: &'a [Exemption],
    is_reversed: bool,
    leaves: Range<usize>,
}

/// Each meeting's: whether it is of edges, and whether it is reversed.
fn queries(meeting: &Meeting) -> &'static [(bool, bool)] {
    let all = &[(true, false), (false, false), (false, true)];
    &all[..if meeting.attendees[0] == meeting.attendees[1] { 2 } else { 3 }]
}

impl Pairs {
    /// Takes one of so many even shares of all leaves of all queries.
    pub fn search<L: Lanes>(&mut self, hall: &Hall, agenda: Agenda, [share, shares]: [usize; 2]) {
        self.list.clear();
        self.runs.clear();
        self.has_overflowed = false;
        let all = agenda.meetings.iter().enumerate().flat_map(|(index, meeting)| {
            queries(meeting).iter().map(move |&(are_edges, is_reversed)| {
                let seat = &hall.seats[meeting.attendees[usize::from(is_reversed)] as usize];
                (index, are_edges, is_reversed, seat.trees[usize::from(are_edges)].leaf_count())
            })
        });
        let total: usize = all.clone().map(|query| query.3).sum();
        let (mut passed, [start, end]) = (0, [share, share + 1].map(|own| total * own / shares));
        for (index, are_edges, is_reversed, count) in all {
            let [from, to] = [start, end].map(|own| own.saturating_sub(passed).min(count));
            passed += count;
            let (meeting, first) = (&agenda.meetings[index], self.list.len());
            let exemptions = &agenda.exemptions[meeting.exemptions.clone()];
            let query = Query { meeting, exemptions, is_reversed, leaves: from..to };
            match (from < to, are_edges) {
                (false, _) => continue,
                (true, true) => L::vectorize(
                    #[inline(always)]
                    || self.answer::<L, true>(hall, &query),
                ),
                (true, false) => L::vectorize(
                    #[inline(always)]
                    || self.answer::<L, false>(hall, &query),
                ),
            }
            if let Some(&last) = self.list[first..].last() {
                let pairs = first..self.list.len();
                self.runs.push(Run { meeting: index, are_edges, is_reversed, pairs });
                self.list.extend([last; BRANCHES]);
            }
        }
    }

    #[inline(always)]
    fn answer<L: Lanes, const EDGES: bool>(&mut self, hall: &Hall, query: &Query) {
        let [own, other] = [query.is_reversed, !query.is_reversed]
            .map(|side| &hall.seats[query.meeting.attendees[usize::from(side)] as usize]);
        let is_alone = std::ptr::eq(own, other);
        let (kind, other_kind) =
            if EDGES { (Outline::EDGES, Outline::EDGES) } else { (Outline::VERTICES, Outline::FACES) };
        let (list, others) = (&own.outline().lists[kind], &other.outline().lists[other_kind]);
        let (base, other_base) = (own.vertices.start as u32, other.vertices.start as u32);
        for leaf in query.leaves.clone() {
            let (node, region) = own.trees[kind].leaf(&hall.nodes, leaf);
            let least = if EDGES && is_alone { leaf } else { 0 };
            other.trees[other_kind].find::<L>(&hall.nodes, &region, least, &mut self.leaves);
            self.overlapping.clear();
            for &found in &self.leaves {
                if self.overlapping.len() > BRANCHES * MOST_NEIGHBOURS as usize {
                    self.has_overflowed = true;
                    break;
                }
                let (near, near_region) = other.trees[other_kind].leaf(&hall.nodes, found);
                for lane in set_lanes(node.overlapping::<L>(&near_region)) {
                    let [a, b, _] = list[leaf * BRANCHES + lane];
                    let mut bits = near.overlapping::<L>(&node.child(lane));
                    if is_alone && bits != 0 {
                        bits &= !near.having::<L>(a, other_kind + 1);
                        if EDGES {
                            bits &= !near.having::<L>(b, 2);
                            bits &= if found == leaf { !0 << lane } else { !0 };
                        }
                    }
                    for near_lane in set_lanes(bits) {
                        let [c, d, e] = others[found * BRANCHES + near_lane];
                        let (a, b, c, d) = (a + base, b + base, c + other_base, d + other_base);
                        self.overlapping.push(if EDGES { [a, b, c, d] } else { [a, c, d, e + other_base] });
                    }
                }
            }
            let first = self.list.len();
            self.keep_near::<L, EDGES>(hall, query.meeting);
            if !query.exemptions.is_empty() {
                self.drop_exempt(first, query, [base, other_base], 1 + usize::from(EDGES));
            }
            self.has_overflowed |= self.list.len() - first > BRANCHES * MOST_PAIRS as usize;
            self.list.truncate(first + BRANCHES * MOST_PAIRS as usize);
        }
    }

    /// Drops the pairs that one plane keeps apart all along their tubes, and those that are near at rest.
    #[inline(always)]
    fn keep_near<L: Lanes, const EDGES: bool>(&mut self, hall: &Hall, meeting: &Meeting) {
        let (count, Some(&last)) = (self.overlapping.len(), self.overlapping.last()) else { return };
        self.overlapping.extend([last; BRANCHES]);
        for first in (0..count).step_by(L::WIDTH) {
            let pairs = &self.overlapping[first..];
            let anchors @ [(_, a), (_, b), (_, c), (_, d)] = gather::<L>(pairs, &hall.anchors);
            let pads = if EDGES { a.max(b) + c.max(d) } else { a + b.max(c.max(d)) };
            let start = Shape::<L, EDGES>::new(anchors);
            let end = start.moved(Shape::new(gather(pairs, &hall.ways)), L::splat(1.0));
            let closest = start.closest();
            let gap = closest.distance.min(end.gap(closest.normal));
            let mut bits = L::bits(gap.less_than(pads + L::splat(meeting.thickness)));
            bits &= (1 << (count - first).min(L::WIDTH)) - 1;
            if bits != 0 && meeting.filter_distance > 0.0 {
                let at_rest = Shape::<L, EDGES>::new(gather(pairs, &hall.rest)).closest();
                bits &= !L::bits(at_rest.distance.less_than(L::splat(meeting.filter_distance)));
            }
            for lane in set_lanes(bits) {
                self.list.push(pairs[lane]);
            }
        }
    }

    /// Of those from `first` on. The first side of each has `split` vertices.
    fn drop_exempt(&mut self, first: usize, query: &Query, bases: [u32; 2], split: usize) {
        let is_exempt = |pair: &mut Pair| {
            let slots: Pair = std::array::from_fn(|i| pair[i] - bases[usize::from(i >= split)]);
            let (own, other) = slots.split_at(split);
            let sides = if query.is_reversed { [other, own] } else { [own, other] };
            Exemption::covers(query.exemptions, sides)
        };
        self.list.extract_if(first.., is_exempt).for_each(drop);
    }
}
