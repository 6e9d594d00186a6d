//! Scenes that must give the same bits on every processor. `platforms/run` compares them.

#[path = "../../tests/common/mod.rs"]
mod common;
#[path = "../../tests/common/hash.rs"]
mod hash;

use pliant::*;

/// How many lanes the backend computes at once.
#[unsafe(no_mangle)]
pub extern "C" fn lanes() -> u32 {
    CpuBackend::new().lanes() as u32
}

/// The hash of the scene of the determinism test, which it also checks.
#[unsafe(no_mangle)]
pub extern "C" fn mixed() -> u64 {
    // Where there are no threads and no clock, asking for them must do no harm.
    let mut scene = common::Mixed::new(CpuBackend::with_threads(2));
    scene.world.set_profiling(true);
    let found = scene.hash();
    assert_eq!(found, hash::HASH);
    found
}

/// The hash of a heap of cloths, with soft contacts and in flocks, which the other scene lacks.
#[unsafe(no_mangle)]
pub extern "C" fn heap() -> u64 {
    hash::hash(&fallen_heap().unwrap())
}

fn fallen_heap() -> Result<World<CpuBackend>, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(12, 12, 0.05)?;
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    let cloth = SoftBodyCreationSettings::new(&cloth.optimize()?);
    let mut world = World::new(CpuBackend::with_threads(1));
    world.add_collider(Collider::new(Shape::plane([0.0, 1.0, 0.0])))?;
    for i in 0..20 {
        let thickness = (i < 4).then_some(0.01);
        let sheet = cloth.clone().with_self_collision(thickness).with_soft_collision(thickness);
        let sheet = sheet.with_rotation([0.9, 0.02 * i as f32, 0.0, 1.0]);
        world.add_soft_body(sheet.with_position([0.0, 0.4, 0.05 * i as f32]))?;
    }
    (0..40).try_for_each(|_| world.step(1.0 / 60.0))?;
    assert!(world.soft_bodies().any(|body| world.soft_contacts(body) != Ok(&[])));
    Ok(world)
}
