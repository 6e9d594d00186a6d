//! The state of one body, and access to it between steps.

use std::cell::Cell;
use std::sync::Arc;

use glam::{Mat3, Vec3};
use parking_lot::Mutex;
use pliant_core::backend::{BodySlot, BodyStep, Edit, NewBody, Output, StepReport};
use pliant_core::internal::{
    self, Aabb, BLOCK_VERTICES, Input, SAMPLE_GROUP, Stage, Touch, absolute, relative,
};
use pliant_core::{ConstraintKind, Error, Teleport};

use crate::block::{self, VectorRow};
use crate::constraint::History;
use crate::contact::{FacetCache, Found};
use crate::lanes::{Lanes, Point, Vector, rounded_off};
use crate::layout::Layout;
use crate::rod::Rods;
use crate::solid::Strains;
use crate::solver::Summary;

pub(crate) struct Body {
    /// The body's index in the backend.
    pub slot: usize,
    pub layout: Arc<Layout>,
    /// The world position that the points are relative to. It follows the body, so that f32 is as
    /// precise far from the world's origin as near it.
    pub origin: [f64; 3],
    /// The points by slot. The last block is padded with pinned points that nothing refers to.
    pub points: Vec<Cell<Point>>,
    pub velocities: Vec<VectorRow>,
    pub rods: Rods,
    pub strains: Strains,
    /// The [errors](crate::constraint::Sweep::errors) of all batches. Empty unless some are damped.
    pub errors: Vec<Cell<f32>>,
    /// Whether `errors` belong to the current pose.
    pub has_history: bool,
    /// What f32 has rounded off each slot's corrections in this substep. Empty unless `input.is_compensated`.
    pub remainders: Vec<Cell<Point>>,
    /// The sum and the largest of the strains in each group of edge samples, if they were measured.
    pub sampled: Vec<Cell<[f32; 2]>>,
    /// Each block's nearest triangles, of two shapes. Empty until the body meets a hull or a mesh.
    pub facet_caches: Vec<[FacetCache; 2]>,
    /// Each tile's summary. When a step begins, they bound the tile's points.
    pub summaries: Vec<Cell<Summary>>,
    /// Whether the points have changed since the summaries were made.
    is_moved: bool,
    /// The step's input. Nothing writes it during a step, so all workers branch on it alike.
    pub input: Input,
    /// A mark for the debug check that no two islands hold this body.
    pub is_claimed: Cell<bool>,
    /// The step's contact results. Empty between steps.
    pub found: Mutex<Found>,
}

impl Body {
    pub fn new(slot: BodySlot, body: &NewBody, layout: Arc<Layout>) -> Self {
        let points = vec![Cell::new(Point::ZERO); layout.block_count() * BLOCK_VERTICES];
        let velocities = vec![VectorRow::default(); layout.block_count()];
        for (vertex, &slot) in body.vertices().iter().zip(&layout.schedule().slot_of_vertex) {
            let [x, y, z] = vertex.position();
            points[slot as usize].set(Point::from_array([x, y, z, vertex.inv_mass()]));
            block::set(&velocities, slot as usize, vertex.velocity());
        }
        let sample_groups = internal::edge_samples(&layout.shared).len().div_ceil(SAMPLE_GROUP);
        let saved = internal::damped_errors(body);
        let mut errors =
            vec![Cell::new(0.0); if layout.damps_sweeps() { layout.lane_count } else { 0 }];
        if !saved.is_empty() {
            errors = layout.lane_order().map(|place| Cell::new(saved[place])).collect();
        }
        Self {
            is_moved: true,
            is_claimed: Cell::new(false),
            errors,
            has_history: !saved.is_empty(),
            remainders: Vec::new(),
            facet_caches: Vec::new(),
            sampled: vec![Cell::default(); sample_groups],
            slot: slot.index(),
            rods: Rods::new(body.rods()),
            strains: Strains::new(internal::strains(body), &layout.element_order, layout.width),
            origin: body.origin(),
            points,
            velocities,
            summaries: vec![Cell::new(Summary::EMPTY); layout.tiles.len()],
            input: Input::default(),
            found: Mutex::default(),
            layout,
        }
    }

