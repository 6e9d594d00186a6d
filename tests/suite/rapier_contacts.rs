//! Contacts between Rapier's dynamic bodies carry load to and from soft bodies.

use glam::Vec3;
use pliant::rapier_036::rapier3d::prelude::*;
use pliant::{Attachment, AttachmentId, Density, SoftBodyCreationSettings, SoftBodySharedSettings};

use crate::both::Both;
use crate::rig::*;
use crate::shapes::{block, cloth, framed, particle, settings};

cases![
    a_plank_bears_twenty_times_its_mass,
    a_pushed_stack_keeps_momentum,
    a_plank_leaves_its_load_behind,
    a_stack_sleeps_and_wakes,
    a_stack_sleeps_under_a_rug,
    a_stack_that_may_not_sleep_stays,
    foam_presses_a_light_stack;
    slow:
        bridge,
        crossing_the_bridge,
];

const PLANK: f32 = 4.0;

struct Bridge {
    both: Both,
    planks: Vec<RigidBodyHandle>,
    /// Each plank's attachment to each rope.
    knots: Vec<AttachmentId>,
}

impl Bridge {
    /// Planks hang 0.5 m apart between two ropes, which sag by 5% of their span. The middle one is level.
    fn new(rig: Rig, count: u32) -> Outcome<Self> {
        let (mut both, links) = (Both::new(rig.world()), 2 * count + 1);
        let half = links as f32 / 8.0;
        let height = |x: f32| 0.1 * (x * x / half - half);
        let mut ropes = Vec::new();
        for z in [-0.5, 0.5] {
            let mut rope = SoftBodySharedSettings::builder();
            let ids =
                Vec::from_iter(rope.append_line([-half, 0.0, z], [half, 0.0, z], links, 0.0)?);
            for vertex in rope.vertices_mut() {
                vertex.set_position([vertex.position()[0], height(vertex.position()[0]), z]);
            }
            rope.add_chain(&ids, 0.0);
            rope.set_density(Density::PerLength(0.3))?;
            for end in [0, links as usize] {
                rope.vertices_mut()[end].set_inv_mass(0.0);
            }
            let rope = SoftBodyCreationSettings::new(&rope.optimize()?).with_layer_mask(0);
            ropes.push(both.world.add_soft_body(rope)?);
        }
        let (mut planks, mut knots) = (Vec::new(), Vec::new());
        for k in 0..count {
            let x = (k as f32 - (count / 2) as f32) * 0.5;
            let body = RigidBodyBuilder::dynamic().translation(Vec3::new(x, height(x), 0.0));
            let body = body.rotation(Vec3::Z * (0.2 * x / half).atan());
            let shape = ColliderBuilder::cuboid(0.2, 0.02, 0.5).mass(PLANK).friction(0.8);
            planks.push(both.rapier.insert(body, shape).0);
            let mirror = both.mirror(planks[k as usize])?;
            for &rope in &ropes {
                let knot = Attachment::new(rope, mirror).with_points([2 * k + 1, 2 * k + 2]);
                knots.push(both.world.add_attachment(knot)?);
            }
        }
        Ok(Self { both, planks, knots })
    }

    /// Puts an upright body of 1.8 m just above a plank.
    fn add_walker(&mut self, plank: usize, shape: ColliderBuilder) -> RigidBodyHandle {
        let place = self.both.rapier.bodies[self.planks[plank]].translation() + Vec3::Y * 0.93;
        self.both
            .rapier
            .insert(RigidBodyBuilder::dynamic().translation(place).lock_rotations(), shape)
            .0
    }

    /// How deep a body is in any plank, or minus its distance from the nearest, in m.
    fn depth(&self, body: RigidBodyHandle) -> f32 {
        let rapier = &self.both.rapier;
        let collider =
            |body: RigidBodyHandle| &rapier.colliders[rapier.bodies[body].colliders()[0]];
        let depths = self.planks.iter().filter_map(|&plank| {
            let [a, b] = [plank, body].map(collider);
            let contact = pliant::rapier_036::rapier3d::parry::query::contact(
                a.position(),
                a.shape(),
                b.position(),
                b.shape(),
                9.0,
            );
            Some(-contact.ok()??.dist)
        });
        largest(depths)
    }

    /// The weight that the ropes bear, in kg.
    fn borne(&self) -> f32 {
        self.knots.iter().map(|&knot| self.both.world.attachment_force(knot).unwrap()[1] / -G).sum()
    }
}

