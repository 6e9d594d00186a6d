//! Decides after each step whether an island is at rest, and so may be damped and fall asleep.

use glam::{DVec3, Vec3};

use super::resting_loads::each_load;
use crate::convert::{widen, widen_rotation};
use crate::world::state::{Body, ColliderState, Swing, Thresholds};
use crate::{AttachmentTarget, Backend, RodState, SoftBodyId, World};

impl Body {
    pub(super) fn thresholds(&self) -> Thresholds {
        let size = (self.extent.bounds.max - self.extent.bounds.min).length();
        let thresholds = Thresholds::new(&self.parameters, size, widen(self.acceleration).length());
        if self.is_draped() { thresholds.draped(size) } else { thresholds }
    }

    /// Whether it is a surface without gas that lies on a collider, and may be damped there.
    fn is_draped(&self) -> bool {
        self.touches_collider()
            && !self.shared.faces().is_empty()
            && self.parameters.pressure == 0.0
            && self.parameters.settling_damping > 0.0
    }

    /// Whether it is a sheet that hangs down from a collider. One that lies flat can only slide or spin.
    fn hangs(&self) -> bool {
        let size = self.extent.bounds.max - self.extent.bounds.min;
        let height = size.dot(widen(self.acceleration).normalize_or_zero().abs());
        self.is_draped() && !self.is_bulky() && height > size.length() / 8.0
    }

    /// The damping that stands in for still air, in 1/s. In a vacuum, a towel would swing from its rail for half a minute.
    pub(crate) fn swing_damping(&self) -> f32 {
        let is_damped = self.swing.is_damped()
            && self.hangs()
            && !self.rest.is_disturbed
            && self.air.is_none()
            && self.rest.watch.is_none_or(|watch| !watch.is_coasting);
        if is_damped { self.parameters.settling_damping / 10.0 } else { 0.0 }
    }

    /// Advances the sleep timers by a step that ended with this top speed.
    pub(super) fn record_speed(&mut self, speed: f32, duration: f32) {
        if !self.parameters.allow_sleeping || self.rest.is_disturbed || !self.moving_pins.is_empty()
        {
            self.swing = Swing::default();
            return self.rest.restart();
        }
        let (bounds, thresholds) = (self.extent.bounds, self.thresholds());
        if self.touches_collider() {
            self.swing.record_step(bounds, duration);
        }
        let markers = [bounds.min, bounds.max, bounds.middle()];
        self.rest.record_step((markers, speed), &thresholds, duration);
    }

    fn has_been_still(&self) -> bool {
        self.is_stepping && self.rest.still_time >= self.parameters.sleep_delay
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Puts to sleep the islands whose bodies and dynamic colliders have all been still for long enough.
    pub(super) fn sleep_islands(&mut self) {
        let islands = std::mem::take(&mut self.islands);
        for (island, members) in islands.iter().enumerate() {
            let may_sleep =
                |&i: &u32| self.bodies.at(i).is_some_and(|b| b.parameters.allow_sleeping);
            if !members.iter().any(may_sleep) {
                each_load(&self.coupling, island, &mut self.colliders, |load| load.rest.restart());
                continue;
            }
            self.check_support(members);
            members.iter().for_each(|&index| self.check_spin(index));
            let is_still = self.watch_loads(island, members)
                && members.iter().all(|&i| self.bodies.at(i).is_some_and(Body::has_been_still));
            if is_still && !members.iter().any(|&index| self.check_rods(index)) {
                for &index in members {
                    // A backend that has failed says so in the next step, which the body then takes.
                    _ = self.sleepers.put_to_sleep(index, &mut self.bodies, &mut self.backend);
                }
                self.sleep_loads(island, members);
            }
        }
        self.islands = islands;
        self.pending_events.append(&mut self.sleepers.pending_events);
    }

    /// Finds out, once in each interval, whether anything holds an island.
    fn check_support(&mut self, members: &[u32]) {
        let all = || self.bodies.at_each(members);
        if all().any(|body| body.rest.watch.is_some_and(|watch| watch.is_at_start())) {
            let is_airborne = !all().any(|body| self.is_held(body));
            self.bodies.each_of(members, |_, body| {
                body.rest.watch.iter_mut().for_each(|watch| watch.is_airborne = is_airborne);
                // A backend need not report contacts, so only an empty reach proves that it falls.
                if is_airborne && body.acceleration != [0.0; 3] && !body.is_near_solid() {
                    body.rest.record_coasting();
                }
            });
        }
    }

    /// Whether something from outside its island can stop a body.
    fn is_held(&self, body: &Body) -> bool {
        let is_firm = |state: &ColliderState| state.is_held(widen(self.gravity));
        let mut touched = body.partners.iter().filter(|(_, is_sensor)| !is_sensor);
        touched.any(|(id, _)| self.colliders.get(id.0).is_some_and(is_firm))
            || self.is_anchored(body, is_firm)
    }

    /// Whether a body is pinned, or attached to the world or to a collider that `is_firm`.
    pub(super) fn is_anchored(
        &self,
        body: &Body,
        is_firm: impl Fn(&ColliderState) -> bool,
    ) -> bool {
        let mut attachments = self.attachments.at_each(&body.attached.indices);
        body.is_pinned()
            || attachments.any(|state| match state.settings.target {
                AttachmentTarget::World => true,
                AttachmentTarget::Collider(id) => self.colliders.get(id.0).is_some_and(&is_firm),
                AttachmentTarget::SoftBody(_) => false,
            })
    }

    /// Reads a body that keeps its speed and gets nowhere, to see whether it spins on the spot.
    fn check_spin(&mut self, index: u32) {
        let Some((key, body)) = self.bodies.keyed(index) else { return };
        if !body.rest.watch.is_some_and(|watch| watch.is_at_start() && watch.may_spin) {
            return;
        }
        // A body that cannot be read without waiting is assumed to jitter.
        let quarter = body.extent.top_speed / 4.0;
        let Ok(whole) = self.read_mass_properties(SoftBodyId(key)) else { return };
        let energy = widen(whole.angular_velocity()).dot(widen(whole.angular_momentum()));
        let turning_speed = (energy / f64::from(whole.mass())).sqrt();

        if turning_speed > quarter && widen(whole.linear_velocity()).length() < quarter {
            self.bodies.each_of(&[index], |_, body| body.rest.record_coasting());
        }
    }

    /// Keeps a body awake if one of its rods spins about its own axis, and returns whether one does.
    fn check_rods(&mut self, index: u32) -> bool {
        /// The spin counts as the speed of a point this far from the axis, in m.
        const LEVER: f32 = 0.3;

        let Some((key, body)) = self.bodies.keyed(index) else { return false };
        let spins = |rod: &RodState| {
            let axis = widen_rotation(rod.rotation()) * DVec3::Z;
            let spin = Vec3::from(rod.angular_velocity()).dot(axis.as_vec3());
            spin.abs() * LEVER >= body.parameters.sleep_threshold
        };
        let spins = self.read_rods(SoftBodyId(key)).is_ok_and(|rods| rods.iter().any(spins));
        if spins {
            self.bodies.each_of(&[index], |_, body| body.rest.still_time = 0.0);
        }
        spins
    }
}
