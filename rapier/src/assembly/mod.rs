//! Assemblies: dynamic bodies that Rapier's contacts and joints connect, and that soft bodies load.
//!
//! Pliant's step moves each mirror alone. So an assembly is coupled in three parts:
//!
//! 1. *Predict.* The soft bodies' last force is passed through the contacts and joints, and each
//!    mirror is given the acceleration that would result. That makes the forces at rest exact.
//! 2. *Borrow.* A loaded mirror gets the added mass of the bodies that must move with
//!    it, so that soft bodies meet a change of load at once.
//! 3. *Correct.* The impulses of Pliant's step are passed through the contacts and joints, which keeps
//!    momentum. The loaded bodies go where their mirrors are, and the others follow.

mod added_mass;
mod covered;
mod graph;
mod joints;
mod loads;
mod response;
mod rest;
mod solver;

use std::collections::{HashMap, HashSet};

use pliant_core::{Backend, ColliderId, Error, World};
use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle};

use self::graph::Graph;
pub(crate) use self::graph::is_movable;
use self::loads::{Assembly, Load};
use self::response::Response;
use self::rest::Resting;
use crate::range;
use crate::replay::State;
use crate::spatial::{Inertia, Spatial};

/// The mirrors of whole bodies, other than proxies, in a fixed order.
pub(crate) struct Mirrored {
    pub order: Vec<RigidBodyHandle>,
    pub ids: HashMap<RigidBodyHandle, ColliderId>,
    /// Proxies have a prediction of their own, and join no assembly.
    pub proxies: HashSet<RigidBodyHandle>,
}

#[derive(Default)]
pub(crate) struct Assemblies {
    /// What soft bodies did to each body in the last step.
    loads: HashMap<RigidBodyHandle, Load>,
    /// The states of the last step's members, after it.
    states: HashMap<RigidBodyHandle, State>,
    /// The assemblies of the current step.
    active: Vec<Assembly>,
    resting: Vec<Resting>,
    memberships: HashMap<RigidBodyHandle, Membership>,
    /// The bodies that no further assembly may take in this step.
    taken: HashSet<RigidBodyHandle>,
}

/// How its assembly changes a body's mirror in the current step.
#[derive(Clone, Copy)]
pub(crate) enum Membership {
    Active(Prediction),
    /// The assembly is at rest, and the mirror must be too.
    Resting,
}

#[derive(Clone, Copy)]
pub(crate) struct Prediction {
    /// The velocity that the mirror gains beyond Rapier's step, without soft bodies.
    pub kick: Spatial,
    /// The mirror's inertia along the body's axes, if it has borrowed any.
    pub inertia: Option<Inertia>,
    pub is_loaded: bool,
    /// Rapier's substeps for the assembly.
    pub substeps: usize,
}

impl Assemblies {
    /// Call this after Rapier's step, and before the mirrors follow it.
    pub fn predict(&mut self, rapier: &mut PhysicsWorld, mirrored: &Mirrored) {
        self.active.clear();
        self.memberships.clear();
        self.taken.clone_from(&mirrored.proxies);
        self.loads.retain(|handle, _| mirrored.ids.contains_key(handle));
        self.resting.retain_mut(|resting| resting.keep(rapier));
        for handle in self.resting.iter().flat_map(Resting::bodies) {
            self.taken.insert(handle);
            self.memberships.insert(handle, Membership::Resting);
        }
        for &seed in &mirrored.order {
            if self.loads.contains_key(&seed) && !self.taken.contains(&seed) {
                match self.assemble(seed, rapier, false) {
                    Some(assembly) => self.activate(assembly),
                    None => _ = self.loads.remove(&seed),
                }
            }
        }
    }

    pub fn membership(&self, handle: RigidBodyHandle) -> Option<Membership> {
        self.memberships.get(&handle).copied()
    }

    /// Applies the reactions of Pliant's step to every body that then has a [membership](Self::membership).
    pub fn correct(
        &mut self,
        world: &World<impl Backend>,
        rapier: &mut PhysicsWorld,
        mirrored: &Mirrored,
    ) -> Result<(), Error> {
        let woken = Vec::from_iter(self.resting.extract_if(.., |it| it.is_woken(world, mirrored)));
        for resting in woken {
            resting.bodies().for_each(|handle| _ = self.taken.remove(&handle));
            for seed in resting.bodies() {
                rapier.wake_up(seed, true);
                if let Some(assembly) = self.assemble(seed, rapier, true) {
                    self.activate(assembly);
                }
            }
        }
        for &seed in &mirrored.order {
            if !self.taken.contains(&seed)
                && world.collider_reaction(mirrored.ids[&seed])?.is_some()
                && let Some(assembly) = self.assemble(seed, rapier, false)
            {
                self.activate(assembly);
            }
        }
        self.states.clear();
        let mut outcome = Ok(());
        for assembly in std::mem::take(&mut self.active) {
            // One that fails must not keep the others from their reactions.
            outcome = outcome.and(self.correct_one(&assembly, world, rapier, mirrored));
        }
        outcome
    }

