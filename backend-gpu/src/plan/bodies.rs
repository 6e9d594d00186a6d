//! Each body's record for a step, and the way that it takes through it.

use std::cmp::Reverse;

use pliant_core::Error;
use pliant_core::backend::{BodySlot, BodyStep, Step};
use pliant_core::internal::has_damping;

use super::budget::Rounds;
use super::records::{Span, entry, obstacle_entries};
use super::{BodyRecord, NONE, Plan};
use crate::device::Device;
use crate::layout::Layout;
use crate::shader::Width;
use crate::store::Store;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    /// One workgroup takes it through all substeps.
    Whole(Width),
    /// A dispatch for each stage.
    Tiled,
}

#[derive(Clone, Copy)]
pub(crate) struct Planned {
    pub slot: BodySlot,
    pub record: BodyRecord,
    pub(super) route: Route,
}

impl Plan {
    /// Lists the bodies by route, and then with the most substeps first. Those that are still going
    /// in any substep are then at the front.
    pub fn add_bodies(
        &mut self,
        step: &Step,
        store: &mut Store,
        device: &mut Device,
    ) -> Result<(), Error> {
        let reports = step.islands().flat_map(|island| island.bodies()).count();
        self.scratch = 2 * reports as u64;
        for island in step.islands() {
            let is_alone = island.bodies().nth(1).is_none();
            for body in island.bodies() {
                self.add_body(body, is_alone, store, device)?;
            }
        }
        self.bodies.sort_by_key(|body| (body.route, Reverse(body.record.substeps)));
        self.records.extend(self.bodies.iter().map(|body| body.record));
        Ok(())
    }

    fn add_body(
        &mut self,
        step: BodyStep,
        is_alone: bool,
        store: &mut Store,
        device: &mut Device,
    ) -> Result<(), Error> {
        let slot = step.slot();
        let has_gas = step.parameters().pressure() > 0.0;
        let surface = has_gas.then(|| store.surface(device, slot.index())).transpose()?;
        let body = store.body(slot.index())?;
        let layout = store.layout(body);
        self.input.set(step, body.origin, body.next_shift());

        let (input, lists) = (&self.input, &mut self.lists);
        let rounds = Rounds::count(layout, input, surface.as_ref().map_or(0, |s| s.most_faces))
            .map_err(|cause| past_limit(slot, &cause))?;
        let is_whole = is_alone && layout.tile_count() == 1 && rounds.fit_one_dispatch(input);
        let route = if is_whole { Route::Whole(layout.width) } else { Route::Tiled };

        let obstacles = Span { first: lists.len() as u32, count: input.obstacles.len() as u32 };
        lists.extend(input.obstacles.iter().flat_map(obstacle_entries));
        let [forces, pin_targets] = [&input.forces, &input.pin_targets].map(|vectors| {
            let first = lists.len() as u32;
            lists.extend(vectors.iter().map(|&(slot, vector)| entry(vector, slot as u32)));
            Span { first, count: vectors.len() as u32 }
        });
        let mut record = BodyRecord {
            acceleration: input.acceleration,
            h: input.h,
            shift: input.shift,
            frequency: input.frequency,
            velocity_kept: input.velocity_kept,
            speed_limit: input.speed_limit,
            pressure: input.pressure,
            vertex_radius: input.vertex_radius,
            substeps: input.substeps,
            iterations: input.iterations,
            first_vertex: body.vertices.start,
            shape: layout.words.start,
            tethers: layout.tethers.unwrap_or(NONE),
            surface: surface.map_or(NONE, |surface| surface.words.start),
            obstacles,
            forces,
            pin_targets,
            ..BodyRecord::default()
        };
        self.reserve_memory(&mut record, layout, route);
        self.bodies.push(Planned { slot, record, route });
        Ok(())
    }

    /// An address that has wrapped is never used, since the total is refused first.
    fn reserve_memory(&mut self, record: &mut BodyRecord, layout: &Layout, route: Route) {
        if record.iterations > 1 {
            record.first_multiplier = self.multipliers as u32;
            self.multipliers += u64::from(layout.constraints);
        }
        let mut reserve = |is_needed: bool, vectors: usize| {
            let address = if is_needed { self.scratch as u32 } else { NONE };
            self.scratch += if is_needed { vectors as u64 } else { 0 };
            address
        };
        let (is_tiled, vertices) = (route == Route::Tiled, layout.vertex_count());
        let odd_offset = if is_tiled && layout.tethers.is_some() { vertices } else { 0 };
        record.odd_offset = odd_offset as u32;
        record.starts = reserve(has_damping(&layout.shared), vertices + odd_offset);
        record.saved = reserve(is_tiled, 2 * vertices);
        record.predicted = reserve(is_tiled, vertices + odd_offset);
        record.planes = reserve(is_tiled && record.obstacles.count > 0, vertices);
        record.areas = reserve(is_tiled && record.pressure > 0.0, vertices);
        record.tile_sums = reserve(is_tiled, 2 * layout.tile_count());
    }
}

/// A slot's number is the one that the body's id prints.
pub(super) fn past_limit(slot: BodySlot, cause: &str) -> Error {
    Error::DeviceLimit(format!("soft body {}: {cause}", slot.index()))
}
