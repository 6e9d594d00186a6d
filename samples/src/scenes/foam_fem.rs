//! A benchmark: the cube of `foam_cube` as an elastic solid of 60,835 tetrahedra.

use pliant::{Error, SoftBodyCreationSettings, SoftBodySharedSettings, SolidMaterial};

use crate::Scene;

/// The fewest with which it settles within 20% of the height that it loses with 200.
pub const SUBSTEPS: u32 = 8;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut cube = SoftBodySharedSettings::builder();
    cube.append_solid_block([23; 3], 0.1, SolidMaterial::new(1e6, 0.3).with_density(1_000.0))?;
    let cube = SoftBodyCreationSettings::new(&cube.optimize()?);
    Ok(super::foam_cube::dropped(cube.with_substeps(SUBSTEPS)))
}
