//! A light vertex between two obstacles. It cannot yield, so it is a contact between those two, and the
//! force of that contact bounds its friction. `rigid::pinch` finds the force.

use glam::{Vec2, Vec3};
use pliant_core::internal::Obstacle;
use pliant_core::internal::contact::{
    PINCH, PINCH_SLIP, PINCH_STIFFNESS, PINCH_WEDGE, PINCHED_SHARE,
};

use super::SLOP;
use super::manifold::{Contact, Manifolds, NO_DEPTH, Solution};
use crate::block;
use crate::rigid::{PinchSums, Placed};
use crate::solver::Member;

/// The direction from the second obstacle, the `partner`, to the first, and the key of their pinch.
fn direction([first, second]: [&Contact; 2], partner: &Obstacle) -> (Vec3, u32) {
    let normal = (second.normal - first.normal).normalize();
    let axis = normal.abs().max_position();
    let other = partner.rigid.map_or(0, |rigid| 2 * (rigid + 1) + u32::from(partner.responds()));
    (normal, 8 * other + 1 + 2 * axis as u32 + u32::from(normal[axis] < 0.0))
}

impl Member<'_> {
    /// The opposed contacts that overlap most. The one on the lighter dynamic obstacle comes first, so that
    /// a finger owns its pinch, and not the palm that many press on.
    pub(super) fn find_pinch(self, manifolds: &Manifolds) -> Option<[u8; 2]> {
        let (contacts, mut deepest, mut found) = (manifolds.contacts(), -2.0 * SLOP, None);
        for (i, j) in (1..contacts.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let (a, b) = (&contacts[i], &contacts[j]);
            if a.normal.dot(b.normal) > -PINCH
                || a.depth + b.depth <= deepest
                || a.is_sensor
                || b.is_sensor
            {
                continue;
            }
            let (first, second) = (self.obstacle_of(a), self.obstacle_of(b));
            let rank = |it: &Obstacle| {
                (if it.responds() { it.mass } else { f32::INFINITY }, it.rigid.unwrap_or(u32::MAX))
            };
            let (owner, pair) =
                if rank(first) <= rank(second) { (first, [i, j]) } else { (second, [j, i]) };
            let holds = if owner.responds() && first.rigid != second.rigid {
                owner.mass * PINCHED_SHARE * self.body.inv_mass(manifolds.slot as usize) > 1.0
            } else {
                // A wedge squeezes the vertex out, unless friction locks it.
                (a.normal + b.normal).length()
                    < PINCH_WEDGE + 2.0 * a.material.static_friction.min(b.material.static_friction)
                    && !owner.responds()
            };
            if holds {
                (deepest, found) = (a.depth + b.depth, Some(pair.map(|index| index as u8)));
            }
        }
        found
    }

    /// How much nearer the two obstacles are than the soft body is thick. A face that tilts between two rims hits
    /// both while they are still apart, and must not hold them open. So there the obstacles themselves are measured.
    fn overlap(self, [a, b]: [&Contact; 2]) -> f32 {
        if a.vertex_depth.min(b.vertex_depth) > NO_DEPTH {
            return a.vertex_depth + b.vertex_depth;
        }
        let gap = |from: &Contact, to: &Contact| {
            let height = to.normal.dot(from.point - to.point);
            if to.vertex_depth > NO_DEPTH {
                return height;
            }
            let obstacle = self.obstacle_of(to);
            let local = Placed::new(obstacle, self.motions).frames[1].local(from.point);
            // Where pads of one size overlap, each one's rim lies on the other's side, however deep it is.
            let distance = obstacle.leaf_shape.nearest(local).distance;
            if distance > SLOP { distance } else { distance.min(height) }
        };
        self.obstacle_of(a).clearance + self.obstacle_of(b).clearance - gap(a, b).min(gap(b, a))
    }

    /// Adds a pinched vertex to the sums of its dynamic obstacle.
    pub(super) fn add_pinch(self, manifolds: &Manifolds, all: &mut Vec<(u32, PinchSums)>) {
        let Some(pair @ [a, b]) =
            manifolds.pinch.map(|pair| pair.map(|i| &manifolds.contacts()[usize::from(i)]))
        else {
            return;
        };
        let (first, second, slot) =
            (self.obstacle_of(a), self.obstacle_of(b), manifolds.slot as usize);
        let Some(rigid) = first.rigid.filter(|_| first.responds()) else { return };
        let ((normal, key), mass) = (direction(pair, second), self.body.inv_mass(slot).recip());
        let [lever, other_lever] =
            [first, second].map(|it| a.point - Placed::new(it, self.motions).pivot);
        // It pulls with what forces and constraints have given it in this substep, and pushes only what it runs into.
        let (velocity, input) = (self.body.velocity(slot), &self.body.input);
        let start = self.start(slot);
        let predicted =
            (Vec3::from(block::get(&self.scratch.predicted, slot)) - start) * input.inv_h;
        let gained = velocity - predicted + Vec3::from(input.acceleration) * input.h;
        let [up, down] = pair.map(|contact| (velocity - contact.surface).dot(normal));
        let (impact, along) = (up.min(down).max(0.0) + up.max(down).min(0.0), gained.dot(normal));
        // Two sides that both yield close on it fast, which hides its push. They must feel that, to keep momentum.
        let push = if second.responds() && along.abs() > impact.abs() { along } else { impact };
        let depth = self.overlap(pair);
        if depth <= -2.0 * SLOP {
            return;
        }
        let sums = PinchSums {
            count: 1.0,
            lever,
            squares: lever * lever,
            products: lever * Vec3::new(lever.y, lever.z, lever.x),
            other_lever,
            normal,
            depth,
            depth_moment: lever * depth,
            mass,
            momentum: (gained + normal * (push - along)) * mass,
            friction: pair.map(|it| Vec2::new(it.material.friction, it.material.static_friction)),
            key,
        };
        match all.last_mut() {
            _ if !sums.is_sane() => {}
            Some((owner, sum)) if (*owner, sum.key) == (rigid, key) => sum.add(&sums),
            _ => all.push((rigid, sums)),
        }
    }

    /// The changes of a pinched vertex's position and velocity, once the obstacles have reacted.
    pub(super) fn resolve_pinch(self, manifolds: &mut Manifolds, indices: [u8; 2]) -> [Vec3; 2] {
        let (slot, h) = (manifolds.slot as usize, self.body.input.h);
        let pair @ [a, b] = indices.map(|i| &manifolds.contacts()[usize::from(i)]);
        let obstacles = pair.map(|it| self.obstacle_of(it));
        let (normal, key) = direction(pair, obstacles[1]);
        // The speed that the pinch would give the vertex in a substep, and the first obstacle's friction on it.
        let (pressure, shear) = match obstacles[0].rigid.filter(|_| obstacles[0].responds()) {
            Some(rigid) => {
                let all = self.motions[rigid as usize].read().pinch_impulses;
                let (_, push, friction) =
                    all.into_iter().find(|it| it.0 == key).unwrap_or_default();
                (push * self.body.inv_mass(slot), -friction * self.body.inv_mass(slot))
            }
            None => ((a.depth + b.depth).max(0.0) * PINCH_STIFFNESS * h, Vec3::ZERO),
        };
        let placed = obstacles.map(|obstacle| Placed::new(obstacle, self.motions));
        let surfaces = [0, 1].map(|i| {
            if obstacles[i].responds() {
                placed[i].velocity_at(pair[i].point, h)
            } else {
                pair[i].surface
            }
        });
        let depths = [0, 1].map(|i| {
            let moved = obstacles[i].rigid.map(|rigid| {
                self.motions[rigid as usize].read().correction_at(pair[i].point - placed[i].pivot)
            });
            pair[i].depth + pair[i].normal.dot(moved.unwrap_or_default())
        });
        // Where there is no room, it keeps out of the obstacle that yields less, and else it takes the middle.
        let is_level = obstacles[0].responds() == obstacles[1].responds()
            && obstacles[0].rigid.is_some() == obstacles[1].rigid.is_some();
        let between = |value: f32, low: f32, high: f32| match low <= high {
            true => value.clamp(low, high),
            false if is_level => (low + high) / 2.0,
            false => low,
        };
        let (velocity, rise) = (self.body.velocity(slot), between(0.0, depths[1], -depths[0]));
        let speed = between(velocity.dot(normal), surfaces[1].dot(normal), surfaces[0].dot(normal))
            - velocity.dot(normal);
        let slips = surfaces.map(|surface| (velocity - surface).reject_from_normalized(normal));
        // A chain's own solve has applied its friction.
        let load = if self.body.input.is_chain { 0.0 } else { pressure };
        let (friction, carrier) = pinched_friction(
            slips,
            pair.map(|it| [it.material.friction, it.material.static_friction].map(|mu| mu * load)),
        );

        let solution = |normal: f32, friction| Solution {
            normal: [0.0, pressure + normal.max(0.0)],
            friction,
            limit: 0.0,
        };
        let shear = if obstacles[0].responds() { shear } else { friction / 2.0 };
        for (index, solution) in
            indices.into_iter().zip([solution(-speed, shear), solution(speed, friction - shear)])
        {
            let contact = &mut manifolds.contacts_mut()[usize::from(index)];
            (contact.solution, contact.impulse_scale, contact.depth) = (solution, 1.0, 0.0);
        }
        // One that sticks goes exactly as far as the surface, whatever its cached plane has let it slide.
        let moved = self.body.point(slot) - self.start(slot);
        let back = carrier.map_or(friction * h, |side| {
            (surfaces[side] * h - moved).reject_from_normalized(normal)
        });
        [normal * rise + back, normal * speed + friction]
    }
}

