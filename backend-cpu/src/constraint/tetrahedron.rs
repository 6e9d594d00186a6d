//! Fixed co-rotated finite elements (Stomakhin and others, "Energetically consistent invertible
//! elasticity", 2012). With the deformation gradient `F` and its rotation `R`, the constraints are
//! the six parts of `C_shape = RᵀF - I`, and `C_volume = det F - 1`, whose gradient is `cof F`.
//!
//! They are solved as one block: in turn, or along one gradient, they would undo each other and chatter.

use pliant_core::internal::{BROKEN_VOLUME, MIN_COMPLIANCE};

use super::polar::{rotation_of, unturned};
use crate::lanes::{Lanes, Matrix, Vector};

/// What the elements of a pass have in common.
#[derive(Clone, Copy)]
pub(crate) struct StepContext<L> {
    /// The length of the substep, in s.
    pub h: L,
    /// Whether this is the substep's first iteration.
    pub is_first: bool,
    /// Whether it has no other.
    pub is_only: bool,
    /// See [`Relaxation`](pliant_core::internal::Relaxation). Of a tetrahedron, only the volume gets it.
    pub compensation: f32,
}

/// Solves one element, and returns minus its corners' corrections. `constants` are those of
/// [`RestData`](pliant_core::internal::RestData). `strain` is its state: `-α̃ λ` for each constraint.
#[inline(always)]
pub(crate) fn solve_element<L: Lanes>(
    corners: [(Vector<L>, L); 4],
    constants: [L; 12],
    strain: &mut [L; 7],
    StepContext { h, is_first, compensation, .. }: StepContext<L>,
) -> [Vector<L>; 4] {
    let [bx, by, bz, cx, cy, cz, dx, dy, dz, shear, bulk, damping] = constants;
    let [at_b, at_c, at_d] =
        [Vector::new(bx, by, bz), Vector::new(cx, cy, cz), Vector::new(dx, dy, dz)];
    let ([(a, wa), (b, wb), (c, wc), (d, wd)], one) = (corners, L::splat(1.0));
    let edges = Matrix::new(b - a, c - a, d - a);
    let deformation = Matrix::new(
        edges.times(Vector::new(bx, cx, dx)),
        edges.times(Vector::new(by, cy, dy)),
        edges.times(Vector::new(bz, cz, dz)),
    );
    let cofactors = deformation.cofactors();
    let volume = deformation.x.dot(cofactors.x);
    let rotation = rotation_of(deformation, cofactors, volume);

    // A damped spring equals a stiffer one that pulls towards a share of its last strain.
    let span = h + damping;
    if is_first {
        let kept = damping / span;
        for part in strain.iter_mut() {
            *part = *part * kept;
        }
    }
    let is_broken = L::splat(BROKEN_VOLUME).less_than((volume - one).abs());
    let bulk_modulus = L::select(is_broken, bulk.min(shear), bulk);
    let (shear, bulk) = (shear * (h * span), bulk_modulus * (h * span));

    // The shape's constraints, and the gradient of the volume's, in the element's frame.
    let (mut constraints, gradients) =
        (unturned(rotation, deformation), unturned(rotation, cofactors));
    for (index, constraint) in constraints.iter_mut().enumerate() {
        *constraint = if index < 3 { *constraint - one } else { *constraint } - strain[index];
    }

    // A Schur complement: eliminate each part of the shape, and then solve for the volume.
    let weights = weights([at_b + at_c + at_d, at_b, at_c, at_d], [wa, wb, wc, wd]);
    let (mut left, mut give) = ([one; 6], [one; 6]);
    let (mut mended, mut weight) = ([L::zero(); 2], [L::zero(); 2]);
    for part in 0..6 {
        let share = one / (one + shear * weights[part]);
        (left[part], give[part]) =
            (constraints[part] * share, gradients[part] * weights[part] * share);
        mended[part / 3] = mended[part / 3] + gradients[part] * (constraints[part] - left[part]);
        weight[part / 3] = weight[part / 3] + gradients[part] * give[part];
    }
    let whole = |[along, across]: [L; 2]| along + (across + across);
    // The share of the volume's compliance that the Gauss-Seidel iteration does not add by itself.
    let mut kept_share = one;
    if compensation > 0.0 {
        let mut mobility = [L::zero(); 2];
        for part in 0..6 {
            mobility[part / 3] =
                mobility[part / 3] + gradients[part] * gradients[part] * weights[part];
        }
        let added = bulk_modulus * (h * h * L::splat(compensation)) * whole(mobility);
        kept_share = (one - added).max(L::splat(MIN_COMPLIANCE));
    }
    let volume_constraint = volume - one - strain[6] * kept_share;
    let swollen = (volume_constraint - whole(mended)) / (kept_share + bulk * whole(weight));

    let (volume_lambda, mut stress) = (bulk * swollen, [one; 6]);
    for part in 0..6 {
        let gain = left[part] - volume_lambda * give[part];
        let shape_lambda = shear * gain;
        strain[part] = strain[part] + gain;
        stress[part] = shape_lambda + volume_lambda * gradients[part];
    }
    strain[6] = strain[6] + swollen;

    let [xx, yy, zz, xy, yz, zx] = stress;
    let push = Matrix::new(
        rotation.times(Vector::new(xx, xy, zx)),
        rotation.times(Vector::new(xy, yy, yz)),
        rotation.times(Vector::new(zx, yz, zz)),
    );
    let (b, c, d) = (push.times(at_b), push.times(at_c), push.times(at_d));
    [(b + c + d) * -wa, b * wb, c * wc, d * wd]
}

/// The generalised inverse mass of each part: how far its strain yields to the same part of the stress.
///
/// With the masses as built, no part moves another. With other masses, adding what it would move keeps
/// the solve from overshooting (Gershgorin).
#[inline(always)]
fn weights<L: Lanes>(gradients: [Vector<L>; 4], inv_masses: [L; 4]) -> [L; 6] {
    let (mut along, mut across) = (Vector::zero(), Vector::zero());
    for (gradient, inv_mass) in gradients.into_iter().zip(inv_masses) {
        let Vector { x, y, z } = gradient * inv_mass;
        along = along + Vector::new(x * gradient.x, y * gradient.y, z * gradient.z);
        across = across + Vector::new(x * gradient.y, y * gradient.z, z * gradient.x);
    }
    let (xy, yz, zx) = (across.x.abs(), across.y.abs(), across.z.abs());
    let (x, y, z) = (along.x + (xy + zx), along.y + (xy + yz), along.z + (yz + zx));
    let half = L::splat(0.5);
    [x, y, z, (x + y) * half, (y + z) * half, (z + x) * half]
}
