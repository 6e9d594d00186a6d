//! Keeps a solid or a balloon from being impaled when it is put into a collider, or a collider into it.
//!
//! Each vertex leaves by its own nearest way, and round a post or a thin wall those ways part. So the body meets such a
//! collider at an offset that takes it clear. As that shrinks, the collider pushes the body away, or squeezes it.

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::collider::Part;
use crate::geometry::Geometry;
use crate::query::{PlacedShape, Pose};
use crate::world::state::{Nearby, Offset};
use crate::{Backend, Error, SoftBodyId, World};

/// A part with its collider's pose.
type Placed<'a> = (&'a Part, DAffine3);

impl<B: Backend + ?Sized> World<B> {
    /// Call this once the step's broad phase is done.
    pub(super) fn find_offsets(&mut self, duration: f64) -> Result<(), Error> {
        for index in 0..self.active_bodies.len() {
            let Some((key, body)) = self.bodies.at_mut(self.active_bodies[index]) else { continue };
            if !(body.is_enabled && body.is_bulky()) {
                continue;
            }
            let slack = if body.recovery.is_placed {
                body.offsets.clear();
                body.shallow_depth()
            } else if !body.is_near_placed(&self.colliders) {
                continue;
            } else if body.recovery.note_jump() {
                body.shallow_depth()
            } else {
                body.far_depth()
            };
            let id = SoftBodyId(key);
            let offsets = self.offsets_for(id, slack)?;
            let mut colliders = offsets.iter().filter_map(|it| self.colliders.get(it.collider.0));
            let yields = colliders.any(|state| state.mass.is_some());
            self.body_mut(id)?.add_offsets(offsets, yields, duration);
        }
        Ok(())
    }

    /// The offsets for the parts that have just got deeper than `slack` (m) into a body.
    fn offsets_for<'a>(&'a self, id: SoftBodyId, slack: f64) -> Result<Vec<Offset>, Error> {
        let body = self.body(id)?;
        let inner = body.extent.bounds().grown(DVec3::splat(-body.shallow_depth()));
        let candidate = |near: &'a Nearby| {
            let state = self.colliders.get(near.collider.0)?;
            let part = &state.parts[near.part as usize];
            // A mesh has no inside, and a plane has one way out.
            let counts = !near.is_sensor
                && (body.recovery.is_placed || state.is_placed)
                && body.offset_of(near) == Vec3::ZERO
                && part.leaf_shape.mesh().is_none()
                && part.leaf_shape.geometry != Geometry::Plane
                && part.bounds(state.pose)?.overlaps(&inner);
            counts.then_some((near, (part, state.pose)))
        };
        let candidates = Vec::from_iter(body.nearby.iter().filter_map(candidate));
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let pose = match self.cached_pose(id) {
            Err(Error::WouldBlock(_)) => return Ok(Vec::new()),
            read => read?,
        };
        let deep = |(near, placed): (&Nearby, Placed<'a>)| {
            let shape = PlacedShape::of([placed]);
            let is_deep = pose.depth_in(&shape) > slack;
            is_deep.then(|| {
                ((near.collider, near.part), placed, pose.exit(&shape, axes(placed), None))
            })
        };
        let deep = Vec::from_iter(candidates.into_iter().filter_map(deep));
        let own_exits = Vec::from_iter(deep.iter().filter_map(|&(.., exit)| exit));
        let common = common_exit(pose, &Vec::from_iter(deep.iter().map(|it| it.1)), &own_exits);
        let offset = |((collider, part), placed, own): (_, _, Option<DVec3>)| {
            let exit = common
                .or(own)
                .filter(|&exit| !is_like_a_plane(pose, placed, exit, body.shallow_depth()))?;
            Some(Offset { collider, part, shift: -exit.as_vec3() })
        };
        Ok(deep.into_iter().filter_map(offset).collect())
    }
}

fn axes((part, frame): Placed) -> DMat3 {
    (frame * part.pose).matrix3
}

/// One way out of several parts, such as a table's top and leg, unless it is far longer than their `own` ways.
fn common_exit(pose: &Pose, parts: &[Placed], own: &[DVec3]) -> Option<DVec3> {
    const MAX_DETOUR: f64 = 1.8;

    let longest = own.iter().copied().max_by(|a, b| a.length().total_cmp(&b.length()))?;
    // Parts that push against each other may be meant to grip it, unless that would crush it.
    let opposes = |exit: &DVec3| exit.dot(longest) < -0.5 * exit.length() * longest.length();
    let width = pose.extent_along(longest.normalize());
    let grips = own.iter().any(opposes) && longest.length() < width / 4.0;
    // A part without a way of its own goes through its middle.
    let sum = own.iter().map(|exit| exit.length()).sum::<f64>()
        + (parts.len() - own.len()) as f64 * width / 2.0;
    let way = if grips { longest.length() } else { sum };
    let [first, _, ..] = *parts else { return None };
    pose.exit(&PlacedShape::of(parts.iter().copied()), axes(first), Some(MAX_DETOUR * way))
}

/// Whether a part holds all vertices below some level, and they leave it along `exit`. Contacts alone are then quicker.
fn is_like_a_plane(pose: &Pose, (part, frame): Placed, exit: DVec3, slack: f64) -> bool {
    let (to_local, (direction, way)) = ((frame * part.pose).inverse(), exit.normalize_and_length());
    let points = pose.points.iter().map(|point| point.as_dvec3());
    let level = points.clone().map(|point| point.dot(direction)).fold(f64::MAX, f64::min) + way;
    points.filter(|point| point.dot(direction) < level - slack).all(|point| {
        let nearest =
            part.leaf_shape.nearest(to_local.transform_point3(pose.origin + point).as_vec3());
        let is_along = nearest.normal.as_dvec3().dot(to_local.transform_vector3(direction)) > 0.99;
        is_along && (point.dot(direction) - f64::from(nearest.distance) - level).abs() < slack
    })
}
