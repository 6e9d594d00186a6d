//! A mesh under local edits, which can tell whether an edit would make it cross itself.

use glam::DVec3;

use super::crossing::Facet;
use super::dynamic_bvh::DynamicBvh;
use super::{Bounds, area_normal, sides};
use crate::SurfaceMesh;

/// Triangles nearer than this share of the mesh's size count as crossing. Rounding the positions
/// to `f32` moves them by less.
const CLEARANCE: f64 = 3e-7;
/// Edits use a wider clearance, so that their results pass the test of [`CLEARANCE`] safely.
const EDIT_CLEARANCE: f64 = 1e-5;
/// The mean number of pairs to test for each triangle, beyond [`FREE_PAIRS`] in all. Usual meshes
/// need under 20; a fan of thousands of long triangles would take quadratic time.
const PAIRS_PER_TRIANGLE: usize = 100;
const FREE_PAIRS: usize = 3_000_000;
const REMOVED: [u32; 3] = [u32::MAX; 3];

/// Some triangles, and as many or fewer to put in their place.
#[derive(Default)]
pub(crate) struct Edit {
    /// `new[i]` takes the index `old[i]`; the rest of `old` are removed.
    pub(crate) old: Vec<u32>,
    pub(crate) new: Vec<Facet>,
}

pub(crate) struct Editor {
    pub(crate) points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    /// The unit normal of each triangle, or zero for a degenerate one.
    normals: Vec<DVec3>,
    /// The triangles at each vertex, in no order.
    fans: Vec<Vec<u32>>,
    bvh: DynamicBvh,
    count: usize,
    size: f64,
}

impl Editor {
    /// No triangle may repeat a vertex.
    pub(crate) fn new(mesh: SurfaceMesh) -> Self {
        let size = Bounds::of_triangles(&mesh).size();
        let SurfaceMesh { points, triangles } = mesh;
        let mut fans: Vec<_> = points.iter().map(|_| Vec::with_capacity(8)).collect();
        for (triangle, index) in triangles.iter().zip(0..) {
            triangle.iter().for_each(|&vertex| fans[vertex as usize].push(index));
        }
        let (count, bvh) = (triangles.len(), DynamicBvh::default());
        let corners = triangles.iter().map(|t| t.map(|vertex| points[vertex as usize]));
        let normals = corners.map(|corners| area_normal(corners).normalize_or_zero()).collect();
        let mut editor = Self { points, triangles, normals, fans, bvh, count, size };
        editor.rebuild_bvh();
        editor
    }

    pub(crate) fn into_mesh(mut self) -> SurfaceMesh {
        self.triangles.retain(|&triangle| triangle != REMOVED);
        SurfaceMesh::compacted(&self.points, self.triangles).0
    }

    /// The number of triangles left.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The indices of the triangles left.
    pub(crate) fn indices(&self) -> impl Iterator<Item = u32> {
        (0..self.triangles.len() as u32).filter(|&index| self.contains(index))
    }

    pub(crate) fn contains(&self, index: u32) -> bool {
        self.triangle(index) != REMOVED
    }

    pub(crate) fn point(&self, vertex: u32) -> DVec3 {
        self.points[vertex as usize]
    }

    pub(crate) fn triangle(&self, index: u32) -> [u32; 3] {
        self.triangles[index as usize]
    }

    pub(crate) fn corners(&self, index: u32) -> [DVec3; 3] {
        let [a, b, c] = self.triangle(index);
        [self.point(a), self.point(b), self.point(c)]
    }

    pub(crate) fn normal(&self, index: u32) -> DVec3 {
        self.normals[index as usize]
    }

    pub(crate) fn facet(&self, index: u32) -> Facet {
        let (vertices, corners) = (self.triangle(index), self.corners(index));
        Facet {
            vertices,
            corners,
            normal: self.normal(index),
            bounds: Bounds::of_triangle(corners),
        }
    }

    pub(crate) fn fan(&self, vertex: u32) -> &[u32] {
        &self.fans[vertex as usize]
    }

    /// The triangle that has the side from `from` to `to`, and its third vertex.
    pub(crate) fn left_of(&self, from: u32, to: u32) -> Option<(u32, u32)> {
        let fan = std::cmp::min_by_key(self.fan(from), self.fan(to), |fan| fan.len());
        fan.iter().find_map(|&index| {
            let triangle = self.triangle(index);
            let side = (0..3).find(|&i| triangle[i] == from && triangle[(i + 1) % 3] == to)?;
            Some((index, triangle[(side + 2) % 3]))
        })
    }

    /// Whether the triangles at a vertex make one closed fan that is wound one way.
    pub(crate) fn is_interior(&self, vertex: u32) -> bool {
        let rim = self.fan(vertex).iter().flat_map(|&index| sides(self.triangle(index)));
        let mut rim: Vec<_> = rim.filter(|side| side[2] == vertex).collect();
        rim.sort_unstable();
        let Some(&[first, second, _]) = rim.first() else { return false };
        let next = |at: &u32| rim.binary_search_by_key(at, |side| side[0]).ok().map(|i| rim[i][1]);
        let mut walk = std::iter::successors(Some(second), next).take(rim.len());
        rim.len() > 2 && walk.position(|at| at == first) == Some(rim.len() - 1)
    }

