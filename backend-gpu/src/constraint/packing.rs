//! Packs a tile's constraints for `driver.wgsl`.

use pliant_core::internal::{self, Bundle, TILE_VERTICES, Tile, TypeBatch};
use pliant_core::{Constraint, ConstraintKind, SoftBodySharedSettings};

use super::patterns::{PatternSet, pattern_index};
use super::waves::{SUBGROUP, full_waves};
use crate::counters::SolverWork;
use crate::records::{HEADER_WORDS, OWN_COMPLIANCE, OWN_DAMPING, VERTEX_BITS};

const _: () = assert!(TILE_VERTICES <= 1 << VERTEX_BITS);

/// A tile's constraints, in *waves* of one bundle for each thread, with a barrier after each wave.
pub(crate) struct PackedTile {
    /// Where the first wave's header is.
    pub address: u32,
    pub waves: u32,
    /// How many waves hold tetrahedra.
    pub element_waves: usize,
    pub patterns: PatternSet,
    /// The work of solving the tile once.
    pub work: SolverWork,
}

impl PackedTile {
    /// Appends the waves to `words`.
    pub fn new(
        tile: &Tile,
        shared: &SoftBodySharedSettings,
        threads: usize,
        words: &mut Vec<u32>,
    ) -> Self {
        let (mut headers, mut work, mut element_waves) = (Vec::new(), SolverWork::default(), 0);
        let start = words.len();
        for type_batch in &tile.type_batches {
            let members = type_batch.pattern().members.len();
            for wave in full_waves(type_batch, threads) {
                element_waves += usize::from(type_batch.kind == ConstraintKind::Tetrahedron);
                headers.push(pack_wave(type_batch, &wave, shared, words));
                let idle_lanes = wave.len().next_multiple_of(SUBGROUP) - wave.len();
                work.barriers += 1;
                work.constraints += (members * wave.len()) as u64;
                work.idle_lanes += (members * idle_lanes) as u64;
            }
        }
        let address = words.len() as u32;
        words.extend(headers.as_flattened());
        work.bytes = size_of_val(&words[start..]) as u64;
        let patterns = PatternSet::of(&tile.type_batches);
        Self { address, waves: headers.len() as u32, element_waves, patterns, work }
    }
}

/// Appends a wave's arrays, each with a word for every bundle, and returns its header. The vertices
/// come first, and then the rest value of each member.
fn pack_wave(
    type_batch: &TypeBatch,
    wave: &[Bundle],
    shared: &SoftBodySharedSettings,
    words: &mut Vec<u32>,
) -> [u32; HEADER_WORDS] {
    let (pattern, list) = (type_batch.pattern(), shared.constraints(type_batch.kind));
    let (address, vertex_words) = (words.len() as u32, pattern.vertex_count().div_ceil(3));
    for word in 0..vertex_words {
        words.extend(wave.iter().map(|(vertices, _)| {
            let three = vertices[3 * word..].iter().take(3).rev();
            three.fold(0, |bits, &vertex| bits << VERTEX_BITS | u32::from(vertex))
        }));
    }
    let counts = wave.len() | vertex_words << 12 | pattern.members.len() << 16;
    let bits = counts as u32 | pattern_index(type_batch) << 20;
    let indices = (0..pattern.members.len())
        .flat_map(|member| wave.iter().map(move |(_, constraints)| constraints[member]));

    if type_batch.kind == ConstraintKind::Tetrahedron {
        // Each index takes the place of a rest value, and the element's constants follow.
        words.extend(indices);
        let all: Vec<_> =
            wave.iter().map(|(_, parts)| internal::element_constants(shared, parts[0])).collect();
        let column = |field: usize| all.iter().map(move |constants| constants[field].to_bits());
        words.extend((0..all[0].len()).flat_map(column));
        return [address, bits, 0, 0];
    }
    let constraints = indices.filter_map(|index| list.get(index));
    words.extend(constraints.clone().map(|constraint| constraint.rest_value().to_bits()));
    let mut flags = 0;
    // A value that the whole wave shares is stored once.
    let mut pack = |value: fn(&Constraint) -> f32, flag: u32| {
        let values = constraints.clone().map(|constraint| value(&constraint).to_bits());
        let first = values.clone().next().unwrap_or(0);
        if values.clone().any(|other| other != first) {
            flags |= flag;
            words.extend(values);
        }
        first
    };
    let compliance = pack(|constraint| constraint.compliance(), OWN_COMPLIANCE);
    let damping = pack(|constraint| constraint.damping(), OWN_DAMPING);
    [address, bits | flags << 28, compliance, damping]
}
