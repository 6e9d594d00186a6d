use glam::DVec3;

use super::*;
use crate::test_shapes::{cuboid, is_closed_manifold};
use crate::voxel::tests::{blocks, parts, trousers, turned};
use crate::{CookSettings, CookedSolid, Model};

impl Embedding {
    pub(crate) fn position(&self, points: &[DVec3]) -> DVec3 {
        let terms = self.vertices.iter().zip(self.weights);
        terms.map(|(&vertex, weight)| points[vertex as usize] * f64::from(weight)).sum()
    }
}

fn cook(mesh: TetMesh, resolution: u32) -> CookedSolid {
    let settings = CookSettings::default().with_resolution(resolution);
    CookedSolid::cook(&Model::from(mesh), &settings).unwrap()
}

#[test]
fn legs_that_share_cells_share_no_vertex() {
    let straight = trousers();
    // Points in the gap, outside the collision mesh, each nearer to one leg.
    let gap = (18..24).flat_map(|y| [3.3, 3.7].map(|x| DVec3::new(x, f64::from(y), 1.5)));
    let mut mesh = straight.clone();
    mesh.points.extend(gap);
    for (seed, resolution) in (0..5).flat_map(|seed| [5, 6, 9].map(|r| (seed, r))) {
        let solid = cook(turned(mesh.clone(), seed), resolution);
        let mut leg_of_vertex = HashMap::new();
        let render = mesh.points.iter().zip(&solid.render_embeddings);
        let collision = straight.points.iter().zip(&solid.collision_embeddings);
        for (point, embedding) in render.chain(collision).filter(|(point, _)| point.y > 17.0) {
            for vertex in embedding.vertices {
                let left = point.x < 3.5;
                assert_eq!(*leg_of_vertex.entry(vertex).or_insert(left), left, "{point}");
            }
        }
    }
}

#[test]
fn collision_vertices_are_inside_or_nearly() {
    for (seed, resolution) in (0..5).flat_map(|seed| [1, 7, 20, 45].map(|r| (seed, r))) {
        let solid = cook(turned(trousers(), seed), resolution);
        for (point, embedding) in solid.collision.points.iter().zip(&solid.collision_embeddings) {
            assert!(embedding.position(&solid.simulation.mesh.points).distance(*point) < 1e-5);
            // An overhang of 0.2 cells along all three axes.
            assert!(embedding.min_weight().1 > -0.31, "{embedding:?}");
        }
    }
}

#[test]
fn render_vertices_keep_their_order_wherever_they_are() {
    let mut mesh = blocks((0..27).map(|i| [i % 3, i / 3 % 3, i / 9]));
    let (inside, outside) = (DVec3::new(1.4, 1.55, 1.7), DVec3::new(-20.0, 1.0, 9.0));
    mesh.points.extend([inside, outside, inside, outside, -DVec3::ZERO]);
    let voxels = CookSettings::default().with_resolution(9);
    for settings in [voxels, CookSettings::default().with_own_tets(true)] {
        let solid = CookedSolid::cook(&Model::from(mesh.clone()), &settings).unwrap();
        let embeddings = &solid.render_embeddings;
        assert_eq!(embeddings.len(), 69);
        for (point, embedding) in mesh.points.iter().zip(embeddings) {
            assert!(embedding.position(&solid.simulation.mesh.points).distance(*point) < 1e-4);
            assert_eq!(embedding.min_weight().1 > -1e-6, *point != outside, "{point}");
        }
        assert_eq!(
            embeddings[64..],
            [embeddings[66], embeddings[67], embeddings[64], embeddings[65], embeddings[0]]
        );
    }
}

#[test]
fn long_edges_of_the_boundary_are_split_conformingly() {
    let mut mesh = blocks([[0, 0, 0]]);
    let half = DVec3::new(1.0, 0.5, 0.25);
    mesh.points.iter_mut().for_each(|point| *point = (2.0 * *point - 1.0) * half);
    let collision = cook(mesh, 16).collision;
    assert!(collision.tets.iter().all(|&tet| collision.signed_volume(tet) > 0.0));
    approx::assert_abs_diff_eq!(collision.volume(), 1.0, epsilon = 1e-12);
    let boundary = collision.boundary();
    assert!(is_closed_manifold(&boundary));
    // A face that did not match its neighbour would show as boundary inside the box.
    assert!(crate::test_shapes::distance(&boundary, &cuboid(half)) < 1e-7);
    for triangle in boundary.triangles {
        let [a, b, c] = triangle.map(|vertex| boundary.points[vertex as usize]);
        assert!(a.distance(b).max(b.distance(c)).max(c.distance(a)) <= 1.5 * 2.0 / 16.0);
    }
}

#[test]
fn vertices_in_a_notch_on_the_grid_are_in_the_cells_beside_it() {
    let solid = cook(blocks([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), 8);
    assert_eq!(solid.simulation.mesh.tets.len(), 3 * 64 * 5);
    assert!(solid.collision_embeddings.iter().all(|embedding| embedding.min_weight().1 > -1e-6));
}

/// Whole coordinates put corners, edges and faces exactly on the grid's planes.
#[test]
fn tetrahedra_that_graze_the_grid_keep_their_volume_and_stay_whole() {
    let mut state = 1_u32;
    let mut random = |below: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) % below
    };
    for case in 0..300 {
        let mut points: Vec<_> =
            (0..7).map(|_| DVec3::from([0; 3].map(|_| f64::from(random(7))))).collect();
        // Two that share a vertex and do not overlap.
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let mesh = TetMesh { points, tets: vec![[0, 1, 2, 3], [3, 4, 5, 6]] };
        if mesh.volume() == 0.0 {
            continue;
        }
        let solid = cook(mesh.clone(), [2, 3, 6, 12, 7][case % 5]);
        assert!((solid.simulation.volume() / mesh.volume() - 1.0).abs() < 1e-5, "{mesh:?}");
        assert_eq!(parts(&solid.simulation.mesh), 1, "{mesh:?}");
        assert!(
            solid.collision_embeddings.iter().all(|one| one.min_weight().1 > -0.31),
            "{mesh:?}"
        );
    }
}
