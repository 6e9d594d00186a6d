//! Bodies at rest fall asleep, and all that would move them wakes them.

use glam::{Mat4, Vec3};
use pliant::rapier_036::rapier3d::prelude::ColliderBuilder;
use pliant::{
    Attachment, AttachmentId, AttachmentTarget, ColliderId, ContactPair, Event, SkinnedVertex,
};
use pliant::{FixedTimeStep, SoftBodyCreationSettings, SoftBodyId, Teleport, Wind};

use crate::both::Both;
use crate::rig::*;
use crate::shapes::{cloth, cuboid, link, particle, settings, sphere};

cases![
    resting_bodies_sleep,
    settling_damping_stops_a_slow_swing,
    a_sleeper_bears_its_whole_weight,
    sleep_comes_when_it_is_asked_for,
    everything_that_acts_wakes,
    what_does_not_act_lets_it_sleep,
    moving_things_keep_it_awake,
    attached_bodies_sleep_and_wake_together,
    only_the_sleepers_that_are_met_wake,
    support_goes_during_a_submitted_step,
    support_goes_on_the_moon,
    idle_and_unmet_colliders_let_it_sleep,
    slow_input_lasts_through_fixed_steps,
    rapier_wakes_a_sleeper,
];

/// A scrap of cloth at y = 0, with a skin that sets it no limits.
fn scrap() -> Outcome<SoftBodyCreationSettings> {
    let mut scrap = cloth(3, 0.1, 0.1)?;
    scrap.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    scrap.add_skinned_vertex(SkinnedVertex::new(0, [0; 4], [1.0; 4]));
    Ok(settings(scrap)?.with_allow_sleeping(true))
}

struct Table {
    world: AnyWorld,
    body: SoftBodyId,
    top: ColliderId,
}

impl Table {
    fn new(rig: Rig) -> Outcome<Self> {
        let (mut world, body) = rig.with(scrap()?)?;
        let top = world.add_collider(cuboid([2.0, 0.5, 2.0], Vec3::Y * -0.5))?;
        Ok(Self { world, body, top })
    }

    fn asleep(rig: Rig) -> Outcome<Self> {
        let mut table = Self::new(rig)?;
        table.world.set_joints(table.body, &[Mat4::IDENTITY.to_cols_array_2d()])?;
        table.world.run(32)?;
        assert!(table.world.is_sleeping(table.body)?);
        Ok(table)
    }
}

fn resting_bodies_sleep(rig: Rig) -> Outcome {
    let Table { mut world, body, .. } = Table::new(rig)?;
    let restless = world.add_soft_body(scrap()?.with_allow_sleeping(false))?;
    world.set_contact_reports(body, true)?;
    world.run(28)?;
    assert!(!world.is_sleeping(body)?, "it takes half a second");
    world.run(4)?;
    assert!(world.is_sleeping(body)? && !world.is_sleeping(restless)?);
    let points = world.points(body);
    world.run(5)?;
    assert_eq!((world.points(body), world.motions(body)), (points, vec![Vec3::ZERO; 9]));
    assert_eq!((world.events(), world.contacts(body)?.len()), (&[][..], 9), "its contacts last");
    Ok(())
}

/// A pendulum of 1 m swings at up to 8 cm/s.
fn settling_damping_stops_a_slow_swing(rig: Rig) -> Outcome {
    for (damping, sleeps) in [(10.0, true), (0.0, false)] {
        let pendulum = settings(link(Vec3::NEG_Y, 0.0))?.with_allow_sleeping(true);
        let (mut world, body) = rig.with(pendulum.with_settling_damping(damping))?;
        world.set_vertex_velocity(body, 1, [0.08, 0.0, 0.0])?;
        world.run(360)?;
        assert_eq!(world.is_sleeping(body)?, sleeps);
    }
    Ok(())
}

/// 1 kg on a spring of 1 cm/N, which settling damping brings to rest.
fn a_sleeper_bears_its_whole_weight(rig: Rig) -> Outcome {
    let spring =
        settings(link(Vec3::NEG_Y, 0.01))?.with_allow_sleeping(true).with_sleep_threshold(1e-3);
    let (mut world, body) = rig.with(spring)?;
    world.set_vertex_position(body, 1, [0.0, -1.09, 0.0])?;
    world.run(150)?;
    assert!(world.is_sleeping(body)?);
    assert_near("stretch", -1.0 - world.points(body)[1].y, 0.0981, 2e-4);
    Ok(())
}

fn sleep_comes_when_it_is_asked_for(rig: Rig) -> Outcome {
    let Table { mut world, body, .. } = Table::new(rig)?;
    let aloft = world.add_soft_body(scrap()?.with_position(Vec3::Y))?;
    world.set_sleep_delay(body, 2.5 * DT)?;
    world.add_impulse(aloft, Vec3::X)?;
    world.put_to_sleep(aloft)?;
    world.run(3)?;
    assert!(matches!(world.events(), &[Event::FellAsleep { body: named, .. }] if named == body));
    assert_eq!((world.points(aloft)[4], world.motions(aloft)[4]), (Vec3::Y, Vec3::ZERO));
    Ok(())
}

