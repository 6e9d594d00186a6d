//! Rapier's impulse joints and multibodies carry load to and from soft bodies.

use glam::Vec3;
use pliant::rapier_036::rapier3d::prelude::*;
use pliant::{Attachment, AttachmentId, SoftBodyId};

use crate::both::Both;
use crate::rig::*;
use crate::shapes::{block, link, particle, settings, undamped};

cases![
    hanging_links_keep_their_length,
    a_light_link_swings_a_heavy_weight,
    a_hinged_arm_is_turned_by_a_vertex,
    a_motor_gives_way_by_its_stiffness,
    a_limit_holds,
    a_moving_base_carries_the_load,
    a_rope_joint_is_slack_or_taut,
    a_free_multibody_keeps_momentum,
    hanging_links_sleep,
    a_taut_chain_of_light_links_settles,
    links_may_be_removed_at_any_time;
    slow:
        fingers_feel_their_grip,
];

/// Each case runs with impulse joints, and then with multibody joints.
const KINDS: [bool; 2] = [false, true];

/// A multibody's joints get no damping.
fn join(
    both: &mut Both,
    [first, second]: [RigidBodyHandle; 2],
    joint: impl Into<GenericJoint>,
    is_multibody: bool,
) {
    if is_multibody {
        let joint = both.rapier.insert_multibody_joint(first, second, joint).unwrap();
        both.rapier.multibody_joints.get_mut(joint).unwrap().0.damping_mut().fill(0.0);
    } else {
        both.rapier.insert_impulse_joint(first, second, joint);
    }
}

fn tie(
    both: &mut Both,
    body: SoftBodyId,
    vertex: u32,
    theirs: RigidBodyHandle,
) -> Outcome<AttachmentId> {
    let mirror = both.mirror(theirs)?;
    both.world.add_attachment(Attachment::new(body, mirror).with_points([vertex]))
}

struct Hanging {
    both: Both,
    body: SoftBodyId,
    links: Vec<RigidBodyHandle>,
    hook: AttachmentId,
}

impl Hanging {
    /// Links of 0.2 m hang along `down` from a 1 kg vertex, which hangs 0.5 m from a pin.
    fn new(
        rig: Rig,
        masses: &[f32],
        down: Vec3,
        sleeps: bool,
        is_multibody: bool,
    ) -> Outcome<Self> {
        let string =
            undamped(link(down * 0.5, 0.0))?.with_layer_mask(0).with_allow_sleeping(sleeps);
        let (mut both, body) = Both::with(rig, string, G)?;
        let links = Vec::from_iter((0u8..).zip(masses).map(|(i, &mass)| {
            both.add(down * (0.6 + 0.2 * f32::from(i)), ColliderBuilder::ball(0.08).mass(mass))
        }));
        for pair in links.windows(2) {
            let joint =
                SphericalJointBuilder::new().local_anchor1(down * 0.1).local_anchor2(down * -0.1);
            join(&mut both, [pair[0], pair[1]], joint, is_multibody);
        }
        let hook = tie(&mut both, body, 1, links[0])?;
        Ok(Self { both, body, links, hook })
    }

    /// The widest gap at any joint, or at the hook.
    fn gap(&self, down: Vec3) -> f32 {
        let end = |link: RigidBodyHandle, side: f32| {
            *self.both.rapier.bodies[link].position() * (down * side)
        };
        let joints =
            self.links.windows(2).map(|pair| end(pair[0], 0.1).distance(end(pair[1], -0.1)));
        largest(
            joints.chain([end(self.links[0], -0.1).distance(self.both.world.points(self.body)[1])]),
        )
    }
}

fn hanging_links_keep_their_length(rig: Rig) -> Outcome {
    for is_multibody in KINDS {
        let mut chain = Hanging::new(rig, &[0.2; 5], -Vec3::Y, false, is_multibody)?;
        let mut widest = 0.0f32;
        for _ in 0..40 {
            chain.both.run(1)?;
            widest = widest.max(chain.gap(-Vec3::Y));
        }
        assert_below("the widest gap", widest, 5e-4);
        assert_near(
            "the hook's force",
            chain.both.world.attachment_force(chain.hook)?[1],
            -G,
            0.02 * G,
        );
        let speeds =
            chain.links.iter().map(|&link| chain.both.rapier.bodies[link].linvel().length());
        assert_below("the links' speed", largest(speeds), 0.005);
    }
    Ok(())
}

/// The pendulum is nearly a point of 20 kg at 0.8 m, with a period of 1.79 s.
fn a_light_link_swings_a_heavy_weight(rig: Rig) -> Outcome {
    let down = Vec3::new(0.2f32.sin(), -0.2f32.cos(), 0.0);
    for is_multibody in KINDS {
        let mut chain = Hanging::new(rig, &[1.0, 20.0], down, false, is_multibody)?;
        let mut widest = 0.0f32;
        for _ in 0..53 {
            chain.both.run(1)?;
            widest = widest.max(chain.gap(down));
        }
        assert_below("the widest gap", widest, 0.002);
        let far_side = down * Vec3::new(-0.8, 0.8, 0.0);
        assert_at(
            "the weight",
            chain.both.rapier.bodies[chain.links[1]].translation(),
            far_side,
            0.02,
        );
    }
    Ok(())
}

