//! What makes a collider kinematic or dynamic.

use glam::DMat3;

use crate::convert::{narrow, widen};
use crate::{Collider, Element, Error, check};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Motion {
    pub linear_velocity: [f32; 3],
    pub angular_velocity: [f32; 3],
    pub mass: Option<f32>,
    pub centre_of_mass: Option<[f32; 3]>,
    pub inertia: Option<[[f32; 3]; 3]>,
    pub locked_translations: [bool; 3],
    pub locked_rotations: [bool; 3],
    /// Linear and angular.
    pub acceleration: Option<[[f32; 3]; 2]>,
    pub supports: Vec<Support>,
}

/// A point at which the ground, in another engine, holds a dynamic collider up.
///
/// Colliders never touch each other, so without it a heavy soft body would push a light box through
/// that engine's floor. Supports resist only what soft bodies add to the collider's own motion.
#[doc(alias = "external_contact")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    pub(crate) point: [f32; 3],
    pub(crate) normal: [f32; 3],
    pub(crate) friction: f32,
    pub(crate) load: f32,
    pub(crate) drag: [f32; 3],
}

impl Support {
    /// A contact at `point` (m, in world space), whose `normal` points at the collider. That must
    /// not be zero, and need not have unit length.
    pub fn new(point: impl Into<[f32; 3]>, normal: impl Into<[f32; 3]>) -> Self {
        Self {
            point: point.into(),
            normal: normal.into(),
            friction: 0.0,
            load: 0.0,
            drag: [0.0; 3],
        }
    }

    /// Sets the contact's friction coefficient (0 or more, default 0).
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// Sets the force that already presses the contact together (N, 0 or more, default 0). A soft
    /// body must pull harder to lift the collider, and beat its friction to shift it.
    #[must_use]
    pub fn with_load(self, load: f32) -> Self {
        Self { load, ..self }
    }

    /// Sets the force of friction that the ground already exerts on the collider here (N, default zero).
    /// A soft body that gets between the two takes over this force and the load.
    #[must_use]
    pub fn with_drag(self, drag: impl Into<[f32; 3]>) -> Self {
        Self { drag: drag.into(), ..self }
    }

    getters! {
        /// Where it is, in m.
        point: [f32; 3];
        /// Its direction, towards the collider.
        normal: [f32; 3];
        /// Its friction coefficient.
        friction: f32;
        /// The force that already presses it, in N.
        load: f32;
        /// The friction that already acts, in N.
        drag: [f32; 3];
    }
}

impl Collider {
    /// Sets the velocity of the centre of mass (m/s, default zero). Without a mass, the collider is
    /// then kinematic: it keeps this velocity whatever it meets.
    #[must_use]
    pub fn with_linear_velocity(mut self, velocity: impl Into<[f32; 3]>) -> Self {
        self.motion.linear_velocity = velocity.into();
        self
    }

    /// Sets the spin about the centre of mass (rad/s about each world axis, default zero).
    #[must_use]
    pub fn with_angular_velocity(mut self, velocity: impl Into<[f32; 3]>) -> Self {
        self.motion.angular_velocity = velocity.into();
        self
    }

    /// Makes the collider dynamic, with this mass (kg, above 0). It then falls, and soft bodies push
    /// and pull it. Other colliders do not. The default is `None`.
    #[doc(alias = "dynamic")]
    #[must_use]
    pub fn with_mass(mut self, mass: impl Into<Option<f32>>) -> Self {
        self.motion.mass = mass.into();
        self
    }

    /// Sets the centre of mass (m, from the position, along the collider's axes). By default it is
    /// the shape's for a dynamic collider, and the position for a kinematic one.
    #[doc(alias = "with_center_of_mass")]
    #[must_use]
    pub fn with_centre_of_mass(mut self, centre: impl Into<[f32; 3]>) -> Self {
        self.motion.centre_of_mass = Some(centre.into());
        self
    }

    /// Sets the inertia tensor about the centre of mass (kg m², along the collider's axes, symmetric and
    /// positive definite). The default is that of the shape at even density, with a mesh as a thin shell.
    #[must_use]
    pub fn with_inertia(mut self, tensor: [[f32; 3]; 3]) -> Self {
        self.motion.inertia = Some(tensor);
        self
    }

    /// Keeps a dynamic collider's velocity along these world axes as it is (default none).
    #[must_use]
    pub fn with_locked_translations(mut self, axes: [bool; 3]) -> Self {
        self.motion.locked_translations = axes;
        self
    }

    /// Keeps a dynamic collider's spin about these world axes as it is (default none).
    #[must_use]
    pub fn with_locked_rotations(mut self, axes: [bool; 3]) -> Self {
        self.motion.locked_rotations = axes;
        self
    }

