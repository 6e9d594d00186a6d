//! Whether a body holds a point.

use glam::DVec3;

use super::{Cast, Pose, Probe};
use crate::SurfaceFault;

impl Pose {
    /// Whether `place` is inside closed faces or a tetrahedron.
    pub fn contains(&self, place: DVec3) -> bool {
        self.encloses(place) == Some(true) || self.in_solid(place).is_some()
    }

    /// `None` unless the faces are closed.
    pub(super) fn encloses(&self, place: DVec3) -> Option<bool> {
        let crossings = || {
            let ray = Cast::line(place, DVec3::X);
            let near = self.pieces(0.0, |bounds| ray.distance_to(bounds).is_some());
            let faces = near.filter(|&(element, _)| element < self.face_count());
            faces.map(|(_, piece)| ray.crossing(piece.corners)).sum::<i32>()
        };
        match self.shared.0.volume_or_fault() {
            Err(SurfaceFault::NoFaces | SurfaceFault::Open(_)) => None,
            Err(SurfaceFault::MixedWinding(_)) => Some(crossings() % 2 != 0),
            // Unlike the parity, the sum also holds where a body has passed into itself.
            Ok(_) | Err(SurfaceFault::InsideOut | SurfaceFault::Flat) => Some(crossings() != 0),
        }
    }
}
