//! What queries see of a body's shared settings, and the trees over it as built.

use std::sync::OnceLock;

use crate::geometry::{Aabb, Tree};
use crate::surface::tetrahedron_volume;
use crate::vertex::corners;
use crate::{ConstraintKind, SoftBodySharedSettings, shell};

pub(crate) struct Elements {
    pub surface: Group<3>,
    /// Found on first use, since casts never need them.
    solid: OnceLock<Group<4>>,
}

/// Elements of `N` vertices.
pub(crate) struct Group<const N: usize> {
    pub vertices: Vec<[u32; N]>,
    /// Neighbours stay neighbours as a body deforms, so every pose can use its branching.
    pub tree: Tree,
}

impl Elements {
    /// The body's faces come first, in their order.
    pub fn new(shared: &SoftBodySharedSettings) -> Self {
        let mut triangles = shell::surface(shared);
        if shared.faces().is_empty() {
            triangles.extend(outer_sides(shared));
        }
        if triangles.is_empty() {
            triangles.extend((0..shared.vertices().len() as u32).map(|vertex| [vertex; 3]));
        }
        Self { surface: Group::new(shared, triangles), solid: OnceLock::new() }
    }

    pub fn solid(&self, shared: &SoftBodySharedSettings) -> &Group<4> {
        self.solid.get_or_init(|| Group::new(shared, tetrahedra(shared).collect()))
    }
}

impl<const N: usize> Group<N> {
    fn new(shared: &SoftBodySharedSettings, vertices: Vec<[u32; N]>) -> Self {
        let built = |vertex: u32| shared.vertices()[vertex as usize].position().into();
        Self { tree: Tree::new(vertices.iter().map(|all| Aabb::of(all.map(built)))), vertices }
    }
}

/// Whether it is a true triangle, and not a segment or a lone vertex.
pub(super) fn is_face([_, b, c]: [u32; 3]) -> bool {
    b != c
}

fn tetrahedra(shared: &SoftBodySharedSettings) -> impl Iterator<Item = [u32; 4]> {
    let volumes = shared.constraints(ConstraintKind::Volume).iter();
    volumes.map(|volume| [0, 1, 2, 3].map(|i| volume.vertices()[i]))
}

/// The sides that do not lie between two tetrahedra, wound outwards.
fn outer_sides(shared: &SoftBodySharedSettings) -> Vec<[u32; 3]> {
    let sides = tetrahedra(shared).flat_map(|[a, b, c, d]| {
        let is_positive = tetrahedron_volume(corners(shared.vertices(), [a, b, c, d])) > 0.0;
        let [b, c] = if is_positive { [b, c] } else { [c, b] };
        [[a, c, b], [a, b, d], [b, c, d], [c, a, d]]
    });
    let keyed = |mut side: [u32; 3]| {
        let lowest = (0..3).min_by_key(|&corner| side[corner]).unwrap_or(0);
        side.rotate_left(lowest);
        ([side[0], side[1].min(side[2]), side[1].max(side[2])], side)
    };
    let mut sides: Vec<_> = sides.map(keyed).collect();
    sides.sort_unstable();
    // A tetrahedron that is listed twice repeats its sides, where a neighbour reverses them.
    sides.dedup();
    sides.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0].1).collect()
}
