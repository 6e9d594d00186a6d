//! One random call on a world, with ids that may be stale.

use glam::Vec3;
use pliant::rapier_036::rapier3d::prelude::{
    ColliderBuilder, InteractionGroups, PhysicsWorld, RigidBodyBuilder,
};
use pliant::rapier_036::{Proxies, RapierCoupling};
use pliant::*;

use crate::dice::{Dice, vary};
use crate::things::{self, Made};

pub type AnyWorld = World<Box<dyn Backend>>;

pub struct Player {
    pub dice: Dice,
    pub world: AnyWorld,
    /// Makes another backend of the same kind.
    backend: fn(&mut Dice) -> Box<dyn Backend>,
    bodies: Vec<SoftBodyId>,
    colliders: Vec<ColliderId>,
    attachments: Vec<AttachmentId>,
    snapshot: Option<Snapshot>,
    /// Whether a step may be waiting. Any call may collect it, and put bodies to sleep.
    pub has_submitted: bool,
}

/// Gets a body, and the number of its vertices.
pub type Call = fn(&mut Player, SoftBodyId, usize) -> Made<()>;

/// Each with how often it comes.
pub const CALLS: &[(&str, u32, Call)] = &[
    ("step", 14, Player::step),
    ("add a body", 2, |player, _, _| player.add_body()),
    ("add a collider", 3, |player, _, _| player.add_collider()),
    ("attach", 2, Player::attach),
    ("change a collider", 2, Player::change_collider),
    ("edit", 5, Player::edit),
    ("set a parameter", 4, Player::set_parameter),
    ("set up the world", 1, |player, _, _| player.set_up()),
    ("pose", 2, Player::pose),
    ("reshape", 1, Player::reshape),
    ("remove", 1, Player::remove),
    ("read", 3, Player::read),
    ("query", 2, Player::query),
    ("store", 2, Player::store),
    ("couple", 1, Player::couple),
    ("bind a buffer", 2, crate::gpu::bind_buffer),
];

impl Player {
    pub fn new(seed: u64, backend: fn(&mut Dice) -> Box<dyn Backend>) -> Self {
        let mut dice = Dice::new(seed);
        let world = World::new(backend(&mut dice));
        let (bodies, colliders, attachments) = Default::default();
        let mut player = Self {
            dice,
            world,
            backend,
            bodies,
            colliders,
            attachments,
            snapshot: None,
            has_submitted: false,
        };
        while player.bodies.is_empty() {
            _ = player.add_body();
        }
        player
    }

    /// And the number of its vertices.
    pub fn body(&mut self) -> (SoftBodyId, usize) {
        let body = self.dice.pick(&self.bodies);
        (body, self.world.shared_settings(body).map_or(1, |shared| shared.vertices().len()))
    }

    fn collider(&mut self) -> Option<ColliderId> {
        (!self.colliders.is_empty()).then(|| self.dice.pick(&self.colliders))
    }

    fn attachment(&mut self) -> Option<AttachmentId> {
        (!self.attachments.is_empty()).then(|| self.dice.pick(&self.attachments))
    }

    fn add_body(&mut self) -> Made<()> {
        let shared = things::shared(&mut self.dice)?;
        let settings = things::settings(&mut self.dice, &shared);
        self.bodies.push(self.world.add_soft_body(settings.clone())?);
        // Enough to flock.
        if self.dice.one_in(12) && shared.vertices().len() < 30 {
            for _ in 0..4 {
                self.bodies.extend(
                    self.world.add_soft_body(settings.clone().with_position(self.dice.point(5.0))),
                );
            }
        }
        Ok(())
    }

    fn add_collider(&mut self) -> Made<()> {
        self.colliders.push(self.world.add_collider(things::collider(&mut self.dice)?)?);
        Ok(())
    }

    fn step(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        let dt = if self.dice.one_in(4) { self.dice.number(0.0, 0.05) } else { 1.0 / 60.0 };
        let way = self.dice.below(12);
        self.has_submitted |= way == 0;
        Ok(match way {
            0 => self.world.submit_step(dt),
            1 => self.world.poll_step().map(drop),
            2 => self.world.finish_step(),
            3 => self.world.step_body(body, dt),
            _ => self.world.step(dt).inspect(|()| self.has_submitted &= dt == 0.0),
        }?)
    }

