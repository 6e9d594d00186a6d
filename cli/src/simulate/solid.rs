//! A solid, from a mesh or a cooked file.

use anyhow::{Result, ensure};
use pliant::SoftBodyCreationSettings;
use pliant::mesh::{CookedSolid, Model};

use super::body::{Body, Extent};
use super::material::Material;
use crate::pipeline::Pipeline;
use crate::terminal::with_spinner;

/// A model that is this many of its own lengths from the origin loses detail in `f32`.
const FAR: f64 = 100.0;

/// It is cooked before it is scaled, so that it moves exactly as its cooked file does.
pub fn from_model(
    model: Model,
    pipeline: &Pipeline,
    size: f32,
    material: &Material,
) -> Result<Body> {
    let extent = Extent::of(&model);
    let is_far = extent.centre.iter().any(|x| x.abs() > FAR * extent.longest());
    let model = if is_far { model.centred()? } else { model };
    from_cooked(&pipeline.cook(&model)?, size, material)
}

pub fn from_cooked(cooked: &CookedSolid, size: f32, material: &Material) -> Result<Body> {
    let extent = Extent::of(&cooked.render_mesh().clone().into());
    ensure!(extent.longest() > 0.0, "the render mesh is a single point");
    let scale = f64::from(size) / extent.longest();
    let mut builder = cooked.to_builder(material.solid());
    for vertex in builder.vertices_mut() {
        let from = vertex.position().map(f64::from);
        vertex.set_position(
            [0, 1, 2].map(|axis| ((from[axis] - extent.centre[axis]) * scale) as f32),
        );
    }
    let shared = with_spinner("Building", || builder.optimize())?;
    let settings = SoftBodyCreationSettings::new(&shared).with_position(extent.start(size));
    Ok(Body { settings, render: cooked.embedded_render_mesh()? })
}
