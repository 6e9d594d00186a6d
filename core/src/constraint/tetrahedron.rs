use glam::DVec3;

use super::{Definition, Softness};
use crate::schedule::{Bundling, Pattern};
use crate::{Element, Error, SolidMaterial, Volume};

/// A finite element of a [`SolidMaterial`], whose rest shape is the built pose.
///
/// With `F` its deformation gradient, `R` the nearest proper rotation and `V` its rest volume, it
/// stores the co-rotated energy `V (mu |F - R|² + lambda (det F - 1)² / 2)`. That has its only
/// minimum at the rest shape, so an element that is crushed or inverted springs back.
///
/// The five that fill a cell of a cooked solid or a [block](crate::SoftBodyBuilder::append_solid_block)
/// are solved as one hexahedron, if they still form a box of one material and fill.
#[doc(alias = "FEM")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tetrahedron {
    pub(crate) vertices: [u32; 4],
    pub(crate) material: SolidMaterial,
    pub(crate) fill: f32,
    /// Whether it is the middle of a grid's cell, which the next four complete.
    pub(crate) begins_cell: bool,
}

impl Tetrahedron {
    /// An element in either orientation. It must not be built flat.
    pub fn new(vertices: [u32; 4], material: SolidMaterial) -> Self {
        Self { vertices, material, fill: 1.0, begins_cell: false }
    }

    /// Gives it another material.
    #[must_use]
    pub fn with_material(self, material: SolidMaterial) -> Self {
        Self { material, ..self }
    }

    /// Sets how much of it the material fills (above 0 and at most 1, default 1). That scales its
    /// mass and its stiffness.
    #[must_use]
    pub fn with_fill(self, fill: f32) -> Self {
        Self { fill, ..self }
    }

    getters! {
        /// Its vertices. In an optimized body the last two are swapped if that makes it positive.
        vertices: [u32; 4];
        /// What it is made of.
        material: SolidMaterial;
        /// How much of it the material fills.
        fill: f32;
    }

    /// Always `None`, since these parts do not give a material.
    pub(super) fn from_parts(_: &[u32], _: f32, _: Softness) -> Option<Self> {
        None
    }
}

impl Definition<4> for Tetrahedron {
    // One element takes far longer to solve than to load, so none is bundled for speed. The second
    // pattern is a hexahedron, which only the schedule makes.
    const BUNDLING: Bundling = Bundling {
        patterns: &[
            Pattern { members: &[&[0, 1, 2, 3]] },
            Pattern {
                members: &[
                    &[0, 5, 3, 6],
                    &[1, 3, 0, 5],
                    &[2, 0, 3, 6],
                    &[4, 6, 5, 0],
                    &[7, 5, 6, 3],
                ],
            },
        ],
        symmetries: &[&[0, 1, 2, 3]],
    };

    fn vertices(&self) -> [u32; 4] {
        self.vertices
    }

    fn softness(&self) -> Softness {
        Softness {
            compliance: self.material.youngs_modulus.recip(),
            damping: self.material.damping,
        }
    }

    fn at_rest(&self, pose: [DVec3; 4], element: Element) -> Result<([u32; 4], f32), Error> {
        Volume::new(self.vertices).at_rest(pose, element)
    }
}
