//! The volume constraint `C = (ab × ac) · ad - 6 rest`. A corner's gradient is twice the area vector of
//! the opposite face (Bender, Müller and Macklin, "A survey on position based dynamics", 2017).

use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{GEOMETRY_ROWS, Geometry, Kernel, Linearized};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct Volume;

impl Kernel<4> for Volume {
    const KIND: ConstraintKind = ConstraintKind::Volume;
    const CACHED: Range<usize> = 0..10;
    const CACHED_FOR_GRADIENTS: Range<usize> = 0..9;

    #[inline(always)]
    fn geometry<L: Lanes>([a, b, c, d]: [Vector<L>; 4]) -> Geometry<L> {
        let (ab, ac, ad) = (b - a, c - a, d - a);
        let mut geometry = [ab.cross(ac).dot(ad); GEOMETRY_ROWS];
        geometry.set_vector(0, ac.cross(ad));
        geometry.set_vector(3, ad.cross(ab));
        geometry.set_vector(6, ab.cross(ac));
        geometry
    }

    #[inline(always)]
    fn evaluate<L: Lanes>(geometry: &Geometry<L>, inv_masses: [L; 4], rest: L) -> Linearized<L, 4> {
        let (at_b, at_c, at_d) = (geometry.vector(0), geometry.vector(3), geometry.vector(6));
        let constraint = geometry[9] - L::splat(6.0) * rest;
        let gradients = [-(at_b + at_c + at_d), at_b, at_c, at_d];
        Linearized::from_gradients(constraint, gradients, inv_masses)
    }
}
