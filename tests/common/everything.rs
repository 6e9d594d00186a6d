//! A tiny world that has some of everything that a snapshot holds.

use pliant::{Attachment, AttachmentId, AttachmentTarget, AutoAttachment, BendTwist, BendType};
use pliant::{BodyPoint, Collider, ColliderId, ContactPair, CpuBackend, Dihedral, Edge, Error};
use pliant::{FixedTimeStep, Rod, Shape, SkinnedVertex, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SoftBodySharedSettings, Support, SurfaceMaterial, Teleport, Tether, TriangleBend};
use pliant::{
    SolidMaterial, Tetrahedron, TriangleMesh, Vertex, VertexAttributes, Volume, Wind, World,
};
use serde::{Deserialize, Serialize};

pub const DT: f32 = 1.0 / 60.0;

/// What a game would keep beside its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cast {
    pub mixed: SoftBodyId,
    pub balloon: SoftBodyId,
    pub sleeper: SoftBodyId,
    pub frozen: SoftBodyId,
    pub removed: SoftBodyId,
    pub floor: ColliderId,
    pub terrain: [ColliderId; 2],
    pub paddle: ColliderId,
    pub load: ColliderId,
    pub sensor: ColliderId,
    pub hook: AttachmentId,
    pub fuse: AttachmentId,
}

pub fn empty_world() -> World<CpuBackend> {
    World::new(CpuBackend::with_threads(1))
}

pub fn shifted(x: f32, y: f32) -> [[f32; 4]; 4] {
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [x, y, 0.0, 1.0]]
}

/// A skinned quad on a solid tetrahedron with a collision vertex, from which a chain and two rods hang.
pub fn mixed() -> Result<SoftBodySharedSettings, Error> {
    let mut body = SoftBodySharedSettings::builder();
    let quad = [[0.0, 0.0, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 0.5], [0.5, 0.125, 0.5]];
    let below = [[0.0, -0.5, 0.0], [0.0, -0.75, 0.0], [0.0, -1.0, 0.0]];
    for position in quad.into_iter().chain(below).chain([[0.75, 0.0, 0.0], [1.0, 0.25, 0.0]]) {
        body.add_vertex(Vertex::new(position).with_inv_mass(2.0));
    }
    body.vertices_mut()[0].set_inv_mass(0.0);
    body.vertices_mut()[8].set_velocity([0.0, 0.25, 0.5]);
    body.add_face([0, 2, 1]);
    body.add_face([1, 2, 3]);
    body.add_edge_constraint(Edge::new([0, 1]).with_compliance(1e-4).with_damping(0.01));
    for ends in [[0, 2], [1, 2], [1, 3], [2, 3], [0, 4], [1, 4], [2, 4]] {
        body.add_edge_constraint(Edge::new(ends));
    }
    body.add_dihedral_constraint(Dihedral::new([1, 2, 0, 3]).with_rest_angle(0.25));
    let bend = TriangleBend::new([4, 5, 6]).with_rest_height(0.0625);
    body.add_triangle_bend_constraint(bend.with_compliance(0.5));
    body.add_volume_constraint(Volume::new([0, 2, 1, 4]).with_compliance(1e-3));
    body.add_tether_constraint(Tether::new([0, 3]).with_max_length(0.75));
    body.add_chain(&[4, 5, 6], 1e-6);
    // Both are a little longer than 1, which the rotation between them doubles.
    body.add_rod(Rod::new([1, 7]).with_rotation([0.0, 0.707_107_1, 0.0, 0.707_107_1]));
    let tilted = Rod::new([7, 8]).with_rotation([-0.5, 0.5, 0.0, 0.707_107_4]);
    body.add_rod(tilted.with_damping(0.03).with_compliance(1e-5).with_inv_mass(3.0));
    body.add_bend_twist(BendTwist::new([0, 1]).with_compliance(0.125).with_twist_compliance(0.25));
    let material = SolidMaterial::new(300.0, 0.25).with_density(96.0).with_damping(0.5);
    body.add_tetrahedron(
        Tetrahedron::new([0, 2, 1, 4], material.with_friction(0.75)).with_fill(0.5),
    );
    body.add_collision_vertex(BodyPoint::in_tetrahedron([0, 1, 2, 4], [0.5, 0.375, 0.25, -0.125]));
    body.add_joint(shifted(-0.25, 0.0));
    for vertex in 1..4 {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0, 0.0, 0.0, 0.0]);
        body.add_skinned_vertex(skinned.with_max_distance(0.25).with_backstop(0.125, 2.0));
    }
    body.optimize()
}

