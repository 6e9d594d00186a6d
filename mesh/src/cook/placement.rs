//! Moving and scaling a cooked solid.

use glam::DVec3;

use super::CookedSolid;
use crate::{MeshError, Model};

impl CookedSolid {
    /// As [`Model::centred`], by the box of the render mesh.
    ///
    /// # Errors
    /// A vertex would leave the range of `f32`.
    pub fn centred(self) -> Result<Self, MeshError> {
        let centring = Model::from(self.render.clone()).centring();
        self.mapped(centring)
    }

    /// As [`Model::scaled_to`], by the box of the render mesh.
    ///
    /// # Errors
    /// `size` is not positive and finite, or a vertex would leave the range of `f32`.
    pub fn scaled_to(self, size: f32) -> Result<Self, MeshError> {
        let scaling = Model::from(self.render.clone()).scaling(size)?;
        self.mapped(scaling)
    }

    fn mapped(mut self, map: impl Fn(DVec3) -> DVec3) -> Result<Self, MeshError> {
        let Self { render, collision, simulation, .. } = &mut self;
        for points in [&mut render.points, &mut collision.points, &mut simulation.mesh.points] {
            points.iter_mut().for_each(|point| *point = map(*point));
            crate::surface::check::<3>(points, &[], "triangle")?;
        }
        Ok(self)
    }
}
