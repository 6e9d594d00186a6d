//! The cells of blocks and cooked solids bend and twist like the continuum, also on a coarse grid.

use glam::{Mat3, Vec3};
use pliant::mesh::{CookSettings, CookedSolid, SurfaceMesh};
use pliant::{SoftBodyBuilder, SolidMaterial};

use crate::cooked::render_cube;
use crate::rig::{G, Outcome, Probe, Rig, assert_near, cases, mean};
use crate::solids::{awake, block, middle, pin, select};

cases![
    a_cooked_beam_two_cells_thick_sags_like_the_continuum,
    a_bar_twists_by_its_torsion_constant,
    bending_stress_balances_the_moment,
    a_cell_of_two_materials_has_both;
    slow:
        a_cooked_rubber_beam_does_not_lock,
];

fn a_cooked_beam_two_cells_thick_sags_like_the_continuum(rig: Rig) -> Outcome {
    bend_a_cooked_beam(rig, 0.3)
}

fn a_cooked_rubber_beam_does_not_lock(rig: Rig) -> Outcome {
    bend_a_cooked_beam(rig, 0.49)
}

/// The cantilever of `solids.rs`, whose continuum sags by 18.8 mm. Beam theory gives 18.4 mm for any Poisson's ratio.
fn bend_a_cooked_beam(rig: Rig, ratio: f32) -> Outcome {
    let cube = render_cube();
    let stretched = cube.positions().into_iter().map(|[x, y, z]| [0.5 * x, 0.1 * y, 0.1 * z]);
    let model = SurfaceMesh::new(&Vec::from_iter(stretched), &cube.triangles()[..12]).unwrap();
    let settings = CookSettings::default().with_resolution(10);
    let cooked = CookedSolid::cook(&model.into(), &settings).unwrap();
    let mut beam = cooked.to_builder(SolidMaterial::new(5e6, ratio));
    assert_eq!(beam.tetrahedra().len(), 10 * 2 * 2 * 5);
    let nodes = cooked.simulation_mesh().mesh().positions().len() as u32;
    let at = |beam: &SoftBodyBuilder, x: f32| {
        let all = select(beam, |point| (point.x - x).abs() < 0.01).into_iter();
        Vec::from_iter(all.filter(|&vertex| vertex < nodes))
    };
    for vertex in at(&beam, -0.25) {
        beam.vertices_mut()[vertex as usize].set_inv_mass(0.0);
    }
    let tip = at(&beam, 0.25);
    let (mut world, body) = rig.with(awake(beam)?)?;
    world.run(45)?;
    assert_near("its sag in mm", -middle(&world, body, &tip).y * 1e3, 18.8, 0.15 * 18.8);
    Ok(())
}

/// A square bar of side `a` turns by `T L / (0.1406 G a⁴)` (Saint-Venant).
fn a_bar_twists_by_its_torsion_constant(rig: Rig) -> Outcome {
    let mut bar = block([8, 4, 4], 0.025, SolidMaterial::new(1e5, 0.25))?;
    pin(&mut bar, |point| point.x < -0.09);
    let end = select(&bar, |point| point.x > 0.09);
    let (mut world, body) = rig.with(awake(bar)?.with_linear_damping(20.0))?;
    world.set_gravity([0.0; 3])?;
    let built = world.points(body);
    let arms = Vec::from_iter(end.iter().map(|&vertex| built[vertex as usize].with_x(0.0)));
    let (torque, squares) = (0.1, arms.iter().map(|arm| arm.length_squared()).sum::<f32>());
    for _ in 0..45 {
        for (&vertex, &arm) in end.iter().zip(&arms) {
            world.add_vertex_force(body, vertex, Vec3::X.cross(arm) * torque / squares)?;
        }
        world.run(1)?;
    }
    let now = world.points(body);
    let turns = end.iter().zip(&arms).map(|(&vertex, arm)| arm.cross(now[vertex as usize]).x);
    let expected = torque * 0.2 / (0.1406 * 4e4 * 1e-4);
    assert_near("its turn", turns.sum::<f32>() / squares, expected, 0.1 * expected);
    Ok(())
}

/// In a cantilever that is one cell thick, the stress at a height `y` is `M y / I`.
fn bending_stress_balances_the_moment(rig: Rig) -> Outcome {
    let mut beam = block([5, 1, 1], 0.1, SolidMaterial::new(1e7, 0.3))?;
    pin(&mut beam, |point| point.x < -0.24);
    let (mut world, body) = rig.with(awake(beam)?)?;
    let built = world.points(body);
    world.run(45)?;
    // The second cell has its centre 0.35 m from the tip. Its corner tetrahedra are 0.025 m off the axis.
    let tetrahedra = world.shared_settings(body)?.tetrahedra();
    let stresses = world.stresses(body)?;
    let slopes = (6..10).map(|index| {
        let height = mean(&tetrahedra[index].vertices().map(|vertex| built[vertex as usize].y));
        Mat3::from_cols_array_2d(&stresses[index].tensor()).x_axis.x / height
    });
    let expected = 1_000.0 * G * 0.01 * 0.35 * 0.35 / 2.0 / (1e-4 / 12.0);
    assert_near(
        "the stress for a height",
        mean(&Vec::from_iter(slopes)),
        expected,
        0.05 * expected,
    );
    Ok(())
}

/// The middle of each cell is a third of its volume. Here only that is light.
fn a_cell_of_two_materials_has_both(rig: Rig) -> Outcome {
    let heavy = SolidMaterial::new(1e5, 0.0);
    let mut bar = block([1, 6, 1], 0.05, heavy)?;
    for middle in bar.tetrahedra_mut().iter_mut().step_by(5) {
        *middle = middle.with_material(heavy.with_density(100.0));
    }
    let end = select(&bar, |point| point.y < -0.149);
    pin(&mut bar, |point| point.y > 0.149);
    let (mut world, body) = rig.with(awake(bar)?.with_linear_damping(15.0))?;
    world.run(30)?;
    let (sag, expected) = (-middle(&world, body, &end).y - 0.15, 700.0 * G * 0.3 * 0.3 / 2e5);
    assert_near("its sag", sag, expected, 0.05 * expected);
    Ok(())
}
