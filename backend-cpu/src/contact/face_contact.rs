//! The contact of a point on a patch with an obstacle that does not yield, in lanes.

use glam::Vec3;
use pliant_core::internal::contact::{LONGEST_LEVER, MAX_DRIFT};
use pliant_core::internal::{self, BLOCK_VERTICES, Touch};

use super::SLOP;
use super::face_batches::Batch;
use super::face_pairs::NearObstacle;
use super::patch_packets::PACKET;
use super::response::is_gradual;
use crate::block::{self, PointRow, Row, VectorRow, registers};
use crate::lanes::{Lanes, Vector, set_bits};
use crate::solver::Member;

/// One corner of each patch of a batch, copied into rows. A gather for each field would take twice as long.
#[derive(Default)]
pub(super) struct CornerRows {
    points: PointRow,
    starts: PointRow,
    firsts: PointRow,
    velocity: VectorRow,
    /// Its cached plane, with the static friction and how far that last pushed it out.
    normal: VectorRow,
    level: Row,
    friction: Row,
    load: Row,
}

impl CornerRows {
    #[inline(never)]
    fn fill(&self, Member { body, scratch, .. }: Member, slots: &[u32]) {
        let (points, starts, velocities, planes) =
            (&body.points[..], &scratch.starts[..], &body.velocities[..], &scratch.planes[..]);
        let (firsts, is_gradual) = (&scratch.firsts[..], is_gradual(&body.input));
        for (to, &slot) in (0..PACKET).zip(slots) {
            let (slot, block, from) =
                (slot as usize, slot as usize / BLOCK_VERTICES, slot as usize % BLOCK_VERTICES);
            let (plane, value) = (&planes[block], |row: &Row| row.0[from].get());
            self.points[to].set(points[slot].get());
            self.starts[to].set(starts[slot].get());
            self.firsts[to].set(firsts[slot].get());
            self.velocity.store::<f32>(to, velocities[block].load(from));
            self.normal.store::<f32>(to, plane.normal.load(from));
            let deferred = if is_gradual { Lanes::max(-value(&plane.gap), 0.0) } else { 0.0 };
            self.level.store(to, value(&plane.level) - deferred);
            self.friction.store(to, value(&plane.static_friction));
            self.load.store(to, value(&plane.last_depth) * value(&plane.touched));
        }
    }

    /// Copies back the positions and velocities that have a bit.
    #[inline(never)]
    fn write_back(&self, Member { body, .. }: Member, slots: &[u32; PACKET], lanes: u32) {
        let (points, velocities) = (&body.points[..], &body.velocities[..]);
        for lane in set_bits(lanes).map(|lane| lane % PACKET) {
            let (slot, Vector { x, y, z }) = (slots[lane] as usize, self.velocity.load(lane));
            points[slot].set(self.points[lane].get());
            block::set(velocities, slot, [x, y, z]);
        }
    }

    /// The share of a push of this squared length that moves it. A vertex at rest may stick to its cached plane so
    /// hard that the push only unloads it. Moving it all the same would let it creep past its friction.
    #[inline(always)]
    fn yielding<L: Lanes>(&self, lane: usize, squared_push: L) -> L {
        let (velocity, friction) = (self.velocity.load::<L>(lane), self.friction.load::<L>(lane));
        let is_stopped = velocity.length_squared().less_than(L::splat(f32::MIN_POSITIVE));
        let limit = self.load.load::<L>(lane) * friction;
        let sticks =
            (squared_push * (L::splat(1.0) + friction * friction)).less_than(limit * limit);
        L::select(is_stopped & sticks, L::zero(), L::splat(1.0))
    }

    /// A position and a velocity, once they are out of its cached plane.
    #[inline(always)]
    fn above_plane<L: Lanes>(
        &self,
        lane: usize,
        [position, velocity]: [Vector<L>; 2],
    ) -> [Vector<L>; 2] {
        let normal = self.normal.load::<L>(lane);
        let depth = self.level.load::<L>(lane) - normal.dot(position);
        let closing = (-normal.dot(velocity)).max(L::zero()).only_where(L::zero().less_than(depth));
        [position + normal * depth.max(L::zero()), velocity + normal * closing]
    }
}

/// One corner of each lane's patch.
#[derive(Clone, Copy)]
struct Corner<L> {
    weight: L,
    position: Vector<L>,
    inv_mass: L,
    /// Its position as the substep began, and as the step did.
    start: Vector<L>,
    first: Vector<L>,
    velocity: Vector<L>,
}

