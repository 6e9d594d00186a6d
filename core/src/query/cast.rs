//! Where a ray, or a sphere that moves along one, first meets an element.

use glam::{DVec2, DVec3};

use super::search::{Piece, Touch};
use super::simplex::blend;
use super::{Closest, Probe, Ray};
use crate::convert::widen;
use crate::surface::area_vector;
use crate::{Bounds, Element, Error};

pub(crate) struct Cast {
    origin: DVec3,
    /// The unit direction.
    direction: DVec3,
    /// At right angles to the direction, and to each other.
    across: [DVec3; 2],
    /// The sphere's radius in m, or 0 for a ray.
    radius: f64,
    is_two_sided: bool,
}

impl Cast {
    pub fn new(ray: Ray, radius: f32) -> Result<Self, Error> {
        let element = Element::named("ray");
        element.finite("origin", ray.origin())?;
        let direction = unit_direction(element, ray.direction())?;
        Element::named("sphere").non_negative("radius", radius)?;
        let line = Self::line(widen(ray.origin()), direction);
        Ok(Self { radius: radius.into(), is_two_sided: ray.is_two_sided(), ..line })
    }

    /// A two-sided ray. `direction` has unit length.
    pub(super) fn line(origin: DVec3, direction: DVec3) -> Self {
        let across = direction.any_orthonormal_pair().into();
        Self { origin, direction, across, radius: 0.0, is_two_sided: true }
    }

    /// 1 or -1, by the side, if the ray crosses a face, and otherwise 0. At an edge or a vertex it
    /// counts as passing a hair to one side, so that the sum over a closed surface is exact.
    pub(super) fn crossing(&self, corners: [DVec3; 3]) -> i32 {
        let seen = self.project(corners);
        let signs = [(1, 2), (2, 0), (0, 1)].map(|(from, to)| {
            let side = seen[to] - seen[from];
            let tests = [seen[from].perp_dot(seen[to]), -side.y, side.x];
            tests.into_iter().find(|&test| test != 0.0).map_or(0, |test| test.signum() as i32)
        });
        let is_through = signs == [signs[0]; 3] && self.pierce(corners).is_some();
        if is_through { signs[0] } else { 0 }
    }

    /// The corners as they are seen along the ray, which is at zero.
    ///
    /// A vertex lands on the same spot for all its faces, and the product of two `f32` is exact in
    /// `f64`. So neighbours agree on which side of their edge the ray is, and none slips between.
    fn project(&self, corners: [DVec3; 3]) -> [DVec2; 3] {
        corners.map(|corner| {
            let seen = DVec2::from(self.across.map(|axis| axis.dot(corner - self.origin)));
            seen.as_vec2().as_dvec2()
        })
    }

    /// The distance and the weights at which the ray passes through a triangle, or its rim.
    fn pierce(&self, corners: [DVec3; 3]) -> Option<(f64, DVec3)> {
        let [a, b, c] = self.project(corners);
        let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        let is_inside = areas.min_element() >= 0.0 || areas.max_element() <= 0.0;
        if !is_inside || areas == DVec3::ZERO {
            return None;
        }
        let weights = (areas / areas.element_sum()).abs();
        let distance = blend(corners.map(|c| c - self.origin), weights).dot(self.direction);
        (distance >= 0.0).then_some((distance, weights))
    }

    /// How far the origin goes to get within `radius` of a triangle that it starts further from.
    fn sweep(&self, corners: [DVec3; 3], front: DVec3, radius: f64) -> Option<f64> {
        // That region is a plate over the face, a cylinder round each side and a sphere at each corner.
        let lift = front * radius.copysign(-front.dot(self.direction));
        let plate = (front != DVec3::ZERO).then(|| self.pierce(corners.map(|c| c + lift)));
        let cylinders = [0, 1, 2].map(|from| {
            let (axis, length) = (corners[(from + 1) % 3] - corners[from]).normalize_and_length();
            let start = self.origin - corners[from];
            let [offset, velocity] = [start, self.direction].map(|v| v - axis * v.dot(axis));
            let distance = enter_ball(offset, velocity, radius).filter(|_| length > 0.0)?;
            let along = (start + self.direction * distance).dot(axis);
            (0.0..=length).contains(&along).then_some(distance)
        });
        let balls = corners.map(|corner| enter_ball(self.origin - corner, self.direction, radius));
        let plate = plate.flatten().map(|(distance, _)| distance);
        cylinders.into_iter().chain(balls).flatten().chain(plate).min_by(f64::total_cmp)
    }
}

impl Probe for Cast {
    fn distance_to(&self, bounds: Bounds) -> Option<f64> {
        let Bounds { min, max } = bounds.grown(DVec3::splat(self.radius)).moved(-self.origin);
        let (mut entry, mut exit) = (0.0, f64::INFINITY);
        for axis in 0..3 {
            if self.direction[axis] != 0.0 {
                let [a, b] = [min[axis], max[axis]].map(|wall| wall / self.direction[axis]);
                (entry, exit) = (a.min(b).max(entry), a.max(b).min(exit));
            } else if min[axis] > 0.0 || max[axis] < 0.0 {
                return None;
            }
        }
        // The padding of a box is lost in the rounding of a very long way.
        let entry = entry * (1.0 - 1e-14);
        (entry <= exit).then_some(entry)
    }

    fn touch(&self, piece: Piece) -> Option<Touch> {
        let front = area_vector(piece.corners).normalize_or_zero();
        let is_from_behind = front.dot(self.direction) > 0.0;
        if is_from_behind && !self.is_two_sided {
            return None;
        }
        let radius = self.radius + piece.thickness;
        if radius == 0.0 {
            let (distance, weights) = self.pierce(piece.corners).filter(|_| piece.is_face)?;
            let normal = if is_from_behind { -front } else { front };
            return Some(Touch { distance, weights, normal: normal.normalize_or(-self.direction) });
        }
        let start = Closest(self.origin).on(piece);
        if start.distance <= self.radius {
            return Some(Touch { distance: start.distance - self.radius, ..start });
        }
        let distance = self.sweep(piece.corners, front, radius)?;
        Some(Touch { distance, ..Closest(self.origin + self.direction * distance).on(piece) })
    }
}

/// Checks the direction of a cast, and gives it unit length.
pub(crate) fn unit_direction(element: Element, given: [f32; 3]) -> Result<DVec3, Error> {
    let direction = widen(given);
    let is_usable = direction.try_normalize().is_some();
    element.require(is_usable, "direction", given, "finite and not zero")?;
    Ok(direction / direction.length())
}

/// When a point at `offset` from a ball's centre enters it. `None` if it is never nearer than now.
fn enter_ball(offset: DVec3, velocity: DVec3, radius: f64) -> Option<f64> {
    // Going back from the closest approach avoids the quadratic's difference of large squares.
    let closest = -offset.dot(velocity) / velocity.length_squared();
    let depth = radius * radius - (offset + velocity * closest).length_squared();
    let half_way = (depth / velocity.length_squared()).sqrt();
    (closest > 0.0 && depth >= 0.0).then(|| (closest - half_way).max(0.0))
}
