//! Joins crossings into contours.

use glam::DVec3;

use super::SurfacePair;
use super::crossings::{Crossing, normal, pierce};
use crate::internal::PairFilter;
use crate::surface::ordered;
use crate::union_find::UnionFind;

pub(super) struct Contours {
    /// The crossings of each contour, in ascending order of their keys.
    pub list: Vec<Vec<Crossing>>,
    /// The body and the ends of each edge that one of them crosses, in ascending order.
    cut: Vec<(usize, [u32; 2])>,
}

impl Contours {
    pub fn new(pair: &SurfacePair, crossings: &[Crossing]) -> Self {
        // The two ends of a segment are still together.
        let mut sets = UnionFind::new(crossings.len());
        let mut order = Vec::from_iter(0..crossings.len());
        let key = |index: &usize| pair.key(&crossings[*index]);
        order.sort_unstable_by_key(|index| (key(index), *index));
        for index in 1..crossings.len() {
            if crossings[index - 1].triangles == crossings[index].triangles {
                sets.join(index - 1, index);
            }
            if key(&order[index - 1]) == key(&order[index]) {
                sets.join(order[index - 1], order[index]);
            }
        }
        let (labels, mut list) = (sets.into_labels(), Vec::new());
        list.resize(labels.iter().max().map_or(0, |&last| last as usize + 1), Vec::new());
        order.iter().for_each(|&index| list[labels[index] as usize].push(crossings[index]));
        list.retain(|contour| !pair.is_allowed(contour));

        let mut cut = Vec::from_iter(
            list.iter().flatten().map(|crossing| (pair.key(crossing).0, crossing.ends)),
        );
        cut.sort_unstable();
        cut.dedup();
        Self { list, cut }
    }

    /// The edges of one body that no contour crosses. Most come twice.
    pub fn uncut_edges(&self, pair: &SurfacePair, side: usize) -> impl Iterator<Item = [u32; 2]> {
        let edges = pair.sides[side]
            .triangles()
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]].map(ordered));
        edges.filter(move |&ends| self.cut.binary_search(&(side, ends)).is_err())
    }
}

impl SurfacePair<'_> {
    /// What the crossings of one edge and one face have in common: the edge's body, its ends, and the face.
    pub(super) fn key(&self, crossing: &Crossing) -> (usize, [u32; 2], u32) {
        (if self.is_alone() { 0 } else { crossing.side }, crossing.ends, crossing.face())
    }

    /// The crossings of a contour, grouped by their edge and face.
    pub(super) fn by_key<'a>(
        &self,
        contour: &'a [Crossing],
    ) -> impl Iterator<Item = &'a [Crossing]> {
        contour.chunk_by(|a, b| self.key(a) == self.key(b))
    }

    /// One crossing for each edge and face of a contour.
    pub(super) fn distinct<'a>(
        &self,
        contour: &'a [Crossing],
    ) -> impl Iterator<Item = &'a Crossing> {
        self.by_key(contour).map(|all| &all[0])
    }

    /// The corners of a crossing's triangle on each side.
    pub(super) fn vertices_at(&self, crossing: &Crossing) -> [[u32; 3]; 2] {
        [0, 1].map(|side| self.sides[side].triangles()[crossing.triangles[side] as usize])
    }

    /// Adds the corners of all triangles along a contour to those of each side.
    pub(super) fn add_vertices(&self, contour: &[Crossing], vertices: &mut [Vec<u32>; 2]) {
        for crossing in contour {
            vertices
                .iter_mut()
                .zip(self.vertices_at(crossing))
                .for_each(|(all, own)| all.extend(own));
        }
    }

    /// Whether a contour was built so, or lies where the user has turned contact off.
    fn is_allowed(&self, contour: &[Crossing]) -> bool {
        let is_filtered = |crossing: &Crossing| {
            let slots = [0, 1].map(|side| {
                self.vertices_at(crossing)[side]
                    .map(|v| self.sides[side].shared.0.schedule.slot_of_vertex[v as usize])
            });
            PairFilter::covers(self.filters, [&slots[0], &slots[1]])
        };
        let built = |vertex: u32| self.sides[0].shared.vertices()[vertex as usize].point();
        let at_rest = |crossing: &Crossing| {
            (crossing.ends.map(built), self.vertices_at(crossing)[1 - crossing.side].map(built))
        };
        let is_near = |(edge, face): ([DVec3; 2], [DVec3; 3])| {
            edge.iter()
                .any(|end| face.iter().any(|corner| end.distance(*corner) < self.filter_distance))
        };
        contour.iter().any(is_filtered)
            || self.is_alone()
                && (contour.iter().map(at_rest).any(|(edge, face)| touches(edge, face))
                    || contour.iter().map(at_rest).all(is_near))
    }
}

/// The length of a contour, in m.
pub(super) fn length(contour: &[Crossing]) -> f64 {
    contour.iter().map(|crossing| crossing.segment.length()).sum::<f64>() / 2.0
}

/// Whether an edge meets a face that it is not parallel to. One that only just does crosses it at the first move.
fn touches([from, to]: [DVec3; 2], face: [DVec3; 3]) -> bool {
    const SLACK: f64 = 1e-3;

    let (way, middle) = (to - from, face.iter().sum::<DVec3>() / 3.0);
    let is_parallel = normal(face).dot(way).abs() <= SLACK * way.length();
    !is_parallel
        && pierce(
            [from - way * SLACK, to + way * SLACK],
            face.map(|corner| corner + (corner - middle) * SLACK),
        )
        .is_some()
}
