//! A vertex against a mesh for which it has no cached plane, such as one that moves or deforms.
//!
//! The vertex has an *anchor*: the nearest point of the surface, whose tangent plane the surface carries along.
//! It is found again when the vertex has moved from it, so the cost follows sliding and not substeps.
//! On a mesh that deforms it has a second one, on the nearest part that faces another way, such as an arm or a finger.

use glam::Vec3;
use pliant_core::SurfaceMaterial;
use pliant_core::internal::contact::TANGENT_GAP;
use pliant_core::internal::{BLOCK_VERTICES, RECOVERY_DEPTH, TriangleBvh};
use pliant_core::internal::{DEFORMING_RECOVERY_DEPTH, MAX_LIFT, UNLIKE_COSINE};

use super::deforming::{Foot, Triangle};
use super::narrow_phase::NarrowPhase;
use super::nearest_facet::{Ties, lift};
use super::sweep::sweep;
use super::{ADVANCES, Hit, SLOP, TileContacts};
use crate::lanes::{Lanes, vectorize};

/// How far a vertex may slide from its anchor on a rigid mesh and on one that deforms, in m. The second leaves
/// it 0.2 mm off an arm.
const MAX_SLIDES: [f32; 2] = [2e-4, 4e-3];

/// In the obstacle's frame.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    /// Where it would have been as the step began, and its velocity.
    point: Vec3,
    velocity: Vec3,
    /// From there to the vertex, when it was found. No triangle was nearer than `span`.
    offset: Vec3,
    span: f32,
    /// Zero if the vertex is far from the surface, or far behind it.
    normal: Vec3,
    /// The height over the point at which the vertex touches.
    level: f32,
    material: Option<SurfaceMaterial>,
}

impl Anchor {
    /// How far the vertex has moved relative to it.
    #[inline]
    fn slide(&self, (point, time): (Vec3, f32)) -> f32 {
        (point - self.point - self.velocity * time).distance(self.offset)
    }

    /// Whether a vertex that has slid this far cannot touch. The 2 allows for the rest of the surface.
    #[inline]
    fn is_clear(&self, slide: f32) -> bool {
        let height =
            if self.normal == Vec3::ZERO { self.span } else { self.normal.dot(self.offset) };
        2.0 * slide + self.level + 10.0 * SLOP < height
    }

    #[inline]
    fn hit(&self, [start, end]: [(Vec3, f32); 2]) -> Option<Hit> {
        let Self { normal, velocity, material, .. } = *self;
        let depth = |(point, time): (Vec3, f32)| {
            self.level - normal.dot(point - self.point - velocity * time)
        };
        let point = self.point + velocity * end.1;
        let hit = Hit {
            point,
            normal,
            depth: depth(end),
            old_depth: depth(start),
            weights: Vec3::X,
            material,
            velocity,
        };
        (normal != Vec3::ZERO).then_some(hit)
    }
}

