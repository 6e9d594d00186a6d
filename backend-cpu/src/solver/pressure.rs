//! An ideal gas inside closed faces.
//!
//! The faces at a vertex have the same summed area vector as the polygon of their outer edges, its
//! *one-ring*. Reading that needs no scatter and no colouring, and gives the volume too.

use std::ops::Range;

use pliant_core::internal::{BLOCK_VERTICES, stage};

use super::member::Member;
use super::stage::{RunStage, Substep};
use crate::block::{Row, point_rows, registers};
use crate::body::Body;
use crate::lanes::{Lanes, Vector, vectorize};
use crate::scheduler::Worker;

impl RunStage for stage::Pressure {
    fn on_body<L: Lanes>(member: Member, _: &Substep, worker: &mut Worker) {
        // These items read the points of other tiles, and write none.
        member.each_tile(worker, |tile| member.measure_areas::<L>(tile));
        worker.once(|| member.update_gas_pressure());
    }
}

impl Member<'_> {
    /// Finds the area vectors of a tile's vertices, and its share of the volume.
    pub(super) fn measure_areas<L: Lanes>(self, tile: usize) {
        let all = self.body.layout.rings();
        // One sum per place in a block, so that the order of additions is the same at every width.
        let sums = Row::default();
        vectorize!(L, || {
            let (points, areas) = (&self.body.points[..], &self.scratch.areas[..]);
            let rings = all.slots.of(points);
            for block in self.body.layout.tiles[tile].blocks.clone() {
                let ring = all.of_block(block);
                for lane in registers::<L>() {
                    let centres = &point_rows(points)[block][lane..];
                    let (centre, _) = Vector::split(L::load_points(centres));
                    let area = ring_area(
                        centre,
                        ring.clone(),
                        #[inline(always)]
                        |place| rings.gather(place + lane).0,
                    );
                    areas[block].store(lane, area);
                    sums.store(lane, sums.load::<L>(lane) + centre.dot(area));
                }
            }
        });
        self.scratch.volumes[tile].set(tile_volume(sums.values()));
    }

    fn update_gas_pressure(self) {
        let shares = &self.scratch.volumes[..self.body.layout.tiles.len()];
        let volume = shares.iter().map(|share| share.get()).sum();
        self.scratch.gas_pressure.set(self.body.gas_pressure(volume));
    }
}

impl Body {
    /// The pressure of its gas at a volume, in Pa.
    pub fn gas_pressure(&self, volume: f64) -> f32 {
        (f64::from(self.input.pressure) / volume.max(self.layout.rings().smallest_volume)) as f32
    }

    /// The speed that a unit of area vector gives a kilogram in a substep.
    #[inline(always)]
    pub fn gas_push(&self, pressure: f32) -> f32 {
        // A vertex takes a third of the force on each of its faces, and area vectors are doubled.
        pressure * self.input.h / 6.0
    }
}

/// Twice the area vector of a one-ring. `corner` gives the position at a place of its block's `rings`.
#[inline(always)]
pub(crate) fn ring_area<L: Lanes>(
    centre: Vector<L>,
    rings: Range<usize>,
    corner: impl Fn(usize) -> Vector<L>,
) -> Vector<L> {
    // Two triangles with a common edge take one cross product.
    let first = corner(rings.start);
    let (mut before, mut area) = (first, Vector::zero());
    for middle in (rings.start + BLOCK_VERTICES..rings.end).step_by(2 * BLOCK_VERTICES) {
        let next = middle + BLOCK_VERTICES;
        let after = if next < rings.end { corner(next) } else { first };
        area = area + (corner(middle) - centre).cross(after - before);
        before = after;
    }
    area
}

/// A tile's share of the volume, from its sums of position times area vector.
pub(crate) fn tile_volume(sums: impl Iterator<Item = f32>) -> f64 {
    // A cone is a third of base times height, a face is met thrice, and areas are doubled.
    sums.map(f64::from).sum::<f64>() / 18.0
}
