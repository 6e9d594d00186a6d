//! CCD by conservative advancement: makes a contact of each pair where it first comes close.
//!
//! It advances as far as the plane between the closest points is sure to keep the sides apart, and then finds
//! those anew (Mirtich, "Impulse-based dynamic simulation of rigid body systems", 1996). So a pair that has
//! crossed is pushed back to the side that it came from, and one that only slid past is left alone.

use pliant_core::internal::{BRANCHES, BodyPair, soft};

use super::search::Run;
use super::shape::{Closest, Pair, Shape, has_any, margin};
use super::soft_island::SoftIsland;
use super::{PairList, TaskOutput};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::scatter::gather_fours;

/// Working memory.
#[derive(Default)]
pub(super) struct Sweeper {
    dirty: Vec<Pair>,
    /// The pairs that moved too far to be judged by their end alone.
    fast: Vec<Pair>,
    /// The body pairs that have come so close that they may intersect.
    pub suspects: Vec<usize>,
}

impl TaskOutput {
    /// Renews the contacts of the dirty vertices.
    pub fn sweep<L: Lanes>(&mut self, island: &SoftIsland, pair_list: PairList, is_first: bool) {
        let is_busy = island.substep == 1 || 4 * island.dirty_count > island.ends.len();
        let takes_all = is_first && (is_busy || self.contacts.is_untidy());
        let may_be_dirty = self.pairs.may_be_dirty(island);
        self.contacts.begin(
            (!takes_all).then_some(if may_be_dirty { &island.is_dirty } else { &[] }),
            is_first,
            island.ends.len() as u32 - 1,
        );
        self.sweeper.suspects.clear();
        let (mut dirty, pairs) =
            (std::mem::take(&mut self.sweeper.dirty), std::mem::take(&mut self.pairs));
        for run in pairs.runs.iter().filter(|_| takes_all || may_be_dirty) {
            let body_pair = &pair_list.body_pairs[run.body_pair];
            let mut list = &pairs.list[run.pairs.start..run.pairs.end + BRANCHES];
            if !takes_all {
                dirty.clear();
                let marks = &island.is_dirty[..];
                for &pair in &pairs.list[run.pairs.clone()] {
                    if has_any(pair, marks) {
                        dirty.push(pair);
                    }
                }
                dirty.extend([Pair::default(); BRANCHES]);
                list = &dirty;
            }
            if run.are_edges {
                vectorize!(L, || self.sweep_run::<L, true>(list, run, body_pair, island));
            } else {
                vectorize!(L, || self.sweep_run::<L, false>(list, run, body_pair, island));
            }
        }
        (self.sweeper.dirty, self.pairs) = (dirty, pairs);
        self.contacts.end(takes_all);
    }

    /// `list` has a block of filler at its end.
    #[inline(always)]
    fn sweep_run<L: Lanes, const EDGES: bool>(
        &mut self,
        list: &[Pair],
        run: &Run,
        body_pair: &BodyPair,
        island: &SoftIsland,
    ) {
        let (count, mut fast) = (list.len() - BRANCHES, std::mem::take(&mut self.sweeper.fast));
        fast.clear();
        let (deep, mut is_deep) = (L::splat(soft::SUSPECT_GAP * body_pair.thickness), false);
        for first in (0..count).step_by(L::WIDTH) {
            let (pairs, used) = (&list[first..], (1 << (count - first).min(L::WIDTH)) - 1);
            let ends_and_travel = gather_fours::<L>(pairs, &island.ends_and_travel);
            let closest = Shape::<L, EDGES>::new(ends_and_travel).closest();
            let least =
                L::splat(1.5) * margin::<L, EDGES>(ends_and_travel) + L::splat(noise(body_pair));
            let is_slow = L::bits(least.less_than(closest.distance));
            let mut touches =
                closest.distance.less_than(L::splat(soft::CONTACT_RANGE * body_pair.thickness));
            if EDGES && !body_pair.has_ropes {
                touches = touches & closest.is_within_edges();
            }
            is_deep |= L::bits(closest.distance.less_than(deep)) & is_slow & used != 0;
            self.add(pairs, (closest, L::bits(touches) & is_slow & used), run, body_pair);
            for lane in set_bits(!is_slow & used) {
                fast.push(pairs[lane]);
            }
        }
        let count = fast.len();
        fast.extend([list[0]; BRANCHES]);
        for first in (0..count).step_by(L::WIDTH) {
            let (pairs, used) = (&fast[first..], (1 << (count - first).min(L::WIDTH)) - 1);
            let start = Shape::<L, EDGES>::new(gather_fours(pairs, &island.starts));
            let first = start.closest();
            is_deep |= L::bits(first.distance.less_than(deep)) & used != 0;
            let (closest, touches) =
                sweep((start, first), Shape::new(gather_fours(pairs, &island.ends)), body_pair);
            self.add(pairs, (closest, L::bits(touches) & used), run, body_pair);
        }
        self.sweeper.fast = fast;
        self.sweeper.suspects.extend(is_deep.then_some(run.body_pair));
    }

