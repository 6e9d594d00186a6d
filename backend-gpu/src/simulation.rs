//! The order of events between host and device: steps go out, and reports and vertices come back.

use std::collections::BTreeMap;
use std::time::Duration;

use pliant_core::backend::{BodySlot, Step, StepReport};
use pliant_core::internal::{self, Results, absolute};
use pliant_core::{Error, StepStage};

use crate::device::Device;
use crate::output::Output;
use crate::plan::Plan;
use crate::readback::Readback;
use crate::runner::{PendingReports, Runner};
use crate::store::Store;

pub(crate) struct Simulation {
    pub device: Device,
    pub store: Store,
    /// The device's time for the last step that has ended.
    pub step_time: Option<Duration>,
    runner: Runner,
    readback: Readback,
    /// The last step's plan.
    plan: Plan,
    /// Marks the last step's reports. It is a whole number above 0.
    serial: f32,
    /// `Some` until the last step's reports have arrived.
    pending_reports: Option<PendingReports>,
    /// Reports that have arrived, but have not been passed on. `None` for a body whose step was undone.
    outcomes: Vec<(BodySlot, Option<Outcome>)>,
    /// The contacts and forces that came with them.
    results: Results,
}

struct Outcome {
    corners: [[f64; 3]; 2],
    top_speed: f32,
}

impl Simulation {
    pub fn new(device: Device) -> Self {
        Self {
            store: Store::new(&device),
            device,
            step_time: None,
            runner: Runner::new(),
            readback: Readback::default(),
            plan: Plan::default(),
            serial: 0.0,
            pending_reports: None,
            outcomes: Vec::new(),
            results: Results::default(),
        }
    }

    /// The step before must have been collected.
    pub fn submit(&mut self, step: &Step) -> Result<(), Error> {
        let Self { device, store, plan, .. } = self;
        device.ensure_alive()?;
        plan.clear();
        plan.add_edits(store)?;
        plan.add_bodies(step, store, device)?;
        plan.add_coupling(internal::coupling(step), store)?;
        plan.add_body_pairs(internal::coupling(step), store, device)?;
        plan.add_stages(internal::coupling(step), store)?;
        plan.add_changed_outputs(store)?;
        self.serial = self.serial % 1e6 + 1.0;
        self.pending_reports = self.runner.run(device, store, plan, self.serial)?;
        device.counters.solver.add(plan.work, 1);

        store.retire_edits()?;
        for (slot, pending) in plan.pending_steps() {
            let version = store.next_version();
            let body = store.body_mut(slot)?;
            (body.version, body.pending) = (version, Some(pending));
        }
        Ok(())
    }

    /// Passes the last step's reports on, if they have arrived.
    pub fn collect(&mut self, report: &mut StepReport, wait: bool) -> Result<bool, Error> {
        let has_ended = self.settle(wait)?;
        if !self.outcomes.is_empty() || !self.results.rigids.is_empty() {
            std::mem::swap(internal::results(report), &mut self.results);
        }
        self.results.clear();
        if !self.outcomes.is_empty() {
            let timings = internal::timings(report);
            timings.stages[StepStage::Device as usize] = self.step_time.unwrap_or_default();
            timings.widest_phase = self.plan.workgroups;
        }
        for (slot, outcome) in self.outcomes.drain(..) {
            match outcome {
                Some(Outcome { corners: [min, max], top_speed }) => {
                    report.moved(slot, min, max, top_speed);
                }
                None => report.diverged(slot),
            }
        }
        Ok(has_ended)
    }

