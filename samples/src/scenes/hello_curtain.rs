//! A pleated curtain comes off its rail, and falls in folds that do not pass through each other.

use glam::Vec3;
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut curtain = SoftBodySharedSettings::builder();
    curtain.append_grid(48, 48, 0.04)?;
    curtain.set_density(Density::PerArea(0.3))?;
    let attributes =
        VertexAttributes::default().with_shear_compliance(0.05).with_bend_compliance(500.0);
    curtain.create_constraints(&[attributes], BendType::Dihedral)?;
    // The constraints keep the flat shape, while the vertices are hung up in pleats.
    let mut curtain = curtain.optimize()?.to_builder();
    for vertex in curtain.vertices_mut() {
        let [x, _, z] = vertex.position();
        vertex.set_position([0.9 * x, 1.1 - z, 0.04 * (16.0 * x).sin() + 0.02 * z]);
    }

    let curtain = SoftBodyCreationSettings::new(&curtain.optimize()?)
        .with_self_collision(0.008)
        .with_substeps(10)
        .with_friction(0.5)
        .with_vertex_radius(0.004);
    Ok(Scene {
        bodies: vec![curtain],
        colliders: vec![Collider::new(Shape::plane(Vec3::Y)).with_friction(0.5)],
        eye: [1.2, 1.3, 2.6],
        focus: [0.0, 0.6, 0.0],
    })
}
