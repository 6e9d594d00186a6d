//! A mirror: a Pliant collider that follows a Rapier body or collider.

use pliant_core::{Backend, Collider, ColliderId, Error, Shape, Support, World};
use rapier3d::prelude::{
    Aabb, ColliderHandle, LockedAxes, PhysicsWorld, Pose, RigidBody, RigidBodyHandle, Vector,
};

use crate::assembly::{Membership, Prediction, is_movable};
use crate::covered_ground;
use crate::multibody::link_of;
use crate::replay::{Fit, State, Trajectory, put_to_sleep, substeps, warm_start};
use crate::shapes::{Shapes, nothing};
use crate::spatial::Inertia;
use crate::supports::supports;

/// What a mirror follows. A moving body is mirrored whole. A fixed body may be a whole level, so
/// only its nearby colliders are mirrored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Body(RigidBodyHandle),
    Collider(ColliderHandle),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Found by the broad phase, and removed after some steps away from every soft body.
    Nearby { idle_steps: u32 },
    /// Requested by the user, and kept for as long as its body exists.
    Kept,
    /// The mirror of a proxy, which makes no contacts.
    Proxy,
}

pub(crate) struct Mirror {
    pub source: Source,
    pub role: Role,
    pub id: ColliderId,
    /// The body's state after the last coupled step.
    before: Option<State>,
    /// That of its multibody's [base].
    base_before: Option<State>,
    /// The body's trajectory in the current step.
    replay: Option<Trajectory>,
    /// The velocity that a proxy's warm start adds in Rapier's step.
    excess: Vector,
    /// The pose and the bounds of a fixed collider, when it was last followed.
    place: Option<(Pose, Aabb)>,
}

impl Source {
    /// Whether the source still exists and, if it is a collider, is still enabled and fixed.
    pub fn exists(self, rapier: &PhysicsWorld) -> bool {
        match self {
            Self::Body(handle) => rapier.bodies.contains(handle),
            Self::Collider(handle) => rapier.colliders.get(handle).is_some_and(|collider| {
                let parent = collider.parent().and_then(|parent| rapier.bodies.get(parent));
                collider.is_enabled() && parent.is_none_or(RigidBody::is_fixed)
            }),
        }
    }

    pub fn colliders<'a>(&'a self, rapier: &'a PhysicsWorld) -> &'a [ColliderHandle] {
        match self {
            Self::Body(handle) => rapier.bodies.get(*handle).map_or(&[], RigidBody::colliders),
            Self::Collider(handle) => std::slice::from_ref(handle),
        }
    }

    /// Builds the Pliant collider at the start of `replay`, or else at the source's current pose.
    /// `borrowed` takes the place of the body's own inertia.
    fn to_collider(
        self,
        role: Role,
        replay: Option<&Trajectory>,
        borrowed: Option<Inertia>,
        rapier: &PhysicsWorld,
        shapes: &mut Shapes,
    ) -> Result<Collider, Error> {
        let handle = match self {
            Self::Collider(handle) => {
                let pose = *rapier.colliders[handle].position();
                return shapes.collider(&rapier.colliders, handle, pose);
            }
            Self::Body(handle) => handle,
        };
        let body = &rapier.bodies[handle];
        let solid = body
            .colliders()
            .iter()
            .filter(|&&child| role != Role::Proxy && rapier.colliders[child].is_enabled());
        let children = solid.map(|&child| {
            let pose = rapier.colliders[child].position_wrt_parent().copied().unwrap_or_default();
            shapes.collider(&rapier.colliders, child, pose)
        });
        let children = children.collect::<Result<Vec<_>, _>>()?;
        // A body with no shape can still have attachments.
        let collider = match children.is_empty() {
            true => nothing(),
            false => Collider::new(Shape::compound(children)),
        };
        let start = replay.map_or(State::of(body), |replay| replay.start);
        let pose = start.pose(body);
        let collider = collider
            .with_position(pose.translation)
            .with_rotation(pose.rotation)
            .with_user_data(body.user_data as u64);
        let Some(replay) = replay.filter(|_| body.is_enabled() && !body.is_fixed()) else {
            return Ok(collider);
        };
        let inertia = borrowed.unwrap_or_else(|| Inertia::of(body));
        let [velocity, acceleration] = replay.at_point(start.rotation * inertia.offset);
        let collider = collider
            .with_centre_of_mass(body.local_center_of_mass() + inertia.offset)
            .with_linear_velocity(velocity)
            .with_angular_velocity(start.velocity[1]);
        if !is_movable(rapier, handle) || body.mass() <= 0.0 {
            return Ok(collider);
        }
        let collider = collider.with_acceleration(acceleration, replay.acceleration[1]);
        let offset = start.centre - State::of(body).centre;
        Ok(with_mass_of(collider, body, inertia).with_supports(supports(
            rapier,
            handle,
            offset,
            [acceleration, replay.acceleration[1]],
        )))
    }
}

