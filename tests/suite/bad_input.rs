//! Bad input to a world gets an error that names it, and changes nothing.

use glam::Vec3;
use pliant::{Collider, Shape, SoftBodyCreationSettings, SoftBodyId};

use crate::rig::*;
use crate::shapes::*;

cases![
    speeds_that_would_overflow_when_turned,
    settings,
    colliders,
    steps,
    vertices_and_forces,
    stale_ids,
    buffers
];

const NOT_FINITE: [f32; 3] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
const NEGATIVE_OR_WORSE: [f32; 3] = [-1.0, f32::NAN, f32::INFINITY];

fn pendulum() -> Outcome<SoftBodyCreationSettings> {
    undamped(link(Vec3::X, 0.0))
}

/// Runs a world that is abused beside one that is not, and expects no difference.
fn abuse(rig: Rig, abuse: impl Fn(&mut AnyWorld, SoftBodyId) -> Outcome) -> Outcome {
    let mut results = Vec::new();
    for is_abused in [true, false] {
        let (mut world, body) = rig.with(pendulum()?)?;
        world.run(5)?;
        if is_abused {
            abuse(&mut world, body)?;
        }
        world.run(5)?;
        let state = (world.positions(body)?, world.velocities(body)?, world.bounds(body)?);
        results.push((state, world.parameters(body)?.clone(), format!("{world:?}")));
    }
    assert_eq!(results[0], results[1]);
    Ok(())
}

#[track_caller]
fn refused<T>(result: Outcome<T>, words: &str) {
    assert_says(result, &[words]);
}

fn settings(rig: Rig) -> Outcome {
    abuse(rig, |world, body| {
        macro_rules! check {
            ($($with:ident, $set:ident, $values:expr, $words:literal;)*) => {$(
                for value in $values {
                    refused(world.add_soft_body(pendulum()?.$with(value)), $words);
                    refused(world.$set(body, value), $words);
                }
            )*};
        }
        check! {
            with_substeps, set_substeps, [0, 10_001, u32::MAX], "substeps";
            with_position_iterations, set_position_iterations, [0, 1_001], "position iterations";
            with_linear_damping, set_linear_damping, NEGATIVE_OR_WORSE, "linear damping";
            with_speed_limit, set_speed_limit, [0.0, -1.0, f32::NAN, f32::INFINITY], "speed limit";
            with_friction, set_friction, NEGATIVE_OR_WORSE, "friction";
            with_restitution, set_restitution, [-0.1, 1.1, f32::NAN], "restitution";
            with_pressure, set_pressure, [-1.0, f32::NAN, f32::INFINITY, 1.0], "pressure";
            with_gravity_factor, set_gravity_factor, NOT_FINITE, "gravity factor";
            with_vertex_radius, set_vertex_radius, NEGATIVE_OR_WORSE, "vertex radius";
        }
        for bad in NOT_FINITE {
            refused(world.add_soft_body(pendulum()?.with_position([0.0, bad, 0.0])), "position");
            refused(
                world.add_soft_body(pendulum()?.with_rotation([bad, 0.0, 0.0, 1.0])),
                "rotation",
            );
            refused(world.set_gravity([0.0, 0.0, bad]), "gravity");
        }
        refused(world.add_soft_body(pendulum()?.with_rotation([0.0; 4])), "rotation");
        Ok(())
    })
}

fn colliders(rig: Rig) -> Outcome {
    abuse(rig, |world, _| {
        let mut check = |collider, words| refused(world.add_collider(collider), words);
        for bad in NEGATIVE_OR_WORSE {
            check(Collider::new(Shape::sphere(bad)), "sphere: radius");
            check(Collider::new(Shape::cuboid([1.0, bad, 1.0])), "half extent");
            check(Collider::new(Shape::capsule(bad, 1.0)), "half height");
            check(Collider::new(Shape::capsule(1.0, bad)), "capsule: radius");
            check(floor().with_friction(bad), "friction");
            check(floor().with_restitution(bad), "restitution");
        }
        for bad in NOT_FINITE {
            check(Collider::new(Shape::plane([bad, 1.0, 0.0])), "normal");
            check(floor().with_position([bad, 0.0, 0.0]), "position");
            check(floor().with_rotation([0.0, 0.0, 0.0, bad]), "rotation");
        }
        check(Collider::new(Shape::plane(Vec3::ZERO)), "normal");
        Ok(())
    })
}

