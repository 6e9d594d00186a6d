//! What queries add to a [`Tree`]: following items that move, and visiting the nearest first.

use super::{Aabb, Node, Tree};

impl Tree {
    /// A tree that branches as this one does, round the items' new boxes.
    pub(crate) fn refitted(&self, bounds_of: impl Fn(usize) -> Aabb) -> Self {
        let mut nodes: Vec<_> = self.nodes.iter().map(|node| Node { ..*node }).collect();
        // Children come after their parent.
        for index in (0..nodes.len()).rev() {
            nodes[index].bounds = match nodes[index].item {
                u32::MAX => {
                    let first = &nodes[index + 1];
                    first.bounds.union(nodes[first.end as usize].bounds)
                }
                item => bounds_of(item as usize),
            };
        }
        Self { nodes }
    }

    /// Visits the items whose boxes have a `distance` of `limit` or less, the nearer branch first.
    /// What `visit` returns lowers the limit.
    pub(crate) fn visit_nearest(
        &self,
        distance: impl Fn(Aabb) -> Option<f64>,
        mut limit: f64,
        mut visit: impl FnMut(usize) -> Option<f64>,
    ) {
        let entry = |index: usize| Some((distance(self.nodes.get(index)?.bounds)?, index));
        // One node waits at each level, and halving 2^32 items gives 33 levels.
        let (mut waiting, mut count) = ([None; 34], 1);
        waiting[0] = entry(0);
        while count > 0 {
            count -= 1;
            let Some((_, index)) = waiting[count].filter(|next| next.0 <= limit) else { continue };
            if self.nodes[index].item != u32::MAX {
                limit = visit(self.nodes[index].item as usize).map_or(limit, |new| new.min(limit));
                continue;
            }
            let [a, b] = [index + 1, self.nodes[index + 1].end as usize].map(entry);
            [waiting[count], waiting[count + 1]] = if a < b { [b, a] } else { [a, b] };
            count += 2;
        }
    }
}
