//! What the CPU backend implements for each stage.

use pliant_core::StepStage;

use super::member::{Member, Members};
use crate::lanes::Lanes;
use crate::rigid::IslandContext;
use crate::scheduler::Worker;
use crate::soft::SoftScratch;

/// Where an island is in its step.
#[derive(Clone, Copy)]
pub(crate) struct Substep<'a> {
    pub substep: u32,
    pub iteration: u32,
    pub links: IslandContext<'a>,
    pub soft_scratch: &'a SoftScratch,
}

/// The CPU's implementation of a stage, which is one of these three functions. A local stage's is `on_tile`.
pub(crate) trait RunStage {
    const PROFILED_AS: StepStage = StepStage::Vertices;

    fn on_tile<L: Lanes>(_: Member, _tile: usize, _: &Substep) {
        unreachable!("{} has no work on a tile", std::any::type_name::<Self>());
    }

    fn on_body<L: Lanes>(member: Member, at: &Substep, worker: &mut Worker) {
        member.each_tile(worker, |tile| Self::on_tile::<L>(member, tile, at));
    }

    /// `members` are those that have the stage.
    fn on_island<'a, L: Lanes>(members: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        for member in members.filter(|member| at.iteration < member.body.input.iterations) {
            Self::on_body::<L>(member, at, worker);
        }
    }
}
