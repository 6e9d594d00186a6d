mod barrel;
mod models;
mod stored;

use std::f64::consts::PI;

use glam::DVec3;
use pliant_core::internal::UnionFind;

use super::*;
use crate::spatial::Bounds;
use crate::test_shapes::{cuboid, inside_out, joined, mapped, sphere};
use crate::voxel::tests::{blocks, centre_of_mass, parts};

/// What every cooked solid promises.
fn assert_sound(solid: &CookedSolid, model: &Model) {
    let CookedSolid { render, collision, simulation, .. } = solid;
    assert_eq!(render, model.surface());
    let bounds = Bounds::of_triangles(render);
    let rounding = 1e-5 * bounds.min.abs().max(bounds.max.abs()).max_element();
    for (points, embeddings) in [
        (&render.points, &solid.render_embeddings),
        (&collision.points, &solid.collision_embeddings),
    ] {
        assert_eq!(points.len(), embeddings.len());
        for (point, embedding) in points.iter().zip(embeddings) {
            assert!(embedding.position(&simulation.mesh.points).distance(*point) < rounding);
        }
    }
    assert!(solid.collision_embeddings.iter().flat_map(|one| one.weights).all(|w| w > -0.31));
    assert!(collision.tets.iter().all(|&tet| collision.signed_volume(tet) > 0.0));
    approx::assert_abs_diff_eq!(simulation.volume() / collision.volume(), 1.0, epsilon = 1e-5);
    let centre = centre_of_mass(&simulation.mesh, |tet| simulation.fills[tet]);
    assert!(centre.distance(centre_of_mass(collision, |_| 1.0)) < 0.01 * bounds.size());
    assert!(parts(&simulation.mesh) <= parts(collision));

    // No render triangle is stretched between parts that can fall apart.
    let mut sets = UnionFind::new(simulation.mesh.points.len());
    for tet in &simulation.mesh.tets {
        tet.iter().for_each(|&vertex| sets.join(tet[0] as usize, vertex as usize));
    }
    for triangle in &render.triangles {
        let corners = triangle.map(|vertex| solid.render_embeddings[vertex as usize].vertices[0]);
        let [a, b, c] = corners.map(|corner| sets.find(corner as usize));
        assert!(a == b && b == c, "{triangle:?}");
    }
}

/// The solid, and the stages that ran.
fn cook(model: impl Into<Model>, settings: &CookSettings) -> (CookedSolid, Vec<CookStage>) {
    let (model, mut stages) = (model.into(), Vec::new());
    let solid = CookedSolid::cook_with_progress(&model, settings, |s| stages.push(s)).unwrap();
    assert_sound(&solid, &model);
    (solid, stages)
}

fn assert_volume(solid: &CookedSolid, expected: f64) {
    let volume = solid.simulation.volume();
    assert!((volume / expected - 1.0).abs() < 0.03, "{volume}, not {expected}\n{}", solid.report);
}

#[test]
fn a_clean_surface_is_not_remeshed_whatever_its_winding_scale_and_place() {
    for (scale, offset) in [(1.0, 0.0), (1e-6, 0.0), (1e6, 0.0), (1.0, 1e7)] {
        let ball = mapped(&inside_out(&sphere(1.0, 4)), |point| point * scale + offset);
        let (solid, stages) = cook(ball, &CookSettings::default());
        assert!(!stages.contains(&CookStage::Remesh));
        assert_volume(&solid, 4.0 / 3.0 * PI * scale.powi(3));
        assert!((2_000..=6_000).contains(&solid.simulation.mesh.tets.len()));
    }
}

#[test]
fn overlapping_parts_with_a_hole_go_through_every_stage_and_give_their_union() {
    let cube = cuboid(DVec3::ONE);
    let mut both = joined(&[mapped(&cube, |point| point + 1.0), cube]);
    // This triangle is half inside the other cube.
    both.triangles.remove(0);
    let (solid, stages) = cook(both.clone(), &CookSettings::default());
    assert_eq!(stages, CookStage::ALL);
    assert_volume(&solid, 15.0);
    assert_eq!(parts(&solid.simulation.mesh), 1);
    assert_eq!(cook(both.clone(), &CookSettings::default()).0, solid);

    let unmended = CookSettings::default().with_remesh(Remesh::Off);
    assert!(CookedSolid::cook(&both.into(), &unmended).is_err());
}

#[test]
fn a_small_part_near_a_body_is_bridged_and_other_parts_stay_free() {
    let cube = |half: f64, x: f64| mapped(&cuboid(DVec3::splat(half)), |at| at + x * DVec3::X);
    for (other, count) in [(cube(0.1, 1.15), 1), (cube(0.1, 1.5), 2), (cube(0.5, 1.55), 2)] {
        let (solid, _) = cook(joined(&[cube(1.0, 0.0), other]), &CookSettings::default());
        assert_eq!((parts(&solid.collision), parts(&solid.simulation.mesh)), (2, count));
    }
}

