//! The contact of a dynamic collider with another collider, through the vertices that they pinch.
//!
//! Those vertices are reduced to a rectangle with the same second moments, whose four corners are solved by
//! projected Gauss-Seidel. The vertices hand the pull of their own constraints to both sides, by friction.

use glam::{Mat3, Vec2, Vec3};
use pliant_core::internal::SupportPoint;
use pliant_core::internal::contact::{PINCH, PINCH_ITERATIONS};

use super::IslandContext;
use super::mobility::{AddedMass, Mobility, Spatial};
use super::motion::{scaled, sum};

/// Sums over the vertices that a rigid body, the *owner*, pinches in one direction against one partner.
#[derive(Clone, Copy, Default)]
pub(crate) struct PinchSums {
    pub count: f32,
    /// From the owner's centre of mass, with its squares and its products xy, yz and zx.
    pub lever: Vec3,
    pub squares: Vec3,
    pub products: Vec3,
    pub other_lever: Vec3,
    /// Towards the owner.
    pub normal: Vec3,
    /// The overlap, and that times the lever.
    pub depth: f32,
    pub depth_moment: Vec3,
    pub mass: f32,
    /// What the vertices' own forces and constraints have given them.
    pub momentum: Vec3,
    /// The sliding and static coefficients on each side.
    pub friction: [Vec2; 2],
    /// The low three bits are the direction, from 1 on. The next says whether the partner yields, and the
    /// rest are one more than its rigid body's index, or 0 for none.
    pub key: u32,
}

impl PinchSums {
    /// False for a body that is blowing up.
    pub fn is_sane(&self) -> bool {
        (self.squares + self.momentum.abs() + self.depth_moment.abs()).element_sum() < 7e13
    }

    pub fn add(&mut self, other: &Self) {
        macro_rules! add {
            ($($field:ident),*) => { $(self.$field += other.$field;)* };
        }
        add!(
            count,
            lever,
            squares,
            products,
            other_lever,
            normal,
            depth,
            depth_moment,
            mass,
            momentum
        );
        self.friction = [0, 1].map(|side| self.friction[side] + other.friction[side]);
        self.key = other.key;
    }

    /// The rectangle's corners, from its centre, each with its overlap on the plane that fits best.
    fn corners(&self, normal: Vec3) -> [(Vec3, f32); 4] {
        let (centre, [xx, yy, zz], [xy, yz, zx]) =
            (self.lever / self.count, self.squares.to_array(), self.products.to_array());
        let moments =
            Mat3::from_cols_array(&[xx, xy, zx, xy, yy, yz, zx, yz, zz]) * self.count.recip();
        let covariance = |a: Vec3, b: Vec3| a.dot(moments * b) - a.dot(centre) * b.dot(centre);
        let (u, v) = normal.any_orthonormal_pair();
        let (half, mixed) = ((covariance(u, u) - covariance(v, v)) / 2.0, covariance(u, v));
        let root = (half * half + mixed * mixed).sqrt();
        let major =
            if half > 0.0 { u * (half + root) + v * mixed } else { u * mixed + v * (root - half) };
        let (major, depth) = (major.normalize_or(u), self.depth / self.count);
        let [a, b] = [major, normal.cross(major)].map(|axis| {
            // Below this, a variance is rounding.
            let variance = covariance(axis, axis) - 1e-6 * centre.length_squared();
            let slope =
                axis.dot(self.depth_moment / self.count - centre * depth) / covariance(axis, axis);
            let reach = (3.0 * variance).sqrt();
            if variance > 1e-12 { (axis * reach, slope * reach) } else { (Vec3::ZERO, 0.0) }
        });
        [[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]]
            .map(|[s, t]| (a.0 * s + b.0 * t, depth + a.1 * s + b.1 * t))
    }
}

/// One side of a pinch. One that does not yield has no mobility.
#[derive(Clone, Copy, Default)]
struct Side {
    mobility: Mobility,
    /// To the pinch's centre.
    lever: Vec3,
    /// Its velocity, or in the second solve its displacement, and the wrench that it has taken.
    motion: Spatial,
    wrench: Spatial,
}