impl NarrowPhase<'_> {
    /// Collides the vertex in `slot`, whose anchors are at `place` in the tile's.
    pub(super) fn collide_mesh<L: Lanes>(
        &self,
        mesh: &TriangleBvh,
        slot: u32,
        place: usize,
        contacts: &mut TileContacts,
    ) {
        let normal =
            |contacts: &TileContacts| contacts.anchors[place][0].map_or(Vec3::ZERO, |it| it.normal);
        let before = normal(contacts);
        self.follow_anchor::<L>(mesh, slot, (place, Vec3::ZERO), contacts);
        let first = normal(contacts);
        if self.obstacle.deforming.is_some() && first != Vec3::ZERO {
            contacts.anchors[place][1].take_if(|_| first.dot(before) < UNLIKE_COSINE);
            self.follow_anchor::<L>(mesh, slot, (place, first), contacts);
        }
    }

    /// Collides a vertex at its first anchor, or else at one whose normal is `unlike` that one's.
    fn follow_anchor<L: Lanes>(
        &self,
        mesh: &TriangleBvh,
        slot: u32,
        (place, unlike): (usize, Vec3),
        contacts: &mut TileContacts,
    ) {
        let which = usize::from(unlike != Vec3::ZERO);
        let ([from, to], h) = (self.path(slot), self.member.body.input.h);
        let path @ [start, end] =
            [(from, self.substep as f32 * h), (to, (self.substep + 1) as f32 * h)];
        let slides =
            |anchor: &Anchor| [anchor.slide(start), anchor.slide(start).max(anchor.slide(end))];
        let deforming = self.obstacle.deforming.as_deref();
        let kept =
            match contacts.anchors[place][which].as_ref().map(|anchor| (anchor, slides(anchor))) {
                Some((anchor, [_, most])) if anchor.is_clear(most) => return,
                Some((anchor, [slid, _])) => (slid < MAX_SLIDES[usize::from(deforming.is_some())]
                    && anchor.normal != Vec3::ZERO)
                    .then_some(*anchor),
                None => None,
            };
        let travel = (to - deforming.map_or(Vec3::ZERO, |mesh| mesh.drift * h)).distance(from);
        let mut find = |at| {
            self.find_anchor::<L>(mesh, slot as usize, at, (travel, unlike), &mut contacts.ties)
        };
        let mut anchor = kept.unwrap_or_else(|| find(start));
        let (mut hit, mut share) = (anchor.hit(path), 0.0);
        // Conservative advancement sweeps a mesh that deforms. A rigid one has its triangles swept below.
        for _ in (0..ADVANCES).filter(|_| deforming.is_some()) {
            let Some(Hit { depth, old_depth, .. }) = hit else { break };
            let gap = -(old_depth + (depth - old_depth) * share);
            if depth <= 0.0 || gap <= TANGENT_GAP {
                break;
            }
            share += (1.0 - share) * (gap - TANGENT_GAP / 2.0) / (gap + depth);
            anchor = find((from.lerp(to, share), start.1 + share * h));
            hit = anchor.hit(path);
        }
        contacts.anchors[place][which] = Some(anchor);
        if let Some(hit) =
            hit.filter(|hit| hit.counts() && (deforming.is_some() || hit.old_depth > -TANGENT_GAP))
        {
            self.add(hit, &[slot], contacts);
        }
        if deforming.is_none()
            && 2.0 * slides(&anchor)[1] + self.obstacle.clearance + 10.0 * SLOP >= anchor.span
        {
            sweep(self.obstacle, [from, to], None, |hit| self.add(hit, &[slot], contacts));
        }
    }

    /// The anchor of a vertex that is at `point` at `time`, and goes about `travel` in the substep.
    #[inline(never)]
    fn find_anchor<L: Lanes>(
        &self,
        mesh: &TriangleBvh,
        slot: usize,
        (point, time): (Vec3, f32),
        (travel, unlike): (f32, Vec3),
        ties: &mut Ties,
    ) -> Anchor {
        let (obstacle, deforming) = (self.obstacle, self.obstacle.deforming.as_deref());
        let (depth, drift) = deforming
            .map_or((RECOVERY_DEPTH, Vec3::ZERO), |mesh| (DEFORMING_RECOVERY_DEPTH, mesh.drift));
        let level = obstacle.clearance + MAX_LIFT * obstacle.lifted_radius;
        let (point, limit) =
            (point - drift * time, (depth.max(2.0 * level) + 2.0 * travel).min(1e9));
        let found = match deforming {
            Some(deforming) => {
                Triangle::nearest::<L>((deforming, mesh.sides), (point, time), limit, unlike)
            }
            None => {
                let cache =
                    self.member.facet_cache(slot / BLOCK_VERTICES, mesh, self.index as usize);
                let facet = vectorize!(L, || cache.nearest::<L>(
                    slot % BLOCK_VERTICES,
                    mesh,
                    point,
                    limit,
                    ties
                ));
                facet.map(|facet| Triangle {
                    facet,
                    corners: mesh.facets[facet].corners,
                    velocities: [Vec3::ZERO; 3],
                })
            }
        };
        let far = Anchor {
            point,
            velocity: drift,
            offset: Vec3::ZERO,
            span: limit,
            normal: Vec3::ZERO,
            level,
            material: None,
        };
        let Some(triangle @ Triangle { facet, .. }) = found else { return far };
        let Foot { offset, span, distance, normal, weights, velocity } =
            triangle.foot(mesh.sides, point);
        let mut level = obstacle.clearance;
        for corner in (0..3).filter(|_| obstacle.lifted_radius > 0.0) {
            let mut bend = obstacle.leaf_shape.convex_features().lifts[facet][corner];
            // No face contact takes over where a mesh that deforms is too sharp.
            bend.radii[1] = if deforming.is_some() { f32::MAX } else { bend.radii[1] };
            level += weights[corner] * lift::<f32>(|_| bend, obstacle.lifted_radius);
        }
        Anchor {
            point: point - offset - velocity * time,
            velocity: velocity + drift,
            offset,
            span,
            normal: if distance > -depth && normal.is_finite() { normal } else { Vec3::ZERO },
            level,
            material: mesh.facets[facet].material,
        }
    }
}
