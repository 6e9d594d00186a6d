//! Closes the gaps of attachments and chains gradually. Closed in one substep, a gap would become speed.

use glam::{DVec3, Vec3};

use super::attachments::AttachmentState;
use super::{Body, SoftBodyId, World};
use crate::attachment::Anchor;
use crate::convert::widen;
use crate::{AttachmentTarget, Backend, BodyPoint, Error};

/// How fast a gap closes at most, in m/s.
const MAX_SPEED: f64 = 1.0;

/// How fast that speed changes, in m/s². It is well below gravity, so a rope that lifts a load stays taut.
const ACCELERATION: f64 = 4.0;

/// A narrower gap is rounding, in m.
const MIN_WIDTH: f64 = 1e-5;

/// A jump stands alone if none came this shortly before it, in s.
const JUMP_PAUSE: f64 = 0.25;

/// The errors that the joints of an attachment, or the links of a body's chains, are allowed for now.
/// They shrink in proportion, and so end together.
#[derive(Clone, Default)]
pub(crate) struct Gap<T> {
    /// `Some` if the next step that it acts in must measure it. Its load explains this much of it, in m.
    pub unmeasured: Option<f32>,
    /// Each error, over `width`. Empty once the gap has closed.
    pub shares: Vec<T>,
    /// In m, after the step that was started last.
    pub width: f64,
    /// In m/s, during that step.
    pub speed: f64,
    /// The width after the step that was planned last, and the speed in it.
    pub planned: [f64; 2],
    /// The world's time when one side was last put somewhere else (s), and whether that opened the gap.
    pub last_jump: Option<(f64, bool)>,
}

impl<T: Copy + Default + std::ops::Mul<f32, Output = T>> Gap<T> {
    fn new(errors: Vec<T>, width: f64) -> Self {
        if !(MIN_WIDTH..f64::from(f32::MAX)).contains(&width) {
            return Self::default();
        }
        let shares = errors.into_iter().map(|error| error * width.recip() as f32).collect();
        Self { shares, width, ..Self::default() }
    }

    /// The error that one joint or link is allowed before the planned step, and after it.
    pub fn errors(&self, index: usize) -> [T; 2] {
        let share = self.shares.get(index).copied().unwrap_or_default();
        [self.width, self.planned[0]].map(|width| share * width as f32)
    }

    /// How fast that error shrinks, per second.
    pub fn rate(&self, index: usize) -> T {
        self.shares.get(index).copied().unwrap_or_default() * self.planned[1] as f32
    }

    /// Returns how far it closes in a step of `duration` seconds.
    fn plan_step(&mut self, duration: f64) -> f64 {
        let gain = ACCELERATION * duration;
        // From this speed, steps that each lose `gain` just cover the width.
        let braking = (gain * gain / 4.0 + 2.0 * ACCELERATION * self.width).sqrt() - gain / 2.0;
        let speed = (self.speed + gain).min(braking).min(MAX_SPEED);
        let left = self.width - speed * duration;
        let left = if left < MIN_WIDTH { 0.0 } else { left };
        self.planned = [left, (self.width - left) / duration];
        self.width - left
    }

    fn start_step(&mut self) {
        [self.width, self.speed] = self.planned;
        if self.width == 0.0 {
            self.replace(Self::default());
        }
    }

    fn replace(&mut self, new: Self) {
        *self = Self { last_jump: self.last_jump, ..new };
    }

    fn note_jump(&mut self, time: f64) {
        let has_opened = match self.last_jump {
            Some((last, _)) if last == time => return,
            // Jumps in quick succession are an animation, or put the first one right. Neither may lag.
            Some((last, has_opened)) if time - last < JUMP_PAUSE => {
                if has_opened {
                    *self = Self::default();
                }
                false
            }
            _ => self.unmeasured.replace(0.0).is_none() && self.width == 0.0,
        };
        self.last_jump = Some((time, has_opened));
    }

    fn is_open(&self) -> bool {
        self.width > 0.0 && self.unmeasured.is_none()
    }
}

