//! The shape of triangles and of the creases between them.

use glam::DVec3;

use crate::spatial::{Edit, Editor, Facet, area_normal, sides};

/// No edit makes a triangle of lower [`quality`], unless it replaces a worse one. A right triangle
/// with an angle of 10 degrees has this.
pub(super) const NEEDLE: f64 = 0.3;
/// No edit makes the normals of neighbours differ more (135 degrees), unless they did before.
const MIN_CREASE_COS: f64 = -0.7;

/// A triangle's quality: 1 if it is equilateral, 0 if it has no area.
pub(super) fn quality([a, b, c]: [DVec3; 3]) -> f64 {
    let squares = a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a);
    12.0_f64.sqrt() * area_normal([a, b, c]).length() / squares.max(f64::MIN_POSITIVE)
}

pub(super) fn worst_quality(facets: &[Facet]) -> f64 {
    facets.iter().map(|facet| quality(facet.corners)).fold(1.0, f64::min)
}

/// Whether the edit, which replaces `old`, would fold the surface back on itself.
pub(super) fn would_fold(editor: &Editor, edit: &Edit, old: &[Facet]) -> bool {
    let new = sharpest_crease(editor, &edit.new);
    new < MIN_CREASE_COS && new < sharpest_crease(editor, old) - 1e-6
}

/// The least dot product of normals across a side of one of the facets.
fn sharpest_crease(editor: &Editor, facets: &[Facet]) -> f64 {
    let mut min_cos = 1.0_f64;
    for facet in facets {
        for [a, b, _] in sides(facet.vertices) {
            let has_side = |other: &&Facet| sides(other.vertices).iter().any(|s| s[..2] == [b, a]);
            let across = facets.iter().find(has_side).map(|other| other.normal).or_else(|| {
                let (index, _) = editor.left_of(b, a)?;
                Some(editor.normal(index))
            });
            min_cos = min_cos.min(across.map_or(1.0, |normal| normal.dot(facet.normal)));
        }
    }
    min_cos
}
