//! What a step asks of the device. These figures do not depend on the hardware.

use glam::Vec3;
use pliant::{ConstraintKind, GpuBackend, GpuCounters, World};
use pliant_samples::scenes::{cloth_large, crowd, foam_cube, soft_contacts};

use crate::crossings::crossings;
use crate::rig::*;
use crate::shapes::*;

cases![gpu:
    crowd_steps_in_few_dispatches,
    large_cloth_steps_in_few_dispatches,
    small_body_takes_no_dispatch_to_open_or_report,
    a_resting_heap_takes_one_round,
    solver_work_of_one_edge,
    solver_work_of_the_benchmarks,
    steady_step_does_not_grow_with_the_vertices,
    wgpu_sees_no_new_buffer_in_a_steady_step,
    changing_one_body_uploads_that_body,
    many_bodies_come_back_in_one_transfer,
    device_times_its_steps,
    churn_settles_in_its_buffers,
];

/// A position, an inverse mass and a padded velocity.
const VERTEX_BYTES: u64 = 32;

type GpuWorld = World<GpuBackend>;

fn cost(world: &mut GpuWorld, work: impl FnOnce(&mut GpuWorld) -> Outcome) -> Outcome<GpuCounters> {
    let before = world.backend().counters();
    work(world)?;
    let cost = world.backend().counters().since(&before);
    println!("{cost:?}");
    Ok(cost)
}

/// Of the third step, which must be one submit and create no buffer.
fn steady_cost(world: &mut GpuWorld) -> Outcome<GpuCounters> {
    assert!(cost(world, |world| world.run(2))?.buffers_created() > 0, "the counter works");
    let cost = cost(world, |world| world.run(1))?;
    assert_eq!((cost.submits(), cost.buffers_created()), (1, 0));
    Ok(cost)
}

fn crowd_steps_in_few_dispatches() -> Outcome {
    let mut scene = crowd::scene()?;
    let all = steady_cost(&mut scene.start(super::backend())?)?;
    assert!((1..=4).contains(&all.dispatches()));
    // Less than half a float for each of a cape's 256 vertices.
    assert!(all.bytes_uploaded() + all.bytes_downloaded() < 512 * 256 * 2);
    scene.bodies.truncate(3);
    assert_eq!(steady_cost(&mut scene.start(super::backend())?)?.dispatches(), all.dispatches());
    Ok(())
}

fn large_cloth_steps_in_few_dispatches() -> Outcome {
    let mut scene = cloth_large::scene()?;
    for substeps in [5, 1] {
        // Where the sphere and the floor are both near, contacts take a dispatch of their own. In flight, keeping
        // its spin takes two.
        scene.bodies[0] = scene.bodies[0].clone().with_cull_distance(3.0).with_substeps(substeps);
        let mut world = scene.start(super::backend())?;
        world.step(DT)?;
        let cost = cost(&mut world, |world| world.step(DT))?;
        assert_eq!((cost.submits(), cost.buffers_created()), (1, 0));
        assert!((substeps..=6 * substeps + 2).contains(&(cost.dispatches() as u32)));
        assert!(cost.bytes_uploaded() + cost.bytes_downloaded() < 65_536 / 2);
    }
    Ok(())
}

/// Contact reports take a body of one tile off the route that has all substeps in one dispatch.
fn small_body_takes_no_dispatch_to_open_or_report() -> Outcome {
    let mut world = World::new(super::backend());
    world.add_soft_body(swinging_cloth(8)?.with_substeps(3).with_contact_reports(true))?;
    assert_eq!(steady_cost(&mut world)?.dispatches(), 3 + 1);
    Ok(())
}

