//! The checks of one attachment.

use glam::DMat3;

use crate::attachment::{Anchor, Joined};
use crate::world::state::{AttachmentState, Body};
use crate::{AttachmentTarget, BodyPoint, Element, Error, Snapshot, SoftBodyId};

pub(super) fn validate(
    element: Element,
    AttachmentState { settings, joined, gap, .. }: &AttachmentState,
    Snapshot { bodies, colliders, .. }: &Snapshot,
) -> Result<(), Error> {
    let vertex_count =
        |id: SoftBodyId| bodies.get(id.0).map(Body::vertex_count).ok_or(Error::StaleSoftBody(id));
    let vertices = vertex_count(settings.body)?;
    let other = match settings.target {
        AttachmentTarget::World => None,
        AttachmentTarget::Collider(id) => {
            colliders.get(id.0).map(|_| None).ok_or(Error::StaleCollider(id))?
        }
        AttachmentTarget::SoftBody(id) => Some(vertex_count(id)?),
    };
    settings.validate()?;
    settings.check_ignored_pairs(vertices, other)?;
    settings.automatic.iter().try_for_each(|automatic| automatic.validate().map(drop))?;
    for &(point, anchor) in &settings.points {
        point.validated(element, vertices)?;
        element.finite("anchor", anchor.unwrap_or_default())?;
    }

    let Joined { joints, filtered, filtered_of_target, first_pose } = joined;
    // `regenerate_attachment` looks up the joints of the given points.
    let (count, min) = (joints.len(), settings.points.len().max(1));
    element.require(count >= min, "the number of joints", count, "one or more for each point")?;
    for joint in joints {
        found_point(element, joint.point, vertices)?;
        element.non_negative("the length of a joint", joint.length)?;
        match (joint.anchor, other) {
            (Anchor::Rigid(place), None) => element.place("anchor", place)?,
            (Anchor::Soft(point), Some(other)) => found_point(element, point, other)?,
            _ => return Err(element.not_allowed("an anchor does not fit the kind of its target")),
        }
    }
    super::motion::gap(element, gap, |share| share.length())?;
    filtered.iter().try_for_each(|&vertex| element.in_range(vertex, vertices))?;
    let target_vertices = other.unwrap_or(0);
    filtered_of_target.iter().try_for_each(|&vertex| element.in_range(vertex, target_vertices))?;
    if !filtered.is_sorted_by(|a, b| a < b) {
        return Err(element.not_allowed("its filtered vertices are not in ascending order"));
    }
    let axes = first_pose.matrix3;
    let is_rigid = (axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, 1e-6);
    element.require(is_rigid, "its target's first axes", axes.to_cols_array(), "a rotation")?;
    element.place("its target's first position", first_pose.translation)
}

/// Checks a point that a search found, which may lie a little outside its face or tetrahedron.
fn found_point(element: Element, point: BodyPoint, vertex_count: usize) -> Result<(), Error> {
    let sum: f32 = point.weights.iter().sum();
    let is_inside = point.weights.iter().all(|&weight| weight > -1e-2) && (sum - 1.0).abs() < 1e-2;
    element.require(is_inside, "weights", point.weights, "0 or more, and sum to 1")?;
    point.vertices.iter().try_for_each(|&vertex| element.in_range(vertex, vertex_count))
}
