//! One body's rods as the passes see them: packets that are gathered and scattered.

use std::cell::Cell;
use std::ops::Range;

use super::kernels::Prediction;
use super::packets::{Colour, JOINT_ROWS, SEGMENT_ROWS};
use super::pass::{self, Ends, Joints, Multipliers, Segments};
use crate::body::Body;
use crate::lanes::{Lanes, Quaternion, Vector, vectorize};
use crate::solver::Integrator;

// The rows of a packet of segments: the rotation before the constraints, the spin that led there,
// and the multiplier.
const PREDICTED: usize = 0;
const SPIN: usize = 4;
const MULTIPLIER: usize = 7;

/// One colour of a body's rods, in one iteration.
#[derive(Clone, Copy)]
pub(super) struct Packets<'a> {
    pub body: &'a Body,
    pub colour: &'a Colour,
    pub rows: &'a [Cell<f32>],
    pub iteration: u32,
}

/// One packet's scratch memory.
#[derive(Clone, Copy)]
struct Rows<'a>(&'a [Cell<f32>]);

impl Rows<'_> {
    #[inline(always)]
    fn vector<L: Lanes>(self, row: usize) -> Vector<L> {
        Vector::new(self.get(row), self.get(row + 1), self.get(row + 2))
    }

    #[inline(always)]
    fn quaternion<L: Lanes>(self, row: usize) -> Quaternion<L> {
        Quaternion::new((self.vector(row), self.get(row + 3)))
    }

    #[inline(always)]
    fn get<L: Lanes>(self, row: usize) -> L {
        L::load(&self.0[row * L::WIDTH..])
    }

    #[inline(always)]
    fn set<L: Lanes, const N: usize>(self, first: usize, values: [L; N]) {
        for (row, value) in values.into_iter().enumerate() {
            value.store(&self.0[(first + row) * L::WIDTH..]);
        }
    }
}

/// A row for each of a packet's values.
#[inline(always)]
fn values<L: Lanes, const N: usize>(colour: &Colour, packet: usize) -> [L; N] {
    let (values, mut rows) =
        (&colour.values[N * packet * L::WIDTH..][..N * L::WIDTH], [L::zero(); N]);
    for (index, row) in rows.iter_mut().enumerate() {
        *row = L::from_slice(&values[index * L::WIDTH..]);
    }
    rows
}

impl<'a> Packets<'a> {
    pub fn solve_segments<L: Lanes>(mut self, packets: Range<usize>, substep: u32) {
        let input = &self.body.input;
        vectorize!(L, move || {
            if self.iteration == 0 {
                pass::predict::<L>(
                    &mut self,
                    packets.clone(),
                    substep == 0,
                    Integrator::new(|_| input),
                );
            }
            pass::solve_segments(&mut self, packets, L::splat(input.inv_h));
        });
    }

    pub fn solve_joints<L: Lanes>(mut self, packets: Range<usize>) {
        let inv_h = self.body.input.inv_h;
        vectorize!(L, move || pass::solve_joints(&mut self, packets, L::splat(inv_h)));
    }

    pub fn keep_spins<L: Lanes>(self) {
        vectorize!(L, || {
            for packet in 0..self.colour.packets {
                let spin = self.solved_spin(packet, L::splat(self.body.input.inv_h));
                self.colour.rods.of(&self.body.rods.spins).scatter(
                    packet * L::WIDTH,
                    spin,
                    L::zero(),
                );
            }
        });
    }

    #[inline(always)]
    fn rows<L: Lanes>(&self, packet: usize, count: usize) -> Rows<'a> {
        Rows(&self.rows[self.colour.first_row + packet * count * L::WIDTH..][..count * L::WIDTH])
    }

    #[inline(always)]
    fn gather_rotation<L: Lanes>(&self, register: usize) -> Quaternion<L> {
        Quaternion::new(self.colour.rods.of(&self.body.rods.rotations).gather(register * L::WIDTH))
    }

    #[inline(always)]
    fn scatter_rotation<L: Lanes>(&self, register: usize, rotation: Quaternion<L>) {
        let Quaternion { axis, real } = rotation.normalized();
        self.colour.rods.of(&self.body.rods.rotations).scatter(register * L::WIDTH, axis, real);
    }
}

