//! A cape on an animated character: skinned vertices, with maximum distances and backstops.
//!
//! The character is no collider. The backstops alone keep the cape out of it.

use std::rc::Rc;

use glam::{Mat4, Vec3};
use pliant::{Backend, BendType, Collider, Density, Error, Shape, SkinnedVertex};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, TetherType, VertexAttributes};
use pliant::{Wind, World};

use crate::character::Character;
use crate::{Scene, Stepper, TIME_STEP};

const COLUMNS: u32 = 17;
const ROWS: u32 = 21;
/// How far from the skin the cape is cut, in m.
const CLEARANCE: f32 = 0.035;

/// Builds the scene.
pub fn scene(character: &Character) -> Result<Scene, Error> {
    let back = character.back(COLUMNS as usize, ROWS as usize, CLEARANCE);
    let mut cape = SoftBodySharedSettings::builder();
    // The cape is built on the rest pose, so that is what the joints are bound in.
    for joint in character.rest_pose() {
        cape.add_joint(joint.inverse().to_cols_array_2d());
    }
    for (vertex, point) in cape.append_grid(COLUMNS, ROWS, 1.0)?.zip(&back) {
        let from_collar = point.position.distance(back[(vertex % COLUMNS) as usize].position);
        cape.vertices_mut()[vertex as usize].set_position(point.position);
        if vertex < COLUMNS {
            // A pin follows the skin exactly.
            cape.vertices_mut()[vertex as usize].set_inv_mass(0.0);
        }
        // The cape is the freer the further it is from the collar, but never sinks into the back.
        let skinned = SkinnedVertex::new(vertex, point.joints, point.weights)
            .with_max_distance(0.5 * from_collar)
            .with_backstop(CLEARANCE / 2.0, 2.0);
        cape.add_skinned_vertex(skinned);
    }
    cape.set_density(Density::PerArea(0.3))?;
    // Skinning stretches and shears the targets, so the cloth must give a little too.
    let attributes = VertexAttributes::default()
        .with_compliance(1e-3)
        .with_shear_compliance(0.3)
        .with_bend_compliance(10.0)
        .with_tether(TetherType::Geodesic);
    cape.create_constraints(&[attributes], BendType::Distance)?;

    let focus = Vec3::new(0.0, character.height() / 2.0, -0.15);
    Ok(Scene {
        bodies: vec![SoftBodyCreationSettings::new(&cape.optimize()?)],
        colliders: vec![Collider::new(Shape::plane(Vec3::Y))],
        eye: (focus + Vec3::new(2.2, 0.8, -1.6)).into(),
        focus: focus.into(),
    })
}

/// Puts the cape on, and returns what poses its joints and steps.
pub fn animate<B: Backend>(
    world: &mut World<B>,
    character: Rc<Character>,
) -> Result<Stepper<B>, Error> {
    let cape = world.soft_bodies().next().expect("the scene has a cape");
    let joints = move |frame: u64| -> Vec<_> {
        character.pose(frame as f32 * TIME_STEP).iter().map(Mat4::to_cols_array_2d).collect()
    };
    world.set_joints(cape, &joints(0))?;
    world.snap_to_skin(cape)?;
    // The character runs on the spot, so the air comes to meet it, and rises over its back.
    world.set_wind(Wind::new([0.0, 1.0, -3.5]).with_gusts(1.5, 1.3))?;
    let mut frame = 0;
    Ok(Box::new(move |world| {
        frame += 1;
        world.set_joints(cape, &joints(frame))?;
        world.step(TIME_STEP)
    }))
}
