//! A benchmark: 100 runners of six capsules, each with a skinned cape that has backstops.

use glam::{Mat4, Quat, Vec3};
use pliant::{BendType, Collider, Density, Error, Shape, SkinnedVertex, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

const VELOCITY: Vec3 = Vec3::new(0.0, 0.0, 4.0);
const SIDE: u32 = 16;
const SPACING: f32 = 0.05;

/// Builds the scene. Give each cape its [`joints`] before each step.
pub fn scene() -> Result<Scene, Error> {
    let cape = SoftBodyCreationSettings::new(&cape()?).with_substeps(super::jolt::SUBSTEPS);
    let places = (0..100).map(|i| Vec3::new((i % 10) as f32 * 3.0, 1.5, (i / 10) as f32 * 3.0));
    Ok(Scene {
        colliders: places.clone().flat_map(runner).collect(),
        bodies: places.map(|at| cape.clone().with_position(at)).collect(),
        eye: [-1.5, 1.6, -1.8],
        focus: [0.0, 1.1, 0.3],
    })
}

/// The shoulders and the hips after `time` seconds, of a runner whose cape was put at `start`.
pub fn joints(start: [f32; 3], time: f32) -> [[[f32; 4]; 4]; 2] {
    let (place, stride) = (Vec3::from(start) + VELOCITY * time, (9.0 * time).sin());
    let turns = [0.15, -0.3].map(|angle| Quat::from_rotation_y(angle * stride));
    turns.map(|turn| Mat4::from_rotation_translation(turn, place).to_cols_array_2d())
}

/// It hangs from its top row, and its front faces away from the runner.
fn cape() -> Result<SoftBodySharedSettings, Error> {
    let mut cape = SoftBodySharedSettings::builder();
    let vertices = cape.append_grid(SIDE, SIDE, SPACING)?;
    cape.set_density(Density::PerArea(0.3))?;
    (0..2).for_each(|_| _ = cape.add_joint(Mat4::IDENTITY.to_cols_array_2d()));
    for index in vertices {
        let (row, vertex) = (index / SIDE, &mut cape.vertices_mut()[index as usize]);
        vertex.set_position([-vertex.position()[0], row as f32 * -SPACING, 0.0]);
        match row {
            0 => vertex.set_inv_mass(0.0),
            _ => vertex.set_velocity(VELOCITY),
        }
        let low = row as f32 / (SIDE - 1) as f32;
        let skinned = SkinnedVertex::new(index, [0, 1, 0, 0], [1.0 - low, low, 0.0, 0.0]);
        cape.add_skinned_vertex(skinned.with_max_distance(0.5 * low).with_backstop(0.05, 40.0));
    }
    let attributes = VertexAttributes::default().with_shear_compliance(0.05);
    cape.create_constraints(&[attributes], BendType::None)?;
    cape.optimize()
}

/// A trunk, a head, and arms and legs that turn, before the top of a cape.
fn runner(top: Vec3) -> [Collider; 6] {
    let part = |[half_height, radius]: [f32; 2], place: [f32; 3], spin: f32| {
        Collider::new(Shape::capsule(half_height, radius))
            .with_position(top + Vec3::from(place))
            .with_linear_velocity(VELOCITY)
            .with_angular_velocity([spin, 0.0, 0.0])
    };
    [
        part([0.2, 0.16], [0.0, -0.3, 0.17], 0.0),
        part([0.03, 0.1], [0.0, 0.2, 0.17], 0.0),
        part([0.18, 0.05], [-0.25, -0.35, 0.17], 4.0),
        part([0.18, 0.05], [0.25, -0.35, 0.17], -4.0),
        part([0.3, 0.07], [-0.1, -0.95, 0.17], -4.0),
        part([0.3, 0.07], [0.1, -0.95, 0.17], 4.0),
    ]
}
