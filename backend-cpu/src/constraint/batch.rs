//! Packs a tile's bundles into lanes. A *bundle* is a few constraints, its *members*, that share
//! one gather of their vertices. Its *pattern* says which vertices each member has.

use pliant_core::internal::{Bundle, TypeBatch};
use pliant_core::{ConstraintKind, ConstraintList};

use crate::lanes::{Lanes, Registers};
use crate::scatter::Indices;

/// The most bundles in a wave. More would push the tile out of the L1 cache.
pub(super) const WAVE_BUNDLES: usize = 64;

/// One tile's bundles of one pattern, in *packets* of one per lane, and those in *waves* that share
/// no vertex.
///
/// Each vertex meets its bundles in the order of their colours, which alone decides the result. A
/// packet with lanes to spare repeats its last bundle. The copies read and write the same values,
/// so they need no mask.
pub(crate) struct Batch {
    pub(super) kind: ConstraintKind,
    /// The pattern's index among those of the kind.
    pub(super) rank: usize,
    /// How many packets each wave has.
    pub(super) waves: Vec<u8>,
    /// For each packet, each vertex of the pattern and each lane: the vertex within the tile.
    pub(super) vertices: Indices<u16>,
    pub(super) rest: Column,
    pub(super) compliance: Column,
    /// `None` if no constraint of the batch is damped.
    pub(super) damping: Option<Column>,
    len: usize,
}

/// A value for each wave, member of the pattern, packet and lane.
pub(super) struct Column {
    values: Registers,
    /// Whether all values are equal. Only one wave's worth is then stored.
    is_uniform: bool,
}

impl Column {
    fn new(values: &[f32]) -> Self {
        let is_uniform = values.iter().all(|value| value.to_bits() == values[0].to_bits());
        let kept = if is_uniform { values.len().min(WAVE_BUNDLES) } else { values.len() };
        Self { values: Registers::from_slice(&values[..kept]), is_uniform }
    }

    /// One member's registers in a wave.
    #[inline(always)]
    pub fn part<L: Lanes>(&self, first: usize, count: usize) -> &[L] {
        &self.values.get()[if self.is_uniform { 0 } else { first }..][..count]
    }
}

impl Batch {
    pub fn pack(type_batch: &TypeBatch, list: &ConstraintList, width: usize) -> Self {
        let (mut waves, mut vertices) = (Vec::new(), Vec::new());
        let [mut rest, mut compliance, mut damping] = [const { Vec::new() }; 3];
        for wave in full_waves(type_batch, width) {
            let last = wave[wave.len() - 1];
            waves.push((wave.len() / width) as u8);
            for packet in wave.chunks(width) {
                for vertex in 0..last.0.len() {
                    vertices.extend(packet.iter().map(|bundle| u32::from(bundle.0[vertex])));
                }
            }
            for member in 0..last.1.len() {
                for constraint in wave.iter().filter_map(|bundle| list.get(bundle.1[member])) {
                    rest.push(constraint.rest_value());
                    compliance.push(constraint.compliance());
                    damping.push(constraint.damping());
                }
            }
        }
        Self {
            kind: type_batch.kind,
            rank: type_batch.rank,
            waves,
            vertices: Indices::new(&vertices),
            rest: Column::new(&rest),
            compliance: Column::new(&compliance),
            damping: damping.iter().any(|&damping| damping > 0.0).then(|| Column::new(&damping)),
            len: rest.len(),
        }
    }

    /// The user's index of the constraint in each lane.
    pub fn order(type_batch: &TypeBatch, width: usize) -> impl Iterator<Item = u32> {
        full_waves(type_batch, width).flat_map(|wave| {
            let members = 0..wave[0].1.len();
            members
                .flat_map(move |member| Vec::from_iter(wave.iter().map(|bundle| bundle.1[member])))
        })
    }

    pub fn is_damped(&self) -> bool {
        self.damping.is_some()
    }

    /// The number of constraints in all lanes of all packets.
    pub fn len(&self) -> usize {
        self.len
    }
}

fn full_waves(type_batch: &TypeBatch, width: usize) -> impl Iterator<Item = Vec<Bundle<'_>>> {
    type_batch.waves(WAVE_BUNDLES).into_iter().map(move |mut wave| {
        wave.resize(wave.len().next_multiple_of(width), wave[wave.len() - 1]);
        wave
    })
}
