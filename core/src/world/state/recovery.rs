//! Keeps a body from being thrown by a collider that it is put into.
//!
//! Contacts push vertices out without speed. But that strains the body, and its constraints turn the strain into
//! motion. So a body that has just been placed comes out gradually. If it is still far faster than its forces explain,
//! it is slowed again.

use glam::Vec3;

use super::{Body, Nearby};
use crate::{Bounds, ColliderId, Teleport};

/// For how long a body that has touched ever since it was placed comes out gradually, in s.
const GRADUAL_TIME: f32 = 1.0;

/// For how long a body is held to the speed that its forces explain, in s.
const HOLD_TIME: f32 = 0.3;

/// A lever or a blow can give a vertex twice the speed of what drives it.
const LEVERAGE: f32 = 2.0;

/// Teleports that are fewer steps apart than this are an animation.
const TELEPORT_PAUSE: u8 = 3;

/// An overlap of this part of a body's width is shallow. An offset shrinks by up to that in each 1/60 s.
const SHALLOW: f64 = 0.01;

#[derive(Clone, Copy, Default)]
pub(crate) struct Recovery {
    /// Whether the user has placed it since its last step began.
    pub is_placed: bool,
    /// For how much longer it comes out gradually, in s.
    pub gradual_time: f32,
    /// For how much longer it is held to `speed`, in s.
    pub hold_time: f32,
    /// The top speed that its past and its forces explain, in m/s.
    pub speed: f32,
    /// The same for the end of the planned step, if that is watched or held.
    pub planned: Option<f32>,
    /// The steps until a teleport counts as placing it again.
    pub teleport_pause: u8,
}

/// How far from its place a body meets a collider's part that it was put into.
#[derive(Clone, Copy)]
pub(crate) struct Offset {
    pub collider: ColliderId,
    pub part: u32,
    /// In m.
    pub shift: Vec3,
}

impl Offset {
    fn key(&self) -> (u32, u32) {
        (self.collider.0.index, self.part)
    }
}

impl Recovery {
    pub fn placed() -> Self {
        Self { is_placed: true, gradual_time: GRADUAL_TIME, ..Self::default() }
    }

    /// Notes that it or a collider near it has jumped. Returns false if that is part of an animation, in which it must
    /// keep out of colliders as usual.
    pub fn note_jump(&mut self) -> bool {
        std::mem::replace(&mut self.teleport_pause, TELEPORT_PAUSE) == 0
    }

    /// The speed limit of the planned step, in m/s.
    pub fn speed_limit(&self) -> f32 {
        self.planned.filter(|_| self.hold_time > 0.0).unwrap_or(f32::MAX)
    }

    /// Counts a step that has ended at `top_speed`.
    pub fn record_step(&mut self, top_speed: f32, touches: bool, duration: f32) {
        if !self.is_placed {
            self.gradual_time = if touches { (self.gradual_time - duration).max(0.0) } else { 0.0 };
        }
        match self.planned.take().filter(|speed| speed.is_finite()) {
            Some(speed) if self.hold_time > 0.0 => {
                (self.speed, self.hold_time) = (speed, (self.hold_time - duration).max(0.0));
            }
            Some(speed) if touches && top_speed > LEVERAGE * speed => {
                (self.speed, self.hold_time) = (speed, HOLD_TIME);
            }
            _ => self.hold_time = 0.0,
        }
    }
}

impl Body {
    /// How deep a collider may be in it before its vertices' ways out part, in m.
    pub fn shallow_depth(&self) -> f64 {
        let bounds = self.extent.bounds();
        SHALLOW * (bounds.max - bounds.min).min_element()
    }

    /// An overlap that contacts do not undo within 1/60 s, in m. It can impale a solid, so it counts even in an animation.
    pub fn far_depth(&self) -> f64 {
        let undone =
            self.depenetration_velocity().map_or(f64::MAX, |speed| f64::from(speed) / 60.0);
        undone.min(self.extent.bounds().longest_side() / 4.0).max(self.shallow_depth())
    }

    /// Call this before its bounds are moved.
    pub fn record_teleport(&mut self, teleport: &Teleport) {
        let corners = self.extent.bounds().corners().into_iter();
        let way = corners.map(|corner| corner.distance(teleport.carry(corner))).fold(0.0, f64::max);
        let is_far = self.is_bulky() && way > self.far_depth();
        if self.recovery.note_jump() || is_far {
            self.recovery = Recovery { teleport_pause: TELEPORT_PAUSE, ..Recovery::placed() };
        }
    }

