//! Adding, reading and removing attachments.

use glam::Vec3;

use crate::attachment::{Anchor, Embedding, Joined, Other};
use crate::backend::Feature;
use crate::convert::narrow;
use crate::world::state::{AttachmentState, Gap};
use crate::{Attachment, AttachmentId, AttachmentTarget, Backend, BodyPoint, Element, Error};
use crate::{SoftBodyId, World};

impl<B: Backend> World<B> {
    /// Adds an attachment, from where the body and its target are now. On a GPU this reads the
    /// body's vertices.
    ///
    /// # Errors
    /// A setting or vertex is out of range, no point was given or found, or a pin that is kept at a
    /// length from something that is not dynamic has a breaking force.
    pub fn add_attachment(&mut self, attachment: Attachment) -> Result<AttachmentId, Error> {
        self.require(Feature::Attachments)?;
        let joined = self.join(&attachment, None)?;
        self.check_breakable(&attachment, &joined)?;
        self.record_change(&attachment);
        let state = AttachmentState {
            gap: first_gap(&attachment),
            settings: attachment,
            joined,
            force: [0.0; 3],
            load: 0.0,
            is_stepping: false,
        };
        Ok(AttachmentId(self.attachments.insert(state)))
    }

    /// Removes an attachment. Its id turns stale, as it does when the attachment breaks, or when
    /// its body or target is removed.
    pub fn remove_attachment(&mut self, attachment: AttachmentId) -> Result<(), Error> {
        self.detach(attachment)
    }

    /// Makes an attachment afresh from the current poses. Call it after moving either side. Masks,
    /// and the anchors that were given, have moved with the target.
    ///
    /// # Errors
    /// Those of [`add_attachment`](Self::add_attachment), and it stays as it was.
    pub fn regenerate_attachment(&mut self, attachment: AttachmentId) -> Result<(), Error> {
        let old = self.attachment_state(attachment)?.clone();
        let joined = self.join(&old.settings, Some(&old.joined))?;
        let state =
            self.attachments.get_mut(attachment.0).ok_or(Error::StaleAttachment(attachment))?;
        state.joined = joined;
        state.gap = first_gap(&old.settings);
        self.record_change(&old.settings);
        Ok(())
    }

    /// The ids of all attachments.
    pub fn attachments(&self) -> impl Iterator<Item = AttachmentId> + use<'_, B> {
        self.attachments.iter().map(|(key, _)| AttachmentId(key))
    }

    /// An attachment's settings.
    pub fn attachment(&self, attachment: AttachmentId) -> Result<&Attachment, Error> {
        Ok(&self.attachment_state(attachment)?.settings)
    }

    /// The points that it holds, given and found.
    pub fn attached_points(&self, attachment: AttachmentId) -> Result<Vec<BodyPoint>, Error> {
        Ok(self.attachment_state(attachment)?.joined.joints.iter().map(|j| j.point).collect())
    }

    /// Where the target holds each of those points now, in m.
    pub fn attachment_anchors(&self, attachment: AttachmentId) -> Result<Vec<[f32; 3]>, Error> {
        let state = self.attachment_state(attachment)?;
        let other = self.other(state.settings.target)?;
        let place = |anchor| match (anchor, &other) {
            (Anchor::Rigid(local), Other::Collider(_, pose)) => pose.transform_point3(local),
            (Anchor::Soft(point), Other::SoftBody(body)) => body.position(point),
            (Anchor::Rigid(place), _) => place,
            (Anchor::Soft(_), _) => glam::DVec3::ZERO,
        };
        Ok(state.joined.joints.iter().map(|joint| narrow(place(joint.anchor))).collect())
    }

    /// The vertices that make no contacts with its collider, or with its soft target near the
    /// anchors, in ascending order.
    pub fn filtered_vertices(&self, attachment: AttachmentId) -> Result<&[u32], Error> {
        Ok(&self.attachment_state(attachment)?.joined.filtered)
    }

    /// The mean force that it put on the soft body in the last step, over all its points, in N. It
    /// holds the pull of tethers on a pinned vertex, but not on a free one.
    pub fn attachment_force(&self, attachment: AttachmentId) -> Result<[f32; 3], Error> {
        Ok(self.attachment_state(attachment)?.force)
    }

    /// The sum of the sizes of the forces at its points in the last step, in N. Unlike the
    /// [net force](Self::attachment_force), it grows when they twist or pull against each other.
    pub fn attachment_load(&self, attachment: AttachmentId) -> Result<f32, Error> {
        Ok(self.attachment_state(attachment)?.load)
    }

    /// A distance joint between a pin and an immovable target carries no force, so it could never break.
    fn check_breakable(&self, attachment: &Attachment, joined: &Joined) -> Result<(), Error> {
        let body = self.body(attachment.body)?;
        let rods = joined.joints.iter().filter(|joint| joint.length > 0.0);
        let mut vertices = rods.filter_map(|joint| joint.point.as_vertex());
        if attachment.breaking_force.is_some()
            && self.is_immovable(attachment.target)?
            && vertices.any(|vertex| body.inv_mass(vertex) == 0.0)
        {
            return Err(Element::named("attachment")
                .not_allowed("a pinned vertex cannot break from a rod: give it a mass"));
        }
        Ok(())
    }

    fn join(&mut self, attachment: &Attachment, old: Option<&Joined>) -> Result<Joined, Error> {
        // A running step may still move a dynamic collider.
        self.collect_step()?;
        attachment.join(&self.embedding(attachment.body)?, &self.other(attachment.target)?, old)
    }

    fn other(&self, target: AttachmentTarget) -> Result<Other<'_>, Error> {
        Ok(match target {
            AttachmentTarget::World => Other::World,
            AttachmentTarget::SoftBody(body) => Other::SoftBody(Box::new(self.embedding(body)?)),
            AttachmentTarget::Collider(collider) => {
                let state = self.collider_state(collider)?;
                Other::Collider(&state.parts, state.pose)
            }
        })
    }

    fn embedding(&self, body: SoftBodyId) -> Result<Embedding, Error> {
        let (origin, points) = self.centred_positions(body)?;
        Ok(Embedding::new(self.shared_settings(body)?, origin, points))
    }

    /// Removes the attachments that have `gone` at either end.
    pub(super) fn remove_attachments_of(&mut self, gone: AttachmentTarget) {
        let has_it = |a: &Attachment| a.target == gone || gone == a.body.into();
        let all = self.attachments.iter().filter(|(_, state)| has_it(&state.settings));
        for attachment in all.map(|(key, _)| AttachmentId(key)).collect::<Vec<_>>() {
            _ = self.remove_attachment(attachment);
        }
    }
}

/// Only an anchor that was given can be away from its point.
fn first_gap(attachment: &Attachment) -> Gap<Vec3> {
    let is_given = attachment.points.iter().any(|(_, anchor)| anchor.is_some());
    Gap { unmeasured: is_given.then_some(0.0), ..Gap::default() }
}
