//! SIMD across instances. A *flock* is small bodies of one shape, one in each lane, so that nothing
//! is gathered or scattered between substeps. Each gets the same bits as it would alone.

mod influences;
mod rods;
mod torque;
mod transpose;
mod vertices;

use std::sync::Arc;

use pliant_core::StepStage;
use pliant_core::internal::{BLOCK_VERTICES, Input, Stage, Stages};

use crate::body::Body;
use crate::constraint::{FLOCK_VERTICES, FlockPoints};
use crate::contact::PrimitiveKind;
use crate::lanes::{Lanes, Registers, prefetch, vectorize};
use crate::scheduler::Clock;
use crate::solver::{CounterRotation, Integrator, profiled_as};
use rods::Rod;
use vertices::{Motion, Planes};

/// What a flock can run. A body that needs anything else is stepped by tiles.
const STAGES: Stages = Stages::of(&[
    Stage::Pressure,
    Stage::Air,
    Stage::Forces,
    Stage::Integrate,
    Stage::Skin,
    Stage::Constraints,
    Stage::Rods,
    Stage::CounterRotation,
    Stage::CopyAnchors,
    Stage::Tethers,
    Stage::Velocities,
]);

/// One thread's memory for a flock.
#[derive(Default)]
pub(crate) struct FlockScratch {
    points: Registers,
    motions: Registers,
    rods: Registers,
    errors: Registers,
    areas: Registers,
    skin: Registers,
    tangents: Registers,
    work_rows: Registers,
}

/// What the bodies of a flock have in common. All else may differ from lane to lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FlockKey {
    layout: usize,
    substeps: u32,
    stages: Stages,
    /// Whether they feel air, have a moving frame, and have errors for damping.
    has: [bool; 3],
    /// The bits of the substep's length and of the relaxation.
    solver: [u32; 3],
    obstacle: Option<PrimitiveKind>,
}

/// The bodies, and their state. Spare lanes repeat the first body.
struct Flock<'a, L> {
    bodies: [&'a Body; BLOCK_VERTICES],
    points: &'a mut FlockPoints<L>,
    /// Velocities are transposed four at a time, so this may be longer than the body.
    motions: &'a mut [Motion<L>],
    rods: &'a mut [Rod<L>],
    /// The errors of damped constraints, in a body's order.
    errors: &'a mut [L],
    /// Each vertex's area vector, if there is gas or air.
    areas: &'a mut [[L; 3]],
    /// The limits of each vertex, if there is a skin.
    skin: &'a mut [[L; 12]],
    /// See [`Body::gas_push`].
    gas_push: Option<L>,
    counter_rotation: Option<CounterRotation<L>>,
    integrator: Integrator<L>,
}

impl Body {
    /// `None` if its coming step needs more than a flock does.
    pub fn flock_key(&self) -> Option<FlockKey> {
        let (layout, input) = (&self.layout, &self.input);
        let is_plain = input.stages.is_within(STAGES)
            && layout.vertex_count() <= FLOCK_VERTICES
            && layout.element_order.is_empty()
            && !layout.rods.as_ref().is_some_and(|rods| rods.has_trees() || input.fraction < 1.0)
            && !layout.damps_from_starts()
            && !input.is_compensated
            && input.iterations == 1;
        let obstacle = match &input.obstacles[..] {
            _ if !is_plain => return None,
            [] => None,
            [only] if !input.reports => Some(PrimitiveKind::of(only.leaf_shape.geometry)?.0),
            _ => return None,
        };
        let solver =
            [input.h, input.relaxation.weight, input.relaxation.compensation].map(f32::to_bits);
        let has_errors = self.has_history && layout.damps_sweeps();
        let has = [input.air.is_some(), input.frame_motion.is_some(), has_errors];
        let (layout, Input { substeps, stages, .. }) = (Arc::as_ptr(layout).addr(), input);
        Some(FlockKey { layout, substeps: *substeps, stages: *stages, has, solver, obstacle })
    }

    /// The fewest bodies for which a flock beats stepping them in turn. Empty lanes cost as much as
    /// full ones.
    pub fn smallest_flock(&self, width: usize) -> usize {
        width.div_ceil(if self.layout.rods.is_some() { 4 } else { 2 }).max(2)
    }

