//! The parts of the engine that a backend may leave out.

use std::fmt;

use crate::ConstraintKind;

/// Something that a [`Backend`](super::Backend) may or may not implement.
///
/// The public views of a step do not yet hold all that moving colliders, sensors, contact reports,
/// soft contacts, attachments, chains, tetrahedra, skinning, wind and a parent's motion need, so a backend of your own should
/// answer `false` for those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Constraints of one kind.
    Constraints(ConstraintKind),
    /// [`Constraint::damping`](crate::Constraint::damping).
    ConstraintDamping,
    /// More than one position iteration in a substep.
    PositionIterations,
    /// Gas inside closed faces.
    Pressure,
    /// [`BodyStep::vertex_forces`](super::BodyStep::vertex_forces).
    VertexForces,
    /// [`BodyStep::pin_targets`](super::BodyStep::pin_targets).
    PinTargets,
    /// Contact with planes.
    PlaneColliders,
    /// Contact with spheres.
    SphereColliders,
    /// Contact with boxes.
    CuboidColliders,
    /// Contact with capsules.
    CapsuleColliders,
    /// Contact with tapered capsules.
    TaperedCapsuleColliders,
    /// Contact with cylinders.
    CylinderColliders,
    /// Contact with convex hulls.
    ConvexHullColliders,
    /// Contact with triangle meshes and height fields.
    MeshColliders,
    /// Contact with compounds.
    CompoundColliders,
    /// [`Collider::scale`](crate::Collider::scale).
    ScaledColliders,
    /// Kinematic and dynamic colliders.
    MovingColliders,
    /// [`World::deform_collider`](crate::World::deform_collider).
    DeformingColliders,
    /// Colliders that only report.
    Sensors,
    /// Contacts on faces and edges.
    FaceContacts,
    /// [`World::contacts`](crate::World::contacts).
    ContactReports,
    /// Contact of soft bodies with themselves and each other.
    SoftContacts,
    /// [`Attachment`](crate::Attachment)s.
    Attachments,
    /// [`Chain`](crate::Chain)s.
    Chains,
    /// [`Rod`](crate::Rod)s.
    Rods,
    /// [`SkinnedVertex`](crate::SkinnedVertex).
    Skinning,
    /// [`Wind`](crate::Wind).
    Wind,
    /// A [parent motion scale](crate::SoftBodyParameters::parent_motion_scale) below 1.
    ParentMotion,
    /// [`Edit::Teleport`](super::Edit::Teleport).
    Teleports,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Constraints(kind) => return write!(f, "{} constraints", kind.name()),
            Self::ConstraintDamping => "constraint damping",
            Self::PositionIterations => "position iterations",
            Self::Pressure => "pressure",
            Self::VertexForces => "vertex forces",
            Self::PinTargets => "moving pins",
            Self::PlaneColliders => "plane colliders",
            Self::SphereColliders => "sphere colliders",
            Self::CuboidColliders => "cuboid colliders",
            Self::CapsuleColliders => "capsule colliders",
            Self::TaperedCapsuleColliders => "tapered capsule colliders",
            Self::CylinderColliders => "cylinder colliders",
            Self::ConvexHullColliders => "convex hull colliders",
            Self::MeshColliders => "mesh colliders",
            Self::CompoundColliders => "compound colliders",
            Self::ScaledColliders => "scaled colliders",
            Self::MovingColliders => "moving colliders",
            Self::DeformingColliders => "deforming colliders",
            Self::Sensors => "sensors",
            Self::FaceContacts => "face contacts",
            Self::ContactReports => "contact reports",
            Self::SoftContacts => "self-collision and soft collision",
            Self::Attachments => "attachments",
            Self::Chains => "chains",
            Self::Rods => "rods",
            Self::Skinning => "skinning",
            Self::Wind => "wind",
            Self::ParentMotion => "scaling a parent's motion",
            Self::Teleports => "teleports",
        })
    }
}
