//! The triangles and ridges of collider shapes, packed for `facets.wgsl` and `convex_feature.wgsl`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use glam::Vec3;
use pliant_core::internal::{Bvh, ConvexFeature, Facet, LeafShape, Obstacle};
use pliant_core::{Error, SurfaceMaterial};

use crate::buffer::Pool;
use crate::device::Device;
use crate::records::NONE;

/// By the address of the form, which the weak reference keeps from being used again.
#[derive(Default)]
pub(crate) struct LeafShapes(HashMap<usize, Uploaded>);

struct Uploaded {
    leaf_shape: Weak<LeafShape>,
    /// The facets and the ridges, each once a step has needed it.
    trees: [Option<Range<u32>>; 2],
}

impl LeafShapes {
    /// Where an obstacle's facets and ridges are in the pool. `NONE` for what it does not need.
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
            upload(1, &|| {
                pack_tree(
                    &leaf_shape.convex_features().tree,
                    &leaf_shape.convex_features().convex_features,
                    convex_feature_words,
                )
            })?;
        }
        Ok(addresses)
    }

    /// Frees those that nothing refers to any more.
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

fn material(own: Option<SurfaceMaterial>) -> Vec3 {
    own.map_or(Vec3::NEG_ONE, |own| {
        Vec3::new(own.friction(), own.static_friction(), own.restitution())
    })
}

fn facet_words(facet: &Facet) -> [u32; 16] {
    let [a, b, c] = facet.corners;
    let vectors = [a, b, c, facet.normal, material(facet.material)].map(bits);
    let sharp = (0..3).map(|corner| u32::from(facet.is_sharp[corner]) << corner).sum();
    std::array::from_fn(|index| vectors.as_flattened().get(index).copied().unwrap_or(sharp))
}

fn convex_feature_words(convex_feature: &ConvexFeature) -> [u32; 18] {
    let ([start, end], rest) = (
        convex_feature.ends,
        Vec3::new(convex_feature.radii[0], convex_feature.radii[1], convex_feature.spread),
    );
    bytemuck::cast(
        [
            start,
            end,
            convex_feature.outwards,
            convex_feature.inside,
            material(convex_feature.material),
            rest,
        ]
        .map(bits),
    )
}
