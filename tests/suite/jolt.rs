//! On Jolt's own inputs, the results are Jolt's. `tests/data/jolt/README.md` describes the files.

use std::f64::consts::{PI, TAU};

use approx::abs_diff_eq;
use glam::{DVec3, Mat4, Vec3};
use pliant::{BendTwist, Rod, SkinnedVertex, SoftBodySharedSettings, Tether, Vertex, Volume};
use pliant::{Collider, Dihedral, Edge, Shape, SoftBodyCreationSettings, SoftBodyId};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::rig::*;

cases![jolt_micro, jolt_scenes];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Input {
    dt: f32,
    gravity: [f32; 3],
    body: Body,
    colliders: Vec<Obstacle>,
    vertices: Vec<[f32; 3]>,
    inv_masses: Vec<f32>,
    velocities: Vec<[f32; 3]>,
    faces: Vec<[u32; 3]>,
    edges: Vec<(u32, u32, f32, f32)>,
    dihedrals: Vec<(u32, u32, u32, u32, f32, f32)>,
    tets: Vec<(u32, u32, u32, u32, f32, f32)>,
    lra: Vec<(u32, u32, f32)>,
    rods: Vec<(u32, u32, f32, f32, f32, [f32; 4])>,
    rod_bend_twist: Vec<(u32, u32, f32, [f32; 4])>,
    skinned: Vec<Skinned>,
}

#[derive(Deserialize)]
struct Skinned {
    vertex: u32,
    joint_weights: [f32; 2],
    max_distance: f32,
    backstop_distance: f32,
    backstop_radius: f32,
}

#[derive(Default, Deserialize)]
struct Body {
    position: [f32; 3],
    linear_damping: f32,
    max_linear_velocity: f32,
    restitution: f32,
    friction: f32,
    pressure: f32,
    gravity_factor: f32,
    vertex_radius: f32,
}

#[derive(Deserialize)]
struct Obstacle {
    position: [f32; 3],
    half_extents: Option<[f32; 3]>,
    radius: Option<f32>,
    friction: f32,
    restitution: f32,
}

