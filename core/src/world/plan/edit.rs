//! Edits vertices in the backend, and keeps collision vertices on their tetrahedra.

use crate::backend::Edit;
use crate::convert::widen;
use crate::world::state::{Body, Suspicion};
use crate::{Backend, Element, Error, SoftBodyId, World};

impl Body {
    /// Forgets what holds only for its vertices as they are.
    pub fn begin_edit(&mut self) {
        self.pose_cache.invalidate();
        self.bounce = None;
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Puts the collision vertices of the step's bodies back on tetrahedra that the user moved. Otherwise
    /// the offset would become velocity, and pass to the tetrahedra at the first contact.
    pub(super) fn fetch_stale_embedded(&mut self) -> Result<(), Error> {
        for index in 0..self.active_bodies.len() {
            let found = self.bodies.at_mut(self.active_bodies[index]);
            let Some((key, state)) = found.filter(|body| body.1.has_stale_embedded) else {
                continue;
            };
            let (body, shared) = (SoftBodyId(key), state.shared.clone());
            let positions = self.relative_positions(body, [0.0; 3])?;
            for &(vertex, _) in &shared.0.solid.collision.points {
                let position = positions[vertex as usize];
                self.edit(body, Edit::Position(vertex, position))?.extent.place(widen(position));
            }
            self.body_mut(body)?.has_stale_embedded = false;
        }
        Ok(())
    }

    pub(crate) fn edit_velocity(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        velocity: [f32; 3],
    ) -> Result<(), Error> {
        Element::at("vertex", vertex as usize).finite("velocity", velocity)?;
        let state = self.edit(body, Edit::Velocity(vertex, velocity))?;
        state.extent.set_speed(widen(velocity).length());
        if state.inv_mass(vertex) == 0.0 && velocity != [0.0; 3] {
            state.moving_pins.insert(vertex);
        } else {
            state.moving_pins.remove(&vertex);
        }
        Ok(())
    }

    pub(crate) fn edit_inv_mass(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        inv_mass: f32,
    ) -> Result<(), Error> {
        if inv_mass == 0.0 && self.body(body)?.inv_mass(vertex) > 0.0 {
            self.edit(body, Edit::Velocity(vertex, [0.0; 3]))?;
        }
        let state = self.edit(body, Edit::InvMass(vertex, inv_mass))?;
        state.set_inv_mass(vertex, inv_mass);
        if inv_mass > 0.0 {
            state.pin_targets.remove(vertex);
            state.moving_pins.remove(&vertex);
        }
        // The collision vertices that follow it get a new mass too.
        let shared = self.body(body)?.shared.clone();
        for embedded in shared.0.embedded_in(vertex) {
            let (point, state) = (shared.0.carried(embedded.into()), self.body(body)?);
            let inv_mass =
                shared.0.solid.collision.inv_mass(point, |v| state.inv_mass(v)).min(f32::MAX);
            self.edit(body, Edit::InvMass(embedded, inv_mass))?.set_inv_mass(embedded, inv_mass);
        }
        Ok(())
    }

    pub(crate) fn edit(&mut self, body: SoftBodyId, edit: Edit) -> Result<&mut Body, Error> {
        let state = self.body_mut(body)?;
        state.begin_edit();
        match edit {
            Edit::Position(..) => state.tangles.record_edit(Suspicion::ItselfAndOthers),
            Edit::Teleport(teleport) => {
                state.record_teleport(&teleport);
                state.tangles.record_edit(Suspicion::Others);
            }
            _ => {}
        }
        self.backend.edit_body(body.slot(), edit)?;
        self.wake_mut(body)
    }
}
