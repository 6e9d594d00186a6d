//! Lists impulse joints and multibody joints as scalar constraints, in the frames that Rapier uses.

use std::f32::consts::{PI, TAU};

use rapier3d::prelude::{
    GenericJoint, JointMotor, MotorModel, Multibody, MultibodyLink, PhysicsWorld, RigidBodyHandle,
    Vector,
};

use super::graph::{Connection, ConnectionKind, GROUND, Graph, Law};
use super::solver::{Jacobian, inverse_mass};
use crate::multibody::link_of;
use crate::spatial::Spatial;

type Link<'a> = (&'a Multibody, &'a MultibodyLink);

impl Graph {
    /// Adds a body's joint to its parent link, and its impulse joints to the ground and to the bodies before it.
    pub(super) fn add_joints(&mut self, index: usize, rapier: &PhysicsWorld) {
        let handle = self.handles[index];
        if let Some((multibody, id)) = link_of(rapier, handle)
            && let Some(link) = multibody.link(id)
            && let Some(parent) = link.parent_id().and_then(|id| multibody.link(id))
        {
            let handles = [parent.rigid_body_handle(), handle];
            self.add_joint(handles, &link.joint.data, Some((multibody, link)), rapier);
        }
        for (.., joint) in rapier.impulse_joints_with(handle) {
            let handles = [joint.body1(), joint.body2()];
            let other = self.end(rapier, Some(handles[usize::from(handles[0] == handle)]));
            if joint.data.is_enabled() && other.is_some_and(|other| other < index) {
                self.add_joint(handles, &joint.data, None, rapier);
            }
        }
    }

    fn add_joint(
        &mut self,
        handles: [RigidBodyHandle; 2],
        joint: &GenericJoint,
        link: Option<Link<'_>>,
        rapier: &PhysicsWorld,
    ) {
        let [Some(first), Some(second)] = handles.map(|it| self.end(rapier, Some(it))) else {
            return;
        };
        let (bodies, first_row) = ([first, second], self.rows.len());
        let ground = Some(handles[usize::from(second == GROUND)]);
        let frame1 = *rapier.bodies[handles[0]].position() * joint.local_frame1;
        let frame2 = *rapier.bodies[handles[1]].position() * joint.local_frame2;
        let (pivot, offset) = (frame2.translation, frame2.translation - frame1.translation);
        let (axes, turn) = (
            Vector::AXES.map(|axis| frame1.rotation * axis),
            frame1.rotation.conjugate() * frame2.rotation,
        );
        let is_kinematic = link.is_some_and(|(_, link)| link.joint.kinematic);
        // A rope or spring joint couples its linear axes into one distance. Multibodies ignore that.
        let coupled =
            if link.is_some() { 0 } else { joint.coupled_axes.bits() & !joint.locked_axes.bits() };
        let mut dof = link.map_or(0, |(_, link)| link.assembly_id());
        for axis in 0..6 {
            let has = |mask: u8| mask >> axis & 1 != 0;
            let direction = axes[axis % 3];
            let (mut jacobian, mut position) = match axis {
                0..3 => (self.along(bodies, direction, pivot), offset.dot(direction)),
                _ => (about(bodies, direction), 2.0 * turn.xyz()[axis - 3].atan2(turn.w)),
            };
            if has(joint.locked_axes.bits()) || is_kinematic {
                self.add_row(jacobian, Law::Lock);
                continue;
            }
            if has(coupled) {
                let parts = (0..3).filter(|i| coupled >> i & 1 != 0);
                let span: Vector = parts.map(|i| axes[i] * offset.dot(axes[i])).sum();
                if axis >= 3 || axis != coupled.trailing_zeros() as usize {
                    continue;
                }
                (jacobian, position) =
                    (self.along(bodies, span.normalize_or_zero(), pivot), span.length());
            }
            if has(joint.limit_axes.bits()) {
                let (min, max) = (joint.limits[axis].min, joint.limits[axis].max);
                if let Some((_, link)) = link {
                    position = link.joint.coords()[axis];
                } else if axis >= 3 {
                    position -= ((position - min.midpoint(max)) / TAU).round() * TAU;
                }
                let speed = self.speed(&jacobian, rapier, ground);
                let is_limited = link.is_some() || axis < 3 || max - min < 2.0 * PI;
                if is_limited && !has(coupled) {
                    self.add_row(jacobian, Law::Unilateral { gap: position - min, speed });
                }
                if is_limited {
                    let reversed = jacobian.map(|(body, gradient)| (body, gradient * -1.0));
                    self.add_row(reversed, Law::Unilateral { gap: max - position, speed: -speed });
                }
            }
            if has(joint.motor_axes.bits()) {
                let inverse_mass = link.and_then(|(multibody, _)| inverse_inertia(multibody, dof));
                let speed = self.speed(&jacobian, rapier, ground);
                self.add_motor((jacobian, speed), &joint.motors[axis], inverse_mass);
            }
            if let Some(link) = link {
                self.add_passive_drives(jacobian, link, axis, dof);
            }
            dof += 1;
        }
        let kind = ConnectionKind::Joint(pivot, axes);
        self.connections.push(Connection { bodies, rows: first_row..self.rows.len(), kind });
    }

    fn add_motor(
        &mut self,
        (jacobian, speed): (Jacobian, f32),
        motor: &JointMotor,
        known: Option<f32>,
    ) {
        let mass = match motor.model {
            MotorModel::ForceBased => 1.0,
            MotorModel::AccelerationBased => known
                .unwrap_or_else(|| inverse_mass(&jacobian, &self.mobilities))
                .max(1e-20)
                .recip(),
        };
        let [stiffness, damping] = [motor.stiffness, motor.damping].map(|gain| gain * mass);
        self.add_row(
            jacobian,
            Law::Drive { stiffness, damping, armature: 0.0, max_force: motor.max_force },
        );
        let row = self.rows.last_mut().filter(|_| stiffness == 0.0 && motor.max_force < f32::MAX);
        row.into_iter().for_each(|row| row.shortfall = motor.target_vel - speed);
    }

    /// Adds the spring, damping, armature and dry friction of a multibody's degree of freedom.
    fn add_passive_drives(
        &mut self,
        jacobian: Jacobian,
        (multibody, link): Link<'_>,
        axis: usize,
        dof: usize,
    ) {
        let (stiffness, damping, armature) =
            (link.joint.spring(axis).0, multibody.damping()[dof], multibody.armature()[dof]);
        if stiffness + damping + armature > 0.0 {
            self.add_row(
                jacobian,
                Law::Drive { stiffness, damping, armature, max_force: f32::MAX },
            );
        }
        let max_force = multibody.frictions()[dof];
        if max_force > 0.0 {
            self.add_row(
                jacobian,
                Law::Drive { stiffness: 0.0, damping: 0.0, armature: 0.0, max_force },
            );
        }
    }
}

/// The gradient of the second body's rotation relative to the first's, about `axis`.
fn about([first, second]: [usize; 2], axis: Vector) -> Jacobian {
    [(first, -axis), (second, axis)]
        .map(|(body, angular)| (body, Spatial { linear: Vector::ZERO, angular }))
}

/// The diagonal entry of a multibody's inverse mass matrix. `None` if kinematic joints have reordered that.
fn inverse_inertia(multibody: &Multibody, dof: usize) -> Option<f32> {
    let factors = multibody.inv_augmented_mass();
    let mut column = rapier3d::math::DVector::zeros(multibody.ndofs());
    column[dof] = 1.0;
    (factors.l().nrows() == column.len() && factors.solve_mut(&mut column)).then(|| column[dof])
}
