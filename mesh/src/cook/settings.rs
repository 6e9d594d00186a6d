//! The pipeline's settings.

/// Whether the surface is rebuilt on a voxel grid, which mends holes, wrong winding and overlaps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Remesh {
    /// Only where the surface needs it, at a resolution that suits it.
    #[default]
    Auto,
    /// Always, with this many voxels along the longest side: 1 to 512.
    Resolution(u32),
    /// Never.
    Off,
}

/// How far the surface is simplified before it is filled with tetrahedra.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Simplify {
    /// As far as keeps it within 0.5% of the model's size, with edges of about a cell.
    #[default]
    Auto,
    /// To about this many triangles: at least 4.
    Triangles(u32),
    /// Not at all.
    Off,
}

/// Settings for [`CookedSolid::cook`](crate::CookedSolid::cook), which checks them. A model that
/// has tetrahedra is neither remeshed nor simplified.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct CookSettings {
    resolution: Option<u32>,
    remesh: Remesh,
    simplify: Simplify,
    weld_tolerance: f32,
    own_tets: bool,
}

impl CookSettings {
    /// The simulation mesh's number of cells along the longest side: 1 to 512. The default, `None`,
    /// gives about 4,000 tetrahedra, at a resolution of at most 64.
    pub fn with_resolution(self, resolution: impl Into<Option<u32>>) -> Self {
        Self { resolution: resolution.into(), ..self }
    }

    /// The default is [`Remesh::Auto`].
    pub fn with_remesh(self, remesh: Remesh) -> Self {
        Self { remesh, ..self }
    }

    /// The default is [`Simplify::Auto`].
    pub fn with_simplify(self, simplify: Simplify) -> Self {
        Self { simplify, ..self }
    }

    /// The distance, in the model's units and at least 0, within which vertices of a surface are
    /// merged. The default, 0, merges equal positions only.
    pub fn with_weld_tolerance(self, weld_tolerance: f32) -> Self {
        Self { weld_tolerance, ..self }
    }

    /// Whether to simulate the model's own tetrahedra, which it must then have, in place of voxels.
    /// A graded mesh needs many substeps. The default is `false`.
    pub fn with_own_tets(self, own_tets: bool) -> Self {
        Self { own_tets, ..self }
    }

    /// See [`with_resolution`](Self::with_resolution).
    pub fn resolution(&self) -> Option<u32> {
        self.resolution
    }

    /// See [`with_remesh`](Self::with_remesh).
    pub fn remesh(&self) -> Remesh {
        self.remesh
    }

    /// See [`with_simplify`](Self::with_simplify).
    pub fn simplify(&self) -> Simplify {
        self.simplify
    }

    /// See [`with_weld_tolerance`](Self::with_weld_tolerance).
    pub fn weld_tolerance(&self) -> f32 {
        self.weld_tolerance
    }

    /// See [`with_own_tets`](Self::with_own_tets).
    pub fn uses_own_tets(&self) -> bool {
        self.own_tets
    }
}
