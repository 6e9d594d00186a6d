//! The one loop that gathers vertices, solves a bundle in each lane, and scatters them back.
//!
//! It is compiled once for each pattern, so that a bundle's vertices stay in registers.

use std::cell::Cell;
use std::marker::PhantomData;

use pliant_core::internal::{BUNDLE_VERTICES, Pattern, patterns};

use super::{Batch, Kernel};
use crate::lanes::{Lanes, Point, Vector};
use crate::scatter::Indexed;

/// What one pass over a batch works on.
pub(crate) struct Sweep<'a> {
    /// The tile's vertices.
    pub points: &'a [Cell<Point>],
    /// Where they were at the start of the substep. Only damped constraints look.
    pub starts: &'a [Cell<Point>],
    /// For each constraint of the batch, the sum of its updates in this substep. Without it, a
    /// second iteration would make a compliant constraint stiffer. Empty if there is only one.
    pub multipliers: &'a [Cell<f32>],
    /// One over the length of the substep.
    pub frequency: f32,
}

/// A loop to a constant of at most 8, written out. The compiler would find it too long to unroll.
macro_rules! unrolled {
    (for $index:ident in 0..($count:expr) $body:block) => {
        const { assert!($count <= 8) };
        unrolled!($index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        if const { $count > $value } {
            const $index: usize = $value;
            $body
        }
    )*};
}

pub(super) fn solve<L: Lanes, K: Kernel<N>, const N: usize>(batch: &Batch, sweep: &Sweep) {
    unrolled!(for RANK in 0..(patterns(K::KIND).len()) {
        if batch.rank == RANK && batch.damping.is_empty() && sweep.multipliers.is_empty() {
            Driver::<L, K, N, RANK, false>::run(batch, sweep);
        } else if batch.rank == RANK {
            Driver::<L, K, N, RANK, true>::run(batch, sweep);
        }
    });
}

/// The position and inverse mass of each vertex of a packet.
type Points<L> = [(Vector<L>, L); BUNDLE_VERTICES];

/// `EXTRAS` are damping and multipliers.
struct Driver<L, K, const N: usize, const RANK: usize, const EXTRAS: bool>(PhantomData<(L, K)>);

impl<L: Lanes, K: Kernel<N>, const N: usize, const RANK: usize, const EXTRAS: bool>
    Driver<L, K, N, RANK, EXTRAS>
{
    /// This is evaluated for the ranks that `unrolled!` skips, too.
    const PATTERN: &Pattern = &patterns(K::KIND)[RANK % patterns(K::KIND).len()];
    const VERTICES: usize = Self::PATTERN.vertex_count();
    const MEMBERS: usize = Self::PATTERN.members.len();

    fn run(batch: &Batch, sweep: &Sweep) {
        L::vectorize(
            #[inline(always)]
            || {
                let mut next = 0;
                for &is_pair in &batch.waves {
                    let wave = next..next + 1 + usize::from(is_pair);
                    next = wave.end;
                    if const { !EXTRAS } && is_pair {
                        Self::solve_packets::<2>(batch, sweep, wave.start);
                        continue;
                    }
                    for packet in wave {
                        Self::solve_packets::<1>(batch, sweep, packet);
                    }
                }
            },
        );
    }

    /// Packets take turns, so that one computes while the other waits for a division.
    #[inline(always)]
    fn solve_packets<const COUNT: usize>(batch: &Batch, sweep: &Sweep, first: usize) {
        let (lanes, members) = (Self::VERTICES * L::WIDTH, Self::MEMBERS * L::WIDTH);
        let vertices = batch.vertices.of(sweep.points).part(first * lanes, COUNT * lanes);
        let values = &batch.values[2 * first * members..][..2 * COUNT * members];
        let mut starts = None;
        if const { EXTRAS && COUNT == 1 } && !batch.damping.is_empty() {
            starts = Some(Self::gather(batch.vertices.of(sweep.starts), first * lanes));
        }
        let mut packets = [[(Vector::zero(), L::zero()); BUNDLE_VERTICES]; COUNT];
        unrolled!(for MEMBER in 0..(Self::MEMBERS) {
            unrolled!(for PACKET in 0..(COUNT) {
                if const { MEMBER == 0 } {
                    packets[PACKET] = Self::gather(vertices, PACKET * lanes);
                }
                let lane = PACKET * members + MEMBER * L::WIDTH;
                let member = Member {
                    corners: Self::PATTERN.members[MEMBER],
                    values: &values[2 * lane..],
                    index: first * members + lane,
                };
                member.solve::<L, K, N, EXTRAS>(
                    batch,
                    sweep,
                    &mut packets[PACKET],
                    starts.as_ref(),
                );
            });
        });
        unrolled!(for PACKET in 0..(COUNT) {
            unrolled!(for VERTEX in 0..(Self::VERTICES) {
                let (position, inv_mass) = packets[PACKET][VERTEX];
                vertices.scatter(PACKET * lanes + VERTEX * L::WIDTH, position, inv_mass);
            });
        });
    }

    #[inline(always)]
    fn gather(vertices: Indexed<u16>, start: usize) -> Points<L> {
        let mut points = [(Vector::zero(), L::zero()); BUNDLE_VERTICES];
        unrolled!(for VERTEX in 0..(Self::VERTICES) {
            points[VERTEX] = vertices.gather(start + VERTEX * L::WIDTH);
        });
        points
    }
}

/// One constraint of each bundle of a packet.
struct Member<'a> {
    /// Among the bundle's vertices.
    corners: &'a [u8],
    /// Its part of the batch's values.
    values: &'a [f32],
    /// Of its first lane, among the batch's constraints.
    index: usize,
}

impl Member<'_> {
    #[inline(always)]
    fn solve<L: Lanes, K: Kernel<N>, const N: usize, const EXTRAS: bool>(
        &self,
        batch: &Batch,
        sweep: &Sweep,
        points: &mut Points<L>,
        starts: Option<&Points<L>>,
    ) {
        let (positions, inv_masses) = self.pick(points);
        let (rest, frequency) = (L::from_slice(self.values), L::splat(sweep.frequency));
        let softness = L::from_slice(&self.values[L::WIDTH..]) * (frequency * frequency);
        let mut linear = K::linearize(positions, inv_masses, rest);
        if let Some(starts) = starts {
            let before = K::linearize(self.pick(starts).0, inv_masses, rest);
            let rate = L::from_slice(&batch.damping[self.index..]) * frequency;
            linear.damp(rate, K::growth(before.error, linear.error));
        }
        let step = if EXTRAS && !sweep.multipliers.is_empty() {
            linear.accumulated_step(softness, &sweep.multipliers[self.index..])
        } else {
            linear.step(softness)
        };
        for i in 0..N {
            let moved = positions[i] - linear.directions[i] * (inv_masses[i] * step);
            points[usize::from(self.corners[i])].0 = moved;
        }
    }

    #[inline(always)]
    fn pick<L: Lanes, const N: usize>(&self, points: &Points<L>) -> ([Vector<L>; N], [L; N]) {
        let (mut positions, mut inv_masses) = ([Vector::zero(); N], [L::zero(); N]);
        for i in 0..N {
            (positions[i], inv_masses[i]) = points[usize::from(self.corners[i])];
        }
        (positions, inv_masses)
    }
}
