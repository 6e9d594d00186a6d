//! The pass over a tile's tetrahedra.

use std::cell::Cell;

use super::packets::{Elements, PARTS};
use crate::constraint::{StepContext, solve_element};
use crate::lanes::{Lanes, Point, Vector, rounded_off, vectorize};
use crate::solver::Member;

impl Member<'_> {
    /// Solves a tile's tetrahedra once. The first pass of a step saves their strains.
    /// `remainders` take what f32 rounds off the moves, unless they are empty.
    pub fn solve_elements<L: Lanes>(
        self,
        elements: &Elements,
        [points, remainders]: [&[Cell<Point>]; 2],
        substep: u32,
        iteration: u32,
    ) {
        let (strains, saves) = (&self.body.strains, substep == 0 && iteration == 0);
        vectorize!(L, || {
            let input = &self.body.input;
            let progress = input.progress(substep);
            let context = StepContext {
                h: L::splat(input.h),
                is_first: iteration == 0,
                compensation: input.relaxation.compensation,
            };
            let (vertices, width) = (elements.vertices.of(points), L::WIDTH);
            let constants = bytemuck::cast_slice::<_, L>(&elements.constants).as_chunks().0;
            for (nth, (packet, constants)) in elements.packets.clone().zip(constants).enumerate() {
                let vertices = vertices.part(4 * nth * width, 4 * width);
                let (mut corners, mut strain) =
                    ([(Vector::zero(), L::zero()); 4], [L::zero(); PARTS]);
                for (index, corner) in corners.iter_mut().enumerate() {
                    *corner = vertices.gather(index * width);
                }
                for (index, part) in strain.iter_mut().enumerate() {
                    *part = L::load(strains.cells(packet * PARTS + index, width));
                    if saves {
                        part.store(self.scratch.strains.cells(packet * PARTS + index, width));
                    }
                }
                let moves = solve_element(corners, *constants, &mut strain, context);
                for (index, mut part) in strain.into_iter().enumerate() {
                    let cells = strains.cells(packet * PARTS + index, width);
                    if progress < 1.0 {
                        part = L::load(cells) + (part - L::load(cells)) * L::splat(progress);
                    }
                    part.store(cells);
                }
                for (index, (position, inv_mass)) in corners.into_iter().enumerate() {
                    vertices.scatter(index * width, position - moves[index], inv_mass);
                }
                if !remainders.is_empty() {
                    let sums = elements.vertices.of(remainders).part(4 * nth * width, 4 * width);
                    for (index, (position, _)) in corners.into_iter().enumerate() {
                        let lost = rounded_off(position, -moves[index]);
                        let (sum, unused) = sums.gather::<L>(index * width);
                        sums.scatter(index * width, sum + lost, unused);
                    }
                }
            }
        });
    }
}
