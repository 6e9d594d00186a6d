//! Boxes round points, and lists of them that are culled in lanes.

use std::cell::Cell;
use std::ops::Range;

use glam::Vec3;
use pliant_core::internal::{Aabb, BLOCK_VERTICES};

use crate::block::registers;
use crate::lanes::{Lanes, Point, Vector};
use crate::rigid::Frame;

/// The least and the greatest of each of the points' four fields.
#[inline(always)]
pub(super) fn extremes(points: impl Iterator<Item = Point>) -> [Point; 2] {
    let empty = [Point::splat(f32::INFINITY), Point::splat(f32::NEG_INFINITY)];
    points.fold(empty, |[min, max], point| [min.fast_min(point), max.fast_max(point)])
}

#[inline(always)]
pub(super) fn between([min, max]: [Point; 2]) -> Aabb {
    Aabb { min: Vec3::from_slice(min.as_array()), max: Vec3::from_slice(max.as_array()) }
}

#[inline(always)]
pub(super) fn bounds_of(points: impl Iterator<Item = Point>) -> Aabb {
    between(extremes(points))
}

/// A box round the vertices of a block, without the padding that follows the last of `count`.
#[inline(always)]
pub(super) fn block_bounds(points: &[Cell<Point>], block: usize, count: usize) -> Aabb {
    let slots = block * BLOCK_VERTICES..count.min((block + 1) * BLOCK_VERTICES);
    bounds_of(points[slots].iter().map(Cell::get))
}

/// A box round all that `local` sweeps between two frames.
#[inline]
pub(super) fn swept(local: Aabb, [before, now]: &[Frame; 2]) -> Aabb {
    local.placed_at(before.centre, before.axes).union(local.placed_at(now.centre, now.axes))
}

/// A list of boxes, which are tested `CHUNK` at a time.
#[derive(Default)]
pub(super) struct Boxes(Vec<[[[f32; CHUNK]; 3]; 2]>);

pub(super) const CHUNK: usize = 16;

impl Boxes {
    /// Makes room for `count` boxes, all of them empty.
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.resize(
            count.div_ceil(CHUNK),
            [[[f32::INFINITY; CHUNK]; 3], [[f32::NEG_INFINITY; CHUNK]; 3]],
        );
    }

    #[inline]
    pub fn set(&mut self, index: usize, bounds: Aabb) {
        let [min, max] = &mut self.0[index / CHUNK];
        for axis in 0..3 {
            (min[axis][index % CHUNK], max[axis][index % CHUNK]) =
                (bounds.min[axis], bounds.max[axis]);
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Aabb {
        let [min, max] = self.0[index / CHUNK]
            .each_ref()
            .map(|rows| rows.each_ref().map(|row| row[index % CHUNK]).into());
        Aabb { min, max }
    }

    /// A bit for each of up to 64 boxes that overlaps `region`.
    #[inline(always)]
    pub fn all_overlaps<L: Lanes>(&self, region: Aabb) -> u64 {
        let mut bits = 0;
        for chunk in self.chunks() {
            bits |= u64::from(self.overlaps::<L>(chunk, region)) << (chunk * CHUNK);
        }
        bits
    }

    pub fn chunks(&self) -> Range<usize> {
        0..self.0.len()
    }

    /// A bit for each box of a chunk that overlaps `region`.
    #[inline(always)]
    pub fn overlaps<L: Lanes>(&self, chunk: usize, region: Aabb) -> u32 {
        let ([min, max], mut bits) = (&self.0[chunk], 0);
        for lane in registers::<L>() {
            bits |= L::bits(overlap::<L>([load(min, lane), load(max, lane)], region)) << lane;
        }
        bits
    }
}

/// Whether the box in each lane overlaps `region`.
#[inline(always)]
pub(super) fn overlap<L: Lanes>([min, max]: [Vector<L>; 2], region: Aabb) -> L::Mask {
    let Vector { x, y, z } =
        (min - Vector::splat(region.max.into())).max(Vector::splat(region.min.into()) - max);
    x.max(y).max(z).less_than(L::splat(f32::MIN_POSITIVE))
}

#[inline(always)]
pub(super) fn load<L: Lanes>([x, y, z]: &[[f32; CHUNK]; 3], lane: usize) -> Vector<L> {
    Vector::new(L::from_slice(&x[lane..]), L::from_slice(&y[lane..]), L::from_slice(&z[lane..]))
}
