//! CCD by conservative advancement: makes a contact of each pair where it first comes close.
//!
//! It advances as far as the plane between the closest points is sure to keep the sides apart, and then finds
//! those anew (Mirtich, "Impulse-based dynamic simulation of rigid body systems", 1996). So a pair that has
//! crossed is pushed back to the side that it came from, and one that only slid past is left alone.

use std::cell::Cell;

use pliant_core::internal::{BRANCHES, BodyPair, soft};

use super::PairList;
use super::contacts::Found;
use super::regions::MAX_REGIONS;
use super::search::{Pairs, Run};
use super::shape::{Closest, Pair, Shape, margin};
use super::soft_island::SoftIsland;
use crate::constraint::TINY;
use crate::lanes::{Lanes, Point, Vector, set_bits, vectorize};
use crate::scatter::gather_fours;

#[derive(Default)]
pub(super) struct Sweeper {
    /// The round's new contacts, by region.
    pub found: Vec<Vec<Found>>,
    dirty: Vec<Pair>,
    /// The pairs that moved too far to be judged by their end alone.
    fast: Vec<Pair>,
}

impl Sweeper {
    /// Finds the contacts of the dirty vertices, or of all.
    pub fn sweep<L: Lanes>(
        &mut self,
        pairs: &Pairs,
        island: &SoftIsland,
        pair_list: PairList,
        takes_all: bool,
    ) {
        self.found.resize_with(MAX_REGIONS, Vec::new);
        self.found[..2 << island.regions.depth].iter_mut().for_each(Vec::clear);
        let mut list = std::mem::take(&mut self.dirty);
        let is_dirty = |node: u32| island.marks[node as usize].is_dirty.get();
        for run in &pairs.runs {
            list.clear();
            for group in &pairs.groups[run.groups.clone()] {
                let all = || &pairs.list[group.pairs.start as usize..group.pairs.end as usize];
                if takes_all {
                    list.extend_from_slice(all());
                } else if is_dirty(group.nodes[0]) | is_dirty(group.nodes[1]) {
                    let mut kept = list.len();
                    list.extend_from_slice(all());
                    for &pair in all() {
                        list[kept] = pair;
                        kept += usize::from(island.has_any(pair, |flags| &flags.dirty));
                    }
                    list.truncate(kept);
                }
            }
            let Some(&first) = list.first() else { continue };
            list.extend([first; BRANCHES]);
            let body_pair = &pair_list.body_pairs[run.body_pair];
            if run.are_edges {
                vectorize!(L, || self.sweep_run::<L, true>(&list, run, body_pair, island));
            } else {
                vectorize!(L, || self.sweep_run::<L, false>(&list, run, body_pair, island));
            }
        }
        self.dirty = list;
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
        let (count, mut fast) = (list.len() - BRANCHES, std::mem::take(&mut self.fast));
        fast.clear();
        for first in (0..count).step_by(L::WIDTH) {
            let (pairs, used) = (&list[first..], (1 << (count - first).min(L::WIDTH)) - 1);
            let ends_and_travel = gather_fours::<L>(pairs, &island.ends);
            let closest = Shape::<L, EDGES>::new(ends_and_travel).closest();
            let least =
                L::splat(1.5) * margin::<L, EDGES>(ends_and_travel) + L::splat(noise(body_pair));
            let is_slow = L::bits(least.less_than(closest.distance));
            let mut touches =
                closest.distance.less_than(L::splat(soft::CONTACT_RANGE * body_pair.thickness));
            if EDGES && !body_pair.has_ropes {
                touches = touches & closest.is_within_edges();
            }
            self.add(pairs, (closest, L::bits(touches) & is_slow & used), run, island);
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
            let (closest, touches) =
                sweep((start, first), Shape::new(gather_fours(pairs, &island.ends)), body_pair);
            self.add(pairs, (closest, L::bits(touches) & used), run, island);
        }
        self.fast = fast;
    }

    #[inline(always)]
    fn add<L: Lanes>(
        &mut self,
        pairs: &[Pair],
        (closest, lanes): (Closest<L>, u32),
        run: &Run,
        island: &SoftIsland,
    ) {
        let Closest { weights: [a, b, c, d], normal, .. } = closest;
        if lanes == 0 {
            return;
        }
        let planes = [const { [const { Cell::new(Point::ZERO) }; 2] }; BRANCHES];
        L::scatter([a, b, c, d], |lane, point| planes[lane][0].set(point));
        L::scatter(normal.join(L::zero()), |lane, point| planes[lane][1].set(point));
        let body_pair = 2 * run.body_pair as u32 + u32::from(run.is_reversed);
        for lane in set_bits(lanes).map(|lane| lane % BRANCHES) {
            let ([weights, normal], pair) = (planes[lane].each_ref().map(Cell::get), pairs[lane]);
            let [x, y, z, _] = normal.to_array();
            self.found[island.regions.of(pair)].push(Found {
                pair,
                weights,
                normal: [x, y, z],
                body_pair,
            });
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
