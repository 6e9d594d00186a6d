//! The world: what is in it, and the calls that add and remove things.

mod air;
pub(crate) mod arena;
pub(crate) mod attachments;
mod balance;
pub(crate) mod body;
pub(crate) mod bounce;
mod breaking;
mod broad_phase;
pub(crate) mod chains;
pub(crate) mod character;
mod clamps;
pub(crate) mod clock;
mod collider_state;
mod colliders;
mod contacts;
mod debug;
mod edit;
pub(crate) mod extent;
pub(crate) mod gaps;
mod gauges;
mod hysteresis;
mod islands;
mod linker;
pub(crate) mod loads;
mod mass;
mod meetings;
mod nearby;
mod parameters;
mod profiler;
mod queries;
mod read;
mod reshape;
pub(crate) mod rest;
mod resting_loads;
mod riders;
mod rods;
pub(crate) mod skin;
pub(crate) mod sleep;
pub(crate) mod snapshot;
mod soft_contacts;
mod solids;
mod step;
mod substeps;
mod ties;
pub(crate) mod vertex_map;

pub(crate) use arena::Arena;
pub use arena::{AttachmentId, ColliderId, SoftBodyId};
pub(crate) use body::Body;
pub use clock::FixedTimeStep;
pub(crate) use collider_state::ColliderState;
pub(crate) use islands::Islands;
pub use mass::MassProperties;
pub(crate) use nearby::Nearby;
pub use snapshot::Snapshot;

use std::collections::{BTreeMap, BTreeSet};

use attachments::AttachmentState;
use broad_phase::BroadPhase;
use clock::Clock;
use linker::Linker;
use sleep::Sleepers;

use crate::backend::{BodySlot, Feature, StepReport};
use crate::internal::Coupling;
use crate::{Backend, ConstraintKind, ContactPair, Element, Error, Event, Wind};
use crate::{SoftBodyCreationSettings, SoftBodyParameters, SoftBodySharedSettings};

/// Soft bodies, colliders and attachments, simulated by a [`Backend`].
///
/// Units are metres, kilograms and seconds, and vectors are in world space. Every call that takes
/// an id fails if the id is stale, and every call that takes a vertex or a number checks it. A
/// call that refuses its input leaves the world as it was.
pub struct World<B: Backend> {
    backend: B,
    gravity: [f32; 3],
    wind: Option<Wind>,
    /// The sum of all steps, in s.
    time: f64,
    bodies: Arena<Body>,
    sleepers: Sleepers,
    colliders: Arena<ColliderState>,
    attachments: Arena<AttachmentState>,
    /// Whether the bodies' tie tables fit the attachments.
    are_ties_current: bool,
    /// Part of those tables: whether a thing is a soft body, its index, and a body attached to it.
    tied: BTreeSet<(bool, u32, u32)>,
    pairs: BTreeMap<(SoftBodyId, ColliderId), ContactPair>,
    clock: Clock,
    events: Vec<Event>,
    /// Events that the user has not been shown, and whether a step has ended since any were.
    news: Vec<Event>,
    has_news: bool,
    broad_phase: BroadPhase,
    linker: Linker,
    meetings: meetings::Meetings,
    touching: soft_contacts::Touching,
    profiler: profiler::Profiler,
    /// Working memory for `set_joints`.
    joint_matrices: Vec<glam::DAffine3>,
    // Of the step that was started last.
    duration: f32,
    /// The bodies that it looked at, enabled or not, in ascending order.
    roster: Vec<u32>,
    /// Whether it is one body's alone, with all else standing still.
    is_solo: bool,
    /// Whether the substeps of any island ran past its end.
    has_overrun: bool,
    /// Whether a solid may bounce in it.
    may_bounce: bool,
    /// Working memory for the positions and velocities of one body.
    vertex_buffers: [Vec<[f32; 3]>; 2],
    coupling: Coupling,
    islands: Islands,
    /// Whether a step has been started and not collected.
    is_stepping: bool,
    report: StepReport,
    /// Bodies that were stopped, and that the user has not been told of.
    diverged: Vec<SoftBodyId>,
}