impl<L: Lanes> Corner<L> {
    #[inline(always)]
    fn load(rows: &CornerRows, weights: &Row, lane: usize) -> Self {
        let (position, inv_mass) = Vector::split(L::load_points(&rows.points[lane..]));
        let start = Vector::split(L::load_points(&rows.starts[lane..])).0;
        Self {
            weight: weights.load(lane),
            position,
            inv_mass,
            start,
            first: Vector::split(L::load_points(&rows.firsts[lane..])).0,
            velocity: rows.velocity.load(lane),
        }
    }
}

/// The sum of a vector over the corners, by their weights.
#[inline(always)]
fn blend<L: Lanes>(corners: &[Corner<L>], of: impl Fn(&Corner<L>) -> Vector<L>) -> Vector<L> {
    let mut sum = of(&corners[0]) * corners[0].weight;
    for corner in &corners[1..] {
        sum = sum + of(corner) * corner.weight;
    }
    sum
}

/// A corner of weight `b` and inverse mass `w` moves by its gain `b w` times this `1 / Σ b² w`, which is capped beside pins.
#[inline(always)]
fn effective_mass<L: Lanes>(corners: &[Corner<L>], gains: &[L]) -> L {
    let (mut sum, mut largest) = (L::zero(), L::splat(1e-30));
    for (corner, &gain) in corners.iter().zip(gains) {
        (sum, largest) = (sum + gain * corner.weight, largest.max(gain));
    }
    L::splat(1.0) / sum.max(largest * L::splat(LONGEST_LEVER.recip()))
}

/// What solves the batches of one pass.
#[derive(Clone, Copy)]
pub(super) struct FaceSolver<'a> {
    pub member: Member<'a>,
    pub obstacles: &'a [NearObstacle],
    pub may_bounce: bool,
    pub rows: &'a [CornerRows; 3],
}

