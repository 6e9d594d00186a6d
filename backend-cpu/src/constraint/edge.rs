use pliant_core::ConstraintKind;

use super::{Kernel, Linear, Notes};
use crate::lanes::{Lanes, Rows};

pub(super) struct Edge;

impl Kernel<2> for Edge {
    const KIND: ConstraintKind = ConstraintKind::Edge;
    const IS_SHORT: bool = true;

    #[inline(always)]
    fn conclude<L: Lanes>(ends: &Notes<L>, inv_masses: [L; 2], rest: L) -> Linear<L, 2> {
        let along = ends.vector(3) - ends.vector(0);
        let length = along.length_squared().sqrt();
        Linear {
            error: length - rest,
            directions: [-along, along],
            scale: length,
            weight: inv_masses[0] + inv_masses[1],
        }
    }
}
