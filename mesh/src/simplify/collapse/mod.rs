//! Edge collapses in rounds, cheapest first, with edge flips that remove needles (thin triangles).
//!
//! Lengths are shares of the model's size.

mod needles;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::hausdorff::HausdorffBound;
use super::quadric::Quadric;
use super::shape::{NEEDLE, worst_quality, would_fold};
use crate::SurfaceMesh;
use crate::spatial::{Edit, Editor, Facet, area_normal, sides};

/// An edit that moves the surface by less than this cannot make it cross itself.
const FLAT: f64 = 1e-7;
/// The weight of an edge's length in its cost, so that flat regions thin out evenly.
const LENGTH_COST: f64 = 1e-6;
/// Below this error, the order of collapses hardly matters.
const NEGLIGIBLE: f64 = 1e-3;
/// The share of the volume that all edits together may gain or lose.
const VOLUME_SLACK: f64 = 0.003;
/// An edge with more triangles at its ends waits for its neighbours, which bounds an edit's work.
const MAX_TRIANGLES: usize = 48;

pub(super) struct Simplifier {
    editor: Editor,
    hausdorff: Option<HausdorffBound>,
    tolerance: f64,
    longest_edge: f64,
    /// The least quality of a new triangle, unless it replaces a worse one.
    needle: f64,
    quadrics: Vec<Quadric>,
    /// Whether each vertex is on a border or non-manifold. Such vertices do not move.
    is_fixed: Vec<bool>,
    is_closed: bool,
    /// The sum of the quadrics' weights.
    area: f64,
    round: u32,
    /// The last round in which a triangle at each vertex changed.
    changed: Vec<u32>,
    /// The round in which an edge was refused. It waits until something near it changes.
    refused: FxHashMap<[u32; 2], u32>,
    volume_change: f64,
    volume_slack: f64,
    edit: Edit,
    /// The triangles that `edit` replaces.
    old: Vec<Facet>,
}

impl Simplifier {
    pub(super) fn new(mesh: SurfaceMesh, tolerance: Option<f64>, longest_edge: f64) -> Self {
        let hausdorff = tolerance.map(|tolerance| HausdorffBound::new(&mesh, tolerance));
        let vertices = mesh.points.len();
        let editor = Editor::new(mesh);
        let (mut quadrics, mut volume) = (vec![Quadric::ZERO; vertices], 0.0);
        for index in editor.indices() {
            let quadric = Quadric::of_triangle(editor.corners(index));
            for vertex in editor.triangle(index) {
                quadrics[vertex as usize] = quadrics[vertex as usize] + quadric;
            }
            volume += cone(editor.corners(index));
        }
        let area = quadrics.iter().map(Quadric::weight).sum();
        let is_fixed: Vec<_> =
            (0..vertices as u32).map(|vertex| !editor.is_interior(vertex)).collect();
        Self {
            is_closed: !is_fixed.contains(&true),
            is_fixed,
            editor,
            hausdorff,
            tolerance: tolerance.unwrap_or(f64::INFINITY),
            longest_edge,
            needle: NEEDLE,
            quadrics,
            area,
            round: 0,
            changed: vec![0; vertices],
            refused: FxHashMap::default(),
            volume_change: 0.0,
            volume_slack: VOLUME_SLACK * volume.abs() + 1e-12,
            edit: Edit::default(),
            old: Vec::new(),
        }
    }

    /// Collapses edges until `target` triangles are left or no edge may go.
    pub(super) fn run(mut self, target: Option<usize>) -> SurfaceMesh {
        self.reduce(target.unwrap_or(0));
        if let Some(target) = target {
            // A count that the user asked for comes before the shape of the triangles.
            self.needle = 0.1 * NEEDLE;
            self.refused.clear();
            self.reduce(target);
        }
        self.editor.into_mesh()
    }

    fn reduce(&mut self, target: usize) {
        let mut is_merged = vec![false; self.changed.len()];
        while self.editor.count() > target {
            self.round += 1;
            let mut edges = self.candidates();
            if edges.is_empty() {
                break;
            }
            // The costlier edges wait for a later round, in which cheaper ones may have appeared.
            let order =
                |a: &(f64, [u32; 2]), b: &(f64, [u32; 2])| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
            let last = (edges.len() / 2).max(edges.len().min(8) - 1);
            let max_cost = edges.select_nth_unstable_by(last, order).1.0;
            if max_cost > NEGLIGIBLE * NEGLIGIBLE * self.area / self.editor.count() as f64 {
                edges[..last].sort_unstable_by(order);
            } else {
                // Vertex order has better cache locality.
                edges[..=last].sort_unstable_by_key(|edge| edge.1);
            }
            is_merged.fill(false);
            for &(_, edge @ [a, b]) in &edges[..=last] {
                if self.editor.count() <= target || is_merged[a as usize] || is_merged[b as usize] {
                    continue;
                }
                if self.collapse(a, b, max_cost) {
                    (is_merged[a as usize], is_merged[b as usize]) = (true, true);
                } else {
                    self.refused.insert(edge, self.round);
                }
            }
            self.mend_needles();
        }
    }

