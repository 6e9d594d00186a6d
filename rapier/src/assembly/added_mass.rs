//! The mass that a mirror borrows from the bodies that its own is connected to.
//!
//! A soft body that pushes a plank also pushes what stands on it. The exact measure of that is the
//! plank's articulated-body inertia, a 6 x 6 matrix that no collider can have. So the mirror gets point
//! masses at its contacts and joints, as large as fit under that matrix. It must never be heavier in any
//! direction, or the impulse that stops it would throw the real bodies back.

use rapier3d::na::Matrix6;
use rapier3d::prelude::Vector;

use super::graph::{Connection, ConnectionKind, GROUND, Graph, Law};
use super::solver::{Bounds, Equation, solve_within};
use crate::spatial::{Inertia, Spatial};

/// The most bodies that one mirror borrows from.
const MAX_LENDERS: usize = 8;

/// The budget of each solve that measures an inertia. One that ends early finds too little mass, which is safe.
const MAX_UPDATES: usize = 4_000;

/// What a joint to the ground adds at most, in multiples of the body's mass.
const GROUND_MASS: f32 = 30.0;

/// The bodies that move with a borrower, which is the first of them.
struct Lenders<'a> {
    bodies: Vec<usize>,
    connections: Vec<&'a Connection>,
    /// How many loaded bodies they are connected to, and must share their mass among.
    borrowers: usize,
}

impl Graph {
    /// The inertia for the mirror of the body `index`, along the world's axes, if it borrows any.
    /// `impulses` are those predicted for the rows. Bodies that are `loaded` keep their mass.
    pub fn borrow_mass(&self, index: usize, loaded: &[bool], impulses: &[f32]) -> Option<Inertia> {
        let Lenders { bodies, connections, borrowers } =
            self.lenders(index, loaded, |it| self.holds(it, impulses));
        let (own, centre) = (self.inertias[index], self.states[index].centre);
        let is_anchored = connections.iter().any(|it| it.bodies.contains(&GROUND));
        let limit = bodies[1..].iter().map(|&lender| self.inertias[lender].mass).sum::<f32>()
            + if is_anchored { GROUND_MASS * own.mass } else { 0.0 };
        if limit < own.mass / 4.0 || own.mass <= 0.0 {
            return None;
        }
        let mobility = self.articulated_mobility(index, &connections, impulses);
        let share = (borrowers as f32).recip();

        // A stack that sticks together, or a weld, is one rigid body.
        let composite = |share| {
            let add = |sum: Inertia, &lender: &usize| {
                sum.with_body(self.inertias[lender], share, self.states[lender].centre - centre)
            };
            bodies[1..].iter().fold(own, add)
        };
        if !is_anchored && fits(composite(1.0), &mobility, 1.05) {
            return Some(composite(share));
        }

        let direct = connections.iter().filter(|it| it.bodies.contains(&index));
        let (mut whole, mut shared, mut slack) = (own, own, 1.0);
        for points in direct.flat_map(|connection| places(connection, own.radius())).take(16) {
            let with = |inertia: Inertia, mass: f32| {
                let add = |sum: Inertia, &point: &Vector| {
                    sum.with_point(mass / points.len() as f32, point - centre)
                };
                points.iter().fold(inertia, add)
            };
            // Each place has a little slack of its own, for rounding in the directions that are full.
            slack += 0.005;
            let range = [own.mass / 10.0, limit - (whole.mass - own.mass)];
            if let Some(mass) = largest(range, |mass| fits(with(whole, mass), &mobility, slack)) {
                (whole, shared) = (with(whole, mass), with(shared, mass * share));
            }
        }
        (shared.mass > own.mass).then_some(shared)
    }

