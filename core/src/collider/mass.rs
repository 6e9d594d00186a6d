//! The centre of mass and the inertia of a shape of even density.

use std::f64::consts::PI;
use std::ops::Add;

use glam::{DAffine3, DMat3, DVec3};

use super::Part;
use crate::geometry::{Geometry, LeafShape, Sides};
use crate::surface::{area_vector, tetrahedron_volume};

/// The integrals of 1, `x` and `x xᵀ` over a shape.
#[derive(Clone, Copy)]
struct Moments(f64, DVec3, DMat3);

impl Add for Moments {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Moments {
    const ZERO: Self = Self(0.0, DVec3::ZERO, DMat3::ZERO);

    /// The moments of a triangle or a tetrahedron.
    fn of_simplex(size: f64, corners: &[DVec3]) -> Self {
        let (sum, count) = (corners.iter().sum::<DVec3>(), corners.len() as f64);
        let squares = corners.iter().fold(outer(sum, sum), |all, &c| all + outer(c, c));
        Self(size, sum * size / count, squares * (size / (count * (count + 1.0))))
    }

    fn of(leaf_shape: &LeafShape) -> Self {
        /// A mesh may be open, so it counts as a shell this thick, in m.
        const SHELL: f64 = 0.01;

        if matches!(leaf_shape.geometry, Geometry::Cuboid { .. } | Geometry::TriangleBvh) {
            let is_shell =
                leaf_shape.facets.as_ref().is_some_and(|facets| facets.sides != Sides::Solid);
            let piece = |[a, b, c]: [DVec3; 3]| match is_shell {
                true => Self::of_simplex(area_vector([a, b, c]).length() * SHELL, &[a, b, c]),
                false => Self::of_simplex(
                    tetrahedron_volume([DVec3::ZERO, a, b, c]),
                    &[DVec3::ZERO, a, b, c],
                ),
            };
            return leaf_shape.triangles(0.0).iter().map(piece).fold(Self::ZERO, Self::add);
        }
        // Discs, at Gauss's three points in each piece of the outline.
        let offset = 0.15f64.sqrt();
        let nodes = [(0.5 - offset, 5.0 / 18.0), (0.5, 8.0 / 18.0), (0.5 + offset, 5.0 / 18.0)];
        let profile = leaf_shape.geometry.profile(64);
        let discs = profile.windows(2).flat_map(|ends| {
            nodes.map(|(share, weight)| {
                let [radius, y] = (ends[0] + (ends[1] - ends[0]) * share).to_array();
                let volume = PI * radius * radius * (ends[1].y - ends[0].y) * weight;
                let squares = DVec3::splat(radius * radius / 4.0).with_y(y * y);
                Self(volume, DVec3::Y * y * volume, DMat3::from_diagonal(squares * volume))
            })
        });
        discs.fold(Self::ZERO, Self::add)
    }

    fn posed(self, pose: DAffine3) -> Self {
        let (axes, shift) = (pose.matrix3, pose.translation);
        let first = axes * self.1;
        let shifted = outer(first, shift) + outer(shift, first) + outer(shift, shift) * self.0;
        Self(self.0, first + shift * self.0, axes * self.2 * axes.transpose() + shifted)
    }
}

/// The centre of mass, and the inertia of 1 kg about it, in the collider's frame. Sensors weigh
/// nothing, unless there is nothing else.
pub(crate) fn even_mass(parts: &[Part]) -> (DVec3, DMat3) {
    let has_solid = parts.iter().any(|part| !part.is_sensor);
    let heavy = parts.iter().filter(|part| !part.is_sensor || !has_solid);
    let moments = heavy.map(|part| Moments::of(&part.leaf_shape).posed(part.pose));
    let Moments(volume, first, second) = moments.fold(Moments::ZERO, Moments::add);
    let centre = first / volume;
    let spread = second / volume - outer(centre, centre);
    let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
    (centre, DMat3::IDENTITY * trace - spread)
}
