//! The face adjacency of tetrahedra.

use crate::tets::FACES;
use crate::{SurfaceMesh, TetMesh};

/// For each tetrahedron, the one across the face opposite each corner.
pub(crate) struct Neighbours(Vec<[u32; 4]>);

impl Neighbours {
    const NONE: u32 = u32::MAX;

    pub(crate) fn of(mesh: &TetMesh) -> Self {
        let mut faces = Vec::with_capacity(4 * mesh.tets.len());
        for (index, tet) in mesh.tets.iter().enumerate() {
            for (side, face) in FACES.iter().enumerate() {
                let [a, b, c] = face.map(|corner| tet[corner]);
                let (low, high) = (a.min(b).min(c), a.max(b).max(c));
                let words = [low, a ^ b ^ c ^ low ^ high, high, (4 * index + side) as u32];
                faces.push(words.iter().fold(0, |key, &word| key << 32 | u128::from(word)));
            }
        }
        faces.sort_unstable();
        let mut across = vec![[Self::NONE; 4]; mesh.tets.len()];
        // More than two at a face are joined in a ring.
        for group in faces.chunk_by(|a, b| a >> 32 == b >> 32).filter(|group| group.len() > 1) {
            for (&face, &next) in group.iter().zip(group.iter().cycle().skip(1)) {
                across.as_flattened_mut()[face as u32 as usize] = next as u32 / 4;
            }
        }
        Self(across)
    }

    /// The tetrahedron across a face, or `None` on the boundary.
    pub(crate) fn across(&self, tet: usize, side: usize) -> Option<usize> {
        Some(self.0[tet][side]).filter(|&other| other != Self::NONE).map(|other| other as usize)
    }

    /// The tetrahedron and the side of each face of the boundary.
    pub(crate) fn boundary(&self) -> impl Iterator<Item = (usize, usize)> {
        let faces = (0..4 * self.0.len()).map(|face| (face / 4, face % 4));
        faces.filter(|&(tet, side)| self.across(tet, side).is_none())
    }

    /// The faces of [`Self::boundary`], wound outwards if the tetrahedra are positive.
    pub(crate) fn surface(&self, mesh: &TetMesh) -> SurfaceMesh {
        let face = |(tet, side): (usize, usize)| FACES[side].map(|corner| mesh.tets[tet][corner]);
        SurfaceMesh { points: mesh.points.clone(), triangles: self.boundary().map(face).collect() }
    }
}
