//! Mesh files, and the pipeline from a render mesh to a solid. Use them through `pliant::mesh`.

#![forbid(unsafe_code)]

mod cook;
mod embed;
mod error;
mod file;
mod spatial;
mod surface;
#[cfg(test)]
mod test_shapes;
mod tetrahedralize;
mod tets;
mod voxel;

pub use cook::{CookReport, CookSettings, CookStage, CookedSolid, Remesh, Simplify};
pub use error::MeshError;
pub use file::{Format, Model};
pub use surface::SurfaceMesh;
pub use tetrahedralize::TetrahedralizeSettings;
pub use tets::TetMesh;
pub use voxel::SimulationMesh;
