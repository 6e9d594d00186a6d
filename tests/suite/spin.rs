//! A body's own forces neither turn it nor drive it.

use glam::{Quat, Vec3};
use pliant::{BendType, Collider, Shape, SoftBodyBuilder, SoftBodyCreationSettings};
use pliant::{SolidMaterial, VertexAttributes};

use crate::real::*;
use crate::rig::*;
use crate::shapes::floor;

cases![
    gas_spin_for_a_second,
    a_ball_does_not_drive_itself,
    with_enough_substeps_it_only_topples,
    spin_loss,
    crushed_solids_gain_no_spin,
    a_tied_balloon_does_not_turn,
    balls_roll,
    ball_never_rests,
    rigid_shells_come_to_rest;
    slow:
        gas_spin;
    falls_short:
        a_ball_that_jumps_stays_in_place,
];

fn momentum(world: &AnyWorld, body: pliant::SoftBodyId) -> Outcome<Vec3> {
    Ok(world.mass_properties(body)?.angular_momentum().into())
}

/// It may lose 2% in 5 s, and so its share of that in `steps`.
fn assert_keeps_spin(rig: Rig, body: SoftBodyCreationSettings, steps: usize) -> Outcome {
    let (mut world, body) = rig.with(body.with_linear_damping(0.0))?;
    world.set_gravity(Vec3::ZERO)?;
    let start = momentum(&world, body)?;
    world.run(steps)?;
    let change = momentum(&world, body)?.distance(start) / start.length();
    assert_below("the change of its angular momentum", change, 0.02 * steps as f32 / 300.0);
    Ok(())
}

fn gas_spin(rig: Rig) -> Outcome {
    spin_inflated_balls(rig, 300)
}

fn gas_spin_for_a_second(rig: Rig) -> Outcome {
    spin_inflated_balls(rig, 60)
}

fn spin_inflated_balls(rig: Rig, steps: usize) -> Outcome {
    let ball = inflated(spinning(skin(0.5, 2.0, 1e-4)?, Vec3::Y * 2.0), 300.0)?;
    assert_keeps_spin(rig, ball.with_substeps(10), steps)?;
    let football = inflated(spinning(skin(0.11, 0.43, 0.0)?, Vec3::new(20.0, 5.0, 0.0)), 8e4)?;
    assert_keeps_spin(rig, football, steps)
}

/// How far the manual's ball goes on a level floor in 15 s at 3 kPa, and its speed then.
fn drift(rig: Rig, substeps: u32) -> Outcome<[f32; 2]> {
    let ball = inflated(skin(0.5, 2.0, 1e-4)?, 3e3)?.with_position([0.0, 0.5, 0.0]);
    let (mut world, body) = rig.with(ball.with_substeps(substeps))?;
    world.add_collider(floor())?;
    world.run(900)?;
    let place = Vec3::from(world.soft_body_position(body)?);
    Ok([
        place.x.hypot(place.z),
        Vec3::from(world.mass_properties(body)?.linear_velocity()).length(),
    ])
}

/// It jumps as it swells. So few plain sweeps leave it out of round, and it tumbles like a die.
fn a_ball_does_not_drive_itself(rig: Rig) -> Outcome {
    let [distance, speed] = drift(rig, 10)?;
    assert_below("how far it went, in its own widths", distance, 1.0);
    assert_below("its speed", speed, 0.1);
    Ok(())
}

fn a_ball_that_jumps_stays_in_place(rig: Rig) -> Outcome {
    assert_below("how far it went", drift(rig, 10)?[0], 0.3);
    Ok(())
}

/// It starts on a vertex, so it must topple onto a face.
fn with_enough_substeps_it_only_topples(rig: Rig) -> Outcome {
    assert_below("how far it went", drift(rig, 32)?[0], 0.3);
    Ok(())
}

