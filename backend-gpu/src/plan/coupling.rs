//! Packs a step's moving colliders and ball joints for the files of `rigid/`.

use pliant_core::Error;
use pliant_core::backend::BodySlot;
use pliant_core::internal::{BallJoint, BallJointEnd, Coupling, LoadCellTether, Rigid};
use pliant_core::internal::{SupportPoint, absolute};

use super::budget::MAX_BALL_JOINTS_AT_VERTEX;
use super::data::{Plan, past_limit};
use crate::field::Field;
use crate::records::{ACCUMULATES, IS_PIN, MOTION_VECTORS, NONE, SUM_BANKS, Span, entry};
use crate::store::Store;
use crate::tables::{
    BallJointRecord, RigidRecord, SupportPointRecord, TetherRecord, WeightedPoint,
};

/// The sizes of a rigid body's outcome, and of a ball joint's state.
pub(crate) const OUTCOME_VECTORS: usize = 5;
const JOINT_STATE_VECTORS: u64 = 3;
/// The size of a rigid body's sums.
pub(super) const SUM_WORDS: u64 = 64 * SUM_BANKS;

impl Plan {
    /// Call this after `add_bodies`.
    pub fn add_coupling(&mut self, coupling: &Coupling, store: &Store) -> Result<(), Error> {
        let first_support_point = self.next_entry();
        for &SupportPoint { lever, friction, normal, load, drag } in &coupling.support_points {
            SupportPointRecord { lever, friction, normal, load, drag }.append_to(&mut self.lists);
        }
        self.tables.rigids = self.next_entry();
        let mut islands = coupling
            .islands
            .iter()
            .map(|island| &island.rigids)
            .filter(|it| !it.is_empty())
            .peekable();
        for (index, rigid) in (0..).zip(&coupling.rigids) {
            let mut outcome = NONE;
            if rigid.mass > 0.0 {
                outcome = (self.results.outcomes + OUTCOME_VECTORS * self.dynamic.len()) as u32;
                self.dynamic.push(index);
            }
            let island_size =
                islands.next_if(|it| it.start == index as usize).map_or(0, |it| it.len() as u32);
            rigid_record(rigid, first_support_point, [outcome, island_size])
                .append_to(&mut self.lists);
        }
        self.tables.motions = self.scratch as u32;
        self.scratch += MOTION_VECTORS * coupling.rigids.len() as u64;
        self.tables.joint_states = self.scratch as u32;
        self.scratch += JOINT_STATE_VECTORS * coupling.ball_joints.len() as u64;
        self.tables.ball_joint_impulses = self.results.ball_joint_impulses.start as u32;
        if coupling.ball_joints.is_empty() && coupling.chains.is_empty() {
            return Ok(());
        }
        let places = self.places();
        self.add_load_cells(coupling, &places);
        self.add_ball_joints(&coupling.ball_joints, &places, store)?;
        self.add_chains(coupling, &places)
    }

    /// Lists two entries for each load cell, by ascending vertex, and then one for each of their tethers.
    fn add_load_cells(&mut self, coupling: &Coupling, places: &[usize]) {
        let mut pins = Vec::from_iter(coupling.pins.iter().map(|pin| {
            let vertex = self.records[places[pin.body.index()]].first_vertex + pin.slot;
            [entry(pin.bends[0], vertex), entry(pin.bends[1], pin.inv_mass.to_bits())]
        }));
        pins.sort_unstable_by_key(|pin| pin[0][3]);
        (self.tables.first_load_cell, self.tables.load_cell_count) =
            (self.next_entry(), pins.len() as u32);
        self.lists.extend(pins.into_iter().flatten());
        for &LoadCellTether { slot, max_length, alpha_tilde } in &coupling.tethers {
            TetherRecord { slot, max_length, alpha_tilde }.append_to(&mut self.lists);
        }
    }

    fn add_ball_joints(
        &mut self,
        ball_joints: &[BallJoint],
        places: &[usize],
        store: &Store,
    ) -> Result<(), Error> {
        let record = |slot: BodySlot| &self.records[places[slot.index()]];
        let origin = |slot: BodySlot| {
            let body = store.body(slot.index());
            body.map_or([0.0; 3], |body| absolute(record(slot).shift, body.edited_origin()))
        };
        let first_tether = self.tables.first_load_cell + 2 * self.tables.load_cell_count;
        self.tables.ball_joints = self.lists.len() as u32;
        let mut corners = Vec::new();
        for (index, joint) in (0..).zip(ball_joints) {
            let mut flags = ACCUMULATES | if joint.is_pin { IS_PIN } else { 0 };
            let [first, second] = joint.ends.map(|end| {
                // A missing end has no weight, on points that are as finite as the other's.
                let Some(BallJointEnd { body, slots, weights, .. }) = end.or(joint.ends[0]) else {
                    return WeightedPoint::default();
                };
                let weights = if end.is_some() { weights } else { [0.0; 4] };
                for (slot, weight) in slots.into_iter().zip(weights).filter(|&(_, w)| w != 0.0) {
                    let vertex = [places[body.index()] as u32, slot];
                    corners.push((vertex, [index, weight.to_bits(), flags, 0]));
                    flags &= !ACCUMULATES;
                }
                WeightedPoint {
                    vertices: slots.map(|slot| record(body).first_vertex + slot),
                    weights,
                }
            });
            let BallJoint {
                lever, length, closing, mass, substeps, iterations, projections, ..
            } = *joint;
            let (offset, rigid, alpha_tilde) =
                (joint.offset(origin), joint.rigid.unwrap_or(NONE), joint.alpha_tilde);
            let mut packed = BallJointRecord {
                first,
                second,
                offset,
                rigid,
                lever,
                length,
                closing,
                alpha_tilde,
                mass,
                substeps,
                iterations,
                projections,
                ..Default::default()
            };
            if let Some((cell, end)) = joint.load_cell.as_ref().zip(joint.ends[0]) {
                (packed.load_cell, packed.slot) = (cell.inv_mass, cell.slot);
                packed.body = places[end.body.index()] as u32;
                packed.tethers = Span::of::<TetherRecord>(first_tether, &cell.tethers);
            }
            packed.append_to(&mut self.lists);
        }

        corners.sort_by_key(|&(vertex, _)| vertex);
        let mut items = Vec::new();
        for same in corners.chunk_by(|a, b| a.0 == b.0) {
            let [body, slot] = same[0].0;
            if same.len() > MAX_BALL_JOINTS_AT_VERTEX {
                let cause = format!("{} attached points at one vertex are too many", same.len());
                return Err(past_limit(self.bodies[body as usize].slot, &cause));
            }
            items.push([body, slot, self.next_entry(), same.len() as u32]);
            self.lists.extend(same.iter().map(|&(_, entry)| entry));
        }
        self.attached = self.list(&items);
        Ok(())
    }
}

fn rigid_record(
    rigid: &Rigid,
    first_support_point: u32,
    [outcome, island_size]: [u32; 2],
) -> RigidRecord {
    let Rigid { velocity, acceleration, free_axes, inertia, h, mass, substeps, is_linear, .. } =
        *rigid;
    let support_points = Span::of::<SupportPointRecord>(first_support_point, &rigid.support_points);
    RigidRecord {
        velocity,
        acceleration,
        free_axes,
        inertia,
        h,
        mass,
        substeps,
        is_linear,
        support_points,
        outcome,
        island_size,
    }
}
