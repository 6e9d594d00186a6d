//! Any sequence of steps is safe: what is at rest stays so, and what moves keeps time.

use glam::Vec3;
use pliant::rapier_036::{RapierCoupling, rapier3d::prelude as rapier};
use pliant::{Attachment, Density, SoftBodyBuilder, SoftBodyId};

use crate::real::*;
use crate::rig::*;
use crate::shapes::{floor, sphere};

cases![
    changing_step,
    loads_stay_at_rest,
    rapier_loads_stay_at_rest,
    motion_keeps_time,
    forces_read_true,
    a_new_count_adds_no_energy,
    a_pause_of_seconds_moves_nothing,
    a_fixed_count_comes_back_after_a_long_step,
];

/// Slow motion, a hitch, jitter, missed frames and a microsecond, each followed by usual steps.
fn troubles() -> Vec<f32> {
    let mut random = random(1);
    let jitter = Vec::from_iter((0..30).map(|_| (1.0 + 7.0 * random()) / 240.0));
    let missed = vec![2.0 * DT, DT, 3.0 * DT, 3.0 * DT];
    let all = [vec![DT / 20.0; 40], vec![0.25], jitter, missed, vec![1e-6]];
    all.into_iter().flat_map(|steps| steps.into_iter().chain([DT; 4])).collect()
}

/// Brings a body to rest quickly, and leaves it with the default damping.
fn settle(world: &mut AnyWorld, body: SoftBodyId, steps: usize) -> Outcome {
    world.set_linear_damping(body, 8.0)?;
    world.run(steps)?;
    world.set_linear_damping(body, 0.1)
}

fn assert_stays_calm(name: &str, world: &mut AnyWorld, body: SoftBodyId) -> Outcome {
    let mut top = 0.0f32;
    for step in troubles() {
        world.step(step)?;
        top = top.max(top_speed(world, body));
    }
    assert_below(&format!("the top speed of {name}"), top, 0.3);
    Ok(())
}

fn changing_step(rig: Rig) -> Outcome {
    let mut rod = SoftBodyBuilder::default();
    rod.append_rod([0.0; 3], [0.3, 0.0, 0.0], 6, 0.2)?;
    rod.set_density(Density::PerLength(0.05))?;
    rod.vertices_mut()[0].set_inv_mass(0.0);
    let balloon = inflated(skin(0.25, 1.0, 0.0)?, 500.0)?.with_allow_sleeping(false);
    for (name, body) in [
        ("a curtain", awake(curtain(16, 0.75)?)?),
        ("a curtain at 5 substeps", awake(curtain(16, 0.75)?)?.with_substeps(5)),
        ("a loaded rope", awake(cord(10, 1.0, 0.0, 0.2)?)?),
        ("a rod", awake(rod)?),
        ("a balloon", balloon.with_position([0.0, -1.75, 0.0])),
    ] {
        let (mut world, body) = rig.with(body)?;
        world.add_collider(floor().with_position([0.0, -2.0, 0.0]))?;
        settle(&mut world, body, 70)?;
        assert_stays_calm(name, &mut world, body)?;
    }
    Ok(())
}

fn chain() -> Outcome<SoftBodyBuilder> {
    let mut rope = cord(10, 2.0, 0.0, 0.01)?;
    rope.add_chain(&Vec::from_iter(0..=10), 0.0);
    Ok(rope)
}

fn loads_stay_at_rest(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(chain()?)?)?;
    let load = world.add_collider(sphere(0.1, [0.0, -2.11, 0.0]).with_mass(100.0))?;
    world.add_attachment(Attachment::new(body, load).with_points([10]))?;
    world.run(20)?;
    assert_stays_calm("a loaded chain", &mut world, body)?;

    let (mut world, body) = rig.with(awake(net(7, 1.0)?)?)?;
    world.add_collider(sphere(0.3, [0.0, 0.27, 0.0]).with_mass(0.3))?;
    settle(&mut world, body, 90)?;
    assert_stays_calm("a loaded net", &mut world, body)
}

