//! Spatial vectors, and the mass matrices that act on them. All are about a body's centre of mass.

use std::ops::{Add, AddAssign, Mul, Sub};

use pliant_core::Reaction;
use rapier3d::math::{Matrix, Rotation};
use rapier3d::prelude::{RigidBody, Vector};

/// A twist (a velocity or a small displacement) or a wrench (an impulse and its moment).
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Spatial {
    pub linear: Vector,
    pub angular: Vector,
}

impl Spatial {
    pub const ZERO: Self = Self { linear: Vector::ZERO, angular: Vector::ZERO };

    /// The wrench of `impulse` at `lever`.
    pub fn impulse_at(impulse: Vector, lever: Vector) -> Self {
        Self { linear: impulse, angular: lever.cross(impulse) }
    }

    /// This twist, about the point at `lever`.
    pub fn twist_at(self, lever: Vector) -> Self {
        Self { linear: self.linear + self.angular.cross(lever), ..self }
    }

    /// This wrench, about the point at `lever`.
    pub fn wrench_at(self, lever: Vector) -> Self {
        Self { angular: self.angular - lever.cross(self.linear), ..self }
    }

    /// The wrench and the displacement of a reaction whose collider has its centre of mass at `lever`.
    pub fn of_reaction(reaction: &Reaction, lever: Vector) -> [Self; 2] {
        let wrench = [reaction.impulse(), reaction.angular_impulse()].map(Vector::from);
        let shift = [reaction.translation(), reaction.rotation_vector()].map(Vector::from);
        [Self::from(wrench).wrench_at(-lever), Self::from(shift).twist_at(-lever)]
    }

    pub fn dot(self, other: Self) -> f32 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }

    pub fn basis() -> [Self; 6] {
        let (zero, [x, y, z]) = (Vector::ZERO, Vector::AXES);
        [[x, zero], [y, zero], [z, zero], [zero, x], [zero, y], [zero, z]].map(Self::from)
    }

    pub fn to_array(self) -> [f32; 6] {
        let Self { linear, angular } = self;
        [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
    }
}

impl From<[Vector; 2]> for Spatial {
    fn from([linear, angular]: [Vector; 2]) -> Self {
        Self { linear, angular }
    }
}

impl From<Spatial> for [Vector; 2] {
    fn from(spatial: Spatial) -> Self {
        [spatial.linear, spatial.angular]
    }
}

impl Add for Spatial {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl AddAssign for Spatial {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Spatial {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f32> for Spatial {
    type Output = Self;

    fn mul(self, scale: f32) -> Self {
        Self { linear: self.linear * scale, angular: self.angular * scale }
    }
}

/// An inverse mass matrix along the world's axes. It is zero for locked axes.
#[derive(Clone, Copy)]
pub(crate) struct Mobility {
    pub linear: Vector,
    pub angular: Matrix,
}

impl Mobility {
    pub const IMMOVABLE: Self = Self { linear: Vector::ZERO, angular: Matrix::ZERO };

    pub fn of(body: &RigidBody) -> Self {
        let mass = body.mass_properties();
        let [x, y, z] = Vector::AXES.map(|axis| mass.effective_world_inv_inertia * axis);
        Self { linear: mass.effective_inv_mass, angular: Matrix::from_cols(x, y, z) }
    }

    pub fn scaled(self, scale: f32) -> Self {
        Self { linear: self.linear * scale, angular: self.angular * scale }
    }

    pub fn twist(&self, wrench: Spatial) -> Spatial {
        Spatial { linear: self.linear * wrench.linear, angular: self.angular * wrench.angular }
    }

    /// 1 along and about the axes that are free, and otherwise 0.
    pub fn free_axes(&self) -> [Vector; 2] {
        let Matrix { x_axis, y_axis, z_axis } = self.angular;
        [self.linear, Vector::new(x_axis.x, y_axis.y, z_axis.z)]
            .map(|diagonal| Vector::select(diagonal.cmpgt(Vector::ZERO), Vector::ONE, Vector::ZERO))
    }

