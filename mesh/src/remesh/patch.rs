//! Patches: sets of triangles that are connected across manifold edges.

use glam::{DVec2, DVec3};

use crate::SurfaceMesh;
use crate::spatial::{Bounds, TriangleBvh, area_normal, sides};

/// Samples over the whole mesh, shared among the patches by area.
const SAMPLES: f64 = 1024.0;

pub(super) struct Patch {
    pub(super) triangles: Vec<u32>,
    /// Whether every side of every triangle has a neighbour in the patch that is wound the same way.
    pub(super) is_closed: bool,
    pub(super) area: f64,
    /// The signed volume, measured from the centre of `bounds`.
    pub(super) volume: f64,
    pub(super) bounds: Bounds,
}

/// The results of ray casts and winding numbers sampled over a patch.
pub(super) struct Visibility {
    /// The shares of the rays from either side that hit nothing.
    pub(super) front_escapes: f64,
    pub(super) back_escapes: f64,
    /// The whole mesh's winding number on the patch, as the mean of both sides.
    pub(super) min_winding: f64,
    pub(super) mean_winding: f64,
    pub(super) max_winding: f64,
}

/// Finds the patches, and winds each as most of its area is wound.
pub(super) fn split(mesh: &mut SurfaceMesh) -> Vec<Patch> {
    let neighbours = neighbours(mesh);
    let mut flipped = vec![None; mesh.triangles.len()];
    let mut patches = Vec::new();
    for seed in 0..mesh.triangles.len() {
        if flipped[seed].is_some() {
            continue;
        }
        flipped[seed] = Some(false);
        let (mut triangles, mut is_closed, mut areas) = (vec![seed as u32], true, [0.0; 2]);
        let mut visited = 0;
        while let Some(&index) = triangles.get(visited) {
            visited += 1;
            let flip = flipped[index as usize] == Some(true);
            areas[usize::from(flip)] += 0.5 * area_normal(corners(mesh, index)).length();
            is_closed &= neighbours[index as usize].iter().all(Option::is_some);
            for &(other, disagrees) in neighbours[index as usize].iter().flatten() {
                let settled = flipped[other as usize].get_or_insert_with(|| {
                    triangles.push(other);
                    flip != disagrees
                });
                is_closed &= *settled == (flip != disagrees);
            }
        }
        let minority = Some(areas[1] <= areas[0]);
        for &index in triangles.iter().filter(|&&index| flipped[index as usize] == minority) {
            mesh.triangles[index as usize].swap(1, 2);
        }
        let bounds = Bounds::of(triangles.iter().flat_map(|&index| corners(mesh, index)));
        let cone = |[a, b, c]: [DVec3; 3]| (a - bounds.centre()).dot(area_normal([a, b, c])) / 6.0;
        let volume = triangles.iter().map(|&index| cone(corners(mesh, index))).sum();
        patches.push(Patch { triangles, is_closed, area: areas[0] + areas[1], volume, bounds });
    }
    patches
}

/// For each side of each triangle, its only neighbour and whether that is wound the other way.
fn neighbours(mesh: &SurfaceMesh) -> Vec<[Option<(u32, bool)>; 3]> {
    let mut edges = Vec::with_capacity(3 * mesh.triangles.len());
    for (&triangle, index) in mesh.triangles.iter().zip(0_u32..) {
        for ([a, b, _], side) in sides(triangle).into_iter().zip(0_u8..) {
            edges.push((u64::from(a.min(b)) << 32 | u64::from(a.max(b)), index, side, a < b));
        }
    }
    edges.sort_unstable_by_key(|edge| edge.0);
    let mut neighbours = vec![[None; 3]; mesh.triangles.len()];
    for uses in edges.chunk_by(|a, b| a.0 == b.0) {
        if let &[a, b] = uses {
            for ((_, index, side, rises), other) in [(a, b), (b, a)] {
                neighbours[index as usize][usize::from(side)] = Some((other.1, rises == other.3));
            }
        }
    }
    neighbours
}

fn corners(mesh: &SurfaceMesh, index: u32) -> [DVec3; 3] {
    mesh.triangles[index as usize].map(|vertex| mesh.points[vertex as usize])
}

impl Patch {
    /// Casts rays from points spread evenly over the patch.
    pub(super) fn visibility(
        &self,
        mesh: &SurfaceMesh,
        bvh: &TriangleBvh,
        all_area: f64,
    ) -> Visibility {
        let min_count = (4 * self.triangles.len()).clamp(8, 64);
        let count = ((SAMPLES * self.area / all_area) as usize).max(min_count);
        let lift = 1e-5 * self.bounds.size();
        let (mut escapes, mut windings) = ([0.0; 2], Vec::with_capacity(count));
        let mut covered = 0.0;
        for &index in &self.triangles {
            let [a, b, c] = corners(mesh, index);
            let (normal, twice_area) = area_normal([a, b, c]).normalize_and_length();
            covered += 0.5 * twice_area / self.area * count as f64;
            while windings.len() as f64 + 0.5 < covered {
                // Multiples of irrational numbers fill the unit square and cube evenly.
                let step = windings.len() as f64 + 1.0;
                let uv = (step * DVec2::new(0.754_877_666, 0.569_840_291)).fract();
                let uv = if uv.element_sum() > 1.0 { 1.0 - uv } else { uv };
                let point = a + uv.x * (b - a) + uv.y * (c - a);
                let spread =
                    (step * DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478)).fract();
                let direction = 1.01 * normal + (spread - 0.5).normalize_or_zero();
                let mut winding = 0.0;
                for (escaped, side) in escapes.iter_mut().zip([1.0, -1.0]) {
                    let origin = point + side * lift * normal;
                    *escaped += f64::from(bvh.cast(origin, side * direction, f64::MAX).is_none());
                    winding += 0.5 * bvh.winding_number(origin);
                }
                windings.push(winding);
            }
        }
        Visibility {
            front_escapes: escapes[0] / count as f64,
            back_escapes: escapes[1] / count as f64,
            min_winding: windings.iter().copied().fold(f64::INFINITY, f64::min),
            mean_winding: windings.iter().sum::<f64>() / count as f64,
            max_winding: windings.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        }
    }
}
