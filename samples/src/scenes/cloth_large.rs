//! A benchmark: 65,536 vertices of cloth with dihedral bends, over a sphere and a floor.

use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    variant(256, 1.0)
}

/// Builds the scene with another number of vertices a side, and other bends. Their spacing stays.
pub fn variant(side: u32, bend_compliance: f32) -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(side, side, 0.02)?;
    let attributes = VertexAttributes::default()
        .with_compliance(1e-5)
        .with_shear_compliance(1e-5)
        .with_bend_compliance(bend_compliance);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    let cloth = cloth.optimize()?;

    let floor = Collider::new(Shape::cuboid([50.0, 1.0, 50.0])).with_position([0.0, -2.0, 0.0]);
    Ok(Scene {
        bodies: vec![SoftBodyCreationSettings::new(&cloth).with_position([0.0, 1.5, 0.0])],
        colliders: vec![Collider::new(Shape::sphere(1.0)), floor],
        eye: [3.5, 3.0, 5.5],
        focus: [0.0; 3],
    })
}
