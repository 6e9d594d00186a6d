//! Cleans up a model's tetrahedra for use as a collision mesh.

use std::collections::{HashMap, HashSet};

use super::CookReport;
use crate::embed::position_key;
use crate::{MeshError, TetMesh};

/// A tetrahedron is flat when its volume is less than this, over its longest edge cubed.
const FLAT: f64 = 1e-13;
/// The threshold for a tetrahedron that is simulated, in `f32`. A regular one has 0.118.
const FLAT_TO_SIMULATE: f64 = 1e-6;

/// Merges coincident vertices, drops repeated and flat tetrahedra, and orients the rest positively.
pub(super) fn mend(
    mesh: &TetMesh,
    simulated: bool,
    report: &mut CookReport,
) -> Result<TetMesh, MeshError> {
    let mut first_at = HashMap::with_capacity(mesh.points.len());
    let first: Vec<u32> = (0..)
        .zip(&mesh.points)
        .map(|(vertex, &point)| *first_at.entry(position_key(point)).or_insert(vertex))
        .collect();
    let mut seen = HashSet::with_capacity(mesh.tets.len());
    let is_new = |&(mut tet): &[u32; 4]| {
        tet.sort_unstable();
        seen.insert(tet)
    };
    let tets = mesh.tets.iter().map(|tet| tet.map(|v| first[v as usize])).filter(is_new).collect();
    let mut mended = TetMesh { points: mesh.points.clone(), tets };
    let flipped =
        drop_flat_and_orient(&mut mended, if simulated { FLAT_TO_SIMULATE } else { FLAT })?;
    report.add(format_args!(
        "tetrahedra: {} vertices merged, {} flat or repeated ones dropped, {flipped} turned over",
        mesh.points.len() - first_at.len(),
        mesh.tets.len() - mended.tets.len(),
    ));
    drop_unused_vertices(&mut mended);
    Ok(mended)
}

/// Returns the number of inverted tetrahedra that were flipped.
fn drop_flat_and_orient(mesh: &mut TetMesh, flat: f64) -> Result<usize, MeshError> {
    let mut tets = std::mem::take(&mut mesh.tets);
    let mut flipped = 0;
    tets.retain_mut(|tet| {
        let [a, b, c, d] = tet.map(|vertex| mesh.points[vertex as usize]);
        let edges = [b - a, c - a, d - a, c - b, d - b, d - c];
        let longest = edges.iter().map(|edge| edge.length()).fold(0.0, f64::max);
        let volume = mesh.signed_volume(*tet);
        let keep = volume.abs() > flat * longest.powi(3);
        if keep && volume < 0.0 {
            tet.swap(0, 1);
            flipped += 1;
        }
        keep
    });
    if tets.is_empty() {
        return Err(MeshError::NoVolume("it has no tetrahedra, or only flat ones".into()));
    }
    mesh.tets = tets;
    Ok(flipped)
}

/// The remaining vertices keep their order.
pub(super) fn drop_unused_vertices(mesh: &mut TetMesh) {
    let mut used = vec![false; mesh.points.len()];
    mesh.tets.as_flattened().iter().for_each(|&vertex| used[vertex as usize] = true);
    let mut new_index = vec![0; used.len()];
    let mut count = 0;
    for vertex in (0..used.len()).filter(|&vertex| used[vertex]) {
        mesh.points[count] = mesh.points[vertex];
        new_index[vertex] = count as u32;
        count += 1;
    }
    mesh.points.truncate(count);
    mesh.tets.as_flattened_mut().iter_mut().for_each(|v| *v = new_index[*v as usize]);
}
