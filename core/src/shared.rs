//! The optimized description of a body.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::contents::{Contents, Resolved};
use crate::leaves::Leaves;
use crate::query::Elements;
use crate::shell::Shell;
use crate::substeps::{Demand, Samples};
use crate::topology::Topology;
use crate::{BendTwist, BodyPoint, Chain, ColourGroup, ConstraintKind, ConstraintList, Error, Rod};
use crate::{ScheduleStats, SkinnedVertex, Tetrahedron, Vertex};

/// The shape and constraints of a soft body, validated and ready to simulate.
///
/// It never changes, cloning it is cheap, and any number of bodies in any number of worlds can
/// share it.
#[derive(Clone)]
pub struct SoftBodySharedSettings(pub(crate) Arc<Cached>);

pub(crate) struct Cached {
    contents: Contents,
    derived: Derived,
}

/// Tables that are built on first use, since many bodies never need them.
#[derive(Default)]
struct Derived {
    demand: OnceLock<Demand>,
    samples: OnceLock<Samples>,
    shell: OnceLock<Shell>,
    topology: OnceLock<Topology>,
    leaves: OnceLock<Leaves>,
    elements: OnceLock<Elements>,
}

impl std::ops::Deref for Cached {
    type Target = Contents;

    #[inline]
    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl SoftBodySharedSettings {
    pub(crate) fn new(faces: Vec<[u32; 3]>, resolved: Resolved) -> Self {
        Self(Arc::new(Cached {
            contents: Contents::new(faces, resolved),
            derived: Derived::default(),
        }))
    }

    #[inline]
    pub(crate) fn demand(&self) -> &Demand {
        self.0.derived.demand.get_or_init(|| Demand::new(&self.0))
    }

    #[inline]
    pub(crate) fn samples(&self) -> &Samples {
        self.0.derived.samples.get_or_init(|| Samples::new(&self.0))
    }

    pub(crate) fn shell(&self) -> &Shell {
        self.0.derived.shell.get_or_init(|| Shell::new(&self.0))
    }

    #[inline]
    pub(crate) fn leaves(&self) -> &Leaves {
        self.0.derived.leaves.get_or_init(|| Leaves::new(self.topology(), self.shell().has_ropes))
    }

    #[inline]
    pub(crate) fn topology(&self) -> &Topology {
        self.0.derived.topology.get_or_init(|| Topology::new(&self.0, self.shell()))
    }

    pub(crate) fn elements(&self) -> &Elements {
        self.0.derived.elements.get_or_init(|| Elements::new(&self.0))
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
    /// [collision vertex](crate::SoftBodyBuilder::add_collision_vertex).
    pub fn collision_point(&self, vertex: u32) -> Option<BodyPoint> {
        self.0.solid.collision.point(vertex)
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
        self.0
            .volume_or_fault()
            .map_err(|fault| Error::NoVolume { needed_by: "reading the volume", fault })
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
