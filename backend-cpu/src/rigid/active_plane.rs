//! An active-set contact between a chain's vertex and its cached plane. A contact that was solved
//! only after the chain could not hold a light vertex against a heavy load.

use glam::{Mat3, Vec3};
use pliant_core::internal::BEARING_SLOP;

use crate::solver::Member;

#[derive(Clone, Copy)]
pub(super) struct ActivePlane {
    normal: Vec3,
    /// The vertex's height over the plane. One that is below goes no deeper, and is left to the contact.
    gap: f32,
    inv_mass: f32,
    /// Whether the contact is taken to be active.
    is_active: bool,
}

impl ActivePlane {
    pub fn under(member: Member, slot: usize) -> Option<Self> {
        let body = member.body;
        let plane = member.plane(body.layout.tile_of(slot), slot)?;
        let gap = (plane.normal.dot(body.point(slot)) - plane.level).max(0.0);
        let inv_mass = body.inv_mass(slot);
        Some(Self { normal: plane.normal, gap, inv_mass, is_active: gap < BEARING_SLOP })
    }

    /// The vertex's inverse mass matrix, and its move under no force.
    pub fn free_response(self) -> (Mat3, Vec3) {
        let normal = if self.is_active { self.normal } else { Vec3::ZERO };
        let along = Mat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
        ((Mat3::IDENTITY - along) * self.inv_mass, normal * -self.gap)
    }

    /// The plane with its state switched, if `force` on the vertex shows that the guess was wrong.
    pub fn corrected(self, force: Vec3) -> Option<Self> {
        let height = self.gap + self.normal.dot(force) * self.inv_mass;
        let is_wrong = if self.is_active { height > BEARING_SLOP } else { height < -BEARING_SLOP };
        is_wrong.then_some(Self { is_active: !self.is_active, ..self })
    }
}
