//! The contacts of a region, coloured into packets whose lanes share no vertex. Each lasts until one of its
//! vertices is dirty.

use std::cell::Cell;

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, BodyPair};

use super::grip::Grips;
use super::shape::Pair;
use super::soft_island::SoftIsland;
use crate::block::{Row, VectorRow};
use crate::lanes::{Point, set_bits};

/// How many packets are being filled at once.
const COLOURS: usize = u64::BITS as usize;
/// Vertices that are alike modulo this count as one in colouring, which keeps its table in cache.
const BUCKETS: usize = 2_048;

/// A contact, as CCD finds it.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub pair: Pair,
    pub weights: Point,
    pub normal: [f32; 3],
    /// As in a packet.
    pub body_pair: u32,
}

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
    pub recovery_speed: Row,
    pub friction: [Row; 2],
    /// How far apart the closest points began the substep.
    pub gap: Row,
    /// How the closest points must move apart in this substep, if they stick.
    pub target: VectorRow,
    pub grips: Grips,
    /// The factor on the friction coefficients.
    pub friction_scale: Row,
    /// The accumulated impulse on the first side.
    pub impulse: VectorRow,
    /// A bit for each lane that has a contact.
    pub lanes: u32,
    /// Whether any gap was below `WIDE_GAP` when the packet was last solved.
    pub is_deep: Cell<bool>,
}

#[derive(Default)]
#[repr(align(128))]
pub(super) struct Contacts {
    /// The step's impulse for each body pair that has touched, in kg m.
    pub totals: Vec<Cell<Option<Vec3>>>,
    /// The packets. Those beyond `count` only keep their memory.
    packets: Vec<Packet>,
    count: usize,
    /// How many packets the substep's first round has. Those of later rounds last only for one.
    lasting: usize,
    /// The first packet that this round solves.
    first: usize,
    /// How many packets there were after the last full rebuild.
    tidy_count: usize,
    /// For each bucket of vertices, the colours whose open packets have it.
    colours: Vec<u64>,
    /// For each colour, its open packet and how many lanes of that are taken.
    open: Vec<(usize, usize)>,
    /// A bit for each colour that has had a packet in this round.
    used: u64,
    spare: u32,
}

impl Contacts {
    /// The packets of this round.
    pub fn current(&self) -> &[Packet] {
        &self.packets[self.first..self.count]
    }

    /// Whether so many lanes have been emptied that it is better to start again.
    pub fn is_untidy(&self) -> bool {
        self.lasting > 2 * self.tidy_count + 8
    }

    /// Takes a round's new contacts. A substep's first round keeps the old ones that have no dirty vertex, and
    /// solves those too.
    pub fn renew(
        &mut self,
        (island, region): (&SoftIsland, usize),
        [is_first, takes_all]: [bool; 2],
        add: impl FnOnce(&mut Self),
    ) {
        (self.count, self.spare) = (if takes_all { 0 } else { self.lasting }, island.spare(region));
        let mut index = 0;
        while is_first && island.dirty_count > 0 && index < self.count {
            let packet = &mut self.packets[index];
            for (lane, pair) in packet.pairs.iter_mut().enumerate() {
                if island.has_any(*pair, |flags| &flags.dirty) {
                    (*pair, packet.lanes) = ([self.spare; 4], packet.lanes & !(1 << lane));
                }
            }
            if packet.lanes == 0 {
                self.count -= 1;
                self.packets.swap(index, self.count);
            } else {
                index += 1;
            }
        }
        self.first = if is_first { 0 } else { self.count };
        self.open.resize(COLOURS, (0, 0));
        self.colours.resize(BUCKETS, 0);
        add(self);
        for colour in set_bits(std::mem::take(&mut self.used)) {
            self.close_packet(colour);
        }
        self.lasting = if is_first { self.count } else { self.lasting };
        self.tidy_count = if takes_all { self.count } else { self.tidy_count };
    }

    /// Forgets all contacts.
    pub fn clear(&mut self) {
        (self.count, self.lasting, self.first, self.tidy_count) = (0, 0, 0, 0);
    }

    #[inline(always)]
    pub fn push(&mut self, found: &Found, body_pairs: &[BodyPair]) {
        let (pair, body_pair) = (found.pair, &body_pairs[found.body_pair as usize / 2]);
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
        packet.body_pairs[lane] = found.body_pair;
        let ([a, b, c, d], [x, y, z]) = (found.weights.to_array(), found.normal);
        for (row, value) in packet.plane.iter().zip([a, b, c, d, x, y, z]) {
            row.0[lane].set(value);
        }
        packet.thickness.0[lane].set(body_pair.thickness);
        packet.recovery_speed.0[lane].set(body_pair.recovery_speed);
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
        self.used |= 1 << colour;
        if self.count == self.packets.len() {
            self.packets.push(Packet::default());
        }
        let packet = &mut self.packets[self.count];
        (packet.pairs, packet.lanes) = ([[self.spare; 4]; BLOCK_VERTICES], 0);
        (self.open[colour], self.count) = ((self.count, 0), self.count + 1);
    }
}
