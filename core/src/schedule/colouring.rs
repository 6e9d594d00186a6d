//! Greedy colouring of one tile's constraints.

use super::{ColourGroup, Draft, Graph, Tile};

/// The colours that are taken at one slot.
#[derive(Clone, Copy, Default)]
struct Taken {
    /// One bit for each of the first 64.
    low: u64,
    /// Colours past those are handed out in rising order, which keeps the time linear at a vertex
    /// with thousands of constraints. This many of them are ruled out.
    high: u32,
}

pub(super) struct Palette {
    taken: Vec<Taken>,
}

impl Palette {
    pub fn new(slots: usize) -> Self {
        Self { taken: vec![Taken::default(); slots] }
    }

    pub fn colour(&mut self, graph: Graph, draft: Draft) -> Tile {
        let mut groups: Vec<ColourGroup> = Vec::new();
        for members in draft.members.chunk_by(|a, b| a.kind == b.kind) {
            for &slot in &draft.slots {
                self.taken[slot as usize] = Taken::default();
            }
            let first_group = groups.len();
            for member in members {
                let group = first_group + self.take_first_free(graph.slots(*member));
                if group == groups.len() {
                    groups.push(ColourGroup { kind: member.kind, constraints: Vec::new() });
                }
                groups[group].constraints.push(member.index);
            }
        }
        groups.iter_mut().for_each(|group| group.constraints.shrink_to_fit());
        Tile { slots: draft.slots, groups }
    }

    fn take_first_free(&mut self, slots: impl Iterator<Item = usize> + Clone) -> usize {
        let low = slots.clone().fold(0, |low, slot| low | self.taken[slot].low);
        let colour = low.trailing_ones();
        if colour < u64::BITS {
            slots.for_each(|slot| self.taken[slot].low |= 1 << colour);
            return colour as usize;
        }
        let high = slots.clone().fold(0, |high, slot| high.max(self.taken[slot].high));
        slots.for_each(|slot| self.taken[slot].high = high + 1);
        (u64::BITS + high) as usize
    }
}
