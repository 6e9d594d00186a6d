//! Each solver setting has its effect. Position iterations are in `solver.rs` too.

use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, BodyPoint, Edge, FixedTimeStep, Vertex};

use crate::attachments::gap;
use crate::rig::*;
use crate::shapes::*;

cases![
    position_iterations_stiffen_attachments,
    no_velocity_iterations_no_friction_or_bounce,
    more_velocity_iterations_settle_an_impact,
    projection_closes_gaps_and_adds_no_velocity,
    cull_distance,
    max_depenetration_velocity,
    linear_attachments,
    manifolds,
    fixed_steps_ignore_the_frame_rate,
    fixed_steps_interpolate,
    fixed_steps_spread_forces_and_targets,
];

/// A 50 kg box hangs from a 1 kg vertex, which hangs from a pin.
fn position_iterations_stiffen_attachments(rig: Rig) -> Outcome {
    let sag = |iterations| {
        let (mut world, body) =
            rig.with(undamped(link(-Vec3::Y, 0.0))?.with_position_iterations(iterations))?;
        let weight = world.add_collider(cuboid([0.1; 3], -Vec3::Y).with_mass(50.0))?;
        world.add_attachment(Attachment::new(body, weight).with_points([1]))?;
        world.run(60).map(|()| -1.0 - world.points(body)[1].y)
    };
    assert_below("sag at 16 iterations, over that at 1", sag(16)? / sag(1)?, 0.1);
    Ok(())
}

fn no_velocity_iterations_no_friction_or_bounce(rig: Rig) -> Outcome {
    for (iterations, drift) in [(0, 0.0), (0, 1e-6), (1, 0.0), (1, 1e-6), (3, 1e-6)] {
        let thrown = undamped(dust([Vertex::new(Vec3::ZERO).with_velocity([1.0, -2.0, 0.0])]))?;
        let (mut world, body) =
            rig.with(thrown.with_gravity_factor(0.0).with_velocity_iterations(iterations))?;
        world.add_collider(
            floor().with_friction(5.0).with_restitution(0.5).with_linear_velocity(Vec3::Z * drift),
        )?;
        world.run(2)?;
        assert_at(
            "velocity",
            world.motions(body)[0],
            if iterations == 0 { Vec3::X } else { Vec3::Y },
            1e-4,
        );
    }
    Ok(())
}

/// A light, spinning box lands on four heavy vertices, which should stop it at once.
fn more_velocity_iterations_settle_an_impact(rig: Rig) -> Outcome {
    let left = |iterations| {
        let feet = [[-0.4, -0.1], [0.4, -0.1], [-0.4, 0.1], [0.4, 0.1]];
        let feet = dust(feet.map(|[x, z]| Vertex::new([x, 0.0, z]).with_inv_mass(1e-4)));
        let (mut world, _) =
            rig.with(undamped(feet)?.with_substeps(1).with_velocity_iterations(iterations))?;
        world.set_gravity(Vec3::ZERO)?;
        let falling = cuboid([0.5, 0.1, 0.5], Vec3::Y * 0.1).with_linear_velocity(Vec3::Y * -0.1);
        let falling =
            world.add_collider(falling.with_angular_velocity([0.0, 0.0, 0.1]).with_mass(1.0))?;
        world.step(DT)?;
        let collider = world.collider(falling)?;
        Outcome::Ok(-collider.linear_velocity()[1] + 0.4 * collider.angular_velocity()[2].abs())
    };
    assert_below("the speed of approach left at 8, over that at 1", left(8)? / left(1)?, 0.2);
    Ok(())
}

