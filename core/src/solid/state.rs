//! The strains that a body's elements keep, and the stresses that follow from them.

use glam::DVec3;

use super::{Strain, Stress};
use crate::contents::Contents;

impl Contents {
    /// The state that its tetrahedra would have after a long time with each vertex at its `place`.
    pub(crate) fn strains_at(&self, place: impl Fn(u32) -> DVec3 + Copy) -> Vec<Strain> {
        let mut strains = Vec::with_capacity(self.solid.tetrahedra.len());
        while let Some(tet) = self.solid.tetrahedra.get(strains.len()) {
            match self.solid.cell_of(strains.len()) {
                Some(cell) => {
                    strains.extend(cell.strains(&self.vertices, cell.vertices.map(place)))
                }
                None => {
                    let rest = self.rest_data(strains.len());
                    strains.push(rest.deformation(tet.vertices.map(place)).strain());
                }
            }
        }
        strains
    }

    /// The stress in each tetrahedron.
    pub(crate) fn stresses(
        &self,
        strains: &[Strain],
        place: impl Fn(u32) -> DVec3 + Copy,
    ) -> Vec<Stress> {
        let mut stresses = Vec::with_capacity(strains.len());
        while let Some(tet) = self.solid.tetrahedra.get(stresses.len()) {
            let (index, built) = (stresses.len(), &self.vertices);
            let Some(cell) = self.solid.cell_of(index) else {
                let deformation = self.rest_data(index).deformation(tet.vertices.map(place));
                stresses.push(Stress::new(tet.material, deformation, strains[index]));
                continue;
            };
            let deformation = cell.deformation(built, cell.vertices.map(place));
            stresses.extend(self.solid.tetrahedra[cell.tetrahedra()].iter().map(|part| {
                let strain = cell.strain_in(part, built, &strains[index..]);
                Stress::new(tet.material, deformation, strain)
            }));
        }
        stresses
    }
}
