//! How an assembly responds to impulses that Rapier's step did not know of.

use std::collections::HashMap;

use rapier3d::math::Matrix;
use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, Vector};

use super::graph::{Connection, ConnectionKind, GROUND, Graph, Law, Row};
use super::solver::{Bounds, Equation, rate, solve};
use crate::multibody;
use crate::replay::{State, WAKE_SPEED};
use crate::spatial::{Mobility, Spatial, trace};

/// What steady forces add to Rapier's step.
#[derive(Default)]
pub(super) struct Response {
    /// Each body's change of velocity.
    pub kicks: Vec<Spatial>,
    /// Each body's displacement.
    pub shifts: Vec<Spatial>,
    /// Each row's impulse.
    pub impulses: Vec<f32>,
}

impl Law {
    /// A drive's compliance over a substep of `h` seconds, by implicit Euler.
    pub fn compliance(self, h: f32) -> f32 {
        let Self::Drive { stiffness, damping, armature, .. } = self else { return 0.0 };
        let mass = armature + h * (damping + h * stiffness);
        if mass > 0.0 { mass.recip() } else { 0.0 }
    }
}

impl Row {
    pub fn equation(&self, target: f32, bounds: Bounds) -> Equation {
        Equation { jacobian: self.jacobian, target, compliance: 0.0, bounds }
    }
}

impl Graph {
    /// The distance that a steady force adds in Rapier's step, for each m/s that it adds. It is in s.
    pub fn lag(&self) -> f32 {
        self.dt * (0.5 + 0.5 / self.substeps as f32)
    }

    /// The sums over a connection's contacts or limits of what Rapier spent, and of `impulses`.
    pub fn normal_impulses(&self, connection: &Connection, impulses: &[f32]) -> [f32; 2] {
        let closed = connection.rows.clone().filter(|&row| self.rows[row].law.is_closed());
        closed.fold([0.0; 2], |[spent, added], row| {
            [spent + self.rows[row].spent, added + impulses[row]]
        })
    }

    /// Adds inertia to the light links of a taut chain, which would otherwise flip to and fro in each
    /// step. It stands for the geometric stiffness of the joints' `impulses` (Andrews, Teichmann and
    /// Kry, 2017). Returns whether any body needed it.
    pub fn stiffen(&mut self, impulses: &[f32]) -> bool {
        let mut needed = vec![0.0; self.handles.len()];
        for connection in &self.connections {
            let ConnectionKind::Joint(pivot, _) = connection.kind else { continue };
            let parts = connection
                .rows
                .clone()
                .map(|row| self.rows[row].jacobian[1].1.linear * impulses[row]);
            let tension = parts.sum::<Vector>().length();
            for body in connection.bodies {
                needed[body] += tension * pivot.distance(self.states[body].centre) * self.dt;
            }
        }
        let mut is_changed = false;
        for index in self.bodies() {
            let mobility = &mut self.mobilities[index].angular;
            let added = needed[index] - 3.0 / trace(*mobility);
            if added > 0.0 {
                *mobility = (Matrix::IDENTITY + *mobility * added).inverse_or_zero() * *mobility;
                is_changed = true;
            }
        }
        is_changed
    }

    /// Finds what the motors and limits spent in Rapier's step, by inverse dynamics from the
    /// states `before` it. Rapier reports that for no multibody.
    pub fn estimate_joint_impulses(
        &mut self,
        rapier: &PhysicsWorld,
        before: &HashMap<RigidBodyHandle, State>,
    ) {
        let joints =
            self.connections.iter().filter(|it| matches!(it.kind, ConnectionKind::Joint(..)));
        let is_bounded = |law: Law| {
            law.is_closed() || matches!(law, Law::Drive { max_force, .. } if max_force < f32::MAX)
        };
        let bounded = Vec::from_iter(
            joints.flat_map(|it| it.rows.clone()).filter(|&row| is_bounded(self.rows[row].law)),
        );
        if bounded.is_empty() {
            return;
        }
        let mut motion = vec![Spatial::ZERO; self.handles.len()];
        for index in self.bodies() {
            let (handle, after) = (self.handles[index], Spatial::from(self.states[index].velocity));
            let body = &rapier.bodies[handle];
            let weight = rapier.gravity * (body.mass() * body.gravity_scale());
            let applied = Spatial::from([body.user_force() + weight, body.user_torque()]) * self.dt;
            let gained = after - before.get(&handle).map_or(after, |state| state.velocity.into());
            motion[index] = self.mobilities[index].twist(applied) - gained;
        }
        let equations = self.rows.iter().map(|row| {
            row.equation(
                0.0,
                match row.law {
                    Law::Lock => Bounds::NONE,
                    Law::Covered => Bounds::Between(row.spent, row.spent),
                    Law::Unilateral { .. } if row.law.is_closed() => {
                        Bounds::Between(0.0, f32::INFINITY)
                    }
                    Law::Friction { normal, coefficient, .. } => {
                        Bounds::Friction { normal, coefficient, load: 0.0 }
                    }
                    Law::Drive { max_force, .. }
                        if max_force < f32::MAX || row.law.compliance(self.dt) == 0.0 =>
                    {
                        Bounds::Between(-max_force * self.dt, max_force * self.dt)
                    }
                    Law::Unilateral { .. } | Law::Drive { .. } => Bounds::ZERO,
                },
            )
        });
        let impulses = solve(&Vec::from_iter(equations), &self.mobilities, &mut motion);
        bounded.into_iter().for_each(|row| self.rows[row].spent = impulses[row]);
    }

