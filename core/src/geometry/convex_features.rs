//! The corners, edges and axes of a shape. Only these can reach a soft face before its vertices.

use std::collections::BTreeMap;

use glam::Vec3;

use super::lift::{Corners, Lift, NEVER, Radii, both, key};
use super::{Aabb, Bvh, Facet, Geometry, LeafShape, Sides, TriangleBvh, WideBvh};
use crate::SurfaceMaterial;

/// Neighbouring triangles whose normals differ by less than this many radians are flat.
const FLAT: f32 = 0.01;

/// A segment, or a point if its ends are the same.
#[derive(Clone, Copy)]
pub struct ConvexFeature {
    /// The end points, in the leaf shape's frame.
    pub ends: [Vec3; 2],
    /// The radius at each end.
    pub radii: [f32; 2],
    /// The axis of its cone of contact normals. Zero if it pushes in all directions.
    pub outwards: Vec3,
    /// The cosine of that cone's half angle.
    pub spread: f32,
    /// A point of the solid behind a sharp feature. A face beyond it is on the shape's other side.
    pub inside: Vec3,
    /// `None` where the collider's material applies.
    pub material: Option<SurfaceMaterial>,
    /// Three perpendicular unit vectors: along it, out of its solid, and across it.
    pub axes: [Vec3; 3],
    /// The faces that their vertices' lift keeps from it.
    pub blunt: Radii,
}

impl ConvexFeature {
    fn find_axes(&self) -> [Vec3; 3] {
        let Some(along) = (self.ends[1] - self.ends[0]).try_normalize() else {
            let outwards = self.outwards.normalize_or(Vec3::Y);
            let (along, across) = outwards.any_orthonormal_pair();
            return [along, outwards, across];
        };
        let across = along.cross(self.outwards).normalize_or(along.any_orthonormal_vector());
        [along, across.cross(along), across]
    }
}

/// All convex features of one leaf shape.
pub struct ConvexFeatures {
    /// The features, indexed by the BVH's items.
    pub convex_features: Vec<ConvexFeature>,
    /// The BVH over the features.
    pub tree: Bvh,
    /// The same, in lanes.
    pub wide: WideBvh,
    /// At the corners of each triangle of a mesh. Empty for any other shape.
    pub lifts: Vec<[Lift; 3]>,
}

impl ConvexFeatures {
    pub(super) fn of(leaf_shape: &LeafShape) -> Self {
        let mut lifts = Vec::new();
        let mut convex_features = match (leaf_shape.geometry, &leaf_shape.facets) {
            (Geometry::Plane, _) => Vec::new(),
            (Geometry::Sphere { radius }, _) => vec![round([Vec3::ZERO; 2], [radius; 2])],
            (Geometry::Capsule { half_height, radius, taper }, _) => {
                let [low, high] = [-half_height, half_height];
                let between = |heights: [f32; 2]| {
                    round(heights.map(|y| Vec3::Y * y), heights.map(|y| radius - taper * y))
                };
                [[low, low], [high, high], [low, high]].map(between).into()
            }
            (_, Some(facets)) => sharp_features(facets, &mut lifts),
            (_, None) => sharp_features(
                &TriangleBvh::new(&leaf_shape.triangles(0.0), &[], Sides::Solid),
                &mut lifts,
            ),
        };
        let bounds = |f: &ConvexFeature| Aabb::of(f.ends).grown(f.radii[0].max(f.radii[1]));
        convex_features.iter_mut().for_each(|feature| feature.axes = feature.find_axes());
        let tree = Bvh::new(convex_features.iter().map(bounds));
        let mut blunt = vec![NEVER; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            blunt[index] = convex_features.get(node.item as usize).map_or_else(
                || {
                    let [a, b] = tree.children(index);
                    both(blunt[a], blunt[b])
                },
                |feature| feature.blunt,
            );
        }
        Self { wide: WideBvh::new(&tree, &blunt), tree, convex_features, lifts }
    }
}

fn round(ends: [Vec3; 2], radii: [f32; 2]) -> ConvexFeature {
    ConvexFeature {
        ends,
        radii,
        outwards: Vec3::ZERO,
        spread: -1.0,
        inside: Vec3::ZERO,
        material: None,
        axes: Vec3::AXES,
        blunt: NEVER,
    }
}

/// A convex or boundary edge of a mesh, as in Jolt.
pub(super) struct ActiveEdge {
    ends: [Vec3; 2],
    /// The first and the last direction in which it can push.
    normals: [Vec3; 2],
    /// The triangles at it, each with its corner across from it.
    pub sides: Vec<(usize, usize)>,
}

