//! Co-rotated finite elements. The shape's error and the volume's are solved as one 2 x 2 block,
//! since each alone would undo much of the other.

use glam::Mat3;
use pliant_core::internal::{
    BROKEN_VOLUME, COUPLING, LONGEST_STEP, MOST_NEWTON_STEPS, nearest_rotation,
};

use super::TINY;
use crate::block::Row;
use crate::lanes::{Lanes, Matrix, Vector};

/// What the elements of a pass have in common.
#[derive(Clone, Copy)]
pub(crate) struct Pace<L> {
    /// The length of the substep, in s.
    pub h: L,
    /// Whether this is the substep's first iteration.
    pub is_first: bool,
}

/// Solves one element, and returns how far back its corners go. `constants` are those of
/// [`Finite`](pliant_core::internal::Finite), and `strain` is its state.
#[inline(always)]
pub(crate) fn solve_element<L: Lanes>(
    corners: [(Vector<L>, L); 4],
    constants: [L; 9],
    strain: &mut [L; 7],
    Pace { h, is_first }: Pace<L>,
) -> [Vector<L>; 4] {
    let ([xx, xy, xz, yy, yz, zz, shear, bulk, damping], one) = (constants, L::splat(1.0));
    let [(a, wa), (b, wb), (c, wc), (d, wd)] = corners;
    let (ab, ac, ad) = (b - a, c - a, d - a);
    let gradient = Matrix::new(ab * xx, ab * xy + ac * yy, ab * xz + ac * yz + ad * zz);
    let cofactors = gradient.cofactors();
    let volume = gradient.x.dot(cofactors.x);
    let rotation = rotation_of(gradient, cofactors, volume);

    // With a dashpot beside it, the spring is stiffer, and pulls towards a share of its last strain.
    let span = h + damping;
    if is_first {
        let kept = damping / span;
        for part in strain.iter_mut() {
            *part = *part * kept;
        }
    }
    let errors = [
        rotation.x.dot(gradient.x) - one - strain[0],
        rotation.y.dot(gradient.y) - one - strain[1],
        rotation.z.dot(gradient.z) - one - strain[2],
        rotation.x.dot(gradient.y) - strain[3],
        rotation.y.dot(gradient.z) - strain[4],
        rotation.z.dot(gradient.x) - strain[5],
    ];
    let [exx, eyy, ezz, exy, eyz, ezx] = errors;
    let (along, across) = (Vector::new(exx, eyy, ezz), Vector::new(exy, eyz, ezx));
    let squared = along.length_squared() + L::splat(2.0) * across.length_squared() + L::splat(TINY);
    let swelling = volume - one - strain[6];
    let is_broken = L::splat(BROKEN_VOLUME).less_than((volume - one).abs());
    let bulk = L::select(is_broken, bulk.min(shear), bulk);

    // The gradients of both errors, the first times its error.
    let unturned = Matrix::new(
        rotation.times(Vector::new(exx, exy, ezx)),
        rotation.times(Vector::new(exy, eyy, eyz)),
        rotation.times(Vector::new(ezx, eyz, ezz)),
    );
    let inverse = [xx, xy, xz, yy, yz, zz];
    let (shape, size) = (at_corners(unturned, inverse), at_corners(cofactors, inverse));
    let masses = [wa, wb, wc, wd];
    let (shear, bulk) = (shear * (h * span), bulk * (h * span));
    let own = shear * weight(shape, shape, masses);
    let other = one + bulk * weight(size, size, masses);
    let mutual = weight(shape, size, masses) * L::splat(COUPLING);

    let scale = one / ((own + squared) * other - (shear * mutual) * (bulk * mutual));
    // The share of the shape's error that is left as strain, and the volume's error that is left.
    let mut left = (squared * other - bulk * mutual * swelling) * scale;
    let mut swollen = (swelling * (own + squared) - shear * mutual * squared) * scale;

    let change = (swelling - swollen) * (swelling - swollen);
    let room = cofactors.length_squared() * L::splat(LONGEST_STEP * LONGEST_STEP) + L::splat(1e-6);
    let is_far = room.less_than(change);
    if L::any(is_far) {
        let share = L::select(is_far, (room / change).sqrt(), one);
        (left, swollen) = (left * share, swollen * share);
    }
    for (part, error) in strain.iter_mut().zip(errors) {
        *part = *part + left * error;
    }
    strain[6] = strain[6] + swollen;

    let (shear, bulk) = (shear * left, bulk * swollen);
    let mut moves = shape;
    for i in 0..4 {
        moves[i] = shape[i] * (shear * masses[i]) + size[i] * (bulk * masses[i]);
    }
    moves
}

/// A gradient by `F`, as gradients by the corners.
#[inline(always)]
fn at_corners<L: Lanes>(by: Matrix<L>, [xx, xy, xz, yy, yz, zz]: [L; 6]) -> [Vector<L>; 4] {
    let (b, c, d) = (by.times(Vector::new(xx, xy, xz)), by.y * yy + by.z * yz, by.z * zz);
    [-(b + c + d), b, c, d]
}

#[inline(always)]
fn weight<L: Lanes>(a: [Vector<L>; 4], b: [Vector<L>; 4], inv_masses: [L; 4]) -> L {
    (inv_masses[0] * a[0].dot(b[0]) + inv_masses[1] * a[1].dot(b[1]))
        + (inv_masses[2] * a[2].dot(b[2]) + inv_masses[3] * a[3].dot(b[3]))
}

/// The nearest proper rotation, without a decomposition.
///
/// The sum of the signed stretches is the largest root of a quartic in the invariants, and the
/// rotation is its gradient (Lin and others, "Isotropic ARAP energy using Cauchy-Green invariants").
#[inline(always)]
fn rotation_of<L: Lanes>(gradient: Matrix<L>, cofactors: Matrix<L>, volume: L) -> Matrix<L> {
    let Matrix { x, y, z } = gradient;
    let (xx, yy, zz) = (x.length_squared(), y.length_squared(), z.length_squared());
    let (two, four) = (L::splat(2.0), L::splat(4.0));
    let (lengths, areas, volume) = (xx + yy + zz, four * cofactors.length_squared(), two * volume);

    // From above, Newton's steps fall straight to that root. A few percent of strain need one.
    let mut sum = (L::splat(3.0) * lengths).sqrt();
    let (settled, least_slope) =
        (L::splat(3e-4) * sum, L::splat(0.03) * lengths * sum + L::splat(TINY));
    let mut step = sum;
    for _ in 0..MOST_NEWTON_STEPS {
        let excess = sum * sum - lengths;
        let value = excess * excess - areas - four * volume * sum;
        let next = value / (four * (sum * excess - volume).max(least_slope));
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
        (gradient.times(Vector::new(mean - xx, -xy, -zx)) + cofactors.x * sum) * scale,
        (gradient.times(Vector::new(-xy, mean - yy, -yz)) + cofactors.y * sum) * scale,
        (gradient.times(Vector::new(-zx, -yz, mean - zz)) + cofactors.z * sum) * scale,
    );
    // Near a point, a line or a mirror image the root is double, and that quotient is noise.
    let is_unclear = slope.less_than(least_slope);
    if !L::any(is_unclear) {
        return rotation;
    }
    let rows: [Row; 9] = Default::default();
    for (row, part) in rows.iter().zip(gradient.to_array()) {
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
