//! Vertices and settings can be read and changed between steps.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use pliant::{
    Error, SoftBodyCreationSettings, SoftBodySharedSettings, Vertex, VertexAttributes, Volume,
};

use crate::rig::*;
use crate::shapes::*;

cases![
    starts_in_the_pose_asked_for,
    vertices_keep_their_order,
    bounds_follow_an_edit,
    pinning_stops_and_unpinning_frees,
    moved_pin_drags_its_body,
    pin_keeps_its_velocity,
    body_carried_far_by_edits_stays_precise,
    setters_match_creation_settings,
    normals_of_a_ball_point_outwards,
    volume_of_faces_or_tetrahedra,
];

fn starts_in_the_pose_asked_for(rig: Rig) -> Outcome {
    let pair =
        dust([Vertex::new(Vec3::X).with_velocity(Vec3::X * 2.0), Vertex::new(Vec3::X * 3.0)]);
    let turned = undamped(pair)?.with_rotation(Quat::from_rotation_z(FRAC_PI_2) * 3.0);
    let (world, body) = rig.with(turned.with_position([5.0, 0.0, 7.0]).with_user_data(42))?;
    assert_at("position", world.points(body)[0], [5.0, 1.0, 7.0], 1e-6);
    assert_at("velocity", world.motions(body)[0], [0.0, 2.0, 0.0], 1e-6);
    assert_at("the body's position", world.soft_body_position(body)?, [5.0, 2.0, 7.0], 1e-6);
    assert_eq!(world.parameters(body)?.user_data(), 42);
    Ok(())
}

fn vertices_keep_their_order(rig: Rig) -> Outcome {
    let start = |i: u32| Vec3::new((i * 611 % 2_500) as f32 * 0.01, (i % 13) as f32, 0.0);
    let velocity = |i: u32| Vec3::Z * i as f32 * 0.001;
    let dust = dust((0..2_500).map(|i| Vertex::new(start(i)).with_velocity(velocity(i))));
    let (mut world, body) = rig.with(undamped(dust)?.with_gravity_factor(0.0).with_substeps(5))?;
    world.step(1.0)?;
    let mut buffer = vec![[0.0; 3]; 2_500];
    world.read_positions(body, &mut buffer)?;
    for (i, (position, motion)) in (0..).zip(buffer.into_iter().zip(world.motions(body))) {
        assert_at("position", position, start(i) + velocity(i), 1e-5);
        assert_at("velocity", motion, velocity(i), 1e-6);
    }
    Ok(())
}

fn bounds_follow_an_edit(rig: Rig) -> Outcome {
    let pair = dust([Vertex::new(Vec3::ZERO), Vertex::new(Vec3::ONE)]);
    let (mut world, body) = rig.with(undamped(pair)?.with_gravity_factor(0.0))?;
    world.step(DT)?;
    world.set_vertex_position(body, 1, [-2.0, 0.5, 0.0])?;
    for _ in 0..2 {
        assert_at("min", world.bounds(body)?.min(), [-2.0, 0.0, 0.0], 1e-6);
        assert_at("max", world.bounds(body)?.max(), [0.0, 0.5, 0.0], 1e-6);
        world.step(DT)?;
    }
    Ok(())
}

fn pinning_stops_and_unpinning_frees(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    world.run(10)?;
    world.set_inv_mass(body, 0, 0.0)?;
    let pinned_at = world.points(body)[0];
    world.run(10)?;
    assert_at("the pin", world.points(body)[0], pinned_at, 1e-6);
    world.set_inv_mass(body, 0, 2.0)?;
    assert_eq!(world.inv_mass(body, 0)?, 2.0);
    world.run(60)?;
    assert_near("speed", world.motions(body)[0].y, -G, 1e-3);
    Ok(())
}

fn moved_pin_drags_its_body(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(link(-Vec3::X, 0.0))?.with_gravity_factor(0.0))?;
    for step in 1..=60 {
        let target = Vec3::X * 3.0 * step as f32 * DT;
        world.move_pin(body, 0, target)?;
        world.step(DT)?;
        assert_at("the pin", world.points(body)[0], target, 1e-6);
        assert_at("the weight", world.points(body)[1], target - Vec3::X, 1e-5);
        assert_at("its velocity", world.motions(body)[1], Vec3::X * 3.0, 1e-3);
    }
    world.run(5)?;
    assert_at("the pin, left alone", world.points(body)[0], Vec3::X * 3.0, 1e-5);
    assert!(matches!(world.move_pin(body, 1, Vec3::ZERO), Err(Error::NotPinned { vertex: 1, .. })));
    Ok(())
}