impl Side {
    fn at(&self, corner: Vec3) -> Vec3 {
        self.motion[0] + self.motion[1].cross(self.lever + corner)
    }

    fn apply(&mut self, corner: Vec3, impulse: Vec3) {
        let wrench = [impulse, (self.lever + corner).cross(impulse)];
        (self.motion, self.wrench) =
            (sum(self.motion, self.mobility.free(wrench)), sum(self.wrench, wrench));
    }

    fn inv_mass(&self, corner: Vec3, direction: Vec3) -> f32 {
        let moment = (self.lever + corner).cross(direction);
        let [linear, angular] = self.mobility.free([direction, moment]);
        linear.dot(direction) + angular.dot(moment)
    }
}

/// The impulse on the owner along a unit `direction` that makes the corner's relative motion `target`.
fn needed([a, b]: &[Side; 2], corner: Vec3, direction: Vec3, target: f32) -> f32 {
    let inv_mass = a.inv_mass(corner, direction) + b.inv_mass(corner, direction);
    if inv_mass > 1e-20 {
        (target - direction.dot(a.at(corner) - b.at(corner))) / inv_mass
    } else {
        0.0
    }
}

/// Solves a corner's normal constraint, and returns the size of the change.
fn press(sides: &mut [Side; 2], corner: Vec3, normal: Vec3, target: f32, total: &mut f32) -> f32 {
    let change = needed(sides, corner, normal, target).max(-*total);
    *total += change;
    sides[0].apply(corner, normal * change);
    sides[1].apply(corner, normal * -change);
    change.abs()
}

/// Coulomb's law, with the most that sliding and static friction can give.
fn limited(wanted: Vec3, limits: Vec2) -> Vec3 {
    if wanted.length() <= limits.y { wanted } else { wanted.normalize_or_zero() * limits.x }
}

