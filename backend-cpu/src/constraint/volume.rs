use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{Kernel, Linear, SURVEY_ROWS, Survey};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct Volume;

impl Kernel<4> for Volume {
    const KIND: ConstraintKind = ConstraintKind::Volume;
    const NOTED: Range<usize> = 0..10;
    const STEERING: Range<usize> = 0..9;

    #[inline(always)]
    fn survey<L: Lanes>([a, b, c, d]: [Vector<L>; 4]) -> Survey<L> {
        let (ab, ac, ad) = (b - a, c - a, d - a);
        let mut survey = [ab.cross(ac).dot(ad); SURVEY_ROWS];
        survey.set_vector(0, ac.cross(ad));
        survey.set_vector(3, ad.cross(ab));
        survey.set_vector(6, ab.cross(ac));
        survey
    }

    #[inline(always)]
    fn conclude<L: Lanes>(survey: &Survey<L>, inv_masses: [L; 4], rest: L) -> Linear<L, 4> {
        let (at_b, at_c, at_d) = (survey.vector(0), survey.vector(3), survey.vector(6));
        let error = survey[9] - L::splat(6.0) * rest;
        Linear::from_gradients(error, [-(at_b + at_c + at_d), at_b, at_c, at_d], inv_masses)
    }
}
