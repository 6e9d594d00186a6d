//! Triangle bends keep a curve, and momentum.

use glam::Vec3;
use pliant::{BendType, ConstraintKind, SoftBodyBuilder, SoftBodyId, VertexAttributes};

use crate::rig::*;
use crate::shapes::undamped;

cases![triangle_bend, bends_follow_the_lines_of_a_mesh];

/// In m.
const REGAINED: f32 = 5e-4;

/// Bent round a cylinder of radius 0.25 m. Every other vertex is 100 times as heavy. A stiffer bend would
/// take hundreds of substeps.
fn curved(mut body: SoftBodyBuilder, damping: f32) -> Outcome<SoftBodyBuilder> {
    for (index, vertex) in body.vertices_mut().iter_mut().enumerate() {
        let [x, _, z] = vertex.position();
        vertex.set_position([0.25 * (4.0 * x).sin(), 0.25 * (4.0 * x).cos(), z]);
        vertex.set_inv_mass(if index % 2 == 0 { 1.0 } else { 100.0 });
    }
    let attributes = VertexAttributes::default().with_bend_compliance(1e-3).with_damping(damping);
    body.create_constraints(&[attributes], BendType::Triangle)?;
    Ok(body)
}

/// The most that the distance between any two vertices differs.
fn deformation(points: &[Vec3], rest: &[Vec3]) -> f32 {
    let pairs = (0..rest.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    largest(pairs.map(|(a, b)| (points[a].distance(points[b]) - rest[a].distance(rest[b])).abs()))
}

fn momentum(world: &AnyWorld, body: SoftBodyId) -> Vec3 {
    (0..)
        .zip(world.motions(body))
        .map(|(v, velocity)| velocity / world.inv_mass(body, v).unwrap())
        .sum()
}

/// Momentum is measured after 1/3 s, and then damping calms it.
/// The rope is struck in its plane, since nothing resists its torsion. Both are struck
/// too gently to fold the other way.
fn triangle_bend(rig: Rig) -> Outcome {
    let (mut rope, mut sheet) = (SoftBodyBuilder::default(), SoftBodyBuilder::default());
    rope.append_line([-0.3, 0.0, 0.0], [0.3, 0.0, 0.0], 6, 0.0)?;
    sheet.append_grid(7, 5, 0.1)?;
    for (body, middle, blow) in [(rope, 2, 0.3), (sheet, 16, 1.0)] {
        let (mut world, body) = rig.with(undamped(curved(body, 0.01)?)?)?;
        world.set_gravity(Vec3::ZERO)?;
        let rest = world.points(body);
        world.run(30)?;
        assert_below("drift at rest", widest_gap(&world.points(body), &rest), 1e-4);
        world.add_vertex_impulse(body, middle, Vec3::Y * -blow)?;
        let mut deepest = 0.0f32;
        for _ in 0..20 {
            world.run(1)?;
            deepest = deepest.max(deformation(&world.points(body), &rest));
        }
        let error = momentum(&world, body).distance(Vec3::Y * -blow);
        assert_below("the change of momentum", error / blow, 1e-3);
        world.set_linear_damping(body, 1.0)?;
        world.run(500)?;
        assert!(deepest > 10.0 * REGAINED, "the blow should bend it: {deepest}");
        assert_below("deformation", deformation(&world.points(body), &rest), REGAINED);
    }
    Ok(())
}

/// A rope has one at each inner vertex. The middle of 3 x 3 has one along each row, column and diagonal.
fn bends_follow_the_lines_of_a_mesh(_: Rig) -> Outcome {
    let mut body = SoftBodyBuilder::default();
    body.append_grid(3, 3, 1.0)?;
    let rope = body.append_line([5.0, 0.0, 0.0], [9.0, 0.0, 0.0], 4, 0.0)?;
    for _ in 0..2 {
        body.create_constraints(
            &[VertexAttributes::default().with_bend_compliance(0.0)],
            BendType::Triangle,
        )?;
    }
    let shared = body.optimize()?;
    let bends = shared.constraints(ConstraintKind::TriangleBend).iter();
    assert_eq!(bends.clone().filter(|bend| bend.vertices()[1] == 4).count(), 4);
    assert_eq!(bends.clone().filter(|bend| rope.contains(&bend.vertices()[1])).count(), 3);
    assert_eq!(bends.len(), 4 + 4 + 3, "each side of the sheet has one too");
    assert_below("rest height", largest(bends.map(|bend| bend.rest_value())), 1e-6);
    Ok(())
}
