//! A T-shirt, or any mesh as cloth, falls in a heap on itself.

use glam::{Quat, Vec3};
use pliant::mesh::{MeshError, Model};
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::{Scene, Triangles};

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    heap(&t_shirt())
}

/// Builds it with another mesh.
pub fn with_mesh(model: Model) -> Result<Scene, MeshError> {
    Ok(heap(&Triangles::fitted(model, 1.0)?)?)
}

fn heap(mesh: &Triangles) -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_triangle_mesh(&mesh.positions, &mesh.triangles)?;
    cloth.set_density(Density::PerArea(0.2))?;
    let attributes = VertexAttributes::default()
        .with_compliance(2e-3)
        .with_shear_compliance(0.02)
        .with_bend_compliance(50_000.0);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;

    let cloth = SoftBodyCreationSettings::new(&cloth.optimize()?)
        .with_rotation(Quat::from_rotation_x(0.05) * Quat::from_rotation_z(0.15))
        .with_position([0.0, 0.2 + mesh.size().y / 2.0, 0.0])
        .with_self_collision(0.006)
        .with_substeps(15)
        .with_linear_damping(1.0)
        .with_friction(0.5)
        .with_vertex_radius(0.003);
    Ok(Scene {
        bodies: vec![cloth],
        colliders: vec![Collider::new(Shape::plane(Vec3::Y)).with_friction(0.5)],
        eye: [0.6, 1.0, 1.7],
        focus: [0.0, 0.42, 0.0],
    })
}

/// A front and a back of square cells. They bulge apart, and meet in the seams, where they are welded.
fn t_shirt() -> Triangles {
    const CELL: f32 = 0.025;
    let is_cloth = |x: i32, y: i32| (-10..10).contains(&x) || y >= 6;
    let bulge = |x: i32, y: i32| {
        let (x, y) = (x.abs() as f32, y as f32);
        let to_armpit = (10.0 - x).max(0.0).hypot((y - 6.0).max(0.0));
        let to_shoulder = (14.0 - y).hypot((4.0 - x).max(0.0));
        0.025 * to_armpit.min(to_shoulder).min(6.0).sqrt()
    };
    let mut mesh = Triangles { positions: Vec::new(), triangles: Vec::new() };
    for (x, y) in
        (-18..18).flat_map(|x| (-14..14).map(move |y| (x, y))).filter(|&(x, y)| is_cloth(x, y))
    {
        for side in [1, -1] {
            let first = mesh.positions.len() as u32;
            let corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)];
            let place =
                |(x, y)| Vec3::new(x as f32 * CELL, y as f32 * CELL, side as f32 * bulge(x, y));
            mesh.positions.extend(corners.map(place));
            let corner = |index: i32| first + (x + y + side * index).rem_euclid(4) as u32;
            mesh.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|face| face.map(corner)));
        }
    }
    mesh
}
