//! Packs a tile's tetrahedra, and their strains, into lanes.

use std::cell::Cell;

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, BLOCK_VERTICES, Strain, TypeBatch};
use wide::f32x16;

use crate::block::Row;
use crate::constraint::HEXAHEDRON_PARTS;
use crate::lanes::Lanes;
use crate::scatter::Indices;

pub(super) const PARTS: usize = size_of::<Strain>() / size_of::<f32>();

/// One tile's tetrahedra or hexahedra, in *packets* of one per lane. One with lanes to spare repeats its last.
pub(crate) struct Elements {
    pub(super) are_cells: bool,
    /// The tile's range of the body's packets of strains. One of hexahedra takes several.
    pub(super) packets: std::ops::Range<usize>,
    /// For each packet, corner and lane: the vertex within the tile.
    pub(super) vertices: Indices<u16>,
    /// For each packet, constant and lane. The type aligns them with cache lines.
    pub(super) constants: Vec<f32x16>,
}

/// For each packet of a body, each part of a [`Strain`] and each lane.
#[derive(Default)]
pub(crate) struct Strains(pub(super) Vec<Row>);

impl Elements {
    /// Appends the tetrahedron in each lane to `order`.
    pub fn pack(
        type_batch: &TypeBatch,
        shared: &SoftBodySharedSettings,
        width: usize,
        order: &mut Vec<u32>,
    ) -> Self {
        let (first, mut vertices, mut values) = (order.len() / width, Vec::new(), Vec::new());
        let are_cells = type_batch.has_cells();
        for packet in type_batch.waves(width) {
            let lanes = (0..width).map(|lane| packet[lane.min(packet.len() - 1)]);
            for nth in 0..if are_cells { HEXAHEDRON_PARTS.div_ceil(PARTS) as u32 } else { 1 } {
                order.extend(lanes.clone().map(|bundle| bundle.1[0] + nth));
            }
            for corner in 0..packet[0].0.len() {
                vertices.extend(lanes.clone().map(|bundle| u32::from(bundle.0[corner])));
            }
            let constants: Vec<_> =
                lanes.map(|bundle| internal::element_constants(shared, bundle.1[0])).collect();
            values.extend(
                (0..constants[0].len()).flat_map(|row| constants.iter().map(move |one| one[row])),
            );
        }
        let mut constants = vec![f32x16::ZERO; values.len().div_ceil(BLOCK_VERTICES)];
        bytemuck::cast_slice_mut(&mut constants)[..values.len()].copy_from_slice(&values);
        Self {
            are_cells,
            packets: first..order.len() / width,
            vertices: Indices::new(&vertices),
            constants,
        }
    }
}

impl Strains {
    /// `order` has the tetrahedron in each lane, for packets of `width`.
    pub fn new(strains: &[Strain], order: &[u32], width: usize) -> Self {
        let all = Self(vec![Row::default(); (order.len() * PARTS).div_ceil(BLOCK_VERTICES)]);
        for (lane, &index) in order.iter().enumerate() {
            for (part, &value) in strains[index as usize].iter().enumerate() {
                all.cells(lane / width * PARTS + part, width)[lane % width].set(value);
            }
        }
        all
    }

    /// The reverse of `new`.
    pub fn read(&self, order: &[u32], width: usize, strains: &mut [Strain]) {
        for (lane, &index) in order.iter().enumerate() {
            let value = |part| self.cells(lane / width * PARTS + part, width)[lane % width].get();
            strains[index as usize] = std::array::from_fn(value);
        }
    }

    /// Makes room for a copy of `other`.
    pub fn fit(&mut self, other: &Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Row::default);
    }

    /// Takes the values of a copy.
    pub fn restore(&self, copy: &Self) {
        for (row, saved) in self.0.iter().zip(&copy.0) {
            row.0.iter().zip(saved.values()).for_each(|(cell, value)| cell.set(value));
        }
    }

    /// `count` registers, from the first of a packet on.
    #[inline(always)]
    pub(super) fn packet<L: Lanes>(&self, packet: usize, count: usize) -> &[Cell<f32>] {
        &self.cells(packet * PARTS, L::WIDTH)[..count * L::WIDTH]
    }

    #[inline(always)]
    fn cells(&self, register: usize, width: usize) -> &[Cell<f32>] {
        &Row::flattened(&self.0)[register * width..]
    }
}
