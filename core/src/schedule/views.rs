//! What users and third-party backends see of the schedule.

use std::collections::BTreeMap;

use super::{Schedule, Tile};
use crate::{ConstraintKind, ConstraintList};

/// Constraints of one kind that can be solved at the same time, because they share no vertex.
///
/// Tethers may share their anchors, which they do not move.
#[doc(alias = "ColorGroup")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColourGroup {
    pub(super) kind: ConstraintKind,
    pub(super) constraints: Vec<u32>,
}

impl ColourGroup {
    /// The kind of every constraint in the group.
    pub fn kind(&self) -> ConstraintKind {
        self.kind
    }

    /// Indices into the body's [`ConstraintList`] of that kind.
    pub fn constraints(&self) -> &[u32] {
        &self.constraints
    }
}

/// How much parallel work [`optimize`](crate::SoftBodyBuilder::optimize) found in a body.
///
/// It is for diagnosis: a later version may give other counts for the same body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScheduleStats {
    phases: usize,
    tiles: usize,
    widest_phase: usize,
    colour_groups: usize,
    constraints: usize,
}

impl ScheduleStats {
    getters! {
        /// How many phases follow each other in a substep. Threads wait for each other after each.
        #[doc(alias = "partition_levels")]
        phases: usize;
        /// How many tiles there are in all phases. A tile is one thread's piece of work.
        #[doc(alias = "partitions", alias = "update_groups")]
        tiles: usize;
        /// The most tiles in one phase, which is the most threads that the body can use.
        widest_phase: usize;
        /// How many [`colour_groups`](crate::SoftBodySharedSettings::colour_groups) there are.
        colour_groups: usize;
        /// How many constraints those groups hold.
        constraints: usize;
    }
}

impl Schedule {
    /// The most tiles in any phase.
    #[inline]
    pub fn widest_phase(&self) -> usize {
        self.phases.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub(crate) fn stats(&self, tethers: &ConstraintList) -> ScheduleStats {
        let groups = self.colour_groups(tethers);
        ScheduleStats {
            phases: self.phases.len(),
            tiles: self.phases.iter().map(Vec::len).sum(),
            widest_phase: self.widest_phase(),
            colour_groups: groups.len(),
            constraints: groups.iter().map(|group| group.constraints.len()).sum(),
        }
    }

    pub(crate) fn colour_groups(&self, tethers: &ConstraintList) -> Vec<ColourGroup> {
        let mut groups: Vec<_> = self.phases.iter().flat_map(|tiles| merge(tiles)).collect();
        let mut next_group = vec![groups.len(); self.slot_of_vertex.len()];
        for (index, tether) in (0..).zip(tethers.iter()) {
            let group = &mut next_group[tether.vertices()[1] as usize];
            if *group == groups.len() {
                groups.push(ColourGroup { kind: ConstraintKind::Tether, constraints: Vec::new() });
            }
            groups[*group].constraints.push(index);
            *group += 1;
        }
        groups
    }
}

/// One member of each bundle of a colour makes a group. Tiles share no vertex, so joining their
/// groups changes no result.
fn merge(tiles: &[Tile]) -> impl Iterator<Item = ColourGroup> + use<> {
    let mut merged = BTreeMap::<_, Vec<u32>>::new();
    for type_batch in tiles.iter().flat_map(|tile| &tile.type_batches) {
        for (colour, bundles) in type_batch.colours.iter().enumerate() {
            for member in 0..bundles.pattern.members.len() {
                let key = (type_batch.kind as usize, type_batch.rank, colour, member);
                let group = merged.entry(key).or_default();
                group.extend(bundles.iter().map(|(_, constraints)| constraints[member]));
            }
        }
    }
    merged.into_iter().map(|((kind, ..), constraints)| ColourGroup {
        kind: ConstraintKind::ALL[kind],
        constraints,
    })
}
