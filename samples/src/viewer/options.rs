//! The command line of every sample.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches, Parser};
use clap::{ValueEnum, value_parser};
use pliant::DebugView;

/// A Pliant sample.
///
/// Drag a vertex to pull it, and elsewhere to orbit. Space pauses, S takes one step, R resets, and
/// Escape quits.
#[derive(Parser, Debug)]
pub struct Options {
    /// Simulate without a window.
    #[arg(long)]
    pub headless: bool,
    /// Stop after this many steps of 1/60 s [default: 240 without a window]
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// What to simulate on.
    #[arg(long, value_enum, default_value_t = BackendChoice::Cpu)]
    pub backend: BackendChoice,
    /// The most threads for the CPU backend, where 0 is one per core.
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub threads: usize,
    /// Save a picture of the last frame.
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Save an animation of the run.
    #[arg(long, value_name = "FILE")]
    pub gif: Option<PathBuf>,
    /// Save the last frame's vertices, in world space and built order, with the faces or lines.
    #[arg(long, value_name = "FILE")]
    pub obj: Option<PathBuf>,
    /// What to draw over the bodies, separated by commas.
    #[arg(long, value_name = "VIEWS", value_delimiter = ',', default_value = "pins", value_parser = debug_view())]
    pub debug: Vec<DebugView>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum BackendChoice {
    Cpu,
    Gpu,
}

impl Options {
    /// Exits with a message if the command line is wrong.
    pub fn from_args(name: &'static str) -> Self {
        Self::read(Self::command().name(name)).0
    }

    pub fn from_args_with_mesh(name: &'static str, help: &'static str) -> (Self, Option<PathBuf>) {
        let (options, mut matches) = Self::read(Self::command().name(name).arg(mesh(help)));
        (options, matches.remove_one("mesh"))
    }

    /// The path comes with whether its three meshes are drawn.
    pub fn from_args_with_solid(name: &'static str) -> (Self, Option<(PathBuf, bool)>) {
        let mesh = mesh("Drop this model or cooked file as a solid, scaled to 1 m");
        let side_by_side = Arg::new("side-by-side")
            .long("side-by-side")
            .action(ArgAction::SetTrue)
            .requires("mesh")
            .help("Draw its render, collision and simulation meshes side by side, as M does");
        let (options, mut matches) =
            Self::read(Self::command().name(name).args([mesh, side_by_side]));
        (options, matches.remove_one("mesh").map(|path| (path, matches.get_flag("side-by-side"))))
    }

    fn read(command: Command) -> (Self, ArgMatches) {
        let matches = command.get_matches();
        (Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()), matches)
    }
}

fn debug_view() -> impl TypedValueParser<Value = DebugView> {
    let name = |view: &DebugView| view.to_string().replace(' ', "-");
    let find = move |given: String| {
        DebugView::ALL.iter().copied().find(|view| name(view) == given).ok_or("unknown")
    };
    PossibleValuesParser::new(DebugView::ALL.iter().map(name)).try_map(find)
}

fn mesh(help: &'static str) -> Arg {
    Arg::new("mesh").long("mesh").value_name("FILE").value_parser(value_parser!(PathBuf)).help(help)
}
