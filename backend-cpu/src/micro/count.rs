//! Counts a kernel's operations, by running it on a lane that keeps a tally.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use pliant_core::internal::{self, Input};
use pliant_core::{ConstraintKind, SoftBodySharedSettings};

use crate::constraint::{HEXAHEDRON_PARTS, Kernel, KernelWork, StepContext};
use crate::constraint::{solve_element, solve_hexahedron, with_kernel};
use crate::lanes::{Lanes, Point, Quaternion, Vector};
use crate::rod::kernels::{Prediction, solve_joint, solve_segment};
use crate::solver::Integrator;

/// A count of operations. Negation is free, and so are loads and stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operations {
    /// All operations but divisions and square roots.
    pub simple: u32,
    /// Divisions.
    pub divisions: u32,
    /// Square roots.
    pub roots: u32,
}

thread_local!(static TALLY: Cell<Operations> = Cell::default());

fn tally(work: impl FnOnce()) -> Operations {
    TALLY.take();
    work();
    TALLY.take()
}

fn counted<T>(value: T, counter: fn(&mut Operations) -> &mut u32) -> T {
    let mut all = TALLY.get();
    *counter(&mut all) += 1;
    TALLY.set(all);
    value
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Counting(f32);

macro_rules! operators {
    ($($trait:ident::$method:ident is one of $counter:ident;)*) => {$(
        impl $trait for Counting {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                counted(Self(self.0.$method(other.0)), |all| &mut all.$counter)
            }
        }
    )*};
}

operators! {
    Add::add is one of simple;
    Sub::sub is one of simple;
    Mul::mul is one of simple;
    Div::div is one of divisions;
}

impl Neg for Counting {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Lanes for Counting {
    type Mask = bool;

    fn splat(value: f32) -> Self {
        Self(value)
    }

    fn sqrt(self) -> Self {
        counted(Self(self.0.sqrt()), |all| &mut all.roots)
    }

    fn abs(self) -> Self {
        counted(Self(self.0.abs()), |all| &mut all.simple)
    }

    fn min(self, other: Self) -> Self {
        counted(Self(self.0.min(other.0)), |all| &mut all.simple)
    }

    fn max(self, other: Self) -> Self {
        counted(Self(self.0.max(other.0)), |all| &mut all.simple)
    }

    fn less_than(self, other: Self) -> bool {
        counted(self.0 < other.0, |all| &mut all.simple)
    }

    fn select(mask: bool, yes: Self, no: Self) -> Self {
        counted(if mask { yes } else { no }, |all| &mut all.simple)
    }

    fn bits(mask: bool) -> u32 {
        mask.into()
    }

    fn gather(point: impl Fn(usize) -> Point) -> [Self; 4] {
        point(0).to_array().map(Self)
    }

    fn scatter(fields: [Self; 4], put: impl Fn(usize, Point)) {
        put(0, fields.map(|field| field.0).into());
    }
}

const ONE: Counting = Counting(1.0);
const CONTEXT: StepContext<Counting> =
    StepContext { h: Counting(1.0 / 300.0), is_first: true, is_only: true, compensation: 0.0 };

/// Counts the body's first constraint of a kind, at rest. It must exist, and must not be a tether.
pub fn of_constraint(shared: &SoftBodySharedSettings, kind: ConstraintKind) -> Operations {
    struct Solve([Vector<Counting>; 4]);
    impl KernelWork for Solve {
        fn run<K: Kernel<N>, const N: usize>(self) {
            let linearized = K::linearize(std::array::from_fn(|i| self.0[i]), [ONE; N], ONE);
            let delta_lambda = linearized.delta_lambda(ONE * ONE);
            (0..N).for_each(|i| _ = self.0[i] - linearized.gradients[i] * (ONE * delta_lambda));
        }
    }
    let vertices = shared.constraints(kind).get(0).expect("the body has one").vertices();
    let corner = |i: usize| shared.vertices()[vertices[i % vertices.len()] as usize].position();
    let corners = [0, 1, 2, 3].map(|i| Vector::splat(corner(i)));
    if kind != ConstraintKind::Tetrahedron {
        return tally(|| with_kernel(kind, Solve(corners)));
    }
    tally(|| {
        let points = corners.map(|corner| (corner, ONE));
        let moves = solve_element(points, constants(shared), &mut [Counting(0.0); 7], CONTEXT);
        (0..4).for_each(|i| _ = corners[i] - moves[i]);
    })
}

/// Counts the first cell of a block, at rest.
pub fn of_hexahedron(shared: &SoftBodySharedSettings) -> Operations {
    let constants = constants(shared);
    let corner = |i: usize| [0, 1, 2].map(|axis| (i >> axis & 1) as f32 * 0.25 / constants[axis].0);
    let points: [_; 8] = std::array::from_fn(|i| (Vector::splat(corner(i)), ONE));
    tally(|| {
        let mut strain = [Counting(0.0); HEXAHEDRON_PARTS];
        let moves = solve_hexahedron(points, constants, &mut strain, CONTEXT);
        (0..8).for_each(|i| _ = points[i].0 - moves[i]);
    })
}

fn constants<const N: usize>(shared: &SoftBodySharedSettings) -> [Counting; N] {
    let constants = internal::element_constants(shared, 0);
    std::array::from_fn(|index| Counting(constants[index]))
}

/// Counts turning a rod, and solving its segment and one joint.
pub fn of_rod() -> Operations {
    let (vector, rotation) = (Vector::splat([1.0; 3]), Quaternion::new((Vector::zero(), ONE)));
    tally(|| {
        let spin = Prediction { rotation, spin: vector }.spin_after(rotation, ONE);
        let prediction = Prediction::new(rotation, spin * ONE, ONE);
        prediction.scaled(prediction.rotation.inv_length());
        solve_segment([(vector, ONE); 2], rotation, [ONE; 3], ONE, None).1.normalized();
        _ = solve_joint([rotation; 2], [ONE; 8], ONE, None).map(Quaternion::normalized);
    })
}

/// Counts moving a vertex that touches nothing.
pub fn of_vertex() -> Operations {
    let (input, vector) = (Input::default(), Vector::splat([1.0; 3]));
    let integrator = Integrator::<Counting>::new(|_| &input);
    tally(|| {
        let velocity = integrator.corrected(vector, vector - Vector::zero());
        integrator.integrate([vector, velocity], velocity + integrator.gain, ONE);
    })
}
