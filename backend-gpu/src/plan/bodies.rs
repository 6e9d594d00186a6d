//! Builds each body's record for a step, and chooses its route: one fused kernel or many dispatches.

use std::cmp::Reverse;

use pliant_core::Error;
use pliant_core::backend::{BodyStep, Step};
use pliant_core::internal::{self, Obstacle, SAMPLE_GROUP, Stage};

use super::budget::Rounds;
use super::coupling::SUM_WORDS;
use super::data::{Plan, Planned, ResultsLayout, Route, past_limit};
use super::results::RECORD_VECTORS;
use crate::contact::obstacle_record;
use crate::device::Device;
use crate::field::Field;
use crate::layout::Layout;
use crate::records::{BodyRecord, DEFERS_TO_CONTACTS, DEFERS_TO_SOLVE, HAS_HISTORY, HAS_MANIFOLDS};
use crate::records::{HAS_ROD_TREES, IS_CHAIN, MARKS_VELOCITIES, NONE};
use crate::records::{OPENS_IN_SOLVE, Span, entry};
use crate::rod;
use crate::shader::Solver;
use crate::stages;
use crate::store::Store;
use crate::tables::ObstacleRecord;

impl Plan {
    /// Lists the bodies by route, and then with the most substeps first. The bodies that take any given
    /// substep are then at the front.
    pub fn add_bodies(
        &mut self,
        step: &Step,
        store: &mut Store,
        device: &mut Device,
    ) -> Result<(), Error> {
        let coupling = internal::coupling(step);
        self.results = ResultsLayout::new(step);
        self.scratch = self.results.vectors as u64;
        self.tables.sums = self.results.words as u32;
        self.zeroed_words = self.results.words as u64 + SUM_WORDS * coupling.rigids.len() as u64;
        self.reserve_body_pairs(coupling, store)?;
        // The multipliers of damped constraints outlast a step only if they keep their address.
        self.words = self.zeroed_words.next_multiple_of(1_024);
        self.number += 1;
        store.leaf_shapes.sweep(&mut store.surfaces);
        for island in step.islands() {
            let is_alone = island.bodies().nth(1).is_none();
            for body in island.bodies() {
                self.add_body(body, is_alone, store, device)?;
            }
        }
        if self.words > self.max_words {
            // The buffer of words may be reallocated.
            self.max_words = self.words;
            self.bodies.iter_mut().for_each(|body| body.record.flags &= !HAS_HISTORY);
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
        self.input.set(step, store.body(slot.index())?.edited_origin());
        let has_air = self.input.air.is_some();
        let surface =
            (has_gas || has_air).then(|| store.surface(device, slot.index())).transpose()?;
        let has_ropes =
            has_air && internal::shell(&store.layout(store.body(slot.index())?).shared).has_ropes;
        let ropes = if has_ropes { store.patches(device, slot.index())? } else { NONE };
        let obstacles = self.add_obstacles(store, device)?;
        let meets_faces = self.input.meets_faces();
        let patches = if meets_faces { store.patches(device, slot.index())? } else { NONE };
        let body = store.body(slot.index())?;
        let layout = store.layout(body);

        let (input, lists) = (&self.input, &mut self.lists);
        let rounds = Rounds::count(layout, input, surface.as_ref().map_or(0, |s| s.max_faces))
            .map_err(|cause| past_limit(slot, &cause))?;
        let (embedding, strains) = (internal::embedding(&layout.shared), body.strains());
        let stages = input.stages;
        let walks_trees = input.obstacles.iter().any(|o| o.leaf_shape.facets.is_some());
        let is_plain = stages.is_within(stages::whole()) && !(input.reports || walks_trees);
        let opens_in_solve =
            stages.can_defer_opening() && !walks_trees && rounds.fit_opening_in_solve();
        let deferred = stages.deferred_to_constraints();
        let defers_to_solve =
            deferred.has(Stage::Velocities) && deferred.is_within(stages::fusible());
        let pushes = input.obstacles.iter().any(Obstacle::responds);
        let is_whole =
            is_alone && is_plain && layout.tile_count() == 1 && rounds.fit_one_dispatch(input);
        // Automatic substeps may come to need compensated summation, which must not need another kernel.
        let is_plain_xpbd = step.parameters().substeps().is_some()
            && !(input.is_compensated
                || input.iterations > 1
                || internal::damps_sweeps(&layout.shared));
        let solver = match (strains.is_empty(), is_plain_xpbd) {
            (true, true) => Solver::Plain,
            (true, false) => Solver::General,
            (false, _) => Solver::Solid,
        };
        self.patterns[solver as usize] = self.patterns[solver as usize] | layout.patterns;
        let route = if is_whole { Route::Whole(layout.width, solver) } else { Route::Tiled };

        let sweeps = u64::from(input.substeps) * u64::from(input.iterations);
        self.work.add(layout.work, sweeps);
        self.work.bytes += layout.tile_traffic * if is_whole { 1 } else { sweeps };
        self.workgroups += layout.schedule().widest_phase();

        let [forces, pin_targets] = [&input.forces, &input.pin_targets].map(|vectors| {
            let first = lists.len() as u32;
            lists.extend(vectors.iter().map(|&(slot, vector)| entry(vector, slot as u32)));
            Span { first, count: vectors.len() as u32 }
        });
        let flag = |bit: u32, is_set: bool| if is_set { bit } else { 0 };
        let (material, last) =
            (input.contact_material, self.bodies.last().map(|body| &body.record));
        let mut record = BodyRecord {
            acceleration: input.acceleration,
            h: input.h,
            shift: input.shift,
            inv_h: input.inv_h,
            velocity_kept: input.velocity_kept,
            speed_limit: input.speed_limit,
            pressure: input.pressure,
            depenetration: input.depenetration,
            contact_material: [material.friction, material.static_friction, material.restitution],
            bounce_speed: input.bounce_speed,
            passes: input.passes,
            stages: stages.bits(),
            flags: flag(HAS_MANIFOLDS, input.has_manifolds)
                | flag(HAS_ROD_TREES, input.has_rod_trees)
                | flag(IS_CHAIN, input.is_chain)
                | flag(DEFERS_TO_SOLVE, defers_to_solve)
                | flag(DEFERS_TO_CONTACTS, stages.has(Stage::StaticContacts))
                | flag(OPENS_IN_SOLVE, opens_in_solve)
                | flag(MARKS_VELOCITIES, embedding.is_some() && (has_gas || has_air)),
            patches,
            touched: last.map_or(0, |last| last.touched + last.obstacles.count),
            vertex_count: layout.vertex_count() as u32,
            substeps: input.substeps,
            iterations: input.iterations,
            first_vertex: body.vertices().start,
            rods: layout.rods.unwrap_or(NONE),
            first_strain: strains.start,
            strain_count: strains.len() as u32,
            embedding: layout.embedding.unwrap_or(NONE),
            hidden: embedding.map_or(0, |embedding| embedding.hidden),
            friction_scales: layout.friction_scales.unwrap_or(NONE),
            shape: layout.words.start,
            tethers: layout.tethers.unwrap_or(NONE),
            surface: surface.map_or(NONE, |surface| surface.words.start),
            relaxation: [input.relaxation.weight, input.relaxation.compensation],
            fraction: input.fraction,
            pivot: input.pivot.map_or(NONE, |pivot| pivot.slot),
            pivot_inv_mass: input.pivot.map_or(0.0, |pivot| pivot.inv_mass),
            obstacles,
            forces,
            pin_targets,
            ..BodyRecord::default()
        };
        self.add_influences(&mut record, ropes);
        self.reserve_memory(&mut record, layout, route);
        if body.history == Some((record.first_lambda, self.number - 1)) && !body.edits.places_any()
        {
            record.flags |= HAS_HISTORY;
        }
        let samples =
            if self.input.measures { internal::edge_samples(&layout.shared) } else { &[] };
        for (index, group) in (0..).zip(samples.chunks(SAMPLE_GROUP)) {
            let address = layout.samples + 3 * SAMPLE_GROUP as u32 * index;
            let output = (self.results.strains + self.sampled.len()) as u32;
            self.sampled.push((slot, [record.first_vertex, address, group.len() as u32, output]));
        }
        let reports = self.input.reports;
        self.bodies.push(Planned { slot, record, route, solver, stages, pushes, reports });
        Ok(())
    }

    fn add_obstacles(&mut self, store: &mut Store, device: &mut Device) -> Result<Span, Error> {
        let (obstacles, lists) = (&self.input.obstacles, &mut self.lists);
        let first = ObstacleRecord::reserve(lists, obstacles.len());
        for (index, obstacle) in (0..).zip(obstacles) {
            let slots = obstacle.filtered.as_deref().unwrap_or_default();
            let filtered = Span { first: lists.len() as u32, count: slots.len() as u32 };
            lists.extend(slots.iter().map(|&slot| [0, 0, 0, slot]));
            let trees = store.leaf_shapes.trees(obstacle, &mut store.surfaces, device)?;
            obstacle_record(obstacle, trees, filtered)
                .write_at(lists, first + ObstacleRecord::ENTRIES * index);
        }
        Ok(Span { first, count: obstacles.len() as u32 })
    }

    /// An address that has wrapped is never used, since the total is refused first.
    fn reserve_memory(&mut self, record: &mut BodyRecord, layout: &Layout, route: Route) {
        if record.iterations > 1 || internal::damps_sweeps(&layout.shared) {
            record.first_lambda = self.words as u32;
            self.words += layout.work.constraints;
        }
        record.records = NONE;
        if self.input.reports && record.obstacles.count > 0 {
            record.records = self.results.records.end as u32;
            self.results.records.end += RECORD_VECTORS * layout.vertex_count();
        }
        let mut reserve = |is_needed: bool, vectors: usize| {
            let address = if is_needed { self.scratch as u32 } else { NONE };
            self.scratch += if is_needed { vectors as u64 } else { 0 };
            address
        };
        let (is_tiled, vertices) = (route == Route::Tiled, layout.vertex_count());
        let odd_offset = if is_tiled && layout.tethers.is_some() { vertices } else { 0 };
        record.odd_offset = odd_offset as u32;
        let needs_starts = internal::damps_from_starts(&layout.shared) || record.passes > 0;
        record.starts = reserve(needs_starts, vertices + odd_offset);
        record.saved = reserve(is_tiled, 2 * vertices);
        record.remainders = reserve(self.input.is_compensated, 2 * vertices);
        record.moments = reserve(is_tiled && record.pivot != NONE, 3 * layout.tile_count());
        record.predicted = reserve(is_tiled, vertices + odd_offset);
        let has_planes = self.input.obstacles.iter().any(|obstacle| obstacle.is_cacheable);
        record.planes = reserve(is_tiled && has_planes, 2 * vertices);
        let is_soft = self.input.stages.has(Stage::SoftContacts);
        record.further_planes = reserve(is_soft && record.passes > 0, 8 * vertices);
        record.ended =
            reserve(record.patches != NONE, 2 * vertices * record.passes.min(2) as usize);
        record.areas = reserve(is_tiled && record.pressure > 0.0, vertices);
        record.rod_scratch =
            reserve(true, rod::scratch_vectors(internal::rod_schedule(&layout.shared)));
        record.saved_strains = reserve(true, 2 * record.strain_count as usize);
        let embedded = internal::embedding(&layout.shared).map_or(0, |all| all.tet_corners.len());
        record.followed = reserve(true, 2 * embedded);
        record.tile_sums = reserve(is_tiled, 2 * layout.tile_count());
    }
}
