use std::f64::consts::PI;

use super::*;
use crate::spatial::TriangleBvh;
use crate::test_shapes::{self as shapes, cuboid, inside_out, joined, mapped, sphere, tilted};

/// Remeshes, and checks what holds for every result.
#[track_caller]
fn remesh(mesh: &SurfaceMesh, resolution: impl Into<Option<u32>>) -> SurfaceMesh {
    let solid = mesh.remesh(&RemeshSettings::default().with_resolution(resolution)).unwrap();
    assert!(shapes::is_closed_manifold(&solid));
    assert!(solid.to_clean_solid().as_ref() == Some(&solid), "it crosses itself or is inside out");
    solid
}

#[track_caller]
fn assert_volume(mesh: &SurfaceMesh, expected: f64, share: f64) {
    let volume = shapes::volume(mesh);
    approx::assert_abs_diff_eq!(volume / expected, 1.0, epsilon = share);
}

/// How far outside the solid the farthest of the model's vertices is.
fn overhang(model: &SurfaceMesh, solid: &SurfaceMesh) -> f64 {
    let bvh = TriangleBvh::new(solid);
    let outside = model.points.iter().filter(|&&point| bvh.winding_number(point) < 0.5);
    outside.map(|&point| bvh.nearest(point).2.sqrt()).fold(0.0, f64::max)
}

fn shifted(mesh: &SurfaceMesh, x: f64, y: f64, z: f64) -> SurfaceMesh {
    mapped(mesh, |point| point + DVec3::new(x, y, z))
}

pub(super) fn shells(mesh: &SurfaceMesh) -> usize {
    patch::split(&mut mesh.clone()).len()
}

#[test]
fn a_box_keeps_its_edges_and_corners() {
    let upright = cuboid(DVec3::new(1.0, 0.7, 0.4));
    let solid = remesh(&upright, 16);
    assert_volume(&solid, 2.24, 1e-6);
    assert!(shapes::distance(&upright, &solid) < 1e-4);
    let solid = remesh(&tilted(&upright), 24);
    assert_volume(&solid, 2.24, 0.002);
    assert!(overhang(&tilted(&upright), &solid) < 0.02);
}

#[test]
fn a_cylinder_keeps_its_volume() {
    assert_volume(&remesh(&shapes::cylinder(0.3, 0.45, 128), None), PI * 0.081, 0.002);
}

#[test]
fn winding_and_holes_do_not_matter() {
    let ball = sphere(1.0, 3);
    let mut mixed = ball.clone();
    mixed.triangles.iter_mut().step_by(2).for_each(|triangle| triangle.swap(0, 1));
    let mut holed = mixed.clone();
    holed.triangles.drain(..16);
    holed.triangles.drain(400..416);
    // No two triangles share a vertex, so that each has to find its own way out.
    let mut cracked = shapes::soup(&mixed);
    cracked.points.iter_mut().zip(0..).for_each(|(point, i)| *point += 1e-7 * f64::from(i));
    for mesh in [inside_out(&ball), mixed, inside_out(&holed), holed, cracked] {
        let solid = remesh(&mesh, 24);
        assert_volume(&solid, shapes::volume(&ball), 0.01);
        assert_eq!(shells(&solid), 1);
    }
}

#[test]
fn a_box_without_a_lid_is_filled_whichever_way_it_is_wound() {
    let mut open = cuboid(DVec3::ONE);
    open.triangles.truncate(10);
    assert_volume(&remesh(&open, 24), 8.0, 0.02);
    assert_volume(&remesh(&inside_out(&open), 24), 8.0, 0.02);
}

#[test]
fn overlapping_and_touching_parts_count_once() {
    let cube = cuboid(DVec3::ONE);
    let overlapping = shifted(&cube, 1.0, 1.0, 1.0);
    for (other, volume) in [
        (inside_out(&overlapping), 15.0),
        (overlapping, 15.0),
        (shifted(&cube, 2.0, 0.0, 0.0), 16.0),
        (shifted(&cube, 2.0, 0.5, 0.0), 16.0),
        (sphere(0.5, 2), 8.0),
    ] {
        let solid = remesh(&joined(&[cube.clone(), other]), 24);
        assert_volume(&solid, volume, 0.002);
        assert_eq!(shells(&solid), 1);
    }
}

#[test]
fn a_cavity_stays_and_a_flipped_part_beside_it_is_solid() {
    let hollow = joined(&[cuboid(DVec3::ONE), inside_out(&cuboid(DVec3::splat(0.5)))]);
    let mesh = joined(&[hollow, inside_out(&shifted(&cuboid(DVec3::ONE), 3.0, 0.0, 0.0))]);
    for mesh in [inside_out(&mesh), mesh] {
        assert_volume(&remesh(&mesh, 32), 15.0, 0.002);
        assert_volume(&mesh.to_clean_solid().unwrap(), 15.0, 1e-12);
    }
}

#[test]
fn parts_over_a_cell_apart_stay_apart() {
    let cube = cuboid(DVec3::ONE);
    let pair = joined(&[cube.clone(), shifted(&cube, 2.2, 0.0, 0.0)]);
    assert_eq!(shells(&remesh(&pair, 24)), 2);
}