fn with_mass_of(collider: Collider, body: &RigidBody, inertia: Inertia) -> Collider {
    let (mass, locks) = (&body.mass_properties().local_mprops, body.locked_axes());
    let along = [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
    ];
    let collider = collider
        .with_mass(inertia.mass)
        .with_locked_translations(along.map(|axis| locks.contains(axis)));
    // Rapier takes an inertia of zero for one that is infinite.
    if mass.inv_principal_inertia.min_element() <= 0.0 {
        return collider.with_locked_rotations([true; 3]);
    }
    collider
        .with_inertia(inertia.tensor.to_cols_array_2d())
        .with_locked_rotations(body.is_rotation_locked())
}

impl Mirror {
    /// `is_in_sync` says that Rapier has taken no step that Pliant has not.
    pub fn new(
        (source, role): (Source, Role),
        is_in_sync: bool,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
        shapes: &mut Shapes,
    ) -> Result<Self, Error> {
        let id = world
            .add_collider(source.to_collider(role, None, None, rapier, shapes)?)
            .map_err(|e| mirror_error(source, e))?;
        let mut mirror = Self {
            source,
            role,
            id,
            before: None,
            base_before: None,
            replay: None,
            excess: Vector::ZERO,
            place: None,
        };
        if is_in_sync {
            mirror.remember(rapier);
        }
        Ok(mirror)
    }

    /// The body that it mirrors whole, unless that is a proxy.
    pub fn body(&self) -> Option<RigidBodyHandle> {
        match self.source {
            Source::Body(handle) if self.role != Role::Proxy => Some(handle),
            _ => None,
        }
    }

    /// Sets the collider up to replay the step that Rapier has just taken.
    pub fn follow(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
        shapes: &mut Shapes,
        membership: Option<Membership>,
    ) -> Result<(), Error> {
        // A fixed collider that the last two searches have not found lies under sleepers at most. Unless it has
        // moved or changed its size, its changes can wait until one of those is polled.
        if let (Source::Collider(handle), Role::Nearby { idle_steps }) = (self.source, self.role) {
            let place =
                (*rapier.colliders[handle].position(), rapier.colliders[handle].compute_aabb());
            if self.place.replace(place) == Some(place) && idle_steps > 1 {
                return Ok(());
            }
        }
        let (dt, mut borrowed) = (rapier.integration_parameters.dt, None);
        let mut supports = None;
        if let Source::Body(handle) = self.source {
            let ends @ (before, end) = self.ends(handle, rapier);
            self.replay = Some(match membership {
                None => match self.replay_on_covered_ground(handle, ends, world, rapier)? {
                    Some((replay, feet)) => {
                        supports = Some(feet);
                        replay
                    }
                    None => self.replay_alone(handle, ends, world, rapier)?,
                },
                Some(Membership::Resting) if world.is_collider_sleeping(self.id)? => return Ok(()),
                Some(Membership::Resting) => Trajectory::new(None, end, Fit::Kinematic, dt),
                Some(Membership::Active(prediction)) => {
                    let Prediction { substeps, is_loaded, .. } = prediction;
                    let fit = Fit::Dynamic { substeps, is_loaded, ground: self.ground(world)? };
                    borrowed = prediction.inertia;
                    Trajectory::new(before, end, fit, dt).with_kick(prediction.kick, dt)
                }
            });
        }
        let mut collider =
            self.source.to_collider(self.role, self.replay.as_ref(), borrowed, rapier, shapes)?;
        if let Some(supports) = supports {
            collider = collider.with_supports(supports);
        }
        world.set_collider(self.id, collider).map_err(|error| mirror_error(self.source, error))
    }

    /// The normal of a support that it had in the last step, if soft bodies moved it then. Else zero.
    fn ground(&self, world: &World<impl Backend>) -> Result<Vector, Error> {
        let support =
            world.collider_reaction(self.id)?.and(world.collider(self.id)?.supports().first());
        Ok(support.map_or(Vector::ZERO, |support| support.normal().into()))
    }

