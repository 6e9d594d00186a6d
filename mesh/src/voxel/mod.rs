//! The simulation mesh: a grid of cells over a collision mesh, with five tetrahedra in each.

mod clip;
mod fill;
mod grid;
mod pieces;
#[cfg(test)]
pub(crate) mod tests;
mod topology;

use glam::{DVec3, UVec3};
use pliant_core::internal::UnionFind;

use crate::spatial::Bounds;
use crate::{MeshError, SurfaceMesh, TetMesh};
use grid::Grid;
use pieces::Pieces;
pub(crate) use topology::Neighbours;

const MAX_RESOLUTION: u32 = 512;
pub(crate) const MAX_VERTICES: usize = 1 << 24;
/// What the automatic resolution aims at: 4,000 tetrahedra.
const AUTOMATIC_CELLS: f64 = 800.0;
/// A thin rod would otherwise get cells so small that they take thousands of substeps.
const MAX_AUTOMATIC_RESOLUTION: u32 = 64;

/// A cube's middle tetrahedron and four corners. Bits 0, 1 and 2 of a corner are its x, y and z.
pub(crate) const CELL_TETS: [[usize; 4]; 5] =
    [[0, 5, 3, 6], [1, 3, 0, 5], [2, 0, 3, 6], [4, 6, 5, 0], [7, 5, 6, 3]];

/// The tetrahedra that the solver moves. All are positive, and every vertex is used.
#[derive(Clone, Debug, PartialEq)]
pub struct SimulationMesh {
    pub(crate) mesh: TetMesh,
    pub(crate) fills: Vec<f32>,
    pub(crate) resolution: Option<u32>,
}

impl SimulationMesh {
    /// The vertices and tetrahedra. Separate parts that pass through one cell have a copy each,
    /// so several vertices may have the same position.
    pub fn mesh(&self) -> &TetMesh {
        &self.mesh
    }

    /// For each tetrahedron, the share of it that is material: above 0 and at most 1. It weights
    /// both mass and stiffness.
    pub fn fills(&self) -> &[f32] {
        &self.fills
    }

    /// The number of cells along the longest side, or `None` for a model's own tetrahedra.
    pub fn resolution(&self) -> Option<u32> {
        self.resolution
    }

    /// The volume of material, in the mesh's units cubed: the sum of each tetrahedron's volume times its fill.
    pub fn volume(&self) -> f64 {
        let material = |(&tet, &fill)| self.mesh.signed_volume(tet) * f64::from(fill);
        self.mesh.tets.iter().zip(&self.fills).map(material).sum()
    }
}

impl TetMesh {
    /// Covers the mesh with near-cubic cells of five tetrahedra, `resolution` (1 to 512) along its
    /// longest side. The result has the same volume of material. Parts that are apart within a
    /// cell stay apart, and what is connected stays connected through whole faces.
    ///
    /// # Errors
    /// The resolution is out of range or gives over 2^24 vertices, or the mesh has no volume.
    pub fn voxelize(&self, resolution: u32) -> Result<SimulationMesh, MeshError> {
        Ok(Voxels::new(self, &Neighbours::of(self), Some(resolution))?.simulation)
    }
}

/// A simulation mesh, with a map from each collision tetrahedron to the cells that contain it.
pub(crate) struct Voxels {
    pub(crate) simulation: SimulationMesh,
    pub(crate) grid: Grid,
    pieces: Pieces,
    /// For each piece that is kept, the first of its five tetrahedra.
    first_tet: Vec<u32>,
}

impl Voxels {
    pub(crate) fn new(
        mesh: &TetMesh,
        neighbours: &Neighbours,
        resolution: Option<u32>,
    ) -> Result<Self, MeshError> {
        resolution.map_or(Ok(()), check_resolution)?;
        let bounds = Bounds::of(mesh.tets.as_flattened().iter().map(|&v| mesh.points[v as usize]));
        let volume = mesh.volume();
        if mesh.tets.is_empty() || volume <= 1e-12 * bounds.size().powi(3) {
            return Err(MeshError::NoVolume("it has no tetrahedra, or only flat ones".into()));
        }
        let resolution =
            resolution.unwrap_or_else(|| automatic_resolution(&neighbours.surface(mesh)));
        let grid = Grid::new(bounds, resolution);
        let check_vertices = |count: usize| match count {
            0..=MAX_VERTICES => Ok(()),
            _ => Err(too_fine(&grid, "gives more than 2^24 vertices")),
        };
        check_vertices((volume / grid.cell_volume()) as usize)?;

        let mut pieces = Pieces::new(mesh, neighbours, grid)?;
        pieces.drop_slight();
        pieces.level(volume / grid.cell_volume());
        check_vertices(pieces.kept().count())?;
        let (mesh, fills, first_tet) = assemble(&pieces, &grid);
        check_vertices(mesh.points.len())?;
        let simulation = SimulationMesh { mesh, fills, resolution: Some(resolution) };
        Ok(Self { simulation, grid, pieces, first_tet })
    }