fn stand_on_the_bridge(rig: Rig, planks: u32, mass: f32, steps: usize) -> Outcome {
    let mut bridge = Bridge::new(rig, planks)?;
    bridge.both.run(steps / 4)?;
    let shape = ColliderBuilder::cuboid(0.15, 0.9, 0.2).mass(mass).friction(0.8);
    let man = bridge.add_walker(planks as usize / 2, shape);
    let (mut depths, mut loads) = (Vec::new(), Vec::new());
    for _ in 0..steps {
        bridge.both.run(1)?;
        depths.push(bridge.depth(man));
        loads.push(bridge.borne());
    }
    assert_below("the deepest overlap", largest(depths.iter().copied()), 0.005);
    assert_below("the widest late gap", largest(depths[steps / 2..].iter().map(|d| -d)), 0.005);
    let weight = mass + planks as f32 * PLANK;
    assert_near("the mean load", mean(&loads[steps / 2..]), weight, 0.05 * weight);
    Ok(())
}

fn a_plank_bears_twenty_times_its_mass(rig: Rig) -> Outcome {
    stand_on_the_bridge(rig, 1, 80.0, 40)
}

fn bridge(rig: Rig) -> Outcome {
    [4.0, 20.0, 80.0].into_iter().try_for_each(|mass| stand_on_the_bridge(rig, 19, mass, 400))
}

/// A game sets the speed of its character in each step, so the character's feet slide.
fn crossing_the_bridge(rig: Rig) -> Outcome {
    for friction in [0.8, 0.0] {
        let mut bridge = Bridge::new(rig, 19)?;
        bridge.both.run(60)?;
        let shape = ColliderBuilder::capsule_y(0.6, 0.3).mass(80.0).friction(friction);
        let man = bridge.add_walker(3, shape.friction_combine_rule(CoefficientCombineRule::Min));
        let (mut depths, mut loads) = (Vec::new(), Vec::new());
        for _ in 0..240 {
            let walker = &mut bridge.both.rapier.bodies[man];
            walker.set_linvel(walker.linvel().with_x(1.0), true);
            bridge.both.run(1)?;
            depths.push(bridge.depth(man));
            loads.push(bridge.borne());
        }
        assert_below("the deepest overlap", largest(depths), 0.015);
        assert_near("the mean load", mean(&loads), 80.0 + 19.0 * PLANK, 8.0);
    }
    Ok(())
}

/// A 1 kg vertex at 2 m/s hits a 0.2 kg box that touches one of 8.8 kg. Nothing bounces.
fn a_pushed_stack_keeps_momentum(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle(Vec3::X * -0.2)?, 0.0)?;
    let boxes = [(0.0, 0.2), (0.2, 8.8)]
        .map(|(x, mass)| both.add(Vec3::X * x, ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(mass)));
    both.world.add_impulse(body, Vec3::X * 2.0)?;
    for _ in 0..20 {
        both.run(1)?;
        let [near, far] = boxes.map(|it| both.rapier.bodies[it].translation().x);
        assert!(far - near > 0.199, "the boxes overlap");
        assert_at("the momentum", both.momentum(), Vec3::X * 2.0, 0.01);
    }
    assert_near("the far box's speed", both.rapier.bodies[boxes[1]].linvel().x, 0.2, 0.002);
    Ok(())
}

/// A 1 kg vertex that is tied to a 1 kg plank is struck down from under 40 kg.
fn a_plank_leaves_its_load_behind(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle(Vec3::ZERO)?.with_layer_mask(0), G)?;
    let [plank, load] = [(0.0, 1.0), (0.1, 40.0)].map(|(y, mass)| {
        let upright = RigidBodyBuilder::dynamic().translation(Vec3::Y * y).lock_rotations();
        both.rapier.insert(upright, ColliderBuilder::cuboid(0.2, 0.05, 0.2).mass(mass)).0
    });
    let mirror = both.mirror(plank)?;
    both.world.add_attachment(Attachment::new(body, mirror).with_points([0]))?;
    for _ in 0..20 {
        both.world.add_force(body, Vec3::Y * 42.0 * G)?;
        both.run(1)?;
    }
    let before = both.rapier.bodies[load].linvel().y;
    assert_near("the speed of the load while it is held", before, 0.0, 0.05);
    both.world.add_impulse(body, Vec3::Y * -2.0)?;
    both.run(3)?;
    let [plank, load] =
        [plank, load].map(|it| both.rapier.bodies[it].linvel().y - before + 3.0 * G * DT);
    // The contact opens within a step, which the coupling learns only afterwards.
    assert_near("the load's speed beyond a free fall", load, 0.0, G * DT / 2.0);
    assert!((-1.0..load).contains(&plank), "the plank leaves at {plank} m/s");
    Ok(())
}

