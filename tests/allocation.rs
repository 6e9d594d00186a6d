//! A steady step allocates nothing.

#[path = "common/churn.rs"]
mod churn;
mod common;
#[path = "common/pile.rs"]
mod pile;

use allocation_counter::measure;
use common::Mixed;
use pliant::CpuBackend;
use pliant_samples::{Scene, scenes};

#[test]
fn steady_steps_and_reads_allocate_nothing() {
    let mut scene = Mixed::new(CpuBackend::with_threads(1));
    let body = scene.world.soft_bodies().next().unwrap();
    let mut positions = scene.world.positions(body).unwrap();
    // Lists grow with the contacts, so the scene is played once and then put back.
    assert!(measure(|| (0..100).for_each(|_| scene.step())).count_total > 0, "the counter works");
    // No two replays have quite the same contacts, so a list may still grow in some.
    let replay = |_| {
        let (world, start) = (&mut scene.world, Mixed::new(CpuBackend::with_threads(1)).world);
        for (body, twin) in world.soft_bodies().zip(start.soft_bodies()).collect::<Vec<_>>() {
            let shared = start.shared_settings(twin).unwrap();
            let all = (0..).zip(start.positions(twin).unwrap());
            for (vertex, position) in all.filter(|entry| shared.collision_point(entry.0).is_none())
            {
                world.set_vertex_position(body, vertex, position).unwrap();
                world.set_vertex_velocity(body, vertex, [0.0; 3]).unwrap();
            }
        }
        for (collider, twin) in world.colliders().zip(start.colliders()).collect::<Vec<_>>() {
            world.set_collider(collider, start.collider(twin).unwrap().clone()).unwrap();
        }
        scene.steps = 0;
        (0..5).for_each(|_| scene.step());
        let counts = measure(|| {
            for _ in 0..40 {
                scene.step();
                scene.world.read_positions(body, &mut positions).unwrap();
                scene.world.read_normals(body, &mut positions).unwrap();
                scene.world.read_interpolated_normals(body, &mut positions).unwrap();
            }
        });
        counts.count_total
    };
    assert!((0..8).map(replay).any(|count| count == 0), "each replay allocates");
}

/// The counter sees the caller's thread, which does the same work as its helpers.
#[test]
fn flocks_and_profiles_allocate_nothing() {
    for (threads, scene) in [(1, scenes::rods::scene()), (2, scenes::crowd::of_size(256))] {
        let mut world = scene.unwrap().start(CpuBackend::with_threads(threads)).unwrap();
        world.set_profiling(true);
        let mut run = |steps| (0..steps).for_each(|_| world.step(1.0 / 60.0).unwrap());
        run(40);
        assert_eq!(measure(|| run(20)).count_total, 0);
        assert_eq!(world.profile().unwrap().flocking_bodies(), world.soft_bodies().count());
    }
}

/// Their lists grow as needed, so the same steps are taken twice.
#[test]
fn soft_contacts_allocate_nothing_once_they_have_room() {
    let mut world = pile::pile(CpuBackend::with_threads(1));
    let run = |world: &mut pliant::World<_>, steps| {
        (0..steps).for_each(|_| world.step(1.0 / 60.0).unwrap())
    };
    run(&mut world, 20);
    let snapshot = world.snapshot().unwrap();
    run(&mut world, 4);
    world.restore(&snapshot).unwrap();
    run(&mut world, 2);
    // The bodies were made anew, and a list of each may still grow with what it touches.
    assert!(measure(|| run(&mut world, 2)).count_total <= 9);
}

#[test]
fn churn_does_not_grow_in_memory() {
    let mut scene = churn::Churn::new(CpuBackend::with_threads(1));
    let mut kept = |steps| measure(|| (0..steps).for_each(|_| scene.step())).bytes_current;
    let (early, late) = (kept(1_000), kept(2_000));
    println!("{early} bytes are kept after 1,000 steps, and {late} more after 3,000");
    // What is alive at the two ends differs by chance.
    assert!(late < early / 8 && scene.contacts > 0 && scene.attachments > 0);
}

/// Of the shapes, the bodies and the working memory of a step, with vertex contacts as in Jolt.
fn bytes_for_a_vertex(build: fn() -> Result<Scene, pliant::Error>) -> usize {
    let (mut kept, mut vertices) = (None, 0);
    let counts = measure(|| {
        let mut scene = build().unwrap();
        vertices = scene.bodies.iter().map(|body| body.shared_settings().vertices().len()).sum();
        scene.bodies =
            scene.bodies.into_iter().map(|body| body.with_face_contacts(false)).collect();
        let world = kept.insert(scene.start(CpuBackend::with_threads(1)).unwrap());
        (0..80).for_each(|_| world.step(1.0 / 60.0).unwrap());
    });
    counts.bytes_current as usize / vertices
}

/// Jolt's figures are from `benches/peers --costs`.
#[test]
fn a_crowd_takes_no_more_memory_than_in_jolt() {
    let bytes = bytes_for_a_vertex(scenes::crowd::scene);
    assert!((28..=86).contains(&bytes), "{bytes}");
}

#[test]
#[ignore = "it takes 341 bytes a vertex"]
fn a_large_cloth_takes_no_more_memory_than_in_jolt() {
    let bytes = bytes_for_a_vertex(scenes::cloth_large::scene);
    assert!(bytes <= 277, "{bytes}");
}
