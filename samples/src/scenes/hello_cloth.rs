//! A cloth that falls on a sphere: constraints made from faces.

use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(41, 41, 0.1)?;
    cloth.set_density(Density::PerArea(0.2))?;
    // Woven cloth hardly stretches along its threads, but gives along the diagonals.
    let attributes = VertexAttributes::default().with_shear_compliance(0.05);
    cloth.create_constraints(&[attributes], BendType::None)?;
    let cloth = cloth.optimize()?;

    Ok(Scene {
        bodies: vec![SoftBodyCreationSettings::new(&cloth).with_position([0.0, 3.0, 0.0])],
        colliders: vec![Collider::new(Shape::sphere(1.0))],
        eye: [3.4, 4.4, 5.4],
        focus: [0.0, 1.0, 0.0],
    })
}
