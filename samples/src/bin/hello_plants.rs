//! Plants sway in gusty wind.

use pliant_samples::scenes::hello_plants;
use pliant_samples::viewer;

fn main() -> anyhow::Result<()> {
    viewer::show_coupled("hello_plants", hello_plants::scene, hello_plants::blow)
}
