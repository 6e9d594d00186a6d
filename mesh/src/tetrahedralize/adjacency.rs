//! Triangles that can be looked up by vertex and by edge, split and flipped.

use glam::DVec3;

use super::geometry::{at, edges, segment_distance};

pub(super) struct Adjacency {
    pub(super) triangles: Vec<[u32; 3]>,
    /// The triangles at each vertex.
    fans: Vec<Vec<u32>>,
}

impl Adjacency {
    pub(super) fn new(triangles: Vec<[u32; 3]>, vertices: usize) -> Self {
        let mut fans = vec![Vec::new(); vertices];
        for (index, triangle) in triangles.iter().enumerate() {
            triangle.iter().for_each(|&vertex| fans[vertex as usize].push(index as u32));
        }
        Self { triangles, fans }
    }

    pub(super) fn fan(&self, vertex: u32) -> &[u32] {
        self.fans.get(vertex as usize).map_or(&[], Vec::as_slice)
    }

    /// Each triangle that runs from `a` to `b`, with its third vertex.
    pub(super) fn along(&self, a: u32, b: u32) -> impl Iterator<Item = (u32, u32)> {
        let fan = std::cmp::min_by_key(self.fan(a), self.fan(b), |fan| fan.len());
        fan.iter().filter_map(move |&index| {
            let triangle = self.triangles[index as usize];
            let side = edges(triangle).iter().position(|&edge| edge == [a, b])?;
            Some((index, triangle[(side + 2) % 3]))
        })
    }

    pub(super) fn has_edge(&self, a: u32, b: u32) -> bool {
        self.along(a, b).next().is_some()
    }

    pub(super) fn has_triangle(&self, [a, b, c]: [u32; 3]) -> bool {
        self.along(a, b).any(|(_, third)| third == c)
    }

    /// The triangles met on a walk round `hub` from the triangle `first`.
    pub(super) fn round(&self, hub: u32, first: u32) -> impl Iterator<Item = u32> {
        let next = move |&index: &u32| {
            let [from, _] =
                edges(self.triangles[index as usize]).into_iter().find(|e| e[1] == hub)?;
            self.along(hub, from).next().map(|(next, _)| next).filter(|&next| next != first)
        };
        std::iter::successors(Some(first), next).take(self.fan(hub).len() + 1)
    }

    /// Whether the triangles at `vertex`, if any, form one disc.
    pub(super) fn is_manifold_at(&self, vertex: u32) -> bool {
        let fan = self.fan(vertex);
        fan.first().is_none_or(|&first| self.round(vertex, first).count() == fan.len())
    }

    /// Whether a path over the triangles leads from `a` to `b` within `reach` of the straight line.
    /// None does between two limbs, however near they are.
    pub(super) fn connects(&self, points: &[DVec3], [a, b]: [u32; 2], reach: f64) -> bool {
        const MAX_TRIANGLES: usize = 1024;
        if self.has_edge(a, b) {
            return true;
        }
        if self.fan(b).is_empty() {
            return false;
        }
        let line = at(points, [a, b]);
        let mut found = std::cmp::min_by_key(self.fan(a), self.fan(b), |fan| fan.len()).to_vec();
        let goal = if self.fan(a).len() <= self.fan(b).len() { b } else { a };
        for visited in 0..MAX_TRIANGLES {
            let Some(&index) = found.get(visited) else { return false };
            for [from, to] in edges(self.triangles[index as usize]) {
                for (next, third) in self.along(to, from) {
                    if !found.contains(&next)
                        && segment_distance(line, at(points, [from, to])) <= reach
                    {
                        if third == goal {
                            return true;
                        }
                        found.push(next);
                    }
                }
            }
        }
        false
    }

    /// Puts the new vertex `middle` on an edge, and returns the edges opposite it.
    pub(super) fn split(&mut self, [a, b]: [u32; 2], middle: u32) -> Vec<[u32; 2]> {
        self.fans.resize(middle as usize + 1, Vec::new());
        let mut opposite = Vec::new();
        for [from, to] in [[a, b], [b, a]] {
            let Some((index, third)) = self.along(from, to).next() else { continue };
            self.set(index, [from, middle, third]);
            let added = self.triangles.len() as u32;
            self.triangles.push([middle, to, third]);
            [middle, to, third].iter().for_each(|&vertex| self.fans[vertex as usize].push(added));
            opposite.extend([[third, from], [to, third]]);
        }
        opposite
    }

    /// Flips the `pending` edges, and those round them, towards the Delaunay triangulation
    /// wherever that moves the surface by less than `flatness`.
    pub(super) fn flip_flat(
        &mut self,
        points: &[DVec3],
        mut pending: Vec<[u32; 2]>,
        flatness: f64,
    ) {
        // Flips on a surface that is not quite flat need not come to an end.
        let mut flips_left = 64 * pending.len();
        while let Some([a, b]) = pending.pop() {
            let (Some((left, c)), Some((right, d))) =
                (self.along(a, b).next(), self.along(b, a).next())
            else {
                continue;
            };
            let [pa, pb, pc, pd] = at(points, [a, b, c, d]);
            let (at_c, at_d) = ((pa - pc).cross(pb - pc), (pb - pd).cross(pa - pd));
            // The sine of the sum of the angles at c and d is negative beyond half a turn.
            let sine =
                at_c.length() * (pa - pd).dot(pb - pd) + at_d.length() * (pa - pc).dot(pb - pc);
            let scale = pa.distance(pc) * pb.distance(pc) * pa.distance(pd) * pb.distance(pd);
            if sine < -1e-5 * scale
                && flips_left > 0
                && segment_distance([pa, pb], [pc, pd]) < flatness
                && (pd - pa).cross(pc - pa).dot((pc - pb).cross(pd - pb)) > 0.0
                && c != d
                && !self.has_edge(c, d)
            {
                flips_left -= 1;
                self.set(left, [a, d, c]);
                self.set(right, [b, c, d]);
                pending.extend([[a, d], [d, b], [b, c], [c, a]]);
            }
        }
    }

    fn set(&mut self, index: u32, triangle: [u32; 3]) {
        let old = std::mem::replace(&mut self.triangles[index as usize], triangle);
        for vertex in old.into_iter().filter(|vertex| !triangle.contains(vertex)) {
            self.fans[vertex as usize].retain(|&other| other != index);
        }
        for vertex in triangle.into_iter().filter(|vertex| !old.contains(vertex)) {
            self.fans[vertex as usize].push(index);
        }
    }
}
