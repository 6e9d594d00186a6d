//! The checks of one soft body.

use glam::DVec3;

use crate::convert::widen_rotation;
use crate::internal::first_of_kind;
use crate::substeps::Control;
use crate::world::state::{Arena, Body, BodyState, Bounce, ColliderState};
use crate::world::state::{Extent, SkinPose, top_speed};
use crate::{Bounds, ConstraintKind, Element, Error, Snapshot, Vertex, check};

/// How far the squared length of an f32 rotation or normal may be from 1. Each teleport rounds
/// them, and nothing mends that in a clamp or a skin.
const DRIFT: f64 = 1e-2;

pub(super) fn validate(
    element: Element,
    body: &Body,
    state: &BodyState,
    colliders: &Arena<ColliderState>,
) -> Result<(), Error> {
    body.parameters.validate(&body.shared)?;
    vertices(element, body, state)?;
    estimates(element, body)?;
    pending(element, body)?;
    substeps(element, body, state)?;
    skin(element, body)?;

    let (count, built) = (body.links.len(), body.shared.chains().last());
    let fits = count == built.map_or(0, |chain| chain.links().end);
    element.require(fits, "the number of links", count, "that of its chains")?;
    for link in &body.links {
        element.positive("the length of a link", link.length)?;
        element.positive("the wanted length of a link", link.wanted)?;
        element.require(link.tension.is_finite(), "a tension", link.tension, "finite")?;
    }
    for contact in &body.contacts {
        element.in_range(contact.vertex, body.vertex_count())?;
        element.issued(contact.collider.0, colliders)?;
    }
    if !body.partners.is_sorted_by(|a, b| a < b) {
        return Err(element.not_allowed("the colliders that it touches are not in ascending order"));
    }
    body.partners.iter().try_for_each(|(collider, _)| element.issued(collider.0, colliders))
}

fn vertices(element: Element, body: &Body, state: &BodyState) -> Result<(), Error> {
    element.place("origin", state.origin.into())?;
    check::length("a body's state", state.vertices.len(), body.vertex_count())?;
    for (index, vertex) in state.vertices.iter().enumerate() {
        vertex.validate(Element::at("vertex", index))?;
    }
    let count = state.strains.len();
    let fits = count == body.shared.tetrahedra().len();
    element.require(fits, "the number of strains", count, "that of its tetrahedra")?;
    for (index, strain) in state.strains.iter().enumerate() {
        let is_finite = strain.iter().all(|part| part.is_finite());
        Element::at("tetrahedron", index).require(is_finite, "strain", strain, "finite")?;
    }
    let count = state.rods.len();
    let fits = count == body.shared.rods().len();
    element.require(fits, "the number of rod states", count, "that of its rods")?;
    state.rods.iter().enumerate().try_for_each(|(index, rod)| {
        Element::at("rod", index).unit(widen_rotation(rod.rotation()), DRIFT)?;
        Element::at("rod", index).finite("angular velocity", rod.angular_velocity())
    })
}

/// Checks what the world knows without reading vertices. A wrong speed or reach only makes one step
/// look for colliders too near or too far.
fn estimates(element: Element, body: &Body) -> Result<(), Error> {
    let Extent { bounds, placed, top_speed, gain, set_speed, .. } = body.extent;
    let placed = (placed != Bounds::EMPTY).then_some(placed);
    for Bounds { min, max } in std::iter::once(bounds).chain(placed) {
        element.place("a corner of its bounds", min)?;
        element.place("a corner of its bounds", max)?;
        let corners = [min, max].map(|corner| corner.to_array());
        element.require(min.cmple(max).all(), "its bounds", corners, "lowest corner first")?;
    }
    for value in [top_speed, gain, set_speed, body.expansion, body.reach.into()] {
        element.require(value >= 0.0, "a speed or reach", value, "0 or more")?;
    }
    element.finite("the air's velocity", body.air.map_or([0.0; 3], |air| air.velocity.into()))?;
    element.non_negative("the length of its last step", body.last_step.1)?;
    super::motion::gap(element, &body.chain_gap, |&share| share)?;
    super::motion::rest(element, &body.rest)
}

