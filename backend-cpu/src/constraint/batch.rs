//! Packs a tile's bundles into lanes.

use pliant_core::internal::{Bundles, Family, TILE_VERTICES};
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

/// Its vertices and constraints.
type Bundle<'a> = (&'a [u16], &'a [u32]);

impl Batch {
    pub fn pack(family: &Family, list: &ConstraintList, width: usize) -> Self {
        let get = |index: u32| list.get(index).expect("a schedule has only its body's constraints");
        let mut constraints = family.colours.iter().flat_map(|colour| &colour.constraints);
        let is_damped = constraints.any(|&index| get(index).damping() > 0.0);

        let (mut waves, mut vertices) = (Vec::new(), Vec::new());
        let (mut values, mut damping) = (Vec::new(), Vec::new());
        for wave in fill_waves(family.colours.iter().flat_map(Bundles::iter), 2 * width) {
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

/// Puts each bundle in the first wave with room that is after those of its vertices' earlier
/// bundles. So one colour fills the lanes that the one before left.
fn fill_waves<'a>(bundles: impl Iterator<Item = Bundle<'a>>, size: usize) -> Vec<Vec<Bundle<'a>>> {
    let mut waves: Vec<Vec<Bundle>> = Vec::new();
    // For each full wave, a later one to try.
    let mut onwards = Vec::new();
    let mut earliest = [0; TILE_VERTICES];
    for bundle in bundles {
        let vertices = bundle.0.iter().map(|&vertex| usize::from(vertex));
        let mut passed = vertices.clone().fold(0, |place, vertex| earliest[vertex].max(place));
        let mut place = passed;
        while waves.get(place).is_some_and(|wave| wave.len() == size) {
            place = onwards[place];
        }
        while passed < place {
            passed = std::mem::replace(&mut onwards[passed], place);
        }
        if place == waves.len() {
            waves.push(Vec::with_capacity(size));
            onwards.push(waves.len());
        }
        waves[place].push(bundle);
        vertices.for_each(|vertex| earliest[vertex] = place + 1);
    }
    waves
}
