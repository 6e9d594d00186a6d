//! Generalised winding numbers, to second order (Barill, Dickson, Schmidt, Levin and Jacobson,
//! "Fast winding numbers for soups and clouds", 2018).

use std::f64::consts::PI;

use glam::{DMat3, DVec3};

use super::TriangleBvh;

/// A cluster counts as far from this many of its radii on (the paper's beta).
const FAR: f64 = 2.0;

/// The far-field expansion of a cluster of triangles.
#[derive(Clone, Copy, Default)]
pub(super) struct Dipole {
    centre: DVec3,
    far_squared: f64,
    /// The sum of area times normal.
    normal: DVec3,
    /// The sum of area times the outer product of the offset from `centre` and the normal.
    moment: DMat3,
}

impl Dipole {
    pub(super) fn of(triangles: &[[DVec3; 3]]) -> Self {
        let centroid = |&[a, b, c]: &[DVec3; 3]| (a + b + c) / 3.0;
        let centre = triangles.iter().map(centroid).sum::<DVec3>() / triangles.len() as f64;
        let (mut normal, mut moment, mut radius) = (DVec3::ZERO, DMat3::ZERO, 0.0_f64);
        for corners @ &[a, b, c] in triangles {
            let (area, offset) = (0.5 * (b - a).cross(c - a), centroid(corners) - centre);
            normal += area;
            moment += DMat3::from_cols(offset * area.x, offset * area.y, offset * area.z);
            radius = corners.iter().fold(radius, |far, p| far.max(p.distance_squared(centre)));
        }
        Self { centre, far_squared: FAR * FAR * radius, normal, moment }
    }

    fn solid_angle(&self, point: DVec3) -> Option<f64> {
        let r = self.centre - point;
        let squared = r.length_squared();
        (squared > self.far_squared).then(|| {
            let trace = self.moment.x_axis.x + self.moment.y_axis.y + self.moment.z_axis.z;
            let second = trace - 3.0 * r.dot(self.moment * r) / squared;
            (r.dot(self.normal) + second) / (squared * squared.sqrt())
        })
    }
}

impl TriangleBvh {
    /// How often the surface wraps `point`, to within about 0.05: 1 inside a closed surface that
    /// is wound outwards, 0 outside, and in between near a hole.
    pub(crate) fn winding_number(&self, point: DVec3) -> f64 {
        let mut angle = 0.0;
        self.walk(|node, _| {
            let far = self.dipoles[node].solid_angle(point);
            if let Some(far) = far {
                angle += far;
            } else if let Some(leaf) = self.leaf(node) {
                angle += self.corners[leaf].iter().map(|t| solid_angle(point, t)).sum::<f64>();
            }
            far.is_none()
        });
        angle / (4.0 * PI)
    }
}

/// Van Oosterom and Strackee, "The solid angle of a plane triangle", 1983.
fn solid_angle(point: DVec3, &[a, b, c]: &[DVec3; 3]) -> f64 {
    let (a, b, c) = (a - point, b - point, c - point);
    let (la, lb, lc) = (a.length(), b.length(), c.length());
    2.0 * atan2(a.dot(b.cross(c)), la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb)
}

/// A polynomial `atan2`, accurate to 1e-5 and identical on every platform (Abramowitz and Stegun 4.4.47).
fn atan2(y: f64, x: f64) -> f64 {
    let t = y.abs().min(x.abs()) / y.abs().max(x.abs()).max(f64::MIN_POSITIVE);
    let s = t * t;
    let octant =
        t * (0.999866 + s * (-0.3302995 + s * (0.180141 + s * (0.0208351 * s - 0.085133))));
    let quadrant = if y.abs() > x.abs() { 0.5 * PI - octant } else { octant };
    (if x < 0.0 { PI - quadrant } else { quadrant }).copysign(y)
}
