//! Positions and normals arrive in the user's buffer, in the user's layout, and nothing else changes.

use glam::Vec3;
use pliant::wgpu_30::{BindVertexBuffer, VertexBuffer};
use pliant::{Backend, CpuBackend, GpuBackend, SoftBodyId, World};
use wgpu::BufferUsages;

use crate::rig::*;
use crate::shapes::*;

cases![gpu:
    follows_the_body_in_the_users_order_and_stride,
    follows_a_mesh_that_the_body_carries,
    bodies_share_a_buffer_and_a_dispatch,
    holds_the_last_good_state_of_a_diverged_body,
    binding_keeps_requested_vertices,
    bad_layouts_are_refused,
    boxed_backend_and_a_block_of_normals,
    backend_that_is_not_on_the_users_device,
    destroyed_buffer_stops_steps_until_it_is_unbound,
];

/// Marks what the backend has not written.
const UNTOUCHED: f32 = -77.0;

fn buffer(floats: usize) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let buffer = buffer_for(usage | BufferUsages::VERTEX, 4 * floats as u64);
    super::device().1.write_buffer(&buffer, 0, bytemuck::cast_slice(&vec![UNTOUCHED; floats]));
    buffer
}

fn buffer_for(usage: BufferUsages, size: u64) -> wgpu::Buffer {
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    super::device().0.create_buffer(&descriptor)
}

/// Through the user's queue, with no help from the backend.
fn contents(buffer: &wgpu::Buffer) -> Vec<f32> {
    let (device, queue) = super::device();
    let copy = buffer_for(BufferUsages::MAP_READ | BufferUsages::COPY_DST, buffer.size());
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size());
    queue.submit([encoder.finish()]);
    let (sender, receiver) = std::sync::mpsc::channel();
    copy.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    receiver.recv().unwrap().unwrap();
    bytemuck::cast_slice(&copy.get_mapped_range(..).unwrap()).to_vec()
}

fn vectors(floats: &[f32], stride: usize, offset: usize) -> Vec<Vec3> {
    floats.chunks_exact(stride).map(|vertex| Vec3::from_slice(&vertex[offset..])).collect()
}

fn with_cloth(side: u32) -> Outcome<(World<GpuBackend>, SoftBodyId)> {
    let mut world = World::new(super::backend());
    let body = world.add_soft_body(swinging_cloth(side)?.with_position([3.0, 2.0, 1.0]))?;
    Ok((world, body))
}

/// Two floats of header, and then for each vertex: two of its own, a normal, one, and a position.
fn follows_the_body_in_the_users_order_and_stride() -> Outcome {
    for side in [8, 40] {
        let (mut world, body) = with_cloth(side)?;
        let order: Vec<_> = (0..side * side + 500).map(|i| i * 7 % (side * side)).collect();
        let buffer = buffer(2 + 9 * order.len());
        let layout = VertexBuffer::new(&buffer, 36).with_start(8).with_order(&order);
        world.bind_vertex_buffer(body, layout.with_position_offset(24).with_normal_offset(8))?;
        let check = |world: &World<GpuBackend>| {
            let floats = contents(&buffer);
            let [positions, normals] = [world.positions(body)?, world.normals(body)?]
                .map(|all| order.iter().map(|&i| all[i as usize].into()).collect::<Vec<Vec3>>());
            assert_below("positions", widest_gap(&vectors(&floats[2..], 9, 6), &positions), 1e-5);
            assert_below("normals", widest_gap(&vectors(&floats[2..], 9, 2), &normals), 1e-4);
            let untouched = floats.iter().filter(|&&float| float == UNTOUCHED).count();
            assert_eq!(untouched, 2 + 3 * order.len());
            Outcome::Ok(())
        };
        check(&world)?;
        world.run(20)?;
        check(&world)?;
        // Thrown, its origin moves. The steps are read before they are collected.
        world.set_inv_mass(body, 0, 1.0)?;
        world.add_impulse(body, Vec3::X * 300.0 * (side * side) as f32)?;
        for _ in 0..5 {
            world.submit_step(DT)?;
            check(&world)?;
        }

        let last = contents(&buffer);
        world.unbind_vertex_buffer(body)?;
        world.step(DT)?;
        assert!(contents(&buffer) == last);
    }
    Ok(())
}