fn pin_keeps_its_velocity(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(link(-Vec3::Y, 0.0))?.with_linear_damping(5.0))?;
    world.set_vertex_velocity(body, 0, Vec3::X)?;
    world.run(60)?;
    assert_at("the pin", world.points(body)[0], Vec3::X, 1e-4);
    Ok(())
}

/// At 10 km, the weight's 0.03 mm a substep would be lost if the origin stayed behind.
fn body_carried_far_by_edits_stays_precise(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.with(undamped(pin_and_weight(Vec3::X))?.with_gravity_factor(0.0))?;
    world.step(DT)?;
    world.set_vertex_position(body, 1, Vec3::X * 10_001.0)?;
    world.set_vertex_velocity(body, 1, Vec3::X * 0.01)?;
    for _ in 0..300 {
        world.set_vertex_position(body, 0, Vec3::X * 10_000.0)?;
        world.step(DT)?;
    }
    assert_near("distance from the pin", world.bounds(body)?.size()[0], 1.05, 0.002);
    Ok(())
}

/// Each setting changes the result, and in the same way when it is set later.
fn setters_match_creation_settings(rig: Rig) -> Outcome {
    let mut ball = ball()?;
    ball.vertices_mut().iter_mut().for_each(|vertex| vertex.set_velocity([2.0, -3.0, 0.0]));
    let ball = SoftBodyCreationSettings::new(&ball.optimize()?)
        .with_allow_sleeping(false)
        .with_position(Vec3::Y * 1.1);
    let result = |(mut world, body): (AnyWorld, _)| {
        world.add_collider(floor())?;
        world.run(10)?;
        world.positions(body)
    };
    let unchanged = result(rig.with(ball.clone())?)?;
    macro_rules! check {
        ($($with:ident, $set:ident, $get:ident, $value:expr;)*) => {$(
            let (mut world, body) = rig.with(ball.clone())?;
            world.$set(body, $value)?;
            assert_eq!(Option::from(world.parameters(body)?.$get()), Some($value));
            let changed = result((world, body))?;
            assert!(changed != unchanged, "{} has no effect", stringify!($set));
            assert!(changed == result(rig.with(ball.clone().$with($value))?)?, stringify!($with));
        )*};
    }
    check! {
        with_substeps, set_substeps, substeps, 9;
        with_position_iterations, set_position_iterations, position_iterations, 3;
        with_linear_damping, set_linear_damping, linear_damping, 1.0;
        with_speed_limit, set_speed_limit, speed_limit, 1.0;
        with_friction, set_friction, friction, 1.0;
        with_restitution, set_restitution, restitution, 1.0;
        with_pressure, set_pressure, pressure, 500.0;
        with_gravity_factor, set_gravity_factor, gravity_factor, 2.0;
        with_vertex_radius, set_vertex_radius, vertex_radius, 0.05;
    }
    Ok(())
}

fn normals_of_a_ball_point_outwards(rig: Rig) -> Outcome {
    let (centre, turn) = (Vec3::new(3.0, 4.0, 5.0), Quat::from_rotation_x(1.0));
    let (world, body) = rig.with(undamped(ball()?)?.with_position(centre).with_rotation(turn))?;
    for (normal, point) in world.normals(body)?.into_iter().zip(world.points(body)) {
        assert_at("normal", normal, point - centre, 0.03);
    }
    Ok(())
}

fn volume_of_faces_or_tetrahedra(rig: Rig) -> Outcome {
    let mut cube = SoftBodySharedSettings::builder();
    cube.append_foam_cube(3, 0.25, 0.0, 0.0)?;
    let (world, body) = rig.with(undamped(cube)?.with_position([1e4, 0.0, 0.0]))?;
    assert_near("a cube", world.volume(body)?, 0.125, 1e-6);

    for corners in [[0, 1, 2, 3], [1, 0, 2, 3]] {
        let mut tetrahedron = dust([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(Vertex::new));
        tetrahedron.add_volume_constraint(Volume::new(corners));
        let (mut world, body) = rig.with(undamped(tetrahedron)?.with_gravity_factor(0.0))?;
        world.run(10)?;
        assert_near("a tetrahedron, in either orientation", world.volume(body)?, 1.0 / 6.0, 1e-6);
        assert_at("its corner", world.points(body)[3], Vec3::Z, 1e-5);
    }
    let (world, body) = rig.with(undamped(sheet(3, 1.0, VertexAttributes::default())?)?)?;
    assert!(matches!(world.volume(body), Err(Error::NoVolume { .. })));
    Ok(())
}
