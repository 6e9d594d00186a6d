//! Tetrahedral meshes.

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

    /// The position of each vertex, in the mesh's own units.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        narrow(&self.points)
    }

    /// The vertices of each tetrahedron.
    pub fn tets(&self) -> &[[u32; 4]] {
        &self.tets
    }

    /// The sum of the tetrahedra's volumes, each taken as positive, in those units cubed.
    pub fn volume(&self) -> f64 {
        self.tets.iter().map(|&tet| self.signed_volume(tet).abs()).sum()
    }

    /// The faces that belong to one tetrahedron only, wound outwards, over the same vertices.
    pub fn boundary(&self) -> SurfaceMesh {
        let faces = self.tets.iter().flat_map(|&[a, b, c, d]| {
            let negative = self.signed_volume([a, b, c, d]) < 0.0;
            let tet = if negative { [b, a, c, d] } else { [a, b, c, d] };
            FACES.map(|face| face.map(|corner| tet[corner]))
        });
        let mut triangles: Vec<_> = faces.collect();
        let mut is_alone = alone(&triangles, self.points.len()).into_iter();
        triangles.retain(|_| is_alone.next() == Some(true));
        triangles.shrink_to_fit();
        SurfaceMesh { points: self.points.clone(), triangles }
    }

    pub(crate) fn signed_volume(&self, tet: [u32; 4]) -> f64 {
        let [a, b, c, d] = tet.map(|vertex| self.points[vertex as usize]);
        (b - a).cross(c - a).dot(d - a) / 6.0
    }
}

/// Whether each face is the only one with its corners. Faces are grouped by their least corner with
/// a counting sort, which keeps far closer to the cache than a hash table does.
fn alone(faces: &[[u32; 3]], vertices: usize) -> Vec<bool> {
    let sorted = |&[a, b, c]: &[u32; 3]| {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        (low as usize, u64::from(a ^ b ^ c ^ low ^ high) << 32 | u64::from(high))
    };
    let mut starts = vec![0; vertices + 1];
    faces.iter().for_each(|face| starts[sorted(face).0] += 1);
    (0..vertices).for_each(|vertex| starts[vertex + 1] += starts[vertex]);
    let mut grouped = vec![(0, 0); faces.len()];
    for (index, (low, others)) in faces.iter().map(sorted).enumerate() {
        starts[low] -= 1;
        grouped[starts[low]] = (others, index);
    }
    let mut is_alone = vec![false; faces.len()];
    for range in starts.windows(2) {
        let group = &mut grouped[range[0]..range[1]];
        group.sort_unstable_by_key(|&(others, _)| others);
        group.chunk_by(|a, b| a.0 == b.0).for_each(|same| is_alone[same[0].1] = same.len() == 1);
    }
    is_alone
}
