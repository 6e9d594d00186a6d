//! What drives a body in a step, and how far that may take it.

use glam::DVec3;

use super::body::Body;
use crate::convert::{from_scaled_axis, narrow, widen};
use crate::internal::{ANY_DISTANCE, Air, BLOCK_VERTICES, FrameMotion, NO_LIMITS, SkinLimits};
use crate::{Bounds, Teleport, Wind};

impl Body {
    /// Sets the acceleration and reach for a step, and returns where the body may get to in it.
    pub fn plan_step(&mut self, gravity: DVec3, duration: f64) -> Bounds {
        let acceleration = self.acceleration_under(gravity);
        let reach = self.reach_in(acceleration, duration);
        (self.acceleration, self.reach) = (narrow(acceleration), reach as f32);
        self.extent.bounds().grown(DVec3::splat(reach))
    }

    /// The acceleration of its free vertices, including the force on the whole body.
    pub fn acceleration_under(&self, gravity: DVec3) -> DVec3 {
        gravity * f64::from(self.parameters.gravity_factor) + self.per_free_mass(self.force)
    }

    /// The speculative margin: how far from its bounds it may touch something in a step, in m.
    #[inline]
    pub fn reach_in(&self, acceleration: DVec3, duration: f64) -> f64 {
        // Most bodies have none of these lists, and plain loops cost those least.
        let (mut pushed, mut led, bounds) = (0.0f64, self.expansion, self.extent.bounds());
        for (vertex, force) in self.vertex_forces.iter() {
            pushed = pushed.max(widen(force).length() * f64::from(self.inv_mass(vertex)));
        }
        // A pin may start anywhere in the bounds, and drags the body as far as it goes.
        for (_, target) in self.pin_targets.iter() {
            led = led.max(bounds.furthest_from(widen(target)));
        }
        if let Some(parent) = &self.parent {
            led = led.max(parent.travel(bounds));
        }
        if let Some(air) = &self.air {
            led = led.max(air.velocity.as_dvec3().length() * duration);
        }
        let reeled = self.links.iter().map(|link| f64::from((link.wanted - link.length).abs()));
        let led = led.max(self.skin.travel()).max(reeled.sum());
        let gain = (acceleration.length() + pushed) * duration;
        let travel = (self.extent.top_speed() + gain) * duration + led;
        travel + f64::from(self.parameters.margin())
    }

    /// How far beyond its reach a vertex may be thrown in a step, in m. Only thin colliders are looked for so far.
    pub fn throw_in(&self, duration: f64) -> f64 {
        /// In m/s. A rubber sling reaches about 90.
        const MAX_SPEED: f64 = 120.0;
        /// A vertex swings through its place of rest, and beyond. This is in lengths of the body.
        const MAX_SWING: f64 = 3.0;

        // After an edit, the strain has yet to be measured.
        let speed = if self.release_time > 0.0 { MAX_SPEED } else { self.recoil_speed.into() };
        let throw = speed.min(MAX_SPEED) * duration - f64::from(self.parameters.cull_distance);
        if throw <= 0.0 {
            return 0.0;
        }
        throw.min(MAX_SWING * self.extent.bounds().longest_side().max(self.demand().size))
    }

    /// Call this once the backend has taken the plan.
    pub fn start_step(&mut self, duration: f64) {
        self.skin.start_step(self.share);
        self.advance_parent(duration);
        self.links.iter_mut().for_each(|link| link.length = link.next_length(self.share as f32));
        self.chain_gap.start_step();
        self.is_stepping = self.is_enabled;
        if self.is_stepping {
            self.pose_cache.invalidate();
            self.advance_recovery(duration as f32);
        }
        self.release_time = (self.release_time - duration as f32).max(0.0);
        self.extent.start_step();
        self.force = DVec3::ZERO;
        self.vertex_forces.clear();
        self.pin_targets.clear();
    }

    /// The part of its parent's motion that it is carried along with.
    fn unfelt(&self) -> f64 {
        1.0 - f64::from(self.parameters.parent_motion_scale)
    }

    /// The motion of the parent's frame in a step of `duration` seconds, relative to `origin`.
    pub fn drift(&self, origin: DVec3, duration: f64) -> Option<FrameMotion> {
        let parent = self.parent?;
        let velocity = parent.path(self.share).map(|path| path / duration);
        let carried = velocity.map(|velocity| velocity * self.unfelt());
        ([carried, parent.carried] != [[DVec3::ZERO; 2]; 2]).then(|| FrameMotion {
            pivot: (parent.pose.0 - origin).as_vec3(),
            velocity: velocity.map(|velocity| velocity.as_vec3()),
            share: self.unfelt() as f32,
            kick: [0, 1].map(|i| (carried[i] - parent.carried[i]).as_vec3()),
        })
    }