fn spin_loss(rig: Rig) -> Outcome {
    let mut block = SoftBodyBuilder::default();
    block.append_solid_block([4, 2, 2], 0.04, SolidMaterial::new(1e5, 0.3))?;
    assert_keeps_spin(rig, defaults(spinning(block, Vec3::Y * 10.0))?, 300)?;
    let tumbling = Vec3::new(3.0, 10.0, 1.0);
    assert_keeps_spin(
        rig,
        defaults(spinning(sheet((8, 0.5), 0.2, |_, _| false)?, tumbling))?,
        300,
    )?;
    // This one has several tiles.
    let large = spinning(sheet((36, 4.0), 0.2, |_, _| false)?, Vec3::Y * 2.0);
    assert_keeps_spin(rig, defaults(large)?.with_substeps(5).with_position_iterations(2), 30)?;
    let mut rope = SoftBodyBuilder::default();
    rope.append_line([-0.5, 0.0, 0.0], [0.5, 0.0, 0.0], 10, 0.0)?;
    assert_keeps_spin(rig, defaults(spinning(rope, tumbling))?, 300)
}

fn crushed_solids_gain_no_spin(rig: Rig) -> Outcome {
    let mut cube = SoftBodyBuilder::default();
    cube.append_solid_block([3; 3], 0.2 / 3.0, SolidMaterial::FOAM)?;
    let (mut world, body) = rig.with(defaults(cube)?.with_linear_damping(0.0))?;
    world.set_gravity(Vec3::ZERO)?;
    for (vertex, point) in (0..).zip(world.points(body)) {
        world.set_vertex_position(body, vertex, [point.x + point.y, 0.3 * point.y, point.z])?;
    }
    world.run(20)?;
    let spin = Vec3::from(world.mass_properties(body)?.angular_velocity());
    assert_below("its spin", spin.length(), 0.01);
    Ok(())
}

fn a_tied_balloon_does_not_turn(rig: Rig) -> Outcome {
    let mut balloon = skin(0.25, 0.5, 0.0)?;
    balloon.vertices_mut()[20].set_inv_mass(0.0);
    let (mut world, body) = rig.with(inflated(balloon, 1e3)?.with_allow_sleeping(false))?;
    world.set_gravity(Vec3::ZERO)?;
    let built = world.points(body);
    world.run(60)?;
    // It swells by 2% from the pin, which is 1 cm at the far side.
    assert_below("how far it went", widest_gap(&world.points(body), &built), 0.03);
    Ok(())
}

/// A thin shell has two thirds of `m r²`, so it rolls at 3/5 of `g sin(slope)`.
fn balls_roll(rig: Rig) -> Outcome {
    let slope = 20f32.to_radians();
    let mut ball = SoftBodyBuilder::default();
    ball.append_icosphere(0.5, 3)?;
    ball.set_total_mass(10.0)?;
    ball.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    let normal = Quat::from_rotation_z(slope) * Vec3::Y;
    let ball = inflated(ball, 3e3)?.with_position(normal * 0.505).with_friction(1.0);
    let (mut world, body) = rig.with(ball.with_linear_damping(0.0))?;
    world.add_collider(Collider::new(Shape::plane(normal)).with_friction(1.0))?;
    world.run(45)?;
    let down = Quat::from_rotation_z(slope) * Vec3::NEG_X;
    let speed = down.dot(world.mass_properties(body)?.linear_velocity().into());
    let expected = 0.6 * G * slope.sin();
    assert_near("its acceleration", speed / (45.0 * DT), expected, 0.1 * expected);
    Ok(())
}

fn ball_never_rests(rig: Rig) -> Outcome {
    let ball = defaults(skin(0.5, 2.0, 1e-3)?)?.with_position([0.0, 1.0, 0.0]);
    let (mut world, body) = rig.with(ball.with_pressure(150.0).with_restitution(0.5))?;
    world.add_collider(floor().with_friction(0.5))?;
    world.run(3_600)?;
    assert_below("its top speed", top_speed(&world, body), 0.05);
    Ok(())
}

fn rigid_shells_come_to_rest(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(skin(1.0, 5.0, 0.0)?)?)?;
    world.set_gravity(Vec3::ZERO)?;
    world.add_vertex_impulse(body, 3, [0.003, 0.0, 0.0])?;
    world.run(600)?;
    assert_below("its top speed", top_speed(&world, body), 0.01);
    Ok(())
}