    fn find_bounds(&self) {
        for (tile, summary) in self.summaries.iter().enumerate() {
            let slots = self.layout.vertices_of(tile);
            let Aabb { min, max } = Aabb::of(slots.map(|slot| self.point(slot)));
            summary.set(Summary { min: min.into(), max: max.into(), ..Summary::EMPTY });
        }
    }

    #[inline]
    pub fn history(&self, substep: u32, iteration: u32) -> History {
        History {
            is_first: iteration == 0,
            is_valid: substep > 0 || self.has_history,
            progress: self.input.progress(substep),
        }
    }

    /// Whether the step needs the area at each vertex.
    pub fn needs_areas(&self) -> bool {
        self.input.pressure > 0.0 || self.input.air.is_some()
    }

    #[inline]
    pub fn position(&self, slot: usize) -> [f32; 3] {
        let [x, y, z, _] = self.points[slot].get().to_array();
        [x, y, z]
    }

    #[inline]
    pub fn point(&self, slot: usize) -> Vec3 {
        self.position(slot).into()
    }

    #[inline]
    pub fn velocity(&self, slot: usize) -> Vec3 {
        block::get(&self.velocities, slot).into()
    }

    /// Whether the step needs to know where each substep began.
    pub fn keeps_starts(&self) -> bool {
        self.layout.damps_from_starts() || self.input.passes > 0
    }

    #[inline]
    pub fn set_position(&self, slot: usize, [x, y, z]: [f32; 3]) {
        self.points[slot].set(Point::from_array([x, y, z, self.inv_mass(slot)]));
    }

    /// Moves a vertex as a constraint does.
    #[inline]
    pub fn displace(&self, slot: usize, shift: Vec3) {
        let position = self.point(slot);
        self.set_position(slot, (position + shift).into());
        if let Some(sum) = self.remainders.get(slot) {
            let Vector { x, y, z } =
                rounded_off::<f32>(Vector::splat(position.into()), Vector::splat(shift.into()));
            sum.set(sum.get() + Point::from_array([x, y, z, 0.0]));
        }
    }

    /// Measures the strain of the sampled edges, if the step asks for it.
    pub fn measure_strain(&self) {
        if !self.input.measures {
            return;
        }
        let groups = internal::edge_samples(&self.layout.shared).chunks(SAMPLE_GROUP);
        for (samples, group) in groups.zip(&self.sampled) {
            let (mut sum, mut largest) = (0.0, 0.0);
            for sample in samples {
                let [a, b] = sample.slots.map(|slot| self.points[slot as usize].get());
                let ([x, y, z, _], weight) =
                    (((b - a) * (b - a)).to_array(), (a + b).to_array()[3]);
                let strain = ((x + y + z).sqrt() * sample.inv_length - 1.0).abs();
                let strain = if weight > 0.0 { strain } else { 0.0 };
                (sum, largest) = (sum + strain, Lanes::max(strain, largest));
            }
            group.set([sum, largest]);
        }
    }

    #[inline]
    pub fn inv_mass(&self, slot: usize) -> f32 {
        self.points[slot].get().to_array()[3]
    }

    pub fn summary(&self) -> Summary {
        self.summaries.iter().map(Cell::get).fold(Summary::EMPTY, Summary::merged)
    }

    pub fn set_input(&mut self, step: BodyStep) {
        if std::mem::take(&mut self.is_moved) {
            self.find_bounds();
        }
        self.input.set(step, self.origin);
        if self.input.obstacles.iter().any(|obstacle| obstacle.leaf_shape.facets.is_some()) {
            self.facet_caches.resize_with(self.layout.block_count(), Default::default);
        }
        self.remainders
            .resize(if self.input.is_compensated { self.points.len() } else { 0 }, Cell::default());
    }

    pub fn edit(&mut self, edit: Edit) -> Result<(), Error> {
        let slot = |vertex| self.layout.slot(vertex);
        match edit {
            Edit::Position(vertex, position) => {
                self.set_position(slot(vertex), relative(position, self.origin));
                (self.is_moved, self.has_history) = (true, false);
            }
            Edit::Velocity(vertex, velocity) => {
                block::set(&self.velocities, slot(vertex), velocity)
            }
            Edit::InvMass(vertex, inv_mass) => {
                let [x, y, z] = self.position(slot(vertex));
                self.points[slot(vertex)].set(Point::from_array([x, y, z, inv_mass]));
            }
            Edit::AddVelocity(vertex, gain) => block::add(&self.velocities, slot(vertex), gain),
            Edit::AddBodyVelocity(gain) => {
                for slot in (0..self.points.len()).filter(|&slot| self.inv_mass(slot) > 0.0) {
                    block::add(&self.velocities, slot, gain);
                }
            }
            Edit::Rod(rod, state) => self.rods.set(rod as usize, state),
            Edit::Teleport(teleport) => self.teleport(&teleport),
            _ => return Err(Error::Backend(format!("{edit:?} is not implemented"))),
        }
        Ok(())
    }

