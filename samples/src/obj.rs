//! Writing a world as a Wavefront OBJ file.

use std::io::{BufWriter, Write};

use anyhow::Result;
use pliant::{Backend, ConstraintKind, EmbeddedMesh, Rod, SoftBodySharedSettings, World};

/// Writes each soft body's vertices in world space and in their built order, and then its faces.
/// Its rods and chains become lines, as do all its edges if it has no faces. With a `render` mesh,
/// each body is written as that instead.
pub fn write<B: Backend>(
    world: &World<B>,
    render: Option<&EmbeddedMesh>,
    output: impl Write,
) -> Result<()> {
    let mut output = BufWriter::new(output);
    let mut first = 1;
    for body in world.soft_bodies() {
        let shared = world.shared_settings(body)?;
        let (positions, faces) = match render {
            Some(mesh) => (world.mesh_positions(body, mesh)?, mesh.triangles()),
            None => (world.positions(body)?, shared.faces()),
        };
        for [x, y, z] in &positions {
            writeln!(output, "v {x} {y} {z}")?;
        }
        for [a, b, c] in faces {
            writeln!(output, "f {} {} {}", first + a, first + b, first + c)?;
        }
        for [a, b] in strands(shared) {
            writeln!(output, "l {} {}", first + a, first + b)?;
        }
        first += positions.len() as u32;
    }
    Ok(output.flush()?)
}

/// The segments that no face shows: rods, the links of chains, and all edges if there are no faces.
pub(crate) fn strands(shared: &SoftBodySharedSettings) -> Vec<[u32; 2]> {
    let mut strands: Vec<_> = shared.rods().iter().map(Rod::vertices).collect();
    if shared.faces().is_empty() {
        let edges = shared.constraints(ConstraintKind::Edge).iter();
        strands.extend(edges.map(|edge| [edge.vertices()[0], edge.vertices()[1]]));
    } else {
        let links = shared.chains().iter().flat_map(|chain| chain.vertices().windows(2));
        strands.extend(links.map(|link| [link[0], link[1]]));
    }
    strands
}
