//! Edge flips that mend needles.

use glam::DVec3;

use super::Simplifier;
use crate::simplify::shape::{NEEDLE, quality, worst_quality};
use crate::spatial::{area_normal, sides};

impl Simplifier {
    /// Flips the longest side of each needle that has just changed, where that improves it.
    pub(super) fn mend_needles(&mut self) {
        for index in self.editor.indices().collect::<Vec<_>>() {
            let (triangle, corners) = (self.editor.triangle(index), self.editor.corners(index));
            let is_new = triangle.iter().any(|&v| self.changed[v as usize] + 1 >= self.round);
            if !is_new || quality(corners) >= 1.5 * NEEDLE {
                continue;
            }
            let lengths = [0, 1, 2].map(|i| corners[i].distance_squared(corners[(i + 1) % 3]));
            let [a, b, _] = sides(triangle)[DVec3::from(lengths).max_position()];
            let is_border = self.is_fixed[a as usize] && self.is_fixed[b as usize];
            if is_border || !self.editor.plan_flip(a, b, &mut self.edit) {
                continue;
            }
            self.cache_old();
            let (new, old) = (&self.edit.new, &self.old);
            let mean = area_normal(old[0].corners) + area_normal(old[1].corners);
            let [at_a, from, to] = new[0].corners;
            let across = (to - from).cross(self.editor.point(b) - at_a).normalize_or_zero();
            let shift = across.dot(from - at_a).abs();
            if worst_quality(new) > 1.05 * worst_quality(old)
                && new.iter().all(|facet| facet.normal.dot(mean) > 0.0)
                && shift <= 0.03 * from.distance(to)
            {
                self.commit(shift);
            }
        }
    }
}
