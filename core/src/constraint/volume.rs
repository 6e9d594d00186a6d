use glam::DVec3;

use super::{Definition, Softness, plain_constraint, plain_definition};
use crate::schedule::{Bundling, Pattern};
use crate::surface::tetrahedron_volume;
use crate::{Element, Error};

/// Keeps the volume of a tetrahedron, for foam in Jolt's manner. For a real material, see
/// [`Tetrahedron`](crate::Tetrahedron).
///
/// The error is six times the difference from the rest volume, as in Jolt, so that compliances
/// carry over. The volume is signed: a tetrahedron that is pushed through itself springs back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    vertices: [u32; 4],
    rest_volume: Option<f32>,
    softness: Softness,
}

impl Volume {
    /// An incompressible tetrahedron, in either orientation. It must not be built flat.
    pub fn new(vertices: [u32; 4]) -> Self {
        Self { vertices, rest_volume: None, softness: Softness::default() }
    }

    /// Sets the volume to keep (m³, above 0). The default is the volume in the built pose.
    #[must_use]
    pub fn with_rest_volume(self, volume: f32) -> Self {
        Self { rest_volume: Some(volume), ..self }
    }

    plain_constraint!(rest_volume, "m⁵/N");

    /// Its vertices, as they were given.
    pub fn vertices(&self) -> [u32; 4] {
        self.vertices
    }
}

impl Definition<4> for Volume {
    #[rustfmt::skip]
    const BUNDLING: Bundling = Bundling {
        patterns: &[
            // Six round an edge, three side by side at an edge, and two that share a face.
            Pattern { members: &[
                &[0, 1, 2, 3], &[0, 1, 4, 5], &[0, 1, 6, 7],
                &[0, 1, 3, 4], &[0, 1, 5, 6], &[0, 1, 7, 2],
            ] },
            Pattern { members: &[&[0, 1, 2, 3], &[0, 1, 4, 5], &[0, 1, 3, 4]] },
            Pattern { members: &[&[0, 1, 2, 3], &[0, 1, 3, 4]] },
            Pattern { members: &[&[0, 1, 2, 3]] },
        ],
        // The even permutations, which keep the sign of the volume.
        symmetries: &[
            &[0, 3, 1, 2], &[0, 2, 3, 1], &[0, 1, 2, 3], &[1, 0, 3, 2], &[1, 2, 0, 3], &[1, 3, 2, 0],
            &[2, 0, 1, 3], &[2, 1, 3, 0], &[2, 3, 0, 1], &[3, 0, 2, 1], &[3, 1, 0, 2], &[3, 2, 1, 0],
        ],
    };

    plain_definition!(4);

    fn at_rest(&self, pose: [DVec3; 4], element: Element) -> Result<([u32; 4], f32), Error> {
        let built = tetrahedron_volume(pose);
        // Flat means that rounding the positions to f32 could account for all of its height.
        let reach = pose.iter().map(|point| point.abs().max_element()).fold(0.0, f64::max);
        let [p, q, r] = [1, 2, 3].map(|corner| pose[corner] - pose[0]);
        let base = p.cross(q).length().max(q.cross(r).length()).max(r.cross(p).length());
        if 6.0 * built.abs() <= base * reach * f64::from(f32::EPSILON) {
            return Err(element.degenerate("the tetrahedron is flat"));
        }
        let volume = self.rest_volume.unwrap_or(built.abs() as f32);
        element.positive("rest volume", volume)?;
        let [a, b, c, d] = self.vertices;
        Ok((if built > 0.0 { [a, b, c, d] } else { [a, b, d, c] }, volume))
    }
}
