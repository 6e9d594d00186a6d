//! A body that is ready to drop.

use pliant::mesh::Model;
use pliant::{EmbeddedMesh, SoftBodyCreationSettings};

/// From the floor to the lowest render vertex, in m.
const DROP_HEIGHT: f32 = 0.2;

pub struct Body {
    pub settings: SoftBodyCreationSettings,
    /// The file's own vertices and triangles.
    pub render: EmbeddedMesh,
}

/// The box round a model's vertices in use.
pub struct Extent {
    pub sides: [f64; 3],
}

impl Extent {
    pub fn of(model: &Model) -> Self {
        let [min, max] = model.bounds().map(|corner| corner.map(f64::from));
        Self { sides: [0, 1, 2].map(|axis| max[axis] - min[axis]) }
    }

    pub fn longest(&self) -> f64 {
        self.sides.into_iter().fold(0.0, f64::max)
    }

    /// Where the centre starts, once the longest side is `size`.
    pub fn start(&self, size: f32) -> [f32; 3] {
        [0.0, DROP_HEIGHT + (self.sides[1] / self.longest()) as f32 * size / 2.0, 0.0]
    }
}
