//! The flags of the mesh pipeline, which `cook` and `simulate` share.

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use pliant::mesh::{CookSettings, CookStage, CookedSolid, Model, Remesh, Simplify};

use crate::number;
use crate::terminal::progress_bar;

#[derive(Args)]
#[command(next_help_heading = "Cooking")]
pub struct Pipeline {
    /// Cells of the simulation mesh along the longest side, 1 to 512 [default: enough for about
    /// 4,000 tetrahedra]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=512))]
    resolution: Option<u32>,

    /// Rebuild the surface on a grid of N voxels (1 to 512), which mends holes, wrong winding and
    /// overlaps [default: auto, only where needed]
    #[arg(long, value_name = "auto|off|N", value_parser = remesh)]
    remesh: Option<Remesh>,

    /// Reduce the collision surface to about N triangles (4 or more) [default: auto]
    #[arg(long, value_name = "auto|off|N", value_parser = simplify)]
    simplify: Option<Simplify>,

    /// Merge vertices this close, in the file's units [default: 0, equal positions only]
    #[arg(long, value_name = "DISTANCE", value_parser = number::non_negative)]
    pub weld_tolerance: Option<f32>,

    /// Simulate the file's own tetrahedra in place of voxels
    #[arg(long, conflicts_with = "resolution")]
    own_tets: bool,
}

impl Pipeline {
    /// The flags that were given and that only a solid has a use for.
    pub fn given_for_solid(&self) -> impl Iterator<Item = &'static str> {
        given([
            ("--resolution", self.resolution.is_some()),
            ("--remesh", self.remesh.is_some()),
            ("--simplify", self.simplify.is_some()),
            ("--own-tets", self.own_tets),
        ])
    }

    /// All flags that were given.
    pub fn given(&self) -> impl Iterator<Item = &'static str> {
        self.given_for_solid().chain(self.weld_tolerance.map(|_| "--weld-tolerance"))
    }

    pub fn cook(&self, model: &Model) -> Result<CookedSolid> {
        let mut for_surfaces = given([
            ("--remesh", matches!(self.remesh, Some(Remesh::Resolution(_)))),
            ("--simplify", matches!(self.simplify, Some(Simplify::Triangles(_)))),
            ("--weld-tolerance", self.weld_tolerance.is_some_and(|tolerance| tolerance > 0.0)),
        ]);
        if let (Some(flag), Some(_)) = (for_surfaces.next(), model.tets()) {
            bail!(
                "{flag} is for surfaces, and the file has tetrahedra, which are used as they are"
            );
        }
        let settings = CookSettings::default()
            .with_resolution(self.resolution)
            .with_remesh(self.remesh.unwrap_or_default())
            .with_simplify(self.simplify.unwrap_or_default())
            .with_weld_tolerance(self.weld_tolerance.unwrap_or_default())
            .with_own_tets(self.own_tets);
        let bar = progress_bar("Cooking", CookStage::ALL.len() as u64);
        Ok(CookedSolid::cook_with_progress(model, &settings, |stage| {
            bar.set_position(CookStage::ALL.partition_point(|&other| other < stage) as u64);
            bar.set_message(stage.to_string());
        })?)
    }
}

/// The names of those `flags` that are on the command line.
pub fn given<const N: usize>(
    flags: [(&'static str, bool); N],
) -> impl Iterator<Item = &'static str> {
    flags.into_iter().filter_map(|(name, is_given)| is_given.then_some(name))
}

fn remesh(text: &str) -> Result<Remesh, &'static str> {
    match (text, text.parse()) {
        ("auto", _) => Ok(Remesh::Auto),
        ("off", _) => Ok(Remesh::Off),
        (_, Ok(voxels @ 1..=512)) => Ok(Remesh::Resolution(voxels)),
        _ => Err("expected auto, off, or a number of voxels from 1 to 512"),
    }
}

fn simplify(text: &str) -> Result<Simplify, &'static str> {
    match (text, text.parse()) {
        ("auto", _) => Ok(Simplify::Auto),
        ("off", _) => Ok(Simplify::Off),
        (_, Ok(triangles @ 4..)) => Ok(Simplify::Triangles(triangles)),
        _ => Err("expected auto, off, or a number of triangles from 4"),
    }
}
