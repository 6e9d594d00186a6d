//! Welding: the first stage of the pipeline.

mod faces;
mod report;
#[cfg(test)]
mod tests;

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::spatial::Bounds;
use crate::{MeshError, SurfaceMesh};
pub use report::WeldReport;

/// How [`SurfaceMesh::weld`] merges vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WeldSettings {
    tolerance: f32,
}

impl WeldSettings {
    /// Merges a vertex into an earlier one that is at most this far away, in the mesh's own units.
    /// Finite and not negative; the default, 0, merges equal positions only.
    #[must_use]
    pub fn with_tolerance(mut self, tolerance: f32) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// See [`Self::with_tolerance`].
    pub fn tolerance(&self) -> f32 {
        self.tolerance
    }
}

/// What [`SurfaceMesh::weld`] returns.
#[derive(Clone, Debug, PartialEq)]
pub struct Welded {
    pub(crate) mesh: SurfaceMesh,
    pub(crate) vertex_map: Vec<Option<u32>>,
    pub(crate) report: WeldReport,
}

impl Welded {
    /// The welded mesh. Vertices and triangles keep their order.
    pub fn mesh(&self) -> &SurfaceMesh {
        &self.mesh
    }

    /// Takes the welded mesh.
    pub fn into_mesh(self) -> SurfaceMesh {
        self.mesh
    }

    /// For each old vertex, the new one in its place, or `None` if no triangle is left there.
    pub fn vertex_map(&self) -> &[Option<u32>] {
        &self.vertex_map
    }

    /// What was mended.
    pub fn report(&self) -> &WeldReport {
        &self.report
    }
}

impl SurfaceMesh {
    /// Merges vertices, then drops triangles without area, repeated triangles (wound either way)
    /// and unused vertices. A closed mesh stays closed where a triangle without area filled a
    /// T-junction: its neighbour is split instead.
    ///
    /// # Errors
    /// The tolerance is negative or not finite.
    pub fn weld(&self, settings: &WeldSettings) -> Result<Welded, MeshError> {
        let tolerance = f64::from(settings.tolerance);
        if !(tolerance >= 0.0 && tolerance.is_finite()) {
            return Err(MeshError::InvalidSetting(format!(
                "the weld tolerance is {tolerance}; it must be finite and not negative"
            )));
        }
        let leaders = if tolerance > 0.0 {
            near_leaders(&self.points, tolerance)
        } else {
            equal_leaders(&self.points)
        };
        let merged = self.triangles.iter().map(|t| t.map(|vertex| leaders[vertex as usize]));
        let mut report = WeldReport::default();
        let triangles = faces::mend(&self.points, merged, &mut report);
        let (mesh, renumbered) = Self::compacted(&self.points, triangles);
        let vertex_map: Vec<_> = leaders.iter().map(|&old| renumbered[old as usize]).collect();
        report.unused_vertices = vertex_map.iter().filter(|new| new.is_none()).count();
        report.merged_vertices = self.points.len() - mesh.points.len() - report.unused_vertices;
        Ok(Welded { mesh, vertex_map, report })
    }

    /// The triangles over only the points that they use, and the new index of each point.
    pub(crate) fn compacted(
        points: &[DVec3],
        mut triangles: Vec<[u32; 3]>,
    ) -> (Self, Vec<Option<u32>>) {
        let mut renumbered = vec![None; points.len()];
        triangles.as_flattened().iter().for_each(|&vertex| renumbered[vertex as usize] = Some(0));
        let mut kept = Vec::new();
        for (new, &point) in renumbered.iter_mut().zip(points).filter(|(new, _)| new.is_some()) {
            *new = Some(kept.len() as u32);
            kept.push(point);
        }
        for vertex in triangles.as_flattened_mut() {
            *vertex = renumbered[*vertex as usize].unwrap_or_default();
        }
        (Self { points: kept, triangles }, renumbered)
    }
}

/// For each point, the first that equals it.
fn equal_leaders(points: &[DVec3]) -> Vec<u32> {
    let mut first = std::collections::HashMap::with_capacity(points.len());
    // Adding zero turns -0 into +0.
    let key = |point: &DVec3| point.to_array().map(|x| (x + 0.0).to_bits());
    points.iter().zip(0..).map(|(point, index)| *first.entry(key(point)).or_insert(index)).collect()
}

/// For each point, the first leader within `tolerance`, or else itself. Leaders are farther apart
/// than that, so merges do not chain and a cell of the search grid holds few of them.
fn near_leaders(points: &[DVec3], tolerance: f64) -> Vec<u32> {
    let bounds = Bounds::of(points.iter().copied());
    let width = (2.0 * tolerance).max(1e-15 * bounds.size());
    let mut cells = FxHashMap::<[i64; 3], Vec<u32>>::default();
    let leader = |(&point, index): (&DVec3, u32)| {
        let scaled = (point - bounds.min) / width;
        let low = (scaled - 0.5).floor().as_i64vec3();
        let near = (0..8)
            .filter_map(|i| cells.get(&[low.x + (i & 1), low.y + (i >> 1 & 1), low.z + (i >> 2)]))
            .flatten()
            .filter(|&&other| points[other as usize].distance(point) <= tolerance);
        near.min().copied().unwrap_or_else(|| {
            cells.entry(scaled.floor().as_i64vec3().into()).or_default().push(index);
            index
        })
    };
    points.iter().zip(0..).map(leader).collect()
}
