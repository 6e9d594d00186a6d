//! Reading and turning rods.

use super::{SoftBodyId, World};
use crate::backend::{Edit, Output};
use crate::{Backend, Element, Error, RodState};

impl<B: Backend> World<B> {
    /// The rotation and angular velocity of each [`Rod`](crate::Rod), in the order they were added.
    #[doc(alias = "rod_rotations")]
    #[doc(alias = "rod_angular_velocities")]
    pub fn rod_states(&self, body: SoftBodyId) -> Result<Vec<RodState>, Error> {
        let mut states = vec![RodState::new([0.0; 4]); self.body(body)?.shared.rods().len()];
        if !states.is_empty() {
            self.backend.read(body.slot(), Output::Rods(&mut states))?;
        }
        Ok(states)
    }

    /// Turns and spins one rod. That is how to steer a clamp, unless its pins are skinned. The spin
    /// about each axis must be within 10⁹ rad/s.
    pub fn set_rod_state(
        &mut self,
        body: SoftBodyId,
        rod: u32,
        state: RodState,
    ) -> Result<(), Error> {
        let element = Element::at("rod", rod as usize);
        element.exists(self.body(body)?.shared.rods().len())?;
        let is_sane = state.angular_velocity().iter().all(|spin| spin.abs() <= 1e9);
        element.require(
            is_sane,
            "angular velocity",
            state.angular_velocity(),
            "within 10⁹ rad/s",
        )?;
        let state = RodState::new(element.versor(state.rotation())?)
            .with_angular_velocity(state.angular_velocity());
        self.edit(body, Edit::Rod(rod, state)).map(drop)
    }
}
