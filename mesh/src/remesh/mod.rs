//! Remeshing on a voxel grid: the second stage of the pipeline.

mod contour;
mod field;
#[cfg(test)]
mod model_tests;
mod orient;
mod patch;
mod pieces;
mod sharpen;
#[cfg(test)]
mod tests;
mod thin;

use glam::DVec3;

use crate::spatial::{Bounds, Editor, TriangleBvh};
use crate::{MeshError, SurfaceMesh, WeldSettings};
use field::Field;
use orient::{Role, orient};
use patch::Patch;

const MAX_RESOLUTION: u32 = 512;
/// The least automatic resolution. It thickens a sheet by 0.9% of the model's size on each side.
const MIN_AUTOMATIC: f64 = 56.0;
/// The surface area, in cell faces, that the automatic resolution aims at.
const CELLS_OF_AREA: f64 = 10_000.0;
/// The area that the automatic resolution may go up to, if that resolves thin walls.
const MAX_CELLS_OF_AREA: f64 = 60_000.0;
/// With more surface area than this, the result could pass the limit of 2^24 vertices.
const LIMIT_CELLS_OF_AREA: f64 = 4e6;
/// Where the model's lowest corner is in the grid. Odd fractions keep nodes off its flat faces.
const GRID_OFFSET: DVec3 = DVec3::new(4.437_1, 4.461_3, 4.419_7);
/// A shell with less volume than this, in cells, may be an artefact of the grid.
const TINY_VOLUME: f64 = 8.0;

/// How [`SurfaceMesh::remesh`] samples a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RemeshSettings {
    resolution: Option<u32>,
}

impl RemeshSettings {
    /// The number of cells along the model's longest side, from 1 to 512. The default, `None`,
    /// is at least 56, and more for slender or thin-walled models.
    #[must_use]
    pub fn with_resolution(mut self, resolution: impl Into<Option<u32>>) -> Self {
        self.resolution = resolution.into();
        self
    }

    /// See [`Self::with_resolution`].
    pub fn resolution(&self) -> Option<u32> {
        self.resolution
    }
}

impl SurfaceMesh {
    /// The boundary of the solid that the triangles suggest: closed, manifold and wound outwards,
    /// whatever their holes, winding and overlaps.
    ///
    /// Inside is where the generalised winding number is over a half, once each part is wound
    /// outwards. A part hidden in another that is wound the opposite way is a cavity. Vertices lie
    /// on the model and its sharp edges. Sheets and parts thinner than a cell become about one cell
    /// thick, and gaps narrower than a cell may close.
    ///
    /// # Errors
    /// The resolution is out of range or too high for so much surface, or no triangle has an area.
    pub fn remesh(&self, settings: &RemeshSettings) -> Result<Self, MeshError> {
        if let Some(given) = settings.resolution.filter(|r| !(1..=MAX_RESOLUTION).contains(r)) {
            return Err(MeshError::InvalidSetting(format!(
                "the remesh resolution is {given}; it must be from 1 to {MAX_RESOLUTION}"
            )));
        }
        let mut surface = self.weld(&WeldSettings::default())?.into_mesh();
        if surface.triangles.is_empty() {
            return Err(MeshError::NoVolume("no triangle has an area".into()));
        }
        let bounds = Bounds::of_triangles(&surface);
        surface.points.iter_mut().for_each(|point| *point = (*point - bounds.min) / bounds.size());
        let patches = orient(&mut surface);
        let resolution = choose_resolution(&patches, settings.resolution)?;
        surface.points.iter_mut().for_each(|point| *point = *point * resolution + GRID_OFFSET);

        let of_role = |is_sheet: bool| {
            patches.iter().filter(move |(_, role)| (*role == Role::Sheet) == is_sheet).map(|p| &p.0)
        };
        let (boundary, sheets) = (surface.part(of_role(false)), surface.part(of_role(true)));
        let is_closed = of_role(false).all(|patch| patch.is_closed);
        let (mut field, cells) = Field::new(&boundary, is_closed, &sheets);
        let mut contour = contour::trace(&mut field, cells);
        drop_tiny_shells(&mut contour.mesh);
        let mut solid = sharpen::sharpen(contour, &mut field, &surface.points);
        if solid.triangles.is_empty() {
            return Err(MeshError::NoVolume(format!("nothing is left at resolution {resolution}")));
        }
        let cell = bounds.size() / resolution;
        solid.points.iter_mut().for_each(|at| *at = (*at - GRID_OFFSET) * cell + bounds.min);
        Ok(solid)
    }

