//! What runs in parallel shares no vertex, and no constraint is lost.

use std::collections::HashSet;

use pliant::{BendType, ConstraintKind, Dihedral, Edge, SoftBodyBuilder, SoftBodySharedSettings};
use pliant::{Tether, Vertex, VertexAttributes, Volume};
use pliant_core::internal::{self, TILE_VERTICES};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

/// What a third-party backend sees.
fn check_colour_groups(shared: &SoftBodySharedSettings) {
    let (groups, mut seen) = (shared.colour_groups(), HashSet::new());
    for group in &groups {
        let mut moved = HashSet::new();
        for &index in group.constraints() {
            assert!(seen.insert((group.kind(), index)), "a constraint comes twice");
            let vertices = shared.constraints(group.kind()).get(index).unwrap().vertices();
            let anchors = usize::from(group.kind() == ConstraintKind::Tether);
            assert!(
                vertices[anchors..].iter().all(|&v| moved.insert(v)),
                "a group shares a vertex"
            );
        }
    }
    let count: usize = ConstraintKind::ALL.iter().map(|&kind| shared.constraints(kind).len()).sum();
    let stats = shared.schedule_stats();
    assert_eq!(
        [seen.len(), stats.constraints(), stats.colour_groups()],
        [count, count, groups.len()]
    );
}

/// What our own backends see.
fn check_tiles(shared: &SoftBodySharedSettings) {
    let schedule = internal::schedule(shared);
    let first_phase = schedule.phases[0].iter().flat_map(|tile| tile.slots.iter().copied());
    assert!(first_phase.eq(0..shared.vertices().len() as u32));
    for tiles in &schedule.phases {
        let mut slots = HashSet::new();
        for tile in tiles {
            assert!(tile.slots.len() <= TILE_VERTICES);
            assert!(tile.slots.iter().all(|&slot| slots.insert(slot)), "tiles share a vertex");
            let vertex =
                |index: u16| schedule.vertex_in_slot[tile.slots[usize::from(index)] as usize];
            for type_batch in &tile.type_batches {
                let list = shared.constraints(type_batch.kind);
                let members = internal::patterns(type_batch.kind)[type_batch.rank].members;
                for colour in &type_batch.colours {
                    let distinct: HashSet<_> = colour.vertices.iter().collect();
                    assert_eq!(distinct.len(), colour.vertices.len(), "bundles share a vertex");
                    for (vertices, constraints) in colour.iter() {
                        for (corners, &index) in members.iter().zip(constraints) {
                            let placed = corners.iter().map(|&i| vertex(vertices[usize::from(i)]));
                            let built = list.get(index).unwrap().vertices();
                            assert!(is_same(type_batch.kind, &built, placed.collect()));
                        }
                    }
                }
            }
        }
    }
}

/// An edge may be reversed, a volume permuted evenly, and a hinge turned round.
fn is_same(kind: ConstraintKind, built: &[u32], mut placed: Vec<u32>) -> bool {
    if let (ConstraintKind::Dihedral, &[a, b, c, d]) = (kind, built) {
        return placed == built || placed == [b, a, d, c];
    }
    let mut swaps = 0;
    for (place, vertex) in built.iter().enumerate() {
        let Some(found) = placed.iter().position(|other| other == vertex) else { return false };
        placed.swap(place, found);
        swaps += usize::from(place != found);
    }
    swaps == 0 || kind == ConstraintKind::Edge || (kind == ConstraintKind::Volume && swaps % 2 == 0)
}

fn check(builder: SoftBodyBuilder) -> SoftBodySharedSettings {
    let shared = builder.optimize().unwrap();
    check_colour_groups(&shared);
    check_tiles(&shared);
    shared
}

