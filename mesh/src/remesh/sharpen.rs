//! Gives a contour back the edges, corners and tips that fall between the grid's nodes.
//!
//! Edges follow Kobbelt, Botsch, Schwanecke and Seidel, "Feature sensitive surface extraction from volume
//! data", 2001. A change that would make the surface cross itself is left out. All lengths are in cells.

use glam::{DMat3, DVec3};

use super::contour::{Contour, SHARP};
use super::field::Field;
use crate::SurfaceMesh;
use crate::spatial::{Edit, Editor, area_normal, nearest_on_triangle, sides};

/// How far a vertex may move to a sharp edge.
const EDGE_REACH: f64 = 2.0;
/// How far a vertex may move to a tip.
const TIP_REACH: f64 = 4.0;
/// A vertex of the model may stay this far outside.
const TIP_SLACK: f64 = 0.3;

struct Sharpener {
    editor: Editor,
    normals: Vec<Option<DVec3>>,
    edit: Edit,
}

/// `tips` are the model's vertices.
pub(super) fn sharpen(contour: Contour, field: &mut Field, tips: &[DVec3]) -> SurfaceMesh {
    let Contour { mesh, normals, mut hubs } = contour;
    let mut is_moved = vec![false; normals.len()];
    let mut sharpener = Sharpener { editor: Editor::new(mesh), normals, edit: Edit::default() };
    hubs.retain(|&hub| !sharpener.editor.fan(hub).is_empty() && sharpener.raise(hub, field));
    hubs.iter().for_each(|&hub| is_moved[hub as usize] = true);
    // One flip can make room for another.
    for _ in 0..2 {
        hubs.iter().for_each(|&hub| sharpener.join(hub, &is_moved));
    }
    let mut tips: Vec<_> = tips
        .iter()
        .filter(|tip| field.signs(tip.floor().as_ivec3()) != u8::MAX)
        .filter_map(|&tip| Some((sharpener.shortfall(tip)?.0, tip)))
        .collect();
    // Take the farthest tip first: reaching it often covers the others.
    tips.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut is_tip = vec![false; is_moved.len()];
    tips.into_iter().for_each(|(_, tip)| sharpener.reach(tip, &mut is_tip));
    sharpener.editor.into_mesh()
}

impl Sharpener {
    /// The sides of the polygon round a vertex.
    fn rim(&self, hub: u32) -> Vec<[u32; 3]> {
        let sides = self.editor.fan(hub).iter().flat_map(|&i| sides(self.editor.triangle(i)));
        sides.filter(|side| side[2] == hub).collect()
    }

    /// Moves a hub to where the tangent planes round it meet.
    fn raise(&mut self, hub: u32, field: &Field) -> bool {
        const DAMPING: f64 = 0.02;
        let middle = self.editor.point(hub);
        let (mut matrix, mut target) = (DMat3::ZERO, DVec3::ZERO);
        for [vertex, ..] in self.rim(hub) {
            let n = self.normals[vertex as usize].unwrap_or_default();
            matrix += DMat3::from_cols(n * n.x, n * n.y, n * n.z);
            target += n * n.dot(self.editor.point(vertex) - middle);
        }
        // Damped steps converge across an edge and do not move along it.
        let inverse = (matrix + DMat3::IDENTITY * DAMPING).inverse();
        let shift = (0..6).fold(DVec3::ZERO, |shift, _| inverse * (target + DAMPING * shift));
        let intersection = middle + shift.clamp_length_max(EDGE_REACH);
        let Some((_, position, _)) = field.boundary.nearest_within(intersection, 1.0) else {
            return false;
        };
        self.editor.plan_merge(hub, hub, position, &mut self.edit);
        let faces_out = self.edit.new.iter().all(|facet| {
            let mut normals = facet.vertices.iter().filter_map(|&v| self.normals[v as usize]);
            match (normals.next(), normals.next()) {
                (Some(a), Some(b)) if a.dot(b) >= SHARP => facet.normal.dot(a + b) > 0.0,
                _ => true,
            }
        });
        faces_out && self.commit()
    }

    /// Flips the edges that cut across the sharp edge between this hub and its neighbours.
    fn join(&mut self, hub: u32, is_hub: &[bool]) {
        for [a, b, _] in self.rim(hub) {
            let (Some(at_a), Some(at_b)) = (self.normals[a as usize], self.normals[b as usize])
            else {
                continue;
            };
            if at_a.dot(at_b) < SHARP
                && self.editor.left_of(b, a).is_some_and(|(_, apex)| is_hub[apex as usize])
                && self.editor.plan_flip(a, b, &mut self.edit)
                && self.edit.new[0].normal.dot(at_a) > 0.5
                && self.edit.new[1].normal.dot(at_b) > 0.5
            {
                self.commit();
            }
        }
    }

    /// How far a point is outside and the nearest triangle, if that is more than the slack.
    fn shortfall(&self, tip: DVec3) -> Option<(f64, u32)> {
        let (distance, index, side) =
            self.nearest(tip, TIP_SLACK).or_else(|| self.nearest(tip, TIP_REACH))?;
        (distance > TIP_SLACK && side > 0.0).then_some((distance, index))
    }

    /// The distance to the nearest triangle within `radius`, its index, and a number that is
    /// positive outside.
    fn nearest(&self, point: DVec3, radius: f64) -> Option<(f64, u32, f64)> {
        let mut best: Option<(f64, u32, f64)> = None;
        self.editor.for_each_near(point, radius, |index| {
            let corners = self.editor.corners(index);
            let distance = nearest_on_triangle(point, corners).distance(point);
            let side = area_normal(corners).normalize_or_zero().dot(point - corners[0]);
            // Of triangles that share the nearest point, the one that faces it most tells the side.
            let is_better = best.map_or(distance <= radius, |(closest, _, other)| {
                distance < closest - 1e-9 || (distance < closest + 1e-9 && side.abs() > other.abs())
            });
            if is_better {
                best = Some((distance, index, side));
            }
        });
        best
    }

    /// Draws a vertex out to a point that the surface falls short of.
    fn reach(&mut self, tip: DVec3, is_tip: &mut [bool]) {
        let Some((_, index)) = self.shortfall(tip) else { return };
        let mut near: Vec<_> = self
            .editor
            .triangle(index)
            .into_iter()
            .flat_map(|v| self.rim(v))
            .map(|s| s[0])
            .collect();
        let distance = |vertex: &u32| self.editor.point(*vertex).distance_squared(tip);
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.cmp(b)));
        near.dedup();
        for vertex in near {
            self.editor.plan_merge(vertex, vertex, tip, &mut self.edit);
            if !is_tip[vertex as usize] && self.commit() {
                is_tip[vertex as usize] = true;
                return;
            }
        }
    }

    /// Applies the edit unless it leaves a triangle without area or one that crosses another.
    fn commit(&mut self) -> bool {
        let is_sound = self.edit.new.iter().all(|facet| area_normal(facet.corners).length() > 1e-6)
            && !self.editor.would_cross(&self.edit);
        if is_sound {
            self.editor.apply(&self.edit);
        }
        is_sound
    }
}
