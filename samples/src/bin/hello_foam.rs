//! A block of foam falls across a bar.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show("hello_foam", scenes::hello_foam::scene)
}
