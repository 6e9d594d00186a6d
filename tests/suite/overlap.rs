//! A step that is submitted and collected later does what a plain step does, whatever happens
//! in between.

use glam::Vec3;
use pliant::{Error, SoftBodyId};

use crate::rig::*;
use crate::shapes::*;

cases![
    every_way_of_collecting_gives_the_same_bits,
    edits_during_a_step_follow_it,
    slot_that_is_reused_during_a_step,
    request_that_a_step_outdates,
    divergence_is_told_once_by_whichever_call_collects,
];

/// Bodies of one tile and of several, thrown so fast that their origins move with them.
fn thrown(rig: Rig) -> Outcome<(AnyWorld, [SoftBodyId; 2])> {
    let mut world = rig.world();
    world.add_collider(floor().with_position(Vec3::Y * -0.1))?;
    let mut throw = |side| {
        let body = world.add_soft_body(swinging_cloth(side)?)?;
        world.set_inv_mass(body, 0, 1.0)?;
        world.add_impulse(body, Vec3::X * 200.0 * (side * side) as f32).map(|()| body)
    };
    let bodies = [throw(8)?, throw(33)?];
    Ok((world, bodies))
}

fn every_way_of_collecting_gives_the_same_bits(rig: Rig) -> Outcome {
    let ((mut plain, _), (mut world, bodies)) = (thrown(rig)?, thrown(rig)?);
    assert!(world.poll_step()? && world.poll_vertices()?, "nothing is under way");
    for step in 0..15 {
        plain.step(DT)?;
        world.submit_step(DT)?;
        match step % 5 {
            0 => world.finish_step()?,
            1 => poll_until(|| world.poll_step())?,
            2 => {
                world.request_vertices(bodies)?;
                poll_until(|| world.poll_vertices())?;
            }
            // The next step collects this one.
            3 => continue,
            _ => {}
        }
        assert!(state(&world) == state(&plain), "after step {step}");
    }
    world.finish_step()?;
    assert!(plain.soft_bodies().zip(bodies).all(|(a, b)| plain.bounds(a) == world.bounds(b)));
    assert!(world.bounds(bodies[1])?.min()[0] > 40.0, "it has flown");
    Ok(())
}

fn edits_during_a_step_follow_it(rig: Rig) -> Outcome {
    let edit = |world: &mut AnyWorld, body, step: u32| {
        world.add_impulse(body, [0.0, 30.0, 0.0])?;
        world.set_vertex_velocity(body, 3, [200.0, 1.0, 0.0])?;
        world.add_vertex_impulse(body, 3, [0.0, 0.0, 2.0])?;
        world.add_vertex_force(body, 9, [0.0, 50.0, 0.0])?;
        world.set_inv_mass(body, 20 + step, 0.5)?;
        world.set_vertex_position(body, 5, [3.3 * (step + 1) as f32, 0.2, 0.0])
    };
    let [(mut plain, expected), (mut world, bodies)] = [thrown(rig)?, thrown(rig)?];
    for step in 0..8 {
        plain.step(DT)?;
        world.submit_step(DT)?;
        expected.into_iter().try_for_each(|body| edit(&mut plain, body, step))?;
        bodies.into_iter().try_for_each(|body| edit(&mut world, body, step))?;
        if step % 3 == 1 {
            assert!(state(&world) == state(&plain), "after step {step}");
        }
    }
    Ok(())
}

fn slot_that_is_reused_during_a_step(rig: Rig) -> Outcome {
    let (mut world, doomed) = rig.with(swinging_cloth(8)?)?;
    world.add_vertex_force(doomed, 5, Vec3::X * f32::MAX)?;
    world.submit_step(DT)?;
    world.request_vertices([doomed])?;
    world.remove_soft_body(doomed)?;
    let heir = world.add_soft_body(particle([7.0, 0.0, 0.0])?)?;
    world.finish_step()?;
    assert!(world.is_enabled(heir)?, "the other body's failure is not its own");
    assert_eq!(world.positions(heir)?, [[7.0, 0.0, 0.0]]);
    assert_eq!(world.bounds(heir)?.max(), [7.0, 0.0, 0.0]);
    world.step(DT)?;
    assert_at("velocity", world.motions(heir)[0], Vec3::Y * -G * DT, 1e-6);
    assert_says(world.request_vertices([heir, doomed]), &["is stale"]);
    Ok(())
}

fn request_that_a_step_outdates(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    for _ in 0..6 {
        world.request_vertices([body, body])?;
        world.submit_step(DT)?;
    }
    assert_at("velocity", world.motions(body)[0], Vec3::Y * -G * 6.0 * DT, 1e-5);
    Ok(())
}

fn divergence_is_told_once_by_whichever_call_collects(rig: Rig) -> Outcome {
    let collectors: [fn(&mut AnyWorld) -> Outcome; 4] = [
        |world| world.finish_step(),
        |world| poll_until(|| world.poll_step()),
        |world| world.submit_step(DT),
        |world| world.step(DT),
    ];
    for collect in collectors {
        let (mut world, body) = rig.with(swinging_cloth(8)?)?;
        let before = state(&world);
        world.add_vertex_force(body, 5, Vec3::X * f32::MAX)?;
        world.submit_step(DT)?;
        let error = collect(&mut world).unwrap_err();
        assert!(matches!(&error, Error::Diverged { bodies, .. } if *bodies == [body]), "{error}");
        world.step(DT)?;
        assert!(!world.is_enabled(body)? && state(&world) == before);
    }
    Ok(())
}
