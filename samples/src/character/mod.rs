//! A skinned, animated character: what a game brings, and Pliant does not.

mod back;
mod channel;
mod file;
mod runner;
mod stance;

use glam::{Mat4, Quat, Vec3, Vec4};

use channel::{Channel, Property};

/// A mesh, its skeleton and one looping animation.
///
/// Whatever its file's units, it is in metres and 1.75 m long or tall. It stands on the origin, faces
/// +z and runs on the spot.
#[derive(Clone, Debug)]
pub struct Character {
    /// Parents come before their children.
    nodes: Vec<Node>,
    joints: Vec<Joint>,
    points: Vec<SkinPoint>,
    faces: Vec<[u32; 3]>,
    channels: Vec<Channel>,
    /// Into the world, for the rest pose and for the animation, which may face another way.
    rest_placement: Mat4,
    placement: Mat4,
    /// How far one loop of the animation would take it, in m.
    stride: Vec3,
}

/// A point that goes with up to four joints.
#[derive(Clone, Copy, Debug)]
pub struct SkinPoint {
    /// Where it is bound.
    pub position: Vec3,
    /// Indices into a pose.
    pub joints: [u32; 4],
    /// They add up to 1.
    pub weights: [f32; 4],
}

/// Relative to its parent.
#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Option<usize>,
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

#[derive(Clone, Copy, Debug)]
struct Joint {
    node: usize,
    inverse_bind: Mat4,
}

impl Character {
    const EMPTY: Self = Self {
        nodes: Vec::new(),
        joints: Vec::new(),
        points: Vec::new(),
        faces: Vec::new(),
        channels: Vec::new(),
        rest_placement: Mat4::IDENTITY,
        placement: Mat4::IDENTITY,
        stride: Vec3::ZERO,
    };

    /// The matrix from each joint to world space, without the animation.
    pub fn rest_pose(&self) -> Vec<Mat4> {
        self.joint_matrices(&self.nodes, self.rest_placement)
    }

    /// The same, `time` seconds into the animation.
    pub fn pose(&self, time: f32) -> Vec<Mat4> {
        let duration = self.duration();
        self.pose_at(if duration > 0.0 { (time / duration).rem_euclid(1.0) } else { 0.0 })
    }

    /// The length of one loop of the animation, in s. It is 0 if there is none.
    pub fn duration(&self) -> f32 {
        self.channels.iter().map(Channel::end).fold(0.0, f32::max)
    }

    /// In the rest pose, in m.
    pub fn height(&self) -> f32 {
        bounds(self.positions(&self.rest_pose()))[1].y
    }

    /// The corners of its triangles in a pose.
    pub fn triangles(&self, pose: &[Mat4]) -> Vec<[Vec3; 3]> {
        let positions = self.positions(pose);
        self.faces.iter().map(|face| face.map(|point| positions[point as usize])).collect()
    }

    /// `phase` runs from 0 to 1 through the loop.
    fn pose_at(&self, phase: f32) -> Vec<Mat4> {
        let (mut nodes, time) = (self.nodes.clone(), phase * self.duration());
        for channel in &self.channels {
            let (node, value) = (&mut nodes[channel.node], channel.sample(time));
            match channel.property {
                Property::Translation => node.translation = value.truncate(),
                Property::Rotation => node.rotation = rotation(value),
                Property::Scale => node.scale = value.truncate(),
            }
        }
        self.joint_matrices(&nodes, Mat4::from_translation(-self.stride * phase) * self.placement)
    }

    fn joint_matrices(&self, nodes: &[Node], placement: Mat4) -> Vec<Mat4> {
        let mut matrices = Vec::with_capacity(nodes.len());
        for &Node { parent, translation, rotation, scale } in nodes {
            let local = Mat4::from_scale_rotation_translation(scale, rotation, translation);
            matrices.push(parent.map_or(placement, |parent| matrices[parent]) * local);
        }
        self.joints.iter().map(|joint| matrices[joint.node]).collect()
    }

    fn positions(&self, pose: &[Mat4]) -> Vec<Vec3> {
        let matrices: Vec<_> = pose
            .iter()
            .zip(&self.joints)
            .map(|(&matrix, joint)| matrix * joint.inverse_bind)
            .collect();
        let skinned = |point: &SkinPoint| {
            let moved =
                |i: usize| matrices[point.joints[i] as usize].transform_point3(point.position);
            (0..4).map(|i| moved(i) * point.weights[i]).sum::<Vec3>()
        };
        self.points.iter().map(skinned).collect()
    }
}

fn rotation(value: Vec4) -> Quat {
    Quat::from_vec4(value.normalize_or(Vec4::W))
}

/// The lowest and the highest corner.
fn bounds(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    let nothing = [Vec3::INFINITY, Vec3::NEG_INFINITY];
    points.into_iter().fold(nothing, |[min, max], point| [min.min(point), max.max(point)])
}

/// The middle of the points' box, if there are any.
fn middle(points: impl IntoIterator<Item = Vec3>) -> Option<Vec3> {
    let [min, max] = bounds(points);
    Some(min.midpoint(max)).filter(|middle| middle.is_finite())
}
