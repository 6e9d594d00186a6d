//! The restitution of solids.
//!
//! Only a solid's outer vertices touch, and they have little of its mass, so their own restitution
//! hardly moves it. Once an impact is over, the solid gets the impulse that a rigid body would still
//! need by Newton's law of restitution.

use glam::{DMat3, DVec3};

use crate::backend::Edit;
use crate::convert::{narrow, widen};
use crate::internal::Obstacle;
use crate::world::state::{Body, Bounce, ColliderState, RigidState};
use crate::{Backend, Error, MassProperties, SoftBodyId, World};

/// An impact is over when sound has crossed the solid this often.
const CROSSINGS: f64 = 3.0;

impl RigidState {
    fn of_solid(solid: MassProperties) -> Self {
        Self {
            centre: widen(solid.centre_of_mass()),
            velocity: [solid.linear_velocity(), solid.angular_velocity()].map(widen),
            inv_mass: DVec3::splat(f64::from(solid.mass()).recip()),
            inv_inertia: crate::collider::tensor(solid.inertia()).inverse_or_zero(),
        }
    }

    /// The collider at the start of the step. One with external contacts counts as immovable.
    fn of_collider(state: &ColliderState) -> Self {
        let mass = state.mass.filter(|_| state.collider.motion.supports.is_empty());
        let [linear, angular] = mass.map_or([DVec3::ZERO; 2], |_| state.free_axes());
        let free = DMat3::from_diagonal(angular);
        Self {
            centre: state.trajectory.pivot,
            velocity: state.trajectory.velocity,
            inv_mass: linear / mass.unwrap_or(1.0),
            inv_inertia: free * state.inertia(state.trajectory.rotation).inverse_or_zero() * free,
        }
    }

    fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity[0] + self.velocity[1].cross(point - self.centre)
    }

    /// This body with only the velocity that an impulse at `point` gives it.
    fn struck(self, point: DVec3, impulse: DVec3) -> Self {
        let spin = self.inv_inertia * (point - self.centre).cross(impulse);
        Self { velocity: [self.inv_mass * impulse, spin], ..self }
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Notes how a solid moves, if it may bounce in the coming step, and says whether it may.
    pub(super) fn watch_bounce(&mut self, index: u32) -> bool {
        let Some((key, body)) = self.bodies.keyed(index) else { return false };
        let is_free = body.demand().pin_count == 0 && !body.is_attached();
        let is_bouncy = (0..body.nearby.len()).any(|index| self.restitution(body, index) > 0.0);
        // A backend that cannot be read just now leaves the solid to its own elasticity.
        let solid = (is_free && is_bouncy).then(|| self.read_mass_properties(SoftBodyId(key)).ok());
        let Some(body) = self.bodies.get_mut(key) else { return false };
        body.approach = solid.flatten().map(RigidState::of_solid);
        body.bounce = body.bounce.filter(|_| body.approach.is_some());
        body.approach.is_some()
    }

    /// Call this before the colliders take over their outcomes.
    pub(super) fn finish_bounces(&mut self) {
        if !self.may_bounce {
            return;
        }
        for place in 0..self.active_bodies.len() {
            let body =
                self.bodies.keyed(self.active_bodies[place]).filter(|(_, body)| body.is_stepping);
            if let Some((key, before)) = body.and_then(|(key, body)| Some((key, body.approach?))) {
                // A backend that has failed says so in the next step.
                _ = self.finish_bounce(SoftBodyId(key), before);
            }
        }
    }

    fn finish_bounce(&mut self, id: SoftBodyId, before: RigidState) -> Result<(), Error> {
        let (body, duration) = (self.body(id)?, f64::from(self.duration));
        let begun = body.bounce.map(|bounce| (bounce, 1.0));
        let impact = begun.or_else(|| self.impact(id, body, before));
        let Some((mut bounce, restitution)) = impact else { return Ok(()) };
        let (length, gravity) = (CROSSINGS * body.demand().crossing_time, widen(body.acceleration));
        self.body_mut(id)?.bounce = None;
        let solid = RigidState::of_solid(self.read_mass_properties(id)?);
        let mut collider = RigidState::of_collider(self.collider_state(bounce.collider)?);
        let (rigids, mut outcomes) = (&self.coupling.rigids, self.report.results.rigids.iter_mut());
        let outcome =
            outcomes.find(|(rigid, _)| rigids[*rigid as usize].collider == bounce.collider.0.index);
        let gains = outcome.iter().flat_map(|(_, outcome)| outcome.gained);
        for (velocity, gained) in collider.velocity.iter_mut().zip(gains) {
            *velocity += gained.as_dvec3();
        }

        // Gravity has changed the speed that is due, on the way to the solid's present height.
        let (normal, point) = (bounce.normal, solid.centre + bounce.lever);
        let risen = (solid.centre - before.centre - collider.velocity[0] * duration).dot(normal);
        let gain = 2.0 * gravity.dot(normal) * risen;
        let squared = restitution * restitution * (bounce.speed * bounce.speed + gain.max(0.0));
        let due = (squared + gain.min(0.0)).max(0.0).sqrt();
        let parting = (solid.velocity_at(point) - collider.velocity_at(point)).dot(normal);
        (bounce.speed, bounce.time) = (due, bounce.time + duration);
        if bounce.time < length || parting < -0.05 * bounce.speed {
            let is_live = bounce.time < 3.0 * (length + duration);
            self.body_mut(id)?.bounce = is_live.then_some(bounce);
            return Ok(());
        }
        if parting >= bounce.speed {
            return Ok(());
        }
        let is_felt = f64::from(u8::from(outcome.is_some()));
        let [solid, collider] =
            [solid.struck(point, normal), collider.struck(point, normal * -is_felt)];
        let inv_mass = (solid.velocity_at(point) - collider.velocity_at(point)).dot(normal);
        let impulse = (bounce.speed - parting) / inv_mass;
        if !(impulse as f32).is_finite() {
            return Ok(());
        }
        let gains = outcome.into_iter().flat_map(|(_, outcome)| &mut outcome.gained);
        for (gained, unit) in gains.zip(collider.velocity) {
            *gained += (unit * impulse).as_vec3();
        }
        let mut fastest = 0.0f64;
        let middle = self.tight_bounds(id)?.middle();
        for vertex in 0..self.vertex_buffers[0].len() as u32 {
            let position = middle + widen(self.vertex_buffers[0][vertex as usize]);
            let gain = solid.velocity_at(position) * impulse;
            fastest = fastest.max(gain.length());
            self.edit(id, Edit::AddVelocity(vertex, narrow(gain)))?;
        }
        self.body_mut(id)?.extent.add_speed(fastest);
        Ok(())
    }

    /// The impact that the step's contacts show, with the collider that pushed hardest. It has the speed at
    /// which they closed before the step, and comes with its restitution.
    fn impact(&self, id: SoftBodyId, body: &Body, before: RigidState) -> Option<(Bounce, f64)> {
        let all = self.report.results.contacts.iter().filter(|(slot, _)| *slot == id.slot());
        let pushes = all.map(|(_, touch)| (touch, f64::from(touch.impulse.dot(touch.normal))));
        let pushes = pushes.filter(|&(_, impulse)| impulse > 0.0);
        let hardest = pushes.clone().max_by(|a, b| a.1.total_cmp(&b.1))?.0.obstacle as usize;
        let collider = body.nearby[hardest].collider;
        let (mut point, mut normal, mut total) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        for (touch, impulse) in pushes {
            if body.nearby[touch.obstacle as usize].collider == collider {
                point += touch.point.as_dvec3() * impulse;
                normal += touch.normal.as_dvec3() * impulse;
                total += impulse;
            }
        }
        let (point, normal) = (point / total, normal.try_normalize()?);
        // It flew on until it touched. Along the normal, a lever makes no difference.
        let flown = before.velocity[0] * f64::from(self.duration) / 2.0;
        let (lever, other) = (point - before.centre - flown, self.colliders.get(collider.0)?);
        let closing = RigidState::of_collider(other).velocity_at(point)
            - before.velocity_at(before.centre + lever);
        let gain = -widen(body.acceleration).dot(normal) * f64::from(self.duration);
        // What gravity gives in a step is no impact, or a resting solid would never settle.
        let speed = Some(closing.dot(normal)).filter(|&speed| speed > gain.max(0.01))?;
        let bounce = Bounce { collider, lever, normal, speed, time: 0.0 };
        Some((bounce, self.restitution(body, hardest)))
    }

    fn restitution(&self, body: &Body, nearby: usize) -> f64 {
        let near = &body.nearby[nearby];
        let state = self.colliders.get(near.collider.0).filter(|_| !near.is_sensor);
        state.map_or(0.0, |state| {
            Obstacle::new(near, state, body, DVec3::ZERO).contact_material.restitution.into()
        })
    }
}
