//! Storage with generational ids.

use std::sync::atomic::Ordering;

use crate::id::{Key, NEXT_TAG};

#[derive(Clone)]
pub(crate) struct Entry<T> {
    pub generation: u64,
    /// The tag of the arena that the value was inserted in, which may have been copied since.
    pub arena: u32,
    pub value: Option<T>,
}

impl<T> Entry<T> {
    fn key(&self, index: u32) -> Key {
        Key { index, generation: self.generation, arena: self.arena }
    }
}

/// Keeps indices dense, since backends and the broad phase index their own tables with them.
#[derive(Clone)]
pub(crate) struct Arena<T> {
    pub tag: u32,
    pub entries: Vec<Entry<T>>,
    pub free: Vec<u32>,
}

impl<T> Arena<T> {
    pub fn new() -> Self {
        let tag = NEXT_TAG.fetch_add(1, Ordering::Relaxed);
        Self { tag, entries: Vec::new(), free: Vec::new() }
    }

    /// Copies the contents, so that the keys of `other` are valid here. Later keys get this arena's tag.
    pub fn restore(&mut self, other: &Self)
    where
        T: Clone,
    {
        self.entries.clone_from(&other.entries);
        self.free.clone_from(&other.free);
    }

    pub fn len(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    /// One more than the highest index that was ever used.
    pub fn index_count(&self) -> usize {
        self.entries.len()
    }

    /// The index that `insert` uses next.
    pub fn next_index(&self) -> u32 {
        self.free.last().copied().unwrap_or(self.entries.len() as u32)
    }

    pub fn insert(&mut self, value: T) -> Key {
        let index = self.next_index();
        if self.free.pop().is_none() {
            self.entries.push(Entry { generation: 0, arena: self.tag, value: None });
        }
        let entry = &mut self.entries[index as usize];
        (entry.arena, entry.value) = (self.tag, Some(value));
        entry.key(index)
    }

    pub fn remove(&mut self, key: Key) -> Option<T> {
        self.get(key)?;
        self.free.push(key.index);
        let entry = &mut self.entries[key.index as usize];
        entry.generation += 1;
        entry.value.take()
    }

    pub fn get(&self, key: Key) -> Option<&T> {
        let entry = self.entries.get(key.index as usize)?;
        entry.value.as_ref().filter(|_| entry.key(key.index) == key)
    }

    pub fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.at_mut(key.index).filter(|(current, _)| *current == key).map(|(_, value)| value)
    }

    pub fn at(&self, index: u32) -> Option<&T> {
        self.entries.get(index as usize)?.value.as_ref()
    }

    pub fn keyed(&self, index: u32) -> Option<(Key, &T)> {
        let entry = self.entries.get(index as usize)?;
        Some((entry.key(index), entry.value.as_ref()?))
    }

    pub fn at_mut(&mut self, index: u32) -> Option<(Key, &mut T)> {
        let entry = self.entries.get_mut(index as usize)?;
        Some((entry.key(index), entry.value.as_mut()?))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        let entries = (0..).zip(&self.entries);
        entries.filter_map(|(index, entry)| Some((entry.key(index), entry.value.as_ref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Key, &mut T)> {
        let entries = (0..).zip(&mut self.entries);
        entries.filter_map(|(index, entry)| Some((entry.key(index), entry.value.as_mut()?)))
    }

    /// The values at those of `indices` that are in use.
    pub fn at_each(&self, indices: &[u32]) -> impl Iterator<Item = &T> + Clone {
        indices.iter().filter_map(|&index| self.at(index))
    }

    /// Like `at_each`, with each value's index.
    pub fn indexed(&self, indices: &[u32]) -> impl Iterator<Item = (u32, &T)> {
        indices.iter().filter_map(|&index| Some((index, self.at(index)?)))
    }

    /// Visits those of `indices` that are in use.
    pub fn each_of(&mut self, indices: &[u32], mut visit: impl FnMut(Key, &mut T)) {
        for &index in indices {
            if let Some((key, value)) = self.at_mut(index) {
                visit(key, value);
            }
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().filter_map(|entry| entry.value.as_mut())
    }
}
