//! The hexahedron of `pliant_core::solid`: the energy of a tetrahedron for the cell's mean
//! deformation, and springs on its hourglass modes.
//!
//! A *mode* is the sum of the corners, each times its signs along some axes. With equal masses no mode
//! moves another, so each is solved alone. The lightest corner stands for all, which keeps that from
//! overshooting. The volume comes last, with the true masses: it is by far the stiffest part of rubber.

use pliant_core::internal::{BROKEN_VOLUME, FOLDED_STRAIN, MIN_COMPLIANCE};
use pliant_core::internal::{BROKEN_XYZ_SHARE, XYZ_SHARE};

use super::polar::{rotation_of, unturned};
use super::tetrahedron::StepContext;
use crate::lanes::{Lanes, Matrix, Vector};

/// The numbers of its state that are in use, counted through its tetrahedra's strains.
pub(crate) const HEXAHEDRON_PARTS: usize = 17;
const VOLUME: usize = 6;
const BENDS: [usize; 2] = [7, 10];
const TWISTS: usize = 14;

/// One end of each diagonal. The other is 7 less this.
const ENDS: [usize; 4] = [7, 1, 2, 4];

/// Solves one element, and returns minus its corners' corrections. `constants` are those of
/// [`HexahedronData`](pliant_core::internal::HexahedronData).
#[inline(always)]
pub(crate) fn solve_hexahedron<L: Lanes>(
    corners: [(Vector<L>, L); 8],
    constants: [L; 7],
    strain: &mut [L; HEXAHEDRON_PARTS],
    StepContext { h, is_first, is_only, compensation }: StepContext<L>,
) -> [Vector<L>; 8] {
    let ([gx, gy, gz, shear, bulk, young, damping], one) = (constants, L::splat(1.0));
    let ([x, y, z, xyz], [yz, zx, xy]) = modes(corners);
    let deformation = Matrix::new(x * gx, y * gy, z * gz);
    let cofactors = deformation.cofactors();
    let volume = deformation.x.dot(cofactors.x);
    let rotation = rotation_of(deformation, cofactors, volume);
    let Matrix { x: u, y: v, z: w } = rotation;

    // A damped spring equals a stiffer one that pulls towards a share of its last strain.
    let span = h + damping;
    if is_first {
        let kept = damping / span;
        for part in strain.iter_mut() {
            *part = *part * kept;
        }
    }
    let (mut largest, mut total) = (corners[0].1, corners[0].1);
    for corner in &corners[1..] {
        (largest, total) = (largest.max(corner.1), total + corner.1);
    }
    let (bound, impulse, squared) = (largest * L::splat(8.0), h * span, h * h);
    // The compliance that the bound adds is taken off too, unless further iterations remove it.
    let excess = if is_only { bound - total } else { L::zero() };
    let added = squared * (excess + total * L::splat(compensation));
    let weights = [added, bound * impulse];

    let squares = [gx * gx, gy * gy, gz * gz];
    let mut shape = unturned(rotation, deformation);
    let mut bends = [[u.dot(xy), v.dot(yz), w.dot(zx)], [u.dot(zx), v.dot(xy), w.dot(yz)]];
    let mut twists = [u.dot(yz), v.dot(zx), w.dot(xy)];
    let (mut bent, warp) = (L::zero(), twists[0] + twists[1] + twists[2]);
    for i in 0..3 {
        bent = bent + (bends[0][i] * bends[0][i] + bends[1][i] * bends[1][i]) * squares[i];
        let along = Spring::new(shear * squares[i], weights);
        shape[i] = along.gain(shape[i] - one, &mut strain[i]) * (shear * impulse);
        let mean = shear * (squares[i] + squares[(i + 1) % 3]) * L::splat(0.5);
        let across = Spring::new(mean, weights);
        shape[3 + i] = across.gain(shape[3 + i], &mut strain[3 + i]) * (shear * impulse);
        // The shear energy is half that of the twists one by one, plus a spring on their sum, the `warp`.
        let (k, stiffness) = ((i + 2) % 3, mean * L::splat(1.0 / 6.0));
        let twist = Spring::new(stiffness, weights);
        twists[k] = twist.gain(twists[k], &mut strain[TWISTS + k]) * (stiffness * impulse);
        let stiffness = young * squares[i] * L::splat(1.0 / 3.0);
        let bend = Spring::new(stiffness, weights);
        for (bends, first) in bends.iter_mut().zip(BENDS) {
            bends[i] = bend.gain(bends[i], &mut strain[first + i]) * (stiffness * impulse);
        }
    }
    let is_folded = L::splat(FOLDED_STRAIN * FOLDED_STRAIN).less_than(bent);
    let is_broken = L::splat(BROKEN_VOLUME).less_than((volume - one).abs()) | is_folded;
    // These two springs keep no state, so they act once in a substep, and only the solver damps them.
    let once = if is_first { squared } else { L::zero() };
    let stiffness = shear * squares[0].min(squares[1]).min(squares[2]) * once * L::splat(1.0 / 6.0);
    let warp = warp * (stiffness / (one + L::splat(3.0) * stiffness * bound));
    let twists = [twists[0] + warp, twists[1] + warp, twists[2] + warp];
    let share = L::select(is_broken, L::splat(BROKEN_XYZ_SHARE), L::splat(XYZ_SHARE));
    let stiffness = young * (squares[0] + squares[1] + squares[2]) * (once * share);
    let push = xyz * (stiffness / (one + stiffness * bound));

    let ([xx, yy, zz, xy, yz, zx], [next, last]) = (shape, bends);
    let mut odd = spread([
        rotation.times(Vector::new(xx, xy, zx)) * gx,
        rotation.times(Vector::new(xy, yy, yz)) * gy,
        rotation.times(Vector::new(zx, yz, zz)) * gz,
    ]);
    let even = spread([
        rotation.times(Vector::new(twists[0], next[1], last[2])),
        rotation.times(Vector::new(last[0], twists[1], next[2])),
        rotation.times(Vector::new(next[0], last[1], twists[2])),
    ]);

    let gradients = spread([cofactors.x * gx, cofactors.y * gy, cofactors.z * gz]);
    let (mut constraint, mut weight) = (volume - one, L::zero());
    for (n, end) in ENDS.into_iter().enumerate() {
        let (near, far, gradient) = (corners[end].1, corners[7 - end].1, gradients[n]);
        odd[n] = odd[n] + push;
        constraint = constraint
            - (gradient.dot(odd[n]) * (near + far) + gradient.dot(even[n]) * (near - far));
        weight = weight + gradient.length_squared() * (near + far);
    }
    let bulk = L::select(is_broken, L::select(is_folded, L::zero(), bulk.min(shear)), bulk);
    let spring = Spring::new(bulk * weight, [squared * L::splat(compensation), impulse]);
    let lambda = spring.gain(constraint, &mut strain[VOLUME]) * (bulk * impulse);

    let mut moves = [Vector::zero(); 8];
    for (n, end) in ENDS.into_iter().enumerate() {
        let odd = odd[n] + gradients[n] * lambda;
        moves[end] = (even[n] + odd) * corners[end].1;
        moves[7 - end] = (even[n] - odd) * corners[7 - end].1;
    }
    moves
}

