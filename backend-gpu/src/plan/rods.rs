//! The dispatches of rods: one for each colour, with that colour of every body, and one for all trees.

use pliant_core::Error;
use pliant_core::internal::rods::{MAX_TREE_ROUNDS, RodCoupling};
use pliant_core::internal::{MAX_TREE_NODES, rod_schedule};

use super::budget::MAX_ROUNDS;
use super::data::{Jobs, Plan};
use crate::records::{DispatchRecord, INTEGRATES_ONLY, ITEM_THREADS, NONE};
use crate::rod;
use crate::shader::Kernel;
use crate::store::Store;

// A node takes three rounds of a thread's loops in each Newton step but the last, and six besides.
const _: () = assert!((MAX_TREE_NODES + 2) * (3 * MAX_TREE_ROUNDS as usize + 5) <= MAX_ROUNDS);

pub(super) struct RodJobs {
    /// The jobs of the Gauss-Seidel segments and joints, by colour.
    segments: Vec<Jobs>,
    joints: Vec<Jobs>,
    trees: Jobs,
    /// The trees whose rotations must be integrated before their bodies' Gauss-Seidel joints are solved.
    turning: Jobs,
    /// Each body's Gauss-Seidel segments, and then its tree nodes.
    closing: Jobs,
    /// Where the entries are that `solve_trees` has for each body.
    entries: u32,
}

impl Plan {
    pub(super) fn list_rods(
        &mut self,
        coupling: &RodCoupling,
        store: &Store,
    ) -> Result<RodJobs, Error> {
        let (mut segments, mut joints) = (Vec::new(), Vec::new());
        let [mut trees, mut turning, mut closing, mut entries] = [const { Vec::new() }; 4];
        for index in 0..self.bodies.len() {
            let (slot, record) = (self.bodies[index].slot.index(), self.bodies[index].record);
            if record.rods == NONE {
                continue;
            }
            let schedule = rod_schedule(&store.layout(store.body(slot)?).shared);
            let (body, forest) = ([index as u32, record.substeps], &schedule.forest);
            add_colours(&mut segments, &schedule.segments, body);
            add_colours(&mut joints, &schedule.joints, body);
            closing.extend(runs(0, rod::count(&schedule.segments) + forest.nodes.len(), body));
            if !forest.trees.is_empty() {
                let turns_early = !schedule.joints.is_empty();
                trees.extend(runs(0, forest.trees.len(), body));
                turning.extend(runs(0, if turns_early { forest.trees.len() } else { 0 }, body));
                let couplings = self.add_rod_couplings(coupling, slot, forest.nodes.len());
                entries.resize(index, [0; 4]);
                entries.push([couplings, turns_early.into(), 0, 0]);
            }
        }
        let [segments, joints] =
            [segments, joints].map(|all| all.iter().map(|jobs| self.list(jobs)).collect());
        let [trees, turning, closing, entries] =
            [trees, turning, closing, entries].map(|jobs| self.list(&jobs));
        Ok(RodJobs { segments, joints, trees, turning, closing, entries: entries.start as u32 })
    }

    /// Lists each node's condensed joint and target rotation. Returns where, or `NONE` if the body has none.
    fn add_rod_couplings(&mut self, coupling: &RodCoupling, body: usize, nodes: usize) -> u32 {
        let (condensed_joints, turns) = coupling.of(body);
        if condensed_joints.is_empty() && turns.is_empty() {
            return NONE;
        }
        let first = self.lists.len();
        self.lists.resize(first + nodes, [NONE; 4]);
        for joint in condensed_joints {
            self.lists[first + joint.node as usize] =
                [joint.ball_joint, joint.split_count.to_bits(), NONE, NONE];
        }
        for turn in turns {
            self.lists[first + turn.node as usize][2] = self.next_entry();
            self.lists.push(turn.rotation.map(f32::to_bits));
            self.lists.push([turn.is_relative.into(), turn.share.to_bits(), 0, 0]);
        }
        first as u32
    }

    pub(super) fn add_rods_round(&mut self, jobs: &RodJobs, substep: u32, iteration: u32) {
        let mut add = |kernel, list: &Jobs, flags| {
            let (record, rod_entries) = (self.still_going(list, substep), jobs.entries);
            self.dispatch(kernel, DispatchRecord { iteration, flags, rod_entries, ..record });
        };
        if iteration == 0 {
            add(Kernel::SOLVE_TREES, &jobs.turning, INTEGRATES_ONLY);
        }
        jobs.segments.iter().for_each(|colour| add(Kernel::SOLVE_SEGMENTS, colour, 0));
        jobs.joints.iter().for_each(|colour| add(Kernel::SOLVE_JOINTS, colour, 0));
        add(Kernel::SOLVE_TREES, &jobs.trees, 0);
    }

    /// Call this after the reports.
    pub(super) fn close_rods(&mut self, jobs: &RodJobs) {
        self.dispatch(Kernel::CLOSE_RODS, self.still_going(&jobs.closing, 0));
    }
}

/// The jobs for `count` items of a body, from `first` on.
fn runs(first: usize, count: usize, [body, substeps]: [u32; 2]) -> impl Iterator<Item = [u32; 4]> {
    let end = (first + count) as u32;
    (first as u32..end).step_by(ITEM_THREADS).map(move |start| [body, start, substeps, end])
}

fn add_colours<T>(all: &mut Vec<Vec<[u32; 4]>>, colours: &[Vec<T>], body: [u32; 2]) {
    all.resize_with(all.len().max(colours.len()), Vec::new);
    let mut first = 0;
    for (jobs, colour) in all.iter_mut().zip(colours) {
        jobs.extend(runs(first, colour.len(), body));
        first += colour.len();
    }
}