fn follows_a_mesh_that_the_body_carries() -> Outcome {
    let mesh = crate::collision_meshes::cooked_ball().embedded_render_mesh().unwrap();
    let (mut world, buffer) = (World::new(super::backend()), buffer(6 * mesh.points().len()));
    let body = world.add_soft_body(crate::collision_meshes::ball()?)?;
    world.add_collider(floor())?;
    let layout = VertexBuffer::new(&buffer, 24).with_normal_offset(12).with_mesh(&mesh);
    world.bind_vertex_buffer(body, layout)?;
    world.run(5)?;
    let [positions, normals] =
        [world.mesh_positions(body, &mesh)?, world.mesh_normals(body, &mesh)?]
            .map(|all| Vec::from_iter(all.into_iter().map(Vec3::from)));
    let floats = contents(&buffer);
    assert_below("positions", widest_gap(&vectors(&floats, 6, 0), &positions), 1e-5);
    assert_below("normals", widest_gap(&vectors(&floats, 6, 3), &normals), 1e-4);
    let other = world.add_soft_body(particle(Vec3::ZERO)?)?;
    assert_says(world.bind_vertex_buffer(other, layout), &["embedded mesh"]);
    Ok(())
}

fn bodies_share_a_buffer_and_a_dispatch() -> Outcome {
    let (mut world, buffer) = (World::new(super::backend()), buffer(20 * 64 * 3));
    let cloth = swinging_cloth(8)?;
    for i in 0..20 {
        let body = world.add_soft_body(cloth.clone().with_position(Vec3::X * i as f32))?;
        world.bind_vertex_buffer(body, VertexBuffer::new(&buffer, 12).with_start(i * 64 * 12))?;
    }
    world.run(2)?;
    // An edit shows even if its body sits the step out.
    let frozen = world.soft_bodies().nth(3).unwrap();
    world.set_enabled(frozen, false)?;
    world.set_vertex_position(frozen, 9, Vec3::ONE)?;
    world.step(DT)?;
    let before = world.backend().counters();
    world.step(DT)?;
    let cost = world.backend().counters().since(&before);
    assert_eq!((cost.submits(), cost.dispatches(), cost.buffers_created()), (1, 2, 0));
    assert!(cost.bytes_downloaded() + cost.bytes_uploaded() < buffer.size() / 2);
    let expected: Vec<_> = world.soft_bodies().flat_map(|body| world.points(body)).collect();
    assert_below("positions", widest_gap(&vectors(&contents(&buffer), 3, 0), &expected), 1e-5);
    Ok(())
}

fn holds_the_last_good_state_of_a_diverged_body() -> Outcome {
    for side in [8, 40] {
        let ((mut world, body), buffer) = (with_cloth(side)?, buffer(3 * (side * side) as usize));
        world.bind_vertex_buffer(body, VertexBuffer::new(&buffer, 12))?;
        world.set_inv_mass(body, 0, 1.0)?;
        world.add_impulse(body, Vec3::X * 400.0 * (side * side) as f32)?;
        world.run(3)?;
        let last = contents(&buffer);
        world.add_vertex_force(body, 5, Vec3::X * f32::MAX)?;
        assert_says(world.step(DT), &["non-finite"]);
        assert!(contents(&buffer) == last);
    }
    Ok(())
}

fn binding_keeps_requested_vertices() -> Outcome {
    let (mut world, buffer) = (World::new(super::backend().with_blocking(false)), buffer(3));
    let body = world.add_soft_body(particle(Vec3::ZERO)?)?;
    world.submit_step(DT)?;
    poll_until(|| world.poll_step())?;
    world.request_vertices([body])?;
    world.add_impulse(body, Vec3::X)?;
    world.bind_vertex_buffer(body, VertexBuffer::new(&buffer, 12))?;
    poll_until(|| world.poll_vertices())?;
    assert_at("velocity", world.velocities(body)?[0], [1.0, -G * DT, 0.0], 1e-6);
    Ok(())
}