    /// The part of `twist` that is along and about free axes.
    pub fn free_part(&self, twist: Spatial) -> Spatial {
        let [linear, angular] = self.free_axes();
        Spatial { linear: twist.linear * linear, angular: twist.angular * angular }
    }
}

/// A body's mass properties, perhaps with point masses added.
#[derive(Clone, Copy)]
pub(crate) struct Inertia {
    pub mass: f32,
    /// The joint centre of mass, from the body's own.
    pub offset: Vector,
    /// The inertia tensor about that point.
    pub tensor: Matrix,
}

pub(crate) fn trace(matrix: Matrix) -> f32 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

impl Inertia {
    pub const NONE: Self = Self { mass: 0.0, offset: Vector::ZERO, tensor: Matrix::ZERO };

    /// The body's own, along its own axes.
    pub fn of(body: &RigidBody) -> Self {
        let mass = &body.mass_properties().local_mprops;
        // Rapier takes an inertia of zero for one that is infinite. The axes are then locked, and any will do.
        let tensor = match mass.inv_principal_inertia.min_element() > 0.0 {
            true => mass.reconstruct_inertia_matrix(),
            false => Matrix::IDENTITY * body.mass(),
        };
        Self { mass: body.mass(), offset: Vector::ZERO, tensor }
    }

    pub fn rotated(self, rotation: Rotation) -> Self {
        let axes = Matrix::from_quat(rotation);
        Self { offset: axes * self.offset, tensor: axes * self.tensor * axes.transpose(), ..self }
    }

    /// Adds `mass` at `lever`, by the parallel axis theorem.
    pub fn with_point(self, mass: f32, lever: Vector) -> Self {
        let (total, arm) = (self.mass + mass, lever - self.offset);
        let outer = Matrix::from_cols(arm * arm.x, arm * arm.y, arm * arm.z);
        let per_kg = Matrix::IDENTITY * arm.length_squared() - outer;
        let tensor = self.tensor + per_kg * (self.mass / total * mass);
        Self { mass: total, offset: self.offset + arm * (mass / total), tensor }
    }

    /// Adds `share` of a body whose centre of mass is at `lever`.
    pub fn with_body(self, body: Self, share: f32, lever: Vector) -> Self {
        let sum = self.with_point(body.mass * share, lever);
        Self { tensor: sum.tensor + body.tensor * share, ..sum }
    }

    /// About how far out its mass lies, in m.
    pub fn radius(&self) -> f32 {
        (trace(self.tensor) / self.mass).sqrt()
    }

    /// Whether the two are within about 5% of each other.
    pub fn is_near(&self, other: &Self) -> bool {
        (self.mass - other.mass).abs() <= 0.05 * self.mass
            && self.offset.distance(other.offset) <= 0.05 * self.radius()
            && self.tensor.abs_diff_eq(other.tensor, 0.02 * trace(self.tensor))
    }

    pub fn wrench(&self, twist: Spatial) -> Spatial {
        let Spatial { linear, angular } = twist.twist_at(self.offset);
        Spatial { linear: linear * self.mass, angular: self.tensor * angular }
            .wrench_at(-self.offset)
    }

    /// The twist that `wrench` gives a collider of this inertia, with these [free axes](Mobility::free_axes).
    pub fn twist(&self, wrench: Spatial, [along, about]: [Vector; 2]) -> Spatial {
        let Spatial { linear, angular } = wrench.wrench_at(self.offset);
        // Scaled to about 1, or the determinant of a small body would underflow.
        let scale = trace(self.tensor).recip();
        let [free, locked] = [about, 1.0 - about].map(Matrix::from_diagonal);
        let inverse = (free * (self.tensor * scale) * free + locked).inverse_or_zero() * scale;
        let twist = [linear * along / self.mass, inverse * (angular * about) * about];
        Spatial::from(twist).twist_at(-self.offset)
    }
}
