//! Quadrics: sums of squared distances to planes (Garland and Heckbert, "Surface simplification
//! using quadric error metrics", 1997).

use std::ops::Add;

use glam::{DMat3, DVec3};

use crate::spatial::area_normal;

/// Regularisation towards the starting point, relative to the planes' weight. It decides only the
/// directions that the planes leave free.
const DAMPING: f64 = 3e-4;

/// `x . matrix x - 2 linear . x + constant`, with each plane weighted by its triangle's area.
#[derive(Clone, Copy)]
pub(super) struct Quadric {
    matrix: DMat3,
    linear: DVec3,
    constant: f64,
}

impl Quadric {
    pub(super) const ZERO: Self = Self { matrix: DMat3::ZERO, linear: DVec3::ZERO, constant: 0.0 };

    pub(super) fn of_triangle(corners: [DVec3; 3]) -> Self {
        let weighted = 0.5 * area_normal(corners);
        let normal = weighted.normalize_or_zero();
        let height = normal.dot(corners[0]);
        Self {
            matrix: DMat3::from_cols(weighted * normal.x, weighted * normal.y, weighted * normal.z),
            linear: weighted * height,
            constant: weighted.length() * height * height,
        }
    }

    /// The sum of the planes' areas.
    pub(super) fn weight(&self) -> f64 {
        self.matrix.x_axis.x + self.matrix.y_axis.y + self.matrix.z_axis.z
    }

    pub(super) fn error(&self, point: DVec3) -> f64 {
        (point.dot(self.matrix * point - 2.0 * self.linear) + self.constant).max(0.0)
    }

    /// The point of least error near `start`; on the plane `normal . x = height`, if one is given.
    pub(super) fn minimum(&self, start: DVec3, plane: Option<(DVec3, f64)>) -> DVec3 {
        // Scaled to unit weight, so that the inverse neither overflows nor underflows.
        let scale = 1.0 / self.weight().max(f64::MIN_POSITIVE);
        let inverse = (self.matrix * scale + DMat3::IDENTITY * DAMPING).inverse();
        let step = |point: DVec3| inverse * (self.linear * scale + DAMPING * point);
        // The second step takes back the damping's bias, so that corners stay where they are.
        let free = step(step(start));
        let Some((normal, height)) = plane else { return free };
        let direction = inverse * normal;
        let bound = free + direction * ((height - normal.dot(free)) / normal.dot(direction));
        if bound.is_finite() { bound } else { free }
    }
}

impl Add for Quadric {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            matrix: self.matrix + other.matrix,
            linear: self.linear + other.linear,
            constant: self.constant + other.constant,
        }
    }
}