    #[inline(always)]
    fn add<L: Lanes>(
        &mut self,
        pairs: &[Pair],
        (closest, lanes): (Closest<L>, u32),
        run: &Run,
        body_pair: &BodyPair,
    ) {
        let Closest { weights: [a, b, c, d], normal, .. } = closest;
        if lanes != 0 {
            let values = [a, b, c, d, normal.x, normal.y, normal.z];
            for lane in set_bits(lanes) {
                self.contacts.push(pairs[lane], (&values, lane), run, body_pair);
            }
        }
    }
}

/// Things that are nearer than this are in one place, in m.
fn noise(body_pair: &BodyPair) -> f32 {
    (1e-3 * body_pair.thickness).max(1e-6)
}

/// The plane that a pair is to be kept apart by, and whether it needs that.
#[inline(always)]
fn sweep<L: Lanes, const EDGES: bool>(
    (start, mut closest): (Shape<L, EDGES>, Closest<L>),
    end: Shape<L, EDGES>,
    body_pair: &BodyPair,
) -> (Closest<L>, L::Mask) {
    let (zero, one, thickness) = (L::zero(), L::splat(1.0), L::splat(body_pair.thickness));
    let (range, motion) =
        (L::splat(soft::CONTACT_RANGE * body_pair.thickness), end.moved(start, -one));
    let Shape([b, c, d]) = motion;
    let farthest = b.length_squared().max(c.length_squared()).max(d.length_squared());
    let scale = closest.distance.min(thickness);

    // Coincident points have no sides. A closed body has an outside, and other such pairs are ignored.
    let noise = L::splat(noise(body_pair));
    let (is_sided, is_unsided) =
        (noise.less_than(closest.distance), closest.distance.less_than(noise));
    let has_front = !EDGES && body_pair.are_closed;
    if has_front && L::any(is_unsided) {
        let front = (start.0[1] - start.0[0]).cross(start.0[2] - start.0[0]);
        let front = front * (one / front.length_squared().sqrt().max(L::splat(TINY)));
        closest.normal = Vector::select(is_unsided, front, closest.normal);
    }

    let mut gap = end.gap(closest.normal);
    let is_moving = (L::splat(0.0025) * scale * scale).less_than(farthest);
    let (mut time, level) = (zero, L::splat(0.2) * scale);
    let mut is_going = is_sided & is_moving & gap.less_than(range);
    for _ in 0..soft::MAX_ADVANCES {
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
        is_going = is_going
            & time.less_than(one)
            & (level + level).less_than(closest.distance)
            & gap.less_than(range);
    }

    // A body that is blowing up must not take the others along.
    let is_sane = farthest.less_than(L::splat(1e4));
    let mut touches = is_sane & closest.normal.dot(end.blend(closest.weights)).less_than(range);
    if !has_front {
        touches = touches & is_sided;
    }
    if EDGES && !body_pair.has_ropes {
        touches = touches & (closest.is_within_edges() | gap.less_than(level));
    }
    (closest, touches)
}
