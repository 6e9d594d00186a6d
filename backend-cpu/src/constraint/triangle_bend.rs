use pliant_core::ConstraintKind;

use super::{Kernel, Linear};
use crate::lanes::{Lanes, Vector};

pub(super) struct TriangleBend;

impl Kernel<3> for TriangleBend {
    const KIND: ConstraintKind = ConstraintKind::TriangleBend;

    /// The true gradients. The paper's weights keep momentum only for equal masses.
    #[inline(always)]
    fn linearize<L: Lanes>([p, v, q]: [Vector<L>; 3], inv_masses: [L; 3], rest: L) -> Linear<L, 3> {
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
