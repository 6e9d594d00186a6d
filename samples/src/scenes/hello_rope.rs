//! A rope that swings from one end: vertices and edges, added by hand.

use pliant::{Density, Edge, Error, SoftBodyCreationSettings, SoftBodySharedSettings, Vertex};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    const SEGMENTS: u32 = 40;

    // `append_line` does all of this but the pin in one call.
    let mut rope = SoftBodySharedSettings::builder();
    let mut previous = rope.add_vertex(Vertex::new([0.0; 3]).with_inv_mass(0.0));
    for segment in 1..=SEGMENTS {
        let along = 2.0 * segment as f32 / SEGMENTS as f32;
        let next = rope.add_vertex(Vertex::new([along, 0.0, along]));
        // An edge is rigid, and keeps the length it was built with, unless told otherwise.
        rope.add_edge_constraint(Edge::new([previous, next]));
        previous = next;
    }
    rope.set_density(Density::PerLength(0.1))?;
    let rope = rope.optimize()?;

    Ok(Scene {
        bodies: vec![SoftBodyCreationSettings::new(&rope).with_position([0.0, 4.0, 0.0])],
        colliders: Vec::new(),
        eye: [-4.5, 3.5, 4.5],
        focus: [0.0, 2.6, 0.0],
    })
}
