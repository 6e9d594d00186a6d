//! Chooses the length of a body's substeps, from step to step.
//!
//! That length is the body's stiffness, so it outlasts changes of the step. It shrinks ahead of a load
//! that is known, and follows the measured strain afterwards. Under load it changes slowly, since
//! stiffening a stretched body adds energy.
//!
//! A *need* is a squared number of substeps a second, so that the needs of loads add up.

use super::{DEFAULT_TOLERANCE, Demand, MIN_SUBSTEPS, NOMINAL_STEP};
use crate::SoftBodyParameters;
use crate::check::MAX_SUBSTEPS;

/// The measured need is raised by this, so that a load can grow before the strain is too large.
const HEADROOM: f64 = 1.5;

/// A load that comes at once stretches twice as far as at rest, and a swing pulls three times as hard.
const SURGE: f64 = 3.0;

/// Strain that needs this many times what the loads account for is not from the solver. Pins that are
/// too far apart stretch a cloth at any count.
const MAX_SURPRISE: f64 = 8.0;

/// How fast a change of stiffness may move a body that is at rest, in m/s.
const CREEP_SPEED: f64 = 0.1;

/// A body must have enough substeps for this long before `Event::TooSoft` is sent again, in s.
const QUIET_TIME: f64 = 2.0;

/// How long each kind of peak is held after the need last came near it, in s. A swing returns within
/// `STRAIN_HOLD`, and an impact ends within `IMPACT_HOLD`.
const STRAIN_HOLD: f64 = 1.0;
const SURGE_HOLD: f64 = 0.5;
const IMPACT_HOLD: f64 = 0.15;

/// A load is new once it has grown by this share.
const NEW_LOAD: f64 = 0.2;

/// A moving body hides a change of stiffness that moves it at this share of its top speed.
const HIDDEN_SPEED: f64 = 0.3;

/// No body keeps its shape through a longer step (s), so such a step gets only one second's substeps.
const MAX_STEP: f64 = 30.0;

/// A recent maximum, which fades once it has not been neared for a while.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peak {
    pub value: f64,
    /// The time since the value was last neared, in s.
    pub age: f64,
}

impl Peak {
    /// Holds the peak for `hold` seconds, and then fades it in a third of that time.
    fn update(&mut self, value: f64, duration: f64, hold: f64) {
        self.age = if value >= 0.7 * self.value { 0.0 } else { self.age + duration };
        let fading = if self.age > hold { 3.0 * duration / hold } else { 0.0 };
        self.value = value.max(self.value / (1.0 + fading));
    }
}

/// The needs of what acts on a body in a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Loads {
    pub present: f64,
    /// The need of hitting something that the body does not touch yet.
    pub impact: f64,
    /// The need of approaching dynamic colliders, and the time until the first arrives, in s.
    pub coming: (f64, f64),
    /// The substeps a second that the air needs, to act on a light body in full.
    pub air_rate: f64,
}

impl Loads {
    /// Absurd forces and masses must not leave a body with a state that is not finite.
    fn bounded(&self) -> Self {
        let [present, impact, coming, air_rate] =
            [self.present, self.impact, self.coming.0, self.air_rate].map(bounded);
        Self { present, impact, coming: (coming, self.coming.1), air_rate }
    }
}

/// How far the middle of a taut span sinks when it is strained so much.
pub(crate) fn span_sag(size: f64, strain: f64) -> f64 {
    size * strain.sqrt() / 2.0
}

/// NaN becomes 0.
fn bounded(need: f64) -> f64 {
    if need > 0.0 { need.min(1e30) } else { 0.0 }
}

/// What the choice depends on besides the loads.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub parameters: &'a SoftBodyParameters,
    pub demand: &'a Demand,
    /// This step and the last, in s.
    pub durations: [f64; 2],
    /// The longest side of the body's bounds, in m.
    pub size: f64,
    /// The speed of its fastest vertex, in m/s.
    pub top_speed: f64,
    /// What its pins, attachments and contacts hold it against, in m/s².
    pub acceleration: f64,
}

