//! Tetrahedral meshes.

use std::collections::HashMap;

use glam::DVec3;

use crate::surface::{check, narrow, widen};
use crate::{MeshError, SurfaceMesh};

/// The corners of a positive tetrahedron's faces, wound outwards.
pub(crate) const FACES: [[usize; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];

/// Tetrahedra over finite points. One is positive when `(b - a) x (c - a) . (d - a)` is.
#[derive(Clone, Debug, PartialEq)]
pub struct TetMesh {
    pub(crate) points: Vec<DVec3>,
    pub(crate) tets: Vec<[u32; 4]>,
}

impl TetMesh {
    /// A mesh of your own vertices. Tetrahedra may have either orientation.
    ///
    /// # Errors
    /// A position is not finite, or an index is out of range.
    pub fn new(
        positions: &[impl Into<[f32; 3]> + Copy],
        tets: &[[u32; 4]],
    ) -> Result<Self, MeshError> {
        let points = widen(positions);
        check(&points, tets, "tetrahedron")?;
        Ok(Self { points, tets: tets.to_vec() })
    }

    /// The position of each vertex.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        narrow(&self.points)
    }

    /// The vertices of each tetrahedron.
    pub fn tets(&self) -> &[[u32; 4]] {
        &self.tets
    }

    /// The sum of the tetrahedra's volumes, each taken as positive.
    pub fn volume(&self) -> f64 {
        self.tets.iter().map(|&tet| self.signed_volume(tet).abs()).sum()
    }

    /// The faces that belong to one tetrahedron only, wound outwards, over the same vertices.
    pub fn boundary(&self) -> SurfaceMesh {
        let faces = || {
            self.tets.iter().flat_map(|&[a, b, c, d]| {
                let negative = self.signed_volume([a, b, c, d]) < 0.0;
                let tet = if negative { [b, a, c, d] } else { [a, b, c, d] };
                FACES.map(|face| face.map(|corner| tet[corner]))
            })
        };
        let sorted = |mut face: [u32; 3]| {
            face.sort_unstable();
            face
        };
        let mut uses = HashMap::<_, u32>::with_capacity(2 * self.tets.len());
        faces().for_each(|face| *uses.entry(sorted(face)).or_default() += 1);
        let triangles = faces().filter(|&face| uses[&sorted(face)] == 1).collect();
        SurfaceMesh { points: self.points.clone(), triangles }
    }

    pub(crate) fn signed_volume(&self, tet: [u32; 4]) -> f64 {
        let [a, b, c, d] = tet.map(|vertex| self.points[vertex as usize]);
        (b - a).cross(c - a).dot(d - a) / 6.0
    }
}
