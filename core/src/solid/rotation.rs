//! Rotations that are found from a matrix.

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};

/// How often [`nearest_rotation`] squares its matrix.
pub const SQUARINGS: u32 = 10;

/// The proper rotation that is nearest to any matrix, also a singular or a mirrored one.
///
/// Its quaternion is the top eigenvector of a symmetric matrix (Horn, "Closed-form solution of
/// absolute orientation using unit quaternions", 1987), which repeated squaring brings out.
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

/// A rotation whose columns are the eigenvectors of a symmetric matrix, by Jacobi's method.
pub(super) fn principal_axes(mut matrix: DMat3) -> DMat3 {
    let mut axes = DMat3::IDENTITY;
    for (p, q) in [(0, 1), (1, 2), (2, 0)].into_iter().cycle().take(15) {
        let (spread, mixed) = (matrix.col(q)[q] - matrix.col(p)[p], 2.0 * matrix.col(p)[q]);
        if mixed.abs() <= 1e-9 * (matrix.col(q)[q] + matrix.col(p)[p]) {
            continue;
        }
        let tangent = mixed / (spread + (spread * spread + mixed * mixed).sqrt().copysign(spread));
        let (cosine, mut turn) = ((1.0 + tangent * tangent).sqrt().recip(), DMat3::IDENTITY);
        *turn.col_mut(p) = (DVec3::AXES[p] - DVec3::AXES[q] * tangent) * cosine;
        *turn.col_mut(q) = (DVec3::AXES[q] + DVec3::AXES[p] * tangent) * cosine;
        (matrix, axes) = (turn.transpose() * matrix * turn, axes * turn);
    }
    axes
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

    #[test]
    fn principal_axes_make_a_matrix_diagonal() {
        let turn = DMat3::from_rotation_x(0.7) * DMat3::from_rotation_y(-1.0);
        for values in [[1.0, 2.0, 30.0], [13.0, 1.0, 1.0], [5.0, 0.0, 0.0], [0.0; 3]] {
            let matrix = turn * DMat3::from_diagonal(values.into()) * turn.transpose();
            let axes = principal_axes(matrix);
            let diagonal = axes.transpose() * matrix * axes;
            assert!(
                diagonal.y_axis.x.abs() + diagonal.z_axis.x.abs() + diagonal.z_axis.y.abs() < 1e-6,
                "{diagonal}"
            );
            approx::assert_abs_diff_eq!(axes.determinant(), 1.0, epsilon = 1e-12);
        }
    }
}
