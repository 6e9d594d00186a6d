//! Finds the point of a soft body that is at, or nearest to, a place.

use glam::{DVec3, Vec3};

use crate::convert::narrow;
use crate::geometry::{Aabb, Bvh};
use crate::query::{Closest, Found, Pose};
use crate::{BodyPoint, Bounds, SoftBodySharedSettings};

/// A soft body in its current pose.
pub(crate) struct Embedding(Pose);

impl Embedding {
    /// `points` are relative to `origin`.
    pub fn new(shared: &SoftBodySharedSettings, origin: DVec3, points: Vec<[f32; 3]>) -> Self {
        Self(Pose::new(shared, origin, points))
    }

    pub fn vertex_count(&self) -> usize {
        self.0.points.len()
    }

    /// Its vertices, but for those that a collision mesh stands in for.
    pub fn exposed_vertices(&self) -> impl Iterator<Item = u32> {
        (0..self.vertex_count() as u32).filter(|&vertex| !self.0.shared.0.is_hidden(vertex))
    }

    /// The position of `point` in world space.
    pub fn position(&self, point: BodyPoint) -> DVec3 {
        let terms =
            point.weights().map(|(v, w)| self.0.points[v as usize].as_dvec3() * f64::from(w));
        self.0.origin + terms.sum::<DVec3>()
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.0.points.iter().map(|point| point.as_dvec3())).moved(self.0.origin)
    }

    /// The vertices of `points`, the collision vertices embedded in those, and all within
    /// `distance` (m), in ascending order.
    pub fn region(
        &self,
        points: impl Iterator<Item = BodyPoint> + Clone,
        distance: f32,
    ) -> Vec<u32> {
        let mut all = Vec::new();
        if distance > 0.0 {
            all = self.vertices_near(points.clone().map(|point| self.position(point)), distance);
        }
        for (vertex, _) in points.flat_map(|point| point.weights()) {
            all.push(vertex);
            all.extend(self.0.shared.0.embedded_in(vertex));
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The vertices within `distance` (m) of any of `places`.
    fn vertices_near(&self, places: impl Iterator<Item = DVec3>, distance: f32) -> Vec<u32> {
        let tree = Bvh::new(places.map(|place| Aabb::of([(place - self.0.origin).as_vec3()])));
        let is_near = |point: Vec3| {
            tree.search(|bounds| bounds.distance_squared(point) <= distance * distance)
                .next()
                .is_some()
        };
        (0..).zip(&self.0.points).filter(|(_, point)| is_near(**point)).map(|(v, _)| v).collect()
    }

    /// The body's nearest point and its distance, which is 0 inside a tetrahedron. `None` beyond
    /// `limit` (m).
    pub fn nearest(&self, place: DVec3, limit: f32) -> Option<(BodyPoint, f32)> {
        if let Some(point) = self.0.in_solid(place) {
            return Some((point, 0.0));
        }
        let Found { element, touch } = self.0.first(&Closest(place), 0.0, limit.into())?;
        let point = BodyPoint::in_face(self.0.triangles()[element], narrow(touch.weights));
        Some((point, touch.distance as f32))
    }
}