fn steps(rig: Rig) -> Outcome {
    abuse(rig, |world, _| {
        NEGATIVE_OR_WORSE.into_iter().for_each(|dt| refused(world.step(dt), "step: dt"));
        world.step(0.0)
    })
}

fn vertices_and_forces(rig: Rig) -> Outcome {
    abuse(rig, |world, body| {
        let vectors = NOT_FINITE.map(|bad| (0, [0.0, bad, 0.0], "must be finite"));
        let index = (2, [0.0; 3], "vertex 2 is out of range, the body has 2");
        for (vertex, vector, words) in vectors.into_iter().chain([index]) {
            refused(world.set_vertex_position(body, vertex, vector), words);
            refused(world.set_vertex_velocity(body, vertex, vector), words);
            refused(world.move_pin(body, vertex, vector), words);
            refused(world.add_vertex_force(body, vertex, vector), words);
            refused(world.add_vertex_impulse(body, vertex, vector), words);
            refused(world.set_inv_mass(body, vertex, vector[1]), words);
        }
        for (_, vector, _) in vectors {
            refused(world.add_force(body, vector), "force");
            refused(world.add_impulse(body, vector), "impulse");
        }
        refused(world.set_inv_mass(body, 1, -1.0), "vertex 1: inverse mass is -1");
        refused(world.inv_mass(body, u32::MAX), "out of range");
        Ok(())
    })
}

fn stale_ids(rig: Rig) -> Outcome {
    abuse(rig, |world, _| {
        let (body, collider) = (world.add_soft_body(pendulum()?)?, world.add_collider(floor())?);
        world.remove_soft_body(body)?;
        world.remove_collider(collider)?;
        // These take over the places of the removed ones.
        let heirs = (world.add_soft_body(pendulum()?)?, world.add_collider(floor())?);
        let (mut other_world, _) = rig.with(pendulum()?)?;
        let strangers =
            (other_world.add_soft_body(pendulum()?)?, other_world.add_collider(floor())?);
        for (body, collider) in [(body, collider), strangers] {
            refused(world.positions(body), "stale");
            refused(world.velocities(body), "stale");
            refused(world.normals(body), "stale");
            refused(world.bounds(body), "stale");
            refused(world.volume(body), "stale");
            refused(world.set_enabled(body, false), "stale");
            refused(world.set_friction(body, 0.0), "stale");
            refused(world.set_inv_mass(body, 0, 1.0), "stale");
            refused(world.add_impulse(body, Vec3::X), "stale");
            refused(world.remove_soft_body(body), "stale");
            refused(world.collider_position(collider), "stale");
            refused(world.remove_collider(collider), "stale");
        }
        world.remove_soft_body(heirs.0)?;
        world.remove_collider(heirs.1)
    })
}

fn buffers(rig: Rig) -> Outcome {
    abuse(rig, |world, body| {
        for length in [0, 1, 3] {
            let (mut buffer, words) = (vec![[7.0; 3]; length], format!("{length} entries for 2"));
            refused(world.read_positions(body, &mut buffer), &words);
            refused(world.read_velocities(body, &mut buffer), &words);
            refused(world.read_normals(body, &mut buffer), &words);
            assert_eq!(buffer, vec![[7.0; 3]; length]);
        }
        Ok(())
    })
}

fn speeds_that_would_overflow_when_turned(rig: Rig) -> Outcome {
    let (mut fast, turn) = (link(Vec3::X, 0.0), [0.1, 0.2, 0.3, 1.0]);
    let (mut world, body) = rig.with(crate::shapes::settings(fast.clone())?)?;
    fast.vertices_mut()[1].set_velocity([f32::MAX; 3]);
    assert_says(
        world.add_soft_body(crate::shapes::settings(fast)?.with_rotation(turn)),
        &["speed", "range of f32"],
    );
    world.set_vertex_velocity(body, 1, [f32::MAX; 3])?;
    let teleport = pliant::Teleport::new(Vec3::ZERO, Vec3::X).with_rotation(turn);
    assert_says(world.teleport(body, teleport), &["teleport", "speed"]);
    Ok(())
}
