//! The optimized description of a body.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::query::Elements;
use crate::rod::{RodSchedule, Rods};
use crate::schedule::Schedule;
use crate::shell::Shell;
use crate::skin::Skin;
use crate::solid::{Embedding, Solid};
use crate::substeps::{Demand, EdgeSample, sample_edges};
use crate::surface::enclosed_volume;
use crate::topology::Topology;
use crate::{BendTwist, BodyPoint, Chain, ColourGroup, ConstraintKind, ConstraintList, Error, Rod};
use crate::{ScheduleStats, SkinnedVertex, SoftBodyBuilder, SurfaceFault, Tetrahedron, Vertex};

/// The shape and constraints of a soft body, validated and ready to simulate.
///
/// It never changes, cloning it is cheap, and any number of bodies in any number of worlds can
/// share it.
#[derive(Clone)]
pub struct SoftBodySharedSettings(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    vertices: Vec<Vertex>,
    faces: Vec<[u32; 3]>,
    /// One list per kind.
    constraints: Vec<ConstraintList>,
    chains: Vec<Chain>,
    rods: Rods,
    pub skin: Skin,
    pub solid: Solid,

    pub embedding: Option<Embedding>,
    /// The highest friction of its materials, and each slot's factor on the square root of that.
    pub friction: f32,
    pub friction_scales: Vec<f32>,
    /// These two are found when the first body is added.
    demand: OnceLock<Demand>,
    edge_samples: OnceLock<Vec<EdgeSample>>,
    pub schedule: Schedule,
    pub rod_schedule: RodSchedule,
    pub has_damping: bool,
    /// Whether a constraint of the Gauss-Seidel iterations is damped, other than a tetrahedron.
    pub damps_sweeps: bool,
    /// Whether a tether or a chain may be damped.
    pub damps_from_starts: bool,
    /// Found on first use, since most bodies never need it.
    enclosed_volume: OnceLock<Result<f64, SurfaceFault>>,
    /// Found when the body first meets a collider.
    shell: OnceLock<Shell>,
    /// Found when the body first meets a soft body.
    topology: OnceLock<Topology>,
    /// Found when a query first comes near the body.
    elements: OnceLock<Elements>,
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

impl SoftBodySharedSettings {
    /// Starts an empty body.
    pub fn builder() -> SoftBodyBuilder {
        SoftBodyBuilder::default()
    }

    pub(crate) fn new(
        mut faces: Vec<[u32; 3]>,
        Resolved { mut vertices, constraints, chains, rods, skin, solid }: Resolved,
    ) -> Self {
        vertices.shrink_to_fit();
        faces.shrink_to_fit();
        let schedule =
            Schedule::new(&vertices, &constraints, &chains, |vertex| solid.run_of(vertex));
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
        Self(Arc::new(Contents {
            embedding: Embedding::new(&solid.collision, hidden, &schedule.slot_of_vertex),
            friction: solid.friction(),
            friction_scales: solid.friction_scales(&schedule.vertex_in_slot),
            demand: OnceLock::new(),
            edge_samples: OnceLock::new(),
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
            shell: OnceLock::new(),
            topology: OnceLock::new(),
            elements: OnceLock::new(),
            vertices,
            faces,
            constraints,
        }))
    }

    /// Whether both were built alike, as settings and their copy from a file were.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        // Every field is named. A new one that is not derived belongs here, and in `stored`.
        #[rustfmt::skip]
        let Contents {
            vertices, faces, constraints, chains, rods, skin, solid,
            embedding: _, friction: _, friction_scales: _, demand: _, edge_samples: _, topology: _,
            schedule: _, rod_schedule: _, has_damping: _, enclosed_volume: _,
            damps_sweeps: _, damps_from_starts: _, shell: _, elements: _,
        } = &*self.0;
        let other = &*other.0;
        (vertices, faces, chains, rods, skin)
            == (&other.vertices, &other.faces, &other.chains, &other.rods, &other.skin)
            && *solid == other.solid
            && constraints.iter().zip(&other.constraints).all(|(a, b)| a.is_same_as(b))
    }

    #[inline]
    pub(crate) fn demand(&self) -> &Demand {
        self.0.demand.get_or_init(|| Demand::new(self))
    }

    #[inline]
    pub(crate) fn edge_samples(&self) -> &[EdgeSample] {
        self.0.edge_samples.get_or_init(|| sample_edges(self))
    }

    pub(crate) fn shell(&self) -> &Shell {
        self.0.shell.get_or_init(|| Shell::new(self))
    }

    pub(crate) fn topology(&self) -> &Topology {
        self.0.topology.get_or_init(|| Topology::new(self))
    }

    pub(crate) fn elements(&self) -> &Elements {
        self.0.elements.get_or_init(|| Elements::new(self))
    }

    /// The vertices as they were built.
    pub fn vertices(&self) -> &[Vertex] {
        &self.0.vertices
    }

    /// The faces as they were built. A solid that was given none has the outside of its tetrahedra.
    pub fn faces(&self) -> &[[u32; 3]] {
        &self.0.faces
    }

    /// The constraints of one kind, in the order they were added.
    pub fn constraints(&self, kind: ConstraintKind) -> &ConstraintList {
        &self.0.constraints[kind as usize]
    }

    /// The finite elements, in the order they were added.
    pub fn tetrahedra(&self) -> &[Tetrahedron] {
        &self.0.solid.tetrahedra
    }

    /// The point that `vertex` follows, if it is a
    /// [collision vertex](SoftBodyBuilder::add_collision_vertex).
    pub fn collision_point(&self, vertex: u32) -> Option<BodyPoint> {
        self.0.solid.collision.point(vertex)
    }

    /// The vertices of its tetrahedra and of its volume constraints.
    pub(crate) fn cells(&self) -> impl Iterator<Item = [u32; 4]> + Clone {
        let volumes = self.constraints(ConstraintKind::Volume).iter();
        let volumes = volumes.map(|volume| [0, 1, 2, 3].map(|corner| volume.vertices()[corner]));
        self.tetrahedra().iter().map(Tetrahedron::vertices).chain(volumes)
    }

    /// The chains, in the order they were added.
    pub fn chains(&self) -> &[Chain] {
        &self.0.chains
    }

    /// The rods, in the order they were added.
    pub fn rods(&self) -> &[Rod] {
        &self.0.rods.rods
    }

    /// The joints between rods, in the order they were added.
    pub fn bend_twists(&self) -> &[BendTwist] {
        &self.0.rods.bend_twists
    }

    /// The inverse bind matrix of each joint of the skeleton, by columns.
    pub fn inverse_binds(&self) -> &[[[f32; 4]; 4]] {
        &self.0.skin.inverse_binds
    }

    /// The skinned vertices, in the order they were added.
    pub fn skinned_vertices(&self) -> &[SkinnedVertex] {
        &self.0.skin.vertices
    }

    /// Lists the colour groups in solving order. Every constraint of a [`ConstraintKind`] is in exactly
    /// one, except that the links of chains are in none.
    ///
    /// The groups may differ between versions of Pliant, but not between machines.
    pub fn colour_groups(&self) -> Vec<ColourGroup> {
        self.0.schedule.colour_groups(self.constraints(ConstraintKind::Tether))
    }

    /// Counts the phases, tiles and groups of the schedule.
    pub fn schedule_stats(&self) -> ScheduleStats {
        self.0.schedule.stats(self.constraints(ConstraintKind::Tether))
    }

    /// The volume inside the faces as they were built, in m³. Only a body that has one can hold
    /// pressure.
    ///
    /// # Errors
    /// [`Error::NoVolume`], with why the faces enclose none.
    pub fn enclosed_volume(&self) -> Result<f32, Error> {
        self.volume_or_fault()
            .map_err(|fault| Error::NoVolume { needed_by: "reading the volume", fault })
    }

    pub(crate) fn volume_or_fault(&self) -> Result<f32, SurfaceFault> {
        let measure = || enclosed_volume(self.faces(), |v| self.vertices()[v as usize].point());
        self.0.enclosed_volume.get_or_init(measure).map(|volume| volume as f32)
    }
}

impl fmt::Debug for SoftBodySharedSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SoftBodySharedSettings")
            .field("vertices", &self.vertices().len())
            .field("faces", &self.faces().len())
            .field(
                "constraints",
                &self.0.constraints.iter().map(ConstraintList::len).sum::<usize>(),
            )
            .finish()
    }
}
