//! Cloth stays calm and keeps its length, where other solvers thrash or stretch.

use pliant::{BendType, SoftBodyCreationSettings, SoftBodyId, SoftBodySharedSettings};
use pliant::{TetherType, VertexAttributes};
use pliant_samples::scenes::cloth_large;

use crate::rig::*;
use crate::shapes::*;

cases![
    the_lightest_cloth_in_its_first_fall,
    curtain,
    small_flat_sheet_at_five_substeps,
    stiff_bends_in_a_small_cloth,
    tethers_of_a_small_sheet_at_five_substeps;
    slow:
        light_cloth,
        flat_sheet,
        stiff_bends,
        tethers,
];

/// Kinetic plus gravitational energy never exceeds its start by 1% of weight times size.
fn assert_energy_is_bounded(
    (mut world, body): (AnyWorld, SoftBodyId),
    steps: usize,
    mass: f32,
) -> Outcome {
    let (start, size) = (world.energy(body), largest(world.bounds(body)?.size()));
    let mut gains = Vec::new();
    for _ in 0..steps {
        world.step(DT)?;
        gains.push((world.energy(body) - start) as f32 / (mass * G * size));
    }
    assert_below("energy gained, over weight times size", largest(gains), 0.01);
    Ok(())
}

fn light_cloth(rig: Rig) -> Outcome {
    swing_light_cloth(rig, &[0.01, 1.0, 100.0], 600)
}

fn the_lightest_cloth_in_its_first_fall(rig: Rig) -> Outcome {
    swing_light_cloth(rig, &[0.01], 45)
}

/// It starts level, and all three compliances are 1e-4.
fn swing_light_cloth(rig: Rig, masses: &[f32], steps: usize) -> Outcome {
    let attributes = VertexAttributes::default()
        .with_compliance(1e-4)
        .with_shear_compliance(1e-4)
        .with_bend_compliance(1e-4);
    for bend_type in [BendType::Distance, BendType::Dihedral] {
        for &mass in masses {
            let mut cloth = SoftBodySharedSettings::builder();
            cloth.append_grid(51, 51, 0.04)?;
            cloth.create_constraints(&[attributes], bend_type)?;
            cloth.set_total_mass(mass)?;
            [0, 50].into_iter().for_each(|corner| cloth.vertices_mut()[corner].set_inv_mass(0.0));
            let cloth =
                SoftBodyCreationSettings::new(&cloth.optimize()?).with_allow_sleeping(false);
            // The lightest would need over 1,000 substeps. With far too few it must stay calm.
            let cloth = cloth.with_auto_substeps(8);
            println!("{mass} kg, {bend_type:?}");
            assert_energy_is_bounded(rig.with(cloth)?, steps, mass)?;
        }
    }
    Ok(())
}

fn curtain(rig: Rig) -> Outcome {
    let tethered = VertexAttributes::default().with_tether(TetherType::Geodesic);
    let (mut world, body) = rig.with(undamped(hanging(21, 0.1, tethered)?)?)?;
    world.run(120)?;
    (0..21).try_for_each(|vertex| world.set_inv_mass(body, vertex, 1.0))?;
    let before = centroid(&world.motions(body));
    world.run(60)?;
    assert_near("acceleration", before.y - centroid(&world.motions(body)).y, G, 0.005 * G);
    assert_below("height of its top", world.bounds(body)?.max()[1], -4.0);
    assert_below("strain of any edge", largest(world.strains(body)), 0.01);

    // The top row has edges of its own: pulled at one end, the other follows.
    world.add_vertex_impulse(body, 0, [-20.0, 0.0, 0.0])?;
    world.run(30)?;
    let points = world.points(body);
    let top: f32 = points[..21].windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    assert_near("length of the top row", top, 2.0, 0.02);
    Ok(())
}

fn flat_sheet(rig: Rig) -> Outcome {
    let sheet = settings(hanging(128, 0.02, VertexAttributes::default())?)?;
    assert_energy_is_bounded(rig.with(sheet)?, 360, 128.0 * 127.0)
}

fn small_flat_sheet_at_five_substeps(rig: Rig) -> Outcome {
    let sheet = settings(hanging(48, 0.02, VertexAttributes::default())?)?;
    assert_energy_is_bounded(rig.with(sheet.with_substeps(5))?, 360, 48.0 * 47.0)
}

fn stiff_bends(rig: Rig) -> Outcome {
    drape_with_stiff_bends(rig, 256)
}

fn stiff_bends_in_a_small_cloth(rig: Rig) -> Outcome {
    drape_with_stiff_bends(rig, 64)
}

fn drape_with_stiff_bends(rig: Rig, side: u32) -> Outcome {
    let (mut world, body) = rig.start(&cloth_large::variant(side, 1e-3)?)?;
    world.run(240)?;
    let squares: Vec<_> = world.motions(body).iter().map(|v| v.length_squared()).collect();
    assert_below("root-mean-square speed", mean(&squares).sqrt(), 0.3);
    Ok(())
}

fn tethers(rig: Rig) -> Outcome {
    assert_keeps_length(rig.with(tethered_sheet(128)?)?)
}

/// So few substeps leave the load to the tethers.
fn tethers_of_a_small_sheet_at_five_substeps(rig: Rig) -> Outcome {
    assert_keeps_length(rig.with(tethered_sheet(48)?.with_substeps(5))?)
}

fn tethered_sheet(side: u32) -> Outcome<SoftBodyCreationSettings> {
    settings(hanging(side, 0.02, VertexAttributes::default().with_tether(TetherType::Geodesic))?)
}

fn assert_keeps_length((mut world, body): (AnyWorld, SoftBodyId)) -> Outcome {
    let (rest, mut lengths) = (world.bounds(body)?.size()[1], Vec::new());
    for _ in 0..360 {
        world.step(DT)?;
        lengths.push(world.bounds(body)?.size()[1]);
    }
    assert_near("length over that at rest", largest(lengths) / rest, 1.0, 0.01);
    Ok(())
}
