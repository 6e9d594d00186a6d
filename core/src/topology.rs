//! The vertices, edges and faces that make soft contacts, each list in the leaf order of a BVH.

use glam::Vec3;

use crate::contents::Contents;
use crate::geometry::Aabb;
use crate::shell::Shell;

/// The children of a node. The BVH needs no links: node `i` has those from `BRANCHES * i` on.
pub const BRANCHES: usize = 16;

/// The slots of a vertex, an edge or a face. The last is repeated where it has fewer.
pub type Corners = [u32; 3];

/// A body's collision primitives. Those that are close at rest are close in its lists.
pub struct Topology {
    /// The vertices, the edges and the faces.
    pub lists: [Vec<Corners>; 3],
    /// The box round each leaf of those lists, at rest.
    pub leaves: [Vec<Aabb>; 3],
    /// The rest position in each slot.
    pub rest: Vec<Vec3>,
}

impl Topology {
    /// The index of the list of vertices.
    pub const VERTICES: usize = 0;
    /// The index of the list of edges.
    pub const EDGES: usize = 1;
    /// The index of the list of faces.
    pub const FACES: usize = 2;

    pub(crate) fn new(contents: &Contents, shell: &Shell) -> Self {
        let schedule = &contents.schedule;
        let place = |&vertex: &u32| Vec3::from(contents.vertices[vertex as usize].position());
        let rest: Vec<_> = schedule.vertex_in_slot.iter().map(place).collect();

        let mut is_exposed = vec![true; rest.len()];
        let inner =
            contents.cells().flatten().map(|vertex| schedule.slot_of_vertex[vertex as usize]);
        inner.for_each(|slot| is_exposed[slot as usize] = false);
        let (mut edges, mut faces) = (Vec::new(), Vec::new());
        for patch in &shell.patches {
            let slots = patch.slots;
            // A rope that ends on a voxel has no surface there to meet anything with.
            if slots.iter().any(|&slot| contents.is_hidden(schedule.vertex_in_slot[slot as usize]))
            {
                continue;
            }
            slots.iter().for_each(|&slot| is_exposed[slot as usize] = true);
            let sides = (0..3).filter(|side| patch.sides >> side & 1 == 1);
            edges.extend(sides.map(|side| [side, side + 1, side + 1].map(|i| slots[i % 3])));
            faces.extend((slots[1] != slots[2]).then_some(slots));
        }
        let vertices = (0..).zip(is_exposed).filter_map(|(slot, keep)| keep.then_some([slot; 3]));
        let mut lists = [vertices.collect(), edges, faces];
        lists.iter_mut().for_each(|list| arrange(list, &rest));
        let around = |leaf: &[Corners]| {
            Aabb::of(leaf.as_flattened().iter().map(|&slot| rest[slot as usize]))
        };
        let leaves = lists.each_ref().map(|list| list.chunks(BRANCHES).map(around).collect());
        Self { lists, leaves, rest }
    }
}

/// How many boxes each level of the tree over `count` things has, from those things up to its root.
pub fn level_sizes(count: usize) -> impl Iterator<Item = usize> + Clone {
    let above = |&size: &usize| (size > 1).then(|| size.div_ceil(BRANCHES));
    std::iter::successors((count > 0).then_some(count), above)
}

/// Halves the list across its longest extent, again and again, and always between whole nodes.
fn arrange(list: &mut [Corners], rest: &[Vec3]) {
    if list.len() <= BRANCHES {
        return list.sort_unstable();
    }
    let middle = |corners: &Corners| Aabb::of(corners.map(|slot| rest[slot as usize])).middle();
    let spread = Aabb::of(list.iter().map(middle));
    let axis = (spread.max - spread.min).max_position();
    let half = list.len().next_power_of_two() / 2;
    list.select_nth_unstable_by(half, |a, b| {
        middle(a)[axis].total_cmp(&middle(b)[axis]).then(a.cmp(b))
    });
    let (first, second) = list.split_at_mut(half);
    arrange(first, rest);
    arrange(second, rest);
}
