//! A soft body, seen as a whole.

use glam::{DMat3, DVec3};

use super::body::Body;
use crate::convert::{narrow, widen};
use crate::{Element, Error};

/// The mass and motion of a body's free vertices together, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    mass: f32,
    centre: [f32; 3],
    inertia: [[f32; 3]; 3],
    velocity: [f32; 3],
    angular_momentum: [f32; 3],
}

impl MassProperties {
    /// For a body with these positions from `middle`, and these velocities.
    pub(crate) fn of(body: &Body, middle: DVec3, read: &[Vec<[f32; 3]>; 2]) -> Result<Self, Error> {
        let [positions, velocities] = read;
        let free =
            body.free_vertices().map(|(v, mass)| (mass, widen(positions[v]), widen(velocities[v])));
        let mass: f64 = free.clone().map(|(mass, ..)| mass).sum();
        if mass == 0.0 {
            return Err(Element::named("soft body").not_allowed("all its vertices are pinned"));
        }
        let centre = free.clone().map(|(m, position, _)| position * m).sum::<DVec3>() / mass;
        let mut inertia = DMat3::ZERO;
        let [mut momentum, mut angular_momentum] = [DVec3::ZERO; 2];
        for (m, position, velocity) in free {
            let lever = position - centre;
            let outer = DMat3::from_cols(lever * lever.x, lever * lever.y, lever * lever.z);
            inertia += (DMat3::IDENTITY * lever.length_squared() - outer) * m;
            momentum += velocity * m;
            angular_momentum += lever.cross(velocity) * m;
        }
        Ok(Self {
            mass: mass as f32,
            centre: narrow(middle + centre),
            inertia: inertia.as_mat3().to_cols_array_2d(),
            velocity: narrow(momentum / mass),
            angular_momentum: narrow(angular_momentum),
        })
    }

    /// The total mass, in kg.
    pub fn mass(&self) -> f32 {
        self.mass
    }

    /// The centre of mass, in m.
    #[doc(alias = "center_of_mass")]
    pub fn centre_of_mass(&self) -> [f32; 3] {
        self.centre
    }

    /// The tensor about the centre of mass, in kg m².
    pub fn inertia(&self) -> [[f32; 3]; 3] {
        self.inertia
    }

    /// The velocity of the centre of mass, in m/s.
    pub fn linear_velocity(&self) -> [f32; 3] {
        self.velocity
    }

    /// The angular momentum about the centre of mass, in N m s.
    pub fn angular_momentum(&self) -> [f32; 3] {
        self.angular_momentum
    }

    /// The spin that would give a rigid body that momentum, in rad/s. Vertices in a line have none
    /// about that line.
    pub fn angular_velocity(&self) -> [f32; 3] {
        let inertia = crate::collider::tensor(self.inertia);
        let trace = inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z;
        if trace == 0.0 {
            return [0.0; 3];
        }
        let inverse = (inertia / trace + DMat3::IDENTITY * 1e-5).inverse();
        narrow(inverse * widen(self.angular_momentum) / trace)
    }
}
