//! Fifty soft toys tumble into a bowl, and pile up on each other.

use glam::{Quat, Vec3};
use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, SolidMaterial, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let kinds = [block([3, 3, 3])?, ball()?, block([6, 2, 2])?, block([4, 1, 4])?];
    let toy = |index: usize| {
        let (level, turn) = ((index / 5) as f32, index as f32 * std::f32::consts::TAU / 5.0);
        let around = Quat::from_rotation_y(turn + 0.6 * level);
        kinds[index % kinds.len()]
            .clone()
            .with_position(around * Vec3::new(0.3, 0.3 + 0.28 * level, 0.0))
            .with_rotation(around * Quat::from_rotation_z(index as f32))
            .with_soft_collision(0.005)
            .with_linear_damping(0.5)
    };

    const SIDE: u32 = 25;
    let height = |index: u32| {
        let [x, z] = [index % SIDE, index / SIDE].map(|cell| (cell as f32 - 12.0) * 0.075);
        0.55 * (3.0 * (x * x + z * z).powf(1.5)).tanh()
    };
    let bowl = Shape::height_field(SIDE, (0..SIDE * SIDE).map(height), [0.075; 2]);
    Ok(Scene {
        bodies: (0..50).map(toy).collect(),
        colliders: vec![Collider::new(bowl).with_friction(0.4)],
        eye: [0.9, 1.9, 1.5],
        focus: [0.0, 0.3, 0.0],
    })
}

fn block(cells: [u32; 3]) -> Result<SoftBodyCreationSettings, Error> {
    let mut block = SoftBodySharedSettings::builder();
    block.append_solid_block(
        cells,
        0.045,
        SolidMaterial::new(1e4, 0.3).with_density(100.0).with_friction(0.5),
    )?;
    Ok(SoftBodyCreationSettings::new(&block.optimize()?))
}

fn ball() -> Result<SoftBodyCreationSettings, Error> {
    let mut ball = SoftBodySharedSettings::builder();
    ball.append_icosphere(0.085, 2)?;
    ball.set_total_mass(0.2)?;
    ball.create_constraints(&[VertexAttributes::default().with_compliance(1e-3)], BendType::None)?;
    Ok(SoftBodyCreationSettings::new(&ball.optimize()?).with_pressure(2.0).with_friction(0.5))
}
