//! Events, contacts and the settings of pairs, and how a step's findings become those.

use glam::Vec3;

use super::{AttachmentId, Body, ColliderId, SoftBodyId, World};
use crate::backend::{Feature, StepReport};
use crate::convert::saturated;
use crate::{Backend, Contact, ContactPair, Element, Error, Event};

/// A collider, and whether the contact only reports.
pub(super) type Partner = (ColliderId, bool);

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

    /// Replaces the events and reactions by those that the user has not been shown.
    pub(super) fn tell_news(&mut self) {
        self.has_news = false;
        self.events.clear();
        self.events.append(&mut self.news);
        for state in self.colliders.values_mut() {
            state.reaction = state.untold.take().map(|(reaction, _)| reaction);
        }
    }

    pub(super) fn tell_any_news(&mut self) {
        if self.has_news {
            self.tell_news();
        }
    }

    /// What an undone step did to colliders and attachments is undone too.
    fn drop_findings_of_diverged(&mut self) {
        let StepReport { diverged, findings, .. } = &mut self.report;
        diverged.sort_unstable_by_key(|slot| slot.0);
        for (members, island) in self.islands.iter().zip(&self.coupling.islands) {
            if members
                .iter()
                .any(|index| diverged.binary_search_by_key(index, |slot| slot.0).is_ok())
            {
                for run in &self.coupling.chains[island.chains.clone()] {
                    findings
                        .chain_nodes
                        .get_mut(run.nodes.clone())
                        .unwrap_or_default()
                        .fill(Default::default());
                }
                findings.rigids.retain(|(rigid, _)| !island.rigids.contains(&(*rigid as usize)));
                findings
                    .tie_impulses
                    .get_mut(island.ties.clone())
                    .unwrap_or_default()
                    .fill(Vec3::ZERO);
            }
        }
    }

    /// The bodies that diverged must have been disabled.
    pub(super) fn apply_findings(&mut self) {
        self.has_news = true;
        if !self.report.diverged.is_empty() {
            self.drop_findings_of_diverged();
        }
        self.note_touches();
        self.note_contacts();
        self.note_soft_contacts();
        for (rigid, outcome) in &self.report.findings.rigids {
            if let Some((_, state)) =
                self.colliders.at_mut(self.coupling.rigids[*rigid as usize].collider)
            {
                state.conclude_step(outcome);
            }
        }
        self.note_tensions();
        self.note_forces();
    }

    fn note_touches(&mut self) {
        self.bodies.each_of(&self.roster, |_, body| body.next_partners.clear());
        for &(slot, obstacle) in &self.report.findings.touches {
            if let Some((_, body)) = self.bodies.at_mut(slot.0).filter(|(_, body)| body.is_stepping)
            {
                let near = &body.nearby[obstacle as usize];
                body.next_partners.push((near.collider, near.is_sensor));
            }
        }
        self.bodies.each_of(&self.roster, |key, state| {
            let Body { partners: old, next_partners: new, .. } = state;
            if !state.is_stepping {
                // A disabled body keeps its contacts, for as long as their colliders exist.
                new.extend(
                    old.iter().filter(|(collider, _)| self.colliders.get(collider.0).is_some()),
                );
            }
            new.sort_unstable();
            new.dedup();
            let body = SoftBodyId(key);
            let ended = old.iter().filter(|partner| new.binary_search(partner).is_err());
            if ended.clone().next().is_some() {
                // It may have lost its support, and not yet have gained speed.
                state.rest.still_time = 0.0;
            }
            self.news.extend(ended.map(|&partner| ended_event(body, partner)));
            for &(collider, is_sensor) in new.iter().filter(|p| old.binary_search(p).is_err()) {
                self.news.push(Event::ContactBegan { body, collider, is_sensor });
            }
            std::mem::swap(old, new);
        });
    }

    fn note_contacts(&mut self) {
        self.bodies.each_of(&self.roster, |_, body| body.contacts.clear());
        for &(slot, touch) in &self.report.findings.contacts {
            let Some((_, body)) = self.bodies.at_mut(slot.0).filter(|(_, b)| b.is_stepping) else {
                continue;
            };
            let near = &body.nearby[touch.obstacle as usize];
            body.contacts.push(Contact {
                vertex: body.shared.0.schedule.vertex_in_slot[touch.slot as usize],
                collider: near.collider,
                point: touch.point.into(),
                normal: touch.normal.into(),
                force: saturated(touch.impulse / self.duration),
                is_sensor: near.is_sensor,
            });
        }
    }

    fn note_forces(&mut self) {
        self.attachments
            .each_of(&self.linker.listed, |_, state| (state.force, state.load) = ([0.0; 3], 0.0));
        for (tie, impulse) in self.coupling.ties.iter().zip(&self.report.findings.tie_impulses) {
            let state =
                self.attachments.at_mut(tie.attachment).filter(|(_, state)| state.is_stepping);
            if let Some((_, state)) = state.filter(|_| impulse.is_finite()) {
                state.force = saturated(Vec3::from(state.force) + *impulse / self.duration);
                state.load += impulse.length() / self.duration;
            }
        }
        let first = self.news.len();
        for (key, state) in
            self.linker.listed.iter().filter_map(|&index| self.attachments.keyed(index))
        {
            if state.settings.breaking_force.is_some_and(|most| state.load > most) {
                self.news.push(Event::AttachmentBroke { attachment: AttachmentId(key) });
            }
        }
        for index in first..self.news.len() {
            if let Event::AttachmentBroke { attachment } = self.news[index] {
                _ = self.break_attachment(attachment);
            }
        }
    }
}

pub(super) fn ended_event(body: SoftBodyId, (collider, is_sensor): Partner) -> Event {
    Event::ContactEnded { body, collider, is_sensor }
}
