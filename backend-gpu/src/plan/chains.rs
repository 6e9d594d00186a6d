//! Packs a step's chains for `chain.wgsl`.

use std::collections::HashMap;

use pliant_core::Error;
use pliant_core::internal::{ChainNode, ChainRun, Coupling, MAX_OVERLAP_PASSES};

use super::budget::MAX_LINKS;
use super::data::{Jobs, Plan, past_limit};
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

/// Chains that are solved at once.
#[derive(Clone)]
pub(super) struct ChainGroup {
    chains: Jobs,
    /// The nodes of those that are near an obstacle.
    nodes: Jobs,
    /// Whether the user wants the contacts of any of those.
    reports: bool,
}

impl Plan {
    /// `places` gives each body's index among the records, by slot.
    pub(super) fn add_chains(
        &mut self,
        coupling: &Coupling,
        places: &[usize],
    ) -> Result<(), Error> {
        let (mut groups, mut next_group) = (Vec::<Vec<ChainRecord>>::new(), HashMap::new());
        let chain_states = self.scratch;
        self.scratch += CHAIN_STATE_VECTORS * coupling.chain_nodes.len() as u64;
        for island in &coupling.islands {
            for run in &coupling.chains[island.chains.clone()] {
                let links = run.nodes.len() - 1;
                if links > MAX_LINKS {
                    let cause = format!("a chain has {links} links, and the limit is {MAX_LINKS}");
                    return Err(past_limit(run.body, &cause));
                }
                let pushes = self.bodies[places[run.body.index()]].pushes;
                let pushed = island
                    .rigids
                    .clone()
                    .filter(|&rigid| pushes && coupling.rigids[rigid].mass > 0.0);
                let moved = || {
                    moved_by(run, coupling)
                        .chain(pushed.clone().map(|rigid| Moved::Rigid(rigid as u32)))
                };
                let group =
                    moved().filter_map(|moved| next_group.get(&moved).copied()).max().unwrap_or(0);
                next_group.extend(moved().map(|moved| (moved, group + 1)));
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
                groups[group].push(chain);
                for node in &coupling.chain_nodes[run.nodes.clone()] {
                    node_record(node, coupling).append_to(&mut self.lists);
                }
                self.chains.iterations.insert(island.iterations - 1);
            }
        }
        self.chains.groups = groups.into_iter().map(|chains| self.list_chains(chains)).collect();
        Ok(())
    }

    fn list_chains(&mut self, chains: Vec<ChainRecord>) -> ChainGroup {
        let (first, mut nodes, mut reports) = (self.lists.len(), Vec::new(), false);
        for chain in chains {
            let (body, address) = (&self.bodies[chain.body as usize], self.next_entry());
            if body.record.obstacles.count > 0 {
                nodes.extend((0..chain.count).map(|node| [address, node, 0, 0]));
                reports |= body.reports;
            }
            chain.append_to(&mut self.lists);
        }
        ChainGroup { chains: first..self.lists.len(), nodes: self.list(&nodes), reports }
    }

    pub(super) fn add_chains_round(&mut self, substep: u32, iteration: u32) {
        if !self.chains.iterations.contains(&iteration) {
            return;
        }
        for ChainGroup { chains, nodes, reports } in self.chains.groups.clone() {
            let record = |jobs: &Jobs, entries: u32, phase| {
                let items =
                    DispatchRecord::of_items(jobs.start as u32, jobs.len() / entries as usize);
                DispatchRecord { substep, iteration, phase, ..items }
            };
            // Phases from 1 on take the chains out of overlaps, and 0 is the substep's solve.
            let passes = if substep == 0 && !nodes.is_empty() { MAX_OVERLAP_PASSES } else { 0 };
            for phase in (1..=passes).chain([0]) {
                self.dispatch(Kernel::FIND_CHAIN_CONTACTS, record(&nodes, 1, phase));
                self.dispatch(Kernel::SOLVE_CHAINS, record(&chains, ChainRecord::ENTRIES, phase));
            }
            if reports {
                self.dispatch(Kernel::REPORT_CHAIN_CONTACTS, record(&nodes, 1, 0));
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
    let ChainNode {
        slot, multiplier, lengths, alpha_tilde, damping, parent, is_first_child, ..
    } = *node;
    ChainNodeRecord {
        slot,
        condensed_joint,
        other,
        multiplier,
        lengths,
        alpha_tilde,
        damping,
        parent,
        is_first_child,
    }
}
