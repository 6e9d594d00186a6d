//! A collider as a flat list of sub-shapes, with compounds unpacked and scales baked in.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::Layers;
use crate::convert::{narrow, widen};
use crate::geometry::{Aabb, DeformingMesh, Geometry, LeafShape, Sides, TriangleBvh};
use crate::{Bounds, Collider, Element, Error, Shape, SurfaceMaterial, check};

/// A sub-shape of a collider: a leaf shape with its pose.
#[derive(Clone)]
pub(crate) struct Part {
    pub leaf_shape: Arc<LeafShape>,
    /// A rigid transform into the collider's frame.
    pub pose: DAffine3,
    /// `None` where the collider's material applies.
    pub material: Option<SurfaceMaterial>,
    /// The layers of the compound children that contain it, unless they are all. The collider's own apply too.
    pub layers: Vec<Layers>,
    pub is_sensor: bool,
    /// The sum of the contact skins of the compounds that contain it, in m.
    pub contact_skin: f32,
    /// If it is a mesh that deforms, this replaces the leaf shape's triangles.
    pub deforming: Option<Arc<DeformingMesh>>,
}

impl Part {
    /// How far its contacts lie outside its geometry, in m.
    pub fn skin(&self) -> f32 {
        self.leaf_shape.skin() + self.contact_skin
    }

    /// Whether a vertex that is thrown into it unseen might come out on the far side.
    pub fn is_thin(&self) -> bool {
        /// In m.
        const THICK: f32 = 1.0;
        let is_narrow = |bounds: Aabb| (bounds.max - bounds.min).min_element() < THICK;
        self.leaf_shape.mesh().is_some() || self.leaf_shape.bounds().is_some_and(is_narrow)
    }

    /// A box round it, when the collider has `pose`. `None` for a plane.
    pub fn bounds(&self, pose: DAffine3) -> Option<Bounds> {
        let local = self
            .deforming
            .as_ref()
            .map(|mesh| mesh.tree.bounds())
            .or_else(|| self.leaf_shape.bounds())?;
        let (local, pose) = (local.grown(self.skin()), pose * self.pose);
        let middle = pose.transform_point3(local.middle().as_dvec3());
        let half_size = pose.matrix3.abs() * (local.max - local.middle()).as_dvec3();
        Some(Bounds::of([middle]).grown(half_size))
    }
}

/// What a compound passes on to its children.
struct Inherited {
    map: DAffine3,
    material: Option<SurfaceMaterial>,
    layers: Vec<Layers>,
    is_sensor: bool,
    contact_skin: f32,
    depth: u64,
}

impl Collider {
    /// Checks the shape, and unpacks it.
    pub(crate) fn parts(&self) -> Result<Vec<Part>, Error> {
        let map = DAffine3::from_scale(widen(self.scale));
        let top = Inherited {
            map,
            material: None,
            layers: Vec::new(),
            is_sensor: false,
            contact_skin: 0.0,
            depth: 0,
        };
        let mut parts = Vec::new();
        add_parts(&self.shape, top, &mut parts)?;
        Ok(parts)
    }
}

fn add_parts(shape: &Shape, from: Inherited, parts: &mut Vec<Part>) -> Result<(), Error> {
    shape.validate_sizes()?;
    let Shape::Compound(crate::Compound { children, contact_skin, .. }) = shape else {
        let (leaf_shape, pose) = bake(shape, from.map)?;
        let is_finite = (from.contact_skin * from.contact_skin).is_finite()
            && leaf_shape.bounds().is_none_or(|bounds| (bounds.max - bounds.min).is_finite());
        if !is_finite || !pose.translation.as_vec3().is_finite() {
            return Err(Element::named("collider").degenerate("its scaled size is not finite"));
        }
        let Inherited { material, layers, is_sensor, contact_skin, .. } = from;
        parts.push(Part {
            leaf_shape,
            pose,
            material,
            layers,
            is_sensor,
            contact_skin,
            deforming: None,
        });
        return check::PARTS.check(parts.len() as u64);
    };
    check::NESTING.check(from.depth + 1)?;
    for (index, child) in children.iter().enumerate() {
        let element = Element::at("compound child", index);
        let child = child.clone().validated(element)?;
        if child.is_moving() {
            return Err(
                element.not_allowed("it has a mass or a velocity: give those to the compound")
            );
        }
        let layers = Some(child.layers).filter(|&layers| layers != Layers::ALL);
        let inherited = Inherited {
            map: from.map * child.pose() * DAffine3::from_scale(widen(child.scale)),
            material: child.material.or(from.material),
            layers: from.layers.iter().copied().chain(layers).collect(),
            is_sensor: from.is_sensor || child.is_sensor,
            contact_skin: from.contact_skin + contact_skin,
            depth: from.depth + 1,
        };
        add_parts(&child.shape, inherited, parts)?;
    }
    Ok(())
}