fn rapier_loads_stay_at_rest(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(chain()?)?)?;
    let (mut physics, mut coupling) = (rapier::PhysicsWorld::new(), RapierCoupling::new());
    let (load, _) = physics.insert(
        rapier::RigidBodyBuilder::dynamic().translation(rapier::Vector::new(0.0, -2.11, 0.0)),
        rapier::ColliderBuilder::ball(0.1).mass(100.0),
    );
    let mirror = coupling.mirror(&mut world, &physics, load)?;
    world.add_attachment(Attachment::new(body, mirror).with_points([10]))?;
    let mut top = 0.0f32;
    for step in [DT; 20].into_iter().chain(troubles()) {
        physics.integration_parameters.dt = step;
        physics.step();
        coupling.step(&mut world, &mut physics)?;
        top = top.max(top_speed(&world, body)).max(physics.bodies[load].linvel().length());
    }
    assert_below("the top speed", top, 0.3);
    Ok(())
}

/// A hanging rope goes along with its pin at 2 m/s, beside one that falls.
fn motion_keeps_time(rig: Rig) -> Outcome {
    let mut rope = cord(10, 1.0, 0.0, 0.2)?;
    rope.vertices_mut()[1..].iter_mut().for_each(|vertex| vertex.set_velocity([2.0, 0.0, 0.0]));
    let (mut world, carried) = rig.with(awake(rope.clone())?.with_linear_damping(0.0))?;
    rope.vertices_mut()[0] = rope.vertices()[0].with_inv_mass(100.0).with_velocity([2.0, 0.0, 0.0]);
    let falling = world.add_soft_body(awake(rope)?.with_linear_damping(0.0))?;
    let mut time = 0.0;
    for step in troubles() {
        time += step;
        world.move_pin(carried, 0, [2.0 * time, 0.0, 0.0])?;
        world.step(step)?;
        assert_near("the end's way", world.points(carried)[10].x, 2.0 * time, 0.003);
    }
    assert_at("its velocity", world.motions(falling)[5], [2.0, -G * time, 0.0], 0.01);
    let fall = G * time * time / 2.0;
    assert_at("its place", world.points(falling)[0], [2.0 * time, -fall, 0.0], 0.01 * fall);
    Ok(())
}

fn forces_read_true(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(chain()?)?)?;
    let load = world.add_collider(sphere(0.1, [0.0, -2.11, 0.0]).with_mass(100.0))?;
    let hook = world.add_attachment(Attachment::new(body, load).with_points([10]))?;
    world.run(30)?;
    for step in [DT * 0.3, DT * 1.5, 1e-5] {
        world.step(step)?;
        assert_near("the hook's force", world.attachment_force(hook)?[1], -100.0 * G, 20.0);
        assert_near("the tension", world.chain_tensions(body, 0)?[9], 100.0 * G, 20.0);
    }
    Ok(())
}

/// The curtain rises by its stretch, and no further than it was built.
fn a_new_count_adds_no_energy(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(curtain(16, 0.75)?)?.with_substeps(3))?;
    let built = world.energy(body);
    settle(&mut world, body, 60)?;
    world.set_substeps(body, 20)?;
    for _ in 0..90 {
        world.run(1)?;
        assert_below("the top speed", top_speed(&world, body), 0.3);
        assert!(world.energy(body) < built);
    }
    assert_eq!(world.substep_report(body)?.used(), 20);
    assert_at("the hem", world.points(body)[248] * Vec3::Y, [0.0, -0.375, 0.0], 0.002);
    Ok(())
}

/// The first step of a game is often long, and so is one after a pause.
fn a_fixed_count_comes_back_after_a_long_step(rig: Rig) -> Outcome {
    let rug = awake(sheet((16, 1.0), 0.2, |_, _| false)?)?.with_substeps(5);
    let (mut world, body) = rig.with(rug)?;
    world.add_collider(floor())?;
    for step in [0.25, 2.0] {
        world.step(step)?;
        world.run(30)?;
        assert_eq!(world.substep_report(body)?.used(), 5);
        assert_below("the top speed", top_speed(&world, body), 0.3);
    }
    Ok(())
}

fn a_pause_of_seconds_moves_nothing(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(curtain(8, 1.0)?)?)?;
    settle(&mut world, body, 70)?;
    for step in [10.0, DT, DT, DT] {
        world.step(step)?;
        assert_below("the top speed", top_speed(&world, body), 0.3);
    }
    Ok(())
}
