//! One 3 x 3 matrix per lane.

use super::{Lanes, Vector};

/// A matrix, by columns.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<L> {
    pub x: Vector<L>,
    pub y: Vector<L>,
    pub z: Vector<L>,
}

impl<L: Lanes> Matrix<L> {
    #[inline(always)]
    pub fn new(x: Vector<L>, y: Vector<L>, z: Vector<L>) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn from_array([a, b, c, d, e, f, g, h, i]: [L; 9]) -> Self {
        Self::new(Vector::new(a, b, c), Vector::new(d, e, f), Vector::new(g, h, i))
    }

    #[inline(always)]
    pub fn to_array(self) -> [L; 9] {
        let Self { x, y, z } = self;
        [x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z]
    }

    #[inline(always)]
    pub fn times(self, vector: Vector<L>) -> Vector<L> {
        self.x * vector.x + self.y * vector.y + self.z * vector.z
    }

    /// The gradient of the determinant.
    #[inline(always)]
    pub fn cofactors(self) -> Self {
        Self::new(self.y.cross(self.z), self.z.cross(self.x), self.x.cross(self.y))
    }

    /// The sum of the squares of its entries.
    #[inline(always)]
    pub fn length_squared(self) -> L {
        self.x.length_squared() + self.y.length_squared() + self.z.length_squared()
    }
}
