//! A flag flies in gusty wind.

use pliant_samples::scenes::hello_flag;
use pliant_samples::viewer;

fn main() -> anyhow::Result<()> {
    viewer::show_coupled("hello_flag", hello_flag::scene, hello_flag::blow)
}
