//! The one-ring of each vertex, packed into lanes.

use std::ops::Range;

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, Adjacency, BLOCK_VERTICES};

use crate::scatter::Indices;

/// The rings of a body's vertices. Those of a block are padded to one even length.
pub(crate) struct Rings {
    /// For each block, each place in the ring and each vertex: a slot.
    pub slots: Indices<u32>,
    /// Where each block's rings begin, and then where the last end.
    starts: Vec<usize>,
    pub(super) smallest_volume: f64,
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

    /// A block's places in `slots`.
    #[inline(always)]
    pub fn of_block(&self, block: usize) -> Range<usize> {
        self.starts[block]..self.starts[block + 1]
    }
}

/// Chains the outer edges round `centre` into a closed polygon. Where several fans meet at the
/// vertex, the polygon goes from one to the next through `centre`, which adds no area.
pub(super) fn ring(centre: u32, outer_edges: &[[u32; 2]]) -> Vec<u32> {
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
