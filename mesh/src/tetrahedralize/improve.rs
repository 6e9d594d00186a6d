//! Rids a mesh of slivers, and of the boundary vertices that only the Delaunay mesh needed.

use std::ops::Range;

use super::editable::{Edit, EditableMesh, OUTSIDE, sides};
use super::envelope::Envelope;
use super::geometry::{at, centroid, rounded, thinnest};
use super::target::Target;
use super::{Limits, VOLUME_TOLERANCE};
use crate::TetMesh;

/// A tetrahedron of this quality is left alone.
const GOOD: f64 = 0.2;
/// Below this quality, a tetrahedron justifies a new interior vertex.
const FAIR: f64 = 0.12;
/// Below this quality, a tetrahedron justifies moving or merging the surface's vertices.
const POOR: f64 = 0.06;
/// Below this quality, a tetrahedron may use most of the volume tolerance.
const FLAT: f64 = 0.01;
/// Bending to a radius `r` turns a tetrahedron of length `l` over if it is thinner than
/// `l^2 / 8r`. This is the radius to withstand, in model sizes.
const BEND_RADIUS: f64 = 0.5;
/// Edges shorter than this fraction of the model's size are not cut for bending, which bounds the
/// vertices added.
const LONG_EDGE: f64 = 0.125;

/// Vertices beyond `surface`'s count are Steiner points. Those on the boundary are removed where possible.
pub(super) fn improve(
    mesh: TetMesh,
    boundary: Vec<[u32; 3]>,
    surface: &Target,
    limits: Limits,
) -> TetMesh {
    let ours = surface.mesh.points.len() as u32..mesh.points.len() as u32;
    let envelope = Envelope::new(surface, limits, mesh.volume());
    let edits_left = 8 * mesh.tets.len() + 20_000;
    let mut this = Improver { mesh: EditableMesh::new(mesh, boundary), envelope, edits_left };
    this.thin_out(ours.clone());
    this.mend_all(GOOD);
    this.thin_out(ours);
    for _ in 0..8 {
        if !this.cut_long_and_thin(limits.model_size) {
            break;
        }
        this.mend_all(GOOD);
    }
    this.mend_all(POOR);
    this.mesh.into_mesh()
}

struct Improver<'a> {
    mesh: EditableMesh,
    envelope: Envelope<'a>,
    edits_left: usize,
}

