//! Finds the contacts of a chain's solve.
//!
//! Each vertex and each link takes the plane of its nearest obstacle, afresh in every substep. Two that
//! pinch it count as one. Further contacts are left to the contact pass.

use glam::{Mat3A, Vec3, Vec3A};
use pliant_core::internal::contact::{LONGEST_LEVER, PINCH};
use pliant_core::internal::{self, Aabb, ChainNode, Geometry, Obstacle, RESTING_SPEED};
use pliant_core::internal::{EDGE_COSINE, EDGE_RADIUS, MAX_EDGE_RADIUS, RECOVERY_DEPTH};

use super::active_plane::ActivePlane;
use super::chain::Chain;
use super::link_distance::Separation;
use super::mobility::Mobility;
use super::motion::{Frame, Placed};

/// One obstacle against one chain.
struct NarrowPhase<'a> {
    chain: Chain<'a>,
    index: u32,
    obstacle: &'a Obstacle,
    placed: Placed,
    /// That of its rigid body, if the chain can move it.
    mobility: Option<Mobility>,
}

/// A vertex in an obstacle's frame, when the substep began and now.
#[derive(Clone, Copy)]
struct Path {
    points: [Vec3; 2],
    separations: [Separation; 2],
}

/// How much further from an obstacle a link needs its two vertices, when the substep began and now.
type Lifts = [[f32; 2]; 2];

impl Chain<'_> {
    /// Returns whether this is a projection that has anything to do.
    pub fn find_contacts(self) -> bool {
        let obstacles = &self.member.body.input.obstacles;
        if obstacles.is_empty() {
            return false;
        }
        for state in self.states {
            let has_pushed = state.vertex_plane.get().is_some_and(|plane| plane.is_active);
            state.vertex_plane.set(None);
            state.is_glued.set(has_pushed && self.pass > 0);
            state.link_plane.set(None);
        }
        let longest = self.nodes.iter().map(|node| node.lengths[0]).fold(0.0, f32::max);
        let bounds =
            Aabb::of(self.nodes.iter().map(|node| Vec3::from(self.point(node)))).grown(longest);
        for (index, obstacle) in (0..).zip(obstacles).filter(|(_, it)| !it.is_sensor) {
            let placed = Placed::new(obstacle, self.island.motions);
            let local = bounds.seen_from(placed.frames[1].centre, placed.frames[1].axes);
            let reach = obstacle.reach.max(RECOVERY_DEPTH);
            if obstacle.bounds().is_some_and(|all| !all.overlaps(local.grown(reach))) {
                continue;
            }
            let rigid = obstacle.rigid.filter(|_| obstacle.responds());
            let mobility = rigid.map(|rigid| self.mobility(rigid as usize));
            NarrowPhase { chain: self, index, obstacle, placed, mobility }.collide();
        }
        let mut planes = self.states.iter().flat_map(|state| state.planes());
        self.is_projection
            && planes.any(|plane| {
                plane.is_active && plane.offset.dot(plane.normal).abs() > plane.tolerance
            })
    }
}

