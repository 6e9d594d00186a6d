//! What queries see of a body's shared settings, and the BVHs over it as built.

use std::sync::OnceLock;

use crate::geometry::{Aabb, Bvh};
use crate::surface::outer_sides;
use crate::{SoftBodySharedSettings, shell};

pub(crate) struct Elements {
    pub surface: Group<3>,
    /// Found on first use, since casts never need them.
    solid: OnceLock<Group<4>>,
}

/// Elements of `N` vertices.
pub(crate) struct Group<const N: usize> {
    pub vertices: Vec<[u32; N]>,
    /// Neighbours stay neighbours as a body deforms, so every pose can use its branching.
    pub tree: Bvh,
}

impl Elements {
    /// The body's faces come first, in their order.
    pub fn new(shared: &SoftBodySharedSettings) -> Self {
        let mut triangles = shell::surface(shared);
        if shared.faces().is_empty() {
            triangles.extend(outer_sides(shared.vertices(), shared.cells()));
        }
        if triangles.is_empty() {
            triangles.extend((0..shared.vertices().len() as u32).map(|vertex| [vertex; 3]));
        }
        Self { surface: Group::new(shared, triangles), solid: OnceLock::new() }
    }

    pub fn solid(&self, shared: &SoftBodySharedSettings) -> &Group<4> {
        self.solid.get_or_init(|| Group::new(shared, shared.cells().collect()))
    }
}

impl<const N: usize> Group<N> {
    fn new(shared: &SoftBodySharedSettings, vertices: Vec<[u32; N]>) -> Self {
        let built = |vertex: u32| shared.vertices()[vertex as usize].position().into();
        Self { tree: Bvh::new(vertices.iter().map(|all| Aabb::of(all.map(built)))), vertices }
    }
}

/// Whether it is a true triangle, and not a segment or a lone vertex.
pub(super) fn is_face([_, b, c]: [u32; 3]) -> bool {
    b != c
}
