use std::collections::HashMap;

use glam::{DQuat, DVec3, UVec3};

use super::clip::Clipper;
use super::*;

/// Unit cubes of six tetrahedra, wound both ways, which share the vertices that they have in common.
pub(crate) fn blocks(cubes: impl IntoIterator<Item = [u32; 3]>) -> TetMesh {
    let (mut mesh, mut known) = (TetMesh { points: Vec::new(), tets: Vec::new() }, HashMap::new());
    for cube in cubes {
        for [a, b] in [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]] {
            let path = [UVec3::ZERO, UVec3::AXES[a], UVec3::AXES[a] + UVec3::AXES[b], UVec3::ONE];
            mesh.tets.push(path.map(|step| {
                *known.entry(step + UVec3::from(cube)).or_insert_with_key(|corner| {
                    mesh.points.push(corner.as_dvec3());
                    mesh.points.len() as u32 - 1
                })
            }));
        }
    }
    mesh
}

/// Two legs, 24 long in y, from x = 0 to 3 and from 4 to 7, that are joined at y = 0.
pub(crate) fn trousers() -> TetMesh {
    let cubes = (0..7 * 24 * 3).map(|i| [i % 7, i / 7 % 24, i / (7 * 24)]);
    blocks(cubes.filter(|&[x, y, _]| x != 3 || y == 0))
}

pub(crate) fn turned(mut mesh: TetMesh, seed: u32) -> TetMesh {
    let turn = DQuat::from_scaled_axis(DVec3::new(0.37, 0.91, 1.53) * f64::from(seed));
    mesh.points.iter_mut().for_each(|point| *point = turn * *point);
    mesh
}

/// How many parts are joined by whole faces.
pub(crate) fn parts(mesh: &TetMesh) -> u32 {
    let (neighbours, mut sets) = (Neighbours::of(mesh), UnionFind::new(mesh.tets.len()));
    for (tet, side) in (0..4 * mesh.tets.len()).map(|face| (face / 4, face % 4)) {
        sets.join(tet, neighbours.across(tet, side).unwrap_or(tet));
    }
    sets.into_labels().into_iter().max().unwrap() + 1
}

pub(crate) fn centre_of_mass(mesh: &TetMesh, fill: impl Fn(usize) -> f32) -> DVec3 {
    let (mut moment, mut mass) = (DVec3::ZERO, 0.0);
    for (index, &tet) in mesh.tets.iter().enumerate() {
        let weight = mesh.signed_volume(tet).abs() * f64::from(fill(index));
        moment += weight / 4.0 * tet.iter().map(|&v| mesh.points[v as usize]).sum::<DVec3>();
        mass += weight;
    }
    moment / mass
}

#[test]
fn a_corner_of_a_cube_is_clipped_into_wholes_and_sixths() {
    let grid = Grid::new(Bounds::of([DVec3::ZERO, DVec3::splat(5.0)]), 5);
    let [x, y, z] = DVec3::AXES.map(|axis| 5.0 * axis);
    for corners in [[DVec3::ZERO, x, y, z], [y, x, z, DVec3::ZERO], [x, DVec3::ZERO, y, z]] {
        let mut fragments = Vec::new();
        Clipper::new(grid).cut(corners, &mut fragments);
        for fragment in &fragments {
            let sixths =
                [6.0, 6.0, 6.0, 5.0, 1.0].get(fragment.cell.index().element_sum() as usize);
            approx::assert_abs_diff_eq!(
                6.0 * fragment.volume,
                sixths.unwrap_or(&0.0),
                epsilon = 1e-5
            );
        }
        approx::assert_abs_diff_eq!(
            fragments.iter().map(|f| f.volume).sum::<f32>(),
            125.0 / 6.0,
            epsilon = 1e-4
        );
    }
}

