//! A world that moves to another backend goes on where it was, with the same ids.

use glam::Vec3;
use pliant::{CpuBackend, World};

use crate::rig::*;
use crate::shapes::*;

cases![there_and_back, far_from_the_origin];

fn there_and_back(rig: Rig) -> Outcome {
    let (mut world, removed) = rig.with(particle(Vec3::ZERO)?)?;
    world.set_gravity([1.0, -5.0, 0.0])?;
    let floor = world.add_collider(floor().with_position(Vec3::Y * -1.02))?;
    let cloth = world.add_soft_body(swinging_cloth(33)?)?;
    let balloon = world.add_soft_body(undamped(ball()?)?.with_pressure(2_000.0))?;
    let frozen = world.add_soft_body(particle(Vec3::ONE)?)?;
    world.remove_soft_body(removed)?;
    world.set_enabled(frozen, false)?;
    world.set_inv_mass(cloth, 7, 0.0)?;
    world.run(4)?;
    world.submit_step(DT)?;
    world.add_impulse(balloon, [100.0, 0.0, 0.0])?;
    world.add_vertex_force(cloth, 500, [0.0, 900.0, 0.0])?;
    world.move_pin(cloth, 0, [-1.6, 0.05, -1.6])?;

    let mut on_cpu = world.copy_to(CpuBackend::new())?;
    let mut back = on_cpu.copy_to(rig.backend())?;
    assert_below("difference on arrival", widest_gap(&state(&world), &state(&back)), 1e-6);
    assert!(back.collider(floor).is_ok() && back.positions(removed).is_err());
    let later = [world.add_soft_body(particle(Vec3::X)?)?, back.add_soft_body(particle(Vec3::Y)?)?];
    assert_says(back.positions(later[0]), &["another world"]);
    assert_says(world.positions(later[1]), &["another world"]);
    world.run(5)?;
    on_cpu.run(5)?;
    back.run(5)?;
    for body in [cloth, balloon, frozen] {
        let expected = world.points(body);
        assert_below("gap on the CPU", widest_gap(&expected, &on_cpu.points(body)), 1e-4);
        assert_below("gap once back", widest_gap(&expected, &back.points(body)), 1e-4);
    }
    Ok(())
}

/// World-space `f32` has steps of 8 mm there, so a copy through it would strain the edges by 4%.
fn far_from_the_origin(rig: Rig) -> Outcome {
    let mut world = World::new(CpuBackend::new());
    world.set_gravity(Vec3::ZERO)?;
    let body = world.add_soft_body(swinging_cloth(8)?.with_position([1e5, 0.0, 0.0]))?;
    let mut copy = world.copy_to(rig.backend())?.copy_to(rig.backend())?;
    copy.run(3)?;
    assert_below("speed", largest(copy.motions(body).iter().map(|v| v.length())), 1e-3);
    Ok(())
}
