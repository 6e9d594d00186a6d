//! The nearest point of a surface.

use glam::DVec3;

use super::TriangleBvh;

/// Median splits halve the count, so this is deep enough for any `u32` number of triangles.
const MAX_DEPTH: usize = 34;

impl TriangleBvh {
    /// The nearest triangle, the nearest point on it and the squared distance to that.
    /// With no triangles, the distance is infinite.
    pub(crate) fn nearest(&self, point: DVec3) -> (u32, DVec3, f64) {
        self.nearest_within(point, f64::INFINITY).unwrap_or((0, point, f64::INFINITY))
    }

    /// As [`Self::nearest`], if something is nearer than `radius`. A small radius is much faster.
    pub(crate) fn nearest_within(&self, point: DVec3, radius: f64) -> Option<(u32, DVec3, f64)> {
        self.search(point, radius, false)
    }

    /// Whether anything is nearer than `radius`.
    pub(crate) fn is_within(&self, point: DVec3, radius: f64) -> bool {
        self.search(point, radius, true).is_some()
    }

    fn search(&self, point: DVec3, radius: f64, any_will_do: bool) -> Option<(u32, DVec3, f64)> {
        let (mut best, mut limit) = (None, radius * radius);
        let mut stack = [(0, 0.0); MAX_DEPTH];
        let mut depth = usize::from(!self.bvh.nodes.is_empty());
        while depth > 0 {
            depth -= 1;
            let (index, distance) = stack[depth];
            if distance >= limit {
                continue;
            }
            if let Some(leaf) = self.leaf(index) {
                for slot in leaf {
                    let nearest = nearest_on_triangle(point, self.corners[slot]);
                    let squared = nearest.distance_squared(point);
                    if squared < limit {
                        (best, limit) = (Some((self.triangles[slot], nearest, squared)), squared);
                        if any_will_do {
                            return best;
                        }
                    }
                }
            } else {
                let entry =
                    |child: usize| (child, self.bvh.nodes[child].bounds.distance_squared(point));
                let [a, b] = self.bvh.children(index).map(entry);
                [stack[depth], stack[depth + 1]] = if a.1 < b.1 { [b, a] } else { [a, b] };
                depth += 2;
            }
        }
        best
    }
}

/// The point of a triangle, which may be degenerate, that is nearest to `point`.
pub(crate) fn nearest_on_triangle(point: DVec3, [a, b, c]: [DVec3; 3]) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let mut best = (f64::INFINITY, a);
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let (edge, offset) = (to - from, point - from);
        // Only an edge that has the point on its outer side can hold the answer.
        if edge.cross(offset).dot(normal) <= 0.0 {
            let along = offset.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE);
            let nearest = from + along.clamp(0.0, 1.0) * edge;
            let squared = nearest.distance_squared(point);
            if squared < best.0 {
                best = (squared, nearest);
            }
        }
    }
    if best.0.is_finite() {
        return best.1;
    }
    point - normal * ((point - a).dot(normal) / normal.length_squared())
}