    /// Call this when its vertices are stopped, or they would lose the frame's velocity a second time.
    pub fn stop_parent(&mut self) {
        self.parent.iter_mut().for_each(|parent| parent.carried = [DVec3::ZERO; 2]);
    }

    pub fn advance_parent(&mut self, duration: f64) {
        let unfelt = self.unfelt();
        let Some(parent) = &mut self.parent else { return };
        let [shift, turn] = parent.path(self.share);
        parent.carried = [shift, turn].map(|path| path / duration * unfelt);
        parent.pose = match self.share {
            1.0 => parent.wanted,
            _ => (parent.pose.0 + shift, (from_scaled_axis(turn) * parent.pose.1).normalize()),
        };
    }

    pub fn teleport(&mut self, teleport: &Teleport) {
        self.bounce = None;
        self.skin.teleport(teleport);
        self.pin_targets.map(|target| narrow(teleport.carry(widen(target))));
        for position in &mut self.latched.positions {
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

    /// Fills `limits` by block, relative to `origin`. It stays empty without a skin pose.
    pub fn skin_limits(&self, origin: DVec3, limits: &mut Vec<SkinLimits>) {
        limits.clear();
        if self.skin.wanted.is_empty() {
            return;
        }
        limits.resize(self.vertex_count().div_ceil(BLOCK_VERTICES), NO_LIMITS);
        let poses = self.skin.paths(self.share).zip(&self.skin.normals);
        for (skinned, (path, normal)) in self.shared.skinned_vertices().iter().zip(poses) {
            let (vertex, limit) = (skinned.vertex(), skinned.max_distance());
            if limit != Some(0.0) && !(self.parameters.skinning && self.inv_mass(vertex) > 0.0) {
                continue;
            }
            let multiplier = self.parameters.skin_distance_multiplier;
            let limit = (limit.unwrap_or(f32::MAX) * multiplier).min(ANY_DISTANCE);
            let backstop = skinned.backstop().filter(|&[distance, _]| distance < limit);
            // Rounding would hide a larger ball's surface.
            let [distance, radius] = backstop.unwrap_or_default().map(|size| size.clamp(-1e9, 1e9));
            let [from, to] = path.map(|target| (target - origin).as_vec3());
            let values = [from.extend(limit), to.extend(distance), normal.extend(radius)];
            let slot = self.slot(vertex) as usize;
            let rows = limits[slot / BLOCK_VERTICES].iter_mut();
            for (row, &value) in rows.zip(values.map(<[f32; 4]>::from).as_flattened()) {
                row[slot % BLOCK_VERTICES] = value;
            }
        }
    }

    /// The air at the body, or `None` if the body feels none.
    pub fn air(&self, wind: Option<Wind>, time: f64) -> Option<Air> {
        let (wind, parameters) = (wind?, &self.parameters);
        let pressure = wind.air_density() / 2.0;
        // A vertex has a third of each face, and areas are doubled. The back of a closed surface is
        // in the lee, so each side gets half.
        let per_area = pressure / if self.shared.0.volume_or_fault().is_ok() { 12.0 } else { 6.0 };
        let air = Air {
            velocity: wind.at(self.extent.bounds().middle(), time).as_vec3(),
            drag: parameters.drag_coefficient * per_area,
            lift: parameters.lift_coefficient * per_area,
            rope_drag: parameters.drag_coefficient * pressure * parameters.rope_diameter / 2.0,
        };
        (air.drag > 0.0 || air.lift > 0.0).then_some(air)
    }

    /// Whether the user has asked anything of its coming step.
    pub fn is_driven(&self) -> bool {
        self.force != DVec3::ZERO
            || !(self.vertex_forces.is_empty() && self.pin_targets.is_empty())
            || self.skin.reached != self.skin.wanted
            || self.parent.is_some_and(|parent| parent.pose != parent.wanted)
            || self.links.iter().any(|link| link.length != link.wanted)
    }

    /// Where it looked for colliders in its last step.
    pub fn surroundings(&self) -> Bounds {
        self.extent.bounds().grown(DVec3::splat(self.reach.into()))
    }
}
