//! The host's copy of a body's vertices, as they were last read or added.

use pliant_core::Error;
use pliant_core::backend::{NewBody, Quantity};
use pliant_core::internal::schedule;

use crate::edits::Edits;

/// Reads are served from it, and it is what remains when the device is lost.
pub(crate) struct Mirror {
    /// Of the body when this was its state.
    pub version: u64,
    pub origin: [f64; 3],
    /// By slot. The inverse masses are always those on the device, since only the host sets them.
    pub points: Vec<[f32; 4]>,
    pub velocities: Vec<[f32; 4]>,
}

impl Mirror {
    pub fn new(body: &NewBody, version: u64) -> Self {
        let slots = schedule(body.shared()).vertex_in_slot.iter();
        let states = slots.map(|&vertex| {
            let vertex = &body.vertices()[vertex as usize];
            let ([x, y, z], [vx, vy, vz]) = (vertex.position(), vertex.velocity());
            ([x, y, z, vertex.inv_mass()], [vx, vy, vz, 0.0])
        });
        let (points, velocities) = states.unzip();
        Self { version, origin: body.origin(), points, velocities }
    }

    /// Writes each vertex's value, with `edits` applied.
    pub fn read(
        &self,
        edits: &Edits,
        slot_of_vertex: &[u32],
        quantity: Quantity,
        output: &mut [[f32; 3]],
    ) -> Result<(), Error> {
        let (part, offset) = match quantity {
            Quantity::PositionFrom(from) => {
                (0, [0, 1, 2].map(|i| (self.origin[i] - from[i]) as f32))
            }
            Quantity::Velocity => (1, [0.0; 3]),
            _ => return Err(Error::Backend(format!("reading {quantity:?} is not implemented"))),
        };
        let (values, is_edited) = ([&self.points, &self.velocities][part], !edits.is_empty());
        for (output, &slot) in output.iter_mut().zip(slot_of_vertex) {
            let value =
                if is_edited { self.edited(edits, slot)[part] } else { values[slot as usize] };
            *output = [0, 1, 2].map(|axis| value[axis] + offset[axis]);
        }
        Ok(())
    }

    /// Follows edits that have gone to the device.
    pub fn apply(&mut self, edits: &Edits) {
        let slots: Vec<_> = match edits.gain {
            [0.0, 0.0, 0.0] => edits.vertices.keys().copied().collect(),
            _ => (0..self.points.len() as u32).collect(),
        };
        for slot in slots {
            [self.points[slot as usize], self.velocities[slot as usize]] = self.edited(edits, slot);
        }
    }

    /// Takes only the inverse masses, for a mirror that is of an earlier state than the edits. A new
    /// pin stops, or it would keep its old velocity for ever.
    pub fn apply_masses(&mut self, edits: &Edits) {
        for (&slot, edit) in &edits.vertices {
            let inv_mass = std::mem::replace(&mut self.points[slot as usize][3], edit.inv_mass);
            if inv_mass > 0.0 && edit.inv_mass == 0.0 {
                self.velocities[slot as usize] = [0.0; 4];
            }
        }
    }

    fn edited(&self, edits: &Edits, slot: u32) -> [[f32; 4]; 2] {
        edits.applied(
            slot,
            [self.points[slot as usize], self.velocities[slot as usize]],
            self.origin,
        )
    }
}
