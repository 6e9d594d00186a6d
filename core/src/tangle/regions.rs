//! Finds the shallowest region beside a contour, by a breadth-first search from both its sides at once.
//!
//! A contour that ends within a surface is only a slit in it. The two fronts then meet beyond its end, and that
//! completes the cut.

use super::SurfacePair;
use super::contours::{Contours, length};
use super::crossings::Crossing;
use crate::adjacency::Adjacency;

/// A slit's region may be so many times as deep as the slit is long.
const SLIT_DEPTH: f64 = 2.5;
/// A short slit is at most so many edges long.
const SHORT_SLIT: f64 = 4.0;

/// The part of a surface on one side of a contour.
pub(super) struct Region {
    pub side: usize,
    /// In ascending order.
    pub vertices: Vec<u32>,
    /// About how far it reaches from the contour, in m.
    pub depth: f64,
}

/// What lies beside a contour.
#[derive(Default)]
pub(super) struct Beside {
    /// The regions that could be pulled through.
    pub regions: Vec<Region>,
    /// Whether the contour goes right round something that is held.
    pub is_held: bool,
}

#[derive(Clone, Copy)]
struct Search {
    side: usize,
    /// The mean length of the crossed edges, in m.
    spacing: f64,
    /// A slit whose regions are deeper than this is better shortened, in m.
    max_slit_depth: f64,
    /// The side of a slit that has this vertex stays where it is.
    far_vertex: Option<usize>,
}

/// Searches one body.
pub(super) struct RegionSearch {
    /// Each vertex's neighbours, but for those across a contour.
    neighbours: Adjacency<u32>,
    /// For each vertex, the number of the last front to reach it. A search has an even and an odd one.
    fronts: Vec<u32>,
    searches: u32,
}

impl RegionSearch {
    pub fn new(pair: &SurfacePair, contours: &Contours, side: usize) -> Self {
        let (count, edges) = (
            pair.sides[side].surface.points.len(),
            Vec::from_iter(contours.uncut_edges(pair, side)),
        );
        let neighbours = Adjacency::new(count, edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]));
        Self { neighbours, fronts: vec![0; count], searches: 0 }
    }

    /// Adds the neighbours of some vertices to them.
    pub fn add_ring(&self, vertices: &mut Vec<u32>) {
        vertices.sort_unstable();
        vertices.dedup();
        for index in 0..vertices.len() {
            vertices.extend(self.neighbours.of(vertices[index]));
        }
    }

    pub fn add_regions(
        &mut self,
        pair: &SurfacePair,
        contour: &[Crossing],
        side: usize,
        beside: &mut Beside,
    ) {
        let own = Vec::from_iter(
            pair.distinct(contour)
                .filter(|crossing| pair.key(crossing).0 == side)
                .map(|crossing| crossing.ends),
        );
        // An edge that is crossed twice has both ends on one side.
        let cut = own.chunk_by(|a, b| a == b).filter(|all| all.len() % 2 == 1).map(|all| all[0]);
        let mut links = Vec::from_iter(cut.flat_map(|[a, b]| [[a, b], [b, a]]));
        links.sort_unstable();
        // Faces that do not stretch can seldom shorten the contour of a pinch, where those of one vertex cross.
        let is_pinch =
            |[a, b]: [[u32; 3]; 2]| pair.is_alone() && a.iter().any(|vertex| b.contains(vertex));
        let has_pinch = contour.iter().any(|crossing| is_pinch(pair.vertices_at(crossing)));
        let mut is_taken = vec![false; links.len()];
        // Where a body crosses itself, one contour runs over it twice.
        while let Some(first) = is_taken.iter().position(|&taken| !taken) {
            self.searches += 1;
            let (mut seeds, mut open, mut lengths) =
                ([vec![], vec![]], vec![(links[first][0], 0)], Vec::new());
            while let Some((vertex, front)) = open.pop() {
                let from = links.partition_point(|link| link[0] < vertex);
                if is_taken[from] {
                    continue;
                }
                self.fronts[vertex as usize] = 2 * self.searches + front;
                seeds[front as usize].push(vertex);
                for (link, taken) in links[from..]
                    .iter()
                    .zip(&mut is_taken[from..])
                    .take_while(|(link, _)| link[0] == vertex)
                {
                    *taken = true;
                    open.push((link[1], 1 - front));
                    lengths.push(pair.point(side, link[0]).distance(pair.point(side, link[1])));
                }
            }
            let spacing = lengths.iter().sum::<f64>() / lengths.len() as f64;
            // The sides of a short slit change as it moves, so it may go to and fro. It is then sent away from one vertex.
            let is_stalled = pair.attempt > 0 && length(contour) < SHORT_SLIT * spacing;
            let search = Search {
                side,
                spacing,
                max_slit_depth: if has_pinch || is_stalled {
                    f64::MAX
                } else {
                    SLIT_DEPTH * length(contour)
                },
                far_vertex: is_stalled
                    .then(|| (pair.attempt as usize - 1) * 7_919 % self.fronts.len()),
            };
            self.grow(pair, search, seeds, beside);
        }
    }

    /// Grows both regions ring by ring, until one that is not held has filled its part of the surface.
    fn grow(
        &mut self,
        pair: &SurfacePair,
        search: Search,
        mut regions: [Vec<u32>; 2],
        beside: &mut Beside,
    ) {
        let Search { side, spacing, max_slit_depth, far_vertex } = search;
        let (mut done, mut is_held, mut is_slit) = ([0; 2], [false; 2], false);
        for ring in 1.. {
            let depth = spacing * f64::from(ring);
            for (front, region) in regions.iter_mut().enumerate() {
                let number = 2 * self.searches + front as u32;
                for index in std::mem::replace(&mut done[front], region.len())..region.len() {
                    is_held[front] |= (pair.sides[side].is_held)(region[index]);
                    for &next in self.neighbours.of(region[index]) {
                        is_slit |= self.fronts[next as usize] == number ^ 1;
                        if self.fronts[next as usize] < 2 * self.searches {
                            self.fronts[next as usize] = number;
                            region.push(next);
                        }
                    }
                }
            }
            let is_full = [0, 1].map(|front| done[front] == regions[front].len());
            let has_far_vertex = |front: usize| {
                far_vertex.is_some_and(|far| self.fronts[far] == 2 * self.searches + front as u32)
            };
            let free = (0..2).filter(|&front| {
                is_full[front] && !is_held[front] && !(is_slit && has_far_vertex(front))
            });
            if let Some(front) = free.min_by_key(|&front| regions[front].len()) {
                let mut vertices = std::mem::take(&mut regions[front]);
                vertices.sort_unstable();
                return beside.regions.push(Region { side, vertices, depth });
            }
            // The larger part of one body has nowhere to go.
            let is_stuck = is_held == [true; 2]
                || is_full == [true; 2]
                || (pair.is_alone() && !is_slit && is_full != [false; 2]);
            if is_stuck || (is_slit && depth > max_slit_depth) {
                return beside.is_held |= !is_slit;
            }
        }
    }
}