fn bad_layouts_are_refused() -> Outcome {
    let ((mut world, body), good, other) = (with_cloth(2)?, buffer(12), buffer(24));
    world.bind_vertex_buffer(body, VertexBuffer::new(&good, 12))?;
    let (plain, only_vertex) =
        (VertexBuffer::new(&other, 24), buffer_for(BufferUsages::VERTEX, 96));
    for (layout, cause) in [
        (VertexBuffer::new(&only_vertex, 24), "STORAGE"),
        (VertexBuffer::new(&other, 8), "stride is 8"),
        (VertexBuffer::new(&other, 14), "stride is 14"),
        (VertexBuffer::new(&other, u64::MAX - 3), "within the buffer's size"),
        (plain.with_start(2), "start is 2"),
        (plain.with_start(16), "within the buffer's size"),
        (plain.with_position_offset(16), "position offset is 16"),
        (plain.with_normal_offset(8), "at least 12 from the position"),
        (plain.with_order(&[0, 4]), "a vertex of the order is 4"),
        (plain.with_order(&[]), "length is 0"),
    ] {
        assert_says(world.bind_vertex_buffer(body, layout), &["vertex buffer", cause]);
    }
    world.step(DT)?;
    assert_below(
        "positions",
        widest_gap(&vectors(&contents(&good), 3, 0), &world.points(body)),
        1e-6,
    );
    assert_eq!(contents(&other), [UNTOUCHED; 24]);
    Ok(())
}

fn boxed_backend_and_a_block_of_normals() -> Outcome {
    let backend: Box<dyn Backend + Send + Sync> = Box::new(super::backend());
    let (mut world, buffer) = (World::new(backend), buffer(2 * 3 * 64));
    assert!(
        world.backend_as::<GpuBackend>().is_some() && world.backend_as::<CpuBackend>().is_none()
    );
    let body = world.add_soft_body(swinging_cloth(8)?)?;
    let layout = VertexBuffer::new(&buffer, 12);
    assert_says(
        world.bind_vertex_buffer(body, layout.with_normal_offset(12 * 63)),
        &["offset is 756"],
    );
    world.bind_vertex_buffer(body, layout.with_normal_offset(12 * 64))?;
    world.run(20)?;
    let expected = [world.positions(body)?, world.normals(body)?].concat();
    let expected: Vec<_> = expected.into_iter().map(Vec3::from).collect();
    assert_below("both blocks", widest_gap(&vectors(&contents(&buffer), 3, 0), &expected), 1e-4);
    Ok(())
}

fn backend_that_is_not_on_the_users_device() -> Outcome {
    let backends: [Box<dyn Backend>; 2] =
        [Box::new(CpuBackend::new()), Box::new(GpuBackend::new()?.sibling())];
    for mut world in backends.map(World::new) {
        let (body, buffer) = (world.add_soft_body(particle(Vec3::ZERO)?)?, buffer(3));
        assert_says(
            world.bind_vertex_buffer(body, VertexBuffer::new(&buffer, 12)),
            &["from_wgpu_30"],
        );
        world.unbind_vertex_buffer(body)?;
    }
    Ok(())
}

fn destroyed_buffer_stops_steps_until_it_is_unbound() -> Outcome {
    let (mut world, buffer) = (World::new(super::backend()), buffer(3));
    let body = world.add_soft_body(particle(Vec3::ZERO)?)?;
    world.bind_vertex_buffer(body, VertexBuffer::new(&buffer, 12))?;
    world.step(DT)?;
    super::device().1.submit([]);
    buffer.destroy();
    assert_says(world.step(DT), &["destroyed"]);
    assert_says(world.bind_vertex_buffer(body, VertexBuffer::new(&buffer, 12)), &["destroyed"]);
    world.unbind_vertex_buffer(body)?;
    world.step(DT)?;
    assert_at("velocity", world.motions(body)[0], Vec3::Y * -2.0 * G * DT, 1e-6);
    Ok(())
}
