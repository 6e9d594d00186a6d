//! Finds the broad-phase pairs of each body with sub-shapes of colliders, and their settings.

use glam::DVec3;

use super::broad_phase::{Group, PartIndex};
use crate::backend::Feature;
use crate::collider::Part;
use crate::convert::widen;
use crate::geometry::Aabb;
use crate::world::state::{Arena, Body, ColliderState, Nearby};
use crate::{Backend, Bounds, Collider, ColliderId, ContactPair, Error, SoftBodyId, World};

/// A round shape this many times the size of a body's faces cannot slip between its vertices.
const BLUNT: f32 = 3.0;

impl<B: Backend + ?Sized> World<B> {
    /// Plans each body's step, if the caller's time ends after `steps` of them.
    pub(super) fn find_nearby(&mut self, duration: f64, steps: f64) -> Result<(), Error> {
        let gravity = widen(self.gravity);
        self.broad_phase.update(&self.colliders);
        self.expand_for_joints(duration);
        self.plan_gaps(duration)?;
        self.expand_for_contacts(duration);

        let (colliders, mut meets_faces) = (&self.colliders, false);
        let is_gusty = self.wind.is_some_and(|wind| wind.gust_speed() > 0.0);
        self.bodies.each_of(&self.active_bodies, |key, body| {
            body.share = body.latched.share(steps);
            if !body.is_enabled {
                return;
            }
            body.air = body.air(self.wind, self.time);
            let mut nearby = std::mem::take(&mut body.nearby);
            nearby.clear();
            let region = body.plan_step(gravity, duration);
            let pair = |collider| self.pairs.get(&(SoftBodyId(key), collider)).copied();
            let add = |nearby: &mut Vec<_>, body: &Body, group: &Group, region| {
                group.query(region, colliders, |part| {
                    nearby.extend(meet(body, colliders, part, region, pair))
                });
            };
            add(&mut nearby, body, &self.broad_phase.mobile, region);

            // What hits the body can throw it as far as it goes itself.
            let solids = nearby.iter().filter(|near| !near.is_sensor);
            let thrown = solids.map(|near| near.travel).fold(0.0, f32::max);
            body.reach += thrown;
            let region = region.grown(DVec3::splat(thrown.into()));
            if thrown > 0.0 {
                nearby.clear();
                add(&mut nearby, body, &self.broad_phase.mobile, region);
            }
            add(&mut nearby, body, &self.broad_phase.fixed, region);
            let throw = body.throw_in(duration);
            if throw > 0.0 {
                let is_thin = |near: &Nearby| {
                    colliders
                        .get(near.collider.0)
                        .is_some_and(|state| state.parts[near.part as usize].is_thin())
                };
                nearby.retain(|near| !is_thin(near));
                let thick = nearby.len();
                for group in [&self.broad_phase.mobile, &self.broad_phase.fixed] {
                    add(&mut nearby, body, group, region.grown(DVec3::splat(throw)));
                }
                nearby.extract_if(thick.., |near| !is_thin(near)).for_each(drop);
                nearby[thick..].iter_mut().for_each(|near| near.reach += throw as f32);
            }
            // Sorting keeps the BVH's shape from affecting results, and leaves sensors only spare capacity.
            nearby.sort_unstable_by_key(|near| (near.is_sensor, near.collider.0.index, near.part));
            meets_faces |= nearby.iter().any(|near| near.meets_faces || near.lifted_radius > 0.0);
            let stirs = |near: &Nearby| {
                near.travel > 0.0
                    && colliders.get(near.collider.0).is_some_and(ColliderState::is_restless)
            };
            body.rest.is_disturbed |= body.is_driven()
                || !body.offsets.is_empty()
                || nearby.iter().any(stirs)
                || (is_gusty && body.air.is_some());
            body.nearby = nearby;
            body.plan_recovery(body.is_near_placed(colliders), duration);
        });
        self.body_pairs.find(&self.active_bodies, &self.bodies);
        self.require_if(meets_faces, Feature::FaceContacts)
    }
}

impl Body {
    /// Whether the user has just put a collider within its reach.
    pub(super) fn is_near_placed(&self, colliders: &Arena<ColliderState>) -> bool {
        let mut solids = self.nearby.iter().filter(|near| !near.is_sensor);
        solids.any(|near| colliders.get(near.collider.0).is_some_and(|state| state.is_placed))
    }
}

fn meet(
    body: &Body,
    colliders: &Arena<ColliderState>,
    (collider, index): PartIndex,
    region: Bounds,
    pair: impl Fn(ColliderId) -> Option<ContactPair>,
) -> Option<Nearby> {
    let (key, state) = colliders.keyed(collider)?;
    let (part, pair) = (&state.parts[index as usize], pair(ColliderId(key)).unwrap_or_default());
    if !pair.is_enabled || !shares_layer(part, &state.collider, body) {
        return None;
    }
    let is_sensor =
        part.is_sensor || state.collider.is_sensor() || pair.only_reports(state.mass.is_some());
    let travel =
        state.trajectory.travel(part.bounds(state.pose).map_or(region, |aabb| aabb.within(region)));

    let (radius, mut lift, mut meets_faces, mut lifted_radius) =
        (body.parameters.vertex_radius + part.skin(), 0.0, false, 0.0);
    if body.parameters.has_face_contacts() && !body.shared.shell().patches.is_empty() {
        let face = body.shared.shell().radius;
        let roundness = part.leaf_shape.roundness().map(|round| round + radius);
        match roundness.filter(|&round| round >= BLUNT * face) {
            // A face that fits in a ball of radius f clears a ball of radius r, if its corners are
            // sqrt(r² + f²) from the centre. That is all that face contacts would do here.
            Some(round) if !is_sensor => lift = (round * round + face * face).sqrt() - round,
            Some(_) => {}
            None => {
                // A chain replaces a cached plane by its own, but would pull against any other lift.
                let is_cached = !state.is_mobile
                    && body.parameters.has_manifolds()
                    && body.attached.filtered(ColliderId(key)).is_none();
                if part.leaf_shape.mesh().is_some()
                    && !is_sensor
                    && (is_cached || body.links.is_empty())
                {
                    lifted_radius = face;
                }
                let margin = travel + f64::from(part.contact_skin);
                meets_faces = part.deforming.is_none()
                    && has_features_in(
                        (part, state),
                        region.grown(DVec3::splat(margin)),
                        lifted_radius,
                    );
            }
        }
    }
    Some(Nearby {
        collider: ColliderId(key),
        part: index,
        pair,
        is_sensor,
        clearance: radius + lift,
        reach: body.reach + travel as f32 + part.skin() + lift,
        travel: travel as f32,
        meets_faces,
        lifted_radius,
        rigid: None,
    })
}

pub(super) fn shares_layer(part: &Part, collider: &Collider, body: &Body) -> bool {
    part.layers.iter().chain([&collider.layers]).all(|it| it.meets(body.parameters.layer_set()))
}

/// Whether a sub-shape has a corner or convex edge in `region`, which a lift does not keep faces off.
fn has_features_in(
    (part, state): (&Part, &ColliderState),
    region: Bounds,
    lifted_radius: f32,
) -> bool {
    let pose = state.pose * part.pose;
    let region = Aabb::around(region.moved(-pose.translation));
    let local = region.seen_from(glam::Vec3::ZERO, pose.matrix3.as_mat3());
    part.leaf_shape.convex_features().wide.has_sharp(0, local, lifted_radius)
}
