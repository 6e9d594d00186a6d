//! Works out what one submit holds. Nothing here changes a body, so a refused plan costs nothing.

mod air;
mod bodies;
mod budget;
mod chains;
mod coupling;
mod edits;
mod findings;
mod meetings;
mod outputs;
mod records;
mod rods;
mod stages;

#[cfg(feature = "wgpu-30")]
pub(crate) use budget::check_surface;
pub(crate) use records::{BodyRecord, DispatchRecord, NONE};

use pliant_core::backend::BodySlot;
use pliant_core::internal::Input;

use bodies::Planned;
use findings::FindingsLayout;
use records::Tables;

use crate::constraint::PatternSet;
use crate::counters::SolverWork;
use crate::output::Window;
use crate::shader::{Kernel, Solver};

/// Its memory is kept between steps.
#[derive(Default)]
pub(crate) struct Plan {
    /// The bodies that take the step, in the order of their records and reports.
    pub bodies: Vec<Planned>,
    pub records: Vec<BodyRecord>,
    /// Jobs, obstacles, forces and all else that comes in lists.
    pub lists: Vec<[u32; 4]>,
    pub dispatches: Vec<Dispatch>,
    pub work: SolverWork,
    /// The sum of each body's widest phase.
    pub workgroups: usize,
    /// How many vectors of scratch memory are needed.
    pub scratch: u64,
    /// How many words are, and how many of the first must start at zero.
    pub words: u64,
    pub zeroed_words: u64,
    pub tables: Tables,
    pub findings: FindingsLayout,
    /// Counts the steps that were planned, and the most words that any had.
    number: u64,
    max_words: u64,
    /// The patterns that each solver is compiled for. They only grow, so that bodies that come, go or
    /// sleep cause no further compiling.
    patterns: [PatternSet; Solver::ALL.len()],
    /// The groups of edge samples that are measured, each with its item for `strain.wgsl`.
    sampled: Vec<(BodySlot, [u32; 4])>,
    /// The rigids that are dynamic.
    dynamic: Vec<u32>,
    /// The attached vertices.
    pulled: stages::Jobs,
    chains: chains::Chains,
    meetings: meetings::Meetings,
    input: Input,
}

pub(crate) struct Dispatch {
    pub kernel: Kernel,
    pub record: DispatchRecord,
    /// Bound in place of the words.
    pub window: Option<Window>,
}

impl Plan {
    pub fn clear(&mut self) {
        self.bodies.clear();
        self.records.clear();
        self.lists.clear();
        self.dispatches.clear();
        (self.work, self.workgroups) = Default::default();
        self.dynamic.clear();
        self.sampled.clear();
        self.pulled = 0..0;
        self.chains = Default::default();
        self.meetings = Default::default();
    }

    fn dispatch(&mut self, kernel: Kernel, record: DispatchRecord) {
        if record.job_count > 0 {
            self.dispatches.push(Dispatch { kernel, record, window: None });
        }
    }

    /// By slot, where each body is among the step's.
    fn places(&self) -> Vec<usize> {
        let mut places =
            vec![0; self.bodies.iter().map(|body| body.slot.index() + 1).max().unwrap_or(0)];
        self.bodies.iter().enumerate().for_each(|(place, body)| places[body.slot.index()] = place);
        places
    }

    /// Where the next entry of the lists goes.
    fn next_entry(&self) -> u32 {
        self.lists.len() as u32
    }
}
