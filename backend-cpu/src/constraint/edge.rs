use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{Kernel, Linear, SURVEY_ROWS, Survey};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct Edge;

impl Kernel<2> for Edge {
    const KIND: ConstraintKind = ConstraintKind::Edge;
    const NOTED: Range<usize> = 3..4;
    const STEERING: Range<usize> = 0..0;

    #[inline(always)]
    fn survey<L: Lanes>([a, b]: [Vector<L>; 2]) -> Survey<L> {
        let mut survey = [(b - a).length_squared().sqrt(); SURVEY_ROWS];
        survey.set_vector(0, b - a);
        survey
    }

    #[inline(always)]
    fn conclude<L: Lanes>(survey: &Survey<L>, inv_masses: [L; 2], rest: L) -> Linear<L, 2> {
        let (along, length) = (survey.vector(0), survey[3]);
        Linear {
            error: length - rest,
            directions: [-along, along],
            scale: length,
            weight: inv_masses[0] + inv_masses[1],
        }
    }
}
