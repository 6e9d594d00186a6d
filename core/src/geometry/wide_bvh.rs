//! A BVH with 16 children to a node, which the CPU tests in lanes. It is a binary one, collapsed.

use std::sync::atomic::{AtomicU64, Ordering};

use super::lift::{NEVER, Radii};
use super::{Aabb, Bvh, Facet};

/// The most children of a node.
pub const WIDTH: usize = 16;

/// A number for each child.
type Row = [f32; WIDTH];

/// The children of one node. Those that it lacks have empty boxes.
#[derive(Clone)]
#[repr(align(64))]
pub struct WideNode {
    /// The lowest corner of each one's box.
    pub min: [Row; 3],
    /// The highest corner.
    pub max: [Row; 3],
    /// The least and the greatest face radius to which all features in it are blunt.
    pub blunt: [Row; 2],
    /// The items of a leaf, and else nodes.
    pub children: [u32; WIDTH],
    /// Whether its children are items.
    pub is_leaf: bool,
}

/// The root comes first. There are no nodes if there are no items.
pub struct WideBvh(pub Vec<WideNode>);

impl WideBvh {
    /// `blunt` is empty, or has the radii of each of the binary tree's nodes.
    pub(super) fn new(tree: &Bvh, blunt: &[Radii]) -> Self {
        let mut wide = Self(Vec::new());
        if !tree.nodes.is_empty() {
            wide.add(tree, blunt, 0);
        }
        wide
    }

    /// Whether an item under `node` overlaps `region`, and is not blunt to faces of this `radius`.
    pub(crate) fn has_sharp(&self, node: usize, region: Aabb, radius: f32) -> bool {
        let Some(WideNode { min, max, blunt, children, is_leaf }) = self.0.get(node) else {
            return false;
        };
        (0..WIDTH).any(|lane| {
            let corner = |rows: &[Row; 3]| rows.each_ref().map(|row| row[lane]).into();
            (radius < blunt[0][lane] || blunt[1][lane] < radius)
                && min[0][lane] <= max[0][lane]
                && region.overlaps(Aabb { min: corner(min), max: corner(max) })
                && (*is_leaf || self.has_sharp(children[lane] as usize, region, radius))
        })
    }

    fn add(&mut self, tree: &Bvh, blunt: &[Radii], root: usize) -> u32 {
        let items = |node: usize| (tree.nodes[node].end as usize - node).div_ceil(2);
        // The binary tree halves its items, so at most 16 subtrees have the next lower power of 16.
        let most = WIDTH.pow((items(root).max(2) - 1).ilog(WIDTH));
        let (min, max) = ([[f32::INFINITY; WIDTH]; 3], [[f32::NEG_INFINITY; WIDTH]; 3]);
        let mut wide = WideNode {
            min,
            max,
            blunt: [[0.0; WIDTH]; 2],
            children: [0; WIDTH],
            is_leaf: most == 1,
        };
        let (index, mut next, mut lane) = (self.0.len(), root, 0);
        self.0.push(wide.clone());
        while next < tree.nodes[root].end as usize {
            if items(next) > most {
                next += 1;
                continue;
            }
            let node = &tree.nodes[next];
            for axis in 0..3 {
                (wide.min[axis][lane], wide.max[axis][lane]) =
                    (node.bounds.min[axis], node.bounds.max[axis]);
            }
            [wide.blunt[0][lane], wide.blunt[1][lane]] = blunt.get(next).copied().unwrap_or(NEVER);
            wide.children[lane] =
                if wide.is_leaf { node.item } else { self.add(tree, blunt, next) };
            (next, lane) = (node.end as usize, lane + 1);
        }
        self.0[index] = wide;
        index as u32
    }
}

/// A mesh's triangles under a wide BVH.
pub struct WideTriangles {
    /// Its items index the mesh's triangles.
    pub tree: WideBvh,
    /// For each node that is a leaf: each corner's coordinates.
    pub corners: Vec<[[Row; 3]; 3]>,
    /// Whether any triangle has a material of its own.
    pub has_materials: bool,
    /// No other has the same, and none has 0.
    pub id: u64,
}

impl WideTriangles {
    pub(super) fn new(tree: &Bvh, facets: &[Facet]) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let tree = WideBvh::new(tree, &[]);
        let rows = |node: &WideNode| {
            let row = |corner: usize, axis| {
                node.children.map(|item| {
                    if node.is_leaf { facets[item as usize].corners[corner][axis] } else { 0.0 }
                })
            };
            [0, 1, 2].map(|corner| [0, 1, 2].map(|axis| row(corner, axis)))
        };
        let (corners, has_materials) = (
            tree.0.iter().map(rows).collect(),
            facets.iter().any(|facet| facet.material.is_some()),
        );
        Self { tree, corners, has_materials, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) }
    }
}