pub(super) fn active_edges(facets: &[Facet], sides: Sides) -> Vec<ActiveEdge> {
    let ends = |(facet, corner): (usize, usize)| {
        [1, 2].map(|next| facets[facet].corners[(corner + next) % 3])
    };
    let every_side = (0..facets.len()).flat_map(|facet| [0, 1, 2].map(|corner| (facet, corner)));
    let keyed = every_side.map(|side| {
        let [a, b] = ends(side).map(key);
        ([a.min(b), a.max(b)], side)
    });
    let mut keyed: Vec<_> = keyed.collect();
    keyed.sort_unstable();

    let active_edge = |edge: &[(_, (usize, usize))]| {
        let (first, [a, b]) = (facets[edge[0].1.0].normal, ends(edge[0].1));
        let beyond = (b - a).cross(first).normalize_or_zero();
        let normals = match edge {
            [_, (_, other)] if sides == Sides::Both => {
                let bend = facets[other.0].normal.cross(first).length();
                (bend > FLAT).then_some([first; 2])?
            }
            [_, (_, other)] if ends(*other) == [b, a] => {
                let second = facets[other.0].normal;
                let is_folded_back = second.dot(first) < -0.99;
                (second.dot(beyond) > FLAT || is_folded_back)
                    .then_some([first, if is_folded_back { beyond } else { second }])?
            }
            _ => [first, beyond],
        };
        Some(ActiveEdge { ends: [a, b], normals, sides: edge.iter().map(|side| side.1).collect() })
    };
    keyed.chunk_by(|a, b| a.0 == b.0).filter_map(active_edge).collect()
}

fn sharp_features(facets: &TriangleBvh, lifts: &mut Vec<[Lift; 3]>) -> Vec<ConvexFeature> {
    /// A mesh does not say how thick it is, in m.
    const MESH_DEPTH: f32 = 0.01;
    /// Keeps the core of a floor far from what lies on it, in m.
    const LARGEST_CORE: f32 = 0.05;

    let corners = facets.facets.iter().flat_map(|facet| facet.corners);
    let middle = corners.sum::<Vec3>() / (3 * facets.facets.len()) as f32;
    let feature = |ends: [Vec3; 2], normals: &[Vec3], material| {
        let outwards = normals.iter().sum::<Vec3>().normalize_or_zero();
        let spread = normals.iter().map(|normal| normal.dot(outwards)).fold(1.0, f32::min);
        let plain = ConvexFeature { material, ..round(ends, [0.0; 2]) };
        match facets.sides {
            Sides::Both => plain,
            Sides::Solid => ConvexFeature { outwards, spread, inside: middle, ..plain },
            Sides::Front => {
                ConvexFeature { outwards, spread, inside: ends[0] - outwards * MESH_DEPTH, ..plain }
            }
        }
    };
    let (mut convex_features, mut corners) = (Vec::new(), BTreeMap::new());
    let mut bends = (facets.sides != Sides::Solid).then(|| Corners::new(&facets.facets));
    for ActiveEdge { ends, normals, sides } in active_edges(&facets.facets, facets.sides) {
        if let Some(bends) = &mut bends {
            let (slope, width) = bend_at(&facets.facets, ends, &sides);
            ends.into_iter().for_each(|end| bends.add_bend(end, slope, width));
        }
        let material = facets.facets[sides[0].0].material;
        convex_features.push(feature(ends, &normals, material));
        for end in ends {
            corners.entry(key(end)).or_insert((end, material, Vec::new())).2.extend(normals);
        }
    }
    let corners = corners.into_values();
    convex_features
        .extend(corners.map(|(point, material, normals)| feature([point; 2], &normals, material)));
    if let Some(mut bends) = bends {
        // Across a corner, the surface turns further than across any one of its edges.
        for corner in
            convex_features.iter().filter(|it| it.ends[0] == it.ends[1] && it.spread > 0.0)
        {
            bends.add_bend(
                corner.ends[0],
                (1.0 - corner.spread * corner.spread).max(0.0).sqrt(),
                f32::MAX,
            );
        }
        let radii = bends.blunt_radii();
        for feature in &mut convex_features {
            let [a, b] = feature.ends.map(|end| radii[bends.id(end)]);
            feature.blunt = both(a, b);
        }
        *lifts = bends.lifts(&radii);
    } else {
        // Under a heavy load a point can pierce cloth. This core then keeps a small solid on top.
        let heights =
            facets.facets.iter().map(|facet| (facet.corners[0] - middle).dot(facet.normal));
        let radius = (0.9 * heights.fold(f32::MAX, f32::min)).clamp(0.0, LARGEST_CORE);
        convex_features.push(round([middle; 2], [radius; 2]));
    }
    convex_features
}

/// Half the angle of an edge, which is 1 unless two triangles meet there, and their mean height.
fn bend_at(facets: &[Facet], [a, b]: [Vec3; 2], sides: &[(usize, usize)]) -> (f32, f32) {
    let &[first, second] = sides else { return (1.0, a.distance(b)) };
    let height =
        |(facet, corner): (usize, usize)| (facets[facet].corners[corner] - a).reject_from(b - a);
    let [first, second] = [first, second].map(height);
    let turn = first.normalize_or_zero() + second.normalize_or_zero();
    (turn.length() / 2.0, (first.length() + second.length()) / 2.0)
}
