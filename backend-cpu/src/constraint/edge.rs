//! The distance constraint `C = |b - a| - rest`, whose gradients are `∓(b - a) / |b - a|`
//! (Müller, Heidelberger, Hennix and Ratcliff, "Position based dynamics", 2007).

use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{GEOMETRY_ROWS, Geometry, Kernel, Linearized};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct Edge;

impl Kernel<2> for Edge {
    const KIND: ConstraintKind = ConstraintKind::Edge;
    const CACHED: Range<usize> = 3..4;
    const CACHED_FOR_GRADIENTS: Range<usize> = 0..0;

    #[inline(always)]
    fn geometry<L: Lanes>([a, b]: [Vector<L>; 2]) -> Geometry<L> {
        let mut geometry = [(b - a).length_squared().sqrt(); GEOMETRY_ROWS];
        geometry.set_vector(0, b - a);
        geometry
    }

    #[inline(always)]
    fn evaluate<L: Lanes>(geometry: &Geometry<L>, inv_masses: [L; 2], rest: L) -> Linearized<L, 2> {
        let (along, length) = (geometry.vector(0), geometry[3]);
        let (constraint, weight) = (length - rest, inv_masses[0] + inv_masses[1]);
        Linearized { constraint, gradients: [-along, along], scale: length, weight }
    }
}
