//! What a scene costs beside its steps: the time to build it, and its memory.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pliant::{BendType, CpuBackend, SoftBodyBuilder, VertexAttributes};
use pliant_benches::Engine;
use pliant_samples::scenes::{cloth_large, crowd};
use pliant_samples::{Scene, TIME_STEP};

use crate::jolt::{self, Jolt, shim_heap_bytes};

/// Enough for all working memory to have grown.
const STEPS: usize = 120;

pub fn print() -> Result<()> {
    let mut grid = SoftBodyBuilder::default();
    grid.append_grid(256, 256, 0.02)?;
    let attributes = VertexAttributes::default().with_compliance(1e-5).with_shear_compliance(1e-5);
    let [mut ours, mut theirs] = [Duration::MAX; 2];
    for _ in 0..5 {
        let (mut cloth, start) = (grid.clone(), Instant::now());
        cloth.create_constraints(&[attributes.with_bend_compliance(1.0)], BendType::Dihedral)?;
        let _shared = cloth.optimize()?;
        ours = ours.min(start.elapsed());
        theirs = theirs.min(jolt::time_to_build(&grid, [1e-5, 1.0])?);
    }
    let ratio = theirs.div_duration_f64(ours);
    println!("Building cloth_large, best of 5: {ours:.0?}, Jolt {theirs:.0?}, ratio {ratio:.2}");

    ensure!(shim_heap_bytes() > 0, "memory is measured through glibc, which this system lacks");
    print_memory("cloth_large", cloth_large::scene)?;
    print_memory("crowd", crowd::scene)
}

/// Of the shapes, the bodies and the colliders, without what an empty world takes.
fn print_memory(name: &str, build: fn() -> Result<Scene, pliant::Error>) -> Result<()> {
    let before = shim_heap_bytes();
    let mut scene = build()?;
    let vertices: usize =
        scene.bodies.iter().map(|body| body.shared_settings().vertices().len()).sum();
    scene.bodies = scene.bodies.into_iter().map(|body| body.with_face_contacts(false)).collect();
    let mut world = scene.start(CpuBackend::with_threads(1))?;
    (0..STEPS).try_for_each(|_| world.step(TIME_STEP))?;
    let ours = shim_heap_bytes() - before;

    let in_jolt = |scene: &Scene| -> Result<usize> {
        let before = shim_heap_bytes();
        let mut run = Jolt { threads: 1 }.start(scene)?;
        (0..STEPS).try_for_each(|_| run.step())?;
        Ok(shim_heap_bytes() - before)
    };
    let empty = Scene { bodies: Vec::new(), colliders: Vec::new(), ..scene };
    let theirs = in_jolt(&scene)? - in_jolt(&empty)?;
    println!("Bytes for a vertex of {name}: {}, Jolt {}", ours / vertices, theirs / vertices);
    Ok(())
}
