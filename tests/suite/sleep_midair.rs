//! A body that is slow but not in balance neither sleeps nor gets settling damping.

use glam::{Quat, Vec3};
use pliant::{Rod, RodState, SoftBodyCreationSettings, SoftBodyId, Vertex};

use crate::rig::*;
use crate::shapes::*;

cases![
    a_light_cloth_sinks,
    a_slow_throw_keeps_its_parabola,
    it_drifts_on,
    it_spins_on,
    it_slides_down_a_gentle_slope,
    a_pendulum_sleeps_only_at_the_bottom,
    a_spinning_rod_stays_awake,
];

/// A square of cloth of `size` m.
fn square(size: f32) -> Outcome<SoftBodyCreationSettings> {
    Ok(settings(cloth(3, size / 2.0, 0.2 * size * size)?)?.with_allow_sleeping(true))
}

/// How far a body gets from rest in `time`, with the default linear damping of 0.1 /s.
fn fall(acceleration: f32, time: f32) -> f32 {
    acceleration / 0.1 * (time - (1.0 - (-0.1 * time).exp()) / 0.1)
}

fn centre(world: &AnyWorld, body: SoftBodyId) -> Outcome<Vec3> {
    assert!(!world.is_sleeping(body)?);
    Ok(world.mass_properties(body)?.centre_of_mass().into())
}

fn a_light_cloth_sinks(rig: Rig) -> Outcome {
    for (size, factor) in [(0.3, 0.015), (0.01, 0.015), (0.3, 1e-5)] {
        let (mut world, body) = rig.with(square(size)?.with_gravity_factor(factor))?;
        world.run(120)?;
        let expected = fall(G * factor, 2.0);
        assert_near("its fall", -centre(&world, body)?.y, expected, 0.02 * expected);
    }
    Ok(())
}

/// It slows for a second, and is back after two.
fn a_slow_throw_keeps_its_parabola(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(square(0.3)?.with_linear_damping(0.0))?;
    world.set_gravity(Vec3::Y * -0.02)?;
    world.add_impulse(body, Vec3::Y * 0.02 * world.mass_properties(body)?.mass())?;
    world.run(120)?;
    assert_at("its place", centre(&world, body)?, Vec3::ZERO, 2e-4);
    Ok(())
}

/// In empty space, and on a floor with no friction.
fn adrift(rig: Rig, size: f32, has_floor: bool) -> Outcome<(AnyWorld, SoftBodyId)> {
    let (mut world, body) = rig.with(square(size)?.with_linear_damping(0.0).with_friction(0.0))?;
    match has_floor {
        true => _ = world.add_collider(floor().with_friction(0.0))?,
        false => world.set_gravity(Vec3::ZERO)?,
    }
    Ok((world, body))
}

fn it_drifts_on(rig: Rig) -> Outcome {
    for (size, speed, has_floor) in [(0.3, 1e-3, false), (0.3, 0.01, true), (0.01, 1e-3, true)] {
        let (mut world, body) = adrift(rig, size, has_floor)?;
        world.add_impulse(body, Vec3::X * speed * world.mass_properties(body)?.mass())?;
        world.run(120)?;
        assert_near("its travel", centre(&world, body)?.x, 2.0 * speed, 0.04 * speed);
    }
    Ok(())
}

/// The bounds of a ring hardly change as it turns.
fn it_spins_on(rig: Rig) -> Outcome {
    for has_floor in [false, true] {
        let (mut world, first) = adrift(rig, 0.3, has_floor)?;
        let rim =
            (0..120).map(|i| Quat::from_rotation_y((3.0 * i as f32).to_radians()) * Vec3::X * 0.1);
        let mut ring = dust(rim.map(Vertex::new));
        (0..120).for_each(|i| _ = ring.add_edge_constraint(pliant::Edge::new([i, (i + 1) % 120])));
        let ring = undamped(ring)?.with_allow_sleeping(true).with_friction(0.0);
        let bodies = [first, world.add_soft_body(ring)?];
        for body in bodies {
            for (vertex, point) in (0..).zip(world.points(body)) {
                world.set_vertex_velocity(body, vertex, Vec3::Y.cross(point) * 0.1)?;
            }
        }
        world.run(120)?;
        for body in bodies {
            assert_near("its spin", world.mass_properties(body)?.angular_velocity()[1], 0.1, 0.005);
        }
    }
    Ok(())
}

/// The slope is steeper than its friction by a hundredth.
fn it_slides_down_a_gentle_slope(rig: Rig) -> Outcome {
    for (size, gravity, friction) in [(0.3, G, 0.0), (0.3, 1.62, 0.2), (0.01, 1.62, 0.0)] {
        let (mut world, body) = rig.with(square(size)?.with_friction(friction))?;
        world.add_collider(floor().with_friction(friction))?;
        world.set_gravity(Vec3::new(friction + 0.01, -1.0, 0.0) * gravity)?;
        world.run(120)?;
        let expected = fall(0.01 * gravity, 2.0);
        assert_near("its slide", centre(&world, body)?.x, expected, 0.1 * expected);
    }
    Ok(())
}

/// Each stays below the settling threshold of 10 cm/s.
fn a_pendulum_sleeps_only_at_the_bottom(rig: Rig) -> Outcome {
    for (length, gravity, angle, must_sleep) in
        [(1.0, G, 0.03, true), (5.0, 1.62, 0.03, true), (0.01, 1.62, 0.5, false)]
    {
        let pendulum = link(Quat::from_rotation_z(angle) * Vec3::NEG_Y * length, 0.0);
        let (mut world, body) = rig.with(settings(pendulum)?.with_allow_sleeping(true))?;
        world.set_gravity(Vec3::Y * -gravity)?;
        world.run(if must_sleep { 600 } else { 120 })?;
        assert_eq!(world.is_sleeping(body)?, must_sleep, "at {length} m");
        if must_sleep {
            assert_near("its angle", world.points(body)[1].x / length, 0.0, 0.005);
        }
    }
    Ok(())
}

fn a_spinning_rod_stays_awake(rig: Rig) -> Outcome {
    for spin in [0.0, 1.0] {
        let mut axle = dust([Vec3::ZERO, Vec3::Z].map(Vertex::new));
        axle.add_rod(Rod::new([0, 1]));
        let (mut world, body) = rig.with(undamped(axle)?.with_allow_sleeping(true))?;
        world.set_gravity(Vec3::ZERO)?;
        let state = RodState::new(world.rod_states(body)?[0].rotation());
        world.set_rod_state(body, 0, state.with_angular_velocity(Vec3::Z * spin))?;
        world.run(45)?;
        assert_eq!(world.is_sleeping(body)?, spin == 0.0);
    }
    Ok(())
}