    /// The body's states before and after Rapier's step.
    fn ends(&self, handle: RigidBodyHandle, rapier: &PhysicsWorld) -> (Option<State>, State) {
        let (end, dt) = (State::current(rapier, handle), rapier.integration_parameters.dt);
        // Rapier leaves the motion of a base that the user moves out of its links' velocities.
        match self.base_before.zip(base(rapier, handle)) {
            Some(path) => {
                (self.before.map(|it| it.carried(path.into(), dt)), end.carried(path.into(), dt))
            }
            None => (self.before, end),
        }
    }

    /// The trajectory and the supports of a lone body, if a soft body lies between it and the ground.
    fn replay_on_covered_ground(
        &self,
        handle: RigidBodyHandle,
        (before, end): (Option<State>, State),
        world: &World<impl Backend>,
        rapier: &PhysicsWorld,
    ) -> Result<Option<(Trajectory, Vec<Support>)>, Error> {
        let normal = world.collider_reaction(self.id)?.unwrap_or_default().pinch_normal().into();
        let body = &rapier.bodies[handle];
        let is_awake = body.is_dynamic() && !body.is_sleeping();
        let before = before.filter(|_| is_awake && normal != Vector::ZERO);
        Ok(before.and_then(|before| covered_ground::replay(rapier, handle, [before, end], normal)))
    }

    /// The trajectory of a body that is in no assembly.
    fn replay_alone(
        &self,
        handle: RigidBodyHandle,
        (before, end): (Option<State>, State),
        world: &World<impl Backend>,
        rapier: &PhysicsWorld,
    ) -> Result<Trajectory, Error> {
        let (parameters, body) = (&rapier.integration_parameters, &rapier.bodies[handle]);
        let mut excess = [self.excess, Vector::ZERO];
        if body.is_sleeping() && world.is_collider_sleeping(self.id)? {
            // Rapier applied no gravity to the sleeping body, but the soft bodies that support
            // it may wake in Pliant's step.
            let collider = world.collider(self.id)?;
            excess = [collider.linear_acceleration(), collider.angular_acceleration()]
                .map(|accel| Vector::from(accel.unwrap_or_default()) * -parameters.dt);
        }
        let fit = match body.is_dynamic() {
            true => Fit::Dynamic {
                substeps: substeps(body, parameters),
                is_loaded: false,
                ground: self.ground(world)?,
            },
            false => Fit::Kinematic,
        };
        Ok(Trajectory::new(before, end, fit, parameters.dt).without(excess, parameters.dt))
    }

    /// Applies the step's coupling impulse and pose correction to the Rapier body, unless it
    /// `is_member` of an assembly, which has done so.
    pub fn react(
        &mut self,
        world: &World<impl Backend>,
        rapier: &mut PhysicsWorld,
        is_member: bool,
    ) -> Result<(), Error> {
        let (Source::Body(handle), Some(replay), false) =
            (self.source, self.replay.take(), is_member)
        else {
            self.remember(rapier);
            return Ok(());
        };
        let reaction = world.collider_reaction(self.id)?;
        let (body, is_proxy) = (&mut rapier.bodies[handle], self.role == Role::Proxy);
        if world.is_collider_sleeping(self.id)? {
            put_to_sleep(body, world.collider(self.id)?);
        } else if reaction.is_some() || is_proxy || replay.is_amended() {
            replay.correct(body, &reaction.unwrap_or_default())?;
        }
        if is_proxy {
            self.excess =
                warm_start(body, &reaction.unwrap_or_default(), rapier.integration_parameters.dt);
        }
        self.remember(rapier);
        Ok(())
    }

    fn remember(&mut self, rapier: &PhysicsWorld) {
        if let Source::Body(handle) = self.source {
            self.before = Some(State::current(rapier, handle));
            self.base_before = base(rapier, handle);
        }
    }
}

/// The state of the root of a dynamic link's multibody, if that is fixed or kinematic.
fn base(rapier: &PhysicsWorld, link: RigidBodyHandle) -> Option<State> {
    let root = rapier.bodies.get(link_of(rapier, link)?.0.root().rigid_body_handle())?;
    (rapier.bodies[link].is_dynamic() && !root.is_dynamic()).then(|| State::of(root))
}

fn mirror_error(source: Source, error: Error) -> Error {
    Error::Coupling(format!("cannot mirror Rapier's {source:?}: {error}"))
}
