//! Over a short run the GPU stays within 0.1 mm of the CPU, and two GPU runs give the same bits.

use pliant::{Backend, CpuBackend, World};
use pliant_samples::Scene;

use crate::common::Mixed;
use crate::rig::*;

cases![gpu: every_feature_at_once];

const STEPS: usize = 10;

/// Most scenes are still falling freely after their first steps, so their contact is compared too.
pub fn benchmark(scene: &Scene) -> Outcome {
    let mut cpu = scene.start(CpuBackend::new())?;
    let mut gpus = [scene.start(super::backend())?, scene.start(super::backend())?];
    cpu.run(STEPS)?;
    gpus.iter_mut().try_for_each(|gpu| gpu.run(STEPS))?;
    assert_agreement(&cpu, &gpus[0]);
    assert!(state(&gpus[0]) == state(&gpus[1]), "two runs differ");

    // The backends solve soft contacts in different orders, and a heap magnifies that at once.
    if scene.bodies[0].parameters().self_collision().is_some() {
        return Ok(());
    }
    cpu.run(50)?;
    let mut gpu = cpu.copy_to(super::backend())?;
    cpu.run(1)?;
    gpu.run(1)?;
    assert_agreement(&cpu, &gpu);
    Ok(())
}

fn every_feature_at_once() -> Outcome {
    let mut cpu = Mixed::new(CpuBackend::new());
    let mut gpus = [Mixed::new(super::backend()), Mixed::new(super::backend())];
    for _ in 0..STEPS {
        cpu.step();
        gpus.iter_mut().for_each(Mixed::step);
    }
    assert_agreement(&cpu.world, &gpus[0].world);
    assert!(state(&gpus[0].world) == state(&gpus[1].world), "two runs differ");
    Ok(())
}

#[track_caller]
pub fn assert_agreement(cpu: &World<CpuBackend>, gpu: &World<impl Backend>) {
    assert_within(cpu, gpu, 1e-4);
}

/// Of positions and bounds, in m.
#[track_caller]
pub fn assert_within(cpu: &World<CpuBackend>, gpu: &World<impl Backend>, limit: f32) {
    gpu.request_vertices(gpu.soft_bodies()).unwrap();
    assert_eq!(cpu.soft_bodies().count(), gpu.soft_bodies().count());
    let gap = |(a, b)| {
        let bounds = [cpu.bounds(a).unwrap(), gpu.bounds(b).unwrap()];
        let [expected, found] = bounds.map(|bounds| [bounds.min().into(), bounds.max().into()]);
        largest([widest_gap(&cpu.points(a), &gpu.points(b)), widest_gap(&expected, &found)])
    };
    let gaps = cpu.soft_bodies().zip(gpu.soft_bodies()).map(gap);
    assert_below("distance from the CPU, in m", largest(gaps), limit);
}