fn a_resting_heap_takes_one_round() -> Outcome {
    let mut scene = soft_contacts::collapse(32)?;
    scene.bodies[0] = scene.bodies[0].clone().with_substeps(5);
    let (mut world, body) = Rig::CPU.start(&scene)?;
    world.run(300)?;
    let mut world = world.copy_to(super::backend())?;
    world.run(2)?;
    // The backends rest in slightly different poses, so it shifts for a third of a second.
    for _ in 0..30 {
        assert!(cost(&mut world, |world| world.run(1))?.dispatches() <= 60);
    }
    assert_eq!(world.soft_contacts(body)?.len(), 1);
    assert_below("its top speed", largest(world.motions(body).into_iter().map(Vec3::length)), 0.15);
    assert_eq!(crossings(&world), 0);
    world.add_impulse(body, Vec3::Y)?;
    assert!(cost(&mut world, |world| world.run(1))?.dispatches() > 60, "a blow needs more rounds");
    Ok(())
}

fn solver_work_of_one_edge() -> Outcome {
    let mut world = World::new(super::backend());
    world.add_soft_body(
        settings(link(Vec3::X, 0.0))?.with_substeps(3).with_position_iterations(2),
    )?;
    let cost = steady_cost(&mut world)?;
    assert_eq!(
        [cost.solver_constraints(), cost.solver_barriers(), cost.solver_idle_lanes()],
        [6, 6, 6 * 31]
    );
    // Each time a header of four words, a length and the vertices. Two points go in and out once.
    assert_eq!(cost.solver_bytes(), 6 * 4 * (4 + 2) + 2 * 2 * 16);
    Ok(())
}

fn solver_work_of_the_benchmarks() -> Outcome {
    for scene in [crowd::scene()?, cloth_large::scene()?, foam_cube::scene()?] {
        let shared = scene.bodies[0].shared_settings();
        let tiles = scene.bodies.len() * shared.schedule_stats().tiles();
        let kinds = [ConstraintKind::Edge, ConstraintKind::Dihedral, ConstraintKind::Volume];
        let constraints = kinds.map(|kind| shared.constraints(kind).len()).iter().sum::<usize>();
        let mut world = scene.start(super::backend())?;
        let cost = cost(&mut world, |world| world.step(DT))?;
        assert_eq!(cost.solver_constraints(), 5 * (scene.bodies.len() * constraints) as u64);
        let each = |total: u64| total as f32 / cost.solver_constraints() as f32;
        assert_below(
            "barriers of a tile",
            cost.solver_barriers() as f32 / (5 * tiles) as f32,
            25.0,
        );
        assert_below("idle lanes for a constraint", each(cost.solver_idle_lanes()), 1.0 / 3.0);
        assert_below("bytes for a constraint", each(cost.solver_bytes()), 16.0);
    }
    Ok(())
}

fn steady_step_does_not_grow_with_the_vertices() -> Outcome {
    let [small, large] = [2, 30].map(|side| {
        let mut world = World::new(super::backend());
        world.add_soft_body(swinging_cloth(side)?)?;
        let cost = steady_cost(&mut world)?;
        Outcome::Ok([cost.dispatches(), cost.bytes_uploaded(), cost.bytes_downloaded()])
    });
    assert_eq!(small?, large?);
    Ok(())
}

/// wgpu's own count includes the staging buffers that it makes for writes, until the step has ended.
fn wgpu_sees_no_new_buffer_in_a_steady_step() -> Outcome {
    let (device, queue) = super::open_device(wgpu::Limits::defaults()).unwrap();
    let buffers = || device.get_internal_counters().hal.buffers.read();
    let mut world = World::new(GpuBackend::from_wgpu_30(&device, &queue)?);
    let empty = buffers();
    let body = world.add_soft_body(swinging_cloth(33)?)?;
    let mut counts = Vec::new();
    for step in 0..6 {
        world.move_pin(body, 0, [-1.6, step as f32 * 0.01, -1.6])?;
        world.add_vertex_impulse(body, 9, Vec3::Y)?;
        world.submit_step(DT)?;
        counts.push(buffers());
        world.positions(body)?;
        counts.push(buffers());
    }
    assert!(counts[0] > empty, "the counter works");
    assert!(counts[4..].iter().all(|&count| count == counts[4]), "{counts:?}");
    Ok(())
}