    /// Searches breadth first from a borrower, along the connections that `follows` selects, and stops at other `loaded` bodies.
    fn lenders(
        &self,
        index: usize,
        loaded: &[bool],
        follows: impl Fn(&Connection) -> bool,
    ) -> Lenders<'_> {
        let mut connections = Vec::from_iter(self.connections.iter().filter(|it| follows(it)));
        let (mut bodies, mut borrowers, mut next) = (vec![index], vec![index], 0);
        while let Some(&body) = bodies.get(next) {
            let touching = connections.iter().filter(|it| it.bodies.contains(&body));
            for other in touching.flat_map(|it| it.bodies).filter(|&other| other != GROUND) {
                if loaded[other] && body != index && !borrowers.contains(&other) {
                    borrowers.push(other);
                } else if !loaded[other] && bodies.len() <= MAX_LENDERS && !bodies.contains(&other)
                {
                    bodies.push(other);
                }
            }
            next += 1;
        }
        connections
            .retain(|it| it.bodies.iter().all(|body| *body == GROUND || bodies.contains(body)));
        Lenders { bodies, connections, borrowers: borrowers.len() }
    }

    /// A body's share of the mass that resists it in any direction, in kg. Some of that cannot be
    /// borrowed, such as a chain that swings aside or a load that slides.
    pub fn resisting_mass(&self, index: usize, loaded: &[bool], impulses: &[f32]) -> f32 {
        let bears = |row: usize| {
            self.rows[row].law.is_closed() && self.rows[row].spent + impulses[row] > 0.0
        };
        let resists = |it: &Connection| {
            matches!(it.kind, ConnectionKind::Joint(..)) || it.rows.clone().any(bears)
        };
        let Lenders { bodies, borrowers, .. } = self.lenders(index, loaded, resists);
        bodies[1..].iter().map(|&body| self.inertias[body].mass).sum::<f32>() / borrowers as f32
    }

    /// Whether a connection passes on both pushes and pulls: it is a joint, or a loaded contact that sticks.
    fn holds(&self, connection: &Connection, impulses: &[f32]) -> bool {
        if matches!(connection.kind, ConnectionKind::Joint(..)) {
            return true;
        }
        let (mut grip, mut shear) = (0.0, Vector::ZERO);
        for row in connection.rows.clone() {
            if let Law::Friction { normal, coefficient, slip: None } = self.rows[row].law
                && self.rows[normal].law.is_closed()
            {
                grip += coefficient * (self.rows[normal].spent + impulses[normal]) / 2.0;
                shear += self.rows[row].jacobian[1].1.linear * impulses[row];
            }
        }
        // Supports stand for contacts with the ground. Mass is not worth finding where soft bodies add next to nothing.
        let [spent, added] = self.normal_impulses(connection, impulses);
        shear.length() < 0.9 * grip
            && !connection.bodies.contains(&GROUND)
            && added.abs() + shear.length() > 0.02 * spent
    }

    /// The inverse of a body's articulated-body inertia, if these connections hold.
    fn articulated_mobility(
        &self,
        index: usize,
        connections: &[&Connection],
        impulses: &[f32],
    ) -> Matrix6<f64> {
        let equations = connections.iter().flat_map(|it| it.rows.clone()).filter_map(|i| {
            let row = &self.rows[i];
            let is_active = match row.law {
                Law::Lock => true,
                Law::Covered => false,
                Law::Unilateral { .. } => {
                    row.law.is_closed() && (row.spent + impulses[i] > 0.0 || self.has_friction(i))
                }
                Law::Friction { normal, .. } => self.rows[normal].law.is_closed(),
                Law::Drive { max_force, .. } => {
                    (row.spent + impulses[i]).abs() < 0.9 * max_force * self.dt
                }
            };
            is_active.then(|| Equation {
                compliance: row.law.compliance(self.dt),
                ..row.equation(0.0, Bounds::NONE)
            })
        });
        let equations = Vec::from_iter(equations);
        let matrix = matrix(|wrench| {
            let mut motion = vec![Spatial::ZERO; self.handles.len()];
            motion[index] = self.mobilities[index].twist(wrench);
            solve_within(MAX_UPDATES, &equations, &self.mobilities, &mut motion);
            motion[index]
        });
        (matrix + matrix.transpose()) / 2.0
    }

    fn has_friction(&self, row: usize) -> bool {
        self.rows.get(row + 1).is_some_and(|next| matches!(next.law, Law::Friction { .. }))
    }
}

/// The sets of points at which a connection may add mass. A joint has those of a weld, a hinge and a ball joint.
fn places(connection: &Connection, radius: f32) -> Vec<Vec<Vector>> {
    match connection.kind {
        ConnectionKind::Contact(ref points) => vec![points.clone()],
        ConnectionKind::Joint(pivot, axes) => {
            let pairs = axes.map(|axis| vec![pivot - axis * radius, pivot + axis * radius]);
            [pairs.concat(), pairs[0].clone(), vec![pivot]].into()
        }
    }
}

/// Whether `inertia` is at most `slack` times the inverse of `mobility`, in every direction.
fn fits(inertia: Inertia, mobility: &Matrix6<f64>, slack: f64) -> bool {
    let mass = matrix(|twist| inertia.wrench(twist));
    (mass * slack - mass * mobility * mass).cholesky().is_some()
}

/// The largest value in a range that `passes`, by bisection of its logarithm.
fn largest([mut low, mut high]: [f32; 2], passes: impl Fn(f32) -> bool) -> Option<f32> {
    if high < low || !passes(low) {
        return None;
    }
    if passes(high) {
        return Some(high);
    }
    for _ in 0..10 {
        let middle = low.sqrt() * high.sqrt();
        *(if passes(middle) { &mut low } else { &mut high }) = middle;
    }
    Some(low)
}

fn matrix(map: impl Fn(Spatial) -> Spatial) -> Matrix6<f64> {
    Spatial::basis().map(|column| map(column).to_array().map(f64::from)).into()
}
