//! Bodies that go with a character: its motion, and its jumps.

use glam::{DQuat, DVec3};

use super::collider_state::{from_scaled_axis, to_scaled_axis};
use super::{Body, SoftBodyId, World};
use crate::backend::{Edit, Feature};
use crate::convert::{narrow, widen};
use crate::internal::Drift;
use crate::{Backend, Bounds, Element, Error, Teleport};

/// What a body is worn or carried by.
#[derive(Clone, Copy)]
pub(crate) struct Parent {
    /// After the step that was started last.
    pub pose: (DVec3, DQuat),
    /// What the user has set.
    pub wanted: (DVec3, DQuat),
    /// Of the frame that carried the body in that step, linear and angular.
    pub carried: [DVec3; 2],
}

impl Parent {
    /// The shift, and the turn as a scaled axis, of a step that goes `share` of the way.
    fn path(&self, share: f64) -> [DVec3; 2] {
        if self.pose == self.wanted {
            return [DVec3::ZERO; 2];
        }
        let turn = to_scaled_axis(self.wanted.1 * self.pose.1.conjugate());
        [(self.wanted.0 - self.pose.0) * share, turn * share]
    }

    /// How far it has yet to take any point of `region`, at most.
    pub fn travel(&self, region: Bounds) -> f64 {
        let [shift, turn] = self.path(1.0);
        shift.length() + turn.length() * region.furthest_from(self.pose.0)
    }
}

impl Body {
    /// The part of its parent's motion that it is carried along with.
    fn unfelt(&self) -> f64 {
        1.0 - f64::from(self.parameters.parent_motion_scale)
    }

    /// For a step of `duration` seconds, and relative to `origin`.
    pub fn drift(&self, origin: DVec3, duration: f64) -> Option<Drift> {
        let parent = self.parent?;
        let velocity = parent.path(self.share).map(|path| path / duration);
        let carried = velocity.map(|velocity| velocity * self.unfelt());
        ([carried, parent.carried] != [[DVec3::ZERO; 2]; 2]).then(|| Drift {
            pivot: (parent.pose.0 - origin).as_vec3(),
            velocity: velocity.map(|velocity| velocity.as_vec3()),
            share: self.unfelt() as f32,
            kick: [0, 1].map(|i| (carried[i] - parent.carried[i]).as_vec3()),
        })
    }

    /// Call this when its vertices are stopped, or they would lose the frame's velocity a second time.
    pub(super) fn stop_parent(&mut self) {
        self.parent.iter_mut().for_each(|parent| parent.carried = [DVec3::ZERO; 2]);
    }

    pub(super) fn advance_parent(&mut self, duration: f64) {
        let unfelt = self.unfelt();
        let Some(parent) = &mut self.parent else { return };
        let [shift, turn] = parent.path(self.share);
        parent.carried = [shift, turn].map(|path| path / duration * unfelt);
        parent.pose = match self.share {
            1.0 => parent.wanted,
            _ => (parent.pose.0 + shift, (from_scaled_axis(turn) * parent.pose.1).normalize()),
        };
    }

    fn teleport(&mut self, teleport: &Teleport) {
        self.bounce = None;
        self.skin.teleport(teleport);
        self.pin_targets.map(|target| narrow(teleport.carry(widen(target))));
        for position in &mut self.held.positions {
            *position = narrow(teleport.carry(widen(*position)));
        }
        if let Some(parent) = &mut self.parent {
            for pose in [&mut parent.pose, &mut parent.wanted] {
                *pose = (teleport.carry(pose.0), (teleport.turn() * pose.1).normalize());
            }
            let kept = f64::from(u8::from(teleport.keeps_velocity()));
            parent.carried = parent.carried.map(|velocity| teleport.turn() * velocity * kept);
        }
        if !teleport.keeps_velocity() {
            self.moving_pins.clear();
        }
    }
}

impl<B: Backend> World<B> {
    /// Moves and turns a body at once, without sweeping it. Its rods, its skin's targets, its pins'
    /// targets and its parent's pose go with it, so it feels nothing. Colliders, and what it is attached
    /// to, stay: move those too. Call this before you set the frame's joints, pins and parent. A
    /// submitted step is finished first.
    #[doc(alias = "set_position")]
    pub fn teleport(&mut self, body: SoftBodyId, teleport: Teleport) -> Result<(), Error> {
        self.body(body)?;
        teleport.validate()?;
        self.require(Feature::Teleports)?;
        self.collect_step()?;
        // A box round a turned box would grow with every call, so loose bounds are measured first.
        let is_turned = teleport.turn() != DQuat::IDENTITY;
        let bounds = if is_turned { self.bounds(body)? } else { self.body(body)?.extent.bounds() };
        let bounds = Bounds::of(bounds.corners().map(|c| teleport.carry(c)));
        for corner in [bounds.min(), bounds.max()] {
            Element::named("teleport").finite("a corner of the body's bounds after it", corner)?;
        }
        Element::named("teleport").turnable(self.body(body)?.extent.top_speed())?;
        let state = self.edit(body, Edit::Teleport(teleport))?;
        state.extent.teleport(bounds);
        state.teleport(&teleport);
        self.note_jump(body.into());
        Ok(())
    }

    /// Says where the thing that carries a body will be after the next step: its position (m) and
    /// rotation (`[x, y, z, w]`). The first call only says where it is.
    ///
    /// This matters only with a [parent motion scale](crate::SoftBodyCreationSettings::with_parent_motion_scale)
    /// below 1. Pins, joints and attachments are what hold the body.
    pub fn move_parent(
        &mut self,
        body: SoftBodyId,
        position: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
    ) -> Result<(), Error> {
        let (element, position) = (Element::named("parent"), position.into());
        element.finite("position", position)?;
        let wanted = (widen(position), element.rotation(rotation.into())?);
        let still = Parent { pose: wanted, wanted, carried: [DVec3::ZERO; 2] };
        let parent = self.body_mut(body)?.parent.get_or_insert(still);
        if std::mem::replace(&mut parent.wanted, wanted) != wanted {
            self.disturb(body)?.held.has_new_targets = true;
        }
        Ok(())
    }
}