/// The state of a body's substep controller, which is kept between steps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Control {
    /// The length of its last substeps, in s. It is 0 before its first step.
    pub substep: f64,
    /// The need that the last measured strain implies.
    pub measured: Option<f64>,
    /// The recent maximum of `measured`.
    pub peak: Peak,
    /// The recent maximum of the loads' need, against which a new load is detected.
    pub known: Peak,
    /// The need that new loads are expected to bring.
    pub expected: Peak,
    pub impact: Peak,
    /// The upper limit on a measured need.
    pub ceiling: f64,
    /// The substeps a second that would just hold the tolerance.
    pub needed_rate: f64,
    /// The steps that pass before the next measurement.
    pub countdown: u32,
    /// The time for which `Event::TooSoft` is still suppressed, in s.
    pub quiet_time: f64,
    /// Whether the body had too few substeps at the last review of its loads.
    pub was_short: bool,
    /// Whether a measurement has arrived since that review.
    pub is_fresh: bool,
    /// The time simulated since that review, in s.
    pub unreviewed: f64,
}

/// How a body takes a step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plan {
    /// The length of its substeps in s, which is at first the one that it asks for.
    pub substep: f32,
    pub substeps: u32,
    /// The step's share of the time that its substeps cover, above 0 and up to 1.
    pub fraction: f32,
    /// Whether the backend measures its strain.
    pub measures: bool,
    /// Whether its loads were reviewed for this step.
    pub is_reviewed: bool,
    /// How far its strain has moved a load since it was last measured, in m. It is 0 at a fixed count.
    pub sag_change: f32,
}

impl Plan {
    /// Covers `duration` with whole substeps of `substep` seconds. Returns their count, length and fraction.
    pub fn covering(duration: f32, substep: f64) -> (u32, f32, f32) {
        /// Keeps rounding from adding a substep.
        const SLACK: f64 = 1e-5;

        let exact = f64::from(duration) / substep;
        let count = (exact * (1.0 - SLACK)).ceil().clamp(1.0, MAX_SUBSTEPS.into());
        if exact >= count * (1.0 - SLACK) {
            return (count as u32, duration / count as f32, 1.0);
        }
        (count as u32, substep as f32, ((exact / count) as f32).max(1e-9))
    }
}

impl Control {
    /// Takes the loads of a step in, and sets the length of substep that the body asks for.
    pub fn choose(&mut self, loads: &Loads, situation: &Situation) {
        let Situation { parameters, demand, durations: [duration, _], .. } = *situation;
        let tolerance = f64::from(parameters.substep_tolerance);
        let loads = &loads.bounded();
        self.is_fresh = false;
        let elapsed = duration + std::mem::take(&mut self.unreviewed);
        self.quiet_time = (self.quiet_time - elapsed).max(0.0);
        let added = loads.present - self.known.value;
        let is_new = added > NEW_LOAD * self.known.value;
        let before = self.expected.value.max(self.peak.value);
        let expected = if is_new { bounded(before + SURGE * added) } else { 0.0 };
        self.expected.update(expected, elapsed, SURGE_HOLD);
        if is_new || added <= 0.0 {
            self.known.update(loads.present, elapsed, STRAIN_HOLD);
        }
        self.impact.update(loads.impact, elapsed, IMPACT_HOLD);
        // A body that whirls or cracks like a whip loads itself.
        let whirl = 2.0 * situation.top_speed * situation.top_speed / situation.size;
        let explained = self.known.value + demand.per_acceleration * whirl / tolerance;
        self.ceiling = bounded(MAX_SURPRISE * (SURGE * explained + self.impact.value));
        // A backend that measures nothing gets what the loads account for.
        let measured = self.measured.unwrap_or(loads.present);
        self.peak.update(measured.min(self.ceiling), elapsed, STRAIN_HOLD);

        let material = demand.material_rate * (f64::from(DEFAULT_TOLERANCE) / tolerance).sqrt();
        let base_rate = bounded(material).max(loads.air_rate);
        let fresh = if self.expected.age == 0.0 { self.expected.value / SURGE } else { 0.0 };
        self.needed_rate = base_rate.max(measured.max(fresh).sqrt());
        self.substep = match parameters.substeps() {
            Some(count) => self.at_fixed_count(count.into(), situation),
            None => self.at_automatic_count(base_rate, is_new, loads, situation),
        };
    }

