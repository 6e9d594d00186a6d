//! The constraints of Kugelstadt and Schömer, "Position and orientation based Cosserat rods", 2016, with
//! XPBD's compliance. As in `constraint`, `delta_lambda` and `lambda` have the opposite sign.
//!
//! The rotations that come back are not normalised.

use crate::constraint::TINY;
use crate::lanes::{Lanes, Quaternion, Vector};

/// A rod's rotation before the constraints of a substep, and the spin that led there.
#[derive(Clone, Copy)]
pub(crate) struct Prediction<L> {
    pub rotation: Quaternion<L>,
    pub spin: Vector<L>,
}

impl<L: Lanes> Prediction<L> {
    #[inline(always)]
    pub fn new(rotation: Quaternion<L>, spin: Vector<L>, h: L) -> Self {
        Self { rotation: rotation + rotation.after(spin * (L::splat(0.5) * h)), spin }
    }

    /// A new prediction must be scaled by its rotation's `inv_length`.
    #[inline(always)]
    pub fn scaled(self, scale: L) -> Self {
        Self { rotation: self.rotation.scaled(scale), spin: self.spin * scale }
    }

    /// As for vertices, what the constraints did adds to the spin, so that rounding loses none of it.
    #[inline(always)]
    pub fn spin_after(self, solved: Quaternion<L>, inv_h: L) -> Vector<L> {
        self.spin + (solved * self.rotation.conjugate()).axis * (L::splat(2.0) * inv_h)
    }
}

#[inline(always)]
fn alpha_tilde<L: Lanes>(compliance: L, inv_h: L) -> L {
    (compliance * (inv_h * inv_h)).min(L::splat(1e37))
}

/// One over the weight, or zero where nothing can move.
#[inline(always)]
fn mass<L: Lanes>(weight: L) -> L {
    (L::splat(1.0) / weight).only_where(L::splat(TINY).less_than(weight))
}

/// Stretch and shear: `C = (b - a) - length d₃`, where `d₃` is the rotated z axis. Its gradients at
/// the ends are `∓I`. With several iterations, `lambda` accumulates the Lagrange multiplier.
#[inline(always)]
pub(crate) fn solve_segment<L: Lanes>(
    [(a, at_a), (b, at_b)]: [(Vector<L>, L); 2],
    rotation: Quaternion<L>,
    [length, inv_mass, compliance]: [L; 3],
    inv_h: L,
    lambda: Option<&mut Vector<L>>,
) -> ([Vector<L>; 2], Quaternion<L>) {
    let (alpha_tilde, lever) = (alpha_tilde(compliance, inv_h), L::splat(2.0) * inv_mass * length);
    let mass = mass(at_a + at_b + L::splat(2.0) * lever * length + alpha_tilde);
    let constraint = (b - a) - rotation.z_axis() * length;
    let mut delta_lambda = constraint * mass;
    if let Some(lambda) = lambda {
        delta_lambda = delta_lambda - *lambda * (alpha_tilde * mass);
        *lambda = *lambda + delta_lambda;
    }
    // The gradient for the rotation: the rotation times minus the z axis.
    let Quaternion { axis, real } = rotation;
    let gradient = Quaternion::new((Vector::new(-axis.y, axis.x, -real), axis.z));
    let ends = [a + delta_lambda * at_a, b - delta_lambda * at_b];
    (ends, rotation + gradient.after(delta_lambda * lever))
}

/// Bend and twist: `C = q̄₁ q₂ ∓ rest`, the Darboux vector's error. Each rotation's gradient is a
/// product with the other. The values are those of `packets::joint_values`.
#[inline(always)]
pub(crate) fn solve_joint<L: Lanes>(
    [first, second]: [Quaternion<L>; 2],
    [x, y, z, w, at_first, at_second, real_weight, compliance]: [L; 8],
    inv_h: L,
    lambda: Option<&mut Quaternion<L>>,
) -> [Quaternion<L>; 2] {
    let (rest, alpha_tilde) =
        (Quaternion::new((Vector::new(x, y, z), w)), alpha_tilde(compliance, inv_h));
    // Both signs of a quaternion are one rotation, so the nearer counts.
    let between = first.conjugate() * second;
    let sign = L::select(between.dot(rest).less_than(L::zero()), L::splat(-1.0), L::splat(1.0));
    let mass = mass(at_first + at_second + alpha_tilde);
    let constraint = between - rest.scaled(sign);
    let mut delta_lambda = constraint.scaled(mass);
    delta_lambda.real = delta_lambda.real * real_weight;
    if let Some(lambda) = lambda {
        delta_lambda = delta_lambda - lambda.scaled(alpha_tilde * mass);
        *lambda = *lambda + delta_lambda;
    }
    [
        first - (second * delta_lambda.conjugate()).scaled(at_first),
        second - (first * delta_lambda).scaled(at_second),
    ]
}
