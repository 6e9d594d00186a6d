//! Finds the bodies of an assembly, and lists its contacts and joints as scalar constraints.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, Vector};

use super::solver::{Jacobian, rate};
use crate::contacts::{Manifold, TOUCHING, manifolds};
use crate::multibody::link_of;
use crate::replay::{State, substeps};
use crate::spatial::{Inertia, Mobility, Spatial, trace};

/// Bodies beyond this many are left to Rapier's next step.
const MAX_BODIES: usize = 128;

/// The index of all that the assembly cannot move.
pub(super) const GROUND: usize = 0;

/// Dynamic bodies that contacts and joints connect, as they are after Rapier's step. Each list of
/// bodies begins with the [`GROUND`].
pub(super) struct Graph {
    pub handles: Vec<RigidBodyHandle>,
    pub indices: HashMap<RigidBodyHandle, usize>,
    pub states: Vec<State>,
    pub mobilities: Vec<Mobility>,
    /// Each body's own, along the world's axes.
    pub inertias: Vec<Inertia>,
    pub rows: Vec<Row>,
    pub connections: Vec<Connection>,
    /// The length of Rapier's step, and its substeps for these bodies.
    pub dt: f32,
    pub substeps: usize,
}

/// A joint or a contact manifold.
pub(super) struct Connection {
    pub bodies: [usize; 2],
    pub rows: Range<usize>,
    pub kind: ConnectionKind,
}

pub(super) enum ConnectionKind {
    /// Its pivot, and the axes of its frame.
    Joint(Vector, [Vector; 3]),
    /// The points that touch.
    Contact(Vec<Vector>),
}

pub(super) struct Row {
    pub jacobian: Jacobian,
    pub law: Law,
    /// The impulse that it applied in Rapier's step, in N s.
    pub spent: f32,
    /// For a motor that has no spring, how far its speed is below its target, in m/s or rad/s.
    pub shortfall: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Law {
    /// A locked axis of a joint.
    Lock,
    /// A contact's normal or a joint's limit, with its distance and the speed at which that grows.
    Unilateral { gap: f32, speed: f32 },
    /// A tangent of the contact in the row `normal`, with its sliding speed unless it sticks.
    Friction { normal: usize, coefficient: f32, slip: Option<f32> },
    /// A joint's motor, spring, damper, armature or dry friction. With no gains it is rigid.
    Drive { stiffness: f32, damping: f32, armature: f32, max_force: f32 },
    /// A part of a contact that Rapier has made through a soft body. What it has spent is taken back.
    Covered,
}

impl Law {
    /// Whether it is a contact or limit that may bear a load now.
    pub fn is_closed(self) -> bool {
        /// In m/s or rad/s.
        const SEPARATING: f32 = 0.05;
        matches!(self, Self::Unilateral { gap, speed } if gap < TOUCHING && speed < SEPARATING)
    }
}

impl Graph {
    /// Searches breadth first from `seed`, and adds the bodies to `taken`, of which it takes none.
    /// `None` if the body is alone, and has no joint.
    pub fn around(
        seed: RigidBodyHandle,
        rapier: &PhysicsWorld,
        taken: &mut HashSet<RigidBodyHandle>,
    ) -> Option<Self> {
        let mut graph = Self {
            handles: vec![RigidBodyHandle::invalid()],
            indices: HashMap::new(),
            states: vec![State::default()],
            mobilities: vec![Mobility::IMMOVABLE],
            inertias: vec![Inertia::NONE],
            rows: Vec::new(),
            connections: Vec::new(),
            dt: rapier.integration_parameters.dt,
            substeps: 1,
        };
        graph.add_body(seed, rapier, taken);
        let (mut next, mut has_joints) = (1, false);
        while let Some(&handle) = graph.handles.get(next) {
            next += 1;
            let joints =
                rapier.impulse_joints_with(handle).filter(|(.., joint)| joint.data.is_enabled());
            let jointed =
                joints.map(|(first, second, ..)| if first == handle { second } else { first });
            let jointed = Vec::from_iter(jointed);
            has_joints |= !jointed.is_empty() || link_of(rapier, handle).is_some();
            let touched =
                manifolds(rapier, handle).filter(Manifold::is_mutual).filter_map(|it| it.other);
            for other in jointed.into_iter().chain(touched) {
                if graph.handles.len() <= MAX_BODIES {
                    graph.add_body(other, rapier, taken);
                }
            }
        }
        if graph.handles.len() <= 2 && !has_joints {
            return None;
        }
        graph.weigh_massless_links(rapier);
        for index in graph.bodies() {
            graph.add_joints(index, rapier);
            graph.add_contacts(index, rapier);
        }
        Some(graph)
    }

    pub fn bodies(&self) -> Range<usize> {
        1..self.handles.len()
    }

    /// Adds a dynamic body, or all links of its multibody.
    fn add_body(
        &mut self,
        handle: RigidBodyHandle,
        rapier: &PhysicsWorld,
        taken: &mut HashSet<RigidBodyHandle>,
    ) {
        if !is_movable(rapier, handle) || taken.contains(&handle) {
            return;
        }
        let handles = match link_of(rapier, handle) {
            Some((multibody, _)) => {
                multibody.links().map(|link| link.rigid_body_handle()).collect()
            }
            None => vec![handle],
        };
        for handle in
            handles.into_iter().filter(|&link| is_movable(rapier, link) && taken.insert(link))
        {
            let body = &rapier.bodies[handle];
            self.indices.insert(handle, self.handles.len());
            self.handles.push(handle);
            self.states.push(State::current(rapier, handle));
            self.mobilities.push(Mobility::of(body));
            self.inertias.push(Inertia::of(body).rotated(*body.rotation()));
            self.substeps = self.substeps.max(substeps(body, &rapier.integration_parameters));
        }
    }

