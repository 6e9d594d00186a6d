//! What welding mended.

use std::fmt;

/// What [`SurfaceMesh::weld`](crate::SurfaceMesh::weld) mended. `Display` says it in one line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WeldReport {
    pub(super) merged_vertices: usize,
    pub(super) unused_vertices: usize,
    pub(super) degenerate_triangles: usize,
    pub(super) duplicate_triangles: usize,
}

impl WeldReport {
    /// The vertices that were merged into another, which remains.
    pub fn merged_vertices(&self) -> usize {
        self.merged_vertices
    }

    /// The vertices that were dropped because no triangle is left at their position.
    pub fn unused_vertices(&self) -> usize {
        self.unused_vertices
    }

    /// The triangles that were dropped because they have no area.
    pub fn degenerate_triangles(&self) -> usize {
        self.degenerate_triangles
    }

    /// The triangles that were dropped because an earlier one has the same vertices.
    pub fn duplicate_triangles(&self) -> usize {
        self.duplicate_triangles
    }
}

impl fmt::Display for WeldReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mended: Vec<_> = [
            ("merged", self.merged_vertices, "vertex", "vertices"),
            ("dropped", self.unused_vertices, "unused vertex", "unused vertices"),
            ("dropped", self.degenerate_triangles, "degenerate triangle", "degenerate triangles"),
            ("dropped", self.duplicate_triangles, "duplicate triangle", "duplicate triangles"),
        ]
        .into_iter()
        .filter(|&(_, count, ..)| count > 0)
        .map(|(verb, count, one, many)| {
            format!("{verb} {count} {}", if count == 1 { one } else { many })
        })
        .collect();
        f.write_str(&if mended.is_empty() { "nothing to mend".into() } else { mended.join(", ") })
    }
}
