//! A body with the memory that it is stepped in.

use std::cell::Cell;

use glam::Vec3;
use parking_lot::RwLock;
use pliant_core::internal::Stages;

use super::{Scratch, WorkerScratch};
use crate::body::Body;
use crate::lanes::Point;
use crate::rigid::Motion;
use crate::scheduler::Worker;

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

impl Member<'_> {
    /// Where a vertex was as the substep began.
    #[inline(always)]
    pub fn start(self, slot: usize) -> Vec3 {
        Vec3::from_slice(self.scratch.starts[slot].get().as_array())
    }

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
