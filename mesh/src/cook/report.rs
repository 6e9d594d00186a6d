//! The pipeline's progress stages and report.

use std::fmt;

/// A stage of the pipeline. `Display` gives a few words for a progress bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CookStage {
    /// Merging vertices and dropping degenerate elements.
    Weld,
    /// Rebuilding the surface.
    Remesh,
    /// Reducing the surface's triangle count.
    Simplify,
    /// Making the collision mesh.
    Tetrahedralize,
    /// Making the simulation mesh.
    Voxelize,
    /// Embedding the collision and render meshes in the simulation mesh.
    Embed,
}

impl CookStage {
    /// Every stage, in order.
    pub const ALL: &[Self] = &[
        Self::Weld,
        Self::Remesh,
        Self::Simplify,
        Self::Tetrahedralize,
        Self::Voxelize,
        Self::Embed,
    ];
}

impl fmt::Display for CookStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Weld => "welding",
            Self::Remesh => "remeshing",
            Self::Simplify => "simplifying",
            Self::Tetrahedralize => "filling with tetrahedra",
            Self::Voxelize => "voxelizing",
            Self::Embed => "embedding",
        })
    }
}

/// What was mended and made. `Display` gives a line for each step, to be read by people.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CookReport {
    pub(super) text: String,
}

impl CookReport {
    pub(super) fn add(&mut self, line: impl fmt::Display) {
        let separator = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{separator}{line}");
    }
}

impl fmt::Display for CookReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
