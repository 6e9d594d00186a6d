//! A hierarchy of boxes that may change.

use glam::DVec3;

use super::Bounds;

/// A complete binary tree in one array: node `i` has the children `2i` and `2i + 1`.
#[derive(Default)]
pub(crate) struct BoxTree {
    /// The second half are the leaves.
    nodes: Vec<Bounds>,
    /// The item in each leaf.
    items: Vec<u32>,
    /// The node of each item.
    leaves: Vec<u32>,
}

impl BoxTree {
    /// A tree of the items that have a box.
    pub(crate) fn new(boxes: &[Option<Bounds>]) -> Self {
        let centres = boxes.iter().zip(0..).filter_map(|(b, item)| Some(((*b)?.centre(), item)));
        let mut order: Vec<_> = centres.collect();
        let width = order.len().next_power_of_two();
        arrange(&mut order);
        let mut nodes = vec![Bounds::EMPTY; 2 * width];
        let mut leaves = vec![0; boxes.len()];
        for (&(_, item), node) in order.iter().zip(width..) {
            nodes[node] = boxes[item as usize].unwrap_or(Bounds::EMPTY);
            leaves[item as usize] = node as u32;
        }
        for node in (1..width).rev() {
            nodes[node] = nodes[2 * node].union(nodes[2 * node + 1]);
        }
        Self { nodes, items: order.into_iter().map(|entry| entry.1).collect(), leaves }
    }

    /// How many items the tree was built with.
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// Changes the box of an item that the tree was built with.
    pub(crate) fn set(&mut self, item: u32, mut bounds: Bounds) {
        let mut node = self.leaves[item as usize] as usize;
        while node > 0 && self.nodes[node] != bounds {
            self.nodes[node] = bounds;
            bounds = bounds.union(self.nodes[node ^ 1]);
            node /= 2;
        }
    }

    /// Whether `test` holds for an item whose box overlaps `bounds`.
    pub(crate) fn any(&self, bounds: Bounds, mut test: impl FnMut(u32) -> bool) -> bool {
        let width = self.nodes.len() / 2;
        let mut node = 1;
        loop {
            if self.nodes[node].overlaps(bounds) {
                if node < width {
                    node *= 2;
                    continue;
                } else if test(self.items[node - width]) {
                    return true;
                }
            }
            // Up past every second child, and on to the sibling.
            node >>= node.trailing_ones();
            if node == 0 {
                return false;
            }
            node += 1;
        }
    }
}

/// Orders the items so that each aligned run of a power of two is compact in space.
fn arrange(items: &mut [(DVec3, u32)]) {
    if items.len() > 2 {
        let centres = Bounds::of(items.iter().map(|item| item.0));
        let axis = (centres.max - centres.min).max_position();
        let half = items.len().next_power_of_two() / 2;
        items.select_nth_unstable_by(half, |a, b| {
            a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1))
        });
        let (low, high) = items.split_at_mut(half);
        arrange(low);
        arrange(high);
    }
}