    /// The response to each body's wrench, in N s, spread over the step. A body that has one has
    /// been in Pliant's step, where its supports have stood for the ground's load and friction.
    pub fn respond(&self, wrenches: &[Option<Spatial>]) -> Response {
        self.respond_with(wrenches, &self.mobilities)
    }

    /// Like `respond`, but each of `guides` merges a body inelastically with a further mass in kg, which
    /// has the change of velocity that the body should have. That gives up momentum for stability.
    pub fn respond_guided(
        &self,
        wrenches: &[Option<Spatial>],
        guides: &[(usize, f32, Spatial)],
    ) -> Response {
        let (mut wrenches, mut mobilities) = (wrenches.to_vec(), self.mobilities.clone());
        for &(index, mass, kick) in guides {
            let (own, ratio) = (self.inertias[index], mass / self.inertias[index].mass);
            wrenches[index] = wrenches[index].map(|wrench| wrench + own.wrench(kick) * ratio);
            mobilities[index] = mobilities[index].scaled((1.0 + ratio).recip());
        }
        self.respond_with(&wrenches, &mobilities)
    }

    fn respond_with(&self, wrenches: &[Option<Spatial>], mobilities: &[Mobility]) -> Response {
        /// Beyond this, the response of a spring or a damper hardly changes.
        const MAX_SUBSTEPS: usize = 16;

        // A spring or damper must give way as it does in Rapier's substeps, or forces at rest would not balance.
        let is_compliant = self.rows.iter().any(|row| row.law.compliance(self.dt) > 0.0);
        let substeps = if is_compliant { self.substeps.min(MAX_SUBSTEPS) } else { 1 };
        let (share, h) = (1.0 / substeps as f32, self.dt / substeps as f32);
        let mut equations =
            Vec::from_iter(self.rows.iter().map(|row| self.velocity_equation(row, share, h)));
        for connection in &self.connections {
            let (ConnectionKind::Contact(_), [GROUND, body]) =
                (&connection.kind, connection.bodies)
            else {
                continue;
            };
            for row in connection.rows.clone().filter(|_| wrenches[body].is_some()) {
                let is_normal = matches!(self.rows[row].law, Law::Unilateral { .. });
                equations[row].bounds =
                    Bounds::Between(0.0, if is_normal { f32::INFINITY } else { 0.0 });
            }
        }
        let zeros = vec![Spatial::ZERO; self.handles.len()];
        let (mut kicks, mut shifts, mut impulses) =
            (zeros.clone(), zeros, vec![0.0; self.rows.len()]);
        for _ in 0..substeps {
            for (row, equation) in self.rows.iter().zip(&mut equations) {
                if let Law::Drive { stiffness, damping, armature, .. } = row.law {
                    let (speed, stretch) =
                        (rate(&row.jacobian, &kicks), rate(&row.jacobian, &shifts));
                    let owed = if row.shortfall == 0.0 {
                        0.0
                    } else {
                        h * damping * row.shortfall - row.spent * share
                    };
                    equation.target =
                        (armature * speed - h * stiffness * stretch + owed) * equation.compliance;
                }
            }
            for index in self.bodies() {
                kicks[index] +=
                    mobilities[index].twist(wrenches[index].unwrap_or_default() * share);
            }
            let solved = solve(&equations, mobilities, &mut kicks);
            impulses.iter_mut().zip(solved).for_each(|(sum, impulse)| *sum += impulse);
            let time = if is_compliant { h } else { self.lag() };
            shifts.iter_mut().zip(&kicks).for_each(|(shift, &kick)| *shift += kick * time);
        }
        Response { kicks, shifts, impulses }
    }

