//! How the cost of contact grows with substeps, small colliders and a mesh that deforms, on one thread.

use anyhow::Result;
use glam::{Quat, Vec3};
use pliant::{Attachment, BendType, Collider, CpuBackend, Density, Error, Shape};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, VertexAttributes, World};
use pliant_benches::best_run::{Drive, mean_and_worst};
use pliant_samples::Scene;
use pliant_samples::benchmarks::{mesh_folder, read_mesh};
use pliant_samples::scenes::{everyday, poncho};

fn main() -> Result<()> {
    println!("{:<34} {:>9} {:>9} {:>11}", "Scene", "Mean, ms", "Worst", "Over alone");
    compare(&everyday::table()?, 50, &[("table at 50 substeps", |_, _, _| Ok(()))])?;
    let alone = mean_and_worst(|| beads(0), 60, None)?[0];
    for count in [10, 100, 1_000] {
        print_row(&format!("{count} beads"), mean_and_worst(|| beads(count), 60, None)?, alone);
    }
    if mesh_folder().is_some() {
        let deform: Drive =
            |world, runner, time| world.set_collider_joints(runner, &poncho::joints(time));
        let carry: Drive = |world, runner, time| {
            world.move_collider(
                runner,
                Vec3::from_slice(&poncho::joints(time)[0][3]),
                Quat::IDENTITY,
            )
        };
        let drives = [("poncho on a mesh that deforms", deform), ("poncho on a rigid mesh", carry)];
        compare(&poncho::scene(&read_mesh(poncho::FILE)?)?, 5, &drives)?;
    }
    Ok(())
}

/// Times a scene under each drive, beside its cloth with no colliders.
fn compare(scene: &Scene, substeps: u32, drives: &[(&str, Drive)]) -> Result<(), Error> {
    let bodies = vec![scene.bodies[0].clone().with_substeps(substeps).with_allow_sleeping(false)];
    let start = |colliders: &[Collider]| {
        Scene { bodies: bodies.clone(), colliders: colliders.to_vec(), ..*scene }
            .start(CpuBackend::with_threads(1))
    };
    let alone = mean_and_worst(|| start(&[]), 240, None)?[0];
    for &(name, drive) in drives {
        print_row(name, mean_and_worst(|| start(&scene.colliders), 240, Some(drive))?, alone);
    }
    Ok(())
}

fn print_row(name: &str, [mean, worst]: [f64; 2], alone: f64) {
    println!("{name:<34} {mean:>9.3} {worst:>9.3} {:>11.2}", mean / alone);
}

/// A curtain of 2 m and 10,000 vertices that swings, with beads of 5 mm and 0.2 g sewn on.
fn beads(count: u32) -> Result<World<CpuBackend>, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(100, 100, 0.02)?;
    cloth.set_density(Density::PerArea(0.2))?;
    cloth.vertices_mut()[..100].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    cloth.create_constraints(
        &[VertexAttributes::default().with_shear_compliance(0.05)],
        BendType::None,
    )?;
    let curtain =
        SoftBodyCreationSettings::new(&cloth.optimize()?).with_rotation(Quat::from_rotation_x(1.2));
    let mut world = World::new(CpuBackend::with_threads(1));
    let body = world.add_soft_body(curtain.with_substeps(5).with_allow_sleeping(false))?;
    let positions = world.positions(body)?;
    for bead in 0..count {
        // A step that is prime to the number of vertices spreads them.
        let vertex = 100 + bead * 6_113 % 9_900;
        let ball = Collider::new(Shape::sphere(0.0025)).with_position(positions[vertex as usize]);
        let ball = world.add_collider(ball.with_mass(2e-4))?;
        world.add_attachment(Attachment::new(body, ball).with_points([vertex]))?;
    }
    Ok(world)
}
