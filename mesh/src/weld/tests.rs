use glam::DVec3;

use super::*;
use crate::test_shapes as shapes;

fn weld(mesh: &SurfaceMesh, tolerance: f32) -> Welded {
    mesh.weld(&WeldSettings::default().with_tolerance(tolerance)).unwrap()
}

#[test]
fn a_split_cube_welds_to_eight_vertices_and_reports_each_fault() {
    let mut mesh = shapes::soup(&shapes::cuboid(DVec3::ONE));
    mesh.points.extend([0.0, 1.0, 2.0].map(|x| DVec3::new(x, 5.0, 0.0)));
    mesh.triangles.extend([[36, 37, 38], [0, 3, 1], [2, 1, 0]]);
    let welded = weld(&mesh, 0.0);
    assert_eq!((welded.mesh().points.len(), welded.mesh().triangles.len()), (8, 12));
    assert!(shapes::is_closed_manifold(welded.mesh()));
    for (old, new) in welded.vertex_map().iter().enumerate() {
        let point = new.map(|new| welded.mesh().points[new as usize]);
        assert_eq!(point, (old < 36).then_some(mesh.points[old]));
    }
    assert_eq!(
        welded.report().to_string(),
        "merged 28 vertices, dropped 3 unused vertices, dropped 2 degenerate triangles, \
         dropped 1 duplicate triangle"
    );
    assert_eq!(weld(welded.mesh(), 0.0).report().to_string(), "nothing to mend");
}

#[test]
fn cracks_close_only_within_the_tolerance() {
    let mut mesh = shapes::soup(&shapes::cuboid(DVec3::ONE));
    mesh.points.iter_mut().zip(0..).for_each(|(point, i)| *point += 1e-5 * f64::from(i));
    assert_eq!(weld(&mesh, 1e-5).mesh().points.len(), 36);
    assert!(shapes::is_closed_manifold(weld(&mesh, 1e-3).mesh()));
    assert!(weld(&mesh, 10.0).mesh().triangles.is_empty());
}

#[test]
fn zero_welds_to_negative_zero() {
    let points = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-0.0, 0.0, -0.0]];
    let mesh = SurfaceMesh::new(&points, &[[3, 1, 2]]).unwrap();
    assert_eq!(weld(&mesh, 0.0).vertex_map(), [0, 1, 2, 0].map(Some));
}

#[test]
fn dropping_the_flat_triangles_of_a_t_junction_leaves_no_hole() {
    let mut mesh = shapes::cuboid(DVec3::ONE);
    let [a, b, c] = mesh.triangles[0];
    let [from, to] = [a, b].map(|vertex| mesh.points[vertex as usize]);
    mesh.points.extend([0.25, 0.5].map(|t| from.lerp(to, t)));
    mesh.triangles[0] = [a, 8, c];
    mesh.triangles.extend([[8, 9, c], [9, b, c], [a, b, 9], [a, 9, 8]]);
    assert!(shapes::is_closed_manifold(&mesh));
    let welded = weld(&mesh, 0.0);
    assert_eq!(welded.report().degenerate_triangles(), 2);
    assert!(shapes::is_closed_manifold(welded.mesh()));
    approx::assert_abs_diff_eq!(shapes::volume(welded.mesh()), 8.0, epsilon = 1e-12);
}

#[test]
fn a_bad_tolerance_is_refused() {
    for tolerance in [-1.0, f32::NAN, f32::INFINITY] {
        let settings = WeldSettings::default().with_tolerance(tolerance);
        let error = shapes::cuboid(DVec3::ONE).weld(&settings).unwrap_err();
        assert!(error.to_string().contains("weld tolerance"), "{error}");
    }
}
