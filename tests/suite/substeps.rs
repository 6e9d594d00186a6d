//! Automatic substeps hold rigid edges to their tolerance under every load, or say that they cannot.

use glam::Vec3;
use pliant::rapier_036::{RapierCoupling, rapier3d::prelude as rapier};
use pliant::{Attachment, Collider, Event, Shape, SoftBodyCreationSettings, SoftBodyId, Wind};
use pliant::{ClothMaterial, SoftBodyBuilder};

use crate::real::{self, *};
use crate::rig::*;
use crate::shapes::{floor, sphere};

cases![
    gas_volume,
    net,
    a_load_comes_to_rest_in_a_net,
    a_load_keeps_its_swing,
    a_tent_holds_in_a_gale,
    every_load_is_borne,
    too_few_substeps_are_told_once,
    substeps_are_not_wasted,
    substeps_come_back_down,
    tolerance_trades_for_speed,
    pins_too_far_apart_cost_little,
    loose_bodies_bear_only_themselves,
    denim_bears_a_thousand_times_its_mass,
    sweep_of_sizes_and_loads,
];

/// Edges within 2% leave a ball within 1.02³ of its volume.
fn gas_volume(rig: Rig) -> Outcome {
    for (radius, mass, pascals) in [(0.25, 0.1, 2e3), (0.11, 0.43, 8e4), (0.15, 0.003, 2e3)] {
        let ball = inflated(skin(radius, mass, 0.0)?, pascals)?;
        let built = ball.shared_settings().enclosed_volume()?;
        let (mut world, body) = rig.with(ball.with_position([0.0, 0.05 + radius, 0.0]))?;
        world.add_collider(floor())?;
        for _ in 0..15 {
            world.run(1)?;
            assert_near("the share of its volume", world.volume(body)? / built, 1.0, 0.062);
            assert!(!world.substep_report(body)?.is_too_soft());
        }
    }
    Ok(())
}

/// A 3 m net catches a crate of 20 kg that falls 1 m.
fn net(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(defaults(real::net(13, 3.0)?)?)?;
    let (mut physics, mut coupling) = (rapier::PhysicsWorld::new(), RapierCoupling::new());
    let (crate_, _) = physics.insert(
        rapier::RigidBodyBuilder::dynamic().translation(rapier::Vector::new(0.03, 1.25, 0.02)),
        rapier::ColliderBuilder::cuboid(0.25, 0.25, 0.25).mass(20.0),
    );
    let (mut lowest, mut worst) = (f32::MAX, 0.0f32);
    for _ in 0..45 {
        physics.step();
        coupling.step(&mut world, &mut physics)?;
        lowest = lowest.min(physics.bodies[crate_].translation().y - 0.25);
        worst = worst.max(overstrain(&world, body));
    }
    // A span of 3 m that is 4% longer sags by 0.42 m under a point.
    assert_below("how far the crate sinks", -lowest, 0.42);
    assert_below("the strain in the impact, in tolerances", worst, 2.0);
    assert!(physics.bodies[crate_].linvel().y > -1.0, "it should have been stopped");
    Ok(())
}

fn a_load_comes_to_rest_in_a_net(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(defaults(real::net(7, 1.0)?)?)?;
    let ball = world.add_collider(sphere(0.3, [0.0, 0.5, 0.0]).with_mass(2.0))?;
    world.run(240)?;
    let height = world.collider_position(ball)?[1];
    for _ in 0..30 {
        world.run(1)?;
        assert_near("its height", world.collider_position(ball)?[1], height, 0.002);
    }
    assert_near("its height", height, 0.25, 0.05);
    Ok(())
}

/// Only the rope's stretch loses energy. After a period, a pendulum is back where it began.
fn a_load_keeps_its_swing(rig: Rig) -> Outcome {
    let turn = glam::Quat::from_rotation_z(0.5);
    let rope = awake(cord(6, 1.0, 0.0, 0.01)?)?.with_linear_damping(0.0).with_rotation(turn);
    let (mut world, body) = rig.with(rope.with_layer_mask(0))?;
    let start = turn * Vec3::NEG_Y;
    let ball = world.add_collider(sphere(0.02, start).with_mass(2.0))?;
    world.add_attachment(Attachment::new(body, ball).with_points([6]))?;
    world.run(123)?;
    assert_near("how far it swings", world.collider_position(ball)?[0], start.x, 0.03 * start.x);
    Ok(())
}

