//! What sleep saves, and what chains, skinning and wind cost, on one thread.

use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{Mat4, Vec3};
use pliant::{
    Attachment, AttachmentTarget, BendType, Collider, CpuBackend, Error, Shape, SkinnedVertex,
};
use pliant::{
    SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId, VertexAttributes, Wind, World,
};
use pliant_benches::median;
use pliant_samples::TIME_STEP;

type Scene = (World<CpuBackend>, Vec<SoftBodyId>);

fn main() -> Result<()> {
    let mut string = rope(false)?;
    string
        .vertices_mut()
        .iter_mut()
        .for_each(|vertex| vertex.set_position(Vec3::NEG_Y * vertex.position()[0] * 0.1));
    for (name, body, is_hung) in
        [("cloths on a floor", cloth(8)?, false), ("hanging ropes", string, true)]
    {
        let [awake, asleep] = sleep(body, is_hung)?;
        println!(
            "10,000 {name}: {awake:.3} ms awake, {asleep:.4} ms asleep, {:.4}%",
            100.0 * asleep / awake
        );
    }

    let [edges, chains] =
        [false, true].map(|is_chain| median_ms(&mut instances(rope(is_chain)?, 200)?, |_| Ok(())));
    println!("200 ropes of 50 links: {:.3} ms as edges, {:.3} ms as chains", edges?, chains?);

    let mut capes = instances(cloth(16)?, 200)?;
    let plain = median_ms(&mut capes, |_| Ok(()))?;
    capes.0.set_wind(Wind::new([0.0, 5.0, 0.0]))?;
    let blown = median_ms(&mut capes, |_| Ok(()))?;
    let skinned = median_ms(&mut instances(cloth(16)?, 200)?, |(world, bodies)| {
        let pose = |index| Mat4::from_translation(place(index)).to_cols_array_2d();
        bodies
            .iter()
            .enumerate()
            .try_for_each(|(index, &body)| world.set_joints(body, &[pose(index)]))
    })?;
    println!(
        "200 cloths of 16 x 16: {plain:.3} ms, {blown:.3} ms in wind, {skinned:.3} ms skinned"
    );
    Ok(())
}

/// The step's time before they sleep and after. A ball flies over them, to be looked for.
fn sleep(body: SoftBodyBuilder, is_hung: bool) -> Result<[f64; 2]> {
    let mut scene = instances(body, 10_000)?;
    let (world, bodies) = &mut scene;
    world.add_collider(
        Collider::new(Shape::plane(Vec3::Y))
            .with_position(Vec3::NEG_Y * if is_hung { 9.0 } else { 0.0 }),
    )?;
    world.add_collider(
        Collider::new(Shape::sphere(0.5))
            .with_position(Vec3::Y * 2.0)
            .with_linear_velocity(Vec3::X),
    )?;
    for &body in bodies.iter().filter(|_| is_hung) {
        world.add_attachment(Attachment::new(body, AttachmentTarget::World).with_points([0]))?;
    }
    let awake = median_ms(&mut scene, |_| Ok(()))?;
    let (world, bodies) = &mut scene;
    bodies.iter().try_for_each(|&body| world.set_allow_sleeping(body, true))?;
    bodies.iter().try_for_each(|&body| world.set_linear_damping(body, 5.0))?;
    (0..600).try_for_each(|_| world.step(TIME_STEP))?;
    ensure!(bodies.iter().all(|&body| world.is_sleeping(body) == Ok(true)), "some are awake");
    Ok([awake, median_ms(&mut scene, |_| Ok(()))?])
}

/// Its skin does nothing until it is posed.
fn cloth(side: u32) -> Result<SoftBodyBuilder, Error> {
    let mut cloth = SoftBodyBuilder::default();
    let vertices = cloth.append_grid(side, side, 0.05)?;
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    cloth.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    for vertex in vertices {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0, 0.0, 0.0, 0.0]);
        cloth.add_skinned_vertex(skinned.with_max_distance(0.1).with_backstop(0.05, 1.0));
    }
    Ok(cloth)
}

fn rope(is_chain: bool) -> Result<SoftBodyBuilder, Error> {
    let mut rope = SoftBodyBuilder::default();
    let vertices = Vec::from_iter(rope.append_line([0.0; 3], [5.0, 0.0, 0.0], 50, 0.0)?);
    rope.vertices_mut()[1].set_inv_mass(0.0);
    if is_chain {
        rope.add_chain(&vertices, 0.0);
    }
    Ok(rope)
}

fn place(index: usize) -> Vec3 {
    Vec3::new((index % 100) as f32, 0.0, (index / 100) as f32)
}

fn instances(body: SoftBodyBuilder, count: usize) -> Result<Scene, Error> {
    let body = SoftBodyCreationSettings::new(&body.optimize()?)
        .with_substeps(5)
        .with_allow_sleeping(false);
    let mut world = World::new(CpuBackend::with_threads(1));
    let bodies =
        (0..count).map(|index| world.add_soft_body(body.clone().with_position(place(index))));
    let bodies = bodies.collect::<Result<_, _>>()?;
    Ok((world, bodies))
}

/// Of 61 steps, each with its `prepare`.
fn median_ms(
    scene: &mut Scene,
    prepare: impl Fn(&mut Scene) -> Result<(), Error>,
) -> Result<f64, Error> {
    let mut times = [0.0; 61];
    for time in &mut times {
        let start = Instant::now();
        prepare(scene)?;
        scene.0.step(TIME_STEP)?;
        *time = start.elapsed().as_secs_f64() * 1e3;
    }
    Ok(median(&times))
}
