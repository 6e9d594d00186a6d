//! The maths of each kind of constraint. A kind has a module here, and a line in `kinds!`.
//!
//! Each gives a constraint `C` and its gradients `∇ᵢC`. With inverse masses `wᵢ`, and the compliance over the
//! squared substep `α̃` (`alpha_tilde`), the update of the Lagrange multiplier and positions is
//!
//! ```text
//! Δλ = -(C + α̃ λ) / (Σ wᵢ |∇ᵢC|² + α̃)        Δxᵢ = wᵢ ∇ᵢC Δλ
//! ```
//!
//! from Macklin, Müller and Chentanez, "XPBD: position-based simulation of compliant constrained
//! dynamics", 2016. `λ` is zero in a substep's first iteration.

mod batch;
mod cache;
mod dihedral;
mod driver;
mod edge;
mod hexahedron;
mod instances;
mod polar;
mod tether;
mod tetrahedron;
mod triangle_bend;
mod volume;

pub(crate) use batch::Batch;
pub(crate) use driver::{Sweep, solve};
pub(crate) use hexahedron::{HEXAHEDRON_PARTS, solve_hexahedron};
pub(crate) use instances::{FLOCK_VERTICES, FlockPoints, Instances, in_flock};
pub(crate) use tether::Tethers;
pub(crate) use tetrahedron::{StepContext, solve_element};

use std::ops::Range;

use pliant_core::ConstraintKind;
use pliant_core::internal::Relaxation;

use crate::lanes::{Lanes, Vector};
use cache::{GEOMETRY_ROWS, Geometry};

/// Work that can run with any kind's maths.
pub(crate) trait KernelWork {
    fn run<K: Kernel<N>, const N: usize>(self);
}

macro_rules! kinds {
    ($($module:ident::$kind:ident,)*) => {
        pub(crate) fn is_supported(kind: ConstraintKind) -> bool {
            matches!(kind, ConstraintKind::Tether | ConstraintKind::Tetrahedron $(| ConstraintKind::$kind)*)
        }

        pub(crate) fn with_kernel(kind: ConstraintKind, work: impl KernelWork) {
            match kind {
                $(ConstraintKind::$kind => work.run::<$module::$kind, _>(),)*
                kind => unreachable!("{kind:?} constraints are in no batch"),
            }
        }
    };
}

kinds! {
    volume::Volume,
    dihedral::Dihedral,
    triangle_bend::TriangleBend,
    edge::Edge,
}

/// A kind of constraint on `N` vertices.
pub(crate) trait Kernel<const N: usize>: Sized {
    const KIND: ConstraintKind;

    /// The rows of `geometry` that are quicker to store than to compute again.
    const CACHED: Range<usize>;

    /// The cached rows that the gradients depend on.
    const CACHED_FOR_GRADIENTS: Range<usize> = Self::CACHED;

    /// Whether `geometry` is worth a loop of its own.
    const IS_LONG: bool = false;

    fn geometry<L: Lanes>(positions: [Vector<L>; N]) -> Geometry<L>;

    fn evaluate<L: Lanes>(geometry: &Geometry<L>, inv_masses: [L; N], rest: L) -> Linearized<L, N>;

    #[inline(always)]
    fn linearize<L: Lanes>(at: [Vector<L>; N], inv_masses: [L; N], rest: L) -> Linearized<L, N> {
        Self::evaluate(&Self::geometry(at), inv_masses, rest)
    }
}

/// A constraint `C` and its gradients at the current positions.
pub(crate) struct Linearized<L, const N: usize> {
    constraint: L,
    /// `∇ᵢC` times `scale`. The one division in `delta_lambda` takes the scale out.
    pub gradients: [Vector<L>; N],
    scale: L,
    /// The generalised inverse mass, `Σ wᵢ |∇ᵢC|²`.
    weight: L,
}

impl<L: Lanes, const N: usize> Linearized<L, N> {
    #[inline(always)]
    fn from_gradients(constraint: L, gradients: [Vector<L>; N], inv_masses: [L; N]) -> Self {
        let mut weight = inv_masses[0] * gradients[0].length_squared();
        for i in 1..N {
            weight = weight + inv_masses[i] * gradients[i].length_squared();
        }
        Self { constraint, gradients, scale: L::splat(1.0), weight }
    }

    /// Applies `relaxation`, and returns what it leaves of `alpha_tilde`.
    #[inline(always)]
    fn relax(&mut self, alpha_tilde: L, relaxation: Relaxation) -> L {
        if relaxation.compensation == 0.0 {
            return alpha_tilde;
        }
        let left = (alpha_tilde - self.weight * L::splat(relaxation.compensation)).max(L::zero());
        self.weight = self.weight * L::splat(relaxation.weight);
        left
    }

    /// Damps a constraint that is solved last. `rate` is the damping over the substep's length.
    ///
    /// `growth` is the exact change of `C` in this substep. XPBD's estimate of it from the
    /// gradients would also brake a spinning body.
    #[inline(always)]
    fn damp(&mut self, rate: L, growth: L) {
        self.constraint = self.constraint + rate * growth;
        self.weight = self.weight + rate * self.weight;
    }

    /// `-Δλ / scale` for `λ = 0`, so callers subtract the correction. Zero where nothing can move.
    #[inline(always)]
    pub fn delta_lambda(&self, alpha_tilde: L) -> L {
        let denominator = (self.weight + alpha_tilde) * self.scale;
        (self.constraint / denominator).only_where(L::splat(TINY).less_than(denominator))
    }

    /// `delta_lambda` for a constraint that keeps its `error`, for damping or further iterations.
    #[inline(always)]
    fn kept_delta_lambda(
        &mut self,
        mut alpha_tilde: L,
        (damping, inv_h): (Option<L>, L),
        history: History,
        error: &mut L,
    ) -> L {
        // A damped spring equals a stiffer one that pulls towards a share of its last error.
        let one = L::splat(1.0);
        let mut balanced = if history.is_first { L::zero() } else { *error };
        if history.is_valid
            && let Some(damping) = damping
        {
            let share = one / (one + damping * inv_h);
            alpha_tilde = alpha_tilde.min(L::splat(f32::MAX)) * share;
            if history.is_first {
                balanced = *error * (one - share);
            }
        }
        let delta_lambda = self.accumulated_delta_lambda(alpha_tilde, &mut balanced);
        if history.progress < 1.0 && history.is_valid {
            balanced = *error + (balanced - *error) * L::splat(history.progress);
        }
        *error = balanced;
        delta_lambda
    }

    /// `delta_lambda` for any `λ`. `balanced` is `-α̃ λ`, and is updated.
    #[inline(always)]
    fn accumulated_delta_lambda(&mut self, alpha_tilde: L, balanced: &mut L) -> L {
        self.constraint = self.constraint - *balanced;
        let delta_lambda = self.delta_lambda(alpha_tilde);
        // An infinite softness times zero would be NaN.
        *balanced = *balanced + alpha_tilde.min(L::splat(f32::MAX)) * (delta_lambda * self.scale);
        delta_lambda
    }
}

/// What an iteration finds in the errors that are kept.
#[derive(Clone, Copy)]
pub(crate) struct History {
    /// Whether this is the substep's first iteration.
    pub is_first: bool,
    /// Whether the errors are those of an earlier substep, which damping needs.
    pub is_valid: bool,
    /// See [`Input::progress`](pliant_core::internal::Input::progress).
    pub progress: f32,
}

/// Stands in for zero in a divisor, leaving room for the quotient.
pub(crate) const TINY: f32 = 1e-30;
