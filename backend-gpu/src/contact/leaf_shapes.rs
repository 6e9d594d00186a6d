//! Packs collider shapes' triangles and convex features, for `facets.wgsl` and `convex_feature.wgsl`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use glam::Vec3;
use pliant_core::internal::{Bvh, ConvexFeature, Facet, LeafShape, Obstacle};
use pliant_core::{Error, SurfaceMaterial};

use crate::buffer::Pool;
use crate::device::Device;
use crate::records::NONE;

/// Keyed by the shape's address, which the weak reference keeps from being used again.
#[derive(Default)]
pub(crate) struct LeafShapes(HashMap<usize, Uploaded>);

struct Uploaded {
    leaf_shape: Weak<LeafShape>,
    /// The BVHs of its triangles and its convex features, each uploaded when a step first needs it.
    trees: [Option<Range<u32>>; 2],
}

impl LeafShapes {
    /// Where an obstacle's two BVHs are in the pool. `NONE` for one that it does not need.
    pub fn trees(
        &mut self,
        obstacle: &Obstacle,
        pool: &mut Pool<u32, 1>,
        device: &mut Device,
    ) -> Result<[u32; 2], Error> {
        let (leaf_shape, mut addresses) = (&obstacle.leaf_shape, [NONE; 2]);
        if leaf_shape.facets.is_none() && !obstacle.meets_faces {
            return Ok(addresses);
        }
        let fresh = || Uploaded { leaf_shape: Arc::downgrade(leaf_shape), trees: [None, None] };
        let trees = &mut self.0.entry(Arc::as_ptr(leaf_shape).addr()).or_insert_with(fresh).trees;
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
        Ok(addresses)
    }

    /// Frees the BVHs of shapes that have been dropped.
    pub fn sweep(&mut self, pool: &mut Pool<u32, 1>) {
        let gone = self.0.extract_if(|_, uploaded| uploaded.leaf_shape.strong_count() == 0);
        gone.flat_map(|(_, uploaded)| uploaded.trees).flatten().for_each(|words| pool.free(words));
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

fn feature_words(feature: &ConvexFeature) -> [u32; 18] {
    let ConvexFeature { ends: [start, end], outwards, inside, radii, spread, .. } = *feature;
    let sizes = Vec3::new(radii[0], radii[1], spread);
    bytemuck::cast([start, end, outwards, inside, material(feature.material), sizes].map(bits))
}
