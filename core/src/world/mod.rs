//! The world: what is in it, and the calls that add and remove things.

mod arena;
mod body;
mod broad_phase;
mod copy;
mod edit;
mod extent;
mod islands;
mod parameters;
mod read;
mod step;
mod vertex_map;

pub(crate) use arena::Arena;
pub use arena::{ColliderId, SoftBodyId};
pub(crate) use body::Body;
pub(crate) use islands::Islands;

use broad_phase::BroadPhase;

use crate::backend::{BodySlot, Feature, StepReport};
use crate::{Backend, Collider, ConstraintKind, Element, Error};
use crate::{SoftBodyCreationSettings, SoftBodyParameters, SoftBodySharedSettings};

/// Soft bodies and colliders, simulated by a [`Backend`].
///
/// Units are metres, kilograms and seconds, and vectors are in world space. Every call that takes
/// an id fails if the id is stale, and every call that takes a vertex or a number checks it. A
/// call that refuses its input leaves the world as it was.
pub struct World<B: Backend> {
    backend: B,
    gravity: [f32; 3],
    bodies: Arena<Body>,
    colliders: Arena<Collider>,
    /// `None` after the colliders have changed.
    broad_phase: Option<BroadPhase>,
    /// Pairs of bodies that must share an island.
    links: Vec<[SoftBodyId; 2]>,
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
            broad_phase: None,
            links: Vec::new(),
            islands: Islands::default(),
            is_stepping: false,
            report: StepReport::EMPTY,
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

    /// Sets the acceleration of gravity (m/s²).
    pub fn set_gravity(&mut self, gravity: impl Into<[f32; 3]>) -> Result<(), Error> {
        let gravity = gravity.into();
        Element::named("world").finite("gravity", gravity)?;
        self.gravity = gravity;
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
        self.check_body(settings.parameters(), settings.shared())?;
        let slot = BodySlot(self.bodies.next_index());
        let body = Body::create(&settings, |body| self.backend.add_body(slot, body))?;
        Ok(SoftBodyId(self.bodies.insert(body)))
    }

    /// Removes a soft body. Its id turns stale.
    pub fn remove_soft_body(&mut self, body: SoftBodyId) -> Result<(), Error> {
        self.body(body)?;
        self.backend.remove_body(body.slot())?;
        self.bodies.remove(body.0);
        self.links.retain(|link| !link.contains(&body));
        Ok(())
    }

    /// The ids of all soft bodies, enabled or not.
    pub fn soft_bodies(&self) -> impl Iterator<Item = SoftBodyId> + use<'_, B> {
        self.bodies.iter().map(|(key, _)| SoftBodyId(key))
    }

    /// Freezes a body (`false`), or lets it go on with the velocity it had (`true`).
    ///
    /// A disabled body costs almost no time, and can still be read and edited. Forces and pin
    /// moves that fall in a step it sits out are dropped.
    #[doc(alias = "disable")]
    #[doc(alias = "enable")]
    pub fn set_enabled(&mut self, body: SoftBodyId, enabled: bool) -> Result<(), Error> {
        self.body_mut(body)?.is_enabled = enabled;
        Ok(())
    }

    /// Whether steps advance the body.
    pub fn is_enabled(&self, body: SoftBodyId) -> Result<bool, Error> {
        Ok(self.body(body)?.is_enabled)
    }

    /// Adds a collider.
    ///
    /// # Errors
    /// A size or setting is out of range, or the backend does not support the shape.
    pub fn add_collider(&mut self, collider: Collider) -> Result<ColliderId, Error> {
        let collider = collider.validated()?;
        self.require(collider.shape().feature())?;
        self.broad_phase = None;
        Ok(ColliderId(self.colliders.insert(collider)))
    }

    /// Removes a collider. Its id turns stale.
    pub fn remove_collider(&mut self, collider: ColliderId) -> Result<(), Error> {
        self.colliders.remove(collider.0).ok_or(Error::StaleCollider(collider))?;
        self.broad_phase = None;
        Ok(())
    }

    /// The ids of all colliders.
    pub fn colliders(&self) -> impl Iterator<Item = ColliderId> + use<'_, B> {
        self.colliders.iter().map(|(key, _)| ColliderId(key))
    }

    /// A collider's shape, pose and material.
    pub fn collider(&self, collider: ColliderId) -> Result<&Collider, Error> {
        self.colliders.get(collider.0).ok_or(Error::StaleCollider(collider))
    }

    /// A collider's position, in m.
    pub fn collider_position(&self, collider: ColliderId) -> Result<[f32; 3], Error> {
        Ok(self.collider(collider)?.position())
    }

    pub(crate) fn link_bodies(&mut self, bodies: [SoftBodyId; 2]) {
        self.links.push(bodies);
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
            .finish()
    }
}

impl SoftBodyId {
    fn slot(self) -> BodySlot {
        BodySlot(self.0.index)
    }
}
