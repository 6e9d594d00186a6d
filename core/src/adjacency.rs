//! Lists of items by key, in compressed sparse row form.

/// For each key below some count, its items in the order they were given.
pub struct Adjacency<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Adjacency<T> {
    /// Sorts `(key, item)` pairs by key, in linear time. Every key must be below `keys`.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        // Counts sit two places up and cursors one, so filling leaves each start in its place.
        let mut starts = vec![0; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![T::default(); starts[keys + 1]];
        pairs.for_each(|(key, item)| {
            let cursor = &mut starts[key as usize + 1];
            items[*cursor] = item;
            *cursor += 1;
        });
        Self { starts, items }
    }

    /// All items, by ascending key.
    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    /// The items of `key`.
    #[inline]
    pub fn of(&self, key: u32) -> &[T] {
        &self.items[self.starts[key as usize]..self.starts[key as usize + 1]]
    }
}
