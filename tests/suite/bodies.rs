//! Bodies come, go, pause and fail without disturbing each other.

use glam::Vec3;
use pliant::{Error, SoftBodyCreationSettings};

use crate::rig::*;
use crate::shapes::*;

cases![
    neighbours_change_nothing,
    disabled_body_waits,
    island_takes_its_largest_substep_count,
    diverged_body_is_stopped_and_reported,
    any_positive_step_is_safe,
    hub_of_ten_thousand_edges,
];

fn neighbours_change_nothing(rig: Rig) -> Outcome {
    let (cloth, balloon) = (swinging_cloth(12)?, undamped(ball()?)?.with_pressure(2_000.0));
    let (mut alone, expected) = rig.with(cloth.clone())?;
    alone.run(30)?;

    let (mut world, mut other) = rig.with(balloon.clone())?;
    let body = world.add_soft_body(cloth.clone())?;
    for step in 0..30 {
        world.step(DT)?;
        world.remove_soft_body(other)?;
        let next = if step % 3 == 0 { &balloon } else { &cloth };
        other = world.add_soft_body(next.clone().with_substeps(1 + step))?;
    }
    assert_eq!(world.soft_bodies().count(), 2);
    assert!(world.positions(body)? == alone.positions(expected)?);
    Ok(())
}

fn disabled_body_waits(rig: Rig) -> Outcome {
    let (mut world, steady) = rig.with(swinging_cloth(12)?)?;
    let paused = world.add_soft_body(swinging_cloth(12)?)?;
    world.run(10)?;
    world.set_enabled(paused, false)?;
    let frozen = world.positions(paused)?;
    world.run(10)?;
    assert!(!world.is_enabled(paused)? && world.positions(paused)? == frozen);
    assert!(world.positions(steady)? != frozen);

    world.set_enabled(paused, true)?;
    world.set_enabled(steady, false)?;
    world.run(10)?;
    assert!(world.positions(paused)? == world.positions(steady)?);
    Ok(())
}

/// A GPU has other kernels for islands, which may round differently. The CPU gives the same bits.
fn island_takes_its_largest_substep_count(rig: Rig) -> Outcome {
    compare_island_with_lone_bodies(rig, 1e-4)?;
    compare_island_with_lone_bodies(Rig::CPU, f32::MIN_POSITIVE)
}

fn compare_island_with_lone_bodies(rig: Rig, limit: f32) -> Outcome {
    let (cloth, balloon) = (swinging_cloth(12)?, undamped(ball()?)?.with_pressure(2_000.0));
    let mut world = rig.world();
    let mut add =
        |body: &SoftBodyCreationSettings, n| world.add_soft_body(body.clone().with_substeps(n));
    let [slow, alone, fast] = [add(&cloth, 2)?, add(&cloth, 2)?, add(&balloon, 9)?];
    let [cloth_at_nine, balloon_at_nine] = [add(&cloth, 9)?, add(&balloon, 9)?];
    // An attachment so soft that it moves nothing.
    world.add_attachment(
        pliant::Attachment::new(slow, fast).with_points([5]).with_compliance(f32::MAX),
    )?;
    world.run(20)?;
    let gap = |a, b| widest_gap(&world.points(a), &world.points(b));
    assert_below("the cloth from one at 9 substeps", gap(slow, cloth_at_nine), limit);
    assert_below("the balloon from a lone one", gap(fast, balloon_at_nine), limit);
    assert!(gap(slow, alone) > 1e-2);
    Ok(())
}

/// In a body of one tile, and in one of several.
fn diverged_body_is_stopped_and_reported(rig: Rig) -> Outcome {
    [12, 40].into_iter().try_for_each(|side| diverge(rig, side))
}

fn diverge(rig: Rig, side: u32) -> Outcome {
    let (mut world, good) = rig.with(particle(Vec3::ZERO)?)?;
    let bad = world.add_soft_body(swinging_cloth(side)?)?;
    world.run(30)?;
    let before = (world.positions(bad)?, world.velocities(bad)?, world.bounds(bad)?);
    world.add_vertex_force(bad, 5, Vec3::X * f32::MAX)?;
    let error = world.step(DT).unwrap_err();
    assert!(matches!(&error, Error::Diverged { bodies, .. } if *bodies == [bad]), "{error}");
    world.run(29)?;
    assert!(before == (world.positions(bad)?, world.velocities(bad)?, world.bounds(bad)?));
    assert_near("the other body's speed", world.motions(good)[0].y, -G, 1e-3);

    world.set_enabled(bad, true)?;
    world.run(10)?;
    assert_below("strain once it goes on", mean(&world.strains(bad)), 0.05);
    Ok(())
}

/// Whatever comes of it is finite, or else reported.
fn any_positive_step_is_safe(rig: Rig) -> Outcome {
    for dt in [f32::from_bits(1), 1e-30, 1e-10, 10.0, 1e10, f32::MAX] {
        let (mut world, body) = rig.with(swinging_cloth(12)?)?;
        world.add_collider(floor().with_position(-Vec3::Y))?;
        world.run(5)?;
        assert!(matches!(world.step(dt), Ok(()) | Err(Error::Diverged { .. })));
        let state = [world.points(body), world.motions(body)].concat();
        assert!(state.iter().all(|vector| vector.is_finite()), "at a step of {dt}");
    }
    Ok(())
}

fn hub_of_ten_thousand_edges(rig: Rig) -> Outcome {
    let mut hub = dust([pliant::Vertex::new(Vec3::ZERO).with_inv_mass(0.0)]);
    for spoke in 0..10_000 {
        let (sin, cos) = (spoke as f32).sin_cos();
        let end = hub.add_vertex(pliant::Vertex::new([cos, 0.0, sin]));
        hub.add_edge_constraint(pliant::Edge::new([0, end]));
    }
    let (mut world, body) = rig.with(undamped(hub)?.with_substeps(2))?;
    world.run(10)?;
    assert_below("strain of any spoke", largest(world.strains(body)), 1e-5);
    assert_near("drop", world.bounds(body)?.min()[1], -G / 72.0, 0.01);
    Ok(())
}
