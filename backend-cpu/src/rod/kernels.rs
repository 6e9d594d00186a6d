//! Equations 37 and 40 of Kugelstadt and Schömer, with XPBD's compliance.

use std::cell::Cell;
use std::ops::Range;

use pliant_core::internal::Input;

use super::packets::{Colour, JOINT_ROWS, SEGMENT_ROWS};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Point, Quaternion, Vector};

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

/// One over the weight, or zero where nothing can move.
#[inline(always)]
fn mass<L: Lanes>(weight: L) -> L {
    L::select(L::splat(TINY).less_than(weight), L::splat(1.0) / weight, L::zero())
}

impl<'a> Pass<'a> {
    #[inline(always)]
    fn rows<L: Lanes>(self, colour: &Colour, packet: usize, count: usize) -> Rows<'a> {
        Rows(&self.rows[colour.first_row + packet * count * L::WIDTH..][..count * L::WIDTH])
    }

    #[inline(always)]
    fn softness<L: Lanes>(self, compliance: L) -> L {
        (compliance * L::splat(self.input.frequency * self.input.frequency)).min(L::splat(f32::MAX))
    }

    /// As for vertices, what the constraints did adds to the spin, so that rounding loses none of it.
    #[inline(always)]
    fn spin<L: Lanes>(self, rows: Rows, rotation: Quaternion<L>) -> Vector<L> {
        let correction = rotation * rows.quaternion(PREDICTED).conjugate();
        rows.vector(SPIN) + correction.axis * L::splat(2.0 * self.input.frequency)
    }

    pub fn solve_segments<L: Lanes>(self, colour: &Colour, packets: Range<usize>) {
        L::vectorize(
            #[inline(always)]
            || {
                for packet in packets {
                    self.solve_segment::<L>(colour, packet);
                }
            },
        );
    }

    #[inline(always)]
    fn solve_segment<L: Lanes>(self, colour: &Colour, packet: usize) {
        let (width, rows) = (L::WIDTH, self.rows::<L>(colour, packet, SEGMENT_ROWS));
        let vertices = colour.vertices.of(self.points).part(2 * packet * width, 2 * width);
        let rods = colour.rods.of(self.rotations).part(packet * width, width);
        let values = &colour.values[3 * packet * width..][..3 * width];
        let (length, inv_mass) = (L::from_slice(values), L::from_slice(&values[width..]));
        let softness = self.softness(L::from_slice(&values[2 * width..]));

        let mut rotation = Quaternion::new(rods.gather::<L>(0));
        if self.iteration == 0 {
            let spin = match self.substep {
                0 => colour.rods.of(self.spins).gather(packet * width).0,
                _ => self.spin(rows, rotation),
            } * L::splat(self.input.velocity_kept);
            let turned = rotation + rotation.after(spin * L::splat(0.5 * self.input.h));
            let shortening = turned.shortening();
            rotation = turned.scaled(shortening);
            let spin = spin * shortening;
            rows.set(PREDICTED, rotation.axis.join(rotation.real));
            rows.set(SPIN, [spin.x, spin.y, spin.z]);
        }

        let ((a, at_a), (b, at_b)) = (vertices.gather::<L>(0), vertices.gather::<L>(width));
        let lever = L::splat(2.0) * inv_mass * length;
        let mass = mass(at_a + at_b + L::splat(2.0) * lever * length + softness);
        let mut step = ((b - a) - rotation.z_axis() * length) * mass;
        if self.input.iterations > 1 {
            let before = if self.iteration > 0 { rows.vector(MULTIPLIER) } else { Vector::zero() };
            step = step - before * (softness * mass);
            rows.set(MULTIPLIER, [before.x + step.x, before.y + step.y, before.z + step.z]);
        }
        vertices.scatter(0, a + step * at_a, at_a);
        vertices.scatter(width, b - step * at_b, at_b);
        // The rotation times minus the z axis.
        let Quaternion { axis, real } = rotation;
        let across = Quaternion::new((Vector::new(-axis.y, axis.x, -real), axis.z));
        let rotation = (rotation + across.after(step * lever)).normalized();
        rods.scatter(0, rotation.axis, rotation.real);
    }

    pub fn solve_joints<L: Lanes>(self, colour: &Colour, packets: Range<usize>) {
        L::vectorize(
            #[inline(always)]
            || {
                for packet in packets {
                    self.solve_joint::<L>(colour, packet);
                }
            },
        );
    }

    #[inline(always)]
    fn solve_joint<L: Lanes>(self, colour: &Colour, packet: usize) {
        let width = L::WIDTH;
        let rods = colour.rods.of(self.rotations).part(2 * packet * width, 2 * width);
        let values = &colour.values[8 * packet * width..][..8 * width];
        let mut fields = [L::zero(); 8];
        for (index, field) in fields.iter_mut().enumerate() {
            *field = L::from_slice(&values[index * width..]);
        }
        let [x, y, z, w, at_first, at_second, real_weight, compliance] = fields;
        let (rest, softness) =
            (Quaternion::new((Vector::new(x, y, z), w)), self.softness(compliance));
        let (first, second) =
            (Quaternion::new(rods.gather::<L>(0)), Quaternion::new(rods.gather(width)));

        // Both signs of a quaternion are one rotation, so the nearer counts.
        let between = first.conjugate() * second;
        let sign = L::select(between.dot(rest).less_than(L::zero()), L::splat(-1.0), L::splat(1.0));
        let mass = mass(at_first + at_second + softness);
        let mut step = (between - rest.scaled(sign)).scaled(mass);
        step.real = step.real * real_weight;
        if self.input.iterations > 1 {
            let rows = self.rows::<L>(colour, packet, JOINT_ROWS);
            let mut sum = step;
            if self.iteration > 0 {
                step = step - rows.quaternion(0).scaled(softness * mass);
                sum = rows.quaternion(0) + step;
            }
            rows.set(0, sum.axis.join(sum.real));
        }
        let new_first = (first - (second * step.conjugate()).scaled(at_first)).normalized();
        let new_second = (second - (first * step).scaled(at_second)).normalized();
        rods.scatter(0, new_first.axis, new_first.real);
        rods.scatter(width, new_second.axis, new_second.real);
    }

    pub fn keep_spins<L: Lanes>(self, colour: &Colour) {
        L::vectorize(
            #[inline(always)]
            || {
                for packet in 0..colour.packets {
                    let rotation = colour.rods.of(self.rotations).gather::<L>(packet * L::WIDTH);
                    let rows = self.rows::<L>(colour, packet, SEGMENT_ROWS);
                    let spin = self.spin(rows, Quaternion::new(rotation));
                    colour.rods.of(self.spins).scatter(packet * L::WIDTH, spin, L::zero());
                }
            },
        );
    }
}
