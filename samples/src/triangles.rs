//! A model's surface, as the scenes need it.

use glam::Vec3;
use pliant::mesh::{MeshError, Model};

/// The triangles of a model, without the vertices that none of them uses: in a body those would
/// be loose particles.
#[derive(Clone, Debug)]
pub struct Triangles {
    /// In the order of their first use.
    pub positions: Vec<Vec3>,
    /// The vertices of each triangle.
    pub triangles: Vec<[u32; 3]>,
}

impl Triangles {
    /// In the model's own place and units.
    pub fn of(model: &Model) -> Self {
        let all = model.surface().positions();
        let (mut positions, mut kept) = (Vec::new(), vec![None; all.len()]);
        let mut keep = |vertex: u32| {
            *kept[vertex as usize].get_or_insert_with(|| {
                positions.push(all[vertex as usize].into());
                positions.len() as u32 - 1
            })
        };
        let triangles =
            model.surface().triangles().iter().map(|corners| corners.map(&mut keep)).collect();
        Self { positions, triangles }
    }

    /// Centred on the origin, and scaled so that the longest side of its box is `size` metres.
    pub fn fitted(model: Model, size: f32) -> Result<Self, MeshError> {
        Ok(Self::of(&model.centred()?.scaled_to(size)?))
    }

    /// The length of each side of the bounding box.
    pub fn size(&self) -> Vec3 {
        let points = || self.positions.iter().copied();
        points().fold(Vec3::NEG_INFINITY, Vec3::max) - points().fold(Vec3::INFINITY, Vec3::min)
    }
}
