//! A block of foam falls across a bar, or your own model falls on a floor.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show_with_solid("hello_foam", scenes::hello_foam::scene)
}
