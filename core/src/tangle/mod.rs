//! Finds where surfaces have crossed, and how to pull them apart.
//!
//! Contact keeps things on the side that they are on, so it cannot undo a crossing. Two surfaces cross along
//! *contours*. Around each, contact is turned off and pulls shorten the contour until it is gone:
//!
//! - Most contours cut a *region* off a surface. The shallowest is on the wrong side, and is pulled back through
//!   (Baraff, Witkin and Kass, "Untangling cloth", 2003).
//! - Those that cut nothing off follow the gradient of their length (Volino and Magnenat-Thalmann, "Resolving
//!   surface collisions through intersection contour minimization", 2006).
//! - Closed bodies follow the gradient of the volume that they share.
//! - Sheets or ropes that lie in each other are lifted off each other.
//! - A crumple that none of those undoes is spread out.

mod closed;
mod coincident;
mod contours;
mod crossings;
mod crumple;
mod regions;
mod sheets;
mod surface;

use glam::DVec3;

use crate::BodyPoint;
use contours::Contours;
pub(crate) use surface::{Side, Surface, SurfacePair};

/// A pull would undo its depth in this time, in s. So it slows down as it ends, and leaves little speed.
const PULL_TIME: f64 = 0.2;
/// The least and the greatest speed of a pull, in m/s. Bodies of over 1 m may go faster in proportion.
pub(crate) const PULL_SPEEDS: [f64; 2] = [0.08, 0.8];

/// Moves two points relative to each other.
pub(crate) struct Pull {
    /// A point of each surface.
    pub points: [BodyPoint; 2],
    /// The velocity of the first relative to the second, in m/s.
    pub velocity: DVec3,
}

/// One place where two surfaces are through each other.
#[derive(Default)]
pub(crate) struct Tangle {
    pub pulls: Vec<Pull>,
    /// The vertices of each surface that make no contacts with those of the other.
    pub ignored: [Vec<u32>; 2],
}

impl Tangle {
    fn merged(mut self, other: Self) -> Self {
        self.pulls.extend(other.pulls);
        self.ignored.iter_mut().zip(other.ignored).for_each(|(all, more)| all.extend(more));
        self
    }
}

impl SurfacePair<'_> {
    /// All tangles, but for those that were built so or that an attachment allows.
    pub fn tangles(&self) -> Vec<Tangle> {
        let crossings = self.crossings();
        if crossings.is_empty() {
            return Vec::from_iter(self.containment().or_else(|| self.coincidence()));
        }
        let contours = Contours::new(self, &crossings);
        if contours.list.is_empty() {
            Vec::new()
        } else if !self.is_alone() && self.sides.iter().all(|side| side.is_closed()) {
            self.part_closed(&contours)
        } else {
            self.containment().map_or_else(|| self.part_sheets(&contours), |tangle| vec![tangle])
        }
    }

    /// The speed for a tangle that is `depth` deep, in m/s.
    fn pull_speed(&self, depth: f64) -> f64 {
        let size = self.sides.iter().map(|side| side.shared.demand().size).fold(f64::MAX, f64::min);
        (depth / PULL_TIME).max(PULL_SPEEDS[0]).min(PULL_SPEEDS[1] * size.max(1.0))
    }
}
