//! A solid, from a mesh or a cooked file.

use anyhow::Result;
use pliant::SoftBodyCreationSettings;
use pliant::mesh::{CookedSolid, Model};

use super::body::{Body, Extent};
use super::material::Material;
use crate::pipeline::Pipeline;
use crate::terminal::with_spinner;

/// It is cooked before it is scaled, so that it moves exactly as its cooked file does.
pub fn from_model(
    model: &Model,
    pipeline: &Pipeline,
    size: f32,
    material: &Material,
) -> Result<Body> {
    from_cooked(pipeline.cook(model)?, size, material)
}

pub fn from_cooked(cooked: CookedSolid, size: f32, material: &Material) -> Result<Body> {
    let cooked = cooked.centred()?.scaled_to(size)?;
    let extent = Extent::of(&cooked.render_mesh().clone().into());
    let shared = with_spinner("Building", || cooked.to_builder(material.solid()).optimize())?;
    let settings = SoftBodyCreationSettings::new(&shared).with_position(extent.start(size));
    Ok(Body { settings, render: cooked.embedded_render_mesh()? })
}
