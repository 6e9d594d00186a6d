//! Sleep timers, which tell a body or collider that is at rest from one that is only slow.
//!
//! Speed cannot do that alone. Cloth in balance trembles at a few cm/s, and a body that starts to slide
//! is slower than that. So a slow thing is also watched for where it gets to.

use glam::DVec3;

use crate::{Bounds, SoftBodyParameters};

/// How long a thing must be slow before it is damped, in s.
const SETTLING_DELAY: f32 = 0.5;

/// How long a drape must swing in one place before it is damped, in s.
const SWING_DELAY: f32 = 3.0;

/// The time over which a slow thing's travel is measured, in s.
const INTERVAL: f32 = 0.24;

/// A motion goes on if it keeps this much of its velocity through an interval, linear damping apart.
const KEPT: f64 = 0.9;

/// Three points that move with a thing, in m, or their velocities, in m/s.
pub(crate) type Markers = [DVec3; 3];

/// How near a body or a dynamic collider is to sleep.
#[derive(Clone, Copy, Default)]
pub(crate) struct SleepState {
    pub is_asleep: bool,
    /// Whether something has acted on it since its last step began.
    pub is_disturbed: bool,
    /// How long it has been below its settling threshold, in s.
    pub slow_time: f32,
    /// How long it has been below its sleep threshold and stayed in place, in s.
    pub still_time: f32,
    /// `Some` while it is slow and left alone.
    pub watch: Option<Watch>,
}

/// How long a drape has stayed in one place, however fast its loose parts swing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Swing {
    /// The middle of its bounds when that time began.
    pub place: DVec3,
    /// In s.
    pub time: f32,
}

/// What is known of a slow thing's travel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Watch {
    /// Where it has stayed for its `still_time`.
    pub place: Markers,
    /// Where it was when this interval began.
    pub start: Markers,
    /// Its top speed then, in m/s.
    pub start_speed: f32,
    /// The time since then, in s.
    pub time: f32,
    /// The markers' mean velocity in the previous interval.
    pub velocity: Markers,
    /// Whether it slides, drifts or spins with nothing slowing it.
    pub is_coasting: bool,
    /// Whether it kept its speed and got nowhere. It then trembles or spins, and markers cannot tell which.
    pub may_spin: bool,
    /// Whether nothing holds its island, so that damping would slow its fall.
    pub is_airborne: bool,
}

/// What counts as slow and as still for one thing.
#[derive(Clone, Copy)]
pub(crate) struct Thresholds {
    /// The speed below which it may sleep, in m/s.
    pub sleep_speed: f32,
    /// The speed below which it is damped, in m/s.
    pub settling_speed: f32,
    /// A speed below this that outlasts the damping is chatter, and does not keep it awake. It is in m/s.
    pub chatter_speed: f32,
    /// How far it may move and still be in place, in m.
    pub distance: f64,
    /// How long it must be still before it sleeps, in s.
    pub delay: f32,
    /// Its linear damping, in 1/s.
    pub linear_damping: f32,
}

impl Thresholds {
    /// For a thing of `size` (m) under `gravity` (m/s²).
    pub fn new(parameters: &SoftBodyParameters, size: f64, gravity: f64) -> Self {
        /// Size times gravity for 25 cm on Earth, in m²/s². Below that, all swings are slower by its root.
        const ORDINARY: f64 = 0.25 * 9.81;
        /// The default sleep threshold, in m/s. A higher one allows more travel too.
        const ORDINARY_SPEED: f32 = 0.03;

        // A thousandth of gravity moves a thing this far in the default delay. That is 1 mm on Earth.
        let fall = 1e-4 * gravity * size.sqrt().max(1.0);
        let rounding = 2e-5 * (1.0 + size);
        let laxness = f64::from((parameters.sleep_threshold / ORDINARY_SPEED).max(1.0));
        let scale = (size * gravity / ORDINARY).sqrt().clamp(0.1, 1.0) as f32;
        Self {
            sleep_speed: parameters.sleep_threshold,
            settling_speed: parameters.settling_threshold * scale,
            chatter_speed: 0.0,
            distance: fall.min(size / 200.0).max(rounding) * laxness,
            delay: parameters.sleep_delay,
            linear_damping: parameters.linear_damping,
        }
    }

