//! A tetrahedral mesh that can be edited.
//!
//! Each boundary face is joined to the vertex [`OUTSIDE`] by a ghost tetrahedron, so that an edit
//! of the boundary is an edit like any other.

use glam::DVec3;

use super::geometry::{at, quality};
use crate::TetMesh;
use crate::tets::FACES;

pub(super) const OUTSIDE: u32 = u32::MAX;

/// A replacement of some tetrahedra by others that fill the same cavity.
pub(super) struct Edit {
    pub(super) removed: Vec<u32>,
    pub(super) added: Vec<[u32; 4]>,
    /// The position of [`EditableMesh::spare_vertex`], if `added` uses it.
    pub(super) point: Option<DVec3>,
    /// The minimum quality among `added`.
    pub(super) quality: f64,
}

pub(super) struct EditableMesh {
    pub(super) points: Vec<DVec3>,
    pub(super) tets: Vec<[u32; 4]>,
    /// The quality of each tetrahedron, which is infinite for ghosts and free slots.
    pub(super) qualities: Vec<f64>,
    /// The tetrahedra at each vertex.
    stars: Vec<Vec<u32>>,
    free: Vec<u32>,
}

impl EditableMesh {
    pub(super) fn new(mesh: TetMesh, boundary: Vec<[u32; 3]>) -> Self {
        let ghosts = boundary.into_iter().map(|[a, b, c]| [a, b, c, OUTSIDE]);
        let TetMesh { points, tets } = mesh;
        let stars = vec![Vec::new(); points.len()];
        let mut this =
            Self { points, tets: Vec::new(), qualities: Vec::new(), stars, free: Vec::new() };
        for tet in tets.into_iter().chain(ghosts) {
            this.add(tet);
        }
        this
    }

    pub(super) fn into_mesh(mut self) -> TetMesh {
        self.tets.retain(|tet| !tet.contains(&OUTSIDE));
        TetMesh { points: self.points, tets: self.tets }
    }

    /// The index that the next new vertex gets.
    pub(super) fn spare_vertex(&self) -> u32 {
        self.points.len() as u32
    }

    pub(super) fn star(&self, vertex: u32) -> &[u32] {
        self.stars.get(vertex as usize).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_on_boundary(&self, vertex: u32) -> bool {
        self.star(vertex).iter().any(|&tet| self.tets[tet as usize].contains(&OUTSIDE))
    }

    /// The tetrahedra that have all of `vertices`.
    pub(super) fn sharing<const N: usize>(&self, vertices: [u32; N]) -> impl Iterator<Item = u32> {
        let stars = vertices.into_iter().filter(|&v| v != OUTSIDE).map(|v| self.star(v));
        let star = stars.min_by_key(|star| star.len()).unwrap_or_default();
        star.iter().copied().filter(move |&tet| has_all(self.tets[tet as usize], vertices))
    }

    /// The other vertices of the tetrahedra at `vertex`.
    pub(super) fn neighbours(&self, vertex: u32) -> Vec<u32> {
        let corners = self.star(vertex).iter().flat_map(|&tet| self.tets[tet as usize]);
        let mut all: Vec<_> = corners.filter(|&v| v != vertex && v != OUTSIDE).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The quality of a tetrahedron, which is infinite for a ghost.
    pub(super) fn quality_of(&self, tet: [u32; 4]) -> f64 {
        if tet.contains(&OUTSIDE) { f64::INFINITY } else { quality(at(&self.points, tet)) }
    }

    pub(super) fn min_quality(&self, tets: &[u32]) -> f64 {
        tets.iter().map(|&tet| self.qualities[tet as usize]).fold(f64::INFINITY, f64::min)
    }

    /// Whether the edit makes nothing that exists elsewhere, which would glue the mesh to itself.
    pub(super) fn keeps_topology(&self, edit: &Edit) -> bool {
        fn is_free<const N: usize>(mesh: &EditableMesh, edit: &Edit, vertices: [u32; N]) -> bool {
            edit.removed.iter().any(|&tet| has_all(mesh.tets[tet as usize], vertices))
                || mesh.sharing(vertices).next().is_none()
        }
        edit.added.iter().all(|&tet| {
            sides(tet).into_iter().all(|edge| is_free(self, edit, edge))
                && faces(tet).into_iter().all(|face| is_free(self, edit, face))
                && is_free(self, edit, tet)
        })
    }

    /// Returns the indices of the added tetrahedra.
    pub(super) fn apply(&mut self, edit: &Edit) -> Vec<u32> {
        if let Some(point) = edit.point {
            self.points.push(point);
            self.stars.push(Vec::new());
        }
        for &index in &edit.removed {
            let tet = std::mem::replace(&mut self.tets[index as usize], [OUTSIDE; 4]);
            self.qualities[index as usize] = f64::INFINITY;
            for vertex in tet.into_iter().filter(|&vertex| vertex != OUTSIDE) {
                self.stars[vertex as usize].retain(|&other| other != index);
            }
        }
        self.free.extend(&edit.removed);
        edit.added.iter().map(|&tet| self.add(tet)).collect()
    }

    fn add(&mut self, tet: [u32; 4]) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.tets.push(tet);
            self.qualities.push(0.0);
            self.tets.len() as u32 - 1
        });
        self.tets[index as usize] = tet;
        self.qualities[index as usize] = self.quality_of(tet);
        for vertex in tet.into_iter().filter(|&vertex| vertex != OUTSIDE) {
            self.stars[vertex as usize].push(index);
        }
        index
    }
}

fn has_all<const N: usize>([a, b, c, d]: [u32; 4], vertices: [u32; N]) -> bool {
    vertices.iter().all(|&v| (v == a) | (v == b) | (v == c) | (v == d))
}

pub(super) fn sides([a, b, c, d]: [u32; 4]) -> [[u32; 2]; 6] {
    [[a, b], [a, c], [a, d], [b, c], [b, d], [c, d]]
}

/// A tetrahedron's faces, wound outwards. Face `i` is opposite corner `i`.
pub(super) fn faces(tet: [u32; 4]) -> [[u32; 3]; 4] {
    FACES.map(|face| face.map(|corner| tet[corner]))
}

/// The face of `tet` opposite `vertex`, wound towards it.
pub(super) fn facing(tet: [u32; 4], vertex: u32) -> Option<[u32; 3]> {
    let [a, b, c] = FACES[tet.iter().position(|&corner| corner == vertex)?];
    Some([tet[a], tet[c], tet[b]])
}
