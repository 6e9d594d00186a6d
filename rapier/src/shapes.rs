//! Converts Rapier's shapes to Pliant's.

use std::collections::HashMap;

use pliant_core::{Collider, Error, Shape, TriangleMesh};
use rapier3d::math::Rotation;
use rapier3d::parry::shape::{Ball, Segment, TriMeshFlags, TypedShape};
use rapier3d::prelude::{
    self as theirs, ColliderHandle, ColliderSet, InteractionGroups, Pose, SharedShape, Vector,
};

/// The radius that a segment is given, in m. It is as thick as a two-sided mesh.
const WIRE_RADIUS: f32 = 1e-3;

/// A cache of each Rapier collider's converted shape, valid until the original changes.
#[derive(Default)]
pub(crate) struct Shapes(HashMap<ColliderHandle, Converted>);

struct Converted {
    original: SharedShape,
    contact_skin: f32,
    solver_layers: [u32; 2],
    collider: Collider,
}

impl Shapes {
    /// A static copy of the collider `handle` at `pose`, with its material, groups and user data.
    pub fn collider(
        &mut self,
        colliders: &ColliderSet,
        handle: ColliderHandle,
        pose: Pose,
    ) -> Result<Collider, Error> {
        let theirs = &colliders[handle];
        // Rapier's shapes are copy-on-write, so an unchanged pointer means an unchanged shape.
        let contact_skin = if theirs.is_sensor() { 0.0 } else { theirs.contact_skin() };
        let [[layers, mask], solver_layers] = layers(theirs);
        let is_current = |known: &&Converted| {
            std::sync::Arc::ptr_eq(&known.original.0, &theirs.shared_shape().0)
                && (known.contact_skin, known.solver_layers) == (contact_skin, solver_layers)
        };
        let shape = match self.0.get(&handle).filter(is_current) {
            Some(known) => known.collider.clone(),
            None => {
                let unsupported = |kind| {
                    Error::Coupling(format!(
                        "Rapier's {handle:?} is a {kind}, which is not supported"
                    ))
                };
                let original = theirs.shared_shape().clone();
                let mut collider = convert(&original).map_err(unsupported)?;
                if contact_skin != 0.0 || solver_layers != [u32::MAX; 2] {
                    // A soft body must fit the layers of both a compound and its child.
                    let child =
                        collider.with_layers(solver_layers[0]).with_layer_mask(solver_layers[1]);
                    let shape = Shape::compound([child]).with_contact_skin(contact_skin);
                    collider = Collider::new(shape);
                }
                self.0.insert(
                    handle,
                    Converted { original, contact_skin, solver_layers, collider: collider.clone() },
                );
                collider
            }
        };
        Ok(placed(shape, pose)
            .with_friction(theirs.friction())
            .with_restitution(theirs.restitution().min(1.0))
            .with_layers(layers)
            .with_layer_mask(mask)
            .with_sensor(theirs.is_sensor())
            .with_user_data(theirs.user_data as u64))
    }

    pub fn forget_removed(&mut self, colliders: &ColliderSet) {
        self.0.retain(|&handle, _| colliders.contains(handle));
    }
}

/// A collider's collision groups and its solver groups, each as layers and a mask.
pub(crate) fn layers(collider: &theirs::Collider) -> [[u32; 2]; 2] {
    let solver =
        if collider.is_sensor() { InteractionGroups::all() } else { collider.solver_groups() };
    [collider.collision_groups(), solver].map(|it| [it.memberships.bits(), it.filter.bits()])
}

/// Whether a collider is a part of one of Rapier's own soft bodies.
pub(crate) fn is_soft(collider: &theirs::Collider, bodies: &theirs::RigidBodySet) -> bool {
    let parent = collider.parent().and_then(|parent| bodies.get(parent));
    collider.deformable_mesh_ref().is_some() || parent.is_some_and(theirs::RigidBody::is_soft_frame)
}

/// A collider that touches nothing.
pub(crate) fn nothing() -> Collider {
    Collider::new(Shape::sphere(1e-3)).with_layer_mask(0)
}

fn capsule(Segment { a, b }: Segment, radius: f32) -> Collider {
    let rotation = Rotation::from_rotation_arc(Vector::Y, (b - a).normalize_or(Vector::Y));
    let upright = Collider::new(Shape::capsule(a.distance(b) / 2.0, radius));
    upright.with_position(a.midpoint(b)).with_rotation(rotation)
}

/// Composes `pose` with the collider's local pose.
fn placed(collider: Collider, pose: Pose) -> Collider {
    let local =
        Pose::from_parts(collider.position().into(), Rotation::from_array(collider.rotation()));
    collider.with_position((pose * local).translation).with_rotation((pose * local).rotation)
}

/// The error is the name of what cannot be converted.
fn convert(shape: &SharedShape) -> Result<Collider, String> {
    Ok(Collider::new(match shape.as_typed_shape() {
        TypedShape::Ball(ball) => Shape::sphere(ball.radius),
        TypedShape::Cuboid(cuboid) => Shape::cuboid(cuboid.half_extents),
        TypedShape::Cylinder(cylinder) => Shape::cylinder(cylinder.half_height, cylinder.radius),
        TypedShape::HalfSpace(half_space) => Shape::plane(half_space.normal),
        TypedShape::ConvexPolyhedron(hull) => Shape::convex_hull(hull.points().iter().copied()),
        TypedShape::Capsule(capsule) => {
            let upright = Collider::new(Shape::capsule(capsule.half_height(), capsule.radius));
            return Ok(placed(upright, capsule.transform_wrt_y()));
        }
        TypedShape::Segment(segment) => return Ok(capsule(*segment, WIRE_RADIUS)),
        TypedShape::Polyline(line) if line.num_segments() == 0 => Shape::compound([nothing()]),
        TypedShape::Polyline(line) => {
            Shape::compound(line.segments().map(|segment| capsule(segment, WIRE_RADIUS)))
        }
        TypedShape::Voxels(voxels) => match voxels.to_trimesh() {
            (_, triangles) if triangles.is_empty() => Shape::compound([nothing()]),
            (vertices, triangles) => Shape::triangle_mesh(vertices, triangles),
        },
        TypedShape::Triangle(triangle) => {
            TriangleMesh::new(*triangle.vertices(), [[0, 1, 2]]).with_two_sided(true).into()
        }
        TypedShape::TriMesh(mesh) => {
            let ours =
                TriangleMesh::new(mesh.vertices().iter().copied(), mesh.indices().iter().copied());
            let has = |flag| mesh.flags().contains(flag);
            let drops_back_contacts = has(TriMeshFlags::FIX_INTERNAL_EDGES)
                && !has(TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED);
            ours.with_two_sided(!(has(TriMeshFlags::ORIENTED) || drops_back_contacts)).into()
        }
        TypedShape::HeightField(field) => {
            let (vertices, triangles) = field.to_trimesh();
            Shape::triangle_mesh(vertices, triangles)
        }
        TypedShape::Compound(compound) => {
            let children =
                compound.shapes().iter().map(|(pose, child)| Ok(placed(convert(child)?, *pose)));
            Shape::compound(children.collect::<Result<Vec<_>, String>>()?)
        }
        // Cones and rounded shapes become hulls of their outermost points.
        _ => match shape.as_support_map() {
            Some(solid) => {
                let directions: Vec<Vector> = Ball::new(1.0).to_trimesh(32, 16).0;
                Shape::convex_hull(
                    directions.into_iter().map(|direction| solid.local_support_point(direction)),
                )
            }
            None => return Err(format!("{:?}", shape.shape_type())),
        },
    }))
}
