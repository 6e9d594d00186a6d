//! The vertex pass, which ends one substep and begins the next while a vertex is in registers.

use std::ops::Range;

use pliant_core::internal::{BLOCK_VERTICES, Input, Stage};

use super::member::Member;
use super::torque::CounterRotation;
use crate::block::{PointRow, VectorRow, point_rows, registers};
use crate::contact::{PlaneRules, Press};
use crate::lanes::{Lanes, Point, Rows, Vector, rounded_off};

/// Vertices that touch wait for a second loop, which takes those of this many blocks.
const BLOCKS_AT_ONCE: usize = 8;

/// What waits on the bench: the position, the inverse mass, the velocity and the press.
const WAITING_ROWS: usize = 11;

/// How free vertices move between constraints.
#[derive(Clone, Copy)]
pub(crate) struct Flying<L> {
    pub h: L,
    pub frequency: L,
    pub velocity_kept: L,
    /// In one substep.
    pub gain: Vector<L>,
}

impl<L: Lanes> Flying<L> {
    /// For the body of each lane.
    #[inline(always)]
    pub fn new<'a>(input: impl Fn(usize) -> &'a Input) -> Self {
        let h = L::from_fn(|lane| input(lane).h);
        Self {
            h,
            frequency: L::from_fn(|lane| input(lane).frequency),
            velocity_kept: L::from_fn(|lane| input(lane).velocity_kept),
            gain: Vector::from_fn(|lane| Vector::splat(input(lane).acceleration)) * h,
        }
    }

    /// Adding the correction, and not dividing the whole move by `h`, keeps what f32 rounds off a
    /// small move out of the velocity.
    #[inline(always)]
    pub fn corrected(&self, velocity: Vector<L>, correction: Vector<L>) -> Vector<L> {
        velocity + correction * self.frequency
    }

    /// The position and velocity after a substep. `pushed` is the velocity with all its gains.
    #[inline(always)]
    pub fn fly(
        &self,
        [position, velocity]: [Vector<L>; 2],
        pushed: Vector<L>,
        inv_mass: L,
    ) -> [Vector<L>; 2] {
        let is_free = L::zero().less_than(inv_mass);
        let velocity = Vector::select(is_free, pushed * self.velocity_kept, velocity);
        [position + velocity * self.h, velocity]
    }
}

/// A tile's vertices. The slices are equally long.
struct Pass<'a, L> {
    points: &'a [PointRow],
    velocities: &'a [VectorRow],
    predicted: &'a [VectorRow],
    starts: Option<&'a [PointRow]>,
    /// With the speed that each gives a kilogram.
    areas: Option<(&'a [VectorRow], L)>,
    /// What f32 has left out of each position, if the substeps are fine.
    excess: Option<&'a [VectorRow]>,
    /// With the first slot.
    counter_rotation: Option<(CounterRotation, usize)>,
    flying: Flying<L>,
}