    /// This welded mesh wound outwards, if it already bounds a solid and so needs no remeshing:
    /// it is closed and manifold, no triangles cross or touch, and no part is buried in another.
    /// Cavities stay cavities. Only the order of the corners within triangles changes.
    ///
    /// It is also `None` for a mesh with fans of thousands of long triangles, where ruling out
    /// crossings would take longer than remeshing.
    pub fn to_clean_solid(&self) -> Option<Self> {
        if self.triangles.iter().any(|&[a, b, c]| a == b || b == c || c == a) {
            return None;
        }
        let mut solid = self.clone();
        let shells = patch::split(&mut solid);
        if shells.is_empty() || !shells.iter().all(|shell| shell.is_closed && shell.volume != 0.0) {
            return None;
        }
        let editor = Editor::new(solid.clone());
        let is_manifold = |vertex| editor.fan(vertex).is_empty() || editor.is_interior(vertex);
        let is_clean = (0..self.points.len() as u32).all(is_manifold)
            && !editor.may_cross_itself()
            && orient(&mut solid).iter().all(|(_, role)| *role == Role::Boundary);
        is_clean.then_some(solid)
    }

    fn part<'a>(&self, patches: impl Iterator<Item = &'a Patch>) -> Self {
        let indices = patches.flat_map(|patch| &patch.triangles);
        Self::compacted(&self.points, indices.map(|&i| self.triangles[i as usize]).collect()).0
    }
}

/// Drops the tiny cavities that are left where the grid closes a gap, and the tiny pieces that it
/// cuts off a ragged edge. A tiny part that stands alone stays.
fn drop_tiny_shells(mesh: &mut SurfaceMesh) {
    let (tiny, mut kept): (Vec<_>, Vec<_>) =
        patch::split(mesh).into_iter().partition(|shell| shell.volume.abs() < TINY_VOLUME);
    if tiny.is_empty() {
        return;
    }
    let large = TriangleBvh::new(&mesh.part(kept.iter()));
    let is_part =
        |shell: &Patch| shell.bounds.size() > 2.5 || !large.is_within(shell.bounds.centre(), 2.0);
    kept.extend(tiny.into_iter().filter(|shell| shell.volume > 0.0 && is_part(shell)));
    let indices = kept.iter().flat_map(|shell| &shell.triangles);
    mesh.triangles = indices.map(|&index| mesh.triangles[index as usize]).collect();
}

/// The resolution for patches of a model of unit size.
fn choose_resolution(patches: &[(Patch, Role)], given: Option<u32>) -> Result<f64, MeshError> {
    let (mut area, mut solid_area, mut volume) = (0.0, 0.0, 0.0);
    for (patch, role) in patches {
        area += patch.area;
        if *role == Role::Sheet {
            area += patch.area;
        } else {
            solid_area += patch.area;
            volume += patch.volume;
        }
    }
    let for_cells = |cells: f64| (cells / area).sqrt();
    let resolution = given.map(f64::from).unwrap_or_else(|| {
        // Two cells across the mean thickness, which is twice the volume over the area.
        let for_walls = solid_area / volume;
        let highest = for_cells(MAX_CELLS_OF_AREA).min(MAX_RESOLUTION.into());
        let for_walls = if for_walls < 1.8 * highest { for_walls.min(highest) } else { 0.0 };
        let wanted = for_cells(CELLS_OF_AREA).max(for_walls).max(MIN_AUTOMATIC);
        wanted.min(for_cells(0.25 * LIMIT_CELLS_OF_AREA)).clamp(1.0, MAX_RESOLUTION.into()).floor()
    });
    let limit = for_cells(LIMIT_CELLS_OF_AREA).floor();
    if resolution > limit {
        return Err(MeshError::InvalidSetting(format!(
            "the remesh resolution is {resolution}; a model with this much surface allows {limit}"
        )));
    }
    Ok(resolution)
}
