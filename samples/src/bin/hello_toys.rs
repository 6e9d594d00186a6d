//! Fifty soft toys pile up in a bowl.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show("hello_toys", scenes::hello_toys::scene)
}
