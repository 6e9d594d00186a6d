//! The triangles that a segment may meet.

use glam::DVec3;

use super::TriangleBvh;

impl TriangleBvh {
    /// Visits every triangle within `margin` of a segment, and some more.
    pub(crate) fn along_segment(
        &self,
        [from, to]: [DVec3; 2],
        margin: f64,
        mut visit: impl FnMut(u32),
    ) {
        let inverse = (to - from).recip().clamp(DVec3::splat(-1e100), DVec3::splat(1e100));
        self.walk(|node, bounds| {
            let low = (bounds.min - margin - from) * inverse;
            let high = (bounds.max + margin - from) * inverse;
            if low.min(high).max_element().max(0.0) > low.max(high).min_element().min(1.0) {
                return false;
            }
            self.triangles[self.leaf(node).unwrap_or_default()]
                .iter()
                .copied()
                .for_each(&mut visit);
            true
        });
    }
}