impl IslandContext<'_> {
    /// Solves the pinches that `add_pushes` has summed, one after the other.
    pub fn solve_pinches(self, pass: u32) {
        for owner in
            self.island.rigids.clone().filter(|&index| self.motions[index].read().is_pinching)
        {
            self.motions[owner].write().is_pinching = false;
            let mut pinches = std::mem::take(&mut self.motions[owner].write().pinches);
            pinches.sort_unstable_by_key(|sums| sums.key);
            let impulses = pinches.map(|sums| match sums.key {
                0 => Default::default(),
                _ => self.solve_pinch(owner, &sums, pass),
            });
            self.motions[owner].write().pinch_impulses = impulses;
        }
    }

    /// Returns the key, and the normal impulse and the friction that the owner has had from each vertex.
    fn solve_pinch(self, owner: usize, sums: &PinchSums, pass: u32) -> (u32, f32, Vec3) {
        /// The tolerance, relative to the normal impulse.
        const SETTLED: f32 = 1e-5;

        let (normal, h) = (sums.normal.normalize(), self.coupling.rigids[owner].h);
        let (corners, other) = (sums.corners(normal), (sums.key as usize / 16).checked_sub(1));
        let side = |index: usize, lever: Vec3, push: Vec3, yields: bool| {
            let (rigid, motion) = (&self.coupling.rigids[index], self.motions[index].read());
            let is_backed =
                self.support_points(rigid).iter().any(|support| support.normal.dot(push) < -0.5);
            let mobility = if yields && !is_backed {
                Mobility::new(rigid, motion.now.turn, AddedMass::NONE)
            } else {
                Mobility::default()
            };
            Side { mobility, lever: lever / sums.count, motion: motion.velocity, ..Side::default() }
        };
        let yields = sums.key & 8 != 0;
        let other_side =
            other.map_or(Side::default(), |other| side(other, sums.other_lever, -normal, yields));
        let mut sides = [side(owner, sums.lever, normal, true), other_side];

        if !yields {
            self.motions[owner].write().pinch_normal = normal;
        }
        // Another engine has let the owner rest on what lies under the soft body. The pinch takes over those forces.
        let is_covered = |support: &&SupportPoint| !yields && support.normal.dot(normal) > PINCH;
        let supports = self.support_points(&self.coupling.rigids[owner]);
        for support in supports.iter().filter(is_covered).filter(|_| pass == 0) {
            let force = support.normal * support.load + support.drag;
            sides[0].apply(support.lever - sides[0].lever, force * -h);
        }
        let is_relieved = supports.iter().any(|support| is_covered(&support));
        let weight = supports
            .iter()
            .filter(is_covered)
            .filter(|_| pass == 0)
            .map(|support| support.load * h)
            .sum::<f32>();

        let mass = self.coupling.rigids[owner].mass;
        let momentum = sums.momentum * (mass / (mass + sums.mass));
        let (pull, [first, second]) =
            (momentum.reject_from_normalized(normal), sums.friction.map(|sum| sum / sums.count));
        sides[usize::from(momentum.dot(normal) < 0.0)].apply(Vec3::ZERO, momentum - pull);
        let (mut pushes, mut frictions) = ([0.0; 4], [[Vec3::ZERO; 2]; 4]);
        for _ in 0..PINCH_ITERATIONS {
            let mut change = (0..4).fold(0.0, |change, i| {
                change + press(&mut sides, corners[i].0, normal, 0.0, &mut pushes[i])
            });
            // What the supports must still bear goes through the soft body too, though it touches at fewer vertices.
            let rest = (weight - pushes.iter().sum::<f32>()).max(0.0) / 4.0;
            let pushes = pushes.map(|push| push + rest);
            let total: f32 = pushes.iter().sum();
            for (((corner, _), push), old) in corners.into_iter().zip(pushes).zip(&mut frictions) {
                let pull = limited(pull * (push / total.max(1e-30)), (first + second) * push);
                let slip = (sides[0].at(corner) - sides[1].at(corner))
                    .reject_from_normalized(normal)
                    .normalize_or_zero();
                let wanted = old[0] + slip * needed(&sides, corner, slip, 0.0);
                let on_owner = limited(pull - limited(pull - wanted, second * push), first * push);
                let new = [on_owner, pull - on_owner];
                for side in 0..2 {
                    sides[side].apply(corner, new[side] - old[side]);
                    change += new[side].distance(old[side]);
                }
                *old = new;
            }
            if change <= SETTLED * total {
                break;
            }
        }
        let (push, friction) = (
            pushes.iter().sum::<f32>().max(weight),
            frictions.iter().map(|it| it[0]).sum::<Vec3>(),
        );

        // Positions go back as velocities did, and then take up what is left of the overlap.
        let impulses = sides.map(|side| side.wrench);
        for side in &mut sides {
            side.wrench = scaled(side.wrench, h);
            side.motion = side.mobility.free(side.wrench);
        }
        pushes = pushes.map(|push| push * h);
        for _ in 0..PINCH_ITERATIONS {
            let change = (0..4).fold(0.0, |change, i| {
                change + press(&mut sides, corners[i].0, normal, corners[i].1, &mut pushes[i])
            });
            if change <= SETTLED * pushes.iter().sum::<f32>() {
                break;
            }
        }
        for (index, (side, impulse)) in
            [Some(owner), other.filter(|_| yields)].into_iter().zip(sides.iter().zip(impulses))
        {
            let Some(index) = index else { continue };
            let (rigid, motion) = (&self.coupling.rigids[index], &mut *self.motions[index].write());
            let (mobility, supports) = (
                Mobility::new(rigid, motion.now.turn, AddedMass::NONE),
                self.support_points(rigid),
            );
            let loaded = if is_relieved { 0.0 } else { h };
            motion.disturb(
                mobility.respond(side.wrench, supports, loaded * h),
                mobility.respond(impulse, supports, loaded),
            );
        }
        (sums.key, push / sums.count, friction / sums.count)
    }
}
