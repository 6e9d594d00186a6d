//! Packs a step's chains for `chain.wgsl`.

use std::collections::HashMap;

use pliant_core::Error;
use pliant_core::internal::{ChainNode, ChainRun, Coupling};

use super::budget::MAX_LINKS;
use super::data::{Plan, past_limit};
use crate::field::Field;
use crate::records::{CHAIN_STATE_VECTORS, DispatchRecord, NONE};
use crate::shader::Kernel;
use crate::tables::{ChainNodeRecord, ChainRecord};

/// What a chain moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Moved {
    Vertex(usize, u32),
    Rigid(u32),
}

impl Plan {
    /// `places` gives each body's index among the records, by slot.
    pub(super) fn add_chains(
        &mut self,
        coupling: &Coupling,
        places: &[usize],
    ) -> Result<(), Error> {
        let (mut groups, mut next_group) = (Vec::<Vec<_>>::new(), HashMap::new());
        let chain_states = self.scratch;
        self.scratch += CHAIN_STATE_VECTORS * coupling.chain_nodes.len() as u64;
        for island in &coupling.islands {
            for run in &coupling.chains[island.chains.clone()] {
                let links = run.nodes.len() - 1;
                if links > MAX_LINKS {
                    let cause = format!("a chain has {links} links, and the limit is {MAX_LINKS}");
                    return Err(past_limit(run.body, &cause));
                }
                let waits =
                    moved_by(run, coupling).filter_map(|moved| next_group.get(&moved).copied());
                let group = waits.max().unwrap_or(0);
                next_group.extend(moved_by(run, coupling).map(|moved| (moved, group + 1)));
                groups.resize_with(groups.len().max(group + 1), Vec::new);
                let states = chain_states + CHAIN_STATE_VECTORS * run.nodes.start as u64;
                let outcomes = self.results.chain_nodes.start + run.nodes.start;
                let chain = ChainRecord {
                    body: places[run.body.index()] as u32,
                    iterations: island.iterations,
                    nodes: self.next_entry(),
                    count: run.nodes.len() as u32,
                    states: states as u32,
                    outcomes: outcomes as u32,
                };
                chain.append_to(&mut groups[group]);
                for node in &coupling.chain_nodes[run.nodes.clone()] {
                    node_record(node, coupling).append_to(&mut self.lists);
                }
                self.chains.iterations.insert(island.iterations - 1);
            }
        }
        self.chains.groups = groups.iter().map(|jobs| self.list(jobs)).collect();
        Ok(())
    }

    pub(super) fn add_chains_round(&mut self, substep: u32, iteration: u32) {
        if self.chains.iterations.contains(&iteration) {
            for jobs in self.chains.groups.clone() {
                let record = DispatchRecord::of_items(
                    jobs.start as u32,
                    jobs.len() / ChainRecord::ENTRIES as usize,
                );
                let record = DispatchRecord { substep, iteration, ..record };
                self.dispatch(Kernel::SOLVE_CHAINS, record);
            }
        }
    }
}

fn moved_by(run: &ChainRun, coupling: &Coupling) -> impl Iterator<Item = Moved> {
    let nodes = &coupling.chain_nodes[run.nodes.clone()];
    let targets = nodes.iter().filter_map(|node| node.condensed_joint).flat_map(|condensed| {
        let joint = &coupling.ball_joints[condensed.ball_joint as usize];
        let ends = joint.ends[1 - condensed.end].into_iter();
        let corners =
            ends.flat_map(|end| end.slots.map(|slot| Moved::Vertex(end.body.index(), slot)));
        let rigid = joint.rigid.filter(|&rigid| coupling.rigids[rigid as usize].mass > 0.0);
        corners.chain(rigid.map(Moved::Rigid))
    });
    nodes.iter().map(|node| Moved::Vertex(run.body.index(), node.slot)).chain(targets)
}

fn node_record(node: &ChainNode, coupling: &Coupling) -> ChainNodeRecord {
    let (condensed_joint, other) = node.condensed_joint.map_or((NONE, 0.0), |condensed| {
        let joint = &coupling.ball_joints[condensed.ball_joint as usize];
        let is_loaded = joint.rigid.is_some_and(|rigid| coupling.rigids[rigid as usize].mass > 0.0);
        let inv_mass = joint.ends[1 - condensed.end].map_or(0.0, |end| end.inv_mass);
        let other = if is_loaded { condensed.split_count } else { inv_mass };
        (2 * condensed.ball_joint + condensed.end as u32, other)
    });
    let ChainNode { slot, multiplier, lengths, alpha_tilde, damping, .. } = *node;
    ChainNodeRecord { slot, condensed_joint, other, multiplier, lengths, alpha_tilde, damping }
}
