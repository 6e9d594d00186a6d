//! Packs a tile's bundles into lanes.

use pliant_core::internal::Family;
use pliant_core::{ConstraintKind, ConstraintList};

use crate::scatter::Indices;

/// One tile's bundles of one pattern, in *packets* of one per lane.
///
/// Each vertex meets its bundles in the order of their colours, which alone decides the result. A
/// packet with lanes to spare repeats its last bundle. The copies read and write the same values,
/// so they need no mask.
pub(crate) struct Batch {
    pub(super) kind: ConstraintKind,
    /// Which of the kind's patterns.
    pub(super) rank: usize,
    /// A wave is one packet, or a pair that share no vertex. For each, whether it is a pair.
    pub(super) waves: Vec<bool>,
    /// For each packet, each vertex of the pattern and each lane: the vertex within the tile.
    pub(super) vertices: Indices<u16>,
    /// For each packet and each member of the pattern: the lanes' rest values, and then their
    /// compliances.
    pub(super) values: Vec<f32>,
    /// For each packet, member and lane. Empty if no constraint of the batch is damped.
    pub(super) damping: Vec<f32>,
}

impl Batch {
    pub fn pack(family: &Family, list: &ConstraintList, width: usize) -> Self {
        let get = |index: u32| list.get(index).expect("a schedule has only its body's constraints");
        let mut constraints = family.colours.iter().flat_map(|colour| &colour.constraints);
        let is_damped = constraints.any(|&index| get(index).damping() > 0.0);

        let (mut waves, mut vertices) = (Vec::new(), Vec::new());
        let (mut values, mut damping) = (Vec::new(), Vec::new());
        for wave in family.waves(2 * width) {
            waves.push(wave.len() > width);
            for packet in wave.chunks(width) {
                let bundles = (0..width).map(|lane| packet[lane.min(packet.len() - 1)]);
                for vertex in 0..packet[0].0.len() {
                    vertices.extend(bundles.clone().map(|bundle| u32::from(bundle.0[vertex])));
                }
                for member in 0..packet[0].1.len() {
                    let lanes = bundles.clone().map(|bundle| get(bundle.1[member]));
                    values.extend(lanes.clone().map(|lane| lane.rest_value()));
                    values.extend(lanes.clone().map(|lane| lane.compliance()));
                    damping.extend(lanes.filter(|_| is_damped).map(|lane| lane.damping()));
                }
            }
        }
        values.shrink_to_fit();
        let vertices = Indices::new(&vertices);
        Self { kind: family.kind, rank: family.rank, waves, vertices, values, damping }
    }

    /// The number of constraints in all lanes of all packets.
    pub fn len(&self) -> usize {
        self.values.len() / 2
    }
}
