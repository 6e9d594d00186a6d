//! A cloth and a foam cube fall on terrain, or on your own level.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show_with_mesh("hello_level", scenes::level::scene, scenes::level::on_mesh)
}
