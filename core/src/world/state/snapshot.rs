//! A saved world.

use std::collections::BTreeMap;

use super::{Arena, AttachmentState, Body, Clock, ColliderState, WakeRegion};
use crate::Wind;
use crate::backend::NewBody;
use crate::convert::narrow;
use crate::solid::Strain;
use crate::{ColliderId, ContactPair, Event, RodState, SoftBodyId, SoftBodySharedSettings, Vertex};

/// All of a world at one moment, for rollback and saved games. It belongs to no backend.
///
/// It shares shapes and shared settings with the world, and holds a copy of every vertex.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) gravity: [f32; 3],
    pub(crate) wind: Option<Wind>,
    pub(crate) time: f64,
    pub(crate) bodies: Arena<Body>,
    /// In the order of the bodies.
    pub(crate) states: Vec<BodyState>,
    pub(crate) colliders: Arena<ColliderState>,
    pub(crate) wake_regions: Vec<WakeRegion>,
    pub(crate) attachments: Arena<AttachmentState>,
    pub(crate) pairs: BTreeMap<(SoftBodyId, ColliderId), ContactPair>,
    pub(crate) clock: Clock,
    pub(crate) events: Vec<Event>,
    pub(crate) pending_events: Vec<Event>,
    /// Sleep and wake events, which join `pending_events` when a step starts.
    pub(crate) sleep_events: Vec<Event>,
    pub(crate) has_pending_events: bool,
    pub(crate) diverged: Vec<SoftBodyId>,
}

/// What a backend holds of a body.
#[derive(Clone)]
pub(crate) struct BodyState {
    pub origin: [f64; 3],
    /// Relative to `origin`.
    pub vertices: Vec<Vertex>,
    pub rods: Vec<RodState>,
    pub strains: Vec<Strain>,
    /// See [`damped_errors`](crate::internal::damped_errors).
    pub errors: Vec<f32>,
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot")
            .field("soft_bodies", &self.bodies.len())
            .field("colliders", &self.colliders.len())
            .field("attachments", &self.attachments.len())
            .finish()
    }
}

impl BodyState {
    pub fn with<'a>(&'a self, shared: &'a SoftBodySharedSettings) -> NewBody<'a> {
        let Self { origin, vertices, rods, strains, errors } = self;
        NewBody { shared, origin: *origin, vertices, rods, strains, errors }
    }

    /// Makes the state of a body that was `old` fit the tetrahedra and collision vertices of `new`.
    pub fn fit_solid(&mut self, old: &SoftBodySharedSettings, new: &SoftBodySharedSettings) {
        let collision = &new.0.solid.collision;
        for &(vertex, point) in &collision.points {
            let inv_mass = collision.inv_mass(point, |v| self.vertices[v as usize].inv_mass());
            self.vertices[vertex as usize].set_inv_mass(inv_mass);
            if old.collision_point(vertex) != Some(point) {
                let position = narrow(point.blend(|v| self.vertices[v as usize].point()));
                self.vertices[vertex as usize].set_position(position);
            }
        }
        if (old.tetrahedra(), old.vertices()) != (new.tetrahedra(), new.vertices()) {
            // Without the strain that they have, damping would take it for a sudden one.
            self.strains = new.0.strains_at(|vertex| self.vertices[vertex as usize].point());
        }
    }
}