    /// Sets what a dynamic collider gains without soft bodies (m/s² and rad/s²), in place of gravity.
    /// Another engine passes the effect of its own gravity, contacts and joints here.
    #[must_use]
    pub fn with_acceleration(
        mut self,
        linear: impl Into<[f32; 3]>,
        angular: impl Into<[f32; 3]>,
    ) -> Self {
        self.motion.acceleration = Some([linear.into(), angular.into()]);
        self
    }

    /// Sets where another engine's ground holds a dynamic collider (at most 8, default none).
    ///
    /// Set them anew before each step. Otherwise they slide along with the collider. A step drops each
    /// that the collider leaves or sinks into at over 1 cm/s, and all if it turns at over 0.1 rad/s.
    #[must_use]
    pub fn with_supports(mut self, supports: impl IntoIterator<Item = Support>) -> Self {
        self.motion.supports = supports.into_iter().collect();
        self
    }

    getters! {
        /// The velocity of the centre of mass, in m/s.
        linear_velocity: [f32; 3] = motion.linear_velocity;
        /// The spin about each world axis, in rad/s.
        angular_velocity: [f32; 3] = motion.angular_velocity;
        /// The mass in kg, if the collider is dynamic.
        mass: Option<f32> = motion.mass;
        /// The centre of mass in m, if it was set.
        #[doc(alias = "center_of_mass")]
        centre_of_mass: Option<[f32; 3]> = motion.centre_of_mass;
        /// The inertia tensor in kg m², if it was set.
        inertia: Option<[[f32; 3]; 3]> = motion.inertia;
        /// The world axes along which its velocity is kept.
        locked_translations: [bool; 3] = motion.locked_translations;
        /// The world axes about which its spin is kept.
        locked_rotations: [bool; 3] = motion.locked_rotations;
    }

    /// What it gains in place of gravity, in m/s².
    pub fn linear_acceleration(&self) -> Option<[f32; 3]> {
        self.motion.acceleration.map(|[linear, _]| linear)
    }

    /// Its angular acceleration without soft bodies, in rad/s².
    pub fn angular_acceleration(&self) -> Option<[f32; 3]> {
        self.motion.acceleration.map(|[_, angular]| angular)
    }

    /// Where another engine's ground holds it.
    pub fn supports(&self) -> &[Support] {
        &self.motion.supports
    }

    /// Whether it is kinematic or dynamic.
    pub(crate) fn is_moving(&self) -> bool {
        let Motion { linear_velocity, angular_velocity, mass, .. } = self.motion;
        mass.is_some() || [linear_velocity, angular_velocity] != [[0.0; 3]; 2]
    }
}

impl Motion {
    pub fn validate(&mut self, collider: Element) -> Result<(), Error> {
        collider.finite("linear velocity", self.linear_velocity)?;
        collider.finite("angular velocity", self.angular_velocity)?;
        collider.positive("mass", self.mass.unwrap_or(1.0))?;
        collider.finite("centre of mass", self.centre_of_mass.unwrap_or_default())?;
        let [linear, angular] = self.acceleration.unwrap_or_default();
        collider.finite("linear acceleration", linear)?;
        collider.finite("angular acceleration", angular)?;
        if let Some(inertia) = self.inertia {
            let expected = "symmetric and positive definite";
            collider.require(is_inertia(tensor(inertia)), "inertia", inertia, expected)?;
        }
        check::SUPPORTS.check(self.supports.len() as u64)?;
        for (index, support) in self.supports.iter_mut().enumerate() {
            let (element, normal) = (Element::at("support", index), widen(support.normal));
            element.finite("point", support.point)?;
            let is_usable = normal.try_normalize().is_some();
            element.require(is_usable, "normal", support.normal, "finite and not zero")?;
            element.non_negative("friction", support.friction)?;
            element.non_negative("load", support.load)?;
            element.finite("drag", support.drag)?;
            // One that comes back from the world keeps its bits.
            if (normal.length_squared() - 1.0).abs() > 1e-6 {
                support.normal = narrow(normal.normalize_or_zero());
            }
        }
        Ok(())
    }
}

pub(crate) fn tensor(columns: [[f32; 3]; 3]) -> DMat3 {
    DMat3::from_cols_array_2d(&columns.map(|column| column.map(f64::from)))
}

/// Whether `tensor` is symmetric and positive definite, by Sylvester's criterion.
fn is_inertia(tensor: DMat3) -> bool {
    let [[xx, xy, _], [_, yy, _], [.., zz]] = tensor.to_cols_array_2d();
    let is_symmetric = tensor.abs_diff_eq(tensor.transpose(), 1e-4 * (xx + yy + zz));
    tensor.is_finite()
        && is_symmetric
        && xx > 0.0
        && xx * yy > xy * xy
        && tensor.determinant() > 0.0
}
