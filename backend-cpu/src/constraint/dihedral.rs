//! The bending constraint `C = angle - rest` between two faces on the hinge `ab`. The gradients are from
//! Bridson, Marino and Fedkiw, "Simulation of clothing with folds and wrinkles", 2003.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use pliant_core::ConstraintKind;

use super::{GEOMETRY_ROWS, Geometry, Kernel, Linearized, TINY};
use crate::lanes::{Lanes, Rows, Vector};

pub(super) struct Dihedral;

impl Kernel<4> for Dihedral {
    const KIND: ConstraintKind = ConstraintKind::Dihedral;
    const CACHED: Range<usize> = 0..GEOMETRY_ROWS;
    const IS_LONG: bool = true;

    /// A wing tip's gradient is its face's normal over its height above the hinge. The hinge's ends
    /// take the opposite, split as a lever would, which conserves linear and angular momentum.
    #[inline(always)]
    fn geometry<L: Lanes>([a, b, c, d]: [Vector<L>; 4]) -> Geometry<L> {
        let (hinge, ac, ad) = (b - a, c - a, d - a);
        let (length_squared, tiny) = (hinge.length_squared(), L::splat(TINY));
        let length = length_squared.sqrt();
        let per_length_squared = L::splat(1.0) / length_squared.max(tiny);
        let (normal_c, normal_d) = (hinge.cross(ac), ad.cross(hinge));
        let (sine, cosine) = (length * normal_d.dot(ac), normal_c.dot(normal_d));

        let mut geometry = [sine; GEOMETRY_ROWS];
        geometry.set_vector(0, normal_c);
        geometry.set_vector(3, normal_d);
        geometry[6] = length / normal_c.length_squared().max(tiny);
        geometry[7] = length / normal_d.length_squared().max(tiny);
        geometry[8] = ac.dot(hinge) * per_length_squared;
        geometry[9] = ad.dot(hinge) * per_length_squared;
        geometry[10] = lesser_ratio(sine, cosine);
        geometry[11] = cosine;
        geometry
    }

    #[inline(always)]
    fn evaluate<L: Lanes>(geometry: &Geometry<L>, inv_masses: [L; 4], rest: L) -> Linearized<L, 4> {
        let [.., scale_c, scale_d, lever_c, lever_d, ratio, cosine, sine] = *geometry;
        let constraint = short_way_round(atan2(sine, cosine, ratio) - rest);
        let (at_c, at_d) = (geometry.vector(0) * scale_c, geometry.vector(3) * scale_d);
        let towards_b = at_c * lever_c + at_d * lever_d;
        let gradients = [towards_b - (at_c + at_d), -towards_b, at_c, at_d];
        Linearized::from_gradients(constraint, gradients, inv_masses)
    }
}

#[inline(always)]
fn short_way_round<L: Lanes>(turn: L) -> L {
    let turn = L::select(L::splat(PI).less_than(turn), turn - L::splat(TAU), turn);
    L::select(turn.less_than(L::splat(-PI)), turn + L::splat(TAU), turn)
}

/// The smaller magnitude over the larger.
#[inline(always)]
fn lesser_ratio<L: Lanes>(y: L, x: L) -> L {
    y.abs().min(x.abs()) / y.abs().max(x.abs()).max(L::splat(f32::MIN_POSITIVE))
}

/// Accurate to 1e-6 rad, and unlike an arccosine also near flat, where cloth spends its time. `t`
/// is `lesser_ratio(y, x)`.
#[inline(always)]
fn atan2<L: Lanes>(y: L, x: L, t: L) -> L {
    /// A minimax fit of `(atan(t) - t) / t³` for `t` from 0 to 1, in powers of `t²`.
    const FIT: [f32; 6] =
        [-0.333_253_95, 0.198_618_58, -0.133_988_05, 0.082_167_87, -0.035_519_976, 0.007_374_037_5];

    let (rise, run) = (y.abs(), x.abs());
    let t2 = t * t;
    let t4 = t2 * t2;
    let low = L::splat(FIT[0]) + L::splat(FIT[1]) * t2;
    let middle = L::splat(FIT[2]) + L::splat(FIT[3]) * t2;
    let high = L::splat(FIT[4]) + L::splat(FIT[5]) * t2;
    let angle = t + (t * t2) * (low + t4 * (middle + t4 * high));
    let angle = L::select(run.less_than(rise), L::splat(FRAC_PI_2) - angle, angle);
    let angle = L::select(x.less_than(L::zero()), L::splat(PI) - angle, angle);
    L::select(y.less_than(L::zero()), -angle, angle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atan2_is_within_a_microradian_all_the_way_round() {
        for step in -9_999..10_000 {
            let angle = f64::from(step) * std::f64::consts::PI / 10_000.0;
            for radius in [1e-12, 1.0, 1e6] {
                let (y, x) = ((angle.sin() * radius) as f32, (angle.cos() * radius) as f32);
                assert!(
                    (f64::from(atan2(y, x, lesser_ratio(y, x))) - angle).abs() < 1e-6,
                    "at {angle} rad"
                );
            }
        }
    }
}