/// A taut sheet cannot turn out of the wind, so it bears more than was expected.
fn a_tent_holds_in_a_gale(rig: Rig) -> Outcome {
    let mut tent = sheet((13, 2.4), 0.07, |column, _| column % 6 == 0)?;
    for vertex in tent.vertices_mut() {
        let [x, _, z] = vertex.position();
        vertex.set_position([x, 1.2 - x.abs(), z]);
    }
    tent.edges_mut().clear();
    tent.create_constraints(&[pliant::VertexAttributes::default()], pliant::BendType::None)?;
    let (mut world, body) = rig.with(defaults(tent)?)?;
    world.run(120)?;
    world.set_wind(Wind::new([25.0, 0.0, 0.0]))?;
    for step in 0..60 {
        world.run(1)?;
        assert_below(
            "the strain, in tolerances",
            overstrain(&world, body),
            if step < 30 { 2.0 } else { 1.0 },
        );
    }
    Ok(())
}

type Load = fn(&mut AnyWorld, SoftBodyId, u32) -> Outcome;

/// Each has a body, and what is done to it before each step.
fn loads() -> Outcome<Vec<(&'static str, SoftBodyCreationSettings, Load)>> {
    let (rope, nothing): (_, Load) = (awake(cord(20, 1.0, 0.0, 0.0025)?)?, |_, _, _| Ok(()));
    let force: Load = |world, body, step| {
        world.add_vertex_force(body, 20, [0.0, if step > 5 { -10.0 } else { 0.0 }, 0.0])
    };
    let wind: Load = |world, _, _| world.set_wind(Wind::new([0.0, 0.0, 25.0]));
    let lift: Load = |world, body, step| {
        let time = step.saturating_sub(5) as f32 * DT;
        world.move_pin(body, 0, [0.0, 50.0 * time * time, 0.0])
    };
    let hook: Load = |world, body, step| {
        if step == 5 {
            let load = world.add_collider(sphere(0.05, [0.0, -1.06, 0.0]).with_mass(2.0))?;
            world.add_attachment(Attachment::new(body, load).with_points([20]))?;
        }
        Ok(())
    };
    let drop: Load = |world, _, step| {
        if step == 0 {
            let ball = Collider::new(Shape::sphere(0.3)).with_position([0.0, 0.5, 0.0]);
            world.add_collider(ball.with_mass(5.0))?;
        }
        Ok(())
    };
    let corners = sheet((16, 0.5), 0.2, |column, row| row == 0 && column % 15 == 0)?;
    Ok(vec![
        ("its own weight", awake(corners)?, nothing),
        ("a heavy vertex", awake(cord(20, 1.0, 0.0, 1.0)?)?, nothing),
        ("gas", inflated(skin(0.25, 0.5, 0.0)?, 1e3)?, nothing),
        ("a force", rope.clone(), force),
        ("wind", awake(curtain(12, 0.6)?)?, wind),
        ("a pin that speeds up", rope.clone(), lift),
        ("an attached collider", rope, hook),
        ("a collider that lands", awake(real::net(9, 1.0)?)?, drop),
    ])
}

/// The worst strain in tolerances, the same without the worst 1/15 s, the mean substeps, and how often
/// it was told.
fn bear(rig: Rig, body: SoftBodyCreationSettings, load: Load) -> Outcome<([f32; 3], usize)> {
    let (mut world, body) = rig.with(body)?;
    let (mut strains, mut counts, mut told) = (Vec::new(), Vec::new(), 0);
    for step in 0..36 {
        load(&mut world, body, step)?;
        world.run(1)?;
        strains.push(overstrain(&world, body));
        counts.push(world.substep_report(body)?.used() as f32);
        let is_told = world.events().iter().any(|event| matches!(event, Event::TooSoft { .. }));
        assert!(!is_told || world.substep_report(body)?.is_too_soft());
        told += usize::from(is_told);
    }
    strains.sort_by(|a, b| b.total_cmp(a));
    Ok(([strains[0], strains[4], mean(&counts)], told))
}

