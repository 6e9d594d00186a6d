//! Moving colliders, attachments and chains. Most WGSL files are ports of the CPU backend's.

/// What a kernel needs to push a rigid body.
pub(crate) const SUMS: &str = include_str!("sums.wgsl");

pub(crate) const SOURCES: [&str; 12] = [
    include_str!("pinch.wgsl"),
    SUMS,
    include_str!("mobility.wgsl"),
    include_str!("motion.wgsl"),
    include_str!("ball_joints.wgsl"),
    include_str!("condensed_joint.wgsl"),
    include_str!("active_plane.wgsl"),
    include_str!("link_distance.wgsl"),
    include_str!("chain_contact.wgsl"),
    include_str!("chain_system.wgsl"),
    include_str!("chain_forces.wgsl"),
    include_str!("chain.wgsl"),
];
