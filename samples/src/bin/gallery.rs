//! Every scene in one window, with sliders and debug drawing.

fn main() -> anyhow::Result<()> {
    pliant_samples::viewer::show_gallery()
}
