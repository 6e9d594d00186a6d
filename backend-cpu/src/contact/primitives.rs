//! Signed distances and normals of obstacles, in lanes.

use glam::Vec3;
use pliant_core::internal::{Geometry, Obstacle};

use crate::constraint::TINY;
use crate::lanes::{Lanes, Rows, Vector};
use crate::rigid::Frame;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PrimitiveKind {
    Plane,
    Sphere,
    Capsule,
    TaperedCapsule,
    Cuboid,
    Cylinder,
}

impl PrimitiveKind {
    /// A geometry's kind and sizes, as `Primitive::nearest` reads them. `None` for triangles.
    pub fn of(geometry: Geometry) -> Option<(Self, [f32; 4])> {
        Some(match geometry {
            Geometry::TriangleBvh => return None,
            Geometry::Plane => (Self::Plane, [0.0; 4]),
            Geometry::Sphere { radius } => (Self::Sphere, [radius, 0.0, 0.0, 0.0]),
            Geometry::Capsule { half_height, radius, taper } if taper != 0.0 => {
                let slope = taper / (1.0 - taper * taper).sqrt();
                (Self::TaperedCapsule, [radius, half_height, taper, slope])
            }
            Geometry::Capsule { half_height, radius, .. } => {
                (Self::Capsule, [radius, half_height, 0.0, 0.0])
            }
            Geometry::Cuboid { half_extents: [x, y, z] } => (Self::Cuboid, [x, y, z, 0.0]),
            Geometry::Cylinder { half_height, radius } => {
                (Self::Cylinder, [radius, half_height, f32::MAX, 0.0])
            }
        })
    }
}

/// An analytic obstacle, or one of the same kind in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Primitive<L = f32> {
    kind: PrimitiveKind,
    sizes: [L; 4],
    centre: Vector<L>,
    axes: [Vector<L>; 3],
}

impl Primitive {
    /// The obstacle at the start of the step.
    pub fn of(obstacle: &Obstacle) -> Option<Self> {
        Self::at(obstacle, Frame { centre: obstacle.centre, axes: obstacle.axes })
    }

    pub fn at(obstacle: &Obstacle, frame: Frame) -> Option<Self> {
        let (kind, sizes) = PrimitiveKind::of(obstacle.leaf_shape.geometry)?;
        let axes = frame.axes.to_cols_array_2d().map(Vector::splat);
        Some(Self { kind, sizes, centre: Vector::splat(frame.centre.into()), axes })
    }

    /// `each_nearest`, with this primitive in every lane.
    #[inline(always)]
    pub fn nearest<L: Lanes>(&self, position: Vector<L>) -> (L, Vector<L>) {
        let ([a, b, c, d], [x, y, z]) = (self.sizes, self.axes);
        let all = Primitive {
            kind: self.kind,
            sizes: [L::splat(a), L::splat(b), L::splat(c), L::splat(d)],
            centre: self.centre.spread(),
            axes: [x.spread(), y.spread(), z.spread()],
        };
        all.each_nearest(position)
    }

    pub fn distance(&self, position: Vec3) -> f32 {
        self.each_nearest(Vector::splat(position.into())).0
    }
}

impl<L: Lanes> Primitive<L> {
    /// Puts one primitive in each lane. They must be of one kind.
    #[inline(always)]
    pub fn side_by_side(all: &[Primitive]) -> Self {
        let (mut sizes, mut axes) = ([L::zero(); 4], [Vector::zero(); 3]);
        for (index, size) in sizes.iter_mut().enumerate() {
            *size = L::from_fn(|lane| all[lane].sizes[index]);
        }
        for (index, axis) in axes.iter_mut().enumerate() {
            *axis = Vector::from_fn(|lane| all[lane].axes[index]);
        }
        Self { kind: all[0].kind, sizes, centre: Vector::from_fn(|lane| all[lane].centre), axes }
    }

    /// The distance from the surface, negative inside, and the normal at its nearest point.
    #[inline(always)]
    pub fn each_nearest(&self, position: Vector<L>) -> (L, Vector<L>) {
        let (offset, [x, y, z]) = (position - self.centre, self.axes);
        let [radius, half_height, taper, slope] = self.sizes;
        match self.kind {
            PrimitiveKind::Plane => (offset.dot(y), y),
            PrimitiveKind::Sphere => {
                let (length, normal) = length_and_direction(offset, y);
                (length - radius, normal)
            }
            PrimitiveKind::Capsule | PrimitiveKind::TaperedCapsule => {
                let mut height = offset.dot(y);
                if self.kind == PrimitiveKind::TaperedCapsule {
                    height = height - (offset - y * height).length_squared().sqrt() * slope;
                }
                let height = height.min(half_height).max(-half_height);
                let (length, normal) = length_and_direction(offset - y * height, x);
                (length - (radius - taper * height), normal)
            }
            PrimitiveKind::Cuboid => {
                let local = Vector::new(offset.dot(x), offset.dot(y), offset.dot(z));
                let (distance, normal) = nearest_on_cuboid(local, self.sizes.vector(0));
                (distance, x * normal.x + y * normal.y + z * normal.z)
            }
            PrimitiveKind::Cylinder => {
                // Any cut through its axis is a rectangle.
                let height = offset.dot(y);
                let (span, outwards) = length_and_direction(offset - y * height, x);
                let (distance, normal) =
                    nearest_on_cuboid(Vector::new(span, height, L::zero()), self.sizes.vector(0));
                (distance, outwards * normal.x + y * normal.y)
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
