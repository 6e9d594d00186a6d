//! Forces and impulses follow Newton's second law.

use glam::Vec3;
use pliant::{BodyPoint, SoftBodyId, SolidMaterial, Vertex};

use crate::rig::*;
use crate::shapes::*;

cases![
    body_force_lasts_one_step,
    body_impulse_is_shared_by_mass,
    vertex_forces_add_up,
    vertex_force_finds_its_vertex_in_a_large_body,
    vertex_impulse,
    refused_impulse_reaches_no_carrier,
    force_beyond_an_f32_reads_as_the_largest,
    gravity_and_its_factor,
];

/// Weightless vertices of 1 kg and 4 kg, and a pin.
fn three_vertices(rig: Rig) -> Outcome<(AnyWorld, SoftBodyId)> {
    let vertices =
        [1.0, 0.25, 0.0].map(|inv_mass| Vertex::new(Vec3::X * inv_mass).with_inv_mass(inv_mass));
    rig.with(undamped(dust(vertices))?.with_gravity_factor(0.0))
}

#[track_caller]
fn assert_speeds_along_z(world: &AnyWorld, body: SoftBodyId, expected: [f32; 3]) {
    for (found, expected) in world.motions(body).into_iter().zip(expected) {
        assert_at("velocity", found, Vec3::Z * expected, 1e-5);
    }
}

fn body_force_lasts_one_step(rig: Rig) -> Outcome {
    let (mut world, body) = three_vertices(rig)?;
    world.add_force(body, Vec3::Z * 200.0)?;
    world.add_force(body, Vec3::Z * 100.0)?;
    world.step(0.0)?;
    world.run(3)?;
    assert_speeds_along_z(&world, body, [1.0, 1.0, 0.0]);
    Ok(())
}

fn body_impulse_is_shared_by_mass(rig: Rig) -> Outcome {
    let (mut world, body) = three_vertices(rig)?;
    world.add_impulse(body, Vec3::Z * 10.0)?;
    assert_speeds_along_z(&world, body, [2.0, 2.0, 0.0]);
    world.set_inv_mass(body, 2, 0.2)?;
    world.add_impulse(body, Vec3::Z * 10.0)?;
    world.step(DT)?;
    assert_speeds_along_z(&world, body, [3.0, 3.0, 1.0]);
    Ok(())
}

fn vertex_forces_add_up(rig: Rig) -> Outcome {
    let (mut world, body) = three_vertices(rig)?;
    for vertex in [1, 2, 1] {
        world.add_vertex_force(body, vertex, Vec3::Z * 60.0)?;
    }
    world.run(3)?;
    assert_speeds_along_z(&world, body, [0.0, 0.5, 0.0]);
    Ok(())
}

/// The vertices are in several tiles, in another order than they were added.
fn vertex_force_finds_its_vertex_in_a_large_body(rig: Rig) -> Outcome {
    let scattered = (0..3_000).map(|i| Vertex::new(Vec3::X * (i * 611 % 3_000) as f32 * 0.01));
    let (mut world, body) = rig.with(undamped(dust(scattered))?.with_gravity_factor(0.0))?;
    let speed = |vertex: u32| Vec3::Z * (vertex % 7) as f32;
    for vertex in (0..3_000).rev().filter(|vertex| vertex % 7 != 0) {
        world.add_vertex_force(body, vertex, speed(vertex) / DT)?;
    }
    world.run(2)?;
    for (vertex, velocity) in (0..).zip(world.motions(body)) {
        assert_at("velocity", velocity, speed(vertex), 1e-4);
    }
    Ok(())
}

fn vertex_impulse(rig: Rig) -> Outcome {
    let (mut world, body) = three_vertices(rig)?;
    for vertex in [1, 2, 1] {
        world.add_vertex_impulse(body, vertex, Vec3::Z * 6.0)?;
    }
    assert_speeds_along_z(&world, body, [0.0, 3.0, 0.0]);
    Ok(())
}

/// Each carrier's share is a speed that fits an `f32`, and their sum is not.
fn refused_impulse_reaches_no_carrier(rig: Rig) -> Outcome {
    let mut solid = dust([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(Vertex::new));
    // Each corner has 0.5 kg.
    solid.add_solid(&[[0, 1, 2, 3]], SolidMaterial::FOAM.with_density(12.0));
    let rider = solid.add_collision_vertex(BodyPoint::in_tetrahedron([0, 1, 2, 3], [0.25; 4]));
    let (mut world, body) = rig.with(undamped(solid)?)?;
    assert_says(
        world.add_vertex_impulse(body, rider, Vec3::Z * 3e38),
        &["speed after the impulse"],
    );
    assert_eq!(world.motions(body), [Vec3::ZERO; 5]);
    Ok(())
}

/// Stopping 10³⁶ kg from 10 m/s within 1/60 s takes 6 × 10³⁸ N.
fn force_beyond_an_f32_reads_as_the_largest(rig: Rig) -> Outcome {
    let heavy = Vertex::new(Vec3::Y * 0.05).with_inv_mass(1e-36).with_velocity(Vec3::Y * -10.0);
    let (mut world, body) = rig.with(undamped(dust([heavy]))?.with_contact_reports(true))?;
    world.add_collider(floor())?;
    world.run(1)?;
    assert_eq!(world.contacts(body)?[0].force()[1], f32::MAX);
    Ok(())
}

fn gravity_and_its_factor(rig: Rig) -> Outcome {
    let (mut world, body) = three_vertices(rig)?;
    world.set_gravity(Vec3::Z * 4.0)?;
    world.set_gravity_factor(body, -0.5)?;
    world.run(15)?;
    assert_speeds_along_z(&world, body, [-0.5, -0.5, 0.0]);
    Ok(())
}
