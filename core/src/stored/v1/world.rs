//! A whole snapshot.

use serde::{Deserialize, Serialize};

use super::Settings;
use super::arena::{Arena, Id};
use super::attachment::AttachmentState;
use super::body::{Body, Vertices};
use super::collider::{Collider, ColliderState};
use super::record::{Record, conversions, records};
use super::shape::{Material, Shape, load_shapes};
use super::tables::{Loaded, Saved};
use crate::{AttachmentId, ColliderId, Element, Error, Event as Live, Snapshot};
use crate::{SoftBodyId, SoftBodySharedSettings};

#[derive(Serialize, Deserialize)]
pub(in crate::stored) struct SnapshotFile {
    settings: Vec<Settings>,
    shapes: Vec<Shape>,
    world: World,
    /// In the order of the bodies.
    vertices: Vec<Vertices>,
}

impl SnapshotFile {
    pub fn save(snapshot: &Snapshot) -> Self {
        let mut tables = Saved::default();
        let world = World::save(snapshot, &mut tables);
        let bodies = snapshot.bodies.iter().zip(&snapshot.states);
        let vertices =
            bodies.map(|((_, body), state)| Vertices::save(body, state, &mut tables)).collect();
        Self { settings: tables.settings.records, shapes: tables.shapes.records, world, vertices }
    }

    pub fn load(self) -> Result<Snapshot, Error> {
        self.load_with(Settings::load)
    }

    /// `load` is called for each of the settings, in the order in which bodies first use them.
    pub fn load_with(
        self,
        load: impl FnMut(Settings) -> Result<SoftBodySharedSettings, Error>,
    ) -> Result<Snapshot, Error> {
        let settings = self.settings.into_iter().map(load).collect::<Result<_, _>>()?;
        let mut tables = Loaded { settings, shapes: Vec::new() };
        load_shapes(self.shapes, &mut tables)?;
        let mut snapshot = self.world.load(&tables)?;

        let (element, count) = (Element::named("snapshot"), self.vertices.len());
        let fits = count == snapshot.bodies.iter().count();
        element.require(fits, "the number of states", count, "that of its bodies")?;
        for (body, vertices) in snapshot.bodies.values_mut().zip(self.vertices) {
            snapshot.states.push(vertices.load(body, &tables)?);
        }
        Ok(snapshot)
    }
}

records! {
    World for Snapshot {
        gravity: [f32; 3],
        wind: Option<Wind>,
        time: f64,
        clock: Clock,
        bodies: Arena<Body>,
        colliders: Arena<ColliderState>,
        wake_regions: Vec<Collider>,
        attachments: Arena<AttachmentState>,
        pairs: Vec<((Id, Id), ContactPair)>,
        events: Vec<Event>,
        pending_events: Vec<Event>,
        sleep_events: Vec<Event>,
        has_pending_events: bool,
        diverged: Vec<Id>,
    }, derived { states: Vec::new() };
    Wind for crate::Wind {
        velocity: [f32; 3],
        air_density: f32,
        gust_speed: f32,
        gust_period: f32,
    };
    Clock for crate::world::state::Clock { settings: FixedTimeStep, accumulator: f64, gathered: f64 },
        derived { positions: Vec::new() };
    FixedTimeStep for crate::FixedTimeStep { length: f32, max_steps: u32, interpolates: bool };
    ContactPair for crate::ContactPair {
        is_enabled: bool,
        is_sensor: bool,
        body_inv_mass_scale: f32,
        collider_inv_mass_scale: f32,
        collider_inv_inertia_scale: f32,
        material: Option<Material>,
    };
}

/// A contact event holds its body, its collider, and whether that is a sensor.
#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Began(Id, Id, bool),
    Ended(Id, Id, bool),
    Broke(Id),
    FellAsleep(Id),
    Woke(Id),
    SoftBegan(Id, Id),
    SoftEnded(Id, Id),
    Overflowed(Id),
    /// From version 2 on. A last variant changes the place of no other.
    TooSoft(Id),
}

conversions! {
    Event as Live:
        |live| match live {
            Live::ContactBegan { body, collider, is_sensor } => {
                Self::Began(Id::of(body.0), Id::of(collider.0), is_sensor)
            }
            Live::ContactEnded { body, collider, is_sensor } => {
                Self::Ended(Id::of(body.0), Id::of(collider.0), is_sensor)
            }
            Live::AttachmentBroke { attachment } => Self::Broke(Id::of(attachment.0)),
            Live::FellAsleep { body } => Self::FellAsleep(Id::of(body.0)),
            Live::Woke { body } => Self::Woke(Id::of(body.0)),
            Live::SoftContactBegan { bodies: [a, b] } => Self::SoftBegan(Id::of(a.0), Id::of(b.0)),
            Live::SoftContactEnded { bodies: [a, b] } => Self::SoftEnded(Id::of(a.0), Id::of(b.0)),
            Live::SoftContactsOverflowed { body } => Self::Overflowed(Id::of(body.0)),
            Live::TooSoft { body } => Self::TooSoft(Id::of(body.0)),
        },
        |record| match record {
            Self::Began(a, b, is_sensor) => {
                Live::ContactBegan { body: body_id(a), collider: ColliderId(b.key()), is_sensor }
            }
            Self::Ended(a, b, is_sensor) => {
                Live::ContactEnded { body: body_id(a), collider: ColliderId(b.key()), is_sensor }
            }
            Self::Broke(id) => Live::AttachmentBroke { attachment: AttachmentId(id.key()) },
            Self::FellAsleep(id) => Live::FellAsleep { body: body_id(id) },
            Self::TooSoft(id) => Live::TooSoft { body: body_id(id) },
            Self::Woke(id) => Live::Woke { body: body_id(id) },
            Self::SoftBegan(a, b) => Live::SoftContactBegan { bodies: [a, b].map(body_id) },
            Self::SoftEnded(a, b) => Live::SoftContactEnded { bodies: [a, b].map(body_id) },
            Self::Overflowed(id) => Live::SoftContactsOverflowed { body: body_id(id) },
        };
}

fn body_id(id: Id) -> SoftBodyId {
    SoftBodyId(id.key())
}
