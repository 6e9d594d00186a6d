//! Gathers the constraints that cross the first phase's tiles into tiles of later phases.

use super::{ConstraintId, Draft, Graph, TILE_VERTICES};
use crate::adjacency::Adjacency;

pub(super) fn grow_phases(graph: Graph, crossing: &[ConstraintId]) -> Vec<Vec<Draft>> {
    let slot_count = graph.slot_of_vertex.len();
    let touching = Adjacency::new(
        slot_count,
        (0..)
            .zip(crossing)
            .flat_map(|(seam, &member)| graph.slots(member).map(move |slot| (slot as u32, seam))),
    );
    let mut grower = Grower {
        graph,
        crossing,
        is_placed: vec![false; crossing.len()],
        owner: vec![0; slot_count],
        phase_start: 1,
        current: 1,
        draft: Draft::default(),
    };
    let mut waiting: Vec<u32> = (0..crossing.len() as u32).collect();
    let mut phases = Vec::new();
    // The first waiting constraint always fits, so every phase makes progress.
    while !waiting.is_empty() {
        phases.push(grower.grow_phase(&waiting, &touching));
        waiting.retain(|&seam| !grower.is_placed[seam as usize]);
    }
    phases
}

struct Grower<'a> {
    graph: Graph<'a>,
    crossing: &'a [ConstraintId],
    is_placed: Vec<bool>,
    /// The last tile that took each slot. Tiles are numbered from 1, across phases.
    owner: Vec<u32>,
    phase_start: u32,
    current: u32,
    draft: Draft,
}

impl Grower<'_> {
    /// Grows each tile breadth first from a seed, and seeds it again while it has room, so that
    /// short seams share a tile and fill its lanes.
    fn grow_phase(&mut self, waiting: &[u32], touching: &Adjacency<u32>) -> Vec<Draft> {
        const NEARLY_FULL: usize = TILE_VERTICES - 8;
        self.phase_start = self.current;
        let mut drafts = Vec::new();
        for &seed in waiting {
            let mut visited = self.draft.slots.len();
            self.try_to_place(seed);
            while let Some(&slot) = self.draft.slots.get(visited) {
                visited += 1;
                touching.of(slot).iter().for_each(|&seam| self.try_to_place(seam));
            }
            if self.draft.slots.len() > NEARLY_FULL {
                drafts.push(self.finish_tile());
            }
        }
        if !self.draft.members.is_empty() {
            drafts.push(self.finish_tile());
        }
        drafts
    }

    fn try_to_place(&mut self, seam: u32) {
        if self.is_placed[seam as usize] {
            return;
        }
        let member = self.crossing[seam as usize];
        let mut size = self.draft.slots.len();
        for slot in self.graph.slots(member) {
            if (self.phase_start..self.current).contains(&self.owner[slot]) {
                return;
            }
            size += usize::from(self.owner[slot] != self.current);
        }
        if size > TILE_VERTICES {
            return;
        }
        for slot in self.graph.slots(member) {
            if std::mem::replace(&mut self.owner[slot], self.current) != self.current {
                self.draft.slots.push(slot as u32);
            }
        }
        self.draft.members.push(member);
        self.is_placed[seam as usize] = true;
    }

    fn finish_tile(&mut self) -> Draft {
        self.current += 1;
        self.draft.slots.sort_unstable();
        self.draft
            .members
            .sort_unstable_by_key(|member| (member.kind as usize, !member.is_cell, member.index));
        std::mem::take(&mut self.draft)
    }
}