impl Member<'_> {
    /// With `END`, this is `Stage::Velocities`. With `BEGIN`, it is `Stage::Integrate`, or goes on to that.
    pub(super) fn vertex_pass<L: Lanes, const END: bool, const BEGIN: bool>(self, tile: usize) {
        let blocks = self.body.layout.tiles[tile].blocks.clone();
        if END && self.body.input.is_fine {
            L::vectorize(
                #[inline(always)]
                || self.add_remainders::<L>(blocks.clone()),
            );
        }
        if (END && self.body.input.pivot.is_some()) || (BEGIN && self.body.input.is_fine) {
            self.pass_over::<L, END, BEGIN, true>(tile, blocks);
        } else {
            self.pass_over::<L, END, BEGIN, false>(tile, blocks);
        }
    }

    /// `EXTRAS` are the counter-rotation and compensated summation, which would slow the others' loop.
    fn pass_over<L: Lanes, const END: bool, const BEGIN: bool, const EXTRAS: bool>(
        self,
        tile: usize,
        blocks: Range<usize>,
    ) {
        L::vectorize(
            #[inline(always)]
            || {
                let mut pass = self.pass::<L, BEGIN>(tile, blocks.clone());
                if !EXTRAS {
                    (pass.counter_rotation, pass.excess) = (None, None);
                }
                if END && self.scratch.has_planes[tile].get() {
                    return self.pass_with_planes::<L, BEGIN>(&pass, blocks);
                }
                for block in 0..blocks.len() {
                    for lane in registers::<L>() {
                        let (position, inv_mass, [velocity, _]) = pass.load::<END>(block, lane);
                        pass.store::<BEGIN>(block, lane, [position, velocity], inv_mass);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn pass<L: Lanes, const BEGIN: bool>(&self, tile: usize, blocks: Range<usize>) -> Pass<'_, L> {
        let (body, scratch, input) = (self.body, self.scratch, &self.body.input);
        // A vertex takes a third of the force on each of its faces, and `areas` are doubled.
        let push = L::splat(scratch.gas_pressure.get() * input.h / 6.0);
        Pass {
            points: &point_rows(&body.points)[blocks.clone()],
            velocities: &body.velocities[blocks.clone()],
            predicted: &scratch.predicted[blocks.clone()],
            starts: (BEGIN && self.needs_starts(tile))
                .then(|| &point_rows(&scratch.starts)[blocks.clone()]),
            counter_rotation: input
                .pivot
                .map(|_| (scratch.counter_rotation.get(), blocks.start * BLOCK_VERTICES)),
            excess: (BEGIN && input.is_fine).then(|| &scratch.excess[blocks.clone()]),
            areas: (BEGIN && input.pressure > 0.0).then(|| (&scratch.areas[blocks], push)),
            flying: Flying::new(|_| input),
        }
    }

    fn needs_starts(self, tile: usize) -> bool {
        let is_read_elsewhere =
            self.body.layout.damps_from_starts() || self.stages().has(Stage::Contacts);
        self.body.keeps_starts()
            && (is_read_elsewhere || self.scratch.contacts[tile].lock().has_candidates())
    }

    #[inline(always)]
    fn pass_with_planes<L: Lanes, const BEGIN: bool>(self, pass: &Pass<L>, blocks: Range<usize>) {
        let (planes, input) = (&self.scratch.planes[blocks.clone()], &self.body.input);
        let gained = input.reports.then(|| &self.scratch.gained[blocks.clone()]);
        let (rules, mut bench) = (PlaneRules::new(|_| input), self.desk.bench.borrow_mut());
        let bench = bench.rows::<L, WAITING_ROWS>(BLOCKS_AT_ONCE * BLOCK_VERTICES / L::WIDTH);
        let mut places = [0u16; BLOCKS_AT_ONCE * BLOCK_VERTICES];
        for first in (0..blocks.len()).step_by(BLOCKS_AT_ONCE) {
            let mut waiting = 0;
            for (block, planes) in planes.iter().enumerate().skip(first).take(BLOCKS_AT_ONCE) {
                for lane in registers::<L>() {
                    let (position, inv_mass, velocities) = pass.load::<true>(block, lane);
                    let Some(press) = planes.press(lane, position, velocities, &rules) else {
                        pass.store::<BEGIN>(block, lane, [position, velocities[0]], inv_mass);
                        continue;
                    };
                    let rows = &mut bench[waiting];
                    rows[..4].copy_from_slice(&position.join(inv_mass));
                    rows.set_vector(4, velocities[0]);
                    rows[7..].copy_from_slice(&press.to_rows());
                    places[waiting] = ((block * BLOCK_VERTICES + lane) / L::WIDTH) as u16;
                    waiting += 1;
                }
            }
            for (rows, &place) in bench[..waiting].iter().zip(&places) {
                let slot = usize::from(place) * L::WIDTH;
                let (block, lane) = (slot / BLOCK_VERTICES, slot % BLOCK_VERTICES);
                let (press, state) =
                    (Press::from_rows(&rows[7..]), [rows.vector(0), rows.vector(4)]);
                let state = planes[block].push(lane, press, state, gained.map(|all| &all[block]));
                pass.store::<BEGIN>(block, lane, state, rows[3]);
            }
        }
    }

    /// Gives the vertices what f32 has rounded off their corrections, and clears that.
    #[inline(always)]
    fn add_remainders<L: Lanes>(self, blocks: Range<usize>) {
        let frequency = L::splat(self.body.input.frequency);
        for block in blocks {
            let (sums, velocities) =
                (&point_rows(&self.body.remainders)[block], &self.body.velocities[block]);
            let excess = &self.scratch.excess[block];
            for lane in registers::<L>() {
                let (sum, _) = Vector::split(L::load_points(&sums[lane..]));
                velocities.store(lane, velocities.load(lane) + sum * frequency);
                excess.store(lane, excess.load(lane) + sum);
            }
            sums.iter().for_each(|sum| sum.set(Point::ZERO));
        }
    }

    pub(super) fn pull_tethers<L: Lanes>(self, tile: usize) {
        let Self { body, scratch, .. } = self;
        let blocks = body.layout.tiles[tile].blocks.clone();
        let Some(tethers) = &body.layout.tethers else { return };
        let starts = body
            .layout
            .damps_from_starts()
            .then_some([&scratch.anchor_starts[..], &scratch.starts]);
        L::vectorize(
            #[inline(always)]
            || {
                tethers.solve::<L>(
                    blocks,
                    [&scratch.anchors, &body.points, &body.remainders],
                    starts,
                    body.input.frequency,
                )
            },
        );
    }
}

impl<L: Lanes> Pass<'_, L> {
    /// The position, the inverse mass, and the velocity after and before the constraints.
    #[inline(always)]
    fn load<const END: bool>(&self, block: usize, lane: usize) -> (Vector<L>, L, [Vector<L>; 2]) {
        let (mut position, inv_mass) = Vector::split(L::load_points(&self.points[block][lane..]));
        let approach = self.velocities[block].load(lane);
        let predicted = self.predicted[block].load(lane);
        let mut correction = position - predicted;
        if END && let Some((counter_rotation, first)) = &self.counter_rotation {
            let (slot, origin) =
                (first + block * BLOCK_VERTICES + lane, predicted - approach * self.flying.h);
            let shift = counter_rotation.shift(slot, origin, inv_mass);
            (position, correction) = (position + shift, correction + shift);
        }
        let velocity = if END { self.flying.corrected(approach, correction) } else { approach };
        (position, inv_mass, [velocity, approach])
    }

    #[inline(always)]
    fn store<const BEGIN: bool>(
        &self,
        block: usize,
        lane: usize,
        mut state: [Vector<L>; 2],
        inv_mass: L,
    ) {
        if BEGIN {
            if let Some(starts) = self.starts {
                L::store_points(state[0].join(inv_mass), &starts[block][lane..]);
            }
            let mut pushed = state[1] + self.flying.gain;
            if let Some((areas, push)) = self.areas {
                pushed = pushed + areas[block].load(lane) * (push * inv_mass);
            }
            let start = state[0];
            state = self.flying.fly(state, pushed, inv_mass);
            if let Some(excess) = self.excess {
                // Compensated summation, or a slow vertex would never get past its last bit.
                let shift = state[1] * self.flying.h + excess[block].load(lane);
                excess[block].store(lane, rounded_off(start, shift));
                state[0] = start + shift;
            }
            self.predicted[block].store(lane, state[0]);
        }
        self.velocities[block].store(lane, state[1]);
        L::store_points(state[0].join(inv_mass), &self.points[block][lane..]);
    }
}
