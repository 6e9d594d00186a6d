//! Signed distances and normals of collider shapes.

use pliant_core::internal::{Geometry, Obstacle};

use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};

/// The distance from the surface, negative inside, and the normal at its nearest point.
#[inline(always)]
pub(super) fn nearest<L: Lanes>(obstacle: &Obstacle, position: Vector<L>) -> (L, Vector<L>) {
    let offset = position - Vector::splat(obstacle.centre);
    let [x, y, z] = obstacle.axes;
    let (x, y, z) = (Vector::splat(x), Vector::splat(y), Vector::splat(z));
    match obstacle.geometry {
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
