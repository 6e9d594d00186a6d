//! The mid phase of faces, which finds the convex features that patches may touch.
//!
//! Pairs with static obstacles hold while each vertex stays within a margin of where it began the step. One that
//! leaves its margin gets a wider one, and its packets of patches are searched again. Pairs with moving obstacles
//! are found in each substep, from the relative motion, for the packets that those margins bring near them.

use pliant_core::internal::{self, Aabb, Obstacle, stage};

use super::SLOP;
use super::bounds::{Boxes, CHUNK, between, bounds_of, extremes, swept};
use super::face_batches::Batches;
use super::face_contact::CornerRows;
use super::face_pairs::{NearObstacle, PairList, Query};
use super::patch_packets::PatchGroup;
use super::wide_bvh::Walk;
use crate::block::{point_rows, points_at, registers};
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::rigid::Placed;
use crate::solver::{Member, RunStage, Substep};

/// What one group of patches may touch in a step.
#[derive(Default)]
pub(crate) struct FacePairs {
    pub(super) fixed: PairList,
    pub(super) moving: PairList,
    pub(super) batches: Batches,
    pub(super) rows: Box<[CornerRows; 3]>,
    /// What each moving obstacle sweeps in the substep.
    sweeps: Boxes,
    packets: Vec<PacketState>,
}

#[derive(Clone, Copy)]
struct PacketState {
    /// The margin that it was last searched with, and where the features of that search begin.
    margin: f32,
    first_feature: usize,
    is_near_moving: bool,
}

/// Keeps each vertex's margin: what its speed suggests at first, and twice its travel if that is more.
impl RunStage for stage::RecordPositions {
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        let (Member { body, scratch, .. }, mut has_escaped) = (member, false);
        vectorize!(L, || {
            let (shift, pad) =
                (Vector::<L>::splat(body.input.shift), L::splat(member.face_margin()));
            let duration = L::splat(body.input.h * body.input.substeps as f32);
            for block in body.layout.tiles[tile].blocks.clone() {
                let ([positions, velocities], margins) =
                    (&scratch.saved[block], &scratch.margins[block]);
                for lane in registers::<L>() {
                    let (position, first) =
                        (points_at::<L>(&body.points, block, lane).0, positions.load(lane) - shift);
                    let (travel, mut margin) =
                        ((position - first).length_squared(), margins.load::<L>(lane));
                    let escapes = (margin * margin).less_than(travel);
                    if at.substep == 0 {
                        let expected = (velocities.load::<L>(lane) * duration).length_squared();
                        margin = travel.max(expected).sqrt() * L::splat(1.25) + pad;
                    } else if L::any(escapes) {
                        (margin, has_escaped) =
                            (L::select(escapes, travel.sqrt() * L::splat(2.0), margin), true);
                    } else {
                        continue;
                    }
                    margins.store(lane, margin);
                    L::store_points(
                        first.join(margin),
                        &point_rows(&scratch.firsts)[block][lane..],
                    );
                }
            }
        });
        scratch.has_escaped[tile].set(has_escaped);
    }
}

impl FacePairs {
    /// The obstacles that were touched in the step.
    pub(super) fn touched(&self) -> impl Iterator<Item = u32> {
        let all = self.fixed.obstacles.iter().chain(&self.moving.obstacles);
        all.filter(|near| near.is_touched.get()).map(|near| near.index)
    }
}

fn feature_bounds(obstacle: &Obstacle) -> Aabb {
    obstacle.leaf_shape.convex_features().tree.bounds().grown(obstacle.clearance)
}

fn reach_of(obstacle: &Obstacle, margin: f32) -> Aabb {
    feature_bounds(obstacle).placed_at(obstacle.centre, obstacle.axes).grown(margin)
}

