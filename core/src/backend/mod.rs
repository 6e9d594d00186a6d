//! The interface between a [`World`](crate::World) and whatever runs the substeps.
//!
//! Read on only if you are writing a backend. The world owns ids, validation, the broad phase and
//! islands. A backend owns the vertices. All that it is given has been validated, and uses the
//! user's vertex and constraint indices. [`Backend::step`] lists what a step does.

mod boxed;
mod feature;
mod step;

pub use crate::id::BodySlot;
pub use feature::Feature;
pub use step::{BodyStep, Island, Step, StepReport};

use std::any::Any;

use crate::solid::Strain;
use crate::{Error, RodState, SoftBodySharedSettings, Teleport, Vertex};

/// Holds the vertices of a world's bodies, and advances them.
///
/// A method that fails must leave the bodies as they were. Most methods with defaults are for
/// backends that run on another device. Those that are added in later versions will have defaults
/// too. `examples/own_backend.rs` is a whole backend.
pub trait Backend {
    /// A short name, for messages.
    fn name(&self) -> &str;

    /// Whether the backend implements `feature`. The world refuses what needs the others, so
    /// answer `false` for any that you do not know.
    fn supports(&self, feature: Feature) -> bool;

    /// Stores a new body in a free `slot`.
    fn add_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error>;

    /// Forgets a body. Its slot may be used again.
    fn remove_body(&mut self, slot: BodySlot) -> Result<(), Error>;

    /// Changes a body between steps. Return an error for an edit that you do not know.
    fn edit_body(&mut self, slot: BodySlot, edit: Edit) -> Result<(), Error>;

    /// Advances every island of `step`, and reports on each of their bodies.
    ///
    /// First, each free vertex gets the tangent plane of its nearest static collider. Then each substep,
    /// of length `h`:
    ///
    /// 1. adds pressure, vertex forces and acceleration to the free vertices' velocities, and
    ///    scales those by `1 - linear_damping * h`;
    /// 2. moves every vertex by `velocity * h`;
    /// 3. solves the [colour groups](SoftBodySharedSettings::colour_groups) in order, once per
    ///    position iteration, and the tethers once at the end;
    /// 4. adds what step 3 moved each vertex, over `h`, to its velocity;
    /// 5. pushes vertices out of their planes, with friction and restitution, and then out of
    ///    the other colliders.
    ///
    /// The speed limit applies before the first substep and after the last.
    fn step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error>;

    /// Writes some of a body's state to `output`. Return an error for one that you do not know.
    fn read(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error>;

    /// The point that a body's positions are kept relative to, in world space (m), if there is one. Snapshots then lose
    /// no bit of them.
    fn origin(&self, _slot: BodySlot) -> Option<[f64; 3]> {
        None
    }

    /// Gives the body in `slot` another state, from a snapshot. If this fails, the slot must be free.
    fn replace_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        self.remove_body(slot)?;
        self.add_body(slot, body)
    }

    /// Starts a step, and need not wait for it. Until the step has been reported no other is
    /// started, but bodies may be added, removed, edited and read as if it had ended.
    fn submit_step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error> {
        self.step(step, report)
    }

    /// Whether the submitted step has ended and been reported. It does not wait.
    fn poll_step(&mut self, _report: &mut StepReport) -> Result<bool, Error> {
        Ok(true)
    }

    /// Waits for the submitted step, and reports it.
    fn finish_step(&mut self, _report: &mut StepReport) -> Result<(), Error> {
        Ok(())
    }

    /// Starts fetching these bodies' vertices, so that [`read`](Self::read) need not wait.
    fn request_vertices(&self, _slots: &[BodySlot]) -> Result<(), Error> {
        Ok(())
    }

    /// Whether all requested vertices have arrived. It does not wait.
    fn poll_vertices(&self) -> Result<bool, Error> {
        Ok(true)
    }

    /// [`read`](Self::read) after [`Error::DeviceLost`], from the last state that is known.
    #[doc(alias = "last_known_state")]
    fn salvage(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        self.read(slot, output)
    }

    /// Return `Some(self)` to let [`World::backend_as`](crate::World::backend_as) find you in a box.
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }
}

/// A body to add.
#[derive(Debug)]
pub struct NewBody<'a> {
    pub(crate) shared: &'a SoftBodySharedSettings,
    pub(crate) origin: [f64; 3],
    pub(crate) vertices: &'a [Vertex],
    pub(crate) rods: &'a [RodState],
    pub(crate) strains: &'a [Strain],
    pub(crate) errors: &'a [f32],
}

impl NewBody<'_> {
    /// Its faces and constraints.
    pub fn shared_settings(&self) -> &SoftBodySharedSettings {
        self.shared
    }

    /// A point near its middle, in world space (m). Positions that are kept relative to such a
    /// point stay precise far from the world's origin.
    pub fn origin(&self) -> [f64; 3] {
        self.origin
    }

    /// Its vertices, turned as the user asked, with positions relative to [`origin`](Self::origin).
    pub fn vertices(&self) -> &[Vertex] {
        self.vertices
    }

    /// The state of each of its rods.
    pub fn rods(&self) -> &[RodState] {
        self.rods
    }
}

/// A change to a body between steps. Vectors are in world space.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Sets a vertex's position (m).
    Position(u32, [f32; 3]),
    /// Sets a vertex's velocity (m/s).
    Velocity(u32, [f32; 3]),
    /// Sets a vertex's inverse mass (1/kg).
    InvMass(u32, f32),
    /// Adds to a vertex's velocity (m/s).
    AddVelocity(u32, [f32; 3]),
    /// Adds to the velocity of every free vertex (m/s).
    AddBodyVelocity([f32; 3]),
    /// Sets a rod's state.
    Rod(u32, RodState),
    /// Moves and turns every vertex and rod. No step is running.
    Teleport(Teleport),
}

/// What to read from a body, and where to put it. The slice has the right length.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output<'a> {
    /// Each vertex's position, minus a point in world space (m).
    Positions([f64; 3], &'a mut [[f32; 3]]),
    /// Each vertex's velocity (m/s).
    Velocities(&'a mut [[f32; 3]]),
    /// Each rod's state. Only a backend that supports [`Feature::Rods`] is asked.
    Rods(&'a mut [RodState]),
    /// Each tetrahedron's state, which is not public.
    #[doc(hidden)]
    Strains(&'a mut [Strain]),
    /// The state of damped constraints, which is not public.
    #[doc(hidden)]
    DampedErrors(&'a mut Vec<f32>),
}

impl Output<'_> {
    /// Borrows the output again, to pass it on and keep it.
    pub(crate) fn reborrow(&mut self) -> Output<'_> {
        match self {
            Self::Positions(origin, values) => Output::Positions(*origin, values),
            Self::Velocities(values) => Output::Velocities(values),
            Self::Rods(values) => Output::Rods(values),
            Self::Strains(values) => Output::Strains(values),
            Self::DampedErrors(values) => Output::DampedErrors(values),
        }
    }
}