    /// Takes in the last step's reports, and says whether they have arrived.
    fn settle(&mut self, wait: bool) -> Result<bool, Error> {
        let Some(pending) = &self.pending_reports else { return Ok(true) };
        if !self.device.has_mapped(&pending.mapping, wait)? {
            return Ok(false);
        }
        let words =
            self.device.read_mapped(&pending.buffer, pending.size, bytemuck::pod_collect_to_vec)?;
        let ([start, end], vectors, touches) =
            PendingReports::split(&words, self.plan.results.vectors);
        let reports: &[[f32; 8]] = bytemuck::cast_slice(&vectors[..2 * self.plan.bodies.len()]);
        if reports.iter().any(|[.., serial]| serial.abs() != self.serial) {
            return Err(self.device.lose("it did not run the step"));
        }
        let nanoseconds =
            end.saturating_sub(start) as f64 * f64::from(self.device.timestamp_period());
        self.step_time = pending.is_timed.then(|| Duration::from_nanos(nanoseconds as u64));
        self.pending_reports = None;

        self.plan.read_coupling(vectors, &mut self.results);
        self.plan.read_body_pairs((vectors, touches), &mut self.store, &mut self.results);
        for (planned, &report) in self.plan.bodies.iter().zip(reports) {
            // The body may have been removed, and another added in its slot.
            let body = self.store.body_mut(planned.slot.index());
            let Some(body) = body.ok().filter(|body| body.pending.is_some()) else { continue };
            let [left, down, back, top_speed_squared, right, up, front, serial] = report;
            body.end_step(serial > 0.0);
            let outcome = (serial > 0.0).then(|| Outcome {
                corners: [[-left, -down, -back], [right, up, front]]
                    .map(|corner| absolute(corner, body.origin)),
                top_speed: top_speed_squared.sqrt(),
            });
            if outcome.is_some() {
                let vertices = body.vertices().len();
                planned.read_contacts((vectors, touches), vertices, body.origin, &mut self.results);
            }
            self.outcomes.push((planned.slot, outcome));
        }
        Ok(true)
    }

    pub fn request(&mut self, slots: impl Iterator<Item = usize>) -> Result<(), Error> {
        // Frees the buffers of earlier requests, for a caller that never reads or polls.
        self.receive(false)?;
        self.readback.request(&mut self.device, &mut self.store, slots)
    }

    /// Takes in requested vertices, and says whether all have arrived.
    pub fn receive(&mut self, wait: bool) -> Result<bool, Error> {
        if self.readback.is_idle() {
            return Ok(true);
        }
        if self.settle(wait)? {
            self.readback.receive(&mut self.device, &mut self.store, wait)?;
        }
        Ok(self.readback.is_idle())
    }

    /// Brings a body's host copy up to date, for reading.
    pub fn fetch(&mut self, slot: usize) -> Result<&Store, Error> {
        if !self.store.body(slot)?.has_current_copy() {
            self.device.ensure_alive()?;
            if self.device.may_block {
                self.request([slot].into_iter())?;
            }
            self.receive(true)?;
        }
        if !self.store.body(slot)?.has_current_copy() {
            let advice = "call `request_vertices`, and read once `poll_vertices` is true";
            return Err(Error::WouldBlock(advice.into()));
        }
        Ok(&self.store)
    }

    /// Gives a body a new output, and writes that at once.
    pub fn bind_output(&mut self, slot: usize, output: Output) -> Result<(), Error> {
        let old = self.store.outputs.insert(slot, output);
        let written = self.write_output(slot);
        let unused = match (&written, old) {
            (Ok(()), old) => old,
            (Err(_), Some(old)) => self.store.outputs.insert(slot, old),
            (Err(_), None) => self.store.outputs.remove(&slot),
        };
        unused.into_iter().for_each(|output| self.store.surfaces.free(output.slots));
        written
    }

    fn write_output(&mut self, slot: usize) -> Result<(), Error> {
        let (mut plan, store) = (Plan::default(), &mut self.store);
        let mut slots = BTreeMap::from([(slot, store.body(slot)?.pending)]);
        // Edits need the origins that a running step settles, and would outdate a running transfer.
        let can_edit = self.pending_reports.is_none() && self.readback.is_idle();
        if can_edit {
            plan.add_edits(store)?;
            slots.extend(store.edited.iter().map(|&slot| (slot, None)));
        }
        plan.add_outputs(store, &slots)?;
        self.runner.run(&mut self.device, store, &plan, self.serial)?;
        if can_edit { store.retire_edits() } else { Ok(()) }
    }
}
