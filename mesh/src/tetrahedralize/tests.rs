//! The promises of `tetrahedralize`, measured by dense sampling and none of its own checks.

use std::collections::{BTreeSet, HashMap};
use std::f64::consts::TAU;

use glam::{DQuat, DVec3, Vec3};

use super::TetrahedralizeSettings;
use crate::spatial::{Bounds, TriangleBvh};
use crate::test_shapes::{self as shapes, cuboid, inside_out, joined, mapped, sphere, subdivided};
use crate::{Model, SurfaceMesh, TetMesh};

/// How far `from` strays from `to`, sampled at most `spacing` apart.
fn distance(from: &SurfaceMesh, to: &SurfaceMesh, spacing: f64) -> f64 {
    let bvh = TriangleBvh::new(to);
    let corners = |triangle: &[u32; 3]| triangle.map(|vertex| from.points[vertex as usize]);
    let mut worst = 0.0_f64;
    for [a, b, c] in from.triangles.iter().map(corners) {
        let rows = (a.distance(b).max(a.distance(c)) / spacing).ceil().max(2.0);
        for row in (0..=rows as u32).map(f64::from) {
            let (left, right) = (a.lerp(b, row / rows), a.lerp(c, row / rows));
            let steps = (left.distance(right) / spacing).ceil().max(1.0);
            let samples = (0..=steps as u32).map(|step| left.lerp(right, f64::from(step) / steps));
            worst = samples.map(|point| bvh.nearest(point).2).fold(worst, f64::max);
        }
    }
    worst.sqrt()
}

fn corners(mesh: &TetMesh) -> impl Iterator<Item = [DVec3; 4]> {
    mesh.tets.iter().map(|tet| tet.map(|vertex| mesh.points[vertex as usize]))
}

/// In degrees.
fn min_dihedral_angle(mesh: &TetMesh) -> f64 {
    let angles = corners(mesh).flat_map(|[a, b, c, d]| {
        [[a, b, c, d], [a, c, b, d], [a, d, b, c], [b, c, a, d], [b, d, a, c], [c, d, a, b]]
            .map(|[p, q, r, s]| (q - p).cross(r - p).angle_between((q - p).cross(s - p)))
    });
    angles.fold(f64::INFINITY, f64::min).to_degrees()
}

fn vertex_count(mesh: &SurfaceMesh) -> usize {
    mesh.triangles.as_flattened().iter().collect::<BTreeSet<_>>().len()
}

/// Two for each shell, less two for each handle.
fn euler_characteristic(mesh: &SurfaceMesh) -> isize {
    vertex_count(mesh) as isize - mesh.triangles.len() as isize / 2
}

#[track_caller]
fn filled_within(surface: &SurfaceMesh, tolerance: f32, volume: f64) -> TetMesh {
    let settings = TetrahedralizeSettings::default().with_tolerance(tolerance);
    let mesh = surface.tetrahedralize(&settings).unwrap();
    let (boundary, size) = (mesh.boundary(), Bounds::of_triangles(surface).size());
    for (from, to) in [(surface, &boundary), (&boundary, surface)] {
        let error = distance(from, to, 0.008 * size) / size;
        assert!(error <= f64::from(tolerance), "strays by {error}");
    }
    approx::assert_abs_diff_eq!(mesh.volume() / volume, 1.0, epsilon = 0.03);
    let positions = mesh.positions();
    for tet in mesh.tets() {
        let [a, b, c, d] = tet.map(|vertex| Vec3::from(positions[vertex as usize]));
        assert!((b - a).cross(c - a).dot(d - a) > 0.0, "{tet:?} is inverted");
    }
    assert!(shapes::is_closed_manifold(&boundary));
    mesh
}

#[track_caller]
fn filled(surface: &SurfaceMesh) -> TetMesh {
    filled_within(surface, 0.01, shapes::volume(surface).abs())
}

fn refusal(surface: &SurfaceMesh) -> String {
    surface.tetrahedralize(&TetrahedralizeSettings::default()).unwrap_err().to_string()
}

/// Off the axes, rounding leaves points nearly, not exactly, coplanar and cospherical.
fn tilted(mesh: &SurfaceMesh) -> SurfaceMesh {
    mapped(mesh, |point| DQuat::from_scaled_axis(DVec3::new(0.3, 0.5, 0.7)) * point)
}