/// A shape under `map`. One that the map squashes or shears out of its kind becomes a hull.
fn bake(shape: &Shape, map: DAffine3) -> Result<(Arc<LeafShape>, DAffine3), Error> {
    let plain = unscaled(shape)?;
    let (linear, centre) = (map.matrix3, map.translation);
    let posed = |axes| DAffine3::from_mat3_translation(axes, centre);
    if let Shape::Plane { normal } = *shape {
        let normal = (linear.inverse().transpose() * widen(normal)).normalize_or(DVec3::Y);
        return Ok((plain.0, posed(DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, normal)))));
    }
    let (leaf_shape, map) = (plain.0, map * DAffine3::from_translation(plain.1));
    let posed = |axes| DAffine3::from_mat3_translation(axes, map.translation);
    let [(x, along_x), (y, along_y), (z, along_z)] =
        [0, 1, 2].map(|axis| linear.col(axis).normalize_and_length());
    let is_same = |a: f64, b: f64| (a - b).abs() <= 1e-6 * a;
    let is_square = [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() <= 1e-6);
    let (is_round, is_even) = (is_same(along_x, along_z), is_same(along_x, along_y));
    // Every primitive is its own mirror image in z.
    let axes = DMat3::from_cols(x, y, x.cross(y));
    let (across, up) = (along_x as f32, along_y as f32);
    let scaled = match leaf_shape.geometry {
        _ if !is_square => None,
        _ if axes.abs_diff_eq(linear, 1e-6) => return Ok((leaf_shape, posed(axes))),
        Geometry::Cuboid { half_extents } => Some(Geometry::Cuboid {
            half_extents: narrow(widen(half_extents) * DVec3::new(along_x, along_y, along_z)),
        }),
        Geometry::Cylinder { half_height, radius } if is_round => {
            Some(Geometry::Cylinder { half_height: half_height * up, radius: radius * across })
        }
        Geometry::Sphere { radius } if is_round && is_even => {
            Some(Geometry::Sphere { radius: radius * across })
        }
        Geometry::Capsule { half_height, radius, taper } if is_round && is_even => {
            let (half_height, radius) = (half_height * up, radius * across);
            Some(Geometry::Capsule { half_height, radius, taper })
        }
        _ => None,
    };
    if let Some(geometry) = scaled {
        return Ok((Arc::new(LeafShape::primitive(geometry)), posed(axes)));
    }
    let linear = DAffine3::from_mat3(linear);
    let facets = match shape {
        Shape::TriangleMesh(mesh) => mesh.facets(linear)?,
        _ => TriangleBvh::new(&leaf_shape.triangles(0.0).mapped(linear), &[], Sides::Solid),
    };
    Ok((Arc::new(LeafShape::faceted(facets)), posed(DMat3::IDENTITY)))
}

/// A shape's leaf shape, and that one's origin in the shape's frame.
fn unscaled(shape: &Shape) -> Result<(Arc<LeafShape>, DVec3), Error> {
    let mut centre = DVec3::ZERO;
    let geometry = match *shape {
        Shape::ConvexHull(ref hull) => return Ok((hull.leaf_shape()?, centre)),
        Shape::TriangleMesh(ref mesh) => return Ok((mesh.leaf_shape()?, centre)),
        Shape::Plane { .. } | Shape::Compound(_) => Geometry::Plane,
        Shape::Sphere { radius } => Geometry::Sphere { radius },
        Shape::Cuboid { half_extents } => Geometry::Cuboid { half_extents },
        Shape::Capsule { half_height, radius } => {
            Geometry::Capsule { half_height, radius, taper: 0.0 }
        }
        Shape::Cylinder { half_height, radius } => Geometry::Cylinder { half_height, radius },
        Shape::TaperedCapsule { half_height, top_radius, bottom_radius } => {
            let taper = (bottom_radius - top_radius) / (2.0 * half_height);
            if taper.abs() < 0.9999 {
                Geometry::Capsule { half_height, radius: top_radius.midpoint(bottom_radius), taper }
            } else {
                // One end holds the other.
                centre.y = f64::from(half_height.copysign(top_radius - bottom_radius));
                Geometry::Sphere { radius: top_radius.max(bottom_radius) }
            }
        }
    };
    Ok((Arc::new(LeafShape::primitive(geometry)), centre))
}
