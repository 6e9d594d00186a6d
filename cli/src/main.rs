//! The `pliant` command. Each subcommand has a file of its own.

#![forbid(unsafe_code)]

mod cook;
mod input;
mod inspect;
mod number;
mod output;
mod pipeline;
mod simulate;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const AFTER_HELP: &str = "\
Examples:
  pliant inspect bunny.obj
  pliant cook bunny.obj -o bunny.pliant
  pliant simulate bunny.obj --as solid --material jelly --out drop.glb

Surfaces:    .obj .ply .stl .gltf .glb
Tetrahedra:  .node or .ele (TetGen), .msh (Gmsh), .vtk, .vtu, .mesh or .meshb (MEDIT)

The exit status is 0 on success, 1 on an error and 2 for a wrong flag or value.";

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
    Cook(cook::Cook),
    Simulate(simulate::Simulate),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Inspect(inspect) => inspect.run(),
        Command::Cook(cook) => cook.run(),
        Command::Simulate(simulate) => simulate.run(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::complain("error", &format!("{error:#}"));
    ExitCode::FAILURE
}
