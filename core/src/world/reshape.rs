//! Giving a running body other constraints, or an earlier state.

use super::chains::Link;
use super::gaps::Gap;
use super::snapshot::BodyState;
use super::{Body, Snapshot, SoftBodyId, World};
use crate::backend::NewBody;
use crate::internal::identity;
use crate::{Backend, Element, Error, SoftBodySharedSettings};

impl<B: Backend> World<B> {
    /// Gives a body other faces and constraints, to tear, stiffen or shrink it. Make them with
    /// [`to_builder`](SoftBodySharedSettings::to_builder).
    ///
    /// Its vertices keep their positions, velocities and masses, whatever the new materials' densities,
    /// and it keeps its friction. Its rods keep their states. Its chains get their built lengths, and
    /// its joints must be set again. On a GPU this reads the body, and its vertex buffer must be bound again.
    ///
    /// # Errors
    /// The number of vertices or rods differs, or which are collision vertices. Or the body's settings or the backend do not allow it.
    pub fn set_shared_settings(
        &mut self,
        body: SoftBodyId,
        shared: &SoftBodySharedSettings,
    ) -> Result<(), Error> {
        let old = self.body(body)?;
        let sizes =
            |shared: &SoftBodySharedSettings| [shared.vertices().len(), shared.rods().len()];
        let (element, quantity) =
            (Element::named("shared settings"), "the number of vertices and rods");
        element.require(
            sizes(shared) == sizes(&old.shared),
            quantity,
            sizes(shared),
            "the body's",
        )?;
        let is_alike =
            |v| shared.collision_point(v).is_some() == old.shared.collision_point(v).is_some();
        if !(0..old.vertex_count() as u32).all(is_alike) {
            return Err(element.not_allowed("its collision vertices must be the body's"));
        }
        self.check_body(&old.parameters, shared)?;
        self.collect_step()?;
        let mut new = self.body(body)?.clone();
        let mut state = self.fetch(body.slot(), &mut new)?;
        state.fit_solid(&new.shared, shared);
        // A pin that the old skin led would keep its velocity for ever.
        for (index, vertex) in (0..).zip(&mut state.vertices) {
            if vertex.is_pinned() && !new.moving_pins.contains(&index) {
                vertex.set_velocity([0.0; 3]);
            }
        }
        new.inv_masses = Some(state.vertices.iter().map(|vertex| vertex.inv_mass()).collect());
        (new.shared, new.links, new.skin) = (shared.clone(), Link::all(shared), Default::default());
        new.own_demand.take();
        (new.approach, new.bounce, new.control.measured) = (None, None, None);
        if new.chain_gap.width > 0.0 {
            new.chain_gap = Gap { unmeasured: Some(0.0), ..Gap::default() };
        }
        state.errors.clear();
        self.replace(body, new, &state)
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
        if identity(&now.shared) != identity(&new.shared) && now.shared.is_twin_of(&new.shared) {
            new.shared = now.shared.clone();
        }
        self.replace(body, new, state)
    }

    /// If the backend refuses the new body it gets the old one back, and only if it refuses that too is
    /// the body gone.
    fn replace(&mut self, id: SoftBodyId, new: Body, state: &BodyState) -> Result<(), Error> {
        let mut old = self.body(id)?.clone();
        let old_state = self.fetch(id.slot(), &mut old)?;
        if let Err(error) = self.backend.replace_body(id.slot(), &state.with(&new.shared)) {
            if self.backend.add_body(id.slot(), &old_state.with(&old.shared)).is_err() {
                self.forget_soft_body(id);
            }
            return Err(error);
        }
        let body = self.disturb(id)?;
        *body = Body { rest: body.rest, ..new };
        self.are_ties_current = false;
        Ok(())
    }
}

impl BodyState {
    pub fn with<'a>(&'a self, shared: &'a SoftBodySharedSettings) -> NewBody<'a> {
        let Self { origin, vertices, rods, strains, errors } = self;
        NewBody { shared, origin: *origin, vertices, rods, strains, errors }
    }
}
