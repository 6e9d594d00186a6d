//! Memory that a body needs only while it is being stepped.
//!
//! It belongs to threads and not to bodies, so it stays in cache from one small body to the next.

use std::cell::{Cell, RefCell};

use parking_lot::Mutex;
use pliant_core::internal::{Stage, TILE_VERTICES};

use super::counter_rotation::{CounterRotation, Moments};
use crate::block::{Row, VectorRow};
use crate::body::Body;
use crate::contact::{FacePairs, FurtherPlaneRow, PlaneRow, TileContacts};
use crate::lanes::{Point, Registers};
use crate::rod::RodScratch;
use crate::scheduler::Clock;
use crate::solid::Strains;

/// Each array is at least as long as the body needs, and is written before it is read.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Positions and velocities from before the step, to go back to if it turns non-finite.
    pub saved: Vec<[VectorRow; 2]>,
    /// Positions from before the constraints of this substep.
    pub predicted: Vec<VectorRow>,
    /// Points at the start of this substep, in the tiles that need them for damping or swept contacts.
    pub starts: Vec<Cell<Point>>,
    /// The errors of a body that has several iterations, and keeps none itself.
    pub(super) errors: Vec<Cell<f32>>,
    /// Copies of the tethers' anchors, since their own tiles may already have moved on.
    pub(super) anchors: Vec<Cell<Point>>,
    pub(super) anchor_starts: Vec<Cell<Point>>,
    pub planes: Vec<PlaneRow>,
    pub further_planes: Vec<[FurtherPlaneRow; 2]>,
    /// The velocity that each vertex has had from its plane, if the body reports its contacts.
    pub gained: Vec<VectorRow>,
    /// For each tile, whether its `planes` are in use.
    pub has_planes: Vec<Cell<bool>>,
    /// The positions as the step began. The fourth field of each is its margin.
    pub firsts: Vec<Cell<Point>>,
    /// How far each vertex may go before its face pairs are void.
    pub margins: Vec<Row>,
    /// For each vertex, a bit for each batch of face contacts that it is in. It is zero between passes.
    pub face_batches: Vec<Cell<u32>>,
    /// For each tile, whether a margin has grown in this substep.
    pub has_escaped: Vec<Cell<bool>>,
    /// Each tile's contacts. Only the worker that has the tile locks them.
    pub contacts: Vec<Mutex<TileContacts>>,
    /// The pairs of each group of patches.
    pub face_pairs: Vec<Mutex<FacePairs>>,
    /// At each vertex, twice the summed area vectors of its faces.
    pub(super) areas: Vec<VectorRow>,
    /// Each tile's share of the enclosed volume.
    pub(super) volumes: Vec<Cell<f64>>,
    pub rods: RodScratch,
    /// The strains from before the step.
    pub strains: Strains,
    /// What f32 has left out of each position, with compensated summation.
    pub(super) excess: Vec<VectorRow>,
    /// Each tile's moments, for the torque of the constraints.
    pub(super) moments: Vec<Cell<Moments>>,
    pub(super) counter_rotation: Cell<CounterRotation>,
    /// The positions and velocities of collision vertices that nothing has touched.
    pub followed: Vec<[VectorRow; 2]>,
    /// The pressure inside the body, in Pa.
    pub(super) gas_pressure: Cell<f32>,
}

impl Scratch {
    /// Grows what the body's coming step needs.
    pub fn fit(&mut self, body: &Body) {
        fn grow<T: Default>(array: &mut Vec<T>, is_needed: bool, length: usize) {
            if is_needed && array.len() < length {
                array.resize_with(length, T::default);
            }
        }
        let (layout, input) = (&body.layout, &body.input);
        let (blocks, tiles) = (layout.block_count(), layout.tiles.len());
        let anchors = layout.tethers.as_ref().map_or(0, |tethers| tethers.anchor_of_slot.len());
        grow(&mut self.saved, true, blocks);
        grow(&mut self.predicted, true, blocks);
        grow(&mut self.starts, body.keeps_starts(), body.points.len());
        grow(&mut self.errors, input.iterations > 1 && body.errors.is_empty(), layout.lane_count);
        grow(&mut self.anchors, true, anchors);
        grow(&mut self.anchor_starts, layout.damps_from_starts(), anchors);
        grow(&mut self.planes, !input.obstacles.is_empty(), blocks);
        grow(&mut self.further_planes, input.stages.has(Stage::SoftContacts), blocks);
        grow(&mut self.gained, input.reports, blocks);
        grow(&mut self.has_planes, true, tiles);
        let meets_faces = input.stages.has(Stage::RecordPositions);
        grow(&mut self.firsts, meets_faces, body.points.len());
        grow(&mut self.face_batches, meets_faces, body.points.len());
        grow(&mut self.margins, meets_faces, blocks);
        grow(&mut self.has_escaped, meets_faces, tiles);
        grow(&mut self.contacts, true, tiles);
        grow(&mut self.face_pairs, meets_faces, tiles + 1);
        grow(&mut self.areas, body.needs_areas(), blocks);
        grow(&mut self.volumes, body.needs_areas(), tiles);
        grow(&mut self.followed, layout.embedding().is_some(), blocks);
        grow(&mut self.excess, input.is_compensated, blocks);
        grow(&mut self.moments, input.pivot.is_some(), tiles);
        self.strains.fit(&body.strains);
        layout.rods.iter().for_each(|rods| self.rods.fit(&body.rods, rods));
    }
}

/// One worker's memory for solving a tile's constraints.
pub(crate) struct WorkerScratch {
    /// A copy of a seam's vertices. They lie far apart in the body, and share cache lines with those
    /// of other threads.
    pub(super) points: Vec<Cell<Point>>,
    pub(super) remainders: Vec<Cell<Point>>,
    /// Intermediate results that one loop leaves for the next.
    pub(super) work_rows: RefCell<Registers>,
    pub clock: Clock,
}

impl Default for WorkerScratch {
    fn default() -> Self {
        let points = vec![Cell::default(); TILE_VERTICES];
        let (work_rows, clock) = Default::default();
        Self { remainders: points.clone(), points, work_rows, clock }
    }
}
