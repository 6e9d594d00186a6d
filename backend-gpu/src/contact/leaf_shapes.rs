//! Packs collider shapes' triangles and convex features, for `facets.wgsl` and `convex_feature.wgsl`.

use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;
use std::sync::{Arc, Weak};

use glam::Vec3;
use pliant_core::internal::{Bvh, ConvexFeature, Facet, LeafShape, Obstacle};
use pliant_core::internal::{DeformingMesh, LEAF_TRIANGLES, TriangleLeaf};
use pliant_core::{Error, SurfaceMaterial};

use crate::buffer::Pool;
use crate::device::Device;
use crate::records::NONE;

/// Keyed by the shape's address, which the weak reference keeps from being used again.
#[derive(Default)]
pub(crate) struct LeafShapes {
    rigid: HashMap<usize, Uploaded>,
    deforming: HashMap<usize, (Weak<DeformingMesh>, Range<u32>)>,
}

struct Uploaded {
    leaf_shape: Weak<LeafShape>,
    /// The BVHs of its triangles and its convex features, and its lifts, each uploaded when a step first needs it.
    trees: [Option<Range<u32>>; 3],
}

impl LeafShapes {
    /// Where an obstacle's two BVHs and its lifts are in the pool, and then the BVH and the vertices of a mesh that
    /// deforms. `NONE` for one that it does not need.
    pub fn trees(
        &mut self,
        obstacle: &Obstacle,
        pool: &mut Pool<u32, 1>,
        device: &mut Device,
    ) -> Result<[u32; 5], Error> {
        let (leaf_shape, mut addresses) = (&obstacle.leaf_shape, [NONE; 5]);
        if leaf_shape.facets.is_none() && !obstacle.meets_faces {
            return Ok(addresses);
        }
        let fresh =
            || Uploaded { leaf_shape: Arc::downgrade(leaf_shape), trees: Default::default() };
        let trees =
            &mut self.rigid.entry(Arc::as_ptr(leaf_shape).addr()).or_insert_with(fresh).trees;
        let mut upload = |index: usize, pack: &dyn Fn() -> Vec<u32>| {
            let words = trees[index].take().map_or_else(|| pool.store(device, [&pack()]), Ok)?;
            addresses[index] = trees[index].insert(words).start;
            Ok::<_, Error>(())
        };
        if let Some(facets) = &leaf_shape.facets {
            upload(0, &|| pack_tree(&facets.tree, &facets.facets, facet_words))?;
        }
        if obstacle.meets_faces {
            let all = leaf_shape.convex_features();
            upload(1, &|| pack_tree(&all.tree, &all.convex_features, feature_words))?;
        }
        if obstacle.lifted_radius > 0.0 {
            let lifts = leaf_shape.convex_features().lifts.as_flattened();
            upload(2, &|| {
                lifts
                    .iter()
                    .flat_map(|lift| [lift.bend, lift.radii])
                    .flatten()
                    .map(f32::to_bits)
                    .collect()
            })?;
        }
        if let Some(mesh) = &obstacle.deforming {
            let (_, words) = match self.deforming.entry(Arc::as_ptr(mesh).addr()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry
                    .insert((Arc::downgrade(mesh), pool.store(device, [&pack_deforming(mesh)])?)),
            };
            addresses[3] = words.start;
            addresses[4] = words.end - 6 * mesh.vertices.len() as u32 - 3;
        }
        Ok(addresses)
    }

    /// Frees the BVHs of shapes that have been dropped.
    pub fn sweep(&mut self, pool: &mut Pool<u32, 1>) {
        let gone = self.rigid.extract_if(|_, uploaded| uploaded.leaf_shape.strong_count() == 0);
        gone.flat_map(|(_, uploaded)| uploaded.trees).flatten().for_each(|words| pool.free(words));
        let gone = self.deforming.extract_if(|_, (mesh, _)| mesh.strong_count() == 0);
        gone.for_each(|(_, (_, words))| pool.free(words));
    }
}

/// The number of nodes, the nodes, and then the items.
fn pack_tree<T, const N: usize>(tree: &Bvh, items: &[T], pack: fn(&T) -> [u32; N]) -> Vec<u32> {
    let first_item = 1 + 8 * tree.nodes.len();
    let mut words = vec![tree.nodes.len() as u32];
    for node in &tree.nodes {
        let item =
            if node.item == NONE { NONE } else { (first_item + N * node.item as usize) as u32 };
        words.extend(bits(node.bounds.min).into_iter().chain([node.end]));
        words.extend(bits(node.bounds.max).into_iter().chain([item]));
    }
    words.extend(items.iter().flat_map(pack));
    words
}

/// The BVH with the vertices and the facet of each triangle, then the drift, and each vertex's position and velocity.
fn pack_deforming(mesh: &DeformingMesh) -> Vec<u32> {
    let leaf_words = |leaf: &TriangleLeaf| {
        std::array::from_fn::<_, { 4 * LEAF_TRIANGLES }, _>(|i| {
            leaf.corners.get(i % 4).unwrap_or(&leaf.facets)[i / 4]
        })
    };
    let mut words = pack_tree(&mesh.tree, &mesh.topology.leaves, leaf_words);
    words.extend(bits(mesh.drift));
    words.extend(mesh.vertices.as_flattened().iter().flat_map(|vector| bits(vector.truncate())));
    words
}

fn bits(vector: Vec3) -> [u32; 3] {
    vector.to_array().map(f32::to_bits)
}

fn material(material: Option<SurfaceMaterial>) -> Vec3 {
    material
        .map_or(Vec3::NEG_ONE, |m| Vec3::new(m.friction(), m.static_friction(), m.restitution()))
}

fn facet_words(facet: &Facet) -> [u32; 16] {
    let [a, b, c] = facet.corners;
    let vectors = [a, b, c, facet.normal, material(facet.material)].map(bits);
    let sharp = (0..3).map(|corner| u32::from(facet.is_sharp[corner]) << corner).sum();
    std::array::from_fn(|index| vectors.as_flattened().get(index).copied().unwrap_or(sharp))
}

fn feature_words(feature: &ConvexFeature) -> [u32; 21] {
    let ConvexFeature { ends: [start, end], outwards, inside, radii, spread, blunt, .. } = *feature;
    let (sizes, blunt) =
        (Vec3::new(radii[0], radii[1], spread), Vec3::new(blunt[0], blunt[1], 0.0));
    bytemuck::cast(
        [start, end, outwards, inside, material(feature.material), sizes, blunt].map(bits),
    )
}
