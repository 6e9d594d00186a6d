//! Converts between the motion of a multibody's links and that of its joints.

use rapier3d::prelude::{Multibody, PhysicsWorld, RigidBodyHandle, Vector};

use crate::spatial::Spatial;

/// The multibody that a body is a link of, and the link's index. `None` until Rapier has stepped it.
pub(crate) fn link_of(
    rapier: &PhysicsWorld,
    handle: RigidBodyHandle,
) -> Option<(&Multibody, usize)> {
    let link = rapier.multibody_joints.rigid_body_link(handle)?;
    let multibody = rapier.multibody_joints.get_multibody(link.multibody)?;
    let is_assembled = |id| multibody.body_jacobian(id).ncols() == multibody.ndofs();
    (is_assembled(link.id) && is_assembled(multibody.num_links() - 1))
        .then_some((multibody, link.id))
}

/// A body's velocity. That which Rapier stores with a link is one substep old, so the joints give it.
pub(crate) fn velocity(rapier: &PhysicsWorld, handle: RigidBodyHandle) -> Spatial {
    let body = &rapier.bodies[handle];
    let Some((multibody, id)) = link_of(rapier, handle).filter(|_| body.is_dynamic()) else {
        return [body.linvel(), body.angvel()].into();
    };
    let (jacobian, speeds) = (multibody.body_jacobian(id), multibody.generalized_velocity());
    let row = |row: usize| (0..speeds.len()).map(|dof| jacobian[(row, dof)] * speeds[dof]).sum();
    [0, 3].map(|first| Vector::new(row(first), row(first + 1), row(first + 2))).into()
}

/// Moves and accelerates the joints of the multibody of `root`. `change` gives each link's
/// displacement and change of velocity, of which only what the joints allow is kept.
pub(crate) fn disturb(
    rapier: &mut PhysicsWorld,
    root: RigidBodyHandle,
    change: impl Fn(RigidBodyHandle) -> [Spatial; 2],
) {
    let Some((multibody, _)) = link_of(rapier, root) else { return };
    let [shifts, kicks] =
        [0, 1].map(|i| in_joint_space(rapier, multibody, |link| change(link)[i], i == 0));
    let links = Vec::from_iter(multibody.links().map(|link| link.rigid_body_handle()));
    let Some(multibody) = multibody_mut(&mut rapier.multibody_joints, root) else { return };
    multibody
        .generalized_velocity_mut()
        .iter_mut()
        .zip(kicks)
        .for_each(|(speed, kick)| *speed += kick);
    let moves = shifts.iter().any(|&shift| shift != 0.0);
    if moves {
        multibody.apply_displacements(&shifts);
        multibody.forward_kinematics(&rapier.bodies, false);
    }
    let poses = Vec::from_iter(multibody.links().map(|link| *link.local_to_world()));
    for (handle, pose) in links.into_iter().zip(poses) {
        let (velocity, body) = (velocity(rapier, handle), &mut rapier.bodies[handle]);
        if body.is_dynamic() {
            if moves {
                body.set_position(pose, true);
            }
            body.set_linvel(velocity.linear, false);
            body.set_angvel(velocity.angular, false);
        }
    }
}

/// Stops the joints of the multibody that `link` belongs to, if there is one.
pub(crate) fn stop(rapier: &mut PhysicsWorld, link: RigidBodyHandle) {
    if let Some(multibody) = multibody_mut(&mut rapier.multibody_joints, link) {
        multibody.generalized_velocity_mut().fill(0.0);
    }
}

fn multibody_mut(
    joints: &mut rapier3d::prelude::MultibodyJointSet,
    link: RigidBodyHandle,
) -> Option<&mut Multibody> {
    joints.get_multibody_mut(joints.rigid_body_link(link)?.multibody)
}

/// Each joint's part of the links' twists, in the order of the degrees of freedom.
fn in_joint_space(
    rapier: &PhysicsWorld,
    multibody: &Multibody,
    twist: impl Fn(RigidBodyHandle) -> Spatial,
    is_displacement: bool,
) -> Vec<f32> {
    let mut coordinates = Vec::with_capacity(multibody.ndofs());
    for link in multibody.links() {
        let joint = &link.joint.data;
        let pivot = *link.local_to_world() * joint.local_frame2.translation;
        let at_pivot =
            |handle| twist(handle).twist_at(pivot - rapier.bodies[handle].center_of_mass());
        let relative = match link.parent_id().and_then(|id| multibody.link(id)) {
            Some(parent) => {
                let axes =
                    (parent.local_to_world().rotation * joint.local_frame1.rotation).conjugate();
                let relative =
                    at_pivot(link.rigid_body_handle()) - at_pivot(parent.rigid_body_handle());
                [axes * relative.linear, axes * relative.angular].into()
            }
            // Rapier keeps the position of a root's origin, but the velocity of its centre of mass.
            None if is_displacement => at_pivot(link.rigid_body_handle()),
            None => twist(link.rigid_body_handle()),
        };
        let axes = (0..).zip(relative.to_array());
        let free = axes.filter(|&(axis, _): &(u8, _)| joint.locked_axes.bits() >> axis & 1 == 0);
        coordinates.extend(free.map(|(_, value)| if link.joint.kinematic { 0.0 } else { value }));
    }
    coordinates
}
