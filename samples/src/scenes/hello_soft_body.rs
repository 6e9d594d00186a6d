//! A ball that bounces on a box: a closed skin, held up by the gas inside.

use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut ball = SoftBodySharedSettings::builder();
    ball.append_icosphere(1.0, 3)?;
    ball.set_total_mass(5.0)?;
    ball.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    let ball = ball.optimize()?;

    // The pressure is n R T. In this ball's 4.15 m³ it makes 120 Pa, to carry 5 kg.
    let ball = SoftBodyCreationSettings::new(&ball).with_pressure(500.0);
    Ok(Scene {
        bodies: vec![ball.with_position([0.0, 3.0, 0.0])],
        colliders: vec![Collider::new(Shape::cuboid([3.0; 3])).with_position([0.0, -3.0, 0.0])],
        eye: [4.0, 3.8, 7.0],
        focus: [0.0, 1.5, 0.0],
    })
}
