//! What each feature costs through the public API, at a usual size and at ten times that, on one thread.

mod cases;
mod scenes;

use std::time::Instant;

use anyhow::{Result, ensure};
use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, Collider, Error, Shape, SoftBodyBuilder};
use pliant_samples::TIME_STEP;

use cases::{CASES, Case};
use scenes::{Scene, cloth, instances, rope};

const FRAMES: u32 = 60;

/// An argument keeps only the cases whose names hold it.
fn main() -> Result<()> {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let plain = per_item(&CASES[0], 1)?[0];
    println!(
        "| Feature | For each | Mean, ns | Worst | Over plain cloth | At ten times the size | Worst |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for case in CASES.iter().filter(|case| case.name.contains(&wanted)) {
        let ([mean, worst], [large, large_worst]) = (per_item(case, 1)?, per_item(case, 10)?);
        let (name, item, ratio) = (case.name, case.item, mean / plain);
        println!(
            "| {name} | {item} | {mean:.1} | {worst:.0} | {ratio:.2} | {large:.1} | {large_worst:.0} |"
        );
    }
    if "sleep".contains(&wanted) {
        let mut string = rope(false)?;
        for vertex in string.vertices_mut() {
            vertex.set_position(Vec3::NEG_Y * vertex.position()[0] * 0.1);
        }
        for (name, body, is_hung) in
            [("cloths on a floor", cloth(8)?, false), ("hanging ropes", string, true)]
        {
            let [awake, asleep] = sleep(body, is_hung)?;
            println!("10,000 {name}: {awake:.3} ms awake, {asleep:.4} ms asleep");
        }
    }
    Ok(())
}

/// The mean frame and the worst, in ns for an item, in the best of three runs.
fn per_item(case: &Case, scale: u32) -> Result<[f64; 2], Error> {
    let mut best = [f64::MAX; 2];
    for _ in 0..3 {
        let mut scene = (case.build)(scale)?;
        let run =
            time(&mut scene, case.is_step, case.work)?.map(|ms| ms * 1e6 / scene.items as f64);
        best = if run[0] < best[0] { run } else { best };
    }
    Ok(best)
}

/// The mean and the worst time of `work`, in ms. A step follows it in each frame, and is timed too if `is_step`.
fn time(scene: &mut Scene, is_step: bool, work: cases::Work) -> Result<[f64; 2], Error> {
    // The first frame sizes all lists.
    work(scene)?;
    scene.world.step(TIME_STEP)?;
    let mut run = [0.0f64; 2];
    for _ in 0..FRAMES {
        let start = Instant::now();
        work(scene)?;
        let worked = start.elapsed();
        scene.world.step(TIME_STEP)?;
        let ms = if is_step { start.elapsed() } else { worked }.as_secs_f64() * 1e3;
        run = [run[0] + ms / f64::from(FRAMES), run[1].max(ms)];
    }
    Ok(run)
}

/// The step's time before they sleep and after. A ball flies over them, to be looked for.
fn sleep(body: SoftBodyBuilder, is_hung: bool) -> Result<[f64; 2]> {
    let mut scene = instances(body, 10_000)?;
    let Scene { world, bodies, .. } = &mut scene;
    let floor = Collider::new(Shape::plane(Vec3::Y));
    world.add_collider(floor.with_position(Vec3::NEG_Y * if is_hung { 9.0 } else { 0.0 }))?;
    let ball = Collider::new(Shape::sphere(0.5)).with_position(Vec3::Y * 2.0);
    world.add_collider(ball.with_linear_velocity(Vec3::X))?;
    for &body in bodies.iter().filter(|_| is_hung) {
        world.add_attachment(Attachment::new(body, AttachmentTarget::World).with_points([0]))?;
    }
    let [awake, _] = time(&mut scene, true, |_| Ok(()))?;
    let Scene { world, bodies, .. } = &mut scene;
    bodies.iter().try_for_each(|&body| world.set_allow_sleeping(body, true))?;
    bodies.iter().try_for_each(|&body| world.set_linear_damping(body, 5.0))?;
    (0..600).try_for_each(|_| world.step(TIME_STEP))?;
    ensure!(bodies.iter().all(|&body| world.is_sleeping(body) == Ok(true)), "some are awake");
    Ok([awake, time(&mut scene, true, |_| Ok(()))?[0]])
}
