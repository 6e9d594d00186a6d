//! Searches the bodies that may have crossed, and turns their tangles into ball joints and filters.

use glam::{DVec3, Vec3};

use super::ball_joints::{Island, NONE, joint_end};
use crate::backend::{BodySlot, Output};
use crate::convert::widen;
use crate::internal::{BallJoint, PairFilter};
use crate::tangle::{PULL_SPEEDS, Pull, Side, Surface, SurfacePair, Tangle};
use crate::world::state::{Arena, Body, Suspicion};
use crate::{Backend, BodyPoint, Error, World};

/// A tangle's pulls together can give a body this acceleration, in m/s². That beats weight and friction,
/// and still yields to what holds the bodies through each other.
const MAX_ACCELERATION: f64 = 50.0;
/// That between two solids. They have no contacts where they overlap, so the pulls must bear a whole stack.
const MAX_SOLID_ACCELERATION: f64 = 5_000.0;

/// The tangles of one step.
#[derive(Default)]
pub(crate) struct Tangles {
    /// Each with its body pair, in ascending order of those.
    list: Vec<([u32; 2], Tangle)>,
    /// Each pulled body and vertex, in ascending order, with the sum of its weights in all pulls.
    shares: Vec<((u32, u32), f32)>,
    /// The pairs to search, and their bodies in ascending order.
    pairs: Vec<[u32; 2]>,
    bodies: Vec<u32>,
    slots: Vec<BodySlot>,
    /// The poses of those bodies.
    surfaces: Vec<Surface>,
    /// Whether the search was put off, since it would have had to wait for a device.
    is_put_off: bool,
}

fn suspicion_of([first, second]: [u32; 2]) -> Suspicion {
    if first == second { Suspicion::ItselfAndOthers } else { Suspicion::Others }
}

impl<B: Backend + ?Sized> World<B> {
    /// Call this once the step's body pairs are known.
    pub(super) fn find_tangles(&mut self) -> Result<(), Error> {
        let Self { tangles, bodies, backend, .. } = self;
        tangles.list.clear();
        bodies.each_of(&self.active_bodies, |_, body| body.tangles.is_pulled = false);
        let is_due = |pair: &&[u32; 2]| {
            bodies.at_each(*pair).any(|body| body.tangles.is_due(suspicion_of(**pair)))
        };
        tangles.pairs.clear();
        tangles.pairs.extend(self.body_pairs.pairs.iter().filter(is_due));
        tangles.is_put_off = match tangles.read(bodies, backend) {
            Err(Error::WouldBlock(_)) => true,
            other => other.map(|()| false)?,
        };
        if !tangles.is_put_off {
            tangles.search(bodies);
        }
        for (pair, tangle) in &tangles.list {
            bodies.each_of(pair, |_, body| {
                body.tangles.is_pulled |= !tangle.pulls.is_empty();
                body.tangles.expect_overlap();
            });
        }
        Ok(())
    }

    /// Call this once the backend has taken the step.
    pub(super) fn record_tangles(&mut self, duration: f32) {
        self.bodies.each_of(&self.active_bodies, |_, body| {
            if body.is_enabled {
                body.tangles.start_step(duration, self.tangles.is_put_off);
            }
            if body.rest.is_disturbed {
                body.tangles.try_again();
            }
            // It moves while all others are ignored.
            if self.is_custom_update {
                body.tangles.suspect_now(Suspicion::Others);
            }
        });
        for (pair, _) in &self.tangles.list {
            self.bodies.each_of(pair, |_, body| body.tangles.suspect_now(suspicion_of(*pair)));
        }
        if self.tangles.is_put_off || !self.tangles.list.is_empty() {
            // The next search then need not wait for a device. If this fails, so does the next step, which tells why.
            let Tangles { slots, bodies, .. } = &mut self.tangles;
            slots.clear();
            slots.extend(bodies.iter().map(|&index| BodySlot(index)));
            _ = self.backend.request_vertices(slots);
        }
    }
}

impl Tangles {
    fn read(
        &mut self,
        bodies: &Arena<Body>,
        backend: &(impl Backend + ?Sized),
    ) -> Result<(), Error> {
        self.bodies.clear();
        self.bodies.extend(self.pairs.as_flattened());
        self.bodies.sort_unstable();
        self.bodies.dedup();
        self.surfaces.resize_with(self.surfaces.len().max(self.bodies.len()), Surface::default);
        for ((index, body), surface) in bodies.indexed(&self.bodies).zip(&mut self.surfaces) {
            surface.origin = body.extent.bounds().middle();
            surface.points.resize(body.vertex_count(), [0.0; 3]);
            backend.read(
                BodySlot(index),
                Output::Positions(surface.origin.into(), &mut surface.points),
            )?;
            surface.refit(&body.shared);
        }
        Ok(())
    }

    fn surface(&self, body: u32) -> &Surface {
        &self.surfaces[self.bodies.partition_point(|&other| other < body)]
    }

