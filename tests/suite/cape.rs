//! A cape on real characters keeps to its limits. They are read from the folder `PLIANT_TEST_MESHES`.

use std::rc::Rc;

use glam::{DVec3, Mat4};
use pliant::{SkinnedVertex, SoftBodyCreationSettings, SoftBodySharedSettings};
use pliant_samples::benchmarks::mesh_folder;
use pliant_samples::character::Character;
use pliant_samples::scenes::hello_cape;

use crate::rig::*;

cases![
    cape_in_the_first_stride;
    slow:
        cape,
];

/// A skinned cape with backstops on the running Fox.glb and the walking CesiumMan.glb: never beyond
/// its maximum distance or inside a backstop by over 1 mm.
fn cape(rig: Rig) -> Outcome {
    wear_the_cape(rig, 600)
}

fn cape_in_the_first_stride(rig: Rig) -> Outcome {
    wear_the_cape(rig, 40)
}

fn wear_the_cape(rig: Rig, frames: usize) -> Outcome {
    for name in ["Fox.glb", "CesiumMan.glb"] {
        let character = Rc::new(Character::read(&mesh_folder().unwrap().join(name)).unwrap());
        let shared = hello_cape::scene(&character)?.bodies[0].shared_settings().clone();
        let settings = SoftBodyCreationSettings::new(&shared).with_allow_sleeping(false);
        let (mut world, body) = rig.with(settings)?;
        let mut step = hello_cape::animate(&mut world, Rc::clone(&character))?;

        // How far any vertex has been past each limit. Negative is short of it.
        let [mut pins, mut beyond, mut inside] = [f64::NEG_INFINITY; 3];
        for frame in 1..=frames {
            step(&mut world)?;
            let targets = targets(&shared, &character.pose(frame as f32 * DT));
            let (normals, points) = (normals(&shared, &targets), world.points(body));
            for skinned in shared.skinned_vertices() {
                let vertex = skinned.vertex() as usize;
                let offset = points[vertex].as_dvec3() - targets[vertex];
                assert!(offset.is_finite(), "{name}: vertex {vertex} in step {frame}");
                let limit = f64::from(skinned.max_distance().unwrap());
                let [distance, radius] = skinned.backstop().unwrap().map(f64::from);
                let centre = -normals[vertex] * (distance + radius);
                inside = inside.max(radius - offset.distance(centre));
                // A pin is always at its limit, which would prove nothing.
                let excess = if limit == 0.0 { &mut pins } else { &mut beyond };
                *excess = excess.max(offset.length() - limit);
            }
        }
        assert_below(&format!("{name}: a pin's distance from its target"), pins as f32, 1e-3);
        // From both sides: each limit is reached, and none is passed.
        assert_near(&format!("{name}: beyond a maximum distance"), beyond as f32, 0.0, 1e-3);
        assert_near(&format!("{name}: inside a backstop"), inside as f32, 0.0, 1e-3);
    }
    Ok(())
}

/// By linear blend skinning, for each vertex.
fn targets(shared: &SoftBodySharedSettings, pose: &[Mat4]) -> Vec<DVec3> {
    let mut targets = vec![DVec3::NAN; shared.vertices().len()];
    let target = |skinned: &SkinnedVertex| {
        let built =
            DVec3::from(shared.vertices()[skinned.vertex() as usize].position().map(f64::from));
        let weights = skinned.weights().map(f64::from);
        let moved = skinned.joints().into_iter().zip(weights).map(|(joint, weight)| {
            let inverse_bind = Mat4::from_cols_array_2d(&shared.inverse_binds()[joint as usize]);
            let local = inverse_bind.as_dmat4().transform_point3(built);
            pose[joint as usize].as_dmat4().transform_point3(local) * weight
        });
        moved.sum::<DVec3>() / weights.iter().sum::<f64>()
    };
    for skinned in shared.skinned_vertices() {
        targets[skinned.vertex() as usize] = target(skinned);
    }
    targets
}

/// The mean normal of each vertex's faces, by area.
fn normals(shared: &SoftBodySharedSettings, targets: &[DVec3]) -> Vec<DVec3> {
    let mut sums = vec![DVec3::ZERO; targets.len()];
    for face in shared.faces() {
        let [a, b, c] = face.map(|vertex| targets[vertex as usize]);
        face.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
    }
    sums.into_iter().map(DVec3::normalize).collect()
}
