//! What the world keeps about a soft body. The vertices themselves are in the backend.

use glam::DVec3;

use super::Nearby;
use super::attachments::TieTable;
use super::clock::Held;
use super::contacts::Partner;
use super::extent::Extent;
use super::vertex_map::VertexMap;
use crate::backend::NewBody;
use crate::internal::origin_shift;
use crate::query::PoseCache;
use crate::vertex::{narrow, widen};
use crate::{
    Bounds, Contact, Element, Error, SoftBodyCreationSettings, SoftBodyParameters,
    SoftBodySharedSettings, Vertex,
};

#[derive(Clone)]
pub(crate) struct Body {
    pub shared: SoftBodySharedSettings,
    pub parameters: SoftBodyParameters,
    pub is_enabled: bool,
    /// Whether it is in the step that was started last.
    pub is_stepping: bool,
    pub extent: Extent,
    pub pose_cache: PoseCache,
    /// `None` while they are as built.
    inv_masses: Option<Vec<f32>>,
    free_mass: Option<f64>,

    // What the user asked of the next step.
    pub force: DVec3,
    pub vertex_forces: VertexMap,
    pub pin_targets: VertexMap,
    pub held: Held,
    pub ties: TieTable,
    /// How far attachments may take it, in m.
    pub drag: f64,

    // What `plan_step` makes of it.
    pub acceleration: [f32; 3],
    pub reach: f32,
    pub nearby: Vec<Nearby>,

    // What the last step found.
    pub contacts: Vec<Contact>,
    /// In ascending order.
    pub partners: Vec<Partner>,
    /// Where the next step's are gathered.
    pub next_partners: Vec<Partner>,
}

impl Body {
    /// Places the built vertices in the world, and hands them to `store`.
    pub fn create(
        settings: &SoftBodyCreationSettings,
        store: impl FnOnce(&NewBody) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (element, shared) = (Element::named("soft body"), settings.shared());
        element.finite("position", settings.position())?;
        let rotation = element.rotation(settings.rotation())?;
        let position = widen(settings.position());

        let turned = Bounds::of(shared.vertices().iter().map(|vertex| rotation * vertex.point()));
        let bounds = turned.moved(position);
        for corner in [turned.min(), turned.max(), bounds.min(), bounds.max(), bounds.size()] {
            element.finite("a corner of its bounds", corner)?;
        }
        let shift = widen(origin_shift(turned.min(), turned.max()));
        let place = |built: &Vertex| {
            Vertex::new(narrow(rotation * built.point() - shift))
                .with_velocity(narrow(rotation * widen(built.velocity())))
                .with_inv_mass(built.inv_mass())
        };
        let vertices: Vec<_> = shared.vertices().iter().map(place).collect();
        store(&NewBody { shared, origin: (position + shift).into(), vertices: &vertices })?;

        Ok(Self {
            shared: shared.clone(),
            parameters: settings.parameters().clone(),
            is_enabled: true,
            is_stepping: false,
            extent: Extent::new(bounds, top_speed(&vertices)),
            pose_cache: PoseCache::default(),
            inv_masses: None,
            free_mass: None,
            force: DVec3::ZERO,
            vertex_forces: VertexMap::default(),
            pin_targets: VertexMap::default(),
            acceleration: [0.0; 3],
            reach: 0.0,
            held: Held::default(),
            ties: TieTable::default(),
            drag: 0.0,
            nearby: Vec::new(),
            contacts: Vec::new(),
            partners: Vec::new(),
            next_partners: Vec::new(),
        })
    }

    pub fn vertex_count(&self) -> usize {
        self.shared.vertices().len()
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
        self.inv_masses.get_or_insert_with(as_built)[vertex as usize] = inv_mass;
        self.free_mass = None;
    }

    /// A force or impulse, divided by the mass of all free vertices. Zero if there are none.
    pub fn per_free_mass(&mut self, load: DVec3) -> DVec3 {
        if load == DVec3::ZERO {
            return load;
        }
        let mass = self.free_mass.unwrap_or_else(|| {
            let inv_masses = (0..self.vertex_count() as u32).map(|v| f64::from(self.inv_mass(v)));
            inv_masses.filter(|&inv_mass| inv_mass > 0.0).map(f64::recip).sum()
        });
        self.free_mass = Some(mass);
        if mass > 0.0 { load / mass } else { DVec3::ZERO }
    }

    /// Sets the acceleration and reach for a step, and returns where the body may get to in it.
    pub fn plan_step(&mut self, gravity: DVec3, duration: f64) -> Bounds {
        let gravity = gravity * f64::from(self.parameters.gravity_factor);
        let acceleration = gravity + self.per_free_mass(self.force);
        self.acceleration = narrow(acceleration);

        let pushed = self
            .vertex_forces
            .iter()
            .map(|(vertex, force)| widen(force).length() * f64::from(self.inv_mass(vertex)));
        let gain = (acceleration.length() + pushed.fold(0.0, f64::max)) * duration;
        // A pin may start anywhere in the bounds, and drags the body as far as it goes.
        let bounds = self.extent.bounds();
        let dragged =
            self.pin_targets.iter().map(|(_, target)| bounds.furthest_from(widen(target)));
        let travel =
            (self.extent.top_speed() + gain) * duration + dragged.fold(self.drag, f64::max);
        let reach =
            travel + f64::from(self.parameters.vertex_radius + self.parameters.cull_distance);
        self.reach = reach as f32;
        bounds.grown(DVec3::splat(reach))
    }

    /// Call this once the backend has taken the plan.
    pub fn start_step(&mut self) {
        self.is_stepping = self.is_enabled;
        if self.is_stepping {
            self.pose_cache.invalidate();
        }
        self.extent.start_step();
        self.force = DVec3::ZERO;
        self.vertex_forces.clear();
        self.pin_targets.clear();
    }
}

pub(super) fn top_speed(vertices: &[Vertex]) -> f64 {
    vertices.iter().map(|vertex| widen(vertex.velocity()).length()).fold(0.0, f64::max)
}
