//! A flock's vertices as the vertex pass sees them, with each body's planes on its own obstacle.

use pliant_core::internal::BLOCK_VERTICES;

use super::Flock;
use crate::constraint::FLOCK_VERTICES;
use crate::contact::{PlaneResponse, PlaneRules, Primitive, Tangent};
use crate::lanes::{Lanes, Registers, Rows, Vector, vectorize};
use crate::solver::{CounterRotation, Integrator, State, Vertices, vertex_pass};

/// A vertex's velocity, and its position before the constraints.
pub(super) type Motion<L> = [L; 6];
pub(super) const PREDICTED: usize = 3;

pub(super) struct Planes<'a, L> {
    /// Each vertex's normal, level and gap.
    tangents: &'a mut [[L; 5]],
    /// Whether a vertex has a plane in any lane.
    is_near: [bool; FLOCK_VERTICES],
    material: [L; 3],
    rules: PlaneRules<L>,
    /// A bit for each body that has touched.
    pub touched: u32,
}

impl<'a, L: Lanes> Planes<'a, L> {
    /// `None` if the bodies have no obstacles.
    pub fn find(flock: &Flock<L>, memory: &'a mut Registers) -> Option<Self> {
        let bodies = flock.bodies;
        let (obstacle, first) =
            (|lane: usize| &bodies[lane].input.obstacles[0], bodies[0].input.obstacles.first()?);
        let mut primitives = [Primitive::of(first)?; BLOCK_VERTICES];
        for (lane, primitive) in primitives[..L::WIDTH].iter_mut().enumerate() {
            *primitive = Primitive::of(obstacle(lane))?;
        }
        let reach = |lane: usize, tile| match bodies[lane].is_in_reach(tile, obstacle(lane)) {
            true => obstacle(lane).reach,
            false => f32::NEG_INFINITY,
        };
        let (tangents, mut is_near) = (memory.rows(flock.motions.len()), [false; FLOCK_VERTICES]);
        vectorize!(L, move || {
            let primitive = Primitive::side_by_side(&primitives);
            let clearance = L::from_fn(|lane| obstacle(lane).clearance);
            for (&point, rows) in flock.points.iter().zip(&mut *tangents) {
                let (distance, normal) = primitive.each_nearest(point.vector(0));
                rows.set_vector(0, normal);
                rows[3] = distance;
            }
            for tile in 0..bodies[0].layout.tiles.len() {
                let limits = [clearance, L::from_fn(|lane| reach(lane, tile))];
                for slot in bodies[0].layout.vertices_of(tile) {
                    let (point, rows) = (Vector::split(flock.points[slot]), &mut tangents[slot]);
                    let tangent = Tangent::new(point, (rows[3], rows.vector(0)), limits);
                    (rows[3], rows[4]) = (tangent.level, tangent.gap);
                    is_near[slot] = L::any(tangent.gap.less_than(L::splat(f32::MAX)));
                }
            }
            let material = [
                L::from_fn(|lane| obstacle(lane).contact_material.friction),
                L::from_fn(|lane| obstacle(lane).contact_material.static_friction),
                L::from_fn(|lane| obstacle(lane).contact_material.restitution),
            ];
            let rules = PlaneRules::new(|lane| &bodies[lane].input);
            Some(Self { tangents, is_near, material, rules, touched: 0 })
        })
    }
}

struct Pass<'a, 'b, L> {
    points: &'a mut [[L; 4]],
    motions: &'a mut [Motion<L>],
    planes: Option<&'a mut Planes<'b, L>>,
    /// The area vectors, and the push of the gas.
    gas: Option<(&'a [[L; 3]], L)>,
    counter_rotation: Option<CounterRotation<L>>,
    integrator: Integrator<L>,
}

impl<L: Lanes> Flock<'_, L> {
    pub(super) fn pass_vertices<const END: bool, const BEGIN: bool>(
        &mut self,
        planes: Option<&mut Planes<L>>,
        work_rows: &mut Registers,
    ) {
        if (END && self.counter_rotation.is_some()) || (BEGIN && self.gas_push.is_some()) {
            self.pass_over::<END, BEGIN, true>(planes, work_rows);
        } else {
            self.pass_over::<END, BEGIN, false>(planes, work_rows);
        }
    }

