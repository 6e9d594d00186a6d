//! Keeps a mesh under edits within a distance of what it was, in both directions.

use glam::DVec3;

use crate::SurfaceMesh;
use crate::spatial::{Edit, TriangleTree, nearest_on_triangle, sides};

/// Distances are measured at samples only, so they are held to this share of the tolerance.
const MARGIN: f64 = 0.9;

pub(super) struct Gauge {
    limit: f64,
    original: TriangleTree,
    /// Points of the original, listed under a triangle of today that is within the limit of them.
    samples: Vec<Vec<DVec3>>,
    /// An estimate from above of how far each triangle is from the original.
    drifts: Vec<f64>,
    /// What [`Self::allows`] found: each sample's new triangle, and the drift of those.
    moves: Vec<(usize, DVec3)>,
    drift: f64,
}

impl Gauge {
    pub(super) fn new(mesh: &SurfaceMesh, tolerance: f64) -> Self {
        let mut is_sampled = vec![false; mesh.points.len()];
        let samples = mesh.triangles.iter().map(|&triangle| {
            let mut samples = Vec::new();
            for [a, b, _] in sides(triangle) {
                let [from, to] = [a, b].map(|vertex| mesh.points[vertex as usize]);
                if !std::mem::replace(&mut is_sampled[a as usize], true) {
                    samples.push(from);
                }
                if a < b {
                    let parts = (from.distance(to) / (5.0 * tolerance)).ceil().min(4.0);
                    samples.extend((1..parts as u32).map(|i| from.lerp(to, f64::from(i) / parts)));
                }
            }
            samples
        });
        Self {
            limit: MARGIN * tolerance,
            original: TriangleTree::new(mesh),
            samples: samples.collect(),
            drifts: vec![0.0; mesh.triangles.len()],
            moves: Vec::new(),
            drift: 0.0,
        }
    }

    /// Whether both distances hold after an edit that moves the surface by about `shift`.
    pub(super) fn allows(&mut self, edit: &Edit, shift: f64) -> bool {
        let drifts = edit.old.iter().map(|&index| self.drifts[index as usize]);
        self.drift = drifts.fold(0.0, f64::max) + shift;
        self.covers_samples(edit) && (self.drift < self.limit || self.stays_near(edit))
    }

    /// Records the edit that [`Self::allows`] has just accepted.
    pub(super) fn apply(&mut self, edit: &Edit) {
        for &index in &edit.old {
            self.samples[index as usize].clear();
            self.drifts[index as usize] = self.drift;
        }
        for &(slot, sample) in &self.moves {
            self.samples[edit.old[slot] as usize].push(sample);
        }
    }

    fn covers_samples(&mut self, edit: &Edit) -> bool {
        let limit = self.limit * self.limit;
        self.moves.clear();
        for (slot, &index) in edit.old.iter().enumerate() {
            let mut guess = slot % edit.new.len();
            for &sample in &self.samples[index as usize] {
                let mut least = limit;
                for other in (guess..edit.new.len()).chain(0..guess) {
                    let facet = &edit.new[other];
                    if facet.bounds.distance_squared(sample) < least {
                        let squared =
                            nearest_on_triangle(sample, facet.corners).distance_squared(sample);
                        if squared < least {
                            (least, guess) = (squared, other);
                        }
                        // Any triangle that is this near will do.
                        if least < 0.25 * limit {
                            break;
                        }
                    }
                }
                if least >= limit {
                    return false;
                }
                self.moves.push((guess, sample));
            }
        }
        true
    }

    fn stays_near(&self, edit: &Edit) -> bool {
        let is_near = |point| self.original.is_within(point, self.limit);
        let is_long = |from: DVec3, to: DVec3| from.distance(to) > 10.0 * self.limit;
        edit.new.iter().all(|facet| {
            let side_is_near = |i: usize| {
                let (from, to) = (facet.corners[i], facet.corners[(i + 1) % 3]);
                let shares: &[f64] = if is_long(from, to) { &[0.5, 0.25, 0.75] } else { &[0.5] };
                let is_shared = edit.new.iter().any(|other| {
                    other.vertices < facet.vertices
                        && [i, (i + 1) % 3]
                            .iter()
                            .all(|&k| other.vertices.contains(&facet.vertices[k]))
                });
                is_shared || shares.iter().all(|&share| is_near(from.lerp(to, share)))
            };
            is_near(facet.corners.iter().sum::<DVec3>() / 3.0)
                && (0..3).all(side_is_near)
                && facet.corners.into_iter().all(is_near)
        })
    }
}
