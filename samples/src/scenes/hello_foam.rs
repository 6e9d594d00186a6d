//! A block of foam that falls across a bar: finite elements, with a material in physical units.

use glam::Quat;
use pliant::{Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, SolidMaterial};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    // 4 kPa is a very soft foam. The mass and the substeps follow from the material.
    let material = SolidMaterial::FOAM.with_youngs_modulus(4e3);
    let mut foam = SoftBodySharedSettings::builder();
    foam.append_solid_block([20, 4, 8], 0.1, material)?;
    let foam = SoftBodyCreationSettings::new(&foam.optimize()?).with_position([0.0, 1.5, 0.0]);

    // A capsule lies along y, so a quarter turn lays it down.
    let bar = Collider::new(Shape::capsule(0.9, 0.25))
        .with_rotation(Quat::from_xyzw(1.0, 0.0, 0.0, 1.0))
        .with_position([0.0, 0.25, 0.0])
        .with_friction(0.8);
    Ok(Scene {
        bodies: vec![foam],
        colliders: vec![Collider::new(Shape::plane([0.0, 1.0, 0.0])), bar],
        eye: [1.3, 1.7, 3.6],
        focus: [0.0, 0.7, 0.0],
    })
}
