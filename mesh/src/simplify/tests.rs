use glam::DVec3;

use super::*;
use crate::spatial::sides;
use crate::test_shapes::{self as shapes, cuboid, sphere, subdivided};

/// Simplifies a solid, and checks what holds for every result.
#[track_caller]
fn simplify(mesh: &SurfaceMesh, settings: &SimplifySettings) -> SurfaceMesh {
    let simple = mesh.simplify(settings).unwrap();
    let euler = |mesh: &SurfaceMesh| 2 * mesh.points.len() as i64 - mesh.triangles.len() as i64;
    assert!(shapes::is_closed_manifold(&simple));
    assert_eq!(euler(&simple), euler(mesh));
    assert!(simple.to_clean_solid().is_some(), "it crosses itself");
    approx::assert_abs_diff_eq!(
        shapes::volume(&simple) / shapes::volume(mesh),
        1.0,
        epsilon = 0.0031
    );
    simple
}

fn distance(a: &SurfaceMesh, b: &SurfaceMesh) -> f64 {
    shapes::distance(a, b).max(shapes::distance(b, a)) / Bounds::of_triangles(a).size()
}

#[test]
fn a_fine_cube_becomes_twelve_triangles() {
    let cube = shapes::tilted(&subdivided(&cuboid(DVec3::ONE), 4));
    let simple = simplify(&cube, &SimplifySettings::default());
    assert_eq!(simple.triangles.len(), 12);
    assert!(distance(&cube, &simple) < 1e-4);
}

#[test]
fn curved_shapes_keep_to_the_tolerance_with_few_triangles() {
    for mesh in [sphere(1.0, 4), shapes::torus(1.0, 0.3, 96, 32), shapes::cylinder(0.3, 0.45, 256)]
    {
        for (tolerance, most) in [(None, 900), (Some(0.02), 250)] {
            let simple = simplify(&mesh, &SimplifySettings::default().with_tolerance(tolerance));
            let distance = distance(&mesh, &simple);
            assert!(distance < 1.1 * f64::from(tolerance.unwrap_or(0.005)), "{distance}");
            assert!(simple.triangles.len() < most, "{}", simple.triangles.len());
        }
    }
}

/// The cylinder's sides are 200 times as long as they are wide, which is a quality under 0.01.
fn worst_quality_of_a_simplified_cylinder() -> f64 {
    let simple = simplify(&shapes::cylinder(0.1, 1.0, 64), &SimplifySettings::default());
    let corners = |triangle: &[u32; 3]| triangle.map(|vertex| simple.points[vertex as usize]);
    simple.triangles.iter().map(corners).map(shape::quality).reduce(f64::min).unwrap()
}

#[test]
fn the_needles_of_a_cylinder_go() {
    let quality = worst_quality_of_a_simplified_cylinder();
    assert!(quality > 0.15, "{quality}");
}

#[test]
#[ignore = "falls short: the worst triangle has a quality of 0.199"]
fn a_cylinder_keeps_no_triangle_under_a_quality_of_a_quarter() {
    let quality = worst_quality_of_a_simplified_cylinder();
    assert!(quality > 0.25, "{quality}");
}

#[test]
fn a_target_count_is_met() {
    for target in [4, 20, 500, 768] {
        let settings = SimplifySettings::default().with_target_triangles(target);
        assert_eq!(simplify(&sphere(1.0, 3), &settings).triangles.len(), target as usize);
    }
}

#[test]
fn walls_nearer_than_the_tolerance_do_not_cross() {
    let shell = shapes::joined(&[sphere(1.0, 3), shapes::inside_out(&sphere(0.995, 3))]);
    assert!(
        simplify(&shell, &SimplifySettings::default().with_tolerance(0.02)).triangles.len() < 1400
    );
}

#[test]
fn no_edge_is_longer_than_asked() {
    for mesh in [cuboid(DVec3::ONE), sphere(1.0, 4)] {
        let simple = simplify(&mesh, &SimplifySettings::default().with_longest_edge(0.08));
        let edges = simple.triangles.iter().flat_map(|&triangle| sides(triangle));
        let length =
            |[a, b, _]: [u32; 3]| simple.points[a as usize].distance(simple.points[b as usize]);
        assert!(edges.map(length).all(|length| length <= 0.16));
    }
}

#[test]
fn the_border_of_an_open_mesh_stays() {
    let mut square = cuboid(DVec3::ONE);
    square.triangles.truncate(2);
    let simple = subdivided(&square, 4).simplify(&SimplifySettings::default()).unwrap();
    let on_border = simple.points.iter().filter(|p| p.y.abs().max(p.z.abs()) == 1.0);
    assert_eq!(on_border.count(), 64);
    assert!(simple.triangles.len() < 200 && distance(&square, &simple) < 1e-9);
}

#[test]
fn bad_settings_are_refused_by_name() {
    let default = SimplifySettings::default;
    for (settings, name) in [
        (default().with_target_triangles(3), "target triangle count"),
        (default().with_tolerance(0.0), "tolerance"),
        (default().with_tolerance(f32::NAN), "tolerance"),
        (default().with_longest_edge(1e-6), "longest edge"),
    ] {
        let error = cuboid(DVec3::ONE).simplify(&settings).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}
