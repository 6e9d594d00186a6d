//! Turns a step's results into contacts and their events.

use glam::Vec3;

use crate::convert::saturated;
use crate::surface::ordered;
use crate::world::state::{Body, Partner, Suspicion};
use crate::{Backend, Contact, Event, SoftBodyId, SoftContact, World};

impl<B: Backend + ?Sized> World<B> {
    pub(super) fn record_touches(&mut self) {
        self.bodies.each_of(&self.active_bodies, |_, body| body.next_partners.clear());
        for &(slot, obstacle) in &self.report.results.touches {
            if let Some((_, body)) = self.bodies.stepped(slot) {
                let near = &body.nearby[obstacle as usize];
                body.next_partners.push((near.collider, near.is_sensor));
            }
        }
        self.bodies.each_of(&self.active_bodies, |key, state| {
            let Body { partners: old, next_partners: new, .. } = state;
            if !state.is_stepping {
                // A disabled body keeps its contacts, for as long as their colliders exist.
                new.extend(old.iter().filter(|(id, _)| self.colliders.get(id.0).is_some()));
            }
            new.sort_unstable();
            new.dedup();
            let body = SoftBodyId(key);
            let ended = old.iter().filter(|partner| new.binary_search(partner).is_err());
            if ended.clone().next().is_some() {
                // It may have lost its support, and not yet have gained speed.
                state.rest.still_time = 0.0;
            }
            self.pending_events.extend(ended.map(|&partner| ended_event(body, partner)));
            for &(collider, is_sensor) in new.iter().filter(|p| old.binary_search(p).is_err()) {
                self.pending_events.push(Event::ContactBegan { body, collider, is_sensor });
            }
            std::mem::swap(old, new);
            if state.is_stepping {
                let touches = state.touches_collider();
                state.recovery.record_step(state.extent.top_speed as f32, touches, self.duration);
            }
        });
    }

    pub(super) fn record_contacts(&mut self) {
        self.bodies.each_of(&self.active_bodies, |_, body| body.contacts.clear());
        for &(slot, touch) in &self.report.results.contacts {
            let Some((_, body)) = self.bodies.stepped(slot) else { continue };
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

    pub(super) fn record_soft_contacts(&mut self) {
        self.record_overflows();
        self.bodies.each_of(&self.active_bodies, |_, body| body.has_resting_contacts = false);
        for &slot in &self.report.results.resting {
            self.bodies
                .stepped(slot)
                .into_iter()
                .for_each(|(_, body)| body.has_resting_contacts = true);
        }
        for &slot in &self.report.results.unresolved {
            self.bodies
                .stepped(slot)
                .into_iter()
                .for_each(|(_, body)| body.tangles.suspect(Suspicion::ItselfAndOthers));
        }
        if self.is_custom_update {
            return;
        }
        let Self { bodies, coupling, report, touching: Touching([old, new]), .. } = self;
        old.clear();
        new.clear();
        bodies.each_of(&self.active_bodies, |key, body| {
            let both = |contact: SoftContact| ordered([SoftBodyId(key), contact.other]);
            if !body.soft_contacts.is_empty() {
                old.extend(body.soft_contacts.drain(..).map(both));
            }
            body.soft_forces.clear();
        });
        for &(index, impulse) in &report.results.body_pairs {
            let island = coupling.islands.partition_point(|i| i.body_pairs.end <= index as usize);
            let members = &coupling.participants[coupling.islands[island].participants.clone()];
            let both = coupling.body_pairs[index as usize].participants;
            let both = both.map(|side| Some(bodies.stepped(members[side as usize].body)?.0));
            let [Some(a), Some(b)] = both else { continue };
            let force = if a == b { Vec3::ZERO } else { impulse / self.duration };
            let sides = [(a, b, force), (b, a, -force)];
            for (id, other, force) in sides.into_iter().take(1 + usize::from(a != b)) {
                let contact = SoftContact { other, force: saturated(force) };
                bodies.get_mut(id.0).into_iter().for_each(|body| body.soft_contacts.push(contact));
            }
            new.push(ordered([a, b]));
        }
        for &(slot, vertex, impulse) in &report.results.soft_impulses {
            if let Some((_, body)) = bodies.stepped(slot) {
                let vertex = body.shared.0.schedule.vertex_in_slot[vertex as usize];
                body.soft_forces.push((vertex, saturated(impulse / self.duration)));
            }
        }

        old.sort_unstable();
        old.dedup();
        new.sort_unstable();
        let ended = old.iter().filter(|both| new.binary_search(both).is_err());
        self.pending_events.extend(ended.map(|&bodies| Event::SoftContactEnded { bodies }));
        let began = new.iter().filter(|both| old.binary_search(both).is_err());
        self.pending_events.extend(began.map(|&bodies| Event::SoftContactBegan { bodies }));
    }

    fn record_overflows(&mut self) {
        let (coupling, overflows) = (&self.coupling, &self.report.results.overflows);
        for island in coupling.islands.iter().filter(|_| !overflows.is_empty()) {
            let participants = &coupling.participants[island.participants.clone()];
            if participants.first().is_some_and(|first| overflows.contains(&first.body)) {
                let all = participants.iter().filter_map(|p| Some(self.bodies.stepped(p.body)?.0));
                self.pending_events.extend(all.map(|body| Event::SoftContactsOverflowed { body }));
            }
        }
    }

    /// Ends the contacts of a body that is being removed, and wakes what rested on it.
    pub(crate) fn end_soft_contacts(&mut self, body: SoftBodyId) {
        let all = self.body_mut(body).map(|state| std::mem::take(&mut state.soft_contacts));
        for SoftContact { other, .. } in all.unwrap_or_default() {
            self.pending_events.push(Event::SoftContactEnded { bodies: ordered([body, other]) });
            if let Some(state) = (other != body).then(|| self.wake_mut(other).ok()).flatten() {
                state.soft_contacts.retain(|contact| contact.other != body);
            }
        }
    }
}

pub(crate) fn ended_event(body: SoftBodyId, (collider, is_sensor): Partner) -> Event {
    Event::ContactEnded { body, collider, is_sensor }
}

/// Working memory: the bodies that touched in the step before, and in this one.
#[derive(Default)]
pub(crate) struct Touching([Vec<[SoftBodyId; 2]>; 2]);
