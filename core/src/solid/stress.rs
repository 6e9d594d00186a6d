//! The forces within a solid.

use glam::DMat3;

use super::element::{BROKEN_VOLUME, Deformation, Strain};
use crate::SolidMaterial;

/// The true (Cauchy) stress in the material of one tetrahedron, in Pa. Tension is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stress([[f32; 3]; 3]);

impl Stress {
    /// The elastic part of the force that the element last gave, over its deformed area.
    pub(super) fn new(material: SolidMaterial, deformation: Deformation, strain: Strain) -> Self {
        /// A flat element would have no finite stress.
        const MIN_VOLUME: f64 = 0.05;
        let ([shear, bulk], [xx, yy, zz, xy, yz, zx, dilation]) =
            (material.moduli(), strain.map(f64::from));
        let Deformation { rotation, stretch } = deformation;
        let is_broken = (stretch.determinant() - 1.0).abs() > BROKEN_VOLUME.into();
        let bulk = if is_broken { bulk.min(shear) } else { bulk };
        let local = DMat3::from_cols_array(&[xx, xy, zx, xy, yy, yz, zx, yz, zz]) * stretch;
        let local =
            (local + local.transpose()) * (shear / 2.0 / stretch.determinant().max(MIN_VOLUME));
        let tensor = rotation * local * rotation.transpose() + DMat3::IDENTITY * (bulk * dilation);
        Self(tensor.as_mat3().to_cols_array_2d())
    }

    /// The symmetric tensor, along the world's axes.
    pub fn tensor(&self) -> [[f32; 3]; 3] {
        self.0
    }

    /// Minus the mean of the normal stresses, in Pa.
    pub fn pressure(&self) -> f32 {
        -(self.0[0][0] + self.0[1][1] + self.0[2][2]) / 3.0
    }

    /// The von Mises stress in Pa, which is the usual measure for yielding and tearing.
    pub fn von_mises(&self) -> f32 {
        let mean = f64::from(self.pressure());
        let squares = (0..9).map(|i| {
            let part = f64::from(self.0[i / 3][i % 3]) + if i % 4 == 0 { mean } else { 0.0 };
            part * part
        });
        (1.5 * squares.sum::<f64>()).sqrt() as f32
    }
}
