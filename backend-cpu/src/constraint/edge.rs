use pliant_core::ConstraintKind;

use super::{Kernel, Linear};
use crate::lanes::{Lanes, Vector};

pub(super) struct Edge;

impl Kernel<2> for Edge {
    const KIND: ConstraintKind = ConstraintKind::Edge;

    #[inline(always)]
    fn linearize<L: Lanes>([a, b]: [Vector<L>; 2], inv_masses: [L; 2], rest: L) -> Linear<L, 2> {
        let along = b - a;
        let length = along.length_squared().sqrt();
        Linear {
            error: length - rest,
            directions: [-along, along],
            scale: length,
            weight: inv_masses[0] + inv_masses[1],
        }
    }
}
