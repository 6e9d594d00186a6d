//! The cached planes of a block of vertices.

use glam::Vec3;
use pliant_core::internal::ContactMaterial;

use super::response::{NO_LEVEL, PlaneResponse, PlaneRules, Tangent};
use crate::block::{Row, VectorRow, registers};
use crate::lanes::{Lanes, Vector};

/// The [`Tangent`]s of a block.
#[derive(Clone, Default)]
pub(crate) struct PlaneRow {
    pub(super) normal: VectorRow,
    pub(super) level: Row,
    pub(super) gap: Row,
    pub(super) friction: Row,
    pub(super) static_friction: Row,
    pub(super) restitution: Row,
    /// The index of the plane's obstacle among the body's.
    pub(super) obstacle: Row,
    /// 1 once the vertex has touched.
    pub(super) touched: Row,
    /// How far it was pushed out when it last touched, which measures its load.
    pub(super) last_depth: Row,
    /// The plane's triangle, if its obstacle has any.
    pub(super) facet: Row,
    /// The least gap to any static surface that the plane does not stand for.
    pub(super) other_gap: Row,
}

/// One vertex's plane.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub obstacle: u32,
    pub normal: Vec3,
    pub level: f32,
    /// How far below the level the vertex may still be.
    pub deferred_depth: f32,
    pub material: ContactMaterial,
}

/// The plane that a vertex would get from one obstacle.
pub(super) struct Candidate<L> {
    pub(super) distance: L,
    pub(super) normal: Vector<L>,
    /// The friction, the static friction and the restitution.
    pub(super) material: [L; 3],
}

impl<L: Lanes> Candidate<L> {
    #[inline(always)]
    pub(super) fn new((distance, normal): (L, Vector<L>), material: ContactMaterial) -> Self {
        let ContactMaterial { friction, static_friction, restitution } = material;
        let material = [L::splat(friction), L::splat(static_friction), L::splat(restitution)];
        Self { distance, normal, material }
    }
}

impl PlaneRow {
    /// Takes the candidate in those lanes where it is the nearest so far.
    #[inline(always)]
    pub(super) fn consider<L: Lanes>(
        &self,
        lane: usize,
        vertices: (Vector<L>, L),
        Candidate { distance, normal, material }: Candidate<L>,
        [obstacle, clearance, reach]: [f32; 3],
        has_planes: bool,
    ) {
        let limits = [L::splat(clearance), L::splat(reach)];
        let Tangent { mut normal, level, gap } = Tangent::new(vertices, (distance, normal), limits);
        let mut values = [
            (&self.level, level),
            (&self.gap, gap),
            (&self.friction, material[0]),
            (&self.static_friction, material[1]),
            (&self.restitution, material[2]),
            (&self.obstacle, L::splat(obstacle)),
        ];
        let mut other_gap = L::splat(reach - clearance);
        if has_planes {
            other_gap = other_gap.min(self.other_gap.load(lane)).min(gap.max(self.gap.load(lane)));
            let is_nearer = gap.less_than(self.gap.load(lane));
            normal = Vector::select(is_nearer, normal, self.normal.load(lane));
            for (row, value) in &mut values {
                *value = L::select(is_nearer, *value, row.load(lane));
            }
        }
        self.normal.store(lane, normal);
        self.touched.store(lane, L::zero());
        self.other_gap.store(lane, other_gap);
        for (row, value) in values {
            row.store(lane, value);
        }
    }

    /// The triangle of an obstacle that a vertex's plane stands for.
    #[inline]
    pub(super) fn facet_of(&self, lane: usize, obstacle: u32) -> Option<usize> {
        let is_cached = self.level.load::<f32>(lane) > NO_LEVEL
            && self.obstacle.load::<f32>(lane) == obstacle as f32;
        is_cached.then(|| self.facet.load::<f32>(lane) as usize)
    }

    /// Gives no vertex a plane.
    #[inline(always)]
    pub(super) fn clear<L: Lanes>(&self) {
        for lane in registers::<L>() {
            self.normal.store(lane, Vector::<L>::zero());
            self.level.store(lane, L::splat(NO_LEVEL));
            self.touched.store(lane, L::zero());
            self.obstacle.store(lane, L::splat(-1.0));
            self.gap.store(lane, L::splat(f32::MAX));
            self.other_gap.store(lane, L::splat(f32::MAX));
            for row in [&self.friction, &self.static_friction, &self.restitution] {
                row.store(lane, L::zero());
            }
        }
    }

    /// `None` if no vertex from `lane` on touches its plane. Call it once a substep.
    #[inline(always)]
    pub fn response<L: Lanes>(
        &self,
        lane: usize,
        position: Vector<L>,
        velocities: [Vector<L>; 2],
        rules: &PlaneRules<L>,
    ) -> Option<PlaneResponse<L>> {
        let normal = self.normal.load::<L>(lane);
        let mut depth = self.level.load::<L>(lane) - normal.dot(position);
        if let Some(rise) = rules.depenetration {
            let gap = self.gap.load::<L>(lane) + rise;
            self.gap.store(lane, gap);
            depth = depth + gap.min(L::zero());
        }
        if !L::any(L::zero().less_than(depth)) {
            return None;
        }
        let Self { friction, static_friction, restitution, .. } = self;
        let material = [friction.load(lane), static_friction.load(lane), restitution.load(lane)];
        Some(PlaneResponse::new((normal, depth), material, velocities, rules))
    }

    /// Applies a response to a position and a velocity. `gained` sums the changes of velocity.
    #[inline(always)]
    pub fn push<L: Lanes>(
        &self,
        lane: usize,
        response: PlaneResponse<L>,
        state: [Vector<L>; 2],
        gained: Option<&VectorRow>,
    ) -> [Vector<L>; 2] {
        let touches = L::splat(1.0).only_where(response.touches());
        self.touched.store(lane, touches.max(self.touched.load(lane)));
        self.last_depth
            .store(lane, L::select(response.touches(), response.depth, self.last_depth.load(lane)));
        let pushed = response.apply(self.normal.load(lane), state);
        if let Some(gained) = gained {
            gained.store(lane, gained.load(lane) + (pushed[1] - state[1]));
        }
        pushed
    }
}
