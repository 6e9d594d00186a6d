//! Settings and shapes, which a file holds once and its records refer to by index.

use std::collections::HashMap;

use super::Settings;
use super::shape::Shape;
use crate::{Element, Error, SoftBodySharedSettings};

#[derive(Default)]
pub(in crate::stored) struct Saved {
    pub(super) settings: Table<Settings>,
    pub(super) shapes: Table<Shape>,
}

#[derive(Default)]
pub(in crate::stored) struct Loaded {
    pub settings: Vec<SoftBodySharedSettings>,
    pub shapes: Vec<crate::Shape>,
}

pub(super) struct Table<R> {
    pub records: Vec<R>,
    /// Record indices, by the address that a live item shares with its clones, if it has one.
    indices: HashMap<usize, u32>,
}

impl<R> Default for Table<R> {
    fn default() -> Self {
        Self { records: Vec::new(), indices: HashMap::new() }
    }
}

impl<R> Table<R> {
    pub fn find(&self, address: Option<usize>) -> Option<u32> {
        self.indices.get(&address?).copied()
    }

    pub fn add(&mut self, address: Option<usize>, record: R) -> u32 {
        let index = self.records.len() as u32;
        self.indices.extend(address.map(|address| (address, index)));
        self.records.push(record);
        index
    }
}

pub(super) fn look_up<T: Clone>(table: &[T], name: &'static str, index: u32) -> Result<T, Error> {
    let missing = Element::at(name, index as usize).not_allowed("it is used before it is stored");
    table.get(index as usize).cloned().ok_or(missing)
}
