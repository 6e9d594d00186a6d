//! What one loop over independent constraints leaves for the next.
//!
//! A processor looks only about 64 vector instructions ahead. In one loop, all that follows a root or
//! a division would fill that window while it waits. Cut there, the next packets keep it busy.

use super::{Kernel, Linear};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) const NOTE_ROWS: usize = 13;

/// A kernel's survey, or else the directions and the step of an update.
pub(super) type Notes<L> = [L; NOTE_ROWS];

const STEP: usize = 12;

#[inline(always)]
pub(super) fn keep_update<L: Lanes, K: Kernel<N>, const N: usize>(
    linear: &Linear<L, N>,
    step: L,
    notes: &mut [L],
) {
    notes[STEP] = step;
    if !K::IS_SHORT {
        for (corner, direction) in linear.directions.into_iter().enumerate() {
            notes.set_vector(3 * corner, direction);
        }
    }
}

/// Where the update that was kept takes the vertices.
#[inline(always)]
pub(super) fn updated<L: Lanes, K: Kernel<N>, const N: usize>(
    (mut positions, inv_masses): ([Vector<L>; N], [L; N]),
    notes: &[L],
) -> [Vector<L>; N] {
    let fresh = K::linearize(positions, inv_masses, L::zero()).directions;
    for corner in 0..N {
        let direction = if K::IS_SHORT { fresh[corner] } else { notes.vector(3 * corner) };
        positions[corner] = positions[corner] - direction * (inv_masses[corner] * notes[STEP]);
    }
    positions
}
