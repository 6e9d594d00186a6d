//! Intermediate results that one loop over independent constraints leaves for the next.
//!
//! A processor's out-of-order window is limited. In one loop, all that follows a square root or a
//! division would fill it while it waits. With the loop split there, later packets keep it busy.

use super::Kernel;
use crate::lanes::{Lanes, Vector};

pub(super) const GEOMETRY_ROWS: usize = 13;

/// The terms of a constraint that depend on positions alone.
pub(crate) type Geometry<L> = [L; GEOMETRY_ROWS];

/// A constraint's cache holds its geometry, and then its `delta_lambda`.
pub(super) const CACHE_ROWS: usize = GEOMETRY_ROWS + 1;
pub(super) const DELTA_LAMBDA: usize = GEOMETRY_ROWS;

/// The geometry, with the cached rows reused. The compiler drops the maths of those rows.
#[inline(always)]
pub(super) fn kept_geometry<L: Lanes, K: Kernel<N>, const N: usize>(
    positions: [Vector<L>; N],
    cache: &[L],
) -> Geometry<L> {
    let mut geometry = K::geometry(positions);
    geometry[K::CACHED].copy_from_slice(&cache[K::CACHED]);
    geometry
}

/// Minus the position correction of each vertex, from the cached `delta_lambda`.
#[inline(always)]
pub(super) fn moves<L: Lanes, K: Kernel<N>, const N: usize>(
    (positions, inv_masses): ([Vector<L>; N], [L; N]),
    cache: &[L],
) -> [Vector<L>; N] {
    let geometry = kept_geometry::<L, K, N>(positions, cache);
    let mut moves = K::evaluate(&geometry, inv_masses, L::zero()).gradients;
    for i in 0..N {
        moves[i] = moves[i] * (inv_masses[i] * cache[DELTA_LAMBDA]);
    }
    moves
}
