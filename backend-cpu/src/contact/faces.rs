//! The narrow phase of faces, and a Gauss-Seidel pass over their contacts.
//!
//! Each pair keeps a tangent plane, which is found in lanes and lasts until its corners have moved. A patch
//! that lies on its plane is solved against it. One that arrives from further off gets CCD.

use glam::{Mat3, Vec3};

use super::SLOP;
use super::convex_feature::sweep;
use super::face_batches::{Batch, Batches, FaceContact};
use super::face_contact::{CornerRows, FaceSolver};
use super::face_pairs::{FacePair, NearFeature, NearObstacle, PairList, Tangents};
use super::narrow_phase::NarrowPhase;
use super::patch_packets::PACKET;
use super::witness::{Feature, witness};
use crate::block::{VectorRow, registers};
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::rigid::Frame;
use crate::solver::Member;

/// One pass over a group's pairs.
struct FacePass<'a> {
    member: Member<'a>,
    obstacles: &'a [NearObstacle],
    features: &'a [NearFeature],
    rows: &'a [CornerRows; 3],
    /// Whether those obstacles move.
    moves: bool,
    /// How far a corner may move before a plane is found again, in m.
    tolerance: f32,
    substep: u32,
    may_bounce: bool,
    /// Whether any obstacle of the body is dynamic or may pinch. The manifolds of corners then get all hits, so that it
    /// does not push a patch through another.
    is_coupled: bool,
    has_sensors: bool,
}

impl Member<'_> {
    /// Solves the face contacts of a tile, or of the seams if `group` is past the tiles.
    pub(super) fn solve_faces<L: Lanes>(self, group: usize, substep: u32, pass: u32) {
        let all = &mut *self.scratch.face_pairs[group].lock();
        self.update_pairs::<L>(group, (substep, pass) == (0, 0), all);
        for (PairList { obstacles, features, pairs, tangents, .. }, moves) in
            [(&mut all.fixed, false), (&mut all.moving, true)]
        {
            if features.is_empty() {
                continue;
            }
            let (tolerance, may_bounce) = (2.0 * self.face_margin(), pass == 0);
            let is_coupled = self.body.input.couples_faces;
            let pass = FacePass {
                member: self,
                obstacles,
                features,
                rows: &all.rows,
                moves,
                tolerance,
                substep,
                may_bounce,
                is_coupled,
                has_sensors: obstacles.iter().any(|near| near.is_sensor),
            };
            pass.solve::<L, false, 2>(&pairs[0], &mut tangents[0], &mut all.batches);
            pass.solve::<L, true, 3>(&pairs[1], &mut tangents[1], &mut all.batches);
        }
    }
}

