//! One surface as Wavefront OBJ.

use anyhow::Result;

use super::{Destination, check_positions};

/// Keeps the order of the vertices, and writes the shortest digits that read back exactly.
pub fn write_obj(to: &Destination, positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<()> {
    to.write(|out| {
        check_positions(positions, triangles.as_flattened())?;
        for [x, y, z] in positions {
            writeln!(out, "v {x:?} {y:?} {z:?}")?;
        }
        for [a, b, c] in triangles {
            writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1)?;
        }
        Ok(())
    })
}