/// The weight's pull would turn a link many times over in one step.
fn a_taut_chain_of_light_links_settles(rig: Rig) -> Outcome {
    let mut chain = Hanging::new(Rig::CPU, &[0.2, 0.2, 0.2, 0.2, 10.0], -Vec3::Y, false, false)?;
    chain.both.rapier.bodies[chain.links[2]].set_angvel(Vec3::Z * 0.1, true);
    chain.both.run(180)?;
    chain.both.world = chain.both.world.copy_to(rig.backend())?;
    chain.both.run(10)?;
    assert_below("the widest gap", chain.gap(-Vec3::Y), 5e-4);
    assert_near(
        "the hook's force",
        chain.both.world.attachment_force(chain.hook)?[1],
        -10.8 * G,
        0.2 * G,
    );
    Ok(())
}

/// The middle link goes between Rapier's step and the coupling's, or before both.
fn links_may_be_removed_at_any_time(rig: Rig) -> Outcome {
    for (is_multibody, is_between) in [(false, false), (false, true), (true, false), (true, true)] {
        let Hanging { mut both, links, hook, .. } =
            Hanging::new(rig, &[0.5; 4], -Vec3::Y, false, is_multibody)?;
        both.run(4)?;
        if is_between {
            both.rapier.step();
        }
        both.rapier.remove_body(links[2]);
        if is_between {
            both.coupling.step(&mut both.world, &mut both.rapier)?;
        }
        both.run(20)?;
        assert_near("the hook's force", both.world.attachment_force(hook)?[1], -G, 0.15 * G);
    }
    Ok(())
}

fn hanging_links_sleep(rig: Rig) -> Outcome {
    for is_multibody in KINDS {
        let Hanging { mut both, body, links, .. } =
            Hanging::new(rig, &[0.5; 3], -Vec3::Y, true, is_multibody)?;
        both.run(150)?;
        for _ in 0..20 {
            both.run(1)?;
            assert!(
                both.world.is_sleeping(body)?
                    && links.iter().all(|&link| both.rapier.bodies[link].is_sleeping())
            );
        }
        assert_at("the last link", both.rapier.bodies[links[2]].translation(), -Vec3::Y, 0.002);
    }
    Ok(())
}

/// A bar of 3 kg and 1 m turns about the z axis at one end, and has a 1 kg vertex tied to the other.
/// Together they have 2 kg m² about the hinge.
fn arm(
    rig: Rig,
    hinge: RevoluteJointBuilder,
    is_multibody: bool,
) -> Outcome<(Both, SoftBodyId, RigidBodyHandle)> {
    let (mut both, body) = Both::with(rig, particle(Vec3::X)?.with_layer_mask(0), 0.0)?;
    let base = both.rapier.insert_body(RigidBodyBuilder::fixed());
    let bar = both.add(Vec3::X * 0.5, ColliderBuilder::cuboid(0.5, 0.02, 0.02).mass(3.0));
    join(&mut both, [base, bar], hinge.local_anchor2(Vec3::X * -0.5), is_multibody);
    tie(&mut both, body, 0, bar)?;
    Ok((both, body, bar))
}

/// Pulls the vertex, and returns the bar's angle.
fn pull(
    (both, body, bar): &mut (Both, SoftBodyId, RigidBodyHandle),
    force: Vec3,
    steps: usize,
) -> Outcome<f32> {
    for _ in 0..steps {
        both.world.add_force(*body, force)?;
        both.run(1)?;
    }
    let pose = *both.rapier.bodies[*bar].position();
    assert_at("the hinge", pose * (Vec3::X * -0.5), Vec3::ZERO, 0.001);
    assert_at("the knot", pose * (Vec3::X * 0.5), both.world.points(*body)[0], 0.001);
    Ok(pose.rotation.to_scaled_axis().z)
}

/// The hinge takes the force along z, and 1 N m turns the arm by `t² / 4`.
fn a_hinged_arm_is_turned_by_a_vertex(rig: Rig) -> Outcome {
    for is_multibody in KINDS {
        let mut arm = arm(rig, RevoluteJointBuilder::new(Vec3::Z), is_multibody)?;
        assert_near("its angle", pull(&mut arm, Vec3::new(0.0, 1.0, 2.0), 30)?, 0.0625, 0.004);
    }
    Ok(())
}

/// 10 N m act on 200 N m/rad, which are critically damped.
fn a_motor_gives_way_by_its_stiffness(rig: Rig) -> Outcome {
    for is_multibody in KINDS {
        let hinge = RevoluteJointBuilder::new(Vec3::Z).motor_model(MotorModel::ForceBased);
        let mut arm = arm(rig, hinge.motor_position(0.0, 200.0, 40.0), is_multibody)?;
        // An impulse joint's motor gives way by 9% more than that in Rapier alone.
        let tolerance = if is_multibody { 0.001 } else { 0.005 };
        assert_near("its angle", pull(&mut arm, Vec3::Y * 10.0, 50)?, 0.05, tolerance);
    }
    Ok(())
}

