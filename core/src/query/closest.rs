//! The point of an element that is closest to a place.

use glam::DVec3;

use super::Probe;
use super::search::{Piece, Touch};
use super::simplex::{blend, nearest_in_triangle};
use crate::Bounds;
use crate::surface::area_vector;

/// A place in world space.
pub(crate) struct Closest(pub DVec3);

impl Closest {
    pub(super) fn on(&self, piece: Piece) -> Touch {
        let corners @ [a, b, _] = piece.corners.map(|corner| corner - self.0);
        let weights = nearest_in_triangle(corners);
        let offset = -blend(corners, weights);
        let distance = offset.length();
        // On the element itself, the offset is only rounding.
        let normal = if distance > 1e-12 * a.length() {
            offset / distance
        } else {
            let across = || (b - a).normalize_or(DVec3::X).any_orthonormal_vector();
            area_vector(corners).try_normalize().unwrap_or_else(across)
        };
        Touch { distance: distance - piece.thickness, weights, normal }
    }
}

impl Probe for Closest {
    fn distance_to(&self, bounds: Bounds) -> Option<f64> {
        Some(self.0.max(bounds.min).min(bounds.max).distance(self.0))
    }

    fn touch(&self, piece: Piece) -> Option<Touch> {
        Some(self.on(piece))
    }
}
