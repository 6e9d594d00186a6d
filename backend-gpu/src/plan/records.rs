//! The host's side of the structures in `bindings.wgsl` and `obstacle.wgsl`.

use std::num::NonZero;

use bytemuck::{Pod, Zeroable};
use pliant_core::internal::{Geometry, Obstacle};

/// An address of something that is absent.
pub(crate) const NONE: u32 = u32::MAX;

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
    pub vertex_radius: f32,
    pub substeps: u32,
    pub iterations: u32,
    pub first_vertex: u32,
    pub shape: u32,
    pub tethers: u32,
    pub surface: u32,
    pub first_multiplier: u32,
    pub starts: u32,
    pub saved: u32,
    pub predicted: u32,
    pub planes: u32,
    pub areas: u32,
    pub tile_sums: u32,
    pub odd_offset: u32,
    pub obstacles: Span,
    pub forces: Span,
    pub pin_targets: Span,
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
    pub padding: [u32; 2],
}

impl DispatchRecord {
    pub const SIZE: Option<NonZero<u64>> = NonZero::new(size_of::<Self>() as u64);

    pub fn of_jobs(first_job: u32, job_count: usize) -> Self {
        Self { first_job, job_count: job_count as u32, ..Self::default() }
    }
}

/// An entry of the lists.
pub(super) fn entry([x, y, z]: [f32; 3], w: u32) -> [u32; 4] {
    [x.to_bits(), y.to_bits(), z.to_bits(), w]
}

pub(super) fn obstacle_entries(obstacle: &Obstacle) -> [[u32; 4]; 5] {
    let (geometry, size, offset) = match obstacle.geometry {
        Geometry::Plane { normal, origin_distance } => (0, normal, origin_distance),
        Geometry::Sphere { radius } => (1, [radius, 0.0, 0.0], 0.0),
        Geometry::Cuboid { half_extents } => (2, half_extents, 0.0),
        Geometry::Capsule { half_height, radius } => (3, [radius, half_height, 0.0], 0.0),
    };
    [
        entry(obstacle.centre, geometry),
        entry(size, offset.to_bits()),
        entry(obstacle.axes[0], obstacle.friction.to_bits()),
        entry(obstacle.axes[1], obstacle.restitution.to_bits()),
        entry(obstacle.axes[2], 0),
    ]
}
