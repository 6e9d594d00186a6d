//! What the world keeps about a soft body. The vertices themselves are in the backend.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use glam::DVec3;

use super::{Arena, Bounce, Extent, Gap, Latched, Link, Nearby, Parent};
use super::{AttachmentTable, Partner, Review, RigidState, SkinPose, SleepState, Track, VertexMap};
use super::{Offset, Recovery, Suspicion, Swing, TangleWatch};
use crate::backend::{BodySlot, NewBody};
use crate::convert::{narrow, turned_rotation, widen};
use crate::internal::{Air, origin_shift};
use crate::query::PoseCache;
use crate::solid::Strain;
use crate::substeps::{Control, Demand, Plan};
use crate::{Bounds, Contact, Element, Error, Rod, RodState, SoftBodyCreationSettings, SoftBodyId};
use crate::{ConstraintKind, SoftBodyParameters, SoftBodySharedSettings, SoftContact, Vertex};

/// For how long a body may throw its vertices after a change that sets energy free, in s.
const RELEASE_TIME: f32 = 0.5;

#[derive(Clone)]
pub(crate) struct Body {
    pub shared: SoftBodySharedSettings,
    pub parameters: SoftBodyParameters,
    pub is_enabled: bool,
    /// Whether it is in the step that was started last.
    pub is_stepping: bool,
    pub extent: Extent,
    pub rest: SleepState,
    /// The pins that have a velocity, which keep it awake.
    pub moving_pins: BTreeSet<u32>,
    pub pose_cache: PoseCache,
    /// The inverse masses, or `None` while they are as built.
    pub inv_masses: Option<Vec<f32>>,
    /// The demand for those masses, which is found on first use.
    pub custom_demand: OnceLock<Box<Demand>>,
    pub control: Control,
    pub track: Track,
    pub bounce: Option<Bounce>,
    /// For how much longer its constraints or its gas may throw a vertex, in s.
    pub release_time: f32,
    /// How fast its springs would throw a vertex if they slipped free, as last measured, in m/s.
    pub recoil_speed: f32,
    /// Whether a vertex was placed, and the backend's collision vertices have yet to follow it.
    pub has_stale_embedded: bool,
    pub tangles: TangleWatch,
    pub recovery: Recovery,
    /// In the order of `nearby`.
    pub offsets: Vec<Offset>,
    pub swing: Swing,

    // What the user asked of the next step.
    pub force: DVec3,
    pub vertex_forces: VertexMap,
    pub pin_targets: VertexMap,
    pub latched: Latched,
    pub links: Vec<Link>,
    pub chain_gap: Gap<f32>,
    pub skin: SkinPose,
    pub parent: Option<Parent>,
    pub attached: AttachmentTable,
    /// How far attachments and other soft bodies may take it, in m. This expands its bounds.
    pub expansion: f64,

    // The plan of the coming step.
    pub acceleration: [f32; 3],
    pub reach: f32,
    pub air: Option<Air>,
    /// How much of the way to the user's targets the step goes.
    pub share: f64,
    pub nearby: Vec<Nearby>,
    /// Its index among its island's participants, if it may touch a soft body or itself.
    pub participant: Option<u32>,
    /// The mass of all those participants, in kg.
    pub participants_mass: f32,
    pub plan: Plan,
    /// Its motion before the step, if it is a solid that may bounce in it.
    pub approach: Option<RigidState>,
    /// The review of its loads. The memory is kept between steps.
    pub next: Option<Box<Review>>,

    // What the last step found.
    /// The number of substeps, and the step's length in s.
    pub last_step: (u32, f32),
    pub contacts: Vec<Contact>,
    /// The colliders that it touches, in ascending order.
    pub partners: Vec<Partner>,
    /// Working memory for the next step's `partners`.
    pub next_partners: Vec<Partner>,
    pub soft_contacts: Vec<SoftContact>,
    /// Whether its backend listed those as resting.
    pub has_resting_contacts: bool,
    /// The force of soft contacts on each vertex that has one, in N, if it reports its contacts.
    pub soft_forces: Vec<(u32, [f32; 3])>,
}

