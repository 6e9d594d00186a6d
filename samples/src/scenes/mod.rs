//! One file per scene. Start with [`hello_rope`] and [`hello_cloth`].

pub mod cloth_large;
pub mod cloth_self;
pub mod crowd;
pub mod foam_cube;
pub mod foam_fem;
pub mod garment;
pub mod hello_cape;
pub mod hello_cloth;
pub mod hello_crane;
pub mod hello_curtain;
pub mod hello_flag;
pub mod hello_foam;
pub mod hello_heap;
pub mod hello_pin;
pub mod hello_plants;
pub mod hello_rope;
pub mod hello_soft_body;
pub mod hello_toys;
pub mod level;
pub mod mesh_balloon;
pub mod mesh_cloth;
pub mod mesh_solid;
pub mod octopus;
pub mod rods;
#[cfg(feature = "rapier")]
pub mod trampoline;