impl<L: Lanes> Segments<L> for Packets<'_> {
    #[inline(always)]
    fn rotation(&self, packet: usize) -> Quaternion<L> {
        self.gather_rotation(packet)
    }

    #[inline(always)]
    fn spin(&self, packet: usize) -> Vector<L> {
        self.colour.rods.of(&self.body.rods.spins).gather(packet * L::WIDTH).0
    }

    #[inline(always)]
    fn prediction(&self, packet: usize) -> Prediction<L> {
        let rows = self.rows::<L>(packet, SEGMENT_ROWS);
        Prediction { rotation: rows.quaternion(PREDICTED), spin: rows.vector(SPIN) }
    }

    #[inline(always)]
    fn set_prediction(&mut self, packet: usize, prediction: Prediction<L>) {
        let Prediction { rotation, spin } = prediction.scaled(prediction.rotation.inv_length());
        let rows = self.rows::<L>(packet, SEGMENT_ROWS);
        rows.set(PREDICTED, rotation.axis.join(rotation.real));
        rows.set(SPIN, [spin.x, spin.y, spin.z]);
    }

    #[inline(always)]
    fn load(&self, packet: usize) -> (Ends<L>, Quaternion<L>, [L; 3]) {
        let (vertices, first) = (self.colour.vertices.of(&self.body.points), 2 * packet * L::WIDTH);
        let rotation = if self.iteration == 0 {
            self.prediction(packet).rotation
        } else {
            self.rotation(packet)
        };
        (
            [vertices.gather(first), vertices.gather(first + L::WIDTH)],
            rotation,
            values(self.colour, packet),
        )
    }

    #[inline(always)]
    fn store(&mut self, packet: usize, [a, b]: Ends<L>, rotation: Quaternion<L>) {
        let (vertices, first) = (self.colour.vertices.of(&self.body.points), 2 * packet * L::WIDTH);
        vertices.scatter(first, a.0, a.1);
        vertices.scatter(first + L::WIDTH, b.0, b.1);
        self.scatter_rotation(packet, rotation);
    }
}

impl<L: Lanes> Joints<L> for Packets<'_> {
    #[inline(always)]
    fn load(&self, packet: usize) -> ([Quaternion<L>; 2], [L; 8]) {
        let pair = [self.gather_rotation(2 * packet), self.gather_rotation(2 * packet + 1)];
        (pair, values(self.colour, packet))
    }

    #[inline(always)]
    fn store(&mut self, packet: usize, [first, second]: [Quaternion<L>; 2]) {
        self.scatter_rotation(2 * packet, first);
        self.scatter_rotation(2 * packet + 1, second);
    }
}

impl<L: Lanes> Multipliers<Vector<L>> for Packets<'_> {
    #[inline(always)]
    fn lambda(&self, packet: usize) -> Option<Vector<L>> {
        if self.iteration > 0 {
            return Some(self.rows::<L>(packet, SEGMENT_ROWS).vector(MULTIPLIER));
        }
        (self.body.input.iterations > 1).then_some(Vector::zero())
    }

    #[inline(always)]
    fn set_lambda(&mut self, packet: usize, lambda: Vector<L>) {
        self.rows::<L>(packet, SEGMENT_ROWS).set(MULTIPLIER, [lambda.x, lambda.y, lambda.z]);
    }
}

impl<L: Lanes> Multipliers<Quaternion<L>> for Packets<'_> {
    #[inline(always)]
    fn lambda(&self, packet: usize) -> Option<Quaternion<L>> {
        if self.iteration > 0 {
            return Some(self.rows::<L>(packet, JOINT_ROWS).quaternion(0));
        }
        (self.body.input.iterations > 1).then_some(Quaternion::new((Vector::zero(), L::zero())))
    }

    #[inline(always)]
    fn set_lambda(&mut self, packet: usize, lambda: Quaternion<L>) {
        self.rows::<L>(packet, JOINT_ROWS).set(0, lambda.axis.join(lambda.real));
    }
}
