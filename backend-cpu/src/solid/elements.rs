//! The pass over a tile's finite elements.

use std::cell::Cell;

use super::packets::{Elements, PARTS};
use crate::constraint::{StepContext, solve_element, solve_hexahedron};
use crate::lanes::{Lanes, Point, Vector, rounded_off, unrolled, vectorize};
use crate::solver::Member;

impl Member<'_> {
    /// Solves a tile's elements once. The first pass of a step saves their strains.
    /// `points` are the tile's, and then what f32 rounds off their moves, unless that is empty.
    pub fn solve_elements<L: Lanes>(
        self,
        elements: &Elements,
        points: [&[Cell<Point>]; 2],
        counters: [u32; 2],
    ) {
        if elements.are_cells {
            self.sweep::<L, _, _, _>(
                elements,
                points,
                counters,
                #[inline(always)]
                |corners, constants, strain, context| {
                    solve_hexahedron(corners, constants, strain, context)
                },
            );
        } else {
            self.sweep::<L, _, _, _>(
                elements,
                points,
                counters,
                #[inline(always)]
                |corners, constants, strain, context| {
                    solve_element(corners, constants, strain, context)
                },
            );
        }
    }

    /// An element has `N` corners, `C` constants and `S` numbers of state.
    fn sweep<L: Lanes, const N: usize, const C: usize, const S: usize>(
        self,
        elements: &Elements,
        [points, remainders]: [&[Cell<Point>]; 2],
        [substep, iteration]: [u32; 2],
        solve: impl Fn([(Vector<L>, L); N], [L; C], &mut [L; S], StepContext<L>) -> [Vector<L>; N],
    ) {
        let (strains, saves) = (&self.body.strains, substep == 0 && iteration == 0);
        vectorize!(L, || {
            let input = &self.body.input;
            let progress = input.progress(substep);
            let context = StepContext {
                h: L::splat(input.h),
                is_first: iteration == 0,
                is_only: input.iterations == 1,
                compensation: input.relaxation.compensation,
            };
            let (vertices, width) = (elements.vertices.of(points), L::WIDTH);
            let constants = bytemuck::cast_slice::<_, L>(&elements.constants).as_chunks().0;
            let packets = elements.packets.clone().step_by(S.div_ceil(PARTS));
            for (nth, (packet, constants)) in packets.zip(constants).enumerate() {
                let vertices = vertices.part(N * nth * width, N * width);
                let cells = strains.packet::<L>(packet, S);
                let (mut corners, mut strain) = ([(Vector::zero(), L::zero()); N], [L::zero(); S]);
                unrolled!(for CORNER in 0..(N) {
                    corners[CORNER % N] = vertices.gather(CORNER * width);
                });
                for (index, part) in strain.iter_mut().enumerate() {
                    *part = L::load(&cells[index * width..]);
                }
                if saves {
                    let all = S.next_multiple_of(PARTS);
                    let saved = self.scratch.strains.packet::<L>(packet, all);
                    for first in (0..all * width).step_by(width) {
                        L::load(&strains.packet::<L>(packet, all)[first..]).store(&saved[first..]);
                    }
                }
                let moves = solve(corners, *constants, &mut strain, context);
                if progress < 1.0 {
                    for (index, part) in strain.iter_mut().enumerate() {
                        let old = L::load(&cells[index * width..]);
                        *part = old + (*part - old) * L::splat(progress);
                    }
                }
                for (index, part) in strain.iter().enumerate() {
                    part.store(&cells[index * width..]);
                }
                let sums = (!remainders.is_empty())
                    .then(|| elements.vertices.of(remainders).part(N * nth * width, N * width));
                unrolled!(for CORNER in 0..(N) {
                    let ((position, inv_mass), back) = (corners[CORNER % N], moves[CORNER % N]);
                    vertices.scatter(CORNER * width, position - back, inv_mass);
                    if let Some(sums) = sums {
                        sums.add(CORNER * width, rounded_off(position, -back));
                    }
                });
            }
        });
    }
}
