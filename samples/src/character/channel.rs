//! Keyframes, as glTF defines them.

use glam::Vec4;
use gltf::animation::Interpolation;

use super::rotation;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
}

/// How one property of one node changes.
#[derive(Clone, Debug)]
pub struct Channel {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// In s, in ascending order. There is at least one.
    pub times: Vec<f32>,
    /// One for each time. A cubic spline has three: the tangent in, the value, and the tangent out.
    pub values: Vec<Vec4>,
}

impl Channel {
    pub fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// It holds its first and last values before and after its keys.
    pub fn sample(&self, time: f32) -> Vec4 {
        let is_cubic = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if is_cubic { 3 * key + 1 } else { key }];
        let next = self.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() {
            return value(key);
        }
        let span = self.times[next] - self.times[key];
        let (from, to, t) = (value(key), value(next), (time - self.times[key]) / span);
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if self.property == Property::Rotation => {
                rotation(from).slerp(rotation(to), t).into()
            }
            Interpolation::Linear => from.lerp(to, t),
            Interpolation::CubicSpline => {
                let (leaving, arriving) = (self.values[3 * key + 2], self.values[3 * next]);
                let bulge = (leaving * (1.0 - t) - arriving * t) * (span * t * (1.0 - t));
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + bulge
            }
        }
    }
}
