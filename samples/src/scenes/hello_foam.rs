//! A block of foam that falls across a bar: edges, and tetrahedra that keep their volume.

use glam::Quat;
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut foam = SoftBodySharedSettings::builder();
    // Soft edges let it squash. Rigid volumes make it bulge when it does.
    let (edge_compliance, volume_compliance) = (5e-4, 0.0);
    foam.append_foam_cube(9, 0.125, edge_compliance, volume_compliance)?;
    // Its edges run along the axes, so diagonals on its faces keep the layers from sliding.
    let skin = VertexAttributes::default().with_shear_compliance(2e-3);
    foam.create_constraints(&[skin], BendType::None)?;
    foam.set_density(Density::PerVolume(50.0))?;
    let foam = foam.optimize()?;

    let foam = SoftBodyCreationSettings::new(&foam)
        .with_position([0.0, 2.0, 0.0])
        .with_substeps(10)
        .with_friction(0.8)
        .with_vertex_radius(0.01);
    // A capsule lies along y, so a quarter turn lays it down.
    let bar = Collider::new(Shape::capsule(0.9, 0.25))
        .with_rotation(Quat::from_xyzw(1.0, 0.0, 0.0, 1.0))
        .with_position([0.15, 0.0, 0.0]);
    Ok(Scene {
        bodies: vec![foam],
        colliders: vec![Collider::new(Shape::plane([0.0, 1.0, 0.0])), bar],
        eye: [1.5, 2.0, 4.2],
        focus: [-0.2, 0.9, 0.0],
    })
}
