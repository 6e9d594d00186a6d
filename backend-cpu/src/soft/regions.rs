//! Splits the active vertices into regions, so that threads can solve contacts side by side.
//!
//! The regions are the nodes of a k-d tree, numbered as in a binary heap. A contact belongs to the smallest
//! region that has all its vertices, so the regions of one level share none. This is nested dissection.

use std::cell::Cell;

use glam::Vec3;
use pliant_core::internal::{Aabb, BLOCK_VERTICES};

use super::shape::Pair;
use super::soft_island::{SoftIsland, vector};
use crate::lanes::set_bits;

const MAX_DEPTH: u32 = 5;
pub(super) const MAX_REGIONS: usize = 2 << MAX_DEPTH;

/// A smallest region has about so many active vertices, or more. Contacts between regions fill their packets badly.
const MIN_VERTICES: usize = 1_500;

#[derive(Default)]
pub(super) struct Regions {
    /// The levels below the root.
    pub depth: u32,
    /// Each vertex's smallest region, unless the depth is 0.
    pub of_vertex: Vec<Cell<u8>>,
    /// The axis and the place at which each region is split.
    splits: Vec<(usize, f32)>,
    samples: Vec<Vec3>,
}

impl Regions {
    /// The depth for so many vertices.
    pub fn max_depth(vertices: usize) -> u32 {
        (vertices / MIN_VERTICES).checked_ilog2().unwrap_or(0).min(MAX_DEPTH)
    }

    #[inline(always)]
    pub fn of(&self, pair: Pair) -> usize {
        if self.depth == 0 {
            return 1;
        }
        let [a, b, c, d] = pair.map(|vertex| u32::from(self.of_vertex[vertex as usize].get()));
        (a >> (u32::BITS - ((a ^ b) | (a ^ c) | (a ^ d)).leading_zeros())) as usize
    }
}

impl SoftIsland {
    /// Chooses the regions of a window.
    pub fn split_regions(&mut self) {
        let (regions, mut count) = (&mut self.regions, 0);
        regions.samples.clear();
        for (block, flags) in self.flags.iter().enumerate() {
            let first = set_bits(flags.active.get()).next();
            regions
                .samples
                .extend(first.map(|lane| vector(self.starts[block * BLOCK_VERTICES + lane].get())));
            count += flags.active.get().count_ones() as usize;
        }
        regions.depth = Regions::max_depth(count);
        regions.splits.resize(MAX_REGIONS, (0, 0.0));
        split(&mut regions.samples, &mut regions.splits[..1 << regions.depth], 1);
    }

    /// Puts the vertices of a block in their regions.
    pub fn assign_regions(&self, block: usize) {
        let Regions { depth, splits, of_vertex, .. } = &self.regions;
        let vertices = block * BLOCK_VERTICES..(block + 1) * BLOCK_VERTICES;
        for (start, own) in self.starts[vertices.clone()].iter().zip(&of_vertex[vertices]) {
            let point = start.get().to_array();
            let side = |region: usize| usize::from(point[splits[region].0 % 4] >= splits[region].1);
            own.set((0..*depth).fold(1, |region, _| 2 * region + side(region)) as u8);
        }
    }
}

fn split(samples: &mut [Vec3], splits: &mut [(usize, f32)], region: usize) {
    if region >= splits.len() {
        return;
    }
    let bounds = Aabb::of(samples.iter().copied());
    let (axis, half) = ((bounds.max - bounds.min).max_position(), samples.len() / 2);
    samples.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]));
    splits[region] = (axis, samples[half][axis]);
    let (lower, upper) = samples.split_at_mut(half);
    split(lower, splits, 2 * region);
    split(upper, splits, 2 * region + 1);
}
