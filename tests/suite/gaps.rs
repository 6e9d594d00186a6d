//! A gap at an attachment or in a chain closes at up to 1 m/s, and flings nothing.

use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, SoftBodyCreationSettings, Teleport, Vertex};

use crate::attachments::gap;
use crate::rig::*;
use crate::shapes::*;

cases![
    an_attachment_across_a_gap,
    free_things_meet_at_their_centre_of_mass,
    a_rope_takes_up_its_fallen_load,
    a_chain_that_was_shortened_while_disabled,
    a_teleport_of_one_side,
    a_chain_vertex_that_is_placed,
    jumps_in_every_step_are_followed,
    a_body_that_is_teleported_after_its_hook_stays_there,
    a_pause_leaves_a_spring_stretched,
    a_snapshot_goes_on_closing,
];

/// The vertex is free or a pin, and is held at a point, on a spring, or on a rod.
fn an_attachment_across_a_gap(rig: Rig) -> Outcome {
    for (inv_mass, compliance, length) in
        [(1.0, 0.0, 0.0), (0.0, 0.0, 0.0), (1.0, 1e-5, 0.0), (1.0, 0.0, 0.2)]
    {
        let (mut world, body) = rig.with(undamped(link(Vec3::NEG_X, 0.0))?)?;
        world.set_gravity(Vec3::ZERO)?;
        world.set_inv_mass(body, 0, inv_mass)?;
        let pull = Attachment::new(body, AttachmentTarget::World).with_point_at(0, Vec3::X * 0.5);
        let pull = world.add_attachment(pull.with_compliance(compliance).with_length(length))?;
        let mut fastest = 0.0f32;
        for _ in 0..50 {
            world.run(1)?;
            fastest = fastest.max(world.motions(body)[1].length());
        }
        assert_near("the top speed", fastest, 1.0, 0.1);
        assert_near("the gap", gap(&world, pull)?, length, 1e-4);
        assert_below("the speed that is left", world.motions(body)[1].length(), 0.02);
    }
    Ok(())
}

/// 1 kg and 3 kg are 0.4 m apart. The heavier is a collider, and then a soft body.
fn free_things_meet_at_their_centre_of_mass(rig: Rig) -> Outcome {
    for is_soft in [false, true] {
        let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
        world.set_gravity(Vec3::ZERO)?;
        let place = Vec3::X * 0.4;
        let heavy = undamped(dust([Vertex::new(place).with_inv_mass(1.0 / 3.0)]))?;
        let target: AttachmentTarget = match is_soft {
            true => world.add_soft_body(heavy)?.into(),
            false => world.add_collider(sphere(0.1, place).with_mass(3.0))?.into(),
        };
        world.add_attachment(Attachment::new(body, target).with_point_at(0, place))?;
        world.run(45)?;
        assert_at("where they meet", world.points(body)[0], Vec3::X * 0.3, 1e-3);
        assert_below("the speed that is left", world.motions(body)[0].length(), 1e-3);
    }
    Ok(())
}

/// A chain of 1 m and 100 g that hangs from a pin at the origin.
fn rope() -> Outcome<SoftBodyCreationSettings> {
    let mut rope =
        dust((0..=5).map(|i| Vertex::new(Vec3::Y * -0.2 * i as f32).with_inv_mass(50.0)));
    rope.vertices_mut()[0].set_inv_mass(0.0);
    rope.add_chain(&[0, 1, 2, 3, 4, 5], 0.0);
    settings(rope)
}

/// Runs until a gap of 0.5 m has closed. `height` must rise to `end` at about 1 m/s, and stay there.
fn assert_lifted(world: &mut AnyWorld, height: impl Fn(&AnyWorld) -> f32, end: f32) -> Outcome {
    let (mut fastest, mut highest) = (0.0f32, f32::MIN);
    for _ in 0..70 {
        let before = height(world);
        world.run(1)?;
        (fastest, highest) =
            (fastest.max((height(world) - before) / DT), highest.max(height(world)));
    }
    assert_near("the top speed", fastest, 1.0, 0.1);
    assert_near("the highest point", highest, end, 0.005);
    assert_near("where it ends", height(world), end, 0.005);
    Ok(())
}

