//! Hands the forces of a chain's joints and contacts on to dynamic colliders, and to reports.

use glam::Vec3;
use pliant_core::internal::Touch;

use super::active_plane::ActivePlane;
use super::chain::Chain;
use super::mobility::{AddedMass, Mobility, Spatial};
use super::motion::{scaled, sum};

impl Chain<'_> {
    /// Applies the contacts' forces to dynamic obstacles, and reports them.
    pub fn close_contacts(self) {
        let (island, obstacles) = (self.island, &self.member.body.input.obstacles);
        if obstacles.is_empty() {
            return;
        }
        let mut pushes = false;
        for (index, state) in self.states.iter().enumerate() {
            for plane in state.planes() {
                let obstacle = &obstacles[plane.obstacle as usize];
                // A huge force comes from a chain that is blowing up, and must not reach the rigid body.
                let force = Vec3::from(plane.solved * -plane.response);
                let is_felt = force != Vec3::ZERO && force.length_squared() < 1e27;
                if let Some(rigid) = obstacle.rigid.filter(|_| is_felt) {
                    let motion = &mut *island.motions[rigid as usize].write();
                    let lever = Vec3::from(plane.point) - obstacle.pivot - motion.now.moved;
                    let [linear, angular] = obstacle.response.map(|share| force * share);
                    let wrench = &mut motion.push.wrenches[0];
                    (*wrench, pushes) = (sum(*wrench, [linear, lever.cross(angular)]), true);
                }
                if !self.is_projection {
                    let ActivePlane { obstacle, point, normal, solved, share, level, .. } = plane;
                    let [point, normal, solved] = [point, normal, solved].map(Vec3::from);
                    let height = normal.dot(point) - level + obstacles[obstacle as usize].clearance;
                    let point = point - normal * height;
                    let is_next = share > 0.5 && self.nodes[index].parent as usize == index + 1;
                    let slot = self.nodes[index + usize::from(is_next)].slot;
                    let touch = Touch { slot, obstacle, point, normal, impulse: solved / island.h };
                    self.member.report_chain_contact(touch, (share == 0.0).then_some(level));
                }
            }
        }
        for index in island.island.rigids.clone().filter(|_| pushes) {
            let wrench = std::mem::take(&mut island.motions[index].write().push).wrenches[0];
            if wrench != [Vec3::ZERO; 2] {
                // The mean of its split masses moves a pulley only 4 / π² of the way out of a bight.
                let scale = if self.is_projection { 2.0 } else { 1.0 };
                self.push_rigid(index, &self.mobility(index), scaled(wrench, scale));
            }
        }
    }

    pub fn mobility(self, rigid: usize) -> Mobility {
        let turn = self.island.motions[rigid].read().now.turn;
        Mobility::new(&self.island.coupling.rigids[rigid], turn, AddedMass::NONE)
    }

    /// Applies a wrench, in kg m, to a dynamic rigid body.
    pub fn push_rigid(self, index: usize, mobility: &Mobility, wrench: Spatial) {
        let (island, h) = (self.island, self.island.h);
        let support_points = island.support_points(&island.coupling.rigids[index]);
        let shift = mobility.respond(wrench, support_points, h * h);
        match self.is_projection {
            true => island.motions[index].write().teleport(shift),
            false => island.motions[index].write().disturb(shift, scaled(shift, h.recip())),
        }
    }
}
