use pliant_core::ConstraintKind;

use super::{Kernel, Linear, Notes};
use crate::lanes::{Lanes, Rows};

pub(super) struct Volume;

impl Kernel<4> for Volume {
    const KIND: ConstraintKind = ConstraintKind::Volume;

    #[inline(always)]
    fn conclude<L: Lanes>(corners: &Notes<L>, inv_masses: [L; 4], rest: L) -> Linear<L, 4> {
        let a = corners.vector(0);
        let (ab, ac, ad) = (corners.vector(3) - a, corners.vector(6) - a, corners.vector(9) - a);
        let (at_b, at_c, at_d) = (ac.cross(ad), ad.cross(ab), ab.cross(ac));
        let error = at_d.dot(ad) - L::splat(6.0) * rest;
        Linear::from_gradients(error, [-(at_b + at_c + at_d), at_b, at_c, at_d], inv_masses)
    }
}
