//! A tetrahedron as backends solve it, and the state that it keeps.

use glam::{DMat3, DVec3, Mat3};

use super::rotation::{nearest_rotation, principal_axes};
use crate::convert::widen;
use crate::vertex::corners;
use crate::{Tetrahedron, Vertex};

/// Once an element's volume is off by this share, its `lambda` is at most `2 mu`. A nearly
/// incompressible one would otherwise rather stay tangled than lose volume on its way out.
pub const BROKEN_VOLUME: f32 = 0.2;
/// Compensation leaves an element at least this share of its compliance, so that its state still fades.
pub const MIN_COMPLIANCE: f32 = 0.05;

/// The most Newton steps for the sum of the stretches. Near a double root each only halves the
/// error.
pub const MAX_NEWTON_STEPS: u32 = 12;

/// The constants of one tetrahedron.
///
/// Its own frame has the principal axes of the sum, over its corners, of inverse mass times gradient
/// times gradient. In that frame each part of the stress changes only the same part of the strain.
/// Stored snapshots hold strains in it.
#[derive(Clone, Copy, Debug)]
pub struct RestData {
    /// The gradients of the barycentric weights of its last three corners, in 1/m.
    pub gradients: [[f32; 3]; 3],
    /// `2 mu V` and `lambda V`, in J.
    pub stiffness: [f32; 2],
    /// The ratio of viscosity to stiffness, in s.
    pub damping: f32,
}

/// The strain that accounts for a tetrahedron's last force, in its own frame: xx, yy, zz, xy, yz
/// and zx of `S - 1`, and then `det F - 1`.
///
/// Positions lag behind that by what the solver leaves undone. Damping acts on this, and so does not
/// soften a body at rest.
pub type Strain = [f32; 7];

/// How an element is deformed, from its own frame.
#[derive(Clone, Copy)]
pub(crate) struct Deformation {
    pub rotation: DMat3,
    /// The gradient is `rotation * stretch`.
    pub stretch: DMat3,
}

impl Deformation {
    pub(super) fn new(gradient: DMat3) -> Self {
        let rotation = nearest_rotation(gradient);
        Self { rotation, stretch: rotation.transpose() * gradient }
    }

    /// The strain that the element would have after a long time like this.
    pub(super) fn strain(&self) -> Strain {
        let [x, y, z] = (self.stretch - DMat3::IDENTITY).as_mat3().to_cols_array_2d();
        [x[0], y[1], z[2], x[1], y[2], z[0], (self.stretch.determinant() - 1.0) as f32]
    }
}

impl RestData {
    /// The tetrahedron's volume must be positive.
    pub(crate) fn new(tetrahedron: &Tetrahedron, vertices: &[Vertex]) -> Self {
        let edges = edges(corners(vertices, tetrahedron.vertices));
        let built = edges.inverse().transpose();
        let all = [-built * DVec3::ONE, built.x_axis, built.y_axis, built.z_axis];
        let mobility = all.into_iter().zip(tetrahedron.vertices).map(|(g, vertex)| {
            let inv_mass = f64::from(vertices[vertex as usize].inv_mass);
            DMat3::from_cols(g * g.x, g * g.y, g * g.z) * inv_mass
        });
        let volume = edges.determinant() / 6.0 * f64::from(tetrahedron.fill);
        Self {
            gradients: (principal_axes(mobility.sum()).transpose() * built)
                .as_mat3()
                .to_cols_array_2d(),
            stiffness: tetrahedron.material.moduli().map(|modulus| (modulus * volume) as f32),
            damping: tetrahedron.material.damping,
        }
    }

    /// All its numbers, in the order of the fields.
    pub fn to_array(&self) -> [f32; 12] {
        let ([[a, b, c], [d, e, f], [g, h, i]], [shear, bulk]) = (self.gradients, self.stiffness);
        [a, b, c, d, e, f, g, h, i, shear, bulk, self.damping]
    }

    /// The gradients of all four corners.
    pub(crate) fn all_gradients(&self) -> [DVec3; 4] {
        let [b, c, d] = self.gradients.map(widen);
        [-(b + c + d), b, c, d]
    }

    pub(super) fn deformation(&self, pose: [DVec3; 4]) -> Deformation {
        let gradients = Mat3::from_cols_array_2d(&self.gradients).as_dmat3();
        Deformation::new(edges(pose) * gradients.transpose())
    }
}

fn edges([a, b, c, d]: [DVec3; 4]) -> DMat3 {
    DMat3::from_cols(b - a, c - a, d - a)
}
