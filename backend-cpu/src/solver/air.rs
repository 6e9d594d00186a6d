//! What the air and a parent's motion add to velocities, before a substep.

use pliant_core::internal::{Input, Stage, stage};

use super::member::Member;
use super::stage::{RunStage, Substep};
use crate::block::{self, points_at, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector, vectorize};

impl RunStage for stage::Air {
    /// Applies them to a tile. It reads the points of other tiles, and writes none.
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        let (body, input) = (member.body, &member.body.input);
        if input.air.is_some() && !input.stages.has(Stage::Pressure) {
            member.measure_areas::<L>(tile);
        }
        vectorize!(L, || {
            let (air, frame) = (Airflow::new(|_| input), Frame::new(|_| input, at.substep));
            for block in body.layout.tiles[tile].blocks.clone() {
                for lane in registers::<L>() {
                    let (position, inv_mass) = points_at::<L>(&body.points, block, lane);
                    let old = body.velocities[block].load::<L>(lane);
                    let mut velocity = old;
                    if let Some(frame) = &frame {
                        velocity = frame.carry(position, velocity);
                    }
                    member.mark_velocities(block, lane, velocity);
                    if let Some(air) = &air {
                        let area = member.scratch.areas[block].load(lane);
                        velocity = air.drag_and_lift(velocity, area, inv_mass);
                    }
                    let is_free = L::zero().less_than(inv_mass);
                    body.velocities[block].store(lane, Vector::select(is_free, velocity, old));
                }
            }
        });
        let air = Airflow::<f32>::new(|_| input);
        if let Some((air, ropes)) = air.and_then(|air| Some((air, body.layout.ropes()?))) {
            for slot in body.layout.vertices_of(tile) {
                let point = |slot: u32| Vector::split(body.points[slot as usize].get().to_array());
                let others = ropes.of(slot as u32).iter().map(|&other| point(other).0);
                let velocity =
                    air.drag_rope(body.velocity(slot).into(), point(slot as u32), others);
                block::set(&body.velocities, slot, [velocity.x, velocity.y, velocity.z]);
            }
        }
    }
}

/// The [`Air`](pliant_core::internal::Air) in each lane.
pub(crate) struct Airflow<L> {
    velocity: Vector<L>,
    drag: L,
    lift: L,
    rope_drag: L,
    h: L,
}

impl<L: Lanes> Airflow<L> {
    /// `input` gives the input of each lane's body. Either all of them feel air, or none does.
    #[inline(always)]
    pub fn new<'a>(input: impl Fn(usize) -> &'a Input) -> Option<Self> {
        let first = input(0).air?;
        let air = |lane| input(lane).air.unwrap_or(first);
        Some(Self {
            velocity: Vector::from_fn(|lane| air(lane).velocity.into()),
            drag: L::from_fn(|lane| air(lane).drag),
            lift: L::from_fn(|lane| air(lane).lift),
            rope_drag: L::from_fn(|lane| air(lane).rope_drag),
            h: L::from_fn(|lane| input(lane).h),
        })
    }

    /// The velocity after the drag of the segments to `neighbours`. Only the air that crosses one drags it.
    #[inline(always)]
    pub fn drag_rope(
        &self,
        velocity: Vector<L>,
        (position, inv_mass): (Vector<L>, L),
        neighbours: impl Iterator<Item = Vector<L>>,
    ) -> Vector<L> {
        let flow = self.velocity - velocity;
        let (mut force, mut rate) = (Vector::zero(), L::zero());
        for other in neighbours {
            let along = other - position;
            let squared = along.length_squared();
            let across = flow - along * (flow.dot(along) / squared.max(L::splat(TINY)));
            let flux = (squared * across.length_squared()).sqrt();
            (force, rate) = (force + across * flux, rate + flux);
        }
        let give = self.rope_drag * inv_mass * self.h;
        velocity + force * (give / (give * rate).max(L::splat(1.0)))
    }

    /// The velocity after drag and lift. `area` is doubled.
    #[inline(always)]
    pub fn drag_and_lift(&self, velocity: Vector<L>, area: Vector<L>, inv_mass: L) -> Vector<L> {
        let give = inv_mass * self.h;
        let (one, tiny) = (L::splat(1.0), L::splat(TINY));
        let flow = self.velocity - velocity;
        let (flux, speed_squared) = (area.dot(flow), flow.length_squared().max(tiny));
        // The part of the area that is across the flow, times the squared speed.
        let (across, squared) =
            (area * speed_squared - flow * flux, area.length_squared() * speed_squared);
        let (drag, lift) = (self.drag * flux.abs(), self.lift);
        // Light cloth would overshoot the wind in a substep, so it only catches up.
        let rate = drag + lift * (squared - flux * flux).max(L::zero()).sqrt();
        let whole = squared.max(tiny).sqrt();
        let gain = (flow * (drag * whole) + across * (lift * flux))
            * (give / (whole * one.max(give * rate)));
        // Lift turns the flow, and must not add to it. This share is a step of Heron's method for the root.
        let left = flow - gain;
        let longer = left.length_squared().max(speed_squared);
        velocity + gain + left * ((longer - speed_squared) / (longer + speed_squared))
    }
}

