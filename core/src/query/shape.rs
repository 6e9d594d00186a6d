//! A collider's shape as a query: where it overlaps a body, and where it meets one as it moves.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::convex::{Convex, furthest_in_core};
use super::search::{Piece, Touch};
use super::{Cast, Pose, Probe};
use crate::collider::Part;
use crate::geometry::{Aabb, Geometry, LeafShape, TriangleBvh};
use crate::{Bounds, Collider, Element, Error};

/// A shape in world space. As a probe, it meets only what it overlaps.
pub(crate) struct PlacedShape(Vec<PlacedPart>);

/// A shape that moves without turning.
pub(crate) struct ShapeCast {
    pub shape: PlacedShape,
    /// Of unit length.
    pub direction: DVec3,
}

/// One sub-shape, placed in world space.
struct PlacedPart {
    leaf_shape: Arc<LeafShape>,
    to_world: DAffine3,
    /// `None` for a plane.
    bounds: Option<Bounds>,
}

impl PlacedShape {
    /// Checks the collider, and unpacks it.
    pub fn new(collider: &Collider) -> Result<Self, Error> {
        let collider = collider.clone().validated(Element::named("collider"))?;
        Ok(Self::of(collider.parts()?.iter().map(|part| (part, collider.pose()))))
    }

    /// Each part comes with its collider's pose.
    pub fn of<'a>(parts: impl IntoIterator<Item = (&'a Part, DAffine3)>) -> Self {
        let place = |(part, pose): (&Part, DAffine3)| PlacedPart {
            leaf_shape: Arc::clone(&part.leaf_shape),
            to_world: pose * part.pose,
            bounds: part.bounds(pose),
        };
        Self(parts.into_iter().map(place).collect())
    }

    pub fn moved(&self, offset: DVec3) -> Self {
        let moved = |part: &PlacedPart| PlacedPart {
            leaf_shape: Arc::clone(&part.leaf_shape),
            to_world: DAffine3::from_translation(offset) * part.to_world,
            bounds: part.bounds.map(|bounds| bounds.moved(offset)),
        };
        Self(self.0.iter().map(moved).collect())
    }

    /// Whether it touches the body's surface, with ropes of `thickness` (m), or lies inside it.
    pub fn overlaps(&self, pose: &Pose, thickness: f64) -> bool {
        self.0.iter().any(|part| {
            let mut near = pose.pieces(thickness, |bounds| part.may_overlap(bounds));
            near.any(|(_, piece)| part.touches(piece)) || part.is_inside(pose)
        })
    }
}

impl Probe for PlacedShape {
    fn distance_to(&self, bounds: Bounds) -> Option<f64> {
        self.0.iter().any(|part| part.may_overlap(bounds)).then_some(0.0)
    }

    fn touch(&self, piece: Piece) -> Option<Touch> {
        let near = self.0.iter().filter(|part| part.may_overlap(piece.bounds()));
        soonest(near.filter_map(|part| part.overlap(piece)))
    }
}

impl Probe for ShapeCast {
    fn distance_to(&self, bounds: Bounds) -> Option<f64> {
        let parts = self.shape.0.iter();
        parts.filter_map(|part| part.distance_to(bounds, self.direction)).min_by(f64::total_cmp)
    }

    fn touch(&self, piece: Piece) -> Option<Touch> {
        let parts = self.shape.0.iter();
        let near = parts.filter(|part| part.distance_to(piece.bounds(), self.direction).is_some());
        soonest(near.filter_map(|part| part.sweep(piece, self.direction)))
    }
}

impl PlacedPart {
    /// False only if it has no point in `bounds`.
    fn may_overlap(&self, bounds: Bounds) -> bool {
        match self.bounds {
            Some(aabb) => aabb.overlaps(&bounds),
            None => self.local_bounds(bounds).min.y <= 0.0,
        }
    }

    /// Along `direction`, it gets to `bounds` no sooner than this (m). `None` if it never does.
    fn distance_to(&self, bounds: Bounds, direction: DVec3) -> Option<f64> {
        let Some(aabb) = self.bounds else {
            let (gap, speed) = (self.local_bounds(bounds).min.y, self.local_vector(direction).y);
            return if gap <= 0.0 { Some(0.0) } else { (speed > 0.0).then(|| gap / speed) };
        };
        box_cast(aabb, direction)(bounds)
    }

