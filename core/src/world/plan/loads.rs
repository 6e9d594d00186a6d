//! The loads on each body in the coming step, and the substeps that they need.

use glam::DVec3;

use super::nearby::shares_layer;
use crate::backend::{BodySlot, Output};
use crate::convert::widen;
use crate::substeps::Loads;
use crate::world::state::{Body, ColliderState, Track};
use crate::{AttachmentTarget, Backend, Bounds, World};

/// How far ahead a dynamic collider is seen coming, in s, and in how many parts that is searched.
const HORIZON: f64 = 0.3;
const HORIZON_PARTS: u32 = 6;

/// A faster collider is seen from this far, in m. Otherwise one bullet would show each body all colliders.
const MAX_RANGE: f64 = 10.0;

/// What acts on a body at single places.
#[derive(Default)]
struct PointLoads {
    /// The sum of the forces, in N.
    force: f64,
    /// The kinetic energy of collisions with the body, in J.
    energy: f64,
}

impl PointLoads {
    fn add(&mut self, mass: f64, acceleration: DVec3, speed: f64) {
        self.force += mass * acceleration.length();
        self.energy += mass * speed * speed / 2.0;
    }

    fn need(&self, body: &Body) -> f64 {
        /// An impact may strain twice as far as the tolerance, and is borne by a part of the edges.
        const IMPACT_SHARE: f64 = 0.5;

        let (demand, tolerance) = (body.demand(), f64::from(body.parameters.substep_tolerance));
        let strain = demand.per_force * self.force
            + IMPACT_SHARE * demand.per_energy * self.energy / tolerance;
        (strain / tolerance).max(body.squeeze_per_force() * self.force)
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// The longest way that a dynamic collider may go within the horizon, in m.
    pub(super) fn search_range(&self) -> Option<f64> {
        let dynamic = self.colliders.iter().filter(|(_, state)| state.mass.is_some());
        let ways = dynamic.map(|(_, state)| {
            let (speed, gain) = (state.trajectory.velocity[0], state.trajectory.acceleration[0]);
            ((speed.length() + gain.length() * HORIZON / 2.0) * HORIZON).min(MAX_RANGE)
        });
        ways.reduce(f64::max).filter(|_| !self.is_custom_update)
    }

    /// The loads on a body whose nearby colliders are known. It fills in `track` for the next step.
    /// `search` has the range for dynamic colliders, and memory to list them in.
    pub(super) fn loads_on(
        &self,
        (index, body): (u32, &Body),
        duration: f64,
        search: Option<(f64, &mut Vec<u32>)>,
        track: &mut Track,
    ) -> Loads {
        let (demand, tolerance) = (body.demand(), f64::from(body.parameters.substep_tolerance));
        let (bounds, top_speed) = (body.extent.bounds(), body.extent.top_speed());
        let (wind, air_rate) = body.wind_load();
        if demand.per_force == 0.0 {
            return Loads { air_rate, ..Loads::default() };
        }
        let moved = body.track.centre.map(|centre| bounds.middle() - centre);
        let velocity = moved.map_or(DVec3::Y * top_speed, |moved| {
            (moved / (f64::from(body.last_step.1) + body.control.unreviewed).max(1e-9))
                .clamp_length_max(top_speed)
        });
        track.centre = Some(bounds.middle());

        let forces = body.vertex_forces.iter().map(|(_, force)| widen(force).length());
        let mut point_loads = PointLoads { force: forces.sum(), energy: 0.0 };
        track.drive = body.skin_velocity(duration);
        self.add_attached((index, body), velocity, &mut point_loads, &mut track.drive);
        if demand.inv_edge_length == 0.0
            && !body.shared.rods().is_empty()
            && !self.lies_on_another(body)
        {
            // All its rods are solved directly, together with those loads. But contacts are solved after them.
            point_loads = PointLoads::default();
        }
        let jolt = self.track_pins((index, body), duration, &mut track.pins);
        // A teleport or a placed vertex breaks the track, and is no jolt.
        let is_unbroken = !body.extent.is_loose();
        let jolt = if is_unbroken { jolt.max(track.drive.distance(body.track.drive)) } else { 0.0 };
        let mut coming = (PointLoads::default(), HORIZON);
        if let Some(search) = search {
            self.add_dynamic((index, body), velocity, search, &mut point_loads, &mut coming);
        }

        // A sudden change of speed runs through the edges as a wave, at about one edge a substep.
        let wave = |speed: f64| {
            let rate = speed * demand.inv_edge_length / (3.0 * tolerance);
            rate * rate
        };
        let weight = |acceleration: f64| demand.per_acceleration * acceleration / tolerance;
        let untouched = body.nearby.iter().filter(|near| {
            !near.is_sensor && body.partners.binary_search(&(near.collider, false)).is_err()
        });
        let obstacles = untouched.filter_map(|near| self.colliders.get(near.collider.0));
        let closing = obstacles
            .filter(|state| state.mass.is_none())
            .map(|state| velocity.distance(state.trajectory.velocity_at(bounds.middle())));
        let kick = if demand.pin_count > 0 { body.extent.gain } else { 0.0 };
        let gas = demand.per_gas * f64::from(body.parameters.pressure) / tolerance;
        // Cloth turns out of the wind before it feels all of it.
        Loads {
            present: weight(body.held_acceleration() / body.slant() + wind / 3.0)
                + weight(jolt / duration).min(wave(jolt))
                + gas
                + point_loads.need(body),
            impact: wave(closing.fold(kick, f64::max)),
            coming: (coming.0.need(body), coming.1),
            air_rate,
        }
    }

    /// Whether a body touches a collider that it is not attached to.
    fn lies_on_another(&self, body: &Body) -> bool {
        let targets = self.attachments.at_each(&body.attached.indices).map(|it| it.settings.target);
        let is_attached =
            |collider| targets.clone().any(|it| it == AttachmentTarget::Collider(collider));
        body.partners.iter().any(|&(collider, is_sensor)| !is_sensor && !is_attached(collider))
    }

    /// Adds what hangs on the body or leans on it, and notes what pulls it along.
    fn add_attached(
        &self,
        (index, body): (u32, &Body),
        velocity: DVec3,
        point_loads: &mut PointLoads,
        drive: &mut DVec3,
    ) {
        let attachments = self.attachments.at_each(&body.attached.indices);
        let attached_pairs = self.attached_pairs.at(true, index);
        let first_target = attachments.clone().next().map(|state| state.settings.target);
        // A body that hangs from one thing, such as a flag from a car, bears only itself.
        let is_spanned = body.is_pinned()
            || attached_pairs.clone().next().is_some()
            || attachments.clone().any(|state| Some(state.settings.target) != first_target);
        for state in attachments {
            let AttachmentTarget::Collider(id) = state.settings.target else { continue };
            let Some(collider) = self.colliders.get(id.0) else { continue };
            let ColliderState { mass, trajectory, .. } = collider;
            match mass {
                Some(mass) => {
                    let speed = trajectory.velocity[0].distance(velocity);
                    let mass = if is_spanned { *mass } else { mass.min(body.demand().mass) };
                    point_loads.add(mass, trajectory.acceleration[0], speed);
                }
                None => {
                    *drive = faster(*drive, trajectory.velocity_at(body.extent.bounds().middle()))
                }
            }
        }
        let others =
            attached_pairs.chain(body.soft_contacts.iter().map(|contact| contact.other.0.index));
        for other in others.filter(|&other| other != index).filter_map(|i| self.bodies.at(i)) {
            point_loads.add(other.demand().mass, widen(other.acceleration), 0.0);
        }
    }

    /// Adds the dynamic colliders that are at the body, and those that fly towards it.
    fn add_dynamic(
        &self,
        (index, body): (u32, &Body),
        velocity: DVec3,
        (range, counted): (f64, &mut Vec<u32>),
        point_loads: &mut PointLoads,
        coming: &mut (PointLoads, f64),
    ) {
        let region = body.surroundings();
        let is_free = body.held_acceleration() == 0.0;
        let is_anchored = body.is_pinned() || body.is_attached() || !body.soft_contacts.is_empty();
        let (is_bulky, down) = (body.is_bulky(), widen(body.acceleration).normalize_or_zero());
        counted.clear();
        let within = region.grown(DVec3::splat(range));
        self.broad_phase.mobile.query(within, &self.colliders, |(collider, part)| {
            let Some(state) = self.colliders.at(collider) else { return };
            let part = &state.parts[part as usize];
            let is_solid = !(part.is_sensor || state.collider.is_sensor());
            let is_counted = (state.parts.len() > 1 && counted.contains(&collider))
                || self.attached_pairs.ends.contains(&(false, collider, index));
            let meets = is_solid && !is_counted && shares_layer(part, &state.collider, body);
            let found = state.mass.filter(|_| meets).zip(part.bounds(state.pose));
            let Some((mass, start)) = found else { return };
            // A free body falls as the collider does.
            let gain = if is_free { DVec3::ZERO } else { state.trajectory.acceleration[0] };
            let approach = state.trajectory.velocity[0] - velocity;
            let Some(time) = arrival(start, [approach, gain], region) else { return };
            counted.push(collider);
            let load = match start.overlaps(&region) {
                true => &mut *point_loads,
                false => {
                    coming.1 = coming.1.min(time);
                    &mut coming.0
                }
            };
            // A loose body gives way to a heavier collider. Only what presses a bulky one down counts in full.
            let (approach, borne) = (approach + gain * time, mass.min(body.demand().mass));
            let borne = if is_anchored { mass } else { borne };
            load.add(borne, gain, approach.length());
            if is_bulky && !is_free {
                load.add(mass - borne, gain, approach.dot(down).max(0.0));
            }
        });
    }

    /// Lists the pins that move in this step, and returns their largest change of velocity, in m/s.
    fn track_pins(
        &self,
        (index, body): (u32, &Body),
        duration: f64,
        pins: &mut Vec<(u32, [DVec3; 2])>,
    ) -> f64 {
        let before = &body.track.pins;
        pins.clear();
        if body.pin_targets.is_empty() {
            return before.iter().map(|(_, [_, velocity])| velocity.length()).fold(0.0, f64::max);
        }
        let are_known = body.pin_targets.iter().map(|pin| pin.0).eq(before.iter().map(|pin| pin.0));
        let wants_positions =
            body.parameters.auto_substeps && !(are_known || body.extent.is_loose());
        let mut positions = vec![[0.0; 3]; if wants_positions { body.vertex_count() } else { 0 }];
        let output = Output::Positions([0.0; 3], &mut positions);
        // A backend that cannot be read just now costs one step's foresight.
        let are_read = wants_positions && self.backend.read(BodySlot(index), output).is_ok();
        let mut jolt = 0.0f64;
        for (place, (pin, target)) in body.pin_targets.iter().enumerate() {
            let [position, old] = match are_known {
                true => before[place].1,
                false if are_read => [widen(positions[pin as usize]), DVec3::ZERO],
                false => [widen(target), DVec3::ZERO],
            };
            let velocity = (widen(target) - position) / duration;
            let velocity = if body.extent.is_loose() { old } else { velocity };
            jolt = jolt.max(velocity.distance(old));
            pins.push((pin, [widen(target), velocity]));
        }
        jolt
    }
}

impl Body {
    /// The acceleration that something holds it against, or is about to, in m/s².
    pub(super) fn held_acceleration(&self) -> f64 {
        let is_held = self.is_pinned()
            || self.is_near_solid()
            || self.is_attached()
            || !self.soft_contacts.is_empty();
        if is_held { widen(self.acceleration).length() } else { 0.0 }
    }