    fn assemble(
        &mut self,
        seed: RigidBodyHandle,
        rapier: &PhysicsWorld,
        was_resting: bool,
    ) -> Option<Assembly> {
        let mut graph = Graph::around(seed, rapier, &mut self.taken)?;
        let loads =
            Vec::from_iter(graph.handles.iter().map(|handle| self.loads.get(handle).copied()));
        graph.cover_contacts(&loads, &self.states);
        graph.estimate_joint_impulses(rapier, &self.states);
        let mut assembly = Assembly { graph, loads, predicted: Response::default(), was_resting };
        assembly.predict();
        // The mirrors of an assembly that was resting have taken the step with the masses that they had.
        if !was_resting {
            assembly.borrow_masses();
        }
        if assembly.graph.stiffen(&assembly.predicted.impulses) {
            assembly.predict();
        }
        Some(assembly)
    }

    fn activate(&mut self, assembly: Assembly) {
        for index in assembly.graph.bodies() {
            let (graph, load) = (&assembly.graph, assembly.loads[index]);
            let own = load.map_or(Spatial::ZERO, |load| assembly.mirror_twist(index, load.wrench));
            let prediction = Prediction {
                kick: assembly.predicted.kicks[index] - own,
                inertia: load.and_then(|load| load.inertia),
                is_loaded: load.is_some(),
                substeps: graph.substeps,
            };
            self.memberships.insert(graph.handles[index], Membership::Active(prediction));
        }
        self.active.push(assembly);
    }

    fn correct_one(
        &mut self,
        assembly: &Assembly,
        world: &World<impl Backend>,
        rapier: &mut PhysicsWorld,
        mirrored: &Mirrored,
    ) -> Result<(), Error> {
        let Assembly { graph, predicted, .. } = assembly;
        let count = graph.handles.len();
        let (mut wrenches, mut means) = (vec![None; count], vec![Spatial::ZERO; count]);
        let (mut targets, mut is_asleep) = (vec![None; count], true);
        for index in graph.bodies() {
            let (handle, body) = (graph.handles[index], &rapier.bodies[graph.handles[index]]);
            self.loads.remove(&handle);
            let Some(&id) = mirrored.ids.get(&handle) else { continue };
            let (reaction, sleeps) =
                (world.collider_reaction(id)?, world.is_collider_sleeping(id)?);
            if reaction.is_some() || sleeps {
                let inertia = assembly.inertia(index);
                let [wrench, shift] =
                    Spatial::of_reaction(&reaction.unwrap_or_default(), inertia.offset);
                // The force that explains the displacement. Unlike the impulse, it does not ring with a stiff body.
                (wrenches[index], means[index]) =
                    (Some(wrench), inertia.wrench(shift * (2.0 / graph.dt)));
                let path =
                    graph.states[index].path_to(&State::of_mirror(world.collider(id)?, body));
                targets[index] = Some(graph.mobilities[index].free_part(path.into()));
                is_asleep &= sleeps;
            }
        }

        let (Response { mut kicks, mut shifts, impulses }, share) = assembly.respond(&wrenches);
        for index in graph.bodies() {
            if assembly.was_resting {
                kicks[index] = kicks[index] - predicted.kicks[index];
                shifts[index] = shifts[index] - predicted.shifts[index];
            }
            shifts[index] = targets[index].unwrap_or(shifts[index]);
        }
        graph.project(&Vec::from_iter(targets.iter().map(Option::is_some)), &impulses, &mut shifts);
        for index in graph.bodies() {
            range::check("a body's change of velocity", &kicks[index].to_array())?;
            range::check("a body's change of pose", &shifts[index].to_array())?;
            range::check("a body's load", &means[index].to_array())?;
        }

        for index in graph.bodies().filter(|&index| wrenches[index].is_some()) {
            self.loads.insert(graph.handles[index], assembly.next_load(index, means[index], share));
        }
        let loaded = targets.iter().flatten().count();
        if !graph.sleeps_through(rapier, &kicks) {
            graph.disturb(rapier, |index| [shifts[index], kicks[index]]);
        }
        if is_asleep && loaded > 0 {
            self.resting.extend(Resting::new(graph, rapier, &kicks, loaded));
        }
        let members = graph.handles[1..].iter();
        self.states.extend(members.map(|&handle| (handle, State::current(rapier, handle))));
        Ok(())
    }
}
