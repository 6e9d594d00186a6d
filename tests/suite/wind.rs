//! Air pushes faces and ropes as the drag equation says.

use glam::{Quat, Vec3};
use pliant::{
    Attachment, AttachmentTarget, Density, SoftBodyBuilder, SoftBodyCreationSettings, Wind,
};

use crate::rig::*;
use crate::shapes::{ball, cloth, settings, undamped};

cases![
    wind,
    light_flag_unfurls_in_a_gale,
    slanted_sheet_gets_lift,
    things_fall_at_terminal_speed,
    gusts,
    bad_wind;
    slow:
        light_flag_in_a_gale,
];

/// The frame is an attachment, which reads the force. The sheet weighs 0.2 kg.
fn wind(rig: Rig) -> Outcome {
    for side in [5, 11, 33] {
        let sheet =
            settings(cloth(side, 1.0 / (side - 1) as f32, 0.2)?)?.with_drag_coefficient(1.2);
        let (mut world, body) = rig.with(sheet.with_substeps(10))?;
        world.set_gravity(Vec3::ZERO)?;
        world.set_wind(Wind::new([0.0, 10.0, 0.0]).with_air_density(1.2))?;
        let border = (0..side * side)
            .filter(|i| [i % side, i / side].iter().any(|&at| at % (side - 1) == 0));
        let frame = world
            .add_attachment(Attachment::new(body, AttachmentTarget::World).with_points(border))?;
        world.run(30)?;
        assert_near("the frame's force", -world.attachment_force(frame)?[1], 72.0, 3.6);
    }
    Ok(())
}

fn light_flag_in_a_gale(rig: Rig) -> Outcome {
    fly_a_light_flag(rig, 600)
}

fn light_flag_unfurls_in_a_gale(rig: Rig) -> Outcome {
    fly_a_light_flag(rig, 60)
}

fn fly_a_light_flag(rig: Rig, steps: usize) -> Outcome {
    let mut flag = cloth(11, 0.1, 0.02)?;
    flag.vertices_mut().iter_mut().step_by(11).for_each(|vertex| vertex.set_inv_mass(0.0));
    let (mut world, body) = rig.with(settings(flag)?.with_rotation(Quat::from_rotation_x(1.5)))?;
    world.set_wind(Wind::new([40.0, 0.0, 4.0]).with_gusts(10.0, 0.5))?;
    let mut top_speed = 0.0f32;
    for _ in 0..steps {
        world.run(1)?;
        top_speed = top_speed.max(largest(world.motions(body).iter().map(|v| v.length())));
    }
    assert_below("top speed", top_speed, 100.0);
    assert_near("how far it streams", world.bounds(body)?.size()[0], 1.0, 0.3);
    Ok(())
}

/// A free sheet of 100 kg hardly moves in one step, so its momentum gives the force.
fn slanted_sheet_gets_lift(rig: Rig) -> Outcome {
    let (angle, pressure) = (0.4f32, 0.5 * 1.2 * 100.0);
    let sheet =
        undamped(cloth(2, 1.0, 100.0)?)?.with_drag_coefficient(0.5).with_lift_coefficient(2.0);
    let (mut world, body) = rig.with(sheet.with_rotation(Quat::from_rotation_z(-angle)))?;
    world.set_gravity(Vec3::ZERO)?;
    world.set_wind(Wind::new([10.0, 0.0, 0.0]))?;
    world.run(1)?;
    let expected = Vec3::new(0.5, 2.0 * angle.cos(), 0.0) * angle.sin() * pressure;
    assert_at("force", centroid(&world.motions(body)) * 100.0 / DT, expected, 0.3);
    Ok(())
}

/// Weight equals 0.5 rho Cd A v², with A the area that the wind sees.
fn things_fall_at_terminal_speed(rig: Rig) -> Outcome {
    let [mut rope, mut rod] = [(); 2].map(|()| SoftBodyBuilder::default());
    rope.append_line([0.0; 3], [1.0, 0.0, 0.0], 5, 0.0)?;
    rod.append_rod([0.0; 3], [1.0, 0.0, 0.0], 5, 0.0)?;
    let mut balloon = ball()?;
    balloon.set_total_mass(1.0)?;
    let thin = |mut body: SoftBodyBuilder| -> Outcome<SoftBodyCreationSettings> {
        body.set_density(Density::PerLength(0.01))?;
        Ok(undamped(body)?.with_rope_diameter(0.05))
    };
    let balloon = undamped(balloon)?
        .with_drag_coefficient(0.5)
        .with_lift_coefficient(0.0)
        .with_pressure(50.0);
    for (body, mass, area) in [
        (thin(rope)?, 0.01, 1.2 * 0.05),
        (thin(rod)?, 0.01, 1.2 * 0.05),
        (balloon, 1.0, 0.5 * 3.07),
    ] {
        let (mut world, body) = rig.with(body)?;
        world.set_wind(Wind::new(Vec3::ZERO))?;
        world.run(70)?;
        let speed = (mass * G / (0.6 * area)).sqrt();
        assert_near("terminal speed", -centroid(&world.motions(body)).y, speed, 0.04 * speed);
    }
    Ok(())
}

fn gusts(rig: Rig) -> Outcome {
    let (mut world, mean) = (rig.world(), Vec3::X * 8.0);
    world.set_wind(Wind::new(mean).with_gusts(6.0, 2.0))?;
    let (mut here, mut downwind) = (Vec::new(), Vec::new());
    for _ in 0..2_000 {
        here.push(Vec3::from(world.wind_at([0.0; 3])?));
        downwind.push(Vec3::from(world.wind_at([12.5, 0.0, 0.0])?));
        world.step(0.1)?;
    }
    assert_at("the mean", centroid(&here), mean, 0.1);
    assert_near(
        "the strongest gust",
        largest(here.iter().map(|velocity| velocity.distance(mean))),
        5.5,
        0.501,
    );
    // They travel at (8² + 6²) / 8 m/s.
    assert_below("the gusts 1 s later", widest_gap(&here[..1_990], &downwind[10..]), 1e-3);
    Ok(())
}

fn bad_wind(rig: Rig) -> Outcome {
    let (mut world, still) = (rig.world(), Wind::new([0.0; 3]));
    assert_says(world.set_wind(Wind::new([f32::NAN; 3])), &["wind", "velocity"]);
    assert_says(world.set_wind(still.with_air_density(-1.0)), &["wind", "air density"]);
    assert_says(world.set_wind(still.with_gusts(1.0, 0.0)), &["wind", "gust period"]);
    assert_eq!(world.wind(), None);
    assert_says(
        world.add_soft_body(settings(ball()?)?.with_drag_coefficient(-1.0)),
        &["drag coefficient"],
    );
    Ok(())
}
