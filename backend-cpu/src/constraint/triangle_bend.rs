//! The bending constraint `C = |v - centroid| - rest` on three vertices, from Kelager, Niebe and Erleben,
//! "A triangle bending constraint model for position-based dynamics", 2010.

use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{GEOMETRY_ROWS, Geometry, Kernel, Linearized};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct TriangleBend;

impl Kernel<3> for TriangleBend {
    const KIND: ConstraintKind = ConstraintKind::TriangleBend;
    const CACHED: Range<usize> = 0..4;

    #[inline(always)]
    fn geometry<L: Lanes>([p, v, q]: [Vector<L>; 3]) -> Geometry<L> {
        let height = ((v - p) + (v - q)) * L::splat(1.0 / 3.0);
        let mut geometry = [height.length_squared().sqrt(); GEOMETRY_ROWS];
        geometry.set_vector(0, height);
        geometry
    }

    /// These are the true gradients. The paper's weights conserve momentum only for equal masses.
    #[inline(always)]
    fn evaluate<L: Lanes>(geometry: &Geometry<L>, inv_masses: [L; 3], rest: L) -> Linearized<L, 3> {
        let third = L::splat(1.0 / 3.0);
        let (length, at_ends) = (geometry[3], -geometry.vector(0) * third);
        Linearized {
            constraint: length - rest,
            gradients: [at_ends, -(at_ends + at_ends), at_ends],
            scale: length,
            weight: (inv_masses[0] + L::splat(4.0) * inv_masses[1] + inv_masses[2])
                * (third * third),
        }
    }
}
