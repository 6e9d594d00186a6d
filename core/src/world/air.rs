//! The world's wind, and what each body gets of it.

use glam::DVec3;

use super::{Body, World};
use crate::backend::Feature;
use crate::convert::{narrow, widen};
use crate::internal::Air;
use crate::{Backend, Element, Error, Wind};

impl<B: Backend> World<B> {
    /// Fills the world with air, or with `None` empties it, which is the default. Faces then get drag
    /// and lift, and ropes and rods get drag.
    pub fn set_wind(&mut self, wind: impl Into<Option<Wind>>) -> Result<(), Error> {
        let wind = wind.into();
        wind.as_ref().map_or(Ok(()), Wind::validate)?;
        self.require_if(wind.is_some(), Feature::Wind)?;
        if std::mem::replace(&mut self.wind, wind) != wind {
            self.wake_all();
        }
        Ok(())
    }

    /// What [`set_wind`](Self::set_wind) set.
    pub fn wind(&self) -> Option<Wind> {
        self.wind
    }

    /// The air's velocity at a point now, with gusts, in m/s. A body feels that at its centre.
    pub fn wind_at(&self, point: impl Into<[f32; 3]>) -> Result<[f32; 3], Error> {
        let point = point.into();
        Element::named("wind").finite("point", point)?;
        Ok(narrow(self.wind.map_or(DVec3::ZERO, |wind| wind.at(widen(point), self.time))))
    }
}

impl Body {
    /// `None` if it feels none.
    pub(super) fn air(&self, wind: Option<Wind>, time: f64) -> Option<Air> {
        let (wind, parameters) = (wind?, &self.parameters);
        let pressure = wind.air_density() / 2.0;
        // A vertex has a third of each face, and areas are doubled. The back of a closed surface is
        // in the lee, so each side gets half.
        let per_area = pressure / if self.shared.volume_or_fault().is_ok() { 12.0 } else { 6.0 };
        let air = Air {
            velocity: wind.at(self.extent.bounds().middle(), time).as_vec3(),
            drag: parameters.drag_coefficient * per_area,
            lift: parameters.lift_coefficient * per_area,
            rope_drag: parameters.drag_coefficient * pressure * parameters.rope_diameter / 2.0,
        };
        (air.drag > 0.0 || air.lift > 0.0).then_some(air)
    }
}
