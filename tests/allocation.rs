//! A steady step allocates nothing.

mod common;

use allocation_counter::measure;
use common::Mixed;
use pliant::CpuBackend;

#[test]
fn steady_steps_and_reads_allocate_nothing() {
    let mut scene = Mixed::new(CpuBackend::with_threads(1));
    let body = scene.world.soft_bodies().next().unwrap();
    let mut positions = scene.world.positions(body).unwrap();
    // Lists grow until every body has met its colliders.
    assert!(measure(|| (0..60).for_each(|_| scene.step())).count_total > 0, "the counter works");
    let counts = measure(|| {
        for _ in 0..40 {
            scene.step();
            scene.world.read_positions(body, &mut positions).unwrap();
        }
    });
    assert_eq!(counts.count_total, 0);
}
