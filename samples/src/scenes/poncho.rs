//! A poncho that only contact keeps on a runner, whose mesh follows four joints.

use std::f32::consts::TAU;

use glam::{Mat4, Quat, Vec3};
use pliant::mesh::Model;
use pliant::{
    BendType, Collider, Density, Error, SoftBodyCreationSettings, SoftBodySharedSettings,
};
use pliant::{TriangleMesh, Vertex, VertexAttributes};

use crate::{Scene, Triangles};

/// A woman of 1.66 m and 13,776 triangles, who faces +z.
pub const FILE: &str = "f_smpl_average_A40.obj";

/// Where the hips, the back and the two arms turn.
const PIVOTS: [Vec3; 4] = [
    Vec3::ZERO,
    Vec3::new(0.0, 1.05, 0.0),
    Vec3::new(-0.18, 1.35, 0.0),
    Vec3::new(0.18, 1.35, 0.0),
];

/// Builds the scene.
pub fn scene(model: &Model) -> Result<Scene, Error> {
    let Triangles { positions, triangles, .. } = Triangles::of(model);
    let influences = Vec::from_iter(positions.iter().map(|at| {
        let ramp = |value: f32, from: f32, to: f32| ((value - from) / (to - from)).clamp(0.0, 1.0);
        let arm = if at.y > 1.15 || at.x.abs() > 0.3 { ramp(at.x.abs(), 0.15, 0.27) } else { 0.0 };
        let back = ramp(at.y, 0.95, 1.25) * (1.0 - arm);
        (
            [0, 1, 2 + u32::from(at.x > 0.0), 0],
            [1.0 - arm - back, back, arm, 0.0].map(|weight| weight.max(0.0)),
        )
    }));
    let inverse_binds = PIVOTS.map(|pivot| Mat4::from_translation(-pivot).to_cols_array_2d());
    let runner = TriangleMesh::new(positions, triangles).with_skin(inverse_binds, influences);
    Ok(Scene {
        bodies: vec![poncho()?],
        colliders: vec![Collider::new(runner.into()).with_friction(0.5)],
        eye: [1.5, 1.6, 2.0],
        focus: [0.0, 1.2, 0.0],
    })
}

/// She stands for a second, and takes another to reach 4 m/s. She then bends, bobs and swings her arms.
pub fn joints(time: f32) -> [[[f32; 4]; 4]; 4] {
    let pace = (time - 1.0).clamp(0.0, 1.0);
    let wave = |frequency: f32| pace * (TAU * frequency * time).sin();
    let hips = Vec3::new(0.0, 0.03 * wave(2.8), 2.0 * pace * pace + 4.0 * (time - 2.0).max(0.0));
    let bend =
        Quat::from_rotation_x(0.3 * (pace + wave(0.5))) * Quat::from_rotation_y(0.15 * wave(1.4));
    let back = Mat4::from_rotation_translation(bend, hips + PIVOTS[1]);
    let arm = |joint: usize, angle| {
        back * Mat4::from_rotation_translation(
            Quat::from_rotation_x(angle),
            PIVOTS[joint] - PIVOTS[1],
        )
    };
    [Mat4::from_translation(hips), back, arm(2, 0.6 * wave(1.4)), arm(3, -0.6 * wave(1.4))]
        .map(|joint| joint.to_cols_array_2d())
}

/// A square of 1.2 m and 1,000 vertices, with a hole for the neck.
fn poncho() -> Result<SoftBodyCreationSettings, Error> {
    const SIDE: u32 = 32;

    let mut cloth = SoftBodySharedSettings::builder();
    let vertices = Vec::from_iter((0..SIDE * SIDE).map(|i| {
        let [x, z] = [i % SIDE, i / SIDE].map(|cell| (cell as f32 - 15.5) * 1.2 / 31.0);
        (x.hypot(z) > 0.1).then(|| cloth.add_vertex(Vertex::new([x, 1.435, z])))
    }));
    for i in (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE < SIDE - 1) {
        for face in [[i, i + SIDE, i + 1], [i + 1, i + SIDE, i + SIDE + 1]] {
            if let [Some(a), Some(b), Some(c)] = face.map(|corner| vertices[corner as usize]) {
                cloth.add_face([a, b, c]);
            }
        }
    }
    cloth.set_density(Density::PerArea(0.2))?;
    let attributes =
        VertexAttributes::default().with_shear_compliance(0.05).with_bend_compliance(2_000.0);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    Ok(SoftBodyCreationSettings::new(&cloth.optimize()?).with_friction(0.5))
}