    /// A free body without mass is immovable in Rapier, but a link without it weighs nothing.
    fn weigh_massless_links(&mut self, rapier: &PhysicsWorld) {
        let linear = self.mobilities.iter().map(|it| it.linear.max_element()).fold(0.0, f32::max);
        let angular = self.mobilities.iter().map(|it| trace(it.angular)).fold(0.0, f32::max);
        for index in self.bodies().filter(|&index| link_of(rapier, self.handles[index]).is_some()) {
            let mobility = &mut self.mobilities[index];
            if mobility.linear == Vector::ZERO {
                mobility.linear = Vector::splat(10.0 * linear);
            }
            if trace(mobility.angular) == 0.0 {
                mobility.angular = rapier3d::math::Matrix::IDENTITY * (10.0 * angular);
            }
        }
    }

    /// The index of a connection's end. `None` for a dynamic body that was left out.
    pub fn end(&self, rapier: &PhysicsWorld, handle: Option<RigidBodyHandle>) -> Option<usize> {
        match handle.filter(|&handle| rapier.bodies.get(handle).is_some_and(|it| it.is_dynamic())) {
            Some(handle) => self.indices.get(&handle).copied(),
            None => Some(GROUND),
        }
    }

    /// The gradient of the second body's motion relative to the first's, along `direction` at `point`.
    pub fn along(&self, [first, second]: [usize; 2], direction: Vector, point: Vector) -> Jacobian {
        [(first, -direction), (second, direction)].map(|(body, direction)| {
            (body, Spatial::impulse_at(direction, point - self.states[body].centre))
        })
    }

    /// The rate of a constraint, whose ground is the body `other`.
    pub fn speed(
        &self,
        jacobian: &Jacobian,
        rapier: &PhysicsWorld,
        other: Option<RigidBodyHandle>,
    ) -> f32 {
        let velocity = |body: usize| match other.and_then(|other| rapier.bodies.get(other)) {
            Some(ground) if body == GROUND => {
                [ground.velocity_at_point(Vector::ZERO), ground.angvel()].into()
            }
            _ => Spatial::from(self.states[body].velocity),
        };
        rate(&[(0, jacobian[0].1), (1, jacobian[1].1)], &jacobian.map(|(body, _)| velocity(body)))
    }

    pub fn add_row(&mut self, jacobian: Jacobian, law: Law) {
        self.rows.push(Row { jacobian, law, spent: 0.0, shortfall: 0.0 });
    }

    /// Adds a body's contacts with the ground and with the bodies before it.
    fn add_contacts(&mut self, index: usize, rapier: &PhysicsWorld) {
        /// A slower contact sticks, in m/s.
        const SLIDING: f32 = 0.05;

        for manifold in manifolds(rapier, self.handles[index]) {
            let other = if manifold.dominance < 0 {
                Some(GROUND)
            } else {
                self.end(rapier, manifold.other)
            };
            let Some(other) = other.filter(|&other| other < index && manifold.dominance <= 0)
            else {
                continue;
            };
            let (bodies, first, mut touching) = ([other, index], self.rows.len(), Vec::new());
            for (point, gap) in manifold.points(rapier) {
                let [normal, across, along] =
                    frame(manifold.normal).map(|axis| self.along(bodies, axis, point));
                let [speed, slips @ ..] =
                    [normal, across, along].map(|it| self.speed(&it, rapier, manifold.other));
                let (law, row) = (Law::Unilateral { gap, speed }, self.rows.len());
                self.add_row(normal, law);
                touching.extend(law.is_closed().then_some(point));
                let is_sliding = slips[0].hypot(slips[1]) > SLIDING;
                for (jacobian, slip) in [across, along].into_iter().zip(slips) {
                    // Friction opposes the sliding, so each tangent has its share of the coefficient.
                    let share =
                        if is_sliding { slip.abs() / slips[0].hypot(slips[1]) } else { 1.0 };
                    let (coefficient, slip) =
                        (manifold.friction * share, is_sliding.then_some(slip));
                    self.add_row(jacobian, Law::Friction { normal: row, coefficient, slip });
                }
            }
            let closed = self.rows[first..].iter_mut().filter(|row| row.law.is_closed());
            closed.for_each(|row| row.spent = manifold.impulse / touching.len() as f32);
            let kind = ConnectionKind::Contact(touching);
            self.connections.push(Connection { bodies, rows: first..self.rows.len(), kind });
        }
    }
}

fn frame(normal: Vector) -> [Vector; 3] {
    let (across, along) = normal.normalize_or(Vector::Y).any_orthonormal_pair();
    [normal, across, along]
}

/// Whether the coupling can give a body an impulse.
pub(crate) fn is_movable(rapier: &PhysicsWorld, handle: RigidBodyHandle) -> bool {
    let is_link = rapier.multibody_joints.rigid_body_link(handle).is_some();
    let body = rapier.bodies.get(handle);
    body.is_some_and(|body| body.is_dynamic() && body.is_enabled() && !body.is_soft_frame())
        && (!is_link || link_of(rapier, handle).is_some())
}
