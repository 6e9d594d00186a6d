//! A benchmark: 1,024 of Jolt's level Cosserat rods that share one shape, each clamped at one end.

use pliant::{Error, SoftBodyCreationSettings, SoftBodySharedSettings};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut rod = SoftBodySharedSettings::builder();
    rod.use_jolt_rods();
    rod.append_rod([0.0; 3], [1.0, 0.0, 0.0], 32, 0.0)?;
    rod.vertices_mut()[..2].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    let rod = rod.optimize()?;

    let places = (0..1_024).map(|i| [(i % 32) as f32 * 3.0, 0.0, (i / 32) as f32 * 3.0]);
    Ok(Scene {
        colliders: Vec::new(),
        bodies: places
            .map(|at| {
                SoftBodyCreationSettings::new(&rod)
                    .with_substeps(super::jolt::SUBSTEPS)
                    .with_position(at)
            })
            .collect(),
        eye: [0.5, 0.3, -2.0],
        focus: [0.5, -0.2, 0.0],
    })
}
