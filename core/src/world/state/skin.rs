//! The pose of a body's skin.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};

use crate::convert::{narrow_rotation, turned_rotation, widen_rotation};
use crate::{SoftBodySharedSettings, Teleport};

/// The pose of each skinned vertex, in world space. The lists are empty until the joints have been set.
#[derive(Clone, Default)]
pub(crate) struct SkinPose {
    /// Its target after the step that was started last.
    pub reached: Vec<DVec3>,
    /// Its target for the joints that were set last.
    pub wanted: Vec<DVec3>,
    /// Its normal for the joints that were set last.
    pub normals: Vec<Vec3>,
    /// The node of each clamp that has a skinned pin, and its rotation for those joints.
    pub clamps: Vec<(u32, [f32; 4])>,
}

impl SkinPose {
    /// The targets before and after a step that goes `share` of the way.
    pub fn paths(&self, share: f64) -> impl Iterator<Item = [DVec3; 2]> {
        let ends = self.reached.iter().zip(&self.wanted);
        ends.map(move |(&from, &to)| [from, between(from, to, share)])
    }

    /// How far any target has yet to go, in m.
    pub fn travel(&self) -> f64 {
        let ends = self.reached.iter().zip(&self.wanted);
        // The bits of positive numbers are in their order, and integers have the quicker maximum.
        let longest = ends.map(|(from, to)| from.distance_squared(*to).to_bits()).max();
        f64::from_bits(longest.unwrap_or(0)).sqrt()
    }

    pub fn start_step(&mut self, share: f64) {
        if share == 1.0 {
            return self.reached.clone_from(&self.wanted);
        }
        let ends = self.reached.iter_mut().zip(&self.wanted);
        ends.for_each(|(from, &to)| *from = between(*from, to, share));
    }

    pub fn teleport(&mut self, teleport: &Teleport) {
        for target in self.reached.iter_mut().chain(&mut self.wanted) {
            *target = teleport.carry(*target);
        }
        let turn = teleport.turn();
        self.clamps.iter_mut().for_each(|(_, pose)| *pose = turned_rotation(turn, *pose));
        self.normals.iter_mut().for_each(|normal| *normal = (turn * normal.as_dvec3()).as_vec3());
    }

    /// Finds the rotation of each clamp that has a skinned pin, for `matrices` that take the built
    /// pose to world space. Returns whether any has changed.
    pub fn pose_clamps(&mut self, shared: &SoftBodySharedSettings, matrices: &[DAffine3]) -> bool {
        let (forest, poses) = (&shared.0.rod_schedule.forest, &mut self.clamps);
        let (mut count, mut has_changed) = (0, false);
        let all = shared.skinned_vertices().iter().take_while(|_| !forest.nodes.is_empty());
        for skinned in all.filter(|skinned| skinned.max_distance() == Some(0.0)) {
            for node in forest.clamps_at(skinned.vertex()) {
                let rod = forest.nodes[node as usize].rod;
                let built = shared.rods()[rod as usize].rotation().unwrap_or_default();
                let blend =
                    skinned.influences().map(|(joint, w)| matrices[joint].matrix3 * w).sum();
                let Some(rotation) = carried(widen_rotation(built), blend) else { continue };
                let pose = (node, narrow_rotation(rotation));
                has_changed |= poses.get(count) != Some(&pose);
                match poses.get_mut(count) {
                    Some(old) => *old = pose,
                    None => poses.push(pose),
                }
                count += 1;
            }
        }
        poses.truncate(count);
        has_changed
    }
}

/// A linear interpolation that is exact at a share of 1.
fn between(from: DVec3, to: DVec3, share: f64) -> DVec3 {
    to + (from - to) * (1.0 - share)
}

/// A frame after a linear map, which keeps its z axis on the rod. `None` if the map flattens it.
fn carried(frame: DQuat, map: DMat3) -> Option<DQuat> {
    let z = (map * (frame * DVec3::Z)).try_normalize()?;
    let y = z.cross(map * (frame * DVec3::X)).try_normalize()?;
    Some(DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize())
}
