//! Any triangle mesh as cloth, draped over a sphere.

use glam::{Quat, Vec3};
use pliant::mesh::{MeshError, Model};
use pliant::{BendType, Collider, Density, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::{Scene, Triangles};

/// Builds the scene.
pub fn scene(model: Model) -> Result<Scene, MeshError> {
    let mesh = Triangles::fitted(model, 4.0)?;
    let mut cloth = SoftBodySharedSettings::builder();
    // This welds the vertices that the file splits at seams, or the pieces would fall apart.
    cloth.append_triangle_mesh(&mesh.positions, &mesh.triangles)?;
    cloth.set_density(Density::PerArea(0.3))?;
    // Triangles that cannot stretch at all fold like paper.
    let attributes = VertexAttributes::default()
        .with_compliance(3e-3)
        .with_shear_compliance(3e-3)
        .with_bend_compliance(50_000.0);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    let cloth = cloth.optimize()?;

    // Lying on its broadest side, a metre above the sphere.
    let thinnest = mesh.size().min_position();
    let cloth = SoftBodyCreationSettings::new(&cloth)
        .with_rotation(Quat::from_rotation_arc(Vec3::AXES[thinnest], Vec3::Y))
        .with_position([0.0, 2.0 + mesh.size()[thinnest] / 2.0, 0.0])
        .with_substeps(20)
        .with_linear_damping(0.5)
        .with_friction(1.0)
        .with_vertex_radius(0.02);
    let floor = Collider::new(Shape::plane([0.0, 1.0, 0.0])).with_position([0.0, -1.0, 0.0]);
    Ok(Scene {
        bodies: vec![cloth],
        colliders: vec![Collider::new(Shape::sphere(1.0)).with_friction(1.0), floor],
        eye: [3.5, 4.0, 5.5],
        focus: [0.0, 0.7, 0.0],
    })
}
