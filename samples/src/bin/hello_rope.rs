//! A rope swings from one end.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show("hello_rope", scenes::hello_rope::scene)
}
