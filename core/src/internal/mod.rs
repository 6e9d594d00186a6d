//! What Pliant's own crates share. It may change in any version, so `pliant` does not export it.

mod body_pairs;
mod chain_trees;
mod chains;
pub mod contact;
mod coupling;
#[cfg(feature = "files")]
pub mod frame;
mod influences;
mod input;
mod load_cells;
mod obstacle;
mod origin;
pub mod rods;
pub mod soft;
mod stage_list;
mod stages;
mod timings;

pub use body_pairs::{BodyPair, PairFilter, Participant};
pub(crate) use chain_trees::TreeNode;
pub use chains::*;
pub use coupling::*;
pub(crate) use influences::{ANY_DISTANCE, NO_LIMITS};
pub use influences::{Air, FrameMotion, SkinLimits};
pub use input::{INERTIA_FLOOR, Input, Pivot, Relaxation};
pub use load_cells::{LoadCell, LoadCellPin, LoadCellTether};
pub use obstacle::Obstacle;
pub(crate) use origin::origin_shift;
pub use origin::{absolute, relative};
pub use stages::{Fused, Stage, Stages, stage};
pub use timings::Stopwatch;

use std::fmt::Debug;
use std::sync::Arc;

pub use crate::adjacency::Adjacency;
use crate::backend::{BodySlot, BodyStep, NewBody, Step, StepReport};
pub use crate::collider::ContactMaterial;
pub use crate::convert::turned_rotation;
pub use crate::geometry::*;
pub use crate::leaves::{Leaves, Neighbours};
pub use crate::profile::Timings;
pub use crate::rod::{MAX_TREE_NODES, RodForest, RodNode, RodTree};
pub use crate::rod::{RodJoint, RodSchedule, RodSegment};
pub use crate::schedule::{BLOCK_VERTICES, BUNDLE_VERTICES, TILE_VERTICES, earliest_waves};
pub use crate::schedule::{Bundle, Bundles, Pattern, Schedule, Tile, TypeBatch};
pub use crate::shell::{Patch, Shell};
pub use crate::solid::{BROKEN_VOLUME, FOLDED_STRAIN, MAX_NEWTON_STEPS, MIN_COMPLIANCE, SQUARINGS};
pub use crate::solid::{
    BROKEN_XYZ_SHARE, Embedding, HexahedronData, RestData, Strain, XYZ_SHARE, nearest_rotation,
};
pub use crate::substeps::{EdgeSample, SAMPLE_GROUP};
pub use crate::topology::{BRANCHES, Corners, Topology, level_sizes};
pub use crate::union_find::UnionFind;
use crate::{Backend, ConstraintKind, Element, EmbeddedMesh, Error};
use crate::{SoftBodyId, SoftBodySharedSettings, Tetrahedron, World};

/// The body's phases and tiles.
pub fn schedule(shared: &SoftBodySharedSettings) -> &Schedule {
    &shared.0.schedule
}

/// The body's colours of rods.
pub fn rod_schedule(shared: &SoftBodySharedSettings) -> &RodSchedule {
    &shared.0.rod_schedule
}

/// The constants of the element that begins with this tetrahedron: those of [`HexahedronData`] or of [`RestData`].
pub fn element_constants(shared: &SoftBodySharedSettings, index: u32) -> Vec<f32> {
    let (solid, vertices) = (&shared.0.solid, &shared.0.vertices);
    match solid.cell_of(index as usize) {
        Some(cell) => cell.data(&solid.tetrahedra[index as usize], vertices).to_array().into(),
        None => shared.0.rest_data(index as usize).to_array().into(),
    }
}

/// Marks the middle tetrahedron of a grid's cell. The cell's other four must be added next.
pub fn begin_cell(middle: Tetrahedron) -> Tetrahedron {
    Tetrahedron { begins_cell: true, ..middle }
}

/// The state of each of a new body's tetrahedra.
pub fn strains<'a>(body: &NewBody<'a>) -> &'a [Strain] {
    body.strains
}

/// How collision vertices are embedded in the tetrahedra. `None` if the body has none.
pub fn embedding(shared: &SoftBodySharedSettings) -> Option<&Embedding> {
    shared.0.embedding.as_ref()
}

/// Whether collision vertices make contacts in place of this vertex.
pub fn is_hidden(shared: &SoftBodySharedSettings, vertex: u32) -> bool {
    shared.0.is_hidden(vertex)
}

/// The vertices whose mass `vertex` stands for, each with the share of its own that it gives.
pub fn mass_shares(shared: &SoftBodySharedSettings, vertex: u32) -> Vec<(u32, f32)> {
    shared.0.solid.collision.mass_shares(vertex)
}

/// By slot, what the friction of its contacts is multiplied by. Empty if all have 1.
pub fn friction_scales(shared: &SoftBodySharedSettings) -> &[f32] {
    &shared.0.friction_scales
}

/// The slots and the weights of what each vertex of a mesh follows.
pub fn tet_corners(
    mesh: &EmbeddedMesh,
    shared: &SoftBodySharedSettings,
) -> Result<Vec<Blend>, Error> {
    mesh.check_body(shared.vertices().len())?;
    let slot = |vertex: u32| schedule(shared).slot_of_vertex[vertex as usize];
    Ok(mesh.points().iter().map(|point| (point.vertices.map(slot), point.weights)).collect())
}

