//! How a dynamic collider responds to an impulse, with its locked axes, attachments and support points.

use glam::{Mat3, Vec3};
use pliant_core::internal::{MAX_SUPPORTS, Rigid, SupportPoint};

/// A linear and an angular part: an impulse and its moment, or a velocity and a spin.
pub(crate) type Spatial = [Vec3; 2];

/// The mass that ball joints add to a rigid body, and its first and second moments.
#[derive(Clone, Copy)]
pub(super) struct AddedMass {
    mass: f32,
    moment: Vec3,
    inertia: Mat3,
}

/// The inverse of a 6 x 6 mass matrix, by its blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Mobility {
    linear: Vec3,
    moment: Vec3,
    angular: Mat3,
}

/// The matrix of a cross product with `v`.
fn skew(v: Vec3) -> Mat3 {
    Mat3::from_cols(v.cross(Vec3::X), v.cross(Vec3::Y), v.cross(Vec3::Z))
}

impl AddedMass {
    pub const NONE: Self = Self { mass: 0.0, moment: Vec3::ZERO, inertia: Mat3::ZERO };

    pub fn add(&mut self, mass: f32, lever: Vec3) {
        self.mass += mass;
        self.moment += lever * mass;
        self.inertia -= skew(lever) * skew(lever * mass);
    }
}

impl Mobility {
    /// The mobility of a rigid body that has rotated by `turn` since the step began.
    pub fn new(rigid: &Rigid, turn: Mat3, added_mass: AddedMass) -> Self {
        let (linear, lever) =
            (rigid.free_axes[0] / (rigid.mass + added_mass.mass), skew(added_mass.moment));
        let inertia = turn * rigid.inertia * turn.transpose() + added_mass.inertia;
        let inertia = inertia + lever * Mat3::from_diagonal(linear) * lever;
        // Scaled to about 1, or the determinant of a small body would underflow.
        let scale = (inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z).recip();
        let free = Mat3::from_diagonal(rigid.free_axes[1]);
        let locked = Mat3::from_diagonal(1.0 - rigid.free_axes[1]);
        let inverse = (free * (inertia * scale) * free + locked).inverse_or_zero();
        Self { linear, moment: added_mass.moment, angular: free * (inverse * scale) * free }
    }

    /// The motion that a wrench causes, without support points.
    pub fn free(&self, [impulse, moment]: Spatial) -> Spatial {
        let spin = self.angular * (moment - self.moment.cross(self.linear * impulse));
        [self.linear * (impulse + self.moment.cross(spin)), spin]
    }

    /// The inverse mass matrix of the point at `lever`, without support points.
    pub fn at_point(&self, lever: Vec3) -> Mat3 {
        let [x, y, z] = Vec3::AXES.map(|impulse| {
            let [linear, angular] = self.free([impulse, lever.cross(impulse)]);
            linear + angular.cross(lever)
        });
        Mat3::from_cols(x, y, z)
    }

    /// The motion that `wrench` causes, with the support points solved by projected Gauss-Seidel. A
    /// support point's load times `per_newton` is in the unit of the wrench. With 0, they have neither load nor friction.
    pub fn respond(&self, wrench: Spatial, supports: &[SupportPoint], per_newton: f32) -> Spatial {
        const ROUNDS: usize = 48;
        /// The tolerance, relative to the first iteration's largest change.
        const SETTLED: f32 = 1e-5;

        let (mut motion, mut totals, mut first) =
            (self.free(wrench), [Vec3::ZERO; MAX_SUPPORTS], 0.0f32);
        for _ in 0..ROUNDS {
            let mut largest = 0.0f32;
            for (&SupportPoint { lever, normal, friction, load, drag: spent }, total) in
                supports.iter().zip(&mut totals)
            {
                let at_point = |[linear, angular]: Spatial| linear + angular.cross(lever);
                let of = |impulse: Vec3| self.free([impulse, lever.cross(impulse)]);
                // The impulse along a unit `direction` that stops the point along it.
                let stop = |motion: Spatial, direction: Vec3| {
                    let inv_mass = direction.dot(at_point(of(direction)));
                    if inv_mass > 1e-20 { -direction.dot(at_point(motion)) / inv_mass } else { 0.0 }
                };
                let mut apply = |motion: &mut Spatial, impulse: Vec3| {
                    let [linear, angular] = of(impulse);
                    *motion = [motion[0] + linear, motion[1] + angular];
                    largest = largest.max(impulse.length());
                };
                let (held, load) = (total.dot(normal), load * per_newton);
                let friction = if per_newton > 0.0 { friction } else { 0.0 };
                let push = (held + stop(motion, normal)).max(-load);
                apply(&mut motion, normal * (push - held));
                let slip = at_point(motion).reject_from_normalized(normal).normalize_or_zero();
                let old = *total - normal * held;
                let drag = (old + slip * stop(motion, slip)).clamp_length_max(
                    (friction * (push + load) - spent.length() * per_newton).max(0.0),
                );
                apply(&mut motion, drag - old);
                *total = normal * push + drag;
            }
            first = first.max(largest);
            if largest <= first * SETTLED {
                break;
            }
        }
        motion
    }
}