/// The change of velocity of a vertex that has these `slips` against two surfaces. For each surface, `limits` are
/// the most that sliding and static friction can give. It sticks to the rougher, or to the other, or to neither,
/// and the second result says to which.
fn pinched_friction(slips: [Vec3; 2], limits: [[f32; 2]; 2]) -> (Vec3, Option<usize>) {
    let rougher = usize::from(limits[1][1] > limits[0][1]);
    for (side, other) in [(rougher, 1 - rougher), (1 - rougher, rougher)] {
        let apart = slips[side] - slips[other];
        let (drag, stuck) =
            (apart / apart.length().max(PINCH_SLIP), (1.0 - apart.length() / PINCH_SLIP).max(0.0));
        if (slips[side] + drag * limits[other][0]).length()
            <= limits[side][1] + stuck * limits[other][1]
        {
            return (-slips[side], Some(side));
        }
    }
    // It slides on both, each of which resists the slip that is left. The first guess is right between them.
    let mut frictions = [Vec3::ZERO, (slips[0] - slips[1]).normalize_or_zero() * limits[1][0]];
    for side in [0, 1, 0, 1] {
        frictions[side] =
            (slips[side] + frictions[1 - side]).clamp_length_max(limits[side][0]) * -1.0;
    }
    (frictions[0] + frictions[1], None)
}
