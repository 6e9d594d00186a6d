//! Soft bodies in a world.

use serde::{Deserialize, Serialize};

use super::arena::Id;
use super::record::{Record, conversions, load_all, records, save_all};
use super::settings::{SettingsIndex, Vertex};
use super::tables::{Loaded, Saved};
use crate::internal::Air;
use crate::world::state::{self as live, BodyState, VertexMap};
use crate::world::state::{Suspicion, TangleWatch};
use crate::{Element, Error, check};

records! {
    Body for live::Body {
        shared: SettingsIndex,
        parameters: Parameters,
        is_enabled: bool,
        extent: Extent,
        rest: SleepState,
        moving_pins: Vec<u32>,
        force: [f64; 3],
        latched: Latched,
        links: Vec<Link>,
        skin: SkinPose,
        parent: Option<Parent>,
        expansion: f64,
        reach: f32,
        air: Option<[f32; 3]>,
        last_step: (u32, f32),
        contacts: Vec<Contact>,
        partners: Vec<(Id, bool)>,
        soft_contacts: Vec<SoftContact>,
        soft_forces: Sparse,
    }, derived {
        // From `Vertices`.
        inv_masses: None,
        vertex_forces: VertexMap::default(),
        pin_targets: VertexMap::default(),
        // From version 2 on. Without them, the next step chooses its substeps afresh.
        control: Default::default(),
        track: Default::default(),
        bounce: None,
        release_time: 0.0,
        recoil_speed: 0.0,
        has_resting_contacts: false,
        tangles: TangleWatch::new(Suspicion::ItselfAndOthers),
        recovery: Default::default(),
        offsets: Vec::new(),
        swing: Default::default(),
        // On first use, or in each step.
        custom_demand: Default::default(),
        plan: Default::default(),
        next: None,
        approach: None,
        has_stale_embedded: false,
        pose_cache: Default::default(),
        attached: Default::default(),
        is_stepping: false,
        acceleration: [0.0; 3],
        share: 1.0,
        nearby: Vec::new(),
        participant: None,
        participants_mass: 0.0,
        next_partners: Vec::new(),
        chain_gap: Default::default(),
    };
    Parameters for crate::SoftBodyParameters {
        substeps: u32,
        auto_substeps: bool,
        position_iterations: u32,
        velocity_iterations: u32,
        projection_iterations: u32,
        linear_damping: f32,
        speed_limit: f32,
        pressure: f32,
        gravity_factor: f32,
        friction: f32,
        static_friction: f32,
        restitution: f32,
        vertex_radius: f32,
        face_contacts: bool,
        contact_reports: bool,
        layers: u32,
        layer_mask: u32,
        cull_distance: f32,
        max_depenetration_velocity: Option<f32>,
        linear_attachments: bool,
        manifolds: bool,
        allow_sleeping: bool,
        sleep_threshold: f32,
        sleep_delay: f32,
        settling_threshold: f32,
        settling_damping: f32,
        drag_coefficient: f32,
        lift_coefficient: f32,
        rope_diameter: f32,
        skinning: bool,
        skin_distance_multiplier: f32,
        parent_motion_scale: f32,
        self_collision: Option<f32>,
        self_collision_filter: Option<f32>,
        soft_collision: Option<f32>,
        user_data: u64,
    }, derived {
        substep_tolerance: crate::substeps::DEFAULT_TOLERANCE,
    };
    Extent for live::Extent {
        bounds: Bounds,
        top_speed: f64,
        is_loose: bool,
        placed: Bounds,
        gain: f64,
        set_speed: f64,
    };
    Bounds for crate::Bounds { min: [f64; 3], max: [f64; 3] };
    SleepState for live::SleepState { is_asleep: bool, is_disturbed: bool, slow_time: f32, still_time: f32 },
        derived { watch: None };
    Latched for live::Latched { impulse: [f64; 3], positions: Vec<[f32; 3]> }, derived {
        // From `Vertices`.
        vertex_impulses: VertexMap::default(),
        // It is empty between calls.
        pin_targets: VertexMap::default(),
        has_new_targets: false,
    };
    Link for live::Link { length: f32, wanted: f32, tension: f32 };
    SkinPose for live::SkinPose {
        reached: Vec<[f64; 3]>,
        wanted: Vec<[f64; 3]>,
        normals: Vec<[f32; 3]>,
    }, derived { clamps: Vec::new() };
    Parent for live::Parent {
        pose: ([f64; 3], [f64; 4]),
        wanted: ([f64; 3], [f64; 4]),
        carried: [[f64; 3]; 2],
    };
    Contact for crate::Contact {
        vertex: u32,
        collider: Id,
        point: [f32; 3],
        normal: [f32; 3],
        force: [f32; 3],
        is_sensor: bool,
    };
    SoftContact for crate::SoftContact { other: Id, force: [f32; 3] };
    RodState for crate::RodState { rotation: [f32; 4], angular_velocity: [f32; 3] };
}

conversions! {
    // Between steps only the air's velocity is used, by `step_bounds`.
    [f32; 3] as Air:
        |air| air.velocity.into(),
        |velocity| Air { velocity: velocity.into(), drag: 0.0, lift: 0.0, rope_drag: 0.0 };
}

/// A vector for some vertices.
type Sparse = Vec<(u32, [f32; 3])>;

/// A body's vertices, rods and tetrahedra, and what is pending for single vertices.
#[derive(Serialize, Deserialize)]
pub(super) struct Vertices {
    origin: [f64; 3],
    vertices: Vec<Vertex>,
    rods: Vec<RodState>,
    strains: Vec<[f32; 7]>,
    forces: Sparse,
    held_impulses: Sparse,
    pin_targets: Sparse,
}

impl Vertices {
    pub fn save(body: &live::Body, state: &BodyState, tables: &mut Saved) -> Self {
        Self {
            origin: state.origin,
            vertices: save_all(&state.vertices, tables),
            rods: save_all(&state.rods, tables),
            strains: state.strains.clone(),
            forces: body.vertex_forces.iter().collect(),
            held_impulses: body.latched.vertex_impulses.iter().collect(),
            pin_targets: body.pin_targets.iter().collect(),
        }
    }

    /// Also fills in the masses, forces and pin targets of `body`.
    pub fn load(self, body: &mut live::Body, tables: &Loaded) -> Result<BodyState, Error> {
        // A map is as long as its highest vertex. After this check, the file's size bounds that.
        let count = body.vertex_count();
        check::length("a body's state", self.vertices.len(), count)?;
        let map = |name, entries: Sparse| {
            let mut map = VertexMap::default();
            for (vertex, value) in entries {
                Element::named(name).in_range(vertex, count)?;
                map.set(vertex, value);
            }
            Ok::<_, Error>(map)
        };
        body.vertex_forces = map("vertex force", self.forces)?;
        body.latched.vertex_impulses = map("held vertex force", self.held_impulses)?;
        body.pin_targets = map("pin target", self.pin_targets)?;

        let vertices: Vec<crate::Vertex> = load_all(self.vertices, tables)?;
        for (index, vertex) in (0..).zip(&vertices) {
            if vertex.inv_mass().to_bits() != body.inv_mass(index).to_bits() {
                body.set_inv_mass(index, vertex.inv_mass());
            }
        }
        let (origin, rods, strains) = (self.origin, load_all(self.rods, tables)?, self.strains);
        Ok(BodyState { origin, vertices, rods, strains, errors: Vec::new() })
    }
}
