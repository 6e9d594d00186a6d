//! Cloth in physical units behaves alike at every resolution.

use glam::Vec3;
use pliant::{ClothMaterial, SoftBodyBuilder, SoftBodySharedSettings};

use crate::rig::{G, Outcome, Probe, Rig, assert_below, assert_near, assert_says, cases, largest};
use crate::solids::{awake, middle, pin, select};

cases![
    a_strip_stretches_alike_at_three_resolutions,
    a_strip_of_even_triangles_does_too,
    a_strip_of_oblong_cells_does_too,
    a_panel_shears_by_its_shear_stiffness,
    a_ledge_droops_by_its_bend_stiffness,
    a_stiff_sheet_does_not_shake_itself,
    bad_materials_are_refused;
    falls_short:
        a_strip_of_any_triangles_has_its_stiffness,
];

/// 0.2 m along x, and `ratio` times that along z.
fn strip(across: u32, ratio: u32) -> Outcome<SoftBodyBuilder> {
    let mut builder = SoftBodySharedSettings::builder();
    builder.append_grid(across + 1, ratio * across + 1, 0.2 / across as f32)?;
    Ok(builder)
}

/// Under 2 N at its end, in mm. That is 12 mm for 500 N/m.
fn stretch(rig: Rig, mut strip: SoftBodyBuilder) -> Outcome<f32> {
    let end = select(&strip, |point| point.z > 0.299);
    pin(&mut strip, |point| point.z < -0.299);
    strip.create_cloth(ClothMaterial::new(2.0, 500.0))?;
    let (mut world, body) = rig.with(awake(strip)?.with_linear_damping(30.0))?;
    world.set_gravity([0.0; 3])?;
    for _ in 0..40 {
        for (index, &vertex) in end.iter().enumerate() {
            let share = if index == 0 || index + 1 == end.len() { 0.5 } else { 1.0 };
            world.add_vertex_force(body, vertex, Vec3::Z * 2.0 * share / (end.len() - 1) as f32)?;
        }
        world.run(1)?;
    }
    // Linear damping takes its share of each substep's force too.
    let kept = 1.0 - 30.0 * crate::rig::DT / world.substep_report(body)?.used() as f32;
    Ok((middle(&world, body, &end).z - 0.3) * 1e3 / kept)
}

fn a_strip_stretches_alike_at_three_resolutions(rig: Rig) -> Outcome {
    for across in [4, 8, 16] {
        assert_near("the stretch in mm", stretch(rig, strip(across, 3)?)?, 12.0, 0.6);
    }
    Ok(())
}

fn a_strip_of_oblong_cells_does_too(rig: Rig) -> Outcome {
    for [across, along] in [[8, 6], [2, 24]] {
        let mut strip = SoftBodySharedSettings::builder();
        strip.append_grid(across + 1, along + 1, 1.0)?;
        let cell = Vec3::new(0.2 / across as f32, 0.0, 0.6 / along as f32);
        for vertex in strip.vertices_mut() {
            vertex.set_position(Vec3::from(vertex.position()) * cell);
        }
        assert_near("the stretch in mm", stretch(rig, strip)?, 12.0, 0.6);
    }
    Ok(())
}

/// Every other row is shifted by half a cell, so that no two faces form a rectangle.
fn stretches_of_even_triangles(rig: Rig) -> Outcome<Vec<f32>> {
    let mut all = Vec::new();
    for across in [4, 8, 16] {
        let (mut strip, columns) = (strip(across, 3)?, across + 1);
        for index in select(&strip, |point| point.x.abs() < 0.099) {
            let vertex = &mut strip.vertices_mut()[index as usize];
            let shift = ((index / columns % 2) as f32 - 0.5) * 0.1 / across as f32;
            vertex.set_position(Vec3::from(vertex.position()) + Vec3::X * shift);
        }
        let cells = (0..3 * across * columns).filter(|index| index % columns < across);
        *strip.faces_mut() = Vec::from_iter(cells.flat_map(|a| {
            let [b, c, d] = [a + columns, a + columns + 1, a + 1];
            if a / columns % 2 == 1 { [[a, b, c], [a, c, d]] } else { [[a, b, d], [d, b, c]] }
        }));
        all.push(stretch(rig, strip)?);
    }
    Ok(all)
}

fn a_strip_of_any_triangles_has_its_stiffness(rig: Rig) -> Outcome {
    for stretch in stretches_of_even_triangles(rig)? {
        assert_near("the stretch in mm", stretch, 12.0, 0.6);
    }
    Ok(())
}