fn load<T: DeserializeOwned>(name: &str) -> T {
    let path = format!("{}/tests/data/jolt/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

impl Input {
    fn shared(&self) -> Outcome<SoftBodySharedSettings> {
        let mut builder = SoftBodySharedSettings::builder();
        for (index, &position) in self.vertices.iter().enumerate() {
            let velocity = self.velocities.get(index).copied().unwrap_or_default();
            let vertex = Vertex::new(position).with_velocity(velocity);
            builder.add_vertex(vertex.with_inv_mass(self.inv_masses[index]));
        }
        for &face in &self.faces {
            builder.add_face(face);
        }
        for &(a, b, length, compliance) in &self.edges {
            let edge = Edge::new([a, b]).with_rest_length(length);
            builder.add_edge_constraint(edge.with_compliance(compliance));
        }
        for &(a, b, c, d, angle, compliance) in &self.dihedrals {
            let dihedral = Dihedral::new([a, b, c, d]).with_rest_angle(angle);
            builder.add_dihedral_constraint(dihedral.with_compliance(compliance));
        }
        for &(a, b, c, d, six_volumes, compliance) in &self.tets {
            let volume = Volume::new([a, b, c, d]).with_rest_volume(six_volumes / 6.0);
            builder.add_volume_constraint(volume.with_compliance(compliance));
        }
        for &(anchor, vertex, length) in &self.lra {
            builder.add_tether_constraint(Tether::new([anchor, vertex]).with_max_length(length));
        }
        builder.use_jolt_rods();
        // Their rotations are left to the defaults, which should be Jolt's.
        for &(a, b, length, inv_mass, compliance, _) in &self.rods {
            builder.add_rod(
                Rod::new([a, b])
                    .with_rest_length(length)
                    .with_inv_mass(inv_mass)
                    .with_compliance(compliance),
            );
        }
        for &(a, b, compliance, rest) in &self.rod_bend_twist {
            builder.add_bend_twist(
                BendTwist::new([a, b]).with_rest_rotation(rest).with_compliance(compliance),
            );
        }
        for given in &self.skinned {
            let weights = [given.joint_weights[0], given.joint_weights[1], 0.0, 0.0];
            let skinned = SkinnedVertex::new(given.vertex, [0, 1, 0, 0], weights)
                .with_max_distance(given.max_distance);
            builder.add_skinned_vertex(
                skinned.with_backstop(given.backstop_distance, given.backstop_radius),
            );
        }
        (0..2).for_each(|_| _ = builder.add_joint(Mat4::IDENTITY.to_cols_array_2d()));
        builder.optimize()
    }

    fn start(&self, rig: Rig, substeps: u32) -> Outcome<(AnyWorld, SoftBodyId)> {
        let settings = SoftBodyCreationSettings::new(&self.shared()?)
            .with_substeps(substeps)
            .with_face_contacts(false)
            .with_allow_sleeping(false)
            .with_position(self.body.position)
            .with_linear_damping(self.body.linear_damping)
            .with_speed_limit(self.body.max_linear_velocity)
            .with_restitution(self.body.restitution)
            .with_friction(self.body.friction)
            .with_pressure(self.body.pressure)
            .with_gravity_factor(self.body.gravity_factor)
            .with_vertex_radius(self.body.vertex_radius);
        let (mut world, body) = rig.with(settings)?;
        world.set_gravity(self.gravity)?;
        for obstacle in &self.colliders {
            let shape = obstacle.half_extents.map(Shape::cuboid);
            let collider = Collider::new(shape.or(obstacle.radius.map(Shape::sphere)).unwrap())
                .with_position(obstacle.position)
                .with_friction(obstacle.friction)
                .with_restitution(obstacle.restitution);
            world.add_collider(collider)?;
        }
        Ok((world, body))
    }

    /// Takes the steps after `from`, up to `to`. The second joint swings about x = 0.5 m.
    fn run(&self, world: &mut AnyWorld, body: SoftBodyId, [from, to]: [u32; 2]) -> Outcome {
        let joints = |step: u32| {
            let swing = Mat4::from_rotation_z(0.6 * (TAU * f64::from(step) / 140.0).sin() as f32);
            let elbow = Mat4::from_translation(Vec3::X * 0.5);
            [Mat4::IDENTITY, elbow * swing * elbow.inverse()].map(|joint| joint.to_cols_array_2d())
        };
        world.set_joints(body, &joints(from))?;
        (from + 1..=to).try_for_each(|step| {
            world.set_joints(body, &joints(step))?;
            world.step(self.dt)
        })
    }
}

#[derive(Deserialize)]
struct MicroCase {
    name: String,
    substeps: u32,
    input: Input,
    expected: Vec<State>,
}

#[derive(Deserialize)]
struct State {
    step: u32,
    positions: Vec<[f32; 3]>,
    velocities: Vec<[f32; 3]>,
    #[serde(default)]
    rod_rotations: Vec<[f32; 4]>,
    #[serde(default)]
    rod_angular_velocities: Vec<[f32; 3]>,
    f64_difference: Noise,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Noise {
    rod_rotations: f32,
    rod_angular_velocities: f32,
    positions: f32,
    velocities: f32,
}

fn jolt_micro(rig: Rig) -> Outcome {
    for MicroCase { name, substeps, input, expected } in load::<Vec<_>>("micro_cases") {
        let (mut world, body) = input.start(rig, substeps)?;
        let mut steps_taken = 0;
        for mut state in expected {
            input.run(&mut world, body, [steps_taken, state.step])?;
            steps_taken = state.step;
            // Jolt's arccosine is approximate, so a bend is held to the formula.
            if !input.dihedrals.is_empty() {
                (state.positions, state.velocities) = exact_bend(&input, substeps, state.step);
            }
            let noise = state.f64_difference;
            let rods = world.rod_states(body)?;
            assert_eq!(rods.len(), state.rod_rotations.len());
            for (rod, (rotation, spin)) in
                rods.iter().zip(state.rod_rotations.iter().zip(&state.rod_angular_velocities))
            {
                let error =
                    |a: &[f32], b: &[f32]| largest(a.iter().zip(b).map(|(a, b)| (a - b).abs()));
                let what = format!("{name}, step {}, a rod's", state.step);
                // A spin is twice a quaternion's change over the substep, and each substep may round that
                // by a last bit. A GPU's division and root are that inexact.
                let taken = (state.step as f32 * substeps as f32).sqrt();
                let rounding = 2.0 * f32::EPSILON * substeps as f32 / DT * taken;
                let tolerances = [
                    2e-5f32.max(4.0 * noise.rod_rotations),
                    2e-4f32.max(4.0 * noise.rod_angular_velocities).max(rounding),
                ];
                assert_below(
                    &format!("{what} rotation"),
                    error(&rod.rotation(), rotation),
                    tolerances[0],
                );
                assert_below(
                    &format!("{what} spin"),
                    error(&rod.angular_velocity(), spin),
                    tolerances[1],
                );
            }
            for (quantity, found, expected, tolerance) in [
                (
                    "positions",
                    world.points(body),
                    state.positions,
                    2e-5f32.max(4.0 * noise.positions),
                ),
                (
                    "velocities",
                    world.motions(body),
                    state.velocities,
                    2e-4f32.max(4.0 * noise.velocities),
                ),
            ] {
                let errors = found
                    .iter()
                    .zip(expected)
                    .map(|(a, b)| (a - Vec3::from(b)).abs().max_element());
                let what = format!("{name}, step {}, {quantity}", state.step);
                assert_below(&what, largest(errors), tolerance);
            }
        }
    }
    Ok(())
}

/// XPBD on one weightless hinge of 1 kg vertices, in f64, with an arccosine and numerical gradients.
fn exact_bend(input: &Input, substeps: u32, steps: u32) -> (Vec<[f32; 3]>, Vec<[f32; 3]>) {
    let (.., rest_angle, compliance) = input.dihedrals[0];
    let error = |[a, b, c, d]: [DVec3; 4]| {
        let normals = [(b - a).cross(c - a).normalize(), (d - a).cross(b - a).normalize()];
        let angle = normals[0].dot(normals[1]).acos().copysign(normals[0].dot(d - a));
        (angle - f64::from(rest_angle) + PI).rem_euclid(TAU) - PI
    };
    let h = f64::from(input.dt) / f64::from(substeps);
    let mut x = [0, 1, 2, 3].map(|i| Vec3::from(input.vertices[i]).as_dvec3());
    let mut v = [DVec3::ZERO; 4];
    for _ in 0..steps * substeps {
        let (before, kept) = (x, 1.0 - f64::from(input.body.linear_damping) * h);
        x = [0, 1, 2, 3].map(|i| x[i] + v[i] * kept * h);
        let nudged = |i: usize, by: DVec3| {
            error(std::array::from_fn(|j| x[j] + by * f64::from(u8::from(i == j))))
        };
        let slope = |i, axis: DVec3| (nudged(i, axis * 1e-6) - nudged(i, axis * -1e-6)) / 2e-6;
        let gradients = [0, 1, 2, 3].map(|i| DVec3::from(DVec3::AXES.map(|axis| slope(i, axis))));
        let weight: f64 = gradients.iter().map(|gradient| gradient.length_squared()).sum();
        let multiplier = -error(x) / (weight + f64::from(compliance) / (h * h));
        x = [0, 1, 2, 3].map(|i| x[i] + gradients[i] * multiplier);
        v = [0, 1, 2, 3].map(|i| (x[i] - before[i]) / h);
    }
    [x, v].map(|vectors| vectors.map(|v| v.as_vec3().to_array()).to_vec()).into()
}

#[derive(Deserialize)]
struct SceneFile {
    input: Input,
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct Frame {
    frame: u32,
    jolt: Figures,
    tolerance: Figures,
    unusable: Vec<String>,
}

#[derive(Deserialize)]
struct Figures {
    centroid: [f32; 3],
    aabb_min: [f32; 3],
    aabb_max: [f32; 3],
    volume: Option<f32>,
    mean_strain: f32,
    max_strain: f32,
}

impl Figures {
    fn measure(world: &AnyWorld, body: SoftBodyId) -> Outcome<Self> {
        let (bounds, strains) = (world.bounds(body)?, world.strains(body));
        Ok(Self {
            centroid: centroid(&world.points(body)).into(),
            aabb_min: bounds.min(),
            aabb_max: bounds.max(),
            volume: world.volume(body).ok(),
            mean_strain: mean(&strains),
            max_strain: largest(strains),
        })
    }

    fn by_name(&self) -> Vec<(String, f32)> {
        let mut figures = vec![
            ("mean_strain".into(), self.mean_strain),
            ("max_strain".into(), self.max_strain),
            ("volume".into(), self.volume.unwrap_or(0.0)),
        ];
        for (name, vector) in
            [("centroid", self.centroid), ("aabb_min", self.aabb_min), ("aabb_max", self.aabb_max)]
        {
            figures.extend("xyz".chars().map(|axis| format!("{name}.{axis}")).zip(vector));
        }
        figures
    }
}

fn jolt_scenes(rig: Rig) -> Outcome {
    // With the frame of the first contact: a fall of 2 m takes 38 steps, and one of 0.5 m takes 19.
    let scenes = [
        ("hello_soft_body", 38),
        ("hello_cloth", 38),
        ("hello_pin", 38),
        ("hello_rope", u32::MAX),
        ("foam_cube_small", 19),
        ("rod_small", u32::MAX),
        ("skinned_strip", u32::MAX),
    ];
    let mut misses = Vec::new();
    for (scene, first_contact) in scenes {
        let SceneFile { input, frames } = load(scene);
        let (mut world, body) = input.start(rig, 5)?;
        let mut steps_taken = 0;
        for Frame { frame, jolt, tolerance, unusable } in frames {
            input.run(&mut world, body, [steps_taken, frame])?;
            steps_taken = frame;
            let ours = Figures::measure(&world, body)?.by_name();
            let theirs = jolt.by_name().into_iter().zip(tolerance.by_name());
            for ((name, found), ((_, expected), (_, tolerance))) in ours.into_iter().zip(theirs) {
                let tolerance = tolerance * if frame >= first_contact { 3.0 } else { 1.0 };
                let is_near = abs_diff_eq!(found, expected, epsilon = tolerance);
                if !is_near && !unusable.contains(&name) {
                    misses.push(format!(
                        "{scene} {frame} {name}: {found}, not {expected} ± {tolerance}"
                    ));
                }
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
    Ok(())
}