/// No parameter has its default, and no two numbers are alike.
pub fn unusual(shared: &SoftBodySharedSettings) -> SoftBodyCreationSettings {
    SoftBodyCreationSettings::new(shared)
        .with_substeps(6)
        .with_position_iterations(2)
        .with_velocity_iterations(3)
        .with_projection_iterations(4)
        .with_linear_damping(0.15)
        .with_speed_limit(90.0)
        .with_pressure(5.0)
        .with_gravity_factor(0.9)
        .with_friction(0.3)
        .with_static_friction(0.4)
        .with_restitution(0.05)
        .with_vertex_radius(0.01)
        .with_face_contacts(false)
        .with_contact_reports(true)
        .with_layers(7)
        .with_layer_mask(9)
        .with_cull_distance(0.06)
        .with_max_depenetration_velocity(8.0)
        .with_linear_attachments(true)
        .with_manifolds(false)
        .with_allow_sleeping(false)
        .with_sleep_threshold(0.02)
        .with_sleep_delay(1.5)
        .with_settling_threshold(0.2)
        .with_settling_damping(11.0)
        .with_drag_coefficient(0.5)
        .with_lift_coefficient(0.7)
        .with_rope_diameter(0.03)
        .with_skinning(false)
        .with_skin_distance_multiplier(0.8)
        .with_parent_motion_scale(0.6)
        .with_self_collision(0.025)
        .with_self_collision_filter(0.04)
        .with_soft_collision(0.012)
        .with_user_data(u64::MAX)
}

const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [0.25, 0.0, 0.0], [0.0, 0.25, 0.0], [0.0, 0.0, 0.25]];

fn tetrahedron() -> Result<SoftBodySharedSettings, Error> {
    let mut body = SoftBodySharedSettings::builder();
    CORNERS.into_iter().for_each(|corner| _ = body.add_vertex(Vertex::new(corner)));
    [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].into_iter().for_each(|f| _ = body.add_face(f));
    body.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    body.optimize()
}

pub fn terrain() -> Shape {
    let icy = SurfaceMaterial::default().with_friction(0.01).with_restitution(0.5);
    let mesh = TriangleMesh::height_field(2, [0.0, 0.1, 0.2, 0.0], [1.0; 2]);
    mesh.with_materials([icy, icy.with_static_friction(0.6)]).with_two_sided(true).into()
}

/// A triangle that follows one joint.
pub fn flap() -> Shape {
    let influences = [([0; 4], [1.0, 0.0, 0.0, 0.0]); 3];
    TriangleMesh::new(CORNERS[..3].iter().copied(), [[0, 1, 2]])
        .with_skin([shifted(0.0, -0.5)], influences)
        .into()
}

pub fn paddle() -> Shape {
    let inner = [Shape::capsule(0.1, 0.05), Shape::tapered_capsule(0.15, 0.04, 0.06)];
    Shape::compound([
        Collider::new(Shape::compound(inner.map(Collider::new)))
            .with_rotation([1.0, 0.0, 0.0, 1.0]),
        Collider::new(Shape::cylinder(0.02, 0.1)).with_friction(0.9).with_layers(3),
        Collider::new(Shape::convex_hull(CORNERS)).with_scale([1.0, -0.5, 1.0]).with_layer_mask(5),
    ])
}

