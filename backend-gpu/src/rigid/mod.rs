//! Moving colliders, attachments and chains. Most WGSL files are ports of the CPU backend's.

pub(crate) const SOURCES: [&str; 12] = [
    include_str!("pinch.wgsl"),
    include_str!("sums.wgsl"),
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
