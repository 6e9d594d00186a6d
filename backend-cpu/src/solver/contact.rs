//! Vertex contacts: one plane for each vertex, found once a step and enforced every substep.

use pliant_core::internal::Obstacle;

use super::obstacle::nearest;
use super::stages::Member;
use crate::block::{Row, VectorRow, point_rows, registers};
use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};

/// The contact planes of a block.
#[derive(Clone, Default)]
pub(crate) struct PlaneRow {
    normal: VectorRow,
    /// A vertex is in contact when its position along the normal is below this.
    level: Row,
    /// Of the vertex from the collider, at the start of the step.
    distance: Row,
    friction: Row,
    restitution: Row,
}

impl Member<'_> {
    /// Gives each vertex of a tile the tangent plane of its nearest collider.
    pub(super) fn find_planes<L: Lanes>(self, tile: usize) {
        let mut has_planes = false;
        for obstacle in self.body.input.obstacles.iter().filter(|o| self.is_in_reach(tile, o)) {
            L::vectorize(
                #[inline(always)]
                || self.offer_planes::<L>(tile, *obstacle, has_planes),
            );
            has_planes = true;
        }
        self.scratch.has_planes[tile].set(has_planes);
    }

    fn is_in_reach(self, tile: usize, obstacle: &Obstacle) -> bool {
        if !self.body.is_summarised {
            return true;
        }
        let (summary, input) = (self.body.summaries[tile].get(), &self.body.input);
        let (min, max) = (Vector::<f32>::splat(summary.min), Vector::splat(summary.max));
        let half_size = (max - min) * 0.5;
        let (distance, _) = nearest(obstacle, min + half_size - Vector::splat(input.shift));
        distance <= half_size.length_squared().sqrt() + input.reach
    }

    #[inline(always)]
    fn offer_planes<L: Lanes>(self, tile: usize, obstacle: Obstacle, has_planes: bool) {
        let blocks = self.body.layout.tiles[tile].blocks.clone();
        let radius = L::splat(self.body.input.vertex_radius);
        let points = &point_rows(&self.body.points)[blocks.clone()];
        for (points, planes) in points.iter().zip(&self.scratch.planes[blocks]) {
            for lane in registers::<L>() {
                let (position, inv_mass) = Vector::split(L::load_points(&points[lane..]));
                let (distance, mut normal) = nearest(&obstacle, position);
                let level = normal.dot(position) - distance + radius;
                let level = L::select(L::zero().less_than(inv_mass), level, L::splat(f32::MIN));
                let mut values = [
                    (&planes.level, level),
                    (&planes.distance, distance),
                    (&planes.friction, L::splat(obstacle.friction)),
                    (&planes.restitution, L::splat(obstacle.restitution)),
                ];
                if has_planes {
                    let is_nearer = distance.less_than(planes.distance.load(lane));
                    normal = Vector::select(is_nearer, normal, planes.normal.load(lane));
                    for (row, value) in &mut values {
                        *value = L::select(is_nearer, *value, row.load(lane));
                    }
                }
                planes.normal.store(lane, normal);
                for (row, value) in values {
                    row.store(lane, value);
                }
            }
        }
    }
}

impl PlaneRow {
    /// Pushes the vertices from `lane` on out of their planes, with friction and restitution.
    ///
    /// `approach` is their velocity from before the constraints. Slower than `bounce_speed`, they
    /// do not bounce, or a resting body would never settle.
    #[inline(always)]
    pub(super) fn resolve<L: Lanes>(
        &self,
        lane: usize,
        [position, velocity]: [&mut Vector<L>; 2],
        approach: Vector<L>,
        frequency: L,
        bounce_speed: L,
    ) {
        let normal = self.normal.load::<L>(lane);
        let depth = self.level.load::<L>(lane) - normal.dot(*position);
        let touches = L::zero().less_than(depth);
        if !L::any(touches) {
            return;
        }
        let sliding = *velocity - normal * normal.dot(*velocity);
        let speed = sliding.length_squared().sqrt().max(L::splat(TINY));
        let braking = self.friction.load::<L>(lane) * depth * frequency;
        let kept = (L::splat(1.0) - braking / speed).max(L::zero());
        let impact = -normal.dot(approach);
        let bounce = self.restitution.load::<L>(lane) * impact;
        let bounce = L::select(bounce_speed.less_than(impact), bounce, L::zero());
        *position = Vector::select(touches, *position + normal * depth, *position);
        *velocity = Vector::select(touches, sliding * kept + normal * bounce, *velocity);
    }
}