/// Two points that share their vertices are pulled apart, so one solve cannot satisfy both.
fn projection_closes_gaps_and_adds_no_velocity(rig: Rig) -> Outcome {
    let outcome = |iterations| {
        let pair =
            undamped(dust([Vertex::new(Vec3::ZERO), Vertex::new(Vec3::X)]))?.with_substeps(1);
        let (mut world, body) = rig.with(pair.with_projection_iterations(iterations))?;
        let points =
            [0.2, 0.8].map(|share| BodyPoint::in_face([0, 1, 1], [share, 1.0 - share, 0.0]));
        let id = world
            .add_attachment(Attachment::new(body, AttachmentTarget::World).with_points(points))?;
        world.set_vertex_velocity(body, 0, Vec3::Z * 6.0)?;
        world.step(DT)?;
        Outcome::Ok((gap(&world, id)?, world.velocities(body)?))
    };
    let [none, one, many] = [outcome(0)?, outcome(1)?, outcome(20)?];
    println!("gaps: {}, {} and {}", none.0, one.0, many.0);
    assert!(none.0 > 0.01 && one.0 < 0.7 * none.0 && many.0 < 1e-5);
    assert!(none.1 == one.1 && none.1 == many.1);
    Ok(())
}

/// A vertex at rest is snatched 1 m by its edge, at a block that is 0.5 m away. A thin one would be found anyway.
fn cull_distance(rig: Rig) -> Outcome {
    for (distance, is_stopped) in [(0.4, false), (0.6, true)] {
        let mut sling = pin_and_weight(Vec3::X * 2.0);
        sling.add_edge_constraint(Edge::new([0, 1]).with_rest_length(1.0));
        let (mut world, body) =
            rig.with(undamped(sling)?.with_gravity_factor(0.0).with_cull_distance(distance))?;
        world.add_collider(cuboid([0.6, 1.0, 1.0], Vec3::X * 0.9))?;
        world.step(DT)?;
        assert_eq!(world.points(body)[1].x > 1.499, is_stopped, "at {distance} m");
    }
    Ok(())
}

/// Contacts push at half the limit.
fn max_depenetration_velocity(rig: Rig) -> Outcome {
    for (limit, drift, height) in
        [(None, 0.0, 0.0), (Some(1.2), 0.0, -0.2), (Some(1.2), 1e-6, -0.2)]
    {
        let (mut world, body) =
            rig.with(particle(Vec3::Y * -0.5)?.with_max_depenetration_velocity(limit))?;
        world.add_collider(floor().with_linear_velocity(Vec3::X * drift))?;
        world.run(30)?;
        assert_near("height after 0.5 s", world.points(body)[0].y, height, 1e-4);
    }
    Ok(())
}

/// A vertex and a ball of 1 kg each whirl round each other, 0.17 rad a step. Stale levers turn the
/// joint's pull into a false torque.
fn linear_attachments(rig: Rig) -> Outcome {
    let kept = |is_linear, spin: f32| {
        let (mut world, body) = rig
            .with(particle(Vec3::X * 0.25)?.with_linear_attachments(is_linear).with_substeps(40))?;
        world.set_gravity(Vec3::ZERO)?;
        world.set_vertex_velocity(body, 0, Vec3::Y * 0.25 * spin)?;
        let ball = sphere(0.5, Vec3::X * -0.25).with_linear_velocity(Vec3::Y * -0.25 * spin);
        let ball = world.add_collider(ball.with_angular_velocity(Vec3::Z * spin).with_mass(1.0))?;
        let joint = world.add_attachment(Attachment::new(body, ball).with_points([0]))?;
        world.run(10)?;
        assert_below("gap", gap(&world, joint)?, 1e-3);
        let (ball, momentum) =
            (world.collider(ball)?, world.points(body)[0].cross(world.motions(body)[0]));
        let orbit = Vec3::from(ball.position()).cross(ball.linear_velocity().into());
        Outcome::Ok((momentum.z + orbit.z + 0.1 * ball.angular_velocity()[2]) / (0.225 * spin))
    };
    assert_near("angular momentum kept", kept(false, 10.0)?, 1.0, 0.005);
    assert_near("with the linear solve, slowly", kept(true, 0.5)?, 1.0, 0.005);
    let linear = kept(true, 10.0)?;
    assert!((linear - 1.0).abs() > 0.02, "{linear}");
    Ok(())
}

