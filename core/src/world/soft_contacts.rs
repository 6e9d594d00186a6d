//! What a step tells of contacts between soft bodies.

use glam::Vec3;

use super::{Arena, Body, SoftBodyId, World};
use crate::backend::BodySlot;
use crate::convert::saturated;
use crate::{Backend, Error, Event, SoftContact};

/// Working memory: the bodies that touched in the step before, and in this one.
#[derive(Default)]
pub(super) struct Touching([Vec<[SoftBodyId; 2]>; 2]);

impl<B: Backend> World<B> {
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

    pub(super) fn note_soft_contacts(&mut self) {
        self.note_overflows();
        if self.is_solo {
            return;
        }
        let Self { bodies, coupling, report, touching: Touching([old, new]), .. } = self;
        old.clear();
        new.clear();
        bodies.each_of(&self.roster, |key, body| {
            let both = |own: SoftContact| in_order([SoftBodyId(key), own.other]);
            if !body.soft_contacts.is_empty() {
                old.extend(body.soft_contacts.drain(..).map(both));
            }
            body.soft_forces.clear();
        });
        for &(index, impulse) in &report.findings.meetings {
            let island = coupling.islands.partition_point(|own| own.meetings.end <= index as usize);
            let attendees = &coupling.attendees[coupling.islands[island].attendees.clone()];
            let both = coupling.meetings[index as usize].attendees;
            let [Some(a), Some(b)] = both.map(|own| stepped(bodies, attendees[own as usize].body))
            else {
                continue;
            };
            let force = if a == b { Vec3::ZERO } else { impulse / self.duration };
            for (own, other, force) in
                [(a, b, force), (b, a, -force)].into_iter().take(1 + usize::from(a != b))
            {
                let contact = SoftContact { other, force: saturated(force) };
                bodies.get_mut(own.0).into_iter().for_each(|own| own.soft_contacts.push(contact));
            }
            new.push(in_order([a, b]));
        }
        for &(slot, vertex, impulse) in &report.findings.soft_impulses {
            if let Some((_, body)) = bodies.at_mut(slot.0).filter(|(_, body)| body.is_stepping) {
                let vertex = body.shared.0.schedule.vertex_in_slot[vertex as usize];
                body.soft_forces.push((vertex, saturated(impulse / self.duration)));
            }
        }

        old.sort_unstable();
        old.dedup();
        new.sort_unstable();
        let ended = old.iter().filter(|both| new.binary_search(both).is_err());
        self.news.extend(ended.map(|&bodies| Event::SoftContactEnded { bodies }));
        let began = new.iter().filter(|both| old.binary_search(both).is_err());
        self.news.extend(began.map(|&bodies| Event::SoftContactBegan { bodies }));
    }

    fn note_overflows(&mut self) {
        let (coupling, overflows) = (&self.coupling, &self.report.findings.overflows);
        for island in coupling.islands.iter().filter(|_| !overflows.is_empty()) {
            let attendees = &coupling.attendees[island.attendees.clone()];
            if attendees.first().is_some_and(|own| overflows.contains(&own.body)) {
                let all = attendees.iter().filter_map(|own| stepped(&self.bodies, own.body));
                self.news.extend(all.map(|body| Event::SoftContactsOverflowed { body }));
            }
        }
    }

    /// Ends the contacts of a body that is being removed, and wakes what rested on it.
    pub(super) fn end_soft_contacts(&mut self, body: SoftBodyId) {
        let all = self.body_mut(body).map(|state| std::mem::take(&mut state.soft_contacts));
        for SoftContact { other, .. } in all.unwrap_or_default() {
            self.news.push(Event::SoftContactEnded { bodies: in_order([body, other]) });
            if let Some(state) = (other != body).then(|| self.disturb(other).ok()).flatten() {
                state.soft_contacts.retain(|own| own.other != body);
            }
        }
    }
}

fn in_order([a, b]: [SoftBodyId; 2]) -> [SoftBodyId; 2] {
    [a.min(b), a.max(b)]
}

/// A body that was added since the step started may have the slot of one that took it.
fn stepped(bodies: &Arena<Body>, slot: BodySlot) -> Option<SoftBodyId> {
    bodies.keyed(slot.0).filter(|own| own.1.is_stepping).map(|own| SoftBodyId(own.0))
}
