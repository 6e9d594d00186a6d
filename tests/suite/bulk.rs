//! A call for all vertices, or for many bodies, does what one call for each would.

use glam::Vec3;
use pliant::mesh::Model;
use pliant::{SoftBodyCreationSettings, SoftBodyId, SolidMaterial};

use crate::cooked::render_cube;
use crate::rig::*;
use crate::shapes::{particle, swinging_cloth};

cases![
    edits_of_all_vertices_match_single_ones,
    a_refused_edit_changes_nothing,
    many_bodies_are_read_in_the_order_asked_for
];

type All = fn(&mut AnyWorld, SoftBodyId, &[[f32; 3]]) -> Outcome;
type One = fn(&mut AnyWorld, SoftBodyId, u32, [f32; 3]) -> Outcome;

const EDITS: [(All, One); 4] = [
    (AnyWorld::set_positions, AnyWorld::set_vertex_position),
    (AnyWorld::set_velocities, AnyWorld::set_vertex_velocity),
    (AnyWorld::add_vertex_forces, AnyWorld::add_vertex_force),
    (AnyWorld::add_vertex_impulses, AnyWorld::add_vertex_impulse),
];

/// The cloth has pins, and the solid has collision vertices.
fn edits_of_all_vertices_match_single_ones(rig: Rig) -> Outcome {
    let (solid, _) = Model::from(render_cube()).to_solid(SolidMaterial::FOAM).unwrap();
    for settings in [swinging_cloth(5)?, SoftBodyCreationSettings::new(&solid)] {
        for (index, (all, one)) in EDITS.into_iter().enumerate() {
            let (mut world, body) = rig.with(settings.clone().with_substeps(2))?;
            let twin = world.add_soft_body(settings.clone().with_substeps(2))?;
            let scale = if index == 0 { 1.01 } else { 0.02 };
            let vector = |point: Vec3| (point * scale + Vec3::Z * 0.01).to_array();
            let vectors = Vec::from_iter(world.points(body).into_iter().map(vector));
            all(&mut world, body, &vectors)?;
            for (vertex, &vector) in (0..).zip(&vectors) {
                if index > 1 || settings.shared_settings().collision_point(vertex).is_none() {
                    one(&mut world, twin, vertex, vector)?;
                }
            }
            world.run(1)?;
            assert_below(
                "the positions",
                widest_gap(&world.points(body), &world.points(twin)),
                1e-5,
            );
            assert_below(
                "the velocities",
                widest_gap(&world.motions(body), &world.motions(twin)),
                1e-4,
            );
        }
    }
    Ok(())
}

fn a_refused_edit_changes_nothing(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(swinging_cloth(3)?)?;
    let (mut untouched, mut bad) = (world.copy_to(rig.backend())?, [[1.0; 3]; 9]);
    bad[7][1] = f32::NAN;
    for (all, _) in EDITS {
        assert_says(all(&mut world, body, &bad), &["vertex 7", "NaN"]);
        assert_says(all(&mut world, body, &bad[..5]), &["input buffer", "5", "9"]);
    }
    assert_says(world.add_vertex_impulses(body, &[[f32::MAX; 3]; 9]), &["speed"]);
    world.run(1)?;
    untouched.run(1)?;
    assert_eq!(state(&world), state(&untouched));
    Ok(())
}

fn many_bodies_are_read_in_the_order_asked_for(rig: Rig) -> Outcome {
    let (mut world, cloth) = rig.with(swinging_cloth(3)?)?;
    let (speck, mut output) = (world.add_soft_body(particle(Vec3::X)?)?, vec![[7.0; 3]; 50]);
    world.run(1)?;
    world.read_positions_of(&[speck, cloth], &mut output)?;
    assert_eq!(output, [world.positions(speck)?, world.positions(cloth)?].concat());
    world.read_velocities_of(&[cloth, speck, cloth], &mut output)?;
    assert_eq!(output, [cloth, speck, cloth].map(|body| world.velocities(body).unwrap()).concat());
    world.remove_soft_body(speck)?;
    assert_says(world.read_positions_of(&[cloth, speck], &mut output), &["soft body"]);
    assert_eq!(output.len(), 19, "it is left as it was");
    Ok(())
}
