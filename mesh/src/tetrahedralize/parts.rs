//! Checks that a surface is closed, and sorts it into solid parts, each with its cavities.

use std::collections::HashMap;

use super::adjacency::Adjacency;
use super::geometry::{at, edges, enclosed_volume};
use super::target::Target;
use crate::spatial::{Bounds, area_normal};
use crate::{MeshError, SurfaceMesh};

/// Each part is a closed manifold that is wound outwards and uses all its vertices.
pub(super) fn solid_parts(mesh: &SurfaceMesh) -> Result<Vec<SurfaceMesh>, MeshError> {
    let as_given = closed(mesh, mesh.triangles.iter().copied());
    let adjacency = as_given.or_else(|_| closed(mesh, without_seams(mesh)))?;
    let mut shells: Vec<_> = shells(mesh, &adjacency)
        .into_iter()
        .map(|shell| (enclosed_volume(&shell.points, &shell.triangles), shell))
        .collect();
    shells.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));

    let mut parts: Vec<Part> = Vec::new();
    for (volume, mut shell) in shells {
        let bounds = Bounds::of_triangles(&shell);
        if volume.abs() <= 1e-9 * bounds.size().powi(3) {
            let place = bounds.centre().as_vec3();
            return Err(MeshError::NoVolume(format!("the part round {place} is flat")));
        }
        check_needles(&shell)?;
        let inside_out = volume < 0.0;
        let owner = parts.iter().rposition(|part| part.encloses(&shell, bounds));
        let owner = owner.filter(|&owner| parts[owner].inside_out != inside_out);
        if owner.map_or(inside_out, |owner| parts[owner].inside_out) {
            shell.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        if let Some(owner) = owner {
            let whole = &mut parts[owner].whole;
            let first = whole.points.len() as u32;
            whole.points.extend(shell.points);
            whole.triangles.extend(shell.triangles.iter().map(|t| t.map(|vertex| first + vertex)));
        } else {
            parts.push(Part {
                whole: shell.clone(),
                outer: Target::new(shell),
                bounds,
                inside_out,
            });
        }
    }
    Ok(parts.into_iter().map(|part| part.whole).collect())
}

struct Part {
    whole: SurfaceMesh,
    outer: Target,
    bounds: Bounds,
    inside_out: bool,
}

impl Part {
    /// A few vertices may lie outside: a simplified cavity can graze a thin wall.
    fn encloses(&self, shell: &SurfaceMesh, bounds: Bounds) -> bool {
        let centre = bounds.centre();
        let outside = |point: &&_| self.outer.bvh.winding_number(**point) < 0.5;
        centre.clamp(self.bounds.min, self.bounds.max) == centre
            && shell.points.iter().filter(outside).nth(shell.points.len() / 8).is_none()
    }
}

/// A query of the surface visits each triangle that is nearer than it is long, so the time grows
/// with the square of the number of needles that lie side by side.
fn check_needles(shell: &SurfaceMesh) -> Result<(), MeshError> {
    const MAX_VISITS: f64 = 2e8;
    let (mut squares, mut area) = (0.0, 0.0);
    for corners @ [a, b, c] in shell.triangles.iter().map(|&triangle| at(&shell.points, triangle)) {
        squares += a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        area += 0.5 * area_normal(corners).length();
    }
    let (count, visits) = (shell.triangles.len(), squares / area);
    if visits > 100.0 && visits * count as f64 > MAX_VISITS {
        return Err(MeshError::InvalidMesh(format!(
            "a part's {count} triangles are too long and thin for tetrahedra; simplify it"
        )));
    }
    Ok(())
}

/// The triangles over the first vertex at each position.
fn without_seams(mesh: &SurfaceMesh) -> impl Iterator<Item = [u32; 3]> {
    let mut first = HashMap::new();
    mesh.triangles.iter().map(move |triangle| {
        triangle.map(|vertex| {
            // Adding zero turns -0 into 0.
            let key = (mesh.points[vertex as usize] + 0.0).to_array().map(f64::to_bits);
            *first.entry(key).or_insert(vertex)
        })
    })
}

fn closed(
    mesh: &SurfaceMesh,
    triangles: impl Iterator<Item = [u32; 3]>,
) -> Result<Adjacency, MeshError> {
    let proper = triangles.filter(|&[a, b, c]| a != b && b != c && c != a).collect();
    let adjacency = Adjacency::new(proper, mesh.points.len());
    if adjacency.triangles.is_empty() {
        return Err(MeshError::NoVolume("it has no triangle with three distinct corners".into()));
    }
    for [a, b] in adjacency.triangles.iter().flat_map(|&triangle| edges(triangle)) {
        let cause = match (adjacency.along(a, b).count(), adjacency.along(b, a).count()) {
            (1, 1) => continue,
            (1, 0) => "borders a hole",
            (2, 0) => "lies between triangles that are wound against each other",
            _ => "has more than two triangles",
        };
        return Err(MeshError::InvalidMesh(format!(
            "the edge from vertex {a} to vertex {b} {cause}; tetrahedra need a closed surface, \
             which remeshing makes"
        )));
    }
    Ok(adjacency)
}

/// The sets of triangles that hang together by edges. Each fan gets a vertex of its own.
fn shells(mesh: &SurfaceMesh, adjacency: &Adjacency) -> Vec<SurfaceMesh> {
    let mut renumbered = vec![[None; 3]; adjacency.triangles.len()];
    let mut seen = vec![false; adjacency.triangles.len()];
    let mut shells = Vec::new();
    for first in 0..adjacency.triangles.len() {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        let mut shell = SurfaceMesh { points: Vec::new(), triangles: Vec::new() };
        let mut pending = vec![first];
        while let Some(index) = pending.pop() {
            let triangle = adjacency.triangles[index];
            shell.triangles.push([0, 1, 2].map(|corner| {
                renumbered[index][corner].unwrap_or_else(|| {
                    let (hub, vertex) = (triangle[corner], shell.points.len() as u32);
                    shell.points.extend(at(&mesh.points, [hub]));
                    for other in adjacency.round(hub, index as u32).map(|other| other as usize) {
                        for corner in (0..3).filter(|&c| adjacency.triangles[other][c] == hub) {
                            renumbered[other][corner] = Some(vertex);
                        }
                        if !std::mem::replace(&mut seen[other], true) {
                            pending.push(other);
                        }
                    }
                    vertex
                })
            }));
        }
        shells.push(shell);
    }
    shells
}