    fn at_fixed_count(&self, count: f64, situation: &Situation) -> f64 {
        /// How many times its count a body may take, while it gets used to a longer step.
        const MAX_EXCESS: f64 = 32.0;

        let duration = situation.durations[0];
        if self.substep == 0.0 {
            return duration / count;
        }
        self.towards(duration / count, situation).max(duration / (count * MAX_EXCESS))
    }

    fn at_automatic_count(
        &self,
        base_rate: f64,
        has_new_load: bool,
        loads: &Loads,
        situation: &Situation,
    ) -> f64 {
        let duration = situation.durations[0];
        let limit = f64::from(situation.parameters.substeps) / NOMINAL_STEP;
        let min_rate = base_rate.max(f64::from(MIN_SUBSTEPS) / NOMINAL_STEP);
        let allowed = |need: f64| need.sqrt().max(min_rate).min(limit).recip();
        let whole = |substep: f64| duration / (duration / substep * (1.0 - 1e-6)).ceil();
        let foreseen = self.expected.value.max(self.impact.value);
        let need = (HEADROOM * self.peak.value).max(foreseen);
        // A load that comes back is allowed for already.
        let (coming, time) = loads.coming;
        let coming = (coming + loads.present - self.known.value).clamp(0.0, coming);
        let wanted = allowed(need + SURGE * coming);

        let mut substep = self.substep;
        if substep == 0.0 {
            substep = whole(wanted);
        } else if situation.is_steady() || whole(wanted) == self.towards(whole(wanted), situation) {
            substep = self.towards(whole(wanted), situation);
        } else if !(0.7 * wanted..=wanted).contains(&substep) {
            // While the step jitters, any length in that band is kept.
            substep = self.towards(0.9 * wanted, situation);
        }
        // Urgent needs apply at once. The energy that this adds is about what the load itself stores.
        let mut urgent = if has_new_load { foreseen } else { self.impact.value };
        if self.expected.value > 0.0 && self.expected.age < SURGE_HOLD {
            // A new load has turned out to be heavier than expected.
            urgent = urgent.max(self.peak.value);
        }
        let urgent = allowed(urgent);
        // A body that has sagged in a step with too few substeps must not snap back.
        let has_sagged = !has_new_load && self.substep * min_rate > 2.0;
        if substep > urgent * 1.001 && !has_sagged {
            substep = whole(urgent).max(0.8 * urgent);
        }
        if coming > 0.0 && self.substep.min(substep) > wanted * 1.001 {
            substep =
                substep.min(self.substep + (wanted - self.substep) * (duration / time).min(1.0));
        }
        let count =
            if duration > MAX_STEP { wanted.recip() } else { duration * limit * (1.0 - 1e-6) };
        substep.max(duration / count.ceil())
    }

