//! The world and its fields. [`api`] has its public calls, [`plan`] prepares a step and takes in the
//! results, and [`state`] is the data that both work on. Each uses only the later ones.

mod api;
mod plan;
pub(crate) mod state;

use std::collections::BTreeMap;

use crate::backend::{BodySlot, Feature, StepReport};
use crate::internal::Coupling;
use crate::{AttachmentId, Backend, ColliderId, ContactPair, Error, Event, SoftBodyId, Wind};
use plan::attachment_tables::AttachedPairs;
use plan::body_pairs::BodyPairs;
use plan::broad_phase::BroadPhase;
use plan::contacts::Touching;
use plan::island_builder::IslandBuilder;
use plan::profiler::Profiler;
use plan::sleep::Sleepers;
use plan::untangle::Tangles;
use state::{Arena, AttachmentState, Body, BodyTree, Clock, ColliderState, Islands};

/// Soft bodies, colliders and attachments, simulated by a [`Backend`].
///
/// Units are metres, kilograms and seconds, and vectors are in world space. Every call that takes
/// an id fails if the id is stale, and every call that takes a vertex or a number checks it. A
/// call that refuses its input leaves the world as it was.
pub struct World<B: Backend + ?Sized> {
    gravity: [f32; 3],
    wind: Option<Wind>,
    /// The sum of all steps, in s.
    time: f64,
    bodies: Arena<Body>,
    body_tree: BodyTree,
    sleepers: Sleepers,
    colliders: Arena<ColliderState>,
    attachments: Arena<AttachmentState>,
    attached_pairs: AttachedPairs,
    pairs: BTreeMap<(SoftBodyId, ColliderId), ContactPair>,
    clock: Clock,
    events: Vec<Event>,
    /// Events that are not yet published, and whether a step has ended since the last were.
    pending_events: Vec<Event>,
    has_pending_events: bool,
    broad_phase: BroadPhase,
    island_builder: IslandBuilder,
    body_pairs: BodyPairs,
    tangles: Tangles,
    touching: Touching,
    profiler: Profiler,
    /// Working memory for `set_joints`.
    joint_matrices: (Vec<glam::DAffine3>, Vec<glam::Affine3A>),
    // The rest describes the step that was started last.
    duration: f32,
    /// The awake bodies, enabled or not, in ascending order.
    active_bodies: Vec<u32>,
    /// Whether it is a `step_body`, in which all else stands still.
    is_custom_update: bool,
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
    /// Bodies that turned non-finite, and are not yet reported.
    diverged: Vec<SoftBodyId>,
    /// It comes last, so that a world coerces to a [`DynWorld`].
    backend: B,
}

/// A world whose backend's type is erased. Generic code is compiled in the user's crate, unoptimised in a debug
/// build. So the public calls hand all long work to this type, whose code is compiled here.
pub(crate) type DynWorld<'a> = World<dyn Backend + 'a>;

impl<B: Backend> World<B> {
    fn erased(&self) -> &DynWorld<'_> {
        self
    }

    fn erased_mut(&mut self) -> &mut DynWorld<'_> {
        self
    }
}

impl<B: Backend + ?Sized> World<B> {
    pub(crate) fn slot(&self, body: SoftBodyId) -> Result<BodySlot, Error> {
        self.body(body).map(|_| body.slot())
    }

    fn body(&self, body: SoftBodyId) -> Result<&Body, Error> {
        self.bodies.get(body.0).ok_or(Error::StaleSoftBody(body))
    }

    fn body_mut(&mut self, body: SoftBodyId) -> Result<&mut Body, Error> {
        self.body_tree.invalidate();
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

    fn attachment_state(&self, id: AttachmentId) -> Result<&AttachmentState, Error> {
        self.attachments.get(id.0).ok_or(Error::StaleAttachment(id))
    }

    fn collider_state(&self, collider: ColliderId) -> Result<&ColliderState, Error> {
        self.colliders.get(collider.0).ok_or(Error::StaleCollider(collider))
    }
}
