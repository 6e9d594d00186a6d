//! Axis-aligned boxes.

use glam::DVec3;

use crate::convert::narrow;

/// An axis-aligned box in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    // f64, so that a small body far from the origin keeps its size.
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The lowest corner, in m.
    pub fn min(&self) -> [f32; 3] {
        narrow(self.min)
    }

    /// The highest corner, in m.
    pub fn max(&self) -> [f32; 3] {
        narrow(self.max)
    }

    /// The centre, in m.
    pub fn centre(&self) -> [f32; 3] {
        narrow(self.middle())
    }

    /// The length of each side, in m.
    pub fn size(&self) -> [f32; 3] {
        narrow(self.max - self.min)
    }

    pub(crate) fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    pub(crate) fn middle(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    pub(crate) fn longest_side(&self) -> f64 {
        (self.max - self.min).max_element()
    }

    pub(crate) fn including(self, point: DVec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn grown(self, margin: DVec3) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub(crate) fn moved(self, offset: DVec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// The part of this box that is nearest to `other`: their overlap, if they have one.
    pub(crate) fn within(self, other: Self) -> Self {
        let nearest = |corner: DVec3| corner.max(self.min).min(self.max);
        Self { min: nearest(other.min), max: nearest(other.max) }
    }

    pub(crate) fn corners(self) -> [DVec3; 8] {
        let pick = |i: usize| glam::BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0);
        std::array::from_fn(|i| DVec3::select(pick(i), self.max, self.min))
    }

    pub(crate) fn furthest_from(&self, point: DVec3) -> f64 {
        (point - self.min).abs().max((point - self.max).abs()).length()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }
}