    /// As near to `wanted` as the substep may come in one step.
    fn towards(&self, wanted: f64, situation: &Situation) -> f64 {
        let Situation { parameters, demand, durations: [duration, _], size, .. } = *situation;
        let (substep, tolerance) = (self.substep, f64::from(parameters.substep_tolerance));
        let strain = self.measured.unwrap_or(0.0).min(self.ceiling) * tolerance * substep * substep;
        // A taut span sags by the root of its strain. With no strain to go by, its weight on each edge counts.
        let hops = demand.depth * substep;
        let sag = match self.measured {
            Some(_) => span_sag(size, strain),
            None => size.min(situation.acceleration * hops * hops),
        };
        let hurry = if parameters.auto_substeps { 1.0 } else { 2.0 };
        let speed = CREEP_SPEED * if situation.is_steady() { 1.0 } else { 0.2 }
            + HIDDEN_SPEED * situation.top_speed
            + if strain > hurry * tolerance && wanted < substep { CREEP_SPEED } else { 0.0 };
        // Each edge also jumps by its change of length, within one substep.
        let jump = 2.0 * strain / demand.inv_edge_length.max(f64::MIN_POSITIVE) / substep;
        let share = (speed * duration.min(NOMINAL_STEP) / sag).min(speed / jump);
        let reach = substep * (1.0 - share)..=substep * (1.0 + share);
        if reach.contains(&wanted) || (wanted / substep - 1.0).abs() < 1e-5 {
            return wanted;
        }
        // A whole number of substeps spares the interpolation.
        let (next, whole) = match wanted < substep {
            true => (*reach.start(), duration / (duration / reach.start()).floor()),
            false => (*reach.end(), duration / (duration / reach.end()).ceil()),
        };
        if (whole - substep) / (next - substep) > 0.5 { whole } else { next }
    }

    /// The strain that its last measurement stands for, in substeps of the present length.
    pub fn strain(&self, tolerance: f32) -> Option<f64> {
        Some(self.measured? * f64::from(tolerance) * self.substep * self.substep)
    }

    /// Takes in the strain that the last step ended with.
    pub fn record_strain(&mut self, strain: f64, tolerance: f32) {
        let need = strain / (f64::from(tolerance) * self.substep * self.substep);
        self.measured = Some(bounded(need));
        self.is_fresh = true;
    }

    /// Whether it has a fixed count, and its substeps cut a step of `duration` seconds into just that many.
    pub fn is_at_fixed_count(&self, parameters: &SoftBodyParameters, duration: f32) -> bool {
        let fits = |count: u32| self.substep == f64::from(duration / count as f32);
        parameters.substeps().is_some_and(fits)
    }

    /// The steps from one measurement to the next. One costs about as much as a substep of a small body,
    /// so it is done seldom where there is no hurry.
    pub fn period(&self, parameters: &SoftBodyParameters, duration: f32) -> u32 {
        let is_calm = self.substep * f64::from(2 * MIN_SUBSTEPS) > NOMINAL_STEP
            && self.peak.value * self.substep * self.substep < 0.3;
        match parameters.substeps() {
            Some(_) if self.is_at_fixed_count(parameters, duration) => 48,
            Some(_) => 4,
            None if is_calm => 3,
            None => 1,
        }
    }

    /// Whether its strain is too large, and more substeps are on their way.
    pub fn is_stiffening(&self, parameters: &SoftBodyParameters) -> bool {
        let limit = f64::from(parameters.substeps) / NOMINAL_STEP;
        let need = self.measured.unwrap_or(0.0).min(self.ceiling);
        parameters.auto_substeps && need.sqrt().min(limit) * self.substep > 1.01
    }

    /// Whether the body has just come to lack substeps that its count or its limit will not give.
    pub fn has_become_too_soft(&mut self, parameters: &SoftBodyParameters, duration: f64) -> bool {
        let span = if parameters.auto_substeps { NOMINAL_STEP } else { duration };
        let is_capped =
            duration > MAX_STEP || duration / self.substep > f64::from(MAX_SUBSTEPS) - 1.0;
        let allowed = if is_capped { 0.0 } else { f64::from(parameters.substeps) / span };
        let rate = allowed.max(self.substep.recip());
        let is_short = self.needed_rate > rate * 1.001;
        let is_new = is_short && self.quiet_time == 0.0 && !self.was_short;
        self.was_short = is_short;
        self.quiet_time = if is_short { QUIET_TIME } else { self.quiet_time };
        is_new
    }
}

impl Situation<'_> {
    fn is_steady(&self) -> bool {
        let [now, last] = self.durations;
        (now - last).abs() <= 1e-3 * now
    }
}
