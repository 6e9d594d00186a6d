//! The CPU backend gives the same bits at every thread count and lane width, on every machine.

mod common;
#[path = "common/hash.rs"]
mod hash;
#[path = "common/pile.rs"]
mod pile;

use std::sync::mpsc;
use std::time::Duration;

use common::Mixed;
use hash::HASH;
use pliant::{BendType, VertexAttributes};
use pliant::{CpuBackend, SoftBodyCreationSettings, SoftBodySharedSettings, World};
use pliant_samples::scenes::everyday;

fn widest_lanes() -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        return if is_x86_feature_detected!("avx512f") { 16 } else { 8 };
    }
    4
}

/// Turns a hang into a failure.
fn watchdog<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(Duration::from_secs(300)).expect("it hung or panicked")
}

#[test]
fn every_lane_width() {
    for lanes in [1, 4, 8, 16] {
        let backend = CpuBackend::with_threads(1).with_max_lanes(lanes);
        assert_eq!(backend.lanes(), lanes.min(widest_lanes()));
        assert_eq!(Mixed::new(backend).hash(), HASH, "at {lanes} lanes");
    }
}

#[test]
fn every_thread_count_and_more_threads_than_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    for (threads, lanes) in [(2, 16), (3, 4), (4, 8), (7, 16), (8 * cores, 16)] {
        let backend = CpuBackend::with_threads(threads).with_max_lanes(lanes);
        assert_eq!(watchdog(|| Mixed::new(backend).hash()), HASH, "on {threads} threads");
    }
}

#[test]
fn after_going_back_to_a_snapshot() {
    let mut scene = Mixed::new(CpuBackend::with_threads(2));
    (0..25).for_each(|_| scene.step());
    let snapshot = scene.world.snapshot().unwrap();
    (0..3).for_each(|_| scene.step());
    scene.world.restore(&snapshot).unwrap();
    scene.steps = 25;
    assert_eq!(scene.hash(), HASH);
}

/// One lane forms no flock. The rods differ in all that they may, and one of them diverges.
#[test]
fn rods_in_lanes_or_alone() {
    let run = |lanes| {
        let mut rod = SoftBodySharedSettings::builder();
        rod.append_rod([0.0; 3], [1.0, 0.2, 0.0], 18, 1e-3).unwrap();
        rod.use_jolt_rods();
        rod.vertices_mut()[0].set_inv_mass(0.0);
        let (rod, mut world) = (
            rod.optimize().unwrap(),
            World::new(CpuBackend::with_threads(1).with_max_lanes(lanes)),
        );
        let bodies = (0..43).map(|i| {
            let settings =
                SoftBodyCreationSettings::new(&rod).with_rotation([0.1 * i as f32, 0.3, 0.0, 1.0]);
            let settings =
                settings.with_linear_damping(0.1 * i as f32).with_speed_limit(1.0 + i as f32);
            world
                .add_soft_body(
                    settings.with_substeps(4 + i % 2).with_gravity_factor(1.0 + i as f32),
                )
                .unwrap()
        });
        let bodies: Vec<_> = bodies.collect();
        world.set_inv_mass(bodies[3], 0, 2.0).unwrap();
        (0..20).for_each(|_| world.step(1.0 / 60.0).unwrap());
        world.set_gravity_factor(bodies[8], 3e37).unwrap();
        assert!(world.step(1.0 / 60.0).is_err());
        (0..20).for_each(|_| world.step(1.0 / 60.0).unwrap());
        let state = |&body| {
            format!(
                "{:?}",
                (
                    world.positions(body),
                    world.velocities(body),
                    world.rod_states(body),
                    world.bounds(body)
                )
            )
        };
        bodies.iter().map(state).collect::<Vec<_>>()
    };
    let alone = run(1);
    [4, 8, 16].into_iter().for_each(|lanes| assert!(run(lanes) == alone, "at {lanes} lanes"));
}

#[test]
fn called_from_every_thread_of_the_users_rayon_pool() {
    let hashes = watchdog(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.broadcast(|_| Mixed::new(CpuBackend::with_threads(3)).hash())
    });
    assert_eq!(hashes, [HASH; 3]);
}