    /// The edges that are worth a try, with their costs.
    fn candidates(&self) -> Vec<(f64, [u32; 2])> {
        let edges = self.editor.indices().flat_map(|index| sides(self.editor.triangle(index)));
        let priced = edges.filter(|[a, b, _]| a < b).filter_map(|[a, b, _]| {
            let changed = self.changed[a as usize].max(self.changed[b as usize]);
            if self.refused.get(&[a, b]).is_some_and(|&round| round > changed) {
                return None;
            }
            let [from, to] = [a, b].map(|vertex| self.editor.point(vertex));
            let quadric = self.quadrics[a as usize] + self.quadrics[b as usize];
            let error = quadric.error(match [a, b].map(|vertex| self.is_fixed[vertex as usize]) {
                [false, false] => quadric.minimum(from.midpoint(to), None),
                [true, false] => from,
                [false, true] => to,
                [true, true] => return None,
            });
            let squared = from.distance_squared(to);
            (error <= quadric.weight() * self.tolerance * self.tolerance)
                .then_some((error + LENGTH_COST * squared * squared, [a, b]))
        });
        priced.collect()
    }

    /// Tries the optimal position for the merged vertex, then either end if it costs at most `max_cost`.
    fn collapse(&mut self, a: u32, b: u32, max_cost: f64) -> bool {
        let [kept, gone] = if self.is_fixed[b as usize] { [b, a] } else { [a, b] };
        if !self.stays_manifold(kept, gone) {
            return false;
        }
        let quadric = self.quadrics[a as usize] + self.quadrics[b as usize];
        let ends = [kept, gone].map(|vertex| self.editor.point(vertex));
        self.editor.plan_merge(kept, gone, ends[0], &mut self.edit);
        self.cache_old();
        let positions = if self.is_fixed[kept as usize] {
            [Some(ends[0]), None, None]
        } else {
            let best = quadric.minimum(ends[0].midpoint(ends[1]), Some(self.same_volume()));
            let [first, second] = ends.map(|end| (quadric.error(end) <= max_cost).then_some(end));
            [Some(best), first, second]
        };
        let min_quality = self.needle.min(worst_quality(&self.old));
        let is_done = positions
            .into_iter()
            .flatten()
            .any(|position| self.merge(kept, gone, position, min_quality));
        if is_done {
            self.quadrics[kept as usize] = quadric;
        }
        is_done
    }

    /// The plane of positions at which the merged vertex preserves the volume (Lindstrom and Turk,
    /// "Fast and memory efficient polygonal simplification", 1998).
    fn same_volume(&self) -> (DVec3, f64) {
        let normal = self.old.iter().map(|facet| area_normal(facet.corners)).sum();
        (normal, 6.0 * self.old.iter().map(|facet| cone(facet.corners)).sum::<f64>())
    }

    /// Merges `gone` into `kept` at `position`, if that breaks no rule. `self.old` are their triangles.
    fn merge(&mut self, kept: u32, gone: u32, position: DVec3, min_quality: f64) -> bool {
        self.editor.plan_merge(kept, gone, position, &mut self.edit);
        let height = |old: &Facet| old.normal.dot(position - old.corners[0]).abs();
        self.edit.new.iter().zip(&self.old).all(|(new, old)| new.normal.dot(old.normal) > 0.0)
            && worst_quality(&self.edit.new) >= min_quality
            && self.commit(self.old.iter().map(height).fold(0.0, f64::max))
    }

    /// The link condition: the ends have no neighbour in common but the two beside the edge.
    fn stays_manifold(&self, kept: u32, gone: u32) -> bool {
        let (staying, going) = (self.editor.fan(kept), self.editor.fan(gone));
        let rim = going.iter().flat_map(|&index| sides(self.editor.triangle(index)));
        let common = rim.filter(|side| side[2] == gone && side[0] != kept).filter(|side| {
            staying.iter().any(|&index| self.editor.triangle(index).contains(&side[0]))
        });
        // Two vertices with three triangles each are half of a tetrahedron.
        (7..=MAX_TRIANGLES).contains(&(staying.len() + going.len())) && common.count() == 2
    }

    fn cache_old(&mut self) {
        self.old.clear();
        self.old.extend(self.edit.old.iter().map(|&index| self.editor.facet(index)));
    }

    /// Applies the edit, which moves the surface by about `shift`, if it breaks no rule.
    fn commit(&mut self, shift: f64) -> bool {
        let edit = &self.edit;
        let volume = |facets: &[Facet]| facets.iter().map(|facet| cone(facet.corners)).sum::<f64>();
        let volume_change = self.volume_change + volume(&edit.new) - volume(&self.old);
        let is_short = |facet: &Facet| {
            let [a, b, c] = facet.corners;
            [b - a, c - b, a - c]
                .iter()
                .all(|side| side.length_squared() <= self.longest_edge * self.longest_edge)
        };
        let is_sound = volume_change.abs() <= self.volume_slack
            && edit.new.iter().all(is_short)
            && self.hausdorff.as_mut().is_none_or(|hausdorff| hausdorff.allows(edit, shift))
            && (shift < FLAT
                || (self.is_closed && self.editor.is_single_layer(edit))
                || !(would_fold(&self.editor, edit, &self.old) || self.editor.would_cross(edit)));
        if is_sound {
            self.editor.apply(edit);
            self.hausdorff.iter_mut().for_each(|hausdorff| hausdorff.apply(edit));
            self.volume_change = volume_change;
            for vertex in edit.new.iter().flat_map(|facet| facet.vertices) {
                self.changed[vertex as usize] = self.round;
            }
        }
        is_sound
    }
}

/// The signed volume between a triangle and the origin.
fn cone([a, b, c]: [DVec3; 3]) -> f64 {
    a.dot(area_normal([a, b, c])) / 6.0
}
