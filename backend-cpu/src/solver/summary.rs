//! What a step finds out about a tile or a body.

use crate::lanes::Lanes;

/// The bounds and top speed of a tile or a body, relative to the body's origin.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub min: [f32; 3],
    pub max: [f32; 3],
    pub top_speed_squared: f32,
    pub is_finite: bool,
}

impl Summary {
    pub const EMPTY: Self = Self {
        min: [f32::INFINITY; 3],
        max: [f32::NEG_INFINITY; 3],
        top_speed_squared: 0.0,
        is_finite: true,
    };

    pub fn merged(self, other: Self) -> Self {
        Self {
            min: [0, 1, 2].map(|axis| Lanes::min(self.min[axis], other.min[axis])),
            max: [0, 1, 2].map(|axis| Lanes::max(self.max[axis], other.max[axis])),
            top_speed_squared: Lanes::max(self.top_speed_squared, other.top_speed_squared),
            is_finite: self.is_finite && other.is_finite,
        }
    }
}
