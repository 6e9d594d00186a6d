//! Builds a collision mesh from any triangles: weld, remesh, simplify and tetrahedralize, with
//! fallbacks if a stage fails.

use super::{CookReport, CookSettings, CookStage, Remesh, Simplify, tidy};
use crate::embed::LONGEST_EDGE;
use crate::spatial::Bounds;
use crate::voxel::automatic_resolution;
use crate::{MeshError, RemeshSettings, SimplifySettings, SurfaceMesh, TetMesh};
use crate::{TetrahedralizeSettings, WeldSettings};

/// Coarser grids thicken and merge what was too thin to fill.
const AUTOMATIC_RESOLUTIONS: [Option<u32>; 3] = [None, Some(48), Some(24)];
/// The lower bound on the simplifier's edge limit, as a fraction of the model's size. Shorter edges
/// are cheaper to get by halving tetrahedra.
const SHORTEST_LONGEST_EDGE: f64 = 0.04;

pub(super) fn from_surface(
    surface: &SurfaceMesh,
    settings: &CookSettings,
    report: &mut CookReport,
    progress: &mut impl FnMut(CookStage),
) -> Result<TetMesh, MeshError> {
    let welded =
        surface.weld(&WeldSettings::default().with_tolerance(settings.weld_tolerance()))?;
    report.add(format_args!("weld: {}", welded.report()));
    let mut welded = welded.into_mesh();
    if welded.triangles.is_empty() {
        return Err(MeshError::NoVolume("no triangle has an area".into()));
    }
    // Tetrahedra are made positive in `f32`, which is finest at the origin.
    let centre = Bounds::of_triangles(&welded).centre();
    welded.points.iter_mut().for_each(|point| *point -= centre);
    let mut mesh = Attempts { settings, report, progress }.run(welded)?;
    tidy::drop_unused_vertices(&mut mesh);
    mesh.points.iter_mut().for_each(|point| *point += centre);
    Ok(mesh)
}

struct Attempts<'a> {
    settings: &'a CookSettings,
    report: &'a mut CookReport,
    progress: &'a mut dyn FnMut(CookStage),
}

impl Attempts<'_> {
    fn run(&mut self, welded: SurfaceMesh) -> Result<TetMesh, MeshError> {
        let surface = match self.settings.remesh() {
            Remesh::Auto => return self.remesh_if_needed(&welded),
            Remesh::Resolution(resolution) => self.remesh(&welded, Some(resolution))?,
            Remesh::Off => welded.to_clean_solid().unwrap_or(welded),
        };
        self.fill(&surface, self.settings.simplify()).or_else(|error| {
            if self.settings.simplify() != Simplify::Auto {
                return Err(error);
            }
            self.note(&error);
            self.fill(&surface, Simplify::Off)
        })
    }

    fn remesh_if_needed(&mut self, welded: &SurfaceMesh) -> Result<TetMesh, MeshError> {
        let simplify = self.settings.simplify();
        let mut failure = None;
        if let Some(clean) = welded.to_clean_solid() {
            self.report.add("remesh: not needed, the surface bounds a solid");
            match self.fill(&clean, simplify) {
                Ok(mesh) => return Ok(mesh),
                Err(error) => failure = Some(error),
            }
        }
        for resolution in AUTOMATIC_RESOLUTIONS {
            failure.iter().for_each(|error| self.note(error));
            match self.remesh(welded, resolution).and_then(|solid| self.fill(&solid, simplify)) {
                Ok(mesh) => return Ok(mesh),
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.expect("every attempt has failed"))
    }

    fn note(&mut self, failure: &MeshError) {
        self.report.add(format_args!("trying another way, because {failure}"));
    }

    fn remesh(
        &mut self,
        welded: &SurfaceMesh,
        resolution: Option<u32>,
    ) -> Result<SurfaceMesh, MeshError> {
        (self.progress)(CookStage::Remesh);
        let solid = welded.remesh(&RemeshSettings::default().with_resolution(resolution))?;
        let grid = resolution.map(|cells| format!(" at resolution {cells}")).unwrap_or_default();
        self.count(&format!("remesh{grid}"), welded, &solid);
        Ok(solid)
    }

    fn fill(&mut self, surface: &SurfaceMesh, simplify: Simplify) -> Result<TetMesh, MeshError> {
        let settings = SimplifySettings::default();
        let settings = match simplify {
            Simplify::Auto => Some(settings.with_longest_edge(self.longest_edge(surface))),
            Simplify::Triangles(count) => Some(settings.with_target_triangles(count)),
            Simplify::Off => None,
        };
        let mut simplified = None;
        if let Some(settings) = settings {
            (self.progress)(CookStage::Simplify);
            self.count("simplify", surface, simplified.insert(surface.simplify(&settings)?));
        }
        (self.progress)(CookStage::Tetrahedralize);
        simplified.as_ref().unwrap_or(surface).tetrahedralize(&TetrahedralizeSettings::default())
    }

    /// Edges that need no splitting later give fewer and better tetrahedra. The margin allows for
    /// cells that fitting makes smaller.
    fn longest_edge(&self, surface: &SurfaceMesh) -> f32 {
        let resolution =
            self.settings.resolution().unwrap_or_else(|| automatic_resolution(surface));
        (0.9 * LONGEST_EDGE / f64::from(resolution)).max(SHORTEST_LONGEST_EDGE) as f32
    }

    fn count(&mut self, step: &str, before: &SurfaceMesh, after: &SurfaceMesh) {
        let [before, after] = [before, after].map(|mesh| mesh.triangles.len());
        self.report.add(format_args!("{step}: from {before} triangles to {after}"));
    }
}
