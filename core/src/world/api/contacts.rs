//! Events, contacts and the settings of pairs.

use crate::backend::Feature;
use crate::{Backend, ColliderId, Contact, ContactPair, Element, Error, Event, SoftBodyId};
use crate::{SoftContact, World};

impl<B: Backend> World<B> {
    /// What happened in the last call of [`step`](Self::step), in order. Those of a submitted step
    /// come with the call that collects it: `poll_step`, `finish_step` or the next step.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// A body's contacts in the last step: one for each vertex and part of a collider that touched,
    /// up to four at a vertex.
    ///
    /// # Errors
    /// The body has no [contact reports](crate::SoftBodyCreationSettings::with_contact_reports).
    pub fn contacts(&self, body: SoftBodyId) -> Result<&[Contact], Error> {
        let state = self.body(body)?;
        if !state.parameters.contact_reports {
            let cause = "contact reporting is off: call `with_contact_reports(true)`, or `set_contact_reports`";
            return Err(Element::named("soft body").not_allowed(cause));
        }
        Ok(&state.contacts)
    }

    /// Sets how one soft body and one collider treat each other, until either is removed.
    #[doc(alias = "contact_listener")]
    pub fn set_contact_pair(
        &mut self,
        body: SoftBodyId,
        collider: ColliderId,
        pair: ContactPair,
    ) -> Result<(), Error> {
        self.contact_pair(body, collider)?;
        pair.validate()?;
        self.require_if(pair.only_reports(false), Feature::Sensors)?;
        if self.pairs.insert((body, collider), pair).unwrap_or_default() != pair {
            self.wake(body)?;
        }
        Ok(())
    }

    /// What [`set_contact_pair`](Self::set_contact_pair) set, or the default.
    pub fn contact_pair(
        &self,
        body: SoftBodyId,
        collider: ColliderId,
    ) -> Result<ContactPair, Error> {
        self.body(body)?;
        self.collider(collider)?;
        Ok(self.pairs.get(&(body, collider)).copied().unwrap_or_default())
    }

    /// The soft bodies that a body touched in its last step, itself included, with the force from each.
    pub fn soft_contacts(&self, body: SoftBodyId) -> Result<&[SoftContact], Error> {
        Ok(&self.body(body)?.soft_contacts)
    }

    /// The mean force of all those contacts on each vertex in the last step, in N.
    ///
    /// # Errors
    /// The body has no [contact reports](crate::SoftBodyCreationSettings::with_contact_reports).
    pub fn soft_contact_forces(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.contacts(body)?;
        let state = self.body(body)?;
        let mut forces = vec![[0.0; 3]; state.vertex_count()];
        state.soft_forces.iter().for_each(|&(vertex, force)| forces[vertex as usize] = force);
        Ok(forces)
    }
}
