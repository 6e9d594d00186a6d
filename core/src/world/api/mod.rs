//! The public methods of [`World`], by topic. Those here concern it as a whole.

mod attachments;
mod bodies;
mod bulk;
mod chains;
mod character;
mod colliders;
mod contacts;
mod debug;
mod deforming;
mod drawing;
mod edit;
mod parameters;
mod queries;
mod read;
mod snapshot;
mod step;

use glam::DVec3;

use crate::backend::{Feature, StepReport};
use crate::convert::{narrow, widen};
use crate::world::state::Arena;
use crate::{Backend, Element, Error, Wind, World};

impl<B: Backend> World<B> {
    /// Fills the world with air, or with `None` empties it, which is the default. Faces then get drag
    /// and lift, and ropes and rods get drag.
    pub fn set_wind(&mut self, wind: impl Into<Option<Wind>>) -> Result<(), Error> {
        let wind = wind.into();
        wind.as_ref().map_or(Ok(()), Wind::validate)?;
        self.require_if(wind.is_some(), Feature::Wind)?;
        if std::mem::replace(&mut self.wind, wind) != wind {
            self.wake_all();
        }
        Ok(())
    }

    /// What [`set_wind`](Self::set_wind) set.
    pub fn wind(&self) -> Option<Wind> {
        self.wind
    }

    /// The air's velocity at a point now, with gusts, in m/s. A body feels that at its centre.
    pub fn wind_at(&self, point: impl Into<[f32; 3]>) -> Result<[f32; 3], Error> {
        let point = point.into();
        Element::named("wind").finite("point", point)?;
        Ok(narrow(self.wind.map_or(DVec3::ZERO, |wind| wind.at(widen(point), self.time))))
    }

    /// An empty world with gravity of 9.81 m/s² down the y axis.
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            gravity: [0.0, -9.81, 0.0],
            bodies: Arena::new(),
            body_tree: Default::default(),
            colliders: Arena::new(),
            attachments: Arena::new(),
            pairs: Default::default(),
            clock: Default::default(),
            broad_phase: Default::default(),
            island_builder: Default::default(),
            body_pairs: Default::default(),
            tangles: Default::default(),
            touching: Default::default(),
            profiler: Default::default(),
            coupling: Default::default(),
            duration: 0.0,
            wind: None,
            time: 0.0,
            sleepers: Default::default(),
            attached_pairs: Default::default(),
            joint_matrices: Default::default(),
            active_bodies: Vec::new(),
            is_custom_update: false,
            has_overrun: false,
            may_bounce: false,
            vertex_buffers: Default::default(),
            events: Vec::new(),
            pending_events: Vec::new(),
            has_pending_events: false,
            islands: Default::default(),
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
