//! A tile's vertices, as the vertex pass and tethers see them.

use std::ops::Range;

use pliant_core::internal::{BLOCK_VERTICES, Stage, stage};

use super::counter_rotation::{CounterRotation, has_mass};
use super::member::Member;
use super::stage::{RunStage, Substep};
use super::vertex_pass::{Integrator, State, Vertices, vertex_pass};
use crate::block::{PointRow, VectorRow, point_rows, registers};
use crate::contact::{PlaneResponse, PlaneRow, PlaneRules};
use crate::lanes::{Lanes, Point, Vector, rounded_off, vectorize};

/// A tile's vertices. The slices are equally long.
struct Pass<'a, L> {
    points: &'a [PointRow],
    velocities: &'a [VectorRow],
    predicted: &'a [VectorRow],
    starts: Option<&'a [PointRow]>,
    /// The area vectors, and the speed that a unit of them gives a kilogram.
    areas: Option<(&'a [VectorRow], L)>,
    /// What f32 has left out of each position, with compensated summation.
    excess: Option<&'a [VectorRow]>,
    /// The counter-rotation, and how many of the tile's first slots have mass.
    counter_rotation: Option<(CounterRotation<L>, usize)>,
    /// The cached planes. Empty if the tile has none.
    planes: &'a [PlaneRow],
    rules: PlaneRules<L>,
    /// The velocity that each vertex has had from its plane, if the body reports its contacts.
    gained: Option<&'a [VectorRow]>,
    integrator: Integrator<L>,
}

impl RunStage for stage::Tethers {
    fn on_tile<L: Lanes>(member: Member, tile: usize, _: &Substep) {
        let Member { body, scratch, .. } = member;
        let blocks = body.layout.tiles[tile].blocks.clone();
        let Some(tethers) = &body.layout.tethers else { return };
        let starts = [&scratch.anchor_starts[..], &scratch.starts];
        let starts = body.layout.damps_from_starts().then_some(starts);
        vectorize!(L, || {
            let points = [&scratch.anchors[..], &body.points, &body.remainders];
            tethers.solve::<L>(blocks, points, starts, body.input.inv_h)
        });
    }
}

impl RunStage for stage::Integrate {
    fn on_tile<L: Lanes>(member: Member, tile: usize, _: &Substep) {
        member.vertex_pass::<L, false, true>(tile);
    }
}

impl RunStage for stage::Velocities {
    fn on_tile<L: Lanes>(member: Member, tile: usize, _: &Substep) {
        member.vertex_pass::<L, true, false>(tile);
    }
}

impl Member<'_> {
    pub(super) fn vertex_pass<L: Lanes, const END: bool, const BEGIN: bool>(self, tile: usize) {
        let blocks = self.body.layout.tiles[tile].blocks.clone();
        if END && self.body.input.is_compensated {
            vectorize!(L, || self.add_remainders::<L>(blocks.clone()));
        }
        if (END && self.body.input.pivot.is_some()) || (BEGIN && self.body.input.is_compensated) {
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
        vectorize!(L, || {
            let mut pass = self.pass::<L, BEGIN>(tile, blocks.clone());
            if !EXTRAS {
                (pass.counter_rotation, pass.excess) = (None, None);
            }
            let mut work_rows =
                (!pass.planes.is_empty()).then(|| self.worker_scratch.work_rows.borrow_mut());
            let count = blocks.len() * (BLOCK_VERTICES / L::WIDTH);
            vertex_pass::<L, END, BEGIN>(&mut pass, count, work_rows.as_deref_mut());
        });
    }

    #[inline(always)]
    fn pass<L: Lanes, const BEGIN: bool>(&self, tile: usize, blocks: Range<usize>) -> Pass<'_, L> {
        let (body, scratch, input) = (self.body, self.scratch, &self.body.input);
        let push = L::splat(body.gas_push(scratch.gas_pressure.get()));
        let turn = scratch.counter_rotation.get();
        let turn = CounterRotation::from_fn(|_| turn);
        Pass {
            points: &point_rows(&body.points)[blocks.clone()],
            velocities: &body.velocities[blocks.clone()],
            predicted: &scratch.predicted[blocks.clone()],
            starts: (BEGIN && self.needs_starts(tile))
                .then(|| &point_rows(&scratch.starts)[blocks.clone()]),
            counter_rotation: input.pivot.map(|_| {
                (turn, self.massive_slots().saturating_sub(blocks.start * BLOCK_VERTICES))
            }),
            excess: (BEGIN && input.is_compensated).then(|| &scratch.excess[blocks.clone()]),
            planes: if scratch.has_planes[tile].get() {
                &scratch.planes[blocks.clone()]
            } else {
                &[]
            },
            rules: PlaneRules::new(|_| input),
            gained: input.reports.then(|| &scratch.gained[blocks.clone()]),
            areas: (BEGIN && input.pressure > 0.0).then(|| (&scratch.areas[blocks], push)),
            integrator: Integrator::new(|_| input),
        }
    }

    fn needs_starts(self, tile: usize) -> bool {
        let is_read_elsewhere =
            self.body.layout.damps_from_starts() || self.stages().has(Stage::Contacts);
        self.body.keeps_starts()
            && (is_read_elsewhere || self.scratch.contacts[tile].lock().has_candidates())
    }

    /// Gives the vertices what f32 has rounded off their corrections, and clears that.
    #[inline(always)]
    fn add_remainders<L: Lanes>(self, blocks: Range<usize>) {
        let inv_h = L::splat(self.body.input.inv_h);
        for block in blocks {
            let (sums, velocities) =
                (&point_rows(&self.body.remainders)[block], &self.body.velocities[block]);
            let excess = &self.scratch.excess[block];
            for lane in registers::<L>() {
                let (sum, _) = Vector::split(L::load_points(&sums[lane..]));
                velocities.store(lane, velocities.load(lane) + sum * inv_h);
                excess.store(lane, excess.load(lane) + sum);
            }
            sums.iter().for_each(|sum| sum.set(Point::ZERO));
        }
    }
}

