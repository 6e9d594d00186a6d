//! The polar decomposition `F = R S` of an element's deformation gradient.

use glam::Mat3;
use pliant_core::internal::{MAX_NEWTON_STEPS, nearest_rotation};

use super::TINY;
use crate::block::Row;
use crate::lanes::{Lanes, Matrix, Vector};

/// The parts of a matrix that is symmetric once `rotation` is taken off: xx, yy, zz, xy, yz and zx.
#[inline(always)]
pub(super) fn unturned<L: Lanes>(rotation: Matrix<L>, Matrix { x, y, z }: Matrix<L>) -> [L; 6] {
    let Matrix { x: u, y: v, z: w } = rotation;
    [u.dot(x), v.dot(y), w.dot(z), u.dot(y), v.dot(z), w.dot(x)]
}

/// The nearest proper rotation, without a decomposition.
///
/// The sum of the signed stretches is the largest root of a quartic in the invariants, and the rotation is
/// its gradient (Lin, Chitalu and Komura, "Isotropic ARAP energy using Cauchy-Green invariants", 2022).
#[inline(always)]
pub(super) fn rotation_of<L: Lanes>(
    deformation: Matrix<L>,
    cofactors: Matrix<L>,
    volume: L,
) -> Matrix<L> {
    let Matrix { x, y, z } = deformation;
    let (xx, yy, zz) = (x.length_squared(), y.length_squared(), z.length_squared());
    let (two, four) = (L::splat(2.0), L::splat(4.0));
    let (lengths, areas, volume) = (xx + yy + zz, four * cofactors.length_squared(), two * volume);

    // From above, Newton's steps fall straight to that root. A few percent of strain need one.
    let mut sum = (L::splat(3.0) * lengths).sqrt();
    let (settled, min_slope) =
        (L::splat(3e-4) * sum, L::splat(0.03) * lengths * sum + L::splat(TINY));
    let mut step = sum;
    for _ in 0..MAX_NEWTON_STEPS {
        let excess = sum * sum - lengths;
        let value = excess * excess - areas - four * volume * sum;
        let next = value / (four * (sum * excess - volume).max(min_slope));
        // A lane that has settled stays so, whatever the others need.
        step = L::select(settled.less_than(step), next, L::zero());
        sum = sum - step;
        if !L::any(settled.less_than(step)) {
            break;
        }
    }

    let slope = sum * (sum * sum - lengths) - volume;
    let scale = two / slope;
    let (xy, yz, zx) = (x.dot(y), y.dot(z), z.dot(x));
    let mean = (sum * sum + lengths) * L::splat(0.5);
    let rotation = Matrix::new(
        (deformation.times(Vector::new(mean - xx, -xy, -zx)) + cofactors.x * sum) * scale,
        (deformation.times(Vector::new(-xy, mean - yy, -yz)) + cofactors.y * sum) * scale,
        (deformation.times(Vector::new(-zx, -yz, mean - zz)) + cofactors.z * sum) * scale,
    );
    // Near a point, a line or a mirror image the root is double, and that quotient is noise.
    let is_unclear = slope.less_than(min_slope);
    if !L::any(is_unclear) {
        return rotation;
    }
    let rows: [Row; 9] = Default::default();
    for (row, part) in rows.iter().zip(deformation.to_array()) {
        row.store(0, part);
    }
    turn_rows(&rows, L::WIDTH);
    let mut parts = rotation.to_array();
    for (row, part) in rows.iter().zip(&mut parts) {
        *part = L::select(is_unclear, row.load(0), *part);
    }
    Matrix::from_array(parts)
}

/// Replaces the matrix in each of the first `lanes` by its nearest rotation.
#[cold]
fn turn_rows(rows: &[Row; 9], lanes: usize) {
    for lane in 0..lanes {
        let matrix = Mat3::from_cols_array(&rows.each_ref().map(|row| row.load(lane)));
        let parts = nearest_rotation(matrix.as_dmat3()).as_mat3().to_cols_array();
        rows.iter().zip(parts).for_each(|(row, part)| row.store(lane, part));
    }
}
