//! Per-vertex arrays in SoA blocks, which any number of lanes can load. A *slot* is a vertex's
//! index in solver order.

use std::cell::Cell;

use pliant_core::internal::BLOCK_VERTICES;

use crate::lanes::{Lanes, Point, Vector};

/// One number for each vertex of a block.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(crate) struct Row(pub [Cell<f32>; BLOCK_VERTICES]);

impl Row {
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lane: usize) -> L {
        L::load(&self.0[lane..])
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&self, lane: usize, value: L) {
        value.store(&self.0[lane..]);
    }

    /// The numbers of all rows, in order.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn flattened(rows: &[Self]) -> &[Cell<f32>] {
        const { assert!(size_of::<Self>() == BLOCK_VERTICES * size_of::<f32>()) };
        // SAFETY: a row is its cells, in order and with no padding.
        unsafe { std::slice::from_raw_parts(rows.as_ptr().cast(), rows.len() * BLOCK_VERTICES) }
    }

    #[inline(always)]
    pub fn to_array(&self) -> [f32; BLOCK_VERTICES] {
        self.0.each_ref().map(Cell::get)
    }

    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.0.iter().map(Cell::get)
    }
}

/// One vector for each vertex of a block.
#[derive(Clone, Default)]
pub(crate) struct VectorRow(pub [Row; 3]);

impl VectorRow {
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lane: usize) -> Vector<L> {
        Vector::new(self.0[0].load(lane), self.0[1].load(lane), self.0[2].load(lane))
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&self, lane: usize, vector: Vector<L>) {
        self.0[0].store(lane, vector.x);
        self.0[1].store(lane, vector.y);
        self.0[2].store(lane, vector.z);
    }
}

/// The vector of one slot.
#[inline]
pub(crate) fn get(rows: &[VectorRow], slot: usize) -> [f32; 3] {
    let Vector { x, y, z } = rows[slot / BLOCK_VERTICES].load(slot % BLOCK_VERTICES);
    [x, y, z]
}

#[inline]
pub(crate) fn set(rows: &[VectorRow], slot: usize, vector: [f32; 3]) {
    rows[slot / BLOCK_VERTICES].store(slot % BLOCK_VERTICES, Vector::<f32>::splat(vector));
}

#[inline]
pub(crate) fn add(rows: &[VectorRow], slot: usize, change: [f32; 3]) {
    let old = get(rows, slot);
    set(rows, slot, [0, 1, 2].map(|axis| old[axis] + change[axis]));
}

/// The points of a block.
pub(crate) type PointRow = [Cell<Point>; BLOCK_VERTICES];

#[inline(always)]
pub(crate) fn point_rows(points: &[Cell<Point>]) -> &[PointRow] {
    points.as_chunks().0
}

/// The positions and inverse masses of a block, from the lane `at` on.
#[inline(always)]
pub(crate) fn points_at<L: Lanes>(all: &[Cell<Point>], block: usize, at: usize) -> (Vector<L>, L) {
    Vector::split(L::load_points(&point_rows(all)[block][at..]))
}

/// Adds a vector to the point in each lane.
#[inline(always)]
pub(crate) fn add_to_points<L: Lanes>(points: &[Cell<Point>], change: Vector<L>) {
    let (vector, last) = Vector::split(L::load_points(points));
    L::store_points((vector + change).join(last), points);
}

/// The first lane of each register's worth of a block.
#[inline(always)]
pub(crate) fn registers<L: Lanes>() -> impl Iterator<Item = usize> {
    (0..BLOCK_VERTICES / L::WIDTH).map(|register| register * L::WIDTH)
}
