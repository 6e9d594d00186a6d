//! Facts and sizes of a right-angled tetrahedron with legs 1, 2 and 3: area 9 and volume 1.

use pliant_mesh::{Format, MeshFacts, Model, SurfaceMesh, TetMesh};

/// Vertex 4 is in the place of vertex 0, and vertex 5 is opposite vertex 3.
const POINTS: [[f32; 3]; 6] =
    [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0], [-0.0; 3], [0.0, 0.0, -3.0]];
const FACES: [[u32; 3]; 4] = [[1, 2, 3], [0, 3, 2], [4, 1, 3], [0, 2, 1]];

fn facts(triangles: &[[u32; 3]]) -> MeshFacts {
    MeshFacts::of(&SurfaceMesh::new(&POINTS, triangles).unwrap().into())
}

fn with(triangle: [u32; 3]) -> MeshFacts {
    facts(&[&FACES[..], &[triangle]].concat())
}

#[test]
fn a_seam_is_welded() {
    let facts = facts(&FACES);
    assert_eq!((facts.vertices(), facts.unused_vertices(), facts.vertices_welded()), (6, 1, 4));
    assert_eq!((facts.surface_area(), facts.enclosed_volume()), (9.0, Some(1.0)));
    assert_eq!((facts.components(), facts.tets(), facts.tet_volume()), (1, None, None));
}

#[test]
fn each_fault_of_a_surface_is_counted() {
    let open = facts(&FACES[1..]);
    assert_eq!(
        (open.boundary_edges(), open.is_watertight(), open.enclosed_volume()),
        (3, false, None)
    );
    let mixed = facts(&[[1, 3, 2], FACES[1], FACES[2], FACES[3]]);
    assert_eq!(
        (mixed.miswound_edges(), mixed.is_watertight(), mixed.enclosed_volume()),
        (3, true, None)
    );
    assert_eq!(facts(&FACES.map(|[a, b, c]| [a, c, b])).enclosed_volume(), Some(-1.0));
    let doubled = with([3, 2, 1]);
    assert_eq!((doubled.duplicate_triangles(), doubled.non_manifold_edges()), (1, 3));
    let collapsed = with([0, 4, 1]);
    assert_eq!((collapsed.triangles(), collapsed.collapsed_triangles()), (5, 1));
    assert!(collapsed.is_watertight() && !doubled.is_watertight() && !facts(&[]).is_watertight());
    assert_eq!(facts(&[[0, 1, 2], [4, 3, 5]]).components(), 1);
}

#[test]
fn tetrahedra_are_welded_before_their_boundary_is_taken() {
    let facts = |tets| MeshFacts::of(&TetMesh::new(&POINTS, tets).unwrap().into());
    let pair = facts(&[[0, 1, 2, 3], [4, 1, 2, 5]]);
    assert_eq!((pair.tets(), pair.negative_tets(), pair.triangles()), (Some(2), 1, 6));
    assert_eq!((pair.tet_volume(), pair.enclosed_volume()), (Some(2.0), Some(2.0)));
    let faulty = facts(&[[0, 1, 2, 3], [1, 2, 4, 3], [0, 1, 3, 5]]);
    assert_eq!((faulty.duplicate_tets(), faulty.flat_tets()), (1, 1));
}

#[test]
fn a_distant_model_keeps_its_detail() {
    let far =
        POINTS.map(|p| p.map(|x| f64::from(x) + 1e9)).map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    let obj = far.concat() + "f 2 3 4\nf 1 4 3\nf 1 2 4\nf 1 3 2\n";
    let model = Model::from_bytes(obj.as_bytes(), Format::Obj).unwrap();
    assert_eq!(MeshFacts::of(&model).enclosed_volume(), Some(1.0));
    assert_eq!(model.centred().unwrap().bounds(), [[-0.5, -1.0, -1.5], [0.5, 1.0, 1.5]]);
}

#[test]
fn scaling_follows_the_vertices_in_use() {
    let model = Model::from(TetMesh::new(&POINTS, &[[0, 1, 2, 3]]).unwrap());
    let scaled = model.clone().scaled_to(6.0).unwrap();
    assert_eq!(scaled.bounds(), [[0.0; 3], [2.0, 4.0, 6.0]]);
    assert_eq!(scaled.tets().unwrap().volume(), 8.0);
    for size in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(model.clone().scaled_to(size).unwrap_err().to_string().contains("size"));
    }
    let point = Model::from(SurfaceMesh::new(&POINTS, &[[0, 4, 0]]).unwrap());
    assert!(point.scaled_to(1.0).unwrap_err().to_string().contains("single point"));
}
