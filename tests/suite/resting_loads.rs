//! A dynamic collider that rests on a body or hangs from it sleeps with it, also through Rapier.

use glam::Vec3;
use pliant::rapier_036::rapier3d::prelude::ColliderBuilder;
use pliant::{Attachment, ColliderId, SoftBodyCreationSettings, SoftBodyId};

use crate::both::Both;
use crate::rig::*;
use crate::shapes::*;

cases![
    a_load_sleeps_and_stays,
    what_acts_on_either_wakes_both,
    a_swinging_load_stays_awake,
    another_engine_is_told_what_holds_its_body,
    rapier_bodies_sleep_too,
    a_rapier_crate_sleeps_on_a_rug;
    falls_short:
        a_heavy_crate_sleeps_in_a_net,
];

const MASS: f32 = 0.5;

fn hammock() -> Outcome<SoftBodyCreationSettings> {
    Ok(framed(5, 0.1, 1.0)?.with_allow_sleeping(true))
}

/// Where the crate lies on the hammock, or hangs from its middle.
fn place(hangs: bool) -> Vec3 {
    Vec3::Y * if hangs { -0.12 } else { 0.12 }
}

struct Loaded {
    world: AnyWorld,
    body: SoftBodyId,
    load: ColliderId,
}

impl Loaded {
    fn asleep(rig: Rig, hangs: bool) -> Outcome<Self> {
        let (mut world, body) = rig.with(hammock()?)?;
        let load = world.add_collider(cuboid([0.12; 3], place(hangs)).with_mass(MASS))?;
        if hangs {
            world.add_attachment(Attachment::new(body, load).with_points([12]))?;
        }
        for _ in 0..300 {
            world.run(1)?;
            if world.is_sleeping(body)? {
                assert!(world.is_collider_sleeping(load)?);
                return Ok(Self { world, body, load });
            }
        }
        panic!("it should sleep within 5 s");
    }
}

fn a_load_sleeps_and_stays(rig: Rig) -> Outcome {
    for hangs in [false, true] {
        let Loaded { mut world, body, load } = Loaded::asleep(rig, hangs)?;
        let rest = world.collider(load)?.clone();
        world.run(60)?;
        assert!(world.is_sleeping(body)? && *world.collider(load)? == rest);
        assert_at("the load", rest.position(), place(hangs), 0.03);

        // It was in balance, so waking moves nothing.
        world.wake(body)?;
        world.run(20)?;
        assert!(!world.is_collider_sleeping(load)?);
        assert_at("the woken load", world.collider_position(load)?, rest.position(), 1e-3);
    }
    Ok(())
}

fn what_acts_on_either_wakes_both(rig: Rig) -> Outcome {
    let mut scene = Loaded::asleep(rig, false)?;
    let (start, body, load) = (scene.world.snapshot()?, scene.body, scene.load);
    let acts: [fn(&mut Loaded) -> Outcome; 4] = [
        |s| {
            let pushed = s.world.collider(s.load)?.clone().with_linear_velocity(Vec3::X * 0.01);
            s.world.set_collider(s.load, pushed)
        },
        |s| s.world.set_collider(s.load, s.world.collider(s.load)?.clone().with_mass(2.0)),
        |s| s.world.add_force(s.body, Vec3::Y),
        |s| s.world.add_soft_body(particle(Vec3::Y * 0.25)?).map(drop),
    ];
    for act in acts {
        scene.world.restore(&start)?;
        assert!(scene.world.is_collider_sleeping(load)?);
        act(&mut scene)?;
        scene.world.run(1)?;
        assert!(!(scene.world.is_sleeping(body)? || scene.world.is_collider_sleeping(load)?));
    }
    let world = &mut scene.world;
    world.restore(&start)?;
    world.remove_collider(load)?;
    world.run(1)?;
    assert!(!world.is_sleeping(body)?);
    world.restore(&start)?;
    world.remove_soft_body(body)?;
    world.run(1)?;
    assert_at("it falls at once", world.collider(load)?.linear_velocity(), Vec3::Y * -G * DT, 1e-5);
    Ok(())
}

