//! `pliant cook`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::Args;
use pliant::mesh::Format;

use crate::input::{self, Input};
use crate::number::significant;
use crate::output::Destination;
use crate::pipeline::Pipeline;
use crate::terminal::print;

const EXAMPLES: &str = "\
Examples:
  pliant cook bunny.obj -o bunny.pliant
  pliant cook scan.ply -o scan.pliant --resolution 24 --remesh 128
  pliant cook beam.msh -o beam.pliant --own-tets";

/// Turn a mesh into a solid that the library and `simulate` load
///
/// The mesh is welded, mended, simplified and filled with tetrahedra, and then embedded in a voxel
/// mesh for the solver. The cooked file keeps the mesh's place and units, and has no material.
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Cook {
    /// The mesh: .obj .ply .stl .gltf .glb .node .ele .msh .vtk .vtu .mesh .meshb
    file: PathBuf,

    /// The cooked file to write, such as bunny.pliant
    #[arg(short, long)]
    out: PathBuf,

    #[command(flatten)]
    pipeline: Pipeline,
}

impl Cook {
    pub fn run(self) -> Result<()> {
        let (start, name) = (Instant::now(), self.file.display());
        input::protect(&self.file, &self.out)?;
        if Format::from_path(&self.out).is_some() {
            bail!("{} is named like a mesh: call a cooked file NAME.pliant", self.out.display());
        }
        let destination = Destination::new(&self.out)?;
        let Input::Model(model) = Input::read(&self.file)? else {
            bail!("{name} is already cooked: give the mesh that it was made from");
        };
        let solid = self.pipeline.cook(&model).with_context(|| format!("cannot cook {name}"))?;
        destination.write(|out| Ok(out.write_all(&solid.to_bytes()?)?))?;

        let mut text = format!("{name}\n");
        text.extend(solid.report().to_string().lines().map(|line| format!("  {line}\n")));
        text += &format!("  volume: {}\n", significant(solid.simulation_mesh().volume(), 6));
        let seconds = start.elapsed().as_secs_f64();
        print(&format!("{text}Wrote {} in {seconds:.2} s\n", self.out.display()))
    }
}
