//! An ideal gas inside closed faces.
//!
//! The faces at a vertex have the same summed area vector as the polygon of their outer edges, its
//! *one-ring*. Reading that needs no scatter and no colouring, and gives the volume too.

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, Adjacency, BLOCK_VERTICES, stage};

use super::member::{Member, RunStage, Substep};
use crate::block::{Row, point_rows, registers};
use crate::lanes::{Lanes, Vector, vectorize};
use crate::scatter::Indices;
use crate::scheduler::Worker;

/// The rings of a body's vertices. Those of a block are padded to one even length.
pub(crate) struct Rings {
    /// For each block, each place in the ring and each vertex: a slot.
    slots: Indices<u32>,
    /// Where each block's rings begin, and then where the last end.
    starts: Vec<usize>,
    smallest_volume: f64,
}

impl Rings {
    pub fn new(shared: &SoftBodySharedSettings) -> Self {
        let slots = shared.vertices().len().next_multiple_of(BLOCK_VERTICES);
        let outer_edges = Adjacency::new(slots, internal::outer_edges(shared));
        let (mut rings, mut starts) = (Vec::new(), vec![0]);
        for first in (0..slots as u32).step_by(BLOCK_VERTICES) {
            let block = first..first + BLOCK_VERTICES as u32;
            let block: Vec<_> = block.map(|slot| ring(slot, outer_edges.of(slot))).collect();
            let length = block.iter().map(Vec::len).max().unwrap_or(0).next_multiple_of(2);
            for place in 0..length {
                rings.extend(block.iter().map(|ring| ring.get(place).unwrap_or(&ring[0])));
            }
            starts.push(rings.len());
        }
        let smallest_volume = internal::smallest_gas_volume(shared);
        Self { slots: Indices::new(&rings), starts, smallest_volume }
    }
}

/// Chains the outer edges round `centre` into a closed polygon. Where several fans meet at the
/// vertex, the polygon goes from one to the next through `centre`, which adds no area.
fn ring(centre: u32, outer_edges: &[[u32; 2]]) -> Vec<u32> {
    let mut edges = outer_edges.to_vec();
    edges.sort_unstable();
    let mut is_used = vec![false; edges.len()];
    let mut ring = Vec::new();
    for seed in 0..edges.len() {
        if is_used[seed] {
            continue;
        }
        let first = ring.len();
        ring.push(edges[seed][0]);
        let mut next = Some(seed);
        while let Some(edge) = next {
            is_used[edge] = true;
            let end = edges[edge][1];
            ring.push(end);
            let onwards = edges.partition_point(|edge| edge[0] < end)..edges.len();
            next = onwards.take_while(|&i| edges[i][0] == end).find(|&i| !is_used[i]);
        }
        if first == 0 && ring.len() == edges.len() + 1 && ring.first() == ring.last() {
            ring.pop();
        } else {
            ring.push(centre);
        }
    }
    if ring.is_empty() { vec![centre] } else { ring }
}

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
