//! The host's copy of a body's vertices, as they were last read or added.

use pliant_core::backend::{NewBody, Output};
use pliant_core::internal::{self, Strain, schedule};
use pliant_core::{Error, RodState};

use crate::edits::Edits;

/// Reads are served from it, and it is what remains when the device is lost.
pub(crate) struct HostCopy {
    /// The body's version when this was its state.
    pub version: u64,
    pub origin: [f64; 3],
    pub vertex_count: usize,
    pub first_strain: usize,
    /// By slot, then by rod, and then by tetrahedron. The inverse masses always match the device's, since only
    /// the host sets them.
    pub points: Vec<[f32; 4]>,
    pub velocities: Vec<[f32; 4]>,
}

impl HostCopy {
    pub fn new(body: &NewBody, version: u64) -> Self {
        let slots = schedule(body.shared_settings()).vertex_in_slot.iter();
        let states = slots.map(|&vertex| {
            let vertex = &body.vertices()[vertex as usize];
            let ([x, y, z], [vx, vy, vz]) = (vertex.position(), vertex.velocity());
            ([x, y, z, vertex.inv_mass()], [vx, vy, vz, 0.0])
        });
        let strains = internal::strains(body).iter();
        let strains = strains
            .map(|&[xx, yy, zz, xy, yz, zx, volume]| ([xx, yy, zz, volume], [xy, yz, zx, 0.0]));
        let (points, velocities) =
            states.chain(body.rods().iter().map(rod_vectors)).chain(strains).unzip();
        Self {
            vertex_count: body.vertices().len(),
            first_strain: body.vertices().len() + body.rods().len(),
            version,
            origin: body.origin(),
            points,
            velocities,
        }
    }

    /// Writes each value, with `edits` applied.
    pub fn read(&self, edits: &Edits, slot_of_vertex: &[u32], output: Output) -> Result<(), Error> {
        let (part, offset, output) = match output {
            Output::Positions(from, positions) => {
                (0, [0, 1, 2].map(|i| -(from[i] - edits.origin(self.origin)[i]) as f32), positions)
            }
            Output::Velocities(velocities) => (1, [0.0; 3], velocities),
            Output::Rods(rods) => {
                for (rod, state) in rods.iter_mut().enumerate() {
                    *state = self.edited_rod(edits, rod);
                }
                return Ok(());
            }
            Output::Strains(strains) => {
                self.read_strains(strains);
                return Ok(());
            }
            _ => return Err(Error::Backend("reading that is not implemented".into())),
        };
        let (values, is_edited) = ([&self.points, &self.velocities][part], !edits.is_empty());
        for (output, &slot) in output.iter_mut().zip(slot_of_vertex) {
            let value =
                if is_edited { self.edited(edits, slot)[part] } else { values[slot as usize] };
            *output = [0, 1, 2].map(|axis| value[axis] + offset[axis]);
        }
        Ok(())
    }

    /// Writes each tetrahedron's strain, which no edit changes.
    fn read_strains(&self, output: &mut [Strain]) {
        for (place, strain) in (self.first_strain..).zip(output) {
            let [xx, yy, zz, volume] = self.points[place];
            let [xy, yz, zx, _] = self.velocities[place];
            *strain = [xx, yy, zz, xy, yz, zx, volume];
        }
    }

    fn edited_rod(&self, edits: &Edits, rod: usize) -> RodState {
        let [x, y, z, _] = self.velocities[self.vertex_count + rod];
        let state =
            RodState::new(self.points[self.vertex_count + rod]).with_angular_velocity([x, y, z]);
        edits.applied_to_rod(rod as u32, state)
    }

    /// Follows edits that have gone to the device.
    pub fn apply(&mut self, edits: &Edits) {
        let slots: Vec<_> = match edits.changes_all() {
            true => (0..self.vertex_count as u32).collect(),
            false => edits.vertices.keys().copied().collect(),
        };
        for slot in slots {
            [self.points[slot as usize], self.velocities[slot as usize]] = self.edited(edits, slot);
        }
        for (rod, place) in (self.vertex_count..self.first_strain).enumerate() {
            (self.points[place], self.velocities[place]) =
                rod_vectors(&self.edited_rod(edits, rod));
        }
        self.origin = edits.origin(self.origin);
    }

    /// Takes only the inverse masses, for a copy that is older than the edits. A new pin stops, or it would
    /// keep its old velocity for ever.
    pub fn apply_masses(&mut self, edits: &Edits) {
        for (&slot, edit) in &edits.vertices {
            let inv_mass = std::mem::replace(&mut self.points[slot as usize][3], edit.inv_mass);
            if inv_mass > 0.0 && edit.inv_mass == 0.0 {
                self.velocities[slot as usize] = [0.0; 4];
            }
        }
    }

    fn edited(&self, edits: &Edits, slot: u32) -> [[f32; 4]; 2] {
        let state = [self.points[slot as usize], self.velocities[slot as usize]];
        edits.applied(slot, state, edits.origin(self.origin))
    }
}

fn rod_vectors(state: &RodState) -> ([f32; 4], [f32; 4]) {
    let [x, y, z] = state.angular_velocity();
    (state.rotation(), [x, y, z, 0.0])
}
