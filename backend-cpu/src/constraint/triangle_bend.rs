use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{Kernel, Linear, SURVEY_ROWS, Survey};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct TriangleBend;

impl Kernel<3> for TriangleBend {
    const KIND: ConstraintKind = ConstraintKind::TriangleBend;
    const NOTED: Range<usize> = 0..4;

    #[inline(always)]
    fn survey<L: Lanes>([p, v, q]: [Vector<L>; 3]) -> Survey<L> {
        let height = ((v - p) + (v - q)) * L::splat(1.0 / 3.0);
        let mut survey = [height.length_squared().sqrt(); SURVEY_ROWS];
        survey.set_vector(0, height);
        survey
    }

    /// The true gradients. The paper's weights keep momentum only for equal masses.
    #[inline(always)]
    fn conclude<L: Lanes>(survey: &Survey<L>, inv_masses: [L; 3], rest: L) -> Linear<L, 3> {
        let third = L::splat(1.0 / 3.0);
        let (length, at_ends) = (survey[3], -survey.vector(0) * third);
        Linear {
            error: length - rest,
            directions: [at_ends, -(at_ends + at_ends), at_ends],
            scale: length,
            weight: (inv_masses[0] + L::splat(4.0) * inv_masses[1] + inv_masses[2])
                * (third * third),
        }
    }
}
