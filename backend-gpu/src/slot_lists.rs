//! A list for each vertex, in a form that a shader can walk.

use bytemuck::Pod;
use pliant_core::internal::Adjacency;

/// Appends where each slot's list starts, then where the last ends, and then the lists. Those
/// addresses count from word `base`. Returns the length of the longest list.
pub(crate) fn append_slot_lists<T: Pod + Default>(
    words: &mut Vec<u32>,
    base: usize,
    slots: usize,
    items: impl Iterator<Item = (u32, T)> + Clone,
) -> usize {
    let (lists, starts) = (Adjacency::new(slots, items), words.len());
    words.resize(starts + slots + 1, 0);
    let mut longest = 0;
    for slot in 0..slots {
        words[starts + slot] = (words.len() - base) as u32;
        let list = lists.of(slot as u32);
        words.extend(bytemuck::cast_slice::<T, u32>(list));
        longest = longest.max(list.len());
    }
    words[starts + slots] = (words.len() - base) as u32;
    longest
}