pub fn build() -> Result<(World<CpuBackend>, Cast), Error> {
    let (mut world, small) = (empty_world(), tetrahedron()?);
    world.set_gravity([0.0, -9.0, 0.0])?;
    world.set_wind(Wind::new([2.0, 0.0, 1.0]).with_air_density(1.1).with_gusts(0.5, 0.7))?;
    world.set_fixed_time_step(FixedTimeStep::new(DT).with_max_steps(3).with_interpolation(true))?;
    let calm = SoftBodyCreationSettings::new(&small).with_drag_coefficient(0.0);
    let calm = |x| calm.clone().with_lift_coefficient(0.0).with_position([x, 0.0, 0.0]);
    let mixed = SoftBodyCreationSettings::new(&mixed()?).with_position([0.0, 2.0, 0.0]);
    let mixed = mixed.with_parent_motion_scale(0.5).with_substep_tolerance(0.03);
    let mixed = world.add_soft_body(mixed)?;
    let removed = world.add_soft_body(calm(20.0))?;
    let balloon = world.add_soft_body(unusual(&small).with_position([2.0, 0.0, 0.0]))?;
    let thick = calm(9.0)
        .with_self_collision(0.15)
        .with_self_collision_filter(0.1)
        .with_contact_reports(true);
    let (sleeper, frozen) = (world.add_soft_body(thick)?, world.add_soft_body(calm(12.0))?);
    world.set_enabled(frozen, false)?;

    let floor = world.add_collider(Collider::new(Shape::plane([0.0, 2.0, 0.0])))?;
    let hill = Collider::new(terrain());
    let terrain = [
        world.add_collider(hill.clone().with_position([2.0, -0.05, 0.0]).with_user_data(42))?,
        world.add_collider(hill.with_position([-5.0, 0.0, 0.0]).with_scale([2.0, 1.0, 1.0]))?,
    ];
    let paddle = world.add_collider(Collider::new(paddle()).with_position([0.3, 1.8, 0.3]))?;
    let support = Support::new([0.1, 0.9, 0.0], [3.0, 0.1, 0.7]).with_friction(0.5).with_load(1.0);
    let support = support.with_drag([0.0, 0.25, 0.0]);
    let load = Collider::new(Shape::cuboid([0.1, 0.05, 0.15]))
        .with_position([0.0, 0.95, 0.0])
        .with_mass(3.0)
        .with_centre_of_mass([0.0, -0.01, 0.0])
        .with_inertia([[0.1, 0.0, 0.0], [0.0, 0.2, 0.0], [0.0, 0.0, 0.25]])
        .with_locked_translations([false, false, true])
        .with_locked_rotations([true, false, false])
        .with_acceleration([0.0, -8.0, 0.0], [0.0, 0.1, 0.0])
        .with_supports([support]);
    let load = world.add_collider(load)?;
    let sensor = Collider::new(Shape::sphere(0.5)).with_sensor(true).with_position([1.0, 2.0, 0.0]);
    let sensor = world.add_collider(sensor.with_angular_velocity([0.0, 1.0, 0.0]))?;
    let flapping = world.add_collider(Collider::new(flap()).with_position([30.0, 0.0, 0.0]))?;
    world.set_collider_joints(flapping, &[shifted(0.0, 0.5)])?;
    world.set_collider_joints(flapping, &[shifted(0.25, 0.5)])?;
    world.add_collider(
        Collider::new(flap().with_contact_skin(0.125)).with_position([40.0, 0.0, 0.0]),
    )?;
    let pair = ContactPair::default().with_body_inv_mass_scale(0.5);
    let pair = pair.with_collider_inv_mass_scale(0.25).with_collider_inv_inertia_scale(0.75);
    world.set_contact_pair(mixed, load, pair)?;
    world.set_contact_pair(
        frozen,
        floor,
        pair.with_enabled(false).with_sensor(true).with_material(SurfaceMaterial::default()),
    )?;

    let mask = Collider::new(Shape::sphere(0.2)).with_position([0.0, 1.0, 0.0]);
    let near = AutoAttachment::default().with_overlap_offset(0.02).with_surface_sampling(0.5);
    let hook = Attachment::new(mixed, load).with_automatic(near.with_mask(mask));
    let hook = world.add_attachment(hook.with_filtering_offset(0.3))?;
    let middle = BodyPoint::in_face([0, 1, 2], [0.2, 0.3, 0.5]);
    let leash = Attachment::new(balloon, mixed).with_point_at(middle, [0.3, 2.0, 0.3]);
    world
        .add_attachment(leash.with_length(2.5).with_compliance(0.1).with_ignored_pairs([[3, 7]]))?;
    let fuse = Attachment::new(mixed, AttachmentTarget::World).with_points([8]);
    let fuse = world.add_attachment(fuse.with_compliance(0.01).with_breaking_force(40.0))?;
    world.remove_soft_body(removed)?;
    let cast = Cast {
        mixed,
        balloon,
        sleeper,
        frozen,
        removed,
        floor,
        terrain,
        paddle,
        load,
        sensor,
        hook,
        fuse,
    };
    Ok((world, cast))
}

