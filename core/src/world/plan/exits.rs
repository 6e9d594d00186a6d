//! Moves a solid or a balloon that was put into a collider out of it as a whole.
//!
//! Each vertex would else leave by its own nearest way. Round a post those ways part, and the body stays impaled.
//! So it meets colliders as if it were out already, and its vertices follow at its depenetration velocity.

use glam::{DVec3, Vec3};

use crate::backend::{Edit, Feature};
use crate::collider::Part;
use crate::geometry::Geometry;
use crate::query::{PlacedShape, Pose};
use crate::world::state::Body;
use crate::{Backend, Error, SoftBodyId, Teleport, World};

/// An overlap of less than this part of a body's width is left to its contacts.
const MIN_DEPTH: f64 = 0.01;

/// The way out of all colliders may be this many times that out of one. A longer one means that they grip the body.
const MAX_DETOUR: f64 = 1.8;

impl Body {
    fn may_be_moved(&self) -> bool {
        self.is_enabled && self.is_bulky() && !self.is_pinned() && !self.is_attached()
    }
}

impl<B: Backend> World<B> {
    /// Call this before the step's broad phase.
    pub(super) fn advance_exits(&mut self, duration: f32) -> Result<(), Error> {
        let mut is_indexed = false;
        for index in 0..self.active_bodies.len() {
            let Some((key, body)) = self.bodies.keyed(self.active_bodies[index]) else { continue };
            if !body.recovery.is_placed && body.recovery.exit == Vec3::ZERO {
                continue;
            }
            if body.may_be_moved() && !std::mem::replace(&mut is_indexed, true) {
                self.broad_phase.update(&self.colliders);
            }
            let (id, speed) = (SoftBodyId(key), body.depenetration_velocity().unwrap_or(0.0));
            let exit = match body.may_be_moved() && self.backend.supports(Feature::Teleports) {
                true if body.recovery.is_placed => {
                    self.find_exit(id)?.unwrap_or_default().as_vec3()
                }
                true => body.recovery.exit,
                false => Vec3::ZERO,
            };
            let shift = exit.clamp_length_max(speed * duration);
            if shift != Vec3::ZERO {
                self.backend
                    .edit_body(id.slot(), Edit::Teleport(Teleport::new(Vec3::ZERO, shift)))?;
                self.body_mut(id)?.record_shift(shift.as_dvec3());
            }
            self.body_mut(id)?.recovery.exit = exit - shift;
        }
        Ok(())
    }

    /// `None` if it is deep in no convex part, or has no short way out.
    fn find_exit(&self, id: SoftBodyId) -> Result<Option<DVec3>, Error> {
        let body = self.body(id)?;
        let bounds = body.extent.bounds();
        let slack = MIN_DEPTH * (bounds.max - bounds.min).min_element();
        let solids = |region| {
            let parts = self.parts_near(id, region).into_iter().filter(|near| !near.is_sensor);
            let parts =
                parts.filter_map(|near| Some((self.colliders.get(near.collider.0)?, near.part)));
            // A dynamic collider gives way itself.
            let parts = parts.filter(|(state, _)| state.mass.is_none());
            parts.map(|(state, part)| (&state.parts[part as usize], state.pose))
        };
        // A mesh has no inside, and all vertices leave a plane by one way.
        let mut near = Vec::from_iter(solids(bounds.grown(DVec3::splat(-slack))));
        near.retain(|(part, _)| part.leaf_shape.mesh().is_none());
        let is_plane = |part: &Part| part.leaf_shape.geometry == Geometry::Plane;
        if near.iter().all(|(part, _)| is_plane(part)) {
            return Ok(None);
        }
        let pose = match self.centred_positions(id) {
            Err(Error::WouldBlock(_)) => return Ok(None),
            read => read.map(|(origin, points)| Pose::new(&body.shared, origin, points))?,
        };
        let (mut deep, mut longest) = (Vec::new(), None::<(f64, _, _)>);
        for placed @ (part, frame) in near {
            let (shape, axes) = (PlacedShape::of([placed]), (frame * part.pose).matrix3);
            let overlap = pose.overlap(&shape);
            if overlap.depth > slack {
                let Some(exit) = pose.exit((&shape, overlap, axes), f64::MAX, |_| true) else {
                    return Ok(None);
                };
                if longest.is_none_or(|(way, ..)| way < exit.length()) {
                    longest = Some((exit.length(), overlap, axes));
                }
                deep.push(placed);
            }
        }
        let Some((way, overlap, axes)) = longest.filter(|_| !deep.iter().all(|it| is_plane(it.0)))
        else {
            return Ok(None);
        };
        let goes_no_deeper = |exit: DVec3| {
            solids(bounds.moved(exit)).all(|part| {
                let shape = PlacedShape::of([part]);
                let depth = pose.overlap(&shape.moved(-exit)).depth;
                depth <= slack || depth <= pose.overlap(&shape).depth + slack
            })
        };
        Ok(pose.exit((&PlacedShape::of(deep), overlap, axes), MAX_DETOUR * way, goes_no_deeper))
    }
}
