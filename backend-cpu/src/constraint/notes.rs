//! What one loop over independent constraints leaves for the next.
//!
//! A processor looks only so far ahead. In one loop, all that follows a root or
//! a division would fill that window while it waits. Cut there, the next packets keep it busy.

use super::Kernel;
use crate::lanes::{Lanes, Vector};

pub(super) const SURVEY_ROWS: usize = 13;

/// The first part of a kernel's maths.
pub(crate) type Survey<L> = [L; SURVEY_ROWS];

/// The notes on a constraint are its survey, and then the step of its update.
pub(super) const NOTE_ROWS: usize = SURVEY_ROWS + 1;
pub(super) const STEP: usize = SURVEY_ROWS;

/// The compiler drops the maths of the rows that are in the notes.
#[inline(always)]
pub(super) fn kept_survey<L: Lanes, K: Kernel<N>, const N: usize>(
    positions: [Vector<L>; N],
    notes: &[L],
) -> Survey<L> {
    let mut survey = K::survey(positions);
    survey[K::NOTED].copy_from_slice(&notes[K::NOTED]);
    survey
}

/// How far back the update in the notes takes each vertex.
#[inline(always)]
pub(super) fn moves<L: Lanes, K: Kernel<N>, const N: usize>(
    (positions, inv_masses): ([Vector<L>; N], [L; N]),
    notes: &[L],
) -> [Vector<L>; N] {
    let survey = kept_survey::<L, K, N>(positions, notes);
    let mut moves = K::conclude(&survey, inv_masses, L::zero()).directions;
    for i in 0..N {
        moves[i] = moves[i] * (inv_masses[i] * notes[STEP]);
    }
    moves
}
