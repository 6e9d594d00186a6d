//! What a stage is given: a body with the memory that it is stepped in, and the substep.

use std::cell::Cell;

use parking_lot::RwLock;
use pliant_core::StepStage;
use pliant_core::internal::Stages;

use super::{Scratch, WorkerScratch};
use crate::body::Body;
use crate::lanes::{Lanes, Point};
use crate::rigid::{IslandContext, Motion};
use crate::scheduler::Worker;
use crate::soft::SoftScratch;

/// A body that is being stepped.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub body: &'a Body,
    pub scratch: &'a Scratch,
    pub worker_scratch: &'a WorkerScratch,
    /// The motions of all the step's rigid bodies. Only a stage of one item writes them.
    pub motions: &'a [RwLock<Motion>],
}

/// Some of an island's members, which can be gone through several times.
pub(crate) trait Members<'a>: Iterator<Item = Member<'a>> + Clone {}
impl<'a, T: Iterator<Item = Member<'a>> + Clone> Members<'a> for T {}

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

impl Member<'_> {
    #[inline]
    pub fn stages(self) -> Stages {
        self.body.input.stages
    }

    /// Runs `item` for each tile of the first phase. An item may write only its own tile's vertices and scratch.
    pub fn each_tile(self, worker: &mut Worker, item: impl FnMut(usize)) {
        worker.stage(self.body.layout.tiles.len(), item);
    }
}

pub(crate) fn copy<'a>(
    from: impl IntoIterator<Item = &'a Cell<Point>>,
    to: impl IntoIterator<Item = &'a Cell<Point>>,
) {
    from.into_iter().zip(to).for_each(|(from, to)| to.set(from.get()));
}
