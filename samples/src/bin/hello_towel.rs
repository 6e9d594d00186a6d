//! A gripper picks up a towel, folds it and puts it down.

use pliant_samples::scenes::hello_towel;
use pliant_samples::viewer;

fn main() -> anyhow::Result<()> {
    viewer::show_coupled("hello_towel", hello_towel::scene, hello_towel::drive)
}