    fn attach(&mut self, body: SoftBodyId, vertices: usize) -> Made<()> {
        let target = match (self.dice.below(4), self.collider()) {
            (0, _) => self.body().0.into(),
            (1 | 2, Some(collider)) => collider.into(),
            _ => AttachmentTarget::World,
        };
        if let Some(old) = self.attachment().filter(|_| self.dice.one_in(5)) {
            return Ok(self.world.regenerate_attachment(old)?);
        }
        let attachment = things::attachment(&mut self.dice, body, vertices, target)?;
        self.attachments.push(self.world.add_attachment(attachment)?);
        Ok(())
    }

    fn change_collider(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        let Some(collider) = self.collider() else { return Ok(()) };
        let Self { dice, world, .. } = self;
        Ok(match dice.below(3) {
            0 => world.set_collider(collider, things::collider(dice)?),
            1 => world.move_collider(collider, dice.vector(1.0), dice.rotation()),
            _ => world.set_contact_pair(body, collider, vary!(dice, 3, ContactPair::default();
                with_enabled(false), with_sensor(true), with_body_inv_mass_scale(dice.number(0.0, 2.0)),
                with_collider_inv_mass_scale(dice.number(0.0, 2.0)), with_collider_inv_inertia_scale(dice.number(0.0, 2.0)))),
        }?)
    }

    fn edit(&mut self, body: SoftBodyId, vertices: usize) -> Made<()> {
        let Self { dice, world, .. } = self;
        let (vertex, vector) = (dice.index(vertices), dice.vector(2.0));
        Ok(match dice.below(16) {
            0 => world.set_vertex_position(body, vertex, vector),
            1 => world.set_vertex_velocity(body, vertex, vector),
            2 => world.set_inv_mass(body, vertex, dice.number(0.0, 10.0)),
            3 => world.set_inv_mass(body, vertex % 2, 0.0),
            4 => world.move_pin(body, vertex % 2, vector),
            5 => world.add_force(body, vector),
            6 => world.add_vertex_force(body, vertex, vector),
            7 => world.add_impulse(body, vector),
            8 => world.add_vertex_impulse(body, vertex, vector),
            9 => world.teleport(
                body,
                Teleport::new(dice.vector(1.0), vector)
                    .with_rotation(dice.rotation())
                    .with_velocity_kept(dice.one_in(2)),
            ),
            10 => world.set_rod_state(
                body,
                dice.index(2),
                RodState::new(dice.rotation()).with_angular_velocity(vector),
            ),
            11 => world.set_chain_length(body, dice.index(1), dice.number(0.1, 3.0)),
            12 => world.put_to_sleep(body),
            13 => world.wake(body),
            14 => {
                let links = world
                    .shared_settings(body)?
                    .chains()
                    .first()
                    .map_or(1, |shared| shared.edges().len());
                world.set_chain_link_lengths(
                    body,
                    0,
                    &Vec::from_iter((0..links).map(|_| dice.number(0.0, 0.5))),
                )
            }
            _ => world.set_enabled(body, !dice.one_in(3)),
        }?)
    }

    fn set_parameter(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        type Setter<T> = fn(&mut AnyWorld, SoftBodyId, T) -> Result<(), Error>;
        const NUMBERS: &[Setter<f32>] = &[
            World::set_linear_damping,
            World::set_speed_limit,
            World::set_friction,
            World::set_restitution,
            World::set_pressure,
            World::set_gravity_factor,
            World::set_vertex_radius,
            World::set_static_friction,
            World::set_cull_distance,
            World::set_max_depenetration_velocity,
            World::set_sleep_threshold,
            World::set_sleep_delay,
            World::set_settling_threshold,
            World::set_settling_damping,
            World::set_drag_coefficient,
            World::set_lift_coefficient,
            World::set_rope_diameter,
            World::set_skin_distance_multiplier,
            World::set_parent_motion_scale,
            World::set_self_collision,
            World::set_self_collision_filter,
            World::set_soft_collision,
            World::set_substep_tolerance,
        ];
        const COUNTS: &[Setter<u32>] = &[
            World::set_substeps,
            World::set_auto_substeps,
            World::set_position_iterations,
            World::set_velocity_iterations,
            World::set_projection_iterations,
            World::set_layers,
            World::set_layer_mask,
        ];
        const SWITCHES: &[Setter<bool>] = &[
            World::set_face_contacts,
            World::set_contact_reports,
            World::set_linear_attachments,
            World::set_manifolds,
            World::set_allow_sleeping,
            World::set_skinning,
        ];
        let Self { dice, world, .. } = self;
        let highest = dice.pick(&[0.05, 1.0]);
        Ok(match dice.below(4) {
            0 => dice.pick(COUNTS)(world, body, dice.count(1, 3)),
            1 => dice.pick(SWITCHES)(world, body, dice.one_in(2)),
            _ => dice.pick(NUMBERS)(world, body, dice.number(0.0, highest)),
        }?)
    }

