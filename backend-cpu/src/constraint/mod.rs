//! The maths of each kind of constraint. A kind has a file here, and a line in `solve`.

mod batch;
mod dihedral;
mod driver;
mod edge;
mod tether;
mod tetrahedron;
mod triangle_bend;
mod volume;

pub(crate) use batch::Batch;
pub(crate) use driver::Sweep;
pub(crate) use tether::Tethers;
pub(crate) use tetrahedron::{Pace, solve_element};

use std::cell::Cell;

use pliant_core::ConstraintKind;

use crate::lanes::{Lanes, Vector};

/// Solves a batch once.
pub(crate) fn solve<L: Lanes>(batch: &Batch, sweep: &Sweep) {
    match batch.kind {
        ConstraintKind::Volume => driver::solve::<L, volume::Volume, _>(batch, sweep),
        ConstraintKind::Dihedral => driver::solve::<L, dihedral::Dihedral, _>(batch, sweep),
        ConstraintKind::TriangleBend => {
            driver::solve::<L, triangle_bend::TriangleBend, _>(batch, sweep)
        }
        ConstraintKind::Edge => driver::solve::<L, edge::Edge, _>(batch, sweep),
        kind => unreachable!("{kind:?} constraints are in no batch"),
    }
}

/// A kind of constraint on `N` vertices.
trait Kernel<const N: usize> {
    const KIND: ConstraintKind;

    fn linearize<L: Lanes>(positions: [Vector<L>; N], inv_masses: [L; N], rest: L) -> Linear<L, N>;

    /// How much the error grew between two values of it.
    #[inline(always)]
    fn growth<L: Lanes>(from: L, to: L) -> L {
        to - from
    }
}

/// A constraint's error and gradients at the current positions.
struct Linear<L, const N: usize> {
    error: L,
    /// Each vertex's gradient, times `scale`. The driver's one division takes the scale out.
    directions: [Vector<L>; N],
    scale: L,
    /// The sum of inverse mass times squared gradient.
    weight: L,
}

impl<L: Lanes, const N: usize> Linear<L, N> {
    #[inline(always)]
    fn from_gradients(error: L, gradients: [Vector<L>; N], inv_masses: [L; N]) -> Self {
        let mut weight = inv_masses[0] * gradients[0].length_squared();
        for i in 1..N {
            weight = weight + inv_masses[i] * gradients[i].length_squared();
        }
        Self { error, directions: gradients, scale: L::splat(1.0), weight }
    }

    /// Adds a dashpot beside the spring. `rate` is the damping over the substep's length.
    ///
    /// `growth` is the error's exact change in this substep. XPBD's estimate of it from the
    /// gradients would also brake a spinning body.
    #[inline(always)]
    fn damp(&mut self, rate: L, growth: L) {
        self.error = self.error + rate * growth;
        self.weight = self.weight + rate * self.weight;
    }

    /// The XPBD update: each vertex moves by minus this, times its inverse mass and direction.
    /// `softness` is the compliance over the squared substep. Zero where nothing can move.
    #[inline(always)]
    fn step(&self, softness: L) -> L {
        let denominator = (self.weight + softness) * self.scale;
        L::select(L::splat(TINY).less_than(denominator), self.error / denominator, L::zero())
    }

    /// `step` for one of several iterations, whose updates add up in `multipliers`.
    #[inline(always)]
    fn accumulated_step(&mut self, softness: L, multipliers: &[Cell<f32>]) -> L {
        let multiplier = L::load(multipliers);
        // An infinite softness times a multiplier of zero would be NaN.
        self.error = self.error + softness.min(L::splat(f32::MAX)) * multiplier;
        let step = self.step(softness);
        (multiplier - step * self.scale).store(multipliers);
        step
    }
}

/// Stands in for zero in a divisor, leaving room for the quotient.
pub(crate) const TINY: f32 = 1e-30;
