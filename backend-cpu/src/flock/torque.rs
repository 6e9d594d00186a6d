//! The counter-rotations of a flock.

use pliant_core::internal::{BLOCK_VERTICES, Pivot, TILE_VERTICES};

use super::Flock;
use super::vertices::PREDICTED;
use crate::constraint::FLOCK_VERTICES;
use crate::lanes::{Lanes, Rows, Vector, vectorize};
use crate::solver::{CounterRotation, Moments, add_moments, fold};

impl<L: Lanes> Flock<'_, L> {
    /// The vertex pass applies them when it ends the substep.
    pub(super) fn find_counter_rotations(&mut self) {
        let (bodies, tiles) = (self.bodies, self.bodies[0].layout.tiles.len());
        let Some(first) = bodies[0].input.pivot else { return };
        let pivot = |lane: usize| -> Pivot { bodies[lane].input.pivot.unwrap_or(first) };
        vectorize!(L, || {
            let mut origins = [Vector::zero(); BLOCK_VERTICES];
            for (lane, origin) in origins[..L::WIDTH].iter_mut().enumerate() {
                let Vector { x, y, z } = self.origin(pivot(lane).slot as usize);
                *origin = Vector::new(x.lane(lane), y.lane(lane), z.lane(lane));
            }
            let mut moments = [[L::zero(); 12]; FLOCK_VERTICES.div_ceil(TILE_VERTICES)];
            for (tile, moments) in moments[..tiles].iter_mut().enumerate() {
                *moments = self.moments(tile, Vector::from_fn(|lane| origins[lane]));
            }
            let mut turns = [CounterRotation::default(); BLOCK_VERTICES];
            for (lane, turn) in turns[..L::WIDTH].iter_mut().enumerate() {
                let tiles = moments[..tiles].iter().map(|sums| sums.map(|sum| sum.lane(lane)));
                *turn = CounterRotation::solve(tiles, pivot(lane), origins[lane]);
            }
            self.counter_rotation = Some(CounterRotation::from_fn(|lane| turns[lane]));
        });
    }

    /// Where a vertex began the substep.
    #[inline(always)]
    fn origin(&self, slot: usize) -> Vector<L> {
        self.motions[slot].vector(PREDICTED) - self.motions[slot].vector(0) * self.integrator.h
    }

    /// The order of additions is that of a lone body.
    #[inline(always)]
    fn moments(&self, tile: usize, centre: Vector<L>) -> Moments<L> {
        let mut rows = [[L::zero(); BLOCK_VERTICES]; 12];
        for place in 0..BLOCK_VERTICES {
            let mut sums = [L::zero(); 12];
            let slots = self.bodies[0].layout.vertices_of(tile);
            for slot in (slots.start + place..slots.end).step_by(BLOCK_VERTICES) {
                let (position, inv_mass) = Vector::split(self.points[slot]);
                let mass = (L::splat(1.0) / inv_mass).only_where(L::zero().less_than(inv_mass));
                let correction = position - self.motions[slot].vector(PREDICTED);
                add_moments(&mut sums, mass, self.origin(slot) - centre, correction);
            }
            rows.iter_mut().zip(sums).for_each(|(row, sum)| row[place] = sum);
        }
        let mut moments = [L::zero(); 12];
        for (moment, row) in moments.iter_mut().zip(rows) {
            *moment = fold(
                row,
                BLOCK_VERTICES,
                #[inline(always)]
                |a, b| a + b,
            );
        }
        moments
    }
}
