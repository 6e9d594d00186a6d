//! A lost or too small device, and a call that may not wait, give errors that say so.

use approx::abs_diff_eq;
use glam::Vec3;
use pliant::{Collider, CpuBackend, Error, GpuBackend, Shape, Vertex, World};

use crate::rig::*;
use crate::shapes::*;

cases![gpu:
    a_device_that_may_not_block_untangles,
    lost_device_leaves_the_last_state_that_was_read,
    edits_of_a_lost_state_do_not_tear_the_body,
    device_lost_during_a_step,
    device_with_low_compute_limits,
    bodies_past_the_buffer_limit,
    too_much_work_for_one_step,
    without_blocking_as_in_a_browser,
];

fn own_world(limits: wgpu::Limits) -> Outcome<(World<GpuBackend>, wgpu::Device)> {
    let (device, queue) = super::open_device(limits).unwrap();
    Ok((World::new(GpuBackend::from_wgpu_30(&device, &queue)?), device))
}

fn lost_device_leaves_the_last_state_that_was_read() -> Outcome {
    let (mut world, device) = own_world(wgpu::Limits::defaults())?;
    let read = world.add_soft_body(particle(Vec3::ZERO)?)?;
    let unread = world.add_soft_body(particle(Vec3::ONE)?)?;
    world.run(30)?;
    let last = (world.points(read), world.motions(read));
    world.run(30)?;
    device.destroy();

    let lost = ["the device was lost"];
    assert_says(world.step(DT), &lost);
    assert_says(world.positions(read), &lost);
    assert_says(world.request_vertices([read]), &lost);
    assert_says(world.add_soft_body(swinging_cloth(40)?), &lost);
    assert_says(world.submit_step(DT), &lost);

    let mut world = world.copy_to(super::backend())?;
    assert_eq!((world.points(read), world.motions(read)), last);
    assert_eq!(world.points(unread), [Vec3::ONE]);
    world.run(30)?;
    assert_at("velocity", world.motions(read)[0], Vec3::Y * -G, 1e-3);
    Ok(())
}

fn edits_of_a_lost_state_do_not_tear_the_body() -> Outcome {
    let (mut world, device) = own_world(wgpu::Limits::defaults())?;
    let body = world.add_soft_body(swinging_cloth(4)?)?;
    world.run(5)?;
    let last = world.points(body);
    world.step(DT)?;
    world.set_inv_mass(body, 15, 0.0)?;
    world.step(DT)?;
    world.set_inv_mass(body, 14, 0.0)?;
    world.set_vertex_position(body, 5, Vec3::X * 50.0)?;
    world.move_pin(body, 0, Vec3::X * 50.0)?;
    device.destroy();

    let mut world = world.copy_to(CpuBackend::new())?;
    assert_below("distance from the last read", widest_gap(&world.points(body), &last), 1e-6);
    world.run(10)?;
    [0, 14, 15]
        .into_iter()
        .for_each(|pin| assert_at("a pin", world.points(body)[pin], last[pin], 1e-6));
    Ok(())
}

/// Whichever call meets the loss first. A step that had ended before it may still be collected.
fn device_lost_during_a_step() -> Outcome {
    let first_calls: [fn(&mut World<GpuBackend>) -> Outcome; 6] = [
        |world| world.finish_step(),
        |world| poll_until(|| world.poll_step()),
        |world| poll_until(|| world.poll_vertices()),
        |world| world.positions(world.soft_bodies().next().unwrap()).map(drop),
        |world| world.add_soft_body(swinging_cloth(40)?).map(drop),
        |world| world.copy_to(CpuBackend::new()).map(drop),
    ];
    for call in first_calls {
        let (mut world, device) = own_world(wgpu::Limits::defaults())?;
        let body = world.add_soft_body(particle(Vec3::ZERO)?)?;
        world.submit_step(DT)?;
        world.request_vertices([body])?;
        device.destroy();
        let first = call(&mut world);
        assert!(matches!(first, Ok(()) | Err(Error::DeviceLost(_))), "{first:?}");
        assert_says(world.step(DT), &["the device was lost"]);
        let speed = -world.copy_to(CpuBackend::new())?.motions(body)[0].y;
        let has_stepped = abs_diff_eq!(speed, G * DT, epsilon = 1e-6);
        assert!(speed == 0.0 || has_stepped, "{speed} is of no known state");
    }
    Ok(())
}