    fn set_up(&mut self) -> Made<()> {
        let Self { dice, world, .. } = self;
        match dice.below(4) {
            0 => world.set_gravity(dice.vector(20.0))?,
            1 => world.set_wind(vary!(dice, 2, Wind::new(dice.vector(20.0));
                with_gusts(dice.number(0.0, 5.0), dice.number(0.1, 2.0)), with_air_density(dice.number(0.0, 1e3))))?,
            2 => world.set_fixed_time_step(FixedTimeStep::new(dice.number(0.005, 0.03)).with_max_steps(dice.count(1, 3)).with_interpolation(dice.one_in(2)))?,
            _ => world.set_profiling(dice.one_in(2)),
        }
        Ok(())
    }

    fn pose(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        let Self { dice, world, .. } = self;
        let joints =
            world.shared_settings(body)?.inverse_binds().len() + usize::from(dice.is_wild());
        Ok(match dice.below(4) {
            0 => world.move_parent(body, dice.vector(1.0), dice.rotation()),
            1 => world.snap_to_skin(body),
            _ => world.set_joints(body, &vec![things::joint(dice); joints]),
        }?)
    }

    fn reshape(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        let mut builder = self.world.shared_settings(body)?.to_builder();
        things::change(&mut self.dice, &mut builder)?;
        let file = builder.optimize()?.to_bytes()?;
        let shared = SoftBodySharedSettings::from_bytes(&file).expect("what was written opens");
        Ok(self.world.set_shared_settings(body, &shared)?)
    }

    fn remove(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        Ok(match (self.dice.below(5), self.collider(), self.attachment()) {
            (0, ..) => self.world.remove_soft_body(body),
            (1 | 2, Some(collider), _) => self.world.remove_collider(collider),
            (.., Some(attachment)) => self.world.remove_attachment(attachment),
            _ => Ok(()),
        }?)
    }

    fn read(&mut self, body: SoftBodyId, vertices: usize) -> Made<()> {
        let (collider, attachment) = (self.collider(), self.attachment());
        let Self { dice, world, .. } = self;
        let mesh =
            EmbeddedMesh::new(dice.indices::<3>(vertices).map(BodyPoint::vertex), [[0, 1, 2]])?;
        match (dice.below(18), collider, attachment) {
            (0, ..) => no_nan((
                world.events(),
                world.normals(body)?,
                world.positions_from(body, dice.vector(9.0).as_dvec3())?,
            )),
            (1, ..) => {
                no_nan((world.bounds(body)?, world.step_bounds(body, dice.number(0.0, 0.1))?))
            }
            (2, ..) => no_nan(world.volume(body)?),
            (3, ..) => no_nan(world.mass_properties(body)?),
            (4, ..) => no_nan(world.stresses(body)?),
            (5, ..) => no_nan(world.rod_states(body)?),
            (6, ..) => no_nan(world.chain_tensions(body, dice.index(1))?),
            (7, ..) => no_nan((world.contacts(body)?, world.soft_contact_forces(body)?)),
            (8, ..) => {
                no_nan((world.soft_contacts(body)?, world.substep_report(body)?, world.profile()))
            }
            (9, ..) => no_nan(world.interpolated_positions(body)?),
            (10, ..) => {
                no_nan((world.mesh_positions(body, &mesh)?, world.mesh_normals(body, &mesh)?))
            }
            (11, ..) => no_nan((world.wind_at(dice.vector(9.0))?, world.skin_targets(body)?)),
            (12, ..) => no_nan(world.debug_geometry(body, dice.pick(DebugView::ALL))?),
            (13, ..) => world
                .read_positions(body, &mut vec![[0.0; 3]; vertices + dice.below(2) as usize])?,
            (14 | 15, Some(id), _) => no_nan((world.collider(id)?, world.collider_reaction(id)?)),
            (16, _, Some(id)) => no_nan((
                world.attachment_anchors(id)?,
                world.attachment_force(id)?,
                world.attachment_load(id)?,
            )),
            _ => world.request_vertices([body]).and(world.poll_vertices()).map(drop)?,
        }
        Ok(())
    }

