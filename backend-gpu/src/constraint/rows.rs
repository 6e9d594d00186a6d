//! Packs a tile's constraints for `driver.wgsl`.

use pliant_core::internal::{self, Bundle, Family, Tile};
use pliant_core::{Constraint, ConstraintKind, SoftBodySharedSettings};

const ENDS_WAVE: u32 = 1;
const OWN_COMPLIANCE: u32 = 2;
const OWN_DAMPING: u32 = 4;

/// A tile's constraints, in *waves* of one bundle for each thread. A wave has a row for each member
/// of its pattern, and a barrier only after the last.
pub(crate) struct Rows {
    /// Of the first row's header.
    pub address: u32,
    pub count: u32,
    /// How many of them hold tetrahedra.
    pub of_elements: usize,
    pub constraints: u32,
}

impl Rows {
    /// Appends the rows to `words`.
    pub fn pack(
        tile: &Tile,
        shared: &SoftBodySharedSettings,
        threads: usize,
        words: &mut Vec<u32>,
    ) -> Self {
        let (mut headers, mut constraints, mut of_elements) = (Vec::new(), 0, 0);
        for family in &tile.families {
            for wave in family.waves(threads) {
                of_elements += usize::from(family.kind == ConstraintKind::Tetrahedron);
                for member in 0..family.pattern().members.len() {
                    headers.push(pack_row(family, &wave, member, shared, words));
                    constraints += wave.len() as u32;
                }
            }
        }
        let address = words.len() as u32;
        words.extend(headers.as_flattened());
        Self { address, count: headers.len() as u32, of_elements, constraints }
    }
}

/// Appends one member of each bundle of a wave, and returns the row's header.
fn pack_row(
    family: &Family,
    wave: &[Bundle],
    member: usize,
    shared: &SoftBodySharedSettings,
    words: &mut Vec<u32>,
) -> [u32; 4] {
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
    for corners in members[member].chunks(2) {
        words.extend(wave.iter().map(|(vertices, _)| {
            let index = |corner: &u8| u32::from(vertices[usize::from(*corner)]);
            index(&corners[0]) | corners.get(1).map_or(0, index) << 16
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
    let bits = wave.len() as u32 | (family.kind as u32) << 16 | arity << 24 | flags << 28;
    [address, bits, compliance, damping]
}
