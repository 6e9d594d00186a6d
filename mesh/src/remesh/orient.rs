//! Winds the parts of a surface outwards, so that their winding numbers add up and do not cancel.

use super::patch::{self, Patch, Survey};
use crate::SurfaceMesh;
use crate::spatial::{Bounds, TriangleTree};

/// A patch is a sheet if this share of the rays from each of its sides escapes.
const SHEET_ESCAPES: f64 = 0.4;
/// A side is hidden if a smaller share of its rays escapes.
const HIDDEN_ESCAPES: f64 = 0.02;

/// What a patch is to the solid.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It bounds the solid from outside, or bounds a cavity.
    Boundary,
    /// It is closed, and wholly inside another part.
    Buried,
    /// It has the same on both sides, air or solid, and would only disturb the winding number.
    Sheet,
}

/// Rewinds the triangles of a welded mesh, and says what each patch is.
pub(super) fn orient(mesh: &mut SurfaceMesh) -> Vec<(Patch, Role)> {
    let mut patches = patch::split(mesh);
    let verdicts = match &patches[..] {
        [only] if only.is_closed => vec![(Role::Boundary, only.volume < 0.0)],
        _ => judge(mesh, &patches),
    };
    for (patch, _) in patches.iter_mut().zip(&verdicts).filter(|(_, verdict)| verdict.1) {
        patch.triangles.iter().for_each(|&index| mesh.triangles[index as usize].swap(1, 2));
        patch.volume = -patch.volume;
    }
    patches.into_iter().zip(verdicts.into_iter().map(|verdict| verdict.0)).collect()
}

/// The role of each patch, and whether to flip it.
fn judge(mesh: &SurfaceMesh, patches: &[Patch]) -> Vec<(Role, bool)> {
    let tree = TriangleTree::new(mesh);
    let area = patches.iter().map(|patch| patch.area).sum();
    let surveys: Vec<_> = patches.iter().map(|patch| patch.survey(mesh, &tree, area)).collect();
    let all = || patches.iter().zip(&surveys);
    // Things in view that stand inside a surface which faces them.
    let furniture = all().filter(|(patch, survey)| {
        let in_view = survey.front_escapes >= HIDDEN_ESCAPES;
        patch.is_closed && patch.volume > 0.0 && in_view && survey.mean_winding < 0.0
    });
    let furniture = Bounds::of(furniture.map(|(patch, _)| patch.bounds.centre()));
    let verdict = |(patch, survey): (&Patch, &Survey)| {
        if patch.is_closed {
            judge_closed(patch, survey)
        } else {
            judge_open(patch, survey, furniture)
        }
    };
    all().map(verdict).collect()
}

/// A closed patch is a cavity if it is hidden within a part that is wound the other way.
fn judge_closed(patch: &Patch, survey: &Survey) -> (Role, bool) {
    let inward = patch.volume < 0.0;
    // What the other patches wind round this one, positive if they are wound as it is.
    let ([least, most], escapes) = if inward {
        ([-survey.most_winding - 0.5, -survey.least_winding - 0.5], survey.back_escapes)
    } else {
        ([survey.least_winding - 0.5, survey.most_winding - 0.5], survey.front_escapes)
    };
    if most < -0.5 && escapes < HIDDEN_ESCAPES {
        (Role::Boundary, !inward)
    } else {
        (if least > 0.5 { Role::Buried } else { Role::Boundary }, inward)
    }
}

/// An open patch faces the side from which more rays escape (Takayama, Jacobson, Kavan and
/// Sorkine-Hornung 2014).
fn judge_open(patch: &Patch, survey: &Survey, furniture: Bounds) -> (Role, bool) {
    let (front, back) = (survey.front_escapes, survey.back_escapes);
    // The winding number is a half on a boundary, and one on a wall inside the solid.
    if front.max(back) < HIDDEN_ESCAPES {
        let role = if survey.mean_winding.abs() > 0.75 { Role::Sheet } else { Role::Boundary };
        return (role, survey.mean_winding < 0.0);
    }
    let is_wrapped = survey.least_winding > 0.75 || survey.most_winding < -0.75;
    let is_inner_wall = is_wrapped && front.max(back) < SHEET_ESCAPES;
    let is_fin = survey.mean_winding.abs() < 0.15 && front.min(back) > 0.1;
    let inward = back > front;
    let is_room = inward && front > 0.05 && patch.bounds.overlaps(furniture);
    let is_sheet = is_room || is_inner_wall || is_fin || front.min(back) >= SHEET_ESCAPES;
    (if is_sheet { Role::Sheet } else { Role::Boundary }, inward)
}