#[test]
fn a_box_gives_full_cells_that_agree_on_their_faces() {
    let mesh = blocks((0..24).map(|i| [i % 4, i / 4 % 3, i / 12]));
    // At 4 and 8 the planes of the grid hold faces of the mesh.
    for (resolution, [x, y, z]) in [(4, [4, 3, 2]), (8, [8, 6, 4]), (6, [6, 5, 3])] {
        let voxels = mesh.voxelize(resolution).unwrap();
        assert_eq!(voxels.mesh.points.len(), (x + 1) * (y + 1) * (z + 1));
        assert_eq!(voxels.mesh.tets.len(), 5 * x * y * z);
        assert_eq!(voxels.mesh.boundary().triangles.len(), 4 * (x * y + y * z + z * x));
        assert!(voxels.fills.iter().all(|fill| (fill - 1.0).abs() < 1e-5));
        assert!(voxels.mesh.tets.iter().all(|&tet| voxels.mesh.signed_volume(tet) > 0.0));
    }
}

#[test]
fn cells_that_are_only_touched_are_left_out() {
    let cubes = (0..64).map(|i| [i % 4, i / 4 % 4, i / 16]);
    let notched = blocks(cubes.filter(|cube| cube.iter().filter(|&&at| at >= 2).count() < 2));
    let voxels = notched.voxelize(4).unwrap();
    assert_eq!(voxels.mesh.tets.len(), 5 * 32);
    assert_eq!(voxels.mesh.points.len(), notched.points.len());
}

#[test]
fn volume_centre_of_mass_and_connection_are_kept_with_no_feeble_cell() {
    for (seed, resolution) in (0..6).flat_map(|seed| [1, 2, 5, 12, 24, 31].map(|r| (seed, r))) {
        let mesh = turned(trousers(), seed);
        let voxels = mesh.voxelize(resolution).unwrap();
        approx::assert_abs_diff_eq!(
            voxels.volume() / (6.0 * 24.0 * 3.0 + 3.0),
            1.0,
            epsilon = 1e-5
        );
        assert_eq!(parts(&voxels.mesh), 1);
        let mean = voxels.fills.iter().sum::<f32>() / voxels.fills.len() as f32;
        assert!(voxels.fills.iter().all(|&fill| fill > 0.39 * mean && fill <= 1.0));
        let centre = centre_of_mass(&voxels.mesh, |tet| voxels.fills[tet]);
        let cell = Bounds::of(mesh.points.iter().copied()).size() / f64::from(resolution);
        let error = centre.distance(centre_of_mass(&mesh, |_| 1.0)) / cell;
        assert!(error < 0.15, "seed {seed}, resolution {resolution}: {error} cells");
    }
}

#[test]
fn parts_in_one_cell_stay_apart_and_a_hinge_becomes_a_face() {
    for (seed, resolution) in (0..4).flat_map(|seed| [1, 2, 3, 8].map(|r| (seed, r))) {
        let count = |cubes| parts(&turned(blocks(cubes), seed).voxelize(resolution).unwrap().mesh);
        assert_eq!(count([[0, 0, 0], [2, 0, 0]]), 2);
        assert_eq!(count([[0, 0, 0], [1, 1, 0]]), 1);
        assert_eq!(count([[0, 0, 0], [1, 1, 1]]), 1);
        assert_eq!(count([[1, 0, 0], [0, 1, 1]]), 1);
    }
}

#[test]
fn a_thin_plate_gets_near_cubic_cells() {
    let mut plate = blocks([[0, 0, 0]]);
    plate.points.iter_mut().for_each(|point| point.y *= 1e-3);
    let voxels = plate.voxelize(10).unwrap();
    let height = Bounds::of(voxels.mesh.points.iter().copied()).max.y * 2.0;
    assert!((0.07..0.1).contains(&height), "{height}");
    approx::assert_abs_diff_eq!(voxels.volume(), 1e-3, epsilon = 1e-8);
}

#[test]
fn bad_input_is_refused() {
    let cube = blocks([[0, 0, 0]]);
    let mut flat = cube.clone();
    flat.points.iter_mut().for_each(|point| point.z = 0.0);
    for (mesh, resolution, cause) in [
        (&cube, 0, "1 to 512"),
        (&cube, 513, "1 to 512"),
        (&cube, 512, "2^24 vertices"),
        (&flat, 4, "no volume"),
        (&blocks([]), 4, "no volume"),
    ] {
        let error = mesh.voxelize(resolution).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
