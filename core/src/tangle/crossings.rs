//! Finds the edges that pass through faces.

use glam::DVec3;

use super::SurfacePair;
use crate::BodyPoint;
use crate::geometry::Aabb;
use crate::internal::soft::MAX_PAIRS;
use crate::surface::{area_vector, ordered};

/// An edge of one triangle, where it passes through another.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    /// The triangle of each surface.
    pub triangles: [u32; 2],
    /// The surface that has the edge.
    pub side: usize,
    /// The edge's vertices, in ascending order.
    pub ends: [u32; 2],
    /// How far along the edge it is, from 0 to 1.
    pub along: f64,
    /// Its barycentric coordinates in the face.
    pub weights: DVec3,
    pub point: DVec3,
    /// The way to it from the other end of the segment that the two triangles share, or zero for a rope.
    pub segment: DVec3,
}

impl Crossing {
    /// The triangle that the edge passes through.
    pub fn face(&self) -> u32 {
        self.triangles[1 - self.side]
    }
}

impl SurfacePair<'_> {
    /// Each crossing comes once for each triangle at its edge. A crushed body has none, since listing them would
    /// take quadratic time.
    pub(super) fn crossings(&self) -> Vec<Crossing> {
        let counts = self.sides.map(|side| side.triangles().len());
        let (mut found, mut budget) =
            (Vec::new(), MAX_PAIRS as usize * (counts[0] + counts[1]) / 2);
        if counts[0] > 0 && counts[1] > 0 {
            self.descend([0, 0], &mut found, &mut budget);
        }
        if budget == 0 { Vec::new() } else { found }
    }

    fn descend(&self, nodes: [usize; 2], found: &mut Vec<Crossing>, budget: &mut usize) {
        let trees = self.sides.map(|side| &side.surface.tree);
        let ([a, b], offset) =
            ([0, 1].map(|side| &trees[side].nodes[nodes[side]]), self.offset(1).as_vec3());
        if *budget == 0
            || !a.bounds.overlaps(Aabb { min: b.bounds.min + offset, max: b.bounds.max + offset })
        {
            return;
        }
        let sizes = [a.end as usize - nodes[0], b.end as usize - nodes[1]];
        if self.is_alone() && nodes[0] == nodes[1] {
            if sizes[0] > 1 {
                let [left, right] = trees[0].children(nodes[0]);
                for both in [[left, left], [right, right], [left, right]] {
                    self.descend(both, found, budget);
                }
            }
        } else if sizes == [1, 1] {
            *budget -= 1;
            self.intersect([a.item, b.item], found);
        } else if sizes[0] >= sizes[1] {
            for child in trees[0].children(nodes[0]) {
                self.descend([child, nodes[1]], found, budget);
            }
        } else {
            for child in trees[1].children(nodes[1]) {
                self.descend([nodes[0], child], found, budget);
            }
        }
    }

    fn intersect(&self, triangles: [u32; 2], found: &mut Vec<Crossing>) {
        let [Some(&a), Some(&b)] =
            [0, 1].map(|side| self.sides[side].triangles().get(triangles[side] as usize))
        else {
            return;
        };
        let is_shared = |vertex: &u32| self.is_alone() && a.contains(vertex) && b.contains(vertex);
        if a[1] != a[2] && a.iter().filter(|vertex| is_shared(vertex)).count() > 1 {
            return;
        }
        let (first, corners) =
            (found.len(), [0, 1].map(|side| self.corners(side, triangles[side])));
        for (side, vertices) in [a, b].into_iter().enumerate() {
            for from in 0..if vertices[1] == vertices[2] { 1 } else { 3 } {
                let to = (from + 1) % 3;
                let order = if vertices[from] < vertices[to] { [from, to] } else { [to, from] };
                let (ends, edge) =
                    (ordered([vertices[from], vertices[to]]), order.map(|i| corners[side][i]));
                if let Some((along, weights)) =
                    (!ends.iter().any(is_shared)).then(|| pierce(edge, corners[1 - side])).flatten()
                {
                    let point = edge[0].lerp(edge[1], along);
                    found.push(Crossing {
                        triangles,
                        side,
                        ends,
                        along,
                        weights,
                        point,
                        segment: DVec3::ZERO,
                    });
                }
            }
        }
        match &mut found[first..] {
            [one, other] => {
                (one.segment, other.segment) = (one.point - other.point, other.point - one.point)
            }
            [one] => {
                one.segment = a
                    .into_iter()
                    .find(is_shared)
                    .map_or(DVec3::ZERO, |v| one.point - self.point(0, v))
            }
            _ => {}
        }
    }

    /// The unit normal of the face that a crossing passes through.
    pub(super) fn face_normal(&self, crossing: &Crossing) -> DVec3 {
        normal(self.corners(1 - crossing.side, crossing.face()))
    }

    /// The point of each surface at a crossing, if that is `along` its edge.
    pub(super) fn points_at(&self, crossing: &Crossing, along: f64) -> [BodyPoint; 2] {
        let ([from, to], along) = (crossing.ends, along as f32);
        let face = self.sides[1 - crossing.side].triangles()[crossing.face() as usize];
        let mut points = [
            BodyPoint::in_face([from, to, to], [1.0 - along, along, 0.0]),
            BodyPoint::in_face(face, crossing.weights.as_vec3().into()),
        ];
        points.swap(0, crossing.side);
        points
    }
}

pub(super) fn normal(corners: [DVec3; 3]) -> DVec3 {
    area_vector(corners).normalize_or_zero()
}

/// How far along an edge it passes through a face, and the barycentric coordinates there. Two faces get exactly
/// opposite volumes for the side that they share, so no edge slips between them.
#[inline]
pub(super) fn pierce([from, to]: [DVec3; 2], face: [DVec3; 3]) -> Option<(f64, DVec3)> {
    let ([a, b, c], way) = (face.map(|corner| corner - from), to - from);
    let normal = (b - a).cross(c - a);
    let (height, rise) = (normal.dot(a), normal.dot(way));
    if height * (rise - height) <= 0.0 {
        return None;
    }
    let volumes = DVec3::new(way.dot(b.cross(c)), way.dot(c.cross(a)), way.dot(a.cross(b)));
    (volumes.min_element() > 0.0 || volumes.max_element() < 0.0)
        .then(|| (height / rise, volumes / volumes.element_sum()))
}