/// Three turns of a tube of radius 0.25 round y, at radius 0.75, each `pitch` above the last.
fn spring(pitch: f64, rings: u32) -> SurfaceMesh {
    let SurfaceMesh { mut points, mut triangles } = shapes::torus(0.75, 0.25, rings, 8);
    for (index, point) in points.iter_mut().enumerate() {
        let (turn, round) = (3.0 * (index / 8) as f64 / f64::from(rings), (index % 8) as f64 / 8.0);
        let radius = 0.75 + 0.25 * (TAU * round).cos();
        let (sin, cos) = (TAU * turn).sin_cos();
        *point = DVec3::new(radius * cos, point.y + pitch * turn, radius * sin);
    }
    let last = 8 * (rings - 1);
    triangles.truncate(2 * last as usize);
    triangles.extend((1..7).flat_map(|i| [[0, i + 1, i], [last, last + i, last + i + 1]]));
    SurfaceMesh { points, triangles }
}

#[test]
fn regular_shapes_are_filled_without_slivers_or_new_boundary_vertices() {
    let cube = cuboid(DVec3::ONE);
    for shape in [subdivided(&cube, 3), cube, sphere(1.0, 3), shapes::torus(1.0, 0.3, 32, 16)] {
        for shape in [inside_out(&tilted(&shape)), shape] {
            let mesh = filled(&shape);
            assert!(min_dihedral_angle(&mesh) > 5.0, "{}", min_dihedral_angle(&mesh));
            assert!(vertex_count(&mesh.boundary()) <= shape.points.len());
            assert_eq!(euler_characteristic(&mesh.boundary()), euler_characteristic(&shape));
        }
    }
}

#[test]
fn a_prism_that_its_own_vertices_cannot_fill_is_filled() {
    // Schönhardt's polyhedron: twisted by 30 degrees, with every diagonal folded inwards.
    let corner = |i: u32| {
        let (sin, cos) = (TAU * (f64::from(i % 3) / 3.0 + f64::from(i / 3) / 12.0)).sin_cos();
        DVec3::new(cos, sin, f64::from(i / 3))
    };
    let sides =
        (0..3).flat_map(|i| [[i, (i + 1) % 3, (i + 1) % 3 + 3], [i, (i + 1) % 3 + 3, i + 3]]);
    let triangles = sides.chain([[0, 2, 1], [3, 4, 5]]).collect();
    filled(&SurfaceMesh { points: (0..6).map(corner).collect(), triangles });
}

#[test]
fn long_and_thin_shapes_bend_without_turning_over() {
    let plate = cuboid(DVec3::new(1.0, 0.004, 0.7));
    let rod = mapped(&shapes::cylinder(0.1, 1.0, 48), |p| DVec3::new(p.y, p.z, p.x));
    for shape in [plate, rod] {
        let mut mesh = filled(&shape);
        assert_eq!(euler_characteristic(&mesh.boundary()), 2);
        // To a radius of twice the length.
        for point in &mut mesh.points {
            let (sin, cos) = (point.x / 4.0).sin_cos();
            *point = DVec3::new((4.0 + point.y) * sin, (4.0 + point.y) * cos, point.z);
        }
        assert!(mesh.tets.iter().all(|&tet| mesh.signed_volume(tet) > 0.0));
    }
}

#[test]
fn a_spike_and_a_neck_thinner_than_the_tolerance_are_kept() {
    let mut spiked = sphere(1.0, 4);
    spiked.points[0] *= 8.0;
    filled(&spiked);

    let ball = sphere(1.0, 4);
    let waist = |p: DVec3| (0.004 + 4.0 * p.x * p.x).min(1.0);
    let hourglass = mapped(&ball, |p| p * DVec3::new(1.0, waist(p), waist(p)));
    assert_eq!(euler_characteristic(&filled(&hourglass).boundary()), 2);
}

#[test]
fn coils_that_nearly_touch_touch_or_overlap_are_not_joined() {
    // With 72 rings the coils' vertices line up; the gap is the pitch less 0.5.
    for (pitch, rings) in [(0.502, 70), (0.5, 72), (0.5, 70), (0.492, 70), (0.492, 72)] {
        let mesh = filled(&spring(pitch, rings));
        assert_eq!(euler_characteristic(&mesh.boundary()), 2);
        let mut turn_at = HashMap::new();
        for (tet, corners) in mesh.tets.iter().zip(corners(&mesh)) {
            let centre = corners.iter().sum::<DVec3>() / 4.0;
            let angle = centre.z.atan2(centre.x) / TAU;
            let turn = angle + (centre.y / pitch - angle).round();
            for &vertex in tet {
                let other: f64 = *turn_at.entry(vertex).or_insert(turn);
                assert!((other - turn).abs() < 0.3, "pitch {pitch}: {other} meets {turn}");
            }
        }
    }
}