/// The [`FrameMotion`](pliant_core::internal::FrameMotion) in each lane, for one substep.
#[derive(Clone, Copy)]
pub(crate) struct Frame<L> {
    pivot: Vector<L>,
    parent_velocity: Vector<L>,
    velocity: Vector<L>,
    spin: Vector<L>,
    /// The first substep has the change of the linear and angular velocity.
    kick: Option<[Vector<L>; 2]>,
    /// The share of the frame's velocity that linear damping would take.
    lost: L,
    h: L,
}

impl<L: Lanes> Frame<L> {
    /// `input` gives the input of each lane's body. Either all of them have a frame, or none does.
    #[inline(always)]
    pub fn new<'a>(input: impl Fn(usize) -> &'a Input, substep: u32) -> Option<Self> {
        let first = input(0).frame_motion.as_ref()?;
        let motion = |lane| input(lane).frame_motion.as_ref().unwrap_or(first);
        let (h, share) = (L::from_fn(|lane| input(lane).h), L::from_fn(|lane| motion(lane).share));
        let linear = Vector::from_fn(|lane| motion(lane).velocity[0].into());
        let kick = [
            Vector::from_fn(|lane| motion(lane).kick[0].into()),
            Vector::from_fn(|lane| motion(lane).kick[1].into()),
        ];
        let (kept, one) = (L::from_fn(|lane| input(lane).velocity_kept), L::splat(1.0));
        Some(Self {
            pivot: Vector::from_fn(|lane| motion(lane).pivot.into())
                + linear * (h * L::splat(substep as f32)),
            parent_velocity: linear,
            velocity: linear * share,
            spin: Vector::from_fn(|lane| motion(lane).velocity[1].into()) * share,
            kick: (substep == 0).then_some(kick),
            lost: (one / kept - one).only_where(L::zero().less_than(kept)),
            h,
        })
    }

    /// The velocity after the frame's forces.
    #[inline(always)]
    pub fn carry(&self, position: Vector<L>, mut velocity: Vector<L>) -> Vector<L> {
        let (lever, Self { spin, h, .. }) = (position - self.pivot, *self);
        if let Some([linear, angular]) = self.kick {
            velocity = velocity + linear + angular.cross(lever);
        }
        let frame = self.velocity + spin.cross(lever);
        let inwards = spin.cross(frame - self.parent_velocity) * h;
        // The velocity is that of the last substep, so it is compared with the frame's half a substep ago.
        // Cayley's rotation then gives the Coriolis force without adding energy.
        let (relative, turn) = (velocity - frame + inwards * L::splat(0.5), spin * h);
        let once = turn.cross(relative);
        let coriolis =
            (once + turn.cross(once)) * (L::splat(2.0) / (L::splat(1.0) + turn.length_squared()));
        // Damping should slow only the motion within the frame.
        velocity + inwards + coriolis + frame * self.lost
    }
}
