//! Sums up the forces of attachments, breaks those that are overloaded, and frees their pins.

use glam::{DVec3, Vec3};

use crate::World;
use crate::attachment::Anchor;
use crate::convert::{narrow, saturated};
use crate::world::state::{Body, Suspicion};
use crate::{Attachment, AttachmentId, AttachmentTarget, Backend, ConstraintKind, Error, Event};

impl<B: Backend + ?Sized> World<B> {
    /// Removes an attachment. Each pin that followed its target comes free, at the target's velocity.
    fn break_attachment(&mut self, id: AttachmentId) -> Result<(), Error> {
        let state = self.attachment_state(id)?.clone();
        self.detach(id)?;
        let (body, target) = (state.settings.body, state.settings.target);
        if !self.is_immovable(target)? {
            return Ok(());
        }
        let owner = self.body(body)?;
        let pins = Vec::from_iter(state.joined.joints.iter().filter_map(|joint| {
            let vertex = owner.shared.0.carried(joint.point).as_vertex()?;
            (owner.inv_mass(vertex) == 0.0).then_some((vertex, joint.anchor))
        }));
        let inv_masses = if pins.is_empty() { Vec::new() } else { owner.freed_inv_masses() };
        for (pin, anchor) in pins {
            let mut velocity = DVec3::ZERO;
            if let (AttachmentTarget::Collider(collider), Anchor::Rigid(local)) = (target, anchor) {
                velocity = self.collider_state(collider)?.velocity_at(local);
            }
            self.edit_inv_mass(body, pin, inv_masses[pin as usize])?;
            self.edit_velocity(body, pin, narrow(velocity))?;
        }
        Ok(())
    }

    pub(crate) fn detach(&mut self, id: AttachmentId) -> Result<(), Error> {
        let state = self.attachments.remove(id.0).ok_or(Error::StaleAttachment(id))?;
        self.record_change(&state.settings);
        for end in [state.settings.body.into(), state.settings.target] {
            if let AttachmentTarget::SoftBody(body) = end {
                self.bodies.get_mut(body.0).into_iter().for_each(|body| {
                    body.release();
                    // The attachment may have allowed a crossing.
                    body.tangles.record_edit(Suspicion::ItselfAndOthers);
                });
            }
        }
        Ok(())
    }

    /// Whether a target is one that soft bodies cannot move.
    pub(crate) fn is_immovable(&self, target: AttachmentTarget) -> Result<bool, Error> {
        Ok(match target {
            AttachmentTarget::World => true,
            AttachmentTarget::Collider(collider) => {
                self.collider_state(collider)?.collider.mass().is_none()
            }
            AttachmentTarget::SoftBody(_) => false,
        })
    }

    /// Outdates the attachment tables, and wakes those of the attachment's bodies that exist.
    pub(crate) fn record_change(&mut self, attachment: &Attachment) {
        self.attached_pairs.is_stale = true;
        _ = self.wake_mut(attachment.body);
        if let AttachmentTarget::SoftBody(other) = attachment.target {
            _ = self.wake_mut(other);
        }
    }

    pub(super) fn record_forces(&mut self) {
        let listed = &self.island_builder.listed;
        self.attachments.each_of(listed, |_, state| (state.force, state.load) = ([0.0; 3], 0.0));
        let impulses = &self.report.results.ball_joint_impulses;
        for (joint, impulse) in self.coupling.ball_joints.iter().zip(impulses) {
            let state = self.attachments.at_mut(joint.attachment).filter(|(_, s)| s.is_stepping);
            if let Some((_, state)) = state.filter(|_| impulse.is_finite()) {
                state.force = saturated(Vec3::from(state.force) + *impulse / self.duration);
                state.load += impulse.length() / self.duration;
            }
        }
        let first = self.pending_events.len();
        for (key, state) in listed.iter().filter_map(|&index| self.attachments.keyed(index)) {
            if state.settings.breaking_force.is_some_and(|max| state.load > max) {
                self.pending_events.push(Event::AttachmentBroke { attachment: AttachmentId(key) });
            }
        }
        for index in first..self.pending_events.len() {
            if let Event::AttachmentBroke { attachment } = self.pending_events[index] {
                _ = self.break_attachment(attachment);
            }
        }
    }
}

impl Body {
    /// The inverse mass that each vertex gets if it comes free: that of its lightest neighbour.
    fn freed_inv_masses(&self) -> Vec<f32> {
        let mut lightest = vec![0.0f32; self.vertex_count()];
        let mut join = |vertices: &[u32]| {
            let max = vertices.iter().map(|&vertex| self.inv_mass(vertex)).fold(0.0, f32::max);
            vertices.iter().for_each(|&v| lightest[v as usize] = lightest[v as usize].max(max));
        };
        for &kind in ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tether) {
            self.shared.constraints(kind).iter().for_each(|one| join(&one.vertices()));
        }
        self.shared.rods().iter().for_each(|rod| join(&rod.vertices()));
        let mean = self.mean_inv_mass();
        lightest.into_iter().map(|w| if w > 0.0 { w } else { mean }).collect()
    }
}
