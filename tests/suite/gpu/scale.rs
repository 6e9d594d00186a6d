//! Large bodies, many bodies and long steps are right within WebGPU's default limits.

use glam::Vec3;
use pliant::{Collider, CpuBackend, Shape, SoftBodyCreationSettings, VertexAttributes};
use pliant::{SoftBodySharedSettings, TetherType, World};
use pliant_samples::Scene;

use super::agreement::assert_within;
use crate::rig::*;
use crate::shapes::*;

cases![gpu:
    cloth_of_a_million_vertices,
    hundred_thousand_ropes,
    two_thousand_substeps,
    every_amount_of_work_up_to_a_split_dispatch,
    thousands_of_colliders_near_one_body,
];

fn compare(
    bodies: Vec<SoftBodyCreationSettings>,
    colliders: Vec<Collider>,
    steps: usize,
) -> Outcome {
    let scene = Scene { bodies, colliders, eye: [1.0; 3], focus: [0.0; 3] };
    let (mut cpu, mut gpu) = (scene.start(CpuBackend::new())?, scene.start(super::backend())?);
    cpu.run(steps)?;
    gpu.run(steps)?;
    // A GPU may fuse its multiplications, and hundreds of substeps make 0.4 mm of that.
    let is_noisy = scene.bodies[0].parameters().substeps() >= Some(100);
    assert_within(&cpu, &gpu, if is_noisy { 6e-4 } else { 1e-4 });
    Ok(())
}

/// Its edges give a little, since a rigid shell would magnify every difference in rounding.
fn balloon() -> Outcome<SoftBodyCreationSettings> {
    let ball = ball_with(VertexAttributes::default().with_compliance(1e-4))?;
    Ok(undamped(ball)?.with_pressure(2_000.0))
}

/// It starts with ripples running across it, so that a tile left unsolved anywhere would show.
fn cloth_of_a_million_vertices() -> Outcome {
    let mut cloth = sheet(1_000, 0.02, VertexAttributes::default().with_bend_compliance(1.0))?;
    for vertex in cloth.vertices_mut() {
        let [x, _, z] = vertex.position();
        vertex.set_velocity([
            0.2 * (30.0 * z).sin(),
            0.5 * (40.0 * x).sin(),
            0.2 * (50.0 * z).sin(),
        ]);
    }
    let sphere = Collider::new(Shape::sphere(1.0)).with_position([0.0, -1.0, 0.0]);
    compare(vec![undamped(cloth)?.with_substeps(5)], vec![sphere], 3)
}

/// More than one dimension of a dispatch holds. Neighbours differ, so none can stand in for another.
fn hundred_thousand_ropes() -> Outcome {
    let mut rope = SoftBodySharedSettings::builder();
    rope.append_line(Vec3::ZERO, Vec3::X * 0.7, 7, 0.0)?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    let rope = undamped(rope)?;
    let vary = |i: u32| {
        let place = [(i % 400) as f32 * 0.1, 0.0, (i / 400) as f32 * 0.1];
        let rope = rope.clone().with_position(place).with_substeps(1 + i % 3);
        rope.with_gravity_factor(1.0 + (i % 97) as f32 * 0.1)
    };
    compare((0..100_000).map(vary).collect(), Vec::new(), 2)
}

/// A body of one tile, one of several, and one with gas. Mesa would end their loops early if a
/// dispatch held all substeps.
fn two_thousand_substeps() -> Outcome {
    let bodies = [particle(Vec3::ZERO)?, swinging_cloth(12)?, swinging_cloth(33)?, balloon()?];
    let bodies = bodies.map(|body| body.with_substeps(2_000));
    compare(bodies.to_vec(), vec![floor().with_position(Vec3::Y * -1.0)], 1)
}

/// Whole steps in one dispatch must end before Mesa's cap does, for each kind of loop.
fn every_amount_of_work_up_to_a_split_dispatch() -> Outcome {
    let tethered = VertexAttributes::default()
        .with_bend_compliance(1.0)
        .with_damping(0.01)
        .with_tether(TetherType::Geodesic);
    let bodies = [
        particle(Vec3::ZERO)?,
        undamped(hanging(30, 0.05, tethered)?)?.with_rotation([0.5, 0.0, 0.0, 1.0]),
        balloon()?.with_position_iterations(3),
    ];
    for body in bodies {
        let dispatches = |substeps| {
            let mut world = World::new(super::backend());
            world.add_soft_body(body.clone().with_substeps(substeps))?;
            world.step(DT).map(|()| world.backend().counters().dispatches())
        };
        let counts: Vec<_> = (1..2_000).collect();
        // A first step may take one more, to measure strain.
        let fewest = dispatches(1)?;
        assert!(fewest <= 2);
        let most = counts.partition_point(|&substeps| dispatches(substeps) == Ok(fewest)) as u32;
        println!("{most} substeps fit one dispatch");
        assert!((100..1_999).contains(&most));
        let bodies = [most, most + 1].map(|substeps| body.clone().with_substeps(substeps));
        compare(bodies.to_vec(), Vec::new(), 1)?;
    }
    Ok(())
}

/// The only one that is touched comes last.
fn thousands_of_colliders_near_one_body() -> Outcome {
    let pebble =
        |i| Collider::new(Shape::sphere(0.001)).with_position([i as f32 * 1e-5, 0.03, 0.0]);
    let colliders = (0..11_000).map(pebble).chain([floor()]).collect();
    compare(vec![swinging_cloth(16)?.with_face_contacts(false)], colliders, 2)
}
