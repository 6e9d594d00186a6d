//! A BVH that is refitted when an item's box changes.

use pliant_core::internal::Bvh;

use super::Bounds;

#[derive(Default)]
pub(crate) struct DynamicBvh {
    bvh: Bvh<Bounds>,
    /// The node of each item.
    leaves: Vec<u32>,
    /// The parent of each node but the root.
    parents: Vec<u32>,
}

impl DynamicBvh {
    /// A tree of the items that have a box.
    pub(crate) fn new(boxes: &[Option<Bounds>]) -> Self {
        let mut items: Vec<_> = (0..).zip(boxes).filter_map(|(i, b)| Some((i, (*b)?))).collect();
        let mut bvh = Bvh::default();
        bvh.rebuild(&mut items);
        let (mut leaves, mut parents) = (vec![0; boxes.len()], vec![0; bvh.nodes.len()]);
        for (index, node) in bvh.nodes.iter().enumerate() {
            match node.item {
                u32::MAX => bvh.children(index).iter().for_each(|&i| parents[i] = index as u32),
                item => leaves[item as usize] = index as u32,
            }
        }
        Self { bvh, leaves, parents }
    }

    /// How many items the tree was built with.
    pub(crate) fn len(&self) -> usize {
        self.bvh.nodes.len().div_ceil(2)
    }

    /// Changes the box of an item that the tree was built with.
    pub(crate) fn set(&mut self, item: u32, mut bounds: Bounds) {
        let mut node = self.leaves[item as usize] as usize;
        while std::mem::replace(&mut self.bvh.nodes[node].bounds, bounds) != bounds && node > 0 {
            node = self.parents[node] as usize;
            bounds = self.bvh.round_children(node);
        }
    }

    /// Whether `test` holds for an item whose box overlaps `bounds`.
    pub(crate) fn any(&self, bounds: Bounds, mut test: impl FnMut(u32) -> bool) -> bool {
        self.bvh.search(|node| node.overlaps(bounds)).any(|item| test(item as u32))
    }
}