#[test]
fn parts_that_one_render_triangle_spans_are_bridged_at_their_nearest() {
    let collision = blocks([[0, 0, 0], [3, 0, 0], [6, 0, 0]]);
    let points = vec![DVec3::X, 3.0 * DVec3::X, DVec3::new(0.0, 1.0, 1.0)];
    let bridges = bridges::find(&collision, &SurfaceMesh { points, triangles: vec![[0, 1, 2]] });
    let ends = bridges.as_flattened().iter().map(|&vertex| collision.points[vertex as usize]);
    assert_eq!(ends.collect::<Vec<_>>(), [DVec3::X, 3.0 * DVec3::X]);
}

#[test]
fn stages_can_be_forced_and_turned_off() {
    let settings = CookSettings::default().with_resolution(6);
    let off = settings.clone().with_remesh(Remesh::Off).with_simplify(Simplify::Off);
    let (solid, stages) = cook(cuboid(DVec3::ONE), &off);
    use CookStage::{Embed, Tetrahedralize, Voxelize, Weld};
    assert_eq!(stages, [Weld, Tetrahedralize, Voxelize, Embed]);
    assert_eq!(solid.simulation.mesh.tets.len(), 5 * 6 * 6 * 6);

    let given =
        settings.with_remesh(Remesh::Resolution(20)).with_simplify(Simplify::Triangles(300));
    let (solid, stages) = cook(sphere(1.0, 4), &given);
    assert_eq!(stages, CookStage::ALL);
    let report = solid.report.to_string();
    assert!(report.contains("at resolution 20") && report.contains("triangles to 300"), "{report}");
}

#[test]
fn a_weld_tolerance_closes_cracks() {
    let cube = cuboid(DVec3::ONE);
    let corners = cube.triangles.as_flattened().iter().zip(0..);
    let points = corners.map(|(&v, i)| cube.points[v as usize] + f64::from(i) * 1e-6).collect();
    let triangles = (0..12).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    let settings = CookSettings::default().with_remesh(Remesh::Off).with_weld_tolerance(1e-3);
    assert_volume(&cook(SurfaceMesh { points, triangles }, &settings).0, 8.0);
}

#[test]
fn loose_repeated_flat_and_negative_tetrahedra_are_mended() {
    let cubes = blocks([[0, 0, 0], [1, 0, 0]]);
    let points = cubes.tets.as_flattened().iter().map(|&v| cubes.points[v as usize]).collect();
    let mut tets: Vec<_> = (0..12).map(|i| [0, 1, 2, 3].map(|corner| 4 * i + corner)).collect();
    tets.extend([[1, 0, 2, 3], [0, 1, 2, 2]]);
    let (solid, _) = cook(TetMesh { points, tets }, &CookSettings::default().with_own_tets(true));
    assert_eq!(solid.simulation.mesh, solid.collision);
    assert_eq!((solid.collision.points.len(), solid.collision.tets.len()), (12, 12));
    assert_eq!((parts(&solid.collision), solid.simulation.resolution()), (1, None));
    let mended = "36 vertices merged, 2 flat or repeated ones dropped, 6 turned over";
    assert!(solid.report.to_string().contains(mended), "{}", solid.report);
}

#[test]
fn bad_settings_and_empty_models_are_refused() {
    let (cube, tets) = (Model::from(cuboid(DVec3::ONE)), Model::from(blocks([[0, 0, 0]])));
    let line = Model::from(mapped(&cuboid(DVec3::ONE), |point| point * DVec3::X));
    let default = CookSettings::default;
    for (model, settings, cause) in [
        (&cube, default().with_resolution(0), "resolution 0"),
        (&cube, default().with_remesh(Remesh::Resolution(513)), "remesh resolution 513"),
        (&cube, default().with_simplify(Simplify::Triangles(3)), "at least 4"),
        (&tets, default().with_weld_tolerance(f32::NAN), "weld tolerance NaN"),
        (&cube, default().with_own_tets(true), "no tetrahedra of its own"),
        (&tets, default().with_own_tets(true).with_resolution(8), "is for voxels"),
        (&line, default(), "no volume"),
        (&Model::from(blocks([])), default(), "no volume"),
    ] {
        let error = CookedSolid::cook(model, &settings).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_render_mesh_is_embedded_in_other_tetrahedra() {
    let render = sphere(0.9, 2);
    let corners = [[-3.0; 3], [9.0, -3.0, -3.0], [-3.0, 9.0, -3.0], [-3.0, -3.0, 9.0]];
    let collision = TetMesh::new(&corners, &[[0, 2, 1, 3]]).unwrap();
    let solid = CookedSolid::embed(&render, &collision, 6).unwrap();
    assert_eq!((solid.render_mesh(), solid.simulation.resolution), (&render, Some(6)));
    assert_volume(&solid, 288.0);
    for (point, embedding) in render.points.iter().zip(&solid.render_embeddings) {
        assert!(embedding.position(&solid.simulation.mesh.points).distance(*point) < 1e-5);
    }
}

#[test]
fn a_solid_from_far_away_is_centred_with_its_detail() {
    let far = mapped(&sphere(1.0, 2), |point| point + DVec3::X * 5e6);
    let solid =
        CookedSolid::cook(&far.into(), &CookSettings::default().with_resolution(6)).unwrap();
    let volume = solid.simulation.volume();
    let solid = solid.centred().unwrap().scaled_to(1.0).unwrap();
    assert_sound(&solid, &solid.render.clone().into());
    assert_volume(&solid, volume / 8.0);
    solid.to_builder(Default::default()).optimize().unwrap();
}
