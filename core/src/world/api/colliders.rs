//! Adding, moving and reading colliders.

use std::sync::Arc;

use crate::backend::Feature;
use crate::convert::widen;
use crate::world::state::ColliderState;
use crate::{AttachmentTarget, Backend, Collider, ColliderId, Element, Error, Reaction, World};

impl<B: Backend> World<B> {
    /// Adds a collider.
    ///
    /// # Errors
    /// A size or setting is out of range, or the backend lacks a feature that it needs.
    pub fn add_collider(&mut self, collider: Collider) -> Result<ColliderId, Error> {
        let state = ColliderState { is_placed: true, ..ColliderState::new(collider, None)? };
        self.check_collider(&state.collider)?;
        self.broad_phase.note(&state);
        self.record_wake_region(&state);
        Ok(ColliderId(self.colliders.insert(state)))
    }

    /// Removes a collider and its attachments. Its id turns stale.
    pub fn remove_collider(&mut self, collider: ColliderId) -> Result<(), Error> {
        let state = self.colliders.remove(collider.0).ok_or(Error::StaleCollider(collider))?;
        self.broad_phase.note(&state);
        self.record_wake_region(&state);
        self.remove_attachments_of(AttachmentTarget::Collider(collider));
        self.pairs.retain(|&(_, other), _| other != collider);
        Ok(())
    }

    /// Replaces all settings of a collider, and keeps its id and attachments. It is cheap if the
    /// shape and scale stay the same.
    ///
    /// A new pose is a teleport: nothing is swept or carried along. Rigidly attached points follow at up to
    /// 1 m/s, so teleport their body too. They keep up with teleports that are under 0.25 s apart.
    /// A new pose or velocity also overrides what a submitted step does to the collider. A collider that
    /// [sleeps](Self::is_collider_sleeping) ignores a change that is no more than rounding.
    ///
    /// ```
    /// # use pliant_core::{Backend, ColliderId, Error, World};
    /// # fn kick(world: &mut World<impl Backend>, ball: ColliderId) -> Result<(), Error> {
    /// let kicked = world.collider(ball)?.clone().with_linear_velocity([0.0, 5.0, 0.0]);
    /// world.set_collider(ball, kicked)?;
    /// # Ok(()) }
    /// ```
    #[doc(alias = "set_collider_position")]
    #[doc(alias = "set_collider_velocity")]
    pub fn set_collider(&mut self, id: ColliderId, collider: Collider) -> Result<(), Error> {
        let old = self.collider_state(id)?;
        let mut state = ColliderState::new(collider, Some(old))?;
        self.check_collider(&state.collider)?;
        let is_same_load = old.is_same_load(&state.collider);
        if is_same_load && old.rest.is_asleep {
            return Ok(());
        }
        if is_same_load {
            state.rest = old.rest;
        }
        // Another engine's corrections are smaller than 1 cm or 0.01 rad.
        let jumps = !old.pose.abs_diff_eq(state.pose, 0.01);
        state.is_placed |= jumps || !Arc::ptr_eq(&old.parts, &state.parts);
        let stored = self.colliders.get_mut(id.0).ok_or(Error::StaleCollider(id))?;
        let old = std::mem::replace(stored, state.clone());
        self.sleepers.wake_each(old.bearers.clone(), &mut self.bodies);
        if old.collider != state.collider && !is_same_load {
            [&old, &state].into_iter().for_each(|state| self.record_wake_region(state));
            self.wake_attached(id.into());
        }
        if jumps {
            self.record_jump(id.into());
        }
        if old.is_mobile != state.is_mobile || !Arc::ptr_eq(&old.parts, &state.parts) {
            [old, state].iter().for_each(|state| self.broad_phase.note(state));
        }
        Ok(())
    }

    /// Moves a collider smoothly to `position` (m) and `rotation` (`[x, y, z, w]`) during the next
    /// step, in place of any velocity. It pushes and carries soft bodies on its way.
    ///
    /// # Errors
    /// The collider is dynamic.
    #[doc(alias = "move_kinematic")]
    pub fn move_collider(
        &mut self,
        collider: ColliderId,
        position: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
    ) -> Result<(), Error> {
        let (element, position) = (Element::named("collider"), position.into());
        if self.collider_state(collider)?.mass.is_some() {
            let cause = "a dynamic one cannot be moved to a target: set its velocity";
            return Err(element.not_allowed(cause));
        }
        element.finite("target", position)?;
        let target = (widen(position), element.rotation(rotation.into())?);
        self.require(Feature::MovingColliders)?;
        let state = self.colliders.get_mut(collider.0).ok_or(Error::StaleCollider(collider))?;
        self.broad_phase.note(state);
        state.is_target_new |= state.target != Some(target);
        (state.target, state.is_mobile) = (Some(target), true);
        Ok(())
    }

    /// The ids of all colliders.
    pub fn colliders(&self) -> impl Iterator<Item = ColliderId> + use<'_, B> {
        self.colliders.iter().map(|(key, _)| ColliderId(key))
    }

    /// A collider's settings, with its current pose and velocity.
    pub fn collider(&self, collider: ColliderId) -> Result<&Collider, Error> {
        Ok(&self.collider_state(collider)?.collider)
    }

    /// A collider's position, in m.
    pub fn collider_position(&self, collider: ColliderId) -> Result<[f32; 3], Error> {
        Ok(self.collider(collider)?.position())
    }

    /// What soft bodies did to a dynamic collider in the last step. `None` if they left it alone.
    #[doc(alias = "coupling_impulse")]
    pub fn collider_reaction(&self, collider: ColliderId) -> Result<Option<Reaction>, Error> {
        Ok(self.collider_state(collider)?.reaction)
    }

    /// Whether a dynamic collider has fallen asleep, with the soft bodies that bear it. It then stays where
    /// it is, and its [reaction](Self::collider_reaction) is what holds it there. It wakes with those bodies,
    /// or when [`set_collider`](Self::set_collider) changes it by more than rounding.
    pub fn is_collider_sleeping(&self, collider: ColliderId) -> Result<bool, Error> {
        Ok(self.collider_state(collider)?.rest.is_asleep)
    }

    pub(super) fn check_collider(&self, collider: &Collider) -> Result<(), Error> {
        collider.check_features(&|feature| self.require(feature))
    }
}
