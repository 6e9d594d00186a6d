//! The last pass of a step: bounds, top speed, and whether all is finite.

use pliant_core::internal::BLOCK_VERTICES;

use super::integrate::limit_speed;
use super::member::Member;
use super::summary::Summary;
use crate::block::{Row, point_rows, registers};
use crate::lanes::{Lanes, Point, Vector, vectorize};

impl Member<'_> {
    /// Applies the speed limit to a tile, and makes its summary.
    pub(super) fn close_step<L: Lanes>(self, tile: usize) {
        let (body, slots) = (self.body, self.body.layout.tiles[tile].slots());
        if let Some(filler) = body.points.get(body.layout.vertex_count()..slots.end) {
            // On top of a real vertex, the last block's filler cannot widen the bounds.
            let [x, y, z] = body.position(slots.start);
            filler.iter().for_each(|point| point.set(Point::from_array([x, y, z, 0.0])));
        }
        body.summaries[tile].set(vectorize!(L, || self.summarise::<L>(tile)));
    }

    #[inline(always)]
    fn summarise<L: Lanes>(self, tile: usize) -> Summary {
        let (body, blocks) = (self.body, self.body.layout.tiles[tile].blocks.clone());
        let limit = L::splat(body.input.speed_limit);
        let (mut min, mut max) =
            (Vector::splat(Summary::EMPTY.min), Vector::splat(Summary::EMPTY.max));
        let mut top_speed = L::zero();
        // Zero times a number is zero, unless the number is NaN or infinite.
        let mut nothing = L::zero();
        let points = &point_rows(&body.points)[blocks.clone()];
        for (points, velocities) in points.iter().zip(&body.velocities[blocks]) {
            for lane in registers::<L>() {
                let (position, inv_mass) = Vector::split(L::load_points(&points[lane..]));
                let speed_squared = limit_speed(velocities, lane, inv_mass, limit);
                (min, max) = (min.min(position), max.max(position));
                top_speed = top_speed.max(speed_squared);
                nothing = nothing + (position.length_squared() + speed_squared) * L::zero();
            }
        }
        let (lowest, highest) = (<f32 as Lanes>::min, <f32 as Lanes>::max);
        Summary {
            min: [fold_lanes(min.x, lowest), fold_lanes(min.y, lowest), fold_lanes(min.z, lowest)],
            max: [
                fold_lanes(max.x, highest),
                fold_lanes(max.y, highest),
                fold_lanes(max.z, highest),
            ],
            top_speed_squared: fold_lanes(top_speed, highest),
            is_finite: fold_lanes(nothing, |a, b| a + b) == 0.0,
        }
    }
}

#[inline(always)]
fn fold_lanes<L: Lanes>(lanes: L, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let row = Row::default();
    row.store(0, lanes);
    fold(row.to_array(), L::WIDTH, combine)
}

/// Combines the first `count` values by halves, which the compiler keeps in registers.
#[inline(always)]
pub(crate) fn fold<T: Copy>(
    mut values: [T; BLOCK_VERTICES],
    count: usize,
    combine: impl Fn(T, T) -> T,
) -> T {
    let mut half = count / 2;
    while half > 0 {
        for i in 0..half {
            values[i] = combine(values[i], values[i + half]);
        }
        half /= 2;
    }
    values[0]
}