fn a_stack_sleeps_and_wakes(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(Rig::CPU, framed(5, 0.1, 1.0)?.with_allow_sleeping(true), G)?;
    let stack = [(0.05, 0.5), (0.15, 2.0)].map(|(y, mass)| {
        both.add(Vec3::Y * y, ColliderBuilder::cuboid(0.12, 0.05, 0.12).mass(mass))
    });
    let asleep = |both: &Both| {
        let [lower, upper] = stack.map(|it| both.rapier.bodies[it].is_sleeping());
        [both.world.is_sleeping(body) == Ok(true), lower, upper]
    };
    let places = |both: &Both| stack.map(|it| both.rapier.bodies[it].translation());
    both.run(120)?;
    both.world = both.world.copy_to(rig.backend())?;
    let rest = places(&both);
    assert_near("the boxes' distance", rest[0].distance(rest[1]), 0.1, 0.001);
    for _ in 0..30 {
        both.run(1)?;
        assert_eq!((asleep(&both), places(&both)), ([true; 3], rest));
    }

    // It was in balance, so waking moves nothing.
    both.world.wake(body)?;
    for _ in 0..3 {
        both.run(1)?;
        assert_eq!(asleep(&both), [false; 3]);
        assert_below("its move", widest_gap(&places(&both), &rest), 5e-4);
    }
    both.run(90)?;
    assert_eq!(asleep(&both), [true; 3]);
    both.world.remove_soft_body(body)?;
    both.run(6)?;
    assert_near("its fall", both.rapier.bodies[stack[1]].linvel().y, -G * 6.0 * DT, 1.01 * G * DT);
    Ok(())
}

fn a_stack_sleeps_under_a_rug(rig: Rig) -> Outcome {
    let rug = settings(cloth(3, 0.1, 0.5)?)?.with_position(Vec3::Y * 0.205);
    let (mut both, body) = Both::with(rig, rug.with_allow_sleeping(true), G)?;
    both.add_floor();
    let stack = [0.05, 0.15]
        .map(|y| both.add(Vec3::Y * y, ColliderBuilder::cuboid(0.15, 0.05, 0.15).mass(1.0)));
    both.run(120)?;
    for _ in 0..20 {
        both.run(1)?;
        assert!(
            both.world.is_sleeping(body)?
                && stack.iter().all(|&it| both.rapier.bodies[it].is_sleeping())
        );
    }
    Ok(())
}

fn a_stack_that_may_not_sleep_stays(rig: Rig) -> Outcome {
    let (mut both, _) = Both::with(Rig::CPU, framed(5, 0.1, 1.0)?.with_allow_sleeping(true), G)?;
    let stack = [(0.05, 0.5), (0.15, 2.0)].map(|(y, mass)| {
        let restless = RigidBodyBuilder::dynamic().translation(Vec3::Y * y).can_sleep(false);
        both.rapier.insert(restless, ColliderBuilder::cuboid(0.12, 0.05, 0.12).mass(mass)).0
    });
    both.run(240)?;
    both.world = both.world.copy_to(rig.backend())?;
    let rest = both.rapier.bodies[stack[1]].translation();
    for _ in 0..30 {
        both.run(1)?;
        let upper = &both.rapier.bodies[stack[1]];
        assert_at("its place", upper.translation(), rest, 0.002);
        assert_at("its velocity", upper.linvel(), Vec3::ZERO, 0.03);
    }
    Ok(())
}

/// 10 kg of foam lies on three boxes of 0.1 kg.
fn foam_presses_a_light_stack(rig: Rig) -> Outcome {
    let foam = settings(block([3; 3], 0.1, 10.0)?)?.with_position([0.01, 0.405, 0.0]);
    let (mut both, body) = Both::with(rig, foam, G)?;
    both.add_floor();
    let stack = [0.05, 0.15, 0.25]
        .map(|y| both.add(Vec3::Y * y, ColliderBuilder::cuboid(0.15, 0.05, 0.15).mass(0.1)));
    both.run(40)?;
    assert_at("the top box", both.rapier.bodies[stack[2]].translation(), Vec3::Y * 0.25, 0.002);
    assert_near("the foam's bottom", both.world.bounds(body)?.min()[1], 0.3, 0.002);
    Ok(())
}