/// The block of a register, and its first lane there.
#[inline(always)]
fn place<L: Lanes>(index: usize) -> (usize, usize) {
    (index / (BLOCK_VERTICES / L::WIDTH), index * L::WIDTH % BLOCK_VERTICES)
}

impl<L: Lanes> Vertices<L> for Pass<'_, L> {
    #[inline(always)]
    fn response(
        &mut self,
        index: usize,
        state: State<L>,
        approach: Vector<L>,
    ) -> Option<PlaneResponse<L>> {
        let (block, lane) = place::<L>(index);
        self.planes[block].response(lane, state[0], [state[1], approach], &self.rules)
    }

    #[inline(always)]
    fn push(&self, index: usize, response: PlaneResponse<L>, state: State<L>) -> State<L> {
        let (block, lane) = place::<L>(index);
        self.planes[block].push(lane, response, state, self.gained.map(|all| &all[block]))
    }

    #[inline(always)]
    fn load<const END: bool>(&self, index: usize) -> (State<L>, L, Vector<L>) {
        let (block, lane) = place::<L>(index);
        let (mut position, inv_mass) = Vector::split(L::load_points(&self.points[block][lane..]));
        let approach = self.velocities[block].load(lane);
        let predicted = self.predicted[block].load(lane);
        let mut correction = position - predicted;
        if END && let Some((counter_rotation, end)) = &self.counter_rotation {
            let has_mass = has_mass(block * BLOCK_VERTICES + lane, *end, inv_mass);
            let shift = counter_rotation.shift(predicted - approach * self.integrator.h, has_mass);
            (position, correction) = (position + shift, correction + shift);
        }
        let velocity = if END { self.integrator.corrected(approach, correction) } else { approach };
        ([position, velocity], inv_mass, approach)
    }

    #[inline(always)]
    fn store<const BEGIN: bool>(&mut self, index: usize, mut state: State<L>, inv_mass: L) {
        let (block, lane) = place::<L>(index);
        if BEGIN {
            if let Some(starts) = self.starts {
                L::store_points(state[0].join(inv_mass), &starts[block][lane..]);
            }
            let mut pushed = state[1] + self.integrator.gain;
            if let Some((areas, push)) = self.areas {
                pushed = pushed + areas[block].load(lane) * (push * inv_mass);
            }
            let start = state[0];
            state = self.integrator.integrate(state, pushed, inv_mass);
            if let Some(excess) = self.excess {
                // Compensated summation, or a slow vertex would never get past its last bit.
                let shift = state[1] * self.integrator.h + excess[block].load(lane);
                excess[block].store(lane, rounded_off(start, shift));
                state[0] = start + shift;
            }
            self.predicted[block].store(lane, state[0]);
        }
        self.velocities[block].store(lane, state[1]);
        L::store_points(state[0].join(inv_mass), &self.points[block][lane..]);
    }
}
