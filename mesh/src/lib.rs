//! Mesh files, and the pipeline from a render mesh to a solid. Use them through `pliant::mesh`.

#![forbid(unsafe_code)]

mod cook;
mod embed;
mod error;
mod facts;
mod file;
mod remesh;
mod simplify;
mod spatial;
mod surface;
#[cfg(test)]
mod test_shapes;
mod tetrahedralize;
mod tets;
mod voxel;
mod weld;

pub use cook::{CookReport, CookSettings, CookStage, CookedSolid, Remesh, Simplify};
pub use error::MeshError;
pub use facts::MeshFacts;
pub use file::{Format, Model};
pub use remesh::RemeshSettings;
pub use simplify::SimplifySettings;
pub use surface::SurfaceMesh;
pub use tetrahedralize::TetrahedralizeSettings;
pub use tets::TetMesh;
pub use voxel::SimulationMesh;
pub use weld::{WeldReport, WeldSettings, Welded};
