//! Where each scene's step goes, and how much of it threads can share.

use anyhow::{Context, Result};
use clap::Parser;
use pliant::{CpuBackend, StepProfile, StepStage};
use pliant_benches::{Options, STEPS, Workload, median};
use pliant_samples::TIME_STEP;

fn main() -> Result<()> {
    let (options, all) = (Options::parse(), Vec::from_iter(Workload::benchmarks()));
    let stages = || StepStage::ALL.iter().copied().filter(|&stage| stage != StepStage::Device);
    println!(
        "Medians of {STEPS} steps, without reading positions. Stages are in ms, over all threads."
    );
    let names: String = stages().map(|stage| format!("{:>13}", format!("{stage:?}"))).collect();
    println!("{:15}{:>8}{:>9}{:>8}{:>8}{names}", "scene", "threads", "ms/step", "serial", "widest");
    for Workload { name, build, .. } in options.choose_scenes(&all)? {
        let mut scene = build()?;
        scene.bodies =
            scene.bodies.into_iter().map(|body| body.with_face_contacts(false)).collect();
        let backend = CpuBackend::with_threads(options.threads.map_or(0, usize::from));
        let mut world = scene.start(backend.with_max_lanes(options.lanes))?;
        world.set_profiling(true);
        let mut profiles = Vec::new();
        for _ in 0..STEPS {
            world.step(TIME_STEP)?;
            profiles.push(world.profile().context("the step has no profile")?.clone());
        }
        let typical = |figure: &dyn Fn(&StepProfile) -> f64| {
            median(&Vec::from_iter(profiles.iter().map(figure)))
        };
        let time =
            |stage| format!("{:13.4}", typical(&|profile| profile.time(stage).as_secs_f64() * 1e3));
        println!(
            "{name:15}{:8}{:9.4}{:7.1}%{:8}{}",
            typical(&|profile| profile.threads() as f64),
            typical(&|profile| profile.elapsed().as_secs_f64() * 1e3),
            typical(&|profile| f64::from(profile.serial_share()) * 100.0),
            typical(&|profile| profile.widest_phase() as f64),
            String::from_iter(stages().map(time)),
        );
    }
    Ok(())
}
