//! One quaternion per lane.

use std::ops::Mul;

use super::{Lanes, Vector};
use crate::constraint::TINY;

#[derive(Clone, Copy)]
pub(crate) struct Quaternion<L> {
    pub axis: Vector<L>,
    pub real: L,
}

impl<L: Lanes> Quaternion<L> {
    #[inline(always)]
    pub fn new((axis, real): (Vector<L>, L)) -> Self {
        Self { axis, real }
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self { axis: -self.axis, ..self }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.axis.dot(other.axis) + self.real * other.real
    }

    #[inline(always)]
    pub fn scaled(self, scale: L) -> Self {
        Self { axis: self.axis * scale, real: self.real * scale }
    }

    /// One over its length.
    #[inline(always)]
    pub fn inv_length(self) -> L {
        L::splat(1.0) / L::splat(TINY).max(self.dot(self)).sqrt()
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(self.inv_length())
    }

    /// `vector`, as a quaternion with no real part, times this.
    #[inline(always)]
    pub fn after(self, vector: Vector<L>) -> Self {
        Self { axis: vector * self.real + vector.cross(self.axis), real: -vector.dot(self.axis) }
    }

    /// Where it turns the z axis.
    #[inline(always)]
    pub fn z_axis(self) -> Vector<L> {
        let (Vector { x, y, z }, w, two) = (self.axis, self.real, L::splat(2.0));
        Vector::new(two * (x * z + w * y), two * (y * z - w * x), (w * w + z * z) - (x * x + y * y))
    }
}

impl<L: Lanes> Mul for Quaternion<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            axis: (other.axis * self.real + self.axis * other.real) + self.axis.cross(other.axis),
            real: self.real * other.real - self.axis.dot(other.axis),
        }
    }
}
