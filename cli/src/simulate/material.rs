//! What a body is made of: the flags, and their defaults.

use std::fmt;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use pliant::{ClothMaterial, SolidMaterial};

use crate::number::{non_negative, poissons_ratio, positive};
use crate::pipeline::given;

const SOLID: &str = "Solid";
const FABRIC: &str = "Cloth and balloon";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// The triangles as a fabric
    Cloth,
    /// That fabric filled with gas. The mesh must be closed
    Balloon,
    /// An elastic body that fills the mesh
    Solid,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cloth => "cloth",
            Self::Balloon => "a balloon",
            Self::Solid => "a solid",
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// A cushion
    Foam,
    /// Soft rubber
    Rubber,
    /// Firm gelatine
    Jelly,
}

#[derive(Args)]
pub struct Material {
    /// Coefficient of friction with the floor, 0 or more [default: 0.5 for cloth and a balloon, 0.2 for a solid]
    #[arg(long, value_name = "MU", value_parser = non_negative)]
    friction: Option<f32>,

    /// A preset, whose values replace the defaults. Other flags change it
    #[arg(long = "material", value_name = "PRESET", help_heading = SOLID)]
    preset: Option<Preset>,

    /// Stiffness, in Pa, above 0 [default: 1e6]
    #[arg(long, value_name = "PA", value_parser = positive, help_heading = SOLID)]
    youngs_modulus: Option<f32>,

    /// How much it bulges when squeezed, 0 to 0.499 [default: 0.3]
    #[arg(long, value_name = "RATIO", value_parser = poissons_ratio, help_heading = SOLID)]
    poissons_ratio: Option<f32>,

    /// In kg/m³, above 0 [default: 1000]
    #[arg(long, value_name = "KG/M3", value_parser = positive, help_heading = SOLID)]
    density: Option<f32>,

    /// Viscosity over stiffness, in s, 0 or more [default: 0.02]
    #[arg(long, value_name = "SECONDS", value_parser = non_negative, help_heading = SOLID)]
    damping: Option<f32>,

    /// In kg/m², above 0 [default: 0.2 for cloth, 1 for a balloon]
    #[arg(long, value_name = "KG/M2", value_parser = positive, help_heading = FABRIC)]
    mass_per_area: Option<f32>,

    /// Force per width that would double the length, in N/m, above 0 [default: 100 for cloth, 500 for a
    /// balloon]
    #[arg(long, value_name = "N/M", value_parser = positive, help_heading = FABRIC)]
    stretch_stiffness: Option<f32>,

    /// In N/m and above 0, where triangles form rectangles [default: 3/8 of the stretch stiffness]
    #[arg(long, value_name = "N/M", value_parser = positive, help_heading = FABRIC)]
    shear_stiffness: Option<f32>,

    /// In N m, 0 or more [default: 1e-5 for cloth, 1e-3 for a balloon]
    #[arg(long, value_name = "NM", value_parser = non_negative, help_heading = FABRIC)]
    bend_stiffness: Option<f32>,

    /// How far cloth stays from itself, in m. With 0 it passes through itself, which is much faster [default: a
    /// fifth of its mean edge]
    #[arg(long, value_name = "METRES", value_parser = non_negative, help_heading = FABRIC)]
    thickness: Option<f32>,

    /// A balloon's pressure above the air's in its starting shape, in Pa, 0 or more [default: 200]
    #[arg(long, value_name = "PA", value_parser = non_negative, help_heading = FABRIC)]
    pressure: Option<f32>,
}

impl Material {
    /// Refuses the flags of other kinds.
    pub fn check(&self, kind: Kind) -> Result<()> {
        let mut for_solid = given([
            ("--material", self.preset.is_some()),
            ("--youngs-modulus", self.youngs_modulus.is_some()),
            ("--poissons-ratio", self.poissons_ratio.is_some()),
            ("--density", self.density.is_some()),
            ("--damping", self.damping.is_some()),
        ]);
        let mut for_fabric = given([
            ("--mass-per-area", self.mass_per_area.is_some()),
            ("--stretch-stiffness", self.stretch_stiffness.is_some()),
            ("--shear-stiffness", self.shear_stiffness.is_some()),
            ("--bend-stiffness", self.bend_stiffness.is_some()),
        ]);
        match (kind, for_solid.next(), for_fabric.next()) {
            (Kind::Cloth | Kind::Balloon, Some(flag), _) => {
                bail!("{flag} is for a solid, not for {kind}")
            }
            (Kind::Solid, _, Some(flag)) => {
                bail!("{flag} is for cloth or a balloon, not for {kind}")
            }
            (Kind::Cloth | Kind::Solid, ..) if self.pressure.is_some() => {
                bail!("--pressure is for a balloon, not for {kind}")
            }
            (Kind::Balloon | Kind::Solid, ..) if self.thickness.is_some() => {
                bail!("--thickness is for cloth, not for {kind}")
            }
            _ => Ok(()),
        }
    }

    pub fn solid(&self) -> SolidMaterial {
        let base = match self.preset {
            None => SolidMaterial::default(),
            Some(Preset::Foam) => SolidMaterial::FOAM,
            Some(Preset::Rubber) => SolidMaterial::RUBBER,
            Some(Preset::Jelly) => SolidMaterial::JELLY,
        };
        base.with_youngs_modulus(self.youngs_modulus.unwrap_or(base.youngs_modulus()))
            .with_poissons_ratio(self.poissons_ratio.unwrap_or(base.poissons_ratio()))
            .with_density(self.density.unwrap_or(base.density()))
            .with_damping(self.damping.unwrap_or(base.damping()))
            .with_friction(self.friction.unwrap_or(base.friction()))
    }

    /// The defaults are as soft as looks right, since substeps grow with stiffness over mass.
    pub fn fabric(&self, kind: Kind) -> ClothMaterial {
        let [mass, stretch, bend] =
            if kind == Kind::Balloon { [1.0, 500.0, 1e-3] } else { [0.2, 100.0, 1e-5] };
        let (mass, stretch) =
            (self.mass_per_area.unwrap_or(mass), self.stretch_stiffness.unwrap_or(stretch));
        let fabric = ClothMaterial::new(mass, stretch)
            .with_bend_stiffness(self.bend_stiffness.unwrap_or(bend));
        self.shear_stiffness.map_or(fabric, |shear| fabric.with_shear_stiffness(shear))
    }

    pub fn fabric_friction(&self) -> f32 {
        self.friction.unwrap_or(0.5)
    }

    /// The thickness of self-collision, in m, for cloth whose edges have this mean length.
    pub fn thickness(&self, edge_length: f32) -> Option<f32> {
        Some(self.thickness.unwrap_or(edge_length / 5.0)).filter(|&thickness| thickness > 0.0)
    }

    /// In Pa.
    pub fn pressure(&self) -> f32 {
        self.pressure.unwrap_or(200.0)
    }
}
