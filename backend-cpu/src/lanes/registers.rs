//! Memory that can be seen as registers of any width, and rows of those as vectors.

use wide::f32x16;

use super::{Lanes, Quaternion, Vector};

/// Numbers that are aligned for the widest lanes.
#[derive(Default)]
pub(crate) struct Registers(Vec<f32x16>);

impl Registers {
    pub fn from_slice(values: &[f32]) -> Self {
        let mut all = Self(vec![f32x16::ZERO; values.len().div_ceil(16)]);
        all.take::<f32>(values.len()).copy_from_slice(values);
        all
    }

    #[inline(always)]
    pub fn get<L: Lanes>(&self) -> &[L] {
        bytemuck::cast_slice(&self.0)
    }

    /// The first `count` registers, as they were left. It grows if it has fewer.
    #[inline(always)]
    pub fn take<L: Lanes>(&mut self, count: usize) -> &mut [L] {
        let needed = (count * L::WIDTH).div_ceil(16);
        if self.0.len() < needed {
            self.0.resize(needed, f32x16::ZERO);
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..count]
    }

    /// `take`, for `count` items of `N` registers each.
    #[inline(always)]
    pub fn rows<L: Lanes, const N: usize>(&mut self, count: usize) -> &mut [[L; N]] {
        self.take(count * N).as_chunks_mut().0
    }
}

/// Vectors and quaternions in consecutive registers, from `first` on.
pub(crate) trait Rows<L> {
    fn vector(&self, first: usize) -> Vector<L>;
    fn set_vector(&mut self, first: usize, vector: Vector<L>);
    fn rotation(&self, first: usize) -> Quaternion<L>;
    fn set_rotation(&mut self, first: usize, rotation: Quaternion<L>);
}

impl<L: Lanes> Rows<L> for [L] {
    #[inline(always)]
    fn vector(&self, first: usize) -> Vector<L> {
        Vector::new(self[first], self[first + 1], self[first + 2])
    }

    #[inline(always)]
    fn set_vector(&mut self, first: usize, Vector { x, y, z }: Vector<L>) {
        (self[first], self[first + 1], self[first + 2]) = (x, y, z);
    }

    #[inline(always)]
    fn rotation(&self, first: usize) -> Quaternion<L> {
        Quaternion::new((self.vector(first), self[first + 3]))
    }

    #[inline(always)]
    fn set_rotation(&mut self, first: usize, rotation: Quaternion<L>) {
        self.set_vector(first, rotation.axis);
        self[first + 3] = rotation.real;
    }
}
