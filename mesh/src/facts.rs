//! Statistics and defects of a mesh.

use glam::DVec3;

use crate::{Model, SurfaceMesh, TetMesh};

/// Counts and measures of a [`Model`], in its own units and in double precision.
///
/// Vertices at exactly the same position count as one; nothing else is mended. For tetrahedra, the
/// figures of the surface describe their boundary. Self-intersection is not looked for.
///
/// ```
/// use pliant_mesh::{MeshFacts, TetMesh};
///
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
/// let facts = MeshFacts::of(&TetMesh::new(&corners, &[[0, 1, 2, 3]])?.into());
/// assert!(facts.is_watertight());
/// assert_eq!((facts.triangles(), facts.enclosed_volume()), (4, Some(1.0)));
/// # Ok::<(), pliant_mesh::MeshError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshFacts {
    vertices: usize,
    unused_vertices: usize,
    vertices_welded: usize,
    triangles: usize,
    collapsed_triangles: usize,
    duplicate_triangles: usize,
    components: usize,
    boundary_edges: usize,
    non_manifold_edges: usize,
    miswound_edges: usize,
    surface_area: f64,
    signed_volume: f64,
    tets: Option<usize>,
    negative_tets: usize,
    flat_tets: usize,
    duplicate_tets: usize,
    tet_volume: f64,
}

impl MeshFacts {
    /// Measures a model.
    pub fn of(model: &Model) -> Self {
        let mut facts = Self::default();
        let points = model.surface().points.clone();
        let welded = facts.weld(&points, model.used_vertices());
        let weld = |vertex: u32| welded[vertex as usize];
        let surface = if let Some(mesh) = model.tets() {
            let mesh = TetMesh { points, tets: mesh.tets.iter().map(|t| t.map(weld)).collect() };
            facts.measure_tets(&mesh);
            // The model's own boundary has walls wherever vertices are doubled.
            let is_welded = facts.vertices_welded + facts.unused_vertices == facts.vertices;
            if is_welded { model.surface().clone() } else { mesh.boundary() }
        } else {
            let triangles = model.surface().triangles.iter().map(|t| t.map(weld)).collect();
            SurfaceMesh { points, triangles }
        };
        facts.measure_surface(surface);
        facts
    }

    /// The vertices as the file gives them.
    pub fn vertices(&self) -> usize {
        self.vertices
    }

    /// The vertices that no face or tetrahedron uses.
    pub fn unused_vertices(&self) -> usize {
        self.unused_vertices
    }

    /// The distinct positions among the vertices in use.
    pub fn vertices_welded(&self) -> usize {
        self.vertices_welded
    }

    /// The triangles, with each polygon fanned from its first corner.
    pub fn triangles(&self) -> usize {
        self.triangles
    }

    /// The triangles with two corners in one place. They join no edges and no components.
    pub fn collapsed_triangles(&self) -> usize {
        self.collapsed_triangles
    }

    /// The triangles with the same corners as an earlier one, in any order.
    pub fn duplicate_triangles(&self) -> usize {
        self.duplicate_triangles
    }

    /// The parts of the surface that share no vertex.
    pub fn components(&self) -> usize {
        self.components
    }

    /// The edges with one triangle: the rims of holes.
    pub fn boundary_edges(&self) -> usize {
        self.boundary_edges
    }

    /// The edges with more than two triangles.
    pub fn non_manifold_edges(&self) -> usize {
        self.non_manifold_edges
    }

    /// The edges whose two triangles face opposite ways.
    pub fn miswound_edges(&self) -> usize {
        self.miswound_edges
    }

    /// Whether there are edges, and every one has exactly two triangles.
    pub fn is_watertight(&self) -> bool {
        self.components > 0 && self.boundary_edges == 0 && self.non_manifold_edges == 0
    }

    /// The area of all triangles.
    pub fn surface_area(&self) -> f64 {
        self.surface_area
    }

    /// The volume within a watertight surface that has no miswound edge. It is summed over the
    /// components, so an overlap counts twice, and is negative for one that is inside out.
    pub fn enclosed_volume(&self) -> Option<f64> {
        (self.is_watertight() && self.miswound_edges == 0).then_some(self.signed_volume)
    }

    /// The tetrahedra, unless the model is only a surface.
    pub fn tets(&self) -> Option<usize> {
        self.tets
    }

    /// The tetrahedra for which `(b - a) x (c - a) . (d - a)` is negative.
    pub fn negative_tets(&self) -> usize {
        self.negative_tets
    }

