//! A T-shirt, or your own mesh, falls in a heap.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show_with_mesh("hello_heap", scenes::hello_heap::scene, scenes::hello_heap::with_mesh)
}