    /// For a surface of `size` (m) that lies on a collider. With no air to stop it, the hem of a large drape
    /// would go on whipping above the settling speed long after the rest has stopped. And an edge that is caught
    /// between the sides of a sharp corner can chatter there for ever.
    pub fn draped(self, size: f64) -> Self {
        let settling_speed = self.settling_speed * (3.0 * size as f32).clamp(1.0, 4.0);
        Self { settling_speed, chatter_speed: 7.0 * self.sleep_speed, ..self }
    }
}

impl SleepState {
    /// Whether it gets its settling damping.
    pub fn is_settling(&self) -> bool {
        self.slow_time >= SETTLING_DELAY
            && self.watch.is_none_or(|watch| !(watch.is_coasting || watch.is_airborne))
    }

    /// Call this after a step in which it was fast, or was not left alone.
    pub fn restart(&mut self) {
        (self.slow_time, self.still_time, self.watch) = (0.0, 0.0, None);
    }

    /// Counts a step that left it at `markers` with this top speed.
    pub fn record_step(&mut self, sample: (Markers, f32), thresholds: &Thresholds, duration: f32) {
        let (markers, speed) = sample;
        if speed >= thresholds.sleep_speed.max(thresholds.settling_speed) {
            return self.restart();
        }
        let watch = self.watch.get_or_insert(Watch::new(markers, speed, -duration));
        watch.time += duration;
        if watch.time >= INTERVAL {
            watch.end_interval(markers, speed, thresholds);
        }
        let chatters = speed >= thresholds.sleep_speed;
        let is_still = (!chatters
            || (speed < thresholds.chatter_speed && self.slow_time >= SETTLING_DELAY))
            && !watch.is_coasting
            && longest(difference(markers, watch.place)) <= thresholds.distance;
        if !is_still {
            watch.place = markers;
        }
        self.slow_time = if speed < thresholds.settling_speed {
            (self.slow_time + duration).min(SETTLING_DELAY)
        } else {
            0.0
        };
        // Chatter must last four times as long, so that the damping has stopped all other motion.
        let counted = if chatters { duration / 4.0 } else { duration };
        self.still_time =
            if is_still { (self.still_time + counted).min(thresholds.delay) } else { 0.0 };
    }

    /// Keeps it awake and undamped for another interval.
    pub fn record_coasting(&mut self) {
        self.still_time = 0.0;
        self.watch.iter_mut().for_each(|watch| watch.is_coasting = true);
    }
}

impl Swing {
    /// Counts a step that left it within `bounds`.
    pub fn record_step(&mut self, bounds: Bounds, duration: f32) {
        let reach = (bounds.max - bounds.min).length() / 2.0;
        if self.time == 0.0 || bounds.middle().distance(self.place) > reach {
            *self = Self { place: bounds.middle(), time: 0.0 };
        }
        self.time = (self.time + duration).min(SWING_DELAY);
    }

    pub fn is_damped(&self) -> bool {
        self.time >= SWING_DELAY
    }
}

impl Watch {
    fn new(markers: Markers, speed: f32, time: f32) -> Self {
        Self { place: markers, start: markers, start_speed: speed, time, ..Self::default() }
    }

    /// Whether an interval began with the last step.
    pub fn is_at_start(&self) -> bool {
        self.time == 0.0
    }

    fn end_interval(&mut self, markers: Markers, speed: f32, thresholds: &Thresholds) {
        let (time, speeds) = (f64::from(self.time), [self.start_speed, speed].map(f64::from));
        let velocity = difference(markers, self.start).map(|path| path / time);
        let kept = KEPT * libm::exp(-f64::from(thresholds.linear_damping) * time);
        let min = thresholds.distance / f64::from(SETTLING_DELAY);
        // Trembling moves the markers far less than the top speed would.
        let travels = longest(velocity) > min.max((speeds[0] + speeds[1]) / 8.0);
        let goes_on = dot(velocity, self.velocity) >= kept * dot(self.velocity, self.velocity);
        self.is_coasting = travels && goes_on;
        (self.start, self.start_speed, self.time, self.velocity) = (markers, speed, 0.0, velocity);
        self.may_spin = !self.is_coasting && speeds[1] > min.max(kept * speeds[0]);
    }
}

fn difference(to: Markers, from: Markers) -> Markers {
    [0, 1, 2].map(|i| to[i] - from[i])
}

fn dot(a: Markers, b: Markers) -> f64 {
    (0..3).map(|i| a[i].dot(b[i])).sum()
}

fn longest(vectors: Markers) -> f64 {
    vectors.map(DVec3::length_squared).into_iter().fold(0.0, f64::max).sqrt()
}