/// One constraint, whose state is the strain that accounts for its force.
struct Spring<L> {
    /// The share of its compliance that the solver does not add by itself.
    kept: L,
    scale: L,
}

impl<L: Lanes> Spring<L> {
    /// `added` is the compliance that the solver adds, and `give` how far the strain yields to a unit of gain.
    /// Both are for a unit of `stiffness`.
    #[inline(always)]
    fn new(stiffness: L, [added, give]: [L; 2]) -> Self {
        let kept = (L::splat(1.0) - stiffness * added).max(L::splat(MIN_COMPLIANCE));
        Self { kept, scale: L::splat(1.0) / (kept + stiffness * give) }
    }

    /// Advances `strain`, and returns its gain.
    #[inline(always)]
    fn gain(&self, constraint: L, strain: &mut L) -> L {
        let gain = (constraint - *strain * self.kept) * self.scale;
        *strain = *strain + gain;
        gain
    }
}

/// The modes x, y, z and xyz, and then yz, zx and xy. Only differences are summed, which round less.
#[inline(always)]
fn modes<L: Lanes>(corners: [(Vector<L>, L); 8]) -> ([Vector<L>; 4], [Vector<L>; 3]) {
    let [p0, p1, p2, p3, p4, p5, p6, p7] = [
        corners[0].0,
        corners[1].0,
        corners[2].0,
        corners[3].0,
        corners[4].0,
        corners[5].0,
        corners[6].0,
        corners[7].0,
    ];
    let (d, dx, dy, dz) = (p7 - p0, p1 - p6, p2 - p5, p4 - p3);
    let (sx, sy, sz) = ((p1 - p0) + (p6 - p7), (p2 - p0) + (p5 - p7), (p4 - p0) + (p3 - p7));
    let (sum, other_sum, rest, other_rest) = (d + dx, dy + dz, d - dx, dy - dz);
    (
        [sum - other_sum, rest + other_rest, rest - other_rest, sum + other_sum],
        [sx - (sy + sz), (sy - sz) - sx, (sz - sy) - sx],
    )
}

/// The sum of three vectors at each of the `ENDS`, each times that corner's sign along its axis.
#[inline(always)]
fn spread<L: Lanes>([x, y, z]: [Vector<L>; 3]) -> [Vector<L>; 4] {
    let (sum, difference) = (y + z, y - z);
    [x + sum, x - sum, difference - x, -difference - x]
}
