//! A curtain falls in folds.

use pliant_samples::{scenes, viewer};

fn main() -> anyhow::Result<()> {
    viewer::show("hello_curtain", scenes::hello_curtain::scene)
}
