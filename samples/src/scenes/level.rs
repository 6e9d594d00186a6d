//! A cloth and a foam cube fall on terrain, or on any level mesh.

use glam::Vec3;
use pliant::mesh::{MeshError, Model};
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::{Scene, Triangles};

/// Builds the scene on a height field.
pub fn scene() -> Result<Scene, Error> {
    let height = |i: u32| 0.25 * ((i % 48) as f32 * 0.45).sin() * ((i / 48) as f32 * 0.35).cos();
    over(Shape::height_field(48, (0..48 * 48).map(height), [0.2; 2]), Vec3::Y * 0.25)
}

/// Builds the scene on a level in metres, over its highest corner that is near the middle.
pub fn on_mesh(model: Model) -> Result<Scene, MeshError> {
    let mesh = Triangles::of(&model);
    let corners = mesh.positions.iter().copied();
    let middle = corners.clone().sum::<Vec3>() / mesh.positions.len() as f32;
    let merit = |corner: &Vec3| corner.y - (corner - middle).with_y(0.0).length();
    let spot = corners.max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or_default();
    Ok(over(Shape::triangle_mesh(mesh.positions, mesh.triangles), spot)?)
}

/// The same scene, with each triangle of its level cut into `cuts` squared.
pub fn subdivided(mut scene: Scene, cuts: u32) -> Scene {
    let Shape::TriangleMesh(mesh) = scene.colliders[0].shape() else { return scene };
    let mut corners = Vec::new();
    for triangle in mesh.triangles() {
        let [a, b, c] =
            triangle.map(|vertex| Vec3::from(mesh.vertices()[vertex as usize]).as_dvec3());
        // Neighbours get the same bits on the side that they share.
        let point = |[i, j]: [u32; 2]| {
            ((a * f64::from(cuts - i - j) + b * f64::from(i) + c * f64::from(j)) / f64::from(cuts))
                .as_vec3()
        };
        for (i, j) in (0..cuts).flat_map(|i| (0..cuts - i).map(move |j| (i, j))) {
            corners.extend([[i, j], [i + 1, j], [i, j + 1]].map(point));
            if i + j + 1 < cuts {
                corners.extend([[i + 1, j], [i + 1, j + 1], [i, j + 1]].map(point));
            }
        }
    }
    let triangles = (0..corners.len() as u32).step_by(3).map(|i| [i, i + 1, i + 2]);
    scene.colliders = vec![ground(Shape::triangle_mesh(corners, triangles))];
    scene
}

fn ground(shape: Shape) -> Collider {
    Collider::new(shape).with_friction(1.0)
}

fn over(level: Shape, spot: Vec3) -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(31, 31, 0.08)?;
    cloth.set_density(Density::PerArea(0.3))?;
    cloth.create_constraints(
        &[VertexAttributes::default().with_shear_compliance(0.05)],
        BendType::None,
    )?;
    let mut foam = SoftBodySharedSettings::builder();
    foam.append_foam_cube(6, 0.12, 1e-5, 0.0)?;
    foam.create_constraints(
        &[VertexAttributes::default().with_shear_compliance(1e-5)],
        BendType::None,
    )?;

    let place = |body: &SoftBodySharedSettings, offset: Vec3| {
        let body = SoftBodyCreationSettings::new(body)
            .with_substeps(super::jolt::SUBSTEPS)
            .with_position(spot + offset);
        body.with_friction(1.0).with_linear_damping(1.5).with_vertex_radius(0.005)
    };
    Ok(Scene {
        bodies: vec![
            place(&cloth.optimize()?, Vec3::Y * 0.6),
            place(&foam.optimize()?, Vec3::new(-2.0, 1.0, 0.6)),
        ],
        colliders: vec![ground(level)],
        eye: (spot + Vec3::new(1.6, 2.4, 4.6)).into(),
        focus: (spot + Vec3::new(-0.7, -0.4, 0.0)).into(),
    })
}
