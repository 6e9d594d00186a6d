//! One Pliant collider that stands for something of Rapier's.

use pliant_core::{Backend, Collider, ColliderId, Error, Shape, World};
use rapier3d::prelude::{
    ColliderHandle, LockedAxes, PhysicsWorld, RigidBody, RigidBodyHandle, Vector,
};

use crate::replay::{State, Trajectory, lend, rest};
use crate::shapes::Shapes;
use crate::supports::supports;

/// A body that moves is mirrored whole. Of a fixed one, which may be a level, only what is near.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Body(RigidBodyHandle),
    Collider(ColliderHandle),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It goes once it has not been near a soft body for a while.
    Nearby { idle_steps: u32 },
    /// The user asked for it.
    Kept,
    /// It makes no contacts.
    Proxy,
}

pub(crate) struct Mirror {
    pub source: Source,
    pub role: Role,
    pub id: ColliderId,
    /// After the last coupled step.
    before: Option<State>,
    /// Of the step that is being coupled.
    replay: Option<Trajectory>,
    lent: Vector,
}

impl Source {
    /// Whether it is still there, and still what it was mirrored as.
    pub fn exists(self, rapier: &PhysicsWorld) -> bool {
        match self {
            Self::Body(handle) => rapier.bodies.contains(handle),
            Self::Collider(handle) => rapier.colliders.get(handle).is_some_and(|collider| {
                let parent = collider.parent().and_then(|parent| rapier.bodies.get(parent));
                collider.is_enabled() && parent.is_none_or(RigidBody::is_fixed)
            }),
        }
    }

    /// The collider at the start of `replay`, or without one as it is now.
    fn twin(
        self,
        role: Role,
        replay: Option<&Trajectory>,
        rapier: &PhysicsWorld,
        shapes: &mut Shapes,
    ) -> Result<Collider, Error> {
        let handle = match self {
            Self::Collider(handle) => {
                return shapes.twin(
                    &rapier.colliders,
                    handle,
                    *rapier.colliders[handle].position(),
                );
            }
            Self::Body(handle) => handle,
        };
        let body = &rapier.bodies[handle];
        let solid = body
            .colliders()
            .iter()
            .filter(|&&own| role != Role::Proxy && rapier.colliders[own].is_enabled());
        let children = solid.map(|&own| {
            shapes.twin(
                &rapier.colliders,
                own,
                rapier.colliders[own].position_wrt_parent().copied().unwrap_or_default(),
            )
        });
        let children = children.collect::<Result<Vec<_>, _>>()?;
        // A body with no shape can still have attachments.
        let twin = match children.is_empty() {
            true => Collider::new(Shape::sphere(1e-3)).with_layer_mask(0),
            false => Collider::new(Shape::compound(children)),
        };
        let start = replay.map_or(State::of(body), |replay| replay.start);
        let pose = start.pose(body);
        let twin = twin
            .with_position(pose.translation)
            .with_rotation(pose.rotation)
            .with_user_data(body.user_data as u64);
        let Some(replay) = replay.filter(|_| body.is_enabled() && !body.is_fixed()) else {
            return Ok(twin);
        };
        let twin = twin
            .with_centre_of_mass(body.local_center_of_mass())
            .with_linear_velocity(start.velocity[0])
            .with_angular_velocity(start.velocity[1]);
        // A multibody's links take their motion from its joints, and would drop ours.
        if !body.is_dynamic()
            || body.mass() <= 0.0
            || rapier.multibody_joints.rigid_body_link(handle).is_some()
        {
            return Ok(twin);
        }
        let twin = twin.with_acceleration(replay.acceleration[0], replay.acceleration[1]);
        Ok(with_mass_of(twin, body).with_supports(supports(
            rapier,
            handle,
            start.centre - State::of(body).centre,
        )))
    }
}

fn with_mass_of(twin: Collider, body: &RigidBody) -> Collider {
    let (mass, locks) = (&body.mass_properties().local_mprops, body.locked_axes());
    let along = [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
    ];
    let twin = twin
        .with_mass(body.mass())
        .with_locked_translations(along.map(|axis| locks.contains(axis)));
    // Rapier takes an inertia of zero for one that is infinite.
    if mass.inv_principal_inertia.min_element() <= 0.0 {
        return twin.with_locked_rotations([true; 3]);
    }
    twin.with_inertia(mass.reconstruct_inertia_matrix().to_cols_array_2d())
        .with_locked_rotations(body.is_rotation_locked())
}

impl Mirror {
    /// `is_settled` says that Rapier has taken no step that Pliant has not.
    pub fn new(
        (source, role): (Source, Role),
        is_settled: bool,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
        shapes: &mut Shapes,
    ) -> Result<Self, Error> {
        let id = world
            .add_collider(source.twin(role, None, rapier, shapes)?)
            .map_err(|e| blame(source, e))?;
        let mut mirror = Self { source, role, id, before: None, replay: None, lent: Vector::ZERO };
        if is_settled {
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
            let mut lent = [self.lent, Vector::ZERO];
            if body.is_sleeping() && world.is_collider_sleeping(self.id)? {
                // Rapier gave it no weight in this step, and the soft bodies that bear it may wake in ours.
                let twin = world.collider(self.id)?;
                lent = [twin.linear_acceleration(), twin.angular_acceleration()]
                    .map(|own| Vector::from(own.unwrap_or_default()) * -parameters.dt);
            }
            self.replay =
                Some(Trajectory::new(self.before, body, parameters).without(lent, parameters.dt));
        }
        let twin = self.source.twin(self.role, self.replay.as_ref(), rapier, shapes)?;
        world.set_collider(self.id, twin).map_err(|error| blame(self.source, error))
    }

    /// Hands the step's reaction back to Rapier.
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
            rest(body, world.collider(self.id)?);
        } else if reaction.is_some() || is_proxy || replay.is_amended() {
            replay.correct(body, &reaction.unwrap_or_default())?;
        }
        if is_proxy {
            self.lent = lend(body, &reaction.unwrap_or_default(), rapier.integration_parameters.dt);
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

fn blame(source: Source, error: Error) -> Error {
    Error::Coupling(format!("cannot mirror Rapier's {source:?}: {error}"))
}
