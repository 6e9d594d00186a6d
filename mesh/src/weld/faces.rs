//! Dropping triangles that have no area or repeat another.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::WeldReport;
use crate::spatial::sides;

/// The triangles worth keeping.
pub(super) fn mend(
    points: &[DVec3],
    triangles: impl Iterator<Item = [u32; 3]>,
    report: &mut WeldReport,
) -> Vec<[u32; 3]> {
    let (mut kept, mut flat) = (Vec::new(), Vec::new());
    let mut seen = FxHashSet::default();
    for triangle @ [a, b, c] in triangles {
        let mut sorted = triangle;
        sorted.sort_unstable();
        if a == b || b == c || c == a {
            report.degenerate_triangles += 1;
        } else if !seen.insert(sorted) {
            report.duplicate_triangles += 1;
        } else if let Some(rotated) = as_flat(points, triangle) {
            report.degenerate_triangles += 1;
            flat.push(rotated);
        } else {
            kept.push(triangle);
        }
    }
    if !flat.is_empty() {
        close_junctions(&mut kept, &flat);
    }
    kept
}

/// A triangle whose corners are in line to `f32` precision, turned to put the middle one last.
fn as_flat(points: &[DVec3], mut triangle: [u32; 3]) -> Option<[u32; 3]> {
    let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
    let lengths = DVec3::from([b - a, c - b, a - c].map(DVec3::length_squared));
    let limit = f64::from(f32::EPSILON) * lengths.max_element();
    triangle.rotate_left(lengths.max_position());
    ((b - a).cross(c - a).length() <= limit).then_some(triangle)
}

/// Splits the triangle across each flat one's long side at its middle corner.
fn close_junctions(triangles: &mut Vec<[u32; 3]>, flat: &[[u32; 3]]) {
    let mut owners = FxHashMap::default();
    for (index, &triangle) in triangles.iter().enumerate() {
        owners.extend(sides(triangle).map(|[from, to, apex]| ([from, to], (index, apex))));
    }
    let flat_sides: FxHashSet<_> =
        flat.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let mut waiting: FxHashMap<_, _> =
        flat.iter().map(|&[a, b, middle]| ([a, b], middle)).collect();
    // Splitting a side can give a neighbour to the long side of another flat triangle.
    let mut stack: Vec<_> = flat.iter().map(|&[a, b, _]| [a, b]).collect();
    while let Some([a, b]) = stack.pop() {
        let (Some(&middle), Some(&(index, apex))) = (waiting.get(&[a, b]), owners.get(&[b, a]))
        else {
            continue;
        };
        let exists = |side| owners.contains_key(&side) || flat_sides.contains(&side);
        let is_junction = exists([a, middle]) && exists([middle, b]);
        if !is_junction || apex == middle || exists([apex, middle]) || exists([middle, apex]) {
            continue;
        }
        waiting.remove(&[a, b]);
        owners.remove(&[b, a]);
        triangles[index] = [b, middle, apex];
        triangles.push([middle, a, apex]);
        for half in [index, triangles.len() - 1] {
            owners.extend(sides(triangles[half]).map(|[from, to, far]| ([from, to], (half, far))));
        }
        stack.extend([[middle, b], [a, middle]]);
    }
}