    /// `EXTRAS` are gas and the counter-rotation, which would slow the others' loop.
    fn pass_over<const END: bool, const BEGIN: bool, const EXTRAS: bool>(
        &mut self,
        planes: Option<&mut Planes<L>>,
        work_rows: &mut Registers,
    ) {
        let (count, integrator) = (self.bodies[0].layout.vertex_count(), self.integrator);
        let (points, motions) = (&mut self.points[..count], &mut self.motions[..count]);
        let (gas, turn) = (self.gas_push.map(|push| (&*self.areas, push)), self.counter_rotation);
        let work_rows = planes.is_some().then_some(work_rows);
        vectorize!(L, move || {
            let (gas, counter_rotation) = if EXTRAS { (gas, turn) } else { (None, None) };
            let mut pass = Pass { points, motions, planes, gas, counter_rotation, integrator };
            vertex_pass::<L, END, BEGIN>(&mut pass, count, work_rows)
        });
    }
}

impl<L: Lanes> Vertices<L> for Pass<'_, '_, L> {
    #[inline(always)]
    fn load<const END: bool>(&self, slot: usize) -> (State<L>, L, Vector<L>) {
        let ((mut position, inv_mass), motion) =
            (Vector::split(self.points[slot]), &self.motions[slot]);
        let (approach, predicted) = (motion.vector(0), motion.vector(PREDICTED));
        let mut correction = position - predicted;
        if END && let Some(counter_rotation) = &self.counter_rotation {
            let origin = predicted - approach * self.integrator.h;
            let shift = counter_rotation.shift(origin, L::zero().less_than(inv_mass));
            (position, correction) = (position + shift, correction + shift);
        }
        let velocity = if END { self.integrator.corrected(approach, correction) } else { approach };
        ([position, velocity], inv_mass, approach)
    }

    #[inline(always)]
    fn store<const BEGIN: bool>(&mut self, slot: usize, mut state: State<L>, inv_mass: L) {
        if BEGIN {
            let mut pushed = state[1] + self.integrator.gain;
            if let Some((areas, push)) = self.gas {
                pushed = pushed + areas[slot].vector(0) * (push * inv_mass);
            }
            state = self.integrator.integrate(state, pushed, inv_mass);
            self.motions[slot].set_vector(PREDICTED, state[0]);
        }
        self.points[slot].set_vector(0, state[0]);
        self.motions[slot].set_vector(0, state[1]);
    }

    #[inline(always)]
    fn response(
        &mut self,
        slot: usize,
        state: State<L>,
        approach: Vector<L>,
    ) -> Option<PlaneResponse<L>> {
        let planes = self.planes.as_mut().filter(|planes| planes.is_near[slot])?;
        let rows = &mut planes.tangents[slot];
        let mut depth = rows[3] - rows.vector(0).dot(state[0]);
        if let Some(rise) = planes.rules.depenetration {
            rows[4] = rows[4] + rise;
            depth = depth + rows[4].min(L::zero());
        }
        let touches = L::bits(L::zero().less_than(depth));
        if touches == 0 {
            return None;
        }
        planes.touched |= touches;
        let (plane, velocities) = ((rows.vector(0), depth), [state[1], approach]);
        Some(PlaneResponse::new(plane, planes.material, velocities, &planes.rules))
    }

    #[inline(always)]
    fn push(&self, slot: usize, response: PlaneResponse<L>, state: State<L>) -> State<L> {
        let Some(planes) = &self.planes else { return state };
        response.apply(planes.tangents[slot].vector(0), state)
    }
}
