//! A restored world goes on as it did before.

use glam::{Mat4, Quat, Vec3};
use pliant::{Attachment, Backend, CpuBackend, Event, SkinnedVertex, SoftBodyBuilder, SoftBodyId};
use pliant::{VertexAttributes, Wind, World};

use crate::rig::*;
use crate::shapes::{cloth, cuboid, floor, foam, hanging, particle, settings, sphere};

cases![
    rollback_over_the_waking,
    ids_follow_the_snapshot;
    slow:
        rollback,
];

/// A sleeper that a ball wakes at about step 130, a winch with its load, foam, a cape and a rod.
struct Script {
    sleeper: SoftBodyId,
    rope: SoftBodyId,
    cape: SoftBodyId,
}

impl Script {
    fn start(world: &mut World<impl Backend>) -> Outcome<Self> {
        world.add_collider(floor())?;
        world.set_wind(Wind::new([3.0, 0.0, 1.0]).with_gusts(2.0, 1.0))?;
        let calm =
            settings(cloth(4, 0.1, 0.2)?)?.with_drag_coefficient(0.0).with_lift_coefficient(0.0);
        let sleeper =
            world.add_soft_body(calm.with_position([50.0, 0.05, 0.0]).with_allow_sleeping(true))?;
        world.add_collider(sphere(0.2, [47.5, 0.1, 0.0]).with_linear_velocity(Vec3::X))?;
        world.add_soft_body(
            foam(1.0)?.with_position([-3.0, 2.0, 0.0]).with_rotation([0.3, 0.0, 0.2, 1.0]),
        )?;

        let mut rope = SoftBodyBuilder::default();
        let vertices =
            Vec::from_iter(rope.append_line([0.0, 4.0, 0.0], [1.0, 3.0, 0.0], 8, 0.0)?);
        rope.add_chain(&vertices, 0.0);
        rope.append_rod([3.0, 2.0, 0.0], [4.0, 2.0, 0.0], 4, 1e-3)?;
        [0, 9, 10].into_iter().for_each(|pin| rope.vertices_mut()[pin].set_inv_mass(0.0));
        let rope = world.add_soft_body(settings(rope)?)?;
        let load = world.add_collider(cuboid([0.1; 3], [1.0, 2.9, 0.0]).with_mass(50.0))?;
        world.add_attachment(Attachment::new(rope, load).with_points([8]))?;

        let mut cape = hanging(4, 0.1, VertexAttributes::default())?;
        cape.add_joint(Mat4::IDENTITY.to_cols_array_2d());
        (0..16).for_each(|v| {
            _ = cape
                .add_skinned_vertex(SkinnedVertex::new(v, [0; 4], [1.0; 4]).with_max_distance(0.1))
        });
        let cape = settings(cape)?.with_position([0.0, 8.0, 0.0]).with_parent_motion_scale(0.5);
        Ok(Self { sleeper, rope, cape: world.add_soft_body(cape)? })
    }

    /// Returns the events.
    fn run(
        &self,
        world: &mut World<impl Backend>,
        steps: std::ops::Range<usize>,
    ) -> Outcome<Vec<Event>> {
        let mut events = Vec::new();
        for step in steps {
            let place = Vec3::new(0.0, 8.0, 0.2 * (step as f32 * 0.1).sin());
            world.set_joints(self.cape, &[Mat4::from_translation(place).to_cols_array_2d()])?;
            world.move_parent(self.cape, place, Quat::IDENTITY)?;
            world.set_chain_length(self.rope, 0, 2f32.sqrt() + step as f32 * 0.002)?;
            world.run(1)?;
            events.extend(world.events());
        }
        Ok(events)
    }

    fn bits(&self, world: &World<impl Backend>) -> Outcome<Vec<u32>> {
        let mut numbers: Vec<_> = state(world).iter().flat_map(Vec3::to_array).collect();
        numbers.extend(world.rod_states(self.rope)?.iter().flat_map(|rod| rod.rotation()));
        numbers.extend(world.chain_tensions(self.rope, 0)?);
        numbers.extend(world.colliders().flat_map(|id| world.collider_position(id).unwrap()));
        Ok(numbers.into_iter().map(f32::to_bits).collect())
    }
}

fn rollback(rig: Rig) -> Outcome {
    roll_back(rig, 0, 200)
}

fn rollback_over_the_waking(rig: Rig) -> Outcome {
    roll_back(rig, 95, 140)
}

/// The CPU runs until step `handed_over`. The steps from 100 to `last` then run twice, and give the
/// same bits on one GPU too.
fn roll_back(rig: Rig, handed_over: usize, last: usize) -> Outcome {
    let (mut world, mut cpu) = (rig.world(), World::new(CpuBackend::new()));
    let script = Script::start(&mut cpu)?;
    script.run(&mut cpu, 0..handed_over)?;
    world.restore(&cpu.snapshot()?)?;
    script.run(&mut world, handed_over..100)?;
    assert!(world.is_sleeping(script.sleeper)?);

    let (snapshot, then) = (world.snapshot()?, script.bits(&world)?);
    let events = script.run(&mut world, 100..last)?;
    let first = script.bits(&world)?;
    assert!(
        world.points(script.sleeper).iter().any(|point| point.x > 50.16),
        "the ball should push it"
    );
    world.restore(&snapshot)?;
    assert!(script.bits(&world)? == then && world.is_sleeping(script.sleeper)?);
    assert_eq!(script.run(&mut world, 100..last)?, events);
    assert!(script.bits(&world)? == first, "the second run differs");

    world.restore(&snapshot)?;
    cpu.restore(&snapshot)?;
    assert!(script.bits(&cpu)? == then);
    script.run(&mut world, 100..105)?;
    script.run(&mut cpu, 100..105)?;
    let gaps = cpu.soft_bodies().map(|body| widest_gap(&cpu.points(body), &world.points(body)));
    assert_below("the distance from the CPU", largest(gaps), 1e-4);
    Ok(())
}

fn ids_follow_the_snapshot(rig: Rig) -> Outcome {
    let (mut world, old) = rig.with(particle(Vec3::X)?)?;
    let snapshot = world.snapshot()?;
    world.remove_soft_body(old)?;
    let new = world.add_soft_body(foam(1.0)?)?;
    world.submit_step(DT)?;
    world.restore(&snapshot)?;
    assert_eq!(world.points(old), [Vec3::X]);
    assert_says(world.positions(new), &["stale"]);
    world.remove_soft_body(old)?;
    assert_eq!(world.add_soft_body(foam(1.0)?)?, new);
    Ok(())
}
