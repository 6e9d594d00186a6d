//! Soft bodies and Rapier's rigid bodies push and pull each other.

use pliant_samples::scenes::trampoline;
use pliant_samples::viewer;

fn main() -> anyhow::Result<()> {
    viewer::show_coupled("hello_rapier", trampoline::scene, trampoline::couple)
}