    /// A row's equation for a substep of `h` seconds, which is `share` of the step. It may take back what it has spent.
    fn velocity_equation(&self, row: &Row, share: f32, h: f32) -> Equation {
        let spent = row.spent * share;
        match row.law {
            Law::Lock => row.equation(0.0, Bounds::NONE),
            Law::Covered => row.equation(0.0, Bounds::Between(-spent, -spent)),
            Law::Unilateral { speed, .. } if row.law.is_closed() => {
                row.equation(-speed, Bounds::Between(-spent, f32::INFINITY))
            }
            // An impact that is still to come is Rapier's to solve, with its restitution.
            Law::Unilateral { gap, speed } => row.equation(
                (-speed - gap.max(0.0) / self.dt).min(0.0),
                Bounds::Between(0.0, f32::INFINITY),
            ),
            Law::Friction { normal, coefficient, slip } => {
                let load = if slip.is_none() { self.rows[normal].spent * share } else { 0.0 };
                row.equation(-slip.unwrap_or(0.0), Bounds::Friction { normal, coefficient, load })
            }
            // A motor that has stalled presses with all its force.
            Law::Drive { damping, max_force, .. } if damping * row.shortfall.abs() > max_force => {
                let impulse = (max_force * h).copysign(row.shortfall) - spent;
                row.equation(0.0, Bounds::Between(impulse, impulse))
            }
            Law::Drive { max_force, .. } => {
                let bounds = Bounds::Between(-max_force * h - spent, max_force * h - spent);
                Equation { compliance: row.law.compliance(h), ..row.equation(0.0, bounds) }
            }
        }
    }

    /// Corrects `shifts` so that joints hold and loaded contacts stay closed. Bodies that are `held`
    /// by soft bodies give way only where the others cannot.
    pub fn project(&self, held: &[bool], impulses: &[f32], shifts: &mut [Spatial]) {
        /// The part of a loaded contact's gap or overlap that a step removes.
        const CLOSING: f32 = 0.2;

        let own = |index: usize| self.inertias[index].mass;
        let total: f32 = self.bodies().map(own).sum();
        let mut mobilities: Vec<Mobility> = self.mobilities.clone();
        for index in self.bodies().filter(|&index| held[index]) {
            mobilities[index] = mobilities[index].scaled(own(index) / (10.0 * total));
        }
        // Rapier sees to the gaps of the ground, and of contacts whose load is mostly its own.
        let mut closing = vec![0.0; self.rows.len()];
        for connection in self.connections.iter().filter(|it| !it.bodies.contains(&GROUND)) {
            let [spent, added] = self.normal_impulses(connection, impulses);
            closing[connection.rows.clone()].fill(if added > spent { CLOSING } else { 0.0 });
        }
        let load = |row: usize| self.rows[row].spent + impulses[row];
        let equations = (0..).zip(&self.rows).map(|(index, row): (usize, _)| match row.law {
            Law::Lock => row.equation(0.0, Bounds::NONE),
            Law::Unilateral { gap, .. }
                if row.law.is_closed() && load(index) > 0.0 && closing[index] > 0.0 =>
            {
                row.equation(-closing[index] * gap, Bounds::NONE)
            }
            Law::Unilateral { gap, .. } => {
                row.equation((-gap).min(-closing[index] * gap), Bounds::Between(0.0, f32::INFINITY))
            }
            Law::Friction { normal, coefficient, slip: None }
                if impulses[index].abs() < 0.99 * coefficient * load(normal) =>
            {
                let is_grounded = row.jacobian.iter().any(|&(body, _)| body == GROUND);
                row.equation(0.0, if is_grounded { Bounds::ZERO } else { Bounds::NONE })
            }
            Law::Friction { .. } | Law::Drive { .. } | Law::Covered => {
                row.equation(0.0, Bounds::ZERO)
            }
        });
        solve(&Vec::from_iter(equations), &mobilities, shifts);
    }

    /// Whether Rapier's bodies are all asleep, and `kicks` are too small to wake them.
    pub fn sleeps_through(&self, rapier: &PhysicsWorld, kicks: &[Spatial]) -> bool {
        let is_small =
            |kick: Spatial| kick.linear.length().max(kick.angular.length()) <= WAKE_SPEED;
        self.bodies()
            .all(|index| rapier.bodies[self.handles[index]].is_sleeping() && is_small(kicks[index]))
    }

    /// Gives each body the displacement and the change of velocity that `change` has for its index.
    pub fn disturb(&self, rapier: &mut PhysicsWorld, change: impl Fn(usize) -> [Spatial; 2]) {
        let mut roots = Vec::new();
        for index in self.bodies() {
            let (handle, [shift, kick]) = (self.handles[index], change(index));
            if let Some((multibody, _)) = multibody::link_of(rapier, handle) {
                roots.push(multibody.root().rigid_body_handle());
                continue;
            }
            let body = &mut rapier.bodies[handle];
            if shift != Spatial::ZERO {
                body.set_position(State::of(body).moved(shift.into()).pose(body), true);
            }
            body.set_linvel(body.linvel() + kick.linear, true);
            body.set_angvel(body.angvel() + kick.angular, true);
        }
        // The links of one multibody are listed together.
        roots.dedup();
        for root in roots {
            let change = |handle| {
                self.indices.get(&handle).map_or([Spatial::ZERO; 2], |&index| change(index))
            };
            multibody::disturb(rapier, root, change);
        }
    }
}