fn every_load_is_borne(rig: Rig) -> Outcome {
    for (name, body, load) in loads()? {
        let ([worst, usual, count], told) = bear(rig, body, load)?;
        println!("{name}: {count} substeps");
        assert_below("the worst strain, in tolerances", worst, 2.0);
        assert_below("the usual strain, in tolerances", usual, 1.0);
        assert_eq!(told, 0);
    }
    Ok(())
}

fn too_few_substeps_are_told_once(rig: Rig) -> Outcome {
    for (name, body, load) in loads()? {
        for body in [body.clone().with_substeps(2), body.with_auto_substeps(2)] {
            let ([worst, _, count], told) = bear(rig, body, load)?;
            assert!(worst > 1.0, "{name} should be too much");
            assert_eq!((count, told), (2.0, 1), "{name}");
        }
    }
    Ok(())
}

/// Half their mean number, as a fixed count, must fail the tolerance.
fn substeps_are_not_wasted(rig: Rig) -> Outcome {
    for (name, body, load) in loads()? {
        let ([.., count], _) = bear(rig, body.clone(), load)?;
        let ([worst, usual, _], _) = bear(rig, body.with_substeps((count / 2.0) as u32), load)?;
        let strain = usual.max(worst / 2.0);
        assert_below(&format!("{name}: 1 over the strain with half of {count}"), 1.0 / strain, 1.0);
    }
    Ok(())
}

fn substeps_come_back_down(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(cord(6, 1.0, 0.0, 0.01)?)?)?;
    for _ in 0..20 {
        world.add_vertex_force(body, 6, [0.0, -50.0, 0.0])?;
        world.run(1)?;
    }
    assert!(world.substep_report(body)?.used() > 20);
    world.run(240)?;
    assert_eq!(world.substep_report(body)?.used(), 5);
    Ok(())
}

/// Strain goes with the square of the substep.
fn tolerance_trades_for_speed(rig: Rig) -> Outcome {
    let mut counts = Vec::new();
    for tolerance in [0.005, 0.02] {
        let rope = awake(cord(10, 1.0, 0.0, 0.5)?)?.with_linear_damping(5.0);
        let (mut world, body) = rig.with(rope.with_substep_tolerance(tolerance))?;
        world.run(90)?;
        assert_near("the strain", mean(&world.strains(body)), 0.6 * tolerance, 0.4 * tolerance);
        counts.push(world.substep_report(body)?.used() as f32);
        assert_says(world.set_substep_tolerance(body, 0.0), &["substep tolerance"]);
    }
    assert_near("the ratio of their counts", counts[0] / counts[1], 2.0, 0.4);
    Ok(())
}

/// No count would bring that rope back to its length, so the limit is not run into.
fn pins_too_far_apart_cost_little(rig: Rig) -> Outcome {
    let mut rope = cord(10, 1.0, 0.0, f32::INFINITY)?;
    rope.edges_mut().iter_mut().for_each(|edge| *edge = edge.with_rest_length(0.07));
    let (mut world, body) = rig.with(awake(rope)?)?;
    world.run(120)?;
    let report = world.substep_report(body)?;
    assert!(report.used() < 20 && report.is_too_soft(), "{report:?}");
    Ok(())
}

/// A car of 1,500 kg at 3 m/s pulls one sheet along, and runs into another.
fn loose_bodies_bear_only_themselves(rig: Rig) -> Outcome {
    for is_attached in [true, false] {
        let sheet = awake(sheet((7, 1.0), 0.2, |_, _| false)?)?.with_position(Vec3::Y * 0.01);
        let (mut world, body) = rig.with(sheet)?;
        world.add_collider(floor())?;
        let car = sphere(0.3, [if is_attached { 0.8 } else { -1.2 }, 0.25, 0.0]).with_mass(1_500.0);
        let car =
            car.with_linear_velocity(Vec3::X * 3.0).with_locked_translations([false, true, false]);
        let car = world.add_collider(car)?;
        if is_attached {
            world.add_attachment(Attachment::new(body, car).with_points([27]))?;
        }
        for _ in 0..20 {
            world.run(1)?;
            let report = world.substep_report(body)?;
            assert_below("its substeps", report.used().max(report.needed()) as f32, 200.0);
        }
    }
    Ok(())
}

