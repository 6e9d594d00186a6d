//! A benchmark: a cube of 13,824 vertices, edges and volumes that falls half a metre.

use pliant::{Collider, Error, Shape, SoftBodyCreationSettings, SoftBodySharedSettings};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut cube = SoftBodySharedSettings::builder();
    cube.append_foam_cube(24, 0.1, 0.0, 0.0)?;
    Ok(dropped(
        SoftBodyCreationSettings::new(&cube.optimize()?).with_substeps(super::jolt::SUBSTEPS),
    ))
}

/// `cube` is 2.3 m wide.
pub(super) fn dropped(cube: SoftBodyCreationSettings) -> Scene {
    let floor = Collider::new(Shape::cuboid([50.0, 1.0, 50.0])).with_position([0.0, -1.0, 0.0]);
    Scene {
        bodies: vec![cube.with_position([0.0, 1.15 + 0.5, 0.0])],
        colliders: vec![floor],
        eye: [3.5, 3.5, 6.0],
        focus: [0.0, 1.2, 0.0],
    }
}