impl NarrowPhase<'_> {
    fn collide(&self) {
        let (nodes, obstacle) = (self.chain.nodes, self.obstacle);
        let path = |index: usize| {
            // A link can touch where both its ends are out of reach.
            let longest = nodes[index].lengths[0].max(nodes[index.saturating_sub(1)].lengths[0]);
            self.path(
                &nodes[index],
                obstacle.reach + if obstacle.meets_faces { longest } else { 0.0 },
            )
        };
        // The parent of the node before, with its path and what their link needs of it.
        let mut last = (usize::MAX, None, Lifts::default());
        for (index, node) in nodes.iter().enumerate() {
            let (here, before) =
                if last.0 == index { (last.1, last.2) } else { (path(index), Lifts::default()) };
            let next = self.chain.parent(index).and_then(|_| path(node.parent as usize));
            let ends = here.zip(next).filter(|_| obstacle.meets_faces);
            let after =
                ends.map_or(Lifts::default(), |(from, to)| self.collide_link(index, from, to));
            last = (node.parent as usize, next, after);
            if let Some(Path { points, mut separations }) = here.filter(|_| is_loose(node)) {
                for (time, separation) in separations.iter_mut().enumerate() {
                    separation.distance -= before[time][1].max(after[time][0]);
                }
                self.add([index; 2], (separations, before[0][1].max(after[0][0])), [points; 2]);
            }
        }
    }

    /// Gives a link a contact if it lies across an edge. Round a drum the contacts of all links would be
    /// nearly redundant, and their active set would not settle. There it lifts its vertices instead.
    fn collide_link(&self, index: usize, from: Path, to: Path) -> Lifts {
        let obstacle = self.obstacle;
        let ends = [0, 1].map(|time| [from.separations[time], to.separations[time]]);
        let [first, second] = ends[0].map(|end| end.normal);
        let radius = match obstacle.leaf_shape.geometry {
            Geometry::Sphere { radius } | Geometry::Capsule { radius, .. } => radius,
            Geometry::Cylinder { radius, .. } if first.y == 0.0 && second.y == 0.0 => radius,
            _ => 0.0,
        };
        let wanted = (EDGE_RADIUS * self.chain.nodes[index].lengths[0]).min(MAX_EDGE_RADIUS);
        let rounding = (wanted - radius - obstacle.clearance).max(0.0);
        let found = [0, 1].map(|time| {
            let points = [from.points[time], to.points[time]];
            Separation::of_link(obstacle, points, ends[time], rounding)
        });
        let is_sharp = first.dot(second) < EDGE_COSINE;
        if !is_sharp && !matches!(obstacle.leaf_shape.geometry, Geometry::Cuboid { .. }) {
            return [0, 1].map(|time| {
                let [a, b] = ends[time].map(|end| end.distance);
                let sag = found[time].map_or(0.0, |at| a + (b - a) * at.share - at.distance);
                [sag.max(0.0); 2]
            });
        }
        if let [start, Some(end)] = found {
            // A link that has just come over an edge met it at one of its ends.
            let distance = ends[0][0].distance.min(ends[0][1].distance);
            let found = [start.unwrap_or(Separation { distance, ..end }), end];
            let rounded = found.map(|at| Separation { distance: at.distance - rounding, ..at });
            let parent = self.chain.nodes[index].parent as usize;
            self.add([index, parent], (rounded, rounding), [from.points, to.points]);
        }
        // A vertex is at the edge if it is about to pass the plane of the other one.
        let is_edge = is_sharp && (second - first).dot(to.points[0] - from.points[0]) > 0.0;
        [0, 1].map(|time| {
            let ([a, b], span) = (ends[time], to.points[time] - from.points[time]);
            let heights = [b.distance - b.normal.dot(span), a.distance + a.normal.dot(span)];
            heights.map(|height| if is_edge { (rounding + height.min(0.0)).max(0.0) } else { 0.0 })
        })
    }

    /// The obstacle's frame at the time that the solve is for.
    fn frame(&self) -> Frame {
        self.placed.frames[usize::from(!self.chain.is_projection)]
    }

    fn path(&self, node: &ChainNode, reach: f32) -> Option<Path> {
        let (chain, before, now) = (self.chain, self.placed.frames[0], self.frame());
        let end = chain.point(node);
        let start = if chain.is_projection { end } else { end - chain.travel(node) };
        let points = [before.local(start.into()), now.local(end.into())];
        let [begun, ended] = [0, u32::from(!chain.is_projection)]
            .map(|more| (chain.substep + more) as f32 * chain.member.body.input.h);
        let first = Separation::of_vertex(self.obstacle, (points[0], begun), reach)?;
        let second = Separation::of_vertex(
            self.obstacle,
            (points[1], ended),
            reach + points[0].distance(points[1]),
        );
        let separations = [first, second.unwrap_or(Separation { normal: Vec3::ZERO, ..first })];
        (!self.obstacle.ignores(node.slot)).then_some(Path { points, separations })
    }

    /// Offers a contact to a link between two `nodes`, or to a vertex if they are the same. The `rounding` has
    /// been taken off the distances.
    fn add(
        &self,
        nodes: [usize; 2],
        ([start, end], rounding): ([Separation; 2], f32),
        [from, to]: [[Vec3; 2]; 2],
    ) {
        let (chain, obstacle, input) = (self.chain, self.obstacle, &self.chain.member.body.input);
        let (state, [first, second]) = (&chain.states[nodes[0]], nodes.map(|i| &chain.nodes[i]));
        let cell = if nodes[0] == nodes[1] { &state.vertex_plane } else { &state.link_plane };
        let start_gap = start.distance - obstacle.clearance;
        let rival = cell.get();
        let opposed =
            rival.filter(|it| it.normal.dot((self.frame().axes * start.normal).into()) < -PINCH);
        let is_nearest = rival.is_none_or(|it| start_gap < it.start_gap);
        if rival.is_some_and(|it| it.is_pinched) || !(is_nearest || opposed.is_some()) {
            return;
        }
        // Only the plane at the end is square to the links' pull. But one that has turned far may
        // be on the other side of the obstacle.
        let moved = (from[1] - from[0]).lerp(to[1] - to[0], start.share)
            - start.velocity * if chain.is_projection { 0.0 } else { input.h };
        let Separation { share, distance, normal, material, velocity } =
            match start.normal.dot(end.normal) > 0.5 {
                true => end,
                false => Separation { distance: start.distance + start.normal.dot(moved), ..start },
            };
        let [a, b] = [1.0 - share, share];
        let at_point = |of: &dyn Fn(&ChainNode) -> f32| of(first) * (a * a) + of(second) * (b * b);
        // Beside a pin, the contact would be a lever that flings the other end.
        if (f32::from(is_loose(first)) * a + f32::from(is_loose(second)) * b) * LONGEST_LEVER < 1.0
        {
            return;
        }
        let normal = Vec3A::from(self.frame().axes * normal);
        let point = chain.point(first).lerp(chain.point(second), share);
        let tolerance = RESTING_SPEED * input.h;
        let mut plane = ActivePlane {
            obstacle: self.index,
            normal,
            point,
            share,
            start_gap,
            overlap: -(start_gap + rounding),
            approach: start.distance - distance,
            tolerance,
            inv_mass: at_point(&|node| chain.inv_mass(node)),
            mobility: Mat3A::ZERO,
            ..ActivePlane::default()
        };
        if let Some(mobility) = self.mobility {
            let lever = Vec3::from(point) - self.placed.pivot;
            plane.mobility = Mat3A::from(mobility.at_point(lever))
                * obstacle.response[0].max(obstacle.response[1]);
            plane.response = 1.0;
        }
        // With its mass split, a dynamic obstacle gives way to a tense chain by about this much.
        let sag = 8.0 * chain.last_multiplier(nodes[0]) * normal.dot(plane.mobility * normal);
        let overlap = (-start_gap - sag).max(0.0);
        let mut gap = distance - obstacle.clearance;
        if chain.is_projection {
            gap = gap.max(-overlap.min(input.depenetration * input.substeps as f32));
            // The obstacle's mass is scaled as the vertices' are.
            let inv_mass = |node: &ChainNode| chain.member.body.inv_mass(node.slot as usize);
            plane.response *= plane.inv_mass / at_point(&inv_mass);
            // A vertex that has slid along its plane has left a curved surface, and is drawn back.
            plane.is_glued = nodes[0] == nodes[1] && state.is_glued.get();
            plane.is_active = plane.is_glued || gap < 0.0;
            plane.mobility *= plane.response;
        } else {
            let travel = chain.travel(first).lerp(chain.travel(second), share);
            let surface = Vec3A::from(
                self.placed.velocity_at(point.into(), input.h) + self.frame().axes * velocity,
            ) * input.h;
            plane.offset = (travel - surface).reject_from_normalized(normal);
            let fall = Vec3A::from(input.acceleration) * (input.h * input.h);
            plane.slip = plane.offset - fall.reject_from_normalized(normal);
            // An overlap shrinks too slowly to add speed that could be seen.
            let recovery = tolerance + 0.05 * plane.slip.length();
            gap += (overlap - recovery.min(input.depenetration)).max(0.0);
            plane.is_active = gap < 0.0 || start_gap < recovery;
            let material =
                material.map_or(obstacle.contact_material, |own| input.contact_material.on(own));
            let is_resting = plane.slip.length() < tolerance;
            let scales = internal::friction_scales(&chain.member.body.layout.shared);
            plane.friction = if is_resting { material.static_friction } else { material.friction }
                * scales.get(first.slot as usize).unwrap_or(&1.0);
        }
        (plane.offset, plane.level) = (plane.offset + normal * gap, normal.dot(point) - gap);
        let pinch = opposed.and_then(|other| plane.pinch(other, input.h, chain.is_projection));
        cell.set(pinch.or(if is_nearest { Some(plane) } else { rival }));
    }
}

/// Whether a vertex can give way to a contact.
fn is_loose(node: &ChainNode) -> bool {
    node.is_free && node.condensed_joint.is_none()
}
