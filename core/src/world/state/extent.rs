//! A body's cached AABB and top speed, which are known without reading its vertices.

use glam::DVec3;

use crate::Bounds;

/// What the backend last measured, and what the user's edits may have added to it.
///
/// They are kept apart, because a measurement can arrive after edits that followed its step.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub bounds: Bounds,
    pub top_speed: f64,
    /// Whether `bounds` may be too large, because they hold edited positions.
    pub is_loose: bool,
    /// Where vertices were put since the last step started.
    pub placed: Bounds,
    /// An upper bound on the speed that any vertex has gained since then, in m/s.
    pub gain: f64,
    /// No vertex whose velocity was set since then is faster (m/s).
    pub set_speed: f64,
}

impl Extent {
    pub fn new(bounds: Bounds, top_speed: f64) -> Self {
        let placed = Bounds::EMPTY;
        Self { bounds, top_speed, is_loose: false, placed, gain: 0.0, set_speed: 0.0 }
    }

    /// An AABB that holds every vertex.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds.union(self.placed)
    }

    /// Whether the bounds may be too large.
    pub fn is_loose(&self) -> bool {
        self.is_loose || self.placed != Bounds::EMPTY
    }

    /// An upper bound on the speed of every vertex, in m/s.
    pub fn top_speed(&self) -> f64 {
        self.set_speed.max(self.top_speed + self.gain)
    }

    pub fn place(&mut self, position: DVec3) {
        self.placed = self.placed.including(position);
    }

    /// `bounds` must enclose the old bounds after the teleport.
    pub fn teleport(&mut self, bounds: Bounds) {
        (self.bounds, self.placed, self.is_loose) = (bounds, Bounds::EMPTY, true);
    }

    pub fn set_speed(&mut self, speed: f64) {
        self.set_speed = self.set_speed.max(speed);
    }

    pub fn add_speed(&mut self, gain: f64) {
        self.gain += gain;
        self.set_speed += gain;
    }

    /// The edits so far go into the step, so its measurement will cover them.
    #[inline]
    pub fn start_step(&mut self) {
        *self = Self { is_loose: self.is_loose(), ..Self::new(self.bounds(), self.top_speed()) };
    }

    #[inline]
    pub fn measure(&mut self, bounds: Bounds, top_speed: f64) {
        (self.bounds, self.top_speed, self.is_loose) = (bounds, top_speed, false);
    }
}
