//! Follows each pair through a substep, and makes a contact of it where it first comes close.
//!
//! It advances as far as the plane between the closest points is sure to keep the sides apart, and then
//! finds those anew (Mirtich, "Impulse-based dynamic simulation of rigid body systems"). So a pair that
//! has crossed is pushed back to the side that it came from, and one that only slid past is left alone.

use pliant_core::internal::{BRANCHES, CONTACT_RANGE, MOST_ADVANCES, Meeting};

use super::Agenda;
use super::hall::Hall;
use super::search::{Pairs, Run};
use super::shape::{Closest, Pair, Shape, gather};
use super::solve::Contacts;
use crate::block::Row;
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector, set_lanes};

impl Contacts {
    pub fn sweep<L: Lanes>(&mut self, pairs: &Pairs, hall: &Hall, agenda: Agenda) {
        self.clear();
        for run in &pairs.runs {
            let (meeting, list) = (&agenda.meetings[run.meeting], &pairs.list[run.pairs.start..]);
            if run.are_edges {
                L::vectorize(
                    #[inline(always)]
                    || self.sweep_run::<L, true>(list, run, meeting, hall),
                );
            } else {
                L::vectorize(
                    #[inline(always)]
                    || self.sweep_run::<L, false>(list, run, meeting, hall),
                );
            }
        }
    }

    #[inline(always)]
    fn sweep_run<L: Lanes, const EDGES: bool>(&mut self, list: &[Pair], run: &Run, meeting: &Meeting, hall: &Hall) {
        let (rows, mut clearance): ([Row; 7], _) = (Default::default(), L::splat(meeting.thickness));
        for first in (0..run.pairs.len()).step_by(L::WIDTH) {
            let pairs = &list[first..];
            let start = Shape::<L, EDGES>::new(gather(pairs, &hall.starts));
            let end = Shape::new(gather(pairs, &hall.ends));
            let (Closest { weights: [a, b, c, d], normal, distance }, touches) = sweep(start, end, meeting);
            clearance = distance.min(clearance);
            let bits = L::bits(touches) & ((1 << (run.pairs.len() - first).min(L::WIDTH)) - 1);
            if bits == 0 {
                continue;
            }
            for (row, value) in rows.iter().zip([a, b, c, d, normal.x, normal.y, normal.z]) {
                row.store(0, value);
            }
            for lane in set_lanes(bits) {
                self.push(pairs[lane], (&rows, lane), run, meeting);
            }
        }
        rows[0].store(0, clearance);
        self.clearance = rows[0].values().take(L::WIDTH.min(BRANCHES)).fold(self.clearance, f32::min);
    }
}

/// The plane that a pair is to be kept apart by, and whether it needs that. The distance is no more
/// than it ends with, and 0 if it may have crossed.
#[inline(always)]
fn sweep<L: Lanes, const EDGES: bool>(
    start: Shape<L, EDGES>,
    end: Shape<L, EDGES>,
    meeting: &Meeting,
) -> (Closest<L>, L::Mask) {
    let (zero, one, thickness) = (L::zero(), L::splat(1.0), L::splat(meeting.thickness));
    let (range, motion) = (L::splat(CONTACT_RANGE * meeting.thickness), end.moved(start, -one));
    let Shape([b, c, d]) = motion;
    let farthest = b.length_squared().max(c.length_squared()).max(d.length_squared());
    let mut closest = start.closest();
    let scale = closest.distance.min(thickness);

    // Things that begin in one place have no sides. A face has a front, and edges are let be.
    let noise = L::splat((1e-3 * meeting.thickness).max(1e-6));
    let (is_sided, is_unsided) = (noise.less_than(closest.distance), closest.distance.less_than(noise));
    if !EDGES && L::any(is_unsided) {
        let front = (start.0[1] - start.0[0]).cross(start.0[2] - start.0[0]);
        let front = front * (one / front.length_squared().sqrt().max(L::splat(TINY)));
        closest.normal = Vector::select(is_unsided, front, closest.normal);
    }

    let mut gap = end.gap(closest.normal);
    let is_moving = (L::splat(0.0025) * scale * scale).less_than(farthest);
    let (mut time, level) = (zero, L::splat(0.2) * scale);
    let mut is_going = is_sided & is_moving & gap.less_than(range);
    for _ in 0..MOST_ADVANCES {
        if !L::any(is_going) {
            break;
        }
        let share = (closest.distance - level) / (closest.distance - gap).max(L::splat(TINY));
        time = L::select(gap.less_than(level), time + (one - time) * share, one);
        let next = start.moved(motion, time).closest();
        for (old, new) in closest.weights.iter_mut().zip(next.weights) {
            *old = L::select(is_going, new, *old);
        }
        closest.normal = Vector::select(is_going, next.normal, closest.normal);
        closest.distance = L::select(is_going, next.distance, closest.distance);
        gap = end.gap(closest.normal);
        is_going = is_going & time.less_than(one) & (level + level).less_than(closest.distance) & gap.less_than(range);
    }

    // A body that is blowing up must not take the others along.
    let is_sane = farthest.less_than(L::splat(1e4));
    let mut touches = is_sane & closest.normal.dot(end.blend(closest.weights)).less_than(range);
    if EDGES {
        touches = touches & is_sided;
    }
    if EDGES && !meeting.has_ropes {
        let [a, b, c, d] = closest.weights;
        touches = touches & (zero.less_than(a * b * c * d) | gap.less_than(level));
    }
    closest.distance = L::select(is_sane, gap.max(zero), thickness);
    (closest, touches)
}
