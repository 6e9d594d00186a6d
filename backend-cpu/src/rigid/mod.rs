//! What joins an island's bodies: moving colliders, attachments, and the chains that hang from those.

mod chain;
mod gauge;
mod ground;
mod hitch;
mod mobility;
mod motion;
mod rod_hitch;
mod ties;

pub(crate) use motion::{Frame, Motion, Placed, Push};
pub(crate) use ties::Round;

use std::cell::Cell;

use parking_lot::RwLock;
use pliant_core::backend::BodySlot;
use pliant_core::internal::{self, Coupling, Findings, Footing, IslandCoupling, Rigid};

use crate::body::Body;
use crate::soft::Agenda;

use chain::Knot;
use ties::Pull;

/// A step's coupling, with the state of each rigid and tie.
#[derive(Default)]
pub(crate) struct Coupled {
    coupling: Coupling,
    motions: Vec<RwLock<Motion>>,
    pulls: Vec<Cell<Pull>>,
    knots: Vec<Knot>,
}

/// One island's part of that.
#[derive(Clone, Copy)]
pub(crate) struct Links<'a> {
    pub island: &'a IslandCoupling,
    pub motions: &'a [RwLock<Motion>],
    coupling: &'a Coupling,
    pulls: &'a [Cell<Pull>],
    knots: &'a [Knot],
    /// By slot.
    bodies: &'a [Option<Body>],
    /// The length of a substep.
    h: f32,
}

impl Coupled {
    /// The bodies must have their input. It keeps its memory.
    pub fn set(&mut self, coupling: &Coupling, bodies: &[Option<Body>]) {
        self.coupling.islands.clone_from(&coupling.islands);
        self.coupling.rigids.clone_from(&coupling.rigids);
        self.coupling.footings.clone_from(&coupling.footings);
        self.coupling.ties.clone_from(&coupling.ties);
        self.coupling.pins.clone_from(&coupling.pins);
        self.coupling.tethers.clone_from(&coupling.tethers);
        self.coupling.chains.clone_from(&coupling.chains);
        self.coupling.chain_nodes.clone_from(&coupling.chain_nodes);
        self.coupling.attendees.clone_from(&coupling.attendees);
        self.coupling.meetings.clone_from(&coupling.meetings);
        self.coupling.exemptions.clone_from(&coupling.exemptions);
        self.coupling.rods.set(&coupling.rods);
        self.knots.clear();
        self.knots.resize_with(coupling.chain_nodes.len(), Knot::default);
        self.motions.clear();
        self.motions.extend(coupling.rigids.iter().map(|rigid| RwLock::new(Motion::new(rigid))));
        let origin = |slot: BodySlot| {
            let body = bodies[slot.index()].as_ref();
            body.map_or([0.0; 3], |body| internal::absolute(body.input.shift, body.origin))
        };
        self.pulls.clear();
        self.pulls.extend(coupling.ties.iter().map(|tie| Cell::new(Pull::new(tie.offset(origin)))));
    }

    pub fn island<'a>(&'a self, index: usize, bodies: &'a [Option<Body>], h: f32) -> Links<'a> {
        let Self { coupling, motions, pulls, knots } = self;
        Links { island: &coupling.islands[index], motions, coupling, pulls, knots, bodies, h }
    }

    pub fn report(&self, findings: &mut Findings) {
        let outcomes =
            (0..).zip(&self.motions).filter_map(|(i, motion)| Some((i, motion.read().outcome()?)));
        findings.rigids.extend(outcomes);
        findings.tie_impulses.extend(self.pulls.iter().map(|pull| pull.get().impulse));
        findings.chain_nodes.extend(self.knots.iter().map(|knot| knot.outcome.get()));
    }
}

impl<'a> Links<'a> {
    fn rigids(self) -> impl Iterator<Item = (&'a Rigid, &'a RwLock<Motion>)> {
        self.island
            .rigids
            .clone()
            .map(move |index| (&self.coupling.rigids[index], &self.motions[index]))
    }

    fn footings(self, rigid: &Rigid) -> &'a [Footing] {
        &self.coupling.footings[rigid.footings.clone()]
    }

    /// `None` if no soft bodies may touch.
    pub fn agenda(self) -> Option<Agenda<'a>> {
        let Coupling { attendees, meetings, exemptions, .. } = self.coupling;
        (!self.island.meetings.is_empty()).then(|| Agenda {
            attendees: &attendees[self.island.attendees.clone()],
            meetings: &meetings[self.island.meetings.clone()],
            exemptions,
            // Here a round costs nothing unless it is needed, so fast folds get up to twice as many.
            rounds: self.island.soft_rounds + 2 * self.island.soft_rounds.saturating_sub(8),
        })
    }

    pub fn has_dynamic_rigids(self) -> bool {
        self.rigids().any(|(rigid, _)| rigid.mass > 0.0)
    }

    pub fn begin_substep(self) {
        self.rigids().for_each(|(rigid, motion)| motion.write().begin_substep(rigid));
    }

    pub fn add_pushes(self, pushes: &[(u32, Push)]) {
        for (rigid, push) in pushes {
            self.motions[*rigid as usize].write().push.add(push);
        }
    }

    /// Lets the rigids answer what was added.
    pub fn give_way(self) {
        for (rigid, motion) in self.rigids() {
            motion.write().give_way(rigid, self.footings(rigid));
        }
    }
}
