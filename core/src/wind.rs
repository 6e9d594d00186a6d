//! Air that moves.

use glam::DVec3;

use crate::convert::widen;
use crate::{Element, Error};

/// The air of a world. See [`World::set_wind`](crate::World::set_wind).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wind {
    pub(crate) velocity: [f32; 3],
    pub(crate) air_density: f32,
    pub(crate) gust_speed: f32,
    pub(crate) gust_period: f32,
}

impl Wind {
    /// Air that moves steadily at `velocity` (m/s). Still air slows what falls through it.
    pub fn new(velocity: impl Into<[f32; 3]>) -> Self {
        Self { velocity: velocity.into(), air_density: 1.2, gust_speed: 0.0, gust_period: 1.0 }
    }

    /// Sets the air's density (kg/m³, 0 or more, default 1.2).
    #[must_use]
    pub fn with_air_density(self, air_density: f32) -> Self {
        Self { air_density, ..self }
    }

    /// Adds gusts of up to `speed` (m/s, 0 or more, default 0) from all sides, which come about every
    /// `period` (s, above 0, default 1). They are the same in every run, and travel with the wind, so they reach
    /// one body after another.
    #[must_use]
    pub fn with_gusts(self, speed: f32, period: f32) -> Self {
        Self { gust_speed: speed, gust_period: period, ..self }
    }

    getters! {
        /// The mean velocity, in m/s.
        velocity: [f32; 3];
        /// In kg/m³.
        air_density: f32;
        /// The most that a gust adds, in m/s.
        gust_speed: f32;
        /// In s.
        gust_period: f32;
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let wind = Element::named("wind");
        wind.finite("velocity", self.velocity)?;
        wind.non_negative("air density", self.air_density)?;
        wind.non_negative("gust speed", self.gust_speed)?;
        wind.positive("gust period", self.gust_period)
    }

    /// The gusts are waves that the mean wind carries along (Taylor's frozen turbulence).
    pub(crate) fn at(&self, point: DVec3, time: f64) -> DVec3 {
        /// For each axis: the rates of three waves, of which none is a multiple of another.
        const RATES: [[f64; 3]; 3] =
            [[1.0, 0.414, 2.236], [1.272, 0.577, 2.646], [0.866, 0.368, 1.913]];
        let (mean, speed) = (widen(self.velocity), f64::from(self.gust_speed));
        if speed == 0.0 {
            return mean;
        }
        let delay = point.dot(mean) / (mean.length_squared() + speed * speed);
        let phase = (time - delay) * std::f64::consts::TAU / f64::from(self.gust_period);
        let gust = RATES.map(|[a, b, c]| {
            0.5 * libm::sin(a * phase)
                + 0.3 * libm::sin(b * phase + 2.0)
                + 0.2 * libm::sin(c * phase + 4.0)
        });
        mean + DVec3::from(gust).clamp_length_max(1.0) * speed
    }
}