fn changing_one_body_uploads_that_body() -> Outcome {
    let (large, small) = (swinging_cloth(64)?, swinging_cloth(8)?);
    let mut world = World::new(super::backend());
    let [first, second] = [world.add_soft_body(large.clone())?, world.add_soft_body(small)?];
    let steady = steady_cost(&mut world)?.bytes_uploaded();
    let mut extra = |change: &dyn Fn(&mut GpuWorld) -> Outcome| {
        let cost = cost(&mut world, |world| change(world).and_then(|()| world.step(DT)))?;
        assert!(cost.bytes_downloaded() < 512, "nothing takes a trip through the host");
        Ok(cost.bytes_uploaded().saturating_sub(steady))
    };
    assert!(extra(&|world| world.set_vertex_position(first, 99, Vec3::ZERO))? < 512);
    assert!(extra(&|world| world.set_inv_mass(first, 99, 0.0))? < 512);
    // A dispatch, and 48 bytes for every 256 vertices.
    assert!(extra(&|world| world.add_impulse(first, Vec3::Y))? <= 256 + 48 * 16);
    assert_eq!(extra(&|world| world.remove_soft_body(second))?, 0);
    // It shares the first body's constraints, and makes the buffers grow.
    let twin = extra(&|world| world.add_soft_body(large.clone()).map(drop))?;
    assert!(twin.abs_diff(64 * 64 * VERTEX_BYTES) < 1_024);
    // A new shape brings its constraints, at less than 150 bytes a vertex.
    let other = extra(&|world| world.add_soft_body(swinging_cloth(9)?).map(drop))?;
    assert!((81 * VERTEX_BYTES..81 * (VERTEX_BYTES + 150) + 1_024).contains(&other));
    Ok(())
}

fn many_bodies_come_back_in_one_transfer() -> Outcome {
    let (mut world, cloth) = (World::new(super::backend()), swinging_cloth(8)?);
    let bodies: Vec<_> = (0..40).map(|_| world.add_soft_body(cloth.clone()).unwrap()).collect();
    let wanted = || bodies.iter().copied().step_by(2);
    let read = |world: &mut GpuWorld| {
        world.request_vertices(wanted())?;
        wanted().try_for_each(|body| world.velocities(body).and(world.normals(body)).map(drop))
    };
    for is_first in [true, false] {
        world.step(DT)?;
        let cost = cost(&mut world, read)?;
        assert_eq!((cost.submits(), cost.bytes_downloaded()), (1, 20 * 64 * VERTEX_BYTES));
        assert_eq!(cost.buffers_created(), u64::from(is_first));
    }
    assert_eq!(cost(&mut world, read)?, GpuCounters::default(), "a second read is free");
    Ok(())
}

/// Not how long it takes: only that the device's clock is read, where there is one.
fn device_times_its_steps() -> Outcome {
    let (device, queue) =
        super::open_with(wgpu::Limits::defaults(), wgpu::Features::TIMESTAMP_QUERY).unwrap();
    let is_timed = device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    for (backend, is_timed) in
        [(GpuBackend::from_wgpu_30(&device, &queue)?, is_timed), (super::backend(), false)]
    {
        let mut world = World::new(backend);
        world.add_soft_body(swinging_cloth(8)?)?;
        assert_eq!(world.backend().step_time(), None);
        world.step(DT)?;
        assert_eq!(world.backend().step_time().is_some(), is_timed);
    }
    Ok(())
}

/// The pools use freed room again, so the device's memory stops growing.
fn churn_settles_in_its_buffers() -> Outcome {
    let (device, queue) = super::open_device(wgpu::Limits::defaults()).unwrap();
    let mut scene = crate::churn::Churn::new(GpuBackend::from_wgpu_30(&device, &queue)?);
    let mut most_memory = |steps| {
        let memory = |_| {
            scene.step();
            device.get_internal_counters().hal.buffer_memory.read()
        };
        (0..steps).map(memory).max().unwrap_or(0) as f32
    };
    let early = most_memory(60);
    assert!(early > 0.0, "the counter works");
    assert_below("memory, over that of the first steps", most_memory(140) / early, 1.25);
    Ok(())
}