impl Body {
    /// Places the built vertices in the world, and hands them to `store`.
    pub fn create(
        settings: &SoftBodyCreationSettings,
        store: impl FnOnce(&NewBody) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (element, shared) = (Element::named("soft body"), settings.shared_settings());
        element.finite("position", settings.position())?;
        let rotation = element.rotation(settings.rotation())?;
        let position = settings.position;

        let turned = Bounds::of(shared.vertices().iter().map(|vertex| rotation * vertex.point()));
        let bounds = turned.moved(position);
        for corner in [turned.min(), turned.max(), bounds.min(), bounds.max(), bounds.size()] {
            element.finite("a corner of its bounds", corner)?;
        }
        element.turnable(top_speed(shared.vertices()))?;
        let shift = widen(origin_shift(turned.min(), turned.max()));
        let place = |built: &Vertex| {
            Vertex::new(narrow(rotation * built.point() - shift))
                .with_velocity(narrow(rotation * widen(built.velocity())))
                .with_inv_mass(built.inv_mass())
        };
        let vertices: Vec<_> = shared.vertices().iter().map(place).collect();
        let turn = |rod: &Rod| turned_rotation(rotation, rod.rotation().unwrap_or_default());
        let rods: Vec<_> = shared.rods().iter().map(turn).map(RodState::new).collect();
        store(&NewBody {
            shared,
            origin: (position + shift).into(),
            vertices: &vertices,
            rods: &rods,
            strains: &vec![Strain::default(); shared.tetrahedra().len()],
            errors: &[],
        })?;
        // These take a few steps' time to find, which the first step should not.
        _ = (shared.demand(), shared.samples());
        let moves = |vertex: &Vertex| vertex.is_pinned() && vertex.velocity() != [0.0; 3];
        let moving = (0..).zip(&vertices).filter(|&(_, vertex)| moves(vertex)).map(|(v, _)| v);

        Ok(Self {
            shared: shared.clone(),
            parameters: settings.parameters().clone(),
            is_enabled: true,
            is_stepping: false,
            extent: Extent::new(bounds, top_speed(&vertices)),
            rest: SleepState::default(),
            moving_pins: moving.filter(|&v| shared.collision_point(v).is_none()).collect(),
            links: Link::all(shared),
            chain_gap: Gap::default(),
            skin: SkinPose::default(),
            parent: None,
            air: None,
            share: 1.0,
            pose_cache: PoseCache::default(),
            inv_masses: None,
            custom_demand: OnceLock::new(),
            control: Control::default(),
            track: Track::default(),
            bounce: None,
            release_time: if settings.parameters().pressure > 0.0 || shared.demand().is_strained {
                RELEASE_TIME
            } else {
                0.0
            },
            recoil_speed: 0.0,
            approach: None,
            plan: Plan::default(),
            next: None,
            has_stale_embedded: false,
            tangles: TangleWatch::new(Suspicion::Others),
            recovery: Recovery::placed(),
            offsets: Vec::new(),
            swing: Swing::default(),
            force: DVec3::ZERO,
            vertex_forces: VertexMap::default(),
            pin_targets: VertexMap::default(),
            acceleration: [0.0; 3],
            reach: 0.0,
            latched: Latched::default(),
            attached: AttachmentTable::default(),
            expansion: 0.0,
            nearby: Vec::new(),
            last_step: (0, 0.0),
            contacts: Vec::new(),
            partners: Vec::new(),
            next_partners: Vec::new(),
            participant: None,
            participants_mass: 0.0,
            soft_contacts: Vec::new(),
            soft_forces: Vec::new(),
            has_resting_contacts: false,
        })
    }

    pub fn vertex_count(&self) -> usize {
        self.shared.vertices().len()
    }

    #[inline]
    pub fn demand(&self) -> &Demand {
        let Some(inv_masses) = &self.inv_masses else { return self.shared.demand() };
        self.custom_demand
            .get_or_init(|| Box::new(self.shared.demand().with_masses(&self.shared.0, inv_masses)))
    }