fn a_rope_takes_up_its_fallen_load(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(rope()?)?;
    let load = world.add_collider(sphere(0.1, Vec3::Y * -1.1).with_mass(20.0))?;
    world.add_attachment(Attachment::new(body, load).with_points([5]))?;
    world.set_enabled(body, false)?;
    world.run(19)?;
    world.set_enabled(body, true)?;
    assert_lifted(&mut world, |world| world.collider_position(load).unwrap()[1], -1.1)
}

fn a_chain_that_was_shortened_while_disabled(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(rope()?)?;
    world.set_inv_mass(body, 5, 0.05)?;
    world.set_enabled(body, false)?;
    world.set_chain_length(body, 0, 0.5)?;
    world.run(1)?;
    world.set_enabled(body, true)?;
    assert_lifted(&mut world, |world| world.points(body)[5].y, -0.5)
}

/// The hook goes up by 0.5 m, or else the body goes down.
fn a_teleport_of_one_side(rig: Rig) -> Outcome {
    for moves_hook in [true, false] {
        let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
        let hook = world.add_collider(sphere(0.1, Vec3::X))?;
        world.add_attachment(Attachment::new(body, hook).with_points([0]))?;
        world.run(2)?;
        if moves_hook {
            world.set_collider(hook, sphere(0.1, [1.0, 0.5, 0.0]))?;
        } else {
            world.teleport(body, Teleport::new(Vec3::ZERO, Vec3::Y * -0.5))?;
        }
        assert_lifted(
            &mut world,
            |world| world.points(body)[0].y,
            if moves_hook { 0.5 } else { 0.0 },
        )?;
    }
    Ok(())
}

fn a_chain_vertex_that_is_placed(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(rope()?)?;
    world.run(2)?;
    world.set_vertex_position(body, 5, Vec3::Y * -1.5)?;
    assert_lifted(&mut world, |world| world.points(body)[5].y, -1.0)
}

/// The hook is animated at 12 m/s by teleports.
fn jumps_in_every_step_are_followed(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    let hook = world.add_collider(sphere(0.1, Vec3::Y))?;
    let hold = world.add_attachment(Attachment::new(body, hook).with_points([0]))?;
    for step in 1..=5 {
        world.set_collider(hook, sphere(0.1, [0.2 * step as f32, 1.0, 0.0]))?;
        world.run(1)?;
        assert_below("the gap", gap(&world, hold)?, if step == 1 { 0.2 } else { 1e-4 });
    }
    Ok(())
}

fn a_body_that_is_teleported_after_its_hook_stays_there(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    let hook = world.add_collider(sphere(0.1, Vec3::Y))?;
    world.add_attachment(Attachment::new(body, hook).with_points([0]))?;
    world.set_collider(hook, sphere(0.1, [100.0, 1.0, 0.0]))?;
    world.run(1)?;
    world.teleport(body, Teleport::new(world.points(body)[0], Vec3::X * 100.0))?;
    world.run(2)?;
    assert_at("the body", world.points(body)[0], Vec3::X * 100.0, 1e-3);
    Ok(())
}

fn a_pause_leaves_a_spring_stretched(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    let spring = Attachment::new(body, AttachmentTarget::World).with_points([0]);
    world.add_attachment(spring.with_compliance(0.01))?;
    world.set_vertex_position(body, 0, Vec3::Y * -0.01 * G)?;
    for is_enabled in [true, false, true] {
        world.set_enabled(body, is_enabled)?;
        world.run(5)?;
    }
    assert_near("its stretch", -world.points(body)[0].y, 0.01 * G, 1e-4);
    Ok(())
}

fn a_snapshot_goes_on_closing(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(rope()?)?;
    world.add_attachment(
        Attachment::new(body, AttachmentTarget::World).with_point_at(5, [0.3, -0.5, 0.0]),
    )?;
    world.run(10)?;
    let halfway = world.snapshot()?;
    world.run(10)?;
    let then = state(&world);
    world.restore(&halfway)?;
    world.run(10)?;
    assert!(state(&world) == then);
    Ok(())
}
