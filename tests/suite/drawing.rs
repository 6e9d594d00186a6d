//! Normals and embedded meshes, at the last step and between steps.

use glam::Vec3;
use pliant::{BodyPoint, EmbeddedMesh, FixedTimeStep, Vertex};

use crate::rig::*;
use crate::shapes::{dust, undamped};

cases![normals_and_meshes_are_interpolated, normals_hold_at_any_size];

/// One corner of a face rises by 1 m in a step, of which half is left over.
fn normals_and_meshes_are_interpolated(rig: Rig) -> Outcome {
    let mut face = dust([
        Vertex::new(Vec3::ZERO),
        Vertex::new(Vec3::Z),
        Vertex::new(Vec3::X).with_velocity(Vec3::Y),
    ]);
    face.add_face([0, 1, 2]);
    let (mut world, body) = rig
        .with(undamped(face)?.with_gravity_factor(0.0).with_substeps(1).with_position([5.0; 3]))?;
    let mesh = EmbeddedMesh::new([2, 1, 0].map(BodyPoint::vertex), [[0, 1, 2]])?;
    let [mut positions, mut normals] = [[[0.0; 3]; 3]; 2];
    world.set_fixed_time_step(FixedTimeStep::new(1.0))?;
    assert_says(world.read_interpolated_normals(body, &mut normals), &["interpolation is off"]);
    world.set_fixed_time_step(FixedTimeStep::new(1.0).with_interpolation(true))?;
    world.step(1.5)?;

    let halfway = Vec3::new(-0.5, 1.0, 0.0).normalize();
    world.read_interpolated_normals(body, &mut normals)?;
    assert_at("the body's normal", normals[1], halfway, 1e-5);
    world.read_interpolated_mesh(body, &mesh, &mut positions, &mut normals)?;
    assert_at("the mesh's vertex", positions[0], [6.0, 5.5, 5.0], 1e-5);
    assert_at("the mesh's normal", normals[2], -halfway, 1e-5);
    world.read_mesh(body, &mesh, &mut positions, &mut normals)?;
    assert_at("the vertex after the step", positions[0], [6.0, 6.0, 5.0], 1e-5);
    assert_at("the normal after the step", normals[0], Vec3::new(1.0, -1.0, 0.0).normalize(), 1e-5);
    assert_says(
        world.read_mesh(body, &mesh, &mut positions, &mut normals[1..]),
        &["output buffer"],
    );
    Ok(())
}

/// The last vertex is in no face.
fn normals_hold_at_any_size(rig: Rig) -> Outcome {
    for size in [1e-12, 1.0, 1e12] {
        let mut face =
            dust([Vec3::ZERO, Vec3::Z, Vec3::X, Vec3::Y].map(|it| Vertex::new(it * size)));
        face.add_face([0, 1, 2]);
        let (world, body) = rig.with(undamped(face)?)?;
        let normals = world.normals(body)?;
        assert_at("a normal", normals[0], Vec3::Y, 1e-6);
        assert_eq!(normals[3], [0.0; 3]);
    }
    Ok(())
}
