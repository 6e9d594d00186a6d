//! A ball, or your own closed mesh, is filled with gas and dropped.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show_with_mesh(
        "hello_soft_body",
        scenes::hello_soft_body::scene,
        scenes::mesh_balloon::scene,
    )
}
