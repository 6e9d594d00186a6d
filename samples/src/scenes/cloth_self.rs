//! A benchmark: an upright cloth of 4,096 vertices collapses into a heap, and collides with itself.

use glam::Quat;
use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

const ROWS: u32 = 64;
const SPACING: f32 = 0.05;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    variant(ROWS)
}

/// Builds the scene with a wider cloth, whose heap is as deep.
pub fn variant(columns: u32) -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(columns, ROWS, SPACING)?;
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;

    let (tilt, half_height) = (88f32.to_radians(), (ROWS - 1) as f32 * SPACING / 2.0);
    let cloth = SoftBodyCreationSettings::new(&cloth.optimize()?)
        .with_substeps(super::jolt::SUBSTEPS)
        .with_rotation(Quat::from_rotation_x(tilt))
        .with_position([0.0, 0.2 + half_height * tilt.sin(), 0.0])
        .with_self_collision(0.01);
    let floor = Collider::new(Shape::cuboid([50.0, 1.0, 50.0])).with_position([0.0, -1.0, 0.0]);
    Ok(Scene {
        bodies: vec![cloth],
        colliders: vec![floor],
        eye: [2.5, 1.5, 2.5],
        focus: [0.0, 0.3, 0.0],
    })
}