    fn query(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        let Self { dice, world, .. } = self;
        let filter = vary!(dice, 5, QueryFilter::default(); with_body(body), with_excluded_body(body), with_layer_mask(1));
        let (origin, radius) = (dice.vector(2.0), dice.number(0.0, 0.5));
        let direction: Vec3 = dice.vector(0.3) - origin;
        let ray = vary!(dice, 2, Ray::new(origin, direction); with_two_sided(true), with_max_distance(dice.number(0.0, 5.0)));
        match dice.below(7) {
            0 => no_nan((world.cast_ray(ray, filter)?, world.cast_ray_all(ray, filter)?)),
            1 => no_nan((
                world.cast_sphere(ray, radius, filter)?,
                world.cast_sphere_all(ray, radius, filter)?,
            )),
            2 => no_nan(world.closest_point(origin, ray.max_distance(), filter)?),
            3 => no_nan(world.overlap_sphere(origin, radius, filter)?),
            4 => no_nan(world.cast_shape(
                &things::collider(dice)?,
                direction,
                ray.max_distance(),
                filter,
            )?),
            5 => no_nan(world.overlap_shape(&things::collider(dice)?, filter)?),
            _ => no_nan(world.collide_shape(&things::collider(dice)?, filter)?),
        }
        Ok(())
    }

    /// Several calls, so that what the first ones did stays when a later one is refused.
    fn couple(&mut self, body: SoftBodyId, vertices: usize) -> Made<()> {
        let Self { dice, world, .. } = self;
        let tolerate = |outcome| assert!(!matches!(outcome, Err(Error::Backend(_))), "{outcome:?}");
        let (mut rapier, mut coupling) = (PhysicsWorld::new(), RapierCoupling::new());
        for kind in [RigidBodyBuilder::fixed(), RigidBodyBuilder::dynamic()] {
            let shape =
                dice.pick(&[ColliderBuilder::ball(0.3), ColliderBuilder::cuboid(0.2, 0.3, 0.4)]);
            let (theirs, _) = rapier
                .insert(kind.translation(dice.point(0.8)), shape.mass(dice.between(0.1, 50.0)));
            if dice.one_in(3) {
                let mirror = coupling.mirror(world, &rapier, theirs)?;
                assert_eq!(coupling.rapier_body(mirror), Some(theirs));
                let tie = Attachment::new(body, mirror).with_points([dice.index(vertices)]);
                tolerate(world.add_attachment(tie).map(drop));
            }
        }
        if dice.one_in(2) {
            let proxies =
                Proxies::new(dice.number(0.01, 0.1)).with_vertices([dice.index(vertices)]);
            let proxies = vary!(dice, 2, proxies; with_on_contact(true), with_mass_share(dice.number(0.1, 0.9)), with_collision_groups(InteractionGroups::all()));
            tolerate(coupling.set_proxies(world, &mut rapier, body, proxies));
        }
        for _ in 0..=dice.below(2) {
            rapier.step();
            tolerate(coupling.step(world, &mut rapier));
        }
        for (_, rigid) in rapier.bodies.iter() {
            let state = [rigid.translation(), rigid.linvel(), rigid.angvel()];
            assert!(
                state.iter().all(|vector| vector.is_finite()),
                "{state:?} {:?}",
                (rigid.body_type(), rigid.mass())
            );
        }
        Ok(())
    }

    fn store(&mut self, body: SoftBodyId, _: usize) -> Made<()> {
        match (self.dice.below(8), &self.snapshot) {
            (0, _) => self.world = self.world.copy_to((self.backend)(&mut self.dice))?,
            (1 | 2, Some(snapshot)) => self.world.restore(snapshot)?,
            (3 | 4, Some(snapshot)) => self.world.restore_body(body, snapshot)?,
            _ => {
                let file = self.world.snapshot()?.to_bytes();
                self.snapshot = Some(Snapshot::from_bytes(&file?).expect("what was written opens"));
            }
        }
        Ok(())
    }
}

#[track_caller]
fn no_nan(value: impl std::fmt::Debug) {
    let text = format!("{value:?}");
    if let Some(place) = text.find("NaN") {
        panic!("{:.600}", &text[text.floor_char_boundary(place.saturating_sub(300))..]);
    }
}