#[test]
fn sheets_thin_plates_and_wires_become_solids_without_holes() {
    let mut sheet = cuboid(DVec3::ONE);
    sheet.triangles.truncate(2);
    let thin = [[1.0, 0.001, 1.0], [1.0, 0.02, 1.0], [1.0, 0.002, 0.002]];
    for upright in thin.map(|half| cuboid(half.into())).into_iter().chain([sheet]) {
        for mesh in [tilted(&upright), upright] {
            let solid = remesh(&mesh, 32);
            let cell = Bounds::of_triangles(&mesh).size() / 32.0;
            // Euler's formula for one shell without a handle.
            assert_eq!(2 * solid.points.len(), solid.triangles.len() + 4);
            let samples = shapes::subdivided(&mesh.weld(&WeldSettings::default()).unwrap().mesh, 4);
            assert!(overhang(&samples, &solid) < 0.3 * cell);
            assert!(shapes::distance(&solid, &mesh) < cell);
        }
    }
}

#[test]
fn a_stem_of_any_thickness_holds_two_blocks_together() {
    let block = cuboid(DVec3::splat(0.3));
    for (radius, gap) in
        [0.005, 0.02, 0.035, 0.05, 0.07].into_iter().flat_map(|r| [(r, 0.1), (r, 0.7)])
    {
        let stem = shifted(&shapes::cylinder(radius, gap + 0.1, 10), 0.02, 0.0, -0.03);
        let ends = [-1.0, 1.0].map(|side| shifted(&block, 0.0, side * (gap + 0.3), 0.0));
        let upright = joined(&[joined(&ends), stem]);
        for mesh in [tilted(&upright), upright] {
            assert_eq!(shells(&remesh(&mesh, 24)), 1, "radius {radius}, gap {gap}");
        }
    }
}

#[test]
fn a_speck_stays_only_if_it_is_far_from_the_rest() {
    for (x, count) in [(1.2, 1), (1.9, 2)] {
        let speck = shifted(&cuboid(DVec3::splat(0.005)), x, 0.0, 0.0);
        let mesh = joined(&[cuboid(DVec3::ONE), speck]);
        let solid = remesh(&mesh, 20);
        assert_eq!(shells(&solid), count);
        assert!(overhang(&mesh, &solid) < 0.04);
    }
}

#[test]
fn the_automatic_resolution_resolves_a_thin_plate() {
    let plate = cuboid(DVec3::new(1.0, 0.01, 0.2));
    assert_volume(&remesh(&plate, None), 0.016, 0.01);
}

#[test]
fn a_sharp_cone_keeps_its_tip() {
    let cone = mapped(&shapes::cylinder(0.2, 1.0, 16), |p| if p.y > 0.0 { DVec3::Y } else { p });
    for mesh in [tilted(&cone), cone] {
        assert!(overhang(&mesh, &remesh(&mesh, 64)) < 0.01);
    }
}

#[test]
fn a_furnished_room_keeps_its_air() {
    let mut walls = inside_out(&cuboid(DVec3::ONE));
    walls.triangles.truncate(10);
    let room = joined(&[walls, shifted(&cuboid(DVec3::splat(0.3)), 0.0, -0.7, 0.0)]);
    let solid = remesh(&room, 24);
    let bvh = TriangleBvh::new(&solid);
    assert!(bvh.winding_number(DVec3::ZERO) < 0.1);
    assert!(bvh.winding_number(DVec3::new(0.0, -0.7, 0.0)) > 0.9);
    assert!(overhang(&shapes::subdivided(&room, 5), &solid) < 0.02);
    assert_eq!(2 * solid.points.len(), solid.triangles.len() + 4, "a wall has a hole");
}

#[test]
fn a_tangle_of_triangles_gives_a_clean_solid_at_any_resolution() {
    let scatter = |i: u32| (f64::from(i * i) * DVec3::new(0.618_034, 0.414_214, 0.732_051)).fract();
    for (seed, resolution) in [1, 2, 3, 5, 8, 13, 21].into_iter().enumerate() {
        let points = (0..60).map(|i| scatter(i + 60 * seed as u32)).collect();
        let triangles = (0..20).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        assert!(shapes::volume(&remesh(&SurfaceMesh { points, triangles }, resolution)) > 0.0);
    }
}

#[test]
fn only_a_closed_manifold_that_does_not_touch_itself_is_clean() {
    let cube = cuboid(DVec3::ONE);
    assert_eq!(inside_out(&cube).to_clean_solid(), Some(cube.clone()));
    let beside = |x, y, z| joined(&[cube.clone(), shifted(&cube, x, y, z)]);
    assert!(beside(2.001, 0.0, 0.0).to_clean_solid().is_some());
    let mut open = cube.clone();
    open.triangles.pop();
    let mut pierced = sphere(1.0, 2);
    pierced.points[0] *= -1.5;
    for (defect, mesh) in [
        ("open", open),
        ("pierced", pierced),
        ("overlapping", beside(1.0, 0.3, 0.2)),
        ("touching", beside(2.0, 0.5, 0.5)),
        ("pinched", beside(2.0, 2.0, 2.0).weld(&WeldSettings::default()).unwrap().mesh),
        ("buried", joined(&[cube.clone(), sphere(0.5, 1)])),
        ("empty", joined(&[])),
    ] {
        assert!(mesh.to_clean_solid().is_none(), "{defect}");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let cube = cuboid(DVec3::ONE);
    let line = mapped(&cube, |point| point * DVec3::X);
    let stack =
        joined(&Vec::from_iter((0..9).map(|i| shifted(&cube, 0.01 * f64::from(i), 0.0, 0.0))));
    for (mesh, resolution, cause) in [
        (&cube, 0, "from 1 to 512"),
        (&cube, 513, "from 1 to 512"),
        (&line, 8, "no triangle has an area"),
        (&stack, 512, "this much surface"),
    ] {
        let error =
            mesh.remesh(&RemeshSettings::default().with_resolution(resolution)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