    /// Makes `edit` merge `gone` into `kept`, at `position`. The two may be the same vertex.
    pub(crate) fn plan_merge(&self, kept: u32, gone: u32, position: DVec3, edit: &mut Edit) {
        edit.old.clear();
        edit.new.clear();
        let is_between = |index: u32| {
            kept != gone && [kept, gone].iter().all(|end| self.triangle(index).contains(end))
        };
        let others = if kept == gone { &[] } else { self.fan(gone) };
        for &index in self.fan(kept).iter().chain(others).filter(|&&index| !is_between(index)) {
            let (mut vertices, mut corners) = (self.triangle(index), self.corners(index));
            for i in 0..3 {
                if vertices[i] == kept || vertices[i] == gone {
                    (vertices[i], corners[i]) = (kept, position);
                }
            }
            edit.old.push(index);
            edit.new.push(Facet::new(vertices, corners));
        }
        edit.old.extend(others.iter().filter(|&&index| is_between(index)));
    }

    /// Makes `edit` flip the edge from `a` to `b`, if the mesh stays manifold. The first new
    /// triangle has `a`, the second `b`.
    pub(crate) fn plan_flip(&self, a: u32, b: u32, edit: &mut Edit) -> bool {
        let (Some((left, c)), Some((right, d))) = (self.left_of(a, b), self.left_of(b, a)) else {
            return false;
        };
        edit.old.clear();
        edit.old.extend([left, right]);
        edit.new.clear();
        edit.new.extend([[a, d, c], [b, c, d]].map(|t| Facet::new(t, t.map(|v| self.point(v)))));
        c != d && self.left_of(c, d).is_none() && self.left_of(d, c).is_none()
    }

    /// Whether the new triangles and all near them face one way, to within 66 degrees.
    ///
    /// A line leaves and enters a solid by turns, so there its boundary is a single layer over a
    /// plane. The edit then neither crosses nor folds it, which is much quicker to tell this way.
    pub(crate) fn is_single_layer(&self, edit: &Edit) -> bool {
        let up = edit.new.iter().map(|facet| facet.normal).sum::<DVec3>().normalize_or_zero();
        let is_steep = |normal: DVec3| normal.dot(up) < 0.4;
        !edit.new.iter().any(|facet| is_steep(facet.normal))
            && !self.bvh.any(self.reach(edit), |index| is_steep(self.normal(index)))
    }

    fn reach(&self, edit: &Edit) -> Bounds {
        edit.new
            .iter()
            .fold(Bounds::EMPTY, |all, facet| all.union(facet.bounds))
            .grown(EDIT_CLEARANCE * self.size)
    }

    /// Whether a new triangle of the edit would cross another, new or staying.
    pub(crate) fn would_cross(&self, edit: &Edit) -> bool {
        let crosses = |facets: &[Facet], other: &Facet| {
            facets.iter().any(|facet| facet.crosses(other, EDIT_CLEARANCE * self.size))
        };

        edit.new.iter().enumerate().any(|(i, facet)| crosses(&edit.new[..i], facet))
            || self.bvh.any(self.reach(edit), |index| {
                !edit.old.contains(&index) && crosses(&edit.new, &self.facet(index))
            })
    }

    /// Whether any two triangles cross, or too many come close to tell in about linear time.
    pub(crate) fn may_cross_itself(&self) -> bool {
        let clearance = CLEARANCE * self.size;
        let mut pairs_left =
            FREE_PAIRS.saturating_add(self.count.saturating_mul(PAIRS_PER_TRIANGLE));
        self.indices().any(|index| {
            let facet = self.facet(index);
            self.bvh.any(facet.bounds.grown(clearance), |other| {
                other > index && {
                    pairs_left -= 1;
                    pairs_left == 0 || facet.crosses(&self.facet(other), clearance)
                }
            })
        })
    }

    /// Calls `visit` with each triangle whose box comes within `radius` of `point` on every axis.
    pub(crate) fn for_each_near(&self, point: DVec3, radius: f64, mut visit: impl FnMut(u32)) {
        self.bvh.any(Bounds::of([point]).grown(radius), |index| {
            visit(index);
            false
        });
    }

    pub(crate) fn apply(&mut self, edit: &Edit) {
        for (slot, &index) in edit.old.iter().enumerate() {
            let facet = edit.new.get(slot);
            let new = facet.map_or(REMOVED, |facet| facet.vertices);
            let old = std::mem::replace(&mut self.triangles[index as usize], new);
            for vertex in old.into_iter().filter(|vertex| !new.contains(vertex)) {
                self.fans[vertex as usize].retain(|&other| other != index);
            }
            for (vertex, corner) in facet.iter().flat_map(|f| f.vertices.into_iter().zip(f.corners))
            {
                self.points[vertex as usize] = corner;
                if !old.contains(&vertex) {
                    self.fans[vertex as usize].push(index);
                }
            }
            self.normals[index as usize] = facet.map_or(DVec3::ZERO, |facet| facet.normal);
            self.bvh.set(index, facet.map_or(Bounds::EMPTY, |facet| facet.bounds));
        }
        self.count -= edit.old.len() - edit.new.len();
        if 3 * self.count < self.bvh.len() {
            self.rebuild_bvh();
        }
    }

    fn rebuild_bvh(&mut self) {
        let bounds = |index| self.contains(index).then(|| Bounds::of_triangle(self.corners(index)));
        self.bvh =
            DynamicBvh::new(&(0..self.triangles.len() as u32).map(bounds).collect::<Vec<_>>());
    }
}
