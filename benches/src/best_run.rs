//! Times the steps of a whole run, in which the cost changes from step to step.

use std::time::Instant;

use pliant::{ColliderId, CpuBackend, Error, World};
use pliant_samples::TIME_STEP;

/// Moves a world's first collider to where it is at a time, in s.
pub type Drive = fn(&mut World<CpuBackend>, ColliderId, f32) -> Result<(), Error>;

/// The mean step and the worst, in ms, in the best of three runs.
pub fn mean_and_worst(
    start: impl Fn() -> Result<World<CpuBackend>, Error>,
    steps: u32,
    drive: Option<Drive>,
) -> Result<[f64; 2], Error> {
    let mut best = [f64::MAX; 2];
    for _ in 0..3 {
        let (mut world, mut run) = (start()?, [0.0f64; 2]);
        let driven = drive.zip(world.colliders().next());
        // The first pose builds a BVH, as adding the collider does.
        driven.map_or(Ok(()), |(drive, collider)| drive(&mut world, collider, 0.0))?;
        for step in 1..=steps {
            let clock = Instant::now();
            driven.map_or(Ok(()), |(drive, collider)| {
                drive(&mut world, collider, step as f32 * TIME_STEP)
            })?;
            world.step(TIME_STEP)?;
            let ms = clock.elapsed().as_secs_f64() * 1e3;
            run = [run[0] + ms / f64::from(steps), run[1].max(ms)];
        }
        best = if run[0] < best[0] { run } else { best };
    }
    Ok(best)
}