/// A vertex flies 1 cm past a ball. A plane that lasts the step is in its way, and a fresh point is not.
fn manifolds(rig: Rig) -> Outcome {
    for has_manifolds in [true, false] {
        let flying =
            undamped(dust([Vertex::new([-0.1, 0.11, 0.0]).with_velocity(Vec3::X * 12.0)]))?;
        let (mut world, body) =
            rig.with(flying.with_gravity_factor(0.0).with_manifolds(has_manifolds))?;
        world.add_collider(sphere(0.1, Vec3::ZERO))?;
        world.run(2)?;
        assert_eq!(world.motions(body)[0].y > 1.0, has_manifolds);
        assert!(has_manifolds || world.motions(body)[0] == Vec3::X * 12.0);
    }
    let (mut world, body) =
        rig.with(foam(1.0)?.with_position(Vec3::Y * 0.3).with_manifolds(false))?;
    world.add_collider(floor())?;
    world.run(60)?;
    assert_near("a cube without them", world.bounds(body)?.min()[1], 0.0, 1e-4);
    Ok(())
}

fn fixed_steps_ignore_the_frame_rate(rig: Rig) -> Outcome {
    let after = |length, frames: &[f32]| {
        let (mut world, _) = rig.with(swinging_cloth(6)?)?;
        world.set_fixed_time_step(FixedTimeStep::new(length).with_max_steps(6))?;
        frames.iter().try_for_each(|&dt| world.step(dt)).map(|()| state(&world))
    };
    let twelve = after(0.0, &[DT; 12])?;
    assert!(after(DT, &[DT; 12])? == twelve && after(DT, &[0.1, 0.1])? == twelve);
    assert!(after(DT, &[0.004; 51])? == twelve);
    assert!(after(DT, &[5.0, 0.1])? == twelve, "time beyond the limit is dropped");
    assert!(after(0.0, &[0.1, 0.1])? != twelve);
    Ok(())
}

fn fixed_steps_interpolate(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?.with_gravity_factor(0.0))?;
    world.set_vertex_velocity(body, 0, Vec3::X)?;
    world.set_fixed_time_step(FixedTimeStep::new(0.1))?;
    assert_says(world.interpolated_positions(body), &["interpolation is off"]);
    world.set_fixed_time_step(FixedTimeStep::new(0.1).with_interpolation(true))?;
    let mut time = 0.0f32;
    for dt in [0.03, 0.03, 0.07, 0.01, 0.25, 0.04] {
        world.step(dt)?;
        time += dt;
        assert_near(
            "one step late",
            world.interpolated_positions(body)?[0][0],
            (time - 0.1).max(0.0),
            1e-5,
        );
    }
    Ok(())
}

fn fixed_steps_spread_forces_and_targets(rig: Rig) -> Outcome {
    for frame in [0.025, 0.4] {
        let (mut world, body) =
            rig.with(undamped(pin_and_weight(Vec3::Y))?.with_gravity_factor(0.0))?;
        world.set_fixed_time_step(FixedTimeStep::new(0.1).with_interpolation(true))?;
        let mover = world.add_collider(sphere(0.1, Vec3::Z * 9.0))?;
        world.move_pin(body, 0, Vec3::X * 4.0)?;
        world.move_collider(mover, Vec3::Z * 5.0, [0.0, 0.0, 0.0, 1.0])?;
        for _ in 0..(0.4f32 / frame).round() as u32 {
            world.add_force(body, Vec3::Y * 2.0)?;
            world.add_vertex_force(body, 1, Vec3::Z)?;
            world.step(frame)?;
        }
        assert_at("the velocity after 0.4 s", world.motions(body)[1], [0.0, 0.8, 0.4], 1e-5);
        assert_at("the pin", world.points(body)[0], Vec3::X * 4.0, 1e-6);
        assert_eq!(world.collider_position(mover)?, [0.0, 0.0, 5.0]);
        let before_last_step = world.interpolated_positions(body)?[0][0];
        assert_near(
            "the pin a step earlier",
            before_last_step,
            if frame > 0.1 { 3.0 } else { 4.0 },
            1e-4,
        );
    }
    Ok(())
}
