//! Moving, pinning and pushing vertices between steps.

use crate::backend::{Edit, Feature};
use crate::convert::{narrow, widen};
use crate::world::state::Body;
use crate::{Backend, Element, Error, RodState, SoftBodyId, World};

const BODY: Element = Element::named("soft body");

impl<B: Backend> World<B> {
    /// Puts a vertex at `position` (m) at once, and leaves its velocity. To drag a body along, use
    /// [`move_pin`](Self::move_pin).
    ///
    /// Collision vertices follow it. On a GPU, the next step reads their body first.
    pub fn set_vertex_position(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        position: impl Into<[f32; 3]>,
    ) -> Result<(), Error> {
        let position = position.into();
        let (state, element) = self.simulated_vertex(body, vertex)?;
        element.finite("position", position)?;
        let bounds = state.extent.bounds().including(widen(position));
        element.finite("the body's size with it", bounds.size())?;
        let state = self.edit(body, Edit::Position(vertex, position))?;
        state.extent.place(widen(position));
        state.release();
        state.has_stale_embedded |= state.shared.0.is_hidden(vertex);
        self.record_jump_in_chains(body);
        Ok(())
    }

    /// Sets a vertex's velocity (m/s). A pinned vertex keeps moving at it.
    pub fn set_vertex_velocity(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        velocity: impl Into<[f32; 3]>,
    ) -> Result<(), Error> {
        self.simulated_vertex(body, vertex)?;
        self.edit_velocity(body, vertex, velocity.into())
    }

    /// One over a vertex's mass, in 1/kg. It is 0 for a pin. A collision vertex has no mass, and this is
    /// what colliders feel of it.
    pub fn inv_mass(&self, body: SoftBodyId, vertex: u32) -> Result<f32, Error> {
        Ok(self.vertex(body, vertex)?.0.inv_mass(vertex))
    }

    /// Sets one over a vertex's mass (1/kg, 0 or more). 0 pins a free vertex where it is, and
    /// stops it. Anything else frees it.
    pub fn set_inv_mass(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        inv_mass: f32,
    ) -> Result<(), Error> {
        self.simulated_vertex(body, vertex)?.1.non_negative("inverse mass", inv_mass)?;
        self.edit_inv_mass(body, vertex, inv_mass)
    }

    /// Moves a pinned vertex smoothly to `target` (m) during the next step, and stops it there.
    ///
    /// # Errors
    /// The vertex is not pinned.
    #[doc(alias = "kinematic_vertex")]
    pub fn move_pin(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        target: impl Into<[f32; 3]>,
    ) -> Result<(), Error> {
        let target = target.into();
        let (state, element) = self.simulated_vertex(body, vertex)?;
        element.finite("target", target)?;
        if state.inv_mass(vertex) > 0.0 {
            return Err(Error::NotPinned { vertex });
        }
        self.require(Feature::PinTargets)?;
        let state = self.wake_mut(body)?;
        state.latched.has_new_targets |= state.pin_targets.get(vertex) != Some(target);
        state.pin_targets.set(vertex, target);
        state.moving_pins.remove(&vertex);
        Ok(())
    }

    /// Adds a force (N) that acts through the next step. It is shared among the free vertices by
    /// mass, so it neither bends nor turns the body.
    pub fn add_force(&mut self, body: SoftBodyId, force: impl Into<[f32; 3]>) -> Result<(), Error> {
        let force = force.into();
        self.body(body)?;
        BODY.finite("force", force)?;
        if force != [0.0; 3] {
            self.wake_mut(body)?.force += widen(force);
        }
        Ok(())
    }

    /// Adds a force (N) that acts on one vertex through the next step. Pins ignore it.
    pub fn add_vertex_force(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        force: impl Into<[f32; 3]>,
    ) -> Result<(), Error> {
        let force = force.into();
        let (state, element) = self.vertex(body, vertex)?;
        let shares = state.shared.0.carried(vertex.into()).weights();
        let shares = shares.map(|(corner, weight)| (corner, widen(force) * f64::from(weight)));
        for (corner, share) in shares.clone() {
            element.finite("force", state.vertex_forces.sum(corner, share))?;
        }
        self.require(Feature::VertexForces)?;
        let forces = &mut self.wake_mut(body)?.vertex_forces;
        shares.for_each(|(corner, share)| forces.add(corner, share));
        Ok(())
    }

    /// Adds an impulse (N s) at once. Every free vertex gains the same velocity.
    pub fn add_impulse(
        &mut self,
        body: SoftBodyId,
        impulse: impl Into<[f32; 3]>,
    ) -> Result<(), Error> {
        let impulse = impulse.into();
        let state = self.body_mut(body)?;
        BODY.finite("impulse", impulse)?;
        let gain = narrow(state.per_free_mass(widen(impulse)));
        self.add_velocities(body, std::iter::once((Edit::AddBodyVelocity(gain), gain)))
    }

    /// Adds an impulse (N s) to one vertex at once. Pins ignore it.
    pub fn add_vertex_impulse(
        &mut self,
        body: SoftBodyId,
        vertex: u32,
        impulse: impl Into<[f32; 3]>,
    ) -> Result<(), Error> {
        let impulse = impulse.into();
        let (state, element) = self.vertex(body, vertex)?;
        element.finite("impulse", impulse)?;
        let mut corners = state.shared.0.carried(vertex.into()).weights();
        let shares = [(); 4].map(|()| {
            let (corner, weight) = corners.next()?;
            Some((corner, impulse.map(|x| x * weight * state.inv_mass(corner))))
        });
        let shares = shares.into_iter().flatten();
        self.add_velocities(body, shares.map(|(v, gain)| (Edit::AddVelocity(v, gain), gain)))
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
        let spin = state.angular_velocity();
        let is_sane = spin.iter().all(|spin| spin.abs() <= 1e9);
        element.require(is_sane, "angular velocity", spin, "within 10⁹ rad/s")?;
        let state = RodState::new(element.versor(state.rotation())?).with_angular_velocity(spin);
        self.edit(body, Edit::Rod(rod, state)).map(drop)
    }

    /// Makes all of the edits or none. Each comes with the velocity that it adds.
    fn add_velocities(
        &mut self,
        body: SoftBodyId,
        edits: impl Iterator<Item = (Edit, [f32; 3])> + Clone,
    ) -> Result<(), Error> {
        let edits = edits.map(|(edit, gain)| (edit, widen(gain).length()));
        let gain: f64 = edits.clone().map(|(_, gain)| gain).sum();
        let top_speed = self.body(body)?.extent.top_speed() + gain;
        BODY.non_negative("the speed after the impulse", top_speed as f32)?;
        for (edit, gain) in edits {
            self.edit(body, edit)?.extent.add_speed(gain);
        }
        Ok(())
    }

    /// Like `vertex`, but refuses a collision vertex, which has no position or mass to set.
    fn simulated_vertex(&self, body: SoftBodyId, vertex: u32) -> Result<(&Body, Element), Error> {
        let (state, element) = self.vertex(body, vertex)?;
        if state.shared.collision_point(vertex).is_some() {
            return Err(element.not_allowed(
                "a collision vertex only follows others: change those, or hold it with an attachment",
            ));
        }
        Ok((state, element))
    }

    /// Checks the id and the index.
    fn vertex(&self, body: SoftBodyId, vertex: u32) -> Result<(&Body, Element), Error> {
        let state = self.body(body)?;
        BODY.in_range(vertex, state.vertex_count())?;
        Ok((state, Element::at("vertex", vertex as usize)))
    }
}
