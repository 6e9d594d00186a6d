//! Solves one constraint at a time for a flock, with a different body in each lane.

use std::collections::HashMap;

use pliant_core::internal::{self, Input, Tile, TypeBatch};
use pliant_core::{Constraint, ConstraintKind};

use super::cache::{CACHE_ROWS, DELTA_LAMBDA, kept_geometry, moves};
use super::{History, Kernel, KernelWork, tether, with_kernel};
use crate::lanes::{Lanes, Registers, Rows, Vector, vectorize};
use crate::layout::Layout;

/// The most vertices of a body in a flock. Beyond this the flock leaves the L2 cache.
pub(crate) const FLOCK_VERTICES: usize = 1_024;

/// A slot as an index that needs no bounds check.
#[inline(always)]
pub(crate) fn in_flock(slot: impl Into<u32>) -> usize {
    slot.into() as usize % FLOCK_VERTICES
}

/// The position and inverse mass in each slot.
pub(crate) type FlockPoints<L> = [[L; 4]; FLOCK_VERTICES];

/// The most constraints in a run.
const RUN: usize = 48;

/// The constraints of a body, in solving order.
pub(crate) struct Instances {
    batches: Vec<(ConstraintKind, Runs)>,
    tethers: Runs,
    /// Each spare lane of the body's errors, and the lane that it repeats.
    spare_errors: Vec<[u32; 2]>,
}

/// Constraints in *runs*, within which none moves a vertex of another.
#[derive(Default)]
struct Runs {
    lengths: Vec<u8>,
    items: Vec<Item>,
    /// Each item's damping, and the lane of its error. Empty if none is damped.
    dampers: Vec<(f32, u32)>,
}

struct Item {
    slots: [u16; 4],
    rest: f32,
    compliance: f32,
}

impl Runs {
    fn push<'a>(&mut self, run: impl Iterator<Item = (Constraint<'a>, [u32; 4])>) {
        let before = self.items.len();
        self.items.extend(run.map(|(constraint, slots)| Item {
            slots: slots.map(|slot| slot as u16),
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
    pub fn new(layout: &Layout) -> Self {
        let (shared, schedule) = (&layout.shared, layout.schedule());
        let (mut lanes, mut spare_errors) = (HashMap::new(), Vec::new());
        for (lane, place) in (0..).zip(layout.lane_order().take_while(|_| layout.damps_sweeps())) {
            let first = *lanes.entry(place).or_insert(lane);
            spare_errors.extend((first != lane).then_some([lane, first]));
        }
        let runs = |tile: &Tile, type_batch: &TypeBatch| {
            let (list, mut runs) = (shared.constraints(type_batch.kind), Runs::default());
            let mut order = Vec::new();
            for wave in type_batch.waves(RUN) {
                for (member, corners) in type_batch.pattern().members.iter().enumerate() {
                    order.extend(wave.iter().map(|(_, constraints)| constraints[member]));
                    runs.push(wave.iter().filter_map(|(vertices, constraints)| {
                        let corner = |i: usize| vertices[usize::from(corners[i % corners.len()])];
                        let slots = [0, 1, 2, 3].map(|i| tile.slots[usize::from(corner(i))]);
                        Some((list.get(constraints[member])?, slots))
                    }));
                }
            }
            let damping = |index: u32| list.get(index).map_or(0.0, |one| one.damping());
            if order.iter().any(|&index| damping(index) > 0.0) {
                let first = internal::first_of_kind(shared, type_batch.kind);
                let damper = |index| (damping(index), lanes[&(first + index as usize)]);
                runs.dampers = order.into_iter().map(damper).collect();
            }
            (type_batch.kind, runs)
        };
        let tiles = schedule.phases.iter().flatten();
        let batches = tiles
            .flat_map(|tile| tile.type_batches.iter().map(|batch| runs(tile, batch)))
            .collect();
        let (list, mut tethers) = (shared.constraints(ConstraintKind::Tether), Runs::default());
        let groups = shared.colour_groups();
        let groups = groups.iter().filter(|group| group.kind() == ConstraintKind::Tether);
        for run in groups.flat_map(|group| group.constraints().chunks(RUN)) {
            tethers.push(run.iter().filter_map(|&index| list.get(index)).map(|tether| {
                let slot = |end: usize| schedule.slot_of_vertex[tether.vertices()[end] as usize];
                (tether, [slot(0), slot(1), 0, 0])
            }));
        }
        Self { batches, tethers, spare_errors }
    }

    /// Solves all constraints but the tethers. `errors` are in a body's order, and `work` is working memory.
    pub fn solve<L: Lanes>(
        &self,
        (points, errors): (&mut FlockPoints<L>, &mut [L]),
        (input, history): (&Input, History),
        work: &mut Registers,
    ) {
        let cache = work.rows(RUN);
        for (kind, runs) in &self.batches {
            with_kernel(*kind, Solve { runs, points, errors, input, history, cache });
        }
    }

    /// Gives the spare lanes of the tiles' packets the errors that they would have found.
    pub fn repeat_errors<L: Lanes>(&self, errors: &mut [L]) {
        for &[spare, first] in &self.spare_errors {
            errors[spare as usize] = errors[first as usize];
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
                    points[in_flock(item.slots[1])].set_vector(0, pulled);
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
            (positions[i], inv_masses[i]) = Vector::split(points[in_flock(self.slots[i])]);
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
    errors: &'a mut [L],
    input: &'a Input,
    history: History,
    cache: &'a mut [[L; CACHE_ROWS]],
}

impl<L: Lanes> KernelWork for Solve<'_, L> {
    fn run<K: Kernel<N>, const N: usize>(self) {
        if self.runs.dampers.is_empty() {
            self.solve::<K, N, false>();
        } else {
            self.solve::<K, N, true>();
        }
    }
}

impl<L: Lanes> Solve<'_, L> {
    fn solve<K: Kernel<N>, const N: usize, const IS_DAMPED: bool>(self) {
        let Self { runs, points, errors, input: &Input { inv_h, relaxation, .. }, history, cache } =
            self;
        vectorize!(L, move || {
            let mut dampers = runs.dampers.iter();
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
                    cache[DELTA_LAMBDA] =
                        if IS_DAMPED && let Some(&(damping, lane)) = dampers.next() {
                            let damping = (Some(L::splat(damping)), L::splat(inv_h));
                            let error = &mut errors[lane as usize];
                            linearized.kept_delta_lambda(alpha_tilde, damping, history, error)
                        } else {
                            linearized.delta_lambda(alpha_tilde)
                        };
                }
                for (item, cache) in run.iter().zip(&*cache) {
                    let (positions, inv_masses) = item.pick(points);
                    let back = moves::<L, K, N>((positions, inv_masses), cache);
                    for i in 0..N {
                        points[in_flock(item.slots[i])].set_vector(0, positions[i] - back[i]);
                    }
                }
            }
        });
    }
}
