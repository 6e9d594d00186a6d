//! Incremental Delaunay tetrahedralisation (Bowyer 1981, Watson 1981) with exact predicates.

use glam::DVec3;
use robust::Coord3D;

use crate::spatial::Bounds;
use crate::tets::FACES;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The vertices, positively oriented.
    pub(super) corners: [u32; 4],
    /// The cell across the face opposite each corner.
    pub(super) neighbours: [u32; 4],
    /// Whether the cell belongs to the solid, once that is decided.
    pub(super) inside: Option<bool>,
    /// The last inserted vertex that was found within the cell's circumsphere.
    conflict: u32,
}

/// The cells fill one large tetrahedron, whose corners follow the first points.
pub(super) struct Delaunay {
    pub(super) points: Vec<DVec3>,
    pub(super) cells: Vec<Cell>,
    free: Vec<u32>,
    /// A cell at each vertex that has one.
    cell_at: Vec<Option<u32>>,
    newest: u32,
    random: u32,
    cavity: Vec<u32>,
    /// For each vertex, the other ends of new cells' unpaired edges, with the cell and its face.
    open_edges: Vec<Vec<(u32, u32, usize)>>,
}

impl Delaunay {
    /// Returns `None` if the mesh needs more than `max_cells`, as points on skew lines can.
    pub(super) fn new(mut points: Vec<DVec3>, max_cells: usize) -> Option<Self> {
        let bounds = Bounds::of(points.iter().copied());
        let order = insertion_order(&points, bounds);
        let first = points.len() as u32;
        let far = [[1.0, 1.0, 1.0], [-1.0, 1.0, -1.0], [1.0, -1.0, -1.0], [-1.0, -1.0, 1.0]];
        points.extend(far.map(|to| bounds.centre() + 16.0 * bounds.size() * DVec3::from(to)));
        let corners = [0, 1, 2, 3].map(|corner| first + corner);
        let mut this = Self {
            cells: vec![Cell { corners, neighbours: [NONE; 4], inside: None, conflict: NONE }],
            free: Vec::new(),
            cell_at: vec![None; points.len()],
            newest: 0,
            random: 1,
            cavity: Vec::new(),
            open_edges: vec![Vec::new(); points.len()],
            points,
        };
        let mut previous = first;
        for vertex in order {
            this.insert(vertex, previous);
            previous = vertex;
            if this.cells.len() > max_cells {
                return None;
            }
        }
        Some(this)
    }

    /// Adds a point that lies near the vertex `near`. A duplicate gets an index but no cell.
    pub(super) fn add(&mut self, point: DVec3, near: u32) -> u32 {
        let vertex = self.points.len() as u32;
        self.points.push(point);
        self.cell_at.push(None);
        self.open_edges.push(Vec::new());
        self.insert(vertex, near);
        vertex
    }

    fn insert(&mut self, vertex: u32, near: u32) {
        let point = self.points[vertex as usize];
        let start = self.locate(point, self.cell_at[near as usize].unwrap_or(self.newest));
        if !self.in_sphere(start, point) {
            return;
        }
        let mut cavity = std::mem::take(&mut self.cavity);
        cavity.push(start);
        self.cells[start as usize].conflict = vertex;
        let mut visited = 0;
        while let Some(&index) = cavity.get(visited) {
            visited += 1;
            for (face, next) in self.cells[index as usize].neighbours.into_iter().enumerate() {
                if next != NONE && self.cells[next as usize].conflict == vertex {
                    continue;
                }
                // The test is strict, so that no new cell is flat even among cospherical points.
                if next != NONE && self.in_sphere(next, point) {
                    self.cells[next as usize].conflict = vertex;
                    cavity.push(next);
                } else {
                    self.cone(index, face, vertex);
                }
            }
        }
        for &index in &cavity {
            self.cells[index as usize].inside = Some(false);
        }
        self.free.append(&mut cavity);
        self.cavity = cavity;
    }

    /// Makes the cell that joins `apex` to a face of the cavity's cell `old`.
    fn cone(&mut self, old: u32, face: usize, apex: u32) {
        let Cell { corners, neighbours, .. } = self.cells[old as usize];
        let ([a, b, c], outer) = (FACES[face].map(|corner| corners[corner]), neighbours[face]);
        let cell = Cell {
            corners: [apex, a, b, c],
            neighbours: [outer, NONE, NONE, NONE],
            inside: None,
            conflict: NONE,
        };
        let index = self.free.pop().unwrap_or_else(|| {
            self.cells.push(cell);
            self.cells.len() as u32 - 1
        });
        self.cells[index as usize] = cell;
        if outer != NONE {
            let links = &mut self.cells[outer as usize].neighbours;
            *links = links.map(|link| if link == old { index } else { link });
        }
        for (side, from, to) in [(1, b, c), (2, c, a), (3, a, b)] {
            let open = &mut self.open_edges[from.max(to) as usize];
            if let Some(slot) = open.iter().position(|edge| edge.0 == from.min(to)) {
                let (_, other, other_side) = open.swap_remove(slot);
                self.cells[index as usize].neighbours[side] = other;
                self.cells[other as usize].neighbours[other_side] = index;
            } else {
                open.push((from.min(to), index, side));
            }
        }
        for vertex in cell.corners {
            self.cell_at[vertex as usize] = Some(index);
        }
        self.newest = index;
    }

    /// Walks to the cell that holds `point`, trying faces at random so as never to circle.
    fn locate(&mut self, point: DVec3, mut index: u32) -> u32 {
        let mut previous = NONE;
        loop {
            self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let Cell { corners, neighbours, .. } = self.cells[index as usize];
            let beyond = |&face: &usize| {
                let [a, b, c] = FACES[face].map(|corner| self.coord(corners[corner]));
                ![previous, NONE].contains(&neighbours[face])
                    && robust::orient3d(a, b, c, coord(point)) < 0.0
            };
            match (0..4).map(|i| (i + (self.random >> 30) as usize) % 4).find(beyond) {
                Some(face) => (previous, index) = (index, neighbours[face]),
                None => return index,
            }
        }
    }

    fn in_sphere(&self, index: u32, point: DVec3) -> bool {
        let [a, b, c, d] = self.cells[index as usize].corners.map(|vertex| self.coord(vertex));
        // Shewchuk's positive orientation is the mirror image of ours.
        robust::insphere(b, a, c, d, coord(point)) > 0.0
    }

    fn coord(&self, vertex: u32) -> Coord3D<f64> {
        coord(self.points[vertex as usize])
    }
}

fn coord(point: DVec3) -> Coord3D<f64> {
    Coord3D { x: point.x, y: point.y, z: point.z }
}

/// Biased randomised insertion order: random rounds of growing size, each along a Morton curve
/// (Amenta, Choi and Rote, "Incremental constructions con BRIO", 2003).
fn insertion_order(points: &[DVec3], bounds: Bounds) -> Vec<u32> {
    let key = |vertex: u32| {
        let cell = ((points[vertex as usize] - bounds.min) / bounds.size() * 1023.0).as_uvec3();
        let morton = (0..30).fold(0, |code, bit| code | (cell[bit % 3] >> (bit / 3) & 1) << bit);
        let hash = vertex.wrapping_mul(0x9e37_79b9);
        let round = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b).leading_zeros() / 2;
        (std::cmp::Reverse(round), morton)
    };
    let mut order: Vec<_> = (0..points.len() as u32).collect();
    order.sort_by_cached_key(|&vertex| key(vertex));
    order
}
