//! The 3 x 3 blocks of a tree's matrix.

use std::ops::Mul;

use crate::constraint::TINY;
use crate::lanes::{Lanes, Matrix, Quaternion, Vector};

impl<L: Lanes> Matrix<L> {
    #[inline(always)]
    pub(super) fn scalar(value: L) -> Self {
        let zero = L::zero();
        Self::from_array([value, zero, zero, zero, value, zero, zero, zero, value])
    }

    /// `value` times the projection on `axis`, if that has unit length.
    #[inline(always)]
    pub(super) fn along(axis: Vector<L>, value: L) -> Self {
        let scaled = axis * value;
        Self::new(scaled * axis.x, scaled * axis.y, scaled * axis.z)
    }

    /// Plus `value` times the identity.
    #[inline(always)]
    pub(super) fn raised(mut self, value: L) -> Self {
        (self.x.x, self.y.y, self.z.z) = (self.x.x + value, self.y.y + value, self.z.z + value);
        self
    }

    #[inline(always)]
    pub(super) fn scaled_by(self, scale: L) -> Self {
        Self::new(self.x * scale, self.y * scale, self.z * scale)
    }

    #[inline(always)]
    pub(super) fn diagonal_sum(self) -> L {
        self.x.x + self.y.y + self.z.z
    }

    #[inline(always)]
    pub(super) fn flipped(self) -> Self {
        let Self { x, y, z } = self;
        Self::from_array([x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z])
    }

    /// The symmetric matrix with the same lower triangle.
    #[inline(always)]
    pub(super) fn symmetric(self) -> Self {
        let Self { x, y, z } = self;
        Self::from_array([x.x, x.y, x.z, x.y, y.y, y.z, x.z, y.z, z.z])
    }

    /// The cross product of `arm` with each column.
    #[inline(always)]
    pub(super) fn levered(self, arm: Vector<L>) -> Self {
        Self::new(arm.cross(self.x), arm.cross(self.y), arm.cross(self.z))
    }
}

impl<L: Lanes> Mul for Matrix<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(self.times(other.x), self.times(other.y), self.times(other.z))
    }
}

/// The factors `L D Lᵀ` of a symmetric, positive definite matrix. Solving with them stays accurate
/// where an inverse would not: when one direction is far stiffer than the others.
#[derive(Clone, Copy)]
pub(super) struct Factors<L> {
    /// The entries yx, zx and zy of `L`.
    lower: [L; 3],
    /// One over those of `D`.
    pivots: Vector<L>,
}

impl<L: Lanes> Factors<L> {
    /// The matrix must be at least `floor` times the identity, and so is each pivot.
    #[inline(always)]
    pub fn new(Matrix { x, y, z }: Matrix<L>, floor: L) -> Self {
        let (one, floor) = (L::splat(1.0), floor.max(L::splat(TINY)));
        let first = one / x.x.max(floor);
        let (yx, zx) = (x.y * first, x.z * first);
        let (second, coupling) = (one / (y.y - yx * x.y).max(floor), y.z - yx * x.z);
        let zy = coupling * second;
        let third = one / (z.z - zx * x.z - zy * coupling).max(floor);
        Self { lower: [yx, zx, zy], pivots: Vector::new(first, second, third) }
    }

    #[inline(always)]
    pub fn solve(self, right: Vector<L>) -> Vector<L> {
        let [yx, zx, zy] = self.lower;
        let y = right.y - yx * right.x;
        let z = (right.z - zx * right.x - zy * y) * self.pivots.z;
        let y = y * self.pivots.y - zy * z;
        Vector::new(right.x * self.pivots.x - yx * y - zx * z, y, z)
    }

    #[inline(always)]
    pub fn solve_columns(self, right: Matrix<L>) -> Matrix<L> {
        Matrix::new(self.solve(right.x), self.solve(right.y), self.solve(right.z))
    }
}

/// `rotation`, followed by a small `turn` in rad.
#[inline(always)]
pub(super) fn turned<L: Lanes>(rotation: Quaternion<L>, turn: Vector<L>) -> Quaternion<L> {
    (rotation + rotation.after(turn * L::splat(0.5))).normalized()
}

/// The axis times the angle of the shortest turn between two rotations. Snell's formula for the
/// angle is within 0.3% up to a right angle.
#[inline(always)]
pub(super) fn turn_between<L: Lanes>(from: Quaternion<L>, to: Quaternion<L>) -> Vector<L> {
    let Quaternion { axis, real } = to * from.conjugate();
    let six = L::select(real.less_than(L::zero()), L::splat(-6.0), L::splat(6.0));
    axis * (six / (L::splat(2.0) + real.abs()))
}
