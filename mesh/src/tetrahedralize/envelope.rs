//! Lets through only those edits that keep a mesh's boundary, volume and topology.

use glam::DVec3;

use super::Limits;
use super::editable::{Edit, EditableMesh, OUTSIDE, facing};
use super::geometry::{at, centroid, volume};
use super::target::Target;
use crate::spatial::{area_normal, nearest_on_triangle};

pub(super) struct Envelope<'a> {
    surface: &'a Target,
    limits: Limits,
    /// The mesh's volume less the surface's.
    excess: f64,
    /// For each ghost that an edit has made, the surface points that must stay near its face. They
    /// pass to the faces that replace it, so that small steps cannot add up to a large one.
    witnesses: Vec<Option<Vec<DVec3>>>,
}

impl<'a> Envelope<'a> {
    pub(super) fn new(surface: &'a Target, limits: Limits, mesh_volume: f64) -> Self {
        Self { surface, limits, excess: mesh_volume - limits.volume, witnesses: Vec::new() }
    }

    /// The nearest position to `point` that a boundary vertex may move to.
    pub(super) fn confine(&self, point: DVec3) -> DVec3 {
        let foot = self.surface.bvh.nearest(point).1;
        foot + (point - foot).clamp_length_max(0.5 * self.limits.distance)
    }

    /// Makes the edit if it is allowed, and returns the new tetrahedra. It may leave the volume
    /// wrong by the fraction `volume_error`.
    pub(super) fn apply(
        &mut self,
        mesh: &mut EditableMesh,
        edit: &Edit,
        volume_error: f64,
    ) -> Option<Vec<u32>> {
        let position =
            |v: u32| mesh.points.get(v as usize).copied().or(edit.point).unwrap_or_default();
        let face = |tet: [u32; 4]| Some(facing(tet, OUTSIDE)?.map(position));
        let removed = || edit.removed.iter().map(|&tet| mesh.tets[tet as usize]);
        let lost: Vec<_> = removed().filter_map(face).collect();
        if lost.is_empty() {
            return mesh.keeps_topology(edit).then(|| mesh.apply(edit));
        }

        let size =
            |tet: [u32; 4]| if tet.contains(&OUTSIDE) { 0.0 } else { volume(tet.map(position)) };
        let gain =
            edit.added.iter().copied().map(size).sum::<f64>() - removed().map(size).sum::<f64>();
        let allowed = (volume_error * self.limits.volume).max(self.excess.abs());
        let gained: Vec<_> = edit.added.iter().copied().filter_map(face).collect();
        let unit = |face: &[DVec3; 3]| area_normal(*face).normalize_or_zero();
        let is_unfolded = |new| lost.iter().any(|old| unit(old).dot(unit(new)) > 0.5);
        if (self.excess + gain).abs() > allowed || !gained.iter().all(is_unfolded) {
            return None;
        }
        let assigned = self.reassign_witnesses(mesh, &edit.removed, &gained)?;
        let strays = |&face: &_| self.surface.far_point(face, self.limits.distance).is_some();
        if gained.iter().any(strays) || !mesh.keeps_topology(edit) {
            return None;
        }

        self.excess += gain;
        let added = mesh.apply(edit);
        self.witnesses.resize(mesh.tets.len(), None);
        let ghosts = added.iter().filter(|&&tet| mesh.tets[tet as usize].contains(&OUTSIDE));
        for (&ghost, witnesses) in ghosts.zip(assigned) {
            self.witnesses[ghost as usize] = Some(witnesses);
        }
        Some(added)
    }

    /// Gives each witness of the `removed` tetrahedra to the nearest of `faces`, if near enough.
    fn reassign_witnesses(
        &self,
        mesh: &EditableMesh,
        removed: &[u32],
        faces: &[[DVec3; 3]],
    ) -> Option<Vec<Vec<DVec3>>> {
        let mut assigned = vec![Vec::new(); faces.len()];
        let mut assign = |witness: DVec3| {
            let distance = |&face: &_| nearest_on_triangle(witness, face).distance_squared(witness);
            let distances = faces.iter().map(distance).enumerate();
            let (face, squared) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
            if !assigned[face].contains(&witness) {
                assigned[face].push(witness);
            }
            (squared <= self.limits.distance * self.limits.distance).then_some(())
        };
        for &tet in removed {
            let Some(face) = facing(mesh.tets[tet as usize], OUTSIDE) else { continue };
            let corners @ [a, b, c] = at(&mesh.points, face);
            let inherited = self.witnesses.get(tet as usize).and_then(Option::as_deref);
            inherited.unwrap_or(&corners).iter().copied().try_for_each(&mut assign)?;
            for point in [a.midpoint(b), b.midpoint(c), c.midpoint(a), centroid(&corners)] {
                assign(self.surface.bvh.nearest(point).1)?;
            }
        }
        Some(assigned)
    }
}
