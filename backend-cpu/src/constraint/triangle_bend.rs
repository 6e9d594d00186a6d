use pliant_core::ConstraintKind;

use super::{Kernel, Linear, Notes};
use crate::lanes::{Lanes, Rows};

pub(super) struct TriangleBend;

impl Kernel<3> for TriangleBend {
    const KIND: ConstraintKind = ConstraintKind::TriangleBend;
    const IS_SHORT: bool = true;

    /// The true gradients. The paper's weights keep momentum only for equal masses.
    #[inline(always)]
    fn conclude<L: Lanes>(corners: &Notes<L>, inv_masses: [L; 3], rest: L) -> Linear<L, 3> {
        let (p, v, q) = (corners.vector(0), corners.vector(3), corners.vector(6));
        let third = L::splat(1.0 / 3.0);
        let height = ((v - p) + (v - q)) * third;
        let (length, at_ends) = (height.length_squared().sqrt(), -height * third);
        Linear {
            error: length - rest,
            directions: [at_ends, -(at_ends + at_ends), at_ends],
            scale: length,
            weight: (inv_masses[0] + L::splat(4.0) * inv_masses[1] + inv_masses[2])
                * (third * third),
        }
    }
}