type Act = fn(&mut Table) -> Outcome;

/// One sleeping world is restored before each.
fn after_each(rig: Rig, acts: &[(&str, Act)], sleeps: bool) -> Outcome {
    let mut table = Table::asleep(rig)?;
    let start = table.world.snapshot()?;
    for (name, act) in acts {
        table.world.restore(&start)?;
        assert!(table.world.is_sleeping(table.body)?);
        act(&mut table)?;
        table.world.run(1)?;
        assert_eq!(table.world.is_sleeping(table.body)?, sleeps, "after {name}");
    }
    Ok(())
}

fn tie(table: &mut Table) -> Outcome<AttachmentId> {
    table
        .world
        .add_attachment(Attachment::new(table.body, AttachmentTarget::World).with_points([0]))
}

fn everything_that_acts_wakes(rig: Rig) -> Outcome {
    let acts: &[(&str, Act)] = &[
        ("waking", |t| t.world.wake(t.body)),
        ("a force", |t| t.world.add_force(t.body, Vec3::X)),
        ("a vertex force", |t| t.world.add_vertex_force(t.body, 1, Vec3::X)),
        ("an impulse", |t| t.world.add_impulse(t.body, Vec3::X)),
        ("an edit", |t| t.world.set_vertex_position(t.body, 0, Vec3::Y)),
        ("a teleport", |t| t.world.teleport(t.body, Teleport::new(Vec3::ZERO, Vec3::Y))),
        ("a setting", |t| t.world.set_gravity_factor(t.body, -1.0)),
        ("gravity", |t| t.world.set_gravity(Vec3::Y)),
        ("wind", |t| t.world.set_wind(Wind::new(Vec3::Y))),
        ("a pose", |t| {
            t.world.set_joints(t.body, &[Mat4::from_translation(Vec3::Y).to_cols_array_2d()])
        }),
        ("an attachment", |t| tie(t).map(drop)),
        ("a pair", |t| {
            t.world.set_contact_pair(t.body, t.top, ContactPair::default().with_enabled(false))
        }),
        ("a new collider", |t| t.world.add_collider(sphere(0.05, Vec3::ZERO)).map(drop)),
        ("a lowered table", |t| {
            t.world.set_collider(t.top, cuboid([2.0, 0.5, 2.0], Vec3::Y * -9.0))
        }),
        ("a moving table", |t| {
            t.world.move_collider(t.top, [0.001, -0.5, 0.0], [0.0, 0.0, 0.0, 1.0])
        }),
        ("a fast ball", |t| {
            t.world
                .add_collider(sphere(0.1, Vec3::Y).with_linear_velocity(Vec3::Y * -60.0))
                .map(drop)
        }),
    ];
    after_each(rig, acts, false)?;

    let Table { mut world, body, top } = Table::asleep(rig)?;
    world.remove_collider(top)?;
    world.run(1)?;
    assert!(matches!(world.events(), [Event::Woke { .. }, Event::ContactEnded { .. }]));
    assert_near("it falls at once", world.motions(body)[0].y, -G * DT, 1e-3);
    Ok(())
}

fn what_does_not_act_lets_it_sleep(rig: Rig) -> Outcome {
    let acts: &[(&str, Act)] = &[
        ("no force", |t| t.world.add_force(t.body, Vec3::ZERO)),
        ("the same gravity", |t| t.world.set_gravity(t.world.gravity())),
        ("the same pose", |t| t.world.set_joints(t.body, &[Mat4::IDENTITY.to_cols_array_2d()])),
        ("the same table", |t| t.world.set_collider(t.top, t.world.collider(t.top)?.clone())),
        ("user data", |t| t.world.set_user_data(t.body, 7)),
        ("a far ball", |t| {
            t.world.add_collider(sphere(0.1, Vec3::X * 9.0).with_mass(1.0)).map(drop)
        }),
    ];
    after_each(rig, acts, true)
}

/// Each is slower than the threshold.
fn moving_things_keep_it_awake(rig: Rig) -> Outcome {
    let acts: [Act; 3] = [
        |t| {
            t.world.set_collider(
                t.top,
                t.world.collider(t.top)?.clone().with_linear_velocity(Vec3::X * 0.01),
            )
        },
        |t| {
            t.world.set_inv_mass(t.body, 0, 0.0).and(t.world.set_vertex_velocity(
                t.body,
                0,
                Vec3::X * -0.01,
            ))
        },
        |t| {
            let far = t
                .world
                .add_collider(sphere(0.1, Vec3::Y * 9.0).with_linear_velocity(Vec3::X * -0.01))?;
            t.world.add_attachment(Attachment::new(t.body, far).with_points([0])).map(drop)
        },
    ];
    for act in acts {
        let mut table = Table::new(rig)?;
        act(&mut table)?;
        let start = table.world.points(table.body)[0];
        table.world.run(45)?;
        assert_near("its travel", table.world.points(table.body)[0].distance(start), 0.0075, 5e-4);
    }
    Ok(())
}

