//! Cloth stays calm and keeps its length, where other solvers thrash or stretch.

use pliant::{BendType, SoftBodyCreationSettings, SoftBodyId, SoftBodySharedSettings};
use pliant::{TetherType, VertexAttributes};
use pliant_samples::scenes::cloth_large;

use crate::rig::*;
use crate::shapes::*;

cases![light_cloth, curtain, flat_sheet, stiff_bends, tethers];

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

/// It starts level, and all three compliances are 1e-4.
fn light_cloth(rig: Rig) -> Outcome {
    let attributes = VertexAttributes::default()
        .with_compliance(1e-4)
        .with_shear_compliance(1e-4)
        .with_bend_compliance(1e-4);
    for bend_type in [BendType::Distance, BendType::Dihedral] {
        for mass in [0.01, 1.0, 100.0] {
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
            assert_energy_is_bounded(rig.with(cloth)?, rig.affordable(600, 150), mass)?;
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
    let sheet = hanging(128, 0.02, VertexAttributes::default())?.optimize()?;
    assert_energy_is_bounded(
        rig.with(rig.cheap(SoftBodyCreationSettings::new(&sheet).with_allow_sleeping(false)))?,
        360,
        128.0 * 127.0,
    )
}

fn stiff_bends(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.start(&cloth_large::variant(rig.affordable(256, 100) as _, 1e-3)?)?;
    world.run(240)?;
    let squares: Vec<_> = world.motions(body).iter().map(|v| v.length_squared()).collect();
    assert_below("root-mean-square speed", mean(&squares).sqrt(), 0.3);
    Ok(())
}

fn tethers(rig: Rig) -> Outcome {
    let tethered = VertexAttributes::default().with_tether(TetherType::Geodesic);
    let sheet = hanging(128, 0.02, tethered)?.optimize()?;
    let (mut world, body) =
        rig.with(rig.cheap(SoftBodyCreationSettings::new(&sheet).with_allow_sleeping(false)))?;
    let mut lengths = Vec::new();
    for _ in 0..360 {
        world.step(DT)?;
        lengths.push(world.bounds(body)?.size()[1]);
    }
    assert_near("length over that at rest", largest(lengths) / (127.0 * 0.02), 1.0, 0.01);
    Ok(())
}
