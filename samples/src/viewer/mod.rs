//! Runs a scene in a window, or without one, as the command line asks.

mod facets;
mod gallery;
mod grab;
mod graphics;
mod interactive;
mod knobs;
mod options;
mod outputs;
mod playback;
mod processor;
mod solid;
mod view;

pub use gallery::show_gallery;
pub use graphics::has_driver;

use anyhow::{Context, Result};
use pliant::Error;
use pliant::mesh::{Format, MeshError, Model};

use crate::Scene;
use crate::character::Character;
use crate::scenes::mesh_solid;
use interactive::{Change, Controller};
use options::Options;
use outputs::Outputs;
use playback::{Animate, Couple, Playback, UNCOUPLED};
use processor::Processor;
use solid::SolidMeshes;
use view::View;

/// How long a scene runs without a window, unless `--frames` says otherwise.
const HEADLESS_FRAMES: u64 = 240;

/// The whole `main` of a sample.
pub fn show(name: &'static str, scene: fn() -> Result<Scene, Error>) -> Result<()> {
    show_coupled(name, scene, UNCOUPLED)
}

/// The whole `main` of a sample that has more to do than to step: wind, motors or another engine.
pub fn show_coupled(
    name: &'static str,
    scene: fn() -> Result<Scene, Error>,
    couple: Couple,
) -> Result<()> {
    let options = Options::from_args(name);
    run(
        name,
        Playback::start(scene()?, couple, Processor::choose(options.backend, options.threads)?)?,
        &options,
    )
}

/// The whole `main` of a sample that also takes `--mesh`.
pub fn show_with_mesh(
    name: &'static str,
    scene: fn() -> Result<Scene, Error>,
    mesh_scene: fn(Model) -> Result<Scene, MeshError>,
) -> Result<()> {
    let help = "Use this mesh: OBJ, PLY, STL, glTF, or the outside of a file of tetrahedra";
    let (options, mesh) = Options::from_args_with_mesh(name, help);
    let processor = Processor::choose(options.backend, options.threads)?;
    let playback = match mesh {
        None => Playback::start(scene()?, UNCOUPLED, processor)?,
        Some(path) => mesh_scene(Model::load(&path).context("cannot read the mesh")?)
            .and_then(|scene| Ok(Playback::start(scene, UNCOUPLED, processor)?))
            .with_context(|| format!("cannot simulate the mesh {}", path.display()))?,
    };
    run(name, playback, &options)
}

/// The whole `main` of a sample that cooks the model in `--mesh`, and drops it as a solid.
pub fn show_with_solid(name: &'static str, scene: fn() -> Result<Scene, Error>) -> Result<()> {
    let (options, mesh) = Options::from_args_with_solid(name);
    let processor = Processor::choose(options.backend, options.threads)?;
    let Some((path, is_side_by_side)) = mesh else {
        return run(name, Playback::start(scene()?, UNCOUPLED, processor)?, &options);
    };
    let start = || {
        let solid = mesh_solid::open(&path)?;
        println!("{}", solid.report().to_string().trim_end());
        Playback::of_solid(&solid, is_side_by_side, processor)
    };
    let playback = start().with_context(|| match Format::from_path(&path) {
        Some(_) => format!("cannot simulate the mesh {}", path.display()),
        None => {
            format!("cannot simulate {}, which by its name is a cooked solid", path.display())
        }
    })?;
    run(name, playback, &options)
}

/// The whole `main` of a sample that dresses the built-in character, or the one in `--mesh`.
pub fn show_with_character(
    name: &'static str,
    scene: fn(&Character) -> Result<Scene, Error>,
    animate: Animate,
) -> Result<()> {
    let help = "Use the skinned, animated character in this glTF or GLB file";
    let (options, mesh) = Options::from_args_with_mesh(name, help);
    let processor = Processor::choose(options.backend, options.threads)?;
    let start = |character| Playback::dressed(character, scene, animate, processor);
    let playback = match mesh {
        None => start(Character::runner())?,
        Some(path) => start(Character::read(&path)?)
            .with_context(|| format!("cannot dress the character {}", path.display()))?,
    };
    run(name, playback, &options)
}

fn run(name: &str, playback: Playback, options: &Options) -> Result<()> {
    run_with(name, playback, options, &mut |_, _| Change::None)
}

fn run_with(
    name: &str,
    mut playback: Playback,
    options: &Options,
    controller: Controller,
) -> Result<()> {
    playback.show(options.debug.clone())?;
    let mut outputs = Outputs::new(options)?;
    let window = (!options.headless).then(|| graphics::open_window(name)).and_then(|opened| {
        opened.inspect_err(|why| eprintln!("No window: {why}. Simulating without one.")).ok()
    });
    let view = match window {
        Some(window) => {
            let mut view = View::new(window, &playback)?;
            interactive::run(&mut view, &mut playback, &mut outputs, options.frames, controller)?;
            Some(Ok(view))
        }
        None => {
            let mut view = outputs
                .wants_pictures()
                .then(|| Ok(View::new(graphics::open_offscreen()?, &playback)?));
            for _ in 0..options.frames.unwrap_or(HEADLESS_FRAMES) {
                if let Some(Ok(view)) = &mut view {
                    outputs.film(view, &playback)?;
                }
                playback.step()?;
            }
            view
        }
    };
    println!("{name}: {}", playback.summary()?);
    outputs.save(view, &playback)
}