fn device_with_low_compute_limits() -> Outcome {
    let limits = wgpu::Limits { max_storage_buffers_per_shader_stage: 4, ..Default::default() };
    assert_says(own_world(limits), &["max_storage_buffers_per_shader_stage is 4", "needs 8"]);
    Ok(())
}

fn bodies_past_the_buffer_limit() -> Outcome {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 20, ..Default::default() };
    let (mut world, _) = own_world(limits)?;
    let small = world.add_soft_body(particle(Vec3::ZERO)?)?;
    let cloud = |count| undamped(dust((0..count).map(|i| Vertex::new(Vec3::X * i as f32))));
    let limit = "past the device's limits";
    assert_says(world.add_soft_body(cloud(70_000)?), &[limit, "the vertices", "1048576"]);
    assert_says(world.add_soft_body(swinging_cloth(150)?), &[limit, "the constraints"]);
    world.step(DT)?;

    // Its vertices fit, but what a step needs for them does not.
    let large = world.add_soft_body(cloud(60_000)?)?;
    world.add_impulse(small, Vec3::X)?;
    assert_says(world.step(DT), &[limit, "working data"]);
    world.set_enabled(large, false)?;
    world.step(DT)?;
    assert_at("velocity", world.motions(small)[0], [1.0, -2.0 * G * DT, 0.0], 1e-6);
    assert_eq!(world.motions(large)[59_999], Vec3::ZERO);
    Ok(())
}

fn too_much_work_for_one_step() -> Outcome {
    let mut world = World::new(super::backend());
    let body = swinging_cloth(33)?.with_substeps(10_000).with_position_iterations(1_000);
    let body = world.add_soft_body(body)?;
    let before = state(&world);
    assert_says(world.step(DT), &["past the device's limits", "soft body 0", "fewer substeps"]);
    world.set_substeps(body, 1)?;
    world.set_position_iterations(body, 1)?;
    for _ in 0..13_000 {
        world.add_collider(Collider::new(Shape::sphere(0.1)))?;
    }
    assert_says(
        world.step(DT),
        &["past the device's limits", "soft body 0", "13000 nearby colliders"],
    );
    assert!(state(&world) == before);
    Ok(())
}

fn without_blocking_as_in_a_browser() -> Outcome {
    let mut world = World::new(pollster::block_on(GpuBackend::new_async())?.with_blocking(false));
    let body = world.add_soft_body(particle(Vec3::ZERO)?)?;
    assert_says(world.step(DT), &["cannot wait", "submit_step"]);
    for step in 1..4 {
        world.submit_step(DT)?;
        poll_until(|| world.poll_step())?;
        assert_says(world.positions(body), &["cannot wait", "request_vertices"]);
        world.request_vertices([body])?;
        poll_until(|| world.poll_vertices())?;
        assert_at("velocity", world.motions(body)[0], Vec3::Y * -G * DT * step as f32, 1e-6);
    }
    Ok(())
}

/// The user reads nothing back until the end.
fn a_device_that_may_not_block_untangles() -> Outcome {
    let mut world = World::new(super::backend().with_blocking(false));
    let sheet = settings(cloth(5, 0.1, 0.03)?)?.with_soft_collision(0.004);
    world.set_gravity(Vec3::ZERO)?;
    let bodies = [world.add_soft_body(sheet.clone())?, world.add_soft_body(sheet)?];
    for _ in 0..10 {
        world.submit_step(DT)?;
        poll_until(|| world.poll_step())?;
    }
    world.request_vertices(bodies)?;
    poll_until(|| world.poll_vertices())?;
    let [lower, upper] = bodies.map(|body| world.points(body)[12].y);
    assert_below("how much they overlap", 0.004 - (upper - lower), 5e-4);
    Ok(())
}
