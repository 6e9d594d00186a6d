//! Packs an obstacle for `obstacle.wgsl`.

use pliant_core::internal::{Geometry, Obstacle, RECOVERY_DEPTH, Sides};

use crate::records::{NONE, Span, entry};
use crate::wgsl::shared_constants;

shared_constants! {
    PLANE: u32 = 0;
    SPHERE: u32 = 1;
    CUBOID: u32 = 2;
    CAPSULE: u32 = 3;
    CYLINDER: u32 = 4;
    HULL: u32 = 5;
    ONE_SIDED: u32 = 6;
    TWO_SIDED: u32 = 7;

    IS_SENSOR: u32 = 1;
    IS_CACHEABLE: u32 = 2;
}

/// `trees` are the addresses of its two BVHs, and `filtered` lists the slots that ignore it.
pub(crate) fn obstacle_entries(
    obstacle: &Obstacle,
    trees: [u32; 2],
    filtered: Span,
) -> [[u32; 4]; 8] {
    let shape = &obstacle.leaf_shape;
    let (geometry, size) = match (shape.geometry, shape.mesh().map(|mesh| mesh.sides)) {
        (Geometry::Plane, _) => (PLANE, [0.0; 3]),
        (Geometry::Sphere { radius }, _) => (SPHERE, [radius, 0.0, 0.0]),
        (Geometry::Cuboid { half_extents }, _) => (CUBOID, half_extents),
        (Geometry::Capsule { half_height, radius, taper }, _) => {
            (CAPSULE, [radius, half_height, taper])
        }
        (Geometry::Cylinder { half_height, radius }, _) => (CYLINDER, [radius, half_height, 0.0]),
        (Geometry::TriangleBvh, None | Some(Sides::Solid)) => (HULL, [0.0; 3]),
        (Geometry::TriangleBvh, Some(Sides::Front)) => (ONE_SIDED, [0.0; 3]),
        (Geometry::TriangleBvh, Some(Sides::Both)) => (TWO_SIDED, [0.0; 3]),
    };
    let Obstacle { axes, contact_material, clearance, reach, response, .. } = *obstacle;
    let flags = (u32::from(obstacle.is_sensor) * IS_SENSOR)
        | (u32::from(obstacle.is_cacheable) * IS_CACHEABLE);
    let radius =
        shape.bounds().map_or(f32::MAX, |aabb| aabb.min.abs().max(aabb.max.abs()).length());
    // A mesh also recovers vertices that are behind it.
    let radius = radius + shape.mesh().map_or(0.0, |_| RECOVERY_DEPTH);
    let extent = (radius + if obstacle.rigid.is_some() { reach } else { clearance }).min(1e18);
    [
        entry(obstacle.centre, geometry | flags << 16),
        entry(size, extent.to_bits()),
        entry(axes.x_axis, contact_material.friction.to_bits()),
        entry(axes.y_axis, contact_material.static_friction.to_bits()),
        entry(axes.z_axis, contact_material.restitution.to_bits()),
        entry(obstacle.pivot, obstacle.rigid.unwrap_or(NONE)),
        [clearance, reach, response[0], response[1]].map(f32::to_bits),
        [trees[0], trees[1], filtered.first, filtered.count],
    ]
}
