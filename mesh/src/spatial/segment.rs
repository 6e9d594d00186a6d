//! The triangles that a segment may meet.

use glam::DVec3;

use super::{MAX_DEPTH, TriangleTree};

impl TriangleTree {
    /// Visits every triangle within `margin` of a segment, and some more.
    pub(crate) fn along_segment(
        &self,
        [from, to]: [DVec3; 2],
        margin: f64,
        mut visit: impl FnMut(u32),
    ) {
        let inverse = (to - from).recip().clamp(DVec3::splat(-1e100), DVec3::splat(1e100));
        let mut stack = [0; MAX_DEPTH];
        let mut depth = usize::from(!self.nodes.is_empty());
        while depth > 0 {
            depth -= 1;
            let index = stack[depth];
            let node = &self.nodes[index];
            let low = (node.bounds.min - margin - from) * inverse;
            let high = (node.bounds.max + margin - from) * inverse;
            if low.min(high).max_element().max(0.0) > low.max(high).min_element().min(1.0) {
                continue;
            }
            if let Some(leaf) = node.leaf() {
                self.triangles[leaf].iter().copied().for_each(&mut visit);
            } else {
                [stack[depth], stack[depth + 1]] = [node.link as usize, index + 1];
                depth += 2;
            }
        }
    }
}
