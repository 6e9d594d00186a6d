//! Saving a world, going back to that, and carrying it over to another backend.

use std::collections::BTreeMap;

use crate::backend::{BodySlot, Feature, Output};
use crate::convert::widen;
use crate::internal::identity;
use crate::solid::Strain;
use crate::world::plan::sleep::Sleepers;
use crate::world::state::{Body, BodyState, Extent, top_speed};
use crate::{Backend, Bounds, Element, Error, RodState, Snapshot, SoftBodyId};
use crate::{SoftBodySharedSettings, Vertex, World};

impl<B: Backend> World<B> {
    /// Saves the world. A submitted step is finished first.
    ///
    /// It works after [`Error::DeviceLost`] too. Each body's vertices are then as they were last
    /// read, or as they were added if they never were. Later changes of mass hold, and later moves
    /// and impulses are dropped.
    ///
    /// # Errors
    /// [`Error::WouldBlock`] in a browser, unless the step has been collected and all vertices have
    /// been fetched.
    #[doc(alias = "save_state")]
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        match self.collect_step().and_then(|()| self.request_vertices(self.soft_bodies())) {
            // With no room for one transfer of all bodies, each read makes a smaller one.
            Ok(()) | Err(Error::DeviceLost(_) | Error::OutOfMemory(_)) => {}
            Err(error) => return Err(error),
        }
        let mut bodies = self.bodies.clone();
        let states = bodies.iter_mut().map(|(key, body)| self.fetch(BodySlot(key.index), body));
        Ok(Snapshot {
            gravity: self.gravity,
            wind: self.wind,
            time: self.time,
            states: states.collect::<Result<_, _>>()?,
            bodies,
            colliders: self.colliders.clone(),
            wake_regions: self.sleepers.wake_regions.clone(),
            attachments: self.attachments.clone(),
            pairs: self.pairs.clone(),
            clock: self.clock.clone(),
            events: self.events.clone(),
            pending_events: self.pending_events.clone(),
            sleep_events: self.sleepers.pending_events.clone(),
            has_pending_events: self.has_pending_events,
            diverged: self.diverged.clone(),
        })
    }

    /// Makes this world what a snapshot holds, which may be from any world and backend. On the CPU,
    /// the same calls then give the same bits as they did after the snapshot. In the world that it was
    /// taken of, they give the same ids too.
    ///
    /// The ids that were valid in the snapshot are valid again. Forget all others, since they may be
    /// handed out anew. A body that is still there keeps its vertex buffer.
    ///
    /// # Errors
    /// The backend lacks a feature that the snapshot needs, and nothing has changed. Or it has no
    /// room for some bodies, and all but those have been restored.
    #[doc(alias = "restore_state")]
    #[doc(alias = "rollback")]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.check_snapshot(snapshot)?;
        self.collect_step()?;
        let gone: Vec<_> =
            self.soft_bodies().filter(|id| snapshot.bodies.get(id.0).is_none()).collect();
        gone.into_iter().try_for_each(|body| self.remove_soft_body(body))?;

        let (mut outcome, mut lost, equal) = (Ok(()), Vec::new(), self.equal_settings(snapshot));
        for ((key, body), state) in snapshot.bodies.iter().zip(&snapshot.states) {
            let shared = equal.get(&identity(&body.shared)).unwrap_or(&body.shared);
            let (slot, new) = (BodySlot(key.index), state.with(shared));
            let stored = match self.bodies.get(key) {
                Some(_) => self.backend.replace_body(slot, &new),
                None => self.backend.add_body(slot, &new),
            };
            lost.extend(stored.is_err().then_some(SoftBodyId(key)));
            outcome = outcome.and(stored);
        }

        (self.gravity, self.wind, self.time) = (snapshot.gravity, snapshot.wind, snapshot.time);
        self.body_tree.invalidate();
        self.bodies.restore(&snapshot.bodies);
        for body in self.bodies.values_mut() {
            body.shared = equal.get(&identity(&body.shared)).unwrap_or(&body.shared).clone();
            body.is_stepping = false;
        }
        self.colliders.restore(&snapshot.colliders);
        self.attachments.restore(&snapshot.attachments);
        self.attached_pairs.is_stale = true;
        self.pairs.clone_from(&snapshot.pairs);
        self.clock.clone_from(&snapshot.clock);
        self.events.clone_from(&snapshot.events);
        self.pending_events.clone_from(&snapshot.pending_events);
        self.has_pending_events = snapshot.has_pending_events;
        self.diverged.clone_from(&snapshot.diverged);
        self.broad_phase.outdate();
        self.sleepers = Sleepers::new(&self.bodies);
        self.sleepers.wake_regions.clone_from(&snapshot.wake_regions);
        self.sleepers.pending_events.clone_from(&snapshot.sleep_events);
        lost.into_iter().for_each(|body| self.forget_soft_body(body));
        outcome
    }

    /// A world on `backend` that goes on from a [`snapshot`](Self::snapshot) of this one, also after
    /// [`Error::DeviceLost`]. Every id that is valid here now is valid there. Vertex buffers belong to
    /// a device, so bind them again.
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
    /// Those of `snapshot` and [`restore`](Self::restore).
    #[doc(alias = "move_to")]
    #[doc(alias = "switch_backend")]
    pub fn copy_to<C: Backend>(&mut self, backend: C) -> Result<World<C>, Error> {
        let mut copy = World::new(backend);
        copy.restore(&self.snapshot()?)?;
        Ok(copy)
    }

    /// Takes one body back to what it was in a snapshot, with its settings. All else stays, and so do
    /// the body's attachments and contacts.
    ///
    /// # Errors
    /// The snapshot lacks the body, or the backend lacks a feature or the room for it.
    #[doc(alias = "restore_body_state")]
    pub fn restore_body(&mut self, body: SoftBodyId, snapshot: &Snapshot) -> Result<(), Error> {
        let count = self.body(body)?.vertex_count();
        let mut saved = snapshot.bodies.iter().zip(&snapshot.states);
        let ((_, saved), state) = saved
            .find(|((key, saved), _)| *key == body.0 && saved.vertex_count() == count)
            .ok_or(Element::named("snapshot").not_allowed("it does not hold this body"))?;
        self.check_saved_body(saved)?;
        self.collect_step()?;
        let (now, mut new) = (self.body(body)?, saved.clone());
        (new.partners, new.contacts) = (now.partners.clone(), now.contacts.clone());
        (new.soft_contacts, new.soft_forces) = (now.soft_contacts.clone(), now.soft_forces.clone());
        // As in `restore`, so that a snapshot from a file keeps the vertex buffer.
        if identity(&now.shared) != identity(&new.shared) && now.shared.0.is_same_as(&new.shared.0)
        {
            new.shared = now.shared.clone();
        }
        self.replace(body, new, state)
    }

    /// Maps the identity of each of a snapshot's shared settings to this world's equal ones, if it has any.
    /// Backends keep a body's layout and vertex buffer only while its settings stay the very same.
    fn equal_settings(&self, snapshot: &Snapshot) -> BTreeMap<usize, SoftBodySharedSettings> {
        let mut pairs = BTreeMap::new();
        for (key, Body { shared: copy, .. }) in snapshot.bodies.iter() {
            if let Some(Body { shared: live, .. }) = self.bodies.get(key) {
                pairs.entry(identity(copy)).or_insert((live, copy));
            }
        }
        pairs.retain(|&key, (live, copy)| identity(live) != key && live.0.is_same_as(&copy.0));
        pairs.into_iter().map(|(key, (live, _))| (key, live.clone())).collect()
    }

    fn check_snapshot(&self, snapshot: &Snapshot) -> Result<(), Error> {
        for (_, state) in snapshot.colliders.iter() {
            self.check_collider(&state.collider)?;
            self.require_if(state.target.is_some(), Feature::MovingColliders)?;
            self.require_if(state.deformation.is_some(), Feature::DeformingColliders)?;
        }
        let has_sensors = snapshot.pairs.values().any(|pair| pair.only_reports(false));
        self.require_if(has_sensors, Feature::Sensors)?;
        self.require_if(snapshot.attachments.len() > 0, Feature::Attachments)?;
        self.require_if(snapshot.wind.is_some(), Feature::Wind)?;
        snapshot.bodies.iter().try_for_each(|(_, body)| self.check_saved_body(body))
    }

    fn check_saved_body(&self, body: &Body) -> Result<(), Error> {
        self.check_body(&body.parameters, &body.shared)?;
        let is_pushed = !(body.vertex_forces.is_empty() && body.latched.vertex_impulses.is_empty());
        self.require_if(is_pushed, Feature::VertexForces)?;
        self.require_if(!body.pin_targets.is_empty(), Feature::PinTargets)
    }

    /// Reads a body's state. After a device loss that is the last known state, and `body` is made to fit it.
    pub(super) fn fetch(&self, slot: BodySlot, body: &mut Body) -> Result<BodyState, Error> {
        let mut is_salvaged = false;
        let mut read = |mut output: Output| match self.backend.read(slot, output.reborrow()) {
            Err(Error::DeviceLost(_)) => {
                is_salvaged = true;
                self.backend.salvage(slot, output)
            }
            result => result,
        };
        let [mut positions, mut velocities] = [(); 2].map(|()| vec![[0.0; 3]; body.vertex_count()]);
        read(Output::Velocities(&mut velocities))?;
        let origin = match self.backend.origin(slot) {
            Some(origin) => origin,
            None => {
                read(Output::Positions([0.0; 3], &mut positions))?;
                Bounds::of(positions.iter().copied().map(widen)).middle().into()
            }
        };
        read(Output::Positions(origin, &mut positions))?;
        if std::mem::take(&mut body.has_stale_embedded) {
            body.shared.0.solid.collision.follow(&mut positions);
        }
        let states = positions.into_iter().zip(velocities);
        let vertex = |(index, (position, velocity)): (u32, ([f32; 3], [f32; 3]))| {
            Vertex::new(position).with_velocity(velocity).with_inv_mass(body.inv_mass(index))
        };
        let vertices: Vec<_> = (0..).zip(states).map(vertex).collect();

        let mut rods = vec![RodState::new([0.0; 4]); body.shared.rods().len()];
        if !rods.is_empty() {
            read(Output::Rods(&mut rods))?;
        }
        let mut strains = vec![Strain::default(); body.shared.tetrahedra().len()];
        if !strains.is_empty() {
            read(Output::Strains(&mut strains))?;
        }
        let mut errors = Vec::new();
        if body.shared.0.damps_sweeps {
            // A backend that keeps none may refuse.
            _ = self.backend.read(slot, Output::DampedErrors(&mut errors));
        }
        if is_salvaged {
            let bounds = Bounds::of(vertices.iter().map(Vertex::point)).moved(origin.into());
            body.extent = Extent::new(bounds, top_speed(&vertices));
            body.pin_targets.clear();
            body.rest = Default::default();
        }
        Ok(BodyState { origin, vertices, rods, strains, errors })
    }
}
