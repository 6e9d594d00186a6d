//! A runner, or your own character, wears a cape.

use pliant_samples::scenes::hello_cape;
use pliant_samples::viewer;

fn main() -> anyhow::Result<()> {
    viewer::show_with_character("hello_cape", hello_cape::scene, hello_cape::animate)
}