    fn touches(&self, piece: Piece) -> bool {
        let piece = self.local_piece(piece);
        self.convex_sets_near(piece).any(|convex| convex.touches(piece))
    }

    fn overlap(&self, piece: Piece) -> Option<Touch> {
        let piece = self.local_piece(piece);
        let overlaps = self.convex_sets_near(piece).filter_map(|convex| convex.overlap(piece));
        soonest(overlaps).map(|touch| self.in_world(touch))
    }

    fn sweep(&self, piece: Piece, direction: DVec3) -> Option<Touch> {
        let (piece, direction) =
            (self.local_piece(piece), self.local_vector(direction).normalize());
        let mut best = None;
        if let Some(mesh) = self.leaf_shape.mesh() {
            // As the mesh sees it, the piece moves the other way.
            let distance_to = box_cast(piece.bounds(), -direction);
            let distance = |bounds: Aabb| distance_to(bounds.widened());
            mesh.tree.visit_nearest(distance, f64::INFINITY, |index| {
                best = soonest(best.into_iter().chain(facet(mesh, index).sweep(piece, direction)));
                best.map(|touch| touch.distance.max(0.0))
            });
        } else {
            best = Convex::LeafShape(&self.leaf_shape).sweep(piece, direction);
        }
        best.map(|touch| self.in_world(touch))
    }

    /// The leaf shape itself, or those triangles of a mesh that are near a piece in its own frame.
    fn convex_sets_near(&self, piece: Piece) -> impl Iterator<Item = Convex<'_>> {
        let leaf_shape = &*self.leaf_shape;
        let facets = leaf_shape.mesh().into_iter().flat_map(move |mesh| {
            mesh.tree.overlapping(Aabb::around(piece.bounds())).map(|index| facet(mesh, index))
        });
        facets.chain(leaf_shape.mesh().is_none().then_some(Convex::LeafShape(leaf_shape)))
    }

    /// It is clear of the surface, so any point of a connected piece speaks for all of that piece.
    fn is_inside(&self, pose: &Pose) -> bool {
        let holds = |point: DVec3| pose.contains(self.to_world.transform_point3(point));
        let leaf_shape = &*self.leaf_shape;
        let Some(mesh) = leaf_shape.mesh() else {
            return leaf_shape.geometry != Geometry::Plane
                && holds(furthest_in_core(leaf_shape, DVec3::X));
        };
        let region = Aabb::around(self.local_bounds(pose.in_world(pose.tree().bounds(), 0.0)));
        mesh.tree.overlapping(region).any(|index| holds(mesh.facets[index].corners[0].as_dvec3()))
    }

    fn local_vector(&self, vector: DVec3) -> DVec3 {
        self.to_world.matrix3.transpose() * vector
    }

    fn local_point(&self, point: DVec3) -> DVec3 {
        self.local_vector(point - self.to_world.translation)
    }

    fn local_piece(&self, piece: Piece) -> Piece {
        Piece { corners: piece.corners.map(|corner| self.local_point(corner)), ..piece }
    }

    fn local_bounds(&self, bounds: Bounds) -> Bounds {
        let half_size = self.to_world.matrix3.transpose().abs() * (bounds.max - bounds.middle());
        Bounds::of([self.local_point(bounds.middle())]).grown(half_size)
    }

    fn in_world(&self, touch: Touch) -> Touch {
        Touch { normal: (self.to_world.matrix3 * touch.normal).normalize(), ..touch }
    }
}

fn facet(mesh: &TriangleBvh, index: usize) -> Convex<'static> {
    Convex::Facet(mesh.facets[index].corners.map(|corner| corner.as_dvec3()))
}

/// Tells how far the box `moving` goes along a unit `direction` before it meets another.
fn box_cast(moving: Bounds, direction: DVec3) -> impl Fn(Bounds) -> Option<f64> {
    let line = Cast::line(moving.middle(), direction);
    move |bounds| line.distance_to(bounds.grown(moving.max - moving.middle()))
}

/// The earliest hit, or the deepest overlap.
fn soonest(touches: impl Iterator<Item = Touch>) -> Option<Touch> {
    touches.min_by(|a, b| a.distance.total_cmp(&b.distance))
}
