//! Bounds the two-sided Hausdorff distance between an edited mesh and its original.

use glam::DVec3;

use crate::SurfaceMesh;
use crate::spatial::{Edit, TriangleBvh, area_normal, nearest_on_triangle, sides};

/// Distances are measured at samples only, so they are held to this share of the tolerance.
const MARGIN: f64 = 0.9;

pub(super) struct HausdorffBound {
    limit: f64,
    original: TriangleBvh,
    /// Points of the original, each listed under a current triangle that is within the limit of it.
    samples: Vec<Vec<DVec3>>,
    /// An upper estimate of how far each triangle is from the original.
    deviations: Vec<f64>,
    /// The result of [`Self::allows`]: each sample's new triangle, and the new triangles' deviation.
    reassigned: Vec<(usize, DVec3)>,
    deviation: f64,
}

impl HausdorffBound {
    pub(super) fn new(mesh: &SurfaceMesh, tolerance: f64) -> Self {
        // A surface strays most where it bends, so flat regions need no samples.
        let is_bent = bent_vertices(mesh);
        let mut is_sampled: Vec<_> = is_bent.iter().map(|&is_bent| !is_bent).collect();
        let samples = mesh.triangles.iter().map(|&triangle| {
            let mut samples = Vec::new();
            for [a, b, _] in sides(triangle) {
                let [from, to] = [a, b].map(|vertex| mesh.points[vertex as usize]);
                if !std::mem::replace(&mut is_sampled[a as usize], true) {
                    samples.push(from);
                }
                if a < b && is_bent[a as usize] && is_bent[b as usize] {
                    let parts = (from.distance(to) / (5.0 * tolerance)).ceil().min(4.0);
                    samples.extend((1..parts as u32).map(|i| from.lerp(to, f64::from(i) / parts)));
                }
            }
            samples
        });
        Self {
            limit: MARGIN * tolerance,
            original: TriangleBvh::new(mesh),
            samples: samples.collect(),
            deviations: vec![0.0; mesh.triangles.len()],
            reassigned: Vec::new(),
            deviation: 0.0,
        }
    }

    /// Whether both distances hold after an edit that moves the surface by about `shift`.
    pub(super) fn allows(&mut self, edit: &Edit, shift: f64) -> bool {
        let deviations = edit.old.iter().map(|&index| self.deviations[index as usize]);
        self.deviation = deviations.fold(0.0, f64::max) + shift;
        let Some(is_close) = self.cover_samples(edit) else { return false };
        // Small triangles that pass close by every sample can stray only at a corner.
        let is_close =
            is_close && edit.new.iter().all(|facet| facet.bounds.size() < 12.0 * self.limit);
        self.deviation < self.limit
            || (self.corners_stay_near(edit) && (is_close || self.stays_near(edit)))
    }

    /// Records the edit that [`Self::allows`] has just accepted.
    pub(super) fn apply(&mut self, edit: &Edit) {
        for &index in &edit.old {
            self.samples[index as usize].clear();
            self.deviations[index as usize] = self.deviation;
        }
        for &(slot, sample) in &self.reassigned {
            self.samples[edit.old[slot] as usize].push(sample);
        }
    }

    /// Assigns each sample to a new triangle within the limit, or returns `None` if one has none.
    /// The flag says whether all are within half the limit.
    fn cover_samples(&mut self, edit: &Edit) -> Option<bool> {
        let mut is_close = true;
        let limit = self.limit * self.limit;
        self.reassigned.clear();
        for (slot, &index) in edit.old.iter().enumerate() {
            let mut guess = slot % edit.new.len();
            for &sample in &self.samples[index as usize] {
                let mut nearest = limit;
                for other in (guess..edit.new.len()).chain(0..guess) {
                    let facet = &edit.new[other];
                    if facet.bounds.distance_squared(sample) < nearest {
                        let squared =
                            nearest_on_triangle(sample, facet.corners).distance_squared(sample);
                        if squared < nearest {
                            (nearest, guess) = (squared, other);
                        }
                        // Any triangle that is this near will do.
                        if nearest < 0.25 * limit {
                            break;
                        }
                    }
                }
                if nearest >= limit {
                    return None;
                }
                is_close &= nearest < 0.25 * limit;
                self.reassigned.push((guess, sample));
            }
        }
        Some(is_close)
    }

    /// Only a corner that all new triangles share can have moved.
    fn corners_stay_near(&self, edit: &Edit) -> bool {
        let first = &edit.new[0];
        let is_hub =
            |&i: &usize| edit.new.iter().all(|facet| facet.vertices.contains(&first.vertices[i]));
        (0..3).filter(is_hub).all(|i| self.original.is_within(first.corners[i], self.limit))
    }

    fn stays_near(&self, edit: &Edit) -> bool {
        let is_near = |point| self.original.is_within(point, self.limit);

        edit.new.iter().all(|facet| {
            let side_is_near = |i: usize| {
                let (from, to) = (facet.corners[i], facet.corners[(i + 1) % 3]);
                let parts = 2.0 * (from.distance(to) / (10.0 * self.limit)).ceil().min(8.0);
                let is_shared = edit.new.iter().any(|other| {
                    other.vertices < facet.vertices
                        && [i, (i + 1) % 3]
                            .iter()
                            .all(|&k| other.vertices.contains(&facet.vertices[k]))
                });
                is_shared || (1..parts as u32).all(|k| is_near(from.lerp(to, f64::from(k) / parts)))
            };
            is_near(facet.corners.iter().sum::<DVec3>() / 3.0) && (0..3).all(side_is_near)
        })
    }
}

/// For each vertex, whether its triangles lie in more than one plane.
fn bent_vertices(mesh: &SurfaceMesh) -> Vec<bool> {
    let mut first_normals = vec![None; mesh.points.len()];
    let mut is_bent = vec![false; mesh.points.len()];
    for triangle in &mesh.triangles {
        let normal = area_normal(triangle.map(|v| mesh.points[v as usize])).normalize_or_zero();
        for &vertex in triangle {
            let first = *first_normals[vertex as usize].get_or_insert(normal);
            is_bent[vertex as usize] |= first.dot(normal) < 1.0 - 1e-7;
        }
    }
    is_bent
}