/// Checks the state of substep control, constraint damping and restitution.
fn substeps(element: Element, body: &Body, state: &BodyState) -> Result<(), Error> {
    let control = &body.control;
    let Control { substep, measured, ceiling, needed_rate, quiet_time, unreviewed, .. } = *control;
    let peaks = [control.peak, control.known, control.expected, control.impact];
    let peaks = peaks.map(|peak| [peak.value, peak.age]);
    let bounce = body.bounce.iter().flat_map(|bounce| [bounce.speed, bounce.time]);
    let plain = [substep, measured.unwrap_or(0.0), ceiling, needed_rate, quiet_time, unreviewed];
    for value in plain.into_iter().chain(peaks.into_iter().flatten()).chain(bounce) {
        element.magnitude("a time, speed or need", value)?;
    }
    if let Some(Bounce { lever, normal, .. }) = body.bounce {
        element.place("the lever of a bounce", lever)?;
        element.require(normal.is_normalized(), "a normal", normal.to_array(), "of unit length")?;
    }
    if !state.errors.iter().all(|error| error.is_finite()) {
        return Err(element.not_allowed("a damped error is not finite"));
    }
    let (count, all) = (state.errors.len(), first_of_kind(&body.shared, ConstraintKind::Tether));
    let fits = count == 0 || (count == all && body.shared.0.damps_sweeps);
    element.require(fits, "the number of damped errors", count, "that of its constraints")
}

/// Checks the user's input for the next step.
fn pending(element: Element, body: &Body) -> Result<(), Error> {
    let (count, latched) = (body.vertex_count(), &body.latched);
    let carried = body.parent.into_iter().flat_map(|parent| parent.carried);
    for value in [body.force, latched.impulse].into_iter().chain(carried) {
        element.require(value.is_finite(), "a force or velocity", value.to_array(), "finite")?;
    }
    for map in [&body.vertex_forces, &latched.vertex_impulses, &body.pin_targets] {
        for (vertex, value) in map.iter() {
            element.in_range(vertex, count)?;
            Element::at("vertex", vertex as usize).finite("its force or target", value)?;
        }
    }
    for vertex in body.pin_targets.iter().map(|(pin, _)| pin).chain(body.moving_pins.clone()) {
        element.in_range(vertex, count)?;
        if body.inv_mass(vertex) > 0.0 {
            return Err(Error::NotPinned { vertex });
        }
    }
    if !latched.positions.is_empty() {
        check::length("a body's earlier pose", latched.positions.len(), count)?;
    }
    latched.positions.iter().try_for_each(|&old| element.finite("an earlier position", old))?;
    let mut poses = body.parent.into_iter().flat_map(|parent| [parent.pose, parent.wanted]);
    poses.try_for_each(|pose| element.pose("its parent's position", pose))
}

fn skin(element: Element, body: &Body) -> Result<(), Error> {
    let SkinPose { reached, wanted, normals, clamps } = &body.skin;
    clamps.iter().try_for_each(|&(_, rotation)| element.unit(widen_rotation(rotation), DRIFT))?;
    let counts = [reached.len(), wanted.len(), normals.len()];
    let fits = counts == [0; 3] || counts == [body.shared.skinned_vertices().len(); 3];
    element.require(fits, "the size of its skin's pose", counts, "that of its skin")?;
    reached.iter().chain(wanted).try_for_each(|&target| element.place("a skin target", target))?;
    normals.iter().try_for_each(|normal| {
        let is_short = normal.as_dvec3().length_squared() < 1.0 + DRIFT;
        element.require(is_short, "a skin normal", normal.to_array(), "no longer than 1")
    })
}

/// Measures afresh the bodies whose bounds miss a vertex by more than rounding. They are not
/// refused, since a third-party backend may have reported them so.
pub(in crate::stored) fn cover_vertices(snapshot: &mut Snapshot) {
    for (body, state) in snapshot.bodies.values_mut().zip(&snapshot.states) {
        let local = Bounds::of(state.vertices.iter().map(Vertex::point));
        let actual = local.moved(state.origin.into());
        let size = local.furthest_from(DVec3::ZERO) + actual.furthest_from(DVec3::ZERO);
        let stored = body.extent.bounds().grown(DVec3::splat(1e-5 * (1.0 + size)));
        if stored.union(actual) != stored {
            body.extent = Extent::new(actual, top_speed(&state.vertices));
        }
    }
}
