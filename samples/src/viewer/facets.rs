//! Triangles that are shaded flat.

use std::cell::RefCell;
use std::rc::Rc;

use glam::Vec3;
use kiss3d::resource::GpuMesh3d;
use kiss3d::scene::SceneNode3d;

/// A triangle for each three corners.
pub fn mesh(corners: Vec<Vec3>, is_deformed: bool) -> GpuMesh3d {
    let faces = (0..corners.len() as u32).step_by(3).map(|i| [i, i + 1, i + 2]).collect();
    GpuMesh3d::new(corners, faces, None, None, is_deformed)
}

pub fn add(root: &mut SceneNode3d, triangles: &[[Vec3; 3]]) -> SceneNode3d {
    let mesh = mesh(triangles.concat(), true);
    root.add_mesh(Rc::new(RefCell::new(mesh)), Vec3::ONE).set_roughness(0.9)
}

/// There must be as many as were added.
pub fn update(node: &mut SceneNode3d, triangles: &[[Vec3; 3]]) {
    let normal = |&[a, b, c]: &[Vec3; 3]| [(b - a).cross(c - a).normalize_or_zero(); 3];
    node.modify_vertices(&mut |old| *old = triangles.concat());
    node.modify_normals(&mut |old| *old = triangles.iter().flat_map(normal).collect());
}