impl Improver<'_> {
    /// Merges boundary vertices into their neighbours, unless that makes poor tetrahedra.
    fn thin_out(&mut self, vertices: Range<u32>) {
        for vertex in vertices.rev() {
            if self.mesh.is_on_boundary(vertex) {
                let floor = self.mesh.min_quality(self.mesh.star(vertex)).clamp(1e-4, POOR);
                let targets = self.mesh.neighbours(vertex).into_iter();
                let edits = targets.filter_map(|to| self.mesh.collapse(vertex, to, floor));
                self.apply_best(edits.collect(), GOOD);
            }
        }
    }

    /// Bisects the tetrahedra that bending would turn over, and says whether there were any.
    fn cut_long_and_thin(&mut self, model_size: f64) -> bool {
        let mut edges = Vec::new();
        for &tet in self.mesh.tets.iter().filter(|tet| !tet.contains(&OUTSIDE)) {
            let (length, edge) = self.longest_edge(tet);
            let thickness = thinnest(at(&self.mesh.points, tet)).1;
            if length > LONG_EDGE * model_size
                && self.mesh.quality_of(tet) < GOOD
                && length * length > 8.0 * BEND_RADIUS * model_size * thickness
            {
                edges.push((length, edge));
            }
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut any = false;
        for (_, edge) in edges {
            let edit = self.mesh.bisect(edge);
            if !edit.removed.is_empty() && edit.quality > 0.0 {
                any |= self.apply_best(vec![edit], 0.0).is_some();
            }
        }
        any
    }

    /// Works on every tetrahedron below the quality `goal`, worst first, then on those it made.
    fn mend_all(&mut self, goal: f64) {
        let mut pending: Vec<_> = (0..self.mesh.tets.len() as u32).collect();
        while !pending.is_empty() {
            let qualities = pending.drain(..).map(|tet| (self.mesh.qualities[tet as usize], tet));
            let mut bad: Vec<_> = qualities.filter(|&(quality, _)| quality < goal).collect();
            bad.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            bad.dedup();
            for (quality, tet) in bad {
                if self.mesh.qualities[tet as usize] == quality && self.edits_left > 0 {
                    pending.extend(self.mend(tet).unwrap_or_default());
                }
            }
        }
    }

    /// Tries the edits that cost least in vertices and accuracy first.
    fn mend(&mut self, index: u32) -> Option<Vec<u32>> {
        let tet = self.mesh.tets[index as usize];
        let quality = self.mesh.qualities[index as usize];
        let corners = at(&self.mesh.points, tet);
        let gain = |factor: f64| (factor * quality).max(1e-7);
        let attempts = if quality < POOR {
            5
        } else if quality < FAIR {
            3
        } else {
            2
        };
        (0..attempts).find_map(|attempt| {
            let (mesh, floor) = (&self.mesh, gain(1.1));
            let ends =
                |boundary| tet.into_iter().filter(move |&v| mesh.is_on_boundary(v) == boundary);
            let merges = |boundary, floor| {
                let pairs = ends(boundary).flat_map(|from| tet.map(|to| (from, to)));
                pairs
                    .filter(|(from, to)| from != to)
                    .filter_map(move |(from, to)| mesh.collapse(from, to, floor))
            };
            let edits = match attempt {
                0 => {
                    let flips = sides(tet).map(|edge| mesh.remove_edge(edge, floor));
                    flips.into_iter().flatten().chain(merges(false, floor)).collect()
                }
                1 => {
                    let cones = (0..4).filter_map(|i| mesh.cone(index, tet[i], corners[i], floor));
                    cones
                        .chain(ends(false).filter_map(|v| mesh.relocate(v, |p| p, floor)))
                        .collect()
                }
                2 => {
                    let across = thinnest(corners).0 * self.longest_edge(tet).0;
                    let apexes = [0.0, 0.15, -0.15, 0.4, -0.4]
                        .map(|along| rounded(centroid(&corners) + along * across));
                    let cone = |apex| mesh.cone(index, mesh.spare_vertex(), apex, gain(1.3));
                    apexes.into_iter().filter_map(cone).collect()
                }
                3 => merges(true, floor).collect(),
                _ => {
                    let confine = |point| self.envelope.confine(point);
                    ends(true).filter_map(|v| mesh.relocate(v, confine, gain(1.5))).collect()
                }
            };
            self.apply_best(edits, quality)
        })
    }

    /// Makes the best of the edits that the envelope allows, for a tetrahedron of this quality.
    fn apply_best(&mut self, mut edits: Vec<Edit>, quality: f64) -> Option<Vec<u32>> {
        // The worse the tetrahedron, the more of the volume tolerance is kept for it.
        let share = if quality < FLAT {
            0.9
        } else if quality < POOR {
            0.5
        } else {
            0.3
        };
        edits.sort_by(|a, b| b.quality.total_cmp(&a.quality));
        let apply = |edit| self.envelope.apply(&mut self.mesh, edit, share * VOLUME_TOLERANCE);
        let added = edits.iter().find_map(apply)?;
        self.edits_left = self.edits_left.saturating_sub(1);
        Some(added)
    }

    fn longest_edge(&self, tet: [u32; 4]) -> (f64, [u32; 2]) {
        let measured = sides(tet).map(|edge| {
            let [a, b] = at(&self.mesh.points, edge);
            (a.distance(b), edge)
        });
        measured.into_iter().fold(measured[0], |a, b| if b.0 > a.0 { b } else { a })
    }
}
