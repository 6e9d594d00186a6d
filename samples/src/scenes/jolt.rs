//! Benchmarks that are samples, or as small, with Jolt's vertices of 1 kg, and its substeps.

use pliant::{BendType, Error, SoftBodyCreationSettings, SoftBodySharedSettings, VertexAttributes};

use super::{hello_cloth, hello_pin, hello_rope, hello_soft_body};
use crate::Scene;

/// Jolt's default, which every benchmark asks for unless it has a material.
pub const SUBSTEPS: u32 = 5;

/// A cloth falls on a sphere.
pub fn cloth() -> Result<Scene, Error> {
    heavy(hello_cloth::scene()?, 0.0)
}

/// It hangs from a corner.
pub fn pin() -> Result<Scene, Error> {
    heavy(hello_pin::scene()?, 0.0)
}

/// A level cloth of 30 x 30 vertices swings down from two corners.
pub fn two_corners() -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(30, 30, 0.05)?;
    [0, 29].into_iter().for_each(|corner| cloth.vertices_mut()[corner].set_inv_mass(0.0));
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    let bodies = vec![SoftBodyCreationSettings::new(&cloth.optimize()?).with_substeps(SUBSTEPS)];
    Ok(Scene { bodies, colliders: Vec::new(), eye: [1.5, 0.3, 2.5], focus: [0.0, -0.7, -0.7] })
}

/// A rope swings.
pub fn rope() -> Result<Scene, Error> {
    heavy(hello_rope::scene()?, 0.0)
}

/// A ball bounces. In its 4.15 m³ the gas makes 7,200 Pa, to carry 642 kg.
pub fn soft_body() -> Result<Scene, Error> {
    heavy(hello_soft_body::scene()?, 30_000.0)
}

fn heavy(scene: Scene, pressure: f32) -> Result<Scene, Error> {
    let body = SoftBodyCreationSettings::new(&reweighed(scene.bodies[0].shared_settings())?)
        .with_position(scene.bodies[0].position())
        .with_pressure(pressure)
        .with_substeps(SUBSTEPS);
    Ok(Scene { bodies: vec![body], ..scene })
}

/// The only edges that give are the diagonals of cloth.
fn reweighed(shared: &SoftBodySharedSettings) -> Result<SoftBodySharedSettings, Error> {
    let mut builder = shared.to_builder();
    let free = builder.vertices_mut().iter_mut().filter(|vertex| !vertex.is_pinned());
    free.for_each(|vertex| vertex.set_inv_mass(1.0));
    let diagonals = builder.edges_mut().iter_mut().filter(|edge| edge.compliance() > 0.0);
    diagonals.for_each(|edge| *edge = edge.with_compliance(2e-4));
    builder.optimize()
}
