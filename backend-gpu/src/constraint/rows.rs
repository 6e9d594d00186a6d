//! Packs a tile's constraints for `driver.wgsl`.

use pliant_core::internal::{self, Bundle, Family, TILE_VERTICES, Tile};
use pliant_core::{Constraint, ConstraintKind, SoftBodySharedSettings};

use super::waves::{SUBGROUP, full_waves};
use crate::counters::SolverWork;

const ENDS_WAVE: u32 = 1;
const OWN_COMPLIANCE: u32 = 2;
const OWN_DAMPING: u32 = 4;

const HEADER_WORDS: usize = 5;

/// A word holds three vertices of a bundle.
const VERTEX_BITS: usize = 10;
const _: () = assert!(TILE_VERTICES <= 1 << VERTEX_BITS);

/// A tile's constraints, in *waves* of one bundle for each thread. A wave has a row for each member
/// of its pattern, and a barrier only after the last. The first row holds the bundles' vertices.
pub(crate) struct Rows {
    /// Of the first row's header.
    pub address: u32,
    pub count: u32,
    /// How many of them hold tetrahedra.
    pub of_elements: usize,
    /// Of solving them once.
    pub work: SolverWork,
}

impl Rows {
    /// Appends the rows to `words`.
    pub fn pack(
        tile: &Tile,
        shared: &SoftBodySharedSettings,
        threads: usize,
        words: &mut Vec<u32>,
    ) -> Self {
        let (mut headers, mut work, mut of_elements) = (Vec::new(), SolverWork::default(), 0);
        let start = words.len();
        for family in &tile.families {
            for wave in full_waves(family, threads) {
                of_elements += usize::from(family.kind == ConstraintKind::Tetrahedron);
                work.barriers += 1;
                for member in 0..family.pattern().members.len() {
                    headers.push(pack_row(family, &wave, member, shared, words));
                    work.constraints += wave.len() as u64;
                    work.idle_lanes += (wave.len().next_multiple_of(SUBGROUP) - wave.len()) as u64;
                }
            }
        }
        let address = words.len() as u32;
        words.extend(headers.as_flattened());
        work.bytes = size_of_val(&words[start..]) as u64;
        Self { address, count: headers.len() as u32, of_elements, work }
    }
}

/// Appends one member of each bundle of a wave, and returns the row's header.
fn pack_row(
    family: &Family,
    wave: &[Bundle],
    member: usize,
    shared: &SoftBodySharedSettings,
    words: &mut Vec<u32>,
) -> [u32; HEADER_WORDS] {
    let (members, list) = (family.pattern().members, shared.constraints(family.kind));
    let constraints = wave.iter().filter_map(|(_, constraints)| list.get(constraints[member]));
    let address = words.len() as u32;
    let is_element = family.kind == ConstraintKind::Tetrahedron;
    let indices = wave.iter().map(|(_, constraints)| constraints[member]);
    if is_element {
        words.extend(indices.clone());
    } else {
        words.extend(constraints.clone().map(|constraint| constraint.rest_value().to_bits()));
    }
    let vertex_words = if member == 0 { family.pattern().vertex_count().div_ceil(3) } else { 0 };
    for word in 0..vertex_words {
        words.extend(wave.iter().map(|(vertices, _)| {
            let three = vertices[3 * word..].iter().take(3).rev();
            three.fold(0, |bits, &vertex| bits << VERTEX_BITS | u32::from(vertex))
        }));
    }

    if is_element {
        let all: Vec<_> = indices.map(|index| internal::finite(shared, index).to_array()).collect();
        words.extend(
            (0..all[0].len()).flat_map(|row| all.iter().map(move |own| own[row].to_bits())),
        );
    }
    let mut flags = if member + 1 == members.len() { ENDS_WAVE } else { 0 };
    // A value that the whole row shares is stored once.
    let mut pack = |value: fn(&Constraint) -> f32, own: u32| {
        let bits = constraints.clone().map(|constraint| value(&constraint).to_bits());
        let first = bits.clone().next().unwrap_or(0);
        if !is_element && bits.clone().any(|other| other != first) {
            flags |= own;
            words.extend(bits);
        }
        first
    };
    let compliance = pack(|constraint| constraint.compliance(), OWN_COMPLIANCE);
    let damping = pack(|constraint| constraint.damping(), OWN_DAMPING);
    let arity = members[member].len() as u32;
    let counts = wave.len() as u32 | (vertex_words as u32) << 12;
    let bits = counts | (family.kind as u32) << 16 | arity << 24 | flags << 28;
    let places = [0, 1, 2, 3].map(|corner| {
        let vertex = members[member][corner % arity as usize];
        vertex / 3 * 32 + vertex % 3 * VERTEX_BITS as u8
    });
    [address, bits, compliance, damping, u32::from_le_bytes(places)]
}