impl Member<'_> {
    pub(super) fn face_margin(self) -> f32 {
        internal::contact::FACE_PAD * internal::shell(&self.body.layout.shared).radius + 10.0 * SLOP
    }

    /// Brings a group's pairs up to date.
    pub(super) fn update_pairs<L: Lanes>(self, group: usize, is_first: bool, all: &mut FacePairs) {
        let layout = &self.body.layout;
        let mut tiles = if group < layout.tiles.len() { group..group + 1 } else { 0..group };
        if is_first {
            self.open_pairs::<L>(
                tiles.clone().map(|tile| self.body.bounds_of(tile)).fold(Aabb::EMPTY, Aabb::union),
                all,
            );
        }
        let Some(any) = all.fixed.obstacles.first().or(all.moving.obstacles.first()) else {
            return;
        };
        // A body that is blowing up would pair everything with everything.
        let widest = 4.0 * self.body.input.obstacles[any.index as usize].reach;
        let group = &layout.patch_groups()[group];
        if self.place_obstacles(all) || is_first {
            all.fixed.clear_pairs();
            all.packets.clear();
            all.packets.resize(
                group.packets.len(),
                PacketState { margin: -1.0, first_feature: 0, is_near_moving: false },
            );
            self.search_packets::<L>(group, widest, all);
        } else if tiles.any(|tile| self.scratch.has_escaped[tile].get()) {
            self.search_packets::<L>(group, widest, all);
        }
        if !all.moving.obstacles.is_empty() {
            vectorize!(L, || self.search_moving::<L>(group, widest, all));
        }
    }

    /// Lists the obstacles that a group within `bounds` may meet.
    fn open_pairs<L: Lanes>(self, bounds: Aabb, FacePairs { fixed, moving, .. }: &mut FacePairs) {
        let obstacles = &self.body.input.obstacles;
        fixed.obstacles.clear();
        moving.obstacles.clear();
        for (index, obstacle) in (0..).zip(obstacles).filter(|(_, it)| it.meets_faces) {
            let region = bounds.seen_from(obstacle.centre, obstacle.axes).grown(obstacle.reach);
            let mut walk = Walk::new(&obstacle.leaf_shape.convex_features().wide);
            if vectorize!(L, || walk.next_overlap::<L>(region, obstacle.lifted_radius)).is_some() {
                let list = if obstacle.rigid.is_some() { &mut *moving } else { &mut *fixed };
                let placed = Placed::new(obstacle, self.motions);
                list.obstacles.push(NearObstacle {
                    index,
                    placed,
                    margin: obstacle.travel,
                    is_sensor: obstacle.is_sensor,
                    is_touched: false.into(),
                });
            }
        }
        for list in [fixed, moving] {
            list.clear_pairs();
            list.reaches.reset(list.obstacles.len());
            for (place, near) in list.obstacles.iter().enumerate() {
                list.reaches.set(place, reach_of(&obstacles[near.index as usize], near.margin));
            }
        }
    }

    /// Moves the obstacles on. Returns whether soft bodies have thrown one out of its margin.
    fn place_obstacles(self, FacePairs { moving, sweeps, .. }: &mut FacePairs) -> bool {
        let mut has_escaped = false;
        sweeps.reset(moving.obstacles.len());
        for (place, near) in moving.obstacles.iter_mut().enumerate() {
            let obstacle = &self.body.input.obstacles[near.index as usize];
            near.placed = Placed::new(obstacle, self.motions);
            let (now, features) = (near.placed.frames[1], feature_bounds(obstacle));
            sweeps.set(place, swept(features, &near.placed.frames).grown(self.face_margin()));
            let turned =
                (now.axes - obstacle.axes).abs() * features.min.abs().max(features.max.abs());
            let travel = now.centre.distance(obstacle.centre) + turned.length();
            if obstacle.mass > 0.0 && travel > near.margin {
                (near.margin, has_escaped) = (2.0 * travel + self.face_margin(), true);
                moving.reaches.set(place, reach_of(obstacle, near.margin));
            }
        }
        has_escaped
    }

    /// Searches for the packets whose vertices have wider margins than they were last searched with.
    fn search_packets<L: Lanes>(self, group: &PatchGroup, widest: f32, all: &mut FacePairs) {
        let FacePairs { fixed, moving, packets, .. } = all;
        let (old_pairs, had_pairs, mut is_stale) =
            (fixed.pairs.each_ref().map(Vec::len), !fixed.features.is_empty(), false);
        vectorize!(L, || for (packet, state) in packets.iter_mut().enumerate() {
            let slots = &group.slots[group.packets[packet].slots.clone()];
            let extremes =
                extremes(slots.iter().map(|&slot| self.scratch.firsts[slot as usize].get()));
            let margin = Lanes::min(extremes[1].as_array()[3], widest);
            if margin <= state.margin {
                continue;
            }
            let query = Query { group, packet, bounds: between(extremes), margin };
            let (region, mut is_near_moving) = (query.bounds.grown(margin), false);
            for chunk in moving.reaches.chunks() {
                is_near_moving |= moving.reaches.overlaps::<L>(chunk, region) != 0;
            }
            *state = PacketState { margin, first_feature: fixed.features.len(), is_near_moving };
            for chunk in fixed.reaches.chunks() {
                for place in set_bits(fixed.reaches.overlaps::<L>(chunk, region)) {
                    self.find_pairs::<L, false>(query, chunk * CHUNK + place, fixed);
                    is_stale |= had_pairs;
                }
            }
        });
        for (kind, old) in old_pairs.into_iter().enumerate() {
            if is_stale {
                let packet_of =
                    |feature: u32| &packets[fixed.features[feature as usize].packet as usize];
                fixed.pairs[kind]
                    .retain(|pair| pair.feature as usize >= packet_of(pair.feature).first_feature);
            }
            if is_stale || fixed.pairs[kind].len() != old {
                fixed.forget_tangents(kind);
            }
        }
    }

    #[inline(always)]
    fn search_moving<L: Lanes>(self, group: &PatchGroup, widest: f32, all: &mut FacePairs) {
        let (FacePairs { moving, sweeps, packets, .. }, margin) = (all, self.face_margin());
        moving.clear_pairs();
        for (packet, state) in packets.iter().enumerate() {
            if !state.is_near_moving {
                continue;
            }
            let slots =
                group.slots[group.packets[packet].slots.clone()].iter().map(|&slot| slot as usize);
            let before = bounds_of(slots.clone().map(|slot| self.scratch.starts[slot].get()));
            let now = bounds_of(slots.map(|slot| self.body.points[slot].get()));
            let allowed = before.grown(widest);
            let bounds =
                before.union(Aabb { min: now.min.max(allowed.min), max: now.max.min(allowed.max) });
            for chunk in sweeps.chunks() {
                for place in set_bits(sweeps.overlaps::<L>(chunk, bounds)) {
                    self.find_pairs::<L, true>(
                        Query { group, packet, bounds, margin },
                        chunk * CHUNK + place,
                        moving,
                    );
                }
            }
        }
        (0..2).for_each(|kind| moving.forget_tangents(kind));
    }
}