    /// The five tetrahedra in which to embed `point`, from the cells that are connected to the
    /// position `anchor` in the collision tetrahedron `tet`.
    pub(crate) fn cell_for(&self, tet: usize, anchor: DVec3, point: DVec3) -> &[[u32; 4]] {
        let mut piece = self.pieces.piece_at(tet, &self.grid, self.grid.local(anchor));
        let point = self.grid.local(point);
        let distance = |piece: usize| self.pieces.all[piece].cell.distance_squared(point);
        // Steps go through faces only, so they never cross a gap to another limb.
        while distance(piece) > 0.0
            && let Some(next) =
                self.pieces.linked(piece).min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            && distance(next) < distance(piece)
        {
            piece = next;
        }
        &self.simulation.mesh.tets[self.first_tet[piece] as usize..][..CELL_TETS.len()]
    }
}

pub(crate) fn check_resolution(resolution: u32) -> Result<(), MeshError> {
    if (1..=MAX_RESOLUTION).contains(&resolution) {
        return Ok(());
    }
    let cause = format!("resolution {resolution} is out of range: it is 1 to {MAX_RESOLUTION}");
    Err(MeshError::InvalidSetting(cause))
}

fn too_fine(grid: &Grid, effect: &str) -> MeshError {
    let resolution = grid.counts.max_element();
    MeshError::InvalidSetting(format!("resolution {resolution} {effect}: choose a lower one"))
}

/// Chooses a resolution for the solid within a closed surface. The cell count is estimated from its
/// volume and its projected areas along the axes.
pub(crate) fn automatic_resolution(surface: &SurfaceMesh) -> u32 {
    let bounds = Bounds::of_triangles(surface);
    let (mut shadows, mut volume) = (DVec3::ZERO, 0.0);
    for triangle in &surface.triangles {
        let [a, b, c] = triangle.map(|vertex| surface.points[vertex as usize] - bounds.centre());
        let area = 0.5 * (b - a).cross(c - a);
        shadows += area.abs();
        volume += area.dot(a) / 3.0;
    }
    let enough = |&resolution: &u32| {
        let grid = Grid::new(bounds, resolution);
        let cells = (volume.abs() + 0.4 * shadows.dot(grid.cell_size)) / grid.cell_volume();
        cells.min(grid.counts.as_dvec3().element_product()) >= AUTOMATIC_CELLS
    };
    (1..MAX_AUTOMATIC_RESOLUTION)
        .filter(|_| bounds.size() > 0.0)
        .find(enough)
        .unwrap_or(MAX_AUTOMATIC_RESOLUTION)
}

/// The mesh, its fills, and the first tetrahedron of each piece.
fn assemble(pieces: &Pieces, grid: &Grid) -> (TetMesh, Vec<f32>, Vec<u32>) {
    let mut kept: Vec<_> = pieces.kept().collect();
    kept.sort_by_key(|&piece| pieces.all[piece].cell);
    let mut rank = vec![0; pieces.all.len()];
    kept.iter().enumerate().for_each(|(index, &piece)| rank[piece] = index);

    // Every cell starts with eight vertices of its own, and shares four with each that it joins.
    let mut sets = UnionFind::new(8 * kept.len());
    for &low in &kept {
        for high in pieces.linked(low) {
            let is_next = |&axis: &usize| pieces.all[low].cell.next(axis) == pieces.all[high].cell;
            let Some(axis) = (0..3).find(is_next) else { continue };
            for corner in (0..8).filter(|corner| corner >> axis & 1 == 0) {
                sets.join(8 * rank[low] + (corner | 1 << axis), 8 * rank[high] + corner);
            }
        }
    }
    let vertices = sets.into_labels();

    let mut mesh = TetMesh { points: Vec::new(), tets: Vec::with_capacity(5 * kept.len()) };
    let mut fills = Vec::with_capacity(5 * kept.len());
    for (&piece, vertices) in kept.iter().zip(vertices.chunks(8)) {
        let index = pieces.all[piece].cell.index();
        for (corner, &vertex) in (0..).zip(vertices) {
            if vertex as usize == mesh.points.len() {
                let offset = UVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
                mesh.points.push(grid.position(index + offset));
            }
        }
        // Every other cell is mirrored, so that the diagonals of neighbours agree.
        let mirrored = index.element_sum() % 2 == 1;
        for [a, b, c, d] in CELL_TETS {
            let corners = if mirrored { [a ^ 1, c ^ 1, b ^ 1, d ^ 1] } else { [a, b, c, d] };
            mesh.tets.push(corners.map(|corner| vertices[corner]));
            fills.push((pieces.all[piece].fill as f32).min(1.0));
        }
    }
    (mesh, fills, rank.iter().map(|&rank| 5 * rank as u32).collect())
}