/// What the game does before the step of a frame.
pub fn act(world: &mut World<CpuBackend>, cast: &Cast, frame: u32) -> Result<(), Error> {
    let x = frame as f32 * 0.002;
    world.set_joints(cast.mixed, &[shifted(0.25 + x, 2.0)])?;
    world.move_parent(cast.mixed, [x, 2.0, 0.0], [0.0, x, 0.0, 1.0])?;
    world.move_pin(cast.mixed, 0, [x, 2.0, 0.0])?;
    world.set_chain_length(cast.mixed, 0, 0.5 + x)?;
    world.add_force(cast.balloon, [0.5, 0.0, x])?;
    world.add_vertex_force(cast.mixed, 3, [0.0, 1.0, -x])?;
    world.move_collider(cast.paddle, [0.3, 1.8 + x, 0.3], [0.0, x, 0.0, 1.0])?;
    match frame {
        // Nothing sleeps yet, so this change must not wake the body, whether or not it was restored.
        5 => {
            world
                .set_collider(cast.floor, world.collider(cast.floor)?.clone().with_friction(0.3))?;
            world.put_to_sleep(cast.sleeper)
        }
        10 => world.set_inv_mass(cast.balloon, 1, 0.5),
        12 => world.set_inv_mass(cast.balloon, 2, 0.0),
        13 => world.set_vertex_velocity(cast.balloon, 2, [0.0, 0.01, 0.0]),
        20 => world.teleport(cast.frozen, Teleport::new([0.0; 3], [1e3, 1.0, 0.0])),
        30 => world.regenerate_attachment(cast.hook),
        48 => {
            world.set_vertex_position(cast.balloon, 3, [2.0, 0.1, 0.3])?;
            world.add_impulse(cast.balloon, [0.0, 0.5, 0.0])?;
            world.put_to_sleep(cast.frozen)?;
            world.wake(cast.frozen)?;
            world.remove_collider(cast.sensor)
        }
        52 => world.add_vertex_impulse(cast.mixed, 8, [0.0, 0.0, 100.0]),
        // This wakes the sleeper, though only in the next step.
        56 => {
            world.set_collider(cast.floor, world.collider(cast.floor)?.clone().with_friction(0.5))
        }
        _ => Ok(()),
    }
}

/// Frames take no fixed step, one, or two.
pub fn frame_time(frame: u32) -> f32 {
    [1.0, 0.4, 2.1, 0.3, 1.2][frame as usize % 5] * DT
}

pub fn play(
    world: &mut World<CpuBackend>,
    cast: &Cast,
    frames: std::ops::Range<u32>,
) -> Result<(), Error> {
    frames.into_iter().try_for_each(|frame| {
        act(world, cast, frame)?;
        world.step(frame_time(frame))
    })
}
