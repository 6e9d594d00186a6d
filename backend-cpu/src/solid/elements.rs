//! Packs a tile's tetrahedra into lanes, and passes over them.

use std::cell::Cell;

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, BLOCK_VERTICES, Strain, TypeBatch};
use wide::f32x16;

use crate::block::Row;
use crate::constraint::{StepContext, solve_element};
use crate::lanes::{Lanes, Point, Vector, rounded_off, vectorize};
use crate::scatter::Indices;
use crate::solver::Member;

const CONSTANTS: usize = 12;
const PARTS: usize = size_of::<Strain>() / size_of::<f32>();

/// One tile's tetrahedra, in *packets* of one per lane. One with lanes to spare repeats its last.
pub(crate) struct Elements {
    /// The tile's range of the body's packets.
    packets: std::ops::Range<usize>,
    /// For each packet, corner and lane: the vertex within the tile.
    vertices: Indices<u16>,
    /// For each packet, constant and lane. The type aligns them with cache lines.
    constants: Vec<f32x16>,
}

/// For each packet of a body, each part of a [`Strain`] and each lane.
#[derive(Default)]
pub(crate) struct Strains(Vec<Row>);

impl Elements {
    /// Appends the tetrahedron in each lane to `order`.
    pub fn pack(
        type_batch: &TypeBatch,
        shared: &SoftBodySharedSettings,
        width: usize,
        order: &mut Vec<u32>,
    ) -> Self {
        let (first, mut vertices, mut values) = (order.len() / width, Vec::new(), Vec::new());
        for packet in type_batch.waves(width) {
            let lanes = (0..width).map(|lane| packet[lane.min(packet.len() - 1)]);
            order.extend(lanes.clone().map(|bundle| bundle.1[0]));
            for corner in 0..4 {
                vertices.extend(lanes.clone().map(|bundle| u32::from(bundle.0[corner])));
            }
            let constants: Vec<_> =
                lanes.map(|bundle| internal::rest_data(shared, bundle.1[0]).to_array()).collect();
            values.extend((0..CONSTANTS).flat_map(|row| constants.iter().map(move |tet| tet[row])));
        }
        let mut constants = vec![f32x16::ZERO; values.len().div_ceil(BLOCK_VERTICES)];
        bytemuck::cast_slice_mut(&mut constants)[..values.len()].copy_from_slice(&values);
        Self { packets: first..order.len() / width, vertices: Indices::new(&vertices), constants }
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

    #[inline(always)]
    fn cells(&self, register: usize, width: usize) -> &[Cell<f32>] {
        let per_row = BLOCK_VERTICES / width;
        &self.0[register / per_row].0[register % per_row * width..]
    }
}

impl Member<'_> {
    /// Solves a tile's tetrahedra once. The first pass of a step saves their strains.
    /// `remainders` take what f32 rounds off the moves, unless they are empty.
    pub fn solve_elements<L: Lanes>(
        self,
        elements: &Elements,
        [points, remainders]: [&[Cell<Point>]; 2],
        substep: u32,
        iteration: u32,
    ) {
        let (strains, saves) = (&self.body.strains, substep == 0 && iteration == 0);
        vectorize!(L, || {
            let input = &self.body.input;
            let progress = input.progress(substep);
            let context = StepContext {
                h: L::splat(input.h),
                is_first: iteration == 0,
                compensation: input.relaxation.compensation,
            };
            let (vertices, width) = (elements.vertices.of(points), L::WIDTH);
            let constants = bytemuck::cast_slice::<_, L>(&elements.constants).as_chunks().0;
            for (nth, (packet, constants)) in elements.packets.clone().zip(constants).enumerate() {
                let vertices = vertices.part(4 * nth * width, 4 * width);
                let (mut corners, mut strain) =
                    ([(Vector::zero(), L::zero()); 4], [L::zero(); PARTS]);
                for (index, corner) in corners.iter_mut().enumerate() {
                    *corner = vertices.gather(index * width);
                }
                for (index, part) in strain.iter_mut().enumerate() {
                    *part = L::load(strains.cells(packet * PARTS + index, width));
                    if saves {
                        part.store(self.scratch.strains.cells(packet * PARTS + index, width));
                    }
                }
                let moves = solve_element(corners, *constants, &mut strain, context);
                for (index, mut part) in strain.into_iter().enumerate() {
                    let cells = strains.cells(packet * PARTS + index, width);
                    if progress < 1.0 {
                        part = L::load(cells) + (part - L::load(cells)) * L::splat(progress);
                    }
                    part.store(cells);
                }
                for (index, (position, inv_mass)) in corners.into_iter().enumerate() {
                    vertices.scatter(index * width, position - moves[index], inv_mass);
                }
                if !remainders.is_empty() {
                    let sums = elements.vertices.of(remainders).part(4 * nth * width, 4 * width);
                    for (index, (position, _)) in corners.into_iter().enumerate() {
                        let lost = rounded_off(position, -moves[index]);
                        let (sum, unused) = sums.gather::<L>(index * width);
                        sums.scatter(index * width, sum + lost, unused);
                    }
                }
            }
        });
    }
}