fn a_heavy_crate_sleeps_in_a_net(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(crate::real::defaults(crate::real::net(11, 1.0)?)?)?;
    world.add_collider(cuboid([0.2; 3], [0.03, 0.21, 0.02]).with_mass(80.0))?;
    world.run(900)?;
    assert!(world.is_sleeping(body)?);
    Ok(())
}

/// The body is one pin, which is always at rest.
fn a_swinging_load_stays_awake(rig: Rig) -> Outcome {
    let pin = dust([pliant::Vertex::new(Vec3::ZERO).with_inv_mass(0.0)]);
    let (mut world, body) = rig.with(settings(pin)?.with_allow_sleeping(true))?;
    let load = world.add_collider(sphere(0.1, [0.3, -1.0, 0.0]).with_mass(MASS))?;
    world.add_attachment(Attachment::new(body, load).with_points([0]))?;
    // One period.
    world.run(124)?;
    assert!(!world.is_sleeping(body)?);
    assert_near("its swing", world.collider_position(load)?[0], 0.3, 0.01);
    Ok(())
}

/// The engine lets its body fall in every step, as in docs/rigid-bodies.md.
fn another_engine_is_told_what_holds_its_body(rig: Rig) -> Outcome {
    let Loaded { mut world, body, load } = Loaded::asleep(rig, false)?;
    let start = Vec3::from(world.collider_position(load)?);
    let (mut position, mut velocity) = (start, Vec3::ZERO);
    for _ in 0..60 {
        let mirror = world.collider(load)?.clone().with_position(position);
        world.set_collider(load, mirror.with_linear_velocity(velocity))?;
        world.run(1)?;
        let reaction = world.collider_reaction(load)?.expect("it is held");
        position += (velocity - Vec3::Y * G * DT / 2.0) * DT + Vec3::from(reaction.translation());
        velocity += Vec3::from(reaction.impulse()) / MASS - Vec3::Y * G * DT;
        assert!(world.is_sleeping(body)?);
    }
    assert_at("the engine's body", position, start, 1e-5);
    Ok(())
}

fn rapier_bodies_sleep_too(rig: Rig) -> Outcome {
    for hangs in [false, true] {
        let (mut both, body) = Both::with(rig, hammock()?, G)?;
        let load = both.add(place(hangs), ColliderBuilder::cuboid(0.12, 0.12, 0.12).mass(MASS));
        if hangs {
            let mirror = both.mirror(load)?;
            both.world.add_attachment(Attachment::new(body, mirror).with_points([12]))?;
        }
        let asleep = |both: &Both| {
            [both.world.is_sleeping(body) == Ok(true), both.rapier.bodies[load].is_sleeping()]
        };
        both.run(300)?;
        let rest = both.rapier.bodies[load].translation();
        for _ in 0..60 {
            both.run(1)?;
            assert_eq!((asleep(&both), both.rapier.bodies[load].translation()), ([true; 2], rest));
        }

        both.world.wake(body)?;
        both.run(1)?;
        assert_eq!(asleep(&both), [false; 2]);
        assert_below("its speed on waking", both.rapier.bodies[load].linvel().length(), 0.02);
        both.run(150)?;
        assert_eq!(asleep(&both), [true; 2]);
        assert_at("its place", both.rapier.bodies[load].translation(), rest, 1e-3);

        if hangs {
            both.world.remove_soft_body(body)?;
            both.run(6)?;
            assert_near("its fall", both.rapier.bodies[load].linvel().y, -G * 6.0 * DT, 1e-3);
        } else {
            both.rapier.bodies[load].apply_impulse(Vec3::Y * MASS, true);
            both.run(1)?;
            assert_eq!(asleep(&both), [false; 2]);
        }
    }
    Ok(())
}

/// Rapier's floor bears the crate too.
fn a_rapier_crate_sleeps_on_a_rug(rig: Rig) -> Outcome {
    let rug = settings(cloth(5, 0.1, 0.1)?)?.with_allow_sleeping(true);
    let (mut both, body) = Both::with(rig, rug, G)?;
    both.add_floor();
    let load = both.add(Vec3::Y * 0.13, ColliderBuilder::cuboid(0.12, 0.12, 0.12).mass(2.0));
    both.run(120)?;
    for _ in 0..40 {
        both.run(1)?;
        assert!(both.world.is_sleeping(body)? && both.rapier.bodies[load].is_sleeping());
    }
    Ok(())
}
