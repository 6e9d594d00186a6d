use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{GEOMETRY_ROWS, Geometry, Kernel, Linear};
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
    fn finalize<L: Lanes>(geometry: &Geometry<L>, inv_masses: [L; 2], rest: L) -> Linear<L, 2> {
        let (along, length) = (geometry.vector(0), geometry[3]);
        Linear {
            error: length - rest,
            directions: [-along, along],
            scale: length,
            weight: inv_masses[0] + inv_masses[1],
        }
    }
}
