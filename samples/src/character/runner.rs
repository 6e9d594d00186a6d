//! The built-in character: capsules that run.

use std::f32::consts::TAU;

use glam::{EulerRot, Mat4, Quat, Vec3, Vec4};
use gltf::animation::Interpolation;
use pliant::{Collider, Shape};

use super::{Channel, Character, Joint, Node, Property, SkinPoint};

/// Of two steps, in s.
const PERIOD: f32 = 0.75;
const KEYS: u32 = 32;

impl Character {
    /// A figure of capsules, with a run cycle made of sines.
    pub fn runner() -> Self {
        let mut runner = Self::EMPTY;
        let hips = Vec3::Y * 0.95;
        let pelvis = runner.add_bone(None, hips, |a| [0.0, 0.12 * a.sin()]);
        runner.add_channel(pelvis, Property::Translation, |a| {
            (hips - Vec3::Y * 0.035 * (2.0 * a).cos()).extend(0.0)
        });
        runner.add_capsule(pelvis, Vec3::X * -0.06, Vec3::X * 0.06, 0.11);
        let chest = runner.add_bone(Some(pelvis), Vec3::Y * 0.1, |a| [0.2, -0.3 * a.sin()]);
        runner.add_capsule(chest, Vec3::Y * 0.05, Vec3::Y * 0.27, 0.13);
        runner.add_capsule(chest, Vec3::new(-0.13, 0.33, 0.0), Vec3::new(0.13, 0.33, 0.0), 0.08);
        runner.add_capsule(chest, Vec3::Y * 0.35, Vec3::Y * 0.52, 0.05);
        runner.add_capsule(chest, Vec3::new(0.0, 0.57, 0.02), Vec3::new(0.0, 0.6, 0.02), 0.1);
        for side in [1.0, -1.0] {
            let mut limb = |parent, at, length: f32, radius, pitch: &dyn Fn(f32) -> f32| {
                // The two sides are half a cycle apart.
                let lag = (1.0 - side) * TAU / 4.0;
                let bone = runner.add_bone(Some(parent), at, |a| [pitch(a + lag), 0.0]);
                runner.add_capsule(bone, Vec3::ZERO, Vec3::Y * -length, radius);
                bone
            };
            let shoulder = Vec3::new(0.22 * side, 0.33, 0.0);
            let arm = limb(chest, shoulder, 0.28, 0.045, &|a| -0.1 - 0.6 * a.sin());
            limb(arm, Vec3::Y * -0.28, 0.28, 0.04, &|a| -1.5 - 0.2 * a.sin());
            let hip = Vec3::new(0.09 * side, -0.04, 0.0);
            let thigh = limb(pelvis, hip, 0.43, 0.075, &|a| -0.25 + 0.65 * a.sin());
            let shin = limb(thigh, Vec3::Y * -0.43, 0.42, 0.055, &|a| 0.9 - 0.7 * (a + 0.5).cos());
            runner.add_capsule(shin, Vec3::Y * -0.44, Vec3::new(0.0, -0.44, 0.15), 0.04);
        }
        runner
    }

    /// `angles` gives its pitch and yaw for an angle of the cycle, all in rad.
    fn add_bone(
        &mut self,
        parent: Option<usize>,
        translation: Vec3,
        angles: impl Fn(f32) -> [f32; 2],
    ) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node { parent, translation, rotation: Quat::IDENTITY, scale: Vec3::ONE });
        self.joints.push(Joint { node, inverse_bind: Mat4::IDENTITY });
        self.add_channel(node, Property::Rotation, |angle| {
            let [pitch, yaw] = angles(angle);
            Quat::from_euler(EulerRot::XYZ, pitch, yaw, 0.0).into()
        });
        node
    }

    fn add_channel(&mut self, node: usize, property: Property, value: impl Fn(f32) -> Vec4) {
        let phases = (0..=KEYS).map(|key| key as f32 / KEYS as f32);
        self.channels.push(Channel {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: phases.clone().map(|phase| phase * PERIOD).collect(),
            values: phases.map(|phase| value(phase * TAU)).collect(),
        });
    }

    /// Its ends are in the frame of the bone.
    fn add_capsule(&mut self, bone: usize, from: Vec3, to: Vec3, radius: f32) {
        let capsule = Collider::new(Shape::capsule(from.distance(to) / 2.0, radius));
        let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
        for corners in capsule.triangles().expect("the sizes are positive") {
            self.faces.push([0, 1, 2].map(|corner| self.points.len() as u32 + corner));
            self.points.extend(corners.map(|corner| SkinPoint {
                position: from.midpoint(to) + turn * Vec3::from(corner),
                joints: [bone as u32; 4],
                weights: [1.0, 0.0, 0.0, 0.0],
            }));
        }
    }
}
