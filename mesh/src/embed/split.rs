//! Adds vertices to a collision mesh's boundary. Contacts act at vertices, so a large flat face
//! would otherwise rest on its corners and sag through the floor.

use std::collections::BinaryHeap;

use crate::TetMesh;
use crate::tets::FACES;
use crate::voxel::{MAX_VERTICES, Neighbours};

/// Bounds the time and memory on a boundary of very long, thin triangles.
const MAX_NEW_VERTICES: usize = 1 << 20;

/// Halves the boundary's edges, the longest first, until none is longer than `limit`. Every
/// tetrahedron round an edge is halved with it, so the mesh stays conforming.
///
/// Returns, for each tetrahedron of the result, the one of the original that it is part of.
pub(super) fn split_boundary(mesh: &mut TetMesh, neighbours: &Neighbours, limit: f64) -> Vec<u32> {
    let mut parents: Vec<_> = (0..mesh.tets.len() as u32).collect();
    let mut queue = BinaryHeap::new();
    let enqueue = |queue: &mut BinaryHeap<_>, mesh: &TetMesh, a: u32, b: u32| {
        let length = mesh.points[a as usize].distance(mesh.points[b as usize]);
        if length > limit {
            // Positive floats sort like their bits.
            queue.push((length.to_bits(), a.min(b), a.max(b)));
        }
    };
    // A bit for each side that is on the boundary.
    let mut outer = vec![0_u8; mesh.tets.len()];
    for (tet, side) in neighbours.boundary() {
        outer[tet] |= 1 << side;
        let [a, b, c] = FACES[side].map(|corner| mesh.tets[tet][corner]);
        [(a, b), (b, c), (c, a)].into_iter().for_each(|(a, b)| enqueue(&mut queue, mesh, a, b));
    }
    if queue.is_empty() {
        return parents;
    }
    // The tetrahedra at each vertex. A list may keep tetrahedra that have since lost the vertex.
    let mut around = vec![Vec::new(); mesh.points.len()];
    for (index, tet) in mesh.tets.iter().enumerate() {
        tet.iter().for_each(|&vertex| around[vertex as usize].push(index as u32));
    }

    let max_vertices = (mesh.points.len() + MAX_NEW_VERTICES).min(MAX_VERTICES);
    let mut ring = Vec::new();
    while mesh.points.len() < max_vertices
        && let Some((_, a, b)) = queue.pop()
    {
        let fewer = if around[a as usize].len() < around[b as usize].len() { a } else { b };
        ring.clear();
        ring.extend(around[fewer as usize].iter().filter_map(|&tet| {
            let corner = |end: u32| mesh.tets[tet as usize].iter().position(|&v| v == end);
            Some((tet as usize, corner(a)?, corner(b)?))
        }));
        if ring.is_empty() {
            continue;
        }
        let middle = mesh.points.len() as u32;
        mesh.points.push(mesh.points[a as usize].midpoint(mesh.points[b as usize]));
        around.push(ring.iter().map(|&(tet, ..)| tet as u32).collect());
        enqueue(&mut queue, mesh, a, middle);
        enqueue(&mut queue, mesh, b, middle);
        for &(tet, at_a, at_b) in &ring {
            let (mut half, sides) = (mesh.tets[tet], outer[tet]);
            for side in (0..4).filter(|&side| side != at_a && side != at_b) {
                if sides >> side & 1 == 1 {
                    enqueue(&mut queue, mesh, middle, half[6 - at_a - at_b - side]);
                }
            }
            mesh.tets[tet][at_b] = middle;
            outer[tet] &= !(1 << at_a);
            half[at_a] = middle;
            half.iter().for_each(|&vertex| around[vertex as usize].push(mesh.tets.len() as u32));
            mesh.tets.push(half);
            outer.push(sides & !(1 << at_b));
            parents.push(parents[tet]);
        }
    }
    parents
}
