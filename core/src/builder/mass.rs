//! Vertex masses from a total or a density.

use super::SoftBodyBuilder;
use crate::constraint::Definition;
use crate::surface::{area_vector, enclosed_volume, tetrahedron_volume};
use crate::vertex::corners;
use crate::{Element, Error, Rod};

/// Mass per length, area or volume. Each must be above 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Density {
    /// In kg/m, along the edges and rods. For rope.
    PerLength(f32),
    /// In kg/m², over the faces. For cloth.
    PerArea(f32),
    /// In kg/m³, in the tetrahedra and volume constraints. A body without any gets the mass of what
    /// its faces enclose, spread over the faces.
    PerVolume(f32),
}

impl SoftBodyBuilder {
    /// Spreads `mass` (kg, above 0) over the vertices so far.
    ///
    /// Each gets a share for the volume around it. A body without volumes or tetrahedra goes by area,
    /// and one without faces by length. A vertex with nothing around it gets the mean share.
    /// Pinned vertices count towards the total, and stay pinned. A solid's materials all get the
    /// density that this comes to.
    ///
    /// # Errors
    /// Whatever [`validate`](Self::validate) finds, or a bad mass.
    pub fn set_total_mass(&mut self, mass: f32) -> Result<(), Error> {
        Element::named("soft body").positive("total mass", mass)?;
        self.validate()?;
        let mut shares = [Self::volume_shares, Self::area_shares, Self::length_shares]
            .into_iter()
            .map(|shares| shares(self))
            .find(|shares| total(shares) > 0.0)
            .unwrap_or_else(|| vec![1.0; self.vertices.len()]);
        let mean = total(&shares) / shares.iter().filter(|&&share| share > 0.0).count() as f64;
        shares.iter_mut().filter(|share| **share == 0.0).for_each(|share| *share = mean);
        self.constraints.collision_points.iter().for_each(|&(v, _)| shares[v as usize] = 0.0);
        let mass_per_share = f64::from(mass) / total(&shares);
        self.weigh(&shares, mass_per_share).map(|()| self.set_solid_density(mass_per_share as f32))
    }

    /// Gives each vertex so far the mass of the material around it, in the built pose.
    ///
    /// A vertex with none around it keeps its mass, and pinned vertices stay pinned.
    ///
    /// # Errors
    /// Whatever [`validate`](Self::validate) finds, a bad density, or a body that lacks the
    /// length, area or volume that the density is per.
    pub fn set_density(&mut self, density: Density) -> Result<(), Error> {
        let body = Element::named("soft body");
        let (Density::PerLength(value) | Density::PerArea(value) | Density::PerVolume(value)) =
            density;
        body.positive("density", value)?;
        self.validate()?;
        let mut mass_per_share = f64::from(value);
        let shares = match density {
            Density::PerLength(_) => self.length_shares(),
            Density::PerArea(_) => self.area_shares(),
            Density::PerVolume(_)
                if self.constraints.kinds.volumes.is_empty()
                    && self.constraints.kinds.tetrahedra.is_empty() =>
            {
                let needed_by = "a density per volume without volume constraints";
                let volume = enclosed_volume(&self.faces, |v| self.vertices[v as usize].point())
                    .map_err(|fault| Error::NoVolume { needed_by, fault })?;
                let shares = self.area_shares();
                mass_per_share *= volume / total(&shares);
                shares
            }
            Density::PerVolume(_) => self.volume_shares(),
        };
        if total(&shares) == 0.0 {
            return Err(body.degenerate(match density {
                Density::PerLength(_) => {
                    "a density per length needs edges or rods, and it has none"
                }
                _ => "a density per area needs faces, and it has none",
            }));
        }
        self.weigh(&shares, mass_per_share)?;
        if let Density::PerVolume(value) = density {
            self.set_solid_density(value);
        }
        Ok(())
    }

    fn set_solid_density(&mut self, density: f32) {
        self.constraints.kinds.tetrahedra.iter_mut().for_each(|tet| tet.material.density = density);
    }

    pub(super) fn weigh(&mut self, shares: &[f64], mass_per_share: f64) -> Result<(), Error> {
        let mut weighed = self.vertices.clone();
        for (index, (vertex, &share)) in weighed.iter_mut().zip(shares).enumerate() {
            if share > 0.0 && !vertex.is_pinned() {
                vertex.set_inv_mass((1.0 / (share * mass_per_share)) as f32);
                Element::at("vertex", index).positive("inverse mass", vertex.inv_mass())?;
            }
        }
        self.vertices = weighed;
        Ok(())
    }

    fn length_shares(&self) -> Vec<f64> {
        let (edges, rods) = (self.constraints.all_edges(), self.constraints.rods.rods.iter());
        let ends = edges.iter().map(Definition::vertices).chain(rods.map(Rod::vertices));
        self.shares(ends, |[a, b]| a.distance(b))
    }

    fn area_shares(&self) -> Vec<f64> {
        self.shares(self.faces.iter().copied(), |face| area_vector(face).length())
    }

    fn volume_shares(&self) -> Vec<f64> {
        let tetrahedra = self.constraints.kinds.volumes.iter().map(Definition::vertices);
        let mut shares = self.shares(tetrahedra, |pose| tetrahedron_volume(pose).abs());
        for tet in &self.constraints.kinds.tetrahedra {
            let volume = tetrahedron_volume(corners(&self.vertices, tet.vertices)).abs();
            let share = volume * f64::from(tet.fill) / 4.0;
            tet.vertices.iter().for_each(|&vertex| shares[vertex as usize] += share);
        }
        shares
    }

    /// Splits each element's measure evenly among its vertices.
    fn shares<const N: usize>(
        &self,
        elements: impl Iterator<Item = [u32; N]>,
        measure: impl Fn([glam::DVec3; N]) -> f64,
    ) -> Vec<f64> {
        let mut shares = vec![0.0; self.vertices.len()];
        for element in elements {
            let share = measure(corners(&self.vertices, element)) / N as f64;
            element.iter().for_each(|&vertex| shares[vertex as usize] += share);
        }
        shares
    }
}

fn total(shares: &[f64]) -> f64 {
    shares.iter().sum()
}