fn a_limit_holds(rig: Rig) -> Outcome {
    for is_multibody in KINDS {
        let mut arm =
            arm(rig, RevoluteJointBuilder::new(Vec3::Z).limits([-0.1, 0.1]), is_multibody)?;
        assert_near("its angle", pull(&mut arm, Vec3::Y * 10.0, 40)?, 0.1, 0.002);
    }
    Ok(())
}

/// The base rises at 2 cm/s along the hinge, by teleports.
fn a_moving_base_carries_the_load(rig: Rig) -> Outcome {
    let mut arm = arm(rig, RevoluteJointBuilder::new(Vec3::Z), true)?;
    let (both, body, _) = &mut arm;
    let (base, _) = both.rapier.bodies.iter().find(|(_, body)| body.is_fixed()).unwrap();
    for step in 0..30u8 {
        both.rapier.bodies[base].set_translation(Vec3::Z * 0.02 * DT * f32::from(step), true);
        both.run(1)?;
    }
    assert_at("the vertex's velocity", both.world.motions(*body)[0], Vec3::Z * 0.02, 0.001);
    assert_at("the vertex", both.world.points(*body)[0], [1.0, 0.0, 0.02 * DT * 29.0], 2e-4);
    Ok(())
}

/// A 1 kg ball hangs from a rope joint of 1 m, with a 1 kg vertex that is pulled down or up.
fn a_rope_joint_is_slack_or_taut(rig: Rig) -> Outcome {
    for (force, acceleration) in [(-30.0, 0.0), (15.0, 0.0), (30.0, 15.0 - G)] {
        let (mut both, body) = Both::with(rig, particle(-Vec3::Y)?.with_layer_mask(0), G)?;
        let base = both.rapier.insert_body(RigidBodyBuilder::fixed());
        let ball = both.add(-Vec3::Y, ColliderBuilder::ball(0.1).mass(1.0));
        join(&mut both, [base, ball], RopeJointBuilder::new(1.0), false);
        tie(&mut both, body, 0, ball)?;
        for _ in 0..18 {
            both.world.add_force(body, Vec3::Y * force)?;
            both.run(1)?;
        }
        let rise = acceleration * 0.3 * 0.3 / 2.0;
        assert_near(
            "its rise",
            both.rapier.bodies[ball].translation().y + 1.0,
            rise,
            0.1 * rise + 0.002,
        );
    }
    Ok(())
}

/// A 1 kg vertex at 1 m/s hits one of two links.
fn a_free_multibody_keeps_momentum(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle([0.3, 0.15, 0.0])?, 0.0)?;
    let links =
        [0.0, 0.3].map(|x| both.add(Vec3::X * x, ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(1.0)));
    let hinge = RevoluteJointBuilder::new(Vec3::Z)
        .local_anchor1(Vec3::X * 0.15)
        .local_anchor2(Vec3::X * -0.15);
    join(&mut both, links, hinge, true);
    both.world.add_impulse(body, -Vec3::Y)?;
    both.run(8)?;
    assert_at("the momentum", both.momentum(), -Vec3::Y, 0.02);
    assert_below("the vertex's speed", both.world.motions(body)[0].length(), 0.55);
    Ok(())
}

/// Two fingers of 0.1 kg close on foam at 0.1 m/s, until their motors stall at 10 N.
fn fingers_feel_their_grip(rig: Rig) -> Outcome {
    for is_multibody in KINDS {
        let foam = settings(block([3; 3], 0.05, 0.2)?)?.with_contact_reports(true);
        let (mut both, body) = Both::with(rig, foam, 0.0)?;
        let palm = both.rapier.insert_body(RigidBodyBuilder::fixed());
        let fingers = [-1.0, 1.0].map(|side| {
            let finger = both
                .add(Vec3::X * 0.065 * side, ColliderBuilder::cuboid(0.01, 0.08, 0.08).mass(0.1));
            let slide = PrismaticJointBuilder::new(Vec3::X).local_anchor1(Vec3::X * 0.065 * side);
            let slide = slide.motor_model(MotorModel::ForceBased).motor_velocity(-0.1 * side, 1e4);
            join(&mut both, [palm, finger], slide.motor_max_force(10.0), is_multibody);
            finger
        });
        both.run(45)?;
        let mut grips = Vec::new();
        for _ in 0..15 {
            both.run(1)?;
            grips.push(both.world.contacts(body)?.iter().map(|it| it.force()[0].abs() / 2.0).sum());
        }
        assert_near("the grip", mean(&grips), 10.0, 0.5);
        let [left, right] = fingers.map(|finger| both.rapier.bodies[finger].translation().x);
        assert_near("the opening", right - left - 0.02, both.world.bounds(body)?.size()[0], 0.001);
    }
    Ok(())
}