impl<B: Backend> World<B> {
    /// Call this when a body or a collider has been put somewhere else. The rigid attachments
    /// that this pulls apart then close as any gap does.
    pub(super) fn note_jump(&mut self, target: AttachmentTarget) {
        self.update_tie_tables();
        let (is_soft, index) = match target {
            AttachmentTarget::World => return,
            AttachmentTarget::Collider(collider) => (false, collider.0.index),
            AttachmentTarget::SoftBody(body) => (true, body.0.index),
        };
        let others = self.tied.range((is_soft, index, 0)..=(is_soft, index, u32::MAX));
        for owner in others.map(|entry| entry.2).chain(is_soft.then_some(index)) {
            let Some(body) = self.bodies.at(owner) else { continue };
            self.attachments.each_of(
                &body.ties.own,
                |_, AttachmentState { settings, gap, .. }| {
                    let is_pulled = settings.target == target || (is_soft && owner == index);
                    if is_pulled && settings.compliance == 0.0 {
                        gap.note_jump(self.time);
                    }
                },
            );
        }
    }

    /// The same, when one vertex of a body has been put somewhere else.
    pub(super) fn note_jump_in_chains(&mut self, id: SoftBodyId) {
        let Some(body) = self.bodies.get_mut(id.0).filter(|body| !body.links.is_empty()) else {
            return;
        };
        if body.shared.chains().iter().all(|chain| chain.compliance() == 0.0) {
            body.chain_gap.note_jump(self.time);
        }
    }

    /// Plans how far the gaps of the roster's attachments and chains close. Call this after `find_drags`.
    pub(super) fn plan_gaps(&mut self, duration: f64) -> Result<(), Error> {
        for place in 0..self.linker.listed.len() {
            self.plan_attachment(self.linker.listed[place], duration)?;
        }
        (0..self.roster.len()).try_for_each(|place| self.plan_chains(self.roster[place], duration))
    }

    /// Call this once the backend has taken the plan.
    pub(super) fn close_gaps(&mut self) {
        self.attachments.each_of(&self.linker.listed, |_, state| {
            if state.gap.is_open() {
                state.gap.start_step();
            }
        });
    }

    fn plan_attachment(&mut self, index: u32, duration: f64) -> Result<(), Error> {
        let Some(state) = self.attachments.at(index) else { return Ok(()) };
        let (body, mut other) = (state.settings.body, state.settings.body);
        if let AttachmentTarget::SoftBody(target) = state.settings.target {
            other = target;
        }
        let acts = self.is_enabled(body)? && self.is_enabled(other)?;
        let is_ignored = self.is_solo && other != body;
        let measured = match state.gap.unmeasured.filter(|_| acts && !is_ignored) {
            Some(stretch) => Some(unless_blocked(self.measure_attachment(state, stretch))?),
            None => None,
        };
        let Some((_, state)) = self.attachments.at_mut(index) else { return Ok(()) };
        if let Some(gap) = measured {
            state.gap.replace(gap);
        }
        if is_ignored {
            state.gap.planned = [state.gap.width, 0.0];
        } else if !acts {
            let stretch = state.load * state.settings.compliance / state.joined.joints.len() as f32;
            state.gap.unmeasured.get_or_insert(stretch.min(f32::MAX));
        } else if state.gap.is_open() {
            let travel = state.gap.plan_step(duration);
            self.bodies.each_of(&[body.0.index, other.0.index], |_, body| body.note_drag(travel));
        }
        Ok(())
    }

    fn measure_attachment(
        &self,
        state: &AttachmentState,
        stretch: f32,
    ) -> Result<Gap<Vec3>, Error> {
        let (target, own) = (state.settings.target, self.locator(state.settings.body)?);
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
                (Anchor::Soft(_), None) => own(joint.point),
            };
            let span = own(joint.point) - anchor;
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
            body.note_drag(travel);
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
        let (shared, (middle, points)) = (self.shared_settings(id)?, self.centred_positions(id)?);
        Ok(move |point| middle + shared.carried(point).blend(|v| widen(points[v as usize])))
    }
}

impl Body {
    fn note_drag(&mut self, travel: f64) {
        (self.drag, self.rest.is_disturbed) = (self.drag.max(travel), true);
    }

    /// Takes its chains through the planned step.
    pub(super) fn advance_chains(&mut self) {
        self.links.iter_mut().for_each(|link| link.length = link.next_length(self.share as f32));
        if self.chain_gap.is_open() {
            self.chain_gap.start_step();
        }
    }
}

/// A gap that cannot be measured without waiting for a device is taken for none, so that the step goes on.
fn unless_blocked<T: Default>(gap: Result<Gap<T>, Error>) -> Result<Gap<T>, Error> {
    if matches!(gap, Err(Error::WouldBlock(_))) { Ok(Gap::default()) } else { gap }
}
