//! Times the simplest things that kernels are made of.

use std::cell::Cell;
use std::hint::black_box;
use std::time::Instant;

use pliant_core::internal::TILE_VERTICES;

use super::Operations;
use crate::lanes::{InstructionSet, LaneWork, Lanes, Point, Registers, Rows, vectorize};
use crate::scatter::Indices;

/// The times of basic operations, in ns for each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rates {
    /// An addition or a multiplication, in an even mix.
    pub simple: f64,
    /// A division.
    pub division: f64,
    /// A square root.
    pub root: f64,
    /// Gathering one vertex from anywhere in a tile into work rows.
    pub gather: f64,
    /// Scattering one vertex back.
    pub scatter: f64,
}

impl Rates {
    /// Measures them with at most this many lanes.
    pub fn measure(max_lanes: usize) -> Self {
        let mut rates = Self::default();
        InstructionSet::widest(max_lanes).run(&mut rates);
        rates
    }

    /// The least time for some arithmetic. The divider works beside the other units.
    pub fn limit(&self, operations: Operations) -> f64 {
        let [simple, divisions, roots] =
            [operations.simple, operations.divisions, operations.roots].map(f64::from);
        (simple * self.simple).max(divisions * self.division + roots * self.root)
    }
}

impl LaneWork for &mut Rates {
    fn run<L: Lanes>(self) {
        self.simple = chains::<L>(|x, y| x + y, |x, y| x * y);
        self.division = chains::<L>(|x, y| x / y, |x, y| x / y);
        self.root = chains::<L>(|x, _| x.sqrt(), |x, _| x.sqrt());

        let points = vec![Cell::new(Point::ONE); TILE_VERTICES];
        let scattered = (0..TILE_VERTICES).map(|i| (i * 397 % TILE_VERTICES) as u32);
        let (indices, mut work_rows) =
            (Indices::<u16>::new(&Vec::from_iter(scattered)), Registers::default());
        // Like a wave's rows, these take little of the cache.
        let work_rows = work_rows.rows::<L, 4>(192 / L::WIDTH);
        self.gather = best::<L>(
            TILE_VERTICES,
            #[inline(always)]
            || {
                for wave in indices.of(black_box(&points)).chunks(192) {
                    for (rows, packet) in
                        black_box(&mut *work_rows).iter_mut().zip(wave.chunks(L::WIDTH))
                    {
                        let (position, inv_mass) = packet.gather::<L>(0);
                        *rows = position.join(inv_mass);
                    }
                }
            },
        );
        self.scatter = best::<L>(
            TILE_VERTICES,
            #[inline(always)]
            || {
                for wave in indices.of(black_box(&points)).chunks(192) {
                    for (rows, packet) in black_box(&*work_rows).iter().zip(wave.chunks(L::WIDTH)) {
                        packet.scatter(0, rows.vector(0), rows[3]);
                    }
                }
            },
        );
    }
}

/// Twelve chains that do not wait for each other, which the registers just hold.
fn chains<L: Lanes>(even: impl Fn(L, L) -> L, odd: impl Fn(L, L) -> L) -> f64 {
    const ROUNDS: usize = 200;
    best::<L>(
        ROUNDS * 12 * L::WIDTH,
        #[inline(always)]
        || {
            let (mut all, one) = black_box(([[L::splat(1.5); 2]; 6], L::splat(1.0)));
            for _ in 0..ROUNDS {
                for [a, b] in &mut all {
                    (*a, *b) = (even(*a, one), odd(*b, one));
                }
            }
            black_box(all);
        },
    )
}

/// The time in ns of each of the `items` that `work` does, in the best of many runs.
fn best<L: Lanes>(items: usize, mut work: impl FnMut()) -> f64 {
    const REPEATS: usize = 50;
    let run = |_| {
        let start = Instant::now();
        vectorize!(L, || {
            for _ in 0..REPEATS {
                work();
            }
        });
        start.elapsed().as_secs_f64()
    };
    (0..200).map(run).fold(f64::MAX, f64::min) * 1e9 / (REPEATS * items) as f64
}
