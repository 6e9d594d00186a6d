//! Signed distances and normals of obstacles, in lanes.

use glam::Vec3;
use pliant_core::internal::{Geometry, Obstacle};

use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};
use crate::rigid::Frame;

/// What `nearest` needs of an obstacle that has no facets.
#[derive(Clone, Copy)]
pub(super) struct Primitive {
    geometry: Geometry,
    centre: [f32; 3],
    axes: [[f32; 3]; 3],
}

impl Primitive {
    /// At the start of the step.
    pub fn of(obstacle: &Obstacle) -> Option<Self> {
        Self::at(obstacle, Frame { centre: obstacle.centre, axes: obstacle.axes })
    }

    pub fn at(obstacle: &Obstacle, frame: Frame) -> Option<Self> {
        let (geometry, centre, axes) =
            (obstacle.form.geometry, frame.centre.into(), frame.axes.to_cols_array_2d());
        (geometry != Geometry::Facets).then_some(Self { geometry, centre, axes })
    }

    /// The distance from the surface, negative inside, and the normal at its nearest point.
    #[inline(always)]
    pub fn nearest<L: Lanes>(&self, position: Vector<L>) -> (L, Vector<L>) {
        let offset = position - Vector::splat(self.centre);
        let [x, y, z] = self.axes;
        let (x, y, z) = (Vector::splat(x), Vector::splat(y), Vector::splat(z));
        match self.geometry {
            Geometry::Plane | Geometry::Facets => (offset.dot(y), y),
            Geometry::Sphere { radius } => {
                let (length, normal) = length_and_direction(offset, y);
                (length - L::splat(radius), normal)
            }
            Geometry::Capsule { half_height, radius, taper } => {
                let mut height = offset.dot(y);
                if taper != 0.0 {
                    let span = (offset - y * height).length_squared().sqrt();
                    height = height - span * L::splat(taper / (1.0 - taper * taper).sqrt());
                }
                let height = height.min(L::splat(half_height)).max(L::splat(-half_height));
                let (length, normal) = length_and_direction(offset - y * height, x);
                (length - (L::splat(radius) - L::splat(taper) * height), normal)
            }
            Geometry::Cuboid { half_extents } => {
                let local = Vector::new(offset.dot(x), offset.dot(y), offset.dot(z));
                let (distance, normal) = nearest_on_cuboid(local, Vector::splat(half_extents));
                (distance, x * normal.x + y * normal.y + z * normal.z)
            }
            Geometry::Cylinder { half_height, radius } => {
                // Any cut through its axis is a rectangle.
                let height = offset.dot(y);
                let (span, outwards) = length_and_direction(offset - y * height, x);
                let half_extents = Vector::splat([radius, half_height, f32::MAX]);
                let (distance, normal) =
                    nearest_on_cuboid(Vector::new(span, height, L::zero()), half_extents);
                (distance, outwards * normal.x + y * normal.y)
            }
        }
    }

    pub fn distance(&self, position: Vec3) -> f32 {
        self.nearest(Vector::<f32>::splat(position.into())).0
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
