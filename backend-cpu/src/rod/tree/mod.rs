//! Trees of rods, solved directly, with one tree in each lane.
//!
//! A substep is one of implicit Euler, found by Newton's method as in Deul, Kugelstadt, Weiler and Bender,
//! "Direct position-based solver for stiff rods", 2018. They solve for Lagrange multipliers. Here the same
//! system is solved for displacements, by Featherstone's articulated-body algorithm, which adds up inertias
//! and so stays accurate in f32 when a rod's own is tiny.
//!
//! Forces are in kg m and stiffnesses in kg: both are times the squared substep.

mod algebra;
mod clamp;
mod close;
mod newton;
mod open;
mod packets;
mod rows;

pub(super) use packets::TreeLayout;

use pliant_core::internal::rods::{ClampTurn, MAX_TREE_ROUNDS, RodCondensedJoint};

use crate::lanes::{Lanes, Registers, vectorize};
use crate::rigid::IslandContext;
use crate::solver::Member;
use packets::{Packet, Part};
use rows::{Kept, Node};

/// One substep of a body's trees.
#[derive(Clone, Copy)]
pub(super) struct TreePass<'a> {
    pub member: Member<'a>,
    pub links: IslandContext<'a>,
    pub condensed_joints: &'a [RodCondensedJoint],
    pub turns: &'a [ClampTurn],
    pub substep: u32,
    pub iteration: u32,
}

/// The trees of a packet in one substep.
struct Trees<'a, L> {
    pass: TreePass<'a>,
    packet: &'a Packet,
    nodes: &'a mut [Node<L>],
    kept: &'a mut [Kept<L>],
    /// The mass of the vertices and their loads, in kg.
    mass: L,
    /// The sum of the rods' lengths, in m.
    length: L,
}

impl TreePass<'_> {
    /// Turns the rods of one part of the packets by their spins, or solves them, or both.
    pub fn run<L: Lanes>(self, part: &Part, memory: &mut Registers, stages: [bool; 2]) {
        match part.width {
            1 => self.run_packets::<f32>(&part.packets, memory, stages),
            _ => self.run_packets::<L>(&part.packets, memory, stages),
        }
    }

    fn run_packets<L: Lanes>(self, packets: &[Packet], memory: &mut Registers, stages: [bool; 2]) {
        let [turns, solves] = stages;
        let (nodes, mut all_kept) = rows::split::<L>(packets, memory);
        for packet in packets {
            let kept;
            (kept, all_kept) = all_kept.split_at_mut(packet.links.len());
            let mut trees = Trees {
                pass: self,
                packet,
                nodes: &mut nodes[..kept.len()],
                kept,
                mass: L::zero(),
                length: L::from_slice(&packet.lengths),
            };
            if turns {
                vectorize!(L, || trees.turn());
                self.steer_clamps(packet);
            }
            if solves {
                vectorize!(L, || trees.solve());
            }
        }
    }
}

impl<L: Lanes> Trees<'_, L> {
    /// A lane that has converged keeps its guess, so further rounds repeat its bits, and no tree
    /// depends on the others in its packet.
    #[inline(always)]
    fn solve(&mut self) {
        self.open();
        for round in 1..=MAX_TREE_ROUNDS {
            self.eliminate();
            let verdict = self.substitute();
            if round == MAX_TREE_ROUNDS || !L::any(verdict.is_inexact) {
                return self.close(verdict.scale);
            }
            self.improve(&verdict);
        }
    }

    #[inline(always)]
    fn mean_length(&self) -> L {
        self.length / L::splat(self.nodes.len() as f32 - 1.0)
    }
}
