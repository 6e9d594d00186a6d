//! Soft contacts of every kind, in an island that threads split and one that they take whole.

use pliant::{CpuBackend, World};
use pliant_samples::scenes::{cloth_self, hello_toys};

pub fn pile(backend: CpuBackend) -> World<CpuBackend> {
    let (mut scene, toys) = (cloth_self::variant(32).unwrap(), hello_toys::scene().unwrap().bodies);
    scene.bodies[0] = scene.bodies[0].clone().with_soft_collision(0.01);
    for (index, toy) in toys.into_iter().take(8).enumerate() {
        let place = [(index % 2) as f32 * 9.0, 0.15 + (index / 2) as f32 * 0.3, 0.2];
        scene.bodies.push(toy.with_position(place).with_substeps(5));
    }
    scene.start(backend).unwrap()
}