#[test]
fn parts_stay_separate_and_each_may_be_wound_its_own_way() {
    let cube = cuboid(DVec3::ONE);
    for offset in [2.001, 2.0, 1.0] {
        let other = inside_out(&mapped(&cube, |point| point + offset * DVec3::X));
        let mesh = filled_within(&joined(&[cube.clone(), other]), 0.01, 16.0);
        assert_eq!(euler_characteristic(&mesh.boundary()), 4);
    }
}

#[test]
fn a_cavity_stays_empty_and_what_floats_in_it_is_filled() {
    let shells = [sphere(1.0, 3), inside_out(&tilted(&sphere(0.95, 2))), sphere(0.3, 2)];
    for shape in [joined(&shells), inside_out(&joined(&shells))] {
        assert_eq!(euler_characteristic(&filled(&shape).boundary()), 6);
    }
}

#[test]
fn seams_collapsed_triangles_and_unused_vertices_do_not_matter() {
    let cube = cuboid(DVec3::ONE);
    let corners = cube.triangles.as_flattened().iter().map(|&vertex| cube.points[vertex as usize]);
    let points = corners.chain([DVec3::splat(1e6)]).collect();
    let triangles = (0..12).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).chain([[0, 0, 1]]).collect();
    assert_eq!(filled(&SurfaceMesh { points, triangles }).points.len(), 8);
}

#[test]
fn triangles_without_area_and_edges_without_length_do_not_matter() {
    let mut shape = subdivided(&cuboid(DVec3::ONE), 2);
    for (index, along) in [(5, 0.5), (40, 0.0), (99, 1e-7), (150, 0.3)] {
        let ([a, b, c], new) = (shape.triangles[index], shape.points.len() as u32);
        shape.points.push(shape.points[a as usize].lerp(shape.points[b as usize], along));
        shape.triangles[index] = [a, b, new];
        shape.triangles.extend([[b, c, new], [c, a, new]]);
    }
    for shape in [tilted(&shape), shape] {
        assert!(min_dihedral_angle(&filled(&shape)) > 2.0);
    }
}

#[test]
fn scale_and_place_do_not_matter_until_f32_runs_out() {
    let torus = tilted(&shapes::torus(1.0, 0.3, 16, 8));
    for (scale, offset) in [(1e-6, 0.0), (1e6, 0.0), (1.0, 1e3)] {
        filled(&mapped(&torus, |point| point * scale + offset));
    }
    assert!(refusal(&mapped(&torus, |point| point + 1e6)).contains("f32 is too coarse"));
}

#[test]
fn the_tolerance_is_kept_and_the_result_repeats() {
    let shape = tilted(&spring(0.6, 40));
    let volume = shapes::volume(&shape);
    filled_within(&shape, 0.1, volume);
    assert_eq!(filled_within(&shape, 1e-4, volume), filled_within(&shape, 1e-4, volume));
    for tolerance in [0.0, 0.2, f32::NAN] {
        let settings = TetrahedralizeSettings::default().with_tolerance(tolerance);
        assert!(shape.tetrahedralize(&settings).unwrap_err().to_string().contains("tolerance"));
    }
}

#[test]
fn what_cannot_be_filled_is_refused_with_its_cause() {
    let edited = |edit: fn(&mut Vec<[u32; 3]>)| {
        let mut cube = cuboid(DVec3::ONE);
        edit(&mut cube.triangles);
        refusal(&cube)
    };
    assert!(edited(Vec::clear).contains("no volume"));
    assert!(edited(|triangles| triangles.truncate(11)).contains("borders a hole"));
    assert!(edited(|triangles| triangles[0].swap(0, 1)).contains("wound against"));
    assert!(edited(|triangles| triangles.push(triangles[0])).contains("more than two"));
    assert!(refusal(&cuboid(DVec3::new(1.0, 0.0, 1.0))).contains("is flat"));
    assert!(refusal(&shapes::cylinder(1.0, 1.0, 12_000)).contains("too long and thin"));
    assert!(refusal(&spring(0.3, 70)).contains("passes through itself"));
}

#[test]
fn closed_models_are_filled_as_they_come() {
    let Some(folder) = std::env::var_os("PLIANT_TEST_MESHES") else {
        return eprintln!("skipped: PLIANT_TEST_MESHES is not set");
    };
    // The Euler characteristics are the manifest's.
    for (file, euler) in [
        ("spot.obj", 2),
        ("octopus_5KFaces.ply", 2),
        ("plate_holes.STL", -8),
        ("quadknot.obj", 0),
        ("f_smpl_average_A40.obj", 2),
    ] {
        let model = Model::load(std::path::Path::new(&folder).join(file)).unwrap();
        let mesh = filled(model.surface());
        assert_eq!(euler_characteristic(&mesh.boundary()), euler, "{file}");
        assert!(min_dihedral_angle(&mesh) > 2.0, "{file}");
    }
}
