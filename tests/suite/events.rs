//! What a step tells of its contacts.

use glam::Vec3;
use pliant::{ColliderId, Event, SoftBodyId};

use crate::rig::*;
use crate::shapes::*;

cases![
    contacts_begin_and_end,
    removal_ends_contacts,
    contacts_have_points_normals_and_forces,
    small_sensor_meets_a_face
];

/// Whether each began, and between what.
fn told(world: &AnyWorld) -> Vec<(bool, SoftBodyId, ColliderId)> {
    let plain = |event: &Event| match *event {
        Event::ContactBegan { body, collider, .. } => (true, body, collider),
        Event::ContactEnded { body, collider, .. } => (false, body, collider),
        _ => panic!("{event:?}"),
    };
    world.events().iter().map(plain).collect()
}

/// A fall of 0.2 m takes 12.1 steps. Bodies of one tile and of several have kernels of their own.
fn contacts_begin_and_end(rig: Rig) -> Outcome {
    for (side, drift) in [(3, 0.0), (33, 0.0), (3, 1e-6)] {
        let (mut world, body) =
            rig.with(settings(cloth(side, 0.1, 1.0)?)?.with_position(Vec3::Y * 0.2))?;
        let ground = world.add_collider(floor().with_linear_velocity(Vec3::X * drift))?;
        let mut log = Vec::new();
        for step in 1..=30 {
            if step == 25 {
                world.add_impulse(body, Vec3::Y * 3.0)?;
            }
            // Submitted steps tell the same.
            if step % 2 == 0 {
                world.step(DT)?
            } else {
                world.submit_step(DT).and_then(|()| world.finish_step())?
            }
            log.extend(told(&world).into_iter().map(|event| (step, event)));
        }
        assert_eq!(log, [(13, (true, body, ground)), (25, (false, body, ground))]);
    }
    Ok(())
}

fn removal_ends_contacts(rig: Rig) -> Outcome {
    let (mut world, first) = rig.with(particle(Vec3::ZERO)?)?;
    let second = world.add_soft_body(particle(Vec3::X)?)?;
    let ground = world.add_collider(floor())?;
    world.step(DT)?;
    assert_eq!(told(&world), [(true, first, ground), (true, second, ground)]);
    world.remove_soft_body(first)?;
    world.set_enabled(second, false)?;
    world.step(DT)?;
    assert_eq!(told(&world), [(false, first, ground)]);
    world.remove_collider(ground)?;
    world.step(DT)?;
    assert_eq!(told(&world), [(false, second, ground)]);
    Ok(())
}

/// A 1 kg vertex of radius 0.1 sticks on a slope, far from the origin.
fn contacts_have_points_normals_and_forces(rig: Rig) -> Outcome {
    let (normal, foot) = (Vec3::new(0.6, 0.8, 0.0), Vec3::new(30.0, 5.0, -20.0));
    for drift in [0.0, 1e-6] {
        let vertex =
            particle(Vec3::ZERO)?.with_position(foot + normal * 0.1).with_vertex_radius(0.1);
        let (mut world, body) = rig.with(vertex.with_friction(1.0))?;
        let ball = sphere(2.0, foot - normal * 2.0).with_friction(1.0);
        let ball = world.add_collider(ball.with_linear_velocity(Vec3::Z * drift))?;
        assert_says(world.contacts(body), &["contact reporting is off", "with_contact_reports"]);
        world.set_contact_reports(body, true)?;
        world.run(5)?;
        let &[contact] = world.contacts(body)? else { panic!("{:?}", world.contacts(body)) };
        assert_eq!((contact.vertex(), contact.collider(), contact.is_sensor()), (0, ball, false));
        assert_at("point", contact.point(), foot, 1e-4);
        assert_at("normal", contact.normal(), normal, 1e-4);
        assert_at("force", contact.force(), Vec3::Y * G, 0.01);
    }
    Ok(())
}

fn small_sensor_meets_a_face(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(cloth(2, 1.0, 1.0)?)?)?;
    let sensor = world.add_collider(sphere(0.05, [0.1, -0.3, 0.2]).with_sensor(true))?;
    let mut log = Vec::new();
    for _ in 0..30 {
        world.step(DT)?;
        log.extend(told(&world));
    }
    assert_eq!(log, [(true, body, sensor), (false, body, sensor)]);
    assert_at("its velocity", centroid(&world.motions(body)), Vec3::Y * -G / 2.0, 1e-4);
    Ok(())
}
