//! An ideal gas inside closed faces.
//!
//! The faces at a vertex have the same summed area vector as the polygon of their outer edges, its
//! *one-ring*. Reading that needs no scatter and no colouring, and gives the volume too.

use pliant_core::internal::{BLOCK_VERTICES, stage};

use super::member::Member;
use super::stage::{RunStage, Substep};
use crate::block::{Row, point_rows, registers};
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
                let (start, end) = (all.starts[block], all.starts[block + 1]);
                for lane in registers::<L>() {
                    let centres = &point_rows(points)[block][lane..];
                    let (centre, _) = Vector::split(L::load_points(centres));
                    // Two triangles with a common edge take one cross product.
                    let (first, _) = rings.gather::<L>(start + lane);
                    let (mut before, mut area) = (first, Vector::zero());
                    for middle in (start + BLOCK_VERTICES..end).step_by(2 * BLOCK_VERTICES) {
                        let next = middle + BLOCK_VERTICES;
                        let after = if next < end { rings.gather(next + lane).0 } else { first };
                        let spoke = rings.gather(middle + lane).0 - centre;
                        area = area + spoke.cross(after - before);
                        before = after;
                    }
                    areas[block].store(lane, area);
                    sums.store(lane, sums.load::<L>(lane) + centre.dot(area));
                }
            }
        });
        // A cone is a third of base times height, a face is met thrice, and areas are doubled.
        self.scratch.volumes[tile].set(sums.values().map(f64::from).sum::<f64>() / 18.0);
    }

    fn update_gas_pressure(self) {
        let shares = &self.scratch.volumes[..self.body.layout.tiles.len()];
        let volume: f64 = shares.iter().map(|share| share.get()).sum();
        let volume = volume.max(self.body.layout.rings().smallest_volume);
        self.scratch.gas_pressure.set((f64::from(self.body.input.pressure) / volume) as f32);
    }
}
