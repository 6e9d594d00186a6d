//! Carrying a world over to another backend.

use super::body::top_speed;
use super::extent::Extent;
use super::{Body, SoftBodyId, World};
use crate::backend::{BodySlot, Feature, NewBody, Quantity};
use crate::vertex::widen;
use crate::{Backend, Bounds, Error, Vertex};

impl<B: Backend> World<B> {
    /// A world on `backend` that goes on from where this one is. Every id that is valid here now
    /// is valid there. A submitted step is finished first. Vertex buffers belong to a device, so
    /// bind them again.
    ///
    /// It works after [`Error::DeviceLost`] too. Each body's vertices are then as they were last
    /// read, or as they were added if they never were. Later changes of mass hold, and later moves
    /// and impulses are dropped.
    ///
    /// ```
    /// # use pliant_core::{Backend, Error, World};
    /// # fn recover(mut world: World<Box<dyn Backend>>, cpu: Box<dyn Backend>) -> Result<(), Error> {
    /// if let Err(Error::DeviceLost(_)) = world.step(1.0 / 60.0) {
    ///     world = world.copy_to(cpu)?;
    /// }
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `backend` lacks a feature or the room that the world needs. Or [`Error::WouldBlock`] in a
    /// browser, unless the step has been collected and all vertices have been fetched.
    #[doc(alias = "move_to")]
    #[doc(alias = "switch_backend")]
    pub fn copy_to<C: Backend>(&mut self, backend: C) -> Result<World<C>, Error> {
        match self.collect_step().and_then(|()| self.request_vertices(self.soft_bodies())) {
            // With no room for one transfer of all bodies, each read makes a smaller one.
            Ok(()) | Err(Error::DeviceLost(_) | Error::OutOfMemory(_)) => {}
            Err(error) => return Err(error),
        }
        let mut copy = World {
            gravity: self.gravity,
            bodies: self.bodies.fork(),
            colliders: self.colliders.fork(),
            attachments: self.attachments.fork(),
            are_ties_current: false,
            pairs: self.pairs.clone(),
            clock: self.clock.clone(),
            events: self.events.clone(),
            news: self.news.clone(),
            has_news: self.has_news,
            diverged: self.diverged.clone(),
            ..World::new(backend)
        };
        self.colliders.iter().try_for_each(|(_, state)| copy.check_collider(&state.collider))?;
        copy.require_if(self.attachments().next().is_some(), Feature::Attachments)?;
        for (key, body) in self.bodies.iter() {
            copy.check_body(&body.parameters, &body.shared)?;
            copy.require_if(!body.vertex_forces.is_empty(), Feature::VertexForces)?;
            copy.require_if(!body.pin_targets.is_empty(), Feature::PinTargets)?;
            let id = SoftBodyId(key);
            let (extent, is_salvaged) = self.copy_vertices(id.slot(), body, &mut copy.backend)?;
            let body = copy.body_mut(id)?;
            body.extent = extent;
            if is_salvaged {
                body.pin_targets.clear();
            }
        }
        Ok(copy)
    }

    /// Also says whether they are of an earlier state.
    fn copy_vertices(
        &self,
        slot: BodySlot,
        body: &Body,
        backend: &mut impl Backend,
    ) -> Result<(Extent, bool), Error> {
        let mut is_salvaged = false;
        let mut read = |quantity| {
            let mut values = vec![[0.0; 3]; body.vertex_count()];
            match self.backend.read(slot, quantity, &mut values) {
                Err(Error::DeviceLost(_)) => {
                    is_salvaged = true;
                    self.backend.salvage(slot, quantity, &mut values)
                }
                result => result,
            }
            .map(|()| values)
        };
        // Salvaged vertices can be far from the body's bounds, so they give the origin themselves.
        let rough = read(Quantity::PositionFrom([0.0; 3]))?;
        let origin = Bounds::of(rough.into_iter().map(widen)).middle();
        let states = read(Quantity::PositionFrom(origin.into()))?;
        let states = states.into_iter().zip(read(Quantity::Velocity)?);
        let vertex = |(index, (position, velocity)): (u32, ([f32; 3], [f32; 3]))| {
            Vertex::new(position).with_velocity(velocity).with_inv_mass(body.inv_mass(index))
        };
        let vertices: Vec<_> = (0..).zip(states).map(vertex).collect();
        let new = NewBody { shared: &body.shared, origin: origin.into(), vertices: &vertices };
        backend.add_body(slot, &new)?;
        let bounds = Bounds::of(vertices.iter().map(Vertex::point)).moved(origin);
        Ok((Extent::new(bounds, top_speed(&vertices)), is_salvaged))
    }
}
