//! Colliders, attachments and events hold up under submitted steps, edits, copies and failures.

use glam::{Quat, Vec3};
use pliant::{Attachment, AttachmentTarget, ContactPair, CpuBackend, Event, FixedTimeStep};

use crate::rig::*;
use crate::shapes::*;

cases![
    edits_during_a_step_keep_its_outcome,
    each_event_is_told_once,
    reaction_covers_all_fixed_steps,
    copy_keeps_attachments_and_pairs,
    diverged_body_spares_the_collider_and_its_neighbour,
    thrown_and_dragged_bodies_meet_what_is_beyond,
    sensors_do_not_crowd_out_reports,
];

fn edits_during_a_step_keep_its_outcome(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(framed(5, 0.2, 25.0)?)?;
    let ball = world.add_collider(
        sphere(0.2, Vec3::Y * 0.2).with_rotation([0.1, 0.2, 0.3, 1.0]).with_mass(1.0),
    )?;
    let mover = world.add_collider(sphere(0.1, Vec3::Z * 9.0))?;
    world.move_collider(mover, Vec3::Z * 8.0, Quat::IDENTITY)?;
    world.set_collider(mover, world.collider(mover)?.clone().with_layers(1))?;
    for step in 0..30 {
        world.submit_step(DT)?;
        world.set_collider(ball, world.collider(ball)?.clone().with_user_data(step))?;
        world.finish_step()?;
    }
    assert_near("the ball's height", world.collider_position(ball)?[1], 0.18, 0.03);
    assert_eq!(world.collider_position(mover)?, [0.0, 0.0, 8.0]);
    Ok(())
}

/// Adding an attachment collects the running step, and so does the next submit.
fn each_event_is_told_once(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    let ground = world.add_collider(floor())?;
    world.submit_step(DT)?;
    assert_eq!(world.events(), []);
    world.add_attachment(
        Attachment::new(body, AttachmentTarget::World).with_points([0]).with_compliance(1.0),
    )?;
    world.remove_collider(ground)?;
    world.submit_step(DT)?;
    assert!(matches!(world.events(), [Event::ContactBegan { .. }]));
    poll_until(|| world.poll_step())?;
    world.finish_step()?;
    assert!(matches!(world.events(), [Event::ContactEnded { .. }]));
    world.step(DT)?;
    assert_eq!(world.events(), []);
    Ok(())
}

/// The ball is hit in the first of four steps.
fn reaction_covers_all_fixed_steps(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::X * -0.51)?.with_restitution(1.0))?;
    world.set_gravity(Vec3::ZERO)?;
    world.set_fixed_time_step(FixedTimeStep::new(DT))?;
    world.set_vertex_velocity(body, 0, Vec3::X)?;
    let ball = world.add_collider(sphere(0.5, Vec3::ZERO).with_mass(1.0))?;
    world.step(4.0 * DT)?;
    let reaction = world.collider_reaction(ball)?.expect("it was hit");
    assert_at("impulse", reaction.impulse(), Vec3::X, 1e-4);
    assert_at("translation", reaction.translation(), world.collider_position(ball)?, 1e-6);
    Ok(())
}

fn copy_keeps_attachments_and_pairs(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(framed(5, 0.2, 25.0)?)?;
    let [hung, ghost] =
        [-0.3, 0.2].map(|y| world.add_collider(sphere(0.2, Vec3::Y * y).with_mass(1.0)).unwrap());
    let hook = world.add_attachment(Attachment::new(body, hung).with_points([12]))?;
    world.set_contact_pair(body, ghost, ContactPair::default().with_enabled(false))?;
    world.run(3)?;
    world.submit_step(DT)?;
    let mut copy = world.copy_to(CpuBackend::new())?;
    world.run(10)?;
    copy.run(10)?;
    assert_below("between the cloths", widest_gap(&world.points(body), &copy.points(body)), 1e-4);
    for ball in [hung, ghost] {
        assert_at("a ball", copy.collider_position(ball)?, world.collider_position(ball)?, 1e-4);
    }
    assert_at("the hook's force", copy.attachment_force(hook)?, world.attachment_force(hook)?, 0.1);
    Ok(())
}

fn diverged_body_spares_the_collider_and_its_neighbour(rig: Rig) -> Outcome {
    let (mut world, bad) = rig.with(particle(Vec3::X * -0.5)?.with_speed_limit(3e38))?;
    world.set_gravity(Vec3::ZERO)?;
    let good = world.add_soft_body(particle(Vec3::X * 0.5)?)?;
    let between = world.add_collider(cuboid([0.5; 3], Vec3::ZERO).with_mass(1.0))?;
    world.set_vertex_velocity(bad, 0, Vec3::new(1e30, 1e30, 0.0))?;
    assert_says(world.step(DT), &["turned non-finite"]);
    assert!(!world.is_enabled(bad)? && world.is_enabled(good)?);
    assert_eq!(world.collider(between)?.linear_velocity(), [0.0; 3]);
    assert_at("the neighbour", world.points(good)[0], Vec3::X * 0.5, 1e-6);
    Ok(())
}

/// A vertex at rest, 10 cm from a thin door that has been moved once.
fn thrown_and_dragged_bodies_meet_what_is_beyond(rig: Rig) -> Outcome {
    for is_dragged in [false, true] {
        let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
        world.set_gravity(Vec3::ZERO)?;
        let door = world.add_collider(cuboid([0.01, 1.0, 1.0], Vec3::X))?;
        world.set_collider(door, cuboid([0.01, 1.0, 1.0], Vec3::X * 0.11))?;
        if is_dragged {
            let puller = world.add_soft_body(particle(Vec3::ZERO)?.with_layer_mask(0))?;
            world.add_attachment(
                Attachment::new(body, puller).with_points([0]).with_compliance(1e-9),
            )?;
            world.add_impulse(puller, Vec3::X * 40.0)?;
        } else {
            let bat = sphere(0.05, Vec3::X * -0.06).with_linear_velocity(Vec3::X * 30.0);
            world.add_collider(bat.with_mass(1.0))?;
        }
        world.step(DT)?;
        assert_below("how far it got", world.points(body)[0].x, 0.1001);
    }
    Ok(())
}

fn sensors_do_not_crowd_out_reports(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?.with_contact_reports(true))?;
    for _ in 0..6 {
        world.add_collider(sphere(1.0, Vec3::Y * 0.5).with_sensor(true))?;
    }
    world.add_collider(floor())?;
    world.step(DT)?;
    assert_eq!((world.events().len(), world.contacts(body)?.len()), (7, 4));
    assert_near(
        "force",
        world.contacts(body)?.iter().map(|contact| contact.force()[1]).sum(),
        G,
        0.01,
    );
    Ok(())
}
