//! The one loop that gathers vertices, solves a constraint in each lane, and scatters them back.

use std::cell::Cell;

use super::{Batch, Kernel};
use crate::lanes::{Lanes, Point, Vector};
use crate::scatter::Indexed;

/// A loop over the corners of a constraint, written out. The compiler finds it too long to unroll,
/// and would keep the points in memory.
macro_rules! each_corner {
    ($corner:ident < $count:ident => $body:expr) => {
        const { assert!($count <= 4) };
        each_corner!($corner < $count => $body, at 0 1 2 3)
    };
    ($corner:ident < $count:ident => $body:expr, at $($index:literal)*) => {
        $(if let Some($corner) = (0..$count).nth($index) { $body; })*
    };
}

/// What one pass over a batch works on.
pub(crate) struct Sweep<'a> {
    /// The tile's vertices.
    pub points: &'a [Cell<Point>],
    /// Where they were at the start of the substep. Only damped constraints look.
    pub starts: &'a [Cell<Point>],
    /// For each lane of the batch, the sum of its updates in this substep. Without it, a second
    /// iteration would make a compliant constraint stiffer. Empty if there is only one.
    pub multipliers: &'a [Cell<f32>],
    /// One over the length of the substep.
    pub frequency: f32,
}

pub(super) fn solve<L: Lanes, K: Kernel<N>, const N: usize>(batch: &Batch, sweep: &Sweep) {
    if batch.damping.is_empty() && sweep.multipliers.is_empty() {
        L::vectorize(
            #[inline(always)]
            || solve_packets::<L, K, N, false>(batch, sweep),
        );
    } else {
        L::vectorize(
            #[inline(always)]
            || solve_packets::<L, K, N, true>(batch, sweep),
        );
    }
}

/// Each packet is stored only after the next has been begun. That gives the processor work to do
/// while it waits for the square roots and divisions.
#[inline(always)]
fn solve_packets<L: Lanes, K: Kernel<N>, const N: usize, const EXTRAS: bool>(
    batch: &Batch,
    sweep: &Sweep,
) {
    let corners = batch.corners.of(sweep.points);
    for run in &batch.runs {
        let mut pending = solve_packet::<L, K, N, EXTRAS>(batch, sweep, corners, run.start);
        for packet in run.start + 1..run.end {
            let solved = solve_packet::<L, K, N, EXTRAS>(batch, sweep, corners, packet);
            pending.store();
            pending = solved;
        }
        pending.store();
    }
}

/// The new points of one packet.
struct Solved<'a, L, const N: usize> {
    corners: Indexed<'a, u16>,
    positions: [Vector<L>; N],
    inv_masses: [L; N],
}

impl<L: Lanes, const N: usize> Solved<'_, L, N> {
    #[inline(always)]
    fn store(&self) {
        each_corner!(i < N => self.corners.scatter(i * L::WIDTH, self.positions[i], self.inv_masses[i]));
    }
}

#[inline(always)]
fn solve_packet<'a, L: Lanes, K: Kernel<N>, const N: usize, const EXTRAS: bool>(
    batch: &Batch,
    sweep: &Sweep,
    corners: Indexed<'a, u16>,
    packet: usize,
) -> Solved<'a, L, N> {
    let (first, frequency) = (packet * L::WIDTH, L::splat(sweep.frequency));
    let corners = corners.part(first * N, N * L::WIDTH);
    let (mut positions, mut inv_masses) = ([Vector::zero(); N], [L::zero(); N]);
    each_corner!(i < N => (positions[i], inv_masses[i]) = corners.gather(i * L::WIDTH));
    let values = &batch.values[2 * first..][..2 * L::WIDTH];
    let rest = L::from_slice(values);
    let softness = L::from_slice(&values[L::WIDTH..]) * (frequency * frequency);
    let mut linear = K::linearize(positions, inv_masses, rest);

    if EXTRAS && !batch.damping.is_empty() {
        let mut starts = [Vector::zero(); N];
        for (i, start) in starts.iter_mut().enumerate() {
            *start = batch.corners.of(sweep.starts).gather(first * N + i * L::WIDTH).0;
        }
        let growth = K::growth(K::linearize(starts, inv_masses, rest).error, linear.error);
        linear.damp(L::from_slice(&batch.damping[first..]) * frequency, growth);
    }
    let step = if EXTRAS && !sweep.multipliers.is_empty() {
        let multiplier = L::load(&sweep.multipliers[first..]);
        // An infinite softness times a multiplier of zero would be NaN.
        linear.error = linear.error + softness.min(L::splat(f32::MAX)) * multiplier;
        let step = linear.step(softness);
        (multiplier - step * linear.scale).store(&sweep.multipliers[first..]);
        step
    } else {
        linear.step(softness)
    };

    for i in 0..N {
        positions[i] = positions[i] - linear.directions[i] * (inv_masses[i] * step);
    }
    Solved { corners, positions, inv_masses }
}
