//! Benchmarks of soft contacts, with cloth of 0.2 kg/m² whose thickness is a fifth of its spacing.

use glam::{Quat, Vec3};
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, TetherType, VertexAttributes};

use crate::Scene;

/// An upright cloth of 2 m, with `side` vertices a side, collapses on the floor.
pub fn collapse(side: u32) -> Result<Scene, Error> {
    let spacing = 2.0 / (side - 1) as f32;
    let cloth = SoftBodyCreationSettings::new(
        &square(side, spacing, 0, VertexAttributes::default())?.optimize()?,
    )
    .with_rotation(Quat::from_rotation_x(88f32.to_radians()))
    .with_position([0.0, 1.2, 0.0])
    .with_self_collision(spacing / 5.0);
    Ok(on_floor(vec![cloth], None))
}

/// Sheets of 1 m and 21 x 21 vertices fall on a ball, each turned from the last.
pub fn sheets(count: u32) -> Result<Scene, Error> {
    let sheet = SoftBodyCreationSettings::new(
        &square(21, 0.05, 0, VertexAttributes::default())?.optimize()?,
    )
    .with_self_collision(0.01)
    .with_soft_collision(0.01)
    .with_friction(0.5);
    let place = |index: u32| {
        let turned = sheet.clone().with_rotation(Quat::from_rotation_y(0.4 * index as f32));
        turned.with_position([0.0, 0.7 + 0.04 * index as f32, 0.0])
    };
    let ball = Collider::new(Shape::sphere(0.3)).with_position([0.0, 0.3, 0.0]).with_friction(0.5);
    Ok(on_floor((0..count).map(place).collect(), Some(ball)))
}

/// A cloth of 1 m swings from its top edge. Tethers keep it from stretching and wrinkling at few substeps.
pub fn flag(side: u32) -> Result<Scene, Error> {
    let spacing = 1.0 / (side - 1) as f32;
    let attributes = VertexAttributes::default().with_shear_compliance(0.02);
    let cloth = square(side, spacing, side, attributes.with_tether(TetherType::Euclidean))?;
    let cloth = SoftBodyCreationSettings::new(&cloth.optimize()?)
        .with_rotation(Quat::from_rotation_x(1.3))
        .with_position([0.0, 1.5, 0.0])
        .with_self_collision(spacing / 5.0);
    Ok(Scene { colliders: Vec::new(), ..on_floor(vec![cloth], None) })
}

/// Its first `pins` vertices are pinned.
fn square(
    side: u32,
    spacing: f32,
    pins: u32,
    attributes: VertexAttributes,
) -> Result<SoftBodyBuilder, Error> {
    let mut cloth = SoftBodyBuilder::default();
    cloth.append_grid(side, side, spacing)?;
    cloth.set_density(Density::PerArea(0.2))?;
    cloth.vertices_mut()[..pins as usize].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    cloth.create_constraints(&[attributes], BendType::None)?;
    Ok(cloth)
}

fn on_floor(bodies: Vec<SoftBodyCreationSettings>, other: Option<Collider>) -> Scene {
    let colliders = [Collider::new(Shape::plane(Vec3::Y))].into_iter().chain(other).collect();
    Scene { bodies, colliders, eye: [1.6, 1.3, 1.6], focus: [0.0, 0.3, 0.0] }
}
