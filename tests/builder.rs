//! The builder makes the shapes, masses and maps that it promises.

use std::collections::HashSet;
use std::f32::consts::PI;

use glam::Vec3;
use pliant::{BendType, ConstraintKind, Density, Edge, Error, SoftBodyBuilder};
use pliant::{SoftBodySharedSettings, TetherType, Vertex, VertexAttributes};

fn masses(builder: &SoftBodyBuilder) -> Vec<f32> {
    builder.vertices().iter().map(|vertex| vertex.inv_mass().recip()).collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    let is_close = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 1e-5 * b.abs();
    assert!(found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

#[test]
fn generators_append_after_what_is_there() -> Result<(), Error> {
    let mut builder = SoftBodySharedSettings::builder();
    assert_eq!(builder.append_line([0.0; 3], [0.0, 0.0, 2.0], 4, 0.5)?, 0..5);
    assert_eq!(builder.append_grid(3, 2, 0.5)?, 5..11);
    assert_eq!(builder.vertices()[10].position(), [0.5, 0.0, 0.25]);
    for face in builder.faces() {
        let [a, b, c] = face.map(|v| Vec3::from(builder.vertices()[v as usize].position()));
        assert_eq!((b - a).cross(c - a), Vec3::Y * 0.25, "a face points up, and is half a cell");
    }
    let shared = builder.optimize()?;
    let edges = shared.constraints(ConstraintKind::Edge);
    assert_eq!((shared.faces().len(), edges.len()), (4, 4));
    assert!(edges.iter().all(|edge| edge.rest_value() == 0.5 && edge.compliance() == 0.5));
    Ok(())
}

#[test]
fn icosphere_approaches_a_sphere() -> Result<(), Error> {
    // The first is an icosahedron, whose volume is 2.536 times the cube of its radius.
    for (subdivisions, vertices, volume) in [(0, 12, 2.536_15), (5, 10_242, 4.0 * PI / 3.0)] {
        let mut ball = SoftBodySharedSettings::builder();
        assert_eq!(ball.append_icosphere(2.0, subdivisions)?, 0..vertices);
        approx::assert_abs_diff_eq!(
            ball.optimize()?.enclosed_volume().unwrap() / (8.0 * volume),
            1.0,
            epsilon = 1e-3
        );
    }
    Ok(())
}

#[test]
fn foam_cube_is_filled_by_its_tetrahedra() -> Result<(), Error> {
    let mut cube = SoftBodySharedSettings::builder();
    cube.append_foam_cube(4, 0.5, 0.0, 0.0)?;
    let cube = cube.optimize()?;
    let volumes = cube.constraints(ConstraintKind::Volume);
    assert_eq!((cube.constraints(ConstraintKind::Edge).len(), volumes.len()), (3 * 16 * 3, 6 * 27));
    let filled = volumes.iter().map(|volume| volume.rest_value()).sum();
    assert_close(&[filled, cube.enclosed_volume().unwrap()], &[3.375; 2]);
    Ok(())
}

#[test]
fn mass_follows_length_area_or_volume() -> Result<(), Error> {
    let mut rope = SoftBodySharedSettings::builder();
    rope.append_line([0.0; 3], [3.0, 0.0, 0.0], 3, 0.0)?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    rope.set_density(Density::PerLength(2.0))?;
    assert_close(&masses(&rope), &[f32::INFINITY, 2.0, 2.0, 1.0]);
    rope.set_total_mass(12.0)?;
    assert_close(&masses(&rope), &[f32::INFINITY, 4.0, 4.0, 2.0]);

    let mut square = SoftBodySharedSettings::builder();
    square.append_grid(2, 2, 3.0)?;
    square.set_density(Density::PerArea(2.0))?;
    assert_close(&masses(&square), &[6.0, 3.0, 3.0, 6.0]);

    let mut cube = SoftBodySharedSettings::builder();
    cube.append_foam_cube(3, 1.0, 0.0, 0.0)?;
    let mut shell = SoftBodySharedSettings::builder();
    let positions: Vec<_> = cube.vertices().iter().map(Vertex::position).collect();
    shell.append_triangle_mesh(&positions, cube.faces())?;
    cube.set_density(Density::PerVolume(5.0))?;
    shell.set_density(Density::PerVolume(5.0))?;
    // The shell's middle vertex is in no face, and keeps its 1 kg.
    assert_close(&[masses(&cube).iter().sum(), masses(&shell).iter().sum()], &[40.0, 41.0]);
    assert_close(&masses(&cube)[13..14], &[5.0]);
    Ok(())
}

#[test]
fn welding_joins_seams_and_maps_back() -> Result<(), Error> {
    let (a, b, c, d) = (Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::ONE);
    let mesh = [a, b, c, c, b, d, -a];
    let mut builder = SoftBodySharedSettings::builder();
    builder.add_vertex(Vertex::new(a));
    let map = builder.append_triangle_mesh(&mesh, &[[0, 1, 2], [0, 6, 1], [3, 4, 5]])?;
    assert_eq!(map.body_vertices(), [1, 2, 3, 3, 2, 4, 1]);
    assert_eq!((builder.faces(), map.skipped()), (&[[1, 2, 3], [3, 2, 4]][..], &[1][..]));

    let body: Vec<_> = builder.vertices().iter().map(|v| Vec3::from(v.position())).collect();
    let mut copy = [Vec3::NAN; 7];
    map.copy_to_mesh(&body, &mut copy)?;
    assert_eq!(copy, mesh);
    assert!(map.copy_to_mesh(&body[1..], &mut copy).is_err());
    assert!(map.copy_to_mesh(&body, &mut copy[1..]).is_err());

    let map = builder.append_line_mesh(&mesh, &[[0, 1], [4, 6], [2, 3], [4, 5]], 0.0)?;
    assert_eq!(map.skipped(), [2]);
    assert_eq!(builder.optimize()?.constraints(ConstraintKind::Edge).len(), 2);
    Ok(())
}

#[test]
fn attributes_are_averaged_and_the_last_repeats() -> Result<(), Error> {
    let mut square = SoftBodySharedSettings::builder();
    square.append_grid(2, 2, 1.0)?;
    square.vertices_mut()[0].set_inv_mass(0.0);
    let first = VertexAttributes::default().with_compliance(1.0).with_shear_compliance(10.0);
    let others = first.with_compliance(3.0).with_shear_compliance(30.0);
    let others = others.with_tether(TetherType::Euclidean).with_tether_length_multiplier(1.5);
    square.create_constraints(&[first, others], BendType::Dihedral)?;
    let square = square.optimize()?;

    let edges = square.constraints(ConstraintKind::Edge).iter();
    let found: HashSet<_> = edges.map(|e| (e.vertices().to_vec(), e.compliance() as u32)).collect();
    let expected = [([0, 1], 2), ([0, 2], 2), ([1, 3], 3), ([2, 3], 3), ([0, 3], 20), ([1, 2], 30)];
    assert_eq!(found, expected.map(|(ends, compliance)| (ends.to_vec(), compliance)).into());
    assert!(square.constraints(ConstraintKind::Dihedral).is_empty(), "no bend compliance was set");
    let tethers = square.constraints(ConstraintKind::Tether).iter();
    let lengths: Vec<_> = tethers.map(|tether| tether.rest_value()).collect();
    assert_close(&lengths, &[1.5, 1.5, 1.5 * 2.0f32.sqrt()]);
    Ok(())
}

#[test]
fn creating_constraints_keeps_what_exists() -> Result<(), Error> {
    let mut square = SoftBodySharedSettings::builder();
    square.append_grid(2, 2, 1.0)?;
    square.vertices_mut()[0].set_inv_mass(0.0);
    square.add_edge_constraint(Edge::new([1, 0]).with_rest_length(0.5));
    let all =
        VertexAttributes::default().with_bend_compliance(1.0).with_tether(TetherType::Geodesic);
    square.create_constraints(&[all], BendType::Dihedral)?;
    square.create_constraints(&[all], BendType::Dihedral)?;
    let square = square.optimize()?;
    assert_eq!(square.schedule_stats().constraints(), 6 + 1 + 3);
    assert_eq!(square.constraints(ConstraintKind::Edge).get(0).unwrap().rest_value(), 0.5);
    Ok(())
}

#[test]
fn the_faces_of_a_solid_follow_its_tetrahedra() -> Result<(), Error> {
    let mut builder = SoftBodySharedSettings::builder();
    builder.append_grid(2, 2, 1.0)?;
    builder.append_solid_block([2, 1, 1], 0.1, pliant::SolidMaterial::FOAM)?;
    let whole = builder.optimize()?;
    assert_eq!(whole.faces().len(), 2 + 20);
    assert_eq!(whole.to_builder().optimize()?.faces(), whole.faces());
    let mut torn = whole.to_builder();
    torn.tetrahedra_mut().truncate(5);
    assert_eq!(torn.optimize()?.faces().len(), 2 + 12);
    Ok(())
}
