//! The user's changes to one body, until they go to the device with the next step.

use std::collections::BTreeMap;

use pliant_core::Error;
use pliant_core::backend::Edit;
use pliant_core::internal::relative;

/// All edits of a vertex are folded into one, so they can be applied in parallel.
#[derive(Default)]
pub(crate) struct Edits {
    /// By slot.
    pub vertices: BTreeMap<u32, VertexEdit>,
    /// What each free vertex that is not in `vertices` gains (m/s).
    pub gain: [f32; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct VertexEdit {
    /// In world space, since the origin is not known while a step runs.
    pub position: Option<[f32; 3]>,
    pub inv_mass: f32,
    /// Whether `velocity` adds to the old one, or replaces it.
    pub keeps_velocity: bool,
    pub velocity: [f32; 3],
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.vertices.is_empty() && self.gain == [0.0; 3]
    }

    /// `locate` gives a vertex's slot, and its inverse mass from before these edits.
    pub fn add(&mut self, edit: Edit, locate: impl Fn(u32) -> (u32, f32)) -> Result<(), Error> {
        match edit {
            Edit::Position(vertex, position) => self.of(locate(vertex)).position = Some(position),
            Edit::InvMass(vertex, inv_mass) => self.of(locate(vertex)).inv_mass = inv_mass,
            Edit::Velocity(vertex, velocity) => {
                let edit = self.of(locate(vertex));
                (edit.keeps_velocity, edit.velocity) = (false, velocity);
            }
            Edit::AddVelocity(vertex, gain) => add(&mut self.of(locate(vertex)).velocity, gain),
            Edit::AddBodyVelocity(gain) => {
                add(&mut self.gain, gain);
                for edit in self.vertices.values_mut().filter(|edit| edit.inv_mass > 0.0) {
                    add(&mut edit.velocity, gain);
                }
            }
            _ => return Err(Error::Backend(format!("{edit:?} is not implemented"))),
        }
        Ok(())
    }

    fn of(&mut self, (slot, inv_mass): (u32, f32)) -> &mut VertexEdit {
        let unchanged = self.unlisted(inv_mass);
        self.vertices.entry(slot).or_insert(unchanged)
    }

    fn unlisted(&self, inv_mass: f32) -> VertexEdit {
        let velocity = if inv_mass > 0.0 { self.gain } else { [0.0; 3] };
        VertexEdit { position: None, inv_mass, keeps_velocity: true, velocity }
    }

    /// What `edit.wgsl` makes of a vertex's point and velocity.
    pub fn applied(&self, slot: u32, state: [[f32; 4]; 2], origin: [f64; 3]) -> [[f32; 4]; 2] {
        let [[x, y, z, inv_mass], [vx, vy, vz, _]] = state;
        let mut edit = self.vertices.get(&slot).copied().unwrap_or(self.unlisted(inv_mass));
        if edit.keeps_velocity {
            add(&mut edit.velocity, [vx, vy, vz]);
        }
        let [x, y, z] = edit.position.map_or([x, y, z], |position| relative(position, origin));
        let [vx, vy, vz] = edit.velocity;
        [[x, y, z, edit.inv_mass], [vx, vy, vz, 0.0]]
    }
}

fn add(sum: &mut [f32; 3], term: [f32; 3]) {
    *sum = [0, 1, 2].map(|axis| sum[axis] + term[axis]);
}
