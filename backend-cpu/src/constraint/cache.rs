//! What one loop over independent constraints leaves for the next.
//!
//! A processor looks only so far ahead. In one loop, all that follows a root or
//! a division would fill that window while it waits. Cut there, the next packets keep it busy.

use super::Kernel;
use crate::lanes::{Lanes, Vector};

pub(super) const GEOMETRY_ROWS: usize = 13;

/// The first part of a kernel's maths.
pub(crate) type Geometry<L> = [L; GEOMETRY_ROWS];

/// The notes on a constraint are its survey, and then the step of its update.
pub(super) const CACHE_ROWS: usize = GEOMETRY_ROWS + 1;
pub(super) const STEP: usize = GEOMETRY_ROWS;

/// The compiler drops the maths of the rows that are in the notes.
#[inline(always)]
pub(super) fn kept_geometry<L: Lanes, K: Kernel<N>, const N: usize>(
    positions: [Vector<L>; N],
    cache: &[L],
) -> Geometry<L> {
    let mut geometry = K::geometry(positions);
    geometry[K::CACHED].copy_from_slice(&cache[K::CACHED]);
    geometry
}

/// How far back the update in the notes takes each vertex.
#[inline(always)]
pub(super) fn moves<L: Lanes, K: Kernel<N>, const N: usize>(
    (positions, inv_masses): ([Vector<L>; N], [L; N]),
    cache: &[L],
) -> [Vector<L>; N] {
    let geometry = kept_geometry::<L, K, N>(positions, cache);
    let mut moves = K::finalize(&geometry, inv_masses, L::zero()).directions;
    for i in 0..N {
        moves[i] = moves[i] * (inv_masses[i] * cache[STEP]);
    }
    moves
}