    /// The index and the mass of each vertex that is neither pinned nor a collision vertex.
    pub fn free_vertices(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let has_mass =
            |&v: &u32| self.inv_mass(v) > 0.0 && self.shared.collision_point(v).is_none();
        let free = (0..self.vertex_count() as u32).filter(has_mass);
        free.map(|vertex| (vertex as usize, f64::from(self.inv_mass(vertex)).recip()))
    }

    /// Whether it has ball joints.
    pub fn is_attached(&self) -> bool {
        !self.attached.shares.is_empty() || self.tangles.is_pulled
    }

    pub fn has_tethers(&self) -> bool {
        !self.shared.constraints(ConstraintKind::Tether).is_empty()
    }

    /// Whether the backend lists its contacts in the coming step.
    pub fn reports_contacts(&self) -> bool {
        self.parameters.contact_reports || self.approach.is_some()
    }

    pub fn slot(&self, vertex: u32) -> u32 {
        self.shared.0.schedule.slot_of_vertex[vertex as usize]
    }

    pub fn inv_mass(&self, vertex: u32) -> f32 {
        match &self.inv_masses {
            Some(inv_masses) => inv_masses[vertex as usize],
            None => self.shared.vertices()[vertex as usize].inv_mass(),
        }
    }

    pub fn set_inv_mass(&mut self, vertex: u32, inv_mass: f32) {
        let as_built = || self.shared.vertices().iter().map(Vertex::inv_mass).collect();
        let stored = &mut self.inv_masses.get_or_insert_with(as_built)[vertex as usize];
        if std::mem::replace(stored, inv_mass) != inv_mass {
            self.custom_demand.take();
            if inv_mass > 0.0 {
                self.release();
            }
        }
    }

    /// Call this after a change that may set the energy of its constraints or its gas free.
    pub fn release(&mut self) {
        self.release_time = RELEASE_TIME;
    }

    /// A force or impulse, divided by the mass of all free vertices. Zero if there are none.
    pub fn per_free_mass(&self, load: DVec3) -> DVec3 {
        if load == DVec3::ZERO {
            return load;
        }
        let mass = self.demand().mass;
        if mass > 0.0 { load / mass } else { DVec3::ZERO }
    }

    /// One over the mean mass of a vertex, with pins counted as weightless, or else 1 (1/kg).
    pub fn mean_inv_mass(&self) -> f32 {
        let mean = self.per_free_mass(DVec3::splat(self.vertex_count() as f64)).x as f32;
        if mean.is_normal() { mean } else { 1.0 }
    }

    /// Whether pins or its skin hold the body.
    pub fn is_pinned(&self) -> bool {
        self.demand().pin_count > 0 || !self.skin.wanted.is_empty()
    }

    /// Whether it has an inside.
    pub(crate) fn is_bulky(&self) -> bool {
        self.demand().is_shell || self.shared.0.cells().next().is_some()
    }

    /// The limit in m/s. Pushed out of a collider at once, a body would be dented, and spring away.
    pub fn depenetration_velocity(&self) -> Option<f32> {
        let is_new = self.recovery.gradual_time > 0.0 && self.demand().depth > 0.0;
        self.parameters.max_depenetration_velocity.or((is_new || self.is_bulky()).then_some(1.0))
    }

    /// Whether it touched a collider that is no sensor in its last step.
    pub fn touches_collider(&self) -> bool {
        self.partners.iter().any(|&(_, is_sensor)| !is_sensor)
    }

    /// Whether a collider that is no sensor is within its reach. Those are listed first.
    pub fn is_near_solid(&self) -> bool {
        self.nearby.first().is_some_and(|near| !near.is_sensor)
    }
}

pub(crate) fn top_speed(vertices: &[Vertex]) -> f64 {
    vertices.iter().map(|vertex| widen(vertex.velocity()).length()).fold(0.0, f64::max)
}

impl Arena<Body> {
    /// A body that was added since the step started may have the slot of one that took it.
    pub fn stepped(&mut self, slot: BodySlot) -> Option<(SoftBodyId, &mut Body)> {
        let found = self.at_mut(slot.0).filter(|(_, body)| body.is_stepping);
        found.map(|(key, body)| (SoftBodyId(key), body))
    }
}
