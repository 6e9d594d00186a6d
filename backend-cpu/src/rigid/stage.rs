//! The stage that moves colliders.

use pliant_core::StepStage;
use pliant_core::internal::stage;

use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::{Members, RunStage, Substep};

impl RunStage for stage::MoveColliders {
    const PROFILED_AS: StepStage = StepStage::Contacts;

    fn on_island<'a, L: Lanes>(_: impl Members<'a>, at: &Substep, worker: &mut Worker) {
        worker.once(|| {
            at.links.rigids().for_each(|(rigid, motion)| motion.write().begin_substep(rigid))
        });
    }
}
