//! Lets through only those edits that keep a mesh's boundary, volume and topology.

use glam::DVec3;

use super::Limits;
use super::complex::{Complex, Edit, OUTSIDE, facing};
use super::geometry::{at, centroid, volume};
use super::target::Target;
use crate::spatial::{area_normal, nearest_on_triangle};

pub(super) struct Envelope<'a> {
    surface: &'a Target,
    limits: Limits,
    /// The mesh's volume less the surface's.
    excess: f64,
    /// For each ghost that an edit has made, the points of the surface that its face answers for.
    /// They are handed on, so that small steps cannot add up to a large one.
    witnesses: Vec<Option<Vec<DVec3>>>,
}

impl<'a> Envelope<'a> {
    pub(super) fn new(surface: &'a Target, limits: Limits, mesh_volume: f64) -> Self {
        Self { surface, limits, excess: mesh_volume - limits.volume, witnesses: Vec::new() }
    }

    /// The nearest place to `point` that a boundary vertex may move to.
    pub(super) fn confine(&self, point: DVec3) -> DVec3 {
        let foot = self.surface.tree.nearest(point).1;
        foot + (point - foot).clamp_length_max(0.5 * self.limits.distance)
    }

    /// Makes the edit if it is allowed, and returns the new tetrahedra. It may leave the volume
    /// wrong by the fraction `volume_error`.
    pub(super) fn apply(
        &mut self,
        complex: &mut Complex,
        edit: &Edit,
        volume_error: f64,
    ) -> Option<Vec<u32>> {
        let place =
            |v: u32| complex.points.get(v as usize).copied().or(edit.point).unwrap_or_default();
        let face = |tet: [u32; 4]| Some(facing(tet, OUTSIDE)?.map(place));
        let removed = || edit.removed.iter().map(|&tet| complex.tets[tet as usize]);
        let lost: Vec<_> = removed().filter_map(face).collect();
        if lost.is_empty() {
            return complex.keeps_topology(edit).then(|| complex.apply(edit));
        }

        let size =
            |tet: [u32; 4]| if tet.contains(&OUTSIDE) { 0.0 } else { volume(tet.map(place)) };
        let gain =
            edit.added.iter().copied().map(size).sum::<f64>() - removed().map(size).sum::<f64>();
        let allowed = (volume_error * self.limits.volume).max(self.excess.abs());
        let gained: Vec<_> = edit.added.iter().copied().filter_map(face).collect();
        let unit = |face: &[DVec3; 3]| area_normal(*face).normalize_or_zero();
        let is_unfolded = |new| lost.iter().any(|old| unit(old).dot(unit(new)) > 0.5);
        if (self.excess + gain).abs() > allowed || !gained.iter().all(is_unfolded) {
            return None;
        }
        let handed = self.hand_on(complex, &edit.removed, &gained)?;
        let strays = |&face: &_| self.surface.stray_point(face, self.limits.distance).is_some();
        if gained.iter().any(strays) || !complex.keeps_topology(edit) {
            return None;
        }

        self.excess += gain;
        let added = complex.apply(edit);
        self.witnesses.resize(complex.tets.len(), None);
        let ghosts = added.iter().filter(|&&tet| complex.tets[tet as usize].contains(&OUTSIDE));
        for (&ghost, witnesses) in ghosts.zip(handed) {
            self.witnesses[ghost as usize] = Some(witnesses);
        }
        Some(added)
    }

    /// Gives each witness of the `removed` tetrahedra to the nearest of `faces`, if near enough.
    fn hand_on(
        &self,
        complex: &Complex,
        removed: &[u32],
        faces: &[[DVec3; 3]],
    ) -> Option<Vec<Vec<DVec3>>> {
        let mut handed = vec![Vec::new(); faces.len()];
        let mut hand = |witness: DVec3| {
            let distance = |&face: &_| nearest_on_triangle(witness, face).distance_squared(witness);
            let distances = faces.iter().map(distance).enumerate();
            let (face, squared) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
            if !handed[face].contains(&witness) {
                handed[face].push(witness);
            }
            (squared <= self.limits.distance * self.limits.distance).then_some(())
        };
        for &tet in removed {
            let Some(face) = facing(complex.tets[tet as usize], OUTSIDE) else { continue };
            let corners @ [a, b, c] = at(&complex.points, face);
            let inherited = self.witnesses.get(tet as usize).and_then(Option::as_deref);
            inherited.unwrap_or(&corners).iter().copied().try_for_each(&mut hand)?;
            for point in [a.midpoint(b), b.midpoint(c), c.midpoint(a), centroid(&corners)] {
                hand(self.surface.tree.nearest(point).1)?;
            }
        }
        Some(handed)
    }
}
