//! Measures the force on a pin. The core's `internal/load_cells.rs` gives the method.

use std::cell::Cell;

use glam::Vec3;
use pliant_core::internal::{LoadCell, LoadCellPin, stage};

use super::IslandContext;
use crate::block;
use crate::lanes::Lanes;
use crate::lanes::Point;
use crate::solver::{Member, RunStage, Substep};

impl RunStage for stage::OpenLoadCells {
    /// Gives a tile's load-cell pins their masses, once they have been moved for the substep.
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        let pins = &at.links.coupling.pins;
        if pins.is_empty() {
            return;
        }
        let (body, slots) = (member.body, member.body.layout.tiles[tile].slots());
        let key = |pin: &LoadCellPin| (pin.body.index(), pin.slot as usize);
        let later = pins[pins.partition_point(|pin| key(pin) < (body.slot, slots.start))..].iter();
        for pin in later.take_while(|pin| key(pin) < (body.slot, slots.end)) {
            let (slot, bend) = (pin.slot as usize, pin.bends[usize::from(at.substep > 0)]);
            // A skin may have moved the pin too, and that is no force.
            let (place, moved) =
                (body.point(slot) + bend, body.point(slot) - member.predicted(slot) + bend);
            block::add(&body.velocities, slot, (moved * body.input.inv_h).into());
            block::set(&member.scratch.predicted, slot, place.into());
            body.points[slot].set(Point::from_array(place.extend(pin.inv_mass).into()));
        }
    }
}

impl Member<'_> {
    fn predicted(self, slot: usize) -> Vec3 {
        block::get(&self.scratch.predicted, slot).into()
    }
}

impl IslandContext<'_> {
    /// Puts a member's load-cell pins back, and adds the impulse of that to their ball joints.
    /// After the last iteration they are pins again.
    pub fn read_load_cells(self, member: Member, iteration: u32) {
        let (body, is_last) = (member.body, iteration + 1 == self.island.iterations);
        for index in self.island.ball_joints.clone().take_while(|_| !self.coupling.pins.is_empty())
        {
            let ball_joint = &self.coupling.ball_joints[index];
            let is_on_body = ball_joint.ends[0].is_some_and(|end| end.body.index() == body.slot);
            let Some(load_cell) = ball_joint.load_cell.as_ref().filter(|_| is_on_body) else {
                continue;
            };
            let (slot, mut state) = (load_cell.slot as usize, self.joint_states[index].get());
            let place = member.predicted(slot);
            let tethers =
                if is_last { self.tether_pull(member, load_cell, place) } else { Vec3::ZERO };
            let remainder = body.remainders.get(slot).map_or(Point::ZERO, Cell::take);
            let moved = (body.point(slot) - place) + Vec3::from_slice(remainder.as_array());
            state.impulse -= (moved / load_cell.inv_mass + tethers) / self.h;
            self.joint_states[index].set(state);
            let inv_mass = if is_last { 0.0 } else { load_cell.inv_mass };
            body.points[slot].set(Point::from_array(place.extend(inv_mass).into()));
        }
    }

    /// The pull of tethers on the pin at `place`, in kg m.
    fn tether_pull(self, Member { body, .. }: Member, load_cell: &LoadCell, place: Vec3) -> Vec3 {
        let mut sum = Vec3::ZERO;
        for tether in &self.coupling.tethers[load_cell.tethers.clone()] {
            let slot = tether.slot as usize;
            let (span, inv_mass) = (body.point(slot) - place, body.inv_mass(slot));
            let length = span.length();
            if length > tether.max_length && inv_mass > 0.0 {
                sum += span
                    * ((length - tether.max_length) / (length * (inv_mass + tether.alpha_tilde)));
            }
        }
        sum
    }
}
