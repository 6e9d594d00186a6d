//! The contact response of vertices to their cached planes.

use pliant_core::internal::Input;

use super::SLOP;
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};

/// The level of a vertex that has no plane.
pub(super) const NO_LEVEL: f32 = f32::MIN;

/// The tangent plane of an obstacle at a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Tangent<L> {
    pub normal: Vector<L>,
    /// The vertex is in contact when its position along the normal is below this.
    pub level: L,
    /// The vertex's height above the level at the start of the step, plus its depenetration since.
    pub gap: L,
}

impl<L: Lanes> Tangent<L> {
    /// Pins, and vertices out of `reach`, get a plane that they never touch.
    #[inline(always)]
    pub fn new(
        (position, inv_mass): (Vector<L>, L),
        (distance, normal): (L, Vector<L>),
        [clearance, reach]: [L; 2],
    ) -> Self {
        let counts = L::zero().less_than(inv_mass) & distance.less_than(reach);
        let gap = distance - clearance;
        Self {
            normal,
            level: L::select(counts, normal.dot(position) - gap, L::splat(NO_LEVEL)),
            gap: L::select(counts, gap, L::splat(f32::MAX)),
        }
    }
}

pub(super) fn is_gradual(input: &Input) -> bool {
    input.depenetration < 1e30
}

/// What all planes of a body have in common.
#[derive(Clone, Copy)]
pub(crate) struct PlaneRules<L> {
    h: L,
    inv_h: L,
    bounce_speed: L,
    /// The substep, if sliding friction moves a vertex back, and else 0.
    sliding_time: L,
    /// A vertex that is deeper than its speed explains, by more than this, began so (m).
    slop: L,
    /// The most depenetration in a substep. `None` for no limit.
    pub depenetration: Option<L>,
}

impl<L: Lanes> PlaneRules<L> {
    /// `input` gives the input of each lane's body.
    #[inline(always)]
    pub fn new<'a>(input: impl Fn(usize) -> &'a Input) -> Self {
        let depenetration = L::from_fn(|lane| input(lane).depenetration);
        Self {
            h: L::from_fn(|lane| input(lane).h),
            inv_h: L::from_fn(|lane| input(lane).inv_h),
            bounce_speed: L::from_fn(|lane| input(lane).bounce_speed),
            sliding_time: L::from_fn(
                |lane| if input(lane).has_rod_trees { input(lane).h } else { 0.0 },
            ),
            slop: L::splat(SLOP),
            depenetration: (0..L::WIDTH)
                .any(|lane| is_gradual(input(lane)))
                .then_some(depenetration),
        }
    }

    /// For vertices that soft contacts have pushed in. All their depth is a load, and no more of the substep passes.
    /// They have been moved along the plane too, so sliding friction must move them back.
    #[inline(always)]
    pub fn under_soft_contacts(input: &Input) -> Self {
        let rules = Self::new(|_| input);
        Self {
            slop: L::splat(1e30),
            sliding_time: rules.h,
            depenetration: rules.depenetration.map(|_| L::zero()),
            ..rules
        }
    }
}

/// How planes push back. Computing it ends in a division, so a later loop applies it.
#[derive(Clone, Copy)]
pub(crate) struct PlaneResponse<L> {
    /// The penetration depth, which is above zero where a vertex touches.
    pub(super) depth: L,
    /// The share of its sliding speed that friction leaves.
    kept: L,
    /// It goes back by what it slid in this time. One that sticks would else creep down slopes.
    stuck_time: L,
    bounce: L,
}

impl<L: Lanes> PlaneResponse<L> {
    /// `approach` is the velocity from before the constraints.
    #[inline(always)]
    pub fn new(
        (normal, depth): (Vector<L>, L),
        [friction, static_friction, restitution]: [L; 3],
        [velocity, approach]: [Vector<L>; 2],
        rules: &PlaneRules<L>,
    ) -> Self {
        let speed = sliding(normal, velocity).length_squared().sqrt().max(L::splat(TINY));
        let (closing, impact) = (-normal.dot(velocity), -normal.dot(approach));
        // An overlap that it began with is no load, and does not stop it from leaving.
        let is_old = (closing.max(L::zero()) * rules.h + rules.slop).less_than(depth);
        let normal_speed = L::select(is_old, closing.max(L::zero()), depth * rules.inv_h);
        let bounce = (restitution * impact).only_where(rules.bounce_speed.less_than(impact));
        let sticks = speed.less_than(static_friction * normal_speed);
        let lost = friction * normal_speed / speed;
        Self {
            depth,
            kept: L::select(sticks, L::zero(), L::splat(1.0) - lost),
            stuck_time: L::select(sticks, rules.h, rules.sliding_time * lost),
            bounce: L::select(is_old, bounce.max(-closing), bounce),
        }
    }

    #[inline(always)]
    pub fn touches(self) -> L::Mask {
        L::zero().less_than(self.depth)
    }

    /// The position and velocity afterwards.
    #[inline(always)]
    pub fn apply(self, normal: Vector<L>, [position, velocity]: [Vector<L>; 2]) -> [Vector<L>; 2] {
        let sliding = sliding(normal, velocity);
        let pushed = position + normal * self.depth - sliding * self.stuck_time;
        [
            Vector::select(self.touches(), pushed, position),
            Vector::select(self.touches(), sliding * self.kept + normal * self.bounce, velocity),
        ]
    }

    #[inline(always)]
    pub fn to_rows(self) -> [L; 4] {
        [self.depth, self.kept, self.stuck_time, self.bounce]
    }

    #[inline(always)]
    pub fn from_rows(rows: &[L]) -> Self {
        Self { depth: rows[0], kept: rows[1], stuck_time: rows[2], bounce: rows[3] }
    }
}

#[inline(always)]
fn sliding<L: Lanes>(normal: Vector<L>, velocity: Vector<L>) -> Vector<L> {
    velocity - normal * normal.dot(velocity)
}
