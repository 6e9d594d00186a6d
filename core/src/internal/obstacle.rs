//! A collider, as one body meets it.

use super::relative;
use crate::{Collider, Shape, SoftBodyParameters};

/// A collider in a body's frame, with the material of their contacts.
#[derive(Clone, Copy)]
pub struct Obstacle {
    /// Its shape.
    pub geometry: Geometry,
    /// Relative to the body's origin.
    pub centre: [f32; 3],
    /// Its x, y and z axes in world space.
    pub axes: [[f32; 3]; 3],
    /// Combined with the body's.
    pub friction: f32,
    /// Combined with the body's.
    pub restitution: f32,
}

/// A [`Shape`] that backends must match in full.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the fields are those of `Shape`")]
pub enum Geometry {
    /// In world axes. The distance of the body's origin is found in f64, since the plane's own
    /// origin may be far away.
    Plane {
        normal: [f32; 3],
        origin_distance: f32,
    },
    Sphere {
        radius: f32,
    },
    Cuboid {
        half_extents: [f32; 3],
    },
    Capsule {
        half_height: f32,
        radius: f32,
    },
}

impl Obstacle {
    pub(super) fn new(collider: &Collider, body: &SoftBodyParameters, origin: [f64; 3]) -> Self {
        let (position, axes) = (collider.position(), collider.axes().as_mat3().to_cols_array_2d());
        let geometry = match *collider.shape() {
            Shape::Plane { normal: [x, y, z] } => {
                let normal = [0, 1, 2].map(|i| axes[0][i] * x + axes[1][i] * y + axes[2][i] * z);
                let along = |i: usize| f64::from(normal[i]) * (origin[i] - f64::from(position[i]));
                Geometry::Plane { normal, origin_distance: (along(0) + along(1) + along(2)) as f32 }
            }
            Shape::Sphere { radius } => Geometry::Sphere { radius },
            Shape::Cuboid { half_extents } => Geometry::Cuboid { half_extents },
            Shape::Capsule { half_height, radius } => Geometry::Capsule { half_height, radius },
        };
        Self {
            geometry,
            centre: relative(position, origin),
            axes,
            friction: (f64::from(collider.friction()) * f64::from(body.friction())).sqrt() as f32,
            restitution: collider.restitution().max(body.restitution()),
        }
    }
}
