//! A vector for some of a body's vertices.

use glam::DVec3;

use crate::convert::{narrow, widen};

/// Edits take constant time, and clearing keeps the memory, so a steady frame allocates nothing.
#[derive(Clone, Default)]
pub(crate) struct VertexMap {
    entries: Vec<(u32, [f32; 3])>,
    /// Where each vertex's entry is. A place that holds another vertex, or none, means absent.
    places: Vec<u32>,
}

impl VertexMap {
    fn place(&self, vertex: u32) -> Option<usize> {
        let place = *self.places.get(vertex as usize)? as usize;
        (self.entries.get(place)?.0 == vertex).then_some(place)
    }

    pub fn get(&self, vertex: u32) -> Option<[f32; 3]> {
        self.place(vertex).map(|place| self.entries[place].1)
    }

    pub fn set(&mut self, vertex: u32, value: [f32; 3]) {
        if let Some(place) = self.place(vertex) {
            self.entries[place].1 = value;
            return;
        }
        self.places.resize(self.places.len().max(vertex as usize + 1), 0);
        self.places[vertex as usize] = self.entries.len() as u32;
        self.entries.push((vertex, value));
    }

    /// Its value, or zero, plus `change`.
    pub fn sum(&self, vertex: u32, change: DVec3) -> [f32; 3] {
        narrow(widen(self.get(vertex).unwrap_or_default()) + change)
    }

    pub fn add(&mut self, vertex: u32, change: DVec3) {
        self.set(vertex, self.sum(vertex, change));
    }

    pub fn remove(&mut self, vertex: u32) {
        let Some(place) = self.place(vertex) else { return };
        self.entries.swap_remove(place);
        if let Some(&(moved, _)) = self.entries.get(place) {
            self.places[moved as usize] = place as u32;
        }
    }

    pub fn map(&mut self, change: impl Fn([f32; 3]) -> [f32; 3]) {
        self.entries.iter_mut().for_each(|(_, value)| *value = change(*value));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, [f32; 3])> + use<'_> {
        self.entries.iter().copied()
    }
}
