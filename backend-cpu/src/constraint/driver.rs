//! Gathers a wave's vertices into work rows, solves a bundle in each lane, and scatters them back.
//!
//! It is compiled once for each pattern, so that every row index is a constant.

use std::cell::Cell;
use std::marker::PhantomData;

use pliant_core::internal::{BUNDLE_VERTICES, Pattern, Relaxation, patterns};

use super::batch::WAVE_BUNDLES;
use super::cache::{CACHE_ROWS, DELTA_LAMBDA, Geometry, kept_geometry, moves};
use super::{Batch, History, Kernel, KernelWork, with_kernel};
use crate::lanes::{Lanes, Point, Registers, Rows, Vector, rounded_off, unrolled, vectorize};
use crate::scatter::Indexed;

/// What one pass over a batch works on.
pub(crate) struct Sweep<'a> {
    /// The tile's vertices.
    pub points: &'a [Cell<Point>],
    /// What f32 has rounded off the vertices' corrections. Empty if that is not kept.
    pub remainders: &'a [Cell<Point>],
    /// For each constraint, the error `-α̃ λ` that its Lagrange multiplier balances. Further
    /// iterations and damping start from it. Empty if there are neither.
    pub errors: &'a [Cell<f32>],
    pub history: History,
    pub relaxation: Relaxation,
    /// One over the length of the substep.
    pub inv_h: f32,
}

/// Solves a batch once. `work_rows` is working memory.
pub(crate) fn solve<L: Lanes>(batch: &Batch, sweep: &Sweep, work_rows: &mut Registers) {
    with_kernel(batch.kind, Drive::<L> { batch, sweep, work_rows, lanes: PhantomData });
}

struct Drive<'a, L> {
    batch: &'a Batch,
    sweep: &'a Sweep<'a>,
    work_rows: &'a mut Registers,
    lanes: PhantomData<L>,
}

impl<L: Lanes> KernelWork for Drive<'_, L> {
    fn run<K: Kernel<N>, const N: usize>(self) {
        let Self { batch, sweep, work_rows, .. } = self;
        let work_rows = work_rows.take::<L>(WAVE_BUNDLES / L::WIDTH * MAX_ROWS);
        unrolled!(for RANK in 0..(patterns(K::KIND).len()) {
            if batch.rank == RANK && sweep.errors.is_empty() && sweep.remainders.is_empty() {
                Wave::<L, K, N, RANK, false>::solve_all(batch, sweep, work_rows);
            } else if batch.rank == RANK {
                Wave::<L, K, N, RANK, true>::solve_all(batch, sweep, work_rows);
            }
        });
    }
}

/// A packet's work rows are the caches of two members, its points, and with `EXTRAS` its remainders.
const POINTS: usize = 2 * CACHE_ROWS;
const MAX_ROWS: usize = POINTS + 8 * BUNDLE_VERTICES;

/// One wave of a batch. With `EXTRAS`, it also keeps errors and remainders.
struct Wave<'a, L, K, const N: usize, const RANK: usize, const EXTRAS: bool> {
    batch: &'a Batch,
    sweep: &'a Sweep<'a>,
    /// The index of the wave's first packet in the batch.
    first: usize,
    count: usize,
    inv_h: L,
    kernel: PhantomData<K>,
}

