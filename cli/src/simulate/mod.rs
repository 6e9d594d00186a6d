//! `pliant simulate`.

mod body;
mod material;
mod recording;
mod sheet;
mod solid;
mod solver;
mod summary;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};
use pliant::{Backend, Collider, Error, Shape, SoftBodyCreationSettings, SoftBodyId, World};

use self::body::Body;
use self::material::{Kind, Material};
use self::recording::{OutputFormat, Recording};
use self::solver::Solver;
use self::summary::Summary;
use crate::input::Input;
use crate::number;
use crate::pipeline::Pipeline;
use crate::terminal::{complain, print, progress_bar, with_spinner};

/// In seconds.
const FRAME: f32 = 1.0 / 60.0;
/// Where a body that does not come to rest is stopped, unless the frames are given.
const DEFAULT_FRAME_LIMIT: u32 = 600;

const EXAMPLES: &str = "\
Examples:
  pliant simulate bunny.obj --as solid --material jelly --size 0.3 --out drop.glb
  pliant simulate bunny.pliant --youngs-modulus 2e5 --stress --out stress.pvd
  pliant simulate shirt.obj --as cloth --frames 120 --out heap.obj
  pliant simulate cow.stl --as balloon --pressure 300 --backend gpu --out toy.gltf";

/// Drop a mesh on a floor as cloth, a balloon or a solid
///
/// The mesh is scaled, and starts above the origin with its lowest vertex 0.2 m over a floor at
/// y = 0. Up is +y. The output has the file's own vertex order and triangles, in metres.
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Simulate {
    /// The mesh: .obj .ply .stl .gltf .glb .node .ele .msh .vtk .vtu .mesh .meshb, or a cooked file
    file: PathBuf,

    /// What to make of it. A cooked file is a solid, and needs no such flag
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<Kind>,

    /// .obj for the final mesh; for the whole motion, .pvd or .vtu (ParaView), .glb or .gltf (Blender)
    ///
    /// Both drop.pvd and drop.vtu give the index drop.pvd, and the frames drop_0000.vtu onwards.
    #[arg(short, long)]
    out: PathBuf,

    /// Steps of 1/60 s; 0 writes the starting pose [default: until it is at rest, at most 600]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=65_535))]
    frames: Option<u32>,

    /// The length that the longest side is scaled to, 0.001 to 1000
    #[arg(long, value_name = "METRES", default_value = "1", value_parser = number::size)]
    size: f32,

    /// Write a solid's simulation tetrahedra with their von Mises stress, in place of the render
    /// mesh. Needs a .pvd or .vtu output
    #[arg(long)]
    stress: bool,

    #[command(flatten)]
    material: Material,

    #[command(flatten)]
    solver: Solver,

    #[command(flatten)]
    pipeline: Pipeline,
}

impl Simulate {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let format = OutputFormat::of(&self.out, &self.file, self.stress)?;
        let input = Input::read(&self.file)?;
        let kind = self.kind_of(&input)?;
        let (backend, device) = self.solver.open()?;

        let failure = || format!("cannot simulate {} as {kind}", self.file.display());
        let body = self.body(input, kind).with_context(failure)?;
        let mut world = World::new(backend);
        let id = self.stage(&mut world, &body.settings).with_context(failure)?;
        let mut recording = Recording::new(&self.out, format, &body)?;
        let frames = self.play(&mut world, id, &mut recording)?;
        let summary = Summary::of(&world, id, kind, frames)?;
        let written = with_spinner("Writing", || recording.finish(&world, id))?;

        let (name, seconds) = (self.file.display(), start.elapsed().as_secs_f64());
        let rows = summary.rows();
        print(&format!(
            "{name} as {kind}, on {device}\n{rows}Wrote {written} in {seconds:.2} s\n"
        ))?;
        summary.warnings().for_each(|warning| complain("warning", &warning));
        Ok(())
    }

    /// Also refuses the flags that the kind has no use for.
    fn kind_of(&self, input: &Input) -> Result<Kind> {
        let name = self.file.display();
        let kind = match (input, self.kind) {
            (Input::Model(_), Some(kind)) => kind,
            (Input::Model(_), None) => {
                bail!("say what to make of {name}: --as cloth, --as balloon or --as solid")
            }
            (Input::Cooked(_), None | Some(Kind::Solid)) => Kind::Solid,
            (Input::Cooked(_), Some(kind)) => {
                bail!("{name} is a cooked solid: for {kind}, give the mesh that it was made from")
            }
        };
        if let (Input::Cooked(_), Some(flag)) = (input, self.pipeline.given().next()) {
            bail!("{flag} is for cooking, and {name} is already cooked");
        }
        self.material.check(kind)?;
        let mut for_solid =
            self.pipeline.given_for_solid().chain(self.stress.then_some("--stress"));
        match for_solid.next() {
            Some(flag) if kind != Kind::Solid => bail!("{flag} is for a solid, not for {kind}"),
            _ => Ok(kind),
        }
    }

    fn body(&self, input: Input, kind: Kind) -> Result<Body> {
        let Self { size, material, pipeline, .. } = self;
        match input {
            Input::Cooked(cooked) => solid::from_cooked(*cooked, *size, material),
            Input::Model(model) if kind == Kind::Solid => {
                solid::from_model(&model, pipeline, *size, material)
            }
            Input::Model(model) => with_spinner("Building", || {
                sheet::build(&model, kind, pipeline.weld_tolerance, *size, material)
            }),
        }
    }

    /// Adds the floor and the body.
    fn stage(
        &self,
        world: &mut World<impl Backend>,
        settings: &SoftBodyCreationSettings,
    ) -> Result<SoftBodyId> {
        // A contact takes the geometric mean of both frictions, which is then the one asked for.
        let friction = settings.parameters().friction();
        world.add_collider(Collider::new(Shape::plane([0.0, 1.0, 0.0])).with_friction(friction))?;
        Ok(world.add_soft_body(self.solver.apply(settings.clone()))?)
    }

    /// Returns the number of frames stepped.
    fn play(
        &self,
        world: &mut World<impl Backend>,
        body: SoftBodyId,
        recording: &mut Recording,
    ) -> Result<u32> {
        recording.check_room(self.frames.unwrap_or(0) as usize + 1)?;
        let limit = self.frames.unwrap_or(DEFAULT_FRAME_LIMIT);
        let bar = progress_bar("Simulating", limit.into());
        recording.add_frame(0.0, world, body)?;
        for frame in 1..=limit {
            match world.step(FRAME) {
                Err(Error::Diverged { .. }) => bail!(
                    "frame {frame}: the motion turned non-finite: try less extreme material values"
                ),
                stepped => stepped.with_context(|| format!("frame {frame}"))?,
            }
            recording.add_frame(frame as f32 * FRAME, world, body)?;
            bar.inc(1);
            if self.frames.is_none() && world.is_sleeping(body)? {
                return Ok(frame);
            }
        }
        Ok(limit)
    }
}
