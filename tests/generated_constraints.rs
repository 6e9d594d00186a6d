//! `create_constraints` makes Jolt's lists, without Jolt's two quirks, and also between pins.

use std::collections::BTreeMap;

use glam::Vec3;
use pliant::{BendType, ConstraintKind, Error, SoftBodySharedSettings};
use pliant::{TetherType, Vertex, VertexAttributes};
use serde::Deserialize;

// The compliances that tell the three sorts of edge apart.
const STRETCH: f32 = 1.0;
const SHEAR: f32 = 2.0;
const BEND: f32 = 3.0;

#[derive(Deserialize)]
struct Mesh {
    name: String,
    vertices: Vec<[f32; 3]>,
    inv_masses: Vec<f32>,
    faces: Vec<[u32; 3]>,
    results: Vec<Lists>,
}

#[derive(Deserialize)]
struct Lists {
    bend_type: String,
    lra_type: String,
    edges: Vec<(u32, u32, f32)>,
    shear_edges: Vec<(u32, u32, f32)>,
    bend_edges: Vec<(u32, u32, f32)>,
    dihedrals: Vec<(u32, u32, u32, u32, f32)>,
    lra: Vec<(u32, u32, f32)>,
}

/// The compliance and length of the edge between two vertices.
type Edges = BTreeMap<[u32; 2], (f32, f32)>;

impl Mesh {
    fn generate(&self, lists: &Lists) -> Result<SoftBodySharedSettings, Error> {
        let mut builder = SoftBodySharedSettings::builder();
        for (&position, &inv_mass) in self.vertices.iter().zip(&self.inv_masses) {
            builder.add_vertex(Vertex::new(position).with_inv_mass(inv_mass));
        }
        for &face in &self.faces {
            builder.add_face(face);
        }
        let attributes = VertexAttributes::default()
            .with_compliance(STRETCH)
            .with_shear_compliance(SHEAR)
            .with_bend_compliance(BEND);
        let attributes = match lists.lra_type.as_str() {
            "euclidean" => attributes.with_tether(TetherType::Euclidean),
            "geodesic" => attributes.with_tether(TetherType::Geodesic),
            _ => attributes,
        };
        let bend_type = match lists.bend_type.as_str() {
            "distance" => BendType::Distance,
            "dihedral" => BendType::Dihedral,
            _ => BendType::None,
        };
        builder.create_constraints(&[attributes], bend_type)?;
        builder.optimize()
    }

    fn distance(&self, [a, b]: [u32; 2]) -> f32 {
        Vec3::from(self.vertices[a as usize]).distance(self.vertices[b as usize].into())
    }

    fn expected_edges(&self, jolt: &Lists) -> Edges {
        let mut edges = Edges::new();
        let sorts = [(&jolt.edges, STRETCH), (&jolt.shear_edges, SHEAR), (&jolt.bend_edges, BEND)];
        for (list, compliance) in sorts {
            for &(a, b, length) in list {
                // Jolt repeats an edge of a closed mesh.
                edges.entry([a.min(b), a.max(b)]).or_insert((compliance, length));
            }
        }
        if self.name.contains("alternating") {
            // Jolt takes some sides for diagonals, and so their distance bends for shear edges.
            let spacing = self.distance([0, 1]);
            for (compliance, length) in edges.values_mut() {
                *compliance = match (*length / spacing).powi(2).round() as u32 {
                    1 => STRETCH,
                    2 => SHEAR,
                    _ => BEND,
                };
            }
            edges.retain(|_, edge| edge.0 != BEND || jolt.bend_type == "distance");
            let count = |sort| edges.values().filter(|edge| edge.0 == sort).count();
            assert_eq!([count(STRETCH), count(SHEAR)], [40, 32]);
        }
        for &[a, b, c] in &self.faces {
            for ends in [[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b), a.max(b)]) {
                if ends.iter().all(|&vertex| self.inv_masses[vertex as usize] == 0.0) {
                    edges.insert(ends, (STRETCH, self.distance(ends)));
                }
            }
        }
        edges
    }
}

#[test]
fn generated_constraints() -> Result<(), Error> {
    let json = include_str!("data/jolt/generated_constraints.json");
    let meshes: Vec<Mesh> = serde_json::from_str(json).unwrap();
    assert_eq!(meshes.len(), 12);
    for (mesh, jolt) in meshes.iter().flat_map(|mesh| mesh.results.iter().map(move |r| (mesh, r))) {
        let (ours, case) = (mesh.generate(jolt)?, format!("{}, {}", mesh.name, jolt.bend_type));

        let mut expected = mesh.expected_edges(jolt);
        for edge in ours.constraints(ConstraintKind::Edge).iter() {
            let wanted = expected.remove(&edge.vertices()[..]);
            let (compliance, length) = wanted.unwrap_or_else(|| panic!("{case}: extra {edge:?}"));
            let is_right =
                edge.compliance() == compliance && (edge.rest_value() - length).abs() < 1e-4;
            assert!(is_right, "{case}: {edge:?}");
        }
        assert!(expected.is_empty(), "{case}: missing {expected:?}");

        let dihedrals = ours.constraints(ConstraintKind::Dihedral);
        assert_eq!(dihedrals.len(), jolt.dihedrals.len(), "{case}");
        for &(a, b, c, d, angle) in &jolt.dihedrals {
            let forms = [
                ([a, b, c, d], 1.0),
                ([b, a, d, c], 1.0),
                ([a, b, d, c], -1.0),
                ([b, a, c, d], -1.0),
            ];
            let is_it = |ours: pliant::Constraint| {
                let is_near = |sign: f32| (ours.rest_value() - sign * angle).abs() < 0.0043;
                forms.iter().any(|&(corners, sign)| ours.vertices() == corners && is_near(sign))
            };
            assert!(dihedrals.iter().any(is_it), "{case}: no hinge {:?} at {angle}", [a, b, c, d]);
        }

        let tethers = ours.constraints(ConstraintKind::Tether);
        assert_eq!(tethers.len(), jolt.lra.len(), "{case}");
        for &(anchor, vertex, length) in &jolt.lra {
            let is_it = |ours: pliant::Constraint| {
                ours.vertices() == [anchor, vertex] && (ours.rest_value() - length).abs() < 1e-4
            };
            assert!(
                tethers.iter().any(is_it),
                "{case}: no tether {anchor} to {vertex} of {length}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_grid_has_the_same_edges_however_it_is_triangulated() -> Result<(), Error> {
    for pattern in (0..1 << 16).step_by(257) {
        let mut grid = SoftBodySharedSettings::builder();
        for i in 0..25 {
            grid.add_vertex(Vertex::new([(i % 5) as f32, 0.0, (i / 5) as f32]));
        }
        for cell in 0..16 {
            let a = cell + cell / 4;
            let mut corners = [a, a + 5, a + 6, a + 1];
            corners.rotate_left(pattern >> cell & 1);
            grid.add_face([corners[0], corners[1], corners[2]]);
            grid.add_face([corners[0], corners[2], corners[3]]);
        }
        let attributes = VertexAttributes::default().with_shear_compliance(SHEAR);
        grid.create_constraints(&[attributes], BendType::None)?;
        let grid = grid.optimize()?;
        let edges = grid.constraints(ConstraintKind::Edge).iter();
        let sides = edges.clone().filter(|e| e.compliance() == 0.0 && e.rest_value() == 1.0);
        let diagonals = edges.clone().filter(|e| e.compliance() == SHEAR && e.rest_value() < 1.5);
        assert_eq!([sides.count(), diagonals.count(), edges.len()], [40, 32, 72]);
    }
    Ok(())
}
