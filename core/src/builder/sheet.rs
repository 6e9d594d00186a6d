//! Stretch, shear and bend constraints from faces.

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::attributes::{BendType, PerVertex};
use crate::constraint::Definitions;
use crate::surface::{ordered, sorted_sides};
use crate::vertex::corners;
use crate::{Dihedral, Edge, Vertex};

pub(super) fn create(
    vertices: &[Vertex],
    faces: &[[u32; 3]],
    attributes: PerVertex,
    bend_type: BendType,
    constraints: &mut Definitions,
) {
    let hinged: FxHashSet<_> =
        constraints.kinds.dihedrals.iter().map(|d| hinge_key(d.vertices())).collect();
    let damping = |ends| attributes.mean(ends, |vertex| vertex.damping);
    let edge = |ends, compliance, damping| {
        Edge::new(ordered(ends)).with_compliance(compliance).with_damping(damping)
    };
    let shear = |ends: [u32; 2]| {
        let is_wanted = ends.iter().all(|&end| attributes.of(end).has_shear_edges);
        is_wanted.then(|| edge(ends, attributes.mean(ends, |v| v.shear_compliance), damping(ends)))
    };
    let stretch = |ends: [u32; 2]| {
        let is_wanted = ends.iter().all(|&end| attributes.of(end).has_stretch_edges);
        is_wanted.then(|| edge(ends, attributes.mean(ends, |v| v.compliance), damping(ends)))
    };

    let [mut sides, mut crossings, mut bends] = [const { Vec::new() }; 3];
    for shared_sides in sorted_sides(faces).chunk_by(|a, b| a.ends == b.ends) {
        let ends = shared_sides[0].ends;
        let mut is_diagonal = false;
        // Hinging every face to the first keeps the count linear where many faces meet.
        for other in &shared_sides[1..] {
            let wings = [shared_sides[0].opposite, other.opposite];
            if wings[0] == wings[1] {
                continue;
            }
            let hinge = shared_sides[0].hinge(other);
            let pose = corners(vertices, hinge);
            let is_rectangle = is_rectangle(pose, attributes.mean(ends, |v| v.shear_tolerance));
            if is_rectangle {
                is_diagonal = true;
                crossings.extend(shear(wings));
            }
            let Some(compliance) = attributes.bend_compliance(ends) else { continue };
            match bend_type {
                BendType::Distance if !is_rectangle => {
                    bends.push(edge(wings, compliance, damping(ends)));
                }
                BendType::Dihedral
                    if Dihedral::has_angle(pose) && !hinged.contains(&hinge_key(hinge)) =>
                {
                    let bend = Dihedral::new(hinge).with_compliance(compliance);
                    constraints.kinds.dihedrals.push(bend.with_damping(damping(ends)));
                }
                _ => {}
            }
        }
        sides.extend(if is_diagonal { shear(ends) } else { stretch(ends) });
    }

    let created = sides.len() + crossings.len() + bends.len();
    let mut joined = FxHashSet::default();
    joined.reserve(constraints.kinds.edges.len() + created);
    joined.extend(constraints.kinds.edges.iter().map(|edge| ordered(edge.vertices())));
    let created = [sides, crossings, bends].into_iter().flatten();
    constraints.kinds.edges.extend(created.filter(|edge| joined.insert(edge.vertices())));
}

pub(super) fn hinge_key([a, b, c, d]: [u32; 4]) -> [[u32; 2]; 2] {
    [ordered([a, b]), ordered([c, d])]
}

/// Whether `a`-`b` is a diagonal of a flat rectangle with the other corners `c` and `d`.
///
/// Both ends must be right angles. Half the sides of a grid with alternating diagonals have one.
pub(super) fn is_rectangle([a, b, c, d]: [DVec3; 4], tolerance: f32) -> bool {
    let sine = libm::sin(tolerance.into());
    let cosine = |u: DVec3, v: DVec3| u.dot(v) / (u.length_squared() * v.length_squared()).sqrt();
    cosine(c - a, d - a).abs() < sine
        && cosine(c - b, d - b).abs() < sine
        && cosine((b - a).cross(c - a), (d - a).cross(b - a)) > (1.0 - sine * sine).sqrt()
}