    /// The need of 1 N on a knot. Chains bear any load, but soft contacts are solved after them, and sink in by
    /// `w h²` for each newton.
    fn squeeze_per_force(&self) -> f64 {
        /// How far they may sink in, in thicknesses.
        const MAX_SQUEEZE: f64 = 0.1;

        let thickness = self.parameters.self_collision.or(self.parameters.soft_collision);
        let thickness =
            thickness.filter(|_| !self.links.is_empty() && !self.soft_contacts.is_empty());
        thickness.map_or(0.0, |thickness| f64::from(self.mean_inv_mass() / thickness) / MAX_SQUEEZE)
    }

    /// The sine at which a body that spans its pins leans against gravity. A level one sags until it is about a half.
    fn slant(&self) -> f64 {
        if self.demand().pin_count < 2 {
            return 1.0;
        }
        let (bounds, down) = (self.extent.bounds(), widen(self.acceleration).normalize_or_zero());
        let size = bounds.max - bounds.min;
        (size.dot(down.abs()) / size.max_element().max(f64::MIN_POSITIVE)).clamp(0.5, 1.0)
    }

    /// The acceleration that the wind would give it face on (m/s²), and the substeps a second in
    /// which no vertex reaches the wind's speed at once.
    fn wind_load(&self) -> (f64, f64) {
        let (demand, Some(air)) = (self.demand(), self.air) else { return (0.0, 0.0) };
        // The factors are for doubled areas at three corners, and for lengths at two ends.
        let drag = 6.0 * f64::from(air.drag.max(air.lift)) * demand.area
            + 2.0 * f64::from(air.rope_drag) * demand.rope_length;
        let speed = f64::from(air.velocity.length());
        let rate = if demand.mass > 0.0 { drag * speed / demand.mass } else { 0.0 };
        (rate * speed, 1.5 * rate)
    }

    /// The velocity of the fastest of a few of the skin's targets.
    fn skin_velocity(&self, duration: f64) -> DVec3 {
        let ways = self.skin.reached.iter().zip(&self.skin.wanted);
        let few = ways.step_by(self.skin.wanted.len() / 8 + 1).map(|(from, to)| to - from);
        let felt = f64::from(self.parameters.parent_motion_scale);
        few.fold(DVec3::ZERO, faster) * (felt * self.share / duration)
    }
}

fn faster(a: DVec3, b: DVec3) -> DVec3 {
    if b.length_squared() > a.length_squared() { b } else { a }
}

/// When a box with this velocity and acceleration is about to reach `region`, in s.
fn arrival(start: Bounds, [velocity, gain]: [DVec3; 2], region: Bounds) -> Option<f64> {
    let at = |time: f64| start.moved((velocity + gain * (time / 2.0)) * time);
    let part = HORIZON / f64::from(HORIZON_PARTS);
    let mut times = (0..HORIZON_PARTS).map(|index| f64::from(index) * part);
    times.find(|&time| at(time).union(at(time + part)).overlaps(&region))
}
