//! The host's side of the structures in `bindings.wgsl` and `obstacle.wgsl`.

use std::num::NonZero;

use bytemuck::{Pod, Zeroable};
use pliant_core::internal::{Geometry, Obstacle, RECOVERY_DEPTH, Sides};

use crate::shader::ITEM_THREADS;

/// An address of something that is absent.
pub(crate) const NONE: u32 = u32::MAX;

// The flags of a body.
pub(super) const HAS_MANIFOLDS: u32 = 1;
pub(super) const ENDS_EARLY: u32 = 2;
pub(super) const ENDS_IN_PASS: u32 = 4;
pub(super) const HAS_HISTORY: u32 = 8;
pub(super) const MARKS_VELOCITIES: u32 = 16;
pub(super) const OPENS_IN_SOLVE: u32 = 32;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub first: u32,
    pub count: u32,
}

/// `Body`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BodyRecord {
    pub acceleration: [f32; 3],
    pub h: f32,
    pub shift: [f32; 3],
    pub frequency: f32,
    pub velocity_kept: f32,
    pub speed_limit: f32,
    pub pressure: f32,
    pub depenetration: f32,
    pub grip: [f32; 3],
    pub bounce_speed: f32,
    pub passes: u32,
    pub flags: u32,
    pub substeps: u32,
    pub iterations: u32,
    pub first_vertex: u32,
    pub shape: u32,
    pub tethers: u32,
    pub surface: u32,
    pub patches: u32,
    pub first_error: u32,
    pub touched: u32,
    pub starts: u32,
    pub saved: u32,
    pub predicted: u32,
    pub planes: u32,
    pub areas: u32,
    pub tile_sums: u32,
    pub ended: u32,
    pub records: u32,
    pub odd_offset: u32,
    pub obstacles: Span,
    pub forces: Span,
    pub pin_targets: Span,
    pub vertex_count: u32,
    pub rods: u32,
    pub rod_scratch: u32,
    pub skin: u32,
    pub air: u32,
    pub drift: u32,
    pub first_strain: u32,
    pub strain_count: u32,
    pub saved_strains: u32,
    pub carriage: u32,
    pub followed: u32,
    pub hidden: u32,
    pub grips: u32,
    pub remainders: u32,
    pub relaxation: [f32; 2],
    pub fraction: f32,
    pub pivot: u32,
    pub pivot_inv_mass: f32,
    pub moments: u32,
    pub padding: [u32; 2],
}

/// `Dispatch`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DispatchRecord {
    pub first_job: u32,
    pub job_count: u32,
    pub substep: u32,
    pub iteration: u32,
    pub phase: u32,
    pub serial: f32,
    pub two: u32,
    pub tables: Tables,
    pub padding: [u32; 1],
}

/// The last fields of `Dispatch`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tables {
    pub rigids: u32,
    pub ties: u32,
    pub motions: u32,
    pub pulls: u32,
    pub tie_impulses: u32,
    pub first_gauge: u32,
    pub gauge_count: u32,
    pub sums: u32,
}

impl DispatchRecord {
    pub const SIZE: Option<NonZero<u64>> = NonZero::new(size_of::<Self>() as u64);

    pub fn of_jobs(first_job: u32, job_count: usize) -> Self {
        Self { first_job, job_count: job_count as u32, ..Self::default() }
    }

    /// For a kernel with a thread for each item. It finds their number in `phase`.
    pub fn of_items(first: u32, count: usize) -> Self {
        Self { phase: count as u32, ..Self::of_jobs(first, count.div_ceil(ITEM_THREADS)) }
    }
}

/// An entry of the lists.
pub(super) fn entry(vector: impl Into<[f32; 3]>, w: u32) -> [u32; 4] {
    let [x, y, z] = vector.into();
    [x.to_bits(), y.to_bits(), z.to_bits(), w]
}

/// `trees` are the addresses of its facets and ridges, and `filtered` its slots in the lists.
pub(super) fn obstacle_entries(
    obstacle: &Obstacle,
    trees: [u32; 2],
    filtered: Span,
) -> [[u32; 4]; 8] {
    let (geometry, size) =
        match (obstacle.form.geometry, obstacle.form.mesh().map(|mesh| mesh.sides)) {
            (Geometry::Plane, _) => (0, [0.0; 3]),
            (Geometry::Sphere { radius }, _) => (1, [radius, 0.0, 0.0]),
            (Geometry::Cuboid { half_extents }, _) => (2, half_extents),
            (Geometry::Capsule { half_height, radius, taper }, _) => {
                (3, [radius, half_height, taper])
            }
            (Geometry::Cylinder { half_height, radius }, _) => (4, [radius, half_height, 0.0]),
            (Geometry::Facets, None | Some(Sides::Solid)) => (5, [0.0; 3]),
            (Geometry::Facets, Some(Sides::Front)) => (6, [0.0; 3]),
            (Geometry::Facets, Some(Sides::Both)) => (7, [0.0; 3]),
        };
    let Obstacle { axes, grip, clearance, reach, response, .. } = *obstacle;
    let flags = u32::from(obstacle.is_sensor) | u32::from(obstacle.is_lasting) << 1;
    let radius =
        obstacle.form.bounds().map_or(f32::MAX, |own| own.min.abs().max(own.max.abs()).length());
    // A mesh also brings back what is behind it.
    let radius = radius + obstacle.form.mesh().map_or(0.0, |_| RECOVERY_DEPTH);
    let extent = (radius + if obstacle.rigid.is_some() { reach } else { clearance }).min(1e18);
    [
        entry(obstacle.centre, geometry | flags << 16),
        entry(size, extent.to_bits()),
        entry(axes.x_axis, grip.friction.to_bits()),
        entry(axes.y_axis, grip.static_friction.to_bits()),
        entry(axes.z_axis, grip.restitution.to_bits()),
        entry(obstacle.pivot, obstacle.rigid.unwrap_or(NONE)),
        [clearance, reach, response[0], response[1]].map(f32::to_bits),
        [trees[0], trees[1], filtered.first, filtered.count],
    ]
}
