//! Solves one constraint at a time for a flock, with a different body in each lane.

use pliant_core::internal::{self, Input, TypeBatch};
use pliant_core::{Constraint, ConstraintKind, SoftBodySharedSettings};

use super::cache::{CACHE_ROWS, DELTA_LAMBDA, kept_geometry, moves};
use super::{Kernel, KernelWork, tether, with_kernel};
use crate::lanes::{Lanes, Registers, Rows, Vector, vectorize};

/// The most vertices of a body in a flock. Beyond this the flock leaves the cache, and one body fills
/// the lanes by itself. A byte then holds any slot, and needs no check.
pub(crate) const FLOCK_VERTICES: usize = 256;

/// The position and inverse mass in each slot.
pub(crate) type FlockPoints<L> = [[L; 4]; FLOCK_VERTICES];

/// The most constraints in a run.
const RUN: usize = 48;

/// The constraints of a body of one tile, in solving order. None may be damped.
pub(crate) struct Instances {
    kinds: Vec<(ConstraintKind, Runs)>,
    tethers: Runs,
}

/// Constraints in *runs*, within which none moves a vertex of another.
#[derive(Default)]
struct Runs {
    lengths: Vec<u8>,
    items: Vec<Item>,
}

struct Item {
    slots: [u8; 4],
    rest: f32,
    compliance: f32,
}

impl Runs {
    fn push<'a>(&mut self, run: impl Iterator<Item = (Constraint<'a>, [u8; 4])>) {
        let before = self.items.len();
        self.items.extend(run.map(|(constraint, slots)| Item {
            slots,
            rest: constraint.rest_value(),
            compliance: constraint.compliance(),
        }));
        self.lengths.push((self.items.len() - before) as u8);
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = &[Item]> {
        let mut rest = &self.items[..];
        self.lengths.iter().filter_map(move |&length| rest.split_off(..usize::from(length)))
    }
}

impl Instances {
    pub fn new(shared: &SoftBodySharedSettings) -> Self {
        let schedule = internal::schedule(shared);
        let runs = |type_batch: &TypeBatch| {
            let (list, mut runs) = (shared.constraints(type_batch.kind), Runs::default());
            for wave in type_batch.waves(RUN) {
                for (member, corners) in type_batch.pattern().members.iter().enumerate() {
                    runs.push(wave.iter().filter_map(|(vertices, constraints)| {
                        let slot =
                            |i: usize| vertices[usize::from(corners[i % corners.len()])] as u8;
                        Some((list.get(constraints[member])?, [0, 1, 2, 3].map(slot)))
                    }));
                }
            }
            (type_batch.kind, runs)
        };
        let (list, mut tethers) = (shared.constraints(ConstraintKind::Tether), Runs::default());
        let groups = shared.colour_groups();
        let groups = groups.iter().filter(|group| group.kind() == ConstraintKind::Tether);
        for run in groups.flat_map(|group| group.constraints().chunks(RUN)) {
            tethers.push(run.iter().filter_map(|&index| list.get(index)).map(|tether| {
                let slot =
                    |end: usize| schedule.slot_of_vertex[tether.vertices()[end] as usize] as u8;
                (tether, [slot(0), slot(1), 0, 0])
            }));
        }
        Self { kinds: schedule.phases[0][0].type_batches.iter().map(runs).collect(), tethers }
    }

    /// Solves all constraints but the tethers. `work` is working memory.
    pub fn solve<L: Lanes>(
        &self,
        points: &mut FlockPoints<L>,
        input: &Input,
        work: &mut Registers,
    ) {
        let cache = work.rows(RUN);
        for (kind, runs) in &self.kinds {
            with_kernel(*kind, Solve { runs, points, input, cache });
        }
    }

    /// Only a pinned anchor pulls, so no tether depends on another that has moved its anchor.
    pub fn pull_tethers<L: Lanes>(&self, points: &mut FlockPoints<L>, inv_h: f32) {
        vectorize!(L, || {
            let mut delta_lambdas = [L::zero(); RUN];
            for run in self.tethers.iter() {
                for (item, delta_lambda) in run.iter().zip(&mut delta_lambdas) {
                    let ([anchor, end], inv_masses) = item.pick(points);
                    let (linearized, is_taut) = tether::linearize(
                        (anchor, inv_masses[0]),
                        (end, inv_masses[1]),
                        L::splat(item.rest),
                    );
                    *delta_lambda =
                        linearized.delta_lambda(item.alpha_tilde(inv_h)).only_where(is_taut);
                }
                for (item, &delta_lambda) in run.iter().zip(&delta_lambdas) {
                    let ([anchor, end], [_, inv_mass]) = item.pick(points);
                    let pulled = end - (end - anchor) * (inv_mass * delta_lambda);
                    points[usize::from(item.slots[1])].set_vector(0, pulled);
                }
            }
        });
    }
}

impl Item {
    #[inline(always)]
    fn pick<L: Lanes, const N: usize>(&self, points: &FlockPoints<L>) -> ([Vector<L>; N], [L; N]) {
        let (mut positions, mut inv_masses) = ([Vector::zero(); N], [L::zero(); N]);
        for i in 0..N {
            (positions[i], inv_masses[i]) = Vector::split(points[usize::from(self.slots[i])]);
        }
        (positions, inv_masses)
    }

    #[inline(always)]
    fn alpha_tilde<L: Lanes>(&self, inv_h: f32) -> L {
        L::splat(self.compliance) * L::splat(inv_h * inv_h)
    }
}

struct Solve<'a, L> {
    runs: &'a Runs,
    points: &'a mut FlockPoints<L>,
    input: &'a Input,
    cache: &'a mut [[L; CACHE_ROWS]],
}

impl<L: Lanes> KernelWork for Solve<'_, L> {
    fn run<K: Kernel<N>, const N: usize>(self) {
        let Self { runs, points, input: &Input { inv_h, relaxation, .. }, cache } = self;
        vectorize!(L, move || {
            for run in runs.iter() {
                for (item, cache) in run.iter().zip(&mut *cache) {
                    cache[K::CACHED].copy_from_slice(&K::geometry(item.pick(points).0)[K::CACHED]);
                }
                for (item, cache) in run.iter().zip(&mut *cache) {
                    let (positions, inv_masses) = item.pick(points);
                    let geometry = kept_geometry::<L, K, N>(positions, cache);
                    let mut linearized = K::evaluate(&geometry, inv_masses, L::splat(item.rest));
                    let alpha_tilde =
                        linearized.relax(item.alpha_tilde(inv_h), relaxation.for_kind(K::KIND));
                    cache[DELTA_LAMBDA] = linearized.delta_lambda(alpha_tilde);
                }
                for (item, cache) in run.iter().zip(&*cache) {
                    let (positions, inv_masses) = item.pick(points);
                    let back = moves::<L, K, N>((positions, inv_masses), cache);
                    for i in 0..N {
                        points[usize::from(item.slots[i])].set_vector(0, positions[i] - back[i]);
                    }
                }
            }
        });
    }
}
