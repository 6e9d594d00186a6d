//! One 3D vector per lane.

use std::ops::{Mul, Neg};

use glam::Vec3;

use super::Lanes;

#[derive(Clone, Copy)]
pub(crate) struct Vector<L> {
    pub x: L,
    pub y: L,
    pub z: L,
}

impl Vector<f32> {
    /// This vector in every lane.
    #[inline(always)]
    pub fn spread<L: Lanes>(self) -> Vector<L> {
        Vector::splat([self.x, self.y, self.z])
    }
}

impl From<Vec3> for Vector<f32> {
    #[inline(always)]
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Vector<f32>> for Vec3 {
    #[inline(always)]
    fn from(Vector { x, y, z }: Vector<f32>) -> Self {
        Self { x, y, z }
    }
}

impl<L: Lanes> Vector<L> {
    #[inline(always)]
    pub fn new(x: L, y: L, z: L) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn splat([x, y, z]: [f32; 3]) -> Self {
        Self::new(L::splat(x), L::splat(y), L::splat(z))
    }

    /// One vector for each lane.
    #[inline(always)]
    pub fn from_fn(vector: impl Fn(usize) -> Vector<f32>) -> Self {
        Self::new(
            L::from_fn(|lane| vector(lane).x),
            L::from_fn(|lane| vector(lane).y),
            L::from_fn(|lane| vector(lane).z),
        )
    }

    #[inline(always)]
    pub fn zero() -> Self {
        Self::splat([0.0; 3])
    }

    /// Splits the fields of points into positions and inverse masses.
    #[inline(always)]
    pub fn split([x, y, z, inv_mass]: [L; 4]) -> (Self, L) {
        (Self::new(x, y, z), inv_mass)
    }

    /// The reverse of `split`.
    #[inline(always)]
    pub fn join(self, inv_mass: L) -> [L; 4] {
        [self.x, self.y, self.z, inv_mass]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn length_squared(self) -> L {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self::new(self.x.min(other.x), self.y.min(other.y), self.z.min(other.z))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y), self.z.max(other.z))
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, yes: Self, no: Self) -> Self {
        Self::new(
            L::select(mask, yes.x, no.x),
            L::select(mask, yes.y, no.y),
            L::select(mask, yes.z, no.z),
        )
    }
}

/// What f32 loses of `shift` when it is added to `position` (Dekker's fast two-sum).
#[inline(always)]
pub(crate) fn rounded_off<L: Lanes>(position: Vector<L>, shift: Vector<L>) -> Vector<L> {
    shift - ((position + shift) - position)
}

impl<L: Lanes> Mul<L> for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: L) -> Self {
        Self::new(self.x * scale, self.y * scale, self.z * scale)
    }
}

impl<L: Lanes> Neg for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}
