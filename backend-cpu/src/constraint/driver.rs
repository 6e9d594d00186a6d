//! Gathers a wave's vertices onto a bench, solves a bundle in each lane, and scatters them back.
//!
//! It is compiled once for each pattern, so that every place on the bench is a constant.

use std::cell::Cell;
use std::marker::PhantomData;

use pliant_core::internal::{BUNDLE_VERTICES, Pattern, patterns};

use super::batch::WAVE_BUNDLES;
use super::notes::{NOTE_ROWS, STEP, Survey, keep_survey, kept_survey, updated};
use super::{Batch, Kernel, KernelWork};
use crate::lanes::{Lanes, Point, Registers, Rows, Vector};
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

pub(super) struct Drive<'a, L> {
    batch: &'a Batch,
    sweep: &'a Sweep<'a>,
    bench: &'a mut Registers,
    lanes: PhantomData<L>,
}

impl<'a, L> Drive<'a, L> {
    pub fn new(batch: &'a Batch, sweep: &'a Sweep<'a>, bench: &'a mut Registers) -> Self {
        Self { batch, sweep, bench, lanes: PhantomData }
    }
}

impl<L: Lanes> KernelWork for Drive<'_, L> {
    fn run<K: Kernel<N>, const N: usize>(self) {
        let Self { batch, sweep, bench, .. } = self;
        let bench = bench.take::<L>(WAVE_BUNDLES / L::WIDTH * MOST_ROWS);
        unrolled!(for RANK in 0..(patterns(K::KIND).len()) {
            if batch.rank == RANK && batch.damping.is_none() && sweep.multipliers.is_empty() {
                Wave::<L, K, N, RANK, false>::solve_all(batch, sweep, bench);
            } else if batch.rank == RANK {
                Wave::<L, K, N, RANK, true>::solve_all(batch, sweep, bench);
            }
        });
    }
}

/// A packet's registers on the bench are its notes, its points, and with `EXTRAS` its starts.
const MOST_ROWS: usize = NOTE_ROWS + 8 * BUNDLE_VERTICES;

/// `EXTRAS` are damping and multipliers.
struct Wave<'a, L, K, const N: usize, const RANK: usize, const EXTRAS: bool> {
    batch: &'a Batch,
    sweep: &'a Sweep<'a>,
    /// Among the batch's packets.
    first: usize,
    count: usize,
    frequency: L,
    kernel: PhantomData<K>,
}