fn attached_bodies_sleep_and_wake_together(rig: Rig) -> Outcome {
    let mut table = Table::new(rig)?;
    let mut bodies = vec![table.body];
    for place in [0.2, 0.4] {
        let next = table.world.add_soft_body(scrap()?.with_position(Vec3::X * place))?;
        table
            .world
            .add_attachment(Attachment::new(next, bodies[bodies.len() - 1]).with_points([0]))?;
        bodies.push(next);
    }
    let sleepers = |world: &AnyWorld| {
        bodies.iter().filter(|&&body| world.is_sleeping(body) == Ok(true)).count()
    };
    table.world.run(20)?;
    table.world.wake(bodies[2])?;
    table.world.run(20)?;
    assert_eq!(sleepers(&table.world), 0);
    table.world.run(12)?;
    assert_eq!(sleepers(&table.world), 3);
    table.world.add_impulse(bodies[0], Vec3::Y)?;
    table.world.run(1)?;
    assert_eq!(sleepers(&table.world), 0);
    Ok(())
}

/// They are enough for the tree of sleepers to be built.
fn only_the_sleepers_that_are_met_wake(rig: Rig) -> Outcome {
    let mut world = rig.world();
    world.set_gravity(Vec3::ZERO)?;
    let add = |i| world.add_soft_body(particle(Vec3::X * i as f32)?.with_allow_sleeping(true));
    let bodies = (0..100).map(add).collect::<Outcome<Vec<_>>>()?;
    world.run(32)?;
    world.add_collider(sphere(0.2, [40.0, 0.0, -1.0]).with_linear_velocity(Vec3::Z * 10.0))?;
    world.run(8)?;
    let awake: Vec<_> = (0..100).filter(|&i| world.is_sleeping(bodies[i]) == Ok(false)).collect();
    assert_eq!(awake, [40]);
    assert_near("it was hit", world.motions(bodies[40])[0].z, 10.0, 0.01);
    Ok(())
}

fn support_goes_during_a_submitted_step(rig: Rig) -> Outcome {
    for steps in 28..32 {
        let Table { mut world, body, top } = Table::new(rig)?;
        world.run(steps)?;
        world.submit_step(DT)?;
        world.remove_collider(top)?;
        world.run(2)?;
        assert_below("it falls", world.motions(body)[0].y, -0.1);
    }
    Ok(())
}

/// One step of that fall stays below the threshold.
fn support_goes_on_the_moon(rig: Rig) -> Outcome {
    let Table { mut world, body, top } = Table::new(rig)?;
    world.set_gravity([0.0, -1.62, 0.0])?;
    world.run(29)?;
    world.remove_collider(top)?;
    world.run(10)?;
    assert_below("it falls", world.motions(body)[0].y, -0.2);
    Ok(())
}

fn idle_and_unmet_colliders_let_it_sleep(rig: Rig) -> Outcome {
    let Table { mut world, body, .. } = Table::new(rig)?;
    let spinning = sphere(0.1, Vec3::ZERO).with_angular_velocity(Vec3::Y);
    let [idle, _, ignored] =
        [sphere(0.1, Vec3::Y * 0.12), spinning.clone().with_layers(0), spinning]
            .map(|collider| world.add_collider(collider).unwrap());
    world.set_contact_pair(body, ignored, ContactPair::default().with_enabled(false))?;
    for step in 0..40 {
        world.move_collider(idle, Vec3::Y * 0.12, [0.3, 0.5, 0.7, 0.2])?;
        world.run(1)?;
        assert!(step < 35 || world.is_sleeping(body)?);
    }
    Ok(())
}

fn slow_input_lasts_through_fixed_steps(rig: Rig) -> Outcome {
    let Table { mut world, body, .. } = Table::new(rig)?;
    world.set_fixed_time_step(FixedTimeStep::new(DT).with_max_steps(100))?;
    let target = world.points(body)[0] - Vec3::X * 0.02;
    world.set_inv_mass(body, 0, 0.0)?;
    world.move_pin(body, 0, target)?;
    world.step(1.0)?;
    assert_at("the pin", world.points(body)[0], target, 1e-6);
    Ok(())
}

fn rapier_wakes_a_sleeper(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, scrap()?, G)?;
    let floor = both.add_floor();
    both.run(70)?;
    assert!(both.world.is_sleeping(body)?);
    let ball = both.add([0.0, 0.5, 0.0], ColliderBuilder::ball(0.1));
    both.run(18)?;
    assert!(!both.world.is_sleeping(body)?);
    both.rapier.remove_body(ball);
    both.run(70)?;
    assert!(both.world.is_sleeping(body)?);
    both.rapier.remove_collider(floor);
    both.run(10)?;
    assert_below("its height", both.world.points(body)[4].y, -0.1);
    Ok(())
}
