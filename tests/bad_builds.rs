//! A bad body gets an error that names the element and the cause.

use glam::Vec3;
use pliant::{BendType, Density, Dihedral, Edge, Error, SoftBodyBuilder, SoftBodySharedSettings};
use pliant::{Tether, Vertex, VertexAttributes, Volume};

const NEGATIVE_OR_WORSE: [f32; 3] = [-1.0, f32::NAN, f32::INFINITY];

/// Vertices 0 to 3 are a tetrahedron. Vertex 4 is in line with 0 and 1.
fn five_vertices() -> SoftBodyBuilder {
    let mut builder = SoftBodySharedSettings::builder();
    for position in [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z, Vec3::X * 2.0] {
        builder.add_vertex(Vertex::new(position));
    }
    builder
}

/// Adding does not fail, and then every call that checks does.
#[track_caller]
fn spoils(add: impl Fn(&mut SoftBodyBuilder) -> u32, words: &str) {
    let mut builder = five_vertices();
    add(&mut builder);
    let creation = builder.create_constraints(&[VertexAttributes::default()], BendType::None);
    let error = builder.clone().optimize().unwrap_err();
    assert!(error.to_string().contains(words), "`{error}` should say `{words}`");
    assert_eq!([creation, builder.validate()], [Err(error.clone()), Err(error)]);
}

#[track_caller]
fn refuses<T>(call: impl Fn(&mut SoftBodyBuilder) -> Result<T, Error>, words: &str) {
    let mut builder = five_vertices();
    let error = call(&mut builder).map(drop).expect_err(words);
    assert!(error.to_string().contains(words), "`{error}` should say `{words}`");
    assert_eq!(format!("{builder:?}"), format!("{:?}", five_vertices()), "it changed the builder");
}

#[test]
fn empty_body() {
    assert_eq!(SoftBodySharedSettings::builder().optimize().unwrap_err(), Error::EmptyBody);
}

#[test]
fn indices() {
    let words = "edge 0: vertex 900 is out of range, the body has 5";
    spoils(|b| b.add_edge_constraint(Edge::new([0, 900])), words);
    for (bad, cause) in [(5, "0: vertex 5 is out of range"), (0, "0: vertex 0 is repeated")] {
        spoils(|b| b.add_face([0, 1, bad]), &format!("face {cause}"));
        spoils(|b| b.add_edge_constraint(Edge::new([0, bad])), &format!("edge {cause}"));
        spoils(|b| b.add_tether_constraint(Tether::new([bad, 0])), &format!("tether {cause}"));
        spoils(
            |b| b.add_volume_constraint(Volume::new([0, 1, 2, bad])),
            &format!("volume {cause}"),
        );
        let dihedral = Dihedral::new([0, 1, 2, bad]);
        spoils(|b| b.add_dihedral_constraint(dihedral), &format!("dihedral {cause}"));
    }
}

#[test]
fn numbers() {
    let (vertex, edge, tether) = (Vertex::new(Vec3::ONE), Edge::new([0, 1]), Tether::new([0, 1]));
    let (volume, dihedral) = (Volume::new([0, 1, 2, 3]), Dihedral::new([0, 1, 2, 3]));
    for bad in NEGATIVE_OR_WORSE {
        spoils(|b| b.add_vertex(vertex.with_inv_mass(bad)), "vertex 5: inverse mass");
        spoils(|b| b.add_edge_constraint(edge.with_compliance(bad)), "edge 0: compliance");
        spoils(|b| b.add_edge_constraint(edge.with_damping(bad)), "edge 0: damping");
        spoils(|b| b.add_edge_constraint(edge.with_rest_length(bad)), "edge 0: rest length");
        spoils(|b| b.add_tether_constraint(tether.with_max_length(bad)), "maximum length");
        spoils(|b| b.add_volume_constraint(volume.with_rest_volume(bad)), "rest volume");
        spoils(|b| b.add_volume_constraint(volume.with_compliance(bad)), "volume 0: compliance");
        spoils(|b| b.add_dihedral_constraint(dihedral.with_rest_angle(4.0 * bad)), "rest angle");
    }
    for bad in [Vec3::NAN, Vec3::NEG_INFINITY] {
        spoils(|b| b.add_vertex(Vertex::new(bad)), "vertex 5: position");
        spoils(|b| b.add_vertex(vertex.with_velocity(bad)), "vertex 5: velocity");
    }
}

#[test]
fn flat_elements() {
    spoils(
        |b| b.add_volume_constraint(Volume::new([0, 1, 2, 4])),
        "volume 0: the tetrahedron is flat",
    );
    spoils(|b| b.add_dihedral_constraint(Dihedral::new([0, 1, 2, 4])), "has no area");
}

#[test]
fn attributes() {
    let good = VertexAttributes::default();
    refuses(|b| b.create_constraints(&[], BendType::None), "0 entries for 5 vertices");
    refuses(|b| b.create_constraints(&[good; 6], BendType::None), "6 entries for 5 vertices");
    for bad in NEGATIVE_OR_WORSE {
        for (attributes, words) in [
            (good.with_compliance(bad), "attributes 1: compliance"),
            (good.with_shear_compliance(bad), "shear compliance"),
            (good.with_bend_compliance(bad), "bend compliance"),
            (good.with_damping(bad), "damping"),
            (good.with_tether_length_multiplier(bad), "multiplier"),
        ] {
            refuses(|b| b.create_constraints(&[good, attributes], BendType::None), words);
        }
    }
}

#[test]
fn generators_meshes_and_masses() {
    for bad in NEGATIVE_OR_WORSE {
        refuses(|b| b.append_line(Vec3::ZERO, Vec3::X, 1, bad), "compliance");
        refuses(|b| b.append_grid(2, 2, bad), "spacing");
        refuses(|b| b.append_icosphere(bad, 1), "radius");
        refuses(|b| b.append_foam_cube(2, 1.0, 0.0, bad), "volume compliance");
        refuses(|b| b.set_total_mass(bad), "total mass");
        refuses(|b| b.set_density(Density::PerArea(bad)), "density");
    }
    refuses(|b| b.append_line(Vec3::ZERO, Vec3::X, 0, 0.0), "segments");
    refuses(|b| b.append_grid(1, 2, 1.0), "columns");
    refuses(|b| b.append_triangle_mesh(&[Vec3::X, Vec3::NAN], &[]), "mesh vertex 1: position");
    refuses(|b| b.append_triangle_mesh(&[Vec3::X], &[[0, 0, 1]]), "mesh triangle 0: vertex 1");
    refuses(|b| b.append_line_mesh(&[Vec3::X], &[[0, 1]], 0.0), "mesh line 0: vertex 1");
    refuses(|b| b.set_density(Density::PerArea(1.0)), "needs faces");
    refuses(|b| b.set_density(Density::PerVolume(1.0)), "no faces");
}

#[test]
fn sizes_past_the_limits_are_refused_at_once() {
    refuses(|b| b.append_line(Vec3::ZERO, Vec3::X, 1 << 24, 0.0), "too many vertices");
    refuses(|b| b.append_grid(u32::MAX, u32::MAX, 1.0), "too many vertices");
    refuses(|b| b.append_icosphere(1.0, u32::MAX), "too many vertices");
    refuses(|b| b.append_foam_cube(u32::MAX, 1.0, 0.0, 0.0), "too many vertices");
}
