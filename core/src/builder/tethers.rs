//! Tethers from each free vertex to its nearest pin.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::attributes::{PerVertex, TetherType};
use crate::adjacency::Adjacency;
use crate::constraint::Definitions;
use crate::{ConstraintKind, ConstraintList, Error, Tether, Vertex};

pub(super) fn create(
    vertices: &[Vertex],
    attributes: PerVertex,
    constraints: &mut Definitions,
) -> Result<(), Error> {
    if !attributes.asks_for_tethers() {
        return Ok(());
    }
    let edges = ConstraintList::resolve(ConstraintKind::Edge, &constraints.all_edges(), vertices)?;
    let rods = constraints.rods.resolve(vertices)?.rods;
    let edges =
        edges.iter().map(|edge| ([edge.vertices()[0], edge.vertices()[1]], edge.rest_value()));
    let rods = rods.iter().map(|rod| (rod.vertices(), rod.rest_length().unwrap_or_default()));
    let existing: HashSet<_> = constraints.kinds.tethers.iter().map(Tether::vertices).collect();
    for (vertex, path) in (0..).zip(shortest_paths(vertices, edges.chain(rods))) {
        let attributes = attributes.of(vertex);
        let (Some(tether_type), Some(Path { length, pin })) = (attributes.tether, path) else {
            continue;
        };
        if pin == vertex || existing.contains(&[pin, vertex]) {
            continue;
        }
        let length = match tether_type {
            TetherType::Geodesic => length,
            TetherType::Euclidean => {
                vertices[pin as usize].point().distance(vertices[vertex as usize].point())
            }
        };
        let length = length as f32 * attributes.tether_length_multiplier;
        constraints.kinds.tethers.push(Tether::new([pin, vertex]).with_max_length(length));
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Path {
    length: f64,
    pin: u32,
}

/// Dijkstra's algorithm, from all pins at once.
fn shortest_paths(
    vertices: &[Vertex],
    links: impl Iterator<Item = ([u32; 2], f32)> + Clone,
) -> Vec<Option<Path>> {
    let neighbours = Adjacency::new(
        vertices.len(),
        links.flat_map(|(ends, length)| {
            [(ends[0], (ends[1], length)), (ends[1], (ends[0], length))]
        }),
    );
    let mut paths: Vec<Option<Path>> = vec![None; vertices.len()];
    // Lengths are queued as bits, which sort like the numbers because none is negative.
    let mut queue = BinaryHeap::new();
    for (pin, _) in (0..).zip(vertices).filter(|(_, vertex)| vertex.is_pinned()) {
        paths[pin as usize] = Some(Path { length: 0.0, pin });
        queue.push(Reverse((0, pin)));
    }
    while let Some(Reverse((queued, vertex))) = queue.pop() {
        let current = paths[vertex as usize].filter(|path| path.length.to_bits() == queued);
        let Some(path) = current else { continue };
        for &(neighbour, edge_length) in neighbours.of(vertex) {
            let length = path.length + f64::from(edge_length);
            let best = &mut paths[neighbour as usize];
            if best.is_none_or(|best| length < best.length) {
                *best = Some(Path { length, ..path });
                queue.push(Reverse((length.to_bits(), neighbour)));
            }
        }
    }
    paths
}
