//! The faces and ropes of a body as they are now, and of two bodies in one frame.

use glam::{DVec3, Vec3};

use crate::SoftBodySharedSettings;
use crate::convert::widen;
use crate::geometry::{Aabb, Bvh};
use crate::internal::PairFilter;

/// The perturbation of the second of two bodies, as a part of its size.
pub(super) const ASKEW: DVec3 = DVec3::new(0.31e-6, 0.83e-6, 0.47e-6);

/// A body's pose. The memory is kept between uses.
#[derive(Default)]
pub(crate) struct Surface {
    pub origin: DVec3,
    /// The positions, relative to `origin`.
    pub points: Vec<[f32; 3]>,
    /// The BVH over the triangles.
    pub tree: Bvh,
}

/// One of a pair's two bodies.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub surface: &'a Surface,
    pub shared: &'a SoftBodySharedSettings,
    /// Whether a vertex is pinned or attached.
    pub is_held: &'a dyn Fn(u32) -> bool,
}

/// Two bodies, or one twice. Points are relative to the first one's origin.
pub(crate) struct SurfacePair<'a> {
    pub sides: [Side<'a>; 2],
    /// What attachments let pass through each other.
    pub filters: &'a [PairFilter],
    /// The parts of one body that are nearer than this at rest make no contacts, in m.
    pub filter_distance: f64,
    /// Counts up while they stay tangled, so that other ways out are tried.
    pub attempt: u32,
}

impl Surface {
    /// Call this once `points` have been read.
    pub fn refit(&mut self, shared: &SoftBodySharedSettings) {
        let (group, points) = (&shared.elements().surface, &self.points);
        // The margin covers `SurfacePair::point`'s perturbation.
        let margin = 1e-5 * shared.demand().size as f32;
        let around = |item: usize| {
            Aabb::of(group.vertices[item].map(|v| Vec3::from(points[v as usize]))).grown(margin)
        };
        self.tree.refit_from(&group.tree, around);
    }
}

impl<'a> Side<'a> {
    /// Its faces, and then its ropes' segments with their second end twice.
    pub fn triangles(&self) -> &'a [[u32; 3]] {
        &self.shared.elements().surface.vertices[..self.shared.shell().patches.len()]
    }

    pub fn is_closed(&self) -> bool {
        self.shared.0.volume_or_fault().is_ok()
    }
}

impl SurfacePair<'_> {
    pub(super) fn is_alone(&self) -> bool {
        std::ptr::eq(self.sides[0].surface, self.sides[1].surface)
    }

    /// From the first body's origin to that of a side.
    pub(super) fn offset(&self, side: usize) -> DVec3 {
        self.sides[side].surface.origin - self.sides[0].surface.origin
    }

    /// Users line things up, so that an edge meets another exactly. A tiny perturbation decides each such tie
    /// (Edelsbrunner and Mücke, "Simulation of simplicity", 1990).
    #[inline]
    pub(super) fn point(&self, side: usize, vertex: u32) -> DVec3 {
        let Side { surface, shared, .. } = self.sides[side];
        let perturbation = if self.is_alone() { jitter(vertex) } else { ASKEW * side as f64 };
        widen(surface.points[vertex as usize])
            + self.offset(side)
            + perturbation * shared.demand().size
    }

    pub(super) fn corners(&self, side: usize, triangle: u32) -> [DVec3; 3] {
        self.sides[side].triangles()[triangle as usize].map(|vertex| self.point(side, vertex))
    }
}

/// A vector of under 1e-9 that differs from vertex to vertex.
fn jitter(vertex: u32) -> DVec3 {
    let hash = u64::from(vertex)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9);
    DVec3::from([16, 32, 48].map(|shift| f64::from((hash >> shift) as u16))) * 1e-14
}
