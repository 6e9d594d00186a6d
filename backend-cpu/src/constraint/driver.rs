//! The one loop that gathers vertices, solves a constraint in each lane, and scatters them back.

use std::cell::Cell;

use pliant_core::{ColourGroup, ConstraintKind, ConstraintList};

use super::Kernel;
use crate::lanes::{Lanes, Point, Vector};
use crate::scatter::Indices;

/// One tile's constraints of one kind, colour after colour, in packets of one per lane.
///
/// A colour's last packet is filled up by repeating its last constraint. The copies read and write
/// the same values, so they need no mask.
pub(crate) struct Batch {
    pub kind: ConstraintKind,
    /// For each packet, each corner and each lane: the vertex within the tile.
    corners: Indices<u16>,
    rest: Vec<f32>,
    compliance: Vec<f32>,
    /// Empty if no constraint of the batch is damped.
    damping: Vec<f32>,
}

impl Batch {
    pub fn pack(
        groups: &[ColourGroup],
        list: &ConstraintList,
        width: usize,
        index_in_tile: impl Fn(u32) -> u32,
    ) -> Self {
        let packets = groups.iter().flat_map(|group| group.constraints().chunks(width));
        let lanes: Vec<_> = packets
            .flat_map(|packet| (0..width).map(|lane| packet[lane.min(packet.len() - 1)]))
            .map(|index| list.get(index).expect("a schedule holds only its body's constraints"))
            .collect();
        let mut corners = Vec::new();
        for packet in lanes.chunks(width) {
            for corner in 0..packet[0].vertices().len() {
                corners.extend(packet.iter().map(|lane| index_in_tile(lane.vertices()[corner])));
            }
        }
        let is_damped = lanes.iter().any(|lane| lane.damping() > 0.0);
        Self {
            kind: groups[0].kind(),
            corners: Indices::new(&corners),
            rest: lanes.iter().map(|lane| lane.rest_value()).collect(),
            compliance: lanes.iter().map(|lane| lane.compliance()).collect(),
            damping: lanes.iter().filter(|_| is_damped).map(|lane| lane.damping()).collect(),
        }
    }

    /// The number of lanes in all packets.
    pub fn len(&self) -> usize {
        self.rest.len()
    }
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

#[inline(always)]
fn solve_packets<L: Lanes, K: Kernel<N>, const N: usize, const EXTRAS: bool>(
    batch: &Batch,
    sweep: &Sweep,
) {
    let corners = batch.corners.of(sweep.points);
    let frequency = L::splat(sweep.frequency);
    let frequency_squared = frequency * frequency;
    let packets = batch.rest.chunks_exact(L::WIDTH).zip(batch.compliance.chunks_exact(L::WIDTH));
    for (packet, (rest, compliance)) in packets.enumerate() {
        let first = packet * L::WIDTH;
        let corners = corners.part(first * N, N * L::WIDTH);
        let (mut positions, mut inv_masses) = ([Vector::zero(); N], [L::zero(); N]);
        for i in 0..N {
            (positions[i], inv_masses[i]) = corners.gather(i * L::WIDTH);
        }
        let rest = L::from_slice(rest);
        let softness = L::from_slice(compliance) * frequency_squared;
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
            let moved = positions[i] - linear.directions[i] * (inv_masses[i] * step);
            corners.scatter(i * L::WIDTH, moved, inv_masses[i]);
        }
    }
}