/// Adds the constraint, unless it repeats a vertex or is flat.
fn add(builder: &mut SoftBodyBuilder, kind: u8, vertices: [u32; 4]) {
    let [a, b, c, d] =
        vertices.map(|v| glam::Vec3::from(builder.vertices()[v as usize].position()));
    if (b - a).cross(c - a).dot(d - a).abs() > 1e-4 {
        let ends = [vertices[0], vertices[1]];
        match kind {
            0 => builder.add_volume_constraint(Volume::new(vertices)),
            1 => builder.add_dihedral_constraint(Dihedral::new(vertices)),
            2 => builder.add_tether_constraint(Tether::new(ends)),
            _ => builder.add_edge_constraint(Edge::new(ends)),
        };
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..Default::default() })]

    /// `span` limits how far apart a constraint's indices are: small is dense, large is tangled.
    #[test]
    fn any_graph(
        points in vec([-1.0f32..1.0, -1.0f32..1.0, -1.0f32..1.0], 1..3_000),
        constraints in vec((0u8..6, any::<Index>(), any::<[u16; 4]>()), 0..6_000),
        span in prop_oneof![4usize..9, 9usize..3_000],
    ) {
        let mut builder = SoftBodySharedSettings::builder();
        for &point in &points {
            builder.add_vertex(Vertex::new(point));
        }
        for (kind, first, offsets) in constraints {
            let first = first.index(points.len());
            let vertex = |offset| ((first + usize::from(offset) % span) % points.len()) as u32;
            add(&mut builder, kind, offsets.map(vertex));
        }
        check(builder);
    }

    /// These have the regular structure that bundles are made of.
    #[test]
    fn any_mix_of_shapes(
        (columns, rows, side, subdivisions) in (2u32..70, 2u32..70, 2u32..13, 0u32..5),
        bend_type in prop_oneof![Just(BendType::Distance), Just(BendType::Dihedral)],
    ) {
        let mut builder = SoftBodySharedSettings::builder();
        builder.append_grid(columns, rows, 0.05).unwrap();
        builder.append_icosphere(1.0, subdivisions).unwrap();
        builder.append_foam_cube(side, 0.1, 0.0, 0.0).unwrap();
        let attributes = VertexAttributes::default().with_bend_compliance(1.0);
        builder.create_constraints(&[attributes], bend_type).unwrap();
        check(builder);
    }
}

#[test]
fn a_vertex_with_ten_thousand_edges() {
    let mut hub = SoftBodySharedSettings::builder();
    hub.add_vertex(Vertex::new([0.0; 3]));
    for spoke in 0..10_000 {
        let end = hub.add_vertex(Vertex::new([(spoke as f32).cos(), (spoke as f32).sin(), 0.0]));
        hub.add_edge_constraint(Edge::new([0, end]));
    }
    assert_eq!(check(hub).schedule_stats().colour_groups(), 10_000);
}

#[test]
fn a_large_cloth_has_few_phases_and_many_tiles() {
    let scene = pliant_samples::scenes::cloth_large::scene().unwrap();
    let stats = scene.bodies[0].shared_settings().schedule_stats();
    assert!(stats.phases() <= 3, "{stats:?}");
    assert_eq!(stats.widest_phase(), (256 * 256usize).div_ceil(TILE_VERTICES));
}

/// Two in three hinges of a grid are round a vertex that has four, less those at rims and seams.
#[test]
fn hinges_are_bundled_in_any_order_of_vertices_and_faces() {
    use pliant_samples::scenes::cloth_large;
    for scene in [cloth_large::scene(), cloth_large::shuffled()] {
        let shared = scene.unwrap().bodies[0].shared_settings().clone();
        check_tiles(&shared);
        let type_batches =
            internal::schedule(&shared).phases[0].iter().flat_map(|tile| &tile.type_batches);
        let fans = type_batches.filter(|batch| {
            batch.kind == ConstraintKind::Dihedral && batch.pattern().members.len() > 1
        });
        let bundled: usize =
            fans.flat_map(|batch| &batch.colours).map(|colour| colour.constraints.len()).sum();
        assert!(bundled > shared.constraints(ConstraintKind::Dihedral).len() / 2, "{bundled}");
    }
}
