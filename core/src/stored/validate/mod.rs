//! Checks all that a world or a backend takes on trust in a snapshot, whatever its file's version.
//!
//! Shared settings and colliders have been through their constructors already. Numbers that are
//! only shown to the user, such as the forces of the last step, may be anything.

mod attachment;
mod body;
mod motion;

pub(super) use body::cover_vertices;

use glam::{DQuat, DVec3};

use crate::convert::narrow;
use crate::id::Key;
use crate::world::state::{Arena, ColliderState};
use crate::{Element, Error, Event, Snapshot};

const WORLD: Element = Element::named("world");

pub(super) fn snapshot(snapshot: &Snapshot) -> Result<(), Error> {
    let Snapshot { bodies, colliders, attachments, clock, time, .. } = snapshot;
    WORLD.finite("gravity", snapshot.gravity)?;
    snapshot.wind.map_or(Ok(()), |wind| wind.validate())?;
    clock.settings.validate()?;
    WORLD.magnitude("time", *time)?;
    WORLD.magnitude("the time of held forces", clock.gathered)?;
    let left = clock.accumulator;
    WORLD.require(left.is_finite(), "the time left over", left, "finite")?;

    arena("soft body", bodies)?;
    arena("collider", colliders)?;
    arena("attachment", attachments)?;
    for ((key, body), state) in bodies.iter().zip(&snapshot.states) {
        let element = Element::at("soft body", key.index as usize);
        body::validate(element, body, state, colliders)?;
        body.soft_contacts.iter().try_for_each(|soft| element.issued(soft.other.0, bodies))?;
        body.soft_forces.iter().try_for_each(|hit| element.in_range(hit.0, body.vertex_count()))?;
    }
    for (key, state) in colliders.iter() {
        collider(Element::at("collider", key.index as usize), state)?;
        motion::load(Element::at("collider", key.index as usize), state, bodies)?;
    }
    for (key, state) in attachments.iter() {
        attachment::validate(Element::at("attachment", key.index as usize), state, snapshot)?;
    }
    for (&(body, collider), pair) in &snapshot.pairs {
        bodies.get(body.0).ok_or(Error::StaleSoftBody(body))?;
        colliders.get(collider.0).ok_or(Error::StaleCollider(collider))?;
        pair.validate()?;
    }
    let element = Element::named("event");
    let Snapshot { events, pending_events, sleep_events, .. } = snapshot;
    for event in events.iter().chain(pending_events).chain(sleep_events) {
        match *event {
            Event::ContactBegan { body, collider, .. }
            | Event::ContactEnded { body, collider, .. } => {
                element.issued(body.0, bodies)?;
                element.issued(collider.0, colliders)?;
            }
            Event::AttachmentBroke { attachment } => element.issued(attachment.0, attachments)?,
            Event::SoftContactBegan { bodies: both } | Event::SoftContactEnded { bodies: both } => {
                both.iter().try_for_each(|body| element.issued(body.0, bodies))?;
            }
            Event::FellAsleep { body }
            | Event::Woke { body }
            | Event::TooSoft { body }
            | Event::SoftContactsOverflowed { body } => element.issued(body.0, bodies)?,
        }
    }
    snapshot.diverged.iter().try_for_each(|body| WORLD.issued(body.0, bodies))
}

fn arena<T>(name: &'static str, arena: &Arena<T>) -> Result<(), Error> {
    let mut vacant = Vec::new();
    for (index, entry) in arena.entries.iter().enumerate() {
        let (element, generation) = (Element::at(name, index), entry.generation);
        element.require(generation < 1 << 63, "generation", generation, "below 2⁶³")?;
        vacant.extend(entry.value.is_none().then_some(index as u32));
    }
    let mut free = arena.free.clone();
    free.sort_unstable();
    if free != vacant {
        return Err(Element::named(name).not_allowed("the free indices are not the vacant ones"));
    }
    Ok(())
}

fn collider(element: Element, state: &ColliderState) -> Result<(), Error> {
    if !state.is_mobile && (state.collider.is_moving() || state.target.is_some()) {
        return Err(element.not_allowed("it moves, but is among the static ones"));
    }
    if state.mass.is_some() && state.target.is_some() {
        return Err(element.not_allowed("it is dynamic, and has a target"));
    }
    state.target.map_or(Ok(()), |target| element.pose("target", target))
}

impl Element {
    fn magnitude(self, quantity: &'static str, value: f64) -> Result<(), Error> {
        self.require(value.is_finite() && value >= 0.0, quantity, value, "finite and not negative")
    }

    /// Backends take a position as f32, so it must be finite in f32 too.
    fn place(self, quantity: &'static str, value: DVec3) -> Result<(), Error> {
        self.finite(quantity, narrow(value))
    }

    fn unit(self, rotation: DQuat, tolerance: f64) -> Result<(), Error> {
        let is_unit = (rotation.length_squared() - 1.0).abs() < tolerance;
        self.require(is_unit, "rotation", rotation.to_array(), "a quaternion of unit length")
    }

    fn pose(self, quantity: &'static str, pose: (DVec3, DQuat)) -> Result<(), Error> {
        self.place(quantity, pose.0)?;
        self.unit(pose.1, 1e-6)
    }

    /// Checks that the key is, or once was, in the arena.
    fn issued<T>(self, key: Key, arena: &Arena<T>) -> Result<(), Error> {
        let entry = arena.entries.get(key.index as usize);
        let is_past = entry.is_some_and(|entry| key.generation < entry.generation);
        self.require(is_past || arena.get(key).is_some(), "an id", key, "one that the world gave")
    }
}
