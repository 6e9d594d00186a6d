//! Handing the motion to the writer that the output's name asks for.

use std::path::Path;

use anyhow::{Result, bail};
use pliant::{Backend, EmbeddedMesh, SoftBodyId, Stress, World};

use super::body::Body;
use crate::input::protect;
use crate::output::{Destination, GltfAnimation, VtuSeries, write_obj};

#[derive(Clone, Copy)]
pub enum OutputFormat {
    Obj,
    Gltf,
    Vtu,
    VtuOfStress,
}

impl OutputFormat {
    /// Also checks that `path` can be written and spares `input`, so that a wrong one fails before
    /// any long work.
    pub fn of(path: &Path, input: &Path, wants_stress: bool) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match (extension.to_str(), wants_stress) {
            (Some("pvd" | "vtu"), false) => Self::Vtu,
            (Some("pvd" | "vtu"), true) => Self::VtuOfStress,
            (_, true) => bail!("--stress needs an output that ends in .pvd or .vtu"),
            (Some("obj"), _) => Self::Obj,
            (Some("gltf" | "glb"), _) => Self::Gltf,
            _ => bail!(
                "cannot write {}: the name does not end in one of .obj, .pvd, .vtu, .glb, .gltf",
                path.display()
            ),
        };
        let file = match format {
            Self::Obj | Self::Gltf => path.into(),
            Self::Vtu | Self::VtuOfStress if VtuSeries::has_frame(path, input) => {
                bail!("cannot write {}: the input file is one of its frames", path.display())
            }
            Self::Vtu | Self::VtuOfStress => path.with_extension("pvd"),
        };
        protect(input, &file)?;
        Destination::new(&file).map(|_| format)
    }
}

enum Writer {
    Obj(Destination),
    Gltf(GltfAnimation),
    Vtu(VtuSeries),
    VtuOfStress {
        series: VtuSeries,
        /// The tetrahedra's vertices come first, and collision vertices after them.
        vertices: usize,
    },
}

pub struct Recording<'a> {
    path: &'a Path,
    render: &'a EmbeddedMesh,
    writer: Writer,
}

impl<'a> Recording<'a> {
    pub fn new(path: &'a Path, format: OutputFormat, body: &'a Body) -> Result<Self> {
        let triangles = body.render.triangles();
        let writer = match format {
            OutputFormat::Obj => Writer::Obj(Destination::new(path)?),
            OutputFormat::Gltf => Writer::Gltf(GltfAnimation::new(path, triangles)?),
            OutputFormat::Vtu => Writer::Vtu(VtuSeries::new(path, triangles)?),
            OutputFormat::VtuOfStress => {
                let tets = body.settings.shared_settings().tetrahedra().iter();
                let tets: Vec<_> = tets.map(|tet| tet.vertices()).collect();
                let vertices =
                    tets.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
                Writer::VtuOfStress { series: VtuSeries::new(path, &tets)?, vertices }
            }
        };
        Ok(Self { path, render: &body.render, writer })
    }

    /// Refuses a number of frames that the format cannot hold.
    pub fn check_room(&self, frames: usize) -> Result<()> {
        match &self.writer {
            Writer::Gltf(animation) => animation.check_room(frames, self.render.points().len()),
            _ => Ok(()),
        }
    }

    /// Adds the body as it is at `time` seconds.
    pub fn add_frame(
        &mut self,
        time: f32,
        world: &World<impl Backend>,
        body: SoftBodyId,
    ) -> Result<()> {
        let surface = || world.mesh_positions(body, self.render);
        match &mut self.writer {
            Writer::Obj(_) => Ok(()),
            Writer::Gltf(animation) => animation.add_frame(time, &surface()?),
            Writer::Vtu(series) => series.add_frame(time, &surface()?, None),
            Writer::VtuOfStress { series, vertices } => {
                let stresses: Vec<_> =
                    world.stresses(body)?.iter().map(Stress::von_mises).collect();
                let positions = world.positions(body)?;
                series.add_frame(time, &positions[..*vertices], Some(("von_mises", &stresses)))
            }
        }
    }

    /// Puts the output in place, and says what it is.
    pub fn finish(self, world: &World<impl Backend>, body: SoftBodyId) -> Result<String> {
        match self.writer {
            Writer::Obj(to) => {
                write_obj(&to, &world.mesh_positions(body, self.render)?, self.render.triangles())?;
            }
            Writer::Gltf(animation) => animation.finish()?,
            Writer::Vtu(series) | Writer::VtuOfStress { series, .. } => {
                series.finish()?;
                return Ok(format!("{} and its frames", self.path.with_extension("pvd").display()));
            }
        }
        Ok(self.path.display().to_string())
    }
}