fn a_strip_of_even_triangles_does_too(rig: Rig) -> Outcome {
    let all = stretches_of_even_triangles(rig)?;
    all.iter().for_each(|&stretch| assert_near("the stretch in mm", stretch, all[0], 0.1 * all[0]));
    // Across their bases, springs of such triangles give 0.84 of the stretch. The free sides give more.
    assert_near("the first", all[0], 0.92 * 12.0, 0.08 * 12.0);
    Ok(())
}

/// A long, low panel between a pinned edge and a pulled one is in simple shear.
fn a_panel_shears_by_its_shear_stiffness(rig: Rig) -> Outcome {
    for across in [2, 4] {
        let mut panel = strip(across, 10)?;
        let edge = select(&panel, |point| point.x > 0.099);
        pin(&mut panel, |point| point.x < -0.099);
        panel.create_cloth(ClothMaterial::new(2.0, 500.0).with_shear_stiffness(20.0))?;
        let (mut world, body) = rig.with(awake(panel)?.with_linear_damping(30.0))?;
        world.set_gravity([0.0; 3])?;
        for _ in 0..40 {
            let force = Vec3::Z * 0.4 / edge.len() as f32;
            edge.iter().try_for_each(|&vertex| world.add_vertex_force(body, vertex, force))?;
            world.run(1)?;
        }
        assert_near("the shear in rad", middle(&world, body, &edge).z / 0.2, 0.01, 0.001);
    }
    Ok(())
}

/// A clamped plate sags `w L⁴ / (8 B)`. The clamp is halfway between its last two pinned rows.
fn a_ledge_droops_by_its_bend_stiffness(rig: Rig) -> Outcome {
    for across in [6, 12] {
        let (mut ledge, spacing) = (strip(across, 1)?, 0.2 / across as f32);
        let tip = select(&ledge, |point| point.z > 0.099);
        pin(&mut ledge, |point| point.z < 1.5 * spacing - 0.1);
        ledge.create_cloth(ClothMaterial::new(2.0, 2_000.0).with_bend_stiffness(0.2))?;
        let (mut world, body) = rig.with(awake(ledge)?.with_linear_damping(20.0))?;
        world.run(50)?;
        let expected = 2.0 * G * (0.2 - spacing / 2.0).powi(4) / (8.0 * 0.2) * 1e3;
        println!("{:?}", world.substep_report(body)?);
        assert_near("the sag in mm", -middle(&world, body, &tip).y * 1e3, expected, 0.1 * expected);
    }
    Ok(())
}

/// One vertex of a free sheet is flicked, with no gravity. If it gained no energy, none could be faster than that.
fn a_stiff_sheet_does_not_shake_itself(rig: Rig) -> Outcome {
    for (spacing, bend_stiffness) in [(0.02, 1.0), (0.001, 1e-5)] {
        let mut sheet = SoftBodySharedSettings::builder();
        sheet.append_grid(9, 9, spacing)?;
        sheet.create_cloth(ClothMaterial::new(0.2, 800.0).with_bend_stiffness(bend_stiffness))?;
        let (mut world, body) = rig.with(awake(sheet)?)?;
        world.set_gravity(Vec3::ZERO)?;
        world.set_vertex_velocity(body, 41, Vec3::Y * 0.03)?;
        world.run(12)?;
        assert_below(
            "the top speed",
            largest(world.motions(body).into_iter().map(Vec3::length)),
            0.03,
        );
    }
    Ok(())
}

fn bad_materials_are_refused(_: Rig) -> Outcome {
    let (mut cloth, good) = (strip(2, 1)?, ClothMaterial::default());
    assert_says(cloth.create_cloth(ClothMaterial::new(0.0, 1.0)), &["mass per area"]);
    assert_says(cloth.create_cloth(ClothMaterial::new(1.0, f32::NAN)), &["stretch stiffness"]);
    assert_says(cloth.create_cloth(good.with_shear_stiffness(-1.0)), &["shear stiffness"]);
    assert_says(cloth.create_cloth(good.with_bend_stiffness(-1.0)), &["bend stiffness"]);
    let upright = good.with_weft_stiffness(100.0).with_warp_direction(Vec3::Y);
    assert_says(cloth.create_cloth(upright), &["warp direction", "along the faces"]);
    cloth.faces_mut().clear();
    assert_says(cloth.create_cloth(good), &["needs faces"]);
    assert!(cloth.edges_mut().is_empty());
    Ok(())
}
