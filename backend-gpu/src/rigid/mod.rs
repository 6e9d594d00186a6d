//! Moving colliders and attachments. Most WGSL files are twins of the CPU backend's.

pub(crate) const SOURCES: [&str; 4] = [
    include_str!("sums.wgsl"),
    include_str!("mobility.wgsl"),
    include_str!("motion.wgsl"),
    include_str!("ties.wgsl"),
];
