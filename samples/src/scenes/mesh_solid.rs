//! Any model as a solid of foam, dropped on a floor.

use std::path::Path;

use glam::Vec3;
use pliant::mesh::{CookSettings, CookedSolid, Format, MeshError, Model};
use pliant::{Collider, Shape, SoftBodyCreationSettings, SolidMaterial};

use crate::Scene;

/// The longest side, and the fall, in m.
const SIZE: f32 = 1.0;
const FALL: f32 = 0.5;

/// Cooks a mesh file, centred and scaled. A file of any other name is taken to be cooked already.
pub fn open(path: &Path) -> Result<CookedSolid, MeshError> {
    if Format::from_path(path).is_none() {
        return CookedSolid::load(path)?.centred()?.scaled_to(SIZE);
    }
    CookedSolid::cook(&Model::load(path)?.centred()?.scaled_to(SIZE)?, &CookSettings::default())
}

/// Builds the scene. Its one body carries `solid.embedded_render_mesh()`.
pub fn scene(solid: &CookedSolid) -> Result<Scene, MeshError> {
    let [min, max] = Model::from(solid.render_mesh().clone()).bounds();
    let height = max[1] - min[1];
    let foam = SoftBodyCreationSettings::new(&solid.to_builder(SolidMaterial::FOAM).optimize()?);
    let focus = Vec3::Y * (FALL + height) / 2.0;
    Ok(Scene {
        bodies: vec![foam.with_position([0.0, FALL + height / 2.0, 0.0])],
        colliders: vec![Collider::new(Shape::plane([0.0, 1.0, 0.0])).with_friction(0.8)],
        eye: (focus + Vec3::new(1.6, 0.7, 1.2)).into(),
        focus: focus.into(),
    })
}
