//! A mirror: a Pliant collider that follows a Rapier body or collider.

use pliant_core::{Backend, Collider, ColliderId, Error, Shape, World};
use rapier3d::prelude::{
    ColliderHandle, LockedAxes, PhysicsWorld, RigidBody, RigidBodyHandle, Vector,
};

use crate::replay::{State, Trajectory, put_to_sleep, warm_start};
use crate::shapes::Shapes;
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
    /// The body's trajectory in the current step.
    replay: Option<Trajectory>,
    /// The velocity that a proxy's warm start adds in Rapier's step.
    excess: Vector,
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

    /// Builds the Pliant collider at the start of `replay`, or else at the source's current pose.
    fn to_collider(
        self,
        role: Role,
        replay: Option<&Trajectory>,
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
            true => Collider::new(Shape::sphere(1e-3)).with_layer_mask(0),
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
        let collider = collider
            .with_centre_of_mass(body.local_center_of_mass())
            .with_linear_velocity(start.velocity[0])
            .with_angular_velocity(start.velocity[1]);
        // A multibody's links take their motion from its joints, and would drop ours.
        if !body.is_dynamic()
            || body.mass() <= 0.0
            || rapier.multibody_joints.rigid_body_link(handle).is_some()
        {
            return Ok(collider);
        }
        let collider = collider.with_acceleration(replay.acceleration[0], replay.acceleration[1]);
        let offset = start.centre - State::of(body).centre;
        Ok(with_mass_of(collider, body).with_supports(supports(rapier, handle, offset)))
    }
}

fn with_mass_of(collider: Collider, body: &RigidBody) -> Collider {
    let (mass, locks) = (&body.mass_properties().local_mprops, body.locked_axes());
    let along = [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
    ];
    let collider = collider
        .with_mass(body.mass())
        .with_locked_translations(along.map(|axis| locks.contains(axis)));
    // Rapier takes an inertia of zero for one that is infinite.
    if mass.inv_principal_inertia.min_element() <= 0.0 {
        return collider.with_locked_rotations([true; 3]);
    }
    collider
        .with_inertia(mass.reconstruct_inertia_matrix().to_cols_array_2d())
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
            .add_collider(source.to_collider(role, None, rapier, shapes)?)
            .map_err(|e| mirror_error(source, e))?;
        let mut mirror =
            Self { source, role, id, before: None, replay: None, excess: Vector::ZERO };
        if is_in_sync {
            mirror.remember(rapier);
        }
        Ok(mirror)
    }

    /// Sets the collider up to replay the step that Rapier has just taken.
    pub fn follow(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
        shapes: &mut Shapes,
    ) -> Result<(), Error> {
        if let Source::Body(handle) = self.source {
            let (parameters, body) = (&rapier.integration_parameters, &rapier.bodies[handle]);
            let mut excess = [self.excess, Vector::ZERO];
            if body.is_sleeping() && world.is_collider_sleeping(self.id)? {
                // Rapier applied no gravity to the sleeping body, but the soft bodies that support
                // it may wake in Pliant's step.
                let collider = world.collider(self.id)?;
                excess = [collider.linear_acceleration(), collider.angular_acceleration()]
                    .map(|accel| Vector::from(accel.unwrap_or_default()) * -parameters.dt);
            }
            self.replay =
                Some(Trajectory::new(self.before, body, parameters).without(excess, parameters.dt));
        }
        let collider = self.source.to_collider(self.role, self.replay.as_ref(), rapier, shapes)?;
        world.set_collider(self.id, collider).map_err(|error| mirror_error(self.source, error))
    }

    /// Applies the step's coupling impulse and pose correction to the Rapier body.
    pub fn react(
        &mut self,
        world: &World<impl Backend>,
        rapier: &mut PhysicsWorld,
    ) -> Result<(), Error> {
        let (Source::Body(handle), Some(replay)) = (self.source, self.replay.take()) else {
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
            self.before = Some(State::of(&rapier.bodies[handle]));
        }
    }
}

fn mirror_error(source: Source, error: Error) -> Error {
    Error::Coupling(format!("cannot mirror Rapier's {source:?}: {error}"))
}