    fn search(&mut self, bodies: &Arena<Body>) {
        for &pair in &self.pairs {
            let [Some(a), Some(b)] = pair.map(|index| bodies.at(index)) else { continue };
            let holds = [a, b].map(|body| {
                |vertex: u32| {
                    body.inv_mass(vertex) == 0.0 || body.attached.shares.contains_key(&vertex)
                }
            });
            let side = |side: usize| Side {
                surface: self.surface(pair[side]),
                shared: &[a, b][side].shared,
                is_held: &holds[side],
            };
            let attempt = [a, b].iter().filter_map(|body| body.tangles.attempt()).min();
            let surfaces = SurfacePair {
                sides: [0, 1].map(side),
                filters: a.attached.pair_filters.get(&pair[1]).map_or(&[], |filters| filters),
                filter_distance: a.parameters.self_collision_filter().into(),
                attempt: attempt.unwrap_or(0),
            };
            let mut found = surfaces.tangles();
            // Pulls that stand still keep a tangle from spreading.
            if attempt.is_none() {
                found.iter_mut().for_each(|tangle| {
                    tangle.pulls.iter_mut().for_each(|pull| pull.velocity = DVec3::ZERO)
                });
            }
            for ignored in found.iter_mut().flat_map(|tangle| &mut tangle.ignored) {
                ignored.sort_unstable();
                ignored.dedup();
            }
            self.list.extend(found.into_iter().map(|tangle| (pair, tangle)));
        }
        self.shares.clear();
        for (pair, tangle) in &self.list {
            for (&index, point) in tangle.pulls.iter().flat_map(|pull| pair.iter().zip(pull.points))
            {
                let weights = bodies
                    .at(index)
                    .into_iter()
                    .flat_map(|body| body.shared.0.carried(point).weights());
                self.shares.extend(weights.map(|(vertex, weight)| ((index, vertex), weight.abs())));
            }
        }
        self.shares.sort_by_key(|share| share.0);
        self.shares.dedup_by(|next, sum| {
            sum.1 += if next.0 == sum.0 { next.1 } else { 0.0 };
            next.0 == sum.0
        });
    }

    /// The tangles whose first body is this one.
    fn of(&self, body: u32) -> impl Iterator<Item = &([u32; 2], Tangle)> {
        self.list[self.list.partition_point(|(pair, _)| pair[0] < body)..]
            .iter()
            .take_while(move |(pair, _)| pair[0] == body)
    }

    /// Appends the filters of a body pair, out of order. Their groups count down, and those of attachments up.
    pub(super) fn add_filters(
        &self,
        pair: [u32; 2],
        bodies: [&Body; 2],
        filters: &mut Vec<PairFilter>,
    ) {
        for ((_, tangle), index) in self.of(pair[0]).filter(|(own, _)| *own == pair).zip(0..) {
            // Within one body, either side of a pair may come first.
            for swap in 0..if pair[0] == pair[1] { 2 } else { 1 } {
                for (side, (body, vertices)) in (0..).zip(bodies.iter().zip(&tangle.ignored)) {
                    let filter = |&vertex: &u32| PairFilter {
                        key: 2 * body.slot(vertex) + (side ^ swap),
                        group: !(2 * index + swap),
                    };
                    filters.extend(vertices.iter().map(filter));
                }
            }
        }
    }

    /// Adds the pulls of the tangles whose first body is this one.
    pub(super) fn add_pulls(&self, body: u32, bodies: &Arena<Body>, island: &mut Island) {
        for (pair, Tangle { pulls, .. }) in self.of(body) {
            let masses =
                bodies.at_each(pair).map(|body| body.demand().mass).filter(|&mass| mass > 0.0);
            let (mass, acceleration) = match bodies.at_each(pair).all(Body::is_bulky) {
                true => (masses.reduce(f64::max), MAX_SOLID_ACCELERATION),
                // A cloth on the ground can only leave a solid by lifting that.
                false if bodies.at_each(pair).any(Body::is_bulky) => {
                    (masses.reduce(f64::max), MAX_ACCELERATION)
                }
                false => (masses.reduce(f64::min), MAX_ACCELERATION),
            };
            let force = mass.unwrap_or(1.0) * acceleration / pulls.len() as f64;
            let joints =
                pulls.iter().filter_map(|pull| self.joint((*pair, pull, force), bodies, island));
            let joints = Vec::from_iter(joints);
            island.coupling.ball_joints.extend(joints);
        }
    }

    /// A spring whose rest offset moves at the pull's velocity, and which has `force` (N) if its ends stay behind.
    fn joint(
        &self,
        (pair, pull, force): ([u32; 2], &Pull, f64),
        bodies: &Arena<Body>,
        island: &Island,
    ) -> Option<BallJoint> {
        let end = |side: usize, sign: f32| {
            let (index, surface) = (pair[side], self.surface(pair[side]));
            let body = bodies.at(index)?;
            let point: BodyPoint = body.shared.0.carried(pull.points[side]);
            let share = |vertex: u32| {
                let own =
                    self.shares[self.shares.partition_point(|share| share.0 < (index, vertex))].1;
                own + body.attached.shares.get(&vertex).copied().unwrap_or(0.0)
            };
            let place =
                surface.origin + point.blend(|vertex| widen(surface.points[vertex as usize]));
            Some((joint_end((index, body), point, sign, share), place))
        };
        let ((first, from), (second, to), h) = (end(0, 1.0)?, end(1, -1.0)?, f64::from(island.h));
        let inv_mass = first.inv_mass + second.inv_mass;
        let alpha_tilde = (pull.velocity.length().max(PULL_SPEEDS[0]) * f64::from(island.substeps)
            / (force * h)) as f32;
        (inv_mass > 0.0).then_some(BallJoint {
            attachment: NONE,
            ends: [Some(first), Some(second)],
            rigid: None,
            pivot: DVec3::ZERO,
            lever: Vec3::ZERO,
            gap: (from - to).as_vec3(),
            closing: (pull.velocity * -h).as_vec3(),
            load_cell: None,
            length: 0.0,
            alpha_tilde,
            mass: (inv_mass + alpha_tilde).recip(),
            substeps: island.substeps,
            iterations: island.iterations,
            projections: 0,
            is_pin: false,
        })
    }
}
