//! A body's validated constraints and their schedule.

use std::sync::OnceLock;

use crate::rod::{RodSchedule, Rods};
use crate::schedule::Schedule;
use crate::skin::Skin;
use crate::solid::RestData;
use crate::solid::{Embedding, Solid};
use crate::surface::enclosed_volume;
use crate::{Chain, ConstraintKind, ConstraintList};
use crate::{SurfaceFault, Tetrahedron, Vertex};

pub(crate) struct Contents {
    pub vertices: Vec<Vertex>,
    pub faces: Vec<[u32; 3]>,
    /// One list per kind.
    pub constraints: Vec<ConstraintList>,
    pub chains: Vec<Chain>,
    pub rods: Rods,
    pub skin: Skin,
    pub solid: Solid,
    pub embedding: Option<Embedding>,
    /// The highest friction of its materials, and each slot's factor on the square root of that.
    pub friction: f32,
    pub friction_scales: Vec<f32>,
    pub schedule: Schedule,
    pub rod_schedule: RodSchedule,
    pub has_damping: bool,
    /// Whether a constraint of the Gauss-Seidel iterations is damped, other than a tetrahedron.
    pub damps_sweeps: bool,
    /// Whether a tether or a chain may be damped.
    pub damps_from_starts: bool,
    /// Found on first use, since most bodies never need it.
    enclosed_volume: OnceLock<Result<f64, SurfaceFault>>,
}

/// What a builder's constraints come to, once they have been validated.
pub(crate) struct Resolved {
    /// With the masses that solids give them.
    pub vertices: Vec<Vertex>,
    /// One list per kind.
    pub constraints: Vec<ConstraintList>,
    pub chains: Vec<Chain>,
    pub rods: Rods,
    pub skin: Skin,
    pub solid: Solid,
}

impl Contents {
    pub fn new(
        mut faces: Vec<[u32; 3]>,
        Resolved { mut vertices, constraints, chains, rods, skin, solid }: Resolved,
    ) -> Self {
        vertices.shrink_to_fit();
        faces.shrink_to_fit();
        let schedule = Schedule::new(&vertices, &constraints, &chains, &solid);
        let hidden = solid.is_solid.iter().filter(|&&is_solid| is_solid).count();
        // Tetrahedra keep their own state for damping.
        let is_damped = |kind: ConstraintKind| {
            kind != ConstraintKind::Tetrahedron
                && constraints[kind as usize].iter().any(|one| one.damping() > 0.0)
        };
        let mut swept = ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tether);
        let damps_sweeps = swept.any(|&kind| is_damped(kind));
        let damps_from_starts = is_damped(ConstraintKind::Tether)
            || (!chains.is_empty() && is_damped(ConstraintKind::Edge));
        Self {
            embedding: Embedding::new(&solid.collision, hidden, &schedule.slot_of_vertex),
            friction: solid.friction(),
            friction_scales: solid.friction_scales(&schedule.vertex_in_slot),
            solid,
            rod_schedule: RodSchedule::new(&rods, &vertices, &schedule.slot_of_vertex),
            schedule,
            chains,
            rods,
            skin,
            has_damping: damps_sweeps || damps_from_starts,
            damps_sweeps,
            damps_from_starts,
            enclosed_volume: OnceLock::new(),
            vertices,
            faces,
            constraints,
        }
    }

    /// Whether both were built alike, as settings and their copy from a file were.
    pub fn is_same_as(&self, other: &Self) -> bool {
        // Every field is named. A new one that is not derived belongs here, and in `stored`.
        #[rustfmt::skip]
        let Contents {
            vertices, faces, constraints, chains, rods, skin, solid,
            embedding: _, friction: _, friction_scales: _,
            schedule: _, rod_schedule: _, has_damping: _, enclosed_volume: _,
            damps_sweeps: _, damps_from_starts: _,
        } = self;
        (vertices, faces, chains, rods, skin)
            == (&other.vertices, &other.faces, &other.chains, &other.rods, &other.skin)
            && *solid == other.solid
            && constraints.iter().zip(&other.constraints).all(|(a, b)| a.is_same_as(b))
    }

    pub fn constraints(&self, kind: ConstraintKind) -> &ConstraintList {
        &self.constraints[kind as usize]
    }

    /// The vertices of its tetrahedra and of its volume constraints.
    pub fn cells(&self) -> impl Iterator<Item = [u32; 4]> + Clone {
        let volumes = self.constraints(ConstraintKind::Volume).iter();
        let volumes = volumes.map(|volume| [0, 1, 2, 3].map(|corner| volume.vertices()[corner]));
        self.solid.tetrahedra.iter().map(Tetrahedron::vertices).chain(volumes)
    }

    pub fn volume_or_fault(&self) -> Result<f32, SurfaceFault> {
        let measure = || enclosed_volume(&self.faces, |v| self.vertices[v as usize].point());
        self.enclosed_volume.get_or_init(measure).map(|volume| volume as f32)
    }

    /// The collision vertices that follow a vertex.
    pub fn embedded_in(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let schedule = &self.schedule;
        let slot = schedule.slot_of_vertex[vertex as usize];
        let embedded = self.embedding.iter().filter(move |table| slot < table.hidden);
        let embedded = embedded.flat_map(move |embedding| embedding.embedded.of(slot));
        embedded.map(|&(slot, _)| schedule.vertex_in_slot[slot as usize])
    }

    /// Whether collision vertices make contacts in its place.
    pub fn is_hidden(&self, vertex: u32) -> bool {
        let slot = self.schedule.slot_of_vertex[vertex as usize];
        self.embedding.as_ref().is_some_and(|embedding| slot < embedding.hidden)
    }

    /// The constants of one tetrahedron.
    pub fn rest_data(&self, index: usize) -> RestData {
        RestData::new(&self.solid.tetrahedra[index], &self.vertices)
    }
}
