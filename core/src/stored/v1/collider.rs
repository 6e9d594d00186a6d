//! Colliders.

use serde::{Deserialize, Serialize};

use super::record::{Record, records};
use super::shape::{Material, ShapeIndex};
use super::tables::{Loaded, Saved};
use crate::Error;
use crate::world::state::{self as live, WakeRegion};

records! {
    Collider for crate::Collider {
        shape: ShapeIndex,
        position: [f64; 3],
        rotation: [f64; 4],
        scale: [f32; 3],
        material: Option<Material>,
        layers: Layers,
        is_sensor: bool,
        user_data: u64,
        motion: Motion,
    };
    Layers for crate::collider::Layers { membership: u32, mask: u32 };
    Motion for crate::collider::Motion {
        linear_velocity: [f32; 3],
        angular_velocity: [f32; 3],
        mass: Option<f32>,
        centre_of_mass: Option<[f32; 3]>,
        inertia: Option<[[f32; 3]; 3]>,
        locked_translations: [bool; 3],
        locked_rotations: [bool; 3],
        acceleration: Option<[[f32; 3]; 2]>,
        supports: Vec<Support>,
    };
    Support for crate::Support { point: [f32; 3], normal: [f32; 3], friction: f32, load: f32 },
        derived { drag: [0.0; 3] };
    Reaction for crate::Reaction {
        impulse: [f32; 3],
        angular_impulse: [f32; 3],
        translation: [f32; 3],
        rotation: [f32; 3],
    }, derived { pinch_normal: [0.0; 3] };
}

/// The parts and the inertia follow from the collider, and each step plans its trajectory afresh.
#[derive(Serialize, Deserialize)]
pub(super) struct ColliderState {
    collider: Collider,
    is_mobile: bool,
    target: Option<([f64; 3], [f64; 4])>,
    reaction: Option<Reaction>,
    unreported: Option<(Reaction, [[f64; 3]; 2])>,
}

impl Record<live::ColliderState> for ColliderState {
    fn save(live: &live::ColliderState, tables: &mut Saved) -> Self {
        // Every field is named, as in `records!`.
        #[rustfmt::skip]
        let live::ColliderState {
            collider, is_mobile, target, reaction, unreported,
            pose: _, parts: _, even_mass: _, mass: _, trajectory: _, is_stepping: _,
            is_target_new: _, rest: _, bearers: _, deformation: _, history: _, is_placed: _,
        } = live;
        Self {
            collider: Record::save(collider, tables),
            is_mobile: *is_mobile,
            target: Record::save(target, tables),
            reaction: Record::save(reaction, tables),
            unreported: Record::save(unreported, tables),
        }
    }

    fn load(self, tables: &Loaded) -> Result<live::ColliderState, Error> {
        let mut live = live::ColliderState::new(self.collider.load(tables)?, None)?;
        live.is_mobile = self.is_mobile;
        live.target = self.target.load(tables)?;
        live.reaction = self.reaction.load(tables)?;
        live.unreported = self.unreported.load(tables)?;
        Ok(live)
    }
}

impl Record<WakeRegion> for Collider {
    fn save(live: &WakeRegion, tables: &mut Saved) -> Self {
        Record::save(&live.collider, tables)
    }

    fn load(self, tables: &Loaded) -> Result<WakeRegion, Error> {
        let state = live::ColliderState::new(self.load(tables)?, None)?;
        Ok(WakeRegion { collider: state.collider, parts: state.parts })
    }
}
