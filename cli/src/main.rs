//! The `pliant` command. Each subcommand has a file of its own.

#![forbid(unsafe_code)]

mod inspect;
#[allow(dead_code, unused_imports, reason = "no subcommand writes a file yet")]
mod output;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

const AFTER_HELP: &str = "\
Surfaces:    .obj .ply .stl .gltf .glb
Tetrahedra:  .node or .ele (TetGen), .msh (Gmsh), .vtk, .vtu, .mesh or .meshb (MEDIT)

The exit status is 0 on success, 1 on an error and 2 for a wrong command line.";

/// Mesh tools for the Pliant soft-body engine.
#[derive(Parser)]
#[command(name = "pliant", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Inspect(inspect::Inspect),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Inspect(inspect) => inspect.run(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // `eprintln!` panics on a closed pipe.
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}
