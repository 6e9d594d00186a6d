//! The user's changes to one body, until they go to the device with the next step.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3, Vec3};
use pliant_core::backend::Edit;
use pliant_core::internal::{self, relative};
use pliant_core::{Error, RodState, Teleport};

/// All edits of a vertex are folded into one, so they can be applied in parallel.
#[derive(Default)]
pub(crate) struct Edits {
    /// The teleport, which is applied first. The other edits followed it, or have been transformed by it.
    pub teleports: Option<Teleports>,
    /// New rod states, by the user's index.
    pub rods: BTreeMap<u32, RodState>,
    /// Vertex edits, by slot.
    pub vertices: BTreeMap<u32, VertexEdit>,
    /// The velocity added to each free vertex that is not in `vertices` (m/s).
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

/// Any number of teleports, composed into one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Teleports {
    pub turn: DQuat,
    /// Where the world's origin goes.
    shift: DVec3,
    pub stops: bool,
}

impl Teleports {
    fn turned(&self, vector: [f32; 3]) -> [f32; 3] {
        (self.turn * Vec3::from(vector).as_dvec3()).as_vec3().into()
    }

    fn velocity(&self, velocity: [f32; 3]) -> [f32; 3] {
        if self.stops { [0.0; 3] } else { self.turned(velocity) }
    }

    fn rod(&self, state: RodState) -> RodState {
        RodState::new(internal::turned_rotation(self.turn, state.rotation()))
            .with_angular_velocity(self.velocity(state.angular_velocity()))
    }
}

impl Edits {
    /// Whether vertices that are not listed change too.
    pub fn changes_all(&self) -> bool {
        self.teleports.is_some() || self.gain != [0.0; 3]
    }

    /// Whether any edit sets a position.
    pub fn places_any(&self) -> bool {
        self.vertices.values().any(|edit| edit.position.is_some())
    }

    /// Where the teleport takes an origin.
    pub fn origin(&self, origin: [f64; 3]) -> [f64; 3] {
        self.teleports.map_or(origin, |all| (all.turn * DVec3::from(origin) + all.shift).into())
    }

    pub fn is_empty(&self) -> bool {
        self.vertices.is_empty() && self.rods.is_empty() && !self.changes_all()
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
            Edit::Rod(rod, state) => _ = self.rods.insert(rod, state),
            Edit::Teleport(teleport) => self.teleport(&teleport),
            _ => return Err(Error::Backend(format!("{edit:?} is not implemented"))),
        }
        Ok(())
    }

    fn teleport(&mut self, teleport: &Teleport) {
        let (old, stops) = (self.teleports.unwrap_or_default(), !teleport.keeps_velocity());
        let new = Teleports { turn: internal::turn(teleport).1, shift: DVec3::ZERO, stops };
        self.teleports = Some(Teleports {
            turn: new.turn * old.turn,
            shift: teleport.transform_point(old.shift).into(),
            stops: old.stops || stops,
        });
        self.gain = new.velocity(self.gain);
        self.rods.values_mut().for_each(|state| *state = new.rod(*state));
        for edit in self.vertices.values_mut() {
            let moved = |old: [f32; 3]| teleport.transform_point(old.map(f64::from));
            edit.position = edit.position.map(|old| moved(old).map(|x| x as f32));
            edit.velocity = new.velocity(edit.velocity);
        }
    }

    /// What `edit.wgsl` makes of a rod.
    pub fn applied_to_rod(&self, rod: u32, state: RodState) -> RodState {
        let teleported = || self.teleports.map_or(state, |all| all.rod(state));
        self.rods.get(&rod).copied().unwrap_or_else(teleported)
    }

    fn of(&mut self, (slot, inv_mass): (u32, f32)) -> &mut VertexEdit {
        let unchanged = self.unlisted(inv_mass);
        self.vertices.entry(slot).or_insert(unchanged)
    }

    fn unlisted(&self, inv_mass: f32) -> VertexEdit {
        let velocity = if inv_mass > 0.0 { self.gain } else { [0.0; 3] };
        VertexEdit { position: None, inv_mass, keeps_velocity: true, velocity }
    }

    /// What `edit.wgsl` makes of a vertex's point and velocity. `origin` is the edited one.
    pub fn applied(&self, slot: u32, state: [[f32; 4]; 2], origin: [f64; 3]) -> [[f32; 4]; 2] {
        let [[x, y, z, inv_mass], [vx, vy, vz, _]] = state;
        let teleported = |all: Teleports| [all.turned([x, y, z]), all.velocity([vx, vy, vz])];
        let [[x, y, z], [vx, vy, vz]] =
            self.teleports.map_or([[x, y, z], [vx, vy, vz]], teleported);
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