impl<'a, L: Lanes, K: Kernel<N>, const N: usize, const RANK: usize, const EXTRAS: bool>
    Wave<'a, L, K, N, RANK, EXTRAS>
{
    /// This is evaluated for the ranks that `unrolled!` skips, too.
    const PATTERN: &'static Pattern = &patterns(K::KIND)[RANK % patterns(K::KIND).len()];
    const VERTICES: usize = Self::PATTERN.vertex_count();
    const MEMBERS: usize = Self::PATTERN.members.len();
    const STARTS: usize = NOTE_ROWS + 4 * Self::VERTICES;
    const ROWS: usize = Self::STARTS + if EXTRAS { 4 * Self::VERTICES } else { 0 };

    fn solve_all(batch: &'a Batch, sweep: &'a Sweep<'a>, bench: &mut [L]) {
        L::vectorize(
            #[inline(always)]
            || {
                let (mut first, frequency) = (0, L::splat(sweep.frequency));
                for &count in &batch.waves {
                    let count = usize::from(count);
                    Self { batch, sweep, first, count, frequency, kernel: PhantomData }
                        .solve(&mut bench[..count * Self::ROWS]);
                    first += count;
                }
            },
        );
    }

    /// Each loop applies one member's update, and finds the next one's.
    #[inline(always)]
    fn solve(&self, bench: &mut [L]) {
        let lanes = Self::VERTICES * L::WIDTH;
        let vertices =
            self.batch.vertices.of(self.sweep.points).part(self.first * lanes, self.count * lanes);
        if EXTRAS && self.batch.damping.is_some() {
            let starts = self.batch.vertices.of(self.sweep.starts);
            for (packet, rows) in (self.first..).zip(bench.chunks_exact_mut(Self::ROWS)) {
                Self::gather(starts.part(packet * lanes, lanes), &mut rows[Self::STARTS..]);
            }
        }
        unrolled!(for MEMBER in 0..(Self::MEMBERS) {
            let first = self.first * Self::MEMBERS + MEMBER * self.count;
            let rests = self.batch.rest.part::<L>(first, self.count);
            let values = rests.iter().zip(self.batch.compliance.part::<L>(first, self.count));
            let packets = bench.chunks_exact_mut(Self::ROWS).zip(values.clone());
            for (index, ((rows, (&rest, &compliance)), own)) in
                (first..).zip(packets.zip(vertices.chunks(lanes)))
            {
                if const { MEMBER == 0 } {
                    Self::gather(own, &mut rows[NOTE_ROWS..]);
                } else {
                    Self::apply(MEMBER.saturating_sub(1), rows);
                }
                let survey = K::survey(Self::pick(MEMBER, &rows[NOTE_ROWS..]).0);
                keep_survey::<L, K, N>(&survey, rows);
                if !K::IS_LONG {
                    self.find_update((MEMBER, index), &survey, [rest, compliance], rows);
                }
            }
            if K::IS_LONG {
                let packets = bench.chunks_exact_mut(Self::ROWS).zip(values);
                for (index, (rows, (&rest, &compliance))) in (first..).zip(packets) {
                    let survey = kept_survey::<L, K, N>(Self::pick(MEMBER, &rows[NOTE_ROWS..]).0, rows);
                    self.find_update((MEMBER, index), &survey, [rest, compliance], rows);
                }
            }
        });
        for (rows, own) in bench.chunks_exact(Self::ROWS).zip(vertices.chunks(lanes)) {
            Self::scatter(rows, own);
        }
    }

    #[inline(always)]
    fn gather(vertices: Indexed<u16>, rows: &mut [L]) {
        unrolled!(for VERTEX in 0..(Self::VERTICES) {
            let (position, inv_mass) = vertices.gather(VERTEX * L::WIDTH);
            rows.set_vector(4 * VERTEX, position);
            rows[4 * VERTEX + 3] = inv_mass;
        });
    }

    /// `index` is the member's register among the batch's.
    #[inline(always)]
    fn find_update(
        &self,
        (member, index): (usize, usize),
        survey: &Survey<L>,
        [rest, compliance]: [L; 2],
        rows: &mut [L],
    ) {
        let Self { batch, sweep, frequency, .. } = *self;
        let (_, inv_masses) = Self::pick(member, &rows[NOTE_ROWS..]);
        let softness = compliance * (frequency * frequency);
        let mut linear = K::conclude(survey, inv_masses, rest);
        if EXTRAS && let Some(damping) = &batch.damping {
            let before = K::linearize(Self::pick(member, &rows[Self::STARTS..]).0, inv_masses, rest);
            let rate = damping.part::<L>(index, 1)[0] * frequency;
            linear.damp(rate, K::growth(before.error, linear.error));
        }
        rows[STEP] = if EXTRAS && !sweep.multipliers.is_empty() {
            linear.accumulated_step(softness, &sweep.multipliers[index * L::WIDTH..])
        } else {
            linear.step(softness)
        };
    }

    #[inline(always)]
    fn apply(member: usize, rows: &mut [L]) {
        let moved = updated::<L, K, N>(Self::pick(member, &rows[NOTE_ROWS..]), rows);
        for (&corner, position) in Self::PATTERN.members[member].iter().zip(moved) {
            rows.set_vector(NOTE_ROWS + 4 * usize::from(corner), position);
        }
    }

    /// With the last member's update.
    #[inline(always)]
    fn scatter(rows: &[L], vertices: Indexed<u16>) {
        let (own, last) = (&rows[NOTE_ROWS..], Self::MEMBERS - 1);
        let moved = updated::<L, K, N>(Self::pick(last, own), rows);
        unrolled!(for VERTEX in 0..(Self::VERTICES) {
            let mut position = own.vector(4 * VERTEX);
            for corner in 0..N {
                if usize::from(Self::PATTERN.members[last][corner]) == VERTEX {
                    position = moved[corner];
                }
            }
            vertices.scatter(VERTEX * L::WIDTH, position, own[4 * VERTEX + 3]);
        });
    }

    /// A member's positions and inverse masses.
    #[inline(always)]
    fn pick(member: usize, points: &[L]) -> ([Vector<L>; N], [L; N]) {
        let (mut positions, mut inv_masses) = ([Vector::zero(); N], [L::zero(); N]);
        for i in 0..N {
            let first = 4 * usize::from(Self::PATTERN.members[member][i]);
            (positions[i], inv_masses[i]) = (points.vector(first), points[first + 3]);
        }
        (positions, inv_masses)
    }
}
