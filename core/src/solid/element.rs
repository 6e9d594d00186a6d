//! A tetrahedron as backends solve it, and the state that it keeps.

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};

use crate::Tetrahedron;

/// The block's off-diagonal terms are scaled by this. Where both errors pull the same way, a very stiff
/// block would otherwise be singular.
pub const COUPLING: f32 = 0.98;
/// Once an element's volume is off by this share, its `lambda` is at most `2 mu`. A nearly
/// incompressible one would otherwise rather stay tangled than lose volume on its way out.
pub const BROKEN_VOLUME: f32 = 0.2;
/// The most that one solve changes `F` to mend a volume, which is far from linear over more.
pub const LONGEST_STEP: f32 = 0.6;
/// For the sum of the stretches. Near a double root each step only halves the error.
pub const MOST_NEWTON_STEPS: u32 = 12;
/// Of the matrix in [`nearest_rotation`].
pub const SQUARINGS: u32 = 10;

/// The constants of one tetrahedron.
///
/// Its own frame has x along its first edge, and y in its first face. The matrix of its rest edges
/// is then upper triangular, and so is the inverse.
#[derive(Clone, Copy, Debug)]
pub struct Finite {
    /// Of that inverse, by rows: xx, xy, xz, yy, yz, zz. In 1/m.
    pub inverse: [f32; 6],
    /// `2 mu V` and `lambda V`, in J.
    pub stiffness: [f32; 2],
    /// In s.
    pub damping: f32,
}

/// The strain that accounts for a tetrahedron's last force, in its own frame: xx, yy, zz, xy, yz
/// and zx of `S - 1`, and then `det F - 1`.
///
/// Positions lag behind that by what the solver leaves undone. Damping acts on this, and so does not
/// soften a body at rest.
pub type Strain = [f32; 7];

/// How a tetrahedron is deformed, from its own frame.
pub(super) struct Deformation {
    pub rotation: DMat3,
    /// The gradient is `rotation * stretch`.
    pub stretch: DMat3,
}

impl Finite {
    /// `pose` must be positive.
    pub(super) fn new(tetrahedron: &Tetrahedron, pose: [DVec3; 4]) -> Self {
        let edges = edges(pose);
        let x = edges.x_axis.normalize();
        let z = x.cross(edges.y_axis).normalize();
        let inverse = (DMat3::from_cols(x, z.cross(x), z).transpose() * edges).inverse();
        let [x, y, z] = inverse.as_mat3().to_cols_array_2d();
        let volume = edges.determinant() / 6.0 * f64::from(tetrahedron.fill);
        Self {
            inverse: [x[0], y[0], z[0], y[1], z[1], z[2]],
            stiffness: tetrahedron.material.moduli().map(|modulus| (modulus * volume) as f32),
            damping: tetrahedron.material.damping,
        }
    }

    /// All its numbers, in the order of the fields.
    pub fn to_array(&self) -> [f32; 9] {
        let ([a, b, c, d, e, f], [shear, bulk]) = (self.inverse, self.stiffness);
        [a, b, c, d, e, f, shear, bulk, self.damping]
    }

    fn inverse(&self) -> DMat3 {
        let [xx, xy, xz, yy, yz, zz] = self.inverse.map(f64::from);
        DMat3::from_cols_array(&[xx, 0.0, 0.0, xy, yy, 0.0, xz, yz, zz])
    }

    /// The gradient of each corner's barycentric weight, in 1/m.
    pub(crate) fn gradients(&self) -> [DVec3; 4] {
        let [b, c, d] = [0, 1, 2].map(|row| self.inverse().row(row));
        [-(b + c + d), b, c, d]
    }

    pub(super) fn deformation(&self, pose: [DVec3; 4]) -> Deformation {
        let gradient = edges(pose) * self.inverse();
        let rotation = nearest_rotation(gradient);
        Deformation { rotation, stretch: rotation.transpose() * gradient }
    }

    /// What it would have after a long time in `pose`.
    pub(crate) fn strain(&self, pose: [DVec3; 4]) -> Strain {
        let stretch = self.deformation(pose).stretch;
        let [x, y, z] = (stretch - DMat3::IDENTITY).as_mat3().to_cols_array_2d();
        [x[0], y[1], z[2], x[1], y[2], z[0], (stretch.determinant() - 1.0) as f32]
    }
}

fn edges([a, b, c, d]: [DVec3; 4]) -> DMat3 {
    DMat3::from_cols(b - a, c - a, d - a)
}

/// The proper rotation that is nearest to any matrix, also a singular or a mirrored one.
///
/// Its quaternion is the top eigenvector of a symmetric matrix (Horn, "Closed-form solution of
/// absolute orientation using unit quaternions"), which repeated squaring brings out.
pub fn nearest_rotation(matrix: DMat3) -> DMat3 {
    let size = matrix.to_cols_array().iter().map(|x| x * x).sum::<f64>().sqrt();
    if !size.is_normal() {
        return DMat3::IDENTITY;
    }
    let [[xx, yx, zx], [xy, yy, zy], [xz, yz, zz]] = (matrix / size).to_cols_array_2d();
    let horn = DMat4::from_cols_array_2d(&[
        [xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, yy - xx - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, zz - xx - yy, yx - xy],
        [zy - yz, xz - zx, yx - xy, xx + yy + zz],
    ]);
    // No eigenvalue is below minus the root of 3.
    let mut power = horn + DMat4::IDENTITY * 1.75;
    let diagonal = |m: DMat4| DVec4::new(m.x_axis.x, m.y_axis.y, m.z_axis.z, m.w_axis.w);
    for _ in 0..SQUARINGS {
        power *= power;
        power /= diagonal(power).element_sum();
    }
    DMat3::from_quat(DQuat::from_vec4(power.col(diagonal(power).max_position()).normalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rotation_of_a_stretched_or_inverted_frame_is_found() {
        let (turn, axes) = (
            DMat3::from_rotation_x(2.5) * DMat3::from_rotation_y(-1.0),
            DMat3::from_rotation_z(0.4),
        );
        for stretches in [[1.0, 1.0, 1.0], [3.0, 0.2, 1.0], [1.0, 0.5, 0.0], [2.0, 1.0, -0.5]] {
            let stretch = axes * DMat3::from_diagonal(stretches.into()) * axes.transpose();
            assert!(nearest_rotation(turn * stretch).abs_diff_eq(turn, 1e-9), "{stretches:?}");
        }
    }
}
