//! The whole pipeline in one call, and its result.

mod body;
mod bridges;
mod collision;
mod placement;
mod report;
mod settings;
mod stored;
#[cfg(test)]
mod tests;
mod tidy;
mod validate;

use crate::embed::{self, Embedded, Embedding};
use crate::voxel::{Neighbours, Voxels, check_resolution};
use crate::{MeshError, Model, SimplifySettings, SimulationMesh, SurfaceMesh, TetMesh};
pub use report::{CookReport, CookStage};
pub use settings::{CookSettings, Remesh, Simplify};

/// A model made ready to simulate as a solid: a simulation mesh, and the collision and render
/// meshes that it drives. It has no material yet, and is in the model's own place and units.
///
/// ```
/// use pliant_mesh::{CookSettings, CookedSolid, Model, TetMesh};
///
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
/// let model = Model::from(TetMesh::new(&corners, &[[0, 1, 2, 3]])?);
/// let solid = CookedSolid::cook(&model, &CookSettings::default().with_resolution(6))?;
/// assert!((solid.simulation_mesh().volume() - 1.0).abs() < 1e-5);
/// assert_eq!(CookedSolid::from_bytes(&solid.to_bytes()?)?, solid);
/// # Ok::<(), pliant_mesh::MeshError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CookedSolid {
    pub(crate) render: SurfaceMesh,
    pub(crate) collision: TetMesh,
    pub(crate) simulation: SimulationMesh,
    /// The embedding of each vertex of `collision`.
    pub(crate) collision_embeddings: Vec<Embedding>,
    /// The embedding of each vertex of `render`.
    pub(crate) render_embeddings: Vec<Embedding>,
    report: CookReport,
}

impl CookedSolid {
    /// Runs every stage: weld, remesh, simplify, tetrahedralize, voxelize and embed. A model's own
    /// tetrahedra take the place of the first four. The same input gives the same result.
    ///
    /// # Errors
    /// A setting is out of range, or the model has no volume.
    pub fn cook(model: &Model, settings: &CookSettings) -> Result<Self, MeshError> {
        Self::cook_with_progress(model, settings, |_| ())
    }

    /// As [`cook`](Self::cook), and calls `progress` as each stage begins. Stages that are not
    /// needed are left out, and some come again if a first attempt fails.
    ///
    /// # Errors
    /// As for [`cook`](Self::cook).
    pub fn cook_with_progress(
        model: &Model,
        settings: &CookSettings,
        mut progress: impl FnMut(CookStage),
    ) -> Result<Self, MeshError> {
        check(model, settings)?;
        let mut report = CookReport::default();
        progress(CookStage::Weld);
        let collision = match model.tets() {
            Some(tets) => tidy::mend(tets, settings.uses_own_tets(), &mut report)?,
            None => collision::from_surface(model.surface(), settings, &mut report, &mut progress)?,
        };

        Self::assemble(model, collision, settings, report, progress)
    }

    /// The last stages alone: voxelizes `collision` at `resolution` (see
    /// [`CookSettings::with_resolution`]), and embeds it and `render` in the voxels. Both meshes must
    /// be in the same place and units.
    ///
    /// # Errors
    /// The resolution is out of range, or the tetrahedra have no volume.
    pub fn embed(
        render: &SurfaceMesh,
        collision: &TetMesh,
        resolution: impl Into<Option<u32>>,
    ) -> Result<Self, MeshError> {
        let settings = CookSettings::default().with_resolution(resolution);
        let (model, mut report) = (Model::from(render.clone()), CookReport::default());
        check(&model, &settings)?;
        let collision = tidy::mend(collision, false, &mut report)?;
        Self::assemble(&model, collision, &settings, report, |_| ())
    }

    fn assemble(
        model: &Model,
        mut collision: TetMesh,
        settings: &CookSettings,
        mut report: CookReport,
        mut progress: impl FnMut(CookStage),
    ) -> Result<Self, MeshError> {
        let render = model.surface().clone();
        let embedded = if settings.uses_own_tets() {
            progress(CookStage::Embed);
            embed::in_itself(collision, &render.points)
        } else {
            progress(CookStage::Voxelize);
            let bridges =
                model.tets().map_or_else(|| bridges::find(&collision, &render), |_| Vec::new());
            if !bridges.is_empty() {
                report.add(format_args!("loose parts tied on: {}", bridges.len()));
            }
            // Each bridge is voxelized as a tetrahedron without volume, which gives a chain of cells.
            let count = collision.tets.len();
            collision.tets.extend(bridges.iter().map(|&[a, b]| [a, a, b, b]));
            let neighbours = Neighbours::of(&collision);
            let voxels = Voxels::new(&collision, &neighbours, settings.resolution())?;
            collision.tets.truncate(count);
            progress(CookStage::Embed);
            embed::in_voxels(collision, &neighbours, voxels, &render.points)
        };
        describe(&embedded, &mut report);
        let Embedded { collision, simulation, collision_embeddings, render_embeddings } = embedded;
        let solid =
            Self { render, collision, simulation, collision_embeddings, render_embeddings, report };
        solid.validate().map_err(MeshError::InvalidMesh)?;
        Ok(solid)
    }

    /// The model's surface, unchanged.
    pub fn render_mesh(&self) -> &SurfaceMesh {
        &self.render
    }

    /// The tetrahedra that follow the surface. Contacts and attachments act on their vertices.
    pub fn collision_mesh(&self) -> &TetMesh {
        &self.collision
    }

    /// The tetrahedra that the solver moves.
    pub fn simulation_mesh(&self) -> &SimulationMesh {
        &self.simulation
    }

    /// What was mended and made.
    pub fn report(&self) -> &CookReport {
        &self.report
    }
}

/// Refuses bad settings before any time is spent.
fn check(model: &Model, settings: &CookSettings) -> Result<(), MeshError> {
    let refuse = |cause: &str| Err(MeshError::InvalidSetting(cause.into()));
    settings.resolution().map_or(Ok(()), check_resolution)?;
    if let Remesh::Resolution(resolution) = settings.remesh() {
        check_resolution(resolution).or_else(|error| refuse(&format!("remesh {error}")))?;
    }
    if let Simplify::Triangles(count) = settings.simplify() {
        SimplifySettings::default().with_target_triangles(count).check()?;
    }
    if !(settings.weld_tolerance() >= 0.0 && settings.weld_tolerance().is_finite()) {
        let tolerance = settings.weld_tolerance();
        return refuse(&format!("weld tolerance {tolerance} is negative or not finite"));
    }
    if settings.uses_own_tets() && model.tets().is_none() {
        return refuse("the model has no tetrahedra of its own to simulate");
    }
    if settings.uses_own_tets() && settings.resolution().is_some() {
        return refuse("a resolution is for voxels, and cannot go with the model's own tetrahedra");
    }
    Ok(())
}

fn describe(Embedded { collision, simulation, .. }: &Embedded, report: &mut CookReport) {
    let counts =
        |mesh: &TetMesh| format!("{} vertices, {} tetrahedra", mesh.points.len(), mesh.tets.len());
    report.add(format_args!("collision mesh: {}", counts(collision)));
    let kind = match simulation.resolution {
        Some(resolution) => format!("resolution {resolution}"),
        None => "the model's own".into(),
    };
    report.add(format_args!("simulation mesh: {}, {kind}", counts(&simulation.mesh)));
}
