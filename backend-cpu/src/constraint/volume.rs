use pliant_core::ConstraintKind;

use super::{Kernel, Linear};
use crate::lanes::{Lanes, Vector};

pub(super) struct Volume;

impl Kernel<4> for Volume {
    const KIND: ConstraintKind = ConstraintKind::Volume;

    #[inline(always)]
    fn linearize<L: Lanes>(positions: [Vector<L>; 4], inv_masses: [L; 4], rest: L) -> Linear<L, 4> {
        let [a, b, c, d] = positions;
        let (ab, ac, ad) = (b - a, c - a, d - a);
        let (at_b, at_c, at_d) = (ac.cross(ad), ad.cross(ab), ab.cross(ac));
        let error = at_d.dot(ad) - L::splat(6.0) * rest;
        Linear::from_gradients(error, [-(at_b + at_c + at_d), at_b, at_c, at_d], inv_masses)
    }
}
