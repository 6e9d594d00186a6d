//! A cloth hangs from one corner.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show("hello_pin", scenes::hello_pin::scene)
}
