//! One pass over the packets of a colour, which gathers, solves and scatters them.

use std::cell::Cell;
use std::ops::Range;

use pliant_core::internal::Input;

use super::kernels::{self, Prediction};
use super::packets::{Colour, JOINT_ROWS, SEGMENT_ROWS};
use crate::lanes::{Lanes, Point, Quaternion, Vector, vectorize};

// The rows of a packet of segments: the rotation before the constraints, the spin that led there,
// and the multiplier.
const PREDICTED: usize = 0;
const SPIN: usize = 4;
const MULTIPLIER: usize = 7;

/// What one pass over a body's rods works on.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub points: &'a [Cell<Point>],
    pub rotations: &'a [Cell<Point>],
    pub spins: &'a [Cell<Point>],
    pub rows: &'a [Cell<f32>],
    pub input: &'a Input,
    pub substep: u32,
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
    fn prediction<L: Lanes>(self) -> Prediction<L> {
        Prediction { rotation: self.quaternion(PREDICTED), spin: self.vector(SPIN) }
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

impl<'a> Pass<'a> {
    #[inline(always)]
    fn rows<L: Lanes>(self, colour: &Colour, packet: usize, count: usize) -> Rows<'a> {
        Rows(&self.rows[colour.first_row + packet * count * L::WIDTH..][..count * L::WIDTH])
    }

    pub fn solve_segments<L: Lanes>(self, colour: &Colour, packets: Range<usize>) {
        vectorize!(L, || {
            for packet in packets {
                self.solve_segment::<L>(colour, packet);
            }
        });
    }

    #[inline(always)]
    fn solve_segment<L: Lanes>(self, colour: &Colour, packet: usize) {
        let (width, rows) = (L::WIDTH, self.rows::<L>(colour, packet, SEGMENT_ROWS));
        let vertices = colour.vertices.of(self.points).part(2 * packet * width, 2 * width);
        let rods = colour.rods.of(self.rotations).part(packet * width, width);
        let frequency = L::splat(self.input.frequency);

        let mut rotation = Quaternion::new(rods.gather::<L>(0));
        if self.iteration == 0 {
            let spin = match self.substep {
                0 => colour.rods.of(self.spins).gather(packet * width).0,
                _ => rows.prediction().spin_after(rotation, frequency),
            };
            let damped = spin * L::splat(self.input.velocity_kept);
            let prediction = Prediction::new(rotation, damped, L::splat(self.input.h));
            let Prediction { rotation: turned, spin } =
                prediction.scaled(prediction.rotation.inv_length());
            rotation = turned;
            rows.set(PREDICTED, rotation.axis.join(rotation.real));
            rows.set(SPIN, [spin.x, spin.y, spin.z]);
        }

        let ends = [vertices.gather::<L>(0), vertices.gather::<L>(width)];
        let mut lambda = if self.iteration > 0 { rows.vector(MULTIPLIER) } else { Vector::zero() };
        let is_summed = self.input.iterations > 1;
        let sum = is_summed.then_some(&mut lambda);
        let ([a, b], rotation) =
            kernels::solve_segment(ends, rotation, values(colour, packet), frequency, sum);
        if is_summed {
            rows.set(MULTIPLIER, [lambda.x, lambda.y, lambda.z]);
        }
        let rotation = rotation.normalized();
        vertices.scatter(0, a, ends[0].1);
        vertices.scatter(width, b, ends[1].1);
        rods.scatter(0, rotation.axis, rotation.real);
    }

    pub fn solve_joints<L: Lanes>(self, colour: &Colour, packets: Range<usize>) {
        vectorize!(L, || {
            for packet in packets {
                self.solve_joint::<L>(colour, packet);
            }
        });
    }

    #[inline(always)]
    fn solve_joint<L: Lanes>(self, colour: &Colour, packet: usize) {
        let width = L::WIDTH;
        let rods = colour.rods.of(self.rotations).part(2 * packet * width, 2 * width);
        let (rows, frequency) =
            (self.rows::<L>(colour, packet, JOINT_ROWS), L::splat(self.input.frequency));
        let pair = [Quaternion::new(rods.gather::<L>(0)), Quaternion::new(rods.gather(width))];
        let mut lambda = if self.iteration > 0 {
            rows.quaternion(0)
        } else {
            Quaternion::new((Vector::zero(), L::zero()))
        };
        let is_summed = self.input.iterations > 1;
        let sum = is_summed.then_some(&mut lambda);
        let [first, second] = kernels::solve_joint(pair, values(colour, packet), frequency, sum);
        if is_summed {
            rows.set(0, lambda.axis.join(lambda.real));
        }
        let (first, second) = (first.normalized(), second.normalized());
        rods.scatter(0, first.axis, first.real);
        rods.scatter(width, second.axis, second.real);
    }

    pub fn keep_spins<L: Lanes>(self, colour: &Colour) {
        vectorize!(L, || {
            for packet in 0..colour.packets {
                let rotation = colour.rods.of(self.rotations).gather::<L>(packet * L::WIDTH);
                let rows = self.rows::<L>(colour, packet, SEGMENT_ROWS);
                let spin = rows
                    .prediction()
                    .spin_after(Quaternion::new(rotation), L::splat(self.input.frequency));
                colour.rods.of(self.spins).scatter(packet * L::WIDTH, spin, L::zero());
            }
        });
    }
}
