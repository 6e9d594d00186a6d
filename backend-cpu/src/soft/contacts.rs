//! Contacts, coloured into packets whose lanes share no vertex. Each lasts until one of its
//! vertices is dirty.

use pliant_core::internal::{BLOCK_VERTICES, BodyPair};

use super::search::Run;
use super::shape::{Pair, has_any};
use crate::block::{Row, VectorRow};
use crate::lanes::Lanes;

/// How many packets are being filled at once.
const COLOURS: usize = u64::BITS as usize;
/// Vertices that are alike modulo this count as one in colouring, which keeps its table in cache.
const BUCKETS: usize = 2_048;

/// Up to a block of contacts. Impulses are in kg m: those in N s, times the substep.
#[derive(Default)]
pub(super) struct Packet {
    /// Each contact's vertices. An empty lane has the island's spare vertex, which cannot move.
    pub pairs: [Pair; BLOCK_VERTICES],
    /// Twice the body pair's index, plus 1 if its sides are reversed.
    pub body_pairs: [u32; BLOCK_VERTICES],
    /// The weights, and the normal.
    pub plane: [Row; 7],
    pub thickness: Row,
    pub friction: [Row; 2],
    /// How far the closest points must move apart in this substep.
    pub separation: Row,
    /// The factor on the friction coefficients.
    pub friction_scale: Row,
    /// The accumulated impulse on the first side.
    pub impulse: VectorRow,
    /// A bit for each lane that has a contact.
    pub lanes: u32,
    /// Whether any gap was below `WIDE_GAP` when the packet was last solved.
    pub is_deep: std::cell::Cell<bool>,
}

#[derive(Default)]
pub(super) struct Contacts {
    /// The packets. Those beyond `count` only keep their memory.
    packets: Vec<Packet>,
    count: usize,
    /// The first packet that this round solves.
    first: usize,
    /// How many packets there were after the last full rebuild.
    tidy_count: usize,
    /// For each bucket of vertices, the colours whose open packets have it.
    colours: Vec<u64>,
    /// For each colour, its open packet and how many lanes of that are taken.
    open: Vec<(usize, usize)>,
    spare: u32,
}

impl Contacts {
    /// The packets of this round.
    pub fn current(&self) -> &[Packet] {
        &self.packets[self.first..self.count]
    }

    /// Whether so many lanes have been emptied that it is better to start again.
    pub fn is_untidy(&self) -> bool {
        self.count > 2 * self.tidy_count + 8
    }

    /// Drops the contacts that have a `dirty` vertex, or else all. Only a substep's first round solves the rest.
    pub fn begin(&mut self, dirty: Option<&[bool]>, is_first: bool, spare: u32) {
        let mut index = 0;
        self.count = if dirty.is_some() { self.count } else { 0 };
        while let Some(dirty) = dirty.filter(|dirty| index < self.count && !dirty.is_empty()) {
            let packet = &mut self.packets[index];
            for (lane, pair) in packet.pairs.iter_mut().enumerate() {
                if has_any(*pair, dirty) {
                    (*pair, packet.lanes) = ([spare; 4], packet.lanes & !(1 << lane));
                }
            }
            if packet.lanes == 0 {
                self.count -= 1;
                self.packets.swap(index, self.count);
            } else {
                index += 1;
            }
        }
        (self.first, self.spare) = (if is_first { 0 } else { self.count }, spare);
        self.open.resize(COLOURS, (0, 0));
        self.colours.resize(BUCKETS, 0);
    }

    pub fn end(&mut self, are_all_new: bool) {
        (0..COLOURS).for_each(|colour| self.close_packet(colour));
        self.tidy_count = if are_all_new { self.count } else { self.tidy_count };
    }

    /// Adds a contact, with its weights and its normal from one lane of `values`.
    #[inline(always)]
    pub fn push<L: Lanes>(
        &mut self,
        pair: Pair,
        (values, from): (&[L; 7], usize),
        run: &Run,
        body_pair: &BodyPair,
    ) {
        let buckets = pair.map(|vertex| vertex as usize % BUCKETS);
        let taken =
            buckets.iter().fold(0, |taken, &bucket| taken | self.colours[..BUCKETS][bucket]);
        let colour =
            if taken == !0 { self.count } else { taken.trailing_ones() as usize } % COLOURS;
        if taken == !0 || self.open[colour].1 == 0 {
            self.open_packet(colour);
        }
        for bucket in buckets {
            self.colours[..BUCKETS][bucket] |= 1 << colour;
        }
        let (index, lane) = self.open[colour];
        let (packet, lane) = (&mut self.packets[index], lane % BLOCK_VERTICES);
        (packet.pairs[lane], packet.lanes) = (pair, packet.lanes | 1 << lane);
        packet.body_pairs[lane] = 2 * run.body_pair as u32 + u32::from(run.is_reversed);
        for (row, value) in packet.plane.iter().zip(values) {
            row.0[lane].set(bytemuck::cast_slice::<L, f32>(std::slice::from_ref(value))[from]);
        }
        packet.thickness.0[lane].set(body_pair.thickness);
        packet.friction[0].0[lane].set(body_pair.friction[0]);
        packet.friction[1].0[lane].set(body_pair.friction[1]);
        self.open[colour].1 = lane + 1;
        if lane + 1 == BLOCK_VERTICES {
            self.close_packet(colour);
        }
    }

    #[inline(never)]
    fn close_packet(&mut self, colour: usize) {
        let (index, count) = std::mem::take(&mut self.open[colour]);
        for &vertex in
            self.packets.get(index).map_or(&[][..], |open| open.pairs[..count].as_flattened())
        {
            self.colours[..BUCKETS][vertex as usize % BUCKETS] &= !(1 << colour);
        }
    }

    #[inline(never)]
    fn open_packet(&mut self, colour: usize) {
        self.close_packet(colour);
        if self.count == self.packets.len() {
            self.packets.push(Packet::default());
        }
        let packet = &mut self.packets[self.count];
        (packet.pairs, packet.lanes) = ([[self.spare; 4]; BLOCK_VERTICES], 0);
        (self.open[colour], self.count) = ((self.count, 0), self.count + 1);
    }
}
