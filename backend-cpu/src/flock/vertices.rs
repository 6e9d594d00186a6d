//! A flock's vertex pass, with each body's planes on its own obstacle.

use pliant_core::internal::BLOCK_VERTICES;

use super::Flock;
use crate::constraint::FLOCK_VERTICES;
use crate::contact::{PlaneRules, Press, Primitive, Tangent};
use crate::lanes::{Lanes, Registers, Rows, Vector};
use crate::solver::Flying;

/// A vertex's velocity, and its position before the constraints.
pub(super) type Motion<L> = [L; 6];
const PREDICTED: usize = 3;

/// Vertices that touch wait for a second loop, which takes those of this many.
const VERTICES_AT_ONCE: usize = 32;

pub(super) struct Planes<'a, L> {
    /// Each vertex's normal, level and gap.
    tangents: &'a mut [[L; 5]],
    /// Whether a vertex has a plane in any lane.
    is_near: [bool; FLOCK_VERTICES],
    grip: [L; 3],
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
        let reach = |lane: usize| match bodies[lane].is_in_reach(0, obstacle(lane)) {
            true => obstacle(lane).reach,
            false => f32::NEG_INFINITY,
        };
        let (tangents, mut is_near) = (memory.rows(flock.motions.len()), [false; FLOCK_VERTICES]);
        L::vectorize(
            #[inline(always)]
            move || {
                let primitive = Primitive::side_by_side(&primitives);
                let limits = [L::from_fn(|lane| obstacle(lane).clearance), L::from_fn(reach)];
                for (&point, rows) in flock.points.iter().zip(&mut *tangents) {
                    let (distance, normal) = primitive.each_nearest(point.vector(0));
                    rows.set_vector(0, normal);
                    rows[3] = distance;
                }
                for ((&point, rows), is_near) in
                    flock.points.iter().zip(&mut *tangents).zip(&mut is_near)
                {
                    let own = Tangent::new(Vector::split(point), (rows[3], rows.vector(0)), limits);
                    (rows[3], rows[4]) = (own.level, own.gap);
                    *is_near = L::any(own.gap.less_than(L::splat(f32::MAX)));
                }
                let grip = [
                    L::from_fn(|lane| obstacle(lane).grip.friction),
                    L::from_fn(|lane| obstacle(lane).grip.static_friction),
                    L::from_fn(|lane| obstacle(lane).grip.restitution),
                ];
                let rules = PlaneRules::new(|lane| &bodies[lane].input);
                Some(Self { tangents, is_near, grip, rules, touched: 0 })
            },
        )
    }

    /// `None` if the vertex touches in no lane. Call it once a substep.
    #[inline(always)]
    fn press(
        &mut self,
        slot: usize,
        position: Vector<L>,
        velocities: [Vector<L>; 2],
    ) -> Option<Press<L>> {
        if !self.is_near[slot] {
            return None;
        }
        let rows = &mut self.tangents[slot];
        let mut depth = rows[3] - rows.vector(0).dot(position);
        if let Some(rise) = self.rules.depenetration {
            rows[4] = rows[4] + rise;
            depth = depth + rows[4].min(L::zero());
        }
        let touches = L::bits(L::zero().less_than(depth));
        if touches == 0 {
            return None;
        }
        self.touched |= touches;
        Some(Press::new((rows.vector(0), depth), self.grip, velocities, &self.rules))
    }
}

impl<L: Lanes> Flock<'_, L> {
    /// The twin of `solver::vertex_pass`.
    pub(super) fn pass_vertices<const END: bool, const BEGIN: bool>(
        &mut self,
        mut planes: Option<&mut Planes<L>>,
        bench: &mut Registers,
    ) {
        let (count, flying) = (self.bodies[0].layout.vertex_count(), self.flying);
        let (points, motions) = (&mut self.points[..count], &mut self.motions[..count]);
        let presses = bench.rows::<L, 4>(VERTICES_AT_ONCE);
        L::vectorize(
            #[inline(always)]
            move || {
                let mut slots = [0; VERTICES_AT_ONCE];
                for first in (0..count).step_by(VERTICES_AT_ONCE) {
                    let mut waiting = 0;
                    for slot in first..count.min(first + VERTICES_AT_ONCE) {
                        let (point, motion) = (&mut points[slot], &mut motions[slot]);
                        let (position, approach) = (point.vector(0), motion.vector(0));
                        let correction = position - motion.vector(PREDICTED);
                        let velocity =
                            if END { flying.corrected(approach, correction) } else { approach };
                        if END
                            && let Some(planes) = &mut planes
                            && let Some(press) = planes.press(slot, position, [velocity, approach])
                        {
                            motion.set_vector(0, velocity);
                            (presses[waiting], slots[waiting]) = (press.to_rows(), slot);
                            waiting += 1;
                        } else {
                            store::<L, BEGIN>(&flying, [position, velocity], point, motion);
                        }
                    }
                    let Some(planes) = &planes else { continue };
                    for (press, &slot) in presses[..waiting].iter().zip(&slots) {
                        let (point, motion) = (&mut points[slot], &mut motions[slot]);
                        let (normal, state) =
                            (planes.tangents[slot].vector(0), [point.vector(0), motion.vector(0)]);
                        let state = Press::from_rows(press).apply(normal, state);
                        store::<L, BEGIN>(&flying, state, point, motion);
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn store<L: Lanes, const BEGIN: bool>(
    flying: &Flying<L>,
    mut state: [Vector<L>; 2],
    point: &mut [L; 4],
    motion: &mut Motion<L>,
) {
    if BEGIN {
        state = flying.fly(state, state[1] + flying.gain, point[3]);
        motion.set_vector(PREDICTED, state[0]);
    }
    point.set_vector(0, state[0]);
    motion.set_vector(0, state[1]);
}
