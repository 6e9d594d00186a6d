//! Packs what points follow: collision vertices for `carriage.wgsl`, and meshes for `output.wgsl`.

use pliant_core::internal::Carriage;

use crate::slot_lists::append_slot_lists;

/// Appends the first collision slot, the carriers of each, and then the riders of each hidden slot.
pub(crate) fn pack(carriage: &Carriage, words: &mut Vec<u32>) {
    words.push(carriage.first_slot);
    words.extend(carrier_words(&carriage.carriers));
    let riders = (0..carriage.hidden).flat_map(|slot| {
        carriage
            .riders
            .of(slot)
            .iter()
            .map(move |&(rider, weight)| (slot, [rider, weight.to_bits()]))
    });
    append_slot_lists(words, words.len(), carriage.hidden as usize, riders);
}

/// For each point: four slots, and the weights of the last three.
pub(crate) fn carrier_words(carriers: &[([u32; 4], [f32; 4])]) -> impl Iterator<Item = u32> {
    carriers.iter().flat_map(|(slots, weights)| {
        slots.iter().copied().chain(weights[1..].iter().map(|weight| weight.to_bits()))
    })
}