impl<B: Backend> World<B> {
    /// An empty world with gravity of 9.81 m/s² down the y axis.
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            gravity: [0.0, -9.81, 0.0],
            bodies: Arena::new(),
            colliders: Arena::new(),
            attachments: Arena::new(),
            are_ties_current: true,
            pairs: BTreeMap::new(),
            clock: Clock::default(),
            broad_phase: BroadPhase::default(),
            linker: Linker::default(),
            meetings: Default::default(),
            touching: Default::default(),
            profiler: Default::default(),
            coupling: Coupling::default(),
            duration: 0.0,
            wind: None,
            time: 0.0,
            sleepers: Sleepers::default(),
            tied: BTreeSet::new(),
            joint_matrices: Vec::new(),
            roster: Vec::new(),
            is_solo: false,
            has_overrun: false,
            may_bounce: false,
            vertex_buffers: Default::default(),
            events: Vec::new(),
            news: Vec::new(),
            has_news: false,
            islands: Islands::default(),
            is_stepping: false,
            report: StepReport::new(),
            diverged: Vec::new(),
        }
    }

    /// The backend.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// The backend, if it is a `T`. This looks inside a `Box<dyn Backend>`.
    #[doc(alias = "downcast")]
    pub fn backend_as<T: Backend + 'static>(&self) -> Option<&T> {
        self.backend.as_any()?.downcast_ref()
    }

    /// The acceleration of gravity, in m/s².
    pub fn gravity(&self) -> [f32; 3] {
        self.gravity
    }

    /// Sets the acceleration of gravity (m/s², finite, default `[0.0, -9.81, 0.0]`).
    pub fn set_gravity(&mut self, gravity: impl Into<[f32; 3]>) -> Result<(), Error> {
        let gravity = gravity.into();
        Element::named("world").finite("gravity", gravity)?;
        if std::mem::replace(&mut self.gravity, gravity) != gravity {
            self.wake_all();
        }
        Ok(())
    }

    /// Adds a soft body.
    ///
    /// # Errors
    /// A setting is out of range, there is pressure in faces that enclose no volume, or the
    /// backend lacks a feature or the room that the body needs.
    pub fn add_soft_body(
        &mut self,
        settings: SoftBodyCreationSettings,
    ) -> Result<SoftBodyId, Error> {
        self.check_body(settings.parameters(), settings.shared_settings())?;
        let slot = BodySlot(self.bodies.next_index());
        let body = Body::create(&settings, |body| self.backend.add_body(slot, body))?;
        self.sleepers.enlist(slot.0);
        Ok(SoftBodyId(self.bodies.insert(body)))
    }

    /// Removes a soft body and its attachments. Its id turns stale.
    pub fn remove_soft_body(&mut self, body: SoftBodyId) -> Result<(), Error> {
        self.body(body)?;
        self.backend.remove_body(body.slot())?;
        self.forget_soft_body(body);
        Ok(())
    }

    /// The rest of removing a body that the backend no longer has.
    fn forget_soft_body(&mut self, body: SoftBodyId) {
        self.end_soft_contacts(body);
        self.sleepers.enlist(body.0.index);
        self.sleepers.count -= usize::from(self.is_sleeping(body) == Ok(true));
        let partners = self.bodies.remove(body.0).into_iter().flat_map(|state| state.partners);
        self.news.extend(partners.map(|partner| contacts::ended_event(body, partner)));
        self.remove_attachments_of(body.into());
        self.pairs.retain(|&(other, _), _| other != body);
    }

    /// The ids of all soft bodies, enabled or not.
    pub fn soft_bodies(&self) -> impl Iterator<Item = SoftBodyId> + use<'_, B> {
        self.bodies.iter().map(|(key, _)| SoftBodyId(key))
    }

    /// Freezes a body (`false`), or lets it go on with the velocity it had (`true`).
    ///
    /// A disabled body costs almost no time, and can still be read and edited. Forces and pin
    /// moves that fall in a step it sits out are dropped, and its attachments hold nothing.
    #[doc(alias = "disable")]
    #[doc(alias = "enable")]
    pub fn set_enabled(&mut self, body: SoftBodyId, enabled: bool) -> Result<(), Error> {
        if self.body(body)?.is_enabled != enabled {
            self.disturb(body)?.is_enabled = enabled;
            self.wake_attached(body.into());
        }
        Ok(())
    }

    /// Whether steps advance the body.
    pub fn is_enabled(&self, body: SoftBodyId) -> Result<bool, Error> {
        Ok(self.body(body)?.is_enabled)
    }

    pub(crate) fn slot(&self, body: SoftBodyId) -> Result<BodySlot, Error> {
        self.body(body).map(|_| body.slot())
    }

    fn check_body(
        &self,
        parameters: &SoftBodyParameters,
        shared: &SoftBodySharedSettings,
    ) -> Result<(), Error> {
        self.check_parameters(parameters, shared)?;
        for &kind in ConstraintKind::ALL {
            self.require_if(!shared.constraints(kind).is_empty(), Feature::Constraints(kind))?;
        }
        self.require_if(!shared.chains().is_empty(), Feature::Chains)?;
        self.require_if(!shared.rods().is_empty(), Feature::Rods)?;
        self.require_if(!shared.skinned_vertices().is_empty(), Feature::Skinning)?;
        self.require_if(shared.0.has_damping, Feature::ConstraintDamping)
    }

    fn body(&self, body: SoftBodyId) -> Result<&Body, Error> {
        self.bodies.get(body.0).ok_or(Error::StaleSoftBody(body))
    }

    fn body_mut(&mut self, body: SoftBodyId) -> Result<&mut Body, Error> {
        self.bodies.get_mut(body.0).ok_or(Error::StaleSoftBody(body))
    }

    fn require(&self, feature: Feature) -> Result<(), Error> {
        self.require_if(true, feature)
    }

    fn require_if(&self, is_needed: bool, feature: Feature) -> Result<(), Error> {
        if is_needed && !self.backend.supports(feature) {
            return Err(Error::Unsupported { backend: self.backend.name().to_owned(), feature });
        }
        Ok(())
    }
}

impl<B: Backend> std::fmt::Debug for World<B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World")
            .field("backend", &self.backend.name())
            .field("soft_bodies", &self.soft_bodies().count())
            .field("colliders", &self.colliders().count())
            .field("attachments", &self.attachments().count())
            .finish()
    }
}

impl SoftBodyId {
    fn slot(self) -> BodySlot {
        BodySlot(self.0.index)
    }
}