    fn prefetch(&self) {
        prefetch(&self.points[..self.layout.vertex_count()]);
        prefetch(&self.rods.rotations);
        prefetch(&self.rods.spins);
        prefetch(&self.velocities);
        prefetch(&self.errors);
        prefetch(&self.input.skin);
        prefetch(&self.summaries);
    }
}

/// Takes up to one body for each lane through a step. They must have one `FlockKey`. The bodies
/// that come `next` are prefetched meanwhile.
pub(crate) fn advance<'a, L: Lanes>(
    members: impl Iterator<Item = &'a Body>,
    mut next: impl Iterator<Item = &'a Body>,
    scratch: &mut FlockScratch,
    clock: &Clock,
) {
    let mut members = members.peekable();
    let Some(&first) = members.peek() else { return };
    let (mut bodies, mut count) = ([first; BLOCK_VERTICES], 0);
    for body in members {
        bodies[count] = body;
        count += 1;
    }
    let (layout, input) = (&first.layout, &first.input);
    let FlockScratch { points, motions, rods, errors, areas, skin, tangents, work_rows } = scratch;
    let slots = layout.vertex_count().next_multiple_of(4);
    let mut flock = Flock::<L> {
        bodies,
        points: &mut points.rows(FLOCK_VERTICES).as_chunks_mut().0[0],
        motions: motions.rows(slots),
        rods: rods.rows(first.rods.rotations.len()),
        errors: errors.take(first.errors.len()),
        areas: areas.rows(if first.needs_areas() { slots } else { 0 }),
        skin: skin.rows(if input.skin.is_empty() { 0 } else { slots }),
        gas_push: None,
        counter_rotation: None,
        integrator: vectorize!(L, || Integrator::new(|lane| &bodies[lane].input)),
    };
    clock.enter(StepStage::Vertices);
    flock.open();
    clock.enter(StepStage::Contacts);
    let mut planes = Planes::find(&flock, tangents);
    // With no stage between them, the end of a substep is fused with the next one's integration.
    let is_fused = input.stages.before(Stage::Integrate).is_empty();
    for substep in 0..input.substeps {
        let share = L::WIDTH.div_ceil(input.substeps as usize);
        next.by_ref().take(share).for_each(Body::prefetch);
        for stage in input.stages.iter() {
            clock.enter(profiled_as(stage));
            match stage {
                Stage::Pressure => flock.find_gas_pushes(),
                Stage::Air => flock.blow(substep),
                Stage::Forces => flock.add_forces(),
                Stage::Integrate if substep == 0 || !is_fused => {
                    flock.pass_vertices::<false, true>(None, work_rows)
                }
                Stage::Skin => flock.hold_to_skin(substep),
                Stage::Constraints => {
                    let sweep = (input, first.history(substep, 0));
                    layout.instances().solve((flock.points, flock.errors), sweep, work_rows)
                }
                Stage::CounterRotation => flock.find_counter_rotations(),
                Stage::Rods => flock.solve_rods(substep == 0),
                Stage::Tethers => layout.instances().pull_tethers(flock.points, input.inv_h),
                Stage::Velocities if is_fused && substep + 1 < input.substeps => {
                    flock.pass_vertices::<true, true>(planes.as_mut(), work_rows);
                }
                Stage::Velocities => flock.pass_vertices::<true, false>(planes.as_mut(), work_rows),
                Stage::Integrate | Stage::CopyAnchors => {}
                _ => unreachable!("a flock lacks {stage:?}"),
            }
        }
    }
    flock.hold_to_skin(input.substeps - 1);
    layout.instances().repeat_errors(flock.errors);
    flock.keep_spins();
    if input.fraction < 1.0 {
        flock.interpolate();
    }
    flock.close();
    let touched = planes.map_or(0, |planes| planes.touched);
    for (lane, body) in bodies[..count].iter().enumerate() {
        if body.summary().is_finite {
            body.snap_pins();
            body.measure_strain();
            if touched >> lane & 1 == 1 {
                body.found.lock().obstacles.push(0);
            }
        }
    }
}
