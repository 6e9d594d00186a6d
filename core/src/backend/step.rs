//! What a backend is told for one step, and what it tells back.

use super::BodySlot;
use crate::internal::{Coupling, Results, Timings};
use crate::world::state::{Arena, Body, ColliderState, Islands};
use crate::{Bounds, Collider, SoftBodyParameters};

/// The work of one step.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub(crate) duration: f32,
    pub(crate) islands: &'a Islands,
    pub(crate) bodies: &'a Arena<Body>,
    pub(crate) colliders: &'a Arena<ColliderState>,
    pub(crate) coupling: &'a Coupling,
    pub(crate) is_profiled: bool,
}

impl<'a> Step<'a> {
    /// The time to advance by, in s. It is above 0.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The islands, which do not affect each other. Each body that takes the step is in exactly one.
    pub fn islands(&self) -> impl Iterator<Item = Island<'a>> + use<'a> {
        let step = *self;
        self.islands.iter().map(move |members| Island { step, members })
    }
}

/// Bodies that advance together, substep by substep. Most islands are one body.
#[derive(Clone, Copy)]
pub struct Island<'a> {
    step: Step<'a>,
    members: &'a [u32],
}

impl<'a> Island<'a> {
    /// How many substeps every member takes: the most that any of them asks for.
    #[inline]
    pub fn substeps(&self) -> u32 {
        let first = self.members.first().and_then(|&index| self.step.bodies.at(index));
        first.map_or(1, |body| body.plan.substeps)
    }

    /// The members.
    #[inline]
    pub fn bodies(&self) -> impl Iterator<Item = BodyStep<'a>> + use<'a> {
        let (Step { duration, bodies, colliders, .. }, substeps) = (self.step, self.substeps());
        self.members.iter().filter_map(move |&index| {
            let (slot, body) = (BodySlot(index), bodies.at(index)?);
            Some(BodyStep { slot, body, colliders, duration, substeps })
        })
    }
}

/// What acts on one body during a step. Vectors are in world space.
#[derive(Clone, Copy)]
pub struct BodyStep<'a> {
    slot: BodySlot,
    pub(crate) body: &'a Body,
    pub(crate) colliders: &'a Arena<ColliderState>,
    pub(crate) duration: f32,
    pub(crate) substeps: u32,
}

impl<'a> BodyStep<'a> {
    /// Which body this is.
    pub fn slot(&self) -> BodySlot {
        self.slot
    }

    /// Its settings. Take the substep count from the [`Island`].
    pub fn parameters(&self) -> &'a SoftBodyParameters {
        &self.body.parameters
    }

    /// The acceleration of every free vertex (m/s²): gravity and the forces on the whole body.
    pub fn acceleration(&self) -> [f32; 3] {
        self.body.acceleration
    }

    /// Forces on single vertices (N), each vertex at most once.
    pub fn vertex_forces(&self) -> impl Iterator<Item = (u32, [f32; 3])> + use<'a> {
        self.body.vertex_forces.iter()
    }

    /// Pinned vertices that move in a straight line to a position (m), and then stand still. Each
    /// comes at most once.
    pub fn pin_targets(&self) -> impl Iterator<Item = (u32, [f32; 3])> + use<'a> {
        self.body.pin_targets.iter()
    }

    /// How far from its vertices the body looks for colliders in this step, in m.
    #[doc(alias = "speculative_margin", alias = "fat_aabb")]
    pub fn reach(&self) -> f32 {
        self.body.reach
    }

    /// The colliders that may be within reach, and that layers and pairs let it meet.
    pub fn colliders(&self) -> impl Iterator<Item = &'a Collider> + use<'a> {
        let colliders = self.colliders;
        let same = self.body.nearby.chunk_by(|a, b| a.collider == b.collider);
        same.filter_map(move |parts| Some(&colliders.get(parts[0].collider.0)?.collider))
    }
}

/// Takes one report on each body of a step.
#[derive(Debug)]
pub struct StepReport {
    pub(crate) moved: Vec<(BodySlot, Bounds, f32)>,
    pub(crate) diverged: Vec<BodySlot>,
    pub(crate) results: Results,
    pub(crate) timings: Timings,
}

impl StepReport {
    pub(crate) fn new() -> Self {
        Self {
            moved: Vec::new(),
            diverged: Vec::new(),
            results: Results::default(),
            timings: Timings::default(),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.moved.clear();
        self.diverged.clear();
        self.results.clear();
        self.timings = Timings::default();
    }

    /// Reports a body's new bounds in world space (m), and the highest speed of a vertex (m/s).
    #[inline]
    pub fn moved(&mut self, slot: BodySlot, min: [f64; 3], max: [f64; 3], top_speed: f32) {
        self.moved.push((slot, Bounds { min: min.into(), max: max.into() }, top_speed));
    }

    /// Reports that a body turned NaN or infinite, and is back at its state from before the step.
    pub fn diverged(&mut self, slot: BodySlot) {
        self.diverged.push(slot);
    }
}

macro_rules! opaque_debug {
    ($($view:ident),*) => {$(
        impl std::fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($view)).finish_non_exhaustive()
            }
        }
    )*};
}
opaque_debug!(Step, Island, BodyStep);
