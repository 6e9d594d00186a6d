use glam::DVec3;

use super::{Definition, Softness, length_at_rest, plain_constraint, plain_definition};
use crate::schedule::{Bundling, Pattern};
use crate::{Element, Error};

/// Keeps two vertices at a distance: a spring, or a rigid link at compliance 0.
///
/// The error is `|b - a| - rest_length`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    vertices: [u32; 2],
    rest_length: Option<f32>,
    softness: Softness,
}

impl Edge {
    /// A rigid edge between two vertices.
    pub fn new(vertices: [u32; 2]) -> Self {
        Self { vertices, rest_length: None, softness: Softness::default() }
    }

    /// Sets the length to keep (m, 0 or more). The default is the length in the built pose.
    #[must_use]
    pub fn with_rest_length(self, length: f32) -> Self {
        Self { rest_length: Some(length), ..self }
    }

    plain_constraint!(rest_length, "m/N");

    /// Its vertices, as they were given.
    pub fn vertices(&self) -> [u32; 2] {
        self.vertices
    }
}

impl Definition<2> for Edge {
    #[rustfmt::skip]
    const BUNDLING: Bundling = Bundling {
        patterns: &[
            // A quad with both diagonals, and with one. That is one triangle and then the other, since
            // most orders make a mesh stiffer one way than another.
            Pattern { members: &[&[0, 1], &[2, 3], &[0, 2], &[1, 3], &[0, 3], &[1, 2]] },
            Pattern { members: &[&[0, 1], &[1, 3], &[0, 3], &[0, 2], &[2, 3]] },
            // A cube, a square and a triangle.
            Pattern { members: &[
                &[0, 1], &[2, 3], &[4, 5], &[6, 7],
                &[0, 2], &[1, 3], &[4, 6], &[5, 7],
                &[0, 4], &[1, 5], &[2, 6], &[3, 7],
            ] },
            Pattern { members: &[&[0, 1], &[2, 3], &[0, 2], &[1, 3]] },
            Pattern { members: &[&[0, 1], &[1, 2], &[2, 0]] },
            Pattern { members: &[&[0, 1]] },
        ],
        symmetries: &[&[0, 1], &[1, 0]],
    };

    plain_definition!(2);

    fn at_rest(&self, pose: [DVec3; 2], element: Element) -> Result<([u32; 2], f32), Error> {
        Ok((self.vertices, length_at_rest(self.rest_length, pose, element, "rest length")?))
    }
}
