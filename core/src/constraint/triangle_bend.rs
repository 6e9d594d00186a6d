use glam::DVec3;

use super::{Definition, Softness, length_at_rest, plain_constraint, plain_definition};
use crate::schedule::{Bundling, Pattern};
use crate::{Element, Error};

/// Keeps a vertex as far from the line between two neighbours as it was built, so that cloth and
/// rope resist bending (Kelager, Niebe and Erleben, "A triangle bending constraint model for
/// position-based dynamics", 2010).
///
/// ```text
///       v
///      /|\
///     / c \      c is the centroid
///    p-----q
/// ```
///
/// The error is `|v - c|` minus its rest value. It is stiff near straight, where a distance bend is
/// weak. It keeps how much the three are bent, and not which way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TriangleBend {
    vertices: [u32; 3],
    rest_height: Option<f32>,
    softness: Softness,
}

impl TriangleBend {
    /// A rigid bend, given as `[p, v, q]`.
    pub fn new(vertices: [u32; 3]) -> Self {
        Self { vertices, rest_height: None, softness: Softness::default() }
    }

    /// Sets the distance to keep between `v` and the centroid (m, 0 or more). The default is that in
    /// the built pose.
    #[must_use]
    pub fn with_rest_height(self, height: f32) -> Self {
        Self { rest_height: Some(height), ..self }
    }

    plain_constraint!(rest_height, "m/N");

    /// Its vertices, as they were given.
    pub fn vertices(&self) -> [u32; 3] {
        self.vertices
    }
}

impl Definition<3> for TriangleBend {
    const BUNDLING: Bundling =
        Bundling { patterns: &[Pattern { members: &[&[0, 1, 2]] }], symmetries: &[&[0, 1, 2]] };

    plain_definition!(3);

    fn at_rest(&self, [p, v, q]: [DVec3; 3], element: Element) -> Result<([u32; 3], f32), Error> {
        let ends = [v, (p + v + q) / 3.0];
        Ok((self.vertices, length_at_rest(self.rest_height, ends, element, "rest height")?))
    }
}
