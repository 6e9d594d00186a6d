//! A small solver for scalar constraints between rigid bodies.
//!
//! It is projected Gauss-Seidel, accelerated by the nonsmooth nonlinear conjugate gradient method
//! (Silcowitz-Hansen, Niebe and Erleben, 2010), which copes with large ratios of mass.

use crate::spatial::{Mobility, Spatial};

/// The two bodies of a constraint, by index, with its gradient at each.
pub(super) type Jacobian = [(usize, Spatial); 2];

/// The constraint `J motion + compliance impulse = target`, for an impulse within its bounds.
#[derive(Clone, Copy)]
pub(super) struct Equation {
    pub jacobian: Jacobian,
    pub target: f32,
    pub compliance: f32,
    pub bounds: Bounds,
}

#[derive(Clone, Copy)]
pub(super) enum Bounds {
    Between(f32, f32),
    /// Coulomb's law, for the impulse of the equation `normal` plus `load`.
    Friction {
        normal: usize,
        coefficient: f32,
        load: f32,
    },
}

impl Bounds {
    pub const NONE: Self = Self::Between(f32::NEG_INFINITY, f32::INFINITY);
    /// The bounds of a constraint that is left out.
    pub const ZERO: Self = Self::Between(0.0, 0.0);

    fn clamp(self, impulse: f32, impulses: &[f32]) -> f32 {
        let (min, max) = match self {
            Self::Between(min, max) => (min, max),
            Self::Friction { normal, coefficient, load } => {
                let limit = coefficient * (impulses[normal] + load).max(0.0);
                (-limit, limit)
            }
        };
        impulse.max(min).min(max)
    }
}

pub(super) fn rate(jacobian: &Jacobian, motion: &[Spatial]) -> f32 {
    jacobian[0].1.dot(motion[jacobian[0].0]) + jacobian[1].1.dot(motion[jacobian[1].0])
}

/// The inverse of a constraint's effective mass.
pub(super) fn inverse_mass(jacobian: &Jacobian, mobilities: &[Mobility]) -> f32 {
    jacobian.iter().map(|&(body, gradient)| gradient.dot(mobilities[body].twist(gradient))).sum()
}

/// Adds the constraints' impulses to `motion`, and returns them.
pub(super) fn solve(
    equations: &[Equation],
    mobilities: &[Mobility],
    motion: &mut [Spatial],
) -> Vec<f32> {
    /// Large piles get fewer sweeps, which bounds the cost. Rapier's next step takes up what is left.
    const MAX_UPDATES: usize = 30_000;

    solve_within(MAX_UPDATES, equations, mobilities, motion)
}

/// Like `solve`, with about `max_updates` updates of one equation.
pub(super) fn solve_within(
    max_updates: usize,
    equations: &[Equation],
    mobilities: &[Mobility],
    motion: &mut [Spatial],
) -> Vec<f32> {
    /// The last sweep's work, relative to the first's.
    const TOLERANCE: f32 = 1e-11;

    let mut rows: Vec<_> =
        (0..equations.len()).filter_map(|i| Prepared::new(i, equations, mobilities)).collect();
    let mut impulses = vec![0.0; equations.len()];
    let sweeps = (max_updates / rows.len().max(1)).clamp(8, 200);
    let (mut first, mut previous) = (0.0f32, 0.0);
    for sweep in 1..=sweeps {
        let mut work = 0.0;
        for row in &mut rows {
            let Equation { ref jacobian, target, compliance, bounds } = equations[row.index];
            let old = impulses[row.index];
            let error = target - rate(jacobian, motion) - compliance * old;
            row.change = bounds.clamp(old + error / row.diagonal, &impulses) - old;
            row.apply(row.change, &mut impulses, motion);
            work += row.change * row.change * row.diagonal;
        }
        first = first.max(work);
        if work <= TOLERANCE * first || work.is_nan() || sweep == sweeps {
            break;
        }
        // The Fletcher-Reeves factor. A sweep that was larger than the last restarts the search.
        let beta = if work < previous { work / previous } else { 0.0 };
        for row in &mut rows {
            row.apply(beta * row.direction, &mut impulses, motion);
            row.direction = beta * row.direction + row.change;
        }
        previous = work;
    }
    impulses
}

/// An equation's working state.
struct Prepared {
    index: usize,
    /// The twists of a unit impulse.
    response: [(usize, Spatial); 2],
    diagonal: f32,
    /// The change of the impulse in the last sweep.
    change: f32,
    /// This equation's part of the search direction.
    direction: f32,
}

impl Prepared {
    /// `None` for an equation that can do nothing.
    fn new(index: usize, equations: &[Equation], mobilities: &[Mobility]) -> Option<Self> {
        let Equation { jacobian, compliance, bounds, .. } = equations[index];
        let inverse_mass = inverse_mass(&jacobian, mobilities);
        // A gradient that lies along locked axes leaves only rounding.
        let scale: f32 =
            jacobian.iter().map(|&(body, _)| mobilities[body].linear.max_element()).sum();
        if matches!(bounds, Bounds::Between(0.0, 0.0)) || inverse_mass <= 1e-7 * scale {
            return None;
        }
        let response = jacobian.map(|(body, gradient)| (body, mobilities[body].twist(gradient)));
        Some(Self {
            index,
            response,
            diagonal: inverse_mass + compliance,
            change: 0.0,
            direction: 0.0,
        })
    }

    fn apply(&self, impulse: f32, impulses: &mut [f32], motion: &mut [Spatial]) {
        impulses[self.index] += impulse;
        motion[self.response[0].0] += self.response[0].1 * impulse;
        motion[self.response[1].0] += self.response[1].1 * impulse;
    }
}