impl FaceSolver<'_> {
    /// Projects the contacts of patches with `N` corners.
    #[inline(always)]
    pub fn solve<L: Lanes, const N: usize>(self, batch: &Batch) {
        for (rows, slots) in self.rows[..N].iter().zip(&batch.slots) {
            rows.fill(self.member, &slots[..batch.count]);
        }
        let mut moved = [0; N];
        for lane in registers::<L>().take_while(|&lane| lane < batch.count) {
            self.project::<L, N>(batch, lane, &mut moved);
        }
        for ((rows, slots), lanes) in self.rows.iter().zip(&batch.slots).zip(moved) {
            rows.write_back(self.member, slots, lanes);
        }
    }

    /// Sets a bit in `moved` for each corner that it changes. Lanes beyond the batch's count hold stale values.
    #[inline(always)]
    fn project<L: Lanes, const N: usize>(self, batch: &Batch, lane: usize, moved: &mut [u32; N]) {
        let (Member { body, scratch, .. }, zero) = (self.member, L::zero());
        let mut corners = [Corner::load(&self.rows[0], &batch.weights.0[0], lane); N];
        for (i, corner) in corners.iter_mut().enumerate().skip(1) {
            *corner = Corner::load(&self.rows[i], &batch.weights.0[i], lane);
        }
        let slot =
            |corner: usize, i: usize| batch.slots[corner][(lane + i).min(batch.count - 1)] as usize;
        let (normal, surface) = (batch.normal.load::<L>(lane), batch.velocity.load::<L>(lane));
        let (start, inv_h) = (blend(&corners, |it| it.start), L::splat(body.input.inv_h));
        let old_depth = batch.levels[0].load::<L>(lane) - normal.dot(start);
        let depth = batch.levels[1].load::<L>(lane)
            - normal.dot(blend(&corners, |it| it.position))
            - (old_depth - L::splat(body.input.depenetration)).max(zero);

        let (scales, mut scale) = (internal::friction_scales(&body.layout.shared), L::splat(1.0));
        if !scales.is_empty() {
            scale = zero;
            for (index, corner) in corners.iter().enumerate() {
                scale = scale + L::from_fn(|i| scales[slot(index, i)]) * corner.weight;
            }
        }
        let slip = blend(&corners, |it| it.velocity) - surface;
        let (approach, restitution) = (-normal.dot(slip), batch.material[2].load::<L>(lane));
        // A patch may cross the gap that it began with. Stopping it dead would make it chatter.
        let (mut closing, mut bounce) = (approach - (-old_depth).max(zero) * inv_h, zero);
        if self.may_bounce && L::any(zero.less_than(restitution)) {
            // This is the velocity from before the constraints, whose pull is no impact.
            let mut predicted = Vector::zero();
            for (index, corner) in corners.iter().enumerate() {
                let [x, y, z] = [0, 1, 2].map(|axis| {
                    L::from_fn(|i| block::get(&scratch.predicted, slot(index, i))[axis])
                });
                predicted = predicted + Vector::new(x, y, z) * corner.weight;
            }
            let impact = normal.dot(surface - (predicted - start) * inv_h);
            bounce = (restitution * impact)
                .only_where(L::splat(body.input.bounce_speed).less_than(impact));
            closing = L::select(zero.less_than(bounce), approach + bounce, closing);
        }
        // Contacts that share a corner disturb each other, so friction also takes back the step's drift.
        let drift = blend(&corners, |it| it.start - it.first) - batch.carried.load(lane);
        let drift = drift - normal * normal.dot(drift);
        let is_anchored = drift.length_squared().less_than(L::splat(MAX_DRIFT * MAX_DRIFT));
        let sliding = slip + normal * approach + drift * inv_h.only_where(is_anchored);
        let closing = closing.max(zero);
        let (speed, load) = (sliding.length_squared().sqrt(), closing * scale);
        let slides = (batch.material[1].load::<L>(lane) * load).less_than(speed);
        let slowed = Vector::select(
            slides,
            sliding * (batch.material[0].load::<L>(lane) * load / speed),
            sliding,
        );
        // It also goes back by what friction takes, or what sticks would creep.
        let shift = normal * depth.max(zero) - slowed * L::splat(body.input.h);
        let kick = normal * closing - slowed;

        let (mut gains, mut free) = ([zero; N], zero);
        for (gain, corner) in gains.iter_mut().zip(&corners) {
            *gain = corner.weight * corner.inv_mass;
            free = free + corner.weight.only_where(zero.less_than(*gain));
        }
        let counts = L::splat(-SLOP).less_than(depth) & L::splat(1e-3).less_than(free);
        let touching = L::bits(counts) & ((1 << (batch.count - lane)) - 1);
        let mass = effective_mass(&corners, &gains);
        if body.input.reports {
            let impulses = VectorRow::default();
            impulses.store(lane, kick * (mass / free));
            set_bits(touching).for_each(|i| self.report::<N>(batch, lane + i, &impulses));
        }
        // A corner that sticks is a fulcrum, and must also bear the larger force that the others then need.
        let (free_gains, mut mass) = (gains, mass);
        for _ in 0..2 {
            let (push, mut sum) = (shift.length_squared() * mass * mass, zero);
            for ((gain, free), rows) in gains.iter_mut().zip(free_gains).zip(self.rows) {
                *gain = free * rows.yielding(lane, push * free * free);
                sum = sum + *gain;
            }
            mass = L::select(zero.less_than(sum), effective_mass(&corners, &gains), mass);
        }
        for (i, corner) in corners.iter().enumerate() {
            let (rows, share) = (&self.rows[i], gains[i] * mass);
            let [position, velocity] = rows.above_plane(
                lane,
                [corner.position + shift * share, corner.velocity + kick * share],
            );
            // Overlaps are left without speed, so contacts that undo each other could leave a still corner with one.
            let mean = (position - corner.start) * inv_h;
            let is_still = (L::splat(4.0) * (mean - surface).length_squared())
                .less_than((velocity - surface).length_squared());
            let velocity = Vector::select(
                is_still & bounce.less_than(L::splat(f32::MIN_POSITIVE)),
                mean,
                velocity,
            );
            L::store_points(position.join(corner.inv_mass), &rows.points[lane..]);
            rows.velocity.store(lane, velocity);
            moved[i] |= (touching & L::bits(zero.less_than(gains[i]))) << lane;
        }
        set_bits(touching)
            .for_each(|i| self.obstacles[batch.obstacles[lane + i] as usize].is_touched.set(true));
    }

    #[cold]
    fn report<const N: usize>(self, batch: &Batch, lane: usize, impulses: &VectorRow) {
        let Member { body, scratch, .. } = self.member;
        let [point, normal, impulse] =
            [&batch.point, &batch.normal, impulses].map(|row| Vec3::from(row.load::<f32>(lane)));
        let obstacle = self.obstacles[batch.obstacles[lane] as usize].index;
        for (slots, weights) in batch.slots[..N].iter().zip(&batch.weights.0) {
            let (slot, weight) = (slots[lane], weights.load::<f32>(lane));
            if weight * body.inv_mass(slot as usize) > 0.0 {
                let tile = body.layout.tile_of(slot as usize);
                let place = slot as usize - body.layout.tiles[tile].slots().start;
                let touch = Touch { slot, obstacle, point, normal, impulse: impulse * weight };
                scratch.contacts[tile].lock().records[place].add(touch);
            }
        }
    }
}