/// The manual's denim, as a strip of 0.2 by 0.6 m. It stretches by `F L / (w E)`.
fn denim_bears_a_thousand_times_its_mass(rig: Rig) -> Outcome {
    let mut strip = SoftBodyBuilder::default();
    strip.append_grid(5, 13, 0.05)?;
    strip.create_cloth(
        ClothMaterial::new(0.3, 800.0).with_shear_stiffness(50.0).with_bend_stiffness(1e-4),
    )?;
    strip.vertices_mut()[..5].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    for (vertex, share) in strip.vertices_mut()[60..].iter_mut().zip([0.5, 1.0, 1.0, 1.0, 0.5]) {
        vertex.set_inv_mass(4.0 / (36.0 * share));
    }
    let (mut world, body) = rig.with(awake(strip)?.with_linear_damping(5.0))?;
    world.set_gravity(Vec3::Z * 0.2)?;
    world.run(180)?;
    let stretch = 36.0 * 0.2 * 0.6 / (0.2 * 800.0);
    assert_near("its stretch", world.points(body)[62].z - 0.3, stretch, 0.05 * stretch);
    assert_below("its substeps", world.substep_report(body)?.used() as f32, 62.0);
    Ok(())
}

/// From 1 cm to 10 m, with up to 1,000 times their own mass or 300 kPa.
fn sweep_of_sizes_and_loads(rig: Rig) -> Outcome {
    let seeds = std::env::var("PLIANT_SWEEP").map_or(12, |count| count.parse().expect("a number"));
    let mut held = 0;
    for seed in 0..seeds {
        let mut random = random(seed + 1);
        let mut between = |low: f32, high: f32| low * (high / low).powf(random());
        let (size, density, ratio) = (between(0.01, 10.0), between(0.05, 2.0), between(1.0, 1e3));
        let mut builder = match seed % 4 {
            0 => cord(12, size, 0.0, ratio * 0.05 * size)?,
            1 => sheet((7, size), density, |column, row| column % 6 == 0 || row % 6 == 0)?,
            2 => sheet((7, size), density, |_, row| row == 0)?,
            _ => skin(size / 2.0, 3.0 * density * size * size, 0.0)?,
        };
        if let 1 | 2 = seed % 4 {
            let loaded = if seed % 4 == 1 { 24 } else { 45 };
            builder.vertices_mut()[loaded].set_inv_mass((ratio * density * size * size).recip());
        }
        let pascals = between(100.0, 3e5);
        let body = if seed % 4 == 3 { inflated(builder, pascals)? } else { defaults(builder)? };
        let (mut world, body) = rig.with(body.with_position(Vec3::Y))?;
        let (mut strains, mut is_told) = (Vec::new(), false);
        for _ in 0..if seed % 4 == 3 { 6 } else { 24 } {
            world.run(1)?;
            strains.push(overstrain(&world, body));
            is_told |= world.events().iter().any(|event| matches!(event, Event::TooSoft { .. }));
        }
        let (worst, report) = (largest(strains.iter().copied()), world.substep_report(body)?);
        println!("{seed}: {size} m, {ratio} times, {pascals} Pa: {worst}, {report:?}, {is_told}");
        if is_told {
            assert_eq!(world.substep_report(body)?.used(), 1_000, "only the limit is an excuse");
        } else {
            assert_below("the worst strain, in tolerances", worst, 2.0);
            assert_below("the usual strain, in tolerances", mean(&strains), 1.0);
            held += 1;
        }
    }
    assert!(2 * held > seeds, "only {held} were within the limit");
    Ok(())
}
