//! Prepares one body's step for either backend.
//!
//! [`Input::set`] turns the user's settings into constants of a substep, moves colliders and
//! targets into the body's local frame, and lists the [`Stages`] that the body needs. Positions are
//! `f32`, relative to an `f64` origin that follows the body. Vertices are named by *slot*, which is
//! their index in the solver's order.
//!
//! When the step's duration changes, substeps keep their length and may overshoot its end. The body
//! is then interpolated back: see [`Input::fraction`].

use glam::{DVec3, Vec3};

use super::{Air, ContactMaterial, FrameMotion, Obstacle, SkinLimits, Stage, Stages};
use super::{absolute, origin_shift, relative};
use crate::ConstraintKind;
use crate::backend::BodyStep;
use crate::world::state::Body;

macro_rules! define_needed_stages {
    (|$input:ident, $body:ident| $($(#[$doc:meta])* $name:ident: reads $reads:expr, writes $writes:expr, if $if:expr;)*) => {
        fn needed_stages($input: &Input, $body: &Body) -> Stages {
            Stages::default()$(.with(Stage::$name, $if))*
        }
    };
}

super::stage_list::stage_list!(define_needed_stages);

/// How a Gauss-Seidel iteration departs from plain XPBD. A constraint of generalised inverse mass
/// `w` and softness `s` (compliance over `h²`) is solved with `weight * w` and `max(s -
/// compensation * w, 0)` in their place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relaxation {
    /// Above 1, each correction is under-relaxed.
    pub weight: f32,
    /// One iteration adds `(weight - 1/2) w` to the apparent softness, and this cancels that.
    pub compensation: f32,
}

impl Relaxation {
    /// Plain XPBD, as in Jolt.
    pub const PLAIN: Self = Self { weight: 1.0, compensation: 0.0 };

    /// The weight at which a sweep excites nothing.
    pub const CALM_WEIGHT: f32 = 2.5;

    /// That for one kind of constraint. A sweep over rigid or viscous dihedrals excites even a flat sheet.
    #[inline(always)]
    pub fn for_kind(self, kind: ConstraintKind) -> Self {
        if kind == ConstraintKind::Dihedral && self != Self::PLAIN {
            Self::compensated(Self::CALM_WEIGHT)
        } else {
            self
        }
    }

    #[inline(always)]
    fn compensated(weight: f32) -> Self {
        Self { weight, compensation: weight - 0.5 }
    }

    fn of(body: &Body) -> Self {
        /// At this strain from pressure, a membrane's tension does most of the stabilising.
        const TAUT: f64 = 0.003;

        if !body.parameters.auto_substeps {
            return Self::PLAIN;
        }
        // Gauss-Seidel is not symmetric, and excites a closed shell unless it is under-relaxed.
        let (demand, h) = (body.demand(), f64::from(body.plan.substep));
        let strain = demand.per_gas * f64::from(body.parameters.pressure) * h * h;
        let calm = Self::CALM_WEIGHT - (strain / TAUT).min(1.0) as f32;
        Self::compensated(if demand.is_shell { calm } else { 1.0 })
    }
}

/// This share of the second moments about a [`Pivot`] is added to each principal inertia, since
/// vertices in a line have none about it.
pub const INERTIA_FLOOR: f32 = 1e-5;

/// The point about which a body's own constraints must exert no torque.
#[derive(Clone, Copy)]
pub struct Pivot {
    /// The body's only pin, or else any vertex. Lever arms are measured from it.
    pub slot: u32,
    /// One over the body's mass, in 1/kg. It is 0 with a pin, which stands in for the centre of mass.
    pub inv_mass: f32,
}

/// A [`BodyStep`] in the solver's terms.
#[derive(Default)]
pub struct Input {
    /// The island's substep count.
    pub substeps: u32,
    /// The position iterations in each substep.
    pub iterations: u32,
    /// The length of a substep, in s.
    pub h: f32,
    /// One over `h`.
    pub inv_h: f32,
    /// The step's duration over the time that its substeps cover. Below 1, the body ends at this
    /// fraction of the way from its old state to that after the last substep.
    pub fraction: f32,
    /// How the constraint iterations are relaxed.
    pub relaxation: Relaxation,
    /// The pivot of [`Stage::CounterRotation`]. `None` leaves the constraints' torque as it is.
    pub pivot: Option<Pivot>,
    /// Whether the strain of its edge samples is wanted.
    pub measures: bool,
    /// Whether positions need compensated summation, because the substep is so short that `f32`
    /// rounds off much of a vertex's displacement.
    pub is_compensated: bool,
    /// How far the origin moves before the first substep. All else is relative to the new origin.
    pub shift: [f32; 3],
    /// The acceleration of every free vertex, in m/s².
    pub acceleration: [f32; 3],
    /// The share of its velocity that a free vertex keeps in each substep.
    pub velocity_kept: f32,
    /// The maximum speed of a free vertex, in m/s.
    pub speed_limit: f32,
    /// The enclosed gas's n R T, in J.
    pub pressure: f32,
    /// The body's friction and restitution, before they are combined with a collider's.
    pub contact_material: ContactMaterial,
    /// How far a vertex is brought out of an obstacle in one substep, in m.
    pub depenetration: f32,
    /// The contact iterations in a substep. It is 0 if the cached planes are the only contacts.
    pub passes: u32,
    /// What its substeps are made of.
    pub stages: Stages,
    /// Whether the body gets the extra damping that precedes sleep.
    pub is_settling: bool,
    /// The restitution threshold, in m/s. Without it a resting body would never settle.
    pub bounce_speed: f32,
    /// Whether a vertex may touch one obstacle at several points.
    pub has_manifolds: bool,
    /// Whether the user wants contact reports.
    pub reports: bool,
    /// The sub-shapes that the broad phase found. Sensors come last.
    pub obstacles: Vec<Obstacle>,
    /// Whether any obstacle is dynamic or may pinch, so that the contacts of faces cannot be solved one by one.
    pub couples_faces: bool,
    /// Whether all its edges are links of chains.
    pub is_chain: bool,
    /// Whether some of its rods are solved directly. A tree feels friction by how far that has moved a vertex
    /// back, so sliding friction does that too. Other bodies slide as in Jolt.
    pub has_rod_trees: bool,
    /// Slots and forces, by ascending slot.
    pub forces: Vec<(usize, [f32; 3])>,
    /// Slots and targets, by ascending slot.
    pub pin_targets: Vec<(usize, [f32; 3])>,
    /// Drag and lift. `None` if the body feels no air.
    pub air: Option<Air>,
    /// The moving reference frame. `None` if the body feels all of its parent's motion.
    pub frame_motion: Option<FrameMotion>,
    /// The skinning limits of each block. Empty if they do nothing.
    pub skin: Vec<SkinLimits>,
}

impl Input {
    /// The fraction of a substep that lies within the step. Damping state advances only that far,
    /// as the vertices do. Further iterations overwrite its starting value, so with those this is
    /// 1.
    pub fn progress(&self, substep: u32) -> f32 {
        let is_cut = substep + 1 == self.substeps && self.iterations == 1;
        if is_cut { (1.0 - (1.0 - self.fraction) * self.substeps as f32).max(0.0) } else { 1.0 }
    }

    /// Replaces the contents, and keeps the memory. `origin` is the one before the `shift`.
    pub fn set(&mut self, step: BodyStep, origin: [f64; 3]) {
        /// Keeps the square of the frequency finite, however short the step.
        const MAX_FREQUENCY: f32 = 1e12;

        let bounds = step.body.extent.bounds().moved(-DVec3::from(origin));
        let shift = origin_shift(bounds.min(), bounds.max());
        let (origin, parameters) = (absolute(shift, origin), step.parameters());
        self.substeps = step.substeps;
        self.iterations = parameters.position_iterations();
        let (plan, demand) = (&step.body.plan, step.body.demand());
        (self.h, self.fraction, self.measures) = (plan.substep, plan.fraction, plan.measures);
        self.relaxation = Relaxation::of(step.body);
        self.pivot = pivot(step.body);
        self.inv_h = self.h.recip().min(MAX_FREQUENCY);
        self.shift = shift;
        self.acceleration = step.acceleration();
        self.velocity_kept = (1.0 - parameters.linear_damping() * self.h).max(0.0);
        self.speed_limit = parameters.speed_limit().min(step.body.recovery.speed_limit());
        self.pressure = parameters.pressure();
        self.contact_material = parameters.contact_material();
        // The far end of an elastic body gets up to twice the speed at which its near end is pushed.
        self.depenetration = step.body.depenetration_velocity().map_or(1e30, |v| v / 2.0 * self.h);
        self.air = step.body.air;
        self.frame_motion = step.body.drift(origin.into(), step.duration.into());
        step.body.skin_limits(origin.into(), &mut self.skin);
        if self.fraction < 1.0 {
            self.extrapolate();
        }
        let edges = step.body.shared.constraints(ConstraintKind::Edge).len();
        self.is_chain = edges > 0 && step.body.links.len() >= edges;
        self.has_rod_trees = !step.body.shared.0.rod_schedule.forest.nodes.is_empty();
        self.has_manifolds = parameters.has_manifolds();
        self.reports = step.body.reports_contacts();

        self.obstacles.clear();
        self.obstacles.extend(step.body.nearby.iter().filter_map(|near| {
            let collider = step.colliders.get(near.collider.0)?;
            Some(Obstacle::new(near, collider, step.body, origin.into()))
        }));
        Obstacle::find_pinches(&mut self.obstacles);
        self.is_compensated =
            f64::from(self.h * self.h) < self.rounding_threshold(step.body) * bounds.longest_side();
        self.couples_faces = self.obstacles.iter().any(|it| it.responds() || it.may_pinch);
        let needs_only_planes = match &self.obstacles[..] {
            [] => true,
            [only] => only.is_cacheable && !only.meets_faces && only.leaf_shape.mesh().is_none(),
            _ => false,
        };
        self.passes = if needs_only_planes { 0 } else { parameters.contact_passes() };
        self.bounce_speed = 2.0 * (Vec3::from(self.acceleration) * self.h).length();
        if self.pressure > 0.0 {
            // The gas presses a resting vertex on far harder than its weight does.
            let volume = step.body.shared.0.volume_or_fault().unwrap_or(f32::MAX);
            self.bounce_speed +=
                2.0 * self.h * self.pressure / volume * (demand.area / demand.mass) as f32;
        }

        let slot = |vertex: u32| step.body.slot(vertex) as usize;
        by_slot(&mut self.forces, step.vertex_forces().map(|(v, force)| (slot(v), force)));
        let pin_target = |(vertex, target)| (slot(vertex), relative(target, origin));
        by_slot(&mut self.pin_targets, step.pin_targets().map(pin_target));
        self.is_settling = step.body.rest.is_settling();
        let damping =
            if self.is_settling { parameters.settling_damping } else { step.body.swing_damping() };
        if damping > 0.0 {
            self.settle(1.0 + damping * self.h);
        }
        self.stages = needed_stages(self, step.body);
    }

    /// Sums are compensated once the substep's square is below this times the body's size, in s²/m.
    fn rounding_threshold(&self, body: &Body) -> f64 {
        if !body.is_pinned() && self.obstacles.iter().any(Obstacle::responds) {
            // Rounding drops a weak constraint's smaller corrections only. That net force would drive a free collider.
            2e-6
        } else if body.shared.tetrahedra().is_empty() {
            // Gravity then moves a vertex by less than about 12 of the last bit of its position.
            5e-8
        } else {
            // The many small moves of tetrahedra need more.
            2e-7
        }
    }

    /// Whether any obstacle is tested against its faces.
    pub fn meets_faces(&self) -> bool {
        self.obstacles.iter().any(|obstacle| obstacle.meets_faces)
    }

    fn meets_moving(&self) -> bool {
        self.obstacles.iter().any(|obstacle| obstacle.rigid.is_some())
    }

    /// Whether a contact can involve more than one vertex and a static obstacle.
    fn shares_contacts(&self) -> bool {
        self.meets_faces() || self.meets_moving()
    }

    /// The air stage also saves the velocities of collision vertices, before the gas acts.
    fn needs_air(&self, body: &Body) -> bool {
        let has_embedded_gas = self.pressure > 0.0 && body.shared.0.embedding.is_some();
        self.air.is_some() || self.frame_motion.is_some() || has_embedded_gas
    }

    /// Makes the skin and the parent's frame do as much in the step as they would without interpolation.
    fn extrapolate(&mut self) {
        for (from, to) in self.skin.iter_mut().map(|rows| rows.split_at_mut(4)) {
            for (from, to) in from[..3].as_flattened().iter().zip(to.as_flattened_mut()) {
                *to = from + (*to - from) / self.fraction;
            }
        }
        if let Some(drift) = &mut self.frame_motion {
            drift.kick = drift.kick.map(|kick| kick / self.fraction);
        }
    }

    /// Divides velocities by `factor` in each substep. Damping acts after the forces, so those are
    /// raised to match, or the body would come to rest with too little weight.
    fn settle(&mut self, factor: f32) {
        let factor = factor.min(1e3);
        self.velocity_kept /= factor;
        self.pressure *= factor;
        self.acceleration = self.acceleration.map(|x| x * factor);
        self.forces.iter_mut().for_each(|(_, force)| *force = force.map(|x| x * factor));
        if let Some(Air { drag, lift, rope_drag, .. }) = &mut self.air {
            [drag, lift, rope_drag].into_iter().for_each(|coefficient| *coefficient *= factor);
        }
    }
}

fn by_slot(list: &mut Vec<(usize, [f32; 3])>, entries: impl Iterator<Item = (usize, [f32; 3])>) {
    list.clear();
    list.extend(entries);
    list.sort_unstable_by_key(|&(slot, _)| slot);
}

/// Gauss-Seidel corrections are not quite along the gradients at the substep's start, so they have
/// a net torque. That matters where a body can roll or spin freely. Friction and pins hold a sheet.
fn pivot(body: &Body) -> Option<Pivot> {
    let (demand, shared) = (body.demand(), &body.shared);
    if demand.pin_count > 1 {
        return None;
    }
    let is_attached = body.is_attached();
    let is_airborne = demand.pin_count == 0 && !body.touches_collider() && !is_attached;
    // Skinning, rods and iterated attachments move vertices in ways that would pass for that torque.
    let is_driven = !body.skin.wanted.is_empty()
        || !shared.rods().is_empty()
        || (is_attached && body.parameters.position_iterations > 1);
    let counts = (is_airborne || body.is_bulky()) && demand.depth > 0.0;
    let inv_mass = if demand.pin_count == 0 { demand.mass.recip() as f32 } else { 0.0 };
    (counts && !is_driven).then(|| Pivot { slot: body.slot(demand.pivot), inv_mass })
}
