//! Winds the parts of a surface outwards, so that their winding numbers add up and do not cancel.

use super::patch::{self, Patch, Visibility};
use crate::SurfaceMesh;
use crate::spatial::{Bounds, TriangleBvh};

/// A patch is a sheet if this share of the rays from each of its sides escapes.
const SHEET_ESCAPES: f64 = 0.4;
/// A side is hidden if a smaller share of its rays escapes.
const HIDDEN_ESCAPES: f64 = 0.02;

/// The role of a patch in the solid.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The patch bounds the solid from outside, or bounds a cavity.
    Boundary,
    /// The patch is closed, and wholly inside another part.
    Buried,
    /// The patch has air on both sides or solid on both, and would only disturb the winding number.
    Sheet,
}

/// Rewinds the triangles of a welded mesh, and says what each patch is.
pub(super) fn orient(mesh: &mut SurfaceMesh) -> Vec<(Patch, Role)> {
    let mut patches = patch::split(mesh);
    let verdicts = match &patches[..] {
        [only] if only.is_closed => vec![(Role::Boundary, only.volume < 0.0)],
        _ => classify(mesh, &patches),
    };
    for (patch, _) in patches.iter_mut().zip(&verdicts).filter(|(_, verdict)| verdict.1) {
        patch.triangles.iter().for_each(|&index| mesh.triangles[index as usize].swap(1, 2));
        patch.volume = -patch.volume;
    }
    patches.into_iter().zip(verdicts.into_iter().map(|verdict| verdict.0)).collect()
}

/// The role of each patch, and whether to flip it.
fn classify(mesh: &SurfaceMesh, patches: &[Patch]) -> Vec<(Role, bool)> {
    let bvh = TriangleBvh::new(mesh);
    let area = patches.iter().map(|patch| patch.area).sum();
    let visibilities: Vec<_> =
        patches.iter().map(|patch| patch.visibility(mesh, &bvh, area)).collect();
    let all = || patches.iter().zip(&visibilities);
    // Visible objects that stand inside a surface which faces them, like furniture in a room.
    let furniture = all().filter(|(patch, visibility)| {
        let in_view = visibility.front_escapes >= HIDDEN_ESCAPES;
        patch.is_closed && patch.volume > 0.0 && in_view && visibility.mean_winding < 0.0
    });
    let furniture = Bounds::of(furniture.map(|(patch, _)| patch.bounds.centre()));
    let verdict = |(patch, visibility): (&Patch, &Visibility)| {
        if patch.is_closed {
            classify_closed(patch, visibility)
        } else {
            classify_open(patch, visibility, furniture)
        }
    };
    all().map(verdict).collect()
}

/// A closed patch is a cavity if it is hidden within a part that is wound the other way.
fn classify_closed(patch: &Patch, visibility: &Visibility) -> (Role, bool) {
    let inward = patch.volume < 0.0;
    // The other patches' winding number on this one, positive if they are oriented as it is.
    let ([min, max], escapes) = if inward {
        ([-visibility.max_winding - 0.5, -visibility.min_winding - 0.5], visibility.back_escapes)
    } else {
        ([visibility.min_winding - 0.5, visibility.max_winding - 0.5], visibility.front_escapes)
    };
    if max < -0.5 && escapes < HIDDEN_ESCAPES {
        (Role::Boundary, !inward)
    } else {
        (if min > 0.5 { Role::Buried } else { Role::Boundary }, inward)
    }
}

/// An open patch faces the side from which more rays escape (Takayama, Jacobson, Kavan and Sorkine-Hornung, "A
/// simple method for correcting facet orientations in polygon meshes based on ray casting", 2014).
fn classify_open(patch: &Patch, visibility: &Visibility, furniture: Bounds) -> (Role, bool) {
    let (front, back) = (visibility.front_escapes, visibility.back_escapes);
    // The winding number is a half on a boundary, and one on a wall inside the solid.
    if front.max(back) < HIDDEN_ESCAPES {
        let role = if visibility.mean_winding.abs() > 0.75 { Role::Sheet } else { Role::Boundary };
        return (role, visibility.mean_winding < 0.0);
    }
    let is_wrapped = visibility.min_winding > 0.75 || visibility.max_winding < -0.75;
    let is_inner_wall = is_wrapped && front.max(back) < SHEET_ESCAPES;
    let is_fin = visibility.mean_winding.abs() < 0.15 && front.min(back) > 0.1;
    let inward = back > front;
    let is_room = inward && front > 0.05 && patch.bounds.overlaps(furniture);
    let is_sheet = is_room || is_inner_wall || is_fin || front.min(back) >= SHEET_ESCAPES;
    (if is_sheet { Role::Sheet } else { Role::Boundary }, inward)
}