#[test]
fn while_the_global_rayon_pool_is_blocked() {
    let gate = std::sync::Arc::new(std::sync::Barrier::new(rayon::current_num_threads() + 1));
    let theirs = gate.clone();
    rayon::spawn_broadcast(move |_| (0..2).for_each(|_| _ = theirs.wait()));
    gate.wait();
    assert_eq!(watchdog(|| Mixed::new(CpuBackend::with_threads(4)).hash()), HASH);
    gate.wait();
}

#[test]
fn soft_contacts_at_every_width_and_thread_count_and_from_a_snapshot() {
    let run = |threads, lanes, changes_world| {
        let backend = || CpuBackend::with_threads(threads).with_max_lanes(lanes);
        let mut world = pile::pile(backend());
        for step in 0..24 {
            if changes_world && step == 20 {
                world = world.copy_to(backend()).unwrap();
            }
            world.step(1.0 / 60.0).unwrap();
        }
        let touching = world.soft_bodies().filter(|&body| world.soft_contacts(body) != Ok(&[]));
        assert!(touching.count() >= 5);
        Vec::from_iter(world.soft_bodies().map(|body| world.positions(body).unwrap()))
    };
    let expected = run(1, 16, false);
    for (threads, lanes) in [(1, 1), (2, 4), (3, 8), (7, 16)] {
        assert!(run(threads, lanes, threads == 3) == expected, "{threads} threads, {lanes} lanes");
    }
}

/// A copy of the world has none of the caches of the first, so those change no result either.
#[test]
fn colliders_at_every_width_and_thread_count_and_from_a_snapshot() {
    let scenes = [
        everyday::hull(),
        everyday::statue(1),
        everyday::rubble(),
        everyday::limbs(),
        everyday::balls(),
    ];
    for (index, scene) in scenes.into_iter().map(Result::unwrap).enumerate() {
        let run = |threads, lanes, changes_world| {
            let backend = || CpuBackend::with_threads(threads).with_max_lanes(lanes);
            let mut world = scene.start(backend()).unwrap();
            for step in 0..40 {
                if changes_world && step % 8 == 7 {
                    world = world.copy_to(backend()).unwrap();
                }
                world.step(1.0 / 60.0).unwrap();
            }
            Vec::from_iter(world.soft_bodies().map(|body| world.positions(body).unwrap()))
        };
        let expected = run(1, 16, false);
        for (threads, lanes) in [(1, 1), (2, 4), (3, 8), (7, 16)] {
            let is_same = run(threads, lanes, threads == 3) == expected;
            assert!(is_same, "scene {index}, {threads} threads, {lanes} lanes");
        }
    }
}

/// A cloth of 4,096 vertices is split over the threads.
#[test]
fn faces_and_meshes_on_several_threads() {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(64, 64, 0.03).unwrap();
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None).unwrap();
    let cloth = SoftBodyCreationSettings::new(&cloth.optimize().unwrap());
    let cloth = cloth.with_substeps(5).with_position([0.01, 0.83, 0.0]);
    let [hull, statue] =
        [everyday::hull(), everyday::statue(1)].map(|it| it.unwrap().colliders[1].clone());
    let turning = statue.clone().with_angular_velocity([0.0, 1.0, 0.0]);
    for (index, collider) in [hull, statue.clone(), turning, statue].into_iter().enumerate() {
        let run = |threads, lanes| {
            let mut world = World::new(CpuBackend::with_threads(threads).with_max_lanes(lanes));
            let body = world.add_soft_body(cloth.clone()).unwrap();
            let collider = world.add_collider(collider.clone()).unwrap();
            let rest = (index == 3).then(|| world.collider_vertices(collider).unwrap());
            for step in 0..20 {
                if let Some(rest) = &rest {
                    let sheared = rest.iter().map(|&[x, y, z]| [x + 0.01 * y * step as f32, y, z]);
                    world.deform_collider(collider, sheared).unwrap();
                }
                world.step(1.0 / 60.0).unwrap();
            }
            let positions = world.positions(body).unwrap();
            assert!(positions[32 * 64 + 32][1] > 0.5, "it lies on collider {index}");
            positions
        };
        let expected = run(1, 16);
        assert!(run(2, 4) == expected && run(5, 8) == expected, "on collider {index}");
    }
}
