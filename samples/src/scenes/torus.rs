//! A model that needs no file, for the scenes that take any mesh.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use pliant::mesh::{MeshError, Model, SurfaceMesh};

/// A tilted ring, about 1 m across.
pub fn model() -> Result<Model, MeshError> {
    const AROUND: u32 = 48;
    const TUBE: u32 = 20;

    let point = |index: u32| {
        let [around, tube] = [(index / TUBE, AROUND), (index % TUBE, TUBE)]
            .map(|(i, of)| TAU * i as f32 / of as f32);
        let section = Vec3::X * 0.35 + Quat::from_rotation_z(tube) * Vec3::X * 0.15;
        Quat::from_rotation_x(0.5) * Quat::from_rotation_y(around) * section
    };
    let vertex = |around: u32, tube: u32| around % AROUND * TUBE + tube % TUBE;
    let faces = |index: u32| {
        let [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]]
            .map(|[i, j]| vertex(index / TUBE + i, index % TUBE + j));
        [[a, b, c], [a, c, d]]
    };
    let points = Vec::from_iter((0..AROUND * TUBE).map(point));
    Ok(SurfaceMesh::new(&points, &Vec::from_iter((0..AROUND * TUBE).flat_map(faces)))?.into())
}
