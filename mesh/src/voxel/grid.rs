//! The grid of cells over a mesh.

use glam::{DVec3, UVec3};

use crate::spatial::Bounds;

/// The thinnest cell, as a share of the nominal one. Thinner ones would ask for more substeps.
const THINNEST: f64 = 0.75;

/// A cell's three indices in one number, which sorts by x, then y, then z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell(u32);

impl Cell {
    pub(super) fn new(index: UVec3) -> Self {
        Self(index.x << 20 | index.y << 10 | index.z)
    }

    pub(super) fn index(self) -> UVec3 {
        UVec3::new(self.0 >> 20, self.0 >> 10 & 1023, self.0 & 1023)
    }

    pub(super) fn next(self, axis: usize) -> Self {
        Self(self.0 + (1 << (20 - 10 * axis)))
    }

    /// How far a point in grid coordinates is outside, squared.
    pub(super) fn distance_squared(self, point: DVec3) -> f64 {
        let inside = point - self.index().as_dvec3();
        inside.distance_squared(inside.clamp(DVec3::ZERO, DVec3::ONE))
    }
}

/// Near-cubic cells that fit a box exactly, so that a flat base lies on a plane of vertices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    origin: DVec3,
    pub(crate) cell_size: DVec3,
    pub(super) counts: UVec3,
}

impl Grid {
    pub(super) fn new(bounds: Bounds, resolution: u32) -> Self {
        let nominal = bounds.size() / f64::from(resolution);
        let extent = bounds.max - bounds.min;
        let padded = extent.max(DVec3::splat(THINNEST * nominal));
        let counts = (padded / nominal).round();
        Self {
            origin: bounds.min - 0.5 * (padded - extent),
            cell_size: padded / counts,
            counts: counts.as_uvec3(),
        }
    }

    /// Into grid coordinates, in which a cell is a unit cube.
    pub(super) fn local(&self, point: DVec3) -> DVec3 {
        (point - self.origin) / self.cell_size
    }

    pub(super) fn position(&self, vertex: UVec3) -> DVec3 {
        self.origin + vertex.as_dvec3() * self.cell_size
    }

    /// A cell owns its lower faces, so every point has exactly one. The outermost own all beyond.
    pub(super) fn layer(&self, axis: usize, coordinate: f64) -> u32 {
        (coordinate as u32).min(self.counts[axis] - 1)
    }

    pub(super) fn cell(&self, local: DVec3) -> Cell {
        Cell::new(local.as_uvec3().min(self.counts - 1))
    }

    pub(super) fn cell_volume(&self) -> f64 {
        self.cell_size.element_product()
    }
}
