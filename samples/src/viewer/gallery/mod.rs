//! Every scene in one window.

mod catalogue;
mod panel;

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;

use super::{Options, Processor};
use panel::Panel;

/// Every scene of Pliant in one window, with sliders and debug drawing.
///
/// Drag a vertex to pull it, and elsewhere to orbit. Space pauses, S takes one step, R resets, and
/// Escape quits.
#[derive(Parser)]
#[command(name = "gallery")]
struct Arguments {
    /// Print the scenes, and stop.
    #[arg(long)]
    list: bool,
    /// The scene to start with.
    #[arg(long, value_name = "NAME", default_value = "hello_cloth", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(catalogue::all().map(|exhibit| exhibit.name)))]
    scene: String,
    #[command(flatten)]
    options: Options,
}

/// The whole `main` of the gallery.
pub fn show_gallery() -> Result<()> {
    let Arguments { list, scene, options } = Arguments::parse();
    let Some(exhibit) = catalogue::all().find(|exhibit| exhibit.name == scene && !list) else {
        catalogue::all().for_each(|exhibit| println!("{:16} {}", exhibit.name, exhibit.about));
        return Ok(());
    };
    let playback = (exhibit.start)(Processor::choose(options.backend, options.threads)?)?;
    let mut panel = Panel::new(exhibit, options.threads);
    super::run_with("gallery", playback, &options, &mut |view, playback| panel.show(view, playback))
}
