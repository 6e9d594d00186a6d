//! A cloth, or your own mesh, falls on a sphere.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show_with_mesh("hello_cloth", scenes::hello_cloth::scene, scenes::mesh_cloth::scene)
}