    /// The tetrahedra whose volume is exactly zero.
    pub fn flat_tets(&self) -> usize {
        self.flat_tets
    }

    /// The tetrahedra with the same corners as an earlier one, in any order.
    pub fn duplicate_tets(&self) -> usize {
        self.duplicate_tets
    }

    /// The sum of the tetrahedra's volumes, each taken as positive, unless the model has none.
    pub fn tet_volume(&self) -> Option<f64> {
        self.tets.map(|_| self.tet_volume)
    }

    /// Gives each used vertex the index of the first at its position.
    fn weld(&mut self, points: &[DVec3], used: &[u32]) -> Vec<u32> {
        let mut is_used = vec![false; points.len()];
        used.iter().for_each(|&vertex| is_used[vertex as usize] = true);
        // Adding zero turns -0 into 0.
        let bits = |vertex: usize| points[vertex].to_array().map(|x| (x + 0.0).to_bits());
        let used = (0..points.len()).filter(|&vertex| is_used[vertex]);
        let mut sorted: Vec<_> = used.map(|vertex| (bits(vertex), vertex as u32)).collect();
        sorted.sort_unstable();
        self.vertices = points.len();
        self.unused_vertices = points.len() - sorted.len();
        let mut welded = vec![0; points.len()];
        for same in sorted.chunk_by(|a, b| a.0 == b.0) {
            same.iter().for_each(|&(_, vertex)| welded[vertex as usize] = same[0].1);
            self.vertices_welded += 1;
        }
        welded
    }

    fn measure_tets(&mut self, mesh: &TetMesh) {
        self.tets = Some(mesh.tets.len());
        self.duplicate_tets = count_duplicates(&mesh.tets);
        for volume in mesh.tets.iter().map(|&tet| mesh.signed_volume(tet)) {
            self.negative_tets += usize::from(volume < 0.0);
            self.flat_tets += usize::from(volume == 0.0);
            self.tet_volume += volume.abs();
        }
    }

    fn measure_surface(&mut self, SurfaceMesh { points, mut triangles }: SurfaceMesh) {
        self.triangles = triangles.len();
        triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        self.collapsed_triangles = self.triangles - triangles.len();
        self.duplicate_triangles = count_duplicates(&triangles);
        self.components = count_components(points.len(), &triangles);

        // Sum signed volumes from a point of the mesh, since those from a distant origin would cancel.
        let apex = triangles.first().map_or(DVec3::ZERO, |first| points[first[0] as usize]);
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            let normal = (b - a).cross(c - a);
            self.surface_area += normal.length() / 2.0;
            self.signed_volume += normal.dot(a - apex);
        }
        self.signed_volume /= 6.0;

        // The lowest bit holds the direction, so the uses of one edge sort together.
        let key = |a: u32, b: u32| {
            (u64::from(a.min(b)) << 32 | u64::from(a.max(b))) << 1 | u64::from(a < b)
        };
        let edges = triangles.iter().flat_map(|&[a, b, c]| [key(a, b), key(b, c), key(c, a)]);
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        for uses in edges.chunk_by(|a, b| a >> 1 == b >> 1) {
            match uses {
                [_] => self.boundary_edges += 1,
                [one, other] => self.miswound_edges += usize::from(one == other),
                _ => self.non_manifold_edges += 1,
            }
        }
    }
}

fn count_duplicates<const N: usize>(elements: &[[u32; N]]) -> usize {
    let mut sorted = elements.to_vec();
    sorted.iter_mut().for_each(|corners| corners.sort_unstable());
    sorted.sort_unstable();
    sorted.windows(2).filter(|pair| pair[0] == pair[1]).count()
}

/// Counts connected components by union-find with path halving.
fn count_components(vertices: usize, triangles: &[[u32; 3]]) -> usize {
    let mut parents: Vec<_> = (0..vertices).collect();
    let mut is_used = vec![false; vertices];
    for triangle in triangles {
        let roots = triangle.map(|vertex| {
            let mut at = vertex as usize;
            is_used[at] = true;
            while parents[at] != at {
                parents[at] = parents[parents[at]];
                at = parents[at];
            }
            at
        });
        let lowest = roots[0].min(roots[1]).min(roots[2]);
        roots.iter().for_each(|&root| parents[root] = lowest);
    }
    (0..vertices).filter(|&vertex| is_used[vertex] && parents[vertex] == vertex).count()
}
