//! Adding, reading and removing attachments.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::Vec3;

use super::gaps::Gap;
use super::{Arena, AttachmentId, Body, ColliderId, SoftBodyId, World};
use crate::attachment::{Anchor, Embedding, Joined, Other};
use crate::backend::Feature;
use crate::convert::narrow;
use crate::internal::Exemption;
use crate::{Attachment, AttachmentTarget, Backend, BodyPoint, Element, Error};

#[derive(Clone)]
pub(crate) struct AttachmentState {
    pub settings: Attachment,
    pub joined: Joined,
    /// From the anchors to the points, while they have yet to meet.
    pub gap: Gap<Vec3>,
    /// On the body in the last step, in N.
    pub force: [f32; 3],
    pub load: f32,
    /// Whether it is in the step that was started last.
    pub is_stepping: bool,
}

/// What all attachments of a body come to.
#[derive(Clone, Default)]
pub(crate) struct TieTable {
    /// For each attached vertex, the sum of its weights in all joints.
    pub shares: HashMap<u32, f32>,
    /// The indices of the attachments that have it as their body, in ascending order.
    pub own: Vec<u32>,
    /// Once a pin has been gauged: each tether's anchor, and its slot, reach and compliance, by ascending anchor.
    pub tethers: Option<Vec<(u32, TetherEnd)>>,
    /// The slots that ignore each collider.
    filters: BTreeMap<ColliderId, Arc<[u32]>>,
    /// By the index of a soft body, which is not below its own. Each list is in ascending order.
    pub exemptions: BTreeMap<u32, Vec<Exemption>>,
}

type TetherEnd = (u32, f32, f32);

impl TieTable {
    pub fn filtered(&self, collider: ColliderId) -> Option<Arc<[u32]>> {
        self.filters.get(&collider).cloned()
    }
}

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
        self.note_change(&attachment);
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
        let state =
            self.attachments.remove(attachment.0).ok_or(Error::StaleAttachment(attachment))?;
        self.note_change(&state.settings);
        Ok(())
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
        self.note_change(&old.settings);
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

    /// Whether a target is one that soft bodies cannot move.
    pub(super) fn is_immovable(&self, target: AttachmentTarget) -> Result<bool, Error> {
        Ok(match target {
            AttachmentTarget::World => true,
            AttachmentTarget::Collider(collider) => self.collider(collider)?.mass().is_none(),
            AttachmentTarget::SoftBody(_) => false,
        })
    }

    /// A rod between a pin and such a target moves neither, so a breaking force would never be reached.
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

    pub(super) fn attachment_state(
        &self,
        attachment: AttachmentId,
    ) -> Result<&AttachmentState, Error> {
        self.attachments.get(attachment.0).ok_or(Error::StaleAttachment(attachment))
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

    /// Removes those that have this at either end.
    pub(super) fn remove_attachments_of(&mut self, gone: AttachmentTarget) {
        let has_it = |a: &Attachment| a.target == gone || gone == a.body.into();
        let all = self.attachments.iter().filter(|(_, state)| has_it(&state.settings));
        for attachment in all.map(|(key, _)| AttachmentId(key)).collect::<Vec<_>>() {
            _ = self.remove_attachment(attachment);
        }
    }

    /// Wakes its ends, as far as they exist.
    fn note_change(&mut self, attachment: &Attachment) {
        self.are_ties_current = false;
        _ = self.wake(attachment.body);
        if let AttachmentTarget::SoftBody(other) = attachment.target {
            _ = self.wake(other);
        }
    }

    pub(super) fn update_tie_tables(&mut self) {
        if std::mem::replace(&mut self.are_ties_current, true) {
            return;
        }
        self.bodies.values_mut().for_each(|body| body.ties = TieTable::default());
        self.tied.clear();
        let mut filters = BTreeMap::<_, Vec<u32>>::new();
        for (key, AttachmentState { settings, joined, .. }) in self.attachments.iter() {
            let own = settings.body.0.index;
            self.bodies.at_mut(own).into_iter().for_each(|(_, body)| body.ties.own.push(key.index));
            match settings.target {
                AttachmentTarget::World => {}
                AttachmentTarget::Collider(other) => {
                    self.tied.extend([(false, other.0.index, own)])
                }
                AttachmentTarget::SoftBody(other) => {
                    self.tied.extend([(true, other.0.index, own), (true, own, other.0.index)]);
                }
            }
            let mut share = |body: SoftBodyId, point: BodyPoint| {
                let Some(body) = self.bodies.get_mut(body.0) else { return };
                let weights = body.shared.carried(point).weights();
                weights.for_each(|(v, w)| *body.ties.shares.entry(v).or_default() += w.abs());
            };
            for joint in &joined.joints {
                share(settings.body, joint.point);
                if let (AttachmentTarget::SoftBody(other), Anchor::Soft(point)) =
                    (settings.target, joint.anchor)
                {
                    share(other, point);
                }
            }
            if let AttachmentTarget::Collider(collider) = settings.target {
                filters.entry((settings.body, collider)).or_default().extend(&joined.filtered);
            }
            if let AttachmentTarget::SoftBody(other) = settings.target {
                let ends = [own, other.0.index];
                exempt(&mut self.bodies, ends, [&joined.filtered, &joined.filtered_of_target]);
                for [first, second] in &settings.ignored_pairs {
                    exempt(&mut self.bodies, ends, [&[*first], &[*second]]);
                }
            }
        }
        let lists = self.bodies.values_mut().flat_map(|body| body.ties.exemptions.values_mut());
        lists.for_each(|list| list.sort_unstable());
        for ((body, collider), mut vertices) in filters {
            let Some(body) = self.bodies.get_mut(body.0) else { continue };
            vertices.iter_mut().for_each(|vertex| *vertex = body.slot(*vertex));
            vertices.sort_unstable();
            body.ties.filters.insert(collider, vertices.into());
        }
    }
}

/// Only an anchor that was given can be away from its point.
fn first_gap(attachment: &Attachment) -> Gap<Vec3> {
    let is_given = attachment.points.iter().any(|(_, anchor)| anchor.is_some());
    Gap { unmeasured: is_given.then_some(0.0), ..Gap::default() }
}

/// Makes some vertices of one body and some of another ignore each other.
fn exempt(bodies: &mut Arena<Body>, ends: [u32; 2], vertices: [&[u32]; 2]) {
    // Within one body, either side of a pair may come first.
    for order in [[0, 1], [1, 0]].into_iter().filter(|order| ends[order[0]] <= ends[order[1]]) {
        let mut keys = Vec::new();
        for (side, end) in (0..).zip(order) {
            let Some(body) = bodies.at(ends[end]) else { return };
            keys.extend(vertices[end].iter().map(|&vertex| 2 * body.slot(vertex) + side));
        }
        let Some((_, body)) = bodies.at_mut(ends[order[0]]) else { return };
        let list = body.ties.exemptions.entry(ends[order[1]]).or_default();
        let group = list.len() as u32;
        list.extend(keys.into_iter().map(|key| Exemption { key, group }));
    }
}