impl FacePass<'_> {
    /// `N` is the number of corners.
    fn solve<L: Lanes, const IS_POINT: bool, const N: usize>(
        &self,
        pairs: &[FacePair],
        all: &mut [Tangents],
        batches: &mut Batches,
    ) {
        vectorize!(L, || for (pairs, tangents) in pairs.chunks(PACKET).zip(all) {
            let mut padded = [pairs[0]; PACKET];
            let full = pairs.as_array().unwrap_or_else(|| {
                padded[..pairs.len()].copy_from_slice(pairs);
                &padded
            });
            let near = self.near_planes::<L, IS_POINT, N>(full, tangents);
            for lane in set_bits(near & ((1 << pairs.len()) - 1)).map(|lane| lane % PACKET) {
                let pair = &full[lane];
                let obstacle =
                    || &self.obstacles[self.features[pair.feature as usize].obstacle as usize];
                if tangents.is_contact >> lane & 1 == 1
                    && !(self.has_sensors && obstacle().is_sensor)
                {
                    let levels = [tangents.levels[0].load(lane), tangents.levels[1].load(lane)];
                    let plane = [tangents.normal.load(lane), tangents.point.load(lane)];
                    self.queue::<L, N>(
                        &self.contact(pair, tangents.weights.load(lane), plane, levels),
                        batches,
                    );
                } else if let Some(contact) = self.sweep_pair::<IS_POINT, N>(pair) {
                    self.queue::<L, N>(&contact, batches);
                }
            }
        });
        self.flush::<L, N>(batches);
    }

    #[inline(always)]
    fn queue<L: Lanes, const N: usize>(&self, contact: &FaceContact, batches: &mut Batches) {
        while !batches.add::<N>(contact, &self.member.scratch.face_batches) {
            self.flush::<L, N>(batches);
        }
    }

    fn solver(&self) -> FaceSolver<'_> {
        FaceSolver {
            member: self.member,
            obstacles: self.obstacles,
            may_bounce: self.may_bounce,
            rows: self.rows,
        }
    }

    #[inline(never)]
    fn flush<L: Lanes, const N: usize>(&self, batches: &mut Batches) {
        let (solver, taken) = (self.solver(), &self.member.scratch.face_batches);
        vectorize!(L, || batches.drain::<N>(
            taken,
            #[inline(always)]
            |batch| solver.solve::<L, N>(batch)
        ));
    }

    /// Renews a packet's planes if it must, and returns a bit for each pair that may end behind its own.
    #[inline(always)]
    fn near_planes<L: Lanes, const IS_POINT: bool, const N: usize>(
        &self,
        pairs: &[FacePair; PACKET],
        tangents: &mut Tangents,
    ) -> u32 {
        let (ends, points) = (<[VectorRow; 3]>::default(), &self.member.body.points[..]);
        for lane in registers::<L>() {
            for corner in 0..N {
                let end = Vector::split(L::gather(|i| {
                    points[pairs[lane + i].slots[corner] as usize].get()
                }))
                .0;
                let moved = (end - tangents.corners[corner].load(lane)).length_squared();
                tangents.is_known &=
                    !L::any(L::splat(self.tolerance * self.tolerance).less_than(moved));
                ends[corner].store(lane, end);
            }
        }
        if !std::mem::replace(&mut tangents.is_known, true) {
            self.linearise::<L, IS_POINT, N>(pairs, tangents);
        }
        let mut near = 0;
        for lane in registers::<L>() {
            let mut point = Vector::<L>::zero();
            for (end, weights) in ends[..N].iter().zip(&tangents.weights.0) {
                point = point + end.load(lane) * weights.load(lane);
            }
            let height = tangents.normal.load(lane).dot(point) - tangents.levels[1].load(lane);
            near |= L::bits(height.less_than(L::splat(2.0 * SLOP))) << lane;
        }
        near & (tangents.is_contact | tangents.needs_sweep)
    }

    /// Finds the planes between the closest points, as the substep began.
    #[inline(always)]
    fn linearise<L: Lanes, const IS_POINT: bool, const N: usize>(
        &self,
        pairs: &[FacePair; PACKET],
        tangents: &mut Tangents,
    ) {
        let starts = &self.member.scratch.starts[..];
        (tangents.is_contact, tangents.needs_sweep) = (0, 0);
        for lane in registers::<L>() {
            let (mut patch, mut parts) =
                ([Vector::<L>::zero(); 3], [(Vector::<L>::zero(), L::zero()); 6]);
            for (corner, start) in patch[..N].iter_mut().enumerate() {
                *start = Vector::split(L::gather(|i| {
                    starts[pairs[lane + i].slots[corner] as usize].get()
                }))
                .0;
                tangents.corners[corner].store(lane, *start);
            }
            let mut placed = [&self.features[0].placed; PACKET];
            for (placed, pair) in placed.iter_mut().zip(&pairs[lane..][..L::WIDTH]) {
                *placed = &self.features[pair.feature as usize].placed;
            }
            for (index, part) in parts.iter_mut().enumerate() {
                if index < 4 || self.moves {
                    *part = Vector::split(L::gather(|i| placed[i][index]));
                }
            }
            let [
                (start, first),
                (end, second),
                (outwards, spread),
                (inside, clearance),
                (from, _),
                (to, _),
            ] = parts;
            let feature = Feature {
                ends: [start, end],
                radii: [first, second],
                outwards,
                spread,
                inside,
                clearance,
            };
            let found = witness::<L, IS_POINT>(&feature, patch);
            let (shift, Vector { x, y, z }) = (from + (to - from) * found.along, found.weights);
            tangents.weights.store(lane, found.weights);
            tangents.normal.store(lane, found.normal);
            tangents.point.store(lane, found.point + shift);
            tangents.levels[0].store(lane, found.level);
            tangents.levels[1].store(lane, found.level + found.normal.dot(shift));
            let depth = found.level - found.normal.dot(patch[0] * x + patch[1] * y + patch[2] * z);
            let (is_real, tolerance) =
                ((depth - L::splat(SLOP)).less_than(found.max_depth), L::splat(self.tolerance));
            let is_slow = shift.length_squared().less_than(L::splat(100.0) * tolerance * tolerance);
            if !self.is_coupled {
                tangents.is_contact |=
                    L::bits(is_real & is_slow & depth.abs().less_than(tolerance)) << lane;
            }
            tangents.needs_sweep |= L::bits(is_real | depth.less_than(L::splat(-SLOP))) << lane;
        }
    }

    #[inline(always)]
    fn contact(
        &self,
        pair: &FacePair,
        weights: Vector<f32>,
        [normal, point]: [Vector<f32>; 2],
        levels: [f32; 2],
    ) -> FaceContact {
        let NearFeature { obstacle, material, .. } = self.features[pair.feature as usize];
        let (mut velocity, mut carried) = (Vec3::ZERO, Vec3::ZERO);
        if self.moves {
            let (NearObstacle { index, placed, .. }, input) =
                (&self.obstacles[obstacle as usize], &self.member.body.input);
            let (first, point) = (&input.obstacles[*index as usize], Vec3::from(point));
            velocity = placed.velocity_at(point, input.h);
            carried = point - first.centre - first.axes * placed.frames[0].local(point);
        }
        FaceContact {
            slots: pair.slots,
            weights,
            normal,
            levels,
            material,
            obstacle,
            point,
            velocity,
            carried,
        }
    }

    /// Finds a pair's contact by CCD. Returns it, unless the manifolds of its corners have taken it.
    #[inline(never)]
    fn sweep_pair<const IS_POINT: bool, const N: usize>(
        &self,
        pair: &FacePair,
    ) -> Option<FaceContact> {
        let (member @ Member { body, scratch, .. }, feature) =
            (self.member, &self.features[pair.feature as usize]);
        let NearObstacle { index, ref placed, .. } = self.obstacles[feature.obstacle as usize];
        let (obstacle, [before, now]) = (&body.input.obstacles[index as usize], &placed.frames);
        let columns = |of: &dyn Fn(usize) -> Vec3| {
            let [a, b, c] = pair.slots;
            Mat3::from_cols(of(a as usize), of(b as usize), of(c as usize))
        };
        let start = columns(&|slot| member.start(slot));
        let local = |frame: &Frame, it: Mat3| {
            Mat3::from_cols(frame.local(it.x_axis), frame.local(it.y_axis), frame.local(it.z_axis))
        };
        let end = columns(&|slot| body.point(slot));
        let shape = &obstacle.leaf_shape.convex_features().convex_features[feature.index as usize];
        let mut hit =
            sweep::<IS_POINT>(shape, [local(before, start), local(now, end)], obstacle.clearance)?;
        let (is_fixed, normal) = (
            !(obstacle.responds() || obstacle.is_sensor || obstacle.may_pinch),
            now.axes * hit.normal,
        );
        let levels = [
            normal.dot(start * hit.weights) + hit.old_depth,
            normal.dot(end * hit.weights) + hit.depth,
        ];
        let [weights, axis, point] = [hit.weights, normal, now.world(hit.point)].map(Vector::from);
        let contact = self.contact(pair, weights, [axis, point], levels);
        if is_fixed && !self.is_coupled {
            return Some(contact);
        } else if is_fixed {
            let mut alone = Batch::default();
            alone.push(&contact);
            self.solver().solve::<f32, N>(&alone);
        }
        hit.depth -= normal.dot((columns(&|slot| body.point(slot)) - end) * hit.weights);
        let tiles = pair.slots.map(|slot| body.layout.tile_of(slot as usize));
        let (substep, may_bounce) = (self.substep, self.may_bounce && !is_fixed);
        for tile in (0..N).filter(|&i| !tiles[..i].contains(&tiles[i])).map(|i| tiles[i]) {
            let phase = NarrowPhase { member, tile, substep, may_bounce, index, obstacle, placed };
            phase.add(hit, &pair.slots, &mut scratch.contacts[tile].lock());
        }
        None
    }
}