    fn teleport(&mut self, teleport: &Teleport) {
        let (turn, quaternion) = internal::turn(teleport);
        let kept = if teleport.keeps_velocity() { turn } else { Mat3::ZERO };
        self.origin = teleport.transform_point(self.origin);
        for slot in 0..self.layout.vertex_count() {
            self.set_position(slot, (turn * self.point(slot)).into());
            block::set(&self.velocities, slot, (kept * self.velocity(slot)).into());
        }
        self.rods.turn(quaternion, kept);
        self.is_moved = true;
    }

    pub fn read(&self, output: Output) -> Result<(), Error> {
        let slots = &self.layout.schedule().slot_of_vertex;
        match output {
            Output::Positions(from, positions) => {
                // From its own origin this is minus zero, which changes no bit of a sum.
                let [x, y, z] = [0, 1, 2].map(|axis| -(from[axis] - self.origin[axis]) as f32);
                let (offset, points) = (Point::from_array([x, y, z, 0.0]), &self.points[..]);
                for (position, &slot) in positions.iter_mut().zip(slots) {
                    let point = (points[slot as usize].get() + offset).to_array();
                    position.copy_from_slice(&point[..3]);
                }
            }
            Output::Velocities(velocities) => {
                for (velocity, &slot) in velocities.iter_mut().zip(slots) {
                    *velocity = block::get(&self.velocities, slot as usize);
                }
            }
            Output::Rods(rods) => {
                rods.iter_mut().enumerate().for_each(|(rod, state)| *state = self.rods.get(rod))
            }
            Output::Strains(strains) => {
                self.strains.read(&self.layout.element_order, self.layout.width, strains)
            }
            Output::DampedErrors(errors) => {
                if self.has_history {
                    let layout = &self.layout;
                    errors.resize(
                        internal::first_of_kind(&layout.shared, ConstraintKind::Tether),
                        0.0,
                    );
                    for (place, error) in layout.lane_order().zip(&self.errors) {
                        errors[place] = error.get();
                    }
                }
            }
            _ => return Err(Error::Backend("reading that is not implemented".into())),
        }
        Ok(())
    }

    /// Takes over the outcome of a step, and reports it.
    pub fn finalize_step(&mut self, slot: BodySlot, report: &mut StepReport) {
        let (summary, found) = (self.summary(), self.found.get_mut());
        if self.input.stages.has(Stage::SoftContacts) {
            let results = internal::results(report);
            results.body_pairs.append(&mut found.body_pairs);
            results.overflows.extend(std::mem::take(&mut found.has_overflowed).then_some(slot));
            results.unresolved.extend(std::mem::take(&mut found.is_unresolved).then_some(slot));
            let impulses = found.soft_impulses.drain(..).filter(|_| summary.is_finite);
            results.soft_impulses.extend(impulses.map(|(vertex, impulse)| (slot, vertex, impulse)));
        }
        self.has_history = summary.is_finite;
        if !summary.is_finite {
            self.is_moved = true;
            return report.diverged(slot);
        }
        self.origin = absolute(self.input.shift, self.origin);
        let [min, max] = [summary.min, summary.max].map(|corner| absolute(corner, self.origin));
        report.moved(slot, min, max, summary.top_speed_squared.sqrt());
        let results = internal::results(report);
        if self.input.measures {
            results.strains.extend(self.sampled.iter().map(|group| (slot, group.get())));
        }
        if self.input.obstacles.is_empty() {
            return;
        }

        let found = self.found.get_mut();
        results.touches.extend(found.obstacles.drain(..).map(|obstacle| (slot, obstacle)));
        let in_world = |touch: Touch| (slot, touch.seen_from_world(self.origin));
        results.contacts.extend(found.contacts.drain(..).map(in_world));
    }
}
