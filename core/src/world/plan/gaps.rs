//! Closes the gaps of attachments and chains gradually. Closed in one substep, a gap would become speed.

use glam::{DVec3, Vec3};

use super::attachment_tables::AttachedPairs;
use crate::attachment::Anchor;
use crate::convert::widen;
use crate::world::state::{AttachmentState, Body, Gap};
use crate::{AttachmentTarget, Backend, BodyPoint, Error, SoftBodyId, World};

impl<B: Backend + ?Sized> World<B> {
    /// Call this when a body or a collider has been put somewhere else. The rigid attachments
    /// that this pulls apart then close as any gap does.
    pub(crate) fn record_jump(&mut self, target: AttachmentTarget) {
        self.attached_pairs.update(&mut self.bodies, &self.attachments);
        let Some((is_soft, index)) = AttachedPairs::end(target) else { return };
        for owner in self.attached_pairs.at(is_soft, index).chain(is_soft.then_some(index)) {
            let Some(body) = self.bodies.at(owner) else { continue };
            self.attachments.each_of(&body.attached.indices, |_, state| {
                let is_pulled = state.settings.target == target || (is_soft && owner == index);
                if is_pulled && state.settings.compliance == 0.0 {
                    state.gap.record_jump(self.time);
                }
            });
        }
    }

    /// Like `record_jump`, for the chains of a body of which one vertex has been put somewhere else.
    pub(crate) fn record_jump_in_chains(&mut self, id: SoftBodyId) {
        let Some(body) = self.bodies.get_mut(id.0) else { return };
        let mut chains = body.shared.chains().iter();
        if !body.links.is_empty() && chains.all(|chain| chain.compliance() == 0.0) {
            body.chain_gap.record_jump(self.time);
        }
    }

    /// Plans how far the gaps of the awake attachments and chains close. Call this after `expand_for_joints`.
    pub(super) fn plan_gaps(&mut self, duration: f64) -> Result<(), Error> {
        for place in 0..self.island_builder.listed.len() {
            self.plan_attachment(self.island_builder.listed[place], duration)?;
        }
        (0..self.active_bodies.len())
            .try_for_each(|place| self.plan_chains(self.active_bodies[place], duration))
    }

    fn plan_attachment(&mut self, index: u32, duration: f64) -> Result<(), Error> {
        let Some(state) = self.attachments.at(index) else { return Ok(()) };
        let (body, mut other) = (state.settings.body, state.settings.body);
        if let AttachmentTarget::SoftBody(target) = state.settings.target {
            other = target;
        }
        let acts = self.body(body)?.is_enabled && self.body(other)?.is_enabled;
        let is_ignored = self.is_custom_update && other != body;
        let stretch = state.gap.unmeasured.filter(|_| acts && !is_ignored);
        let measured = stretch.map(|stretch| unless_blocked(self.measure_joints(state, stretch)));
        let Some((_, state)) = self.attachments.at_mut(index) else { return Ok(()) };
        if let Some(gap) = measured {
            state.gap.replace(gap?);
        }
        if is_ignored {
            state.gap.planned = [state.gap.width, 0.0];
        } else if !acts {
            let stretch = state.load * state.settings.compliance / state.joined.joints.len() as f32;
            state.gap.unmeasured.get_or_insert(stretch.min(f32::MAX));
        } else if state.gap.is_open() {
            let travel = state.gap.plan_step(duration);
            self.bodies.each_of(&[body.0.index, other.0.index], |_, body| body.expand(travel));
        }
        Ok(())
    }

    fn measure_joints(&self, state: &AttachmentState, stretch: f32) -> Result<Gap<Vec3>, Error> {
        let (target, locate) = (state.settings.target, self.locator(state.settings.body)?);
        let (mut pose, mut other) = (glam::DAffine3::IDENTITY, None);
        match target {
            AttachmentTarget::World => {}
            AttachmentTarget::Collider(collider) => pose = self.collider_state(collider)?.pose,
            AttachmentTarget::SoftBody(body) => other = Some(self.locator(body)?),
        }
        let errors = Vec::from_iter(state.joined.joints.iter().map(|joint| {
            let anchor = match (joint.anchor, &other) {
                (Anchor::Rigid(local), _) => pose.transform_point3(local),
                (Anchor::Soft(point), Some(other)) => other(point),
                (Anchor::Soft(_), None) => locate(joint.point),
            };
            let span = locate(joint.point) - anchor;
            let error = span - span.normalize_or(DVec3::NEG_Y) * f64::from(joint.length);
            (error - error.clamp_length_max(stretch.into())).as_vec3()
        }));
        let widest = errors.iter().map(|error| error.as_dvec3().length()).fold(0.0, f64::max);
        Ok(Gap::new(errors, widest))
    }

    fn plan_chains(&mut self, index: u32, duration: f64) -> Result<(), Error> {
        let found = self.bodies.keyed(index).filter(|(_, body)| !body.links.is_empty());
        let Some((key, body)) = found else { return Ok(()) };
        let id = SoftBodyId(key);
        if !body.is_enabled {
            self.body_mut(id)?.chain_gap.unmeasured = Some(0.0);
            return Ok(());
        }
        if body.chain_gap.unmeasured.is_some() {
            let gap = unless_blocked(self.measure_chains(id))?;
            self.body_mut(id)?.chain_gap.replace(gap);
        }
        let body = self.body_mut(id)?;
        if body.chain_gap.is_open() {
            let travel = body.chain_gap.plan_step(duration);
            body.expand(travel);
        }
        Ok(())
    }

    fn measure_chains(&self, id: SoftBodyId) -> Result<Gap<f32>, Error> {
        /// A link may be this much too long from the solver's own error, as a part of its length.
        const MAX_STRAIN: f32 = 0.01;

        let (body, place, mut errors) = (self.body(id)?, self.locator(id)?, Vec::new());
        for chain in body.shared.chains() {
            for (ends, link) in chain.vertices().windows(2).zip(&body.links[chain.links()]) {
                let span = place(ends[0].into()).distance(place(ends[1].into())) as f32;
                let error = span - link.length - link.tension.max(0.0) * chain.compliance();
                errors.push(if error > MAX_STRAIN * link.length { error } else { 0.0 });
            }
        }
        let total = errors.iter().copied().map(f64::from).sum();
        Ok(Gap::new(errors, total))
    }

    /// Reads a body, and gives the place of any point of it in world space.
    fn locator(&self, id: SoftBodyId) -> Result<impl Fn(BodyPoint) -> DVec3, Error> {
        let (shared, (middle, points)) = (&self.body(id)?.shared, self.centred_positions(id)?);
        Ok(move |point| middle + shared.0.carried(point).blend(|v| widen(points[v as usize])))
    }
}

impl Body {
    fn expand(&mut self, travel: f64) {
        (self.expansion, self.rest.is_disturbed) = (self.expansion.max(travel), true);
    }
}

/// A gap that cannot be measured without waiting for a device is taken for none, so that the step goes on.
fn unless_blocked<T: Default>(gap: Result<Gap<T>, Error>) -> Result<Gap<T>, Error> {
    if matches!(gap, Err(Error::WouldBlock(_))) { Ok(Gap::default()) } else { gap }
}
