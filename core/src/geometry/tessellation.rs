//! Any shape as triangles.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DAffine3, DVec2, DVec3};

use super::{Geometry, LeafShape};
use crate::convert::widen;

/// A round shape has this many sides, which lie within 0.5% of its radius.
const SECTORS: u32 = 32;

/// Counter-clockwise, seen from outside.
#[derive(Clone, Default)]
pub(crate) struct Triangles(pub Vec<[DVec3; 3]>);

impl Triangles {
    pub fn iter(&self) -> impl Iterator<Item = [DVec3; 3]> + Clone {
        self.0.iter().copied()
    }

    /// A mirror would turn them inside-out, so their winding is put right.
    pub fn mapped(mut self, map: DAffine3) -> Self {
        let is_mirror = map.matrix3.determinant() < 0.0;
        for triangle in &mut self.0 {
            let [a, b, c] = triangle.map(|corner| map.transform_point3(corner));
            *triangle = if is_mirror { [a, c, b] } else { [a, b, c] };
        }
        self
    }

    fn add_quad(&mut self, [a, b, c, d]: [DVec3; 4]) {
        let has_area = |[a, b, c]: &[DVec3; 3]| a != b && b != c && c != a;
        self.0.extend([[a, b, c], [a, c, d]].into_iter().filter(has_area));
    }
}

impl LeafShape {
    /// A plane gives a square that reaches `plane_size` (m) from its origin.
    pub(crate) fn triangles(&self, plane_size: f64) -> Triangles {
        let mut triangles = Triangles::default();
        let square = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        if let Some(facets) = &self.facets {
            let corners = facets.facets.iter().map(|facet| facet.corners.map(|c| c.as_dvec3()));
            triangles.0.extend(corners);
        } else if let Geometry::Cuboid { half_extents } = self.geometry {
            for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
                let [normal, u, v] = [0, 1, 2].map(|next| DVec3::AXES[(axis + next) % 3]);
                let corner = |[s, t]: [f64; 2]| (normal + u * s) * sign + v * t;
                triangles.add_quad(square.map(|at| corner(at) * widen(half_extents)));
            }
        } else if self.geometry == Geometry::Plane {
            triangles.add_quad(square.map(|[z, x]| DVec3::new(x, 0.0, z) * plane_size));
        }
        for pair in self.geometry.profile(SECTORS / 4).windows(2) {
            for sector in 0..SECTORS {
                let at = |point: DVec2, sector: u32| {
                    let (sin, cos) =
                        libm::sincos(TAU * f64::from(sector % SECTORS) / f64::from(SECTORS));
                    DVec3::new(point.x * sin, point.y, point.x * cos)
                };
                let corners = [(0, sector), (0, sector + 1), (1, sector + 1), (1, sector)];
                triangles.add_quad(corners.map(|(end, sector)| at(pair[end], sector)));
            }
        }
        triangles
    }
}

impl Geometry {
    /// Radii and heights from the bottom to the top, with `steps` pieces in each round end. Empty
    /// for a shape that is not turned about the y axis.
    pub(crate) fn profile(self, steps: u32) -> Vec<DVec2> {
        let (half_height, radius, taper) = match self {
            Self::Sphere { radius } => (0.0, radius, 0.0),
            Self::Capsule { half_height, radius, taper } => (half_height, radius, taper),
            Self::Cylinder { half_height, radius } => {
                let size = DVec2::new(radius.into(), half_height.into());
                let corners = [[0.0, -1.0], [1.0, -1.0], [1.0, 1.0], [0.0, 1.0]];
                return corners.map(|corner| DVec2::from(corner) * size).into();
            }
            _ => return Vec::new(),
        };
        let [half_height, radius, taper] = [half_height, radius, taper].map(f64::from);
        let waist = libm::asin(taper);
        let ends = [(-half_height, -FRAC_PI_2, waist), (half_height, waist, FRAC_PI_2)];
        let arc = |(height, from, to): (f64, f64, f64)| {
            (0..=steps).map(move |step| {
                let (sin, cos) =
                    libm::sincos(from + (to - from) * f64::from(step) / f64::from(steps));
                let cos = if cos < 1e-9 { 0.0 } else { cos };
                DVec2::new(cos, sin) * (radius - taper * height) + DVec2::Y * height
            })
        };
        ends.into_iter().flat_map(arc).collect()
    }
}
