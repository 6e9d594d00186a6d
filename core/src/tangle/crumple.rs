//! Spreads a crumpled part of a body towards its rest shape, which has no crossings. Its contours are so many that their
//! own pulls would only crumple it more.

use super::contours::Contours;
use super::regions::RegionSearch;
use super::{Pull, SurfacePair, Tangle};
use crate::BodyPoint;

/// The part reaches so many edges beyond the contours.
const RINGS: usize = 4;
/// Each of its vertices is paired with so many others, from near to far.
const PARTNERS: usize = 8;
/// Two are pushed apart if they are nearer than this part of their distance at rest.
const MIN_SPREAD: f64 = 0.7;

impl SurfacePair<'_> {
    pub(super) fn unfold(&self, contours: &Contours, search: &RegionSearch) -> Tangle {
        let mut sides = Default::default();
        contours.list.iter().for_each(|contour| self.add_vertices(contour, &mut sides));
        let mut vertices = sides.concat();
        (0..RINGS).for_each(|_| search.add_ring(&mut vertices));
        vertices.sort_unstable();
        vertices.dedup();
        let built = |vertex: u32| self.sides[0].shared.vertices()[vertex as usize].point();
        let pull = |[a, b]: [u32; 2]| {
            let (span, rest) = (self.point(0, a) - self.point(0, b), built(a).distance(built(b)));
            let velocity = span.try_normalize()? * self.pull_speed(rest - span.length());
            (span.length() < MIN_SPREAD * rest)
                .then_some(Pull { points: [a, b].map(BodyPoint::vertex), velocity })
        };
        let count = vertices.len();
        let pairs = (0..count)
            .flat_map(|index| (1..=PARTNERS).map(move |n| [index, (index + n * n * n) % count]));
        let pulls = pairs.filter_map(|pair| pull(pair.map(|index| vertices[index]))).collect();
        Tangle { pulls, ignored: [vertices.clone(), vertices] }
    }
}
