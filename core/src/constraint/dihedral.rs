use std::f32::consts::PI;

use glam::DVec3;

use super::{Definition, Softness, plain_constraint, plain_definition};
use crate::schedule::{Bundling, Pattern};
use crate::{Element, Error};

/// Keeps the angle between two triangles that share an edge, so that cloth resists folding.
///
/// ```text
///       c
///      / \
///     a---b      the hinge is a-b
///      \ /
///       d
/// ```
///
/// The angle is 0 when flat. It is positive when `c` and `d` fold towards the side from which
/// `a`, `b`, `c` run counter-clockwise. The error is the angle minus the rest angle, taken the
/// short way round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dihedral {
    vertices: [u32; 4],
    rest_angle: Option<f32>,
    softness: Softness,
}

impl Dihedral {
    /// A rigid hinge, given as `[a, b, c, d]`.
    pub fn new(vertices: [u32; 4]) -> Self {
        Self { vertices, rest_angle: None, softness: Softness::default() }
    }

    /// Sets the angle to keep (rad, -π to π). The default is the angle in the built pose.
    #[must_use]
    pub fn with_rest_angle(self, angle: f32) -> Self {
        Self { rest_angle: Some(angle), ..self }
    }

    plain_constraint!(rest_angle, "rad/(N m)");

    /// Its vertices, as they were given.
    pub fn vertices(&self) -> [u32; 4] {
        self.vertices
    }

    /// Whether both triangles have an area.
    pub(crate) fn has_angle([a, b, c, d]: [DVec3; 4]) -> bool {
        let rounding = f64::from(f32::EPSILON * f32::EPSILON) * (b - a).length_squared();
        let has_area =
            |wing: DVec3| wing.cross(b - a).length_squared() > rounding * wing.length_squared();
        has_area(c - a) && has_area(d - a)
    }
}

fn angle([a, b, c, d]: [DVec3; 4]) -> f32 {
    let hinge = b - a;
    let normals = [hinge.cross(c - a), (d - a).cross(hinge)];
    libm::atan2(hinge.length() * normals[1].dot(c - a), normals[0].dot(normals[1])) as f32
}

impl Definition<4> for Dihedral {
    #[rustfmt::skip]
    const BUNDLING: Bundling = Bundling {
        patterns: &[
            // The hinges round a vertex that has four, and round one that has six.
            Pattern { members: &[&[0, 1, 2, 4], &[0, 3, 4, 2], &[0, 2, 3, 1], &[0, 4, 1, 3]] },
            Pattern { members: &[
                &[0, 1, 2, 6], &[0, 4, 5, 3], &[0, 2, 3, 1], &[0, 5, 6, 4], &[0, 3, 4, 2], &[0, 6, 1, 5],
            ] },
            Pattern { members: &[&[0, 1, 2, 3]] },
        ],
        // A half turn, which keeps the sign of the angle.
        symmetries: &[&[0, 1, 2, 3], &[1, 0, 3, 2]],
    };

    plain_definition!(4);

    fn at_rest(&self, pose: [DVec3; 4], element: Element) -> Result<([u32; 4], f32), Error> {
        let angle = match self.rest_angle {
            Some(angle) => angle,
            None if Self::has_angle(pose) => angle(pose),
            None => return Err(element.degenerate("one of its triangles has no area")),
        };
        element.require((-PI..=PI).contains(&angle), "rest angle", angle, "from -π to π")?;
        Ok((self.vertices, angle))
    }
}
