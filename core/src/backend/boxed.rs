//! Lets a program choose its backend at run time.

use std::any::Any;

use super::{Backend, BodySlot, Edit, Feature, NewBody, Output, Step, StepReport};
use crate::Error;

impl<B: Backend + ?Sized> Backend for Box<B> {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn supports(&self, feature: Feature) -> bool {
        (**self).supports(feature)
    }

    fn add_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        (**self).add_body(slot, body)
    }

    fn remove_body(&mut self, slot: BodySlot) -> Result<(), Error> {
        (**self).remove_body(slot)
    }

    fn edit_body(&mut self, slot: BodySlot, edit: Edit) -> Result<(), Error> {
        (**self).edit_body(slot, edit)
    }

    fn step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error> {
        (**self).step(step, report)
    }

    fn read(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        (**self).read(slot, output)
    }

    fn submit_step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error> {
        (**self).submit_step(step, report)
    }

    fn poll_step(&mut self, report: &mut StepReport) -> Result<bool, Error> {
        (**self).poll_step(report)
    }

    fn finish_step(&mut self, report: &mut StepReport) -> Result<(), Error> {
        (**self).finish_step(report)
    }

    fn request_vertices(&self, slots: &[BodySlot]) -> Result<(), Error> {
        (**self).request_vertices(slots)
    }

    fn poll_vertices(&self) -> Result<bool, Error> {
        (**self).poll_vertices()
    }

    fn salvage(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        (**self).salvage(slot, output)
    }

    fn origin(&self, slot: BodySlot) -> Option<[f64; 3]> {
        (**self).origin(slot)
    }

    fn replace_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        (**self).replace_body(slot, body)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        (**self).as_any()
    }
}
