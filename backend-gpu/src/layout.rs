//! A body's schedule, packed for `tile.wgsl`. All bodies of one shape share it.

use std::ops::Range;

use pliant_core::internal::{self, Schedule};
use pliant_core::{ConstraintKind, Error, SoftBodySharedSettings};

use crate::buffer::Pool;
use crate::constraint::{PackedTile, PatternSet, pack_tethers};
use crate::counters::SolverWork;
use crate::device::Device;
use crate::records::{NONE, TILE_WORDS};
use crate::shader::Width;
use crate::surface::Surface;
use crate::{embedding, rod};

pub(crate) struct Layout {
    pub shared: SoftBodySharedSettings,
    /// The number of first-phase tiles, a record for each tile, and then what those point to.
    pub words: Range<u32>,
    /// Where its tethers, rods, embedding, friction scales and edge samples are in the pool.
    pub tethers: Option<u32>,
    pub rods: Option<u32>,
    pub embedding: Option<u32>,
    pub friction_scales: Option<u32>,
    pub samples: u32,
    /// The narrowest workgroup that can solve its tiles.
    pub width: Width,
    /// The patterns of its bundles.
    pub patterns: PatternSet,
    /// The work of solving all tiles once.
    pub work: SolverWork,
    /// The bytes moved to bring every tile into workgroup memory and back, with later phases' slot lists.
    pub tile_traffic: u64,
    /// The most waves in one tile.
    pub max_waves: usize,
    /// The most waves of tetrahedra in one tile.
    pub max_element_waves: usize,
    /// The most tethers at one vertex.
    pub max_tethers: usize,
    /// Its faces. These three are uploaded when a body of this shape first needs them.
    pub surface: Option<Surface>,
    /// The patches at each vertex.
    pub patches: Option<Range<u32>>,
    /// The vertices, edges and faces for soft contacts.
    pub topology: Option<Range<u32>>,
    /// How many bodies have this shape.
    pub users: usize,
}

impl Layout {
    pub fn upload(
        shared: &SoftBodySharedSettings,
        pool: &mut Pool<u32, 1>,
        device: &mut Device,
    ) -> Result<Self, Error> {
        let phases = &internal::schedule(shared).phases;
        let width = Width::for_vertices(shared.vertices().len());
        let mut words = vec![0; 1 + TILE_WORDS * phases.iter().map(Vec::len).sum::<usize>()];
        words[0] = phases[0].len() as u32;
        let (mut work, mut max_waves, mut max_element_waves) = (SolverWork::default(), 0, 0);
        let mut patterns = PatternSet::default();
        for (number, tile) in phases.iter().flatten().enumerate() {
            let mut slots = NONE;
            if number >= phases[0].len() {
                slots = words.len() as u32;
                words.extend(&tile.slots);
            }
            let packed = PackedTile::new(tile, shared, width.threads(), &mut words);
            let (count, constraints) = (tile.slots.len() as u32, work.constraints as u32);
            let record = [slots, tile.slots[0], count, packed.address, packed.waves, constraints];
            words[1 + TILE_WORDS * number..][..TILE_WORDS].copy_from_slice(&record);
            work.add(packed.work, 1);
            patterns = patterns | packed.patterns;
            max_waves = max_waves.max(packed.waves as usize);
            max_element_waves = max_element_waves.max(packed.element_waves);
        }
        let has_tethers = !shared.constraints(ConstraintKind::Tether).is_empty();
        let tethers = has_tethers.then_some(words.len() as u32);
        let max_tethers = if has_tethers { pack_tethers(shared, &mut words) } else { 0 };
        let rods = (!shared.rods().is_empty()).then_some(words.len() as u32);
        rods.iter().for_each(|_| rod::pack(internal::rod_schedule(shared), &mut words));
        let embedding = internal::embedding(shared).map(|_| words.len() as u32);
        internal::embedding(shared).into_iter().for_each(|all| embedding::pack(all, &mut words));
        let friction_scales = internal::friction_scales(shared).first().map(|_| words.len() as u32);
        words.extend(internal::friction_scales(shared).iter().map(|scale| scale.to_bits()));
        let samples = words.len() as u32;
        for sample in internal::edge_samples(shared) {
            words.extend([sample.slots[0], sample.slots[1], sample.inv_length.to_bits()]);
        }
        let slots: usize = phases.iter().flatten().map(|tile| tile.slots.len()).sum();
        let words = pool.store(device, [&words])?;
        Ok(Self {
            shared: shared.clone(),
            tethers: tethers.map(|offset| words.start + offset),
            rods: rods.map(|offset| words.start + offset),
            embedding: embedding.map(|offset| words.start + offset),
            friction_scales: friction_scales.map(|offset| words.start + offset),
            samples: words.start + samples,
            words,
            width,
            patterns,
            work,
            tile_traffic: (2 * 16 * slots + 2 * 4 * (slots - shared.vertices().len())) as u64,
            max_waves,
            max_element_waves,
            max_tethers,
            surface: None,
            patches: None,
            topology: None,
            users: 0,
        })
    }

    pub fn schedule(&self) -> &Schedule {
        internal::schedule(&self.shared)
    }

    pub fn vertex_count(&self) -> usize {
        self.shared.vertices().len()
    }

    /// How many tiles the first phase has.
    pub fn tile_count(&self) -> usize {
        self.schedule().phases[0].len()
    }
}