    /// Call this once its recovery is planned. It is held to its speed while the offsets shrink, unless one of those
    /// colliders `yields`. That would go on gaining the momentum that the hold takes away.
    pub fn add_offsets(&mut self, offsets: Vec<Offset>, yields: bool, duration: f64) {
        if offsets.is_empty() {
            return;
        }
        self.offsets.extend(offsets);
        self.offsets.sort_unstable_by_key(Offset::key);
        self.recovery.speed = self.extent.top_speed() as f32;
        self.recovery.hold_time = if yields { 0.0 } else { HOLD_TIME };
        // One that is placed anew in each step must make headway too.
        self.shrink_offsets(duration as f32);
        self.plan_recovery(false, duration);
    }

    pub fn offset_of(&self, near: &Nearby) -> Vec3 {
        let found =
            self.offsets.binary_search_by_key(&(near.collider.0.index, near.part), Offset::key);
        let offset = found.ok().map(|index| self.offsets[index]);
        offset.filter(|it| it.collider == near.collider).map_or(Vec3::ZERO, |it| it.shift)
    }

    /// Call this once the backend has taken a step of it.
    pub fn advance_recovery(&mut self, duration: f32) {
        self.recovery.is_placed = false;
        self.recovery.teleport_pause = self.recovery.teleport_pause.saturating_sub(1);
        if !self.offsets.is_empty() {
            self.shrink_offsets(duration);
            if self.recovery.hold_time > 0.0 {
                self.recovery.hold_time = HOLD_TIME;
            }
        }
    }

    fn shrink_offsets(&mut self, duration: f32) {
        // Without the hold, it bounces off at up to twice this speed.
        let rate = if self.recovery.hold_time > 0.0 { 60.0 } else { 20.0 };
        let speed = (rate * self.shallow_depth()) as f32;
        let way = speed.min(self.depenetration_velocity().unwrap_or(speed)) * duration;
        self.offsets.iter_mut().for_each(|it| it.shift -= it.shift.clamp_length_max(way));
        self.offsets.retain(|offset| offset.shift != Vec3::ZERO);
    }

    /// The top speed of the colliders and other bodies that may hit it in a step, in m/s.
    fn hit_speed(&self, duration: f64) -> f32 {
        let solids = self.nearby.iter().filter(|near| !near.is_sensor);
        solids.map(|near| near.travel).fold(self.expansion as f32, f32::max) / duration as f32
    }

    /// Call this once its reach is known. `is_collider_placed` tells whether one has just been put near it.
    pub fn plan_recovery(&mut self, is_collider_placed: bool, duration: f64) {
        /// Rounding can leave so much speed, in m/s.
        const NOISE: f32 = 1e-3;
        /// An edit or a hit that may add more speed than this ends the hold, which would brake it, in m/s.
        const THROW: f32 = 0.1;

        let may_be_hit =
            !self.offsets.is_empty() && self.hit_speed(duration) > THROW + self.recovery.speed;
        let Self { recovery, extent, .. } = self;
        if is_collider_placed && !recovery.is_placed {
            // Some users move a collider by placing it in every step, which it must keep up with.
            recovery.gradual_time = 0.0;
        }
        let edited = (recovery.speed + extent.gain as f32).max(extent.set_speed as f32);
        if may_be_hit || edited > recovery.speed + THROW {
            recovery.hold_time = 0.0;
        }
        let (top_speed, is_held) = (extent.top_speed() as f32, recovery.hold_time > 0.0);
        if !(is_held || recovery.is_placed || is_collider_placed) {
            return recovery.planned = None;
        }
        let start = if is_held { edited } else { top_speed + self.recoil_speed };
        let gain = (self.reach - self.parameters.margin()) / duration as f32 - top_speed;
        // A body with an inside, or with strained constraints, has speed of its own to give.
        let is_strained = self.release_time > 0.0 || self.extent.placed != Bounds::EMPTY;
        let is_slack = match is_held {
            true => !is_strained || !self.offsets.is_empty(),
            false => !is_strained && !self.is_bulky(),
        };
        self.recovery.planned = is_slack.then_some((start + gain.max(0.0)).max(NOISE));
    }
}