impl<'a, L: Lanes, K: Kernel<N>, const N: usize, const RANK: usize, const EXTRAS: bool>
    Wave<'a, L, K, N, RANK, EXTRAS>
{
    /// This is evaluated for the ranks that `unrolled!` skips, too.
    const PATTERN: &'static Pattern = &patterns(K::KIND)[RANK % patterns(K::KIND).len()];
    const VERTICES: usize = Self::PATTERN.vertex_count();
    const MEMBERS: usize = Self::PATTERN.members.len();
    /// How many members a pipeline stage takes.
    const AT_ONCE: usize = if !K::IS_LONG && Self::PATTERN.has_free_pairs() { 2 } else { 1 };
    const REMAINDERS: usize = POINTS + 4 * Self::VERTICES;
    const ROWS: usize = Self::REMAINDERS + if EXTRAS { 4 * Self::VERTICES } else { 0 };

    fn solve_all(batch: &'a Batch, sweep: &'a Sweep<'a>, work_rows: &mut [L]) {
        vectorize!(L, || {
            let (mut first, inv_h) = (0, L::splat(sweep.inv_h));
            for &count in &batch.waves {
                let count = usize::from(count);
                Self { batch, sweep, first, count, inv_h, kernel: PhantomData }
                    .solve(&mut work_rows[..count * Self::ROWS]);
                first += count;
            }
        });
    }

    /// A software pipeline: each stage applies the last one's corrections, and finds the next members'.
    #[inline(always)]
    fn solve(&self, work_rows: &mut [L]) {
        let lanes = Self::VERTICES * L::WIDTH;
        let (indices, first, count) =
            (&self.batch.vertices, self.first * lanes, self.count * lanes);
        let vertices = indices.of(self.sweep.points).part(first, count);
        let is_compensated = EXTRAS && !self.sweep.remainders.is_empty();
        let remainders =
            is_compensated.then(|| indices.of(self.sweep.remainders).part(first, count));
        if let Some(remainders) = remainders {
            for (rows, indices) in
                work_rows.chunks_exact_mut(Self::ROWS).zip(remainders.chunks(lanes))
            {
                Self::gather(indices, &mut rows[Self::REMAINDERS..]);
            }
        }
        unrolled!(for STAGE in 0..(Self::MEMBERS / Self::AT_ONCE) {
            let members = STAGE * Self::AT_ONCE..(STAGE + 1) * Self::AT_ONCE;
            let values = [self.values(members.start), self.values(members.end - 1)];
            // The gradients of two vertices are quick to find, and overlap best in a loop of their own.
            let applies_apart = N == 2;
            if STAGE != 0 && applies_apart {
                for rows in work_rows.chunks_exact_mut(Self::ROWS) {
                    let (cache, points) = rows.split_at_mut(POINTS);
                    Self::apply_stage(STAGE.saturating_sub(1), cache, points, is_compensated);
                }
            }
            let packets = work_rows.chunks_exact_mut(Self::ROWS).zip(vertices.chunks(lanes));
            for (packet, (rows, indices)) in (0..self.count).zip(packets) {
                let (cache, points) = rows.split_at_mut(POINTS);
                if const { STAGE == 0 } {
                    Self::gather(indices, points);
                } else if !applies_apart {
                    Self::apply_stage(STAGE.saturating_sub(1), cache, points, is_compensated);
                }
                unrolled!(for NTH in up_to_two(Self::AT_ONCE) {
                    let (member, cache) = (members.start + NTH, &mut cache[NTH * CACHE_ROWS..]);
                    let geometry = K::geometry(Self::pick(member, points).0);
                    let kept = if K::IS_LONG { K::CACHED } else { K::CACHED_FOR_GRADIENTS };
                    cache[kept.clone()].copy_from_slice(&geometry[kept]);
                    if !K::IS_LONG {
                        cache[DELTA_LAMBDA] =
                            self.delta_lambda([member, packet], &geometry, values[NTH], points);
                    }
                });
            }
            if K::IS_LONG {
                for (packet, rows) in (0..self.count).zip(work_rows.chunks_exact_mut(Self::ROWS)) {
                    let (cache, points) = rows.split_at_mut(POINTS);
                    let geometry = kept_geometry::<L, K, N>(Self::pick(STAGE, points).0, cache);
                    cache[DELTA_LAMBDA] =
                        self.delta_lambda([STAGE, packet], &geometry, values[0], points);
                }
            }
        });
        if let Some(remainders) = remainders {
            let packets = vertices.chunks(lanes).zip(remainders.chunks(lanes));
            for (rows, (indices, remainders)) in work_rows.chunks_exact_mut(Self::ROWS).zip(packets)
            {
                let (cache, points) = rows.split_at_mut(POINTS);
                Self::apply_stage(Self::MEMBERS / Self::AT_ONCE - 1, cache, points, true);
                Self::store(points, indices);
                Self::store(&points[4 * Self::VERTICES..], remainders);
            }
            return;
        }
        for (rows, indices) in work_rows.chunks_exact(Self::ROWS).zip(vertices.chunks(lanes)) {
            Self::scatter(rows, indices);
        }
    }

    /// A member's first register among the batch's.
    #[inline(always)]
    fn first_of(&self, member: usize) -> usize {
        self.first * Self::MEMBERS + member * self.count
    }

    /// A member's rest values and compliances.
    #[inline(always)]
    fn values(&self, member: usize) -> [&'a [L]; 2] {
        let (Batch { rest, compliance, .. }, first) = (self.batch, self.first_of(member));
        [rest.part(first, self.count), compliance.part(first, self.count)]
    }

    #[inline(always)]
    fn gather(vertices: Indexed<u16>, rows: &mut [L]) {
        unrolled!(for VERTEX in 0..(Self::VERTICES) {
            let (position, inv_mass) = vertices.gather(VERTEX * L::WIDTH);
            rows.set_vector(4 * VERTEX, position);
            rows[4 * VERTEX + 3] = inv_mass;
        });
    }

    #[inline(always)]
    fn delta_lambda(
        &self,
        [member, packet]: [usize; 2],
        geometry: &Geometry<L>,
        values: [&[L]; 2],
        points: &[L],
    ) -> L {
        let Self { batch, sweep, inv_h, .. } = *self;
        let (rest, alpha_tilde) = (values[0][packet], values[1][packet] * (inv_h * inv_h));
        let (index, inv_masses) = (self.first_of(member) + packet, Self::pick(member, points).1);
        let mut linearized = K::evaluate(geometry, inv_masses, rest);
        let alpha_tilde = linearized.relax(alpha_tilde, sweep.relaxation.for_kind(K::KIND));
        if !EXTRAS || sweep.errors.is_empty() {
            return linearized.delta_lambda(alpha_tilde);
        }
        let errors = &sweep.errors[index * L::WIDTH..];
        let damping = batch.damping.as_ref().map(|all| all.part::<L>(index, 1)[0]);
        let mut error = L::load(errors);
        let delta_lambda =
            linearized.kept_delta_lambda(alpha_tilde, (damping, inv_h), sweep.history, &mut error);
        error.store(errors);
        delta_lambda
    }

    /// Applies a stage's corrections. With `is_compensated`, the remainders' rows follow the points'.
    #[inline(always)]
    fn apply_stage(stage: usize, cache: &[L], points: &mut [L], is_compensated: bool) {
        unrolled!(for NTH in up_to_two(Self::AT_ONCE) {
            let member = stage * Self::AT_ONCE + NTH;
            let (positions, inv_masses) = Self::pick(member, points);
            let back = moves::<L, K, N>((positions, inv_masses), &cache[NTH * CACHE_ROWS..]);
            for i in 0..N {
                let row = 4 * usize::from(Self::PATTERN.members[member][i]);
                points.set_vector(row, positions[i] - back[i]);
                if is_compensated {
                    let row = row + 4 * Self::VERTICES;
                    let sum = points.vector(row) + rounded_off(positions[i], -back[i]);
                    points.set_vector(row, sum);
                }
            }
        });
    }

    /// Applies the last stage's corrections and scatters, without going back to the work rows.
    #[inline(always)]
    fn scatter(rows: &[L], vertices: Indexed<u16>) {
        let mut points = [L::zero(); 4 * BUNDLE_VERTICES];
        unrolled!(for VERTEX in 0..(Self::VERTICES) {
            points.set_vector(4 * VERTEX, rows.vector(POINTS + 4 * VERTEX));
            points[4 * VERTEX + 3] = rows[POINTS + 4 * VERTEX + 3];
        });
        Self::apply_stage(Self::MEMBERS / Self::AT_ONCE - 1, rows, &mut points, false);
        Self::store(&points, vertices);
    }

    #[inline(always)]
    fn store(points: &[L], vertices: Indexed<u16>) {
        unrolled!(for VERTEX in 0..(Self::VERTICES) {
            vertices.scatter(VERTEX * L::WIDTH, points.vector(4 * VERTEX), points[4 * VERTEX + 3]);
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
