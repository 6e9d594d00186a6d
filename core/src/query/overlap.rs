//! Whether a body holds a point, or overlaps a collider's shape.

use glam::{DAffine3, DVec3};

use super::convex::{furthest_corner, furthest_point, touches};
use super::search::Piece;
use super::{Cast, Pose, Probe};
use crate::collider::Part;
use crate::geometry::{Aabb, Geometry};
use crate::{Bounds, Collider, Element, Error, SurfaceFault};

/// One form of a shape, in world space.
pub(crate) struct PlacedPart {
    part: Part,
    to_world: DAffine3,
    /// `None` for a plane.
    bounds: Option<Bounds>,
}

impl PlacedPart {
    /// Checks the collider, and unpacks it.
    pub fn all_of(collider: &Collider) -> Result<Vec<Self>, Error> {
        let collider = collider.clone().validated(Element::named("collider"))?;
        let pose = collider.pose();
        let place =
            |part: Part| Self { to_world: pose * part.pose, bounds: part.bounds(pose), part };
        Ok(collider.parts()?.into_iter().map(place).collect())
    }

    /// False only if it has no point in `bounds`.
    pub fn may_overlap(&self, bounds: Bounds) -> bool {
        match self.bounds {
            Some(own) => own.overlaps(&bounds),
            None => self.in_own_frame(bounds).min.y <= 0.0,
        }
    }

    /// Whether it touches the body's surface, with ropes of `thickness` (m), or lies inside it.
    pub fn overlaps(&self, pose: &Pose, thickness: f64) -> bool {
        let mut near = pose.pieces(thickness, |bounds| self.may_overlap(bounds));
        near.any(|(_, piece)| self.touches(piece)) || self.is_inside(pose)
    }

    fn touches(&self, piece: Piece) -> bool {
        let (form, margin) = (&*self.part.form, piece.thickness);
        let corners = piece.corners.map(|corner| self.own_point(corner));
        if form.geometry == Geometry::Plane {
            return corners.iter().any(|corner| corner.y <= margin);
        }
        let Some(mesh) = form.mesh() else {
            return touches(corners, margin, |direction| furthest_point(form, direction));
        };
        let region = Aabb::around(Bounds::of(corners).grown(DVec3::splat(margin)));
        mesh.tree.overlapping(region).any(|index| {
            let facet = mesh.facets[index].corners.map(|corner| corner.as_dvec3());
            touches(corners, margin, |direction| furthest_corner(facet, direction))
        })
    }

    /// It is clear of the surface, so any point of a connected piece speaks for all of that piece.
    fn is_inside(&self, pose: &Pose) -> bool {
        let holds = |point: DVec3| pose.contains(self.to_world.transform_point3(point));
        let form = &*self.part.form;
        let Some(mesh) = form.mesh() else {
            return form.geometry != Geometry::Plane && holds(furthest_point(form, DVec3::X));
        };
        let region = Aabb::around(self.in_own_frame(pose.in_world(pose.tree().bounds(), 0.0)));
        mesh.tree.overlapping(region).any(|index| holds(mesh.facets[index].corners[0].as_dvec3()))
    }

    fn own_point(&self, point: DVec3) -> DVec3 {
        self.to_world.matrix3.transpose() * (point - self.to_world.translation)
    }

    fn in_own_frame(&self, bounds: Bounds) -> Bounds {
        let half_size = self.to_world.matrix3.transpose().abs() * (bounds.max - bounds.middle());
        Bounds::of([self.own_point(bounds.middle())]).grown(half_size)
    }
}

impl Pose {
    /// Whether `place` is inside closed faces or a tetrahedron.
    pub fn contains(&self, place: DVec3) -> bool {
        let crossings = || {
            let ray = Cast::line(place, DVec3::X);
            let near = self.pieces(0.0, |bounds| ray.distance_to(bounds).is_some());
            let faces = near.filter(|&(element, _)| element < self.face_count());
            faces.map(|(_, piece)| ray.crossing(piece.corners)).sum::<i32>()
        };
        let is_enclosed = match self.shared.enclosed_volume() {
            Err(SurfaceFault::NoFaces | SurfaceFault::Open(_)) => false,
            Err(SurfaceFault::MixedWinding(_)) => crossings() % 2 != 0,
            // Unlike the parity, the sum also holds where a body has passed into itself.
            Ok(_) | Err(SurfaceFault::InsideOut | SurfaceFault::Flat) => crossings() != 0,
        };
        is_enclosed || self.in_solid(place).is_some()
    }
}
