use glam::DVec3;

use super::{Definition, Softness, length_at_rest, plain_constraint, plain_definition};
use crate::schedule::Bundling;
use crate::{Element, Error};

/// Keeps a vertex within reach of a pinned one, so that hanging cloth and rope do not stretch.
///
/// It only pulls, and acts only while its anchor is pinned, or rigidly attached to something that
/// is not dynamic. Jolt calls it a long-range attachment.
#[doc(alias = "LRA")]
#[doc(alias = "long_range_attachment")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tether {
    vertices: [u32; 2],
    max_length: Option<f32>,
    softness: Softness,
}

impl Tether {
    /// A rigid tether, given as `[anchor, vertex]`.
    pub fn new(vertices: [u32; 2]) -> Self {
        Self { vertices, max_length: None, softness: Softness::default() }
    }

    /// Sets the reach (m, 0 or more). The default is the distance in the built pose.
    #[must_use]
    pub fn with_max_length(self, length: f32) -> Self {
        Self { max_length: Some(length), ..self }
    }

    plain_constraint!(max_length, "m/N");

    /// Its vertices, as they were given.
    pub fn vertices(&self) -> [u32; 2] {
        self.vertices
    }
}

impl Definition<2> for Tether {
    /// Tethers are in no tile.
    const BUNDLING: Bundling = Bundling { patterns: &[], symmetries: &[] };

    plain_definition!(2);

    fn at_rest(&self, pose: [DVec3; 2], element: Element) -> Result<([u32; 2], f32), Error> {
        Ok((self.vertices, length_at_rest(self.max_length, pose, element, "maximum length")?))
    }
}
