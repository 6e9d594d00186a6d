//! A crane winches a heavy load, and swings it around.

use pliant_samples::scenes::hello_crane;
use pliant_samples::viewer;

fn main() -> anyhow::Result<()> {
    viewer::show_coupled("hello_crane", hello_crane::scene, hello_crane::drive)
}
