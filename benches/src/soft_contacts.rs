//! How the cost of soft contacts grows with vertices, layers and threads, at 5 substeps and with sleeping off.

use pliant::{CpuBackend, Error};
use pliant_benches::best_run::mean_and_worst;
use pliant_samples::Scene;
use pliant_samples::scenes::soft_contacts::{collapse, flag, sheets};

fn main() -> Result<(), Error> {
    println!("{:<44} {:>9} {:>9}", "Scene", "Mean, ms", "Worst");
    for side in [32, 101] {
        let mut scene = flag(side)?;
        print_row(&format!("flag of {side} x {side}"), &scene, 1)?;
        scene.bodies[0] = scene.bodies[0].clone().with_self_collision(None);
        print_row("  without self-collision", &scene, 1)?;
    }
    for side in [32, 64, 101] {
        print_row(&format!("collapse of {side} x {side}"), &collapse(side)?, 1)?;
    }
    print_row("  on two threads", &collapse(101)?, 2)?;
    [5, 20]
        .into_iter()
        .try_for_each(|count| print_row(&format!("{count} sheets"), &sheets(count)?, 1))
}

fn print_row(name: &str, scene: &Scene, threads: usize) -> Result<(), Error> {
    let bodies =
        scene.bodies.iter().map(|body| body.clone().with_substeps(5).with_allow_sleeping(false));
    let scene = Scene { bodies: bodies.collect(), ..scene.clone() };
    let [mean, worst] =
        mean_and_worst(|| scene.start(CpuBackend::with_threads(threads)), 120, None)?;
    println!("{name:<44} {mean:>9.3} {worst:>9.3}");
    Ok(())
}