/// The matrix and the quaternion by which a teleport turns vectors and rods.
pub fn turn(teleport: &crate::Teleport) -> (glam::Mat3, glam::DQuat) {
    (glam::DMat3::from_quat(teleport.turn()).as_mat3(), teleport.turn())
}

/// The shapes that bundles of one kind can have.
pub const fn patterns(kind: ConstraintKind) -> &'static [Pattern] {
    kind.bundling().patterns
}

/// Whether a constraint of the Gauss-Seidel iterations is damped, other than a tetrahedron.
pub fn damps_sweeps(shared: &SoftBodySharedSettings) -> bool {
    shared.0.damps_sweeps
}

/// Whether tethers or chains need to know where each substep began, for their damping.
pub fn damps_from_starts(shared: &SoftBodySharedSettings) -> bool {
    shared.0.damps_from_starts
}

/// The error that each constraint's last force stood for, which its damping acts on: kind after kind,
/// in the user's order. If it is empty, the next substep goes undamped and finds them.
pub fn damped_errors<'a>(body: &NewBody<'a>) -> &'a [f32] {
    body.errors
}

/// Where a kind begins in [`damped_errors`]. Tethers come last and have none, so they give the
/// total.
pub fn first_of_kind(shared: &SoftBodySharedSettings, kind: ConstraintKind) -> usize {
    let earlier = &ConstraintKind::ALL[..kind as usize];
    earlier.iter().map(|&kind| shared.constraints(kind).len()).sum()
}

/// The rigid edges whose strain is measured, in groups of [`SAMPLE_GROUP`].
pub fn edge_samples(shared: &SoftBodySharedSettings) -> &[EdgeSample] {
    &shared.samples().edges
}

/// How many groups of [`edge_samples`] are measured in a body's step.
pub fn measured_groups(step: BodyStep) -> usize {
    if step.body.plan.measures {
        step.body.shared.samples().edges.len().div_ceil(SAMPLE_GROUP)
    } else {
        0
    }
}

/// A key that is the same for clones, and differs from that of all other living settings.
pub fn identity(shared: &SoftBodySharedSettings) -> usize {
    Arc::as_ptr(&shared.0).addr()
}

/// The slot of each corner of each face, with the slots of the side across from it.
pub fn outer_edges(
    shared: &SoftBodySharedSettings,
) -> impl Iterator<Item = (u32, [u32; 2])> + Clone {
    shared.faces().iter().flat_map(|face| {
        let [a, b, c] = face.map(|vertex| schedule(shared).slot_of_vertex[vertex as usize]);
        [(a, [b, c]), (b, [c, a]), (c, [a, b])]
    })
}

/// Gas is never squeezed below this (m³), so a crushed body gets a large push, but a finite one.
pub fn smallest_gas_volume(shared: &SoftBodySharedSettings) -> f64 {
    f64::from(shared.0.volume_or_fault().unwrap_or(0.0)) / 100.0
}

/// An [`Error::InvalidValue`] unless `holds`.
pub fn require(
    holds: bool,
    element: &'static str,
    quantity: &'static str,
    value: impl Debug,
    expected: &'static str,
) -> Result<(), Error> {
    Element::named(element).require(holds, quantity, value, expected)
}

/// What a world's backend calls a body.
pub fn slot<B: Backend>(world: &World<B>, body: SoftBodyId) -> Result<BodySlot, Error> {
    world.slot(body)
}

/// The faces and edges that make contacts.
pub fn shell(shared: &SoftBodySharedSettings) -> &Shell {
    shared.shell()
}

/// The vertices, edges and faces that make soft contacts.
#[inline]
pub fn topology(shared: &SoftBodySharedSettings) -> &Topology {
    shared.topology()
}

/// The tables of the leaves of a body's [`topology`].
#[inline]
pub fn leaves(shared: &SoftBodySharedSettings) -> &Leaves {
    shared.leaves()
}

/// How many vertices a body has, and how many obstacles in this step.
pub fn sizes(step: BodyStep) -> [usize; 2] {
    [step.body.vertex_count(), step.body.nearby.len()]
}

/// Whether a body's contacts are wanted in this step.
pub fn reports_contacts(step: BodyStep) -> bool {
    step.body.reports_contacts()
}

/// Whether a body may touch a soft body, or itself, in this step.
pub fn is_participant(step: BodyStep) -> bool {
    step.body.participant.is_some()
}

/// The step's moving colliders and attachments.
pub fn coupling<'a>(step: &Step<'a>) -> &'a Coupling {
    step.coupling
}

/// Whether the user wants the step's [`Timings`].
pub fn is_profiled(step: &Step) -> bool {
    step.is_profiled
}

/// Where a backend puts its timings.
pub fn timings(report: &mut StepReport) -> &mut Timings {
    &mut report.timings
}

/// Where a backend puts its contacts and forces.
pub fn results(report: &mut StepReport) -> &mut Results {
    &mut report.results
}

/// Four slots, and the weight of each.
pub type Blend = ([u32; 4], [f32; 4]);
