//! The nearest point of a shape.

use glam::Vec3;

use super::{Geometry, LeafShape};

/// A point's signed distance to a surface, and the normal there.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    /// The distance in m, negative inside.
    pub distance: f32,
    /// Outwards, at the nearest point.
    pub normal: Vec3,
}

impl LeafShape {
    /// How `point`, in the shape's frame, lies to it.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Nearest {
        let on_ball = |offset: Vec3, radius: f32, fallback| {
            let (normal, length) = direction_and_length(offset, fallback);
            Nearest { distance: length - radius, normal }
        };
        match self.geometry {
            Geometry::Plane => Nearest { distance: point.y, normal: Vec3::Y },
            Geometry::Sphere { radius } => on_ball(point, radius, Vec3::Y),
            Geometry::Capsule { half_height, radius, taper } => {
                let slant = point.with_y(0.0).length() * taper / (1.0 - taper * taper).sqrt();
                let height = (point.y - slant).min(half_height).max(-half_height);
                on_ball(point - Vec3::Y * height, radius - taper * height, Vec3::X)
            }
            Geometry::Cuboid { half_extents } => nearest_on_cuboid(point, half_extents.into()),
            Geometry::Cylinder { half_height, radius } => {
                // Any cut through its axis is a rectangle.
                let (outwards, span) = direction_and_length(point.with_y(0.0), Vec3::X);
                let half_extents = Vec3::new(radius, half_height, f32::MAX);
                let cut = nearest_on_cuboid(Vec3::new(span, point.y, 0.0), half_extents);
                Nearest { normal: outwards * cut.normal.x + Vec3::Y * cut.normal.y, ..cut }
            }
            Geometry::TriangleBvh => {
                let found = self.facets.as_ref().and_then(|facets| facets.nearest(point, f32::MAX));
                found.map_or(Nearest { distance: f32::MAX, normal: Vec3::Y }, |found| found.0)
            }
        }
    }
}

#[inline]
fn direction_and_length(vector: Vec3, fallback: Vec3) -> (Vec3, f32) {
    let length = vector.length();
    (if length > 1e-15 { vector / length } else { fallback }, length)
}

#[inline]
fn nearest_on_cuboid(point: Vec3, half_extents: Vec3) -> Nearest {
    // Mirrored into the corner where all coordinates are positive.
    let beyond = point.abs() - half_extents;
    let mut face = (beyond.y, Vec3::Y);
    for other in [(beyond.x, Vec3::X), (beyond.z, Vec3::Z)] {
        face = if other.0 > face.0 { other } else { face };
    }
    let (normal, outside) = direction_and_length(beyond.max(Vec3::ZERO), face.1);
    let normal = Vec3::select(point.cmplt(Vec3::ZERO), -normal, normal);
    Nearest { distance: outside + face.0.min(0.0), normal }
}

/// How far along `direction`, from 0 to 1, the point nearest to `offset` lies.
#[inline]
pub fn along_segment(direction: Vec3, offset: Vec3) -> f32 {
    (offset.dot(direction) / direction.length_squared().max(1e-30)).clamp(0.0, 1.0)
}

/// The point of a triangle that is nearest to `point`, and its weights for the corners. The
/// triangle may have no area.
#[inline]
pub fn nearest_on_triangle(corners: [Vec3; 3], point: Vec3) -> (Vec3, Vec3) {
    let [a, b, c] = corners;
    let normal = (b - a).cross(c - a);
    let (offset, squared) = (point - a, normal.length_squared());
    let [at_b, at_c] = [offset.cross(c - a).dot(normal), (b - a).cross(offset).dot(normal)];
    if at_b >= 0.0 && at_c >= 0.0 && at_b + at_c <= squared && squared > 1e-30 {
        let weights = Vec3::new(squared - at_b - at_c, at_b, at_c) / squared;
        return (point - normal * (offset.dot(normal) / squared), weights);
    }
    let (mut best, mut nearest) = ((a, Vec3::X), f32::MAX);
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        let direction = corners[to] - corners[from];
        let share = along_segment(direction, point - corners[from]);
        let candidate = corners[from] + direction * share;
        if candidate.distance_squared(point) < nearest {
            nearest = candidate.distance_squared(point);
            best = (candidate, Vec3::AXES[from] * (1.0 - share) + Vec3::AXES[to] * share);
        }
    }
    best
}
