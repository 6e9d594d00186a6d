//! Signed distances and normals of collider shapes.

use pliant_core::internal::collider_axes;
use pliant_core::{Collider, Shape, SoftBodyParameters};

use crate::body::relative;
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};

/// A collider, as one body meets it.
#[derive(Clone, Copy)]
pub(crate) struct Obstacle {
    geometry: Geometry,
    /// Relative to the body's origin.
    centre: [f32; 3],
    axes: [[f32; 3]; 3],
    pub friction: f32,
    pub restitution: f32,
}

#[derive(Clone, Copy)]
enum Geometry {
    /// The distance of the body's origin is found in f64, since the plane's own may be far away.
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
    pub fn new(collider: &Collider, body: &SoftBodyParameters, origin: [f64; 3]) -> Self {
        let (position, axes) = (collider.position(), collider_axes(collider));
        let geometry = match *collider.shape() {
            Shape::Plane { normal: [x, y, z], .. } => {
                let normal = [0, 1, 2].map(|i| axes[0][i] * x + axes[1][i] * y + axes[2][i] * z);
                let along = |i: usize| f64::from(normal[i]) * (origin[i] - f64::from(position[i]));
                Geometry::Plane { normal, origin_distance: (along(0) + along(1) + along(2)) as f32 }
            }
            Shape::Sphere { radius, .. } => Geometry::Sphere { radius },
            Shape::Cuboid { half_extents, .. } => Geometry::Cuboid { half_extents },
            Shape::Capsule { half_height, radius, .. } => Geometry::Capsule { half_height, radius },
            ref shape => {
                unreachable!("the world refuses {shape:?}, which `supports` does not list")
            }
        };
        Self {
            geometry,
            centre: relative(position, origin),
            axes,
            friction: (f64::from(collider.friction()) * f64::from(body.friction())).sqrt() as f32,
            restitution: collider.restitution().max(body.restitution()),
        }
    }

    /// The distance from the surface, negative inside, and the normal at its nearest point.
    #[inline(always)]
    pub fn nearest<L: Lanes>(&self, position: Vector<L>) -> (L, Vector<L>) {
        let offset = position - Vector::splat(self.centre);
        let [x, y, z] = self.axes;
        let (x, y, z) = (Vector::splat(x), Vector::splat(y), Vector::splat(z));
        match self.geometry {
            Geometry::Plane { normal, origin_distance } => {
                let normal = Vector::splat(normal);
                (normal.dot(position) + L::splat(origin_distance), normal)
            }
            Geometry::Sphere { radius } => {
                let (length, normal) = length_and_direction(offset, y);
                (length - L::splat(radius), normal)
            }
            Geometry::Capsule { half_height, radius } => {
                let height = offset.dot(y).min(L::splat(half_height)).max(L::splat(-half_height));
                let (length, normal) = length_and_direction(offset - y * height, x);
                (length - L::splat(radius), normal)
            }
            Geometry::Cuboid { half_extents } => {
                let local = Vector::new(offset.dot(x), offset.dot(y), offset.dot(z));
                let (distance, normal) = nearest_on_cuboid(local, Vector::splat(half_extents));
                (distance, x * normal.x + y * normal.y + z * normal.z)
            }
        }
    }
}

/// The direction of a zero vector is `fallback`.
#[inline(always)]
fn length_and_direction<L: Lanes>(vector: Vector<L>, fallback: Vector<L>) -> (L, Vector<L>) {
    let squared = vector.length_squared();
    let length = squared.sqrt();
    let direction = vector * (L::splat(1.0) / length);
    (length, Vector::select(L::splat(TINY).less_than(squared), direction, fallback))
}

#[inline(always)]
fn nearest_on_cuboid<L: Lanes>(position: Vector<L>, half_extents: Vector<L>) -> (L, Vector<L>) {
    // Mirrored into the corner where all coordinates are positive.
    let beyond = Vector::new(position.x.abs(), position.y.abs(), position.z.abs()) - half_extents;
    let (mut face_distance, mut face) = (beyond.y, Vector::splat([0.0, 1.0, 0.0]));
    for (distance, normal) in [(beyond.x, [1.0, 0.0, 0.0]), (beyond.z, [0.0, 0.0, 1.0])] {
        face = Vector::select(face_distance.less_than(distance), Vector::splat(normal), face);
        face_distance = distance.max(face_distance);
    }
    let (outside, normal) = length_and_direction(beyond.max(Vector::zero()), face);
    let normal = Vector::new(
        L::select(position.x.less_than(L::zero()), -normal.x, normal.x),
        L::select(position.y.less_than(L::zero()), -normal.y, normal.y),
        L::select(position.z.less_than(L::zero()), -normal.z, normal.z),
    );
    (outside + face_distance.min(L::zero()), normal)
}
