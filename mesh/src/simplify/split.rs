//! Halves long edges, which leaves the shape as it is.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::SurfaceMesh;
use crate::spatial::sides;

/// Halves every edge that is longer than `limit`, longest first, which keeps angles from
/// shrinking below half of the least there was (Rivara 1984).
pub(super) fn split_long_edges(mesh: &mut SurfaceMesh, limit: f64) {
    let mut long = LongEdges { limit, queue: BinaryHeap::new(), triangles: FxHashMap::default() };
    (0..mesh.triangles.len()).for_each(|index| long.enqueue(mesh, index));
    while let Some((_, edge @ [a, b])) = long.queue.pop() {
        let middle = mesh.points.len() as u32;
        mesh.points.push(0.5 * (mesh.points[a as usize] + mesh.points[b as usize]));
        for index in long.triangles.remove(&edge).unwrap_or_default() {
            let is_edge = |side: &[u32; 3]| [side[0].min(side[1]), side[0].max(side[1])] == edge;
            // An earlier split may have handed the edge on to the triangle's other half.
            if let Some([from, to, apex]) = sides(mesh.triangles[index]).into_iter().find(is_edge) {
                mesh.triangles[index] = [from, middle, apex];
                mesh.triangles.push([middle, to, apex]);
                long.enqueue(mesh, index);
                long.enqueue(mesh, mesh.triangles.len() - 1);
            }
        }
    }
}

struct LongEdges {
    limit: f64,
    /// Edges keyed by the bits of their length, which sort as the length does.
    queue: BinaryHeap<(u64, [u32; 2])>,
    /// The triangles that have or had each edge.
    triangles: FxHashMap<[u32; 2], Vec<usize>>,
}

impl LongEdges {
    fn enqueue(&mut self, mesh: &SurfaceMesh, index: usize) {
        for [a, b, _] in sides(mesh.triangles[index]) {
            let length = mesh.points[a as usize].distance(mesh.points[b as usize]);
            if length > self.limit {
                let edge = [a.min(b), a.max(b)];
                let triangles = self.triangles.entry(edge).or_insert_with(|| {
                    self.queue.push((length.to_bits(), edge));
                    Vec::new()
                });
                triangles.push(index);
            }
        }
    }
}
