//! The broad phase for colliders: BVHs that find the sub-shapes near a body.

use glam::{DAffine3, DVec3};

use crate::Bounds;
use crate::geometry::{Aabb, Bvh};
use crate::world::state::{Arena, ColliderState};

/// A collider's index, and which of its parts.
pub(super) type PartIndex = (u32, u32);

#[derive(Default)]
pub(crate) struct BroadPhase {
    /// Static colliders. Their BVH is rebuilt only after a change.
    pub fixed: Group,
    /// Moving colliders. Their BVH is rebuilt every step, from swept bounds.
    pub mobile: Group,
    is_fixed_current: bool,
}

#[derive(Default)]
pub(crate) struct Group {
    tree: Bvh,
    parts: Vec<PartIndex>,
    leaves: Vec<(u32, Aabb)>,
    /// Planes have no bounds, so they stay out of the BVH.
    planes: Vec<PartIndex>,
}

impl BroadPhase {
    /// Call this with a collider that comes, goes or changes.
    pub fn note(&mut self, state: &ColliderState) {
        self.is_fixed_current &= state.is_mobile;
    }

    /// Call this when all colliders may have changed.
    pub fn outdate(&mut self) {
        self.is_fixed_current = false;
    }

    /// The colliders' trajectories must have been planned.
    pub fn update(&mut self, colliders: &Arena<ColliderState>) {
        if !std::mem::replace(&mut self.is_fixed_current, true) {
            self.fixed.rebuild(colliders, false);
        }
        self.mobile.rebuild(colliders, true);
    }
}

impl Group {
    fn rebuild(&mut self, colliders: &Arena<ColliderState>, is_mobile: bool) {
        self.parts.clear();
        self.leaves.clear();
        self.planes.clear();
        for (key, state) in colliders.iter().filter(|(_, state)| state.is_mobile == is_mobile) {
            for (index, part) in (0..).zip(state.parts.iter()) {
                let Some(bounds) = part.bounds(state.pose) else {
                    self.planes.push((key.index, index));
                    continue;
                };
                let swept = bounds.grown(DVec3::splat(state.trajectory.travel(bounds)));
                self.leaves.push((self.parts.len() as u32, Aabb::around(swept)));
                self.parts.push((key.index, index));
            }
        }
        self.tree.rebuild(&mut self.leaves);
    }

    /// Visits the parts that may overlap `region` during the step.
    #[inline]
    pub fn query(
        &self,
        region: Bounds,
        colliders: &Arena<ColliderState>,
        mut visit: impl FnMut(PartIndex),
    ) {
        for &(collider, part) in &self.planes {
            let reaches = |state: &ColliderState| {
                let (part, travel) = (&state.parts[part as usize], state.trajectory.travel(region));
                plane_reaches(state.pose * part.pose, region, travel + f64::from(part.skin()))
            };
            if colliders.at(collider).is_some_and(reaches) {
                visit((collider, part));
            }
        }
        if !self.parts.is_empty() {
            self.tree.overlapping(Aabb::around(region)).for_each(|leaf| visit(self.parts[leaf]));
        }
    }
}

/// Whether a plane that goes no further than `travel` may have some of `region` behind it.
pub(super) fn plane_reaches(pose: DAffine3, region: Bounds, travel: f64) -> bool {
    let normal = pose.matrix3.y_axis;
    let deepest = DVec3::select(normal.cmpgt(DVec3::ZERO), region.min, region.max);
    (deepest - pose.translation).dot(normal) <= travel
}
