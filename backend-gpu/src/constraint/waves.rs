//! Fills whole subgroups with bundles, and keeps the order at each vertex.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pliant_core::internal::{Adjacency, Bundle, TILE_VERTICES, TypeBatch, earliest_waves};

/// Most GPUs run threads in groups of this many, and skip a group that has no work.
pub(super) const SUBGROUP: usize = 32;

/// As [`TypeBatch::waves`], and with no more waves. A bundle that would start a subgroup of its own
/// waits for a later wave, for as long as it can.
pub(super) fn full_waves(type_batch: &TypeBatch, threads: usize) -> Vec<Vec<Bundle<'_>>> {
    let bundles: Vec<_> = type_batch.bundles().collect();
    let deadlines = deadlines(&bundles, threads);
    let (mut last_at, mut links) = ([None; TILE_VERTICES], Vec::new());
    let mut waits_for = vec![0u8; bundles.len()];
    for (index, (vertices, _)) in (0u32..).zip(&bundles) {
        for before in
            vertices.iter().filter_map(|&vertex| last_at[usize::from(vertex)].replace(index))
        {
            links.push((before, index));
            waits_for[index as usize] += 1;
        }
    }
    let followers = Adjacency::new(bundles.len(), links.iter().copied());
    let by_deadline = |index: usize| Reverse((deadlines[index], index));
    let mut ready: BinaryHeap<_> =
        (0..bundles.len()).filter(|&index| waits_for[index] == 0).map(by_deadline).collect();

    let mut waves = Vec::new();
    for now in 0..=deadlines.iter().copied().max().unwrap_or(0) {
        let (whole, mut wave) = ((ready.len() / SUBGROUP * SUBGROUP).min(threads), Vec::new());
        while let Some(&Reverse((deadline, index))) = ready.peek()
            && (deadline == now || wave.len() < whole || wave.len() % SUBGROUP > 0)
        {
            wave.push(index);
            ready.pop();
        }
        for &next in wave.iter().flat_map(|&index| followers.of(index as u32)) {
            waits_for[next as usize] -= 1;
            ready.extend((waits_for[next as usize] == 0).then(|| by_deadline(next as usize)));
        }
        // Neighbouring threads then read neighbouring vertices.
        wave.sort_unstable();
        waves
            .extend((!wave.is_empty()).then(|| wave.iter().map(|&index| bundles[index]).collect()));
    }
    waves
}

/// The last wave that each bundle can be in, from packing them backwards.
fn deadlines(bundles: &[Bundle], threads: usize) -> Vec<usize> {
    let forwards: Vec<_> = earliest_waves(bundles.iter().copied(), threads).collect();
    let backwards: Vec<_> = earliest_waves(bundles.iter().rev().copied(), threads).collect();
    match [&forwards, &backwards].map(|waves| waves.iter().copied().max().unwrap_or(0)) {
        [shortest, last] if last <= shortest => {
            backwards.iter().rev().map(|wave| last - wave).collect()
        }
        _ => forwards,
    }
}

#[cfg(test)]
mod tests {
    use pliant_core::{BendType, SoftBodySharedSettings, VertexAttributes, internal};

    use super::*;

    #[test]
    fn each_vertex_meets_its_bundles_in_order_and_once_a_wave() {
        let mut body = SoftBodySharedSettings::builder();
        body.append_grid(45, 37, 0.1).unwrap();
        let attributes = VertexAttributes::default().with_bend_compliance(1.0);
        body.create_constraints(&[attributes], BendType::Dihedral).unwrap();
        body.append_foam_cube(9, 0.1, 0.0, 0.0).unwrap();
        let body = body.optimize().unwrap();
        let tiles = internal::schedule(&body).phases.iter().flatten();
        for type_batch in tiles.flat_map(|tile| &tile.type_batches) {
            let by_vertex = |waves: &[Vec<Bundle>]| {
                let mut met = vec![Vec::new(); TILE_VERTICES];
                for wave in waves {
                    let mut is_used = [false; TILE_VERTICES];
                    for (vertices, constraints) in wave {
                        for vertex in vertices.iter().map(|&vertex| usize::from(vertex)) {
                            assert!(!std::mem::replace(&mut is_used[vertex], true));
                            met[vertex].push(constraints[0]);
                        }
                    }
                }
                met
            };
            for threads in [64, 256] {
                let (full, plain) = (full_waves(type_batch, threads), type_batch.waves(threads));
                assert!(by_vertex(&full) == by_vertex(&plain));
                assert!(full.len() <= plain.len() && full.iter().all(|wave| wave.len() <= threads));
            }
        }
    }
}
